//! What a log already has of each row, as digests.

use std::collections::BTreeMap;
use std::io;

use super::ids::stem;
use super::store::digest;
use crate::json::Json;

const FORMAT: u8 = 1;
const HEAD_BYTES: usize = 10;
const ENTRY_BYTES: usize = 21;
/// Below this depth a value's digest is that of its text.
const DEPTH: usize = 4;

#[derive(Default)]
pub struct Memory {
    /// The session has been in the database, so a copy in the older store is out of date.
    pub in_database: bool,
    /// The digest of the session's own row.
    pub session: u64,
    pub rows: BTreeMap<Key, Entry>,
}

/// Names a message or part in all its copies.
pub type Key = u64;

#[derive(Clone, Copy, Default)]
pub struct Entry {
    /// The version at which the row was last dealt with in full.
    pub version: u32,
    pub digest: u64,
    pub shown: Shown,
    /// An import is to make the row, which has not been seen yet. Its absence is no removal.
    pub awaited: bool,
}

/// The two things that a row can add to a timeline, each only once.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Shown {
    /// A prompt, a text or a tool's call.
    pub start: bool,
    /// A tool's result, or the end of a turn.
    pub end: bool,
}

impl Memory {
    pub fn decode(bytes: &[u8]) -> io::Result<Self> {
        let decode = || {
            let ([FORMAT, in_database, session @ ..], rest) =
                bytes.split_first_chunk::<HEAD_BYTES>()?
            else {
                return None;
            };
            let rows = rest.chunks(ENTRY_BYTES).map(Entry::decode).collect::<Option<_>>()?;
            Some(Self {
                in_database: *in_database != 0,
                session: u64::from_le_bytes(*session),
                rows,
            })
        };
        let unknown =
            || io::Error::other("the record of what was captured is in an unknown format");
        if bytes.is_empty() { Ok(Self::default()) } else { decode().ok_or_else(unknown) }
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = vec![FORMAT, self.in_database.into()];
        bytes.extend(self.session.to_le_bytes());
        for (key, Entry { version, digest, shown, awaited }) in &self.rows {
            bytes.extend(key.to_le_bytes());
            bytes.extend(digest.to_le_bytes());
            bytes.extend(version.to_le_bytes());
            bytes.push(u8::from(shown.start) | u8::from(shown.end) << 1 | u8::from(*awaited) << 2);
        }
        bytes
    }
}

impl Entry {
    fn decode(bytes: &[u8]) -> Option<(Key, Self)> {
        let (key, bytes) = bytes.split_first_chunk()?;
        let (digest, bytes) = bytes.split_first_chunk()?;
        let (version, flags) = bytes.split_first_chunk()?;
        let flags = flags.first()?;
        let entry = Self {
            version: u32::from_le_bytes(*version),
            digest: u64::from_le_bytes(*digest),
            shown: Shown { start: flags & 1 != 0, end: flags & 2 != 0 },
            awaited: flags & 4 != 0,
        };
        Some((u64::from_le_bytes(*key), entry))
    }
}

impl Shown {
    pub const NOTHING: Self = Self { start: false, end: false };
    pub const ALL: Self = Self { start: true, end: true };

    /// As the `show` of a line or part has it.
    pub fn read(show: Json<'_>) -> Self {
        let word = show.word();
        Self { start: matches!(word, "start" | "all"), end: matches!(word, "end" | "all") }
    }

    /// The value for a `show`, if there is anything to show.
    pub fn word(self) -> Option<&'static str> {
        [None, Some("start"), Some("end"), Some("all")]
            [usize::from(self.start) + 2 * usize::from(self.end)]
    }

    pub fn with(self, other: Self) -> Self {
        Self { start: self.start || other.start, end: self.end || other.end }
    }

    pub fn without(self, other: Self) -> Self {
        Self { start: self.start && !other.start, end: self.end && !other.end }
    }
}

pub fn message_key(id: &str) -> Key {
    digest(&[stem(id).as_bytes()])
}

pub fn part_key(message_id: &str, id: &str) -> Key {
    digest(&[stem(message_id).as_bytes(), stem(id).as_bytes()])
}

/// A digest of a row that outlasts an import or a migration, which reorder its fields and move its
/// ids into columns.
pub fn content_digest(content: &str) -> u64 {
    Json::parse(content).map_or_else(|| digest(&[content.as_bytes()]), |row| value_digest(row, 0))
}

fn value_digest(value: Json<'_>, depth: usize) -> u64 {
    let inner = |value| value_digest(value, depth + 1).to_le_bytes();
    if depth < DEPTH && value.is_object() {
        let is_id = |name: Json<'_>| matches!(name.word(), "id" | "sessionID" | "messageID");
        let entries = value.entries().into_iter().filter(|(name, _)| depth > 0 || !is_id(*name));
        let digests = entries.map(|(name, value)| digest(&[name.raw().as_bytes(), &inner(value)]));
        digests.fold(0, u64::wrapping_add)
    } else if depth < DEPTH && value.is_list() {
        digest(&[&Vec::from_iter(value.list().into_iter().flat_map(inner))])
    } else {
        digest(&[value.raw().as_bytes()])
    }
}
