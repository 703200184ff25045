//! Lists, timelines and search, as clients see them.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Activity, Holder, PullLink, Standing, Trouble, Usage};
use crate::{ConversationId, Harness, Item, ItemId, Mark, Project};

/// A row of the conversation list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Conversation {
    pub id: ConversationId,
    /// The agent's own id for it on the owner's machine.
    pub session_id: String,
    pub harness: Harness,
    pub title: String,
    /// A line of its stored summary, if that says more than the title.
    pub preview: Option<String>,
    /// The owner's name.
    pub machine: String,
    /// This machine is the owner.
    pub local: bool,
    /// The owner is another machine, which is in reach and lets this one control it.
    pub controllable: bool,
    /// The folder on the owner's machine.
    pub cwd: Option<String>,
    pub project: Project,
    pub state: State,
    pub activity: Option<Activity>,
    /// Why the state is `error`.
    pub trouble: Option<Trouble>,
    pub holder: Option<Holder>,
    #[serde(flatten)]
    pub standing: Standing,
    /// Its pull requests: the one that its badge shows first, and the unlinked ones last.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<Vec<PullLink>>", optional)]
    pub pulls: Vec<PullLink>,
    /// The branch in the newest snapshot of its checkout, if it has exactly one checkout.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub branch: Option<String>,
    /// What it has used in the turns that pan ran, as last stored.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub usage: Option<Usage>,
    /// How many times the agent has shortened its context.
    pub compactions: u32,
    /// How many turns have begun, whoever put their prompts.
    pub turns: u32,
    /// How many turns the person began by typing.
    pub prompts: u32,
    /// The transcript's size.
    pub bytes: u64,
    pub version: Mark,
    /// The conversation that this one forked from.
    pub parent: Option<ConversationId>,
    /// How it came from that one, where that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub origin: Option<super::Origin>,
    #[ts(type = "string")]
    pub updated_at: Timestamp,
    /// The machines, keepers and stores known to have all of it and its code on disk, this machine first.
    pub safe: Vec<String>,
    /// Some of it would be lost with this machine.
    pub only_here: bool,
    /// What this machine holds of it is never sent.
    pub excluded: bool,
}

/// What a conversation needs, on whichever machine; the most urgent is the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// No process has it open, or its machine is out of reach.
    Stopped,
    /// Open, and waiting for a prompt.
    Idle,
    /// A turn has ended since the user last looked.
    Unseen,
    /// The last turn, or the agent, failed.
    Error,
    /// In a turn.
    Running,
    /// A question or a plan waits for the user.
    Input,
    /// An approval waits for the user.
    Blocked,
}

/// Which hits a search gives.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(default)]
#[ts(optional_fields)]
pub struct SearchFilter {
    /// The owner's name.
    pub machine: Option<String>,
    /// A project's key, name, remote or absolute folder.
    pub project: Option<String>,
    pub harness: Option<Harness>,
    #[ts(type = "string", optional)]
    pub since: Option<Timestamp>,
    #[ts(type = "string", optional)]
    pub until: Option<Timestamp>,
}

/// Which conversations to list.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(default)]
#[ts(optional_fields)]
pub struct Filter {
    /// The owner's name.
    pub machine: Option<String>,
    /// A project's key, name, remote or absolute folder.
    pub project: Option<String>,
    /// A part of the title, in any case.
    pub title: Option<String>,
    /// A linked pull request, by its URL, `#42` or `owner/repo#42`.
    pub pull: Option<String>,
    /// The linked issue, by its id or URL.
    pub issue: Option<String>,
    /// Only those that are linked to any issue.
    pub has_issue: Option<bool>,
    /// The children of this conversation.
    pub parent: Option<ConversationId>,
    /// Only those that an agent has open, on whichever machine.
    pub live: Option<bool>,
    /// Only those in a turn, also while it waits for the user.
    pub running: Option<bool>,
    /// Those that were deleted and can be brought back, in place of the others.
    pub deleted: Option<bool>,
    pub offset: Option<u32>,
    pub limit: Option<u32>,
}

/// Some rows of a list.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Listing {
    pub conversations: Vec<Conversation>,
    /// How many match the filter, whatever its offset and limit.
    pub total: u32,
}

/// Which part of a timeline to read.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "at", content = "item", rename_all = "snake_case")]
pub enum Window {
    First,
    Last,
    Before(ItemId),
    After(ItemId),
    /// The item, with as many before it as after.
    Around(ItemId),
}

/// Consecutive items of a timeline, oldest first.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Page {
    /// Differs from the one asked for when the window's item went to a fork: the reader follows it.
    pub conversation: ConversationId,
    pub items: Vec<Item>,
    pub earlier: bool,
    pub later: bool,
    /// What share of the conversation, by size and from 0 to 1, lies before these items.
    pub before: f32,
    /// What share lies after them.
    pub after: f32,
    /// The window's item is no longer on the timeline, as after a rewrite; this is the last page instead.
    pub restarted: bool,
    /// The conversation's subagents.
    pub subagents: Vec<String>,
}

/// The end of a turn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Version {
    pub version: Mark,
    /// Counted from 1; `ID@turn` names the version too.
    pub turn: u32,
    pub machine: String,
    #[ts(type = "string")]
    pub at: Timestamp,
    /// The start of the prompt that began the turn.
    pub prompt: String,
}

/// An item that matches a search.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Hit {
    pub id: ConversationId,
    pub item: ItemId,
    /// The subagent on whose timeline the item is.
    pub subagent: Option<String>,
    pub title: String,
    pub snippet: String,
    pub machine: String,
    pub harness: Harness,
    #[ts(type = "string")]
    pub at: Timestamp,
}

/// A marked item.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Bookmark {
    pub item: ItemId,
    pub label: String,
    /// The item's time, where its agent recorded one.
    #[ts(type = "string | null")]
    pub at: Option<Timestamp>,
    /// No branch of the conversation has the item on this machine.
    pub gone: bool,
}

/// Where a restore wrote.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Restored {
    pub transcript: String,
    /// Every file, the transcript first.
    pub files: Vec<String>,
}
