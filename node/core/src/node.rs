//! The node's parts, and starting and stopping them.

use std::ffi::OsString;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::sync::{Arc, Once, OnceLock, Weak};

use pan_agents::{Agent, Environment};
use pan_index::Index;
use pan_model::api::{Failure, Status};
use pan_model::{Harness, Record};
use pan_supervise::Terminals;
use pan_sync::Mesh;
use pan_vault::{Change, Commit, Identity, Kind, Scope, Summary, Vault};
use parking_lot::Mutex;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Notify;

use crate::agenda::Agenda;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::home::STOPPED;
use crate::supervising::{Instances, Supervision};
use crate::upkeep::Chore;
use crate::{
    Flags, Home, capture, code, indexer, place, presence, requests, sharing, socket, status,
};

pub(crate) const KEY_FILE: &str = "machine.key";

/// Everything that a running node shares among its threads.
pub(crate) struct Node {
    pub home: Home,
    pub url: String,
    pub vault: Arc<Vault>,
    pub index: Index,
    pub mesh: Mesh,
    /// One for each folder that is captured.
    pub agents: Vec<Arc<dyn Agent>>,
    pub instances: Instances,
    pub summaries: crate::summarising::Queue,
    pub supervision: Supervision,
    pub unattended: crate::unattended::Unattended,
    /// What agents and shells are started with.
    pub environment: Environment,
    /// The words that run a program so that nothing of it outlives it, or the node.
    pub guard: Vec<OsString>,
    pub terminals: Terminals,
    pub capture: capture::Capture,
    pub code: code::Code,
    pub handing: crate::handing::Handing,
    pub indexer: indexer::Indexer,
    pub keeping: crate::keeping::Keeping,
    pub organising: crate::organising::Organising,
    pub places: place::Places,
    pub presence: presence::Presence,
    pub pulls: crate::pulls::Pulls,
    pub remote: crate::remote::Remote,
    pub sharing: sharing::Sharing,
    pub sources: crate::reviewing::Sources,
    pub stores: crate::stores::Stores,
    pub worktrees: crate::worktrees::Worktrees,
    pub news: status::News,
    pub chores: Agenda<Chore>,
    /// Held through a restore, so that two never interleave.
    pub restoring: Mutex<()>,
    /// Whether the restores that the last run left half done have been finished.
    pub recovered: Once,
    /// Held from reading a catalog until its change is indexed, since a feed's changes must be in sequence.
    pub editing: Mutex<()>,
    pub stop: Notify,
    pub runtime: tokio::runtime::Handle,
}

/// Runs a node until it is told to stop, calling `ready` once it answers. The caller holds [`Home::lock`].
pub fn run(
    home: &Home,
    flags: &Flags,
    ready: impl FnOnce(Status),
) -> std::result::Result<(), Failure> {
    crate::heap::prepare();
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
    let runtime = runtime
        .map_err(|error| Failure::new(format!("Cannot start the node's threads: {error}.")))?;
    let outcome = runtime.block_on(serve(home, flags, ready));
    // Every write is safe to cut short, so workers are not waited for.
    runtime.shutdown_background();
    Ok(outcome?)
}

