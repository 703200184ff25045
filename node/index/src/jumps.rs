//! The branches that an agent keeps within one file.
//!
//! Each line follows the one before it, except for a *jump*, which follows an earlier place. What lies
//! between is a branch that was left. The jumps up to a length alone decide what is shown there.

use pan_agents::{Link, Node};
use pan_model::tree::Strand;
use rusqlite::params;

use crate::gist::Landmark;
use crate::{Result, View};

/// The lines of one strand that end after `from` and by `to`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stretch {
    pub strand: i64,
    pub from: u64,
    pub to: u64,
}

/// A line that goes on from the length `target`.
#[derive(Clone, Copy)]
pub(crate) struct Jump {
    pub start: u64,
    /// That of the position at `start`.
    pub tag: u32,
    end: u64,
    target: u64,
    is_undo: bool,
}

/// A landmark's line.
pub(crate) struct Marked {
    pub start: u64,
    pub end: u64,
    pub text: String,
}

impl View<'_> {
    /// An edition's jumps, in the file's order.
    pub(crate) fn jumps(&self, edition: &[Strand]) -> Result<Vec<Jump>> {
        let sql = "SELECT start, tag, end, CAST(text AS INTEGER), kind = ?3 FROM landmarks
                   WHERE strand = ?1 AND kind IN (?2, ?3) AND end <= ?4 ORDER BY end";
        let mut jumps = Vec::new();
        for Strand { key, end, .. } in edition {
            let values = params![key, Landmark::Jump as u8, Landmark::Undo as u8, end.len];
            jumps.extend(self.all(sql, values, |row| {
                let (start, tag, end, target, is_undo) = row.try_into()?;
                Ok(Jump { start, tag, end, target, is_undo })
            })?);
        }
        Ok(jumps)
    }

    /// The landmarks of a kind that some stretches hold, oldest first.
    pub(crate) fn marked(&self, shown: &[Stretch], kind: Landmark) -> Result<Vec<Marked>> {
        let sql = "SELECT start, end, text FROM landmarks
                   WHERE strand = ? AND kind = ? AND end > ? AND end <= ? ORDER BY end";
        let mut found = Vec::new();
        for Stretch { strand, from, to } in shown {
            found.extend(self.all(sql, params![strand, kind as u8, from, to], |row| {
                let (start, end, text) = row.try_into()?;
                Ok(Marked { start, end, text })
            })?);
        }
        Ok(found)
    }

    /// How many such landmarks there are, and where the last one ends.
    pub(crate) fn tally(&self, shown: &[Stretch], kind: Landmark) -> Result<(u32, Option<u64>)> {
        let sql = "SELECT count(*), max(end) FROM landmarks
                   WHERE strand = ? AND kind = ? AND end > ? AND end <= ?";
        shown.iter().try_fold((0, None), |(count, last), Stretch { strand, from, to }| {
            let found = self.first(sql, params![strand, kind as u8, from, to], |row| {
                <(u32, Option<u64>)>::try_from(row)
            })?;
            let (more, end) = found.unwrap_or_default();
            Ok((count + more, end.or(last)))
        })
    }

    /// The length that the line after an edition's end jumps to, unless its link changes nothing.
    pub(crate) fn target_of(&self, edition: &[Strand], link: &Link) -> Result<Option<u64>> {
        let len = edition.last().map_or(0, |last| last.end.len);
        let jumps = self.jumps(edition)?;
        let shown = stretches(edition, &jumps, len);
        let after = |node: &Option<Node>| node.map_or(Ok(Some(0)), |it| self.end_of(edition, it));
        let target = match link {
            Link::After(node) | Link::TurnAfter(node) => after(node)?,
            Link::Undo(node) => self.end_of(edition, *node)?.map(|end| end - 1),
            Link::Redo if jumps.is_empty() => None,
            Link::Redo => {
                let said = self.item_within(edition, len)?.map_or(0, |(item, _)| item.record.len);
                jumps.iter().find(|jump| jump.is_undo && jump.start >= said).map(|jump| jump.start)
            }
            Link::Without(nodes) => {
                let mut target = None;
                for prompt in self.marked(&shown, Landmark::Prompt)?.iter().rev() {
                    if !self.node_at(edition, prompt.end)?.is_some_and(|it| nodes.contains(&it)) {
                        break;
                    }
                    target = Some(prompt.start);
                }
                target
            }
            Link::TurnsBack(count) => {
                let prompts = self.marked(&shown, Landmark::Prompt)?;
                prompts.get(prompts.len().saturating_sub(*count)).map(|prompt| prompt.start)
            }
        };
        let Some(target) = target else { return Ok(None) };
        let is_shown = target == 0 || shown.iter().any(|it| it.from < target && target <= it.to);
        let passed: Vec<_> =
            shown.iter().map(|it| Stretch { from: it.from.max(target), ..*it }).collect();
        let leaves_something = match link {
            Link::TurnAfter(_) => self.tally(&passed, Landmark::Prompt)?.0 > 0,
            _ => self.last_place(&passed, len)?.is_some(),
        };
        Ok((!is_shown || leaves_something).then_some(target))
    }

    /// Where the last line with an id ends. It is nearly always the first that is looked at.
    fn end_of(&self, edition: &[Strand], node: Node) -> Result<Option<u64>> {
        let sql = "SELECT end FROM nodes WHERE strand = ? AND end <= ? AND node = ? ORDER BY end DESC LIMIT 1";
        let found = |strand: &Strand| {
            self.value(sql, params![strand.key, strand.end.len, node.cast_signed()]).transpose()
        };
        edition.iter().rev().find_map(found).transpose()
    }

    fn node_at(&self, edition: &[Strand], end: u64) -> Result<Option<Node>> {
        let strand = edition.iter().find(|strand| end <= strand.end.len).map(|strand| strand.key);
        let sql = "SELECT node FROM nodes WHERE strand = ? AND end = ?";
        Ok(self.value(sql, params![strand, end])?.map(i64::cast_unsigned))
    }
}

/// What an edition shows when it ends at `len`, in order.
pub(crate) fn stretches(edition: &[Strand], jumps: &[Jump], len: u64) -> Vec<Stretch> {
    let (mut ranges, mut to) = (Vec::new(), len);
    for jump in jumps.iter().rev() {
        if jump.end <= to {
            ranges.push((jump.start, to));
            to = jump.target;
        }
    }
    ranges.push((0, to));
    let pieces = ranges.into_iter().rev().flat_map(|(from, to)| {
        edition.iter().map(move |strand| Stretch {
            strand: strand.key,
            from: from.max(strand.start.len),
            to: to.min(strand.end.len),
        })
    });
    pieces.filter(|piece| piece.from < piece.to).collect()
}
