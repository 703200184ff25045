//! Dropping entries that a later one of the same machine, scope and kind stands for.
//!
//! The vault only finds them. The holder drops them, once it is satisfied with the new entry.

use std::collections::HashSet;

use rusqlite::params;

use crate::store::Store;
use crate::{Entry, EntryId, Result, Scope, Summary, Vault};

impl Vault {
    /// The live, flushed entries that supersede others still here, each with those others.
    pub fn superseding(&self) -> Result<Vec<(Summary, Vec<Summary>)>> {
        let store = self.store.lock();
        let condition =
            "seq IN (SELECT new FROM superseded) AND live AND seq <= ? ORDER BY seq DESC";
        let with_old = |new: Summary| {
            let old = store.summaries(
                "seq IN (SELECT old FROM superseded WHERE new = ?) ORDER BY seq",
                [new.seq],
            )?;
            Ok((new, old))
        };
        store.summaries(condition, [store.flushed])?.into_iter().map(with_old).collect()
    }

    /// Drops those of `old` that `new` supersedes, provided that `new` is live and on disk.
    pub fn supersede(&self, new: EntryId, old: &[Summary]) -> Result<()> {
        let store = self.store.lock();
        let found =
            store.covers("id = ? AND live AND seq <= ?", params![new, store.flushed])?.pop();
        let Some((seq, whole)) = found else { return Ok(()) };
        let approved: HashSet<_> = old.iter().map(|old| old.seq).collect();
        // A damaged link must not cost an entry, so the two are compared again.
        let linked = "seq IN (SELECT old FROM superseded WHERE new = ?1)
                      AND (+scope, +machine, +kind) = (SELECT scope, machine, kind FROM entries WHERE seq = ?1)";
        let mut needless = store.covers(linked, [seq])?;
        needless.retain(|(seq, cover)| approved.contains(seq) && whole.supersedes(cover));
        let seqs = Vec::from_iter(needless.into_iter().map(|(seq, _)| seq));
        self.delete(&store, &seqs)
    }
}

impl Store {
    /// Notes what a new entry supersedes, and what supersedes it.
    pub fn link_superseded(&self, seq: i64, entry: &Entry) -> Result<()> {
        // The member list is never compacted: its history decides who is trusted.
        if entry.scope == Scope::ROSTER {
            return Ok(());
        }
        // An entry with one number supersedes nothing, so it need only meet the wide ones.
        let least_wide = !entry.cover.is_wide();
        let lane = params![entry.scope, least_wide, entry.machine, entry.kind.0];
        for (other, cover) in
            self.covers("scope = ? AND wide >= ? AND machine = ? AND kind = ?", lane)?
        {
            if cover.supersedes(&entry.cover) {
                self.run("INSERT INTO superseded VALUES (?, ?)", [seq, other])?;
            } else if entry.cover.supersedes(&cover) {
                self.run("INSERT INTO superseded VALUES (?, ?)", [other, seq])?;
            }
        }
        Ok(())
    }
}
