//! What a replica does with each message from a peer.

use std::collections::HashSet;

use pan_vault::{Entry, Scope};

use super::round::Outcome;
use super::{Action, Extent, Fault, Manner, Message, Node, Replica, Ticket, WINDOW, Waiter};

/// A peer that keeps to its windows never has this much queued here.
const MAX_LOAD: usize = 16 * WINDOW;

impl Replica {
    pub(super) fn receive(&mut self, from: Node, message: Message) -> Result<(), Fault> {
        let Some(peer) = self.peers.get_mut(&from) else { return Ok(()) };
        let vault = &*self.vault;
        if !vault.roster().is_active(from.machine) {
            return Err(Fault::Removed);
        }
        if self.inbox.load(from) + peer.outbox.load() + peer.links.count() + peer.syncs.len()
            > MAX_LOAD
        {
            return Err(Fault::Protocol("it sent more than it may"));
        }
        if matches!(message, Message::Entry(..) | Message::Object(_)) {
            self.inbox.note_delivery(from);
        }
        match message {
            Message::Compare(ranges) => {
                let snapshot = self.snapshot()?.on_disk();
                if let Some(peer) = self.peers.get_mut(&from) {
                    peer.rounds.answer(Some(snapshot), &ranges)?;
                }
            }
            Message::Narrow(ranges) => peer.rounds.answer(None, &ranges)?,
            Message::Ranges(ranges) => {
                if let Some(outcome) = peer.rounds.answered(&ranges)? {
                    self.conclude(from, &outcome)?;
                }
            }
            Message::Compared => peer.rounds.end_theirs(),
            Message::Again => {
                peer.rounds.due = true;
                // It may have dropped entries that it was left to pass on.
                for peer in self.peers.values_mut() {
                    peer.rounds.due |= peer.links.distrust(from);
                }
            }

            Message::Offers { offers, live, left } => {
                let is_roster = offers.iter().any(|(_, outline)| outline.scope == Scope::ROSTER);
                self.flush.when_fetched |= !live || is_roster;
                self.inbox.offer(vault, from, offers, live, left)?;
            }
            Message::Want(wants) => {
                for (ticket, objects) in wants {
                    peer.outbox.want(vault, ticket, objects)?;
                }
            }
            Message::Object(bytes) if bytes.len() > pan_vault::MAX_OBJECT => {
                return Err(Fault::Protocol("it sent an object over the size limit"));
            }
            Message::Object(bytes) => drop(vault.put_object(&bytes)?),
            Message::Entry(ticket, bytes) => self.store(from, ticket, bytes.into_vec())?,
            Message::Gone(tickets) => {
                let address = peer.address;
                for ticket in tickets {
                    self.inbox.gone(vault, from, ticket)?;
                }
                // Others may have the entry, and have left it to this peer. They compare again
                // when they hear that the connection broke.
                for peer in self.peers.values_mut() {
                    peer.links.lost(from);
                    peer.links.gained(from, address);
                }
            }
            Message::Have(tickets) => {
                let settled = tickets.into_iter().filter_map(|ticket| peer.outbox.settle(ticket));
                vault.hold(from.machine, settled)?;
            }
            Message::Pass(tickets) => {
                for ticket in tickets {
                    peer.outbox.settle(ticket);
                }
            }

            Message::Heard(heard) => {
                peer.telling.through = Some(vault.resume_word(heard)?);
                self.await_lull();
            }
            Message::Holds(word) => {
                let is_near = |machine| self.peers.keys().any(|node| node.machine == machine);
                vault.hear((from.machine, from.feed), word, is_near)?;
            }

            Message::Prefer(scopes) => peer.outbox.prefer(scopes),
            Message::Sync(token, extent) => {
                if extent != Extent::Roster {
                    vault.share_keys()?;
                }
                peer.telling.is_awaited |= extent == Extent::All;
                peer.await_owed(Waiter::Peer(token), extent);
                self.flush.now = true;
            }
            Message::Synced(token) => self.actions.extend(peer.count_down(token)),

            Message::Links { down, up } => {
                peer.rounds.due |= peer.links.hear(&down, up.iter().map(|&(node, _)| node));
                self.actions.extend(up.into_iter().map(|(Node { machine, .. }, address)| {
                    Action::Address { from, machine, address }
                }));
                self.review_presence();
            }
            Message::Presence(owner, news) => {
                self.presence.hear(from, owner, news)?;
                self.review_presence();
            }
        }
        Ok(())
    }

    fn conclude(&mut self, with: Node, outcome: &Outcome) -> Result<(), Fault> {
        let Some(peer) = self.peers.get_mut(&with) else { return Ok(()) };
        peer.outbox.is_compared = true;
        let unshared: HashSet<_> = self.vault.unshared_seqs()?.into_iter().collect();
        let (mut shared, mut lacking) = (Vec::new(), Vec::new());
        for (entry, had) in outcome.entries() {
            if !had {
                peer.outbox.owe(*entry, Manner::History);
                lacking.push(entry.id);
            } else if unshared.contains(&entry.seq) {
                shared.push(entry.id);
            }
        }
        Ok(self.vault.compare(with.machine, &shared, &lacking)?)
    }

    fn store(&mut self, from: Node, ticket: Ticket, bytes: Vec<u8>) -> Result<(), Fault> {
        let entry = match Entry::verify(bytes) {
            Ok(entry) => entry,
            Err(error) => {
                self.actions.push_back(Action::Refused(from, error));
                return Ok(self.inbox.refuse(&self.vault, from, ticket)?);
            }
        };
        self.flush.when_fetched |= entry.scope == Scope::ROSTER;
        if let Some((summary, live)) = self.inbox.receive(&self.vault, from, ticket, &entry)? {
            self.forward(&summary, from, live);
        }
        Ok(())
    }
}