async fn serve(home: &Home, flags: &Flags, ready: impl FnOnce(Status)) -> Result<()> {
    Vault::refuse_newer(&home.join("vault"))?;
    home.move_in()?;
    let config = flags.settle(home)?;
    let last = LastPorts::read(home);
    let dashboard = bind_dashboard(config.port, last.dashboard)?;
    let port = dashboard.local_addr().map_or(config.port, |address| address.port());
    let token = token(home)?;
    let node = Node::open(home, &config, last.listen, pan_web::sign_in_url(port, &token))?;
    LastPorts { dashboard: port, listen: node.mesh.listen().port() }.write(home, &last)?;
    flags.remember(home)?;
    home.remove(STOPPED)?;
    // Another machine may have renamed this one since it last gave that name.
    if flags.name.is_some() && node.vault.roster().name(node.vault.machine()) != config.name {
        node.vault.rename(node.vault.machine(), &config.name)?;
    }
    tracing::info!(version = env!("CARGO_PKG_VERSION"), listen = %node.mesh.listen(), "started");

    let listen = || {
        let signals = [signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?];
        Ok((tokio::net::TcpListener::from_std(dashboard)?, signals))
    };
    let (dashboard, [mut terminate, mut interrupt]) = listen().map_err(Error::at(home.path()))?;
    let clients =
        tokio::net::UnixListener::from_std(home.listen()?).map_err(Error::at(home.path()))?;
    let sandboxes = crate::sandbox::Door::open(home);
    crate::workers::start(&node)?;
    crate::stores::Stores::begin(&node);
    if !node.is_keeper() {
        Supervision::begin(&node);
    }
    tokio::spawn(socket::serve(clients, node.clone()));
    match sandboxes {
        Ok(door) => _ = tokio::spawn(door.serve(node.clone())),
        Err(error) => node.warn("sandbox", Some(error.sentence())),
    }
    tokio::spawn(pan_web::serve(dashboard, token, node.proxy_host(), node.clone()));
    tokio::spawn(crate::network::follow(node.clone()));
    tokio::spawn(presence::follow_mesh(node.clone()));
    tokio::spawn(crate::unattended::keep_time(node.clone()));
    ready(node.status()?);

    tokio::select! {
        () = node.stop.notified() => drop(home.write(STOPPED, "")),
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
    }
    node.supervision.end().await;
    requests::wind_down(&node).await
}

impl Node {
    /// The agent, unless nothing says where its folder is.
    pub fn agent(&self, harness: Harness) -> Result<&dyn Agent> {
        let agent = self.agents.iter().find(|agent| agent.harness() == harness);
        Ok(&**agent.ok_or_else(|| {
            Failure::new(format!("{harness} has no folder on this machine.")).hint("Set HOME.")
        })?)
    }

    /// Writes an entry that has no content.
    pub fn record(
        &self,
        scope: Scope,
        records: &[Record],
        notes: &[pan_vault::Note],
    ) -> Result<Summary> {
        let commit =
            Commit { records: Record::encode(records), at: now(), notes, ..Commit::default() };
        Ok(self.vault.draft(scope).commit(commit)?)
    }

    fn open(home: &Home, config: &Config, last_port: u16, url: String) -> Result<Arc<Self>> {
        let identity = Identity::load_or_create(&home.join(KEY_FILE))?;
        let vault = Arc::new(Vault::open(&home.join("vault"), identity, rand::random())?);
        crate::keeper::introduce(&vault, &config.name, config.keeper)?;
        let index = Index::open(&home.join("index.db"), vault.clone())?;
        let sharing = sharing::Sharing::load(home)?;

        let asked: Arc<OnceLock<Weak<Self>>> = Arc::default();
        let start = |listen| {
            let config =
                pan_sync::Config { listen, mdns: config.mdns, addresses: home.join("addresses") };
            Mesh::start(vault.clone(), config, requests::peer_answer(asked.clone()))
        };
        let mesh = prefer_port(config.listen, last_port, start)?;

        home.link_program()?;
        let (environment, no_login) = crate::environment::settle(home);
        mesh.use_ssh(environment.clone());
        let lock = home.join("guards.lock");
        let guard = pan_supervise::guard::prefix(&lock).map_err(Error::at(&lock))?;
        let news = status::News::default();
        let listed = asked.clone();
        // A tab left open through a restart must not find another terminal under the id that it knows.
        let terminals = Terminals::new(&guard, rand::random_range(1..1_000_000), move |list| {
            if let Some(node) = listed.get().and_then(Weak::upgrade) {
                node.list_own_terminals(list);
            }
        });

        let instances = Instances::load(home, &environment)?;
        let presence = presence::Presence::new(vault.machine());
        let node = Arc::new(Self {
            home: home.clone(),
            url,
            vault,
            index,
            mesh,
            agents: if config.keeper { Vec::new() } else { instances.captured() },
            instances,
            summaries: Default::default(),
            supervision: Supervision::default(),
            unattended: crate::unattended::Unattended::load(home),
            environment,
            guard,
            terminals,
            capture: Default::default(),
            code: Default::default(),
            handing: Default::default(),
            indexer: Default::default(),
            keeping: Default::default(),
            organising: crate::organising::Organising::load(home)?,
            places: Default::default(),
            presence,
            pulls: Default::default(),
            remote: crate::remote::Remote::load(home)?,
            sharing,
            sources: Default::default(),
            stores: Default::default(),
            worktrees: Default::default(),
            news,
            chores: Agenda::default(),
            restoring: Mutex::default(),
            recovered: Once::new(),
            editing: Mutex::default(),
            stop: Notify::new(),
            runtime: tokio::runtime::Handle::current(),
        });
        node.warn("login", no_login);
        node.warn("rebuilt", node.vault.rebuilt().map(requests::tell_of_rebuild));
        let weak = asked.get_or_init(|| Arc::downgrade(&node)).clone();
        node.mesh.accept(crate::remote::accept(weak.clone()));
        node.schedule(Chore::Tell);
        node.vault.listen(move |change| weak.upgrade().map_or((), |node| node.on_change(change)));
        Ok(node)
    }

