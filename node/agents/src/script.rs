//! A conversation in terms that any agent can be given.

use jiff::Timestamp;
use pan_model::{Harness, Item};

/// The messages and tool calls of a timeline, fitted to another agent's context window.
#[derive(Clone, Debug, PartialEq)]
pub struct Script {
    pub from: Harness,
    pub title: String,
    /// Begins with a `User` and ends with an `Assistant`; the times never fall, and none is in the future.
    pub steps: Vec<(Timestamp, Step)>,
    /// What could not be carried, a sentence each.
    pub left_out: Vec<String>,
}

/// One message or tool call.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    User(String),
    Assistant(String),
    /// A call with its result. `name` is one that model APIs accept, and `input` is a JSON object.
    Tool {
        name: String,
        input: serde_json::Value,
        output: String,
        failed: bool,
    },
}

impl Script {
    /// Fits a timeline, oldest first, into `room` tokens, holding no more than that in memory.
    pub fn new(
        from: Harness,
        title: &str,
        _items: impl Iterator<Item = Item>,
        _room: usize,
    ) -> Self {
        Self { from, title: title.into(), steps: Vec::new(), left_out: Vec::new() }
    }
}
