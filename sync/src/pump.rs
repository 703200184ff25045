//! The thread that runs the replica. Live input always goes ahead of bulk, in and out.

use std::collections::{BTreeMap, VecDeque};
use std::error::Error as _;
use std::mem::take;
use std::sync::{Arc, OnceLock};
use std::thread::{self, ThreadId};

use pan_vault::Change;
use parking_lot::{Condvar, Mutex};
use tokio::sync::{OwnedSemaphorePermit, mpsc, oneshot};

use crate::link::Link;
use crate::replica::{Action, Event, Extent, Fault, Lane, Message, Node, Replica};
use crate::shared::{Shared, Topic};
use crate::wire::{self, Reason};
use crate::{State, dial, tunnel};

/// Past this many waiting inputs, new entries are found by comparing instead.
const MAX_QUEUED: usize = 8192;
/// Short messages are written together, up to about this many bytes.
const CHUNK: usize = 64 << 10;

/// Where the chunks for each of a link's lanes go.
type Lanes = [mpsc::Sender<Vec<u8>>; 3];

pub enum Input {
    Event(Event),
    Opened(Link, Lanes),
    Closed(Link),
    /// A message with its link's id. The permit holds the reader back until it is handled.
    Received(Node, u64, Message, OwnedSemaphorePermit),
    Sync(Node, Extent, oneshot::Sender<bool>),
    /// A lane has room again.
    Drained,
}

#[derive(Default)]
pub struct Queue {
    waiting: Mutex<Waiting>,
    wake: Condvar,
    thread: OnceLock<ThreadId>,
}

#[derive(Default)]
struct Waiting {
    urgent: Vec<Input>,
    bulk: VecDeque<Input>,
    overflowed: bool,
    stopped: bool,
}

struct Pump {
    shared: Arc<Shared>,
    replica: Replica,
    outlets: BTreeMap<Node, (Link, Lanes)>,
    callers: BTreeMap<u64, oneshot::Sender<bool>>,
    last_token: u64,
}

/// Starts the thread, which runs until [`Queue::stop`].
pub fn start(shared: &Arc<Shared>) -> std::io::Result<()> {
    let queue = Arc::downgrade(&shared.queue);
    shared.vault.listen(move |change| {
        if let Some(queue) = queue.upgrade() {
            queue.changed(change);
        }
    });
    let pump = Pump {
        shared: shared.clone(),
        replica: Replica::new(shared.vault.clone()),
        outlets: BTreeMap::new(),
        callers: BTreeMap::new(),
        last_token: 0,
    };
    thread::Builder::new().name("replica".into()).spawn(|| pump.run()).map(drop)
}

impl Queue {
    pub fn push(&self, input: Input) {
        self.update(|waiting| waiting.urgent.push(input));
    }

    pub fn push_bulk(&self, input: Input) {
        self.update(|waiting| waiting.bulk.push_back(input));
    }

    pub fn stop(&self) {
        self.update(|waiting| *waiting = Waiting { stopped: true, ..Waiting::default() });
    }

    fn changed(&self, change: &Change) {
        self.update(|waiting| match change {
            // The replica expects to hear of each entry that it has stored itself.
            Change::Added(_)
                if waiting.urgent.len() >= MAX_QUEUED
                    && self.thread.get() != Some(&thread::current().id()) =>
            {
                waiting.overflowed = true;
            }
            _ => waiting.urgent.push(Input::Event(Event::Changed(change.clone()))),
        });
    }

    fn update(&self, change: impl FnOnce(&mut Waiting)) {
        let mut waiting = self.waiting.lock();
        if !waiting.stopped {
            change(&mut waiting);
            drop(waiting);
            self.wake.notify_one();
        }
    }

    /// All the urgent input, and one piece of bulk if there is no other or `fair` is set.
    fn take(&self, block: bool, fair: bool) -> Option<Vec<Input>> {
        let mut waiting = self.waiting.lock();
        while block && !waiting.stopped && waiting.urgent.is_empty() && waiting.bulk.is_empty() {
            self.wake.wait(&mut waiting);
        }
        let mut inputs = take(&mut waiting.urgent);
        if take(&mut waiting.overflowed) {
            inputs.insert(0, Input::Event(Event::Changed(Change::Reconcile)));
        }
        if inputs.is_empty() || fair {
            inputs.extend(waiting.bulk.pop_front());
        }
        (!waiting.stopped).then_some(inputs)
    }
}

