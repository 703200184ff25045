//! Which sessions a live Pi may have open.
//!
//! Pi takes no lock, keeps no file open and overwrites its own arguments, and one process can move
//! to any session. So which sessions are open is only a guess, and a file is safe to replace only
//! while no Pi that uses these folders runs at all.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::Pi;
use super::find::{self, Header};
use super::parse::QUESTION;
use crate::drive::support::recent_records;
use crate::files;
use crate::process::{self, Process};
use crate::staging::{Guard, is_as_installed};

/// The variable that names the session of a Pi that pan drives. It is empty if that has none.
pub const OWN_SESSION: &str = "PAN_PI_SESSION";

/// For each process, the session that pan gave it, else the one in its folder that was written last since it started.
pub fn sessions(pi: &Pi) -> BTreeSet<String> {
    guess(pi, |_| true)
}

/// Whether a process that pan did not start seems to have the session open.
pub fn has_rival(pi: &Pi, session_id: &str) -> bool {
    guess(pi, Process::is_foreign).contains(session_id)
}

fn guess(pi: &Pi, counts: fn(&Process) -> bool) -> BTreeSet<String> {
    let mut open = BTreeSet::new();
    if !pi.installation.home.exists() {
        return open;
    }
    let processes = Unused::of(pi).users().unwrap_or_default().into_iter().filter(counts);
    let mut places = Vec::new();
    for process in processes {
        match given_session(&process) {
            Some(id) => open.extend((!id.is_empty()).then_some(id)),
            None => places.extend(
                process
                    .started()
                    .zip(process.cwd())
                    .map(|(at, cwd)| (at, cwd, process.is_foreign())),
            ),
        }
    }
    // The youngest has the fewest files to choose from.
    places.sort_by_key(|(started, ..)| Reverse(*started));
    for (started, cwd, is_foreign) in places {
        let entries = files::list(&find::folder(pi, &cwd)).unwrap_or_default().into_iter();
        let mut written: Vec<_> = entries
            .filter_map(|entry| {
                let file = entry.metadata().ok().filter(|file| !is_as_installed(file))?;
                Some((file.modified().ok()?, entry.path()))
            })
            .filter(|(modified, path)| *modified >= started && path.is_file())
            .collect();
        written.sort();
        let mut headers = written
            .iter()
            .rev()
            .filter(|(_, path)| !(is_foreign && is_supervised(path)))
            .filter_map(|(_, path)| Header::of(path).ok()?);
        let own = headers.find(|it| it.cwd.as_ref() == Some(&cwd) && !open.contains(&it.id));
        open.extend(own.map(|header| header.id));
    }
    open
}

/// A Pi that another's shell tool started has inherited the variable, and has Pi's own beside it.
fn given_session(process: &Process) -> Option<String> {
    let environment = process.environment();
    let is_nested = environment.contains_key(OsStr::new("PI_SESSION_ID"));
    let id = environment.get(OsStr::new(OWN_SESSION)).filter(|_| !is_nested)?;
    Some(id.to_string_lossy().into())
}

/// Holds while it is sure that no Pi uses these folders.
pub struct Unused {
    home: PathBuf,
    moved: Option<PathBuf>,
}

impl Unused {
    pub fn of(pi: &Pi) -> Self {
        Self { home: pi.installation.home.clone(), moved: pi.moved.clone() }
    }

    /// Every Pi but those known to use other folders; `None` where the system does not say.
    fn users(&self) -> Option<Vec<Process>> {
        let mut processes = process::own()?;
        processes.retain(|process| {
            is_pi(&process.arguments())
                && Pi::new(&process.environment()).is_none_or(|pi| self.shares(&pi))
        });
        Some(processes)
    }

    fn shares(&self, other: &Pi) -> bool {
        let same = |ours: &Path, theirs: &Path| {
            ours.canonicalize().is_ok_and(|ours| theirs.canonicalize().is_ok_and(|it| it == ours))
        };
        same(&self.home, &other.installation.home)
            || self.moved.as_ref().zip(other.moved.as_ref()).is_some_and(|(a, b)| same(a, b))
    }
}

impl Guard for Unused {
    fn holds(&self) -> bool {
        self.users().is_some_and(|users| users.is_empty())
    }
}

/// Whether a session's last prompt was under pan. Pi records it when the tool of pan's extension comes or goes.
fn is_supervised(transcript: &Path) -> bool {
    let mut has_tool = false;
    recent_records(transcript, &["\"toolsAdded\"", "\"toolsRemoved\""], |entry| {
        let [added, removed] = entry
            .get("message")
            .fields(["toolsAdded", "toolsRemoved"])
            .map(|tools| tools.list().iter().any(|tool| tool.get("name").word() == QUESTION));
        has_tool = added || (has_tool && !removed);
        added || removed
    });
    has_tool
}

/// Pi names itself soon after it starts; until then it is a script of its interpreter's.
fn is_pi(arguments: &[String]) -> bool {
    let name = |index: usize| arguments.get(index).and_then(|path| path.rsplit('/').next());
    match name(0) {
        Some("pi" | "pi-rpc") => true,
        Some("node" | "nodejs" | "bun") => {
            name(1) == Some("pi") || arguments.iter().any(|word| word.contains("/pi-coding-agent/"))
        }
        _ => false,
    }
}
