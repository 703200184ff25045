//! The one UDP socket that a node listens and dials on, and QUIC's settings.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use pan_vault::{Identity, MachineId};
use quinn::{
    AckFrequencyConfig, Connection, Endpoint, EndpointConfig, MtuDiscoveryConfig, TransportConfig,
};
use socket2::{Domain, Socket, Type};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use crate::tunnel::Tunnels;
use crate::{congestion, tls};

/// A dead peer is noticed within the sum of these two.
const KEEP_ALIVE: Duration = Duration::from_secs(5);
const IDLE: Duration = Duration::from_secs(10);
pub const DIAL: Duration = Duration::from_secs(5);
/// A link-local address is the last choice, because it is of no use to other members.
const LINK_LOCAL_HANDICAP: Duration = Duration::from_millis(200);
const PROBE: Duration = Duration::from_millis(250);

const STREAM_WINDOW: u32 = 2 << 20;
const STRANGER_WINDOW: u32 = 32 << 10;
/// Room for every stream at once, so that a stalled one holds up no other.
const MEMBER_WINDOW: u32 = (3 + REQUESTS) * STREAM_WINDOW;
const REQUESTS: u32 = 64;

pub struct Transport {
    pub endpoint: Endpoint,
    pub listen: SocketAddr,
    pub tunnels: Tunnels,
}

impl Transport {
    pub fn bind(address: SocketAddr, identity: &Identity) -> io::Result<Self> {
        let socket = if address.ip().is_unspecified() {
            socket((Ipv6Addr::UNSPECIFIED, address.port()).into()).or_else(|error| {
                if error.kind() == io::ErrorKind::AddrInUse {
                    return Err(error);
                }
                socket((Ipv4Addr::UNSPECIFIED, address.port()).into())
            })?
        } else {
            socket(address)?
        };
        let mut listen = address;
        listen.set_port(socket.local_addr()?.port());

        let (client, server) = tls::configs(identity);
        let settings = Arc::new(settings());
        let mut client = quinn::ClientConfig::new(Arc::new(client));
        client.transport_config(settings.clone());
        let mut server = quinn::ServerConfig::with_crypto(Arc::new(server));
        server.transport_config(settings).max_incoming(256).incoming_buffer_size(16 << 10);
        let tunnels = Tunnels::new(client.clone(), server.clone())?;
        let runtime = Arc::new(quinn::TokioRuntime);
        let mut endpoint = Endpoint::new(EndpointConfig::default(), Some(server), socket, runtime)?;
        endpoint.set_default_client_config(client);
        Ok(Self { endpoint, listen, tunnels })
    }

    /// Tries every address at once, and keeps the first connection to a machine that is wanted.
    pub async fn reach(
        &self,
        addresses: impl IntoIterator<Item = SocketAddr>,
        mut wanted: impl FnMut(MachineId) -> bool,
    ) -> Option<(Connection, MachineId)> {
        let mut attempts = JoinSet::new();
        for address in addresses {
            if self.listen.ip().is_loopback() && !address.ip().is_loopback() {
                continue;
            }
            let endpoint = self.endpoint.clone();
            attempts.spawn(async move {
                if matches!(address.ip(), IpAddr::V6(ip) if ip.is_unicast_link_local()) {
                    sleep(LINK_LOCAL_HANDICAP).await;
                }
                timeout(DIAL, endpoint.connect(address, "pan").ok()?).await.ok()?.ok()
            });
        }
        while let Some(attempt) = attempts.join_next().await {
            if let Ok(Some(connection)) = attempt
                && let Some(machine) = tls::peer(&connection).filter(|&machine| wanted(machine))
            {
                return Some((connection, machine));
            }
        }
        None
    }

