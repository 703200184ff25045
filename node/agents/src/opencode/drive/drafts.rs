//! A turn's messages as they are written, in the parser's own words.

use std::collections::{HashMap, HashSet};

use pan_model::{Content, Kind};

use crate::drive::Report;
use crate::json::Json;
use crate::opencode::memory::Shown;
use crate::opencode::{ids, parse};
use crate::reading::Reading;
use crate::text::one_line;

/// The drafts of one turn.
#[derive(Default)]
pub struct Drafts {
    /// The message being written, and its role as the log names it.
    reply: (String, &'static str),
    /// The kind of each text that is being written, until its first words come.
    texts: HashMap<String, Option<Kind>>,
    calls: HashSet<String>,
    /// The call that each subagent's session works for.
    tasks: HashMap<String, String>,
    /// What the agent last said.
    pub last_words: Option<String>,
}

impl Drafts {
    /// Moves on to another of the agent's messages, unless it is there already.
    pub fn begin(&mut self, message: &str, role: &'static str) -> bool {
        let is_new = self.reply.0 != message;
        self.reply = (message.to_owned(), role);
        is_new
    }

    pub fn is_summary(&self) -> bool {
        self.reply.1 == "summary"
    }

    /// The drafts for a part's new state.
    pub fn part(&mut self, part: Json<'_>) -> Vec<Report> {
        let [id, message, kind, time, call, state] =
            part.fields(["id", "messageID", "type", "time", "callID", "state"]);
        // Old parts change too, as when their output is pruned.
        if message.word() != self.reply.0 {
            return Vec::new();
        }
        let id = id.word();
        let [status, metadata] = state.fields(["status", "metadata"]);
        let mut show = Shown { start: true, end: false };
        match kind.word() {
            word @ ("text" | "reasoning") if !time.get("end").exists() => {
                let said = if self.is_summary() { Kind::Compaction } else { Kind::Assistant };
                let kind = if word == "text" { said } else { Kind::Reasoning };
                self.texts.entry(id.into()).or_insert(Some(kind));
                return Vec::new();
            }
            "text" | "reasoning" => drop(self.texts.remove(id)),
            "tool" if status.word() != "pending" => {
                let [output, session] = metadata.fields(["output", "sessionId"]);
                let is_running = status.word() == "running";
                match session.some_text() {
                    Some(session) if is_running => self.tasks.insert(session, call.text().into()),
                    session => self.tasks.remove(&session.unwrap_or_default()),
                };
                show.start = self.calls.insert(id.into());
                show.end = !is_running || !output.word().is_empty();
            }
            _ => return Vec::new(),
        }
        let draft = |content: Content| {
            if content.kind == Kind::Assistant {
                self.last_words = Some(content.text.clone());
            }
            let key =
                if content.kind == Kind::Result { result_key(&call.text()) } else { id.into() };
            Report::Draft { key, content }
        };
        items(part, show, self.reply.1).into_iter().map(draft).collect()
    }

    /// The report for more words of a text.
    pub fn delta(&mut self, part: &str, text: String) -> Option<Report> {
        let key = part.to_owned();
        Some(match self.texts.get_mut(part)?.take() {
            Some(kind) => Report::Draft { key, content: Content::new(kind, text) },
            None => Report::Text { key, text },
        })
    }

    /// What a subagent is doing, as the result so far of the call that started it.
    pub fn progress(&self, session: &str, part: Json<'_>) -> Option<Report> {
        let call = self.tasks.get(session)?;
        let [kind, time, state] = part.fields(["type", "time", "state"]);
        let is_news = match kind.word() {
            "tool" => state.get("status").word() == "running",
            "text" => time.get("end").exists(),
            _ => false,
        };
        let start = Shown { start: is_news, end: false };
        let Content { name, text, .. } = items(part, start, "assistant").pop()?;
        let text = name.map_or_else(|| one_line(&text), |name| format!("{name}: {text}"));
        let content = Content {
            call: Some(call.clone()),
            subagent: Some(ids::original(session).into()),
            ..Content::new(Kind::Result, text)
        };
        Some(Report::Draft { key: result_key(call), content })
    }
}

fn items(part: Json<'_>, show: Shown, role: &str) -> Vec<Content> {
    let mut reading = Reading::default();
    parse::reply(part, show, role, &mut reading);
    reading.parsed.items
}

fn result_key(call: &str) -> String {
    format!("result of {call}")
}
