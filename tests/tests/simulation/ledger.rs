//! What the story has done, kept apart from the vaults so that they can be held to it.

use std::collections::{BTreeMap, BTreeSet};

use pan_vault::{EntryId, ObjectId, Scope, Summary};

#[derive(Default)]
pub struct Ledger {
    pub writes: Vec<Write>,
    pub edits: Vec<Edited>,
    /// Entries that a repack may have replaced.
    pub repacked: BTreeSet<EntryId>,
    /// The repacks that each machine has written in each scope.
    pub repacks: BTreeMap<(usize, Scope), Vec<EntryId>>,
    /// The author and scope of each object.
    pub objects: BTreeMap<ObjectId, (usize, Scope)>,
    pub withheld: BTreeSet<(usize, Scope)>,
    pub ever_withheld: BTreeSet<(usize, Scope)>,
    pub erased: BTreeSet<Scope>,
    pub removals: Vec<Removal>,
    /// Entries that the story's end depends on, so that no restore may take their last copy.
    pub vital: BTreeSet<EntryId>,
    pub calls: BTreeMap<u64, Call>,
    /// Makes each line, key and token new.
    count: u64,
}

pub struct Write {
    pub entry: Summary,
    pub author: usize,
    pub content: Vec<u8>,
    /// The machines that its author knew to be removed.
    pub shut_out: Vec<usize>,
}

/// A write that made its label the title, and a bookmark.
pub struct Edited {
    pub write: usize,
    pub label: String,
    /// The labels that its author could see.
    pub seen: BTreeSet<String>,
}

pub struct Removal {
    pub remover: usize,
    pub machine: usize,
    /// What the remover had of the machine's work, and could read.
    pub accepted: BTreeSet<EntryId>,
    /// How many writes came before it.
    pub after: usize,
}

/// A sync under way, with what each end must have when it returns.
pub struct Call {
    pub caller: usize,
    pub due: Vec<(usize, Summary)>,
}

impl Ledger {
    pub fn next(&mut self) -> u64 {
        self.count += 1;
        self.count
    }

    pub fn removals_of(&self, machine: usize) -> impl Iterator<Item = &Removal> {
        self.removals.iter().filter(move |removal| removal.machine == machine)
    }

    pub fn is_removed(&self, machine: usize) -> bool {
        self.removals_of(machine).next().is_some()
    }
}
