//! What one peer is owed, and in which order it goes.
//!
//! Only names are queued. The vault is asked again as each message is made, so what has been
//! withheld or dropped meanwhile does not leave.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::iter::from_fn;
use std::mem::take;

use pan_vault::{Entry, EntryId, Listed, ObjectId, Result, Scope, Vault};

use super::{BATCH, Extent, Message, Ticket, WINDOW};

/// An entry that still does not go in after this many sendings is given up on.
const TRIES: u8 = 3;

/// How an entry is brought to a peer's notice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Manner {
    /// Sent whole, unasked.
    Push,
    /// Offered ahead of history.
    Live,
    History,
}

#[derive(Default)]
pub struct Outbox {
    /// Everything not yet settled, by `seq`.
    owed: BTreeMap<i64, Scope>,
    backlog: BTreeMap<Rank, Listed>,
    told: BTreeMap<Ticket, Told>,
    /// Entries to send whole on the live lane.
    pushes: VecDeque<Ticket>,
    /// Entries to send on the bulk lane, each after these objects.
    wanted: BTreeMap<Rank, (Ticket, Vec<ObjectId>)>,
    /// Entries that share an object are wanted before it has arrived.
    sent_objects: BTreeSet<ObjectId>,
    gone: Vec<Ticket>,
    last_ticket: Ticket,
    roster_owed: usize,
    /// A round has shown what the peer lacks.
    pub is_compared: bool,
    /// The peer believes that more history will be offered.
    promised: bool,
    preferred: Vec<Scope>,
    barriers: Vec<Barrier>,
}

/// Who is told when a barrier has been passed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Waiter {
    Caller(u64),
    Peer(u64),
}

struct Barrier {
    waiter: Waiter,
    extent: Extent,
    /// `None` until it is known what is owed.
    waiting: Option<BTreeSet<i64>>,
}

struct Told {
    entry: Listed,
    live: bool,
    tries: u8,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank(Class, Reverse<i64>, i64);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    Roster,
    Live,
    Preferred,
    History,
}

impl Outbox {
    pub fn owe(&mut self, entry: Listed, manner: Manner) {
        if self.owed.insert(entry.seq, entry.scope).is_some() {
            return;
        }
        self.roster_owed += usize::from(entry.scope == Scope::ROSTER);
        if manner == Manner::Push && self.may_tell(self.rank(&entry, true).0) {
            let ticket = self.tell(entry, true);
            self.pushes.push_back(ticket);
        } else {
            self.backlog.insert(self.rank(&entry, manner != Manner::History), entry);
        }
    }

    /// How many entries the peer has yet to settle.
    pub fn owed(&self) -> usize {
        self.owed.len()
    }

    /// The length of the queues that the peer can make grow.
    pub fn load(&self) -> usize {
        self.pushes.len() + self.gone.len() + self.barriers.len() + self.preferred.len()
    }

    pub fn prefer(&mut self, scopes: Vec<Scope>) {
        let is_raised = |rank: &Rank, scope| rank.0 == Class::History && scopes.contains(&scope);
        let raise = |Rank(_, at, seq)| Rank(Class::Preferred, at, seq);
        let raised: Vec<_> =
            self.backlog.extract_if(.., |rank, entry| is_raised(rank, entry.scope)).collect();
        self.backlog.extend(raised.into_iter().map(|(rank, entry)| (raise(rank), entry)));
        let in_scope = |rank: &Rank| self.owed.get(&rank.2).is_some_and(|&s| is_raised(rank, s));
        let raised: Vec<_> = self.wanted.extract_if(.., |rank, _| in_scope(rank)).collect();
        self.wanted.extend(raised.into_iter().map(|(rank, want)| (raise(rank), want)));
        self.preferred = scopes;
    }

