//! The set of entries: opening it, adding to it, reading it and making it durable.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use parking_lot::{Mutex, RwLock};
use rusqlite::params;

use crate::copies::Copies;
use crate::cover::Cover;
use crate::entry::{Unsigned, to_cbor};
use crate::epochs::Epochs;
use crate::objects::{self, Objects};
use crate::opened::Opened;
use crate::rebuild::{self, Rebuilt};
use crate::store::{DATABASE, LOG, Store};
use crate::{
    Entry, EntryId, Error, Identity, Kind, MachineId, Note, ObjectId, Result, Roster, Scope,
};

/// One machine's copy of the vault. Only one process may have it open.
pub struct Vault {
    pub(crate) identity: Arc<Identity>,
    pub(crate) folder: PathBuf,
    pub(crate) objects: Objects,
    pub(crate) copies: Copies,
    pub(crate) store: Mutex<Store>,
    pub(crate) roster: RwLock<Arc<Roster>>,
    pub(crate) epochs: Mutex<Epochs>,
    pub(crate) opened: Mutex<Opened>,
    /// The others are being told that this machine leaves, so its own leaving has no effect here yet.
    pub(crate) is_leaving: AtomicBool,
    /// A stranger's entry was declined, and would not be if its author became a member.
    pub(crate) has_declined: AtomicBool,
    rebuilt: Option<Rebuilt>,
    feed: u64,
    numbers: Mutex<HashMap<Scope, u64>>,
    flushing: Mutex<()>,
    listeners: RwLock<Vec<Listener>>,
}

type Listener = Box<dyn Fn(&Change) + Send + Sync>;

/// What is known of a stored entry without reading it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Summary {
    pub id: EntryId,
    /// The order of arrival on this machine.
    pub seq: i64,
    pub kind: Kind,
    pub machine: MachineId,
    pub scope: Scope,
    pub at: i64,
    /// Stored bytes, objects included.
    pub size: u64,
    /// Its author is trusted with it; an entry that is not live is set aside, kept and without effect.
    pub live: bool,
    /// It stands for several pieces of work, as a repack does.
    pub wide: bool,
}

/// Told to listeners, on the thread that made it and with no lock held.
#[derive(Clone, Debug)]
pub enum Change {
    /// An entry was written here or received.
    Added(Summary),
    /// Every entry up to this `seq` is now on disk.
    Flushed(i64),
    /// The members or the keys that this machine holds have changed.
    Roster,
    /// Entries were lost, erased or set aside, or came into effect: whatever was derived should be compared again.
    Revised,
    /// What this machine offers or accepts grew other than by a new entry: peers should reconcile again.
    Reconcile,
    /// What some holder is known to have has changed.
    Shared,
}

/// What became of a received entry.
#[derive(Clone, Debug, PartialEq)]
pub enum Inserted {
    New(Summary),
    /// It was here already.
    Known(Summary),
    /// Nothing was stored: put these objects, then insert it again.
    Missing(Vec<ObjectId>),
    /// It belongs to a forgotten scope that this machine has erased.
    Erased,
    /// Its author is not trusted with it, and there is no room for more of that sort.
    Declined,
}

impl Vault {
    /// Opens or creates the vault in `folder`, and rebuilds a database that is found damaged.
    /// `feed` must be random, and new for each run.
    pub fn open(folder: &Path, identity: Identity, feed: u64) -> Result<Self> {
        Self::refuse_newer(folder)?;
        std::fs::create_dir_all(folder).map_err(Error::at(folder))?;
        let identity = Arc::new(identity);
        match Self::open_as_it_is(folder, identity.clone(), feed) {
            Err(error) if error.is_of_damaged_database() => {
                rebuild::mark(folder)?;
                // The first try may have used numbers.
                Self::open_as_it_is(folder, identity, !feed)
            }
            opened => opened,
        }
    }

    fn open_as_it_is(folder: &Path, identity: Arc<Identity>, feed: u64) -> Result<Self> {
        rebuild::set_aside_if_marked(folder)?;
        let mut vault = Self {
            roster: RwLock::new(Arc::new(Roster::of(identity.machine(), &[]))),
            identity,
            folder: folder.into(),
            objects: Objects::open(folder)?,
            copies: Copies::open(folder)?,
            store: Mutex::new(Store::open(&folder.join(DATABASE))?),
            is_leaving: AtomicBool::default(),
            has_declined: AtomicBool::default(),
            rebuilt: None,
            epochs: Mutex::default(),
            opened: Mutex::default(),
            feed,
            numbers: Mutex::default(),
            flushing: Mutex::default(),
            listeners: RwLock::default(),
        };
        vault.store.lock().begin_run(feed)?;
        let flushed = vault.flushed();
        vault.store.lock().hold_flushed(&vault.roster(), flushed)?;
        vault.drop_torn()?;
        vault.match_copies()?;
        vault.rebuilt = vault.salvage()?;
        vault.review_roster()?;
        Ok(vault)
    }

