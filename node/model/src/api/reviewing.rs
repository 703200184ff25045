//! Turns with their checkpoints, diffs, reverts, commits and pushes.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::ItemId;

/// A turn, and what its checkpoints allow.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Turn {
    /// Counted from 1, as versions are.
    pub turn: u32,
    /// The start of the prompt that began it.
    pub prompt: String,
    /// Its last item so far.
    pub last: ItemId,
    pub checkpoint: Checkpointed,
    /// Its checkpoints differ, so that it may have changed files.
    pub changed: bool,
    /// Why its files cannot be listed, or may not be exactly its own; a sentence each.
    pub notes: Vec<String>,
    /// A revert to before this turn or an earlier one has taken it back.
    pub reverted: bool,
    /// The files were reverted to before this very turn, and that can be undone.
    pub undoable: bool,
}

/// Which of a turn's checkpoints there are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Checkpointed {
    /// It can be neither listed nor reverted.
    Neither,
    /// It can be reverted.
    Before,
    Both,
    /// It has not ended.
    Running,
}

/// What a diff compares.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "is", rename_all = "snake_case")]
pub enum Comparison {
    Turn {
        turn: u32,
    },
    /// What the turns that were not reverted changed, together.
    All,
    /// The files now against the commit at which they left the default branch.
    Branch,
    /// The files now against their commit.
    Uncommitted,
    /// `A..B` or `A...B`, in the repository in `folder` if the conversation has several.
    Range {
        range: String,
        folder: Option<String>,
    },
}

/// The files that differ.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Diff {
    pub files: Vec<ChangedFile>,
    /// How many differ. If that is more than `files` holds, the diff is capped.
    pub total: u32,
    /// The name of the default branch, in a comparison with it.
    pub base: Option<String>,
    /// What to know in reading it; a sentence each.
    pub notes: Vec<String>,
}

/// One file of a diff. The `patch` request takes it back as it is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct ChangedFile {
    /// Its repository's folder, if the conversation has several; else empty.
    pub folder: String,
    pub path: String,
    /// Its old path, if it was renamed.
    pub from: Option<String>,
    /// Absent if it was added.
    pub old: Option<FileSide>,
    /// Absent if it was removed.
    pub new: Option<FileSide>,
    pub added: u32,
    pub removed: u32,
    /// Why its lines are not counted or shown.
    pub opaque: Option<Opaque>,
}

/// A file on one side of a diff.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct FileSide {
    /// The name of its git object.
    pub blob: String,
    /// As git writes it, such as `100644`.
    pub mode: String,
    /// The object has the disk's bytes, to which no filter was applied.
    pub raw: bool,
}

/// Why a file has no lines to show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Opaque {
    Binary,
    TooLarge,
    /// This machine lacks the commit that holds one side.
    Missing,
}

/// A file's changed lines.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Patch {
    pub hunks: Vec<Hunk>,
    /// How many lines the cap left out at the end.
    pub capped: u32,
}

/// A run of changed lines with those around them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Hunk {
    /// How many lines come before it on the old side.
    pub old: u32,
    /// How many lines come before it on the new side.
    pub new: u32,
    /// Each begins with `+`, `-` or a space, and keeps its line ending if it has one.
    pub lines: Vec<String>,
}

/// A branch, tag or commit to compare.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct GitRef {
    pub name: String,
    /// `branch`, `tag` or `commit`.
    pub kind: String,
    /// The first line of its commit's message.
    pub subject: String,
}

/// What a revert or its undoing did, or would do.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Reverted {
    /// The files that are written or removed.
    pub files: Vec<String>,
    /// The files that are left as they are, because they were edited meanwhile.
    pub spared: Vec<String>,
    /// What calls for a confirmation; a sentence each.
    pub warnings: Vec<String>,
    /// What else to know.
    pub notes: Vec<String>,
}

/// What one of a conversation's repositories has to commit and to push.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Outgoing {
    /// Empty unless the conversation has several.
    pub folder: String,
    /// Absent on a detached HEAD.
    pub branch: Option<String>,
    pub default_branch: Option<String>,
    /// Anything is staged, changed or untracked.
    pub dirty: bool,
    /// How many paths are staged.
    pub staged: u32,
    /// Where a push goes, as `remote/branch`.
    pub target: Option<String>,
    /// The subjects of the commits that a push would send, the newest first.
    pub unpushed: Vec<String>,
    /// The subjects of the commits that the remote's default branch lacks, the newest first.
    pub commits: Vec<String>,
}
