//! Deleting a conversation on every machine, and undoing that.
//!
//! A deletion is a catalog edit that only hides. Erasing follows later, in [`crate::keeping`].

use std::collections::BTreeSet;

use pan_index::{Row, Selection};
use pan_model::api::{Failure, FailureKind, ProjectForgotten, State};
use pan_model::{ConversationId, Deletion};

use super::editing::Editing;
use super::preferences::several_projects;
use super::refuse_if_locked;
use crate::error::Result;
use crate::node::Node;
use crate::sharing::Audience;

impl Node {
    /// Deletes one conversation, and leaves its forks and the agent's own files alone.
    pub fn delete(&self, row: &Row) -> Result<ConversationId> {
        self.bring_to_rest(row)?;
        self.look_at_sessions()?;
        self.edit(row.scope, vec![self.deletion_of(row)?.edit()])?;
        self.forget_deleted([row.scope].into_iter(), true).map(|()| row.id)
    }

    /// Closes and saves a conversation that is to be deleted.
    fn bring_to_rest(&self, row: &Row) -> Result<()> {
        refuse_if_locked(row, "deleted")?;
        self.close(row)?;
        self.save_conversation(row.scope)
    }

    /// The deletion of a conversation as far as it has come. Look at the sessions first.
    fn deletion_of(&self, row: &Row) -> Result<Deletion> {
        let row = &self.reread(row)?;
        // The turn's next line would cancel the deletion.
        if self.presence.now(row).state >= State::Running {
            let machine = self.vault.roster().name(row.owner.machine);
            let message =
                format!("Conversation {} is in the middle of a turn on {machine}.", row.id);
            return Err(Failure::new(message).hint("Stop it there first.").into());
        }
        let item = self.index.read(|view| view.last_item(&view.history(row)?))?;
        let generation = row.owner.record.generation();
        Ok(Deletion { id: rand::random(), tip: row.tip, item, generation })
    }

    /// Brings back the deleted conversation that some text names. One that is back already stays so.
    pub fn undelete(&self, text: &str, audience: Audience) -> Result<ConversationId> {
        let text = text.trim().to_lowercase();
        let mut rows = self.visible(self.index.read(|view| view.deleted())?, audience)?;
        rows.retain(|row| {
            let is_id =
                row.id.to_string().starts_with(&text) || row.owner.record.id.to_lowercase() == text;
            !text.is_empty() && (is_id || row.title.to_lowercase().contains(&text))
        });
        if rows.is_empty() {
            let failure = Failure::new(format!("No deleted conversation matches {text:?}."))
                .hint("`pan vault list --deleted` shows those that can be brought back.");
            let missing = |_| Failure { kind: FailureKind::NotFound, ..failure }.into();
            return self.find_for(&text, audience).map(|named| named.row.id).map_err(missing);
        }
        let row = self.only(rows, &text)?;
        self.lift_deletions(&row)?;
        self.take_up_pending();
        Ok(row.id)
    }

    /// Deletes every conversation of the one project that a name stands for, or brings them back.
    pub fn delete_project(
        &self,
        name: &str,
        undo: bool,
        audience: Audience,
    ) -> Result<ProjectForgotten> {
        self.indexer.settle();
        let projects = Some(self.project_keys(name)?);
        let selection = Selection { projects, deleted: undo, ..Selection::default() };
        let (rows, _) = self.index.read(|view| view.list(&selection, 0, u32::MAX))?;
        let rows = self.visible(rows, audience)?;
        let keys = Vec::from_iter(BTreeSet::from_iter(rows.iter().map(|row| row.project().key)));
        if keys.is_empty() {
            let which = if undo { "deleted " } else { "" };
            let failure = Failure::new(format!("No {which}conversation is in a project {name:?}."));
            return Err(Failure { kind: FailureKind::NotFound, ..failure }.into());
        }
        if keys.len() > 1 {
            return Err(several_projects(name, &keys).into());
        }
        let results = if undo { self.undelete_all(&rows)? } else { self.delete_all(&rows)? };
        let mut outcome = ProjectForgotten { done: Vec::new(), refused: Vec::new() };
        for (row, result) in rows.iter().zip(results) {
            match result {
                Ok(()) => outcome.done.push(row.id),
                Err(error) => outcome.refused.push(error.sentence()),
            }
        }
        Ok(outcome)
    }

    /// Deletes conversations with one flush, and says how it went with each.
    fn delete_all(&self, rows: &[Row]) -> Result<Vec<Result<()>>> {
        // An agent that is ending may change a catalog, so all are closed before the editing begins.
        let rested = Vec::from_iter(rows.iter().map(|row| self.bring_to_rest(row)));
        self.look_at_sessions()?;
        let (mut editing, mut results) = (Editing::begin(self), Vec::new());
        for (row, rested) in rows.iter().zip(rested) {
            let deletion = rested.and_then(|()| self.deletion_of(row));
            results.push(deletion.and_then(|it| editing.edit(row.scope, vec![it.edit()])));
        }
        editing.finish()?;
        self.forget_deleted(rows.iter().map(|row| row.scope), true)?;
        Ok(results)
    }

    /// Brings conversations back with one flush, and says how it went with each.
    fn undelete_all(&self, rows: &[Row]) -> Result<Vec<Result<()>>> {
        let mut editing = Editing::begin(self);
        let results = Vec::from_iter(rows.iter().map(|row| self.lift_in(&mut editing, row)));
        editing.finish()?;
        self.take_up_pending();
        Ok(results)
    }

    /// Takes back every deletion that a conversation is under; machines that were apart may each have made one.
    pub(super) fn lift_deletions(&self, row: &Row) -> Result<()> {
        let mut editing = Editing::begin(self);
        self.lift_in(&mut editing, row)?;
        editing.finish()
    }

    fn lift_in(&self, editing: &mut Editing<'_>, row: &Row) -> Result<()> {
        let deletions = self.index.read(|view| view.deletions(row))?;
        editing.edit(row.scope, deletions.iter().map(Deletion::undo).collect())?;
        self.cancel_forgets(row.scope)
    }
}