    /// Where another machine may reach this one, the likeliest first.
    pub fn addresses(&self) -> Vec<SocketAddr> {
        if !self.listen.ip().is_unspecified() {
            return vec![self.listen];
        }
        let mut interfaces = if_addrs::get_if_addrs().unwrap_or_default();
        interfaces.retain(|it| !it.is_loopback() && !it.is_link_local());
        interfaces.sort_by_key(|it| (!it.is_oper_up(), it.ip().is_ipv6(), is_bridge(&it.name)));
        let mut ips: Vec<IpAddr> = interfaces.iter().map(if_addrs::Interface::ip).collect();
        if ips.is_empty() {
            ips.push(Ipv4Addr::LOCALHOST.into());
        }
        ips.into_iter().map(|ip| (ip, self.listen.port()).into()).collect()
    }
}

/// This machine's addresses, each with whether its interface is up.
pub fn interfaces() -> Vec<(IpAddr, bool)> {
    let interfaces = if_addrs::get_if_addrs().unwrap_or_default();
    interfaces.iter().map(|it| (it.ip(), it.is_oper_up())).collect()
}

/// Lifts the limits that hold until the other end is known to be a member.
pub fn trust(connection: &Connection) {
    connection.set_receive_window(MEMBER_WINDOW.into());
    connection.set_max_concurrent_bi_streams(REQUESTS.into());
}

/// The other end's address, with IPv4 in its own form.
pub fn remote(connection: &Connection) -> SocketAddr {
    let mut address = connection.remote_address();
    address.set_ip(address.ip().to_canonical());
    address
}

/// Prods the other end, and returns once it has sent nothing at all for `patience`.
pub async fn silence(connection: &Connection, patience: Duration) {
    let (mut heard, mut silent) = (connection.stats().udp_rx.datagrams, Duration::ZERO);
    // Counting ticks, not time, keeps a stall of this process from being blamed on the peer.
    while silent < patience + 3 * connection.rtt() {
        let _ = connection.send_datagram(Bytes::from_static(&[0]));
        sleep(PROBE).await;
        let before = std::mem::replace(&mut heard, connection.stats().udp_rx.datagrams);
        silent = if heard == before { silent + PROBE } else { Duration::ZERO };
    }
}

fn socket(address: SocketAddr) -> io::Result<UdpSocket> {
    let socket = Socket::new(Domain::for_address(address), Type::DGRAM, None)?;
    if address.is_ipv6() && address.ip().is_unspecified() {
        socket.set_only_v6(false)?;
    }
    // The system may grant less, which only costs speed.
    let _ = socket.set_recv_buffer_size(2 * STREAM_WINDOW as usize);
    socket.bind(&address.into())?;
    Ok(socket.into())
}

fn settings() -> TransportConfig {
    // One acknowledgement then covers all the packets of an append.
    let mut acknowledgements = AckFrequencyConfig::default();
    acknowledgements.ack_eliciting_threshold(3u32.into());
    // One probe, for Ethernet's size. A search would cost more than the rest of a reconnect.
    let mut mtu = MtuDiscoveryConfig::default();
    mtu.minimum_change(200);
    let mut settings = TransportConfig::default();
    settings
        .congestion_controller_factory(Arc::new(congestion::Factory))
        .mtu_discovery_config(Some(mtu))
        .ack_frequency_config(Some(acknowledgements))
        .keep_alive_interval(Some(KEEP_ALIVE))
        .max_idle_timeout(IDLE.try_into().ok())
        .initial_rtt(Duration::from_millis(100))
        .max_concurrent_bidi_streams(1u32.into())
        .max_concurrent_uni_streams(3u32.into())
        .stream_receive_window(STREAM_WINDOW.into())
        .receive_window(STRANGER_WINDOW.into())
        .send_window(MEMBER_WINDOW.into())
        .datagram_receive_buffer_size(Some(64));
    settings
}

/// Whether an interface leads only to this machine's own containers or virtual machines.
fn is_bridge(name: &str) -> bool {
    ["docker", "br-", "bridge", "virbr", "veth", "vmnet"].iter().any(|it| name.starts_with(it))
}
