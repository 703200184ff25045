//! Where a conversation is safe, and whether the lid can be closed.
//!
//! A holder counts only with all of the transcript, the catalog and the snapshots that the conversation names.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;

use pan_model::api::Lid;
use pan_vault::{EntryId, Holder, Role, Scope};

use crate::error::Result;
use crate::node::Node;
use crate::upkeep::Chore;

/// When the holdings of more scopes than this change at once, clients load their lists again.
const MAX_ANNOUNCED: u32 = 64;

impl Node {
    /// The names of the places that have all of a scope's conversations, this machine first, and
    /// whether some of it would be lost with this machine.
    pub fn safety(&self, scope: Scope) -> Result<(Vec<String>, bool)> {
        let mut holders = self.vault.holders(scope, None)?;
        let mut is_only_here = holders.is_empty() && self.vault.is_only_here(scope, None)?;
        let codes =
            if is_only_here { Vec::new() } else { self.index.read(|it| it.code_of(scope))? };
        for code in codes {
            let has_all = |those: &[Holder]| holders.iter().all(|holder| those.contains(holder));
            let mut with_code = self.vault.holders(code, None)?;
            // Later conversations in the checkout may have snapshots that this one does not need.
            if !has_all(&with_code)
                && let Some(needed) = self.needed_code(scope, code)?
            {
                with_code = self.vault.holders(code, Some(&needed))?;
            }
            holders.retain(|holder| with_code.contains(holder));
            is_only_here |= holders.is_empty() && self.is_code_only_here(scope, code)?;
        }
        let mut names = vec![self.vault.roster().name(self.vault.machine())];
        if !holders.is_empty() {
            let others = self.other_holders().into_iter();
            names.extend(others.filter(|(it, _)| holders.contains(it)).map(|(_, name)| name));
        }
        Ok((names, is_only_here))
    }

    /// How many conversations would lose work with this machine, but for what is excluded.
    pub fn count_unsent(&self) -> Result<u32> {
        let unshared = BTreeSet::from_iter(self.vault.unshared()?);
        let mut scopes = unshared.clone();
        let codes = self.index.read(|view| view.code_scopes())?;
        for code in codes.into_iter().filter(|code| unshared.contains(code)) {
            for user in self.index.read(|view| view.users_of(code))? {
                if !scopes.contains(&user)
                    && !self.vault.is_withheld(user)?
                    && self.is_code_only_here(user, code)?
                {
                    scopes.insert(user);
                }
            }
        }
        Ok(self.index.read(|view| view.count_in(&Vec::from_iter(scopes)))?)
    }

    /// Whether this machine can be shut, given what [`Node::count_unsent`] says.
    pub fn lid(&self, unsent: u32) -> Lid {
        let running = self.presence.running().len();
        let count = |number, one: &str, many: &str| match number {
            1 => format!("1 {one}"),
            _ => format!("{number} {many}"),
        };
        let obstacle = if unsent > 0 && self.other_holders().is_empty() {
            Some("There is no other machine or store, so all work is only here.".into())
        } else if unsent > 0 {
            let which = count(unsent as usize, "conversation has", "conversations have");
            Some(format!("{which} changes that are only here."))
        } else if running > 0 {
            Some(format!("{} running here.", count(running, "turn is", "turns are")))
        } else if self.capture.progress().is_some() {
            Some("Conversations are still being imported.".into())
        } else if self.is_failing_to_capture() {
            Some("Some of what an agent wrote cannot be saved.".into())
        } else if self.has_unsaved_code() {
            Some("Changes to the code have yet to be saved.".into())
        } else {
            None
        };
        Lid {
            can_close: obstacle.is_none(),
            reason: obstacle.unwrap_or_else(|| "Nothing that is shared is only here.".into()),
        }
    }

    /// A warning, if the keepers' and stores' copies could not be opened without this machine.
    pub fn sole_key(&self) -> Option<String> {
        let roster = self.vault.roster();
        let is_shared = self.is_keeper()
            || roster.phrases().next().is_some()
            || roster.peers().any(|peer| peer.role != Role::Keeper);
        let names = Vec::from_iter(self.other_holders().into_iter().map(|(_, name)| name));
        (!is_shared && !names.is_empty()).then(|| {
            format!(
                "Only this machine has the key to what is on {}. `pan vault setup` makes a recovery phrase.",
                names.join(", ")
            )
        })
    }

    /// Tells clients of the conversations whose holders may have changed.
    pub fn announce_safety(&self) -> Result<()> {
        let announced = &self.keeping.announced;
        let is_heard = self.news.events.receiver_count() > 0;
        let limit = if is_heard { MAX_ANNOUNCED } else { 0 };
        let (scopes, stamp) = self.vault.held_since(announced.load(Ordering::Relaxed), limit)?;
        announced.store(stamp, Ordering::Relaxed);
        let mut all = BTreeSet::from_iter(scopes.iter().copied());
        for scope in scopes {
            all.extend(self.index.read(|view| view.users_of(scope))?);
        }
        if all.len() >= MAX_ANNOUNCED as usize {
            self.chores.after_quiet(std::time::Duration::from_secs(1), Chore::Relist);
            return Ok(());
        }
        let mut rows = Vec::new();
        for scope in all {
            rows.extend(self.index.read(|view| view.in_scope(scope))?);
        }
        self.announce_rows(rows)
    }

    fn is_code_only_here(&self, scope: Scope, code: Scope) -> Result<bool> {
        if !self.vault.is_only_here(code, None)? {
            return Ok(false);
        }
        Ok(self.vault.is_only_here(code, self.needed_code(scope, code)?.as_deref())?)
    }

    fn needed_code(&self, scope: Scope, code: Scope) -> Result<Option<Vec<EntryId>>> {
        Ok(self.index.read(|view| view.needed_code(scope, code))?)
    }
}
