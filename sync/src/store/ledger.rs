//! This machine's record of what is in a store's packs, so that each index is fetched once.
//! It is only a cache: one that is lost or damaged is made again from the store.

use std::collections::BTreeMap;
use std::path::Path;

use pan_vault::{Outline, Scope};
use rusqlite::{Connection, Params, params};

use super::Result;
use super::pack::{Item, Name};

const SCHEMA: &str = "
    PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON;
    PRAGMA cache_size = -256; PRAGMA journal_size_limit = 1048576;
    CREATE TABLE IF NOT EXISTS packs (key INTEGER PRIMARY KEY AUTOINCREMENT, file TEXT NOT NULL UNIQUE,
        size INTEGER NOT NULL, modified INTEGER, legible INTEGER NOT NULL);
    CREATE TABLE IF NOT EXISTS slots (pack INTEGER NOT NULL REFERENCES packs ON DELETE CASCADE,
        offset INTEGER NOT NULL, id BLOB NOT NULL, scope BLOB NOT NULL, item BLOB NOT NULL,
        good INTEGER NOT NULL, PRIMARY KEY (pack, offset)) WITHOUT ROWID;
    CREATE INDEX IF NOT EXISTS slots_by_id ON slots (id, good);
    CREATE INDEX IF NOT EXISTS slots_by_scope ON slots (scope);";

pub struct Ledger {
    db: Connection,
    pub packs: BTreeMap<Key, Pack>,
}

/// A pack's number in one ledger.
pub type Key = i64;

#[derive(Clone)]
pub struct Pack {
    pub name: Name,
    /// As it was listed, which is less than the name says while the file is arriving.
    pub size: u64,
    /// None until a pack written here has been listed.
    pub modified: Option<i64>,
    /// Its index could be read.
    pub legible: bool,
}

/// Where one copy of an item lies.
#[derive(Clone)]
pub struct Slot {
    pub pack: Key,
    pub offset: u64,
    pub item: Item,
    /// Nothing is known to be wrong with its bytes.
    pub good: bool,
}

impl Ledger {
    /// Opens the ledger at a path, or makes one that lasts only as long as the value.
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path else { return Self::load(Connection::open("")?) };
        Connection::open(path).map_err(Into::into).and_then(Self::load).or_else(|_| {
            Self::delete(path);
            Self::load(Connection::open(path)?)
        })
    }

    /// Removes a ledger that is not open.
    pub fn delete(path: &Path) {
        for suffix in ["", "-wal", "-shm"] {
            let mut file = path.as_os_str().to_owned();
            file.push(suffix);
            // Whatever stays is opened as a ledger or found damaged again.
            let _ = std::fs::remove_file(file);
        }
    }

    /// Records a pack, in place of what was known of its file.
    pub fn record(&mut self, pack: Pack, slots: &[(u64, Item, bool)]) -> Result<Key> {
        let transaction = self.db.unchecked_transaction()?;
        transaction.execute("DELETE FROM packs WHERE file = ?", [&pack.name.file])?;
        let row = params![pack.name.file, pack.size, pack.modified, pack.legible];
        let key =
            transaction.prepare("INSERT INTO packs VALUES (NULL, ?, ?, ?, ?)")?.insert(row)?;
        let mut insert =
            self.db.prepare_cached("INSERT OR IGNORE INTO slots VALUES (?, ?, ?, ?, ?, ?)")?;
        for (offset, item, good) in slots {
            let mut bytes = Vec::new();
            ciborium::into_writer(item, &mut bytes).map_err(std::io::Error::other)?;
            insert.execute(params![key, offset, item.id(), item.scope(), bytes, good])?;
        }
        transaction.commit()?;
        self.packs.retain(|_, other| other.name != pack.name);
        self.packs.insert(key, pack);
        Ok(key)
    }

    pub fn set_modified(&mut self, key: Key, modified: i64) -> Result<()> {
        self.db.execute("UPDATE packs SET modified = ? WHERE key = ?", [modified, key])?;
        self.packs.entry(key).and_modify(|pack| pack.modified = Some(modified));
        Ok(())
    }

    pub fn condemn(&self, slot: &Slot) -> Result<()> {
        let sql = "UPDATE slots SET good = 0 WHERE pack = ? AND offset = ?";
        self.db.execute(sql, params![slot.pack, slot.offset])?;
        Ok(())
    }

    pub fn forget(&mut self, key: Key) -> Result<()> {
        self.db.execute("DELETE FROM packs WHERE key = ?", [key])?;
        self.packs.remove(&key);
        Ok(())
    }

    pub fn in_pack(&self, key: Key) -> Result<Vec<Slot>> {
        self.slots("pack = ?", [key])
    }

    pub fn in_scope(&self, scope: Scope) -> Result<Vec<Slot>> {
        self.slots("scope = ?", [scope])
    }

    /// The good copies of an entry or object.
    pub fn copies(&self, id: [u8; 32]) -> Result<Vec<Slot>> {
        self.slots("id = ? AND good = 1", [id])
    }

    pub fn has(&self, id: [u8; 32]) -> Result<bool> {
        Ok(self.db.prepare_cached("SELECT 1 FROM slots WHERE id = ? AND good = 1")?.exists([id])?)
    }

    /// Whether an entry is there with all its objects.
    pub fn is_whole(&self, outline: &Outline) -> Result<bool> {
        for id in outline.objects.iter().map(|object| object.0).chain([outline.id.0]) {
            if !self.has(id)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub fn shrink(&self) -> Result<()> {
        Ok(self.db.execute_batch("PRAGMA shrink_memory")?)
    }

    fn load(db: Connection) -> Result<Self> {
        db.execute_batch(SCHEMA)?;
        let mut packs = BTreeMap::new();
        let mut query = db.prepare("SELECT key, file, size, modified, legible FROM packs")?;
        for row in query.query_map([], |row| row.try_into())? {
            let (key, file, size, modified, legible): (_, String, _, _, _) = row?;
            packs.extend(
                Name::parse(&file).map(|name| (key, Pack { name, size, modified, legible })),
            );
        }
        drop(query);
        Ok(Self { db, packs })
    }

    fn slots(&self, condition: &str, values: impl Params) -> Result<Vec<Slot>> {
        let sql = format!("SELECT pack, offset, item, good FROM slots WHERE {condition}");
        let mut query = self.db.prepare_cached(&sql)?;
        let slots = query.query_map(values, |row| {
            let item = ciborium::from_reader(row.get_ref(2)?.as_blob()?);
            let item = item.or(Err(rusqlite::Error::InvalidColumnIndex(2)))?;
            Ok(Slot { pack: row.get(0)?, offset: row.get(1)?, item, good: row.get(3)? })
        })?;
        Ok(slots.collect::<rusqlite::Result<_>>()?)
    }
}
