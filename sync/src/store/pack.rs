//! A pack: many entries and objects in one file, behind an index that the file's name vouches for.

use std::collections::HashSet;
use std::ops::Range;

use pan_vault::{MachineId, Outline, Scope};
use serde::{Deserialize, Serialize};

/// A pack is closed once it has this many bytes.
pub const FULL: u64 = 8 << 20;

const FORMAT: u8 = 1;
/// Rewriting may add a pack that has the largest entry to one that is nearly full.
const MAX_SIZE: u64 = 4 * FULL + pan_vault::MAX_ENTRY as u64;
const MAX_GENERATION: u64 = 999_999_999_999;
const HASH_DIGITS: usize = 32;

/// What a file's name says. Packs are ordered by it, and one is above all that its writer had seen.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Name {
    pub generation: u64,
    hash: String,
    /// False for a copy that a syncing tool has named differently.
    is_original: bool,
    pub size: u64,
    pub head: u64,
    pub file: String,
}

/// One entry or object in a pack.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Item {
    /// BLAKE3 of its bytes, which is an object's id.
    #[serde(with = "serde_bytes")]
    pub hash: [u8; 32],
    pub len: u32,
    pub what: What,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum What {
    Entry(Outline),
    /// With the scope and author of the entry that brought it.
    Object(Scope, MachineId),
}

/// A pack being filled.
#[derive(Default)]
pub struct Draft {
    /// Entries, then objects, so that a reader fetches each sort with one request.
    sorts: [(Vec<Item>, Vec<u8>); 2],
    ids: HashSet<[u8; 32]>,
    size: u64,
}

impl Name {
    pub fn parse(file: &str) -> Option<Self> {
        let mut parts = file.strip_suffix(".pack")?.splitn(4, '-');
        let mut number = || parts.next()?.parse::<u64>().ok();
        let (generation, size, head) = (number()?, number()?, number()?);
        let (hash, more) = parts.next()?.split_at_checked(HASH_DIGITS)?;
        let (hash, is_original) = (hash.into(), more.is_empty());
        (generation <= MAX_GENERATION && head <= size && size <= MAX_SIZE).then(|| Self {
            generation,
            hash,
            is_original,
            size,
            head,
            file: file.into(),
        })
    }

    /// The items that the start of the file lists, each with its offset; `None` if it is damaged.
    pub fn index(&self, bytes: &[u8]) -> Option<Vec<(u64, Item)>> {
        let head = bytes.get(..self.head as usize).filter(|head| digits(head) == self.hash)?;
        let items: Vec<Item> = ciborium::from_reader(head.strip_prefix(&[FORMAT])?).ok()?;
        let mut end = self.head;
        let placed = items.into_iter().map(|item| {
            let start = end;
            end += u64::from(item.len);
            (start, item)
        });
        let placed = placed.collect();
        (end == self.size).then_some(placed)
    }
}

impl Item {
    /// The entry's or object's id.
    pub fn id(&self) -> [u8; 32] {
        self.outline().map_or(self.hash, |outline| outline.id.0)
    }

    pub fn outline(&self) -> Option<&Outline> {
        match &self.what {
            What::Entry(outline) => Some(outline),
            What::Object(..) => None,
        }
    }

    pub fn scope(&self) -> Scope {
        match &self.what {
            What::Entry(Outline { scope, .. }) | What::Object(scope, _) => *scope,
        }
    }

    /// Its bytes among some others, if they are there and whole.
    pub fn within<'a>(&self, bytes: &'a [u8], offset: u64) -> Option<&'a [u8]> {
        let Range { start, end } = self.range(offset);
        bytes.get(start as usize..end as usize).filter(|bytes| blake3::hash(bytes) == self.hash)
    }

    pub fn range(&self, offset: u64) -> Range<u64> {
        offset..offset + u64::from(self.len)
    }
}

impl Draft {
    /// Adds an item, unless it is there.
    pub fn add(&mut self, what: What, bytes: &[u8]) {
        let item = Item { hash: blake3::hash(bytes).into(), len: bytes.len() as u32, what };
        if self.ids.insert(item.id()) {
            self.size += bytes.len() as u64;
            let (items, content) = &mut self.sorts[usize::from(item.outline().is_none())];
            items.push(item);
            content.extend_from_slice(bytes);
        }
    }

    pub fn has(&self, id: [u8; 32]) -> bool {
        self.ids.contains(&id)
    }

    pub fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.size >= FULL
    }

    /// The file, as the generation after `seen`.
    pub fn finish(self, seen: u64) -> (Name, Vec<u8>) {
        let [(mut items, entries), (more, objects)] = self.sorts;
        items.extend(more);
        let mut bytes = vec![FORMAT];
        ciborium::into_writer(&items, &mut bytes)
            .expect("plain data encodes, and a Vec takes any write");
        let (head, hash) = (bytes.len() as u64, digits(&bytes));
        bytes.reserve_exact(self.size as usize);
        bytes.extend(entries);
        bytes.extend(objects);
        let (generation, size) = (MAX_GENERATION.min(seen + 1), bytes.len() as u64);
        let file = format!("{generation:08}-{size}-{head}-{hash}.pack");
        (Name { generation, hash, is_original: true, size, head, file }, bytes)
    }
}

fn digits(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex()[..HASH_DIGITS].into()
}
