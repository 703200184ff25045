//! The node: wiring, request dispatch and the workflows that span crates.
//!
//! Durable data flows one way: capture or action, then the vault, the index, and events. A local
//! entry and a received one take the same path, and every request goes through one handler.

mod agenda;
mod capture;
mod code;
mod config;
mod continuing;
mod error;
mod heap;
mod home;
mod indexer;
mod node;
mod place;
mod presence;
mod requests;
mod sharing;
mod socket;
mod status;
mod upkeep;

pub use config::Flags;
pub use home::Home;
pub use node::run;
pub use pan_supervise::guard;
pub use socket::LISTEN;
