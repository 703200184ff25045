//! Putting into a store what it lacks: the member list first, then the newest work.
//!
//! An entry's objects go before it or with it. What is excluded, forgotten, set aside or damaged
//! here never goes.

use std::collections::BTreeSet;

use pan_vault::{Entry, EntryId, Kind, Scope};

use super::ledger::Pack;
use super::pack::{Draft, What};
use super::{Result, Store};

/// A long upload pauses after this many packs, so that reading and new work get their turn.
const PACKS_AT_A_TIME: usize = 4;

/// What is still to go up. The default has everything looked at again.
#[derive(Default)]
pub struct Outgoing {
    /// The last `seq` that was looked at.
    seen: i64,
    /// The last goes first.
    queue: BTreeSet<(bool, i64, EntryId)>,
    /// Forgotten scopes with entries that stayed here, and must go if that is undone.
    passed_over: BTreeSet<Scope>,
}

impl Store {
    /// Writes some packs, and says whether the store now has everything.
    pub fn write(&mut self) -> Result<bool> {
        self.vault.share_keys()?;
        self.look_for_work()?;
        for _ in 0..PACKS_AT_A_TIME {
            let (mut draft, mut left, mut whole) = (Draft::default(), None, Vec::new());
            for &next in self.outgoing.queue.iter().rev() {
                match self.pack_entry(next.2, &mut draft) {
                    Ok(Packed::Whole) => whole.push(next.2),
                    Ok(Packed::Partly) => {
                        left = Some(next);
                        break;
                    }
                    Ok(Packed::Never) => {}
                    Err(super::Error::Vault(
                        pan_vault::Error::NoEntry(_)
                        | pan_vault::Error::DamagedEntry(_)
                        | pan_vault::Error::DamagedObject(_),
                    )) => {}
                    Err(error) => return Err(error),
                }
            }
            self.put(draft)?;
            self.vault.hold(self.holder, whole)?;
            self.outgoing.queue.retain(|&next| Some(next) <= left);
            if left.is_none() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Writes a pack above every one that is known.
    pub(super) fn put(&mut self, draft: Draft) -> Result<()> {
        if draft.is_empty() {
            return Ok(());
        }
        let seen = self.ledger.packs.values().map(|pack| pack.name.generation).max();
        let (name, bytes) = draft.finish(seen.unwrap_or(0));
        let index = name.index(&bytes).expect("a pack that was just made is whole");
        self.files.put(&name.file, bytes)?;
        let slots: Vec<_> = index.into_iter().map(|(offset, item)| (offset, item, true)).collect();
        self.ledger
            .record(Pack { size: name.size, name, modified: None, legible: true }, &slots)?;
        Ok(())
    }

    fn look_for_work(&mut self) -> Result<()> {
        for scope in self.outgoing.passed_over.clone() {
            if !self.vault.is_forgotten(scope)? {
                self.outgoing = Outgoing::default();
            }
        }
        let (mut had, mut lacking, mut seen) = (Vec::new(), Vec::new(), self.outgoing.seen);
        let mut wanted = BTreeSet::new();
        for entry in self.vault.offered_since(seen)? {
            seen = seen.max(entry.seq);
            let Some(outline) = self.vault.outline(entry.id)? else { continue };
            if self.ledger.is_whole(&outline)? {
                had.push(entry.id);
                continue;
            }
            lacking.push(entry.id);
            if entry.kind == Kind::DATA && !wanted.contains(&entry.scope) {
                if self.outgoing.passed_over.contains(&entry.scope)
                    || self.vault.is_forgotten(entry.scope)?
                {
                    self.outgoing.passed_over.insert(entry.scope);
                    continue;
                }
                wanted.insert(entry.scope);
            }
            self.outgoing.queue.insert((entry.kind != Kind::DATA, entry.at, entry.id));
        }
        self.vault.compare(self.holder, &had, &lacking)?;
        self.outgoing.seen = seen;
        Ok(())
    }

    fn pack_entry(&self, id: EntryId, draft: &mut Draft) -> Result<Packed> {
        // It may have been excluded, set aside or superseded while it waited.
        let is_live = self.vault.summary(id)?.is_some_and(|entry| entry.live);
        let Some(outline) = self.vault.outline(id)?.filter(|_| is_live) else {
            return Ok(Packed::Never);
        };
        let Ok(entry) = Entry::verify(self.vault.entry(id)?.bytes().clone()) else {
            return Ok(Packed::Never);
        };
        self.vault.mark_sent(&entry)?;
        for &object in &entry.objects {
            if !draft.has(object.0) && !self.ledger.has(object.0)? {
                if draft.is_full() {
                    return Ok(Packed::Partly);
                }
                draft.add(What::Object(entry.scope, entry.machine), &self.vault.object(object)?);
            }
        }
        if !self.ledger.has(id.0)? {
            if draft.is_full() {
                return Ok(Packed::Partly);
            }
            draft.add(What::Entry(outline), entry.bytes());
        }
        Ok(Packed::Whole)
    }
}

enum Packed {
    Whole,
    /// The pack filled up first.
    Partly,
    Never,
}
