//! Changing the catalogs of any number of scopes with one flush.

use std::collections::BTreeSet;

use pan_model::{Edit, Record};
use pan_vault::Scope;
use parking_lot::MutexGuard;

use crate::error::Result;
use crate::node::Node;

/// Changes that are on disk and indexed once [`Editing::finish`] returns. No other is made until then.
pub struct Editing<'a> {
    node: &'a Node,
    changed: BTreeSet<Scope>,
    _in_sequence: MutexGuard<'a, ()>,
}

impl<'a> Editing<'a> {
    pub fn begin(node: &'a Node) -> Self {
        Self { node, changed: BTreeSet::new(), _in_sequence: node.editing.lock() }
    }

    /// Changes a scope's catalog in one entry, or in none if the edits change nothing.
    pub fn edit(&mut self, scope: Scope, mut edits: Vec<Edit>) -> Result<()> {
        let node = self.node;
        node.indexer.settle_scope(scope);
        let facts = node.index.read(|view| view.facts(scope))?;
        edits.retain(|edit| !facts.has(edit));
        if edits.is_empty() {
            return Ok(());
        }
        let mut catalog = node.index.read(|view| view.catalog(scope))?;
        if let Some(change) = catalog.edit(node.catalog_actor(), edits)? {
            node.record(scope, &[Record::Catalog(change)], &[])?;
            self.changed.insert(scope);
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        if self.changed.is_empty() {
            return Ok(());
        }
        self.node.make_lasting(self.changed.iter().copied())
    }
}
