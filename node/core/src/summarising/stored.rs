//! The summaries that lists and previews show. Reading one never asks a model.

use pan_index::Row;
use pan_model::api::{Coverage, Failure, Summary, WrittenSummary};

use super::redact::redact_headline;
use super::render::shortened;
use super::{Author, Extent, Source};
use crate::error::Result;
use crate::node::Node;
use crate::requests::Named;

/// Every machine keeps each summary in the conversation's catalog.
const STORED_BYTES: usize = 8000;

impl Node {
    /// A conversation's summaries as they are now.
    pub fn summary(&self, named: &Named) -> Result<Summary> {
        let row = &named.row;
        let written = self.index.read(|view| view.facts(row.scope))?.summary(row.id);
        let written = written.filter(|_| named.version.is_none());
        Ok(Summary {
            fast: self.fast_summary(Source { named, until: None })?,
            stale: written.as_ref().is_some_and(|written| written.covers != coverage(row)),
            written,
        })
    }

    /// Has a model summarise a conversation now, because the user has asked for it.
    pub fn summarise(&self, named: &Named) -> Result<Summary> {
        if named.version.is_some() {
            let refusal =
                Failure::new("Only a conversation's latest version has a written summary.");
            return Err(refusal.hint("Leave out the @VERSION.").into());
        }
        if named.row.turns == 0 {
            return Err(Failure::new("This conversation has nothing to summarise yet.").into());
        }
        self.store_summary(named, &self.summary_author(&named.row)?, Extent::Whole)?;
        self.summary(named)
    }

    pub(super) fn store_summary(
        &self,
        named: &Named,
        author: &Author,
        extent: Extent,
    ) -> Result<()> {
        let row = &named.row;
        let text = self.written_summary(Source { named, until: None }, author, None, extent)?;
        let summary = WrittenSummary {
            text: shortened(&text, STORED_BYTES),
            agent: author.agent.clone(),
            model: author.model.clone(),
            at: jiff::Timestamp::now(),
            covers: coverage(row),
        };
        // It may have been deleted meanwhile, and nothing must be written about it then.
        match self.index.read(|view| view.conversation(row.id))? {
            Some(_) => self.edit(row.scope, vec![summary.edit(row.id)]),
            None => Ok(()),
        }
    }
}

/// A line for a list: the written summary's first while that is fresh, else one on the latest work.
pub fn preview(row: &Row) -> Option<String> {
    let written = fresh_opening(row).filter(|opening| !opening.is_empty());
    Some(redact_headline(written.unwrap_or(&row.preview))).filter(|line| !line.is_empty())
}

/// The opening of the written summary, if that covers all of the conversation.
pub(super) fn fresh_opening(row: &Row) -> Option<&str> {
    let gist = row.decisions.gist.as_ref().filter(|gist| gist.covers == coverage(row))?;
    Some(&gist.opening)
}

pub(super) fn coverage(row: &Row) -> Coverage {
    Coverage { turns: row.turns, answer: row.answer.map(|(item, _)| item) }
}
