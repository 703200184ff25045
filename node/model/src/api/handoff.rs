//! Going on in a new conversation that begins with a document about the old one, as clients see it.

use std::fmt;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Conversation;
use crate::ItemId;

/// The most characters in a focus.
pub const MAX_FOCUS: usize = 10_000;

/// The user's choices. What is absent is inherited from the source.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(default)]
#[ts(optional_fields)]
pub struct HandoffOptions {
    /// By default, a handoff document.
    pub intent: Option<Intent>,
    /// What the author is to concentrate on.
    pub focus: Option<String>,
    /// Where the source is cut; by default at its end.
    pub at: Option<ItemId>,
    /// An instance's name.
    pub agent: Option<String>,
    pub model: Option<String>,
    /// An absolute folder, or one that begins with `~`.
    pub cwd: Option<String>,
    /// A project's key, name, remote or absolute folder.
    pub project: Option<String>,
    pub issue: Option<String>,
    /// A blank one means the default.
    pub title: Option<String>,
    /// By default, an external one.
    pub author: Option<HandoffAuthor>,
    /// The instance of an external author.
    pub author_agent: Option<String>,
    pub author_model: Option<String>,
    /// Starts the agent, and sends it nothing.
    pub hold: Option<bool>,
    /// The name of a file that a sandboxed caller has made in the source's folder, to show that it may write there.
    pub proof: Option<String>,
}

/// What a successor is meant to begin with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Intent {
    /// A handoff document, from which it goes on working.
    #[default]
    Handoff,
    /// A model's summary, after which it waits for the user.
    Summary,
    /// Likewise, with a summary that takes no model.
    Fast,
}

/// Who writes a handoff document.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum HandoffAuthor {
    /// A model that reads the transcript, and has no tools.
    #[default]
    External,
    /// The source's own agent, in a turn of its conversation.
    Source,
}

/// What a successor begins with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Seed {
    pub basis: Basis,
    /// Markdown, with secrets redacted.
    pub text: String,
    /// Why it is not what was asked for.
    pub fallback: Option<Fallback>,
}

/// The kinds of seed, from the richest to the poorest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Basis {
    Document,
    Summary,
    /// A summary of only the start and the end.
    CutSummary,
    FastSummary,
    Focus,
}

/// Why a poorer seed was used.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Fallback {
    pub reason: FallbackReason,
    /// What happened, in one or more sentences.
    pub detail: String,
}

/// The kinds of fallback.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum FallbackReason {
    /// No process has the source open.
    SourceEnded,
    /// The source is open, and pan cannot give it a turn.
    SourceCannotWrite,
    HandoffTimeout,
    HandoffValidation,
    HandoffRequestFailed,
}

/// A conversation that was begun by a handoff or a summary fork.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Successor {
    #[serde(flatten)]
    pub conversation: Conversation,
    /// The model that it runs on, where that is known yet.
    pub model: Option<String>,
    /// Its page in the dashboard. It signs nobody in.
    pub link: String,
    /// The path of its seed on this machine. The file is there once `basis` is.
    pub document: String,
    /// Absent until the seed is written.
    pub basis: Option<Basis>,
    pub fallback: Option<FallbackReason>,
    /// What led to the fallback.
    pub fallback_detail: Option<String>,
    /// Its kickoff waits for `start_handoff`, or for the first message.
    pub held: bool,
    /// What the user should know, a sentence each.
    pub notes: Vec<String>,
}

impl fmt::Display for Basis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Document => "handoff document",
            Self::Summary => "summary",
            Self::CutSummary => "summary of the start and the end",
            Self::FastSummary => "fast summary",
            Self::Focus => "bare focus",
        })
    }
}

impl fmt::Display for FallbackReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
