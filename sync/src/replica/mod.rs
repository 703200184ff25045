//! Replication as a state machine with no sockets, threads or clocks.
//!
//! While connections last, every entry that one member offers reaches each other member that
//! accepts it, and a peer is told that an entry is here only once it is on disk. The driver gives
//! it [`Event`]s, carries out its [`Action`]s, and takes messages only as a lane has room for them.

mod event;
mod holdings;
mod inbox;
mod links;
mod message;
mod outbox;
mod presence;
mod receive;
mod round;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::mem::take;
use std::net::SocketAddr;
use std::sync::{Arc, Weak};

pub use event::{Action, Event, Fault, Timer};
use holdings::{Lull, Telling};
use inbox::Inbox;
use links::Links;
pub use message::{Extent, Lane, Message, Node, Ticket};
use outbox::{Manner, Outbox, Waiter};
use pan_vault::{Change, Listed, Role, Scope, Summary, Vault};
pub use presence::MAX_PRESENCE;
use presence::Presence;
use round::{Rounds, Snapshot};

/// How many entries of history a peer may have been told of and not yet settled.
const WINDOW: usize = 2048;
/// How many entries and objects one message names, unless a single entry has more.
const BATCH: usize = 256;
/// How many of the latest preferred scopes are kept.
const PREFERRED: usize = 32;
/// With this many entries owed, one that is older than the newest is taken for part of an import.
const BUSY: usize = 32;

/// One node's side of replication with all of its peers.
pub struct Replica {
    vault: Arc<Vault>,
    peers: BTreeMap<Node, Peer>,
    inbox: Inbox,
    presence: Presence,
    preferred: Vec<Scope>,
    /// Received entries whose [`Change::Added`] has yet to come, by `seq`.
    received: BTreeSet<i64>,
    /// The latest `at` that was written here.
    newest: i64,
    /// Shared by the rounds that start before the vault changes.
    snapshot: Weak<Snapshot>,
    flush: Flush,
    lull: Lull,
    /// [`Timer::Stall`] is running.
    awaits_stalls: bool,
    /// While [`Timer::Keys`] runs: whether the roster has grown since it started.
    roster_grew: Option<bool>,
    progress: Option<(u32, u32)>,
    actions: VecDeque<Action>,
}

struct Peer {
    address: SocketAddr,
    rounds: Rounds,
    outbox: Outbox,
    links: Links,
    telling: Telling,
    /// Callers' tokens, each with how many directions it still waits for.
    calls: BTreeMap<u64, u8>,
    syncs: VecDeque<Message>,
    tell_preferred: bool,
    ask_again: bool,
}

#[derive(Default)]
struct Flush {
    running: bool,
    waiting: bool,
    /// Start one as soon as none is running.
    now: bool,
    /// Start one as soon as nothing is being fetched.
    when_fetched: bool,
}

impl Replica {
    /// A replica with no connections.
    pub fn new(vault: Arc<Vault>) -> Self {
        Self {
            presence: Presence::new(Node { machine: vault.machine(), feed: vault.feed() }),
            vault,
            peers: BTreeMap::new(),
            inbox: Inbox::default(),
            preferred: Vec::new(),
            received: BTreeSet::new(),
            newest: i64::MIN,
            snapshot: Weak::new(),
            flush: Flush::default(),
            lull: Lull::default(),
            awaits_stalls: false,
            roster_grew: None,
            progress: None,
            actions: VecDeque::new(),
        }
    }

