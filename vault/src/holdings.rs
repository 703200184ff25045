//! Who has which work on disk, by their own word.
//!
//! What a holder has of a scope is a cover, so a repack changes nothing. A machine's word is passed
//! on to members that do not reach it. Work only adds up within an era; whoever sees the holder lose
//! some starts the next era, which then overrides the hearsay of earlier ones.

use std::collections::BTreeMap;

use rusqlite::{OptionalExtension, params};
use serde::{Deserialize, Serialize};

use crate::cover::Cover;
use crate::entry::{from_cbor, to_cbor};
use crate::store::Store;
use crate::{Change, EntryId, Holder, Kind, MachineId, Result, Roster, Scope, Vault};

/// How many holdings one [`Word`] has at most.
const BATCH: u32 = 512;

/// What one machine tells another of who holds what: how far that brings the hearer, and the holdings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Word(pub i64, Vec<Holding>);

/// A scope, its holder unless that is the teller, the era and the work.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Holding(Scope, Option<MachineId>, u32, Cover);

impl Word {
    /// The scopes that it tells of.
    pub fn scopes(&self) -> impl Iterator<Item = Scope> {
        self.1.iter().map(|holding| holding.0)
    }
}

impl Vault {
    /// Records that a machine or a store has these entries on disk.
    pub fn hold(
        &self,
        holder: impl Into<Holder>,
        ids: impl IntoIterator<Item = EntryId>,
    ) -> Result<()> {
        let holder = holder.into();
        self.revise(|store, roster| {
            if !roster.counts_on(holder) {
                return Ok(false);
            }
            let mut changed = false;
            let ids = Vec::from_iter(ids);
            for id in &ids {
                let sql = "SELECT seq FROM entries WHERE id = ? AND NOT shared";
                for seq in store.column(sql, [id])? {
                    store.mark_sent(store.set_shared(roster, seq, true)?)?;
                    changed = true;
                }
            }
            for (scope, more) in store.work_of(&ids)? {
                changed |= store.amend(roster, scope, holder, |had| Cover::union([had, more]))?;
            }
            Ok(changed)
        })
    }

    /// Records what a comparison with a holder found, taking back the claim to whatever it has lost.
    pub fn compare(
        &self,
        holder: impl Into<Holder>,
        had: &[EntryId],
        lacking: &[EntryId],
    ) -> Result<()> {
        let holder = holder.into();
        self.revise(|store, roster| {
            let mut changed = false;
            if store.exists("SELECT 1 FROM holdings WHERE holder = ?", [holder])? {
                for (scope, lost) in store.work_of(lacking)? {
                    changed |= store.amend(roster, scope, holder, |had| had.without(&lost))?;
                }
            }
            Ok(changed)
        })?;
        self.hold(holder, had.iter().copied())
    }

    /// Records that a holder has nothing of a scope, or with `None` that it no longer counts.
    pub fn release(&self, holder: impl Into<Holder>, scope: Option<Scope>) -> Result<()> {
        let holder = holder.into();
        self.revise(|store, roster| match scope {
            Some(scope) => store.amend(roster, scope, holder, |_| Cover::default()),
            None => store.drop_holder(roster, holder),
        })
    }

    /// The others that have all of a scope, or with `part` all of those of its entries.
    pub fn holders(&self, scope: Scope, part: Option<&[EntryId]>) -> Result<Vec<Holder>> {
        let store = self.store.lock();
        let mut holdings = store.holdings(scope)?;
        let own = holdings.remove(&self.machine().into());
        if holdings.is_empty() {
            return Ok(Vec::new());
        }
        let work = match part {
            Some(ids) => Cover::union(store.work_of(ids)?.into_values()),
            None => {
                let unflushed = "seq > ? AND +scope = ? AND kind = ?";
                let newest =
                    store.covers(unflushed, params![store.flushed, scope, Kind::DATA.0])?;
                Cover::union(newest.into_iter().map(|(_, cover)| cover).chain(own))
            }
        };
        holdings.retain(|_, had| had.contains(&work));
        Ok(holdings.into_keys().collect())
    }

    /// The others that have any of a scope.
    pub fn partial_holders(&self, scope: Scope) -> Result<Vec<Holder>> {
        self.holders(scope, Some(&[]))
    }

    /// The scopes whose holdings have changed since a stamp, up to `limit`, and the latest stamp.
    pub fn held_since(&self, stamp: i64, limit: u32) -> Result<(Vec<Scope>, i64)> {
        let store = self.store.lock();
        let sql = "SELECT DISTINCT +scope FROM holdings WHERE stamp > ? LIMIT ?";
        Ok((store.column(sql, params![stamp, limit])?, store.stamp.get()))
    }

