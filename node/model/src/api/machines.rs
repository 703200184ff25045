//! Machines, pairing and what is shared, as clients see them.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::Project;

/// A node's account of itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Status {
    /// This machine's id.
    pub id: String,
    /// This machine's name.
    pub machine: String,
    /// Whether this machine only stores and relays.
    pub keeper: bool,
    pub pid: u32,
    /// Opens the dashboard and signs the browser in.
    pub url: String,
    /// Where other machines connect.
    pub listen: String,
    pub conversations: u32,
    /// How many conversations have changes that no other machine has yet; excluded ones do not count.
    pub unsent: u32,
    pub lid: super::Lid,
    pub peers: Vec<Peer>,
    pub stores: Vec<super::StoreStatus>,
    /// The ids of the recovery phrases that are members.
    pub phrases: Vec<String>,
    /// Every member may control this machine, also those that join later.
    pub allows_everyone: bool,
    /// Work under way; empty when there is none.
    pub progress: Vec<Progress>,
    /// Lasting troubles, a sentence each.
    pub warnings: Vec<String>,
}

/// Another of the person's machines.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Peer {
    pub id: String,
    pub name: String,
    pub online: bool,
    /// It may control this machine.
    pub allowed: bool,
    /// It is in reach, and lets this machine control it.
    pub controllable: bool,
    /// Whether it only stores and relays.
    pub keeper: bool,
    /// Where it is connected from, if directly.
    pub address: Option<String>,
    /// If it is connected otherwise: `ssh`, or the name of the member that relays.
    pub through: Option<String>,
}

impl Peer {
    /// How it is connected, as words that follow "online".
    pub fn how(&self) -> Option<String> {
        let direct = self.address.as_ref().map(|address| format!("at {address}"));
        direct.or_else(|| self.through.as_ref().map(|through| format!("through {through}")))
    }
}

/// A machine that was paired with through `ssh`.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct AddedHost {
    pub peer: Peer,
    /// Why each way failed, if only the user's own login reaches it.
    pub failures: Vec<String>,
}

/// How far a long job has come.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Progress {
    pub job: Job,
    pub done: u32,
    pub total: u32,
}

/// The long jobs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Job {
    /// Reading the agents' history into the vault, counted in files.
    Import,
    /// Fetching from peers, counted in entries.
    Receive,
    /// Making the vault listable and searchable, counted in entries.
    Index,
}

/// A project and what is known of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct ProjectRow {
    /// Its folder on this machine, if a conversation has run there or it was added.
    pub folder: Option<String>,
    #[serde(flatten)]
    pub project: Project,
    pub conversations: u32,
    /// How many of them have run on this machine, and so would be shared from it.
    pub local: u32,
    pub bytes: u64,
    #[ts(type = "string")]
    pub updated_at: Timestamp,
    /// Every one that has run here is kept back.
    pub excluded: bool,
}

/// Something to keep on this machine.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "by", content = "name", rename_all = "snake_case")]
pub enum Exclusion {
    /// An absolute folder with all below it; the root of a checkout stands for its worktrees too.
    Path(String),
    /// A repository, by any spelling of its remote.
    Origin(String),
    /// A project, by its key.
    Project(String),
    /// One conversation and its forks.
    Session(String),
}

/// What changing an exclusion did.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Excluded {
    /// How many of this machine's conversations it names.
    pub conversations: u32,
    /// How many of those another machine already has some of.
    pub already_sent: u32,
    /// How many of those are kept back now; after an include, by other exclusions.
    pub kept_back: u32,
    /// The checkout that holds the excluded folder, all of whose code stays here with it.
    pub within: Option<String>,
}

/// A standing offer to pair.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Invitation {
    pub code: String,
    /// Values for `--peer`, the likeliest first.
    pub addresses: Vec<String>,
    /// Members that pass a joiner on to this machine, keepers first. Their addresses serve as well.
    pub relays: Vec<Peer>,
    #[ts(type = "string")]
    pub expires_at: Timestamp,
}

/// What a check of the vault found.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Checked {
    pub entries: u32,
    pub objects: u32,
    /// Damaged entries that were fetched again from a peer.
    pub repaired: u32,
    /// What is still damaged, a sentence each.
    pub damaged: Vec<String>,
    /// The vault's database is damaged, so nothing else was checked. The node rebuilds it when it next starts.
    pub needs_restart: bool,
}
