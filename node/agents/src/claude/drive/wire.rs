//! The lines that go to Claude Code, and the replies to its control requests.

use std::collections::VecDeque;

use pan_model::api::Trouble;
use serde_json::{Value, json};

use super::trouble;
use crate::drive::{Child, Image};
use crate::json::Json;

/// A reply's JSON, or the sentence by which the request was refused.
pub type Reply = Result<String, String>;

/// A running Claude Code.
pub struct Wire {
    child: Child,
    requests: u64,
    /// What came while a reply was awaited.
    early: VecDeque<String>,
}

impl Wire {
    pub fn new(child: Child) -> Self {
        Self { child, requests: 0, early: VecDeque::new() }
    }

    /// The next message. Safe to cancel.
    pub async fn next(&mut self) -> Result<String, Trouble> {
        match self.early.pop_front() {
            Some(line) => Ok(line),
            None => self.child.object().await,
        }
    }

    /// Sends a user's message, and gives the id that its lifecycle is reported under.
    pub fn say(&self, text: &str, images: &[Image]) -> Result<String, Trouble> {
        let mut blocks = Vec::new();
        for image in images {
            let source =
                json!({"type": "base64", "media_type": image.media_type, "data": image.base64()?});
            blocks.push(json!({"type": "image", "source": source}));
        }
        let content = if blocks.is_empty() {
            text.into()
        } else {
            blocks.push(json!({"type": "text", "text": text}));
            Value::from(blocks)
        };
        let id = uuid::Uuid::new_v4().to_string();
        let message = json!({"role": "user", "content": content});
        self.child.send(&json!({"type": "user", "uuid": id, "message": message}));
        Ok(id)
    }

    /// Sends a control request, and gives its id.
    pub fn tell(&mut self, request: &Value) -> String {
        self.requests += 1;
        let id = self.requests.to_string();
        self.child.send(&json!({"type": "control_request", "request_id": id, "request": request}));
        id
    }

    /// Sends a control request, and waits for its reply.
    pub async fn ask(&mut self, request: &Value) -> Result<Reply, Trouble> {
        let id = self.tell(request);
        loop {
            let line = self.child.object().await?;
            let [kind, reply, failure, errors] =
                Json::parse_fields(&line, ["type", "response", "startup_failure_reason", "errors"])
                    .unwrap_or_default();
            let [to, response, error] = reply.fields(["request_id", "response", "error"]);
            if kind.word() == "control_response" && to.word() == id {
                return Ok(error.some_text().map_or_else(|| Ok(response.raw().into()), Err));
            }
            if failure.exists() {
                let said = errors.list().first().copied().unwrap_or(failure);
                return Err(trouble("", None, &said.text()));
            }
            self.early.push_back(line);
        }
    }

    /// Answers one of Claude Code's own requests.
    pub fn reply(&self, id: &str, reply: Result<Value, &str>) {
        let response = match reply {
            Ok(response) => json!({"subtype": "success", "request_id": id, "response": response}),
            Err(error) => json!({"subtype": "error", "request_id": id, "error": error}),
        };
        self.child.send(&json!({"type": "control_response", "response": response}));
    }

    /// Lets the process end by itself.
    pub async fn finish(self) {
        self.child.finish().await;
    }
}
