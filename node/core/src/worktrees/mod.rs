//! Projects, and the worktrees that pan makes of them.
//!
//! What pan knows of its worktrees, and which commands the user has allowed, never leaves this machine.

mod cleanup;
mod groundwork;
mod manifest;
mod moves;
mod projects;
mod script;
mod targets;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pan_git::{Head, Start};
use pan_index::Row;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

pub use self::cleanup::checkouts_below;
pub use self::targets::pull_of;
use crate::error::Result;
use crate::node::Node;
use crate::requests::json;

const LEDGER: &str = "worktrees.json";

#[derive(Default)]
pub struct Worktrees {
    /// Held from reading one of this module's files until it is written.
    editing: Mutex<()>,
    /// One for each worktree and repository, held through slow work on it.
    busy: Mutex<HashMap<PathBuf, Arc<Mutex<()>>>>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Ledger {
    worktrees: BTreeMap<PathBuf, Entry>,
    /// The setup commands that the user has allowed, by project.
    allowed: BTreeMap<String, BTreeSet<String>>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Entry {
    /// The main checkout of its repository.
    source: PathBuf,
    stage: Stage,
    /// Its code is a pull request's, and so anybody's.
    is_foreign: bool,
    /// Where it belongs.
    home: Head,
    /// Where a checkout or a reset was last seen to have taken it.
    moved_to: Option<String>,
}

/// What is still to be done before an agent runs in a worktree.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
enum Stage {
    Cut {
        start: Start,
        label: String,
        /// The start in words.
        from: String,
    },
    /// Asking about the agents' settings that a pull request comes with.
    Vet,
    SetUp {
        /// An earlier try failed or was cut short.
        was_tried: bool,
    },
    Ready,
}

impl Stage {
    fn once_cut(is_foreign: bool) -> Self {
        if is_foreign { Self::Vet } else { Self::SetUp { was_tried: false } }
    }
}

impl Node {
    fn ledger(&self) -> Result<Ledger> {
        Ok(self.home.read_json(LEDGER)?.unwrap_or_default())
    }

    fn edit_ledger<T>(&self, change: impl FnOnce(&mut Ledger) -> Result<T>) -> Result<T> {
        let _in_sequence = self.worktrees.editing.lock();
        let before = self.ledger()?;
        let mut ledger = before.clone();
        let value = change(&mut ledger)?;
        if ledger != before {
            self.home.write(LEDGER, &json(&ledger))?;
        }
        Ok(value)
    }

    fn edit_entry(&self, folder: &Path, change: impl FnOnce(&mut Entry)) -> Result<()> {
        self.edit_ledger(|ledger| Ok(_ = ledger.worktrees.get_mut(folder).map(change)))
    }

    /// The worktrees of pan's that a conversation of this machine's works in.
    fn entries_of(&self, row: &Row) -> Result<Vec<(PathBuf, Entry)>> {
        let cwd = row.owner.record.cwd.as_deref().filter(|cwd| self.is_in_worktrees(cwd.as_ref()));
        let Some(cwd) = cwd.filter(|_| row.owner.machine == self.vault.machine()) else {
            return Ok(Vec::new());
        };
        let all = self.ledger()?.worktrees.into_iter();
        Ok(all.filter(|(folder, _)| self.works_in(cwd, folder)).collect())
    }

    /// Whether an agent in `cwd` works in a worktree: from inside it, or from a folder of several.
    fn works_in(&self, cwd: &str, worktree: &Path) -> bool {
        let cwd = Path::new(cwd);
        cwd.starts_with(worktree) || worktree.starts_with(cwd) && self.is_in_worktrees(cwd)
    }

    fn is_in_worktrees(&self, path: &Path) -> bool {
        path.parent().is_some_and(|parent| parent.starts_with(self.home.worktrees()))
    }

    /// Does slow work on a worktree or a repository, after any other on it.
    fn alone_in<T>(&self, folder: &Path, work: impl FnOnce() -> T) -> T {
        let lock = {
            let mut busy = self.worktrees.busy.lock();
            busy.retain(|_, lock| Arc::strong_count(lock) > 1);
            busy.entry(folder.into()).or_default().clone()
        };
        let _alone = lock.lock();
        work()
    }
}

/// A branch, or else the start of a commit's id.
fn name_of(head: &Head) -> String {
    head.branch.clone().or_else(|| Some(head.commit?.short())).unwrap_or_default()
}
