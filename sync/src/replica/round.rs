//! Finding what a peer lacks, with negentropy, at a cost that follows the difference.
//!
//! Each side runs its own rounds. The set is listed when a round starts and dropped when it ends.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use negentropy::{Bound, Id, Item, Negentropy, NegentropyStorageBase};
use pan_vault::{Listed, Vault};

use super::{Fault, Message};

const FRAME: u64 = 256 << 10;

/// The offered entries at one moment, in negentropy's order.
pub struct Snapshot {
    entries: Vec<Listed>,
    /// Every entry up to this `seq` was on disk.
    flushed: i64,
}

/// The rounds of one connection, in both directions.
#[derive(Default)]
pub struct Rounds {
    /// Another round must start, because the last one began too early to know.
    pub due: bool,
    ours: Option<(Arc<Snapshot>, HashSet<Id>)>,
    theirs: Option<Arc<Snapshot>>,
    outgoing: VecDeque<Message>,
}

/// The end of a round.
pub struct Outcome {
    snapshot: Arc<Snapshot>,
    lacking: HashSet<Id>,
}

impl Snapshot {
    pub fn of(vault: &Vault) -> pan_vault::Result<Self> {
        let flushed = vault.flushed();
        let mut entries = vault.listing()?;
        entries.sort_unstable_by_key(item);
        Ok(Self { entries, flushed })
    }

    /// Leaves out what a power cut could still take.
    pub fn on_disk(self: Arc<Self>) -> Arc<Self> {
        let flushed = self.flushed;
        if self.entries.iter().all(|entry| entry.seq <= flushed) {
            return self;
        }
        let entries = self.entries.iter().filter(|entry| entry.seq <= flushed).copied().collect();
        Arc::new(Self { entries, flushed })
    }
}

impl Rounds {
    pub fn is_running(&self) -> bool {
        self.ours.is_some()
    }

    pub fn start(&mut self, snapshot: Arc<Snapshot>) -> Result<(), Fault> {
        let ranges = Negentropy::borrowed(&*snapshot, FRAME)?.initiate()?;
        self.outgoing.push_back(Message::Compare(ranges.into()));
        (self.due, self.ours) = (false, Some((snapshot, HashSet::new())));
        Ok(())
    }

    /// Answers the peer's ranges; the first of a round comes with the set to compare them to.
    pub fn answer(&mut self, first: Option<Arc<Snapshot>>, ranges: &[u8]) -> Result<(), Fault> {
        self.theirs = first.or(self.theirs.take());
        let waiting = self.outgoing.iter().any(|message| matches!(message, Message::Ranges(_)));
        let snapshot = self.theirs.as_deref().filter(|_| !waiting).ok_or(OUT_OF_TURN)?;
        let ranges = Negentropy::borrowed(snapshot, FRAME)?.reconcile(ranges)?;
        self.outgoing.push_back(Message::Ranges(ranges.into()));
        Ok(())
    }

    pub fn answered(&mut self, ranges: &[u8]) -> Result<Option<Outcome>, Fault> {
        let unsent = self.outgoing.iter().any(|message| !matches!(message, Message::Ranges(_)));
        let (snapshot, mut lacking) = self.ours.take().filter(|_| !unsent).ok_or(OUT_OF_TURN)?;
        let mut negentropy = Negentropy::borrowed(&*snapshot, FRAME)?;
        negentropy.set_initiator();
        let mut only_ours = Vec::new();
        let next = negentropy.reconcile_with_ids(ranges, &mut only_ours, &mut Vec::new())?;
        lacking.extend(only_ours);
        let Some(next) = next else {
            self.outgoing.push_back(Message::Compared);
            return Ok(Some(Outcome { snapshot, lacking }));
        };
        self.outgoing.push_back(Message::Narrow(next.into()));
        self.ours = Some((snapshot, lacking));
        Ok(None)
    }

    pub fn end_theirs(&mut self) {
        self.theirs = None;
    }

    pub fn next_message(&mut self) -> Option<Message> {
        self.outgoing.pop_front()
    }
}

impl Outcome {
    /// Each entry that was compared, and whether the peer has it on disk.
    pub fn entries(&self) -> impl Iterator<Item = (&Listed, bool)> {
        self.snapshot.entries.iter().map(|entry| (entry, !self.lacking.contains(&item(entry).id)))
    }
}

const OUT_OF_TURN: Fault = Fault::Protocol("it compared out of turn");

impl From<negentropy::Error> for Fault {
    fn from(_: negentropy::Error) -> Self {
        Self::Protocol("its ranges are malformed")
    }
}

fn item(entry: &Listed) -> Item {
    Item::with_timestamp_and_id(entry.at.max(0) as u64, Id::from_byte_array(entry.id.0))
}

impl NegentropyStorageBase for Snapshot {
    fn size(&self) -> Result<usize, negentropy::Error> {
        Ok(self.entries.len())
    }

    fn get_item(&self, at: usize) -> Result<Option<Item>, negentropy::Error> {
        Ok(self.entries.get(at).map(item))
    }

    fn iterate(
        &self,
        begin: usize,
        end: usize,
        visit: &mut dyn FnMut(Item, usize) -> Result<bool, negentropy::Error>,
    ) -> Result<(), negentropy::Error> {
        let entries = self.entries.get(begin..end).ok_or(negentropy::Error::BadRange)?;
        for (entry, at) in entries.iter().zip(begin..) {
            if !visit(item(entry), at)? {
                break;
            }
        }
        Ok(())
    }

    fn find_lower_bound(&self, first: usize, last: usize, bound: &Bound) -> usize {
        let entries = self.entries.get(first..last).unwrap_or_default();
        first + entries.partition_point(|entry| item(entry) < bound.item)
    }
}
