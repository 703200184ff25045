//! Deleting a conversation on every machine, and erasing it once there has been time to undo that.
//!
//! A deletion is a catalog edit that only hides. Each machine times the grace period by its own
//! clock, from when it learnt of it, so a wrong clock elsewhere cannot cut it short at once.

use std::collections::BTreeMap;
use std::io::{self, BufRead};
use std::time::Duration;

use pan_index::Row;
use pan_model::api::{Failure, FailureKind, State};
use pan_model::{Attached, ConversationId, Deletion};
use pan_vault::{Kind, Note, Scope};

use super::refuse_if_locked;
use crate::error::{Error, Result};
use crate::node::{Node, now};
use crate::sharing::Audience;
use crate::upkeep::Chore;

/// In milliseconds.
const DAY: i64 = 86_400_000;
const GRACE: i64 = 7 * DAY;

impl Node {
    /// Deletes one conversation, and leaves its forks and the agent's own files alone.
    pub fn delete(&self, row: &Row) -> Result<ConversationId> {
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
        let deletion = Deletion { tip: row.tip, item, generation: row.owner.record.generation() };
        self.edit(row.scope, vec![deletion.edit(true)])?;
        self.grace_left(row.scope).map(|_| row.id)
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

    /// Erases what is due, and has itself called again when more will be.
    pub fn erase_due(&self) -> Result<()> {
        self.indexer.wait_for_review();
        let mut scopes: BTreeMap<Scope, Vec<Row>> = BTreeMap::new();
        for row in self.index.read(|view| view.deleted())? {
            // It may have been deleted on another machine.
            self.close(&row)?;
            if self.index.read(|view| view.conversation(row.id))?.is_none() {
                self.let_go(&row)?;
            }
            scopes.entry(row.scope).or_default().push(row);
        }
        for &scope in scopes.keys() {
            let mut left = self.grace_left(scope)?;
            if left.is_some_and(|left| left <= 0) {
                self.save_conversation(scope)?;
                let _no_undo = self.editing.lock();
                left = self.grace_left(scope)?;
                if left.is_some_and(|left| left <= 0) && !self.vault.is_forgotten(scope)? {
                    self.vault.forget(scope)?;
                }
            }
            if let Some(left) = left.filter(|&left| left > 0) {
                // The agenda's clock stands still while the machine sleeps.
                self.chores
                    .within(Duration::from_millis(left.min(DAY).unsigned_abs()), Chore::Erase);
            }
        }
        for scope in self.vault.forgotten()? {
            self.erase(scope, scopes.remove(&scope).unwrap_or_default())?;
        }
        Ok(())
    }

    /// Takes back every deletion that a conversation is under; machines that were apart may each have made one.
    pub(super) fn lift_deletions(&self, row: &Row) -> Result<()> {
        let deletions = self.index.read(|view| view.deletions(row))?;
        self.edit(row.scope, deletions.iter().map(|deletion| deletion.edit(false)).collect())
    }

    /// The milliseconds until a scope may be erased, counted from the first call since its last entry; `None` while it shows a conversation.
    fn grace_left(&self, scope: Scope) -> Result<Option<i64>> {
        self.indexer.settle_scope(scope);
        if self.index.read(|view| view.count_in(&[scope]))? > 0 {
            return Ok(None);
        }
        let entries = self.vault.in_scope(scope)?;
        let Some(last) = entries.iter().rfind(|entry| entry.kind == Kind::DATA) else {
            return Ok(None);
        };
        let key = self.vault.identity().digest(&[b"deleted ", &scope.0[..]].concat());
        let noted = self
            .vault
            .note(key)?
            .and_then(|note| serde_json::from_slice::<(i64, i64)>(&note.value).ok());
        let since = match noted {
            Some((seq, since)) if seq == last.seq && since <= now() => since,
            _ => {
                let since = now();
                let value = crate::requests::json(&(last.seq, since)).into();
                self.vault.put_notes(&[Note { key, scope, tag: Some(key), value }])?;
                since
            }
        };
        Ok(Some(since.saturating_add(GRACE) - now()))
    }

    fn erase(&self, scope: Scope, mut rows: Vec<Row>) -> Result<()> {
        // Work that is still only in an agent's file cancels the forget.
        self.save_conversation(scope)?;
        if !self.vault.is_forgotten(scope)? {
            return Ok(());
        }
        rows.extend(self.index.read(|view| view.in_scope(scope))?);
        for row in &rows {
            self.close(row)?;
            self.let_go(row)?;
            self.hand_down_attachments(row)?;
        }
        for id in rows.iter().map(|row| row.id).chain([ConversationId::root(scope.0)]) {
            self.erase_pending(id)?;
            let folder = self.home.join(&format!("conversations/{id}"));
            match std::fs::remove_dir_all(&folder) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                removed => removed.map_err(Error::at(&folder))?,
            }
        }
        self.erase_captured(scope)
    }

    /// Gives each fork in another scope its own copy of the attachments that its messages name.
    fn hand_down_attachments(&self, row: &Row) -> Result<()> {
        let attachments = self.index.read(|view| view.attachments(row.scope))?;
        if attachments.is_empty() {
            return Ok(());
        }
        for fork in self.index.read(|view| view.forks_of(row))? {
            let (mut unnamed, mut named) = (attachments.clone(), Vec::new());
            self.index.read(|view| {
                for line in view.read_history(&view.history(&fork)?).split(b'\n') {
                    let line = line?;
                    let is_named =
                        |name: &str| memchr::memmem::find(&line, name.as_bytes()).is_some();
                    named.extend(unnamed.extract_if(.., |attachment| is_named(&attachment.name)));
                }
                Ok::<_, pan_index::Error>(())
            })?;
            for attachment in named {
                let bytes = self.index.read(|view| view.read_attachment(&attachment))?;
                let attached = Attached { name: attachment.name, ..Attached::new("", &bytes) };
                self.store_attachment(fork.scope, attached, &bytes)?;
            }
        }
        Ok(())
    }
}