    /// Takes in one event.
    pub fn handle(&mut self, event: Event) {
        match event {
            Event::Connected(node, address) => self.connect(node, address),
            Event::Disconnected(node) => self.disconnect(node),
            Event::Received(from, message) => {
                if let Err(fault) = self.receive(from, message) {
                    self.fail(from, fault);
                }
            }
            Event::Changed(change) => self.follow(change),
            Event::Prefer(scope) => self.prefer(scope),
            Event::Presence(sealed) => {
                self.presence.set(sealed);
                self.review_presence();
            }
            Event::Sync { peer, token, extent } => self.call(peer, token, extent),
            Event::Elapsed(Timer::Batch) => (self.flush.waiting, self.flush.now) = (false, true),
            Event::Elapsed(Timer::Relay(node)) => {
                self.presence.start_relaying(node);
                self.review_presence();
            }
            Event::Elapsed(Timer::Keys(_)) => match self.roster_grew.take() {
                Some(true) => self.await_quiet_roster(),
                _ => self.share_keys(),
            },
            Event::Elapsed(Timer::Lull) if self.lull.elapse() => {
                self.peers.values_mut().for_each(|peer| peer.telling.is_due = true);
            }
            Event::Elapsed(Timer::Lull) => self.actions.push_back(Action::Wait(Timer::Lull)),
            Event::Elapsed(Timer::Stall) => {
                self.awaits_stalls = false;
                if let Err(error) = self.inbox.pass_over_stalls(&self.vault) {
                    self.fail_all(&error.into());
                }
            }
            Event::Flushed(result) => {
                self.flush.running = false;
                match result {
                    Ok(()) => self.inbox.flush_finished(),
                    Err(error) => self.fail_all(&error.into()),
                }
            }
        }
        self.advance();
    }

    /// The next thing for the driver to do.
    pub fn next_action(&mut self) -> Option<Action> {
        self.actions.pop_front()
    }

    /// The next message for a lane that has room. Asking can give rise to actions and, even when
    /// it yields nothing, to messages on the live lane: ask that one again last.
    pub fn next_message(&mut self, to: Node, lane: Lane) -> Option<Message> {
        let message = self.compose(to, lane).unwrap_or_else(|fault| {
            self.fail(to, fault);
            None
        });
        self.advance();
        message
    }

    /// Whether nothing is being compared, fetched, sent or waited for.
    pub fn is_idle(&self) -> bool {
        let is_idle = |peer: &Peer| {
            !peer.rounds.is_running() && peer.outbox.owed() == 0 && peer.calls.is_empty()
        };
        !self.inbox.is_fetching() && self.received.is_empty() && self.peers.values().all(is_idle)
    }

    fn compose(&mut self, to: Node, lane: Lane) -> Result<Option<Message>, Fault> {
        let Some(peer) = self.peers.get_mut(&to) else { return Ok(None) };
        if !self.vault.roster().is_active(to.machine) {
            return Err(Fault::Removed);
        }
        Ok(match lane {
            Lane::Compare => peer.rounds.next_message(),
            Lane::Bulk => peer.outbox.next_bulk(&self.vault)?,
            Lane::Live if take(&mut peer.tell_preferred) => {
                Some(Message::Prefer(self.preferred.clone()))
            }
            // The order matters: a refusal goes before the request to offer again, and a push
            // before the request that makes the peer flush it.
            Lane::Live => {
                let vault = &*self.vault;
                let mut message = (peer.telling.opening(vault, to)?)
                    .or_else(|| peer.links.next_message())
                    .or_else(|| self.inbox.next_message(to));
                if message.is_none() {
                    message = peer.outbox.next_live(vault)?;
                }
                if message.is_none() {
                    let relays = |of| of != to.machine && !peer.links.reaches_machine(of);
                    message = peer.telling.next_message(vault, relays)?;
                }
                message
                    .or_else(|| take(&mut peer.ask_again).then_some(Message::Again))
                    .or_else(|| peer.syncs.pop_front())
                    .or_else(|| self.presence.next_message(to, &peer.links))
            }
        })
    }

    fn connect(&mut self, node: Node, address: SocketAddr) {
        self.disconnect(node);
        let mut peer = Peer {
            address,
            rounds: Rounds::default(),
            outbox: Outbox::default(),
            links: Links::default(),
            telling: Telling::default(),
            calls: BTreeMap::new(),
            syncs: VecDeque::new(),
            tell_preferred: !self.preferred.is_empty(),
            ask_again: false,
        };
        peer.rounds.due = true;
        peer.links.gained(node, address);
        for (&other, known) in &mut self.peers {
            known.links.gained(node, address);
            peer.links.gained(other, known.address);
        }
        self.peers.insert(node, peer);
        self.presence.connect(node);
        self.actions.push_back(Action::Wait(Timer::Relay(node)));
        // The last run may have ended before its turn came.
        self.await_quiet_roster();
    }