    /// How the database was rebuilt on opening, if it was.
    pub fn rebuilt(&self) -> Option<&Rebuilt> {
        self.rebuilt.as_ref()
    }

    /// This machine's keys.
    pub fn identity(&self) -> &Identity {
        &self.identity
    }

    /// This machine.
    pub fn machine(&self) -> MachineId {
        self.identity.machine()
    }

    /// This run of this node.
    pub fn feed(&self) -> u64 {
        self.feed
    }

    /// Calls `listener` with every later change. It must return quickly.
    pub fn listen(&self, listener: impl Fn(&Change) + Send + Sync + 'static) {
        self.listeners.write().push(Box::new(listener));
    }

    /// Adds an entry from another machine. Adding the same one twice changes nothing.
    pub fn insert(&self, entry: &Entry) -> Result<Inserted> {
        if self.declines(entry)? {
            return Ok(Inserted::Declined);
        }
        self.add(entry, true, &[])
    }

    /// Stores an object ahead of the entry that needs it.
    pub fn put_object(&self, bytes: &[u8]) -> Result<ObjectId> {
        self.objects.put(bytes)
    }

    /// An object's bytes, checked against its name.
    pub fn object(&self, id: ObjectId) -> Result<Vec<u8>> {
        self.objects.get(id)
    }

    /// An entry, checked against its name.
    pub fn entry(&self, id: EntryId) -> Result<Entry> {
        self.store.lock().entry(id)
    }

    /// What is known of an entry, if it is here.
    pub fn summary(&self, id: EntryId) -> Result<Option<Summary>> {
        Ok(self.store.lock().summaries("id = ?", [id])?.pop())
    }

    /// The entries of a scope, in order of arrival.
    pub fn in_scope(&self, scope: Scope) -> Result<Vec<Summary>> {
        self.store.lock().summaries("scope = ? ORDER BY seq", [scope])
    }

    /// Every sealed entry that is in effect.
    pub fn live_data(&self) -> Result<Vec<Summary>> {
        self.store.lock().summaries("live AND kind = ?", [Kind::DATA.0])
    }

    /// Every entry up to this `seq` is on disk.
    pub fn flushed(&self) -> i64 {
        self.store.lock().flushed
    }

    /// Makes every entry added so far survive a power cut. Does no I/O if they already would.
    pub fn flush(&self) -> Result<()> {
        let _one_at_a_time = self.flushing.lock();
        let (last, objects) = {
            let store = self.store.lock();
            let last: Option<i64> =
                store.db.query_row("SELECT max(seq) FROM entries", [], |row| row.get(0))?;
            let Some(last) = last.filter(|&last| last > store.flushed) else { return Ok(()) };
            (
                last,
                store.column("SELECT DISTINCT object FROM needs WHERE seq > ?", [store.flushed])?,
            )
        };
        self.objects.flush(&objects)?;
        self.store.lock().db.prepare_cached("UPDATE flushed SET seq = ?")?.execute([last])?;
        self.sync_log()?;
        let mut store = self.store.lock();
        store.hold_flushed(&self.roster(), last)?;
        let roster = "+scope = ? AND seq > ? AND seq <= ?";
        for entry in store.summaries(roster, params![Scope::ROSTER, store.flushed, last])? {
            self.copies.keep(&store, entry.id);
        }
        store.flushed = last;
        drop(store);
        drop(_one_at_a_time);
        self.tell(&Change::Flushed(last));
        Ok(())
    }

    /// Flushes, and folds the log into the database so that the next start need not read it.
    pub fn close(&self) -> Result<()> {
        self.flush()?;
        Ok(self.store.lock().db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?)
    }

    /// Gives back the memory that caches hold.
    pub fn shrink(&self) -> Result<()> {
        crate::seal::release();
        *self.opened.lock() = Opened::default();
        Ok(self.store.lock().db.execute_batch("PRAGMA shrink_memory")?)
    }

    /// Makes notes and withholding durable. It works on the log from outside, so writers are not held up.
    pub fn sync_log(&self) -> Result<()> {
        objects::sync(&self.folder.join(LOG))
    }

    /// A number that this feed has not used in the scope.
    pub(crate) fn next_number(&self, scope: Scope) -> Cover {
        let mut numbers = self.numbers.lock();
        let number = numbers.entry(scope).or_default();
        *number += 1;
        Cover::one(self.feed, *number)
    }

    /// Adds an entry of this machine's.
    pub(crate) fn write(&self, entry: &Entry, notes: &[Note]) -> Result<Summary> {
        match self.add(entry, false, notes)? {
            Inserted::New(summary) | Inserted::Known(summary) => Ok(summary),
            Inserted::Missing(objects) => Err(Error::DamagedObject(objects[0])),
            Inserted::Erased | Inserted::Declined => Err(Error::BadEntry("its scope was erased")),
        }
    }

