//! Saving the titles that an agent keeps outside its transcripts.

use std::collections::BTreeMap;

use pan_model::{Harness, Record};

use crate::error::Result;
use crate::node::Node;

const MAX_TITLE_CHARS: usize = 200;

impl Node {
    pub(super) fn save_titles(
        &self,
        harness: Harness,
        titles: BTreeMap<String, String>,
    ) -> Result<()> {
        for (session_id, title) in titles {
            let (scope, text) = (
                self.scope_of(harness, &session_id)?,
                pan_index::headline(&title, MAX_TITLE_CHARS),
            );
            // Each machine has its own list, so a title is news only if this one has not saved it before.
            let key = self.vault.identity().digest(format!("title {session_id}").as_bytes());
            let note = pan_vault::Note {
                key,
                scope,
                tag: Some(key),
                value: self.vault.identity().digest(text.as_bytes()).into(),
            };
            // Without a session, nothing has judged whether the conversation may be shared.
            if self.vault.note(key)?.as_ref() == Some(&note)
                || self
                    .cursors(scope, pan_model::TRANSCRIPT)?
                    .iter()
                    .all(|cursor| cursor.session.is_none())
            {
                continue;
            }
            self.indexer.settle_scope(scope);
            let count = self
                .index
                .read(|view| view.agent_title(scope))?
                .map_or(0, |(count, _)| count.saturating_add(1));
            self.record(scope, &[Record::Title { text, count }], &[note])?;
        }
        Ok(())
    }
}
