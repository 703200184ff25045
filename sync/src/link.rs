//! An open connection to a member: its lanes, and which of two connections to one node stays.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use quinn::Connection;
use tokio::sync::{Semaphore, mpsc, oneshot};
use tokio::task::JoinSet;

use crate::pump::Input;
use crate::replica::{Extent, Lane, Node};
use crate::shared::{Shared, Topic};
use crate::wire::{self, Broken, MAX_FRAME, Reason};
use crate::{Route, request, transport, tunnel};

/// A second connection this soon comes of both ends dialling; a later one means the first is dead.
const CROSSED: Duration = Duration::from_secs(2);
/// How long a connection may stay silent once its machine has made another.
const TWIN_PATIENCE: Duration = Duration::from_millis(1500);
const MAX_TWINS: usize = 4;
/// Chunks that may wait for each lane's stream.
const CHUNKS: usize = 2;
/// Bytes from each lane that may wait for the replica, unless one frame is larger.
const READ_AHEAD: usize = 1 << 20;

#[derive(Clone)]
pub struct Link {
    /// Higher for each connection that this process adopts.
    pub id: u64,
    pub node: Node,
    pub connection: Connection,
    pub route: Route,
    /// For a tunnel, a made-up one.
    pub address: SocketAddr,
    /// The id that it has at the end which chooses.
    serial: u64,
    opened: Instant,
}

/// Puts a connection to use, and returns its serial number. The end that does not choose between
/// two connections passes the number that the other gave it.
pub fn adopt(
    shared: &Arc<Shared>,
    connection: &Connection,
    node: Node,
    serial: Option<u64>,
) -> Result<u64, Reason> {
    static IDS: AtomicU64 = AtomicU64::new(0);
    let address = transport::remote(connection);
    let route = shared.transport.tunnels.route(connection).ok_or(Reason::Silent)?;
    let mut links = shared.links.lock();
    if let Some(old) = links.get(&node).filter(|old| old.is_open()) {
        let is_better = route.is_direct() && !old.route.is_direct();
        if serial.map_or(old.opened.elapsed() < CROSSED && !is_better, |serial| serial < old.serial)
        {
            return Err(Reason::Duplicate);
        }
        Reason::Duplicate.close(&old.connection);
    }
    let is_twin = |link: &&Link| link.node.machine == node.machine && link.node != node;
    let twins: Vec<_> = links.values().filter(is_twin).cloned().collect();
    if twins.len() >= MAX_TWINS || *shared.closed.borrow() {
        return Err(Reason::Duplicate);
    }

    let id = IDS.fetch_add(1, Ordering::Relaxed);
    let (serial, opened) = (serial.unwrap_or(id), Instant::now());
    let link = Link { id, node, connection: connection.clone(), route, address, serial, opened };
    transport::trust(connection);
    let [live, compare, bulk] = Lane::ALL.map(|_| mpsc::channel(CHUNKS));
    shared.queue.push(Input::Opened(link.clone(), [live.0, compare.0, bulk.0]));
    links.insert(node, link.clone());
    publish(shared, &links);
    drop(links);

    shared.warn(Topic::Connection(node.machine), None);
    if route.is_direct() {
        shared.book.lock().remember(node.machine, &address.to_string());
    }
    for twin in twins {
        shared.spawn(tell_apart(shared.clone(), twin, link.clone()));
    }
    shared.spawn(link.serve(shared.clone(), [live.1, compare.1, bulk.1]));
    Ok(serial)
}

impl Link {
    pub fn is_open(&self) -> bool {
        self.connection.close_reason().is_none()
    }

    /// Does `work`, unless the peer falls silent for `patience`: then it is taken to be offline.
    pub async fn while_alive<T>(
        &self,
        patience: Duration,
        work: impl Future<Output = Option<T>>,
    ) -> Option<T> {
        tokio::select! {
            biased;
            done = work => done,
            () = transport::silence(&self.connection, patience) => {
                Reason::Silent.close(&self.connection);
                None
            }
        }
    }

    /// Waits until the entries within `extent` are settled; `None` if the connection ends first.
    pub async fn settle(&self, shared: &Shared, extent: Extent, patience: Duration) -> Option<()> {
        let (caller, settled) = oneshot::channel();
        shared.queue.push(Input::Sync(self.node, extent, caller));
        self.while_alive(patience, async { settled.await.ok()?.then_some(()) }).await
    }

