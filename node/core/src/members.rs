//! Naming members, putting them out and changing keys.
//!
//! Each change is on disk before it is reported, and none waits long for another machine.

use std::time::Duration;

use pan_model::api::{Departure, Failure, Former, Removal, Status};
use pan_vault::{MachineId, Member, Role, Roster, Standing};

use crate::error::Result;
use crate::node::Node;
use crate::{Flags, config};

/// How long a change waits for the peers, one of which may be stalling on purpose.
const PATIENCE: Duration = Duration::from_secs(5);
/// Fewer digits of an id are more likely a mistyped name.
const MIN_ID: usize = 4;

/// The question for the user, while machines have removed each other.
pub fn dispute(roster: &Roster) -> Option<String> {
    let disputed = roster.members().filter(|member| member.standing == Standing::Disputed);
    let names: Vec<_> = disputed.map(|member| &*member.name).collect();
    (!names.is_empty()).then(|| {
        format!(
            "{} removed each other, so nothing is sent to them. Say which is out with `pan vault remove MACHINE`.",
            names.join(" and ")
        )
    })
}

impl Node {
    /// A member that is still in, this machine included, by its name or the start of its id.
    pub fn find_member(&self, name_or_id: &str) -> Result<MachineId> {
        let is_machine = |it: &Member| it.standing == Standing::Active && it.role != Role::Phrase;
        find(&self.vault.roster(), name_or_id, "member", is_machine)
    }

    pub fn former(&self) -> Result<Vec<Former>> {
        let roster = self.vault.roster();
        let out = roster
            .members()
            .filter(|it| it.standing != Standing::Active && it.role != Role::Phrase);
        out.map(|member| {
            Ok(Former {
                id: member.id.to_string(),
                name: member.name.clone(),
                why: match member.standing {
                    Standing::Disputed => Departure::Disputed,
                    Standing::Left => Departure::Left,
                    _ => Departure::Removed,
                },
                set_aside: self.vault.set_aside(member.id)?.len() as u32,
            })
        })
        .collect()
    }

    pub fn remove_machine(&self, name_or_id: &str) -> Result<Removal> {
        let roster = self.vault.roster();
        let machine = find(&roster, name_or_id, "member", |it| it.standing != Standing::Removed)?;
        if machine == self.vault.machine() {
            return Err(Failure::new("A machine cannot remove itself.")
                .hint("Run `pan vault leave` here, or remove it from another machine.")
                .into());
        }
        // Its work that only other members hold would otherwise be set aside.
        self.exchange_briefly();
        self.vault.remove(machine)?;
        self.vault.rotate()?;
        Ok(Removal { name: roster.name(machine), untold: self.exchange_briefly() })
    }

    pub fn adopt_from(&self, name_or_id: &str) -> Result<u32> {
        let is_out = |it: &Member| it.standing == Standing::Removed;
        let machine = find(&self.vault.roster(), name_or_id, "removed machine", is_out)?;
        let count = self.vault.set_aside(machine)?.len() as u32;
        if count > 0 {
            self.vault.adopt(machine)?;
            self.vault.flush()?;
            self.indexer.settle();
        }
        Ok(count)
    }

    pub fn rotate_key(&self) -> Result<Vec<String>> {
        self.vault.rotate()?;
        Ok(self.exchange_briefly())
    }

    pub fn rename_machine(&self, name_or_id: Option<&str>, name: &str) -> Result<Status> {
        let (roster, me) = (self.vault.roster(), self.vault.machine());
        let machine = name_or_id.map_or(Ok(me), |it| self.find_member(it))?;
        let name = config::machine_name(name)?;
        let is_rival = |it: &Member| it.id != machine && roster.is_active(it.id) && it.name == name;
        if roster.members().any(is_rival) {
            return Err(Failure::new(format!("Another machine is named {name:?}.")).into());
        }
        self.vault.rename(machine, &name)?;
        self.vault.flush()?;
        if machine == me {
            Flags { name: Some(name), ..Flags::default() }.remember(&self.home)?;
        }
        self.status()
    }

    pub fn change_hosts(&self, add: Option<&str>, remove: Option<&str>) -> Result<Vec<String>> {
        add.map_or(Ok(()), |host| self.runtime.block_on(self.mesh.add_host(host)))?;
        if let Some(host) = remove.filter(|host| !self.mesh.remove_host(host)) {
            return Err(Failure::new(format!("{host:?} was never added."))
                .hint("`pan vault peer list` shows those that were.")
                .into());
        }
        Ok(self.mesh.hosts())
    }

    /// Syncs for a short while, and names the peers that are out of reach.
    fn exchange_briefly(&self) -> Vec<String> {
        let _ =
            self.runtime.block_on(async { tokio::time::timeout(PATIENCE, self.mesh.sync()).await });
        self.read_stores();
        let roster = self.vault.roster();
        let peers = roster.peers().map(|member| self.peer(member.id));
        peers.filter(|peer| !peer.online).map(|peer| peer.name).collect()
    }
}

fn find(
    roster: &Roster,
    typed: &str,
    noun: &str,
    counts: impl Fn(&Member) -> bool,
) -> Result<MachineId> {
    let typed = typed.trim();
    let all: Vec<_> = roster.members().filter(|member| counts(member)).collect();
    let ways: [&dyn Fn(&Member) -> bool; 3] =
        [&|it| it.name == typed, &|it| it.name.to_lowercase() == typed.to_lowercase(), &|it| {
            typed.len() >= MIN_ID && it.id.to_string().starts_with(typed)
        }];
    let list = |members: &[&Member]| {
        let each = members.iter().map(|it| format!("{} ({:.8})", it.name, it.id.to_string()));
        each.collect::<Vec<_>>().join(", ")
    };
    for matches in ways {
        let found: Vec<_> = all.iter().copied().filter(|it| matches(it)).collect();
        match found[..] {
            [] => {}
            [only] => return Ok(only.id),
            _ => {
                return Err(Failure::new(format!("{typed:?} could be {}.", list(&found)))
                    .hint("Name it by its id.")
                    .into());
            }
        }
    }
    let hint = if all.is_empty() {
        "There is none.".into()
    } else {
        format!("Choose from {}.", list(&all))
    };
    Err(Failure::new(format!("No {noun} is named {typed:?}.")).hint(hint).into())
}
