//! The extension by which a Pi that pan does not drive says what state it is in.

use std::path::Path;
use std::{fs, io};

use pan_model::api::State;
use serde_json::json;

use super::trouble;
use crate::drive::Signal;
use crate::drive::support::{hooks_outcome, replace};
use crate::json::Json;
use crate::{Error, files};

const HEADER: &str = "// Written by `pan hooks install`.\n";

/// The source of an extension that runs a command on each change of state.
pub fn extension(command: &[String]) -> String {
    format!("{HEADER}const command = {};\n{}", json!(command), include_str!("hooks.js"))
}

/// Puts the extension where Pi finds it, or takes it away. Pi's settings need no change.
pub fn set(home: &Path, command: Option<&[String]>) -> Result<String, Error> {
    let path = home.join("extensions/pan-hooks.js");
    let before = files::present(fs::read_to_string(&path)).map_err(Error::reading(&path))?;
    if before.as_ref().is_some_and(|text| !text.starts_with(HEADER)) {
        return Err(Error::writing(&path)(io::Error::other("a file that is not pan's is there")));
    }
    let after = command.map(extension);
    match &after {
        _ if after == before => {}
        Some(text) => replace(&path, text)?,
        None => fs::remove_file(&path).map_err(Error::writing(&path))?,
    }
    Ok(hooks_outcome(&path, after.is_some(), after != before))
}

/// What the extension's input to the command says.
pub fn signal(payload: &str) -> Option<Signal> {
    let [session, state, error] = Json::parse_fields(payload, ["session_id", "state", "error"])?;
    let state = serde_json::from_str(state.raw()).ok().filter(|&state| state != State::Unseen)?;
    let trouble = (state == State::Error).then(|| trouble(&error.text()));
    Some(Signal { session_id: session.some_text()?, state, trouble })
}
