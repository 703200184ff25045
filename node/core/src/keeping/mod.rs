//! What is kept and where: which holders have a conversation, erasing what is forgotten, disk use and leaving.

mod erasing;
mod leaving;
mod report;
mod safety;
mod usage;

use std::sync::atomic::{AtomicI64, AtomicU64};

use pan_vault::Holder;
use parking_lot::Mutex;

pub use self::leaving::wipe;
use crate::node::Node;

#[derive(Default)]
pub struct Keeping {
    /// Held through a pass of erasing.
    erasing: Mutex<()>,
    /// How many scopes this run has erased.
    erasures: AtomicU64,
    /// The stamp of the last change of holdings that clients were told of.
    announced: AtomicI64,
}

impl Node {
    /// The other machines and keepers that are in, then the stores, with their names.
    fn other_holders(&self) -> Vec<(Holder, String)> {
        let roster = self.vault.roster();
        let mut all: Vec<_> = roster.peers().map(|it| (it.id.into(), it.name.clone())).collect();
        all.sort_by(|a, b| a.1.cmp(&b.1));
        all.extend(self.store_holders());
        all
    }
}
