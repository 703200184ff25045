//! Reading lines with their positions, in bounded memory.

use std::io::{self, BufRead};

use pan_agents::Parsed;
use pan_model::{Chain, Content, Harness, Kind, Position};

/// A longer line is kept and sent like any other, but is shown as a stub.
pub const MAX_LINE: u64 = 24 << 20;

pub struct Lines<R> {
    reader: R,
    chain: Chain,
    line: Vec<u8>,
}

pub struct Line<'a> {
    pub start: Position,
    pub end: Position,
    /// Empty if the line is over [`MAX_LINE`].
    bytes: &'a [u8],
}

impl<R: BufRead> Lines<R> {
    pub fn new(reader: R, start: Position) -> Self {
        Self { reader, chain: Chain::new(start), line: Vec::new() }
    }

    pub fn next(&mut self) -> io::Result<Option<Line<'_>>> {
        let start = self.chain.end_line();
        let mut len = 0;
        self.line.clear();
        loop {
            let buffer = self.reader.fill_buf()?;
            let feed = memchr::memchr(b'\n', buffer);
            let part = &buffer[..feed.map_or(buffer.len(), |at| at + 1)];
            let taken = part.len();
            len += taken as u64;
            self.chain.extend(part);
            if len <= MAX_LINE {
                self.line.extend_from_slice(part);
            } else {
                self.line.clear();
            }
            self.reader.consume(taken);
            if feed.is_some() || taken == 0 {
                return Ok((len > 0).then(|| Line {
                    start,
                    end: self.chain.end_line(),
                    bytes: &self.line,
                }));
            }
        }
    }
}

impl Line<'_> {
    pub fn parse(&self, harness: Harness) -> Parsed {
        let mut parsed = parse(harness, self.bytes, self.end.len - self.start.len);
        // A record without its line feed is saved again once that comes, and must then give way rather than fork.
        parsed.substance &= self.bytes.last().is_none_or(|&last| last == b'\n');
        parsed
    }
}

/// What a line of `len` bytes means; `bytes` is not looked at if it is over [`MAX_LINE`].
pub fn parse(harness: Harness, bytes: &[u8], len: u64) -> Parsed {
    if len <= MAX_LINE {
        return pan_agents::parse(harness, bytes);
    }
    let text =
        format!("A record of {} MB is too large to show. It is saved whole.", len / 1_000_000);
    Parsed { items: vec![Content::new(Kind::Notice, text)], substance: true, ..Parsed::default() }
}
