//! The worker that takes the vault's entries into the index, newest first, and announces what changed.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use pan_index::Touched;
use pan_model::api::Event;
use pan_vault::{Scope, Summary};
use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::error::{Error, Result};
use crate::node::Node;
use crate::upkeep::Chore;

// One transaction takes in at most this much, so that a live append never waits long behind it.
const BATCH_ENTRIES: usize = 64;
const BATCH_BYTES: u64 = 512 << 10;
/// A conversation that grew by no more than this has its new items sent along with the news.
const PUSHED_BYTES: u64 = 64 << 10;
/// While no client listens, an idle worker lets entries gather this long: an agent's lines come in
/// bursts, and sending them to peers is more urgent.
const GATHER: Duration = Duration::from_millis(3);
/// A shorter run of work is not worth a progress bar.
const WORTH_SHOWING: u32 = 16;

pub struct Indexer {
    queue: Mutex<Queue>,
    changed: Condvar,
}

#[derive(Default)]
struct Queue {
    waiting: BTreeMap<(i64, Reverse<i64>), Summary>,
    /// How many entries of each scope are waiting or being taken in.
    unfinished: HashMap<Scope, u32>,
    /// How many comparisons of the whole index with the vault were asked for, and how many of those are done.
    reviews: (u64, u64),
    damaged: bool,
    done: u32,
}

enum Task {
    Review { number: u64, damaged: bool },
    Apply(Vec<Summary>),
}

impl Default for Indexer {
    fn default() -> Self {
        Self {
            queue: Mutex::new(Queue { reviews: (1, 0), ..Queue::default() }),
            changed: Condvar::new(),
        }
    }
}

impl Indexer {
    pub fn add(&self, entry: Summary) {
        let mut queue = self.queue.lock();
        if queue.waiting.insert((entry.at, Reverse(entry.seq)), entry).is_none() {
            *queue.unfinished.entry(entry.scope).or_default() += 1;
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
            self.queue.lock().damaged = true;
            self.review();
        }
    }

    /// Waits until the index holds nothing that the vault has lost.
    pub fn wait_for_review(&self) {
        self.changed.wait_while(&mut self.queue.lock(), |queue| queue.is_reviewing());
    }

    /// Waits until the index has all that the vault has.
    pub fn settle(&self) {
        self.changed.wait_while(&mut self.queue.lock(), |queue| {
            queue.is_reviewing() || !queue.unfinished.is_empty()
        });
    }

    /// Waits until the index has all that the vault has of one scope, which goes first.
    pub fn settle_scope(&self, scope: Scope) {
        self.wait_for_review();
        let mut queue = self.queue.lock();
        if queue.unfinished.contains_key(&scope) {
            let urgent: Vec<_> =
                queue.waiting.extract_if(.., |_, entry| entry.scope == scope).collect();
            for ((_, seq), entry) in urgent {
                if queue.waiting.insert((i64::MAX, seq), entry).is_some() {
                    queue.finish(scope);
                }
            }
        }
        self.changed.wait_while(&mut queue, |queue| queue.unfinished.contains_key(&scope));
    }

    /// How many entries of the present run of work are done, and how many there are.
    pub fn progress(&self) -> Option<(u32, u32)> {
        let queue = self.queue.lock();
        let total = queue.done + queue.unfinished.values().sum::<u32>();
        (total >= WORTH_SHOWING).then_some((queue.done, total))
    }

    fn next(&self, may_gather: impl FnOnce() -> bool) -> Task {
        let mut queue = self.queue.lock();
        let was_idle = queue.waiting.is_empty();
        self.changed
            .wait_while(&mut queue, |queue| !queue.is_reviewing() && queue.waiting.is_empty());
        if queue.is_reviewing() {
            return Task::Review {
                number: queue.reviews.0,
                damaged: std::mem::take(&mut queue.damaged),
            };
        }
        if was_idle && may_gather() {
            MutexGuard::unlocked(&mut queue, || std::thread::sleep(GATHER));
        }
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while let Some(next) = queue.waiting.last_entry() {
            bytes += next.get().size;
            if !batch.is_empty() && (batch.len() == BATCH_ENTRIES || bytes > BATCH_BYTES) {
                break;
            }
            batch.push(next.remove());
        }
        batch.sort_by_key(|entry| entry.seq);
        Task::Apply(batch)
    }

