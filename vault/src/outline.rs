//! Describing an entry to a peer, and judging from such a description whether to fetch it.

use rusqlite::{OptionalExtension, params};
use serde::{Deserialize, Serialize};

use crate::cover::Cover;
use crate::entry::from_cbor;
use crate::local::OFFERED;
use crate::{Entry, EntryId, Kind, MachineId, ObjectId, Result, Scope, Summary, Vault};

/// An entry's clear header. It is unsigned, so it decides only whether the entry is fetched.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    pub id: EntryId,
    pub scope: Scope,
    /// Sorted.
    pub objects: Vec<ObjectId>,
    kind: u16,
    machine: MachineId,
    cover: Cover,
    /// The holder keeps it beside an entry that supersedes it, perhaps having found that one wanting.
    kept: bool,
}

/// What this machine lacks of an outlined entry.
#[derive(Clone, Debug, PartialEq)]
pub enum Lack {
    /// It is here, though perhaps not yet on disk.
    Nothing,
    /// It is not here, and is erased or superseded by an entry that is.
    Needless,
    /// The entry itself, and these of its objects.
    Entry(Vec<ObjectId>),
}

/// The little that reconciling needs to know of an offered entry.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Listed {
    pub id: EntryId,
    pub seq: i64,
    pub scope: Scope,
    pub at: i64,
}

impl Outline {
    /// The author that it names.
    pub fn machine(&self) -> MachineId {
        self.machine
    }

    /// Whether it is of sealed data.
    pub fn is_data(&self) -> bool {
        Kind(self.kind) == Kind::DATA
    }

    /// Whether it tells the truth about an entry.
    pub fn is_of(&self, entry: &Entry) -> bool {
        let objects = std::collections::BTreeSet::from_iter(&entry.objects);
        (self.id, self.scope, self.kind, self.machine)
            == (entry.id, entry.scope, entry.kind.0, entry.machine)
            && self.cover == entry.cover
            && self.objects.iter().eq(objects)
    }

    /// Whether its entry stands for the other's.
    pub fn supersedes(&self, other: &Self) -> bool {
        (self.scope, self.kind, self.machine) == (other.scope, other.kind, other.machine)
            && self.cover.supersedes(&other.cover)
    }

    /// The same, without its holder's word that it is worth having beside what supersedes it.
    pub fn unkept(&self) -> Self {
        Self { kept: false, ..self.clone() }
    }
}

impl Vault {
    /// The entries that peers may know of and that came after a `seq`.
    pub fn offered_since(&self, seq: i64) -> Result<Vec<Summary>> {
        self.store
            .lock()
            .summaries(&format!("{OFFERED} AND seq > ?2"), params![self.machine(), seq])
    }

    /// Whether some entry here needs an object.
    pub fn needs(&self, object: ObjectId) -> Result<bool> {
        self.store.lock().is_needed(object)
    }

    /// Every entry that peers may know of, in half the memory that [`Vault::offered`] takes.
    pub fn listing(&self) -> Result<Vec<Listed>> {
        let store = self.store.lock();
        let count = store.db.query_row("SELECT count(*) FROM entries", [], |row| row.get(0))?;
        let mut listing = Vec::with_capacity(count);
        let sql = format!("SELECT id, seq, scope, at FROM entries WHERE {OFFERED}");
        let mut query = store.db.prepare_cached(&sql)?;
        let mut rows = query.query([self.machine()])?;
        while let Some(row) = rows.next()? {
            let (id, seq, scope, at) = row.try_into()?;
            listing.push(Listed { id, seq, scope, at });
        }
        Ok(listing)
    }

    /// The `seq` of every entry that no other machine is known to have, in no order.
    pub fn unshared_seqs(&self) -> Result<Vec<i64>> {
        self.store.lock().column("SELECT seq FROM entries WHERE NOT shared", [])
    }

    /// Whether an entry is here and peers may know of it.
    pub fn offers(&self, id: EntryId) -> Result<bool> {
        let sql = format!("SELECT 1 FROM entries WHERE id = ?2 AND {OFFERED}");
        self.store.lock().exists(&sql, params![self.machine(), id])
    }

    /// The outline of an entry, if it is here and peers may know of it.
    pub fn outline(&self, id: EntryId) -> Result<Option<Outline>> {
        let store = self.store.lock();
        let sql = format!(
            "SELECT seq, scope, kind, machine, cover, EXISTS (SELECT 1 FROM superseded WHERE old = seq)
             FROM entries WHERE id = ?2 AND {OFFERED}"
        );
        let row: Option<(i64, _, _, _, Vec<u8>, _)> = store
            .db
            .prepare_cached(&sql)?
            .query_row(params![self.machine(), id], |row| row.try_into())
            .optional()?;
        let Some((seq, scope, kind, machine, cover, kept)) = row else { return Ok(None) };
        let objects =
            store.column("SELECT object FROM needs WHERE seq = ? ORDER BY object", [seq])?;
        let cover = from_cbor(&cover).unwrap_or_default();
        Ok(Some(Outline { id, scope, objects, kind, machine, cover, kept }))
    }

    /// What would have to be fetched for an entry to be here.
    pub fn lack(&self, outline: &Outline) -> Result<Lack> {
        let Outline { id, scope, objects, kind, machine, cover, kept } = outline;
        let store = self.store.lock();
        if store.exists("SELECT 1 FROM entries WHERE id = ?", [id])? {
            return Ok(Lack::Nothing);
        }
        if Kind(*kind) == Kind::DATA && *scope != Scope::ROSTER && !cover.is_empty() {
            let lane = "scope = ? AND wide = 1 AND machine = ? AND kind = ? AND live";
            let wide = store.covers(lane, params![scope, machine, kind])?;
            if !kept && wide.iter().any(|(_, wide)| wide.supersedes(cover))
                || store.is_erased(*scope)? && store.is_forgotten_with(*scope, cover)?
            {
                return Ok(Lack::Needless);
            }
        }
        drop(store);
        let absent = objects.iter().filter(|&&object| self.objects.len(object).is_none());
        Ok(Lack::Entry(absent.copied().collect()))
    }
}
