//! The keys that data is sealed to, and who holds them.
//!
//! Every full member gets every epoch, so joining re-encrypts nothing. New data is sealed only to
//! an epoch that began after every known removal, and that no rotation has retired.
//!
//! Keys are passed on at once only between machines that paired, and by the machine that made them.
//! If every holder did so, each would wrap each key for each member before hearing of the others.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use age::secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use crate::ids::EpochId;
use crate::roster::bodies;
use crate::{
    Change, Entry, EntryId, Error, Identity, Kind, MachineId, Member, Result, Role, Roster, Scope,
    Vault, seal,
};

/// Room for thousands of keys, or of conversations' states.
const MAX_MESSAGE: usize = 1 << 20;

pub(crate) struct Epoch {
    pub id: EpochId,
    pub key: age::pq::Identity,
    pub recipient: age::pq::Recipient,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Grant {
    to: MachineId,
    /// Each epoch, with the machines that were out when it began. A member that has not yet heard
    /// of their removal learns from this not to pass the key on to them.
    epochs: Vec<(EpochId, BTreeSet<MachineId>)>,
    /// The keys, one to a line, sealed to the member.
    #[serde(with = "serde_bytes")]
    keys: Vec<u8>,
}

#[derive(Default)]
pub(crate) struct Epochs {
    /// In the order in which this machine got them.
    held: Vec<Arc<Epoch>>,
    opened: BTreeSet<EntryId>,
    sharing: BTreeMap<EpochId, Sharing>,
    current: Option<Arc<Epoch>>,
}

#[derive(Default)]
struct Sharing {
    /// Machines that may have the key, by any grant.
    exposed: BTreeSet<MachineId>,
    /// Machines that have it by a grant in effect.
    granted: BTreeSet<MachineId>,
    barred: BTreeSet<MachineId>,
    retired: bool,
}

impl Vault {
    /// Seals a short message for the full members, such as presence, which is passed on but never stored.
    pub fn seal_message(&self, plain: &[u8]) -> Result<Vec<u8>> {
        let epoch = self.sealing_epoch()?;
        Ok([&epoch.id.0[..], &seal::seal(&epoch.recipient, plain)?].concat())
    }

    /// Undoes [`Vault::seal_message`].
    pub fn open_message(&self, sealed: &[u8]) -> Result<Vec<u8>> {
        let (id, sealed) = sealed.split_first_chunk().ok_or(Error::NoKey)?;
        seal::open(&self.epoch(EpochId(*id))?.key, sealed, MAX_MESSAGE)
    }

    /// Every epoch's key that this machine holds, as the lines of an age identity file.
    pub fn export_keys(&self) -> Vec<String> {
        let epochs = self.epochs.lock();
        epochs.held.iter().map(|epoch| epoch.key.to_string().expose_secret().into()).collect()
    }

    /// Wraps keys for every full member that still lacks them. Call it once the roster is quiet.
    pub fn share_keys(&self) -> Result<()> {
        self.grant(|_| true)
    }

    /// Starts an epoch, and has every member that hears of it stop sealing to those held here.
    pub fn rotate(&self) -> Result<()> {
        let old: Vec<EpochId> = self.epochs.lock().held.iter().map(|epoch| epoch.id).collect();
        // The new key goes first, or each member would start one of its own.
        self.start_epoch()?;
        self.write_clear(Kind::RETIRE, Scope::ROSTER, &old)?;
        self.flush()
    }

    /// Wraps keys for those of the chosen members that lack them.
    pub(crate) fn grant(&self, chosen: impl Fn(&Member) -> bool) -> Result<()> {
        loop {
            let epochs = self.epochs.lock();
            let Some(grant) = epochs.next_grant(&self.roster(), &chosen)? else { return Ok(()) };
            drop(epochs);
            self.write_clear(Kind::GRANT, Scope::ROSTER, &grant)?;
        }
    }

    /// Takes in one new grant, which changes no member.
    pub(crate) fn review_grant(&self, entry: &Entry) -> Result<()> {
        let mut epochs = self.epochs.lock();
        let new_keys = epochs.take_in(&self.identity, &self.roster(), std::slice::from_ref(entry));
        drop(epochs);
        if new_keys {
            self.tell(&Change::Roster);
            self.grant(|member| member.paired)?;
        }
        Ok(())
    }

    /// The epoch to seal to, started now if there is none.
    pub(crate) fn sealing_epoch(&self) -> Result<Arc<Epoch>> {
        loop {
            if let Some(epoch) = &self.epochs.lock().current {
                return Ok(epoch.clone());
            }
            self.start_epoch()?;
        }
    }

    fn start_epoch(&self) -> Result<()> {
        if self.role() == Role::Keeper {
            return Err(Error::NoKey);
        }
        let roster = self.roster();
        let out = roster.members().filter(|member| member.standing.is_out());
        let epoch = Epoch::new(age::pq::Identity::generate());
        let keys = [(&epoch, out.map(|member| member.id).collect())];
        let grant = Grant::new(self.machine(), &self.identity.unwrapping.to_public(), &keys)?;
        self.write_clear(Kind::GRANT, Scope::ROSTER, &grant)?;
        self.share_keys()?;
        // Losing the key to a power cut would make what peers already have unreadable.
        self.flush()
    }

