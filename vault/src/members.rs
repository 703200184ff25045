//! Changing the member list, and keeping the stored entries' standing in step with it.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use rusqlite::params;

use crate::roster::{Admit, Profile, Remove, Rename};
use crate::{Change, Identity, Kind, MachineId, Result, Role, Roster, Scope, Vault};

impl Vault {
    /// The member list as it is now.
    pub fn roster(&self) -> Arc<Roster> {
        self.roster.read().clone()
    }

    /// Tells the other members this machine's name, and whether it takes keys. Writes nothing if they know.
    pub fn introduce(&self, name: &str, role: Role) -> Result<()> {
        let recipient =
            (role == Role::Full).then(|| self.identity.unwrapping.to_public().to_string());
        let roster = self.roster();
        let count = match roster.get(self.machine()).and_then(|me| Some((me, me.profile.as_ref()?)))
        {
            Some((_, known)) if known.name == name && known.recipient == recipient => return Ok(()),
            known => known.map_or(0, |(me, _)| me.named.saturating_add(1)),
        };
        self.write_clear(
            Kind::PROFILE,
            Scope::ROSTER,
            &Profile { count, name: name.into(), recipient },
        )
        .map(drop)
    }

    /// Vouches for a machine, and so for all that it vouches for. A removed machine stays removed.
    pub fn admit(&self, machine: MachineId, name: &str, role: Role) -> Result<()> {
        self.write_clear(Kind::ADMIT, Scope::ROSTER, &Admit { machine, role, name: name.into() })
            .map(drop)
    }

    /// Makes `successor` a full member with every key, so that this vault can next be opened as that machine.
    pub fn hand_over(&self, successor: &Identity, name: &str) -> Result<()> {
        // On starting, the copy gave the identity that it shared its own host name. The original gets its name back.
        let mut profiles: Vec<Profile> = Vec::new();
        for entry in self
            .in_scope(Scope::ROSTER)?
            .iter()
            .filter(|e| (e.machine, e.kind) == (self.machine(), Kind::PROFILE))
        {
            profiles.extend(self.entry(entry.id)?.clear());
        }
        if let Some(before) = profiles
            .iter()
            .filter(|profile| profile.name != name)
            .max_by_key(|profile| profile.count)
        {
            self.introduce(&before.name, Role::Full)?;
        }
        self.admit(successor.machine(), name, Role::Full)?;
        let recipient = Some(successor.unwrapping.to_public().to_string());
        let admit = Admit {
            machine: self.machine(),
            role: Role::Full,
            name: self.roster().name(self.machine()),
        };
        for unsigned in [
            self.clear(
                Kind::PROFILE,
                Scope::ROSTER,
                &Profile { count: 0, name: name.into(), recipient },
            ),
            self.clear(Kind::ADMIT, Scope::ROSTER, &admit),
        ] {
            self.insert(&unsigned.sign(successor)?)?;
        }
        self.flush()
    }

    /// Gives a member a name, until it or another member gives it a later one.
    pub fn rename(&self, machine: MachineId, name: &str) -> Result<()> {
        let count = self.roster().get(machine).map_or(0, |member| member.named).saturating_add(1);
        let rename = Rename { machine, count, name: name.into() };
        self.write_clear(Kind::RENAME, Scope::ROSTER, &rename).map(drop)
    }

    /// Puts a machine out, accepting those of its entries that are in effect here.
    pub fn remove(&self, machine: MachineId) -> Result<()> {
        self.remove_accepting(machine, false)
    }

    /// Accepts a removed machine's sealed entries that are set aside here. It stays out.
    pub fn adopt(&self, machine: MachineId) -> Result<()> {
        self.remove_accepting(machine, true)
    }

    /// A machine's sealed entries that have no effect.
    pub fn set_aside(&self, machine: MachineId) -> Result<Vec<crate::Summary>> {
        let condition = "machine = ? AND NOT live AND kind = ?";
        self.store.lock().summaries(condition, params![machine, Kind::DATA.0])
    }

    fn remove_accepting(&self, machine: MachineId, all_data: bool) -> Result<()> {
        let sql = "SELECT id FROM entries WHERE machine = ? AND (live OR ? AND kind = ?)";
        let accepted = self.store.lock().column(sql, params![machine, all_data, Kind::DATA.0])?;
        let remove = Remove { machine, accepted: accepted.into_iter().collect() };
        self.write_clear(Kind::REMOVE, Scope::ROSTER, &remove).map(drop)
    }

    /// Works out the members and keys again, and wraps keys for those that it paired with.
    pub(crate) fn review_roster(&self) -> Result<()> {
        let mut epochs = self.epochs.lock();
        let store = self.store.lock();
        let stored = store.summaries("scope = ? ORDER BY seq", [Scope::ROSTER])?;
        let mut entries: Vec<_> =
            stored.iter().filter_map(|entry| store.entry(entry.id).ok()).collect();
        if self.is_leaving.load(Ordering::SeqCst) {
            let is_own_leave =
                |it: &crate::Entry| (it.machine, it.kind) == (self.machine(), Kind::LEAVE);
            entries.iter().rposition(is_own_leave).map(|at| entries.remove(at));
        }
        let roster = Arc::new(Roster::of(self.machine(), &entries));
        let before = std::mem::replace(&mut *self.roster.write(), roster.clone());

        let mut revised = false;
        if !before.trusts_the_same(&roster) {
            revised = self.has_declined.swap(false, Ordering::SeqCst);
            let transaction = store.db.unchecked_transaction()?;
            for entry in store.summaries("machine != ?", [self.machine()])? {
                if roster.trusts(entry.machine, entry.kind, entry.id) != entry.live {
                    store.run(
                        "UPDATE entries SET live = ? WHERE seq = ?",
                        params![!entry.live, entry.seq],
                    )?;
                    revised = true;
                }
            }
            store.follow_members(&before, &roster)?;
            // Work that has come into effect may cancel a forget.
            for scope in store.column::<Scope>("SELECT scope FROM scopes WHERE erased", [])? {
                if !store.is_forgotten_with(scope, &Default::default())? {
                    store.run("UPDATE scopes SET erased = 0 WHERE scope = ?", [scope])?;
                }
            }
            transaction.commit()?;
        }
        drop(store);
        let new_keys = epochs.review(&self.identity, &roster, &entries);
        drop(epochs);

        if new_keys || before != roster {
            self.tell(&Change::Roster);
        }
        if revised {
            self.tell(&Change::Revised);
            self.tell(&Change::Reconcile);
        }
        // A key whose grant has been set aside is only in memory until it is wrapped again.
        self.grant(|member| member.paired || member.id == self.machine())
    }
}
