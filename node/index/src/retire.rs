//! Repacking this machine's small entries, and dropping the entries that any repack stands for.

use std::collections::HashMap;
use std::ops::Range;

use pan_model::{Record, Save};
use pan_vault::{Commit, EntryId, Kind, Scope, Summary};
use rusqlite::params;

use crate::{Index, Result, View};

/// An entry that takes more than this is compressed as well as it will be.
const SMALL_ENTRY: u64 = 256 << 10;
/// Fewer small entries than this are not worth sending again.
const WORTH_REPACKING: usize = 8;
/// Bounds the time for which one repack holds up a holder's index.
const MAX_REPACK: u64 = 8 << 20;

impl Index {
    /// Writes this machine's small entries of a conversation again as a few well-compressed ones.
    pub fn repack(&self, scope: Scope) -> Result<Vec<Summary>> {
        let _one_at_a_time = self.repacking.lock();
        let _reading = self.reading.read_recursive();
        let vault = &self.vault;
        let mut small = vault.in_scope(scope)?;
        small.retain(|entry| self.is_small_and_own(entry));
        if small.len() >= WORTH_REPACKING {
            // An earlier repack counts only once it is on disk.
            vault.flush()?;
        }
        let doomed: Vec<_> = vault.superseding()?.into_iter().flat_map(|(_, old)| old).collect();
        small.retain(|entry| !doomed.contains(entry));
        if small.len() < WORTH_REPACKING {
            return Ok(Vec::new());
        }
        let (mut written, mut pack) = (Vec::new(), Pack::default());
        for entry in small {
            let body = vault.open_body(entry.id)?;
            if pack.len + body.content_len() > MAX_REPACK {
                written.extend(std::mem::take(&mut pack).write(self, scope)?);
            }
            pack.add(entry, Record::decode(&body.records)?);
        }
        written.extend(pack.write(self, scope)?);
        Ok(written)
    }

    /// The scopes in which this machine has enough small entries for this many repacks.
    pub fn fragmented(&self, repacks: usize) -> Result<Vec<Scope>> {
        let mut counts: HashMap<Scope, usize> = HashMap::new();
        for entry in self.vault.live_data()?.iter().filter(|entry| self.is_small_and_own(entry)) {
            *counts.entry(entry.scope).or_default() += 1;
        }
        Ok(counts
            .into_iter()
            .filter(|&(_, count)| count >= repacks * WORTH_REPACKING)
            .map(|(scope, _)| scope)
            .collect())
    }

    fn is_small_and_own(&self, entry: &Summary) -> bool {
        entry.machine == self.vault.machine()
            && entry.kind == Kind::DATA
            && entry.size < SMALL_ENTRY
    }

    /// Drops each superseded entry that the new one is seen to stand for, and says whether to try again soon.
    pub fn retire(&self) -> Result<bool> {
        let superseding = self.vault.superseding()?;
        if superseding.is_empty() {
            return Ok(false);
        }
        let Some(_alone) = self.reading.try_write() else { return Ok(true) };
        for (new, mut old) in superseding {
            self.write(|view| {
                let Some(records) = view.records(new.id)? else {
                    old.clear();
                    return Ok(());
                };
                let mut needless = Vec::new();
                for entry in old.drain(..) {
                    if view.stands_for((new.id, &records), entry.id)? {
                        view.run("DELETE FROM saves WHERE entry = ?", [entry.id])?;
                        view.run("DELETE FROM snapshots WHERE entry = ?", [entry.id])?;
                        view.run("DELETE FROM attachments WHERE entry = ?", [entry.id])?;
                        view.run("DELETE FROM entries WHERE id = ?", [entry.id])?;
                        needless.push(entry);
                    }
                }
                old = needless;
                Ok(())
            })?;
            self.vault.supersede(new.id, &old)?;
        }
        Ok(false)
    }
}

impl View<'_> {
    /// The records of an entry that has been taken in with every save attached.
    fn records(&self, entry: EntryId) -> Result<Option<Vec<Record>>> {
        let sql = "SELECT 1 FROM entries WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM saves WHERE entry = ?1 AND waits IS NOT NULL)";
        let open = |_: i64| Record::decode(&self.vault.open_body(entry).ok()?.records).ok();
        Ok(self.value(sql, [entry])?.and_then(open))
    }

    /// Attaching compared the bytes, so saves are the same if they lie on the same stretch of the tree.
    fn stands_for(&self, (new, records): (EntryId, &[Record]), old: EntryId) -> Result<bool> {
        let Some(old_records) = self.records(old)? else { return Ok(false) };
        let kept = |record: &Record| match record {
            Record::Save(old) if old.from == old.to => {
                records.contains(record) || records.iter().any(|new| begins_with(new, old))
            }
            // A snapshot between turns is superseded in order to be rid of it.
            Record::Save(_) | Record::Snapshot(_) => true,
            _ => records.contains(record),
        };
        let sql = "SELECT 1 FROM saves s CROSS JOIN extents old ON old.save = s.key WHERE s.entry = ?1 AND NOT EXISTS (
                       SELECT 1 FROM saves n CROSS JOIN extents new ON new.save = n.key
                       WHERE n.entry = ?2 AND n.session = s.session AND new.strand = old.strand
                       AND new.start <= old.start AND new.end >= old.end)";
        Ok(old_records.iter().all(kept) && self.value::<i64>(sql, params![old, new])?.is_none())
    }
}

fn begins_with(new: &Record, old: &Save) -> bool {
    matches!(new, Record::Save(new) if (&new.file, new.from, new.replaces) == (&old.file, old.from, old.replaces))
}

type Part = (EntryId, Range<u64>);

/// The entries of one repack, with each run of saves joined into one.
#[derive(Default)]
struct Pack {
    entries: Vec<EntryId>,
    /// Each record, and where its content is in the old entries.
    records: Vec<(Record, Vec<Part>)>,
    last_save: HashMap<String, usize>,
    len: u64,
    at: i64,
}

impl Pack {
    fn add(&mut self, entry: Summary, records: Vec<Record>) {
        self.entries.push(entry.id);
        self.at = self.at.max(entry.at);
        let mut offset = 0;
        for record in records {
            let content = (entry.id, offset..offset + record.content_len());
            offset = content.1.end;
            if let Record::Save(save) = &record {
                if let Some((Record::Save(run), parts)) =
                    self.last_save.get(&save.file).map(|&at| &mut self.records[at])
                    && (run.session, run.to, None) == (save.session, save.from, save.replaces)
                {
                    (run.to, run.at) = (save.to, save.at);
                    parts.push(content);
                    continue;
                }
                self.last_save.insert(save.file.clone(), self.records.len());
            }
            self.records.push((record, vec![content]));
        }
        self.len += offset;
    }

    fn write(self, index: &Index, scope: Scope) -> Result<Option<Summary>> {
        if self.entries.len() < 2 {
            return Ok(None);
        }
        let vault = &index.vault;
        let mut draft = vault.draft(scope);
        let mut records = Vec::new();
        for (record, parts) in self.records {
            for (entry, range) in parts.into_iter().filter(|(_, range)| !range.is_empty()) {
                let mut content = vault.open_body(entry)?.into_reader(vault);
                content.select(range);
                std::io::copy(&mut content, &mut draft)?;
            }
            records.push(record);
        }
        let records = Record::encode(&records);
        Ok(Some(draft.commit(Commit {
            records,
            at: self.at,
            supersedes: &self.entries,
            repack: true,
            notes: &[],
        })?))
    }
}
