//! Taking from a store what this machine lacks. Only members' entries are taken, so whoever can
//! write to the store cannot have anything of theirs kept or passed on.

use std::collections::{BTreeMap, BTreeSet};

use pan_vault::{Entry, EntryId, Inserted, Lack, ObjectId, Scope};

use super::ledger::{Key, Slot};
use super::pack::{Item, What};
use super::{Result, Store};

/// Far more than any real member list takes, and little enough to hold in memory.
const MAX_AT_ONCE: usize = 64 << 20;

impl Store {
    /// Takes the entries that have wholly arrived, the newest packs first, and says how many.
    pub fn read(&mut self) -> Result<u32> {
        self.is_stale = false;
        let mut taken = self.read_listed()?;
        // What was missing or damaged may be in another pack, or one written since.
        for _ in 0..3 {
            if std::mem::take(&mut self.is_stale) {
                self.survey(|| ())?;
                taken += self.read_listed()?;
            }
        }
        Ok(taken)
    }

    /// Replaces damaged entries of the vault and their damaged objects, as far as the store has them.
    pub fn repair(&mut self, damaged: &[EntryId]) -> Result<()> {
        let vault = self.vault.clone();
        for id in damaged {
            let copies = self.ledger.copies(id.0)?;
            let Some(entry) = self.fetch_entries(copies)?.pop() else { continue };
            let mut objects = Vec::new();
            for object in entry.objects.iter().filter(|&&object| vault.object(object).is_err()) {
                objects.extend(self.ledger.copies(object.0)?.pop());
            }
            self.fetch_objects(objects)?;
            vault.mend(&entry)?;
        }
        Ok(())
    }

    fn fetch_objects(&mut self, slots: Vec<Slot>) -> Result<()> {
        let vault = self.vault.clone();
        self.fetch(slots, |_, bytes| match vault.put_object(bytes) {
            Err(pan_vault::Error::ObjectTooLarge) => Ok(false),
            put => Ok(put.map(|_| true)?),
        })
    }

    fn read_listed(&mut self) -> Result<u32> {
        self.unread.retain(|key| self.ledger.packs.contains_key(key));
        let mut taken = self.read_roster()?;
        let mut unread: Vec<Key> = self.unread.iter().copied().collect();
        unread.sort_by_key(|key| std::cmp::Reverse(self.ledger.packs.get(key).map(|it| &it.name)));
        let mut waiting = BTreeSet::new();
        for key in unread {
            taken += self.read_pack(key, &mut waiting)?;
        }
        self.waiting = 0;
        for id in waiting {
            self.waiting += u32::from(self.vault.summary(id)?.is_none());
        }
        self.at_hand.clear();
        Ok(taken)
    }

    /// Whether this machine has an item, and so could put it back.
    pub(super) fn is_held(&self, item: &Item) -> Result<bool> {
        Ok(match &item.what {
            What::Entry(outline) => self.vault.summary(outline.id)?.is_some(),
            What::Object(..) => self.vault.needs(ObjectId(item.hash))?,
        })
    }

    /// Those of the slots' entries that are whole, signed and as their outlines say.
    pub(super) fn fetch_entries(&mut self, mut slots: Vec<Slot>) -> Result<Vec<Entry>> {
        let (mut seen, mut size) = (BTreeSet::new(), 0);
        slots.retain(|slot| {
            slot.good && slot.item.outline().is_some() && seen.insert(slot.item.hash) && {
                size += slot.item.len as usize;
                size <= MAX_AT_ONCE
            }
        });
        let mut entries = Vec::new();
        self.fetch(slots, |item, bytes| {
            let entry = match Entry::verify(bytes) {
                Err(pan_vault::Error::Newer { .. }) => return Ok(true),
                entry => {
                    entry.ok().filter(|entry| item.outline().is_some_and(|it| it.is_of(entry)))
                }
            };
            Ok(entry.map(|entry| entries.push(entry)).is_some())
        })?;
        Ok(entries)
    }

