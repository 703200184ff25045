//! What only this machine knows about its entries: which stay here, which are safe elsewhere, and its own notes.

use rusqlite::params;

use crate::store::Store;
use crate::{Change, Entry, EntryId, Kind, Result, Scope, Summary, Vault};

/// A value that this machine keeps beside a scope. It is stored in the clear.
#[derive(Clone, Debug, PartialEq)]
pub struct Note {
    pub key: [u8; 16],
    pub scope: Scope,
    /// Groups notes that tell of entries. A tagged note is dropped if its scope loses an entry.
    pub tag: Option<[u8; 16]>,
    pub value: Vec<u8>,
}

/// An entry that no other machine has counts as this one's, though it was written under an earlier identity.
/// Forgets and their receipts follow whatever had left before the scope was withheld.
pub(crate) const OFFERED: &str =
    "NOT ((machine = ?1 OR NOT shared) AND scope IN (SELECT scope FROM scopes WHERE withheld)
          AND NOT (kind IN (5, 16) AND scope IN (SELECT scope FROM scopes WHERE withheld AND sent)))";

impl Vault {
    /// Sets whether this machine's own entries in a scope stay here. It holds for entries not yet written too.
    pub fn withhold(&self, scope: Scope, withheld: bool) -> Result<()> {
        if self.is_withheld(scope)? == withheld {
            return Ok(());
        }
        // A start withholds whatever either of the two does.
        self.copies.withhold(scope, withheld)?;
        self.store.lock().withhold(scope, withheld)?;
        if !withheld {
            self.restate(scope)?;
            self.tell(&Change::Reconcile);
        }
        Ok(())
    }

    /// Whether this machine's own entries in a scope stay here.
    pub fn is_withheld(&self, scope: Scope) -> Result<bool> {
        self.store.lock().is_withheld(scope)
    }

    /// Records that an entry is about to leave this machine.
    pub fn mark_sent(&self, entry: &Entry) -> Result<()> {
        if entry.machine == self.machine() {
            self.store.lock().mark_sent(entry.scope)
        } else {
            Ok(())
        }
    }

    /// Whether any of this machine's entries in a scope has ever left it.
    pub fn was_sent(&self, scope: Scope) -> Result<bool> {
        self.store.lock().exists("SELECT 1 FROM scopes WHERE scope = ? AND sent", [scope])
    }

    /// Every entry that peers may know of.
    pub fn offered(&self) -> Result<Vec<Summary>> {
        self.store.lock().summaries(OFFERED, [self.machine()])
    }

    /// Whether a scope has data that would be lost with this machine; with `part`, among those entries.
    pub fn is_only_here(&self, scope: Scope, part: Option<&[EntryId]>) -> Result<bool> {
        let store = self.store.lock();
        let Some(ids) = part else {
            let sql = "SELECT 1 FROM entries WHERE scope = ? AND NOT shared AND kind = ?";
            return store.exists(sql, params![scope, Kind::DATA.0]);
        };
        let sql = "SELECT 1 FROM entries WHERE id = ? AND NOT shared";
        ids.iter().try_fold(false, |any, id| Ok(any || store.exists(sql, [id])?))
    }

    /// The bytes that each scope's entries and objects take.
    pub fn sizes(&self) -> Result<std::collections::HashMap<Scope, u64>> {
        let store = self.store.lock();
        let mut query = store.db.prepare("SELECT scope, sum(size) FROM entries GROUP BY scope")?;
        Ok(query.query_map([], |row| row.try_into())?.collect::<rusqlite::Result<_>>()?)
    }

    /// The scopes with offered data that no other machine is known to have.
    pub fn unshared(&self) -> Result<Vec<Scope>> {
        let sql = format!(
            "SELECT DISTINCT scope FROM entries WHERE NOT shared AND kind = ?2 AND {OFFERED}"
        );
        self.store.lock().column(&sql, params![self.machine(), Kind::DATA.0])
    }

    /// The note with this key.
    pub fn note(&self, key: [u8; 16]) -> Result<Option<Note>> {
        Ok(self.store.lock().notes("key = ?", [key])?.pop())
    }

    /// A scope's notes that have one tag.
    pub fn notes(&self, scope: Scope, tag: [u8; 16]) -> Result<Vec<Note>> {
        self.store.lock().notes("scope = ? AND tag = ?", [scope.0, tag])
    }

    /// Sets notes apart from any entry.
    pub fn put_notes(&self, notes: &[Note]) -> Result<()> {
        let store = self.store.lock();
        let transaction = store.db.unchecked_transaction()?;
        store.put_notes(notes)?;
        Ok(transaction.commit()?)
    }
}

impl Store {
    pub fn is_withheld(&self, scope: Scope) -> Result<bool> {
        self.exists("SELECT 1 FROM scopes WHERE scope = ? AND withheld", [scope])
    }

    pub fn withhold(&self, scope: Scope, withheld: bool) -> Result<()> {
        let sql = "INSERT INTO scopes (scope, withheld) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET withheld = ?2";
        self.run(sql, params![scope, withheld]).map(drop)
    }

    pub fn mark_sent(&self, scope: Scope) -> Result<()> {
        if !self.exists("SELECT 1 FROM scopes WHERE scope = ? AND sent", [scope])? {
            self.run(
                "INSERT INTO scopes (scope, sent) VALUES (?, 1) ON CONFLICT DO UPDATE SET sent = 1",
                [scope],
            )?;
        }
        Ok(())
    }

    pub fn put_notes(&self, notes: &[Note]) -> Result<()> {
        for note @ Note { key, scope, tag, value } in notes {
            let value = [&value[..], &note.checksum()].concat();
            let sql = "INSERT INTO notes VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET scope = ?2, tag = ?3, value = ?4";
            self.run(sql, params![key, scope, tag, value])?;
        }
        Ok(())
    }

    fn notes(&self, condition: &str, values: impl rusqlite::Params) -> Result<Vec<Note>> {
        let mut query = self.db.prepare_cached(&format!(
            "SELECT key, scope, tag, value FROM notes WHERE {condition}"
        ))?;
        let rows = query.query_map(values, |row| row.try_into())?;
        Ok(rows.collect::<rusqlite::Result<Vec<_>>>()?.into_iter().filter_map(checked).collect())
    }
}

impl Note {
    fn checksum(&self) -> [u8; 8] {
        let Self { key, scope, tag, value } = self;
        let hash = blake3::hash(&[&key[..], &scope.0, &tag.unwrap_or_default(), value].concat());
        std::array::from_fn(|at| hash.as_bytes()[at])
    }
}

/// The note in a row. A damaged one counts as none, since what is written goes by it.
pub(crate) fn checked(
    (key, scope, tag, stored): ([u8; 16], Scope, Option<[u8; 16]>, Vec<u8>),
) -> Option<Note> {
    let (value, checksum) = stored.split_last_chunk()?;
    Some(Note { key, scope, tag, value: value.into() }).filter(|note| note.checksum() == *checksum)
}
