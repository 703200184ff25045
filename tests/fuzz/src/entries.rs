//! Entries as they come, and with a member's good signature on whatever they say.

use ed25519_dalek::{SIGNATURE_LENGTH, Signer};
use pan_vault::{Entry, Role, Vault};

use crate::scratch::{SCOPE, Scratch};

pub fn run(bytes: &[u8]) -> bool {
    let _ = Entry::verify(bytes);
    Scratch::with(40, |Scratch { vault, member, .. }| {
        let signature = member.signing_key().sign(&blake3::derive_key("pan entry id", bytes));
        let Ok(entry) = Entry::verify([bytes, &signature.to_bytes()].concat()) else {
            return false;
        };
        take(vault, &entry).expect("no entry makes the vault fail");
        true
    })
}

/// One entry of each kind, without its signature.
pub fn seeds() -> Vec<Vec<u8>> {
    let scratch = Scratch::new(2, 1);
    let (vault, third) = (&scratch.vault, pan_vault::Identity::from_seed([3; 32]).machine());
    let write = || -> pan_vault::Result<Vec<Vec<u8>>> {
        vault.admit(third, "third", Role::Keeper)?;
        vault.rename(third, "renamed")?;
        vault.remove(third)?;
        vault.rotate()?;
        vault.forget_through(SCOPE, i64::MAX, Some(b"why"), None)?;
        let data = vault.entry(vault.live_data()?[0].id)?;
        vault.sweep(0, true)?;
        vault.leave(|| ())?;
        let rest = vault.offered()?.into_iter().map(|entry| vault.entry(entry.id));
        let unsigned =
            |entry: Entry| entry.bytes()[..entry.bytes().len() - SIGNATURE_LENGTH].to_vec();
        rest.chain([Ok(data)]).map(|entry| entry.map(unsigned)).collect()
    };
    write().expect("write a few entries")
}

fn take(vault: &Vault, entry: &Entry) -> pan_vault::Result<()> {
    vault.insert(entry)?;
    let _ = vault.open_body(entry.id);
    vault.wishes(entry.scope)?;
    vault.flush()?;
    vault.share_keys()?;
    vault.holders(entry.scope, None)?;
    for (new, old) in vault.superseding()? {
        vault.supersede(new.id, &old)?;
    }
    vault.sweep(entry.at, true).map(drop)
}
