//! The chores that follow activity. None recurs by itself, so an idle node does nothing.

use std::sync::Arc;
use std::time::{Duration, Instant};

use pan_model::api::Event;
use pan_vault::Scope;

use crate::error::Result;
use crate::node::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Chore {
    Flush,
    /// Drop superseded entries.
    Retire,
    Repack(Scope),
    /// Hide what a forget that has come names.
    Hide(Scope),
    /// Erase the deleted conversations that are due.
    Erase,
    /// Give memory back.
    Shrink,
    /// Look at which sessions are open.
    Presence,
    /// Tell the peers what the agents here are doing.
    Tell,
    /// Take in what the peers told of theirs.
    Hear,
    /// End the views of terminals that other machines may no longer have.
    Viewers,
    Status,
    /// Tell clients where conversations are safe now.
    Safety,
    /// Give back what only an idle node can spare.
    Rest,
    /// Have clients load their lists again.
    Relist,
}

/// How long a conversation must be quiet before it is repacked.
pub const QUIET: Duration = Duration::from_secs(120);
/// How long a node that is never quiet goes without giving memory back.
const BUSY: Duration = Duration::from_secs(30);

impl Node {
    pub fn schedule(&self, chore: Chore) {
        let within = |millis| self.chores.within(Duration::from_millis(millis), chore);
        match chore {
            Chore::Viewers => within(0),
            Chore::Presence | Chore::Tell | Chore::Hear => within(20),
            Chore::Status | Chore::Safety | Chore::Relist => within(100),
            Chore::Hide(_) => within(0),
            Chore::Flush => within(250),
            Chore::Retire | Chore::Erase => within(1000),
            Chore::Shrink => self.chores.after_quiet(Duration::from_secs(2), chore),
            Chore::Rest => self.chores.after_quiet(Duration::from_secs(20), chore),
            Chore::Repack(_) => self.chores.after_quiet(QUIET, chore),
        }
    }

    /// Repacks every conversation that is worth it, without waiting for it to fall quiet.
    ///
    /// One that cannot be repacked, as when it is damaged, gets a warning and holds up nothing else.
    pub fn repack_all(&self) -> Result<()> {
        let scopes = if self.is_keeper() { Vec::new() } else { self.index.fragmented(1)? };
        for scope in scopes {
            self.report_chore(Chore::Repack(scope), self.repack(scope));
        }
        Ok(())
    }

    fn report_chore(&self, chore: Chore, outcome: Result<()>) {
        self.report(&format!("{chore:?}"), "The vault's upkeep is failing.", outcome);
    }

    fn repack(&self, scope: Scope) -> Result<()> {
        // Peers keep the entries that they got before an exclusion, and would offer them back for ever.
        let is_stuck = self.vault.is_withheld(scope)? && self.vault.was_sent(scope)?;
        // A checkout's scope has no conversation, and its packs are compressed already.
        if !is_stuck && self.index.read(|view| view.count_in(&[scope]))? > 0 {
            self.index.repack(scope)?;
        }
        Ok(())
    }

    fn shrink(&self) -> Result<()> {
        self.organising.files.clear();
        self.vault.shrink()?;
        self.index.shrink()?;
        crate::heap::release();
        Ok(())
    }

    pub fn perform(&self, chore: Chore) -> Result<()> {
        match chore {
            Chore::Flush => self.vault.flush()?,
            Chore::Retire if self.is_keeper() => self.retire_unread()?,
            Chore::Presence | Chore::Tell | Chore::Hear if self.is_keeper() => {}
            Chore::Retire => {
                if self.index.retire()? {
                    self.schedule(chore);
                }
            }
            Chore::Repack(scope) => {
                self.summaries.quiet(scope);
                self.repack(scope)?;
            }
            Chore::Hide(scope) => self.follow_forget(scope)?,
            Chore::Erase => self.erase_due(false)?,
            Chore::Safety => self.announce_safety()?,
            Chore::Shrink => {
                self.shrink()?;
                self.schedule(Chore::Rest);
            }
            Chore::Rest => crate::heap::release_code(),
            Chore::Presence => self.look_at_sessions()?,
            Chore::Viewers => self.review_viewers(),
            Chore::Tell => _ = self.tell_peers()?,
            Chore::Hear => self.hear_peers()?,
            Chore::Status => self.announce_status()?,
            Chore::Relist => self.announce(|| Ok(Some(Event::Reset)))?,
        }
        Ok(())
    }
}

pub fn work(node: &Arc<Node>) {
    node.schedule(Chore::Flush);
    node.schedule(Chore::Erase);
    node.schedule(Chore::Presence);
    let mut busy_since = None;
    loop {
        let chore = node.chores.next();
        node.report_chore(chore, node.perform(chore));
        match chore {
            Chore::Shrink => busy_since = None,
            Chore::Flush | Chore::Retire => {
                node.schedule(Chore::Shrink);
                if busy_since.get_or_insert_with(Instant::now).elapsed() > BUSY {
                    node.report_chore(Chore::Shrink, node.shrink());
                    busy_since = None;
                }
            }
            _ => {}
        }
    }
}
