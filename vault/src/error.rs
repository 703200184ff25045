//! What can go wrong in a vault.

use std::io;
use std::path::{Path, PathBuf};

use crate::{EntryId, ObjectId};

/// The result of a vault operation.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a vault operation failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot use {}", path.display())]
    File { path: PathBuf, source: io::Error },
    #[error("the vault's database failed")]
    Database(#[from] rusqlite::Error),
    #[error("the vault's database is damaged")]
    DamagedDatabase,
    #[error("the {what} has format {found}, which needs a newer pan")]
    Newer { what: &'static str, found: u32 },
    #[error("{} does not hold a machine's key", .0.display())]
    BadKey(PathBuf),
    #[error("an entry is not valid: {0}")]
    BadEntry(&'static str),
    #[error("an object is over the limit of {} bytes", crate::MAX_OBJECT)]
    ObjectTooLarge,
    #[error("entry {0} is not in the vault")]
    NoEntry(EntryId),
    #[error("entry {0} is damaged")]
    DamagedEntry(EntryId),
    #[error("object {0} is missing or damaged")]
    DamagedObject(ObjectId),
    #[error("this machine does not have the key")]
    NoKey,
    #[error("that is a recovery phrase, but not one of this vault's")]
    UnknownPhrase,
    #[error("that recovery phrase was removed or replaced")]
    RemovedPhrase,
    #[error("the keys for that recovery phrase are not there yet")]
    KeylessPhrase,
    #[error("this machine was removed from that vault")]
    RemovedMachine,
    #[error("sealed bytes do not open")]
    Sealed(#[source] io::Error),
}

impl Error {
    /// Whether the database's own bytes may be to blame, rather than the disk or a lock.
    pub fn is_of_damaged_database(&self) -> bool {
        use rusqlite::ErrorCode::{
            CannotOpen, DatabaseBusy, DatabaseLocked, DiskFull, OutOfMemory, SystemIoFailure,
        };
        let outside =
            [CannotOpen, DatabaseBusy, DatabaseLocked, DiskFull, OutOfMemory, SystemIoFailure];
        match self {
            Self::Database(error) => {
                error.sqlite_error_code().is_none_or(|it| !outside.contains(&it))
            }
            other => matches!(other, Self::DamagedDatabase),
        }
    }

    pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::File { path: path.into(), source }
    }
}
