//! The terminals that a node owns, as clients see them.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::ConversationId;

/// A terminal, which lasts until its program ends or it is closed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Terminal {
    pub id: u32,
    pub kind: TerminalKind,
    pub conversation: Option<ConversationId>,
    pub cwd: String,
    /// The name of the machine that it is on, unless that is this one.
    pub machine: Option<String>,
}

/// What a terminal shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum TerminalKind {
    /// The agent's own CLI, on the conversation.
    Agent,
    /// What the supervised agent writes to its standard error, and what pan does with it. It takes no keys.
    Log,
    Shell,
}

/// A terminal's size in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Size {
    pub cols: u16,
    pub rows: u16,
}

/// What a viewer sends to a terminal. The first is a size.
#[derive(Clone, Debug, PartialEq)]
pub enum TerminalInput {
    Keys(Vec<u8>),
    Size(Size),
}
