//! Which branch a conversation is on, and noticing when a checkout or a reset moves its worktree.

use std::path::Path;

use pan_git::{Checkout, Drift, Head};
use pan_index::Row;
use pan_model::api::{Deed, Failure, Move, Whereabouts};

use super::{Stage, name_of};
use crate::error::{Error, Result};
use crate::node::Node;
use crate::place::text;
use crate::sharing::Audience;

impl Node {
    /// A conversation's checkout, if it has exactly one. Another machine's is as its last snapshot has it.
    pub fn whereabouts(&self, row: &Row) -> Result<Option<Whereabouts>> {
        let session = &row.owner.record;
        let [known] = &session.checkouts[..] else { return Ok(None) };
        if row.owner.machine == self.vault.machine() {
            let root = Path::new(&known.root);
            self.notice_move(root)?;
            let checkout = self.checkout_at(root).filter(|checkout| checkout.root == root);
            return checkout.map(|checkout| self.locate(&checkout)).transpose();
        }
        let code = self
            .index
            .read(|view| view.code(row.scope, &view.history(row)?, session.key, &known.folder))?;
        let Some(stored) = code.chain.first() else { return Ok(None) };
        Ok(Some(Whereabouts {
            folder: known.root.clone(),
            branch: name_of(&crate::code::state_of(stored)?.head),
            linked: known.root != known.main_root,
            moved: None,
        }))
    }

    /// Puts a conversation's moved worktree back, or with `stay` has it belong where it is.
    pub fn switch_back(
        &self,
        row: &Row,
        stay: bool,
        audience: Audience,
    ) -> Result<Option<Whereabouts>> {
        let unmoved = || Failure::new("The conversation is in no worktree that has moved.");
        self.whereabouts(row)?;
        let mut entries = self.entries_of(row)?.into_iter();
        let (folder, entry) = entries.find(|(_, it)| it.moved_to.is_some()).ok_or_else(unmoved)?;
        let checkout = self.checkout_at(&folder).ok_or_else(unmoved)?;
        if !stay {
            self.refuse_busy(&folder, audience)?;
        }
        let home = self.edit_ledger(|ledger| {
            if !stay {
                pan_git::switch_back(&checkout, &entry.home).map_err(|error| {
                    Failure::new(format!("Cannot switch back. {}", Error::from(error).sentence()))
                        .hint("Nothing was changed. Commit or stash the work there first.")
                })?;
            }
            let home = checkout.head()?;
            if let Some(entry) = ledger.worktrees.get_mut(&folder) {
                (entry.home, entry.moved_to) = (home.clone(), None);
            }
            Ok(name_of(&home))
        })?;
        let done = if stay { "Kept the worktree on" } else { "Switched the worktree back to" };
        self.log_deed(row, Deed::Branch, format!("{done} {home}."))?;
        self.whereabouts(row)
    }

    /// Tells the conversations in one of pan's worktrees, once, that it has moved or come back.
    pub fn notice_move(&self, root: &Path) -> Result<()> {
        let checkout = self.is_in_worktrees(root).then(|| self.checkout_at(root)).flatten();
        let Some(checkout) = checkout else { return Ok(()) };
        let news = self.edit_ledger(|ledger| {
            let entry = ledger.worktrees.get_mut(&checkout.root);
            let Some(entry) = entry.filter(|it| !matches!(it.stage, Stage::Cut { .. })) else {
                return Ok(None);
            };
            Ok(match checkout.drift_from(&entry.home)? {
                Drift::Busy => None,
                Drift::Settled(now) => {
                    entry.home = now;
                    let home = name_of(&entry.home);
                    entry.moved_to.take().map(|_| format!("The worktree is back on {home}."))
                }
                Drift::Moved(now) => {
                    let Move { from, to } = in_words(&entry.home, &now);
                    let is_news = entry.moved_to.replace(name_of(&now)) != entry.moved_to;
                    is_news.then(|| format!("The worktree moved from {from} to {to}."))
                }
            })
        })?;
        let Some(text) = news else { return Ok(()) };
        let users = self.users_of(&self.worktree_sessions()?, root)?;
        let mut owners = users.iter().filter(|user| user.is_owner);
        owners.try_for_each(|owner| self.log_deed(&owner.row, Deed::Branch, text.clone()))
    }

    pub(super) fn locate(&self, checkout: &Checkout) -> Result<Whereabouts> {
        let (now, entry) = (checkout.head()?, self.ledger()?.worktrees.remove(&checkout.root));
        Ok(Whereabouts {
            folder: text(&checkout.root),
            branch: name_of(&now),
            linked: checkout.root != checkout.main_root,
            moved: entry.filter(|it| it.moved_to.is_some()).map(|it| in_words(&it.home, &now)),
        })
    }
}

/// After a reset, only their commits tell the two apart.
fn in_words(home: &Head, now: &Head) -> Move {
    let name = |head: &Head| match (&head.branch, head.commit) {
        (Some(branch), Some(commit)) if home.branch == now.branch => {
            format!("{branch} at {}", commit.short())
        }
        _ => name_of(head),
    };
    Move { from: name(home), to: name(now) }
}
