//! Another agent's conversation as a new session of Pi's.

use std::path::Path;

use jiff::Timestamp;
use serde_json::{Value, json};
use uuid::Uuid;

use super::restore::VERSION;
use super::{Pi, find};
use crate::json::{Document, Json};
use crate::script::{room_in, shell_command};
use crate::{Error, Script, Staged, Step, staging};

/// What Pi assumes of a model that does not say.
const USUAL_WINDOW: usize = 128_000;

/// Follows the default model, where the person's own list or Pi's saved catalogue has it.
pub fn room(pi: &Pi) -> usize {
    let (provider, model) = default_model(pi).unwrap_or_default();
    let [own, saved] = ["models.json", "models-store.json"]
        .map(|name| Document::read(&pi.installation.home.join(name)));
    let own = own.json().get("providers").get(&provider);
    let listed = [own, saved.json().get(&provider)].map(|provider| provider.get("models").list());
    let listed = listed.into_iter().flatten().find(|listed| listed.get("id").text() == model);
    let described = [own.get("modelOverrides").get(&model), listed.unwrap_or_default()];
    let window = described.into_iter().find_map(|model| model.get("contextWindow").number());
    room_in(window.unwrap_or(USUAL_WINDOW))
}

pub fn stage(
    pi: &Pi,
    script: &Script,
    cwd: &Path,
    staging: &Path,
) -> Result<Box<dyn Staged>, Error> {
    let (id, now) = (Uuid::now_v7().to_string(), Timestamp::now());
    let header = json!({
        "type": "session", "version": VERSION, "id": id, "timestamp": format!("{now:.3}"),
        "cwd": cwd.to_string_lossy(),
    });
    let mut session = Session { text: format!("{header}\n"), entries: 0 };
    for (index, (at, step)) in script.steps.iter().enumerate() {
        let reply = |block: Value, stop: &str| {
            let cost =
                json!({"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0, "total": 0});
            let usage = json!({"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0, "totalTokens": 0, "cost": cost});
            json!({
                "role": "assistant", "content": [block], "stopReason": stop, "usage": usage,
                "api": "pan", "provider": "pan", "model": script.from.flag(),
            })
        };
        let words = |text: &str| json!({"type": "text", "text": text});
        match step {
            Step::User(text) => {
                session.message(*at, json!({"role": "user", "content": [words(text)]}))
            }
            Step::Assistant(text) => {
                let stop = if script.ends_turn(index) { "stop" } else { "toolUse" };
                session.message(*at, reply(words(text), stop));
            }
            Step::Tool { name, input, output, failed } => {
                let name = shell_command(input).map_or(name.as_str(), |_| "bash");
                let id = format!("call_{index}");
                let call = json!({"type": "toolCall", "id": id, "name": name, "arguments": input});
                session.message(*at, reply(call, "toolUse"));
                let result = json!({
                    "role": "toolResult", "toolCallId": id, "toolName": name,
                    "content": [words(output)], "isError": failed,
                });
                session.message(*at, result);
            }
        }
    }
    // Pi would otherwise look for the model of the last reply, and warn that it has none such.
    if let Some((provider, model)) = default_model(pi) {
        session.entry(now, json!({"type": "model_change", "provider": provider, "modelId": model}));
    }
    session.entry(now, json!({"type": "session_info", "name": script.title}));
    let path = find::folder(pi, cwd).join(find::file_name(now, &id));
    staging::fresh(&id, path, &session.text, staging)
}

struct Session {
    text: String,
    entries: usize,
}

impl Session {
    fn message(&mut self, at: Timestamp, mut message: Value) {
        message["timestamp"] = at.as_millisecond().into();
        self.entry(at, json!({"type": "message", "message": message}));
    }

    fn entry(&mut self, at: Timestamp, mut entry: Value) {
        entry["parentId"] = self.entries.checked_sub(1).map(|last| format!("{last:08x}")).into();
        entry["id"] = format!("{:08x}", self.entries).into();
        entry["timestamp"] = format!("{at:.3}").into();
        self.entries += 1;
        self.text.push_str(&format!("{entry}\n"));
    }
}

/// The provider and the model that the person's settings name.
pub fn default_model(pi: &Pi) -> Option<(String, String)> {
    let settings = Document::read(&pi.installation.home.join("settings.json"));
    let [provider, model] =
        settings.json().fields(["defaultProvider", "defaultModel"]).map(Json::some_text);
    provider.zip(model)
}
