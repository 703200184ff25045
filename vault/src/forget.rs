//! Forgetting a scope. A forget names the work that it had seen, and any other work cancels it.
//!
//! Each holder erases a forgotten scope 30 days after it first found it so, by its own clock, and
//! then says so in an entry. None of this needs a key.

use std::collections::BTreeSet;
use std::time::Duration;

use rusqlite::params;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::cover::Cover;
use crate::store::Store;
use crate::{Change, EntryId, Kind, MachineId, Result, Scope, Summary, Vault};

/// In milliseconds.
const DAY: i64 = 86_400_000;
const GRACE: i64 = 30 * DAY;
/// An object that no entry has needed for this long may be of what was erased, so it goes too.
const STRAY: Duration = Duration::from_secs(600);

/// A scope that is forgotten.
#[derive(Clone, Debug, PartialEq)]
pub struct Forgotten {
    pub scope: Scope,
    /// When it is to be erased here, in milliseconds since 1970; `None` once it is.
    pub due: Option<i64>,
    /// The machines that have said that they erased it.
    pub erased_by: BTreeSet<MachineId>,
}

/// One of a scope's forgets, cancelled or not, as a member with the key reads it.
#[derive(Clone, Debug, PartialEq)]
pub struct Wish {
    pub id: EntryId,
    /// What its author sealed into it, which outlasts the erasing.
    pub reason: Vec<u8>,
}

/// The body of a forget or a receipt.
#[derive(Default, Serialize, Deserialize)]
struct Forget {
    seen: Cover,
    /// An earlier forget that only idle work had cancelled, whose 30 days go on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    renews: Option<EntryId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    reason: Option<ByteBuf>,
}

impl Forgotten {
    /// How long until the next of some is due. A timer stands still while the machine sleeps, so it is at most a day.
    pub fn wait(all: &[Self], now: i64) -> Option<Duration> {
        let next = all.iter().filter_map(|it| it.due).filter(|&due| due > now).min()?;
        Some(Duration::from_millis((next - now).min(DAY).unsigned_abs()))
    }
}

impl Vault {
    /// Asks every machine to forget a scope, as far as this one has seen it.
    pub fn forget(&self, scope: Scope) -> Result<()> {
        self.forget_through(scope, i64::MAX, None, None)
    }

    /// The same, as far as it had come at the entry with this `seq`.
    pub fn forget_through(
        &self,
        scope: Scope,
        seq: i64,
        reason: Option<&[u8]>,
        renews: Option<EntryId>,
    ) -> Result<()> {
        let reason = reason.map(|reason| self.seal_message(reason)).transpose()?.map(ByteBuf::from);
        let store = self.store.lock();
        let earlier = store.bodies(scope, Kind::FORGET)?;
        let renewed = earlier.iter().find(|(entry, _)| Some(entry.id) == renews);
        let renews = renewed.map(|(entry, forget)| forget.renews.unwrap_or(entry.id));
        let condition = "scope = ? AND kind = ? AND +seq <= ?";
        let data = store.covers(condition, params![scope, Kind::DATA.0, seq])?;
        let earlier = earlier.into_iter().map(|(_, forget)| forget.seen);
        let seen = Cover::union(earlier.chain(data.into_iter().map(|(_, cover)| cover)));
        drop(store);
        self.proclaim(Kind::FORGET, scope, &Forget { seen, renews, reason })
    }

    /// A scope's forgets, in order of arrival.
    pub fn wishes(&self, scope: Scope) -> Result<Vec<Wish>> {
        let forgets = self.store.lock().bodies(scope, Kind::FORGET)?;
        let wish = |(entry, Forget { reason, .. }): (Summary, Forget)| Wish {
            id: entry.id,
            reason: reason.and_then(|it| self.open_message(&it).ok()).unwrap_or_default(),
        };
        Ok(forgets.into_iter().map(wish).collect())
    }

    /// The forgets that count, in one scope or in all. Other work may have cancelled them.
    pub fn forgets(&self, scope: Option<Scope>) -> Result<Vec<Summary>> {
        let (store, counts) = (self.store.lock(), format!("kind = {} AND live", Kind::FORGET.0));
        match scope {
            Some(scope) => store.summaries(&format!("{counts} AND scope = ?"), [scope]),
            None => store.summaries(&counts, []),
        }
    }

