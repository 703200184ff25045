//! Full-text search.

use pan_model::{ConversationId, ItemId, TRANSCRIPT};
use pan_vault::Scope;

use crate::rows::Text;
use crate::timeline::{PLACE, Place, read_items};
use crate::{History, Result, Row, View, tokens};

/// An item that holds every word.
#[derive(Clone, Debug)]
pub struct Match {
    pub row: Row,
    pub item: ItemId,
    pub subagent: Option<String>,
    pub snippet: String,
}

impl View<'_> {
    /// The newest matches. Whole words come first; the last word as a prefix fills what is left.
    pub fn search(&self, words: &str, limit: u32) -> Result<Vec<Match>> {
        let sql = format!(
            "SELECT {PLACE}, scope, name, conversation FROM words CROSS JOIN items ON items.key = words.rowid
             CROSS JOIN strands ON strands.key = strand CROSS JOIN files ON files.key = file
             WHERE words MATCH ? ORDER BY words.rowid DESC"
        );
        let mut statement = self.db.prepare_cached(&sql)?;
        let mut reader = self.read_history(&History::default());
        let (mut matches, mut seen) = (Vec::new(), std::collections::HashSet::new());
        for query in [false, true].into_iter().filter_map(|prefix| tokens::query(words, prefix)) {
            let mut found = statement.query([query])?;
            while matches.len() < limit as usize
                && let Some(found) = found.next()?
            {
                let (place, scope, name): (Place, Scope, String) =
                    (Place::read(found)?, found.get(5)?, found.get(6)?);
                let id = match found.get::<_, Option<Text<ConversationId>>>(7)? {
                    Some(Text(id)) => id,
                    None if name == TRANSCRIPT => continue,
                    None => ConversationId::root(scope.0),
                };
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
                matches.push(Match { row, item: item.id, subagent, snippet });
            }
        }
        Ok(matches)
    }
}
