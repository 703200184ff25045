//! Who is a member, worked out from the clear entries alone and the same in any order of arrival.
//!
//! Trust starts at this machine and follows admissions. A removal cuts off whatever the removed
//! machine signed that the remover had not seen, its admissions and removals included.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::{Entry, EntryId, Kind, MachineId};

/// The member list as one machine sees it.
#[derive(Clone, Debug, PartialEq)]
pub struct Roster {
    me: MachineId,
    members: BTreeMap<MachineId, Member>,
}

/// A machine that is, or was, admitted.
#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub id: MachineId,
    pub name: String,
    pub role: Role,
    pub standing: Standing,
    pub(crate) profile: Option<Profile>,
    /// The count of the profile or renaming that gave it its name.
    pub(crate) named: u32,
    /// This machine admitted it itself.
    pub(crate) paired: bool,
    /// The entries that still count, once it is out.
    accepted: BTreeSet<EntryId>,
}

/// What a member may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Stores and forwards, has no keys, and is believed about nothing but its name.
    Keeper,
    /// A recovery phrase, which is trusted and given keys as a full member is, and is never online.
    Phrase,
    Full,
}

/// Whether a machine is still in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Active,
    Removed,
    /// It left, or this machine did. Its entries count, and pairing again brings it back.
    Left,
    /// It and its remover removed each other, so both are treated as out.
    Disputed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Profile {
    /// The highest is the newest.
    pub count: u32,
    pub name: String,
    /// The age recipient to wrap epochs for; a keeper has none.
    pub recipient: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Admit {
    pub machine: MachineId,
    pub role: Role,
    /// Stands in until the machine's profile arrives.
    pub name: String,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Remove {
    pub machine: MachineId,
    pub accepted: BTreeSet<EntryId>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Rename {
    pub machine: MachineId,
    /// Counted together with the machine's profiles.
    pub count: u32,
    pub name: String,
}

impl Standing {
    /// Whether it was put out, and so is trusted no further.
    pub fn is_out(self) -> bool {
        matches!(self, Self::Removed | Self::Disputed)
    }
}

impl Roster {
    /// Every machine that is or was admitted, this one included.
    pub fn members(&self) -> impl Iterator<Item = &Member> {
        self.members.values()
    }

    /// Whether a machine is still in, and is not this one.
    pub(crate) fn is_other(&self, machine: MachineId) -> bool {
        machine != self.me() && self.is_active(machine)
    }

    /// The other machines that are still in.
    pub fn peers(&self) -> impl Iterator<Item = &Member> {
        self.others().filter(|member| member.role != Role::Phrase)
    }

    /// The recovery phrases that are still in.
    pub fn phrases(&self) -> impl Iterator<Item = &Member> {
        self.others().filter(|member| member.role == Role::Phrase)
    }

    fn others(&self) -> impl Iterator<Item = &Member> {
        self.members().filter(|member| member.id != self.me && member.standing == Standing::Active)
    }

    /// One machine, if it was ever admitted.
    pub fn get(&self, machine: MachineId) -> Option<&Member> {
        self.members.get(&machine)
    }

    /// Whether this machine may talk to `machine`.
    pub fn is_active(&self, machine: MachineId) -> bool {
        self.get(machine).is_some_and(|member| member.standing == Standing::Active)
    }

    /// A machine's name, or the start of its id while that is unknown.
    pub fn name(&self, machine: MachineId) -> String {
        self.get(machine).map_or_else(|| format!("{machine:?}"), |member| member.name.clone())
    }

    pub(crate) fn me(&self) -> MachineId {
        self.me
    }

    /// Whether an entry has effect.
    pub(crate) fn trusts(&self, author: MachineId, kind: Kind, id: EntryId) -> bool {
        self.get(author).is_some_and(|member| {
            (member.role != Role::Keeper
                || matches!(kind, Kind::PROFILE | Kind::ERASED | Kind::LEAVE))
                && (!member.standing.is_out() || member.accepted.contains(&id))
        })
    }

    /// Whether the two differ at most in names and keys.
    pub(crate) fn trusts_the_same(&self, other: &Self) -> bool {
        fn trust(member: &Member) -> impl PartialEq {
            (member.id, member.role, member.standing, &member.accepted)
        }
        self.members().map(trust).eq(other.members().map(trust))
    }

    pub(crate) fn of(me: MachineId, entries: &[Entry]) -> Self {
        let history = History {
            me,
            admits: bodies(entries, Kind::ADMIT),
            removals: bodies(entries, Kind::REMOVE),
        };

        // The more removals stand, the fewer others do. Going back and forth between too few and
        // too many closes in on those that stand whatever else does; the gap is the disputed ones.
        let mut settled = Vec::new();
        let possible = loop {
            let possible = history.standing(&settled);
            let next = history.standing(&possible);
            if next.len() == settled.len() {
                break possible;
            }
            settled = next;
        };

        let mut members: BTreeMap<_, _> = history
            .admitted(&possible)
            .into_iter()
            .map(|(id, (role, name))| {
                let against = |removals: &[&Signed<Remove>]| -> Option<BTreeSet<EntryId>> {
                    let mut against =
                        removals.iter().filter(|(_, remove)| remove.machine == id).peekable();
                    against.peek()?;
                    Some(against.flat_map(|(_, remove)| &remove.accepted).copied().collect())
                };
                let (standing, accepted) = match (against(&settled), against(&possible)) {
                    _ if id == me => (Standing::Active, BTreeSet::new()),
                    (Some(accepted), _) => (Standing::Removed, accepted),
                    (None, Some(accepted)) => (Standing::Disputed, accepted),
                    (None, None) => (Standing::Active, BTreeSet::new()),
                };
                let mut admits = history.admits.iter();
                let paired =
                    admits.any(|(entry, admit)| (entry.machine, admit.machine) == (me, id));
                let name = name.into();
                (id, Member { id, name, role, standing, profile: None, named: 0, paired, accepted })
            })
            .collect();

        let mut profiles: Vec<Signed<Profile>> = bodies(entries, Kind::PROFILE);
        profiles.sort_by(|(_, a), (_, b)| (a.count, &a.name).cmp(&(b.count, &b.name)));
        for (entry, profile) in profiles {
            let member = members.get_mut(&entry.machine);
            if let Some(member) =
                member.filter(|m| m.standing == Standing::Active || m.accepted.contains(&entry.id))
            {
                member.name.clone_from(&profile.name);
                member.named = profile.count;
                member.profile = Some(profile);
            }
        }
        let mut roster = Self { me, members };
        for (entry, Rename { machine, count, name }) in bodies(entries, Kind::RENAME) {
            if roster.trusts(entry.machine, entry.kind, entry.id)
                && let Some(member) = roster.members.get_mut(&machine)
                && (count, &name) > (member.named, &member.name)
            {
                (member.named, member.name) = (count, name);
            }
        }
        for machine in roster.apart(entries) {
            roster.members.entry(machine).and_modify(|member| member.standing = Standing::Left);
        }
        roster
    }
}

type Signed<'a, T> = (&'a Entry, T);

pub(crate) fn bodies<T: serde::de::DeserializeOwned>(
    entries: &[Entry],
    kind: Kind,
) -> Vec<Signed<'_, T>> {
    entries
        .iter()
        .filter(|entry| entry.kind == kind)
        .filter_map(|entry| Some((entry, entry.clear()?)))
        .collect()
}

struct History<'a> {
    me: MachineId,
    admits: Vec<Signed<'a, Admit>>,
    removals: Vec<Signed<'a, Remove>>,
}

