//! Finding damage, and clearing it away so that a peer's good copy can take its place.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::{Change, Entry, Error, ObjectId, Result, Summary, Vault};

/// An object this old that no entry needs was left by a crash, not by a transfer under way.
const ABANDONED: Duration = Duration::from_secs(24 * 3600);

/// What a check found.
#[derive(Debug, Default)]
pub struct Report {
    pub entries: u32,
    pub objects: u32,
    pub damaged: Vec<(Summary, Error)>,
    /// The database itself is damaged, so nothing else was checked. Opening the vault again rebuilds it.
    pub needs_rebuild: bool,
}

impl Vault {
    /// Verifies the database, every signature and every object, and removes abandoned objects. It needs no key.
    pub fn check(&self) -> Result<Report> {
        let mut report = Report { needs_rebuild: !self.inspect()?, ..Report::default() };
        if report.needs_rebuild {
            return Ok(report);
        }
        if self.match_copies()? {
            self.review_roster()?;
        }
        let mut good = BTreeSet::new();
        let entries = self.store.lock().summaries("1", [])?;
        for entry in entries {
            report.entries += 1;
            match self.verify(&entry, &mut good) {
                // One that was superseded meanwhile took its objects with it.
                Err(error) if self.summary(entry.id)?.is_some() => {
                    report.damaged.push((entry, error))
                }
                _ => {}
            }
        }
        report.objects = good.len() as u32;
        self.reclaim(ABANDONED).map(|()| report)
    }

    /// Removes the objects that are older than this and that no entry needs.
    pub(crate) fn reclaim(&self, older_than: Duration) -> Result<()> {
        for (object, file) in self.objects.list()? {
            let age = file
                .metadata()
                .and_then(|metadata| metadata.modified())
                .ok()
                .and_then(|at| at.elapsed().ok());
            let store = self.store.lock();
            if age.is_some_and(|age| age > older_than) && !store.is_needed(object)? {
                self.objects.remove(object);
            }
        }
        Ok(())
    }

    /// Sets a damaged entry's bytes right from a good copy; its objects are mended by [`Vault::put_object`].
    pub fn mend(&self, entry: &Entry) -> Result<()> {
        self.store.lock().set_bytes(entry)?;
        self.objects.flush(&entry.objects)?;
        self.sync_log()?;
        self.review_roster()?;
        self.tell(&Change::Revised);
        Ok(())
    }

    /// Drops whatever a power cut would: every entry since the last flush.
    pub fn lose_unflushed(&self) -> Result<()> {
        self.lose(&self.unflushed()?)
    }

    /// Drops the unflushed entries whose objects did not reach the disk.
    pub(crate) fn drop_torn(&self) -> Result<()> {
        let mut good = BTreeSet::new();
        let mut unflushed = self.unflushed()?;
        unflushed.retain(|entry| self.verify(entry, &mut good).is_err());
        self.lose(&unflushed)
    }

    fn unflushed(&self) -> Result<Vec<Summary>> {
        let store = self.store.lock();
        store.summaries("seq > ?", [store.flushed])
    }

    fn lose(&self, entries: &[Summary]) -> Result<()> {
        if entries.is_empty() {
            return Ok(());
        }
        let store = self.store.lock();
        for entry in entries {
            store.run("DELETE FROM notes WHERE scope = ? AND tag IS NOT NULL", [entry.scope])?;
        }
        self.delete(&store, &entries.iter().map(|entry| entry.seq).collect::<Vec<_>>())
    }

    fn verify(&self, entry: &Summary, good: &mut BTreeSet<ObjectId>) -> Result<()> {
        let stored = self.entry(entry.id)?;
        let entry =
            Entry::verify(stored.bytes().clone()).map_err(|_| Error::DamagedEntry(entry.id))?;
        for object in entry.objects {
            if !good.contains(&object) {
                self.object(object)?;
                good.insert(object);
            }
        }
        Ok(())
    }
}
