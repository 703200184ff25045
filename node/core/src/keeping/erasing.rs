//! Turning deletions into forgets, and erasing what is forgotten with all that was derived from it.
//!
//! A scope is forgotten once all of its conversations are deleted, and a checkout's snapshots once
//! all the conversations that name them are forgotten. Every step can be cut short and done again.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};
use std::sync::atomic::Ordering;

use pan_index::Row;
use pan_model::api::Event;
use pan_model::{Attached, ConversationId};
use pan_vault::{Forgotten, Kind, Scope};

use crate::error::Result;
use crate::node::{Node, now};
use crate::upkeep::Chore;

/// How many bytes of a transcript are searched at a time.
const STRETCH: u64 = 64 << 10;

impl Node {
    /// Erases what is due, or all that is forgotten, and has itself called again when more will be due.
    pub fn erase_due(&self, at_once: bool) -> Result<()> {
        let _one_pass = self.keeping.erasing.lock();
        if self.is_keeper() {
            let wait = self.vault.sweep(now(), at_once)?;
            wait.into_iter().for_each(|wait| self.chores.within(wait, Chore::Erase));
            return Ok(());
        }
        self.indexer.wait_for_review();
        let forgotten = self.vault.ever_forgotten()?;
        forgotten.iter().try_for_each(|&scope| self.follow_forget(scope))?;
        forgotten.iter().try_for_each(|&scope| self.spare_needed_code(scope))?;
        let mut deleted: BTreeMap<Scope, Vec<Row>> = BTreeMap::new();
        for row in self.index.read(|view| view.deleted())? {
            // It may have been deleted on another machine.
            self.close(&row)?;
            if self.index.read(|view| view.conversation(row.id))?.is_none() {
                self.let_go(&row)?;
            }
            deleted.entry(row.scope).or_default().push(row);
        }
        self.forget_deleted(deleted.keys().copied(), false)?;

        let mut due = self.vault.forgotten(now())?;
        due.retain(|it| it.due.is_some_and(|due| at_once || due <= now()));
        // Conversations go first: new work in one is found only then, and keeps its code too.
        due.sort_by_key(|it| !deleted.contains_key(&it.scope));
        let mut has_erased = false;
        for Forgotten { scope, .. } in due {
            has_erased |= self.erase(scope, deleted.remove(&scope).unwrap_or_default())?;
        }
        self.vault.report_erased(now(), has_erased, || self.scrub())?;
        if let Some(wait) = Forgotten::wait(&self.vault.forgotten(now())?, now()) {
            self.chores.within(wait, Chore::Erase);
        }
        self.announce(|| Ok(Some(Event::Keeping)))
    }

    /// Forgets those of some scopes that show no conversation, and the snapshots that only they name.
    /// Unless the user has just `asked`, snapshots are left to the machine that took them, which
    /// alone knows of excluded conversations that need them.
    pub fn forget_deleted(&self, scopes: impl Iterator<Item = Scope>, asked: bool) -> Result<()> {
        let mut codes = BTreeSet::new();
        for scope in scopes {
            if !self.vault.is_forgotten(scope)? {
                let mut data = self.vault.in_scope(scope)?;
                data.retain(|entry| entry.kind == Kind::DATA && entry.live);
                self.indexer.settle_scope(scope);
                // A forget that has been set aside may be all that hid it.
                self.reconsider(scope)?;
                // An entry that cannot be opened yet may be new work.
                let is_hidden = self.index.read(|view| {
                    Ok::<_, pan_index::Error>(view.count_in(&[scope])? == 0 && view.has_all(&data)?)
                })?;
                if let Some(last) = data.last().filter(|_| is_hidden) {
                    let (reason, renews) = self.index.read(|view| view.reason_to_forget(scope))?;
                    self.vault.forget_through(scope, last.seq, Some(&reason), renews)?;
                }
            }
            codes.extend(self.index.read(|view| view.code_of(scope))?);
        }
        for code in codes {
            let entries = self.vault.in_scope(code)?;
            let Some(last) = entries.iter().rfind(|entry| entry.kind == Kind::DATA) else {
                continue;
            };
            let mut is_due = asked || last.machine == self.vault.machine();
            for user in self.index.read(|view| view.users_of(code))? {
                is_due = is_due && self.vault.is_forgotten(user)?;
            }
            if is_due && !self.vault.is_forgotten(code)? {
                self.vault.forget_through(code, last.seq, None, None)?;
            }
        }
        Ok(())
    }

