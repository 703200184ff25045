//! Reviewing a conversation's work: its turns, their diffs, and reverting, committing and pushing.
//!
//! Turns are read from the vault, so another machine's can be read while it is off. Only the
//! conversation's own machine changes a checkout, and only when asked.

mod diffs;
mod publishing;
mod reverting;
mod source;
mod turns;

use std::path::PathBuf;

use pan_index::Row;
use pan_model::api::Failure;

pub use self::source::Sources;
use crate::error::Result;
use crate::node::Node;

impl Node {
    /// The folder and root of each of a conversation's checkouts, if they are this machine's to change.
    fn own_checkouts(&self, row: &Row) -> Result<Vec<(String, PathBuf)>> {
        self.refuse_copy(row)?;
        let cwd = row.owner.record.cwd.as_ref().map(PathBuf::from).filter(|cwd| cwd.is_dir());
        let cwd = cwd.ok_or_else(|| Failure::new("The conversation's folder is gone."))?;
        let checkouts = self.place(&cwd).checkouts;
        if checkouts.is_empty() {
            return Err(no_repository().into());
        }
        Ok(checkouts.into_iter().map(|checkout| (checkout.folder, checkout.root.into())).collect())
    }
}

fn no_repository() -> Failure {
    Failure::new("The conversation's folder is not in a git repository.")
}

/// The one of a conversation's repositories that is in `folder`, which may be left out if there is only one.
fn pick<T>(all: Vec<(String, T)>, folder: Option<&str>) -> Result<T> {
    let names = all.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", ");
    let (count, mut all) = (all.len(), all.into_iter());
    let picked = all.find(|(name, _)| folder.map_or(count == 1, |folder| folder == name));
    let unknown = || match folder {
        _ if count == 0 => no_repository(),
        Some(folder) => Failure::new(format!("The conversation has no repository in {folder:?}.")),
        None => Failure::new(format!("The conversation has several repositories: {names}."))
            .hint("Name one with --repo."),
    };
    Ok(picked.ok_or_else(unknown)?.1)
}

/// A path within a repository, as it is from the conversation's folder of several.
fn within(folder: &str, path: &str) -> String {
    if folder.is_empty() { path.into() } else { format!("{folder}/{path}") }
}

/// What to say of snapshots that left out more files than they name.
fn unnamed(snapshots: &[&pan_git::Snapshot]) -> Option<String> {
    let most = snapshots.iter().map(|snapshot| snapshot.unnamed()).max().filter(|&it| it > 0)?;
    Some(format!(
        "A snapshot left out {} that it does not name, which may be taken for added, deleted or unedited.",
        counted(most, "file")
    ))
}

fn counted(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
