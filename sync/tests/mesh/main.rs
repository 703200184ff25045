//! The driver, with real QUIC on loopback and mDNS off.

mod connections;
mod keepers;
mod kit;
mod pairing;
mod transfer;
