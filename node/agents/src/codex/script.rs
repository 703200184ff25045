//! Another agent's conversation as a new thread of Codex's.
//!
//! Each step is written twice, as Codex does: a response item for the model, and an event for the
//! display.

use std::path::Path;

use jiff::Timestamp;
use jiff::tz::Offset;
use serde_json::{Value, json};
use uuid::Uuid;

use super::Codex;
use super::config::Config;
use super::name::Name;
use super::render::record;
use crate::json::Document;
use crate::script::{room_in, shell_command};
use crate::{Error, Script, Staged, Step, staging};

/// The least that Codex's own models have, and what it assumes of others.
const USUAL_WINDOW: usize = 272_000;
/// The version whose records these are.
const VERSION: &str = "0.177.4";

/// Follows the person's settings, else what a catalogue of models here says of theirs.
pub fn room(home: &Path) -> usize {
    let config = Config::read(home);
    let setting = |key| usize::try_from(config.get(key)?.as_integer()?).ok();
    let listed = || {
        let path = home.join(config.text("model_catalog_json").unwrap_or("models_cache.json"));
        let catalogue = Document::read(&path);
        let mut models = catalogue.json().get("models").list().into_iter();
        let model = models.find(|model| Some(model.get("slug").word()) == config.text("model"))?;
        model.get("context_window").number()
    };
    let window = setting("model_context_window").or_else(listed).unwrap_or(USUAL_WINDOW);
    room_in(window.min(setting("model_auto_compact_token_limit").unwrap_or(window)))
}

pub fn stage(
    codex: &Codex,
    script: &Script,
    cwd: &Path,
    staging: &Path,
) -> Result<Box<dyn Staged>, Error> {
    let (thread, now) = (Uuid::now_v7(), Timestamp::now());
    let id = thread.to_string();
    let mut rollout =
        Rollout { text: String::new(), lines: 0, at: now, thread: id.clone(), turn: None };
    let meta = json!({
        "id": id, "session_id": id, "timestamp": format!("{now:.3}"), "cwd": cwd.to_string_lossy(),
        "originator": "pan", "cli_version": VERSION, "source": "cli", "history_mode": "paginated",
        "model_provider": Config::read(&codex.installation.home).provider(),
        "pan_title": script.title,
    });
    rollout.add("session_meta", &meta);
    for (index, (at, step)) in script.steps.iter().enumerate() {
        rollout.at = *at;
        match step {
            Step::User(text) => {
                rollout.end_turn();
                rollout.begin_turn();
                rollout.message("user", "input_text", text);
                rollout.show(json!({"type": "UserMessage", "content": [{"type": "text", "text": text, "text_elements": []}]}));
            }
            Step::Assistant(text) => {
                rollout.show(
                    json!({"type": "AgentMessage", "content": [{"type": "Text", "text": text}]}),
                );
                rollout.message("assistant", "output_text", text);
            }
            Step::Tool { name, input, output, failed } => {
                rollout.tool(&format!("call_{index}"), name, input, output, *failed);
            }
        }
    }
    rollout.end_turn();
    let name = Name { time: Offset::UTC.to_datetime(now), thread, revert: None };
    staging::fresh(&id, codex.rollouts.sessions.join(name.path()), &rollout.text, staging)
}

struct Rollout {
    text: String,
    lines: u64,
    at: Timestamp,
    thread: String,
    turn: Option<String>,
}

impl Rollout {
    fn begin_turn(&mut self) {
        self.turn = Some(Uuid::now_v7().to_string());
        self.add("event_msg", &json!({"type": "task_started", "turn_id": self.turn}));
    }

    fn end_turn(&mut self) {
        if let Some(turn) = self.turn.take() {
            self.add("event_msg", &json!({"type": "task_complete", "turn_id": turn}));
        }
    }

    fn message(&mut self, role: &str, kind: &str, text: &str) {
        let content = json!([{"type": kind, "text": text}]);
        self.add("response_item", &json!({"type": "message", "role": role, "content": content}));
    }

    fn tool(&mut self, id: &str, name: &str, input: &Value, output: &str, failed: bool) {
        let status = if failed { "failed" } else { "completed" };
        let (name, arguments, item) = match shell_command(input) {
            Some(command) => {
                let item = json!({
                    "type": "CommandExecution", "command": ["sh", "-c", command], "cwd": "file:///",
                    "parsed_cmd": [{"type": "unknown", "cmd": command}], "source": "agent",
                    "status": status, "aggregated_output": output, "exit_code": i32::from(failed),
                });
                ("exec_command", json!({"cmd": command}), item)
            }
            None => {
                let item = json!({
                    "type": "McpToolCall", "server": "carried", "tool": name, "arguments": input, "status": status,
                    "result": {"content": [{"type": "text", "text": output}], "isError": failed},
                });
                (name, input.clone(), item)
            }
        };
        let call = json!({"type": "function_call", "name": name, "arguments": arguments.to_string(), "call_id": id});
        self.add("response_item", &call);
        self.show(item);
        // No field says that a call failed, so the model is told as Codex tells it.
        let output = format!("{}{output}", if failed { "Exit code: 1\nOutput:\n" } else { "" });
        self.add(
            "response_item",
            &json!({"type": "function_call_output", "call_id": id, "output": output}),
        );
    }

    fn show(&mut self, mut item: Value) {
        item["id"] = format!("item_{}", self.lines).into();
        let event = json!({
            "type": "item_completed", "thread_id": self.thread, "turn_id": self.turn, "item": item,
            "completed_at_ms": self.at.as_millisecond(),
        });
        self.add("event_msg", &event);
    }

    fn add(&mut self, kind: &str, payload: &Value) {
        self.text.push_str(&record(&format!("{:.3}", self.at), Some(self.lines), kind, payload));
        self.lines += 1;
    }
}
