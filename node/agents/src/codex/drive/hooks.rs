//! The hooks by which a Codex that pan does not drive says what state it is in.
//!
//! Codex runs a hook only if `config.toml` has its digest under its place in `hooks.json`, and otherwise
//! asks about it when it starts. So pan records the digests of its own hooks, and of no others.

use std::fs;
use std::path::Path;

use pan_model::api::State;
use serde_json::{Value, json};
use toml_edit::{DocumentMut, Item, Table, TableLike};

use super::trouble;
use crate::drive::Signal;
use crate::drive::hooks::{Edit, group, invalid, is_ours};
use crate::drive::support::replace;
use crate::json::Json;
use crate::{Error, files};

/// Each event's name in `hooks.json`, and in `config.toml`.
const EVENTS: [(&str, &str); 9] = [
    ("SessionStart", "session_start"),
    ("UserPromptSubmit", "user_prompt_submit"),
    ("PreToolUse", "pre_tool_use"),
    ("PermissionRequest", "permission_request"),
    ("PostToolUse", "post_tool_use"),
    ("PostModelRequest", "post_model_request"),
    ("Stop", "stop"),
    ("Interrupt", "interrupt"),
    ("SessionEnd", "session_end"),
];
/// The most that Codex allows the last two events.
const TIMEOUT_SECONDS: u32 = 3;

/// Replaces pan's hooks in Codex's folder. Neither file is written unless both can be read.
pub fn set(home: &Path, command: Option<&[String]>) -> Result<String, Error> {
    let (hooks, config) = (home.join("hooks.json"), home.join("config.toml"));
    let group = command.map(|command| group(command, TIMEOUT_SECONDS));
    let edit = Edit::new(&hooks, &EVENTS.map(|(event, _)| event), group.as_ref())?;
    let text = files::present(fs::read_to_string(&config)).map_err(Error::reading(&config))?;
    let mut settings: DocumentMut = (text.unwrap_or_default().parse())
        .map_err(|error: toml_edit::TomlError| invalid(&config, error.message()))?;
    let before = settings.to_string();
    let states = table(settings.as_table_mut(), "hooks").and_then(|hooks| table(hooks, "state"));
    let states = states.ok_or_else(|| invalid(&config, "its `hooks.state` is not a table"))?;
    record(states, &hooks, &edit, group.as_ref());

    let is_emptied = edit.after == json!({}) && edit.before != edit.after;
    let mut said = edit.write()?;
    if is_emptied && !hooks.is_symlink() {
        fs::remove_file(&hooks).map_err(Error::writing(&hooks))?;
    }
    let after = settings.to_string();
    if after != before {
        replace(&config, &after)?;
        if command.is_some() {
            said = format!("{said} Marked them as trusted in {}.", config.display());
        }
    }
    Ok(said)
}

/// What a hook's input says.
pub fn signal(payload: &str) -> Option<Signal> {
    #[rustfmt::skip]
    let [event, session, subagent, source, tool, kind, status, error] = Json::parse_fields(
        payload,
        ["hook_event_name", "session_id", "agent_id", "source", "tool_name", "kind", "status", "error"],
    )?;
    let state = match event.word() {
        // A subagent may work on in the background, and no `Stop` follows it.
        _ if subagent.exists() => return None,
        "SessionStart" if source.word() != "compact" => State::Idle,
        "PreToolUse" if tool.word() == "request_user_input" => State::Input,
        "UserPromptSubmit" | "PreToolUse" | "PostToolUse" => State::Running,
        "PermissionRequest" => State::Blocked,
        // No other event follows a turn that fails, or a call that is denied.
        "PostModelRequest" if kind.word() == "sampling" => match status.word() {
            "failed" => State::Error,
            "completed" => State::Running,
            _ => return None,
        },
        "Stop" | "Interrupt" => State::Idle,
        "SessionEnd" => State::Stopped,
        _ => return None,
    };
    let trouble = (state == State::Error).then(|| trouble::named(None, &error.text()));
    Some(Signal { session_id: session.some_text()?, state, trouble })
}

