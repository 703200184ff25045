//! The ends of a conversation's turns.

use pan_model::tree::Strand;
use pan_model::{ItemId, Mark};
use pan_vault::MachineId;
use rusqlite::params;

use crate::gist::Landmark;
use crate::timeline::{PLACE, Place};
use crate::{History, Result, View};

/// A version: the file as it was when a turn had ended and before the next began.
#[derive(Clone, Debug, PartialEq)]
pub struct TurnEnd {
    pub version: Mark,
    /// Where the prompt was typed.
    pub machine: Option<MachineId>,
    /// The time of the turn's last item, in milliseconds since 1970.
    pub at: i64,
    pub prompt: String,
}

impl View<'_> {
    /// A history's versions, oldest first, those from before a rewrite included. The last is its tip.
    pub fn versions(&self, history: &History) -> Result<Vec<TurnEnd>> {
        let mut versions = Vec::new();
        for edition in history.path.chunk_by(|_, next| !next.begins_file()) {
            self.add_versions(edition, &mut versions)?;
        }
        Ok(versions)
    }

    fn add_versions(&self, edition: &[Strand], versions: &mut Vec<TurnEnd>) -> Result<()> {
        let sql = "SELECT kind, start, tag, end, text FROM landmarks WHERE strand = ? AND kind IN (?, ?) AND end <= ? ORDER BY end";
        let (mut turn, mut openings): (Option<TurnEnd>, Vec<Mark>) = (None, Vec::new());
        for strand in edition {
            let kinds = params![
                strand.key,
                Landmark::Prompt as u8,
                Landmark::Opening as u8,
                strand.end.len
            ];
            for (kind, len, tag, end, prompt) in
                self.all(sql, kinds, |row| <(u8, u64, u32, u64, String)>::try_from(row))?
            {
                let start = Mark { len, tag };
                openings.push(start);
                if kind == Landmark::Opening as u8 {
                    continue;
                }
                // What was written ahead of this prompt belongs to its turn, unless the agent was still at work.
                if let Some(turn) = turn.take() {
                    let (last_end, at) = self
                        .item_within(edition, len)?
                        .map_or((0, 0), |(item, at)| (item.record.len, at));
                    let version = openings
                        .iter()
                        .copied()
                        .find(|opening| opening.len >= last_end)
                        .unwrap_or(start);
                    versions.push(TurnEnd { version, at, ..turn });
                }
                openings.clear();
                let machine = self.writer(strand.key, end)?.map(|writer| writer.machine);
                turn = Some(TurnEnd { version: start, machine, at: 0, prompt });
            }
        }
        if let Some(last) = edition.last() {
            let version = last.end.mark();
            let at = self.item_within(edition, last.end.len)?.map_or(0, |(_, at)| at);
            let untyped = || TurnEnd { version, machine: None, at, prompt: String::new() };
            versions.push(TurnEnd { version, at, ..turn.unwrap_or_else(untyped) });
        }
        Ok(())
    }

    /// The last item within a length, and its time.
    pub(crate) fn item_within(
        &self,
        edition: &[Strand],
        within: u64,
    ) -> Result<Option<(ItemId, i64)>> {
        let sql = format!(
            "SELECT {PLACE} FROM items WHERE strand = ? AND end <= ? ORDER BY end DESC, part DESC LIMIT 1"
        );
        let found = |strand: &Strand| {
            let read = |row: &rusqlite::Row<'_>| Place::read(row).map(|place| (place.id, place.at));
            self.first(&sql, params![strand.key, within], read).transpose()
        };
        edition.iter().rev().find_map(found).transpose()
    }
}
