//! Full-text search.
//!
//! A filter narrows what is scanned as well as what is given: by the range of item keys, which
//! follow time, and by a word that stands for each file.

use std::ops::RangeInclusive;

use pan_model::{ConversationId, ItemId, TRANSCRIPT};
use rusqlite::params;

use crate::attach::{KEY_LAG, KEY_SHIFT};
use crate::conversations::MATCHING;
use crate::rows::Text;
use crate::timeline::{PLACE, Place, read_items};
use crate::{History, Result, Row, Selection, View, tokens};

/// With more files than this, naming each costs more than passing over the others' items.
const NAMED_FILES: usize = 256;
/// By how many seconds an item's key may be ahead of its time, as it is where a clock went back.
const KEY_LEAD: i64 = 86_400;

/// An item that holds every word.
#[derive(Clone, Debug)]
pub struct Match {
    pub row: Row,
    pub item: ItemId,
    pub subagent: Option<String>,
    pub snippet: String,
    /// Milliseconds since 1970.
    pub at: i64,
}

impl View<'_> {
    /// The newest matches within some milliseconds since 1970. Whole words come first; the last word as a prefix fills what is left.
    pub fn search(
        &self,
        words: &str,
        selection: &Selection,
        within: RangeInclusive<i64>,
        limit: u32,
    ) -> Result<Vec<Match>> {
        let [a, b, c, d] = self.bind(selection)?;
        let key_at = |at: i64, slack: i64| (at / 1000 + slack).clamp(0, 1 << 37) << KEY_SHIFT;
        let (since, until) = within.into_inner();
        let (least, mut most) = (key_at(since, -KEY_LAG), key_at(until, KEY_LEAD));
        let mut among = String::new();
        if *selection != Selection::default() {
            let sql = format!(
                "SELECT key, last_item FROM conversations c CROSS JOIN files USING (scope) WHERE {MATCHING}"
            );
            let files: Vec<(i64, i64)> =
                self.all(&sql, params![a, b, c, d], |row| row.try_into())?;
            let Some(last) = files.iter().map(|&(_, last)| last).max() else {
                return Ok(Vec::new());
            };
            most = most.min(last);
            if files.len() <= NAMED_FILES {
                let named: Vec<_> = files.iter().map(|&(file, _)| file_word(file)).collect();
                among = format!(" AND ({})", named.join(" OR "));
            }
        }

        let sql = format!(
            "SELECT {PLACE}, name, c.id, iif(at, at, (items.key >> {KEY_SHIFT}) * 1000) AS time
             FROM words CROSS JOIN items ON items.key = words.rowid
             CROSS JOIN strands ON strands.key = strand CROSS JOIN files ON files.key = file
             CROSS JOIN conversations c ON c.id = iif(name = ?10, conversation,
                 (SELECT id FROM conversations WHERE scope = files.scope ORDER BY id != lower(hex(substr(scope, 1, 8))), id))
             WHERE words MATCH ?5 AND words.rowid BETWEEN ?6 AND ?7 AND time BETWEEN ?8 AND ?9 AND {MATCHING}
             ORDER BY words.rowid DESC"
        );
        let mut statement = self.db.prepare_cached(&sql)?;
        let mut reader = self.read_history(&History::default());
        let (mut matches, mut seen) = (Vec::new(), std::collections::HashSet::new());
        for query in [false, true].into_iter().filter_map(|prefix| tokens::query(words, prefix)) {
            let query = format!("({query}){among}");
            let mut found = statement
                .query(params![a, b, c, d, query, least, most, since, until, TRANSCRIPT])?;
            while matches.len() < limit as usize
                && let Some(found) = found.next()?
            {
                let (place, name): (Place, String) = (Place::read(found)?, found.get(6)?);
                let Text::<ConversationId>(id) = found.get(7)?;
                let Some(row) =
                    self.conversation(id)?.filter(|_| seen.insert((place.strand, place.id)))
                else {
                    continue;
                };
                let harness = row.owner.record.harness;
                let Some(item) = read_items(&mut reader, harness, &[place])?.pop() else {
                    continue;
                };
                let (subagent, snippet) =
                    (pan_agents::subagent(harness, &name), tokens::snippet(&item.content, words));
                matches.push(Match { row, item: item.id, subagent, snippet, at: found.get(8)? });
            }
        }
        Ok(matches)
    }
}

/// The word that each of a file's items holds. It begins with a character that no text's word has.
pub(crate) fn file_word(file: i64) -> String {
    format!("\u{e000}{file}")
}
