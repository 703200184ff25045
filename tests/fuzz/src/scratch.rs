//! A vault with one other member, made anew often enough that inputs do not pile up in it.

use std::cell::RefCell;
use std::sync::Arc;

use pan_index::Index;
use pan_vault::{Commit, Identity, Role, Scope, Vault};
use tempfile::TempDir;

pub const SCOPE: Scope = Scope([1; 16]);

pub struct Scratch {
    pub vault: Arc<Vault>,
    pub index: Index,
    pub member: Identity,
    /// How many inputs it has had.
    pub uses: u8,
    _folder: TempDir,
}

thread_local!(static SCRATCH: RefCell<Option<Scratch>> = const { RefCell::new(None) });

impl Scratch {
    pub fn new(own: u8, other: u8) -> Self {
        let folder = tempfile::tempdir().expect("make a scratch folder");
        let make = || -> pan_index::Result<_> {
            let vault = Arc::new(Vault::open(folder.path(), Identity::from_seed([own; 32]), 1)?);
            let member = Identity::from_seed([other; 32]);
            vault.introduce("fuzzed", Role::Full)?;
            vault.admit(member.machine(), "member", Role::Full)?;
            vault.draft(SCOPE).commit(Commit::default())?;
            vault.flush()?;
            Ok((Index::open(&folder.path().join("index"), vault.clone())?, vault, member))
        };
        let (index, vault, member) = make().expect("make a vault");
        Self { vault, index, member, uses: 0, _folder: folder }
    }

    /// Runs `work` on the present one, which serves `limit` inputs.
    pub fn with<T>(limit: u8, work: impl FnOnce(&Self) -> T) -> T {
        SCRATCH.with_borrow_mut(|slot| {
            slot.take_if(|scratch| scratch.uses >= limit);
            let scratch = slot.get_or_insert_with(|| Self::new(1, 2));
            scratch.uses += 1;
            work(scratch)
        })
    }
}
