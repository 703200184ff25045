//! Drafts of the main agent's items, from Claude Code's stream.

use pan_model::{Content, Kind};

use crate::claude::parse;
use crate::drive::Report;
use crate::drive::blocks::{Blocks, result};
use crate::json::Json;
use crate::reading::Reading;

/// The reply that is being written.
#[derive(Default)]
pub struct Stream {
    blocks: Blocks,
    /// The latest text of this turn.
    pub last_text: String,
}

impl Stream {
    /// Reads an event of the Messages API.
    pub fn event(&mut self, event: Json<'_>) -> Option<Report> {
        let [kind, delta] = event.fields(["type", "delta"]);
        if kind.word() == "content_block_start" {
            self.blocks.begin();
        }
        match delta.fields(["text", "thinking"]) {
            [text, _] if text.is_string() => self.blocks.add(Kind::Assistant, &text.text()),
            [_, thinking] => self.blocks.add(Kind::Reasoning, &thinking.text()),
        }
    }

    /// Reads a finished block, which replaces what was streamed of it.
    pub fn block(&mut self, message: Json<'_>) -> Vec<Report> {
        let mut reading = Reading::default();
        parse::assistant(message, false, &mut reading);
        let drafts = reading.parsed.items.into_iter().map(|content| {
            if content.kind == Kind::Assistant {
                self.last_text.clone_from(&content.text);
            }
            self.blocks.finish(content)
        });
        drafts.collect()
    }
}

/// The results in a message of the user's role.
pub fn results(message: Json<'_>, outcome: Json<'_>) -> Vec<Report> {
    let mut reading = Reading::default();
    for block in message.get("content").list() {
        let fields @ [id, ..] = block.fields(["tool_use_id", "content", "is_error"]);
        if id.exists() {
            parse::result(fields, outcome, &mut reading);
        }
    }
    reading.parsed.items.into_iter().map(result).collect()
}

/// What a subagent is doing, under its call.
pub fn progress(event: Json<'_>) -> Report {
    let [call, subagent, text] =
        event.fields(["tool_use_id", "task_id", "description"]).map(Json::some_text);
    let key = format!("progress {}", subagent.as_deref().unwrap_or_default());
    let content =
        Content { call, subagent, ..Content::new(Kind::Notice, text.unwrap_or_default()) };
    Report::Draft { key, content }
}