    /// The next holdings after a stamp: this machine's own, and those of the machines that `relays` picks.
    pub fn word(&self, after: i64, relays: impl Fn(MachineId) -> bool) -> Result<Option<Word>> {
        let roster = self.roster();
        let store = self.store.lock();
        let sql = "SELECT stamp, scope, holder, era, cover FROM holdings WHERE stamp > ?
                   AND scope NOT IN (SELECT scope FROM scopes WHERE withheld) ORDER BY stamp LIMIT ?";
        let mut query = store.db.prepare_cached(sql)?;
        let mut rows = query.query(params![after, BATCH])?;
        let mut word = None;
        while let Some(row) = rows.next()? {
            let (stamp, scope, holder, era, cover): (_, _, _, _, Vec<u8>) = row.try_into()?;
            let Word(last, holdings) = word.get_or_insert(Word(stamp, Vec::new()));
            *last = stamp;
            let other = Some(holder).filter(|&holder| holder != self.machine());
            if other.is_none_or(|other| roster.is_active(other) && relays(other)) {
                holdings.push(Holding(scope, other, era, from_cbor(&cover).unwrap_or_default()));
            }
        }
        Ok(word)
    }

    /// Takes in the word of one run of a machine. Of those that `is_near` picks, only their own counts.
    pub fn hear(
        &self,
        (teller, feed): (MachineId, u64),
        Word(stamp, holdings): Word,
        is_near: impl Fn(MachineId) -> bool,
    ) -> Result<()> {
        self.revise(|store, roster| {
            let mut changed = false;
            for Holding(scope, other, era, cover) in holdings {
                let machine = other.unwrap_or(teller);
                if !roster.is_other(machine) {
                    continue;
                }
                let holder = machine.into();
                if other.is_none() {
                    changed |= store.amend(roster, scope, holder, |_| cover)?;
                    continue;
                }
                let (known, had) = store.holding(scope, holder)?;
                let cover = match era.cmp(&known) {
                    std::cmp::Ordering::Less => continue,
                    _ if is_near(machine) => had,
                    std::cmp::Ordering::Equal => Cover::union([had, cover]),
                    std::cmp::Ordering::Greater => cover,
                };
                changed |= store.set_holding(roster, scope, holder, (era, cover))?;
            }
            let sql = "INSERT OR REPLACE INTO heard VALUES (?, ?, ?)";
            store.run(sql, params![teller, feed.cast_signed(), stamp])?;
            Ok(changed)
        })
    }

    /// The run and the stamp of the last word of a machine.
    pub fn last_heard(&self, teller: MachineId) -> Result<Option<(u64, i64)>> {
        let store = self.store.lock();
        let mut query =
            store.db.prepare_cached("SELECT feed, stamp FROM heard WHERE teller = ?")?;
        let heard = query.query_row([teller], |row| <(i64, i64)>::try_from(row)).optional()?;
        Ok(heard.map(|(feed, stamp)| (feed.cast_unsigned(), stamp)))
    }

    /// Where to go on for a peer that last heard this. One that knows more than is here, as after a
    /// restored backup, is told everything again.
    pub fn resume_word(&self, heard: Option<(u64, i64)>) -> Result<i64> {
        let Some((feed, stamp)) = heard else { return Ok(0) };
        let sql = "SELECT 1 FROM runs r WHERE feed = ?1 AND NOT EXISTS (
                       SELECT 1 FROM runs WHERE rowid > r.rowid AND stamp < ?2)";
        let is_known = self.store.lock().exists(sql, params![feed.cast_signed(), stamp])?;
        Ok(if is_known { stamp } else { 0 })
    }

    /// Has what this machine holds of a scope told again.
    pub fn restate(&self, scope: Scope) -> Result<()> {
        self.revise(|store, _| {
            let sql = "UPDATE holdings SET stamp = ? WHERE scope = ? AND holder = ?";
            Ok(store.run(sql, params![store.next_stamp(), scope, self.machine()])? > 0)
        })
    }

    /// Changes holdings in one transaction, and tells listeners if `change` says that it did.
    fn revise(&self, change: impl FnOnce(&Store, &Roster) -> Result<bool>) -> Result<()> {
        let store = self.store.lock();
        let transaction = store.db.unchecked_transaction()?;
        let changed = change(&store, &self.roster())?;
        transaction.commit()?;
        let offers_more = store.offers_more.take();
        drop(store);
        if changed {
            self.tell(&Change::Shared);
        }
        if offers_more {
            self.tell(&Change::Reconcile);
        }
        Ok(())
    }
}

