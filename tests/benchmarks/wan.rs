//! A slow network among machines on loopback, which counts what each of them is sent.
//!
//! Every machine has a stand-in address here. A packet to one's leaves, later, from the sender's,
//! so the nodes learn no address that would let them go around.

use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use socket2::SockRef;

/// The IPv4 and UDP headers.
const HEADERS: usize = 28;
/// The bit that is set in the first byte of QUIC's handshake packets.
const LONG_HEADER: u8 = 0x80;

/// What lies between any two machines.
#[derive(Clone, Copy)]
pub struct Link {
    pub round_trip: Duration,
    /// The chance that a packet is lost, in each direction.
    pub loss: f64,
    /// How fast a machine can receive. Packets wait for that, and are dropped past one round trip.
    pub bytes_per_second: f64,
}

impl Link {
    /// 100 Mbit/s with a 50 ms round trip.
    pub const FAR: Self =
        Self { round_trip: Duration::from_millis(50), loss: 0.0, bytes_per_second: 12.5e6 };
}

/// Carries packets until dropped.
pub struct Wan {
    ports: Arc<[Port]>,
    ended: Arc<AtomicBool>,
}

/// One machine's bytes, from the IP header on, without packets that begin with a handshake header.
pub struct Traffic {
    pub received: u64,
    pub sent: u64,
}

struct Port {
    machine: SocketAddr,
    stand_in: UdpSocket,
    received: AtomicU64,
    sent: AtomicU64,
}

impl Wan {
    pub fn among(machines: impl IntoIterator<Item = SocketAddr>, link: Link) -> Self {
        let port = |machine| {
            let stand_in = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).expect("bind a UDP port");
            // Otherwise the system drops part of a burst, which is more loss than the link's.
            SockRef::from(&stand_in).set_recv_buffer_size(4 << 20).expect("size a socket's buffer");
            Port { machine, stand_in, received: AtomicU64::new(0), sent: AtomicU64::new(0) }
        };
        let wan = Self { ports: machines.into_iter().map(port).collect(), ended: Arc::default() };
        (0..wan.ports.len()).for_each(|to| wan.carry(to, link));
        wan
    }

    /// Starts the two threads that take in and hand on the packets for one machine.
    fn carry(&self, to: usize, link: Link) {
        let (line, delayed) = mpsc::channel::<(Instant, usize, Vec<u8>)>();
        let (ports, ended) = (self.ports.clone(), self.ended.clone());
        thread::spawn(move || {
            let (mut buffer, mut free_at) = ([0; 1472], Instant::now());
            let mut random = SmallRng::seed_from_u64(to as u64);
            while let Ok((length, sender)) = ports[to].stand_in.recv_from(&mut buffer)
                && !ended.load(Relaxed)
            {
                let now = Instant::now();
                if let Some(from) = ports.iter().position(|port| port.machine == sender)
                    && !random.random_bool(link.loss)
                    && free_at < now + link.round_trip
                {
                    let seconds = (length + HEADERS) as f64 / link.bytes_per_second;
                    free_at = free_at.max(now) + Duration::from_secs_f64(seconds);
                    let due = free_at + link.round_trip / 2;
                    let _ = line.send((due, from, buffer[..length].to_vec()));
                }
            }
        });
        let ports = self.ports.clone();
        thread::spawn(move || {
            for (due, from, packet) in delayed {
                thread::sleep(due.saturating_duration_since(Instant::now()));
                if packet.first().is_some_and(|first| first & LONG_HEADER == 0) {
                    let bytes = (packet.len() + HEADERS) as u64;
                    ports[to].received.fetch_add(bytes, Relaxed);
                    ports[from].sent.fetch_add(bytes, Relaxed);
                }
                let _ = ports[from].stand_in.send_to(&packet, ports[to].machine);
            }
        });
    }

    /// Where the others reach a machine.
    pub fn address(&self, machine: usize) -> SocketAddr {
        self.ports[machine].stand_in.local_addr().expect("a bound socket has an address")
    }

    /// Each machine's traffic during `work`.
    pub fn traffic_during(&self, work: impl FnOnce()) -> Vec<Traffic> {
        let take = |port: &Port| Traffic {
            received: port.received.swap(0, Relaxed),
            sent: port.sent.swap(0, Relaxed),
        };
        self.ports.iter().for_each(|port| _ = take(port));
        work();
        self.ports.iter().map(take).collect()
    }
}

impl Drop for Wan {
    fn drop(&mut self) {
        self.ended.store(true, Relaxed);
        for (index, port) in self.ports.iter().enumerate() {
            let _ = port.stand_in.send_to(&[], self.address(index));
        }
    }
}
