//! A file as it was at one position, and reading its bytes from whichever saves hold them.

use std::io::{self, BufRead, Read};
use std::ops::Range;

use pan_model::tree::{self, Strand};
use pan_model::{Key, Mark, Position, TRANSCRIPT};
use pan_vault::{ContentReader, EntryId, Scope};
use rusqlite::params;

use crate::jumps::{Stretch, stretches};
use crate::rows::At;
use crate::{Result, Row, View};

/// One file up to one position.
#[derive(Clone, Debug, Default)]
pub struct History {
    /// From the root, earlier editions of a rewritten file included; the last ends at the tip.
    pub(crate) path: Vec<Strand>,
    /// What its timeline is made of: all of the file but the branches that the agent has left.
    pub(crate) shown: Vec<Stretch>,
}

impl History {
    /// Where it ends.
    pub fn tip(&self) -> Position {
        self.path.last().map_or(Position::ORIGIN, |strand| strand.end)
    }

    /// The strands that the file is made of since it was last rewritten.
    pub(crate) fn edition(&self) -> &[Strand] {
        &self.path[self.path.iter().rposition(Strand::begins_file).unwrap_or(0)..]
    }
}

/// The part of a strand that one save holds.
pub(crate) struct Extent {
    pub end: u64,
    pub entry: EntryId,
    /// Where `save_start` is in the entry's content.
    pub offset: u64,
    pub save_start: Position,
    pub save_end: Position,
}

impl<'a> View<'a> {
    /// A conversation's transcript as it is now.
    pub fn history(&self, row: &Row) -> Result<History> {
        let Some(leaf) = row.leaf else { return Ok(History::default()) };
        self.ending(&self.strands_of(row.scope, TRANSCRIPT)?, leaf, row.tip)
    }

    /// A scope's transcript as it was at a version, on whichever fork.
    pub fn history_at(&self, scope: Scope, version: Mark) -> Result<Option<History>> {
        let strands = self.strands_of(scope, TRANSCRIPT)?;
        for strand in &strands {
            if let Some(tip) =
                self.position_at(strand, version.len)?.filter(|tip| tip.mark() == version)
            {
                return self.ending(&strands, strand.key, tip).map(Some);
            }
        }
        Ok(None)
    }

    /// Whether a history passes through a position.
    pub fn passes(&self, history: &History, position: Position) -> Result<bool> {
        Ok(self.locate(&history.path, position)?.is_some())
    }

    /// The names of a scope's side files.
    pub fn side_files(&self, scope: Scope) -> Result<Vec<String>> {
        let sql = "SELECT name FROM files WHERE scope = ? AND name != ?
                   AND EXISTS (SELECT 1 FROM strands WHERE file = files.key) ORDER BY name";
        self.column(sql, params![scope, TRANSCRIPT])
    }

    /// A side file at its newest. Where machines wrote it differently, it is the side that the session
    /// `owner` wrote, else the one that would keep an id.
    pub fn side_history(&self, scope: Scope, name: &str, owner: Key) -> Result<History> {
        let strands = self.strands_of(scope, name)?;
        let mut chosen = None;
        for leaf in tree::branches(&strands).iter().filter_map(|branch| branch.own.last()) {
            let is_owners = self
                .writer(leaf.key, leaf.end.len)?
                .is_some_and(|writer| writer.record.key == owner);
            if is_owners || chosen.is_none() {
                chosen = Some(self.ending(&strands, leaf.key, leaf.end)?);
            }
        }
        Ok(chosen.unwrap_or_default())
    }

    /// Whether some of a scope's saves have arrived without those that they build on.
    pub fn has_gaps(&self, scope: Scope) -> Result<bool> {
        let sql =
            "SELECT 1 FROM files JOIN saves ON file = files.key WHERE scope = ? AND waits >= 0";
        Ok(self.value::<i64>(sql, [scope])?.is_some())
    }

    /// Where the saves of a file end, by which capture recognises a copy of bytes that the vault has.
    pub fn save_ends(&self, scope: Scope, name: &str) -> Result<Vec<Position>> {
        let sql = "SELECT end FROM saves WHERE file = ? AND waits IS NULL";
        self.all(sql, [self.file(scope, name)?], |row| Ok(row.get::<_, At>(0)?.0))
    }

