//! What is kept and where: disk use, what is forgotten, and leaving.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Conversation, Exclusion, ProjectRow};
use crate::{ConversationId, Project};

/// Whether this machine can be shut with no work lost or held up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Lid {
    pub can_close: bool,
    /// Why or why not, in a sentence.
    pub reason: String,
}

/// A forgotten conversation, and how far its erasing has come.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Forgotten {
    pub id: ConversationId,
    /// Absent once it is erased here, and can no longer be brought back from here.
    pub title: Option<String>,
    pub project: Option<Project>,
    /// When this machine erases it.
    #[ts(type = "string | null")]
    pub erase_at: Option<Timestamp>,
    /// The machines, keepers and stores that have erased it.
    pub erased: Vec<String>,
    /// Those that are not known to have.
    pub waiting: Vec<String>,
    /// What of it stays in the vault because something else needs it, a sentence each.
    pub stays: Vec<String>,
    /// What is outside the vault, which pan leaves alone.
    pub files: Vec<Remaining>,
}

/// A file or folder with some of a forgotten conversation in it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Remaining {
    /// The name of its machine. Only this machine's files are checked for being still there.
    pub machine: String,
    pub path: String,
    pub kind: RemainingKind,
}

/// How a remaining file came to be.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum RemainingKind {
    /// The agent wrote it.
    Transcript,
    /// Continue here or a restore wrote it.
    Restored,
    /// Continue here put code into it.
    Checkout,
}

/// What forgetting a project, or undoing that, did.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct ProjectForgotten {
    pub done: Vec<ConversationId>,
    /// Why each of the others was left as it was.
    pub refused: Vec<String>,
}

/// The bytes that pan takes on this machine.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct DiskUse {
    pub vault: u64,
    pub index: u64,
    /// Git objects of snapshots.
    pub cache: u64,
    /// The part of `vault` that erasing what is forgotten will free.
    pub forgotten: u64,
    /// The largest first.
    pub projects: Vec<ProjectUse>,
    /// Every exclusion of this machine's.
    pub exclusions: Vec<Exclusion>,
}

/// A project's share of the vault.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct ProjectUse {
    #[serde(flatten)]
    pub row: ProjectRow,
    /// Its conversations as they are stored, with their attachments.
    pub stored: u64,
    /// Its snapshots as they are stored.
    pub code: u64,
}

/// What to know before leaving.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct LeavePlan {
    /// The conversations that nothing else has whole, excluded ones among them.
    pub only_here: Vec<Conversation>,
    /// A warning, if every conversation is among those because no other copy could be opened.
    pub sole_key: Option<String>,
    pub dirty_worktrees: Vec<DirtyWorktree>,
    /// The machines, keepers and stores that it would part from.
    pub others: Vec<String>,
}

/// One of pan's worktrees whose removal would lose something.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct DirtyWorktree {
    pub folder: String,
    /// A clause, such as "it has uncommitted work".
    pub reason: String,
}

/// Who knows that this machine has left.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
pub struct Left {
    /// The machines, keepers and stores that have the news, and pass it on.
    pub told: Vec<String>,
    pub untold: Vec<String>,
}