    async fn serve(self, shared: Arc<Shared>, lanes: [mpsc::Receiver<Vec<u8>>; 3]) {
        let mut tasks = JoinSet::new();
        for (lane, chunks) in Lane::ALL.into_iter().zip(lanes) {
            tasks.spawn(self.clone().write(shared.clone(), lane, chunks));
            tasks.spawn(self.clone().read(shared.clone()));
        }
        tasks.spawn(request::serve(shared.clone(), self.clone()));
        tokio::select! {
            _ = tasks.join_next() => {}
            () = shared.transport.tunnels.ended(self.address), if tunnel::is_made_up(self.address) => {
                Reason::Silent.close_if_open(&self.connection);
            }
        }
        match Reason::given(&self.connection) {
            Some(reason) => shared.warn_of_refusal(self.node.machine, reason),
            None if self.is_open() => Reason::Malformed.close(&self.connection),
            None => {}
        }
        tracing::debug!(node = ?self.node, why = ?self.connection.close_reason(), "disconnected");

        let mut links = shared.links.lock();
        if links.get(&self.node).is_some_and(|link| link.id == self.id) {
            links.remove(&self.node);
            publish(&shared, &links);
        }
        shared.queue.push(Input::Closed(self));
    }

    async fn write(
        self,
        shared: Arc<Shared>,
        lane: Lane,
        mut chunks: mpsc::Receiver<Vec<u8>>,
    ) -> Result<(), Broken> {
        let mut stream = self.connection.open_uni().await.map_err(|_| Broken)?;
        stream.set_priority(-(lane as i32)).map_err(|_| Broken)?;
        stream.write_all(&[lane as u8]).await.map_err(|_| Broken)?;
        while let Some(chunk) = chunks.recv().await {
            if chunks.len() + 1 >= CHUNKS {
                shared.queue.push(Input::Drained);
            }
            stream.write_chunk(chunk.into()).await.map_err(|_| Broken)?;
        }
        Ok(())
    }

    async fn read(self, shared: Arc<Shared>) -> Result<(), Broken> {
        let mut stream = self.connection.accept_uni().await.map_err(|_| Broken)?;
        let [lane] = wire::read_array(&mut stream).await?;
        let lane = *Lane::ALL.get(usize::from(lane)).ok_or(Broken)?;
        let room = Arc::new(Semaphore::new(READ_AHEAD));
        loop {
            let length = wire::read_length(&mut stream, MAX_FRAME).await?;
            let cost = length.clamp(READ_AHEAD / 256, READ_AHEAD) as u32;
            let permit = room.clone().acquire_many_owned(cost).await.map_err(|_| Broken)?;
            let message = wire::read_body(&mut stream, length).await?;
            let input = Input::Received(self.node, self.id, message, permit);
            match lane {
                Lane::Live | Lane::Compare => shared.queue.push(input),
                Lane::Bulk => shared.queue.push_bulk(input),
            }
        }
    }
}

/// Finds out whether a machine's second connection is from a restart or from a clone.
async fn tell_apart(shared: Arc<Shared>, old: Link, new: Link) {
    // Two processes cannot have one port.
    if old.address == new.address {
        return Reason::Duplicate.close(&old.connection);
    }
    let answers = async |link: &Link| link.while_alive(TWIN_PATIENCE, request::ping(link)).await;
    if answers(&old).await.is_some() && answers(&new).await.is_some() {
        let machine = new.node.machine;
        shared.warn_of_clone(machine);
        tokio::join!(request::tell_of_clone(&old), request::tell_of_clone(&new));
        tokio::select! {
            _ = old.connection.closed() => {}
            _ = new.connection.closed() => {}
        }
        shared.warn(Topic::Clone(machine), None);
    }
}

fn publish(shared: &Shared, links: &BTreeMap<Node, Link>) {
    let mut links: Vec<_> = links.values().collect();
    links.sort_by_key(|link| link.id);
    let online = links.iter().map(|link| (link.node.machine, link.route)).collect();
    shared.publish(|state| &mut state.online, online);
}
