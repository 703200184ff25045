//! Reading lines of any length in bounded memory.

use std::io::{self, BufRead, Read};

/// A longer line comes in several parts.
const PART_BYTES: u64 = 4 << 20;

/// The lines of a file.
pub struct Lines<R> {
    reader: R,
    buffer: Vec<u8>,
}

/// A line with its line feed, or some of a long one.
pub struct Part<'a> {
    pub bytes: &'a [u8],
    /// It begins a line.
    pub first: bool,
}

impl<R: BufRead> Lines<R> {
    pub fn new(reader: R) -> Self {
        Self { reader, buffer: Vec::new() }
    }

    /// The next part, or `None` at the end.
    pub fn read(&mut self) -> io::Result<Option<Part<'_>>> {
        let first = self.buffer.last().is_none_or(|byte| *byte == b'\n');
        self.buffer.clear();
        let count = self.reader.by_ref().take(PART_BYTES).read_until(b'\n', &mut self.buffer)?;
        Ok((count > 0).then_some(Part { bytes: &self.buffer, first }))
    }
}

impl<'a> Part<'a> {
    /// Whether this is a last line that is still being written.
    pub fn is_unfinished(&self) -> bool {
        !self.bytes.ends_with(b"\n") && (self.bytes.len() as u64) < PART_BYTES
    }

    /// Its text without a byte order mark, if it begins a line and is valid.
    pub fn text(&self) -> Option<&'a str> {
        let text = str::from_utf8(self.bytes).ok().filter(|_| self.first)?;
        Some(text.trim_start_matches('\u{feff}'))
    }

    /// Whether these bytes occur in it.
    pub fn contains(&self, needle: &str) -> bool {
        memchr::memmem::find(self.bytes, needle.as_bytes()).is_some()
    }
}