    fn on_change(&self, change: &Change) {
        self.stores.follow(change, self.vault.machine());
        match change {
            Change::Added(entry) => {
                if entry.live && entry.kind == Kind::DATA && !self.is_keeper() {
                    self.indexer.add(*entry);
                } else if matches!(entry.kind, Kind::FORGET | Kind::ERASED) {
                    self.schedule(Chore::Hide(entry.scope));
                    self.schedule(Chore::Erase);
                }
                self.schedule(Chore::Flush);
            }
            Change::Flushed(_) => self.schedule(Chore::Retire),
            Change::Roster => {
                self.indexer.review();
                [Chore::Viewers, Chore::Tell, Chore::Hear, Chore::Relist]
                    .into_iter()
                    .for_each(|it| self.schedule(it));
            }
            Change::Revised => {
                self.indexer.review();
                self.schedule(Chore::Erase);
            }
            Change::Shared => self.schedule(Chore::Safety),
            Change::Reconcile => {}
        }
        self.schedule(Chore::Status);
    }
}

/// Milliseconds since 1970.
pub(crate) fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

/// Where any port will do, the last run's is tried first, so that peers and open tabs find the node again.
fn prefer_port<T, E>(
    address: SocketAddr,
    last: u16,
    bind: impl Fn(SocketAddr) -> std::result::Result<T, E>,
) -> std::result::Result<T, E> {
    match address.port() {
        0 => bind(SocketAddr::new(address.ip(), last)).or_else(|_| bind(address)),
        _ => bind(address),
    }
}

fn bind_dashboard(port: u16, last: u16) -> Result<TcpListener> {
    let bind = |address| {
        TcpListener::bind(address)
            .and_then(|listener| listener.set_nonblocking(true).map(|()| listener))
    };
    let listener = prefer_port((Ipv4Addr::LOCALHOST, port).into(), last, bind).map_err(|error| {
        Failure::new(format!("Cannot serve the dashboard on port {port}: {error}."))
            .hint("Stop what is using that port, or choose another with `pan up --port PORT`.")
    });
    Ok(listener?)
}

/// The dashboard's bearer token, which outlives restarts so that open tabs do.
fn token(home: &Home) -> Result<String> {
    if let Some(token) = home.read("token")?.filter(|token| token.trim().len() >= 32) {
        return Ok(token.trim().into());
    }
    let token = data_encoding::HEXLOWER.encode(&rand::random::<[u8; 20]>());
    home.write("token", &token).map(|()| token)
}

#[derive(Default, PartialEq, serde::Serialize, serde::Deserialize)]
struct LastPorts {
    dashboard: u16,
    listen: u16,
}

impl LastPorts {
    const FILE: &str = "ports.json";

    fn read(home: &Home) -> Self {
        home.read_json(Self::FILE).ok().flatten().unwrap_or_default()
    }

    fn write(&self, home: &Home, before: &Self) -> Result<()> {
        if self == before { Ok(()) } else { home.write(Self::FILE, &requests::json(self)) }
    }
}
