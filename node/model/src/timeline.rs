//! What a conversation looks like, whichever agent wrote it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::ItemId;
use crate::api::Sender;

/// One thing on a timeline. Timelines only grow at the end, and an item never changes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Item {
    pub id: ItemId,
    #[ts(type = "string | null")]
    pub at: Option<Timestamp>,
    #[serde(flatten)]
    pub content: Content,
    /// `text` or `detail` was cut; the `item` request has the whole of both.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cut: bool,
}

/// What an item says.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Content {
    pub kind: Kind,
    /// Markdown for `assistant`, `reasoning` and `compaction`; one line for `tool`; else plain text.
    pub text: String,
    /// The tool's name, on a `tool`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub name: Option<String>,
    /// Pairs a `tool` with its `result`, which comes later and not always next.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub call: Option<String>,
    /// What `text` leaves out: a tool's whole script, diff or plan, or what pan added to a `user` message.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub detail: Option<String>,
    /// How to show `detail`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub format: Option<Format>,
    /// The subagent that this call or result belongs to; it has a timeline of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub subagent: Option<String>,
    /// How many images the item holds; the `image` request loads one.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub images: u32,
    /// The names of a `user` message's attachments; the `attachment` request loads one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<String>,
    /// A `result` or `notice` that reports an error.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub failed: bool,
    /// A `user` message that joined a turn under way, and so is not counted as a prompt.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub steering: bool,
    /// A failed `result` of a call that the user refused.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub denied: bool,
    /// Who put a `user` message that the user did not type.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub sender: Option<Sender>,
}

impl Content {
    /// Content with only a kind and a text.
    pub fn new(kind: Kind, text: impl Into<String>) -> Self {
        Self {
            kind,
            text: text.into(),
            name: None,
            call: None,
            detail: None,
            format: None,
            subagent: None,
            images: 0,
            attachments: Vec::new(),
            failed: false,
            steering: false,
            denied: false,
            sender: None,
        }
    }
}

/// The kinds of item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// A message that the person typed.
    User,
    /// A slash command or shell command that the person typed.
    Command,
    Assistant,
    Reasoning,
    /// A tool call.
    Tool,
    /// What a tool call gave.
    Result,
    /// The point where the agent shortened its context, with the summary if there is one.
    Compaction,
    /// An interruption, an error, a damaged record.
    Notice,
}

/// How a tool's detail is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    Text,
    /// Lines that begin with `+`, `-`, `@@` or a space.
    Diff,
    Markdown,
}

fn is_zero(count: &u32) -> bool {
    *count == 0
}
