//! Bringing the ledger in step with a store's files, and finding the damage in them.

use std::collections::BTreeMap;

use super::files::File;
use super::ledger::{Key, Pack, Slot};
use super::pack::Name;
use super::{Error, Result, Store, is_of_store};

/// After a pack's name, it makes an empty file that asks every machine to verify that pack.
pub const DOUBT: &str = ".doubt";

/// A pack up to this size is fetched whole with its index.
const SMALL: u64 = 256 << 10;
const MAX_AT_HAND: usize = 64;

impl Store {
    /// Lists the files, calls `listed`, and fetches the index of each new pack.
    pub fn survey(&mut self, listed: impl FnOnce()) -> Result<()> {
        let files = self.files.list()?;
        if !files.iter().any(|file| is_of_store(&file.name)) {
            return Err(Error::Absent);
        }
        listed();
        let doubted = files.iter().filter_map(|file| file.name.strip_suffix(DOUBT));
        self.doubted =
            doubted.map(|file| (file.into(), self.doubted.get(file) == Some(&true))).collect();
        let mut known: BTreeMap<_, _> = self
            .ledger
            .packs
            .iter()
            .map(|(&key, pack)| (pack.name.file.clone(), (key, pack.clone())))
            .collect();

        for File { name, size, modified } in files {
            let Some(name) = Name::parse(&name) else { continue };
            let is_doubted = self.doubted.get(&name.file) == Some(&false);
            let before = known.remove(&name.file);
            let listed = Pack { name, size, modified: Some(modified), legible: true };
            match before {
                None => self.examine(listed, None, is_doubted)?,
                Some((key, pack))
                    if is_doubted
                        || pack.size != size
                        || pack.modified.is_some_and(|it| it != modified) =>
                {
                    self.examine(listed, Some(key), true)?
                }
                Some((key, Pack { modified: None, .. })) => {
                    self.ledger.set_modified(key, modified)?
                }
                Some(_) => {}
            }
        }
        known.into_values().try_for_each(|(key, _)| self.lose(key))
    }

    /// Reads every byte of the store, so that the next pass replaces what is damaged.
    pub fn verify(&mut self) -> Result<()> {
        for (key, pack) in self.ledger.packs.clone() {
            self.examine(pack, Some(key), true)?;
        }
        Ok(())
    }

    /// Notes that a pack has gone, and has anything that went with it put back.
    pub(super) fn lose(&mut self, key: Key) -> Result<()> {
        let slots = self.ledger.in_pack(key)?;
        self.ledger.forget(key)?;
        slots.iter().try_for_each(|slot| self.replace(slot))
    }

    /// Notes that a copy is damaged, and asks the machines that have a good one to look.
    pub(super) fn condemn(&mut self, slot: &Slot) -> Result<()> {
        self.ledger.condemn(slot)?;
        self.replace(slot)?;
        if let Some(pack) = self.ledger.packs.get(&slot.pack) {
            self.doubt(pack.name.file.clone());
        }
        Ok(())
    }

    fn doubt(&mut self, file: String) {
        if self.doubted.insert(file.clone(), true).is_none() {
            // Reading must go on from a store that cannot be written.
            if let Err(error) = self.files.put(&(file + DOUBT), Vec::new()) {
                tracing::warn!(%error, "cannot report a damaged pack");
            }
        }
    }

    fn replace(&mut self, slot: &Slot) -> Result<()> {
        if !self.ledger.has(slot.item.id())? && self.is_held(&slot.item)? {
            self.outgoing = Default::default();
        }
        Ok(())
    }

    /// Records what a pack holds, by its index alone unless it is small or `thoroughly` is set.
    fn examine(&mut self, mut pack: Pack, known: Option<Key>, thoroughly: bool) -> Result<()> {
        let there = pack.size.min(pack.name.size);
        let is_whole = thoroughly || there <= SMALL;
        let wanted = if is_whole { there } else { there.min(pack.name.head) };
        let Some(bytes) = self.files.get(&pack.name.file, 0..wanted)? else {
            return known.map_or(Ok(()), |key| self.lose(key));
        };
        let before = known.map(|key| self.ledger.in_pack(key)).transpose()?.unwrap_or_default();
        let slots: Vec<_> = match pack.name.index(&bytes) {
            Some(index) => index
                .into_iter()
                .map(|(offset, item)| {
                    let good = match is_whole {
                        true => item.within(&bytes, offset).is_some(),
                        false => item.range(offset).end <= there,
                    };
                    (offset, item, good)
                })
                .collect(),
            // No other reader can find these now, but knowing them lets the file be replaced.
            None => before.iter().map(|slot| (slot.offset, slot.item.clone(), false)).collect(),
        };
        pack.legible = !slots.is_empty();
        // Everyone sees from the listing that a file is cut short.
        let is_damaged = there == pack.name.size
            && (slots.is_empty() || slots.iter().any(|&(_, _, good)| !good));
        if is_damaged || self.doubted.contains_key(&pack.name.file) {
            self.doubt(pack.name.file.clone());
        }
        let key = self.ledger.record(pack, &slots)?;
        self.unread.insert(key);
        self.fresh.insert(key);
        for (_, item, _) in &slots {
            self.released.remove(&item.scope());
        }
        if there <= SMALL && self.at_hand.len() < MAX_AT_HAND {
            self.at_hand.insert(key, bytes);
        }
        before.iter().try_for_each(|slot| self.replace(slot))
    }
}