    /// Gives `take` the bytes of each slot that is whole, with one request for each pack. It says
    /// whether they are good.
    pub(super) fn fetch(
        &mut self,
        slots: Vec<Slot>,
        mut take: impl FnMut(&Item, &[u8]) -> Result<bool>,
    ) -> Result<()> {
        let mut by_pack: BTreeMap<Key, Vec<Slot>> = BTreeMap::new();
        slots.into_iter().for_each(|slot| by_pack.entry(slot.pack).or_default().push(slot));
        for (key, slots) in by_pack {
            let Some(pack) = self.ledger.packs.get(&key) else { continue };
            let ranges = slots.iter().map(|slot| slot.item.range(slot.offset));
            let span = ranges.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or(0..0);
            let (start, bytes) = match self.at_hand.get(&key) {
                Some(bytes) => (0, Some(bytes.clone())),
                None => (span.start, self.files.get(&pack.name.file, span)?),
            };
            let Some(bytes) = bytes else {
                self.lose(key)?;
                self.is_stale = true;
                continue;
            };
            for slot in slots {
                let whole = slot.item.within(&bytes, slot.offset - start);
                if !whole.map_or(Ok(false), |bytes| take(&slot.item, bytes))? {
                    self.condemn(&slot)?;
                    self.is_stale = true;
                }
            }
        }
        Ok(())
    }

    /// The member list is taken as a whole, so that a removal is known before what it cuts off.
    fn read_roster(&mut self) -> Result<u32> {
        let (roster, mut lacking, mut has_news) = (self.vault.roster(), Vec::new(), false);
        for slot in self.ledger.in_scope(Scope::ROSTER)? {
            if let Some(outline) = slot.item.outline()
                && slot.good
                && !self.is_held(&slot.item)?
            {
                has_news |= roster.get(outline.machine()).is_some();
                lacking.push(slot);
            }
        }
        if !has_news {
            return Ok(0);
        }
        let entries = self.fetch_entries(lacking)?;
        Ok(self.vault.take_roster(entries)?)
    }

    fn read_pack(&mut self, key: Key, waiting: &mut BTreeSet<EntryId>) -> Result<u32> {
        let (roster, is_fresh) = (self.vault.roster(), self.fresh.contains(&key));
        let (mut ready, mut objects, mut wanted) = (Vec::new(), BTreeMap::new(), 0);
        for slot in self.ledger.in_pack(key)? {
            let Some(outline) = slot.item.outline().filter(|it| it.scope != Scope::ROSTER) else {
                continue;
            };
            // A writer's reason to keep a superseded entry is heeded once, or it could never be dropped.
            let outline = if is_fresh { outline.clone() } else { outline.unkept() };
            let Lack::Entry(absent) = self.vault.lack(&outline)? else { continue };
            wanted += 1;
            if roster.get(outline.machine()).is_none() {
                continue;
            }
            waiting.insert(outline.id);
            let mut copies = Vec::new();
            for object in &absent {
                let found = self.ledger.copies(object.0)?;
                copies.extend(found.into_iter().max_by_key(|copy| copy.pack == key));
            }
            if slot.good && copies.len() == absent.len() {
                objects.insert(outline.id, copies);
                ready.push(slot);
            }
        }
        let entries = self.fetch_entries(ready)?;
        let needed = entries.iter().filter_map(|entry| objects.remove(&entry.id)).flatten();
        let needed: BTreeMap<_, _> = needed.map(|slot| (slot.item.hash, slot)).collect();
        self.fetch_objects(needed.into_values().collect())?;
        let mut taken = 0;
        for entry in &entries {
            let inserted = self.vault.insert(entry)?;
            taken += u32::from(matches!(inserted, Inserted::New(_)));
            if !matches!(inserted, Inserted::Missing(_)) {
                waiting.remove(&entry.id);
                wanted -= 1;
            }
        }
        if wanted == 0 {
            self.unread.remove(&key);
            self.fresh.remove(&key);
        }
        Ok(taken)
    }
}