    pub fn want(
        &mut self,
        vault: &Vault,
        ticket: Ticket,
        mut objects: Vec<ObjectId>,
    ) -> Result<()> {
        let Some(told) = self.told.get_mut(&ticket) else { return Ok(()) };
        told.tries += 1;
        let Told { entry, live, tries } = *told;
        if tries > TRIES {
            self.give_up(ticket);
            return Ok(());
        }
        if !objects.is_empty() {
            let needed = vault.outline(entry.id)?.map(|outline| outline.objects);
            let needed = needed.unwrap_or_default();
            objects.retain(|object| needed.binary_search(object).is_ok());
        }
        if tries > 1 {
            for object in &objects {
                self.sent_objects.remove(object);
            }
        }
        let rank = self.rank(&entry, live);
        if rank.0 <= Class::Live && objects.is_empty() {
            self.pushes.push_back(ticket);
        } else {
            self.wanted.insert(rank, (ticket, objects));
        }
        Ok(())
    }

    /// Takes the peer's last word on a ticket, and returns the entry that it named.
    pub fn settle(&mut self, ticket: Ticket) -> Option<EntryId> {
        let Told { entry, .. } = self.told.remove(&ticket)?;
        self.roster_owed -= usize::from(entry.scope == Scope::ROSTER);
        self.owed.remove(&entry.seq);
        for waiting in self.barriers.iter_mut().filter_map(|barrier| barrier.waiting.as_mut()) {
            waiting.remove(&entry.seq);
        }
        if self.told.is_empty() {
            self.sent_objects.clear();
            self.pushes = VecDeque::new();
        }
        Some(entry.id)
    }

    pub fn add_barrier(&mut self, waiter: Waiter, extent: Extent) {
        self.barriers.push(Barrier { waiter, extent, waiting: None });
    }

    /// The barriers that have been passed. While a round runs, what is owed is not yet known.
    pub fn passed(&mut self, comparing: bool) -> Vec<Waiter> {
        let Self { barriers, owed, preferred, .. } = self;
        for Barrier { extent, waiting, .. } in barriers.iter_mut().filter(|_| !comparing) {
            let within = |scope: &Scope| match extent {
                Extent::All => true,
                Extent::Roster => *scope == Scope::ROSTER,
                Extent::Preferred => *scope == Scope::ROSTER || preferred.contains(scope),
            };
            waiting.get_or_insert_with(|| {
                owed.iter().filter(|(_, scope)| within(scope)).map(|(&seq, _)| seq).collect()
            });
        }
        let is_passed = |it: &mut Barrier| it.waiting.as_ref().is_some_and(BTreeSet::is_empty);
        barriers.extract_if(.., is_passed).map(|barrier| barrier.waiter).collect()
    }

    pub fn next_live(&mut self, vault: &Vault) -> Result<Option<Message>> {
        while let Some(ticket) = self.pushes.pop_front() {
            let Some(told) = self.told.get(&ticket) else { continue };
            let (id, asked) = (told.entry.id, told.tries > 0);
            let message = match load(vault, id)? {
                Some(entry) if asked || entry.objects.is_empty() => Some(whole(ticket, &entry)),
                // The peer may have some of its objects.
                Some(_) => vault.outline(id)?.map(|outline| Message::Offers {
                    offers: vec![(ticket, outline)],
                    live: true,
                    left: 0,
                }),
                None => None,
            };
            match message {
                Some(message) => return Ok(Some(message)),
                None if asked => self.give_up(ticket),
                None => self.withdraw(ticket),
            }
        }
        if !self.gone.is_empty() {
            return Ok(Some(Message::Gone(take(&mut self.gone))));
        }
        self.next_offers(vault, true)
    }

