//! What `pan --json` prints, as a script sees it.
//!
//! These are not the product's own types, so that renaming a field there fails a test.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::PathBuf;

use serde::Deserialize;

/// The reply of `pan status` and `pan up`.
#[derive(Clone, Debug, Deserialize)]
pub struct Status {
    pub machine: String,
    pub pid: u32,
    pub url: String,
    pub listen: SocketAddr,
    pub conversations: usize,
    pub peers: Vec<Peer>,
    pub warnings: Vec<String>,
}

/// Another machine in a [`Status`].
#[derive(Clone, Debug, Deserialize)]
pub struct Peer {
    pub name: String,
    pub online: bool,
    pub address: Option<String>,
    pub through: Option<String>,
}

/// The reply of `pan vault invite`.
#[derive(Clone, Debug, Deserialize)]
pub struct Invite {
    pub code: String,
    pub addresses: Vec<String>,
}

/// A row of `pan vault list`.
#[derive(Clone, Debug, Deserialize)]
pub struct Row {
    pub id: String,
    pub session_id: String,
    pub harness: String,
    pub title: String,
    pub machine: String,
    pub local: bool,
    pub cwd: PathBuf,
    pub state: String,
    pub prompts: usize,
    pub bytes: u64,
    pub parent: Option<String>,
}

/// A line of `pan vault show`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Item {
    pub id: String,
    pub kind: String,
    pub text: String,
}

/// The reply of `pan vault resume --no-launch`.
#[derive(Clone, Debug, Deserialize)]
pub struct Resumed {
    pub id: String,
    pub cwd: PathBuf,
    pub session_id: String,
    pub command: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub code: String,
}
