//! Machines in temporary folders, and a relay that counts or drops what passes between them.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use pan_sync::{Answer, Config, Error, Mesh, State};
use pan_vault::{Commit, EntryId, Identity, MachineId, Role, Scope, Summary, Vault};
use tempfile::TempDir;
use tokio::net::UdpSocket;
use tokio::time::{sleep, timeout};

pub const SCOPE: Scope = Scope([1; 16]);
pub const ANY_PORT: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 0);
const LIMIT: Duration = Duration::from_secs(40);

pub struct Machine {
    pub vault: Arc<Vault>,
    pub mesh: Mesh,
    pub folder: TempDir,
}

impl Machine {
    pub fn new(name: &str) -> Self {
        Self::open(tempfile::tempdir().unwrap(), name, Role::Full)
    }

    pub fn open(folder: TempDir, name: &str, role: Role) -> Self {
        let identity = Identity::load_or_create(&folder.path().join("key")).unwrap();
        let vault = Vault::open(&folder.path().join("vault"), identity, rand::random()).unwrap();
        vault.introduce(name, role).unwrap();
        let vault = Arc::new(vault);
        Self { mesh: start(&vault, folder.path(), ANY_PORT).unwrap(), vault, folder }
    }

    /// Two machines that have paired and have nothing left to say.
    pub async fn pair() -> (Self, Self) {
        let (a, b) = (Self::new("a"), Self::new("b"));
        b.join(&a).await;
        (a, b)
    }

    pub fn id(&self) -> MachineId {
        self.vault.machine()
    }

    pub fn address(&self) -> String {
        self.mesh.listen().to_string()
    }

    pub async fn join(&self, inviter: &Self) {
        self.join_at(inviter, &inviter.address()).await;
    }

    pub async fn join_at(&self, inviter: &Self, address: &str) {
        let code = inviter.mesh.invite_as(self.vault.role()).code;
        assert_eq!(self.mesh.join(&code, Some(address)).await.unwrap(), inviter.id());
    }

    /// Closes the mesh, and starts another on a new port.
    pub async fn restart(&mut self) {
        self.mesh.close().await;
        self.mesh = start(&self.vault, self.folder.path(), ANY_PORT).unwrap();
    }

    pub fn write(&self, scope: Scope, content: &[u8]) -> Summary {
        let mut draft = self.vault.draft(scope);
        draft.append(content).unwrap();
        draft.commit(Commit::default()).unwrap()
    }

    pub fn read(&self, id: EntryId) -> Vec<u8> {
        let mut content = Vec::new();
        let body = self.vault.open_body(id).unwrap();
        std::io::copy(&mut body.into_reader(&self.vault), &mut content).unwrap();
        content
    }

    pub fn has(&self, entry: &Summary) -> bool {
        self.vault.summary(entry.id).unwrap().is_some()
    }

    pub fn entries(&self) -> usize {
        self.vault.offered().unwrap().len()
    }

    pub async fn until(&self, what: &str, is_so: impl FnMut(&State) -> bool) {
        let mut state = self.mesh.state();
        let in_time = timeout(LIMIT, state.wait_for(is_so)).await.is_ok();
        assert!(in_time, "never {what}: {:?}", *state.borrow());
    }

    pub async fn until_warned(&self, of: &str) {
        self.until(of, |state| state.warnings.iter().any(|warning| warning.contains(of))).await;
    }
}

/// A mesh that answers each request with its reverse.
pub fn start(vault: &Arc<Vault>, folder: &Path, listen: SocketAddr) -> Result<Mesh, Error> {
    let answer: Answer =
        Arc::new(|_, request| Box::pin(async { request.into_iter().rev().collect() }));
    let config = Config { listen, mdns: false, addresses: folder.join("addresses") };
    Mesh::start(vault.clone(), config, answer)
}

pub async fn eventually(what: &str, mut is_so: impl FnMut() -> bool) {
    let wait = async {
        while !is_so() {
            sleep(Duration::from_millis(5)).await;
        }
    };
    assert!(timeout(LIMIT, wait).await.is_ok(), "never {what}");
}

/// Bytes that do not compress.
pub fn noise(seed: u32, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    blake3::Hasher::new().update(&seed.to_be_bytes()).finalize_xof().fill(&mut bytes);
    bytes
}

/// Passes datagrams between one machine and whichever other one last sent to the relay.
pub struct Relay {
    pub address: String,
    /// From the IPv4 header on, in both directions.
    pub bytes: Arc<AtomicUsize>,
    pub cut: Arc<AtomicBool>,
}

impl Relay {
    pub async fn to(machine: &Machine) -> Self {
        let (socket, target) = (UdpSocket::bind(ANY_PORT).await.unwrap(), machine.mesh.listen());
        let address = socket.local_addr().unwrap().to_string();
        let relay = Self { address, bytes: Arc::default(), cut: Arc::default() };
        let (bytes, cut) = (relay.bytes.clone(), relay.cut.clone());
        tokio::spawn(async move {
            let (mut buffer, mut other) = ([0; 1472], target);
            while let Ok((length, from)) = socket.recv_from(&mut buffer).await {
                other = if from == target { other } else { from };
                let to = if from == target { other } else { target };
                if !cut.load(Relaxed) {
                    bytes.fetch_add(length + 28, Relaxed);
                    let _ = socket.send_to(&buffer[..length], to).await;
                }
            }
        });
        relay
    }

    /// The bytes so far, once none has passed for a while.
    pub async fn bytes_when_quiet(&self) -> usize {
        loop {
            let before = self.bytes.load(Relaxed);
            sleep(Duration::from_millis(150)).await;
            if self.bytes.load(Relaxed) == before {
                return before;
            }
        }
    }
}