    /// The file's bytes.
    pub fn read_history(&self, history: &History) -> HistoryReader<'a> {
        let spans = history
            .edition()
            .iter()
            .rev()
            .map(|strand| (strand.key, strand.start.len..strand.end.len));
        HistoryReader { view: *self, spans: spans.collect(), content: None, selected: 0 }
    }

    pub(crate) fn history_along(&self, path: Vec<Strand>) -> Result<History> {
        let file = History { path, shown: Vec::new() };
        let shown = stretches(file.edition(), &self.jumps(file.edition())?, file.tip().len);
        Ok(History { shown, ..file })
    }

    fn ending(&self, strands: &[Strand], leaf: i64, tip: Position) -> Result<History> {
        let mut path = tree::path(strands, leaf);
        if let Some(last) = path.last_mut() {
            last.end = tip;
        }
        self.history_along(path)
    }

    /// A strand's bytes from a length on.
    pub(crate) fn read_strand(&self, strand: &Strand, from: u64) -> HistoryReader<'a> {
        let mut reader = self.read_history(&History::default());
        reader.select(strand.key, from..strand.end.len);
        reader
    }

    /// An extent that holds the byte at `offset`.
    pub(crate) fn extent(&self, strand: i64, offset: u64) -> Result<Extent> {
        let sql = "SELECT extents.end, entry, offset, saves.start, saves.end FROM extents JOIN saves ON key = save
                   WHERE strand = ?1 AND extents.end > ?2 AND extents.start <= ?2 ORDER BY extents.end LIMIT 1";
        let extent = self.first(sql, params![strand, offset], |row| {
            let (save_start, save_end) = (row.get::<_, At>(3)?.0, row.get::<_, At>(4)?.0);
            Ok(Extent {
                end: row.get(0)?,
                entry: row.get(1)?,
                offset: row.get(2)?,
                save_start,
                save_end,
            })
        })?;
        Ok(extent.ok_or_else(|| io::Error::other(format!("no save holds byte {offset}")))?)
    }
}

/// Streams a file out of the vault.
pub struct HistoryReader<'a> {
    view: View<'a>,
    /// What is left to select, the next last.
    spans: Vec<(i64, Range<u64>)>,
    content: Option<(EntryId, ContentReader<'a>)>,
    /// How much of `content` is left to read.
    selected: u64,
}

impl HistoryReader<'_> {
    /// Moves to other bytes, keeping open the object that was last read.
    pub(crate) fn select(&mut self, strand: i64, range: Range<u64>) {
        self.spans = vec![(strand, range)];
        self.selected = 0;
    }

    fn advance(&mut self) -> Result<()> {
        while let Some((strand, range)) = self.spans.pop() {
            if range.is_empty() {
                continue;
            }
            let extent = self.view.extent(strand, range.start)?;
            let end = extent.end.min(range.end);
            let mut content = match self.content.take() {
                Some((entry, content)) if entry == extent.entry => content,
                _ => self.view.vault.open_body(extent.entry)?.into_reader(self.view.vault),
            };
            let start = extent.offset + (range.start - extent.save_start.len);
            self.selected = end - range.start;
            content.select(start..start + self.selected);
            self.content = Some((extent.entry, content));
            self.spans.push((strand, end..range.end));
            break;
        }
        Ok(())
    }
}

impl BufRead for HistoryReader<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.selected == 0 {
            self.advance().map_err(io::Error::other)?;
        }
        match &mut self.content {
            Some((_, content)) if self.selected > 0 => content.fill_buf(),
            _ => Ok(&[]),
        }
    }

    fn consume(&mut self, amount: usize) {
        if let Some((_, content)) = &mut self.content {
            content.consume(amount);
            self.selected -= amount as u64;
        }
    }
}

impl Read for HistoryReader<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let amount = self.fill_buf()?.read(into)?;
        self.consume(amount);
        Ok(amount)
    }
}
