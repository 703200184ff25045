//! pan's hooks in a JSON file of the form that Claude Code and Codex share: under `hooks`, groups of hooks by event.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::support::{hooks_outcome, replace};
use crate::{Error, files};

/// Keeps a hook's output and failure from the agent, and marks the hook as pan's.
const SUFFIX: &str = " >/dev/null 2>&1 || true # pan";

/// A change to a file that has not been written yet.
pub struct Edit {
    path: PathBuf,
    pub before: Value,
    pub after: Value,
    adds: bool,
}

/// A group with one hook, which runs a command for at most so many seconds.
pub fn group(command: &[String], seconds: u32) -> Value {
    let command = shell_words::join(command) + SUFFIX;
    json!({"hooks": [{"type": "command", "command": command, "timeout": seconds}]})
}

/// Whether pan made a hook.
pub fn is_ours(hook: &Value) -> bool {
    hook["command"].as_str().is_some_and(|command| command.ends_with(SUFFIX))
}

impl Edit {
    /// Puts `group` in place of pan's hooks for these events, or with `None` removes them.
    pub fn new(path: &Path, events: &[&str], group: Option<&Value>) -> Result<Self, Error> {
        let text = files::present(fs::read_to_string(path)).map_err(Error::reading(path))?;
        let text = text.as_deref().map(|text| text.trim_start_matches('\u{feff}').trim());
        let before: Map<String, Value> =
            serde_json::from_str(text.filter(|text| !text.is_empty()).unwrap_or("{}"))
                .map_err(|error| invalid(path, &error.to_string()))?;
        let after = edited(before.clone(), events, group)
            .ok_or_else(|| invalid(path, "its `hooks` are not lists under the names of events"))?;
        Ok(Self {
            path: path.to_owned(),
            before: before.into(),
            after: after.into(),
            adds: group.is_some(),
        })
    }

    /// Writes the file if that changes it, and says what was done.
    pub fn write(self) -> Result<String, Error> {
        let changed = self.after != self.before;
        if changed {
            replace(&self.path, &format!("{:#}\n", self.after))?;
        }
        Ok(hooks_outcome(&self.path, self.adds, changed))
    }
}

/// The error for a file of settings that pan cannot make sense of.
pub fn invalid(path: &Path, why: &str) -> Error {
    Error::reading(path)(io::Error::new(ErrorKind::InvalidData, why))
}

fn edited(
    mut settings: Map<String, Value>,
    events: &[&str],
    new: Option<&Value>,
) -> Option<Map<String, Value>> {
    let before = settings.get("hooks").map(Value::as_object);
    let mut hooks = before.map_or(Some(Map::new()), |hooks| hooks.cloned())?;
    let was_empty = before.is_some() && hooks.is_empty();
    for &event in events {
        let old = hooks.get(event).map_or(Some(Vec::new()), |it| it.as_array().cloned())?;
        if new.is_some_and(|new| old.contains(new)) {
            continue;
        }
        let groups: Vec<_> =
            old.iter().cloned().filter_map(without_ours).chain(new.cloned()).collect();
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
