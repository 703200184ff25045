//! Where a conversation's work runs, and pan's own worktrees.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Conversation;

/// Which checkout a new conversation works in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "is", rename_all = "snake_case")]
pub enum Target {
    /// The folder that was given.
    #[default]
    Local,
    /// A new worktree, cut from `base` or else from what is checked out; with `fetch`, as the remote has it.
    NewWorktree { base: Option<String>, fetch: bool },
    /// One of the repository's worktrees, by its branch or folder.
    Worktree { name: String },
    /// A new worktree with the head of a pull request.
    PullRequest { number: u32 },
}

/// What a repository offers a new conversation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Targets {
    /// What is checked out; absent on a detached HEAD.
    pub branch: Option<String>,
    /// The local branches and then the remotes', each the most recently changed first.
    pub branches: Vec<String>,
    /// The remote that a base or a pull request is fetched from.
    pub remote: Option<String>,
    /// The repository's other checkouts.
    pub worktrees: Vec<Whereabouts>,
}

/// A checkout and its branch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Whereabouts {
    pub folder: String,
    /// A branch, or on a detached HEAD the start of a commit's id.
    pub branch: String,
    /// It is a linked worktree.
    pub linked: bool,
    /// A checkout or a reset has taken one of pan's worktrees from where it belongs.
    pub moved: Option<Move>,
}

/// Where a worktree belongs and where it is, in words.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Move {
    pub from: String,
    pub to: String,
}

/// One of pan's own worktrees.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Worktree {
    pub folder: String,
    /// A branch, or on a detached HEAD the start of a commit's id.
    pub branch: String,
    /// The project's name.
    pub project: String,
    /// Those that have worked in it, its owners first.
    pub conversations: Vec<Conversation>,
    /// Why cleanup leaves it, as in "it has uncommitted work".
    pub kept: Option<String>,
    /// Ignored files that would go with it and that tools do not make again. Cleanup asks about those.
    pub ignored: Vec<String>,
}

/// Something that pan does not do unasked, whatever the mode.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Consent {
    pub question: String,
    /// The exact command, or the files, that it is about.
    pub subject: String,
    /// Why pan asks.
    pub reason: String,
    /// What allowing does, in a word or three.
    pub allow: String,
    /// What denying does.
    pub deny: String,
}

/// The user's word on a [`Consent`]. It counts only while that is exactly what pan would ask.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Verdict {
    pub on: Consent,
    pub allowed: bool,
}
