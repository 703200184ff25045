//! Leaving the other members. Unlike a removal it sets nothing aside, and pairing again undoes it.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;

use serde::{Deserialize, Serialize};

use crate::roster::{Admit, bodies};
use crate::{Entry, EntryId, Kind, MachineId, Result, Role, Roster, Scope, Standing, Vault};

#[derive(Serialize, Deserialize)]
struct Leave {
    /// The members that stay together, even if only the leaver had introduced them.
    staying: BTreeSet<MachineId>,
    /// The admissions and leavings that it knew of. Those of and by the leaver no longer tie it to anyone.
    seen: BTreeSet<EntryId>,
}

impl Vault {
    /// Leaves the other members, staying connected while `announce` brings them the news.
    pub fn leave(&self, announce: impl FnOnce()) -> Result<()> {
        let roster = self.roster();
        let staying = roster.members().map(|member| member.id);
        let staying = staying.filter(|&id| roster.is_other(id)).collect();
        let mut known = self.in_scope(Scope::ROSTER)?;
        known.retain(|entry| matches!(entry.kind, Kind::ADMIT | Kind::LEAVE));
        let leave = Leave { staying, seen: known.iter().map(|entry| entry.id).collect() };

        self.is_leaving.store(true, Ordering::SeqCst);
        let written = self.write_clear(Kind::LEAVE, Scope::ROSTER, &leave);
        let written = written.and_then(|_| self.flush()).map(|()| announce());
        self.is_leaving.store(false, Ordering::SeqCst);
        written.and(self.review_roster())
    }
}

impl Roster {
    /// The active members that are tied to this machine only through one that has left.
    pub(crate) fn apart(&self, entries: &[Entry]) -> Vec<MachineId> {
        let counts = |entry: &Entry| self.trusts(entry.machine, entry.kind, entry.id);
        let mut leaves = bodies::<Leave>(entries, Kind::LEAVE);
        leaves.retain(|(entry, _)| counts(entry));
        if leaves.is_empty() {
            return Vec::new();
        }
        // Each tie is machines of which any one brings in the others.
        let mut ties: Vec<(Vec<MachineId>, Vec<MachineId>)> = Vec::new();
        for (entry, admit) in bodies::<Admit>(entries, Kind::ADMIT) {
            let is_cut = leaves.iter().any(|(left, leave)| {
                [entry.machine, admit.machine].contains(&left.machine)
                    && leave.seen.contains(&entry.id)
            });
            if counts(entry) && !is_cut {
                ties.push((vec![entry.machine], vec![admit.machine]));
            }
        }
        let is_keeper = |id| self.get(id).is_some_and(|member| member.role == Role::Keeper);
        for (_, leave) in leaves.iter().filter(|(entry, _)| !is_keeper(entry.machine)) {
            let went_since = |id: &MachineId| {
                leaves
                    .iter()
                    .any(|(other, _)| other.machine == *id && !leave.seen.contains(&other.id))
            };
            let staying: Vec<_> =
                leave.staying.iter().copied().filter(|id| !went_since(id)).collect();
            ties.push((staying.clone(), staying));
        }

        let mut together = BTreeSet::from([self.me()]);
        while let Some(at) =
            ties.iter().position(|(any, _)| any.iter().any(|id| together.contains(id)))
        {
            together.extend(ties.swap_remove(at).1);
        }
        let active = self.members().filter(|member| member.standing == Standing::Active);
        active.map(|member| member.id).filter(|id| !together.contains(id)).collect()
    }
}
