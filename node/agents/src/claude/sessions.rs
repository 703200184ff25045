//! The files in `sessions/`, by which each Claude Code process says what it has open. They outlive
//! a killed process.

use std::collections::BTreeMap;
use std::path::Path;

use pan_model::api::State;

use crate::json::Json;
use crate::process::Process;
use crate::{files, process};

/// Whether this file in `sessions/` is a process's own; the others there hold keys.
pub fn is_registration(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "json")
}

/// The sessions that a live process has open.
pub fn open(folder: &Path) -> BTreeMap<String, Option<State>> {
    let mut open = BTreeMap::new();
    for registration in
        registrations(folder).filter(|registration| registration.alive == Some(true))
    {
        let state = open.entry(registration.session_id).or_default();
        *state = registration.state.max(*state);
    }
    open
}

/// Whether the session is open, or may be in a container that shares the folder.
pub fn may_be_open(folder: &Path, session_id: &str) -> bool {
    registrations(folder).any(|registration| {
        registration.session_id == session_id && registration.alive != Some(false)
    })
}

/// Whether a live process that pan did not start has the session open.
pub fn has_rival(folder: &Path, session_id: &str) -> bool {
    registrations(folder).any(|Registration { session_id: id, pid, alive, .. }| {
        id == session_id && alive == Some(true) && Process::of(pid).is_foreign()
    })
}

struct Registration {
    pid: u32,
    session_id: String,
    state: Option<State>,
    /// Unknown for a process in another pid namespace.
    alive: Option<bool>,
}

fn registrations(folder: &Path) -> impl Iterator<Item = Registration> {
    let paths = files::list(folder).unwrap_or_default().into_iter().map(|entry| entry.path());
    paths.filter(|path| is_registration(path)).filter_map(|path| {
        let text = files::small_text(&path)?;
        let [pid, started, domain, id, status, reason] = Json::parse_fields(
            &text,
            ["pid", "procStart", "pidDomain", "sessionId", "status", "waitingFor"],
        )?;
        let state = match status.word() {
            "busy" => Some(State::Running),
            "waiting" => Some(waiting(reason.word())),
            "idle" => Some(State::Idle),
            _ => None,
        };
        let domain = domain.word();
        let foreign = domain.contains("pid:[")
            && process::namespace().is_none_or(|ours| !domain.ends_with(&ours));
        let running = process::is_running(pid.number()?, started.some_text().as_deref());
        Some(Registration {
            pid: pid.number()?,
            session_id: id.some_text()?,
            state,
            alive: (!foreign).then_some(running),
        })
    })
}

/// A plan is a permission prompt here; only a hook tells them apart.
fn waiting(reason: &str) -> State {
    match reason {
        "input needed" => State::Input,
        // The person's own menu, such as that of `/model`.
        "dialog open" => State::Idle,
        _ => State::Blocked,
    }
}
