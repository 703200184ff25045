//! Members, pairing, discovery and the replication of entries.
//!
//! [`replica`] decides what to send and when, and does no I/O but through the vault. [`Mesh`] drives
//! it over QUIC, and finds and admits machines. `docs/protocol.md` has the bytes.

#![forbid(unsafe_code)]

mod addresses;
mod congestion;
mod dial;
mod error;
mod handshake;
mod hosts;
mod invitation;
mod link;
mod mdns;
mod mesh;
mod pairing;
mod pump;
mod recovery;
mod relay;
pub mod replica;
mod request;
mod shared;
pub mod ssh;
pub mod store;
mod stream;
mod tls;
mod transport;
mod tunnel;
mod ways;
mod wire;

pub use error::Error;
pub use hosts::Login;
pub use mesh::{Answer, Config, Invitation, Mesh, State};
pub use stream::{Accept, Incoming, Outgoing, Stream};
pub use transport::interfaces;
pub use tunnel::Tunnel;
pub use ways::Route;

/// The UDP port of a node that was given none.
pub const DEFAULT_PORT: u16 = 7726;
/// The largest request or answer of [`Mesh::ask`], in bytes.
pub const MAX_REQUEST: usize = 4 << 20;
