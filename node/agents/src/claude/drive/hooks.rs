//! The hooks by which a Claude Code that pan does not drive says what state it is in.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use pan_model::api::State;
use serde_json::{Map, Value, json};

use super::cards::{PLAN, QUESTION};
use super::trouble;
use crate::drive::Signal;
use crate::drive::support::replace;
use crate::json::Json;
use crate::{Error, files};

const EVENTS: [(&str, State); 8] = [
    ("SessionStart", State::Idle),
    ("UserPromptSubmit", State::Running),
    ("PermissionRequest", State::Blocked),
    ("PostToolUse", State::Running),
    ("PostToolUseFailure", State::Running),
    ("Stop", State::Idle),
    ("StopFailure", State::Error),
    ("SessionEnd", State::Stopped),
];
/// Keeps a hook's output and failure from Claude Code, and marks the hook as pan's.
const SUFFIX: &str = " >/dev/null 2>&1 || true # pan";
const TIMEOUT_SECONDS: u32 = 5;

/// The value of the setting `hooks` that runs a command on each change of state.
pub fn calling(command: &[String]) -> Map<String, Value> {
    let command = shell_words::join(command) + SUFFIX;
    let hook = json!({"type": "command", "command": command, "timeout": TIMEOUT_SECONDS});
    EVENTS.into_iter().map(|(event, _)| (event.into(), json!([{"hooks": [hook]}]))).collect()
}

/// Replaces pan's hooks in a settings file. The file is written only if that changes it.
pub fn set(path: &Path, command: Option<&[String]>) -> Result<String, Error> {
    let text = files::present(fs::read_to_string(path)).map_err(Error::reading(path))?;
    let text = text.as_deref().map(|text| text.trim_start_matches('\u{feff}').trim());
    let invalid = |why: String| Error::reading(path)(io::Error::new(ErrorKind::InvalidData, why));
    let before: Map<String, Value> =
        serde_json::from_str(text.filter(|text| !text.is_empty()).unwrap_or("{}"))
            .map_err(|error| invalid(error.to_string()))?;
    let after = edited(before.clone(), command)
        .ok_or_else(|| invalid("its `hooks` are not lists under the names of events".into()))?;
    let changed = after != before;
    if changed {
        replace(path, &format!("{:#}\n", Value::from(after)))?;
    }
    let path = path.display();
    Ok(match (command.is_some(), changed) {
        (true, true) => format!("Added pan's hooks to {path}."),
        (true, false) => format!("pan's hooks are already in {path}."),
        (false, true) => format!("Removed pan's hooks from {path}."),
        (false, false) => format!("pan has no hooks in {path}."),
    })
}

/// What a hook's input says.
pub fn signal(payload: &str) -> Option<Signal> {
    let [event, session, source, tool, subagent, error, said] = Json::parse_fields(
        payload,
        [
            "hook_event_name",
            "session_id",
            "source",
            "tool_name",
            "agent_id",
            "error",
            "last_assistant_message",
        ],
    )?;
    let state = match EVENTS.into_iter().find(|(name, _)| *name == event.word())?.1 {
        State::Idle if source.word() == "compact" => return None,
        // A subagent may work on in the background, and no `Stop` follows it.
        State::Running if subagent.exists() => return None,
        State::Blocked if [QUESTION, PLAN].contains(&tool.word()) => State::Input,
        state => state,
    };
    let trouble = (state == State::Error).then(|| trouble(error.word(), None, &said.text()));
    Some(Signal { session_id: session.some_text()?, state, trouble })
}

fn edited(
    mut settings: Map<String, Value>,
    command: Option<&[String]>,
) -> Option<Map<String, Value>> {
    let before = settings.get("hooks").map(Value::as_object);
    let mut hooks = before.map_or(Some(Map::new()), |hooks| hooks.cloned())?;
    let mut added = command.map(calling).unwrap_or_default();
    let was_empty = before.is_some() && hooks.is_empty();
    for (event, _) in EVENTS {
        let old = hooks.get(event).map_or(Some(Vec::new()), |it| it.as_array().cloned())?;
        let new = added.remove(event).and_then(|groups| groups.get(0).cloned());
        if new.as_ref().is_some_and(|new| old.contains(new)) {
            continue;
        }
        let groups: Vec<_> = old.iter().cloned().filter_map(without_ours).chain(new).collect();
        if !groups.is_empty() {
            hooks.insert(event.into(), groups.into());
        } else if !old.is_empty() {
            hooks.shift_remove(event);
        }
    }
    if hooks.is_empty() && !was_empty {
        settings.shift_remove("hooks");
    } else {
        settings.insert("hooks".into(), hooks.into());
    }
    Some(settings)
}

/// A group of hooks without pan's, unless it had no others.
fn without_ours(mut group: Value) -> Option<Value> {
    let is_ours = |hook: &Value| hook["command"].as_str().is_some_and(|it| it.ends_with(SUFFIX));
    if let Some(hooks) = group.get_mut("hooks").and_then(Value::as_array_mut)
        && hooks.iter().any(is_ours)
    {
        hooks.retain(|hook| !is_ours(hook));
        if hooks.is_empty() {
            return None;
        }
    }
    Some(group)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hooks_come_and_go_and_leave_the_persons_own() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("settings.json");
        let own =
            json!({"z": 1, "hooks": {"Stop": [{"hooks": [{"command": "say done"}]}]}, "a": 2});
        let own = format!("{own:#}\n");
        fs::write(&path, &own).unwrap();
        for program in ["/old/pan", "/new one/pan", "/new one/pan"] {
            set(&path, Some(&[program.into()])).unwrap();
        }
        let text = fs::read_to_string(&path).unwrap();
        assert_eq!(text.matches("'/new one/pan'").count(), EVENTS.len());
        assert!(!text.contains("/old/pan"));
        set(&path, None).unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), own);

        for broken in ["{", "[]", r#"{"hooks": []}"#, r#"{"hooks": {"Stop": 1}}"#] {
            fs::write(&path, broken).unwrap();
            assert!(set(&path, Some(&["pan".into()])).is_err());
            assert_eq!(fs::read_to_string(&path).unwrap(), broken);
        }
    }
}
