//! Passing presence on. It carries the path that it took, so it never loops and goes when the path does.

use std::collections::BTreeMap;
use std::sync::Arc;

use pan_vault::{MachineId, Roster};
use serde_bytes::ByteBuf;

use super::links::Links;
use super::{Fault, Message, Node};

/// The largest presence, in bytes; a larger one is not sent.
pub const MAX_PRESENCE: usize = 1 << 20;
/// Enough for twenty machines in a chain.
const MAX_RELAYS: usize = 18;
const MAX_OWNERS: usize = 256;

#[derive(Clone, PartialEq)]
struct Route {
    /// The relays, from the owner's end.
    via: Vec<Node>,
    sealed: Arc<[u8]>,
}

type Routes = BTreeMap<Node, Route>;

#[derive(Default)]
struct Neighbour {
    heard: Routes,
    told: Routes,
    relaying: bool,
    up_to_date: bool,
}

pub struct Presence {
    me: Node,
    own: Option<Arc<[u8]>>,
    neighbours: BTreeMap<Node, Neighbour>,
    best: Routes,
}

impl Presence {
    pub fn new(me: Node) -> Self {
        Self { me, own: None, neighbours: BTreeMap::new(), best: Routes::new() }
    }

    /// What each reachable machine last said.
    pub fn all(&self) -> BTreeMap<MachineId, Vec<u8>> {
        self.best.iter().map(|(owner, route)| (owner.machine, route.sealed.to_vec())).collect()
    }

    pub fn set(&mut self, sealed: Vec<u8>) {
        self.own = (sealed.len() <= MAX_PRESENCE).then(|| sealed.into());
    }

    pub fn connect(&mut self, peer: Node) {
        self.neighbours.insert(peer, Neighbour::default());
    }

    pub fn disconnect(&mut self, peer: Node) {
        self.neighbours.remove(&peer);
    }

    /// Starts passing others' presence to a peer, which has had time to reach them itself.
    pub fn start_relaying(&mut self, peer: Node) {
        self.neighbours.entry(peer).and_modify(|neighbour| neighbour.relaying = true);
    }

    pub fn hear(
        &mut self,
        from: Node,
        owner: Node,
        news: Option<(Vec<Node>, ByteBuf)>,
    ) -> Result<(), Fault> {
        let Some(Neighbour { heard, .. }) = self.neighbours.get_mut(&from) else { return Ok(()) };
        heard.remove(&owner);
        let Some((via, sealed)) = news else { return Ok(()) };
        if via.len() > MAX_RELAYS || sealed.len() > MAX_PRESENCE || heard.len() >= MAX_OWNERS {
            return Err(Fault::Protocol("its presence is over a limit"));
        }
        if *via.last().unwrap_or(&owner) != from {
            return Err(Fault::Protocol("its presence names another sender"));
        }
        heard.insert(owner, Route { via, sealed: sealed.into_vec().into() });
        Ok(())
    }

    /// Picks the shortest route to each member after any change, and says whether one differs.
    pub fn review(&mut self, roster: &Roster) -> bool {
        let mut best = Routes::new();
        for neighbour in self.neighbours.values_mut() {
            neighbour.up_to_date = false;
            for (owner, route) in &neighbour.heard {
                if owner.machine != self.me.machine
                    && roster.is_active(owner.machine)
                    && !route.via.contains(&self.me)
                    && best.get(owner).is_none_or(|had| route.via.len() < had.via.len())
                {
                    best.insert(*owner, route.clone());
                }
            }
        }
        std::mem::replace(&mut self.best, best) != self.best
    }

    pub fn next_message(&mut self, to: Node, links: &Links) -> Option<Message> {
        let neighbour = self.neighbours.get_mut(&to).filter(|neighbour| !neighbour.up_to_date)?;
        let relayed = self.best.iter().filter(|&(&owner, Route { via, .. })| {
            let is_nearer = |&node: &Node| node == to || links.reaches(node);
            neighbour.relaying
                && via.len() < MAX_RELAYS
                && !is_nearer(&owner)
                && !via.iter().any(is_nearer)
        });
        let relayed = relayed.map(|(&owner, Route { via, sealed })| {
            (owner, Route { via: [via, &[self.me][..]].concat(), sealed: sealed.clone() })
        });
        let own = self.own.clone().map(|sealed| (self.me, Route { via: Vec::new(), sealed }));
        let due: Routes = relayed.chain(own).collect();

        if let Some(&owner) = neighbour.told.keys().find(|owner| !due.contains_key(owner)) {
            neighbour.told.remove(&owner);
            return Some(Message::Presence(owner, None));
        }
        let news = due.into_iter().find(|(owner, route)| neighbour.told.get(owner) != Some(route));
        neighbour.up_to_date = news.is_none();
        let (owner, route) = news?;
        neighbour.told.insert(owner, route.clone());
        Some(Message::Presence(owner, Some((route.via, route.sealed.to_vec().into()))))
    }
}
