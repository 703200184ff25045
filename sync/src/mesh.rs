//! The node's handle on its connections to the other members.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::pin::Pin;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use pan_vault::{EntryId, MachineId, Scope, Vault};
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::addresses::AddressBook;
use crate::link::Link;
use crate::pump::Input;
use crate::replica::{Event, Extent};
use crate::shared::Shared;
use crate::transport::Transport;
use crate::{Error, MAX_REQUEST, dial, handshake, invitation, mdns, pairing, pump, request};

/// How long a peer may stay silent while a person waits for its answer.
const IMPATIENT: Duration = Duration::from_millis(1250);
/// The same during a transfer, when both ends may be busy.
const PATIENT: Duration = Duration::from_secs(4);
const BRIEF_DIAL: Duration = Duration::from_secs(2);
const FAREWELL: Duration = Duration::from_millis(100);

/// Where a mesh listens and how it finds members.
#[derive(Clone, Debug)]
pub struct Config {
    /// Port 0 picks a free one; an unspecified address means every interface, IPv4 and IPv6.
    pub listen: SocketAddr,
    pub mdns: bool,
    /// The file that remembers where members were reached.
    pub addresses: PathBuf,
}

/// Answers another full member's request.
pub type Answer =
    Arc<dyn Fn(MachineId, Vec<u8>) -> Pin<Box<dyn Future<Output = Vec<u8>> + Send>> + Send + Sync>;

/// What is true of the mesh now.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct State {
    /// The members that are directly connected.
    pub online: BTreeMap<MachineId, SocketAddr>,
    /// What each other reachable member last passed to [`Mesh::set_presence`].
    pub presence: BTreeMap<MachineId, Vec<u8>>,
    /// How many entries of history have come, of how many, while they are coming.
    pub receiving: Option<(u32, u32)>,
    /// Whole sentences for the user.
    pub warnings: Vec<String>,
}

/// What another machine needs in order to join.
#[derive(Clone, Debug)]
pub struct Invitation {
    pub code: String,
    /// Where this machine listens, for a joiner that mDNS does not reach.
    pub addresses: Vec<SocketAddr>,
    pub lifetime: Duration,
}

/// Keeps a vault equal to those of the other members, until it is closed or its last clone dropped.
#[derive(Clone)]
pub struct Mesh(Arc<Running>);

struct Running(Arc<Shared>);

impl Mesh {
    /// Starts listening and dialling. It must be called inside a tokio runtime.
    pub fn start(vault: Arc<Vault>, config: Config, answer: Answer) -> Result<Mesh, Error> {
        let failed = |source| Error::Bind { address: config.listen, source };
        let shared = Arc::new(Shared {
            transport: Transport::bind(config.listen, vault.identity()).map_err(failed)?,
            vault,
            answer,
            runtime: tokio::runtime::Handle::current(),
            queue: Arc::default(),
            discovery: mdns::Discovery::new(config.mdns),
            book: Mutex::new(AddressBook::load(config.addresses)),
            invitations: Mutex::default(),
            links: Mutex::default(),
            diallers: Mutex::default(),
            warnings: Mutex::default(),
            state: watch::Sender::default(),
            closed: watch::Sender::default(),
        });
        pump::start(&shared).map_err(failed)?;
        shared.spawn(handshake::listen(shared.clone()));
        if config.mdns {
            shared.spawn(mdns::run(shared.clone()));
        }
        dial::follow_roster(&shared);
        Ok(Self(Arc::new(Running(shared))))
    }

    /// The address that it listens on, with the port that it got.
    pub fn listen(&self) -> SocketAddr {
        self.shared().transport.listen
    }

    /// The state, which changes only when its value does.
    pub fn state(&self) -> watch::Receiver<State> {
        self.shared().state.subscribe()
    }

    /// Opens a one-use invitation, in place of any that is open.
    pub fn invite(&self) -> Invitation {
        let shared = self.shared();
        let code = shared.invitations.lock().issue(SystemTime::now()).to_string();
        shared.discovery.review();
        Invitation { code, addresses: shared.transport.addresses(), lifetime: invitation::LIFETIME }
    }

