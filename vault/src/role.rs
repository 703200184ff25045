//! What this machine is by its own word.

use crate::{Role, Vault};

impl Vault {
    /// Whether this machine has introduced itself as a keeper, for which no key can be wrapped.
    pub fn role(&self) -> Role {
        let roster = self.roster();
        match roster.get(self.machine()).and_then(|me| me.profile.as_ref()) {
            Some(profile) if profile.recipient.is_none() => Role::Keeper,
            _ => Role::Full,
        }
    }
}
