//! Members, pairing, discovery and the replication of entries.

#![forbid(unsafe_code)]

mod error;

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

pub use error::Error;
use pan_vault::{EntryId, MachineId, Scope, Vault};
use tokio::sync::watch;

/// The UDP port of a node that was given none.
pub const DEFAULT_PORT: u16 = 7726;
/// The largest request or answer of [`Mesh::ask`], in bytes.
pub const MAX_REQUEST: usize = 4 << 20;
const EXAMPLE_CODE: &str = "7KM-4XQ2-9FTB";

/// Where a mesh listens and how it finds members.
#[derive(Clone, Debug)]
pub struct Config {
    pub listen: SocketAddr,
    pub mdns: bool,
    pub addresses: PathBuf,
}

/// Answers another full member's request.
pub type Answer =
    Arc<dyn Fn(MachineId, Vec<u8>) -> Pin<Box<dyn Future<Output = Vec<u8>> + Send>> + Send + Sync>;

/// What is true of the mesh now.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct State {
    pub online: BTreeMap<MachineId, SocketAddr>,
    pub presence: BTreeMap<MachineId, Vec<u8>>,
    pub receiving: Option<(u32, u32)>,
    pub warnings: Vec<String>,
}

/// What another machine needs in order to join.
#[derive(Clone, Debug)]
pub struct Invitation {
    pub code: String,
    pub addresses: Vec<SocketAddr>,
    pub lifetime: Duration,
}

/// This machine's connections to the other members. It makes none yet.
#[derive(Clone)]
pub struct Mesh(SocketAddr, Arc<watch::Sender<State>>);

impl Mesh {
    pub fn start(_vault: Arc<Vault>, config: Config, _answer: Answer) -> Result<Mesh, Error> {
        Ok(Self(config.listen, Arc::default()))
    }
    pub fn listen(&self) -> SocketAddr {
        self.0
    }
    pub fn state(&self) -> watch::Receiver<State> {
        self.1.subscribe()
    }
    pub fn invite(&self) -> Invitation {
        Invitation { code: String::new(), addresses: Vec::new(), lifetime: Duration::ZERO }
    }
    pub async fn join(&self, _code: &str, _peer: Option<&str>) -> Result<MachineId, Error> {
        Err(Error::NobodyFound)
    }
    pub async fn sync(&self) {}
    pub fn prefer(&self, _scope: Scope) {}
    pub fn set_presence(&self, _sealed: Vec<u8>) {}
    pub async fn ask(&self, machine: MachineId, _request: Vec<u8>) -> Result<Vec<u8>, Error> {
        Err(Error::Offline { name: format!("{machine:?}") })
    }
    pub async fn catch_up(&self, _machine: MachineId) {}
    pub async fn repair(&self, _damaged: Vec<EntryId>) {}
    pub async fn close(&self) {}
}
