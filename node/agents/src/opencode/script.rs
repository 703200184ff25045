//! Another agent's conversation as a new OpenCode session.

use std::path::Path;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::config::{Config, Model};
use super::fold::{Folded, Message, Row};
use super::memory::{message_key, part_key};
use super::{OpenCode, ids, restore};
use crate::json::Document;
use crate::script::{room_in, shell_command};
use crate::{Error, Script, Staged, Step};

/// How the ids begin of the calls that another agent made.
pub const CARRIED_CALL: &str = "call_carried_";
const USUAL_WINDOW: usize = 128_000;

/// Follows the default model, where the settings or OpenCode's saved catalogue have it.
pub fn room(opencode: &OpenCode) -> usize {
    let config = Config::read(opencode, None);
    let Model { provider, id } = config.chosen_models().into_iter().next().unwrap_or_default();
    let path = ["provider", &provider, "models", &id, "limit", "context"];
    let set = config.values(&path).find_map(|window| usize::try_from(window.as_u64()?).ok());
    let listed = || {
        let catalogue = opencode.folder("XDG_CACHE_HOME", "~/.cache").join("models.json");
        let catalogue = Document::read(&catalogue);
        path[1..].iter().fold(catalogue.json(), |json, name| json.get(name)).number()
    };
    room_in(set.or_else(listed).filter(|window| *window > 0).unwrap_or(USUAL_WINDOW))
}

pub fn stage(
    opencode: &OpenCode,
    script: &Script,
    cwd: &Path,
    staging: &Path,
) -> Result<Box<dyn Staged>, Error> {
    let program = opencode.runner(cwd, staging)?;
    let chosen = Config::read(opencode, Some(cwd)).chosen_models().into_iter().next();
    let model = chosen.or_else(|| program.models().ok()?.into_iter().next());
    let id = ids::new_session();
    let message = |(index, (at, step)): (usize, &(Timestamp, Step))| {
        let stem = ids::new_stem(*at, index);
        let row = |prefix, key, data: Value| Row {
            key,
            id: format!("{prefix}{stem}"),
            session_id: id.clone(),
            data: data.to_string(),
            ..Row::default()
        };
        let is_prompt = matches!(step, Step::User(_));
        let mut info = json!({ "providerID": "pan", "modelID": script.from.flag() });
        if !is_prompt {
            info["finish"] = if script.ends_turn(index) { "stop" } else { "tool-calls" }.into();
        }
        Message {
            row: row("msg_", message_key(&stem), info),
            created: at.as_millisecond(),
            is_prompt,
            parts: vec![row("prt_", part_key(&stem, &stem), part(step, index, *at))],
        }
    };
    let messages = script.steps.iter().enumerate().map(message).collect();
    let session = json!({ "title": script.title }).to_string();
    restore::fresh(opencode, Folded { id, session, messages }, model.as_ref(), program)
}

fn part(step: &Step, index: usize, at: Timestamp) -> Value {
    let (name, input, output, failed) = match step {
        Step::User(text) | Step::Assistant(text) => return json!({ "type": "text", "text": text }),
        Step::Tool { name, input, output, failed } => (name, input, output, *failed),
    };
    let time = json!({ "start": at.as_millisecond(), "end": at.as_millisecond() });
    let mut state = if failed {
        json!({ "status": "error", "input": input, "error": output, "time": time })
    } else {
        json!({ "status": "completed", "input": input, "output": output, "time": time })
    };
    let is_shell = shell_command(input).is_some();
    if is_shell && !failed {
        // The terminal shows a command's output from here.
        state["metadata"] = json!({ "output": output });
    }
    let tool = if is_shell { "bash" } else { name };
    json!({ "type": "tool", "tool": tool, "callID": format!("{CARRIED_CALL}{index}"), "state": state })
}
