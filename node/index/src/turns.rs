//! A conversation's turns, and the snapshots that mark their edges.

use pan_model::{ItemId, TurnMark};
use pan_vault::Scope;
use rusqlite::params;

use crate::gist::Landmark;
use crate::rows::Json;
use crate::{Result, Row, View};

/// Where a turn is on the timeline.
#[derive(Clone, Debug, PartialEq)]
pub struct TurnSpan {
    /// Counted from 1, as versions are.
    pub number: u32,
    /// The last item of the line that holds its prompt.
    pub prompt: ItemId,
    /// The start of the prompt.
    pub text: String,
    pub last: ItemId,
    /// The time of its last item, in milliseconds since 1970; 0 if that has none.
    pub at: i64,
}

impl View<'_> {
    /// The turns on a conversation's timeline, oldest first.
    pub fn turns(&self, row: &Row) -> Result<Vec<TurnSpan>> {
        let history = self.history(row)?;
        let sql = "SELECT start, end, text FROM landmarks WHERE strand = ? AND kind = ? AND end <= ? ORDER BY end";
        let (mut prompts, mut earlier) = (Vec::new(), 0);
        for (number, edition) in history.path.chunk_by(|_, next| !next.begins_file()).enumerate() {
            // A file that was rewritten with no prompt in it still has a version.
            earlier += std::mem::take(&mut prompts).len().max(usize::from(number > 0)) as u32;
            for strand in edition {
                let values = params![strand.key, Landmark::Prompt as u8, strand.end.len];
                prompts.extend(self.all(sql, values, |row| <(u64, u64, String)>::try_from(row))?);
            }
        }
        let edition = history.edition();
        let limits = prompts.iter().skip(1).map(|next| next.0).chain([history.tip().len]);
        let mut turns = Vec::new();
        for ((number, (_, end, text)), limit) in (earlier + 1..).zip(&prompts).zip(limits) {
            let items =
                self.item_within(edition, *end)?.zip(self.item_within(edition, limit.max(*end))?);
            turns.extend(items.map(|((prompt, _), (last, at))| TurnSpan {
                number,
                prompt,
                text: text.clone(),
                last,
                at,
            }));
        }
        Ok(turns)
    }

    /// A scope's marks, on every fork, in the order in which they were made.
    pub fn turn_marks(&self, scope: Scope) -> Result<Vec<TurnMark>> {
        let sql = "SELECT record FROM turn_marks WHERE scope = ? ORDER BY count, record";
        Ok(self.column::<Json<_>>(sql, [scope])?.into_iter().map(|Json(mark)| mark).collect())
    }

    /// The count that a scope's next mark gets.
    pub fn next_turn_mark(&self, scope: Scope) -> Result<u32> {
        let last =
            self.value::<u32>("SELECT max(count) FROM turn_marks WHERE scope = ?", [scope])?;
        Ok(last.unwrap_or(0).saturating_add(1))
    }

    /// Says whether the mark is new.
    pub(crate) fn add_turn_mark(&self, scope: Scope, mark: &TurnMark) -> Result<bool> {
        let values = params![scope, mark.count, Json(mark)];
        Ok(self.run("INSERT OR IGNORE INTO turn_marks VALUES (?, ?, ?)", values)? > 0)
    }
}
