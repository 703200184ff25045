//! Moving a conversation to another machine, and the dashboard behind a proxy.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{CodeOutcome, ContinueOptions, Conversation, Message, Mode};

/// How a conversation goes on where it is moved to.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(default)]
#[ts(optional_fields)]
pub struct Arrival {
    /// The answers to the questions of `plan_continue` on that machine.
    pub options: ContinueOptions,
    /// Without it, that machine's own.
    pub mode: Option<Mode>,
    /// Without one the agent starts and waits, unless a turn was stopped for the move.
    pub message: Option<Message>,
}

/// A conversation that another machine has taken over.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Moved {
    #[serde(flatten)]
    pub conversation: Conversation,
    pub code: CodeOutcome,
    /// What the user should know, a sentence each.
    pub notes: Vec<String>,
    /// Why it was not set working, although it has arrived.
    pub unstarted: Option<super::Failure>,
}

/// The host under which the user's own HTTPS proxy serves the dashboard.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Proxy {
    pub host: String,
    /// Where the proxy must send its requests.
    pub upstream: String,
    /// Opens the dashboard through the proxy, and signs the browser in.
    pub link: String,
    /// The link as a QR code: rows of `#` for dark and a space for light, with no margin.
    pub code: Vec<String>,
}
