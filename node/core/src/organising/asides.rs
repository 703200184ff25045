//! What pan puts on a timeline that is in no transcript.

use jiff::Timestamp;
use pan_index::Row;
use pan_model::Record;
use pan_model::api::{Aside, Deed, Happening};

use crate::error::Result;
use crate::node::Node;

impl Node {
    /// Puts something after the last item that has been saved.
    pub fn add_aside(&self, row: &Row, happening: Happening) -> Result<Aside> {
        self.indexer.settle_scope(row.scope);
        let after = self.index.read(|view| {
            let now = view.conversation(row.id)?;
            view.last_item(&view.history(now.as_ref().unwrap_or(row))?)
        })?;
        let aside = Aside { after, at: Timestamp::now(), happening };
        self.record(row.scope, &[Record::Aside(aside.clone())], &[])?;
        self.make_lasting([row.scope])?;
        Ok(aside)
    }

    /// Adds something that pan has done to a conversation's activity log.
    pub fn log_deed(&self, row: &Row, what: Deed, text: String) -> Result<()> {
        let deed = Happening::Deed { what, text, output: String::new(), failed: false };
        self.add_aside(row, deed).map(drop)
    }

    /// A conversation's asides, oldest first.
    pub fn asides(&self, row: &Row) -> Result<Vec<Aside>> {
        Ok(self.index.read(|view| view.asides(row))?)
    }
}
