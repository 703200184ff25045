//! A bounded search for the checkouts on a machine.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};

use crate::Checkout;
use crate::checkout::is_checkout;

const MAX_DEPTH: usize = 5;
const MAX_FOLDERS: usize = 10_000;
const MAX_ENTRIES_PER_FOLDER: usize = 2_000;

const PROJECT_DEPTH: usize = 2;
const MAX_PROJECT_FOLDERS: usize = 500;
const MAX_PROJECT_REPOSITORIES: usize = 32;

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
    open_all(roots_below(home, MAX_DEPTH, MAX_FOLDERS))
}

/// Lists the checkouts up to two folders below `folder`, if it is a project made of several.
///
/// There are none if `folder` is itself a checkout, or holds more than 32, which make a collection
/// and not a project. It searches as [`find_checkouts`] does, in at most 500 folders.
pub fn repositories_in(folder: &Path) -> Vec<Checkout> {
    if is_checkout(folder) {
        return Vec::new();
    }
    let roots = roots_below(folder, PROJECT_DEPTH, MAX_PROJECT_FOLDERS);
    if roots.len() > MAX_PROJECT_REPOSITORIES { Vec::new() } else { open_all(roots) }
}

fn open_all(roots: Vec<PathBuf>) -> Vec<Checkout> {
    roots.iter().filter_map(|root| Checkout::at(root).ok()?).collect()
}

fn roots_below(top: &Path, max_depth: usize, mut budget: usize) -> Vec<PathBuf> {
    let mut found = Vec::new();
    let mut queue = VecDeque::from([(top.to_owned(), 0)]);
    while let Some((folder, depth)) = queue.pop_front() {
        let checkout = is_checkout(&folder);
        if checkout {
            found.push(folder.clone());
        }
        // A home folder is often itself a checkout, of configuration files.
        if depth == max_depth || (checkout && depth > 0) || budget == 0 {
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
