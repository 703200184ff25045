//! The commands that start Pi with pan's extensions.

use serde_json::json;

use super::{hooks, offer};
use crate::Error;
use crate::drive::support::UNASKED;
use crate::drive::{Command, Session, Start};
use crate::installation::Installation;
use crate::pi::running::OWN_SESSION;

/// Pi in RPC mode. Its model is set once it has listed those that it has.
pub fn supervised(installation: &Installation, start: &Start) -> Result<Command, Error> {
    let mut command = command(installation, start, &["--mode", "rpc"])?;
    let session = match &start.session {
        Session::None => "",
        Session::New(id) | Session::Resume { id, .. } => id,
    };
    command.env.insert(OWN_SESSION.into(), session.into());
    Ok(command)
}

/// Pi's own interface.
pub fn terminal(installation: &Installation, start: &Start) -> Result<Command, Error> {
    let mut command = command(installation, start, &[])?;
    let hooks = start.write("pan-hooks.js", &hooks::extension(&start.hook))?;
    command.arguments.extend(["--extension".into(), hooks.into()]);
    Ok(command)
}

fn command(installation: &Installation, start: &Start, first: &[&str]) -> Result<Command, Error> {
    start.check_session()?;
    let mut command = installation.command(first, start)?;
    let arguments = &mut command.arguments;
    match &start.session {
        Session::None => arguments.extend(["--no-session".into(), "--no-mcp".into()]),
        Session::New(id) => arguments.extend(["--session-id".into(), id.into()]),
        Session::Resume { transcript, .. } => {
            arguments.extend(["--session".into(), transcript.into()]);
        }
    }
    if start.skip_memory {
        arguments.push("--no-context-files".into());
    }
    for skill in offer::skills(installation, &start.cwd) {
        if !skill.enabled && start.skills.get(&skill.name) == Some(&true) {
            arguments.extend(["--skill".into(), skill.path.into()]);
        }
    }
    let config = json!({
        "mode": start.tuning.mode.unwrap_or_default(),
        "model": start.tuning.model,
        "effort": start.tuning.effort,
        "briefing": start.briefing,
        "skills": start.skills,
        "readOnly": UNASKED,
        "attachments": start.attachments.to_string_lossy(),
    });
    let extension = format!("const config = {config};\n{}", include_str!("supervise.js"));
    arguments.extend(["--extension".into(), start.write("pan.js", &extension)?.into()]);
    Ok(command)
}
