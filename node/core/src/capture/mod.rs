//! Saving what agents write, as they write it.
//!
//! One worker follows file events and takes only small steps, so an append is never held up.
//! Others take the rest at low priority, newest first. Capture only ever reads an agent's folder.

mod backlog;
mod cursor;
mod erased;
mod file;
mod locks;
mod rows;
mod saving;
mod titles;
mod watch;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use pan_agents::Agent;
use pan_model::Harness;
use pan_vault::Scope;
use parking_lot::Mutex;

pub use self::cursor::{Cursor, Native, Read, RowsRead};
use self::file::{Outcome, Pace};
use self::watch::Watch;
use crate::agenda::Agenda;
use crate::error::{Error, Result};
use crate::node::Node;
use crate::upkeep::{Chore, QUIET};

/// How often the agents' folders are scanned when they cannot be watched.
const POLL: Duration = Duration::from_secs(3);
/// How long to wait after the vault refused a write, as on a full disk.
const RETRY: Duration = Duration::from_secs(30);
/// A write to a database's log can be read only this long after its file event.
const VISIBLE: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Capture {
    agenda: Arc<Agenda<Job>>,
    backlog: backlog::Backlog,
    /// The stamps of the logs of rows that are known to be saved, so that a write costs only its own log.
    row_stamps: Mutex<HashMap<[u8; 16], u64>>,
    pub locks: locks::Locks,
    /// Large forks that are in place, and may not be saved and indexed yet.
    pub arriving: Mutex<std::collections::HashSet<Scope>>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Job {
    /// Look at a file, or at all that is in a folder.
    Look(PathBuf),
    /// Read a file that has gone quiet from its start, since growth is checked only against its last bytes.
    Verify(PathBuf),
    /// Look at an agent's store of rows.
    Rows(Harness),
    /// Set up the watches again, and scan every root.
    Watch,
}

impl Capture {
    /// How many files of the backlog are done, and how many there are.
    pub fn progress(&self) -> Option<(u32, u32)> {
        self.backlog.progress()
    }

    /// Has a file looked at soon.
    pub fn look_at(&self, path: PathBuf) {
        self.agenda.now(Job::Look(path));
    }
}

/// Follows file events.
pub fn follow(node: &Arc<Node>) {
    let mut watch = Watch::new(node.roots(), node.capture.agenda.clone());
    node.capture.agenda.now(Job::Watch);
    loop {
        match node.capture.agenda.next() {
            Job::Look(folder) if folder.is_dir() => node.capture.backlog.scan(vec![folder]),
            Job::Look(path) => node.take(path, Pace::Live),
            Job::Verify(path) => node.verify(path),
            Job::Rows(harness) => node.capture.backlog.read_rows(harness, true),
            Job::Watch => {
                let failure = watch.renew().err();
                if failure.is_some() {
                    node.capture.agenda.within(POLL, Job::Watch);
                }
                let warning = |error| {
                    format!(
                        "The agents' folders cannot be watched ({error}), so they are read every few seconds."
                    )
                };
                node.warn("watch", failure.map(|error| warning(notify::Error::new(error.kind))));
                node.capture.backlog.scan(node.roots());
            }
        }
    }
}

/// Works through the backlog.
pub fn import(node: &Arc<Node>) {
    crate::workers::give_way(10);
    loop {
        let work = node.capture.backlog.next();
        let is_scan = matches!(work, backlog::Work::Scan(_));
        match work {
            backlog::Work::Scan(folders) => node
                .changed_files(&folders)
                .into_iter()
                .for_each(|(at, path)| node.capture.backlog.add(at, path)),
            backlog::Work::Rows(harness) => _ = node.save_rows(harness, None),
            backlog::Work::File { path, is_last_try } => {
                node.take(path, if is_last_try { Pace::LastTry } else { Pace::Import })
            }
        }
        if node.capture.backlog.finish(is_scan) {
            node.schedule(Chore::Status);
            node.schedule(Chore::Shrink);
        }
    }
}

impl Node {
    /// Saves every change in the agents' folders, on this thread.
    pub fn save_transcripts(&self) -> Result<()> {
        self.save_below(&self.roots(), None)?;
        Harness::ALL.into_iter().try_for_each(|harness| self.save_rows(harness, None))
    }

    /// Saves this machine's files of one conversation, on this thread.
    pub fn save_conversation(&self, scope: Scope) -> Result<()> {
        self.indexer.settle_scope(scope);
        let mut paths = self.capture.backlog.waiting_since(crate::node::now() - 60_000);
        let mut sessions = self.index.read(|view| view.sessions(scope))?;
        sessions.retain(|session| session.machine == self.vault.machine());
        for session in sessions.iter().map(|session| &session.record) {
            let transcript = self.agent(session.harness)?.home().join(&session.path);
            if !session.path.is_empty() {
                paths.extend([transcript.with_extension(""), transcript]);
            } else if session.claim.is_some()
                && sessions
                    .iter()
                    .map(|other| &other.record)
                    .all(|other| other.path.is_empty() || other.generation() < session.generation())
            {
                // pan has begun it, and only the agent knows where its transcript will be.
                let agents = self.agents.iter().filter(|agent| agent.harness() == session.harness);
                paths.extend(agents.flat_map(|agent| agent.roots()));
            }
            self.save_rows(session.harness, Some(scope))?;
        }
        self.save_below(&paths, Some(scope))?;
        self.indexer.settle_scope(scope);
        Ok(())
    }

    /// Waits for a large fork that was just made, so that nobody reads half of it. Says whether it was one.
    pub fn finish_arriving(&self, scope: Scope) -> Result<bool> {
        let is_arriving = self.capture.arriving.lock().contains(&scope);
        if is_arriving {
            self.save_conversation(scope)?;
            self.capture.arriving.lock().remove(&scope);
        }
        Ok(is_arriving)
    }

    /// Saves a session that an agent has only just begun, on this thread.
    pub fn save_session(&self, harness: Harness, id: &str) -> Result<()> {
        let changed = self.changed_files(&self.roots()).into_iter().map(|(_, path)| path);
        let named: Vec<_> = changed.filter(|path| path.to_string_lossy().contains(id)).collect();
        self.save_below(&named, None)?;
        self.save_rows(harness, None)?;
        self.indexer.settle();
        Ok(())
    }

    fn save_below(&self, paths: &[PathBuf], only: Option<Scope>) -> Result<()> {
        let mut files = self.changed_files(paths);
        files.sort_by(|a, b| b.cmp(a));
        for pace in [Pace::Now { last_try: false, only }, Pace::Now { last_try: true, only }] {
            for (at, path) in std::mem::take(&mut files) {
                match self.try_file(&path, pace) {
                    Ok(Outcome::Orphan) => files.push((at, path)),
                    // One unreadable file has its warning, and must not stop the rest.
                    Ok(_) | Err(Error::File { .. }) => {}
                    Err(error) => return Err(error),
                }
            }
        }
        // A file looks saved from the moment of its commit, which the index hears of just after.
        self.capture.locks.wait(only);
        Ok(())
    }

    fn take(&self, path: PathBuf, pace: Pace) {
        let Capture { agenda, backlog, .. } = &self.capture;
        match self.try_file(&path, pace) {
            Ok(Outcome::Saved(scope)) if pace == Pace::Live => {
                self.schedule(Chore::Repack(scope));
                agenda.after_quiet(QUIET, Job::Verify(path));
            }
            Ok(Outcome::Saved(_) | Outcome::Nothing) | Err(Error::File { .. }) => {}
            Ok(Outcome::Later(delay)) => agenda.within(delay, Job::Look(path)),
            Ok(Outcome::Heavy) => backlog.add(crate::node::now(), path),
            Ok(Outcome::Orphan) => backlog.add_last(path),
            Ok(Outcome::Rows) => {
                if let Some(harness) = self.agent_of(&path).map(Agent::harness) {
                    backlog.read_rows(harness, pace == Pace::Live);
                    if pace == Pace::Live {
                        agenda.after_quiet(VISIBLE, Job::Rows(harness));
                    }
                }
            }
            Err(_) => agenda.within(RETRY, Job::Look(path)),
        }
    }

    fn verify(&self, path: PathBuf) {
        let Ok(Some((scope, _))) = self.cursor(&path) else { return };
        let Some(_lock) = self.capture.locks.try_lock(scope) else {
            return self.capture.agenda.after_quiet(QUIET, Job::Verify(path));
        };
        if let Ok(Some((_, cursor))) = self.cursor(&path)
            && self
                .vault
                .put_notes(&[self.cursor_note(&path, scope, &Cursor { stamp: None, ..cursor })])
                .is_ok()
        {
            self.capture.backlog.add(0, path);
        }
    }

    fn try_file(&self, path: &Path, pace: Pace) -> Result<Outcome> {
        let Some(agent) = self.agent_of(path) else { return Ok(Outcome::Nothing) };
        let outcome = match self.capture_file(agent, path, pace) {
            Err(Error::File { source, .. }) if source.kind() == std::io::ErrorKind::NotFound => {
                Ok(Outcome::Nothing)
            }
            outcome => outcome,
        };
        let warning = outcome.as_ref().err().map(|error| {
            format!("A file of {} is not being saved. {}", agent.harness(), error.sentence())
        });
        self.warn(&path.to_string_lossy(), warning);
        outcome
    }

    fn roots(&self) -> Vec<PathBuf> {
        self.agents.iter().flat_map(|agent| agent.roots()).collect()
    }

    fn agent_of(&self, path: &Path) -> Option<&dyn Agent> {
        self.agents
            .iter()
            .map(|agent| &**agent)
            .find(|agent| agent.roots().iter().any(|root| path.starts_with(root)))
    }

    /// The files at or below some paths that differ from when they were last read, with their times.
    fn changed_files(&self, paths: &[PathBuf]) -> Vec<(i64, PathBuf)> {
        let found = paths
            .iter()
            .flat_map(|path| walkdir::WalkDir::new(path).follow_links(true))
            .filter_map(|found| found.ok());
        let changed = found.filter(|found| found.file_type().is_file()).filter_map(|found| {
            let stamp = cursor::Stamp::of(&found.path().metadata().ok()?);
            let cursor = self.cursor(found.path()).ok().flatten();
            cursor
                .is_none_or(|(_, cursor)| cursor.stamp != Some(stamp))
                .then(|| (stamp.modified_at(), found.into_path()))
        });
        changed.collect()
    }
}
