//! The recovery phrase as a member: admitting it, and having it admit a new machine.
//!
//! The phrase and the machine that made it vouch for each other, so trust leads from the phrase to
//! every member and to nobody else, whatever else is among the entries that are offered with it.

use crate::roster::{Admit, Profile};
use crate::{
    Entry, Error, Inserted, Kind, MachineId, Phrase, Result, Role, Roster, Scope, Standing, Vault,
};

const NAME: &str = "recovery phrase";

impl Vault {
    /// Makes a phrase a member, with every key.
    pub fn admit_phrase(&self, phrase: &Phrase) -> Result<()> {
        let identity = phrase.identity();
        let recipient = Some(identity.unwrapping.to_public().to_string());
        let profile = Profile { count: 0, name: NAME.into(), recipient };
        self.insert(&self.clear(Kind::PROFILE, Scope::ROSTER, &profile).sign(&identity)?)?;
        self.insert(&self.admission(phrase)?)?;
        self.admit(identity.machine(), NAME, Role::Phrase)?;
        // Recovery takes a phrase without a grant for one whose entries are still on their way.
        self.sealing_epoch()?;
        self.flush()
    }

    /// The entry by which a phrase vouches for this machine.
    pub fn admission(&self, phrase: &Phrase) -> Result<Entry> {
        let (machine, role) = (self.machine(), Role::Full);
        let admit = Admit { machine, role, name: self.roster().name(machine) };
        self.clear(Kind::ADMIT, Scope::ROSTER, &admit).sign(&phrase.identity())
    }

    /// Takes in an [admission](Vault::admission) of `machine`, if a phrase that is still in signed it.
    pub fn accept_admission(&self, entry: &Entry, machine: MachineId) -> Result<()> {
        let roster = self.roster();
        let admits = entry.clear().is_some_and(|admit: Admit| admit.machine == machine);
        match roster.get(entry.machine).filter(|author| author.role == Role::Phrase) {
            Some(_) if !roster.is_active(entry.machine) => Err(Error::RemovedPhrase),
            Some(_) if admits && (entry.kind, entry.scope) == (Kind::ADMIT, Scope::ROSTER) => {
                self.insert(entry)?;
                self.flush()
            }
            _ => Err(Error::UnknownPhrase),
        }
    }

    /// The entries that make the member list and carry the keys.
    pub fn roster_entries(&self) -> Result<Vec<Entry>> {
        let stored = self.in_scope(Scope::ROSTER)?;
        Ok(stored.iter().filter_map(|entry| self.entry(entry.id).ok()).collect())
    }

    /// Joins the members that a phrase leads to among `offered`, with the keys that were wrapped
    /// for it. Nothing is stored if that fails, and doing it again takes only what is new.
    pub fn recover(&self, phrase: &Phrase, mut offered: Vec<Entry>) -> Result<()> {
        let (me, identity) = (self.machine(), phrase.identity());
        let admit = Admit { machine: identity.machine(), role: Role::Phrase, name: NAME.into() };
        let trust = self.clear(Kind::ADMIT, Scope::ROSTER, &admit).sign(&self.identity)?;
        offered.retain(|entry| entry.scope == Scope::ROSTER);
        let all = [&self.roster_entries()?[..], &offered, std::slice::from_ref(&trust)].concat();
        let roster = Roster::of(me, &all);
        if !roster.is_active(identity.machine()) {
            return Err(Error::RemovedPhrase);
        }
        if !all.iter().any(|entry| entry.machine == identity.machine()) {
            return Err(Error::UnknownPhrase);
        }
        if Roster::of(identity.machine(), &all)
            .get(me)
            .is_some_and(|it| it.standing == Standing::Removed)
        {
            return Err(Error::RemovedMachine);
        }
        let grant = crate::epochs::pass_on(&identity, &roster, &all, me)?;

        let is_stranger = !self.roster().is_active(identity.machine());
        self.take_known(offered, &roster)?;
        if let Some(grant) = grant {
            self.insert(&self.clear(Kind::GRANT, Scope::ROSTER, &grant).sign(&identity)?)?;
        }
        // Trust comes last, so that no key is wrapped for a member before its removal is here.
        if is_stranger {
            self.insert(&self.admission(phrase)?)?;
            self.insert(&trust)?;
        }
        self.flush()
    }

    /// Of entries of the member list from anywhere, takes those whose authors trust reaches, and says how many.
    pub fn take_roster(&self, offered: Vec<Entry>) -> Result<u32> {
        let roster = Roster::of(self.machine(), &[&self.roster_entries()?[..], &offered].concat());
        self.take_known(offered, &roster)
    }

    fn take_known(&self, mut offered: Vec<Entry>, roster: &Roster) -> Result<u32> {
        offered.retain(|entry| entry.scope == Scope::ROSTER && roster.get(entry.machine).is_some());
        // Admissions last, or a member would for a moment be in without its removal, or its keys.
        offered.sort_by_key(|entry| (entry.kind != Kind::REMOVE, entry.kind == Kind::ADMIT));
        offered.iter().try_fold(0, |taken, entry| {
            Ok(taken + u32::from(matches!(self.insert(entry)?, Inserted::New(_))))
        })
    }
}
