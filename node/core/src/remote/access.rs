//! Who may control this machine. The list is a file here, which no other machine can change.

use std::collections::BTreeSet;

use pan_model::api::{Failure, Status};
use pan_vault::{MachineId, Role};
use serde::{Deserialize, Serialize};

use super::Control;
use crate::Home;
use crate::continuing::quoted;
use crate::error::Result;
use crate::node::Node;
use crate::requests::json;
use crate::upkeep::Chore;

const FILE: &str = "remote.json";

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    /// Also those that join later.
    Everyone,
    /// By id. Denying one machine leads here, so that it cannot come back under a new key.
    Only(BTreeSet<String>),
}

impl Access {
    pub fn load(home: &Home) -> Result<Self> {
        Ok(home.read_json(FILE)?.unwrap_or(Self::Only(BTreeSet::new())))
    }
}

impl Node {
    /// Lets one machine control this one, or all of them; or takes that back.
    pub fn allow_remote(&self, machine: Option<&str>, allowed: bool) -> Result<Status> {
        let machine = machine.map(|name| self.find_controller(name)).transpose()?;
        let before = self.allowed_ids();
        let mut access = self.remote.access.lock();
        let changed = match (machine, &*access) {
            (None, _) | (_, Access::Everyone) if allowed => Access::Everyone,
            (None, _) => Access::Only(BTreeSet::new()),
            (Some(machine), access) => {
                let mut ids = match access {
                    Access::Everyone => before.into_iter().collect(),
                    Access::Only(ids) => ids.clone(),
                };
                ids.remove(&machine.to_string());
                ids.extend(allowed.then(|| machine.to_string()));
                Access::Only(ids)
            }
        };
        self.home.write(FILE, &json(&changed))?;
        *access = changed;
        drop(access);
        self.review_viewers();
        self.tell_peers()?;
        self.schedule(Chore::Status);
        self.status()
    }

    pub fn allows_everyone(&self) -> bool {
        matches!(*self.remote.access.lock(), Access::Everyone)
    }

    /// Whether a machine may control this one.
    pub fn allows(&self, machine: MachineId) -> bool {
        self.is_full_peer(machine)
            && match &*self.remote.access.lock() {
                Access::Everyone => true,
                Access::Only(ids) => ids.contains(&machine.to_string()),
            }
    }

    /// Whether a machine is in reach, and has said that this one may control it.
    pub fn controls(&self, machine: MachineId) -> bool {
        self.presence.of_control(machine, |it| it.allows(self.vault.machine())) == Some(true)
    }

    /// What the other machines are told.
    pub fn control(&self) -> Control {
        let allows = self.allowed_ids();
        let terminals = if allows.is_empty() { Vec::new() } else { self.shared_terminals() };
        Control { allows, terminals }
    }

    /// Fails unless a machine may control this one.
    pub(super) fn admit(&self, machine: MachineId) -> std::result::Result<(), Failure> {
        if self.allows(machine) {
            return Ok(());
        }
        let roster = self.vault.roster();
        let [here, caller] = [self.vault.machine(), machine].map(|id| roster.name(id));
        Err(Failure::new(format!("{here} does not allow remote control from {caller}."))
            .hint(format!("Run `pan remote allow {}` on {here}.", quoted(&caller))))
    }

    /// Another machine that runs agents.
    pub(super) fn find_controller(&self, name: &str) -> Result<MachineId> {
        let machine = self.find_member(name)?;
        let name = self.vault.roster().name(machine);
        if machine == self.vault.machine() {
            return Err(Failure::new(format!("{name} is this machine."))
                .hint("Name another one. `pan status` lists them.")
                .into());
        }
        if !self.is_full_peer(machine) {
            return Err(Failure::new(format!("{name} only keeps data, and runs no agents.")).into());
        }
        Ok(machine)
    }

    fn is_full_peer(&self, machine: MachineId) -> bool {
        self.vault.roster().peers().any(|peer| peer.id == machine && peer.role == Role::Full)
    }

    fn allowed_ids(&self) -> Vec<String> {
        let roster = self.vault.roster();
        let allowed = roster.peers().filter(|peer| self.allows(peer.id));
        allowed.map(|peer| peer.id.to_string()).collect()
    }
}
