//! Taking a supervised turn's checkpoints while its conversation stands still, but not for long.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::{Duration, Instant};

use pan_index::Row;
use pan_model::{ConversationId, Record, TurnMark};
use pan_supervise::Edge;
use parking_lot::{Condvar, Mutex};

use super::turns::{Signal, Timing};
use crate::config;
use crate::error::Result;
use crate::node::Node;
use crate::upkeep::Chore;

/// How long a reader waits for a checkpoint that is still being stored.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Edges {
    /// Each conversation's latest checkpoint, while it is being taken.
    taking: Mutex<HashMap<ConversationId, Arc<Taking>>>,
    /// Held from counting a scope's marks until the next is indexed.
    marking: Mutex<()>,
    /// The checkouts that are being reverted, in which no turn begins.
    reverting: Mutex<Vec<PathBuf>>,
    reverted: Condvar,
}

impl Edges {
    /// Does work during which no supervised turn begins in these checkouts. One such may run at a time.
    pub fn holding_turns<T>(&self, roots: Vec<PathBuf>, work: impl FnOnce() -> T) -> T {
        *self.reverting.lock() = roots;
        let outcome = work();
        self.reverting.lock().clear();
        self.reverted.notify_all();
        outcome
    }
}

#[derive(Default)]
struct Taking {
    /// The agent has been given another prompt.
    is_overtaken: AtomicBool,
    is_done: Mutex<bool>,
    done: Condvar,
}

/// A conversation's wish for a snapshot of one checkout.
pub struct Cue<'a> {
    edge: Edge,
    prompts: u32,
    /// Takes a message only while the conversation is waiting.
    waiter: SyncSender<()>,
    taking: &'a Taking,
}

impl Cue<'_> {
    /// Lets the conversation go on. Call it the moment that the scan is over.
    pub fn scanned(self) -> Signal {
        let timing = match self.waiter.send(()) {
            Ok(()) => Timing::InTime,
            Err(_) if self.edge == Edge::Before => Timing::Missed,
            Err(_) if self.taking.is_overtaken.load(Ordering::SeqCst) => Timing::Missed,
            Err(_) => Timing::Late,
        };
        Signal { edge: self.edge, prompts: self.prompts, timing }
    }
}

impl Node {
    /// Snapshots a conversation's checkouts at an edge of its turn, and returns once they have been
    /// read or the time for that is up.
    pub fn checkpoint(self: &Arc<Self>, row: &Row, edge: Edge) {
        let edges = &self.code.edges;
        if edge == Edge::Before {
            let is_held = |roots: &mut Vec<PathBuf>| roots.iter().any(|root| row.works_in(root));
            edges.reverted.wait_while(&mut edges.reverting.lock(), is_held);
        }
        let deadline =
            Instant::now() + config::agents(&self.home).unwrap_or_default().checkpoint_wait();
        let taking = Arc::new(Taking::default());
        let earlier = edges.taking.lock().insert(row.id, taking.clone());
        let (waiter, scans) = sync_channel(0);
        let (node, row, first) = (self.clone(), row.clone(), earlier.clone());
        let (id, prompts) = (row.id, row.turns);
        self.runtime.spawn_blocking(move || {
            first.iter().for_each(|first| first.wait());
            let roots = node.report("recent", "Code is not being saved.", node.checkouts_now(&row));
            let cue = |root| (root, Cue { edge, prompts, waiter: waiter.clone(), taking: &taking });
            let cues: Vec<_> = roots.into_iter().flatten().map(cue).collect();
            drop(waiter);
            std::thread::scope(|scope| {
                for (root, cue) in cues {
                    let node = &node;
                    scope.spawn(move || node.snapshot(&root, Some(id), Some(cue)));
                }
            });
            node.code.edges.taking.lock().retain(|_, other| !Arc::ptr_eq(other, &taking));
            *taking.is_done.lock() = true;
            taking.done.notify_all();
            node.schedule(Chore::Shrink);
        });
        let left = || deadline.checked_duration_since(Instant::now());
        while left().is_some_and(|left| scans.recv_timeout(left).is_ok()) {}
        if let Some(earlier) = earlier.filter(|_| edge == Edge::Before) {
            earlier.is_overtaken.store(true, Ordering::SeqCst);
        }
    }

    /// Waits for a conversation's last checkpoint to be in the index.
    pub fn wait_for_checkpoint(&self, id: ConversationId) {
        let taking = self.code.edges.taking.lock().get(&id).cloned();
        taking.iter().for_each(|taking| taking.wait());
    }

    /// Records a mark after all the others of its conversation.
    pub fn mark_turn(&self, row: &Row, mark: TurnMark) -> Result<()> {
        let _in_order = self.code.edges.marking.lock();
        let count = self.index.read(|view| view.next_turn_mark(row.scope))?;
        self.record(row.scope, &[Record::Turn(TurnMark { count, ..mark })], &[])?;
        self.indexer.settle_scope(row.scope);
        self.schedule(Chore::Repack(row.scope));
        Ok(())
    }
}

impl Taking {
    fn wait(&self) {
        self.done.wait_while_for(&mut self.is_done.lock(), |is_done| !*is_done, PATIENCE);
    }
}
