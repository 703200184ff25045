//! The `flock` that Codex holds on a file for each thread that it has loaded.

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant};

use uuid::Uuid;

use crate::staging::Guard;
use crate::{Error, files, process};

/// Codex holds this one while it makes, locks or deletes the others.
const COORDINATION: &str = ".coordination.lock";
const COORDINATION_TIME: Duration = Duration::from_secs(3);
const PAUSE: Duration = Duration::from_millis(5);

/// The thread that a lock file is for.
pub fn thread(path: &Path) -> Option<Uuid> {
    files::uuid(path.file_name()?.to_str()?.strip_suffix(".lock")?)
}

/// The threads that are locked. Trying a lock could make Codex refuse to resume, so the system's
/// list is read; where there is none, a lock file counts as held.
pub fn held(folder: &Path) -> Vec<Uuid> {
    let entries = files::list(folder).unwrap_or_default().into_iter();
    let locks: Vec<_> =
        entries.filter_map(|entry| thread(&entry.path()).zip(entry.metadata().ok())).collect();
    if locks.is_empty() {
        return Vec::new();
    }
    // A watcher can hear of a new file before Codex has locked it.
    if locks.iter().any(|(_, file)| {
        file.modified().is_ok_and(|at| at.elapsed().unwrap_or_default() < PAUSE * 2)
    }) {
        sleep(PAUSE);
    }
    let locked = process::locked_inodes();
    let held = locks
        .into_iter()
        .filter(|(_, file)| locked.as_ref().is_none_or(|locked| locked.contains(&file.ino())));
    held.map(|(thread, _)| thread).collect()
}

/// Keeps Codex from loading a thread until it is dropped.
pub struct Lock {
    path: PathBuf,
    _held: Flock,
}

impl Lock {
    /// Locks the thread, unless a process has it loaded.
    pub fn take(folder: &Path, thread: Uuid) -> Result<Option<Self>, Error> {
        files::create_folder(folder)?;
        let path = folder.join(format!("{thread}.lock"));
        let held = coordinate(&path)
            .and_then(|_turn| Flock::take(&path))
            .map_err(Error::writing(&path))?;
        Ok(held.map(|held| Self { path, _held: held }))
    }
}

impl Guard for Lock {}

impl Drop for Lock {
    fn drop(&mut self) {
        // A file left behind does no harm: Codex takes it over.
        if let Ok(_turn) = coordinate(&self.path) {
            let _ = fs::remove_file(&self.path);
        }
    }
}

struct Flock(File);

impl Flock {
    fn take(path: &Path) -> io::Result<Option<Self>> {
        let file =
            File::options().write(true).create(true).truncate(false).mode(0o600).open(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }
}

impl Drop for Flock {
    fn drop(&mut self) {
        // Closing is not enough while a child that another thread has just forked shares the
        // descriptor.
        let _ = self.0.unlock();
    }
}

fn coordinate(beside: &Path) -> io::Result<Flock> {
    let start = Instant::now();
    while start.elapsed() < COORDINATION_TIME {
        if let Some(turn) = Flock::take(&beside.with_file_name(COORDINATION))? {
            return Ok(turn);
        }
        sleep(PAUSE);
    }
    Err(io::Error::new(
        io::ErrorKind::TimedOut,
        format!("another process keeps {COORDINATION} locked"),
    ))
}
