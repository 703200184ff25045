//! What a replica is told, and what it asks of its driver.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use pan_vault::{Change, MachineId, Scope};

use super::{Extent, Message, Node};

/// Something that has happened.
#[derive(Debug)]
pub enum Event {
    /// An authenticated connection is open. It replaces any other to the same node.
    Connected(Node, SocketAddr),
    Disconnected(Node),
    Received(Node, Message),
    /// The vault told its listeners this.
    Changed(Change),
    /// The user is looking at this scope.
    Prefer(Scope),
    /// This machine's presence is now this.
    Presence(Vec<u8>),
    /// A caller waits for [`Action::Synced`] with this token.
    Sync {
        peer: Node,
        token: u64,
        extent: Extent,
    },
    /// An [`Action::Wait`] is over.
    Elapsed(Timer),
    /// An [`Action::Flush`] is over.
    Flushed(pan_vault::Result<()>),
}

/// Something for the driver to do.
#[derive(Debug)]
pub enum Action {
    /// Close the connection; the replica has already forgotten it.
    Close(Node, Fault),
    /// Flush the vault without holding up other events.
    Flush,
    Wait(Timer),
    /// A caller's wait has ended: with the entries settled, or else with the connection lost.
    Synced {
        token: u64,
        settled: bool,
    },
    /// A peer reaches a machine at this address.
    Address {
        from: Node,
        machine: MachineId,
        address: SocketAddr,
    },
    /// A peer sent an entry that cannot be taken.
    Refused(Node, pan_vault::Error),
    /// The presence of every reachable machine is now this.
    Presence(BTreeMap<MachineId, Vec<u8>>),
    /// How many entries of history have come, of how many.
    Progress(Option<(u32, u32)>),
}

/// What a wait is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Timer {
    /// More entries to share one flush and one acknowledgement.
    Batch,
    /// A new peer to make its other connections, before their presence is relayed to it.
    Relay(Node),
    /// The roster to fall quiet, and this many other members to have their turn at sharing keys.
    Keys(u32),
    /// Holdings to stop changing, before peers are told of them.
    Lull,
    /// A peer to send what it was asked for, before another is.
    Stall,
}

impl Timer {
    /// How long to wait.
    pub fn duration(self) -> Duration {
        match self {
            Self::Batch => Duration::from_millis(250),
            Self::Relay(_) => Duration::from_secs(1),
            Self::Lull => Duration::from_millis(2500),
            Self::Stall => Duration::from_secs(10),
            Self::Keys(ahead) => Duration::from_millis(500) * ahead.saturating_add(1),
        }
    }
}

/// Why a replica ends a connection.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Fault {
    #[error("it is no longer a member")]
    Removed,
    #[error("{0}")]
    Protocol(&'static str),
    #[error(transparent)]
    Vault(std::sync::Arc<pan_vault::Error>),
}

impl From<pan_vault::Error> for Fault {
    fn from(error: pan_vault::Error) -> Self {
        Self::Vault(error.into())
    }
}
