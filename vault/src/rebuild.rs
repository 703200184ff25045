//! Finding that the database itself is damaged, and building a new one from what can be read.
//!
//! Entries are signed, so whatever is taken over is right; peers give back the rest. Each step can
//! be cut short and is then done again.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, params};

use crate::entry::to_cbor;
use crate::store::{self, DATABASE, LOG};
use crate::{Entry, Error, Inserted, ObjectId, Result, Scope, Vault, local};

/// A file whose presence has the next start rebuild.
const MARK: &str = "rebuild";
/// The old database while it is read.
const DAMAGED: &str = "damaged.db";
/// The old database afterwards, if part of it could not be read.
const UNREAD: &str = "unread.db";
/// How many rows are looked for in vain before the rest is given up.
const MAX_MISSES: u32 = 1 << 20;

/// What came of a rebuild.
#[derive(Clone, Debug)]
pub struct Rebuilt {
    /// Where the old database is kept, if it may hold entries that the new one lacks.
    pub unread: Option<PathBuf>,
}

impl Vault {
    /// Whether the database is whole and says of each entry what the entry does. If not, the next
    /// start rebuilds it.
    pub(crate) fn inspect(&self) -> Result<bool> {
        let path = self.folder.join(DATABASE);
        // A connection of its own reads the disk rather than a cache, and holds nobody up.
        let inspected = || Ok(path.exists() && self.is_sound(&store::read_only(&path)?)?);
        match inspected() {
            Ok(true) => Ok(true),
            Err(error) if !Error::is_of_damaged_database(&error) => Err(error),
            _ => mark(&self.folder).map(|()| false),
        }
    }

    /// Takes over what can be read of a database that was set aside.
    pub(crate) fn salvage(&self) -> Result<Option<Rebuilt>> {
        let path = self.folder.join(DAMAGED);
        if !path.exists() {
            return Ok(None);
        }
        self.review_roster()?;
        let is_whole = match readable(&path)? {
            Some(old) => self.take_over(&old)?,
            None => false,
        };
        self.flush()?;
        self.sync_log()?;
        let unread = (!is_whole).then(|| self.folder.join(UNREAD));
        for end in ["-wal", "-shm", ""] {
            let (old, kept) = (format!("{DAMAGED}{end}"), format!("{UNREAD}{end}"));
            dispose(&self.folder.join(old), (!is_whole).then(|| self.folder.join(kept)))?;
        }
        Ok(Some(Rebuilt { unread }))
    }

    /// Deletes the old database that a rebuild kept, which may hold what has been erased since.
    pub(crate) fn drop_unread(&self) -> Result<()> {
        let ends = ["-wal", "-shm", ""].map(|end| self.folder.join(format!("{UNREAD}{end}")));
        ends.iter().try_for_each(|path| dispose(path, None))
    }

