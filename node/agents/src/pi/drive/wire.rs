//! The commands that go to Pi, and their responses.

use std::collections::VecDeque;

use pan_model::api::Trouble;
use serde_json::{Value, json};

use super::trouble;
use crate::drive::Child;
use crate::json::Json;

/// A running Pi.
pub struct Wire {
    child: Child,
    commands: u64,
    /// What came while a response was awaited.
    early: VecDeque<String>,
    /// The version of Pi, once pan's extension has said it.
    pub version: Option<String>,
}

impl Wire {
    pub fn new(child: Child) -> Self {
        Self { child, commands: 0, early: VecDeque::new(), version: None }
    }

    /// The next event or response. Safe to cancel.
    pub async fn next(&mut self) -> Result<String, Trouble> {
        match self.early.pop_front() {
            Some(line) => Ok(line),
            None => self.child.object().await,
        }
    }

    /// Sends a command, and gives its id.
    pub fn tell(&mut self, mut command: Value) -> String {
        self.commands += 1;
        let id = self.commands.to_string();
        command["id"] = id.clone().into();
        self.child.send(&command);
        id
    }

    /// Sends a command, and waits for its data or the sentence by which it was refused.
    pub async fn ask(&mut self, command: Value) -> Result<Result<String, String>, Trouble> {
        let id = self.tell(command);
        loop {
            let line = self.child.object().await?;
            let [kind, to, data, error, key, text] = Json::parse_fields(
                &line,
                ["type", "id", "data", "error", "statusKey", "statusText"],
            )
            .unwrap_or_default();
            if kind.word() == "response" && to.word() == id {
                return Ok(error.some_text().map_or_else(|| Ok(data.raw().into()), Err));
            }
            if key.word() == "pan-version" {
                self.version = text.some_text();
            } else if key.word() == "pan-mode" {
                // An older mode would be reported as a change.
                self.early.retain(|line| !line.contains("\"statusKey\":\"pan-mode\""));
            }
            self.early.push_back(line);
        }
    }

    /// The data of a command that takes no arguments, and that a working Pi never refuses.
    pub async fn get(&mut self, command: &str) -> Result<String, Trouble> {
        self.ask(json!({"type": command})).await?.map_err(|said| trouble(&said))
    }

    /// Answers an extension's dialog with one field.
    pub fn reply(&self, id: &str, (field, value): (&str, Value)) {
        self.child.send(&json!({"type": "extension_ui_response", "id": id, field: value}));
    }

    /// Lets the process end by itself.
    pub async fn finish(self) {
        self.child.finish().await;
    }
}
