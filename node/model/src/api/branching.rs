//! Children of a conversation, and the branches within one.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{CodeOutcome, Conversation, Message};
use crate::{ItemId, Mark};

/// How a conversation came from its parent.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Origin {
    pub kind: ChildKind,
    /// The parent's item after which its landmark stands.
    pub item: Option<ItemId>,
}

/// The ways in which a child is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ChildKind {
    /// The parent's history up to a message.
    Fork,
    /// The parent's history up to the start of a turn.
    Rewind,
    /// All of the parent's active branch.
    Clone,
    /// The parent's history, for another agent.
    Conversion,
    /// A summary of the parent.
    Summary,
    /// A handoff document.
    Handoff,
}

/// A child to make of a conversation's own history. What is absent is inherited.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(default)]
#[ts(optional_fields)]
pub struct Branching {
    /// Where to cut: before a prompt, or after any other item. Without it the child is a clone.
    pub at: Option<ItemId>,
    /// Cut before the prompt of that item's turn, or of the last turn.
    pub rewind: Option<bool>,
    /// Bring the code as it was at the cut.
    pub code: Option<bool>,
    /// An absolute folder to work in.
    pub cwd: Option<String>,
    /// An instance; one of another agent converts the history.
    pub agent: Option<String>,
    pub model: Option<String>,
    /// The project to list it under, by its key, name, remote or absolute folder.
    pub project: Option<String>,
    pub issue: Option<String>,
    /// A blank one means the default.
    pub title: Option<String>,
}

/// A conversation that stands at a cut, with no agent started.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Branched {
    #[serde(flatten)]
    pub conversation: Conversation,
    /// The prompt that the cut came before, for the composer.
    pub draft: Option<Message>,
    pub code: CodeOutcome,
    /// What the user should know, a sentence each.
    pub notes: Vec<String>,
}

/// A place in a conversation's tree: a prompt, or the end of a turn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Point {
    pub item: ItemId,
    /// The point before it, which is listed earlier.
    pub parent: Option<ItemId>,
    pub is_prompt: bool,
    /// The start of what the item says.
    pub text: String,
    /// It is on the branch that the conversation goes on from.
    pub active: bool,
    /// The end of a branch that passes through it; `ID@VERSION` reads that branch.
    pub version: Mark,
    /// How far to indent it; the active branch is not.
    pub depth: u32,
    /// A branch begins with it.
    pub parts: bool,
}