    fn disconnect(&mut self, node: Node) {
        let Some(peer) = self.peers.remove(&node) else { return };
        let ended = peer.calls.into_keys().map(|token| Action::Synced { token, settled: false });
        self.actions.extend(ended);
        self.peers.values_mut().for_each(|peer| peer.links.lost(node));
        self.presence.disconnect(node);
        self.review_presence();
        if let Err(error) = self.inbox.disconnect(&self.vault, node) {
            self.fail_all(&error.into());
        }
    }

    fn fail(&mut self, node: Node, fault: Fault) {
        if let Fault::Vault(_) = fault {
            return self.fail_all(&fault);
        }
        self.disconnect(node);
        self.actions.push_back(Action::Close(node, fault));
    }

    /// Work with any peer may have been cut short, and new connections start from what is stored.
    fn fail_all(&mut self, fault: &Fault) {
        self.inbox = Inbox::default();
        while let Some(&node) = self.peers.keys().next() {
            self.disconnect(node);
            self.actions.push_back(Action::Close(node, fault.clone()));
        }
    }

    fn follow(&mut self, change: Change) {
        if matches!(change, Change::Shared | Change::Flushed(_)) {
            self.await_lull();
        }
        if let Change::Shared = change {
            return;
        }
        self.snapshot = Weak::new();
        if let Change::Added(Summary { scope: Scope::ROSTER, .. }) = change {
            self.await_quiet_roster();
        }
        match change {
            Change::Added(entry) if !self.received.remove(&entry.seq) => self.written(&entry),
            Change::Roster => {
                let roster = self.vault.roster();
                let out = self.peers.keys().filter(|node| !roster.is_active(node.machine));
                for node in out.copied().collect::<Vec<_>>() {
                    self.fail(node, Fault::Removed);
                }
                self.review_presence();
            }
            Change::Reconcile => {
                for peer in self.peers.values_mut() {
                    (peer.rounds.due, peer.ask_again) = (true, true);
                }
            }
            _ => {}
        }
    }

    /// Owes every peer an entry that did not come from one.
    fn written(&mut self, entry: &Summary) {
        let is_new = entry.at >= self.newest;
        self.newest = self.newest.max(entry.at);
        for peer in self.peers.values_mut() {
            let is_live = is_new || peer.outbox.owed() < BUSY;
            peer.outbox.owe(listed(entry), if is_live { Manner::Push } else { Manner::History });
        }
    }

    /// Owes an entry to the peers that its source does not reach.
    fn forward(&mut self, entry: &Summary, source: Node, live: bool) {
        self.snapshot = Weak::new();
        self.received.insert(entry.seq);
        // A keeper is not trusted to pass it on, and nobody with the roster, which work must not overtake.
        let is_trusted = entry.scope != Scope::ROSTER
            && self.vault.roster().get(source.machine).is_some_and(|it| it.role == Role::Full);
        for (_, peer) in self.peers.iter_mut().filter(|(node, _)| **node != source) {
            if is_trusted && peer.links.rely_on(source) {
                continue;
            }
            // A peer with other connections may hear of it twice, and picks whom to ask.
            let manner = match (live, peer.links.count()) {
                (true, 1) => Manner::Push,
                (true, _) => Manner::Live,
                (false, _) => Manner::History,
            };
            peer.outbox.owe(listed(entry), manner);
        }
    }

    fn prefer(&mut self, scope: Scope) {
        let known = self.preferred.contains(&scope);
        self.preferred.retain(|&other| other != scope);
        self.preferred.insert(0, scope);
        self.preferred.truncate(PREFERRED);
        self.peers.values_mut().for_each(|peer| peer.tell_preferred |= !known);
    }

    fn call(&mut self, node: Node, token: u64, extent: Extent) {
        if extent == Extent::All {
            self.share_keys();
        }
        let Some(peer) = self.peers.get_mut(&node) else {
            return self.actions.push_back(Action::Synced { token, settled: false });
        };
        let both_ways = extent != Extent::Preferred;
        if both_ways {
            peer.await_owed(Waiter::Caller(token), extent);
        }
        peer.calls.insert(token, 1 + u8::from(both_ways));
        peer.telling.is_due |= extent == Extent::All;
        peer.syncs.push_back(Message::Sync(token, extent));
        self.flush.now = true;
    }

