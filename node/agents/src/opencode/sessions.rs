//! Which sessions are open. OpenCode does not say, so it is inferred from the processes that Linux
//! shows with a lock on the database: each has the session that was last written in its folder since
//! it began, or else the one that its command line names.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use pan_model::api::State;

use super::changes::{ends_turn, is_finished};
use super::database::Database;
use super::reader::beside;
use super::store::{Session, Snapshot};
use crate::json::Json;

/// The sessions that a live process seems to have open.
pub fn open(database: &Database) -> BTreeMap<String, Option<State>> {
    let holders = holders(&database.path).unwrap_or_default();
    if holders.is_empty() {
        return BTreeMap::new();
    }
    let sessions = database.sessions().unwrap_or_default();
    let open = holders.into_iter().filter_map(|pid| session_of(pid, &sessions));
    open.map(|(id, is_used)| {
        // A turn that an earlier process left unfinished is not running.
        let read = || database.read(&id, |rows| Ok(state(rows))).ok().flatten().flatten();
        let state = if is_used { read() } else { None };
        (id, state)
    })
    .collect()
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
fn session_of(pid: u32, sessions: &[Session]) -> Option<(String, bool)> {
    let command = fs::read(format!("/proc/{pid}/cmdline")).ok()?;
    let command = String::from_utf8_lossy(&command);
    let words: Vec<_> = command.split(['\0', '=']).collect();
    if matches!(words.get(1), Some(&("import" | "export" | "models" | "session" | "stats" | "db")))
    {
        return None;
    }
    let (cwd, began) = (fs::read_link(format!("/proc/{pid}/cwd")).ok()?, began(pid)?);
    let is_used = |session: &&Session| {
        session.parent.is_none()
            && session.updated >= began
            && session.directory.as_ref() == Some(&cwd)
    };
    // An import, too, leaves a session that was just written.
    let used = sessions.iter().filter(is_used).filter(|session| session.is_counted);
    let used = used.max_by_key(|session| session.updated).map(|session| (session.id.clone(), true));
    let named = words.windows(2).find(|pair| matches!(pair[0], "-s" | "--session"));
    used.or(named.map(|pair| (pair[1].to_owned(), false)))
}

/// When a process began, in milliseconds since 1970.
fn began(pid: u32) -> Option<i64> {
    /// Linux counts a process's start in hundredths of a second on every common architecture.
    const TICK: f64 = 10.0;
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let ticks: f64 = stat.rsplit(')').next()?.split_whitespace().nth(19)?.parse().ok()?;
    let uptime: f64 = fs::read_to_string("/proc/uptime").ok()?.split(' ').next()?.parse().ok()?;
    Some(jiff::Timestamp::now().as_millisecond() - (uptime * 1000.0 - ticks * TICK) as i64)
}

/// Between two steps, and after a refused tool call, nothing tells whether the turn goes on.
fn state(rows: &Snapshot<'_>) -> Option<State> {
    let last = (rows.content)(rows.messages.last()?.row.place).ok()?;
    let last = Json::parse(&last).filter(|last| last.get("role").word() == "assistant")?;
    if ends_turn(last) { Some(State::Idle) } else { (!is_finished(last)).then_some(State::Running) }
}