    fn is_sound(&self, db: &Connection) -> Result<bool> {
        let (_one_moment, new) = (db.unchecked_transaction()?, Connection::open_in_memory()?);
        store::create(&new)?;
        let verdict: String = db.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
        let strays = "SELECT 1 FROM pragma_foreign_key_check
                      UNION ALL SELECT 1 FROM flushed WHERE max(seq, held) > (
                          SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'entries')";
        if verdict != "ok"
            || (store::format_of(db)?, schema(db)?) != (store::format_of(&new)?, schema(&new)?)
            || db.prepare(strays)?.exists([])?
        {
            return Ok(false);
        }

        let mut needs = db.prepare("SELECT object FROM needs WHERE seq = ?")?;
        let mut says = db.prepare(
            "SELECT 1 FROM entries WHERE (seq, kind, machine, scope, at, cover, wide) = (?, ?, ?, ?, ?, ?, ?)
             AND (live OR machine != ?)",
        )?;
        let mut all = db.prepare("SELECT seq, id, bytes FROM entries JOIN bytes USING (seq)")?;
        let mut rows = all.query([])?;
        while let Some(row) = rows.next()? {
            let (seq, id, bytes): (i64, _, Vec<u8>) = row.try_into()?;
            // Damaged bytes are mended from a peer, with no rebuild.
            let Some(entry) = Entry::decode(bytes.into()).ok().filter(|it| it.id == id) else {
                continue;
            };
            let Entry { kind, machine, scope, at, cover, objects, .. } = entry;
            let (wide, cover) = (cover.is_wide(), to_cbor(&cover));
            let needed: BTreeSet<ObjectId> =
                needs.query_map([seq], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?;
            if !says.exists(params![
                seq,
                kind.0,
                machine,
                scope,
                at,
                cover,
                wide,
                self.machine()
            ])? || needed != BTreeSet::from_iter(objects)
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Says whether every entry was taken over.
    fn take_over(&self, old: &Connection) -> Result<bool> {
        let flags = "SELECT scope, withheld, sent, erased FROM scopes";
        for flags in rows::<(Scope, bool, bool, bool)>(old, flags) {
            let sql = "INSERT INTO scopes (scope, withheld, sent, erased) VALUES (?, ?, ?, ?)
                       ON CONFLICT DO UPDATE SET sent = ?3, erased = ?4";
            self.store.lock().run(sql, flags)?;
        }
        // A tagged note tells of entries, which may be among the lost.
        let notes = rows(old, "SELECT key, scope, tag, value FROM notes WHERE tag IS NULL");
        self.put_notes(&Vec::from_iter(notes.into_iter().filter_map(local::checked)))?;

        let Ok(mut query) = old.prepare("SELECT seq, bytes FROM bytes WHERE seq > ?") else {
            return Ok(false);
        };
        let last =
            rows(old, "SELECT seq FROM sqlite_sequence").pop().map_or(i64::MAX, |(seq,)| seq);
        let (mut after, mut misses, mut taken) = (0_i64, 0, BTreeSet::new());
        'scan: while misses == 0 || misses < MAX_MISSES && after < last {
            let mut found = query.query([after])?;
            while let Ok(row) = found.next() {
                let Some(row) = row else { break 'scan };
                // A damaged page can lead back to rows that have been read.
                after = after.max(row.get(0).unwrap_or(after));
                let entry =
                    row.get::<_, Vec<u8>>(1).ok().and_then(|it| Entry::decode(it.into()).ok());
                let new = entry.filter(|entry| !taken.contains(&entry.id));
                let Some(entry) = new.and_then(|it| Entry::verify(it.bytes().clone()).ok()) else {
                    continue;
                };
                let put = self.put(&entry, !self.is_withheld(entry.scope)?, &[])?;
                taken.extend((!matches!(put, Inserted::Missing(_))).then_some(entry.id));
            }
            // The scan has met a damaged page, and goes on behind it.
            (after, misses) = (after.saturating_add(1), misses + 1);
        }
        let counts =
            ["entries", "bytes"].map(|it| rows(old, &format!("SELECT count(*) FROM {it}")));
        Ok(misses == 0 && counts.concat().iter().all(|&(count,): &(usize,)| count <= taken.len()))
    }
}

/// Has the next start rebuild the database.
pub(crate) fn mark(folder: &Path) -> Result<()> {
    let path = folder.join(MARK);
    fs::write(&path, "").map_err(Error::at(&path))
}

pub(crate) fn set_aside_if_marked(folder: &Path) -> Result<()> {
    if !folder.join(MARK).exists() {
        return Ok(());
    }
    // If an earlier one waits to be read, the present one holds only a part of that.
    let is_first = !folder.join(DAMAGED).exists();
    dispose(&folder.join(format!("{DATABASE}-shm")), None)?;
    for (name, aside) in [(LOG, format!("{DAMAGED}-wal")), (DATABASE, DAMAGED.into())] {
        dispose(&folder.join(name), is_first.then(|| folder.join(aside)))?;
    }
    dispose(&folder.join(MARK), None)?;
    crate::objects::sync(folder)
}

/// Opens a damaged database. If its header or schema is what is damaged, it gets those of a new
/// one, whose tables begin on the same pages.
fn readable(path: &Path) -> Result<Option<Connection>> {
    let new =
        tempfile::NamedTempFile::new_in(path.with_file_name("tmp")).map_err(Error::at(path))?;
    let model = Connection::open(new.path())?;
    store::create(&model)?;
    let wanted = schema(&model)?;
    let open = || Connection::open(path).ok().filter(|db| schema(db).is_ok_and(|it| it == wanted));
    if let Some(db) = open().filter(|db| roots(db) == roots(&model)) {
        return Ok(Some(db));
    }
    let size: usize = model.pragma_query_value(None, "page_size", |row| row.get(0))?;
    let graft = || {
        let (mut pages, file) = (fs::read(new.path())?, File::options().write(true).open(path)?);
        // With no length in the header, SQLite goes by the file's.
        pages[28..32].fill(0);
        for (number, page) in (1..).zip(pages.chunks(size)) {
            // The second page tells where others belong.
            if number != 2 && !roots(&model).contains(&(number,)) {
                file.write_all_at(page, (number - 1) * size as u64)?;
            }
        }
        Ok(())
    };
    graft().map_err(Error::at(path))?;
    Ok(open())
}

fn schema(db: &Connection) -> Result<Vec<(String, Option<String>)>> {
    let mut query = db.prepare("SELECT name, sql FROM sqlite_schema ORDER BY name")?;
    Ok(query.query_map([], |row| row.try_into())?.collect::<rusqlite::Result<_>>()?)
}

fn roots(db: &Connection) -> Vec<(u64,)> {
    rows(db, "SELECT rootpage FROM sqlite_schema ORDER BY name")
}

/// As many rows as can be read.
fn rows<T>(db: &Connection, sql: &str) -> Vec<T>
where
    T: for<'a> TryFrom<&'a rusqlite::Row<'a>, Error = rusqlite::Error>,
{
    let read = || {
        let mut query = db.prepare(sql).ok()?;
        Some(query.query_map([], |row| row.try_into()).ok()?.flatten().collect())
    };
    read().unwrap_or_default()
}

/// Moves a file, or with no destination deletes it. It need not be there.
fn dispose(path: &Path, to: Option<PathBuf>) -> Result<()> {
    match to.map_or_else(|| fs::remove_file(path), |to| fs::rename(path, to)) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(Error::at(path)(error)),
        _ => Ok(()),
    }
}