impl<'a> History<'a> {
    /// The removals that have effect, supposing that `given` do.
    fn standing(&self, given: &[&Signed<Remove>]) -> Vec<&Signed<'a, Remove>> {
        let admitted = self.admitted(given);
        self.removals.iter().filter(|(entry, _)| self.counts(entry, &admitted, given)).collect()
    }

    /// The machines that trust reaches, supposing that `removals` have effect.
    fn admitted(&self, removals: &[&Signed<Remove>]) -> BTreeMap<MachineId, (Role, &str)> {
        let mut admitted = BTreeMap::from([(self.me, (Role::Full, ""))]);
        loop {
            let mut grew = false;
            for (entry, admit) in &self.admits {
                let claim = (admit.role, admit.name.as_str());
                if self.counts(entry, &admitted, removals)
                    && admitted.get(&admit.machine).is_none_or(|&had| had < claim)
                {
                    admitted.insert(admit.machine, claim);
                    grew = true;
                }
            }
            if !grew {
                return admitted;
            }
        }
    }

    /// Every removal of the author must accept a roster entry. Were one enough, a stolen machine
    /// could admit an accomplice whose own removal of it accepts that admission.
    fn counts(
        &self,
        entry: &Entry,
        admitted: &BTreeMap<MachineId, (Role, &str)>,
        removals: &[&Signed<Remove>],
    ) -> bool {
        let accepts = |(_, remove): &&Signed<Remove>| {
            remove.machine != entry.machine || remove.accepted.contains(&entry.id)
        };
        entry.machine == self.me
            || admitted.get(&entry.machine).is_some_and(|&(role, _)| role != Role::Keeper)
                && removals.iter().all(accepts)
    }
}