    /// Members take turns, so that the first holder of a key spares the rest from wrapping it too.
    fn await_quiet_roster(&mut self) {
        let is_waiting = self.roster_grew.is_some();
        self.roster_grew = Some(is_waiting);
        if !is_waiting {
            let ahead =
                self.peers.keys().filter(|node| node.machine < self.vault.machine()).count();
            self.actions.push_back(Action::Wait(Timer::Keys(ahead as u32)));
        }
    }

    fn await_lull(&mut self) {
        if !self.peers.is_empty() && self.lull.disturb() {
            self.actions.push_back(Action::Wait(Timer::Lull));
        }
    }

    fn share_keys(&mut self) {
        if let Err(error) = self.vault.share_keys() {
            self.fail_all(&error.into());
        }
    }

    fn review_presence(&mut self) {
        if self.presence.review(&self.vault.roster()) {
            self.actions.push_back(Action::Presence(self.presence.all()));
        }
    }

    fn snapshot(&mut self) -> pan_vault::Result<Arc<Snapshot>> {
        if let Some(snapshot) = self.snapshot.upgrade() {
            return Ok(snapshot);
        }
        let snapshot = Arc::new(Snapshot::of(&self.vault)?);
        self.snapshot = Arc::downgrade(&snapshot);
        Ok(snapshot)
    }

    /// Does whatever the last step has made due.
    fn advance(&mut self) {
        let is_due = |peer: &Peer| peer.rounds.due && !peer.rounds.is_running();
        while let Some((&node, _)) = self.peers.iter().find(|(_, peer)| is_due(peer)) {
            if let Err(fault) = self.start_round(node) {
                self.fail(node, fault);
            }
        }
        for peer in self.peers.values_mut() {
            for waiter in peer.outbox.passed(peer.rounds.is_running()) {
                match waiter {
                    Waiter::Peer(token) => {
                        peer.telling.is_due |= take(&mut peer.telling.is_awaited);
                        peer.syncs.push_back(Message::Synced(token));
                    }
                    Waiter::Caller(token) => self.actions.extend(peer.count_down(token)),
                }
            }
        }
        self.schedule_flush();
        if self.inbox.has_choice() && !std::mem::replace(&mut self.awaits_stalls, true) {
            self.actions.push_back(Action::Wait(Timer::Stall));
        }

        let progress = self.inbox.progress();
        let percent = |(done, total): (u32, u32)| u64::from(done) * 100 / u64::from(total);
        if progress.map(percent) != self.progress.map(percent) {
            self.progress = progress;
            self.actions.push_back(Action::Progress(progress));
        }
    }

    fn start_round(&mut self, node: Node) -> Result<(), Fault> {
        let snapshot = self.snapshot()?;
        let Some(peer) = self.peers.get_mut(&node) else { return Ok(()) };
        peer.links.distrust_all();
        peer.rounds.start(snapshot)
    }

    fn schedule_flush(&mut self) {
        let unflushed = self.inbox.unflushed();
        if unflushed == 0 {
            self.flush.now = false;
            self.flush.when_fetched &= self.inbox.is_fetching();
            return;
        }
        let awaited = self.flush.when_fetched || self.peers.values().any(|it| !it.calls.is_empty());
        let is_due =
            self.flush.now || unflushed >= WINDOW / 2 || awaited && !self.inbox.is_fetching();
        if is_due && !self.flush.running {
            (self.flush.running, self.flush.now) = (true, false);
            self.inbox.flush_started();
            self.actions.push_back(Action::Flush);
        } else if !is_due && !self.flush.waiting {
            self.flush.waiting = true;
            self.actions.push_back(Action::Wait(Timer::Batch));
        }
    }
}

impl Peer {
    fn await_owed(&mut self, waiter: Waiter, extent: Extent) {
        // What was left to others is not owed, so only a round can tell whether it has arrived.
        self.rounds.due |= extent == Extent::All && self.links.distrust_all();
        self.outbox.add_barrier(waiter, extent);
    }

    /// Notes that one direction of a call is settled.
    fn count_down(&mut self, token: u64) -> Option<Action> {
        let left = self.calls.remove(&token)? - 1;
        if left > 0 {
            self.calls.insert(token, left);
        }
        (left == 0).then_some(Action::Synced { token, settled: true })
    }
}

fn listed(&Summary { id, seq, scope, at, .. }: &Summary) -> Listed {
    Listed { id, seq, scope, at }
}