    pub(crate) fn epoch(&self, id: EpochId) -> Result<Arc<Epoch>> {
        self.epochs.lock().held.iter().find(|epoch| epoch.id == id).cloned().ok_or(Error::NoKey)
    }
}

/// A grant to `heir` of the keys that were wrapped for `holder` and that it lacks.
pub(crate) fn pass_on(
    holder: &Identity,
    roster: &Roster,
    entries: &[Entry],
    heir: MachineId,
) -> Result<Option<Grant>> {
    let mut epochs = Epochs::default();
    if !epochs.review(holder, roster, entries) {
        return Err(Error::KeylessPhrase);
    }
    epochs.next_grant(roster, |member| member.id == heir)
}

impl Epochs {
    /// Takes in the roster's grants, and says whether any gave this machine a new key.
    pub fn review(&mut self, identity: &Identity, roster: &Roster, entries: &[Entry]) -> bool {
        self.sharing.clear();
        self.take_in(identity, roster, entries)
    }

    fn take_in(&mut self, identity: &Identity, roster: &Roster, entries: &[Entry]) -> bool {
        let had = self.held.len();
        for (entry, grant) in bodies::<Grant>(entries, Kind::GRANT) {
            let live = roster.trusts(entry.machine, entry.kind, entry.id);
            for (id, barred) in &grant.epochs {
                let sharing = self.sharing.entry(*id).or_default();
                if live {
                    sharing.exposed.extend([entry.machine, grant.to]);
                    sharing.granted.insert(grant.to);
                    sharing.barred.extend(barred);
                }
            }
            if live && grant.to == identity.machine() && self.opened.insert(entry.id) {
                for epoch in grant.open(identity) {
                    if self.held.iter().all(|held| held.id != epoch.id) {
                        self.held.push(Arc::new(epoch));
                    }
                }
            }
        }
        for (entry, retired) in bodies::<Vec<EpochId>>(entries, Kind::RETIRE) {
            if roster.trusts(entry.machine, entry.kind, entry.id) {
                retired.iter().for_each(|id| self.sharing.entry(*id).or_default().retired = true);
            }
        }
        // A removed machine may hold a key by grants that no longer count, or that are yet to come.
        let out = || roster.members().filter(|member| member.standing.is_out());
        let is_safe = |epoch: &&Arc<Epoch>| {
            self.sharing.get(&epoch.id).is_some_and(|sharing| {
                !sharing.retired
                    && sharing.granted.contains(&identity.machine())
                    && out().all(|member| sharing.barred.contains(&member.id))
                    && sharing.exposed.iter().all(|&machine| roster.is_active(machine))
            })
        };
        self.current = self.held.iter().find(is_safe).cloned();
        self.held.len() > had
    }

    /// A grant of what one of the chosen full members lacks.
    fn next_grant(
        &self,
        roster: &Roster,
        chosen: impl Fn(&Member) -> bool,
    ) -> Result<Option<Grant>> {
        let may_hold =
            |member: &&Member| member.role != Role::Keeper && roster.is_active(member.id);
        for member in roster.members().filter(may_hold).filter(|member| chosen(member)) {
            let lacks = self.held.iter().filter_map(|epoch| {
                let sharing = self.sharing.get(&epoch.id)?;
                let due =
                    !sharing.granted.contains(&member.id) && !sharing.barred.contains(&member.id);
                due.then(|| (&**epoch, sharing.barred.clone()))
            });
            let lacks: Vec<_> = lacks.collect();
            if lacks.is_empty() {
                continue;
            }
            if let Some(recipient) =
                member.profile.as_ref().and_then(|profile| profile.recipient.as_ref()?.parse().ok())
            {
                return Grant::new(member.id, &recipient, &lacks).map(Some);
            }
        }
        Ok(None)
    }
}

impl Epoch {
    fn new(key: age::pq::Identity) -> Self {
        let hash = blake3::derive_key("pan epoch id", key.to_string().expose_secret().as_bytes());
        Self { id: EpochId(std::array::from_fn(|at| hash[at])), recipient: key.to_public(), key }
    }
}

impl Grant {
    fn new(
        to: MachineId,
        recipient: &age::pq::Recipient,
        epochs: &[(&Epoch, BTreeSet<MachineId>)],
    ) -> Result<Self> {
        let mut keys = Zeroizing::new(String::new());
        for (epoch, _) in epochs {
            keys.push_str(epoch.key.to_string().expose_secret());
            keys.push('\n');
        }
        let epochs = epochs.iter().map(|(epoch, barred)| (epoch.id, barred.clone())).collect();
        Ok(Self { to, epochs, keys: seal::seal(recipient, keys.as_bytes())? })
    }

    fn open(&self, identity: &Identity) -> Vec<Epoch> {
        let keys = Zeroizing::new(
            seal::open(&identity.unwrapping, &self.keys, MAX_MESSAGE).unwrap_or_default(),
        );
        let lines = str::from_utf8(&keys).unwrap_or_default().lines();
        lines.filter_map(|line| line.parse().ok()).map(Epoch::new).collect()
    }
}
