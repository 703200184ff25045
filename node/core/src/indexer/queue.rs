//! The entries that wait for the index, newest first.
//!
//! The writer takes new work at once. A backlog it takes as fast as the reader gets it ready, so
//! that has the reader's low priority while nothing of low priority holds the index.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::{Duration, Instant};

use pan_index::ReadAhead;
use pan_vault::{EntryId, Scope, Summary};
use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::error::Error;
use crate::node::now;

// One transaction takes in at most this much, so that a live append never waits long behind it.
const BATCH_ENTRIES: usize = 64;
const BATCH_BYTES: u64 = 512 << 10;
const BATCHES_AHEAD: usize = 3;
/// An entry is new work for this many milliseconds.
const NEW: i64 = 60_000;
/// How long the writer waits for a reader that gets no turn.
const PATIENCE: Duration = Duration::from_millis(250);
/// While nobody listens or waits, an idle worker lets entries gather this long: an agent's lines come in
/// bursts, and sending them to peers is more urgent.
const GATHER: Duration = Duration::from_millis(3);
/// Entries that come faster than this many bytes a second are a flood: an import or a transfer that
/// only the processor holds back. The reader waits for it to end, so that they are safe the sooner.
const FLOOD_RATE: f64 = 16e6;
/// How far they must be ahead of that rate. They count as at most twice as far.
const FLOOD_LEAD: Duration = Duration::from_millis(150);
/// Fewer entries are no backlog, and not worth a progress bar.
const MANY: usize = 16;

/// Orders entries, the most urgent last.
type Rank = (i64, Reverse<i64>);
/// Stands for the time of an entry that a caller waits for.
const URGENT: i64 = i64::MAX;

pub struct Indexer {
    queue: Mutex<Queue>,
    changed: Condvar,
    /// There may be something to read ahead.
    unread: Condvar,
}

#[derive(Default)]
struct Queue {
    waiting: BTreeMap<Rank, Summary>,
    /// The next entries that the reader is done with, also those that it could not open.
    read: HashMap<EntryId, Option<ReadAhead>>,
    /// When the entries so far would have arrived at the rate of a flood.
    ebb: Option<Instant>,
    /// How many callers wait for the whole queue.
    settlers: u32,
    /// How many entries of each scope are waiting or being taken in.
    unfinished: HashMap<Scope, u32>,
    /// How many comparisons of the whole index with the vault were asked for, and how many of those are done.
    reviews: (u64, u64),
    damaged: bool,
    done: u32,
}

pub(super) enum Task {
    Review { number: u64, damaged: bool },
    Apply(Vec<Summary>, Vec<ReadAhead>),
}

impl Default for Indexer {
    fn default() -> Self {
        Self {
            queue: Mutex::new(Queue { reviews: (1, 0), ..Queue::default() }),
            changed: Condvar::new(),
            unread: Condvar::new(),
        }
    }
}

impl Indexer {
    pub fn add(&self, entry: Summary) {
        let mut queue = self.queue.lock();
        if queue.waiting.insert((entry.at, Reverse(entry.seq)), entry).is_none() {
            *queue.unfinished.entry(entry.scope).or_default() += 1;
        }
        let now = Instant::now();
        let share = Duration::from_secs_f64(entry.size as f64 / FLOOD_RATE);
        queue.ebb = Some((queue.ebb.unwrap_or(now).max(now) + share).min(now + 2 * FLOOD_LEAD));
        if queue.has_several_batches() {
            self.unread.notify_one();
        }
        self.changed.notify_all();
    }

    /// Has the whole index compared with the vault.
    pub fn review(&self) {
        self.queue.lock().reviews.0 += 1;
        self.changed.notify_all();
    }

    /// Has the index rebuilt if it is to blame for an error.
    pub fn notice(&self, error: &Error) {
        if matches!(error, Error::Index(error) if error.is_damage()) {
            self.rebuild();
        }
    }

    /// Has the index thrown away, and computed again.
    pub fn rebuild(&self) {
        self.queue.lock().damaged = true;
        self.review();
    }

    /// Waits until the index holds nothing that the vault has lost.
    pub fn wait_for_review(&self) {
        self.changed.wait_while(&mut self.queue.lock(), |queue| queue.is_reviewing());
    }

    /// Waits until the index has all that the vault has.
    pub fn settle(&self) {
        let mut queue = self.queue.lock();
        queue.settlers += 1;
        self.changed.notify_all();
        self.changed
            .wait_while(&mut queue, |queue| queue.is_reviewing() || !queue.unfinished.is_empty());
        queue.settlers -= 1;
    }

    /// Waits until the index has all that the vault has of one scope, which goes first.
    pub fn settle_scope(&self, scope: Scope) {
        self.wait_for_review();
        let mut queue = self.queue.lock();
        if queue.unfinished.contains_key(&scope) {
            let urgent: Vec<_> =
                queue.waiting.extract_if(.., |_, entry| entry.scope == scope).collect();
            for ((_, seq), entry) in urgent {
                if queue.waiting.insert((URGENT, seq), entry).is_some() {
                    queue.finish(scope);
                }
            }
            self.changed.notify_all();
        }
        self.changed.wait_while(&mut queue, |queue| queue.unfinished.contains_key(&scope));
    }

