//! Removing a linked worktree, only when that loses no work.

use crate::program::Git;
use crate::scan::Scanner;
use crate::{Checkout, Error, Result, checkout, history};

/// Removes a linked worktree, with its ignored files, and keeps its branch.
///
/// Fails with [`Error::HoldsWork`] if anything in it is uncommitted or on no branch.
pub fn remove_worktree(worktree: &Checkout) -> Result<()> {
    let refuse = |reason| Err(Error::HoldsWork { root: worktree.root.clone(), reason });
    if worktree.root == worktree.main_root {
        return refuse("it is the main checkout");
    }
    let found = Scanner::new(&worktree.root).scan_all()?.snapshot;
    if found.is_dirty() || found.counts.left_behind > 0 {
        return refuse("it has uncommitted work");
    }
    let repo = checkout::open(&worktree.root)?;
    if let (None, Some(commit)) = (found.head.branch, found.head.commit)
        && !history::is_referenced(&repo, commit)?
    {
        return refuse("it has commits that are on no branch");
    }
    Git::new(&worktree.root, "worktree").args(["remove", "--"]).arg(&worktree.root).run().map(drop)
}
