//! Deleting a conversation on every machine, and undoing that.
//!
//! A deletion is a catalog edit that only hides. Erasing follows later, in [`crate::keeping`].

use std::collections::BTreeSet;

use pan_index::{Row, Selection};
use pan_model::api::{Failure, FailureKind, ProjectForgotten, State};
use pan_model::{ConversationId, Deletion};

use super::refuse_if_locked;
use crate::error::Result;
use crate::node::Node;
use crate::sharing::Audience;

impl Node {
    /// Deletes one conversation, and leaves its forks and the agent's own files alone.
    pub fn delete(&self, row: &Row) -> Result<ConversationId> {
        self.hide(row)?;
        self.forget_deleted([row.scope].into_iter(), true).map(|()| row.id)
    }

    fn hide(&self, row: &Row) -> Result<()> {
        refuse_if_locked(row, "deleted")?;
        self.close(row)?;
        self.save_conversation(row.scope)?;
        self.look_at_sessions()?;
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
        let deletion = Deletion { id: rand::random(), tip: row.tip, item, generation };
        self.edit(row.scope, vec![deletion.edit()])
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
            let message = format!("{name:?} names several projects: {}.", keys.join(", "));
            return Err(Failure::new(message).hint("Give one of those, or its folder.").into());
        }
        let mut outcome = ProjectForgotten { done: Vec::new(), refused: Vec::new() };
        for row in &rows {
            match if undo { self.lift_deletions(row) } else { self.hide(row) } {
                Ok(()) => outcome.done.push(row.id),
                Err(error) => outcome.refused.push(error.sentence()),
            }
        }
        match undo {
            true => self.take_up_pending(),
            false => self.forget_deleted(rows.iter().map(|row| row.scope), true)?,
        }
        Ok(outcome)
    }

    /// Takes back every deletion that a conversation is under; machines that were apart may each have made one.
    pub(super) fn lift_deletions(&self, row: &Row) -> Result<()> {
        let deletions = self.index.read(|view| view.deletions(row))?;
        self.edit(row.scope, deletions.iter().map(Deletion::undo).collect())?;
        self.cancel_forgets(row.scope)
    }
}
