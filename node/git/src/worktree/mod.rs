//! Linked worktrees: cutting one, following its branch, and removing it.
//!
//! No hook runs, and the checkout that a worktree is cut from keeps its branch, index and files.

mod cut;
mod folder;
mod moves;
mod removal;

pub use cut::{Start, cut_worktree};
pub use folder::free_folder;
pub use moves::{Drift, switch_back};
pub use removal::{Contents, contents_of, remove_worktree};
