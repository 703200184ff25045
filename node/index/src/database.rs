//! The index's file: one writer, and readers that each see one moment.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use pan_vault::Vault;
use parking_lot::{Mutex, RwLock};
use rusqlite::Connection;

use crate::{Error, Result};

/// Raise it with any change to the schema, the tokens or what lines parse into.
const FORMAT: u32 = 9;
/// Each keeps a cache and open files.
const IDLE_READERS: usize = 3;

/// What has been computed from one vault.
pub struct Index {
    path: PathBuf,
    pub(crate) vault: Arc<Vault>,
    writer: Mutex<Connection>,
    readers: Mutex<Vec<Connection>>,
    /// Readers share it, so that no entry they are about to open is dropped from the vault.
    pub(crate) reading: RwLock<()>,
    /// Two repacks of the same entries would not supersede each other.
    pub(crate) repacking: Mutex<()>,
}

/// The index at one moment.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub(crate) db: &'a Connection,
    pub(crate) vault: &'a Vault,
}

impl Index {
    /// Opens the index at `path`, or starts an empty one there. [`Index::outstanding`] says what it lacks.
    pub fn open(path: &Path, vault: Arc<Vault>) -> Result<Self> {
        let current = |db: &Connection| {
            db.query_row("SELECT user_version FROM pragma_user_version, sqlite_schema", [], |row| {
                row.get(0)
            })
            .is_ok_and(|format: u32| format == FORMAT)
        };
        let writer = connect(path).ok().filter(current).map_or_else(|| create(path), Ok)?;
        Ok(Self {
            path: path.into(),
            vault,
            writer: writer.into(),
            readers: Mutex::default(),
            reading: RwLock::new(()),
            repacking: Mutex::default(),
        })
    }

    /// Throws the index away and starts an empty one.
    pub fn clear(&self) -> Result<()> {
        let _alone = self.reading.write();
        let mut writer = self.writer.lock();
        self.readers.lock().clear();
        *writer = Connection::open_in_memory()?;
        *writer = create(&self.path)?;
        Ok(())
    }

    /// Whether SQLite finds no fault in the file.
    pub fn is_sound(&self) -> bool {
        let _reading = self.reading.read_recursive();
        let check = |db: Connection| db.query_row("PRAGMA quick_check(1)", [], |row| row.get(0));
        match connect(&self.path).and_then(|db| Ok(check(db)?)) {
            Ok::<String, _>(verdict) => verdict == "ok",
            Err(error) => !error.is_damage(),
        }
    }

    /// Reads from one moment, whatever is taken in meanwhile.
    pub fn read<T, E: From<Error>>(
        &self,
        read: impl FnOnce(View<'_>) -> std::result::Result<T, E>,
    ) -> std::result::Result<T, E> {
        let _reading = self.reading.read_recursive();
        let idle = self.readers.lock().pop();
        let db = idle.map_or_else(|| connect(&self.path), Ok)?;
        let transaction = db.unchecked_transaction().map_err(Error::from)?;
        let result = read(View { db: &db, vault: &self.vault });
        drop(transaction);
        let mut idle = self.readers.lock();
        if idle.len() < IDLE_READERS {
            idle.push(db);
        }
        result
    }

    /// Folds the log into the database so that the next start need not read it, unless the index is in use.
    pub fn close(&self) -> Result<()> {
        let fold = |db: &Connection| {
            db.execute_batch("PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE)")
        };
        Ok(self.writer.try_lock().map_or(Ok(()), |db| fold(&db))?)
    }

    /// Rewrites the file, so that no search word, free page or log keeps what has been thrown out.
    pub fn scrub(&self) -> Result<()> {
        let db = self.writer.lock();
        // The copy that is made meanwhile is as large as the index.
        let rewritten = db.execute_batch(
            "INSERT INTO words (words) VALUES ('optimize'); PRAGMA temp_store = FILE; VACUUM",
        );
        db.execute_batch("PRAGMA temp_store = MEMORY")?;
        rewritten?;
        drop(db);
        // A reader would keep the log from being emptied.
        let _alone = self.reading.write();
        Ok(self.writer.lock().execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?)
    }

    /// Gives back the memory that caches hold.
    pub fn shrink(&self) -> Result<()> {
        let mut readers = self.readers.lock();
        readers.truncate(1);
        readers.iter().try_for_each(Connection::release_memory)?;
        drop(readers);
        Ok(self.writer.lock().release_memory()?)
    }

    pub(crate) fn write<T>(&self, write: impl FnOnce(View<'_>) -> Result<T>) -> Result<T> {
        let db = self.writer.lock();
        let transaction = db.unchecked_transaction()?;
        let result = write(View { db: &db, vault: &self.vault })?;
        transaction.commit()?;
        Ok(result)
    }
}

fn connect(path: &Path) -> Result<Connection> {
    let db = Connection::open(path)?;
    db.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON;
         PRAGMA cache_size = -8192; PRAGMA journal_size_limit = 16777216; PRAGMA wal_autocheckpoint = 4000;
         PRAGMA temp_store = MEMORY; PRAGMA secure_delete = FAST;",
    )?;
    db.set_prepared_statement_cache_capacity(96);
    Ok(db)
}

fn create(path: &Path) -> Result<Connection> {
    for suffix in ["", "-wal", "-shm"] {
        let mut name = path.as_os_str().to_owned();
        name.push(suffix);
        match std::fs::remove_file(name) {
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => return Err(error.into()),
            _ => {}
        }
    }
    let db = connect(path)?;
    db.execute_batch(&format!(
        "BEGIN; {} PRAGMA user_version = {FORMAT}; COMMIT;",
        include_str!("schema.sql")
    ))?;
    Ok(db)
}
