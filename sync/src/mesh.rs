//! The node's handle on its connections to the other members.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::pin::Pin;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use pan_vault::{EntryId, MachineId, Role, Scope, Vault};
use parking_lot::Mutex;
use tokio::sync::{Semaphore, watch};
use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::addresses::AddressBook;
use crate::link::Link;
use crate::pairing::Door;
use crate::pump::Input;
use crate::replica::{Event, Extent};
use crate::shared::Shared;
use crate::transport::Transport;
use crate::{
    Error, MAX_REQUEST, Route, dial, handshake, invitation, mdns, pairing, pump, relay, request,
};

/// How long a peer may stay silent while a person waits for its answer.
pub const IMPATIENT: Duration = Duration::from_millis(1250);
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
    /// The members that are connected, and how.
    pub online: BTreeMap<MachineId, Route>,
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
    /// The directly connected members, keepers first, each of which will pass a joiner on.
    pub relays: Vec<MachineId>,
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
            accept: Default::default(),
            runtime: tokio::runtime::Handle::current(),
            queue: Arc::default(),
            discovery: mdns::Discovery::new(config.mdns),
            book: Mutex::new(AddressBook::load(config.addresses)),
            invitations: Mutex::default(),
            links: Mutex::default(),
            diallers: Mutex::default(),
            given_up: Mutex::default(),
            afresh: watch::Sender::default(),
            relays: Mutex::default(),
            strangers: Semaphore::new(relay::STRANGERS),
            ssh: Default::default(),
            warnings: Mutex::default(),
            state: watch::Sender::default(),
            closed: watch::Sender::default(),
        });
        pump::start(&shared).map_err(failed)?;
        for endpoint in [&shared.transport.endpoint, &shared.transport.tunnels.endpoint] {
            shared.spawn(handshake::listen(shared.clone(), endpoint.clone()));
        }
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

    /// Opens a one-use invitation for an ordinary machine, in place of any that is open.
    pub fn invite(&self) -> Invitation {
        self.invite_as(Role::Full)
    }

    /// The same for a machine in either role. A keeper's own invitation is never for a keeper.
    pub fn invite_as(&self, role: Role) -> Invitation {
        let shared = self.shared();
        let role = if shared.vault.role() == Role::Keeper { Role::Full } else { role };
        let code = shared.invitations.lock().issue(role, SystemTime::now()).to_string();
        shared.discovery.review();
        let mut links = self.links(|link| link.route.is_direct());
        links.sort_by_key(|link| shared.role(link.node.machine));
        Invitation {
            code,
            addresses: shared.transport.addresses(),
            relays: links.iter().map(|link| link.node.machine).collect(),
            lifetime: invitation::LIFETIME,
        }
    }

    /// Pairs with the machine that made `code`, and returns once the two share members and keys.
    /// `peer` is that machine, or any member that reaches it.
    pub async fn join(&self, code: &str, peer: Option<&str>) -> Result<MachineId, Error> {
        self.join_as(code, peer, false).await
    }

    /// The same, and with `keeper` only if one of the two is a keeper.
    pub async fn join_as(
        &self,
        code: &str,
        peer: Option<&str>,
        keeper: bool,
    ) -> Result<MachineId, Error> {
        let door = peer.map_or(Door::Search, |peer| Door::Peer(peer.trim()));
        let inviter = pairing::join(self.shared(), code, door, keeper).await?.inviter;
        dial::briefly(self.shared(), inviter, Duration::ZERO).await;
        self.share_roster(inviter).await.map(|()| inviter)
    }

    /// Has a recovery phrase admit this machine through the member at `peer`, and connects to it.
    pub async fn recover(&self, phrase: pan_vault::Phrase, peer: &str) -> Result<(), Error> {
        let member = crate::recovery::recover(self.shared(), phrase, peer).await?;
        dial::follow_roster(self.shared());
        dial::briefly(self.shared(), member, handshake::TIME_LIMIT).await;
        self.share_roster(member).await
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

    /// Has a connected full member answer a request. It is sent at most once.
    pub async fn ask(&self, machine: MachineId, request: Vec<u8>) -> Result<Vec<u8>, Error> {
        if request.len() > MAX_REQUEST {
            return Err(Error::RequestTooLarge);
        }
        let link = self.full_link(machine)?;
        let answer = link.while_alive(IMPATIENT, request::ask(&link, request)).await;
        answer.ok_or_else(|| Error::Offline { name: self.shared().name(machine) })
    }

    /// Names what takes the streams that other members open. Until then they are refused.
    pub fn accept(&self, accept: crate::Accept) {
        self.shared().accept.get_or_init(|| accept);
    }

    /// Opens a stream to a connected full member, and gives the first frame, which is that member's.
    pub async fn open(&self, machine: MachineId) -> Result<(Vec<u8>, crate::Stream), Error> {
        let link = self.full_link(machine)?;
        let opened = link.while_alive(PATIENT, request::open(&link)).await;
        opened.ok_or_else(|| Error::Offline { name: self.shared().name(machine) })
    }

    /// Fetches all that a member has in up to 32 scopes, and says whether that succeeded.
    pub async fn fetch(&self, machine: MachineId, scopes: &[Scope]) -> bool {
        scopes.iter().for_each(|&scope| self.prefer(scope));
        self.settle(machine, Extent::Preferred, PATIENT).await.is_some()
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

    /// Returns once this machine and one that it has just paired with share members and keys.
    pub(crate) async fn share_roster(&self, machine: MachineId) -> Result<(), Error> {
        // Keys are wrapped for a machine when its profile arrives, so they go in a second pass.
        let mut passes = 2;
        // A direct connection may take the place of a relayed one meanwhile.
        for _ in 0..4 {
            let linked = timeout(handshake::TIME_LIMIT, self.shared().until_linked(machine)).await;
            linked.map_err(|_| Error::Interrupted)?;
            passes -= i32::from(self.settle(machine, Extent::Roster, PATIENT).await.is_some());
            if passes == 0 {
                return Ok(());
            }
        }
        Err(Error::Interrupted)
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

    fn full_link(&self, machine: MachineId) -> Result<Link, Error> {
        let roster = self.shared().vault.roster();
        let is_full = roster.peers().any(|it| it.id == machine && it.role == Role::Full);
        let link = self.shared().link(machine).filter(|_| is_full);
        link.ok_or_else(|| Error::Offline { name: roster.name(machine) })
    }

    pub(crate) fn links(&self, wanted: impl Fn(&Link) -> bool) -> Vec<Link> {
        let links = self.shared().links.lock();
        links.values().filter(|link| link.is_open() && wanted(link)).cloned().collect()
    }

    pub(crate) fn shared(&self) -> &Arc<Shared> {
        &self.0.0
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.shut();
    }
}
