//! Joining small packs, and dropping what is superseded, erased or there twice.
//!
//! A pack is deleted only once all that is still needed of it is in packs above it. No two machines
//! can thus each delete a copy on the strength of the other's, however stale their views.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::time::{Duration, SystemTime};

use pan_vault::{Lack, ObjectId, Outline, Scope};

use super::ledger::{Key, Slot};
use super::pack::{Draft, FULL, Item, What};
use super::survey::DOUBT;
use super::{Result, Store};

/// Packs below each of these sizes are joined once there are [`CROWD`] of them.
const TIERS: [u64; 3] = [FULL / 128, FULL / 16, FULL / 2];
const CROWD: usize = 16;
/// Another machine's object that no entry needs may be waiting for one, but not for this long.
const ABANDONED: Duration = Duration::from_secs(7 * 24 * 3600);

/// What a scope's entries in the store come to.
#[derive(Default)]
struct Verdict {
    is_erased: bool,
    needless: HashSet<[u8; 32]>,
    /// The objects of the other entries.
    needed: HashSet<ObjectId>,
}

type Verdicts = BTreeMap<Scope, Verdict>;

impl Store {
    /// Joins packs where there are many and drops what was erased here. With `thoroughly`, it also
    /// rewrites every pack of which a third is waste.
    pub fn tidy(&mut self, thoroughly: bool) -> Result<()> {
        let mut urgent = self.crowded()?;
        let mut erased = self.vault.erased()?;
        erased.retain(|scope| !self.released.contains(scope));
        let mut verdicts = Verdicts::new();
        for &scope in &erased {
            for slot in self.data_in(scope)? {
                if self.is_needless(&slot, &mut verdicts)? {
                    urgent.insert(slot.pack);
                }
            }
        }
        let mut chosen = Vec::new();
        for (&key, pack) in &self.ledger.packs {
            let is_suspect =
                self.doubted.contains_key(&pack.name.file) || pack.size != pack.name.size;
            if !pack.legible || !(thoroughly || is_suspect || urgent.contains(&key)) {
                continue;
            }
            let (mut kept, mut waste, mut is_damaged) = (Vec::new(), 0, false);
            for slot in self.ledger.in_pack(key)? {
                is_damaged |= !slot.good;
                if self.is_needless(&slot, &mut verdicts)? || self.is_spare(&slot)? {
                    waste += u64::from(slot.item.len);
                } else {
                    kept.push(slot);
                }
            }
            let is_due =
                is_damaged || urgent.contains(&key) || 3 * waste >= pack.name.size - pack.name.head;
            // What is late or damaged here may be whole elsewhere, so its pack stays.
            if is_due && kept.iter().all(|slot| slot.good) {
                chosen.push((key, kept));
            }
        }
        // These go first, so that a store which refuses deletions is not filled with rewritings.
        let spent =
            chosen.extract_if(.., |(_, kept)| kept.is_empty()).map(|(key, _)| key).collect();
        self.delete(spent)?;
        self.rewrite(chosen)?;

        let is_all_known = self.contents().illegible.is_empty();
        for scope in erased {
            if is_all_known && self.data_in(scope)?.is_empty() {
                self.vault.release(self.holder, Some(scope))?;
                self.released.insert(scope);
            }
        }
        self.ledger.shrink()
    }

    /// Damaged packs are not counted: they may have to stay, and would then crowd the rest for ever.
    fn crowded(&self) -> Result<BTreeSet<Key>> {
        let mut crowded = BTreeSet::new();
        for (least, limit) in [0].into_iter().chain(TIERS).zip(TIERS) {
            let packs = self.ledger.packs.iter();
            let tier = packs.filter(|(_, it)| it.legible && (least..limit).contains(&it.name.size));
            let mut sound = Vec::new();
            if tier.clone().count() >= CROWD {
                for (&key, _) in tier {
                    sound.extend(self.ledger.in_pack(key)?.iter().all(|it| it.good).then_some(key));
                }
            }
            if sound.len() >= CROWD {
                crowded.extend(sound);
            }
        }
        Ok(crowded)
    }

    fn data_in(&self, scope: Scope) -> Result<Vec<Slot>> {
        let mut slots = self.ledger.in_scope(scope)?;
        slots.retain(|slot| slot.item.outline().is_none_or(Outline::is_data));
        Ok(slots)
    }

