//! Drafts of the main agent's items, from Claude Code's stream.

use pan_model::{Content, Kind};

use crate::claude::parse;
use crate::drive::Report;
use crate::json::Json;
use crate::reading::Reading;

/// The reply that is being written.
#[derive(Default)]
pub struct Stream {
    blocks: u64,
    /// The latest block has a draft.
    drafted: bool,
    /// The latest text of this turn.
    pub last_text: String,
}

impl Stream {
    /// Reads an event of the Messages API.
    pub fn event(&mut self, event: Json<'_>) -> Option<Report> {
        let [kind, delta] = event.fields(["type", "delta"]);
        if kind.word() == "content_block_start" {
            self.next_block();
        }
        let (kind, text) = match delta.fields(["text", "thinking"]) {
            [text, _] if text.is_string() => (Kind::Assistant, text.text()),
            [_, thinking] => (Kind::Reasoning, thinking.text()),
        };
        let key = self.key();
        if self.drafted {
            return (!text.is_empty()).then(|| Report::Text { key, text: text.into() });
        }
        self.drafted = !text.trim().is_empty();
        let content = Content::new(kind, text.trim_start_matches('\n'));
        self.drafted.then_some(Report::Draft { key, content })
    }

    /// Reads a finished block, which replaces what was streamed of it.
    pub fn block(&mut self, message: Json<'_>) -> Vec<Report> {
        let mut reading = Reading::default();
        parse::assistant(message, false, &mut reading);
        let drafts = reading.parsed.items.into_iter().map(|content| {
            if content.kind == Kind::Assistant {
                self.last_text.clone_from(&content.text);
            }
            let key = self.key();
            self.next_block();
            Report::Draft { key, content }
        });
        drafts.collect()
    }

    fn next_block(&mut self) {
        self.blocks += 1;
        self.drafted = false;
    }

    fn key(&self) -> String {
        self.blocks.to_string()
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

/// What a subagent is doing, in the place of its call's result.
pub fn progress(event: Json<'_>) -> Report {
    let [call, subagent, text] =
        event.fields(["tool_use_id", "task_id", "description"]).map(Json::some_text);
    result(Content { call, subagent, ..Content::new(Kind::Result, text.unwrap_or_default()) })
}

fn result(content: Content) -> Report {
    Report::Draft {
        key: format!("result {}", content.call.as_deref().unwrap_or_default()),
        content,
    }
}