    /// Pairs with the machine that made `code`, and returns once the two share members and keys.
    pub async fn join(&self, code: &str, peer: Option<&str>) -> Result<MachineId, Error> {
        let shared = self.shared();
        let inviter = pairing::join(shared, code, peer).await?;
        dial::briefly(shared, inviter, handshake::TIME_LIMIT).await;
        // Keys are wrapped for a machine when its profile arrives, so they go in a second pass.
        for _ in 0..2 {
            self.settle(inviter, Extent::Roster, PATIENT).await.ok_or(Error::Interrupted)?;
        }
        Ok(inviter)
    }

    /// Returns when this machine and each reachable peer have each other's entries on disk.
    pub async fn sync(&self) {
        let shared = self.shared();
        // The second pass gives each peer what the first brought from the others.
        for first in [true, false] {
            let mut peers = JoinSet::new();
            for machine in shared.vault.roster().peers().map(|member| member.id) {
                let mesh = self.clone();
                peers.spawn(async move {
                    if first {
                        dial::briefly(mesh.shared(), machine, BRIEF_DIAL).await;
                    }
                    mesh.settle(machine, Extent::All, PATIENT).await
                });
            }
            peers.join_all().await;
        }
        if let Some(Err(error)) = shared.with_vault(Vault::flush).await {
            tracing::warn!(%error, "cannot flush the vault");
        }
    }

    /// Has peers send a scope's entries ahead of other history. The latest 32 scopes count.
    pub fn prefer(&self, scope: Scope) {
        self.shared().queue.push(Input::Event(Event::Prefer(scope)));
    }

    /// Sets what every reachable member is told of this one, up to a mebibyte.
    pub fn set_presence(&self, sealed: Vec<u8>) {
        self.shared().queue.push(Input::Event(Event::Presence(sealed)));
    }

    /// Has a directly connected full member answer a request. It is sent at most once.
    pub async fn ask(&self, machine: MachineId, request: Vec<u8>) -> Result<Vec<u8>, Error> {
        if request.len() > MAX_REQUEST {
            return Err(Error::RequestTooLarge);
        }
        let shared = self.shared();
        let roster = shared.vault.roster();
        let is_full = roster.peers().any(|it| it.id == machine && it.role == pan_vault::Role::Full);
        let offline = || Error::Offline { name: roster.name(machine) };
        let link = shared.link(machine).filter(|_| is_full).ok_or_else(offline)?;
        link.while_alive(IMPATIENT, request::ask(&link, request)).await.ok_or_else(offline)
    }

    /// Returns when this machine has what that one has written in the preferred scopes, or finds
    /// it unreachable.
    pub async fn catch_up(&self, machine: MachineId) {
        self.settle(machine, Extent::Preferred, IMPATIENT).await;
    }

    /// Replaces damaged entries and their damaged objects, as far as connected peers have them.
    pub async fn repair(&self, damaged: Vec<EntryId>) {
        let shared = self.shared();
        for id in damaged {
            let may_be_known = move |vault: &Vault| match vault.summary(id)? {
                Some(entry) => Ok(vault.offers(entry.id)? || vault.was_sent(entry.scope)?),
                None => pan_vault::Result::Ok(false),
            };
            if !matches!(shared.with_vault(may_be_known).await, Some(Ok(true))) {
                continue;
            }
            for link in self.links(|_| true) {
                if request::repair(shared, &link, id, PATIENT).await.is_some() {
                    break;
                }
            }
        }
    }

    /// Tells the peers that this machine is going, and stops.
    pub async fn close(&self) {
        self.shared().shut();
        let _ = timeout(FAREWELL, self.shared().transport.endpoint.wait_idle()).await;
    }

    /// Waits on each connection to a machine, and on any that takes its place meanwhile.
    async fn settle(&self, machine: MachineId, extent: Extent, patience: Duration) -> Option<()> {
        let mut settled = None;
        let mut tried = Vec::new();
        // A peer that keeps failing and coming back must not keep the caller for ever.
        while tried.len() < 4
            && let Some(link) = self
                .links(|link| link.node.machine == machine && !tried.contains(&link.id))
                .into_iter()
                .max_by_key(|link| link.id)
        {
            tried.push(link.id);
            settled = link.settle(self.shared(), extent, patience).await.or(settled);
        }
        settled
    }

    fn links(&self, wanted: impl Fn(&Link) -> bool) -> Vec<Link> {
        let links = self.shared().links.lock();
        links.values().filter(|link| link.is_open() && wanted(link)).cloned().collect()
    }

    fn shared(&self) -> &Arc<Shared> {
        &self.0.0
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.shut();
    }
}
