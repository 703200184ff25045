//! A bounded search for the checkouts on a machine.

use std::collections::VecDeque;
use std::fs;
use std::path::Path;

use crate::Checkout;
use crate::checkout::is_checkout;

const MAX_DEPTH: usize = 5;
const MAX_FOLDERS: usize = 10_000;
const MAX_ENTRIES_PER_FOLDER: usize = 2_000;

/// Folders of dependencies, build output, applications and media.
const SKIPPED: [&str; 13] = [
    "node_modules",
    "target",
    "vendor",
    "venv",
    "site-packages",
    "__pycache__",
    "snap",
    "Applications",
    "Library",
    "Movies",
    "Music",
    "Pictures",
    "Videos",
];

/// Lists the checkouts up to five folders below `home`, shallowest first.
///
/// It visits at most 10,000 folders, follows no links, and does not look inside hidden folders,
/// dependencies or other checkouts. What it cannot read, it passes over.
pub fn find_checkouts(home: &Path) -> Vec<Checkout> {
    let mut found = Vec::new();
    let mut queue = VecDeque::from([(home.to_owned(), 0)]);
    let mut budget = MAX_FOLDERS;
    while let Some((folder, depth)) = queue.pop_front() {
        let checkout = is_checkout(&folder);
        if checkout {
            found.extend(Checkout::at(&folder).ok().flatten());
        }
        // A home folder is often itself a checkout, of configuration files.
        if depth == MAX_DEPTH || (checkout && depth > 0) || budget == 0 {
            continue;
        }
        let entries =
            fs::read_dir(&folder).into_iter().flatten().flatten().take(MAX_ENTRIES_PER_FOLDER);
        let mut children: Vec<_> =
            entries.filter(is_worth_entering).map(|entry| entry.path()).take(budget).collect();
        children.sort();
        budget -= children.len();
        queue.extend(children.into_iter().map(|child| (child, depth + 1)));
    }
    found
}

fn is_worth_entering(entry: &fs::DirEntry) -> bool {
    let name = entry.file_name();
    let name = name.to_string_lossy();
    !name.starts_with('.')
        && !SKIPPED.contains(&&*name)
        && entry.file_type().is_ok_and(|kind| kind.is_dir())
}