impl Roster {
    /// Whether work that a holder has is safe with it. One that is no machine is a store.
    fn counts_on(&self, Holder(id): Holder) -> bool {
        let machine = MachineId(id);
        machine != self.me() && (self.is_active(machine) || self.get(machine).is_none())
    }
}

impl Store {
    /// Begins this run's stamps, past any that an earlier run has told.
    pub fn begin_run(&self, feed: u64) -> Result<()> {
        let sql = "SELECT max(coalesce((SELECT max(stamp) FROM holdings), 0),
                              coalesce((SELECT max(stamp) FROM runs), 0))";
        self.stamp.set(self.db.query_row(sql, [], |row| row.get(0))?);
        self.run("DELETE FROM runs WHERE rowid < (SELECT max(rowid) FROM runs) - 256", [])?;
        let sql = "INSERT INTO runs VALUES (?, ?)";
        self.run(sql, params![feed.cast_signed(), self.stamp.get()]).map(drop)
    }

    /// Adds the entries that a flush has put on disk to this machine's own holdings.
    pub fn hold_flushed(&self, roster: &Roster, last: i64) -> Result<()> {
        let transaction = self.db.unchecked_transaction()?;
        let sql = "SELECT id FROM entries WHERE seq > (SELECT held FROM flushed) AND seq <= ?";
        for (scope, more) in self.work_of(&self.column(sql, [last])?)? {
            self.amend(roster, scope, roster.me().into(), |had| Cover::union([had, more]))?;
        }
        self.run("UPDATE flushed SET held = ?1 WHERE held < ?1", [last])?;
        Ok(transaction.commit()?)
    }

    /// Whether some work would outlast this machine: another member made it, or a holder has it.
    pub fn is_elsewhere(
        &self,
        roster: &Roster,
        (scope, author): (Scope, MachineId),
        work: &Cover,
    ) -> Result<bool> {
        Ok(roster.is_other(author) || self.held_by_others(roster, scope)?.contains(work))
    }

    fn held_by_others(&self, roster: &Roster, scope: Scope) -> Result<Cover> {
        let mut holdings = self.holdings(scope)?;
        holdings.remove(&roster.me().into());
        Ok(Cover::union(holdings.into_values()))
    }

    /// Stops counting on the machines that are no longer in.
    pub fn follow_members(&self, before: &Roster, roster: &Roster) -> Result<()> {
        for member in roster.members().filter(|member| !roster.is_active(member.id)) {
            if !self.drop_holder(roster, member.id.into())? && !before.is_active(member.id) {
                continue;
            }
            let sql = "SELECT DISTINCT scope FROM entries WHERE machine = ?";
            for scope in self.column(sql, [member.id])? {
                self.judge_shared(roster, scope, None)?;
            }
        }
        // What was told of a machine before it was in was not taken.
        let is_open = before.peers().next().is_some();
        if is_open && roster.peers().any(|member| !before.is_active(member.id)) {
            self.run("DELETE FROM heard", [])?;
        }
        Ok(())
    }

    /// Changes what a holder is seen to have, and says whether that made a difference.
    pub fn amend(
        &self,
        roster: &Roster,
        scope: Scope,
        holder: Holder,
        change: impl FnOnce(Cover) -> Cover,
    ) -> Result<bool> {
        let (era, had) = self.holding(scope, holder)?;
        let cover = change(had.clone());
        let era = era.saturating_add(u32::from(!cover.contains(&had)));
        self.set_holding(roster, scope, holder, (era, cover))
    }

    fn set_holding(
        &self,
        roster: &Roster,
        scope: Scope,
        holder: Holder,
        holding: (u32, Cover),
    ) -> Result<bool> {
        let before = self.holding(scope, holder)?;
        if before == holding {
            return Ok(false);
        }
        let (era, cover) = holding;
        self.run(
            "INSERT OR REPLACE INTO holdings VALUES (?, ?, ?, ?, ?)",
            params![scope, holder, era, to_cbor(&cover), self.next_stamp()],
        )?;
        if holder != roster.me().into() {
            let gain = cover.contains(&before.1).then(|| cover.without(&before.1));
            self.judge_shared(roster, scope, gain)?;
        }
        Ok(true)
    }

    fn drop_holder(&self, roster: &Roster, holder: Holder) -> Result<bool> {
        self.run("DELETE FROM heard WHERE teller = ?", [holder])?;
        let sql = "SELECT scope FROM holdings WHERE holder = ? AND length(cover) > 1";
        let mut changed = false;
        for scope in self.column(sql, [holder])? {
            changed |= self.amend(roster, scope, holder, |_| Cover::default())?;
        }
        Ok(changed)
    }

    /// Works out again which entries are safe elsewhere; after a gain, only of those that it can reach.
    fn judge_shared(&self, roster: &Roster, scope: Scope, gain: Option<Cover>) -> Result<()> {
        let select = |condition: &str, values: &[&dyn rusqlite::ToSql]| {
            let sql = format!(
                "SELECT seq, machine, cover, shared FROM entries WHERE scope = ? AND kind = ? {condition}"
            );
            (self.db.prepare_cached(&sql)?)
                .query_map(&*[params![scope, Kind::DATA.0], values].concat(), |row| row.try_into())?
                .collect::<rusqlite::Result<Vec<(i64, MachineId, Vec<u8>, bool)>>>()
        };
        let rows = match gain {
            None => select("", &[])?,
            Some(gain) if gain.is_wide() => select("AND NOT shared", &[])?,
            // A backlog may be acknowledged one entry at a time.
            Some(gain) => [
                select("AND NOT shared AND wide = 1", &[])?,
                select("AND NOT shared AND wide = 0 AND cover = ?", &[&to_cbor(&gain)])?,
            ]
            .concat(),
        };
        let held =
            if rows.is_empty() { Cover::default() } else { self.held_by_others(roster, scope)? };
        for (seq, author, cover, was) in rows {
            let work = from_cbor(&cover).unwrap_or_default();
            if (roster.is_other(author) || held.contains(&work)) != was {
                self.set_shared(roster, seq, !was)?;
            }
        }
        Ok(())
    }

    /// Changes whether an entry is safe elsewhere, and gives its scope.
    fn set_shared(&self, roster: &Roster, seq: i64, shared: bool) -> Result<Scope> {
        let sql = "UPDATE entries SET shared = ? WHERE seq = ? RETURNING scope, machine";
        let (scope, author): (Scope, MachineId) =
            self.db.prepare_cached(sql)?.query_row(params![shared, seq], |row| row.try_into())?;
        if shared && author != roster.me() && self.is_withheld(scope)? {
            self.offers_more.set(true);
        }
        Ok(scope)
    }

    fn holding(&self, scope: Scope, holder: Holder) -> Result<(u32, Cover)> {
        let sql = "SELECT era, cover FROM holdings WHERE scope = ? AND holder = ?";
        let mut query = self.db.prepare_cached(sql)?;
        let row = query.query_row(params![scope, holder], |row| <(u32, Vec<u8>)>::try_from(row));
        let (era, cover) = row.optional()?.unwrap_or_default();
        Ok((era, from_cbor(&cover).unwrap_or_default()))
    }

    /// Those that have any of a scope, this machine among them.
    fn holdings(&self, scope: Scope) -> Result<BTreeMap<Holder, Cover>> {
        let sql = "SELECT holder, cover FROM holdings WHERE scope = ?";
        let mut query = self.db.prepare_cached(sql)?;
        let mut holdings = BTreeMap::new();
        for row in query.query_map([scope], |row| <(Holder, Vec<u8>)>::try_from(row))? {
            let (holder, cover) = row?;
            let cover = from_cbor::<Cover>(&cover).filter(|cover| !cover.is_empty());
            holdings.extend(cover.map(|cover| (holder, cover)));
        }
        Ok(holdings)
    }

    /// What some entries stand for in each scope.
    fn work_of(&self, ids: &[EntryId]) -> Result<BTreeMap<Scope, Cover>> {
        let sql = "SELECT scope, cover FROM entries WHERE id = ? AND kind = ?";
        let mut query = self.db.prepare_cached(sql)?;
        let mut work: BTreeMap<Scope, Vec<Cover>> = BTreeMap::new();
        for id in ids {
            let row = query.query_row(params![id, Kind::DATA.0], |row| row.try_into());
            if let Some((scope, cover)) = row.optional()? {
                let cover: Vec<u8> = cover;
                work.entry(scope).or_default().extend(from_cbor(&cover));
            }
        }
        Ok(work.into_iter().map(|(scope, covers)| (scope, Cover::union(covers))).collect())
    }

    fn next_stamp(&self) -> i64 {
        self.stamp.set(self.stamp.get() + 1);
        self.stamp.get()
    }
}
