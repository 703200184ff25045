//! Fetching what peers offer, each entry from one of them, and telling them once it is on disk.

use std::collections::{BTreeMap, VecDeque};
use std::mem::{replace, take};

use pan_vault::{Entry, EntryId, Inserted, Lack, ObjectId, Outline, Result, Summary, Vault};

use super::{BATCH, Fault, Message, Node, Ticket};

/// Fewer entries than this are not worth a progress bar.
const NOTICEABLE: u32 = 8;

#[derive(Default)]
pub struct Inbox {
    fetches: BTreeMap<EntryId, Fetch>,
    sources: BTreeMap<Node, Source>,
    /// Entries of history being fetched, and those done since there were none.
    history: u32,
    done: u32,
    /// Acknowledgements that wait for a flush to start.
    unflushed: usize,
    /// Some entry that has been asked of one peer could be asked of another.
    has_choice: bool,
}

struct Fetch {
    outline: Outline,
    live: bool,
    /// The first has been asked, and the rest stand by.
    offers: Vec<(Node, Ticket)>,
    /// It was awaited from the same peer at the last look for stalls.
    is_overdue: bool,
    /// How many peers were passed over for not sending it.
    passed_over: usize,
}

#[derive(Default)]
struct Source {
    offered: BTreeMap<Ticket, EntryId>,
    left: u32,
    /// It has sent an entry or an object since the last look for stalls.
    has_delivered: bool,
    want: VecDeque<(Ticket, Vec<ObjectId>)>,
    pass: Vec<Ticket>,
    /// An acknowledgement moves through these three.
    unflushed: Vec<Ticket>,
    flushing: Vec<Ticket>,
    have: Vec<Ticket>,
}

impl Inbox {
    pub fn offer(
        &mut self,
        vault: &Vault,
        from: Node,
        offers: Vec<(Ticket, Outline)>,
        live: bool,
        left: u32,
    ) -> std::result::Result<(), Fault> {
        if !live {
            self.source(from).left = left;
        }
        for (ticket, outline) in offers {
            let id = outline.id;
            if self.source(from).offered.contains_key(&ticket) {
                return Err(Fault::Protocol("it used a ticket twice"));
            }
            self.source(from).offered.insert(ticket, id);
            let history = &mut self.history;
            let fetch = self.fetches.entry(id).or_insert_with(|| {
                *history += u32::from(!live);
                Fetch { outline, live, offers: Vec::new(), is_overdue: false, passed_over: 0 }
            });
            fetch.offers.push((from, ticket));
            if fetch.offers.len() == 1 {
                self.pursue(vault, id)?;
            } else {
                self.has_choice = true;
            }
        }
        Ok(())
    }

    /// Whether a look for stalls may find something to do.
    pub fn has_choice(&self) -> bool {
        self.has_choice
    }

    pub fn note_delivery(&mut self, from: Node) {
        self.source(from).has_delivered = true;
    }

    /// Asks another peer for what one has sat on since the last look, so that none can withhold it.
    pub fn pass_over_stalls(&mut self, vault: &Vault) -> Result<()> {
        let has_choice = |fetch: &Fetch| fetch.passed_over + 1 < fetch.offers.len();
        let mut stalled = Vec::new();
        for (&id, fetch) in self.fetches.iter_mut().filter(|(_, fetch)| has_choice(fetch)) {
            let is_busy = self.sources.get(&fetch.offers[0].0).is_some_and(|it| it.has_delivered);
            if replace(&mut fetch.is_overdue, true) && !is_busy {
                fetch.offers.rotate_left(1);
                fetch.passed_over += 1;
                stalled.push(id);
            }
        }
        self.sources.values_mut().for_each(|source| source.has_delivered = false);
        self.has_choice = self.fetches.values().any(has_choice);
        stalled.into_iter().try_for_each(|id| self.pursue(vault, id))
    }

    /// Stores an entry. If it is new here, returns it and whether it is new work.
    pub fn receive(
        &mut self,
        vault: &Vault,
        from: Node,
        ticket: Ticket,
        entry: &Entry,
    ) -> std::result::Result<Option<(Summary, bool)>, Fault> {
        let offered = self.source(from).offered.get(&ticket).copied();
        if offered.is_some_and(|id| id != entry.id) {
            return Err(Fault::Protocol("it sent another entry than it offered"));
        }
        let live = self.fetches.get(&entry.id).is_none_or(|fetch| fetch.live);
        let (had, new) = match vault.insert(entry)? {
            Inserted::New(summary) => (true, Some((summary, live))),
            Inserted::Known(_) => (true, None),
            Inserted::Erased | Inserted::Declined => (false, None),
            Inserted::Missing(objects) => {
                self.source(from).want.push_back((ticket, objects));
                return Ok(None);
            }
        };
        if offered.is_none() {
            self.reply(from, ticket, had);
        }
        self.finish(entry.id, had);
        Ok(new)
    }

