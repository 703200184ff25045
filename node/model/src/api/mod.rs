//! The node's one interface, spoken as JSON by the CLI and the dashboard.
//!
//! A [`Request`] is answered by the [`Reply`] of the same name, or by `failed`.

mod continuing;
mod conversations;
mod machines;

pub use continuing::*;
pub use conversations::*;
pub use machines::*;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{ConversationId, Item, ItemId};

macro_rules! requests {
    ($($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty),* $(,)? } -> $reply:ty;)*) => {
        /// Something asked of the node. An `id` is anything that names one conversation, and may end in `@VERSION`.
        #[derive(Clone, Debug, Serialize, Deserialize, TS)]
        #[serde(tag = "type", rename_all = "snake_case")]
        pub enum Request {
            $($(#[$doc])* $name { $($(#[$field_doc])* $field: $type),* },)*
        }

        /// The answer to the request of the same name.
        #[derive(Clone, Debug, Serialize, TS)]
        #[serde(tag = "type", content = "value", rename_all = "snake_case")]
        #[allow(clippy::large_enum_variant, reason = "a reply is serialised as soon as it is made")]
        pub enum Reply {
            $($name($reply),)*
            Failed(Failure),
        }
    };
}

requests! {
    /// This machine, its peers and its progress.
    Status {} -> Status;
    /// A link that signs one browser in, once and within a minute, and so may be shown in a command line.
    SignInLink {} -> String;
    /// Saves, sends what it can, and stops the node.
    Down {} -> ();
    /// Conversations, newest first.
    List { filter: Filter } -> Listing;
    /// One conversation.
    Conversation { id: String } -> Conversation;
    /// A page of a conversation's timeline, or of one of its subagents'.
    Timeline { id: String, subagent: Option<String>, window: Window, limit: u32, whole: bool } -> Page;
    /// One item, uncut.
    Item { id: String, item: ItemId } -> Item;
    /// One of an item's images, as a `data:` URL.
    Image { id: String, item: ItemId, index: u32 } -> String;
    /// The ends of a conversation's turns, oldest first.
    Versions { id: String } -> Vec<Version>;
    /// The items that hold every word, newest conversation first.
    Search { words: String, limit: u32 } -> Vec<Hit>;
    /// Sets a title; a blank one brings back the default.
    Rename { id: String, title: String } -> Conversation;
    /// Adds, relabels or removes a bookmark.
    Bookmark { id: String, item: ItemId, label: Option<String>, remove: bool } -> Vec<Bookmark>;
    /// A conversation's bookmarks, in timeline order.
    Bookmarks { id: String } -> Vec<Bookmark>;
    /// Writes the agent's files into an absolute folder, and claims nothing.
    Restore { id: String, to: String } -> Restored;
    /// Saves one conversation and its code now. It is the one request that another machine may make.
    Save { id: String } -> Saved;
    /// What `continue` would do, with nothing changed.
    PlanContinue { id: String, options: ContinueOptions } -> ContinuePlan;
    /// Continue here; `id` is the plan's `target`.
    Continue { id: String, options: ContinueOptions } -> Continued;
    /// Every project, the most recently active first.
    Projects {} -> Vec<ProjectRow>;
    /// Keeps something on this machine only, or shares it again.
    Exclude { what: Exclusion, excluded: bool } -> Excluded;
    /// Changes which ignored files travel with the project in an absolute folder, and gives the list.
    Carry { folder: String, add: Vec<String>, remove: Vec<String> } -> Vec<String>;
    /// Makes a one-use code with which another machine joins.
    Invite {} -> Invitation;
    /// Joins the machine that showed `code`, found by mDNS or at `peer`.
    Join { code: String, peer: Option<String> } -> Peer;
    /// Gives a copied home keys and a name of its own, as a member beside the original, and stops the node.
    NewIdentity { name: String } -> ();
    /// Saves everything now, and returns once each reachable peer and this machine have each other's data.
    Sync {} -> Status;
    /// Verifies every entry and object, and repairs from peers what it can.
    Check {} -> Checked;
}

/// Something that changed, sent to every listening client.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(tag = "type", content = "value", rename_all = "snake_case")]
pub enum Event {
    /// These are new, or their row, timeline or bookmarks changed.
    Conversations(Vec<Conversation>),
    /// A timeline grew by these whole items. It only saves asking for them: `conversations` always follows.
    Items {
        conversation: ConversationId,
        after: ItemId,
        items: Vec<Item>,
    },
    Status(Box<Status>),
    /// Events were missed or conversations went away: load everything again.
    Reset,
}

/// Why a request was refused.
#[derive(Clone, Debug, Serialize, Deserialize, TS, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub kind: FailureKind,
    /// What happened, in one or more sentences.
    pub message: String,
    /// What to do next.
    pub hint: Option<String>,
}

/// The failures that a client treats differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    /// No conversation matches.
    NotFound,
    Other,
}

impl Failure {
    /// A failure with no hint.
    pub fn new(message: impl Into<String>) -> Self {
        Self { kind: FailureKind::Other, message: message.into(), hint: None }
    }

    /// Adds what to do next.
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}