    pub fn next_bulk(&mut self, vault: &Vault) -> Result<Option<Message>> {
        loop {
            // Offering in batches keeps the peer's requests ahead of the data.
            let next_wanted = self.wanted.first_key_value().map(|(rank, _)| rank);
            let next_offer = self.backlog.first_key_value().map(|(rank, _)| rank);
            let outranked = next_wanted.is_none_or(|wanted| next_offer.is_some_and(|o| o < wanted));
            if (outranked || self.told.len() + BATCH <= WINDOW)
                && let Some(offers) = self.next_offers(vault, false)?
            {
                return Ok(Some(offers));
            }
            let Some((rank, (ticket, mut objects))) = self.wanted.pop_first() else {
                return Ok(None);
            };
            let Some(id) = self.told.get(&ticket).map(|told| told.entry.id) else { continue };
            let unsent = from_fn(|| objects.pop()).find(|it| !self.sent_objects.contains(it));
            let message = match unsent {
                None => load(vault, id)?.map(|entry| whole(ticket, &entry)),
                Some(object) if vault.offers(id)? => vault.object(object).ok().map(|bytes| {
                    self.sent_objects.insert(object);
                    self.wanted.insert(rank, (ticket, objects));
                    Message::Object(bytes.into())
                }),
                Some(_) => None,
            };
            match message {
                Some(message) => return Ok(Some(message)),
                None => self.give_up(ticket),
            }
        }
    }

    fn next_offers(&mut self, vault: &Vault, live: bool) -> Result<Option<Message>> {
        let (mut offers, mut names) = (Vec::new(), 0);
        while names < BATCH
            && let Some((&rank, &entry)) = self.backlog.first_key_value()
            && (rank.0 <= Class::Live) == live
            && self.may_tell(rank.0)
        {
            self.backlog.remove(&rank);
            let ticket = self.tell(entry, rank.0 == Class::Live);
            match vault.outline(entry.id)? {
                Some(outline) => {
                    names += 1 + outline.objects.len();
                    offers.push((ticket, outline));
                }
                None => self.withdraw(ticket),
            }
        }
        let left = u32::try_from(self.backlog.len()).unwrap_or(u32::MAX);
        if offers.is_empty() && (live || left > 0 || !self.promised) {
            return Ok(None);
        }
        if !live {
            self.promised = left > 0;
        }
        Ok(Some(Message::Offers { offers, live, left }))
    }

    /// Work waits until the peer has the roster on disk, or it might hold the only copy and lack the key.
    /// Each class may go past the window of those below it, so that they never block it.
    fn may_tell(&self, class: Class) -> bool {
        let windows = match class {
            Class::History => 1,
            Class::Preferred => 2,
            Class::Live | Class::Roster => 3,
        };
        let has_roster = self.is_compared && self.roster_owed == 0;
        (has_roster || class == Class::Roster) && self.told.len() < windows * WINDOW
    }

    fn rank(&self, entry: &Listed, live: bool) -> Rank {
        let class = match entry.scope {
            Scope::ROSTER => Class::Roster,
            _ if live => Class::Live,
            scope if self.preferred.contains(&scope) => Class::Preferred,
            _ => Class::History,
        };
        Rank(class, Reverse(entry.at), entry.seq)
    }

    fn tell(&mut self, entry: Listed, live: bool) -> Ticket {
        self.last_ticket += 1;
        self.told.insert(self.last_ticket, Told { entry, live, tries: 0 });
        self.last_ticket
    }

    /// Drops an entry that the peer is waiting for.
    fn give_up(&mut self, ticket: Ticket) {
        self.gone.push(ticket);
        self.withdraw(ticket);
    }

    /// Drops an entry. A later one may stand for it, so barriers wait for all that is owed by now.
    fn withdraw(&mut self, ticket: Ticket) {
        self.settle(ticket);
        self.barriers.iter_mut().for_each(|barrier| barrier.waiting = None);
    }
}

/// An entry that may be sent and can be read, noted as sent.
fn load(vault: &Vault, id: EntryId) -> Result<Option<Entry>> {
    let entry = if vault.offers(id)? { vault.entry(id).ok() } else { None };
    entry.map(|entry| vault.mark_sent(&entry).map(|()| entry)).transpose()
}

fn whole(ticket: Ticket, entry: &Entry) -> Message {
    Message::Entry(ticket, entry.bytes().to_vec().into())
}
