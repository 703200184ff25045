//! The test kit: machines that run real nodes and real agents in scratch homes.
//!
//! Only the model API and the forge are stand-ins. A step that fails panics with what it saw, and whatever a
//! value started ends when the value is dropped.

mod agent;
mod api;
pub mod browser;
mod forge;
mod generator;
mod git;
mod home;
mod machine;
mod model;
mod namespace;
mod process;
mod proxy;
mod relay;
mod replies;
mod runtime;
mod s3;
mod sshd;
mod supervised;
mod terminal;
mod tools;
mod wait;

pub use agent::{Agent, Harness, Turn};
pub use api::Events;
pub use forge::{Forge, ForgePull};
pub use generator::{Generator, Transcript};
pub use git::{Checkout, GitState, Remote};
pub use home::{Home, append, files_under, write};
pub use machine::Machine;
pub use model::{Call, Model, Request};
pub use namespace::Namespace;
pub use process::{Lines, Output, Process, Run, descendants, is_alive, signal};
pub use proxy::Proxy;
pub use relay::Relay;
pub use replies::{Invite, Item, Peer, Resumed, Row, Status};
pub use s3::S3;
pub use sshd::Sshd;
pub use supervised::Supervised;
pub use terminal::{Key, Terminal};
pub use tools::{pan_binary, pinned, system, use_pan_binary};
pub use wait::{eventually, eventually_some};
