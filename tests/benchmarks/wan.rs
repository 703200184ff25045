//! A slow network among machines on loopback, which counts what each of them is sent.
//!
//! Every machine has a stand-in address here. A packet to one's leaves, later, from the sender's,
//! so the nodes learn no address that would let them go around.

use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

/// The IPv4 and UDP headers.
const HEADERS: usize = 28;
/// The bit that is set in the first byte of QUIC's handshake packets.
const LONG_HEADER: u8 = 0x80;

/// Delays packets until dropped.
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
    pub fn among(machines: impl IntoIterator<Item = SocketAddr>, round_trip: Duration) -> Self {
        let port = |machine| {
            let stand_in = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).expect("bind a UDP port");
            Port { machine, stand_in, received: AtomicU64::new(0), sent: AtomicU64::new(0) }
        };
        let wan = Self { ports: machines.into_iter().map(port).collect(), ended: Arc::default() };
        let (line, delayed) = mpsc::channel::<(Instant, usize, usize, Vec<u8>)>();
        for to in 0..wan.ports.len() {
            let (ports, ended, line) = (wan.ports.clone(), wan.ended.clone(), line.clone());
            thread::spawn(move || {
                let mut buffer = [0; 1472];
                while let Ok((length, sender)) = ports[to].stand_in.recv_from(&mut buffer)
                    && !ended.load(Relaxed)
                {
                    if let Some(from) = ports.iter().position(|port| port.machine == sender) {
                        let due = Instant::now() + round_trip / 2;
                        let _ = line.send((due, from, to, buffer[..length].to_vec()));
                    }
                }
            });
        }
        let ports = wan.ports.clone();
        thread::spawn(move || {
            for (due, from, to, packet) in delayed {
                thread::sleep(due.saturating_duration_since(Instant::now()));
                if packet.first().is_some_and(|first| first & LONG_HEADER == 0) {
                    let bytes = (packet.len() + HEADERS) as u64;
                    ports[to].received.fetch_add(bytes, Relaxed);
                    ports[from].sent.fetch_add(bytes, Relaxed);
                }
                let _ = ports[from].stand_in.send_to(&packet, ports[to].machine);
            }
        });
        wan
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