    /// Every scope that has had a forget, even one that was cancelled.
    pub fn ever_forgotten(&self) -> Result<Vec<Scope>> {
        let sql = format!("SELECT DISTINCT scope FROM entries WHERE kind = {}", Kind::FORGET.0);
        self.store.lock().column(&sql, [])
    }

    /// Whether some forget has seen all the work in a scope.
    pub fn is_forgotten(&self, scope: Scope) -> Result<bool> {
        self.store.lock().is_forgotten_with(scope, &Cover::default())
    }

    /// Whether a scope has had a forget, even one that was cancelled.
    pub fn was_ever_forgotten(&self, scope: Scope) -> Result<bool> {
        Ok(!self.store.lock().bodies(scope, Kind::FORGET)?.is_empty())
    }

    /// Whether a scope has been erased here, with no new work since.
    pub fn is_erased(&self, scope: Scope) -> Result<bool> {
        self.store.lock().is_erased(scope)
    }

    /// Every scope that has been erased here.
    pub fn erased(&self) -> Result<Vec<Scope>> {
        self.store.lock().column("SELECT scope FROM scopes WHERE erased", [])
    }

    /// Every forgotten scope. The 30 days of those that are new start `now`.
    pub fn forgotten(&self, now: i64) -> Result<Vec<Forgotten>> {
        let mut all = Vec::new();
        for scope in self.ever_forgotten()? {
            let store = self.store.lock();
            let Some((entry, forget)) = store.forget_of(scope, &Cover::default())? else {
                continue;
            };
            let receipts = store.bodies(scope, Kind::ERASED)?;
            let erasers = |seen: &Cover| -> BTreeSet<_> {
                let covering = receipts.iter().filter(|(_, erased)| erased.seen.contains(seen));
                covering.map(|(receipt, _)| receipt.machine).collect()
            };
            let erased_by = erasers(&forget.seen);
            let is_erased = store.is_erased(scope)?;
            let due = if is_erased && store.within(scope, &forget.seen)?.is_empty() {
                None
            } else {
                let mut forgets = store.bodies(scope, Kind::FORGET)?.into_iter();
                let renewed = forgets.find(|(it, _)| Some(it.id) == forget.renews);
                let (first, Forget { seen, .. }) = renewed.unwrap_or((entry, forget));
                // Erasing was cut short, or a restored backup or idle work has undone it.
                match is_erased || erasers(&seen).contains(&self.machine()) {
                    true => Some(now),
                    false => {
                        Some(store.forgotten_since(scope, first.seq, now)?.saturating_add(GRACE))
                    }
                }
            };
            all.push(Forgotten { scope, due, erased_by });
        }
        Ok(all)
    }

    /// Deletes a forgotten scope's data, and refuses it until new work cancels the forget. Says whether it did.
    pub fn erase(&self, scope: Scope) -> Result<bool> {
        let store = self.store.lock();
        let Some((_, Forget { seen, .. })) = store.forget_of(scope, &Cover::default())? else {
            return Ok(false);
        };
        store.run(
            "INSERT INTO scopes (scope, erased) VALUES (?, 1) ON CONFLICT DO UPDATE SET erased = 1",
            [scope],
        )?;
        store.run("DELETE FROM notes WHERE scope = ? AND tag IS NOT NULL", [scope])?;
        store.amend(&self.roster(), scope, self.machine().into(), |_| Cover::default())?;
        self.delete(&store, &store.within(scope, &seen)?)?;
        drop(store);
        self.tell(&Change::Revised);
        self.tell(&Change::Shared);
        Ok(true)
    }

    /// Tells the others of what has been erased here and not yet reported, after `scrub` has cleared
    /// whatever was derived from it. One that `has_erased` just now scrubs though it has reported
    /// before, as it has if it was restored from a backup.
    pub fn report_erased<E: From<crate::Error>>(
        &self,
        now: i64,
        has_erased: bool,
        scrub: impl FnOnce() -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let mut unreported = self.forgotten(now)?;
        unreported.retain(|it| it.due.is_none() && !it.erased_by.contains(&self.machine()));
        if unreported.is_empty() && !has_erased {
            return Ok(());
        }
        scrub()?;
        // A crash may have cut short the erasing, or a transfer.
        self.reclaim(STRAY)?;
        self.drop_unread()?;
        // The log still has the pages as they were.
        self.close()?;
        for Forgotten { scope, .. } in unreported {
            let forget = self.store.lock().forget_of(scope, &Cover::default())?;
            if let Some((_, Forget { seen, .. })) = forget {
                self.proclaim(Kind::ERASED, scope, &Forget { seen, ..Forget::default() })?;
            }
        }
        Ok(self.flush()?)
    }

