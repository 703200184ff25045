//! The command that resumes a session in a terminal.

use std::io::{self, Write};
use std::path::Path;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::store::{Snapshot, steadily};
use super::{OpenCode, ids};
use crate::{Error, Launch};

/// No flag is needed for permissions: an imported session has none, so this machine's settings apply.
pub fn resume(opencode: &OpenCode, session_id: &str, cwd: &Path, note: Option<&str>) -> Launch {
    let mut launch = opencode.installation.launch(&["--session", session_id]);
    let database = opencode.installation.text("OPENCODE_DB");
    launch.env.extend(database.map(|path| ("OPENCODE_DB".to_owned(), path.to_owned())));
    let failure = note.and_then(|note| add_note(opencode, session_id, cwd, note).err());
    launch.warning =
        failure.map(|error| format!("OpenCode will not get the note: {}", error.sentence()));
    launch
}

/// Adds a message of the kind that OpenCode writes to its model itself, which starts no turn.
fn add_note(opencode: &OpenCode, id: &str, cwd: &Path, note: &str) -> Result<(), Error> {
    let home = &opencode.home;
    let export = steadily(|| opencode.database.read(id, |rows| export(rows, id, note)));
    let export =
        export.and_then(|export| export.ok_or(io::Error::other("the session is not there")));
    let export = export.map_err(Error::reading(&opencode.database.path))?;
    let program = opencode.runner(cwd, home)?;
    let mut file =
        tempfile::Builder::new().prefix(".pan-").tempfile_in(home).map_err(Error::writing(home))?;
    file.write_all(export.to_string().as_bytes()).map_err(Error::writing(home))?;
    program.import(file.path())
}

/// Of a session that is there, an import reads nothing but the id.
fn export(rows: &Snapshot<'_>, id: &str, note: &str) -> io::Result<Value> {
    if rows.is_undoing() {
        return Err(io::Error::other(
            "the next prompt would remove it with the messages that were undone",
        ));
    }
    let mut info =
        json!({ "role": "user", "agent": "build", "model": { "providerID": "", "modelID": "" } });
    for message in rows.messages.iter().rev() {
        let prompt: Value =
            serde_json::from_str(&(rows.content)(message.row.place)?).unwrap_or_default();
        if prompt["role"] == "user" {
            (info["agent"], info["model"]) = (prompt["agent"].clone(), prompt["model"].clone());
            break;
        }
    }
    let now = Timestamp::now();
    let (stem, now) = (ids::new_stem(now, 0), now.as_millisecond());
    (info["id"], info["sessionID"]) = (format!("msg_{stem}").into(), id.into());
    info["time"] = json!({ "created": now });
    let part = json!({
        "id": format!("prt_{stem}"), "sessionID": id, "messageID": info["id"],
        "type": "text", "text": note, "synthetic": true,
    });
    let time = json!({ "created": now, "updated": now });
    let session = json!({ "id": id, "slug": "", "title": "", "version": "", "time": time });
    Ok(json!({ "info": session, "messages": [{ "info": info, "parts": [part] }] }))
}