    /// Whether no machine will want an item again.
    fn is_needless(&self, slot: &Slot, verdicts: &mut Verdicts) -> Result<bool> {
        if self.is_held(&slot.item)? {
            return Ok(false);
        }
        let scope = slot.item.scope();
        let verdict = match verdicts.entry(scope) {
            std::collections::btree_map::Entry::Occupied(known) => known.into_mut(),
            std::collections::btree_map::Entry::Vacant(new) => new.insert(self.judge(scope)?),
        };
        let What::Object(_, author) = slot.item.what else {
            return Ok(verdict.needless.contains(&slot.item.id()));
        };
        let modified = self.ledger.packs.get(&slot.pack).and_then(|pack| pack.modified);
        let age = |at| {
            (SystemTime::UNIX_EPOCH + Duration::from_millis(u64::try_from(at).ok()?)).elapsed().ok()
        };
        // Only its author knows that no entry still on its way uses an object again.
        let is_settled = verdict.is_erased
            || author == self.vault.machine()
            || modified.and_then(age).is_some_and(|age| age > ABANDONED);
        Ok(is_settled && !verdict.needed.contains(&ObjectId(slot.item.hash)))
    }

    fn judge(&self, scope: Scope) -> Result<Verdict> {
        let slots = self.ledger.in_scope(scope)?;
        let outlines = || slots.iter().filter_map(|slot| slot.item.outline());
        let mut wide = Vec::new();
        for outline in outlines() {
            if self.vault.summary(outline.id)?.is_some_and(|entry| entry.wide && entry.live)
                && self.ledger.is_whole(outline)?
            {
                wide.extend(self.vault.outline(outline.id)?);
            }
        }
        let mut verdict = Verdict { is_erased: self.vault.is_erased(scope)?, ..Verdict::default() };
        for outline in outlines() {
            if self.vault.lack(&outline.unkept())? == Lack::Needless
                && (verdict.is_erased || wide.iter().any(|wide| wide.supersedes(outline)))
            {
                verdict.needless.insert(outline.id.0);
            } else {
                verdict.needed.extend(&outline.objects);
            }
        }
        Ok(verdict)
    }

    /// Whether another copy will do. This machine must have one too, in case that one is damaged.
    fn is_spare(&self, slot: &Slot) -> Result<bool> {
        let name = |slot: &Slot| self.ledger.packs.get(&slot.pack).map(|pack| &pack.name);
        let stands_in = |copy: &Slot| {
            copy.item.hash == slot.item.hash && (!slot.good || name(copy) > name(slot))
        };
        Ok(self.ledger.copies(slot.item.id())?.iter().any(stands_in) && self.is_held(&slot.item)?)
    }

    /// Replaces packs by new ones that have only the given slots of each.
    fn rewrite(&mut self, packs: Vec<(Key, Vec<Slot>)>) -> Result<()> {
        let (mut draft, mut replaced) = (Draft::default(), Vec::new());
        for (key, slots) in packs {
            let ids: Vec<_> = slots.iter().map(|slot| slot.item.id()).collect();
            let mut elsewhere = Vec::new();
            for slot in slots {
                match self.own_copy(&slot.item) {
                    Some(bytes) => draft.add(slot.item.what, &bytes),
                    None => elsewhere.push(slot),
                }
            }
            self.fetch(elsewhere, |item, bytes| {
                draft.add(item.what.clone(), bytes);
                Ok(true)
            })?;
            if ids.into_iter().all(|id| draft.has(id)) {
                replaced.push(key);
            }
            if draft.is_full() {
                self.put(std::mem::take(&mut draft))?;
            }
        }
        self.put(draft)?;
        self.delete(replaced)
    }

    fn delete(&mut self, replaced: Vec<Key>) -> Result<()> {
        let packs = replaced.iter().filter_map(|key| self.ledger.packs.get(key));
        let mut files: Vec<_> = packs.map(|pack| pack.name.file.clone()).collect();
        let doubts = files.iter().filter(|file| self.doubted.remove(*file).is_some());
        let doubts: Vec<_> = doubts.map(|file| format!("{file}{DOUBT}")).collect();
        files.extend(doubts);
        if !files.is_empty() {
            self.files.delete(&files)?;
        }
        replaced.into_iter().try_for_each(|key| self.ledger.forget(key))
    }

    /// An item's bytes from the vault, which spares a request.
    fn own_copy(&self, item: &Item) -> Option<Vec<u8>> {
        let bytes = match &item.what {
            What::Entry(outline) => self.vault.entry(outline.id).ok()?.bytes().to_vec(),
            What::Object(..) => self.vault.object(ObjectId(item.hash)).ok()?,
        };
        item.within(&bytes, 0).is_some().then_some(bytes)
    }
}