    /// Cancels the forgets of a scope and of its snapshots, with work that they have not seen.
    pub fn cancel_forgets(&self, scope: Scope) -> Result<()> {
        for scope in self.index.read(|view| view.code_of(scope))?.into_iter().chain([scope]) {
            if self.vault.is_forgotten(scope)? {
                self.record(scope, &[], &[])?;
                self.indexer.settle_scope(scope);
            }
        }
        Ok(())
    }

    /// Hides what a scope still shows in spite of a forget.
    pub fn follow_forget(&self, scope: Scope) -> Result<()> {
        if self.index.read(|view| view.count_in(&[scope]))? > 0 {
            self.reconsider(scope)?;
        }
        Ok(())
    }

    /// Cancels the forget of snapshots that a conversation still needs.
    fn spare_needed_code(&self, scope: Scope) -> Result<()> {
        let mut users = self.index.read(|view| view.users_of(scope))?;
        users.retain(|&user| !self.vault.is_forgotten(user).unwrap_or(false));
        if self.index.read(|view| view.count_in(&users))? > 0 && self.vault.is_forgotten(scope)? {
            self.record(scope, &[], &[])?;
        }
        Ok(())
    }

    /// Has the index work out again which of a scope's conversations are shown.
    fn reconsider(&self, scope: Scope) -> Result<()> {
        let touched = self.index.refresh(scope)?;
        if touched.rows.len() != touched.before.len() {
            [Chore::Relist, Chore::Status].into_iter().for_each(|chore| self.schedule(chore));
        }
        Ok(())
    }

    /// Says whether it did.
    fn erase(&self, scope: Scope, rows: Vec<Row>) -> Result<bool> {
        // Work that is still only in an agent's file cancels the forget.
        self.save_conversation(scope)?;
        self.spare_needed_code(scope)?;
        if !self.vault.is_forgotten(scope)? {
            return Ok(false);
        }
        if !rows.is_empty() {
            self.remember_remains(scope, &rows)?;
        }
        for row in &rows {
            self.hand_down_attachments(row)?;
        }
        for id in rows.iter().map(|row| row.id).chain([ConversationId::root(scope.0)]) {
            self.erase_pending(id)?;
            self.home.remove_folder(&format!("conversations/{id}"))?;
        }
        self.erase_captured(scope)?;
        self.keeping.erasures.fetch_add(1, Ordering::SeqCst);
        Ok(true)
    }

    /// Clears whatever may hold some of what was erased.
    fn scrub(&self) -> Result<()> {
        self.indexer.wait_for_review();
        self.drop_code_cache()?;
        let no_restore = self.restoring.lock();
        self.home.remove_folder("staging")?;
        drop(no_restore);
        Ok(self.index.scrub()?)
    }

    /// Whose catalog changes this node makes. One that has erased its earlier ones must not number
    /// the next alike, since another holder may yet bring those back.
    pub fn catalog_actor(&self) -> u64 {
        self.vault.feed().wrapping_add(self.keeping.erasures.load(Ordering::SeqCst))
    }

    /// Gives each fork in another scope its own copy of the attachments that its messages name.
    fn hand_down_attachments(&self, row: &Row) -> Result<()> {
        let attachments = self.index.read(|view| view.attachments(row.scope))?;
        if attachments.is_empty() {
            return Ok(());
        }
        for fork in self.index.read(|view| view.forks_of(row))? {
            let named = self.index.read(|view| {
                let history = view.history(&fork)?;
                let text = view.read_history(&history);
                let named = named_in(text, attachments.clone(), |it| it.name.as_str())?;
                Ok::<_, pan_index::Error>(named)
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

/// The things whose names occur in a text, which may have lines of any length.
fn named_in<T>(
    mut text: impl Read,
    mut things: Vec<T>,
    name: impl Fn(&T) -> &str,
) -> io::Result<Vec<T>> {
    let overlap = things.iter().map(|it| name(it).len()).max().unwrap_or(0);
    let (mut named, mut window) = (Vec::new(), Vec::new());
    while text.by_ref().take(STRETCH).read_to_end(&mut window)? > 0 {
        let occurs = |it: &mut T| memchr::memmem::find(&window, name(it).as_bytes()).is_some();
        named.extend(things.extract_if(.., occurs));
        window.drain(..window.len().saturating_sub(overlap));
    }
    Ok(named)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_found_across_two_stretches() {
        let text = " ".repeat(STRETCH as usize - 3) + "plan.png";
        let names = Vec::from(["logo.png", "plan.png"].map(String::from));
        assert_eq!(named_in(text.as_bytes(), names, String::as_str).unwrap(), ["plan.png"]);
    }
}