/// Trusts the group that pan has added. What is recorded of the person's hooks follows them to their new places.
fn record(states: &mut dyn TableLike, file: &Path, edit: &Edit, group: Option<&Value>) {
    for (event, name) in EVENTS {
        let [before, after] =
            [&edit.before, &edit.after].map(|all| places(file, name, &all["hooks"][event]));
        let theirs = |(_, hook): &&(String, &Value)| !is_ours(hook);
        for (place, _) in before.iter().filter(|place| !theirs(place) && !after.contains(place)) {
            states.remove(place);
        }
        for ((from, _), (to, _)) in before.iter().filter(theirs).zip(after.iter().filter(theirs)) {
            if from != to
                && let Some(state) = states.remove(from)
            {
                states.insert(to, state);
            }
        }
        for (place, hook) in
            after.iter().filter(|(_, hook)| group.is_some_and(|group| group["hooks"][0] == **hook))
        {
            let digest = digest(name, hook);
            if let Some(state) = table(states, place)
                && state.get("trusted_hash").and_then(Item::as_str) != Some(&digest)
            {
                state.insert("trusted_hash", toml_edit::value(digest));
            }
        }
    }
}

/// An event's hooks, each with the key that Codex knows it by.
fn places<'a>(file: &Path, event: &str, groups: &'a Value) -> Vec<(String, &'a Value)> {
    let numbered = |list: &'a Value| list.as_array().into_iter().flatten().enumerate();
    let place =
        |group, (index, hook)| (format!("{}:{event}:{group}:{index}", file.display()), hook);
    let hooks = numbered(groups)
        .flat_map(|(at, group)| numbered(&group["hooks"]).map(move |hook| place(at, hook)));
    hooks.collect()
}

/// Codex hashes the hook with its defaults filled in and its keys in order.
fn digest(event: &str, hook: &Value) -> String {
    let hook = json!({"async": false, "command": hook["command"], "timeout": hook["timeout"], "type": "command"});
    let text = json!({"event_name": event, "hooks": [hook]}).to_string();
    let digest = ring::digest::digest(&ring::digest::SHA256, text.as_bytes());
    format!("sha256:{}", data_encoding::HEXLOWER.encode(digest.as_ref()))
}

/// The table under a key. One that has to be made is not written while it is empty.
fn table<'a>(parent: &'a mut dyn TableLike, key: &str) -> Option<&'a mut dyn TableLike> {
    if !parent.contains_key(key) {
        let mut table = Table::new();
        table.set_implicit(true);
        parent.insert(key, table.into());
    }
    parent.get_mut(key)?.as_table_like_mut()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_later_hook_of_the_persons_keeps_its_trust_when_pans_go() {
        let home = tempfile::tempdir().unwrap();
        let [hooks, config] = ["hooks.json", "config.toml"].map(|name| home.path().join(name));
        let read = |path| fs::read_to_string(path).unwrap();
        let trusted = |place| {
            format!(
                "\n[hooks.state.\"{}:stop:{place}:0\"]\ntrusted_hash = \"own\"\n",
                hooks.display()
            )
        };
        fs::write(&config, "model = 'a' # mine\n").unwrap();
        set(home.path(), Some(&["pan".into()])).unwrap();
        let installed = read(&config);
        set(home.path(), Some(&["pan".into()])).unwrap();
        assert_eq!(read(&config), installed);

        let mut all: Value = serde_json::from_str(&read(&hooks)).unwrap();
        all["hooks"]["Stop"]
            .as_array_mut()
            .unwrap()
            .push(json!({"hooks": [{"command": "say done"}]}));
        fs::write(&hooks, all.to_string()).unwrap();
        fs::write(&config, installed + &trusted(1)).unwrap();
        set(home.path(), None).unwrap();
        assert_eq!(read(&config), format!("model = 'a' # mine\n{}", trusted(0)));
    }

    #[test]
    fn settings_that_cannot_be_read_stop_both_files_from_being_written() {
        let home = tempfile::tempdir().unwrap();
        for broken in ["model = ", "hooks = 1"] {
            fs::write(home.path().join("config.toml"), broken).unwrap();
            assert!(set(home.path(), Some(&["pan".into()])).is_err());
            assert!(!home.path().join("hooks.json").exists());
        }
    }
}
