//! The node: wiring, request dispatch and the workflows that span crates.
//!
//! Durable data flows one way: capture or action, then the vault, the index, and events. A local
//! entry and a received one take the same path, and every request goes through one handler.

mod agenda;
mod branching;
mod capture;
mod code;
mod config;
mod continuing;
mod doctor;
mod environment;
mod error;
mod handing;
mod heap;
mod home;
mod indexer;
mod keeper;
mod keeping;
mod members;
mod network;
mod node;
mod organising;
mod place;
mod presence;
mod pulls;
mod remote;
mod requests;
mod reviewing;
mod sandbox;
mod sharing;
mod socket;
mod status;
mod stores;
mod summarising;
mod supervising;
mod terminals;
mod unattended;
mod upkeep;
mod workers;
mod worktrees;

pub use config::{Flags, keys as settings};
pub use handing::PROOF_PREFIX;
pub use home::Home;
pub use keeping::wipe;
pub use node::run;
pub use pan_supervise::{RESET_MODES, guard};
pub use pan_sync::ssh;
pub use pan_vault::{Mistyped, Phrase};
pub use sandbox::{SandboxLine, refusal as sandbox_refusal};
pub use sharing::Reader;
pub use socket::{LISTEN, TUNNEL, VIEW, encode_input};
