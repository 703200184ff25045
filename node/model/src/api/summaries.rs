//! What a conversation was about, in short.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Trouble;
use crate::ItemId;

/// A conversation's summaries, with secrets redacted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Summary {
    /// The prompts, the files changed and the tools, in Markdown that no model wrote.
    pub fast: String,
    pub written: Option<WrittenSummary>,
    /// The conversation has gone on since `written` was.
    pub stale: bool,
}

/// A summary that a model wrote.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct WrittenSummary {
    /// Markdown.
    pub text: String,
    /// The agent that was asked.
    pub agent: String,
    /// Absent for the agent's own default.
    pub model: Option<String>,
    #[ts(type = "string")]
    pub at: Timestamp,
    pub covers: Coverage,
}

/// How far a conversation has come. Opening and closing it changes nothing here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Coverage {
    pub turns: u32,
    /// The last item of the last turn, if that has ended.
    pub answer: Option<ItemId>,
}

/// Whether this machine has a model summarise its conversations, and which.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct SummarySettings {
    pub written: bool,
    /// An instance; absent for each conversation's own agent.
    pub agent: Option<String>,
    /// One of `agent`'s models; absent for its default.
    pub model: Option<String>,
}

/// The settings, and how the work that they ask for stands.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Summarising {
    #[serde(flatten)]
    pub settings: SummarySettings,
    /// How many of this machine's closed conversations have no written summary, or a stale one.
    pub waiting: u32,
    /// Why the last attempt failed, if it did.
    pub trouble: Option<Trouble>,
}
