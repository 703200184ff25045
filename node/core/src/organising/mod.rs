//! What the person decides about conversations, and what pan adds to them.
//!
//! Each change is one vault entry, which is on disk and indexed when its call returns.

mod asides;
mod attachments;
mod completing;
mod deleting;
mod editing;
mod filing;
mod markdown;
mod mentioned;
mod preferences;

use pan_index::Row;
use pan_model::{Decision, Edit};
use pan_vault::Scope;

pub use self::attachments::image_type;
use self::editing::Editing;
pub use self::filing::{checked_issue, refuse_if_locked};
use crate::Home;
use crate::error::Result;
use crate::node::{Node, now};
use crate::upkeep::Chore;

const FIRST_RUN: &str = "first-run";

pub struct Organising {
    /// When this home's node first ran, in milliseconds since 1970. What was last active before is imported history.
    first_run: i64,
    pub files: completing::RecentFiles,
}

impl Organising {
    pub fn load(home: &Home) -> Result<Self> {
        let first_run = match home.read(FIRST_RUN)?.and_then(|text| text.trim().parse().ok()) {
            Some(at) => at,
            None => {
                let at = now();
                home.write(FIRST_RUN, &at.to_string()).map(|()| at)?
            }
        };
        Ok(Self { first_run, files: Default::default() })
    }
}

impl Node {
    /// Makes decisions about a conversation in one entry, or in none if they change nothing.
    pub fn decide(&self, row: &Row, decisions: Vec<Decision>) -> Result<()> {
        self.edit(row.scope, decisions.iter().map(|decision| decision.edit(row.id)).collect())?;
        self.adopt_decided(row, &decisions)
    }

    /// Changes a scope's catalog in one entry, or in none if the edits change nothing.
    pub fn edit(&self, scope: Scope, edits: Vec<Edit>) -> Result<()> {
        let mut editing = Editing::begin(self);
        editing.edit(scope, edits)?;
        editing.finish()
    }

    /// Waits until what was written to some scopes is on disk and indexed.
    fn make_lasting(&self, scopes: impl IntoIterator<Item = Scope>) -> Result<()> {
        self.vault.flush()?;
        for scope in scopes {
            self.indexer.settle_scope(scope);
            self.schedule(Chore::Repack(scope));
        }
        Ok(())
    }
}