    /// How many entries of the present run of work are done, and how many there are.
    pub fn progress(&self) -> Option<(u32, u32)> {
        let queue = self.queue.lock();
        let total = queue.done + queue.unfinished.values().sum::<u32>();
        (total as usize >= MANY).then_some((queue.done, total))
    }

    /// Waits for an entry that is soon to be taken in, and keeps what `read` makes of it.
    pub(super) fn read_next(&self, read: impl FnOnce(&Summary) -> Option<ReadAhead>) {
        let mut queue = self.queue.lock();
        if queue.ebb.is_some_and(|ebb| ebb > Instant::now() + FLOOD_LEAD) {
            drop(queue);
            return std::thread::sleep(FLOOD_LEAD / 3);
        }
        let Some((rank, entry)) = queue.next_unread() else { return self.unread.wait(&mut queue) };
        let ahead = MutexGuard::unlocked(&mut queue, || read(&entry));
        if queue.waiting.contains_key(&rank) {
            queue.read.insert(entry.id, ahead);
            self.changed.notify_all();
        }
    }

    pub(super) fn next(&self, may_gather: impl FnOnce() -> bool) -> Task {
        let mut queue = self.queue.lock();
        let was_idle = queue.waiting.is_empty();
        self.changed
            .wait_while(&mut queue, |queue| !queue.is_reviewing() && queue.waiting.is_empty());
        self.changed.wait_while_for(&mut queue, |queue| queue.awaits_reader(), PATIENCE);
        if queue.is_reviewing() {
            return Task::Review {
                number: queue.reviews.0,
                damaged: std::mem::take(&mut queue.damaged),
            };
        }
        if was_idle && may_gather() {
            self.changed.wait_while_for(&mut queue, |queue| !queue.is_awaited(), GATHER);
        }
        let ranks = queue.batch();
        let mut batch = Vec::from_iter(ranks.iter().filter_map(|rank| queue.waiting.remove(rank)));
        let ahead = batch.iter().filter_map(|entry| queue.read.remove(&entry.id)?).collect();
        batch.sort_by_key(|entry| entry.seq);
        if !queue.waiting.is_empty() {
            self.unread.notify_one();
        }
        Task::Apply(batch, ahead)
    }

    pub(super) fn finish(&self, task: &Task) {
        let mut queue = self.queue.lock();
        match task {
            Task::Review { number, .. } => queue.reviews.1 = *number,
            Task::Apply(batch, _) => batch.iter().for_each(|entry| queue.finish(entry.scope)),
        }
        if queue.unfinished.is_empty() {
            queue.done = 0;
            queue.unfinished.shrink_to(64);
            queue.read = HashMap::new();
        }
        self.changed.notify_all();
    }
}

impl Queue {
    fn is_reviewing(&self) -> bool {
        self.reviews.0 > self.reviews.1
    }

    fn is_awaited(&self) -> bool {
        self.settlers > 0 || self.waiting.last_key_value().is_some_and(|(&(at, _), _)| at == URGENT)
    }

    /// The most urgent entries, as many as fill this many batches, and at least one for each.
    fn first(&self, batches: usize) -> impl Iterator<Item = (&Rank, &Summary)> {
        let (mut count, mut bytes) = (0, 0);
        self.waiting.iter().rev().take(batches * BATCH_ENTRIES).take_while(move |(_, entry)| {
            (count, bytes) = (count + 1, bytes + entry.size);
            count <= batches || bytes <= batches as u64 * BATCH_BYTES
        })
    }

    /// What the writer takes next. New work goes without the old, which would hold it up.
    fn batch(&self) -> Vec<Rank> {
        let (mut ranks, since) =
            (Vec::from_iter(self.first(1).map(|(&rank, _)| rank)), now() - NEW);
        if ranks.first().is_some_and(|&(at, _)| at >= since) {
            ranks.retain(|&(at, _)| at >= since);
        }
        ranks
    }

    fn has_several_batches(&self) -> bool {
        self.waiting.len() >= MANY || self.first(1).count() < self.waiting.len()
    }

    fn awaits_reader(&self) -> bool {
        let is_old = self.waiting.last_key_value().is_some_and(|(&(at, _), _)| at < now() - NEW);
        let may_wait = is_old && self.waiting.len() >= MANY && self.settlers == 0;
        may_wait
            && !self.is_reviewing()
            && self.first(1).any(|(_, it)| !self.read.contains_key(&it.id))
    }

    fn next_unread(&mut self) -> Option<(Rank, Summary)> {
        let near: HashSet<_> = self.first(BATCHES_AHEAD).map(|(_, entry)| entry.id).collect();
        self.read.retain(|id, _| near.contains(id));
        let unread = self.first(BATCHES_AHEAD).find(|(_, it)| !self.read.contains_key(&it.id));
        let is_worth_it = self.has_several_batches() || !self.read.is_empty();
        unread.filter(|_| is_worth_it).map(|(&rank, &entry)| (rank, entry))
    }

    fn finish(&mut self, scope: Scope) {
        self.done += 1;
        if let Some(left) = self.unfinished.remove(&scope).filter(|&left| left > 1) {
            self.unfinished.insert(scope, left - 1);
        }
    }
}
