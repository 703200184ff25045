//! A UDP relay on loopback that records what passes through it.

use std::collections::HashMap;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::net::UdpSocket;

use crate::runtime::{RUNTIME, Task};

/// Forwards datagrams to one address and the answers back, until dropped.
pub struct Relay {
    address: SocketAddr,
    recorded: Recorded,
    _task: Task,
}

type Recorded = Arc<Mutex<Vec<u8>>>;

const LARGEST_DATAGRAM: usize = 1 << 16;

impl Relay {
    /// Starts a relay to `target`.
    pub fn to(target: SocketAddr) -> Self {
        let front = Arc::new(bind());
        let address = front.local_addr().expect("a bound socket has an address");
        let recorded = Recorded::default();
        Self {
            address,
            recorded: recorded.clone(),
            _task: Task::spawn(forward(front, target, recorded)),
        }
    }

    /// Where to send, in place of the target.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The payloads so far, of both directions, in the order they came.
    pub fn recorded(&self) -> Vec<u8> {
        self.recorded.lock().clone()
    }

    /// The size of the payloads so far.
    pub fn bytes(&self) -> usize {
        self.recorded.lock().len()
    }
}

/// Each sender gets a socket of its own towards the target, so that answers find their way back.
async fn forward(front: Arc<UdpSocket>, target: SocketAddr, recorded: Recorded) {
    let mut senders = HashMap::new();
    let mut buffer = vec![0; LARGEST_DATAGRAM];
    while let Ok((length, sender)) = front.recv_from(&mut buffer).await {
        let (back, _) = senders.entry(sender).or_insert_with(|| {
            let back = Arc::new(bind());
            (back.clone(), Task::spawn(answer(back, front.clone(), sender, recorded.clone())))
        });
        let _ = pass(&buffer[..length], back, target, &recorded).await;
    }
}

async fn answer(back: Arc<UdpSocket>, front: Arc<UdpSocket>, to: SocketAddr, recorded: Recorded) {
    let mut buffer = vec![0; LARGEST_DATAGRAM];
    while let Ok(length) = back.recv(&mut buffer).await {
        let _ = pass(&buffer[..length], &front, to, &recorded).await;
    }
}

async fn pass(
    datagram: &[u8],
    from: &UdpSocket,
    to: SocketAddr,
    recorded: &Recorded,
) -> io::Result<usize> {
    recorded.lock().extend_from_slice(datagram);
    from.send_to(datagram, to).await
}

fn bind() -> UdpSocket {
    let _runtime = RUNTIME.enter();
    let socket = std::net::UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).expect("bind a UDP port");
    socket.set_nonblocking(true).and_then(|()| UdpSocket::from_std(socket)).expect("watch a socket")
}
