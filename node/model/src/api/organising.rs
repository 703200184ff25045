//! What the person decides about conversations, and the settings that their machines share.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// A change to where a conversation stands.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "what", content = "to", rename_all = "snake_case")]
pub enum Filing {
    /// Archiving also closes it.
    Archived(bool),
    /// A locked conversation cannot be closed, archived or deleted.
    Locked(bool),
    Settled(bool),
    Snoozed(#[ts(type = "string | null")] Option<Timestamp>),
    /// The user has looked: it is no longer unseen, and loses its Woke marker.
    Seen,
    /// A project's key; null puts it back in that of its folder.
    Project(Option<String>),
    /// An id or a URL.
    Issue(Option<String>),
}

/// Where a conversation stands.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Standing {
    /// It belongs in the Inbox or one of its folds; imported history does not until it stirs.
    pub inbox: bool,
    pub archived: bool,
    pub locked: bool,
    pub settled: bool,
    /// A time that has passed means nothing.
    #[ts(type = "string | null")]
    pub snoozed_until: Option<Timestamp>,
    /// It needed the user before its snooze was over, and they have not looked since.
    pub woke: bool,
    pub issue: Option<String>,
}

/// The settings that every machine shares.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Preferences {
    /// What every agent is told.
    pub rules: String,
    /// What agents are told in one project, by its key.
    pub project_rules: BTreeMap<String, String>,
    /// Markdown, by name.
    pub notes: BTreeMap<String, String>,
    /// Saved prompts, by name.
    pub tasks: BTreeMap<String, String>,
    /// The keys of each rebound command.
    pub shortcuts: BTreeMap<String, String>,
    /// During a turn Enter steers and Ctrl+Enter queues.
    pub enter_steers: bool,
    /// A conversation is archived when its pull requests are merged.
    pub auto_archive_on_merge: bool,
}

/// A change to one of the [`Preferences`]. A null text removes the entry.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "what", rename_all = "snake_case")]
pub enum Preference {
    /// `project` is a key or an absolute folder.
    Rules {
        project: Option<String>,
        text: Option<String>,
    },
    Note {
        name: String,
        text: Option<String>,
    },
    Task {
        name: String,
        text: Option<String>,
    },
    Shortcut {
        command: String,
        keys: Option<String>,
    },
    EnterSteers {
        on: bool,
    },
    AutoArchiveOnMerge {
        on: bool,
    },
}

/// Something that a message can name after an `@`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Mention {
    pub kind: MentionKind,
    /// What goes into the message, the `@` included.
    pub text: String,
    pub label: String,
    pub detail: String,
}

/// The kinds of mention.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum MentionKind {
    File,
    Skill,
    Conversation,
    Note,
    Task,
}
