//! What two replicas say to each other. `docs/protocol.md` has the rules.

use std::net::SocketAddr;

use pan_vault::{MachineId, ObjectId, Outline, Scope, Word};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

/// One run of one machine. A restart is a new node, and so is a clone of the machine's home.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Node {
    pub machine: MachineId,
    pub feed: u64,
}

/// An ordered stream of messages. There is no order between lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lane {
    /// New entries and short control messages.
    Live,
    /// The comparison of the two sets.
    Compare,
    /// History, and all objects.
    Bulk,
}

impl Lane {
    /// The most urgent first.
    pub const ALL: [Self; 3] = [Self::Live, Self::Compare, Self::Bulk];
}

/// Names one offer or push of an entry on one connection. The sender counts them from 1.
pub type Ticket = u64;

/// Which entries a caller waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Extent {
    /// Everything, both ways.
    All,
    /// The members and keys, both ways.
    Roster,
    /// The scopes that the caller prefers, towards the caller only.
    Preferred,
}

/// One frame of a lane.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Message {
    /// Opens a round with the first negentropy message over what the sender offers.
    Compare(ByteBuf),
    /// The round's later negentropy messages.
    Narrow(ByteBuf),
    /// Answers either, over what the sender has on disk.
    Ranges(ByteBuf),
    /// Closes the round.
    Compared,
    /// Asks for a new round, because the sender accepts more than it did.
    Again,

    /// Entries that the receiver may lack.
    Offers {
        offers: Vec<(Ticket, Outline)>,
        /// They are new work, not history.
        live: bool,
        /// How many more wait to be offered.
        left: u32,
    },
    /// Asks for offered entries, each with those of its objects that the sender lacks.
    Want(Vec<(Ticket, Vec<ObjectId>)>),
    /// An object, ahead of the entry that needs it.
    Object(ByteBuf),
    /// An entry that was wanted, or is pushed unasked.
    Entry(Ticket, ByteBuf),
    /// These wanted entries will not come.
    Gone(Vec<Ticket>),
    /// These entries are on the sender's disk.
    Have(Vec<Ticket>),
    /// The sender does not take these entries.
    Pass(Vec<Ticket>),

    /// The run and the stamp of the last [`Message::Holds`] that the sender had from the receiver.
    Heard(Option<(u64, i64)>),
    /// What the sender has on disk, and what machines out of the receiver's reach have said that they do.
    Holds(Word),

    /// The scopes to send first.
    Prefer(Vec<Scope>),
    /// Asks for [`Message::Synced`] once all that is owed now within the extent is settled.
    Sync(u64, Extent),
    Synced(u64),

    /// The connections that the sender has lost, then those that it has gained.
    Links {
        down: Vec<Node>,
        up: Vec<(Node, SocketAddr)>,
    },
    /// A node's presence with the relays that it came through, or its withdrawal.
    Presence(Node, Option<(Vec<Node>, ByteBuf)>),
}