    fn finish(&self, task: &Task) {
        let mut queue = self.queue.lock();
        match task {
            Task::Review { number, .. } => queue.reviews.1 = *number,
            Task::Apply(batch) => batch.iter().for_each(|entry| queue.finish(entry.scope)),
        }
        if queue.unfinished.is_empty() {
            queue.done = 0;
            queue.unfinished.shrink_to(64);
        }
        self.changed.notify_all();
    }
}

impl Queue {
    fn is_reviewing(&self) -> bool {
        self.reviews.0 > self.reviews.1
    }

    fn finish(&mut self, scope: Scope) {
        self.done += 1;
        if let Some(left) = self.unfinished.remove(&scope).filter(|&left| left > 1) {
            self.unfinished.insert(scope, left - 1);
        }
    }
}

pub fn work(node: &Arc<Node>) {
    let mut is_behind = false;
    loop {
        let task = node.indexer.next(|| node.news.events.receiver_count() == 0);
        let outcome = match &task {
            Task::Review { damaged, .. } => review(node, *damaged),
            Task::Apply(batch) => node
                .index
                .apply(batch)
                .map_err(Error::from)
                .and_then(|touched| spread(node, touched)),
        };
        let failed = node.report("index", "The index is behind the vault.", outcome).is_none();
        // What failed, as on a full disk, is found again once something succeeds.
        if std::mem::replace(&mut is_behind, failed) && !failed {
            node.indexer.review();
        }
        node.indexer.finish(&task);
        [Chore::Status, Chore::Retire].into_iter().for_each(|chore| node.schedule(chore));
    }
}

fn review(node: &Node, damaged: bool) -> Result<()> {
    if node.is_keeper() {
        return Ok(());
    }
    if damaged {
        node.index.clear()?;
    }
    let (outstanding, thrown_out) = node.index.outstanding()?;
    outstanding.into_iter().for_each(|entry| node.indexer.add(entry));
    if damaged || thrown_out {
        node.schedule(Chore::Relist);
    }
    node.index.fragmented()?.into_iter().for_each(|scope| node.schedule(Chore::Repack(scope)));
    spread(node, node.index.retry_waiting()?)
}

/// Passes changed conversations on to all that follows them.
fn spread(node: &Node, touched: Vec<Touched>) -> Result<()> {
    let mut rows = Vec::new();
    for Touched { rows: now, before, changed, .. } in touched {
        if changed.deleted {
            node.schedule(Chore::Erase);
        }
        if changed.preferences {
            node.announce(|| Ok(Some(Event::Preferences(node.preferences()?.into()))))?;
        }
        for row in now.iter().filter(|_| changed.asides) {
            node.announce(|| Ok(Some(Event::Asides(row.id))))?;
        }
        for &(id, tip) in &before {
            match now.iter().find(|row| row.id == id) {
                None => node.schedule(Chore::Relist),
                Some(row) if (tip.len + 1..=tip.len + PUSHED_BYTES).contains(&row.tip.len) => node
                    .announce(|| {
                        let since = node
                            .index
                            .read(|view| view.items_since(row, tip))?
                            .filter(|(_, items)| !items.is_empty());
                        Ok(since.map(|(after, items)| Event::Items {
                            conversation: id,
                            after,
                            items,
                        }))
                    })?,
                Some(_) => {}
            }
        }
        for row in &now {
            let was = before.iter().find(|(id, _)| *id == row.id);
            node.follow_pulls(row, was.map_or(pan_model::Position::ORIGIN, |&(_, tip)| tip));
        }
        now.iter().try_for_each(|row| node.follow_unattended(row))?;
        node.follow_supervised(&now)?;
        rows.extend(now);
    }
    node.announce_rows(rows.clone())?;
    for row in &rows {
        node.follow_code(row);
        node.follow_presence(row);
    }
    Ok(())
}
