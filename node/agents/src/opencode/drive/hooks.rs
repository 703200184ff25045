//! The installed plugin that tells pan of sessions that it does not drive.

use std::fs;
use std::path::Path;

use pan_model::api::State;
use serde_json::json;

use super::{failure, plugin};
use crate::drive::{Ending, Signal, support};
use crate::json::Json;
use crate::{Error, files};

const HEADING: &str = "// Written by `pan hooks install`, which replaces any change made here.\n";

/// Writes or removes the plugin in a folder of settings. A file that is not pan's is left alone.
pub fn set(settings: &Path, command: Option<&[String]>) -> Result<String, Error> {
    let folder = settings.join("plugins");
    let path = folder.join("pan-hooks.js");
    let present = files::present(fs::read(&path)).map_err(Error::reading(&path))?;
    let is_ours = present.as_ref().map(|text| text.starts_with(HEADING.as_bytes()));
    let Some(command) = command else {
        if is_ours != Some(true) {
            return Ok("OpenCode has no hooks of pan's.".into());
        }
        fs::remove_file(&path).map_err(Error::writing(&path))?;
        // It goes only if it is empty.
        let _ = fs::remove_dir(&folder);
        return Ok(format!("Removed {}.", path.display()));
    };
    if is_ours == Some(false) {
        return Err(Error::writing(&path)(std::io::ErrorKind::AlreadyExists.into()));
    }
    let text = format!("{HEADING}{}", plugin::source(&json!(command), include_str!("hooks.js")));
    if present.as_deref() == Some(text.as_bytes()) {
        return Ok(format!("The hooks are already in {}.", path.display()));
    }
    support::replace(&path, &text)?;
    Ok(format!("Added hooks in {}.", path.display()))
}

/// Reads what the plugin sends.
pub fn signal(payload: &str) -> Option<Signal> {
    let [session, left, busy, waiting, error] =
        Json::parse_fields(payload, ["session", "left", "busy", "waiting", "error"])?;
    let waits_on = |kind| waiting.list().iter().any(|it| it.word() == kind);
    let (state, trouble) = match failure::ending(error) {
        _ if left.is_true() => (State::Stopped, None),
        _ if waits_on("permission.asked") => (State::Blocked, None),
        _ if waits_on("question.asked") => (State::Input, None),
        _ if busy.is_true() => (State::Running, None),
        Ending::Failed(trouble) => (State::Error, Some(trouble)),
        Ending::Done | Ending::Interrupted => (State::Idle, None),
    };
    Some(Signal { session_id: session.some_text()?, state, trouble })
}