    /// Signs and adds an entry whose body anyone can read.
    pub(crate) fn write_clear(
        &self,
        kind: Kind,
        scope: Scope,
        body: &impl serde::Serialize,
    ) -> Result<Summary> {
        self.write(&self.clear(kind, scope, body).sign(&self.identity)?, &[])
    }

    pub(crate) fn clear(&self, kind: Kind, scope: Scope, body: &impl serde::Serialize) -> Unsigned {
        let (cover, body) = (self.next_number(scope), to_cbor(body));
        Unsigned { kind, scope, at: 0, objects: Vec::new(), cover, epoch: None, body }
    }

    pub(crate) fn tell(&self, change: &Change) {
        self.listeners.read_recursive().iter().for_each(|listener| listener(change));
    }

    fn add(&self, entry: &Entry, shared: bool, notes: &[Note]) -> Result<Inserted> {
        let inserted = self.put(entry, shared, notes)?;
        if matches!(inserted, Inserted::New(_)) && entry.scope == Scope::ROSTER {
            match entry.kind {
                Kind::GRANT => self.review_grant(entry)?,
                _ => self.review_roster()?,
            }
        }
        Ok(inserted)
    }

    /// Stores an entry, and leaves it to the caller to work out the members again.
    pub(crate) fn put(&self, entry: &Entry, shared: bool, notes: &[Note]) -> Result<Inserted> {
        // A file that no entry vouches for may have been torn by a power cut.
        let mut missing = Vec::new();
        for &object in &entry.objects {
            if !self.store.lock().is_needed(object)? && !self.objects.claim(object) {
                missing.push(object);
            }
        }

        let store = self.store.lock();
        if let Some(known) = store.summaries("id = ?", [entry.id])?.pop() {
            return Ok(Inserted::Known(known));
        }
        let live = self.roster.read().trusts(entry.machine, entry.kind, entry.id);
        let erased = store.is_erased(entry.scope)? && entry.kind == Kind::DATA;
        if erased && store.is_forgotten_with(entry.scope, &entry.cover)? {
            return Ok(Inserted::Erased);
        }
        // Objects are removed only under this lock, so those that are here now will stay.
        let mut size = entry.bytes().len() as u64;
        for &object in &entry.objects {
            match self.objects.len(object) {
                Some(len) => size += len,
                None => missing.push(object),
            }
        }
        if !missing.is_empty() {
            missing.sort_unstable();
            missing.dedup();
            return Ok(Inserted::Missing(missing));
        }

        let Entry { id, kind, machine, scope, at, .. } = *entry;
        let wide = entry.cover.is_wide();
        let shared = match kind == Kind::DATA && (shared || wide) {
            true => store.is_elsewhere(&self.roster(), (scope, machine), &entry.cover)?,
            false => shared,
        };
        let transaction = store.db.unchecked_transaction()?;
        let seq = store
            .db
            .prepare_cached("INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?
            .insert(params![
                id,
                kind.0,
                machine,
                scope,
                at,
                size,
                to_cbor(&entry.cover),
                wide,
                live,
                shared
            ])?;
        store.run("INSERT INTO bytes VALUES (?, ?)", params![seq, &entry.bytes()[..]])?;
        for object in &entry.objects {
            store.run("INSERT OR IGNORE INTO needs VALUES (?, ?)", params![seq, object])?;
        }
        store.link_superseded(seq, entry)?;
        store.put_notes(notes)?;
        let revived = erased && live;
        if revived {
            store.run("UPDATE scopes SET erased = 0 WHERE scope = ?", [scope])?;
        }
        transaction.commit()?;
        drop(store);

        let summary = Summary { id, seq, kind, machine, scope, at, size, live, wide };
        self.tell(&Change::Added(summary));
        if revived {
            self.tell(&Change::Reconcile);
        }
        Ok(Inserted::New(summary))
    }

    /// Deletes entries, and the objects that only they needed.
    pub(crate) fn delete(&self, store: &Store, seqs: &[i64]) -> Result<()> {
        let mut objects: Vec<ObjectId> = Vec::new();
        let transaction = store.db.unchecked_transaction()?;
        for seq in seqs {
            objects
                .extend(store.column::<ObjectId>("SELECT object FROM needs WHERE seq = ?", [seq])?);
            store.run("DELETE FROM entries WHERE seq = ?", [seq])?;
        }
        let mut unneeded = Vec::new();
        for object in objects {
            if !store.is_needed(object)? {
                store.run("DELETE FROM pieces WHERE object = ?", [object])?;
                unneeded.push(object);
            }
        }
        transaction.commit()?;
        *self.opened.lock() = Opened::default();
        if !unneeded.is_empty() {
            // Otherwise a power cut could bring an entry back without its objects.
            self.sync_log()?;
            unneeded.into_iter().for_each(|object| self.objects.remove(object));
        }
        let mut vacuum = store.db.prepare_cached("PRAGMA incremental_vacuum")?;
        let mut steps = vacuum.query([])?;
        while steps.next()?.is_some() {}
        Ok(())
    }
}
