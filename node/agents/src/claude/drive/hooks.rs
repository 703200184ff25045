//! The hooks by which a Claude Code that pan does not drive says what state it is in.

use std::path::Path;

use pan_model::api::State;
use serde_json::{Map, Value, json};

use super::cards::{PLAN, QUESTION};
use super::trouble;
use crate::Error;
use crate::drive::Signal;
use crate::drive::hooks::{Edit, group};
use crate::json::Json;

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
const TIMEOUT_SECONDS: u32 = 5;

/// The value of the setting `hooks` that runs a command on each change of state.
pub fn calling(command: &[String]) -> Map<String, Value> {
    let group = group(command, TIMEOUT_SECONDS);
    EVENTS.into_iter().map(|(event, _)| (event.into(), json!([group]))).collect()
}

/// Replaces pan's hooks in a settings file. The file is written only if that changes it.
pub fn set(path: &Path, command: Option<&[String]>) -> Result<String, Error> {
    let group = command.map(|command| group(command, TIMEOUT_SECONDS));
    Edit::new(path, &EVENTS.map(|(event, _)| event), group.as_ref())?.write()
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

#[cfg(test)]
mod tests {
    use std::fs;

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
