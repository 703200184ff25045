//! Which nodes a peer is connected to, and what it has yet to hear of this node's connections.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;
use std::net::SocketAddr;

use super::{Message, Node};

#[derive(Default)]
pub struct Links {
    /// The peer's connections, the one to this node included; empty until it has said.
    theirs: BTreeSet<Node>,
    /// Nodes that were left to give the peer something, since the last round with it began.
    relied_on: BTreeSet<Node>,
    told: BTreeSet<Node>,
    down: Vec<Node>,
    up: BTreeMap<Node, SocketAddr>,
}

impl Links {
    pub fn reaches(&self, node: Node) -> bool {
        self.theirs.contains(&node)
    }

    /// Whether the peer is connected to any run of a machine.
    pub fn reaches_machine(&self, machine: pan_vault::MachineId) -> bool {
        self.theirs.iter().any(|node| node.machine == machine)
    }

    /// How many connections the peer has.
    pub fn count(&self) -> usize {
        self.theirs.len()
    }

    /// Leaves an entry to the node that it came from, if that one reaches the peer.
    pub fn rely_on(&mut self, source: Node) -> bool {
        let reaches = self.reaches(source);
        if reaches {
            self.relied_on.insert(source);
        }
        reaches
    }

    /// Stops counting on a node, and says whether anything had been left to it.
    pub fn distrust(&mut self, node: Node) -> bool {
        self.relied_on.remove(&node)
    }

    /// Stops counting on any node, and says whether anything had been left to one.
    pub fn distrust_all(&mut self) -> bool {
        !take(&mut self.relied_on).is_empty()
    }

    /// Takes in the peer's news, and says whether it may have missed something.
    pub fn hear(&mut self, down: &[Node], up: impl Iterator<Item = Node>) -> bool {
        let mut missed = false;
        for node in down {
            self.theirs.remove(node);
            missed |= self.distrust(*node);
        }
        self.theirs.extend(up);
        missed
    }

    pub fn gained(&mut self, node: Node, address: SocketAddr) {
        self.up.insert(node, address);
    }

    pub fn lost(&mut self, node: Node) {
        self.up.remove(&node);
        if self.told.remove(&node) {
            self.down.push(node);
        }
    }

    pub fn next_message(&mut self) -> Option<Message> {
        if self.down.is_empty() && self.up.is_empty() {
            return None;
        }
        self.told.extend(self.up.keys());
        let up = take(&mut self.up).into_iter().collect();
        Some(Message::Links { down: take(&mut self.down), up })
    }
}