    /// Turns down what a peer sent, and asks another that offered it.
    pub fn refuse(&mut self, vault: &Vault, from: Node, ticket: Ticket) -> Result<()> {
        self.reply(from, ticket, false);
        self.gone(vault, from, ticket)
    }

    /// Asks another peer for an entry that this one will not send.
    pub fn gone(&mut self, vault: &Vault, from: Node, ticket: Ticket) -> Result<()> {
        let Some(id) = self.source(from).offered.remove(&ticket) else { return Ok(()) };
        let Some(fetch) = self.fetches.get_mut(&id) else { return Ok(()) };
        let was_asked = fetch.offers.first() == Some(&(from, ticket));
        fetch.offers.retain(|&offer| offer != (from, ticket));
        // The peer that is asked next may be one that stalled before.
        fetch.passed_over = 0;
        self.has_choice |= fetch.offers.len() > 1;
        if fetch.offers.is_empty() {
            self.finish(id, false);
        } else if was_asked {
            self.pursue(vault, id)?;
        }
        Ok(())
    }

    pub fn disconnect(&mut self, vault: &Vault, from: Node) -> Result<()> {
        let tickets: Vec<_> = self.source(from).offered.keys().copied().collect();
        let asked = tickets.into_iter().try_for_each(|ticket| self.gone(vault, from, ticket));
        self.sources.remove(&from);
        asked
    }

    pub fn is_fetching(&self) -> bool {
        !self.fetches.is_empty()
    }

    pub fn unflushed(&self) -> usize {
        self.unflushed
    }

    pub fn flush_started(&mut self) {
        self.unflushed = 0;
        for source in self.sources.values_mut() {
            source.flushing = take(&mut source.unflushed);
        }
    }

    pub fn flush_finished(&mut self) {
        for source in self.sources.values_mut() {
            source.have.extend(take(&mut source.flushing));
        }
    }

    /// The length of the queues that a peer can make grow.
    pub fn load(&self, from: Node) -> usize {
        self.sources.get(&from).map_or(0, |it| {
            it.offered.len() + it.want.len() + it.pass.len() + it.unflushed.len() + it.have.len()
        })
    }

    /// How many entries of history are done, and how many there are in all.
    pub fn progress(&mut self) -> Option<(u32, u32)> {
        // Peers mostly offer the same entries.
        let left = self.sources.values().map(|source| source.left).max().unwrap_or(0);
        let left = left.saturating_add(self.history);
        if left == 0 {
            self.done = 0;
        }
        let total = self.done.saturating_add(left);
        (total >= NOTICEABLE).then_some((self.done, total))
    }

    pub fn next_message(&mut self, to: Node) -> Option<Message> {
        let source = self.sources.get_mut(&to)?;
        if !source.want.is_empty() {
            let (mut wants, mut names) = (Vec::new(), 0);
            while names < BATCH
                && let Some(want) = source.want.pop_front()
            {
                names += 1 + want.1.len();
                wants.push(want);
            }
            if source.want.is_empty() {
                source.want = VecDeque::new();
            }
            Some(Message::Want(wants))
        } else if !source.pass.is_empty() {
            Some(Message::Pass(take(&mut source.pass)))
        } else {
            (!source.have.is_empty()).then(|| Message::Have(take(&mut source.have)))
        }
    }

    fn pursue(&mut self, vault: &Vault, id: EntryId) -> Result<()> {
        let Some(fetch) = self.fetches.get(&id) else { return Ok(()) };
        match (vault.lack(&fetch.outline)?, fetch.offers.first()) {
            (Lack::Entry(objects), Some(&(from, ticket))) => {
                self.source(from).want.push_back((ticket, objects));
            }
            (Lack::Needless, _) => {
                // The round that found it lacking has made the peer doubt what this machine holds.
                vault.restate(fetch.outline.scope)?;
                self.finish(id, false);
            }
            (lack, _) => self.finish(id, lack == Lack::Nothing),
        }
        Ok(())
    }

    fn finish(&mut self, id: EntryId, had: bool) {
        let Some(fetch) = self.fetches.remove(&id) else { return };
        if !fetch.live {
            self.history -= 1;
            self.done = self.done.saturating_add(1);
        }
        for (from, ticket) in fetch.offers {
            self.source(from).offered.remove(&ticket);
            self.reply(from, ticket, had);
        }
    }

    fn reply(&mut self, to: Node, ticket: Ticket, had: bool) {
        self.unflushed += usize::from(had);
        let source = self.source(to);
        if had { &mut source.unflushed } else { &mut source.pass }.push(ticket);
    }

    fn source(&mut self, node: Node) -> &mut Source {
        self.sources.entry(node).or_default()
    }
}
