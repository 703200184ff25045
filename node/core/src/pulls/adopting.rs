//! This machine's own record of what it may ask a forge about, which never travels.

use std::collections::BTreeSet;

use pan_index::Row;
use pan_model::pulls::{Link, adopted_by};
use pan_model::{ConversationId, Decision};

use super::has_unsettled_link;
use crate::error::Result;
use crate::node::Node;
use crate::requests::json;

impl Node {
    /// Takes in decisions that this machine has just made.
    pub fn adopt_decided(&self, row: &Row, decisions: &[Decision]) -> Result<()> {
        let is_unarchived = decisions.iter().any(|it| matches!(it, Decision::Archived(false)));
        if is_unarchived && (self.could_be_linked(row) || has_unsettled_link(row)) {
            self.sweep_soon();
        }
        self.adopt(row.id, decisions.iter().filter_map(adopted_by).collect())
    }

    /// Takes up a conversation's links and issue as they are, because the user has asked for it here.
    pub fn adopt_pulls(&self, row: &Row) -> Result<()> {
        let links = row.decisions.pulls.iter().map(Link::name);
        self.adopt(row.id, links.chain(row.decisions.issue.clone()).collect())
    }

    pub(super) fn adopted(&self, id: ConversationId) -> Result<BTreeSet<String>> {
        Ok(self.home.read_json(&file(id))?.unwrap_or_default())
    }

    pub(super) fn adopt(&self, id: ConversationId, names: BTreeSet<String>) -> Result<()> {
        if names.is_empty() {
            return Ok(());
        }
        let _in_sequence = self.pulls.adopting.lock();
        let known = self.adopted(id)?;
        if !names.is_subset(&known) {
            self.home.write(&file(id), &json(&(&known | &names)))?;
        }
        self.sweep_soon();
        Ok(())
    }
}

fn file(id: ConversationId) -> String {
    format!("conversations/{id}/pulls.json")
}
