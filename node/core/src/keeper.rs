//! What is particular to a keeper: a node that stores and forwards, and has no key.
//!
//! It captures and indexes nothing, runs no agent, and has no say in who is a member.

use pan_model::api::{Failure, Request};
use pan_vault::{Kind, Role, Scope, Vault};

use crate::error::Result;
use crate::node::Node;

/// Introduces this machine, unless that would change the role in which it has keys or members.
pub fn introduce(vault: &Vault, name: &str, is_keeper: bool) -> Result<()> {
    let role = if is_keeper { Role::Keeper } else { Role::Full };
    let is_settled = || -> Result<bool> {
        let has_key = vault.in_scope(Scope::ROSTER)?.iter().any(|it| it.kind == Kind::GRANT);
        Ok(has_key || vault.roster().members().count() > 1)
    };
    if role != vault.role() && is_settled()? {
        let failure = match role {
            Role::Keeper => Failure::new(
                "This pan home has conversations or other machines, and so cannot be a keeper.",
            )
            .hint("Give the keeper an empty home, by setting PAN_HOME."),
            _ => Failure::new("This pan home is a keeper in a vault, and stays one.").hint(
                "Run `pan up --keeper`. For an ordinary machine, set PAN_HOME to an empty folder.",
            ),
        };
        return Err(failure.into());
    }
    Ok(vault.introduce(name, role)?)
}

/// Refuses a request that a keeper cannot serve. Its lists are empty, so that clients still load.
pub fn allows(request: &Request) -> std::result::Result<(), Failure> {
    use Request::*;
    match request {
        Status {} | SignInLink {} | Down {} | Sync {} | Check {} | Doctor { .. } => Ok(()),
        Invite { .. } | Join { .. } | AddSshHost { .. } | Former { .. } | Hosts { .. } => Ok(()),
        Forgotten {} | Gc { .. } | DiskUse {} | PlanLeave {} | Leave {} => Ok(()),
        Hooks { installed: false } | Skill { installed: false } => Ok(()),
        List { .. } | Inbox {} | Projects {} | Preferences {} | Terminals {} | Instances {} => {
            Ok(())
        }
        _ => Err(Failure::new(
            "This machine is a keeper: it has no key, runs nothing and changes no member.",
        )
        .hint("Do that on one of your other machines.")),
    }
}

impl Node {
    pub fn is_keeper(&self) -> bool {
        self.vault.role() == Role::Keeper
    }

    /// Drops what is superseded, which without the key cannot be compared first.
    pub fn retire_unread(&self) -> Result<()> {
        for (new, old) in self.vault.superseding()? {
            self.vault.supersede(new.id, &old)?;
        }
        Ok(())
    }
}
