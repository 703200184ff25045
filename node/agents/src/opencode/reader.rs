//! Reading a WAL database that another program owns, without creating or writing a file.
//!
//! Opened in the usual read-only way, SQLite makes the `-wal` and `-shm` files and writes to the
//! second. So each state of those files has a way of its own to be opened.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags};
use rustix::fs::{FlockOperation, fcntl_lock};
use rustix::io::Errno;

use super::store::unsteady;
use crate::files::present;

/// The part of `-shm` that says which of the WAL's frames are committed.
const INDEX_HEADER_BYTES: u64 = 48;

/// One read transaction. Closing any descriptor of a file drops all of a process's locks on it, so
/// a process must have one reader at a time, and take no [`Fingerprint`] meanwhile.
pub struct Reader {
    connection: Connection,
    /// The database and its state, where no lock keeps a checkpoint from changing it.
    unguarded: Option<(PathBuf, Option<FileState>)>,
    _lock: Option<File>,
}

/// Differs whenever a reader may see something else.
#[derive(PartialEq)]
pub struct Fingerprint([Option<FileState>; 2], Vec<u8>);

type FileState = (u64, u64, Option<SystemTime>);

impl Reader {
    /// Begins to read, unless there is no database.
    pub fn open(path: &Path) -> io::Result<Option<Self>> {
        let before = state(path)?;
        if before.is_none_or(|(_, length, _)| length == 0) {
            return Ok(None);
        }
        let lock = beside(path, "-wal").exists().then(|| keep_wal(path)).transpose()?;
        let has_index = lock.is_some() && beside(path, "-shm").exists();
        let options = match (&lock, has_index) {
            (None, _) => "immutable=1",
            (_, true) => "mode=ro&readonly_shm=1",
            (_, false) => "mode=ro&vfs=unix-none",
        };
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        let connection = Connection::open_with_flags(uri(path, options), flags).map_err(failure)?;
        let unguarded = (!has_index).then(|| (path.to_owned(), before));
        let reader = Self { connection, unguarded, _lock: lock };
        reader.query(|connection| {
            connection.busy_timeout(Duration::ZERO)?;
            connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
            if !has_index {
                // In this mode SQLite keeps the WAL's index in memory. No lock is really taken.
                connection.pragma_update(None, "locking_mode", "EXCLUSIVE")?;
            }
            connection.execute_batch("BEGIN")
        })?;
        Ok(Some(reader))
    }

    /// Runs queries, whose answer counts only if the database stood still meanwhile.
    pub fn query<T>(&self, run: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> io::Result<T> {
        let answer = run(&self.connection);
        match &self.unguarded {
            Some((path, before)) if state(path)? != *before => Err(unsteady()),
            _ => answer.map_err(failure),
        }
    }
}

impl Fingerprint {
    pub fn of(path: &Path) -> io::Result<Self> {
        let mut header = Vec::new();
        if let Some(index) = present(File::open(beside(path, "-shm")))? {
            index.take(INDEX_HEADER_BYTES).read_to_end(&mut header)?;
        }
        Ok(Self([state(path)?, state(&beside(path, "-wal"))?], header))
    }
}

/// The path of a database's `-wal` or `-shm`, which are beside the file that any link leads to.
pub fn beside(path: &Path, suffix: &str) -> PathBuf {
    let target = path.is_symlink().then(|| path.canonicalize().ok()).flatten();
    let mut name = OsString::from(target.as_deref().unwrap_or(path));
    name.push(suffix);
    name.into()
}

/// Takes a reader's lock ahead of SQLite, which would make a new WAL if the last writer had just
/// closed and removed it.
fn keep_wal(path: &Path) -> io::Result<File> {
    let file = File::open(path)?;
    match fcntl_lock(&file, FlockOperation::NonBlockingLockShared) {
        Ok(()) if beside(path, "-wal").exists() => Ok(file),
        Ok(()) | Err(Errno::AGAIN | Errno::ACCESS) => Err(unsteady()),
        Err(error) => Err(error.into()),
    }
}

fn state(path: &Path) -> io::Result<Option<FileState>> {
    Ok(present(fs::metadata(path))?.map(|file| (file.ino(), file.len(), file.modified().ok())))
}

fn uri(path: &Path, options: &str) -> String {
    let bytes = path.as_os_str().as_encoded_bytes();
    let escaped: String = bytes.iter().map(|byte| format!("%{byte:02x}")).collect();
    format!("file:{escaped}?{options}")
}

fn failure(error: rusqlite::Error) -> io::Error {
    use ErrorCode::{CannotOpen, DatabaseBusy, FileLockingProtocolFailed, ReadOnly};
    match error.sqlite_error_code() {
        Some(DatabaseBusy | CannotOpen | ReadOnly | FileLockingProtocolFailed) => {
            io::Error::new(io::ErrorKind::WouldBlock, error)
        }
        _ => io::Error::other(error),
    }
}
