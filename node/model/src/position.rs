//! Places in a file's history, named by content.
//!
//! A position's hash is chained line by line, so it is the same however the bytes were cut into
//! saves, and it can be carried forward from any earlier position without reading what came before.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::ids::{BadId, as_text, digits, prefix};

/// A length of a file and the hash of those bytes.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(from = "Stored", into = "Stored")]
pub struct Position {
    pub len: u64,
    pub hash: [u8; 16],
}

impl Position {
    /// The start of every file that was never rewritten.
    pub const ORIGIN: Self = Self { len: 0, hash: [0; 16] };

    /// The position after one more line, its line feed included.
    pub fn after(self, line: &[u8]) -> Self {
        let mut chain = Chain::new(self);
        chain.extend(line);
        chain.end_line()
    }

    /// The start of the file that replaced the one ending here.
    pub fn restarted(self) -> Self {
        Self { len: 0, hash: prefix(blake3::derive_key("pan rewrite", &self.hash)) }
    }

    /// The short name that people and links use.
    pub fn mark(self) -> Mark {
        Mark { len: self.len, tag: u32::from_be_bytes(prefix(self.hash)) }
    }
}

/// Follows a file's position as its bytes go by, holding none of them.
#[derive(Clone)]
pub struct Chain {
    position: Position,
    line: blake3::Hasher,
    pending: u64,
}

impl Chain {
    /// Starts at `position`.
    pub fn new(position: Position) -> Self {
        Self { position, line: blake3::Hasher::new(), pending: 0 }
    }

    /// Takes any bytes, and moves on at each line feed among them.
    pub fn feed(&mut self, mut bytes: &[u8]) {
        while let Some(at) = memchr::memchr(b'\n', bytes) {
            self.extend(&bytes[..=at]);
            self.end_line();
            bytes = &bytes[at + 1..];
        }
        self.extend(bytes);
    }

    /// Takes part of one line.
    pub fn extend(&mut self, part: &[u8]) {
        self.line.update(part);
        self.pending += part.len() as u64;
    }

    /// Ends the line under way, if there is one, and gives the position after it.
    pub fn end_line(&mut self) -> Position {
        if self.pending > 0 {
            let hash = prefix(*self.line.update(&self.position.hash).finalize().as_bytes());
            self.position = Position { len: self.position.len.saturating_add(self.pending), hash };
            self.line.reset();
            self.pending = 0;
        }
        self.position
    }
}

/// The short name of a position, such as `1f40-9c0e55d2`; a version is one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, TS)]
#[ts(type = "string")]
pub struct Mark {
    pub len: u64,
    pub tag: u32,
}

impl fmt::Display for Mark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:x}-{:08x}", self.len, self.tag)
    }
}

impl FromStr for Mark {
    type Err = BadId;

    fn from_str(text: &str) -> Result<Self, BadId> {
        let parse = || {
            let (len, tag) = text.split_once('-')?;
            let len = digits(len, 16).filter(|&len| i64::try_from(len).is_ok())?;
            Some(Self { len, tag: digits(tag, 16)?.try_into().ok()? })
        };
        parse()
            .ok_or_else(|| BadId { text: text.into(), expected: "a version such as 1f40-9c0e55d2" })
    }
}

as_text!(Mark);

/// A timeline item's name on every machine: where its record ends, and which of its items it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, TS)]
#[ts(type = "string")]
pub struct ItemId {
    pub record: Mark,
    pub part: u32,
}

impl fmt::Display for ItemId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.part {
            0 => self.record.fmt(f),
            part => write!(f, "{}.{part}", self.record),
        }
    }
}

impl FromStr for ItemId {
    type Err = BadId;

    fn from_str(text: &str) -> Result<Self, BadId> {
        let (record, part) = text.split_once('.').unwrap_or((text, "0"));
        match (record.parse(), digits(part, 10).map(u32::try_from)) {
            (Ok(record), Some(Ok(part))) => Ok(Self { record, part }),
            _ => Err(BadId { text: text.into(), expected: "an item id such as 1f40-9c0e55d2.1" }),
        }
    }
}

as_text!(ItemId);

#[derive(Serialize, Deserialize)]
struct Stored(u64, #[serde(with = "serde_bytes")] [u8; 16]);

impl From<Stored> for Position {
    fn from(Stored(len, hash): Stored) -> Self {
        Self { len, hash }
    }
}

impl From<Position> for Stored {
    fn from(position: Position) -> Self {
        Self(position.len, position.hash)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_position_does_not_depend_on_where_the_bytes_were_cut() {
        let text = b"one\ntwo\n\nthree\n";
        let by_line = text.split_inclusive(|&b| b == b'\n').fold(Position::ORIGIN, Position::after);
        assert_eq!(by_line.len, 15);
        for cut in 0..text.len() {
            let mut chain = Chain::new(Position::ORIGIN);
            chain.feed(&text[..cut]);
            chain.feed(&text[cut..]);
            assert_eq!(chain.end_line(), by_line);
        }
    }

    #[test]
    fn the_same_line_has_another_position_after_another_history() {
        let [a, b] = [b"a\n", b"b\n"].map(|line| Position::ORIGIN.after(line));
        assert_ne!(a.after(b"x\n"), b.after(b"x\n"));
        assert_ne!(a.restarted().after(b"a\n"), a);
    }

    #[test]
    fn item_ids_are_read_back_from_their_text() {
        for text in ["1f40-0000beef", "1f40-0000beef.2"] {
            assert_eq!(text.parse::<ItemId>().unwrap().to_string(), text);
        }
        for text in ["", "1f40", "1f40-zz", "1-2.x", "ffffffffffffffff-1"] {
            assert!(text.parse::<ItemId>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_sign_or_an_overflow_is_refused_with_the_form_that_is_wanted() {
        for text in ["+1-2", "1-+2", "1-2.+3", "1--2", "1-100000000", "1-2.4294967296", "é-é.é"]
        {
            let refusal = text.parse::<ItemId>().unwrap_err().to_string();
            assert!(refusal.contains("such as 1f40-9c0e55d2"), "{refusal}");
        }
    }

    proptest::proptest! {
        #[test]
        fn any_text_is_refused_or_is_an_item_id_that_reads_back(
            text in "[0-9a-fé+]{0,17}-[0-9a-f+-]{0,9}(\\.[0-9+.]{0,11})?"
        ) {
            if let Ok(id) = text.parse::<ItemId>() {
                assert_eq!(id.to_string().parse::<ItemId>().unwrap(), id);
            }
        }
    }
}
