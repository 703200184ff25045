//! QUIC's packets carried over a byte stream, such as one through a relay or `ssh`.
//!
//! Tunnels share an endpoint, on which each has a made-up address. So the handshake and the protocol
//! are those of UDP, and whatever carries a tunnel can neither read nor alter what is in it.

use std::collections::HashMap;
use std::io::{self, IoSliceMut};
use std::net::{Ipv6Addr, SocketAddr};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use pan_vault::MachineId;
use parking_lot::Mutex;
use quinn::udp::{RecvMeta, Transmit};
use quinn::{AsyncUdpSocket, ClientConfig, Connection, Endpoint, ServerConfig, UdpPoller};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use crate::shared::Shared;
use crate::{Route, tls, transport};

/// The block of addresses that lead nowhere (RFC 6666).
const NOWHERE: u16 = 0x100;
const RELAY_PORT: u16 = 1;
const SSH_PORT: u16 = 2;
/// Packets that may wait to go into a tunnel. More are dropped, as by a router.
const WAITING: usize = 1024;
const MAX_PACKET: usize = 1500;
/// Time for a connection's last packet, which says why it ended, to get through.
const LINGER: Duration = Duration::from_millis(500);

type Packet = Vec<u8>;

pub struct Tunnels {
    pub endpoint: Endpoint,
    socket: Arc<Socket>,
    arrivals: mpsc::Sender<(SocketAddr, Packet)>,
    last_id: AtomicU32,
}

/// A way to another node, which closes when this is dropped.
pub struct Tunnel {
    id: u32,
    address: SocketAddr,
    socket: Arc<Socket>,
    tasks: JoinSet<()>,
}

#[derive(Debug)]
struct Socket {
    open: Mutex<HashMap<SocketAddr, (Route, mpsc::Sender<Packet>)>>,
    arrivals: Mutex<mpsc::Receiver<(SocketAddr, Packet)>>,
}

#[derive(Debug)]
struct AlwaysWritable;

/// Whether an address stands for a tunnel, and so cannot be dialled.
pub fn is_made_up(address: SocketAddr) -> bool {
    matches!(address, SocketAddr::V6(it) if it.ip().segments()[..4] == [NOWHERE, 0, 0, 0])
}

/// Whether an address, which may be another node's, stands for a tunnel through a relay.
pub fn is_relayed(address: SocketAddr) -> bool {
    is_made_up(address) && address.port() == RELAY_PORT
}

impl Tunnels {
    pub fn new(client: ClientConfig, mut server: ServerConfig) -> io::Result<Self> {
        let (arrivals, arrived) = mpsc::channel(WAITING / 4);
        let socket = Arc::new(Socket { open: Mutex::default(), arrivals: Mutex::new(arrived) });
        server.migration(false);
        let mut endpoint = Endpoint::new_with_abstract_socket(
            Default::default(),
            Some(server),
            socket.clone(),
            Arc::new(quinn::TokioRuntime),
        )?;
        endpoint.set_default_client_config(client);
        Ok(Self { endpoint, socket, arrivals, last_id: AtomicU32::new(0) })
    }

    /// Makes a tunnel of the two halves of a stream. Either end may connect through it.
    pub fn open(
        &self,
        route: Route,
        read: impl AsyncRead + Send + Unpin + 'static,
        write: impl AsyncWrite + Send + Unpin + 'static,
    ) -> Tunnel {
        let id = self.last_id.fetch_add(1, Ordering::Relaxed);
        let address = made_up(id, route);
        let (departures, waiting) = mpsc::channel(WAITING);
        self.socket.open.lock().insert(address, (route, departures));
        let arriving = take_in(Box::new(read), address, self.arrivals.clone());
        let leaving = send_out(Box::new(write), waiting);
        let mut tasks = JoinSet::new();
        tasks.spawn(async {
            tokio::select! {
                _ = arriving => {}
                _ = leaving => {}
            }
        });
        Tunnel { id, address, socket: self.socket.clone(), tasks }
    }

    /// Connects to whichever machine is at the far end of a tunnel that another task holds.
    pub async fn connect(&self, id: u32, route: Route) -> Option<(Connection, MachineId)> {
        let address = made_up(id, route);
        let connecting = timeout(transport::DIAL, self.endpoint.connect(address, "pan").ok()?);
        let connection = tokio::select! {
            connected = connecting => connected.ok()?.ok()?,
            () = self.ended(address) => return None,
        };
        tls::peer(&connection).map(|machine| (connection, machine))
    }