impl Pump {
    fn run(mut self) {
        let queue = self.shared.queue.clone();
        queue.thread.get_or_init(|| thread::current().id());
        let mut sent = false;
        // Now and then bulk gets a turn regardless, so that steady live traffic cannot starve it.
        for turn in (0..8).cycle() {
            let Some(inputs) = queue.take(!sent, turn == 0) else { return };
            inputs.into_iter().for_each(|input| self.handle(input));
            sent = false;
            for lane in [Lane::Live, Lane::Compare, Lane::Bulk, Lane::Live] {
                sent |= self.send(lane);
            }
            self.act();
        }
    }

    fn handle(&mut self, input: Input) {
        let is_current = |node, id| self.outlets.get(&node).is_some_and(|(link, _)| link.id == id);
        match input {
            Input::Event(event) => {
                if let Event::Changed(Change::Roster) = event {
                    dial::follow_roster(&self.shared);
                }
                self.replica.handle(event);
            }
            Input::Opened(link, lanes) => {
                self.replica.handle(Event::Connected(link.node, link.address));
                self.outlets.insert(link.node, (link, lanes));
            }
            Input::Closed(link) if is_current(link.node, link.id) => {
                self.outlets.remove(&link.node);
                self.replica.handle(Event::Disconnected(link.node));
            }
            Input::Received(from, id, message, _permit) if is_current(from, id) => {
                self.replica.handle(Event::Received(from, message));
            }
            Input::Sync(peer, extent, caller) => {
                self.last_token += 1;
                self.callers.insert(self.last_token, caller);
                self.replica.handle(Event::Sync { peer, token: self.last_token, extent });
            }
            Input::Closed(_) | Input::Received(..) | Input::Drained => {}
        }
        self.act();
    }

    /// Gives each peer's lane one chunk if it has room, and says whether there was any.
    fn send(&mut self, lane: Lane) -> bool {
        let mut sent = false;
        for (&node, (_, lanes)) in &self.outlets {
            let Ok(room) = lanes[lane as usize].try_reserve() else { continue };
            let mut chunk = Vec::new();
            while chunk.len() < CHUNK
                && let Some(message) = self.replica.next_message(node, lane)
            {
                wire::encode(&message, &mut chunk);
            }
            if !chunk.is_empty() {
                room.send(chunk);
                sent = true;
            }
        }
        sent
    }

    fn act(&mut self) {
        while let Some(action) = self.replica.next_action() {
            let shared = self.shared.clone();
            match action {
                Action::Close(node, fault) => self.close(node, &fault),
                Action::Flush => self.shared.spawn(async move {
                    let Some(result) = shared.with_vault(|vault| vault.flush()).await else {
                        return;
                    };
                    if result.is_ok() {
                        shared.warn(Topic::Vault, None);
                    }
                    shared.queue.push(Input::Event(Event::Flushed(result)));
                }),
                Action::Wait(timer) => self.shared.spawn(async move {
                    tokio::time::sleep(timer.duration()).await;
                    shared.queue.push(Input::Event(Event::Elapsed(timer)));
                }),
                Action::Synced { token, settled } => {
                    if let Some(caller) = self.callers.remove(&token) {
                        let _ = caller.send(settled);
                    }
                }
                Action::Address { from, machine, address } => {
                    // Another host's loopback is not this one's.
                    let sender = self.outlets.get(&from);
                    let is_here = sender.is_some_and(|(link, _)| link.address.ip().is_loopback());
                    if !tunnel::is_relayed(address) {
                        let usable = is_here || !address.ip().is_loopback();
                        dial::hear_of(&shared, machine, from.machine, usable.then_some(address));
                    }
                }
                Action::Refused(Node { machine, .. }, error) => {
                    let name = shared.name(machine);
                    let warning =
                        format!("Machine {name:?} sent an entry that was refused: {error}.");
                    shared.warn(Topic::Entries(machine), Some(warning));
                }
                Action::Presence(all) => shared.publish(|it: &mut State| &mut it.presence, all),
                Action::Progress(progress) => shared.publish(|it| &mut it.receiving, progress),
            }
        }
    }

    fn close(&mut self, node: Node, fault: &Fault) {
        let reason = match fault {
            Fault::Removed => Reason::Removed,
            Fault::Protocol(what) => {
                let name = self.shared.name(node.machine);
                let warning = format!("Machine {name:?} broke the protocol: {what}.");
                self.shared.warn(Topic::Entries(node.machine), Some(warning));
                Reason::Malformed
            }
            Fault::Vault(error) => {
                let cause = error.source().map(|cause| format!(": {cause}")).unwrap_or_default();
                let warning = format!("Syncing has stopped and will be retried: {error}{cause}.");
                self.shared.warn(Topic::Vault, Some(warning));
                Reason::Failed
            }
        };
        if let Some((link, _)) = self.outlets.remove(&node) {
            reason.close(&link.connection);
        }
    }
}
