//! The database that has the entries: its format, and the queries that every part shares.

use std::cell::Cell;
use std::path::Path;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, OptionalExtension, Params};

use crate::cover::Cover;
use crate::entry::from_cbor;
use crate::{Entry, EntryId, Error, Kind, ObjectId, Result, Summary, Vault};

pub(crate) const DATABASE: &str = "entries.db";
pub(crate) const LOG: &str = "entries.db-wal";

const FORMAT: u32 = 1;
/// `pan` and the format again, so that one flipped bit does not pass for a newer format.
const APPLICATION: u32 = 0x7061_6e00 + FORMAT;

pub(crate) struct Store {
    pub db: Connection,
    /// Every entry up to this `seq` is on disk with its objects.
    pub flushed: i64,
    /// That of the last change to the holdings.
    pub stamp: Cell<i64>,
    /// A change to the holdings has made another machine's entry in a withheld scope one that is offered.
    pub offers_more: Cell<bool>,
}

impl Vault {
    /// Fails if a later release wrote the vault in `folder`. It changes nothing there.
    pub fn refuse_newer(folder: &Path) -> Result<()> {
        let path = folder.join(DATABASE);
        // With no log the file is whole, and SQLite need not make one to read it.
        let format = match folder.join(LOG).exists() {
            true => read_only(&path).and_then(|db| format_of(&db)).ok(),
            false => format_in_header(&path),
        };
        match format {
            Some((found, application)) if found > FORMAT && application != APPLICATION => {
                Err(Error::Newer { what: "vault", found })
            }
            _ => Ok(()),
        }
    }
}

impl Store {
    /// Opens or creates the database at `path`.
    pub fn open(path: &Path) -> Result<Self> {
        let db = Connection::open(path)?;
        match format_of(&db)? {
            (0, 0) => create(&db)?,
            (FORMAT, APPLICATION) => {}
            _ => return Err(Error::DamagedDatabase),
        }
        db.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON;
             PRAGMA cache_size = -1024; PRAGMA journal_size_limit = 8388608; PRAGMA secure_delete = FAST;",
        )?;
        // Otherwise a statement that binds a kind is compiled again each time, in case a partial index applies.
        db.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        db.set_prepared_statement_cache_capacity(48);
        let flushed = db.query_row("SELECT seq FROM flushed", [], |row| row.get(0))?;
        Ok(Self { db, flushed, stamp: Cell::default(), offers_more: Cell::default() })
    }

    pub fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.db.prepare_cached(sql)?.execute(params)?)
    }

    pub fn column<T: rusqlite::types::FromSql>(
        &self,
        sql: &str,
        params: impl Params,
    ) -> Result<Vec<T>> {
        Ok(self
            .db
            .prepare_cached(sql)?
            .query_map(params, |row| row.get(0))?
            .collect::<rusqlite::Result<_>>()?)
    }

    pub fn exists(&self, sql: &str, params: impl Params) -> Result<bool> {
        Ok(self.db.prepare_cached(sql)?.exists(params)?)
    }

    pub fn summaries(&self, condition: &str, params: impl Params) -> Result<Vec<Summary>> {
        let sql = format!(
            "SELECT id, seq, kind, machine, scope, at, size, live, wide FROM entries WHERE {condition}"
        );
        let mut query = self.db.prepare_cached(&sql)?;
        let rows = query.query_map(params, |row| {
            Ok(Summary {
                id: row.get(0)?,
                seq: row.get(1)?,
                kind: Kind(row.get(2)?),
                machine: row.get(3)?,
                scope: row.get(4)?,
                at: row.get(5)?,
                size: row.get(6)?,
                live: row.get(7)?,
                wide: row.get(8)?,
            })
        })?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }

    /// The covers of some entries by `seq`; a damaged one covers nothing.
    pub fn covers(&self, condition: &str, params: impl Params) -> Result<Vec<(i64, Cover)>> {
        let mut query =
            self.db.prepare_cached(&format!("SELECT seq, cover FROM entries WHERE {condition}"))?;
        let rows = query.query_map(params, |row| Ok((row.get(0)?, row.get::<_, Vec<u8>>(1)?)))?;
        let rows = rows.collect::<rusqlite::Result<Vec<_>>>()?;
        Ok(rows.into_iter().filter_map(|(seq, cover)| Some((seq, from_cbor(&cover)?))).collect())
    }

    /// An entry, if its bytes have its name and its row tells the truth about who may be sent it.
    pub fn entry(&self, id: EntryId) -> Result<Entry> {
        let sql =
            "SELECT bytes, kind, machine, scope FROM bytes JOIN entries USING (seq) WHERE id = ?";
        let row = self.db.prepare_cached(sql)?.query_row([id], |row| row.try_into()).optional()?;
        let (bytes, kind, machine, scope): (Vec<u8>, _, _, _) = row.ok_or(Error::NoEntry(id))?;
        Entry::decode(bytes.into())
            .ok()
            .filter(|it| (it.id, it.kind, it.machine, it.scope) == (id, Kind(kind), machine, scope))
            .ok_or(Error::DamagedEntry(id))
    }

    /// Sets the bytes of an entry that is here right.
    pub fn set_bytes(&self, entry: &Entry) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO bytes SELECT seq, ? FROM entries WHERE id = ?";
        self.run(sql, rusqlite::params![&entry.bytes()[..], entry.id]).map(drop)
    }

    pub fn is_needed(&self, object: ObjectId) -> Result<bool> {
        self.exists("SELECT 1 FROM needs WHERE object = ?", [object])
    }
}

/// Gives an empty database the tables of this format.
pub(crate) fn create(db: &Connection) -> Result<()> {
    Ok(db.execute_batch(&format!(
        "PRAGMA auto_vacuum = INCREMENTAL; BEGIN; {}
         PRAGMA user_version = {FORMAT}; PRAGMA application_id = {APPLICATION}; COMMIT;",
        include_str!("schema.sql")
    ))?)
}

pub(crate) fn read_only(path: &Path) -> Result<Connection> {
    Ok(Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?)
}

/// The two places that state the format.
pub(crate) fn format_of(db: &Connection) -> Result<(u32, u32)> {
    let read = |name| db.pragma_query_value(None, name, |row| row.get(0)).map(i32::cast_unsigned);
    Ok((read("user_version")?, read("application_id")?))
}

fn format_in_header(path: &Path) -> Option<(u32, u32)> {
    let mut header = [0; 72];
    std::io::Read::read_exact(&mut std::fs::File::open(path).ok()?, &mut header).ok()?;
    let number = |at: usize| u32::from_be_bytes(std::array::from_fn(|byte| header[at + byte]));
    header.starts_with(b"SQLite format 3\0").then(|| (number(60), number(68)))
}