    /// Erases what is due, or all that is forgotten, for a holder that derives nothing from its
    /// entries. Says when to call it again.
    pub fn sweep(&self, now: i64, at_once: bool) -> Result<Option<Duration>> {
        let mut has_erased = false;
        for Forgotten { scope, due, .. } in self.forgotten(now)? {
            if due.is_some_and(|due| at_once || due <= now) {
                has_erased |= self.erase(scope)?;
            }
        }
        self.report_erased(now, has_erased, || Result::Ok(()))?;
        Ok(Forgotten::wait(&self.forgotten(now)?, now))
    }

    /// Writes a forget or a receipt. If others have written in the scope, they hear of it though that is withheld.
    fn proclaim(&self, kind: Kind, scope: Scope, body: &Forget) -> Result<()> {
        let store = self.store.lock();
        let sql = "SELECT 1 FROM entries WHERE scope = ? AND machine != ?";
        if store.exists(sql, params![scope, self.machine()])? {
            store.mark_sent(scope)?;
        }
        drop(store);
        self.write_clear(kind, scope, body).map(drop)
    }
}

impl Store {
    pub fn is_erased(&self, scope: Scope) -> Result<bool> {
        self.exists("SELECT 1 FROM scopes WHERE scope = ? AND erased", [scope])
    }

    /// Whether the scope would be forgotten with `more` work in it.
    pub fn is_forgotten_with(&self, scope: Scope, more: &Cover) -> Result<bool> {
        Ok(self.forget_of(scope, more)?.is_some())
    }

    /// The forget that has seen the most, if that is all of a scope's work and `more`.
    fn forget_of(&self, scope: Scope, more: &Cover) -> Result<Option<(Summary, Forget)>> {
        let forgets = self.bodies(scope, Kind::FORGET)?;
        if forgets.is_empty() {
            return Ok(None);
        }
        let work = self.work(scope)?;
        let all = forgets.into_iter();
        let holding = all.filter(|(_, it)| it.seen.contains(&work) && it.seen.contains(more));
        Ok(holding
            .reduce(|most, next| if next.1.seen.supersedes(&most.1.seen) { next } else { most }))
    }

    /// When this machine first found a scope under a forget. A clock that has gone back starts
    /// again, and one that is then set right, as after a start in 1970, goes on from the first time.
    fn forgotten_since(&self, scope: Scope, forget: i64, now: i64) -> Result<i64> {
        let sql = "SELECT CASE WHEN since <= ?3 THEN since WHEN again <= ?3 THEN again END
                   FROM scopes WHERE scope = ?1 AND forget = ?2";
        let sql = match self.column(sql, params![scope, forget, now.saturating_add(DAY)])?.pop() {
            Some(Some(since)) => return Ok(since),
            Some(None) => "UPDATE scopes SET again = ?3 WHERE scope = ?1 AND forget = ?2",
            None => {
                "INSERT INTO scopes (scope, forget, since) VALUES (?1, ?2, ?3)
                 ON CONFLICT DO UPDATE SET forget = ?2, since = ?3, again = NULL"
            }
        };
        self.run(sql, params![scope, forget, now]).map(|_| now)
    }

    /// The `seq` of each of a scope's data entries that a forget has seen.
    fn within(&self, scope: Scope, seen: &Cover) -> Result<Vec<i64>> {
        let data = self.covers("scope = ? AND kind = ?", params![scope, Kind::DATA.0])?;
        Ok(data.into_iter().filter(|(_, cover)| seen.contains(cover)).map(|(seq, _)| seq).collect())
    }

    fn work(&self, scope: Scope) -> Result<Cover> {
        let covers =
            self.covers("scope = ? AND kind = ? AND live", params![scope, Kind::DATA.0])?;
        Ok(Cover::union(covers.into_iter().map(|(_, cover)| cover)))
    }

    /// A scope's forgets or receipts.
    fn bodies(&self, scope: Scope, kind: Kind) -> Result<Vec<(Summary, Forget)>> {
        // The kind is spelled out so that SQLite sees that its partial index applies.
        let condition = format!("scope = ? AND kind = {} AND live ORDER BY seq", kind.0);
        let entries = self.summaries(&condition, [scope])?.into_iter();
        Ok(entries.filter_map(|it| Some((it, self.entry(it.id).ok()?.clear()?))).collect())
    }
}
