//! The lines that differ between two texts.

use std::ops::Range;

use gix::diff::blob::{Algorithm, Diff, InternedInput, Token};

use super::Body;

/// The lines of a larger file are not compared.
pub const MAX_TEXT: u64 = 4 << 20;

/// Git calls a file binary if this much of its start holds a NUL.
const SNIFFED: usize = 8000;

/// A run of changed lines with those around them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk {
    /// How many lines come before it on the old side.
    pub old: u32,
    /// How many lines come before it on the new side.
    pub new: u32,
    pub lines: Vec<Line>,
}

/// One line of a hunk.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// `+`, `-` or a space.
    pub sign: char,
    /// With its line ending, if it has one.
    pub text: String,
}

pub fn is_binary(bytes: &[u8]) -> bool {
    bytes[..bytes.len().min(SNIFFED)].contains(&0)
}

pub fn count(before: &[u8], after: &[u8]) -> Body {
    let diff = Diff::compute(Algorithm::Myers, &InternedInput::new(before, after));
    Body::Text { added: diff.count_additions(), removed: diff.count_removals() }
}

pub fn hunks(before: &[u8], after: &[u8], context: u32) -> Vec<Hunk> {
    let input = InternedInput::new(before, after);
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_lines(&input);
    let lines = |sign, side: &[Token], range: Range<u32>| {
        let line = |&token: &Token| Line {
            sign,
            text: String::from_utf8_lossy(input.interner[token]).into_owned(),
        };
        side[range.start as usize..range.end as usize].iter().map(line).collect::<Vec<_>>()
    };
    let changes: Vec<_> = diff.hunks().collect();
    let groups = changes
        .chunk_by(|one, next| next.before.start - one.before.end <= context.saturating_mul(2));
    let hunk = |group: &[gix::diff::blob::Hunk]| {
        let lead = context.min(group[0].before.start);
        let (old, new) = (group[0].before.start - lead, group[0].after.start - lead);
        let (mut hunk, mut at) = (Hunk { old, new, lines: Vec::new() }, old);
        for change in group {
            hunk.lines.extend(lines(' ', &input.before, at..change.before.start));
            hunk.lines.extend(lines('-', &input.before, change.before.clone()));
            hunk.lines.extend(lines('+', &input.after, change.after.clone()));
            at = change.before.end;
        }
        let end = at.saturating_add(context).min(input.before.len() as u32);
        hunk.lines.extend(lines(' ', &input.before, at..end));
        hunk
    };
    groups.map(hunk).collect()
}