    /// How a connection runs; `None` if it did so through a tunnel that has closed.
    pub fn route(&self, connection: &Connection) -> Option<Route> {
        match transport::remote(connection) {
            address if is_made_up(address) => Some(self.socket.open.lock().get(&address)?.0),
            address => Some(Route::Direct(address)),
        }
    }

    /// Returns once the tunnel with this address has ended.
    pub async fn ended(&self, address: SocketAddr) {
        let departures = self.socket.open.lock().get(&address).map(|(_, it)| it.clone());
        if let Some(departures) = departures {
            departures.closed().await;
        }
    }
}

impl Tunnel {
    /// What names it in [`crate::Mesh::join_by_ssh`].
    pub fn id(&self) -> u32 {
        self.id
    }

    /// Keeps it open until its stream ends.
    pub async fn ended(mut self) {
        self.tasks.join_next().await;
    }

    /// Runs a task for no longer than the tunnel is open.
    pub(crate) fn accompany(&mut self, task: impl Future<Output = ()> + Send + 'static) {
        self.tasks.spawn(task);
    }

    /// Connects to the machine at the far end, and stays open for as long as that connection does.
    pub(crate) async fn connect(
        self,
        shared: &Shared,
        route: Route,
    ) -> Option<(Connection, MachineId)> {
        let (connection, machine) = shared.transport.tunnels.connect(self.id, route).await?;
        let carried = connection.clone();
        shared.spawn(async move {
            let unused = async {
                carried.closed().await;
                sleep(LINGER).await;
            };
            tokio::select! {
                () = self.ended() => crate::wire::Reason::Silent.close_if_open(&carried),
                () = unused => {}
            }
        });
        Some((connection, machine))
    }
}

impl Drop for Tunnel {
    fn drop(&mut self) {
        self.socket.open.lock().remove(&self.address);
    }
}

fn made_up(id: u32, route: Route) -> SocketAddr {
    let port = if route == Route::Ssh { SSH_PORT } else { RELAY_PORT };
    (Ipv6Addr::from_bits(u128::from(NOWHERE) << 112 | u128::from(id)), port).into()
}

async fn take_in(
    read: Box<dyn AsyncRead + Send + Unpin>,
    from: SocketAddr,
    arrivals: mpsc::Sender<(SocketAddr, Packet)>,
) -> Option<()> {
    let mut read = BufReader::new(read);
    loop {
        let length = usize::from(read.read_u16().await.ok()?);
        let mut packet = (length <= MAX_PACKET).then(|| vec![0; length])?;
        read.read_exact(&mut packet).await.ok()?;
        arrivals.send((from, packet)).await.ok()?;
    }
}

async fn send_out(
    mut write: Box<dyn AsyncWrite + Send + Unpin>,
    mut waiting: mpsc::Receiver<Packet>,
) -> io::Result<()> {
    let mut packets = Vec::new();
    while waiting.recv_many(&mut packets, 32).await > 0 {
        let mut bytes = Vec::new();
        for packet in packets.drain(..) {
            bytes.extend((packet.len() as u16).to_be_bytes());
            bytes.extend(packet);
        }
        write.write_all(&bytes).await?;
    }
    Ok(())
}

impl AsyncUdpSocket for Socket {
    fn create_io_poller(self: Arc<Self>) -> Pin<Box<dyn UdpPoller>> {
        Box::pin(AlwaysWritable)
    }

    fn try_send(&self, transmit: &Transmit<'_>) -> io::Result<()> {
        if let Some((_, departures)) = self.open.lock().get(&transmit.destination) {
            let _ = departures.try_send(transmit.contents.to_vec());
        }
        Ok(())
    }

    fn poll_recv(
        &self,
        context: &mut Context<'_>,
        buffers: &mut [IoSliceMut<'_>],
        about: &mut [RecvMeta],
    ) -> Poll<io::Result<usize>> {
        let Some((addr, packet)) = ready!(self.arrivals.lock().poll_recv(context)) else {
            return Poll::Pending;
        };
        let len = packet.len().min(buffers[0].len());
        buffers[0][..len].copy_from_slice(&packet[..len]);
        about[0] = RecvMeta { addr, len, stride: len, ..RecvMeta::default() };
        Poll::Ready(Ok(1))
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        Ok((Ipv6Addr::UNSPECIFIED, 0).into())
    }

    fn may_fragment(&self) -> bool {
        false
    }
}

impl UdpPoller for AlwaysWritable {
    fn poll_writable(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
