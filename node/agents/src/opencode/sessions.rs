//! Which sessions are open. OpenCode does not say, so it is inferred from the processes that Linux
//! shows with a lock on the database: each has the session that was last written in its folder since
//! it began, or else the one that its command line names. What went through a server of pan's counts
//! for no other process, and such a server has only those of its own sessions that are in a turn.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::UNIX_EPOCH;

use pan_model::api::State;

use super::changes::{ends_turn, is_finished};
use super::database::Database;
use super::drive::{PROMPTED, has_marked};
use super::reader::beside;
use super::store::{Session, Snapshot};
use crate::drive::SUPERVISED;
use crate::json::Json;
use crate::process::Process;

/// The sessions that a live process seems to have open.
pub fn open(database: &Database) -> BTreeMap<String, Option<State>> {
    opened_by(database, |_| true)
}

/// Whether a process that is not pan's seems to have this session open.
pub fn has_rival(database: &Database, id: &str) -> bool {
    let is_foreign =
        |process: &Process| !process.environment().contains_key(OsStr::new(SUPERVISED));
    opened_by(database, is_foreign).contains_key(id)
}

fn opened_by(database: &Database, counts: fn(&Process) -> bool) -> BTreeMap<String, Option<State>> {
    let holders = holders(&database.path).unwrap_or_default().into_iter().map(Process::of);
    let holders = Vec::from_iter(holders.filter(counts));
    let mut open = BTreeMap::new();
    if holders.is_empty() {
        return open;
    }
    let sessions = database.sessions().unwrap_or_default();
    let state = |id: &str| database.read(id, |rows| Ok(state(rows))).ok().flatten().flatten();
    for process in holders {
        if let Some(list) = process.environment().get(OsStr::new(PROMPTED)) {
            let list = fs::read_to_string(list).unwrap_or_default();
            let own = sessions.iter().filter(|it| it.parent.is_none() && list.contains(&it.id));
            let states = own.map(|session| (session.id.clone(), state(&session.id)));
            open.extend(states.filter(|(_, state)| *state == Some(State::Running)));
        } else if let Some((id, is_used)) = session_of(&process, database, &sessions) {
            // A turn that an earlier process left unfinished is not running.
            let state = if is_used { state(&id) } else { None };
            open.entry(id).or_insert(state);
        }
    }
    open
}

/// The other processes that have the database open.
fn holders(database: &Path) -> Option<Vec<u32>> {
    fs::metadata(beside(database, "-wal")).ok()?;
    let inode = format!(":{}", fs::metadata(database).ok()?.ino());
    let locks = fs::read_to_string("/proc/locks").ok()?;
    let holder = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [_, "POSIX", _, _, pid, file, ..] if file.ends_with(&inode) => pid.parse().ok(),
        _ => None,
    };
    Some(locks.lines().filter_map(holder).filter(|pid| *pid != std::process::id()).collect())
}

/// A process's session, and whether that was written since the process began.
fn session_of(
    process: &Process,
    database: &Database,
    sessions: &[Session],
) -> Option<(String, bool)> {
    let arguments = process.arguments();
    let words = Vec::from_iter(arguments.iter().flat_map(|word| word.split('=')));
    if matches!(words.get(1), Some(&("import" | "export" | "models" | "session" | "stats" | "db")))
    {
        return None;
    }
    let began = process.started()?.duration_since(UNIX_EPOCH).ok()?.as_millis();
    let (cwd, began) = (process.cwd()?, i64::try_from(began).ok()?);
    let is_used = |session: &&Session| {
        session.parent.is_none()
            && session.updated >= began
            && session.directory.as_ref() == Some(&cwd)
    };
    // An import, too, leaves a session that was just written.
    let mut used = Vec::from_iter(sessions.iter().filter(is_used).filter(|it| it.is_counted));
    used.sort_by_key(|session| session.updated);
    let is_pans = |session: &Session| {
        let prompt = database.read(&session.id, |rows| rows.last_prompt());
        session.is_blank || prompt.ok().flatten().flatten().is_some_and(|it| has_marked(&it))
    };
    let used = used.into_iter().rfind(|it| !is_pans(it)).map(|session| (session.id.clone(), true));
    let named = words.windows(2).find(|pair| matches!(pair[0], "-s" | "--session"));
    used.or(named.map(|pair| (pair[1].to_owned(), false)))
}

/// Between two steps, and after a refused tool call, nothing tells whether the turn goes on.
fn state(rows: &Snapshot<'_>) -> Option<State> {
    let last = (rows.content)(rows.messages.last()?.row.place).ok()?;
    let last = Json::parse(&last).filter(|last| last.get("role").word() == "assistant")?;
    if ends_turn(last) { Some(State::Idle) } else { (!is_finished(last)).then_some(State::Running) }
}
