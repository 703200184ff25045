//! Pull requests: linking them to conversations, and keeping their states current.
//!
//! The rules are in [`pan_model::pulls`]. Links and states are decisions in a conversation's own
//! catalog, so they go wherever it goes and nowhere else. Only what happens on this machine
//! leads to a sweep.

mod adopting;
mod created;
mod issues;
mod linking;
mod subjects;
mod sweeping;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use pan_index::Row;
use pan_model::api::PullState;
use pan_model::pulls::{FIRST_SWEEP, Memory, RECENT, Repository};
use pan_model::{ConversationId, Position};
use parking_lot::Mutex;

use crate::agenda::Agenda;
use crate::error::Result;
use crate::node::{Node, now};

/// An agent's lines come in bursts, which are looked through together.
const GATHER: Duration = Duration::from_millis(500);

pub struct Pulls {
    jobs: Agenda<Job>,
    /// Where each conversation that has grown ended before.
    grown: Mutex<HashMap<ConversationId, Position>>,
    /// Held through a sweep.
    memory: Mutex<Memory>,
    no_sweep_before: Mutex<Instant>,
    /// Held from reading a conversation's links until they are changed.
    changing: Mutex<()>,
    /// Held from reading what a conversation has adopted until it is written.
    adopting: Mutex<()>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Job {
    /// Look for pull requests that agents have opened.
    Scan,
    /// Read the state of a new link.
    Read(ConversationId),
    Sweep,
}

impl Default for Pulls {
    fn default() -> Self {
        Self {
            jobs: Agenda::default(),
            grown: Mutex::default(),
            memory: Mutex::default(),
            no_sweep_before: Mutex::new(Instant::now() + span(FIRST_SWEEP)),
            changing: Mutex::default(),
            adopting: Mutex::default(),
        }
    }
}

impl Node {
    /// Takes in that a conversation has changed, and where it ended before.
    pub fn follow_pulls(&self, row: &Row, before: Position) {
        if row.tip != before && self.could_be_linked(row) {
            self.pulls.grown.lock().entry(row.id).or_insert(before);
            self.pulls.jobs.within(GATHER, Job::Scan);
            self.sweep_soon();
        }
    }

    fn sweep_soon(&self) {
        let due = *self.pulls.no_sweep_before.lock();
        self.pulls.jobs.within(due.saturating_duration_since(Instant::now()), Job::Sweep);
    }

    /// Whether a conversation is this machine's, recent, and in a repository that could be on a forge.
    fn could_be_linked(&self, row: &Row) -> bool {
        let checkouts = &row.owner.record.checkouts;
        row.owner.machine == self.vault.machine()
            && (now().saturating_sub(row.updated_at) < RECENT
                || self.presence.holder(row.id).is_some())
            && checkouts.iter().any(|checkout| Repository::of(&checkout.project).is_some())
    }

    /// The conversations that have a link whose state can change, or could get one.
    fn pull_rows(&self) -> Result<Vec<Row>> {
        let (mut rows, recent) = self.index.read(|view| {
            Ok::<_, pan_index::Error>((view.linked()?, view.updated_since(now() - RECENT)?))
        })?;
        rows.retain(has_unsettled_link);
        let is_more = |row: &Row| !has_unsettled_link(row) && self.could_be_linked(row);
        rows.extend(recent.into_iter().filter(is_more));
        Ok(rows)
    }
}

pub fn work(node: &Arc<Node>) {
    let report = |node: &Node, outcome| {
        node.report("pulls", "Pull requests are not being followed.", outcome);
    };
    node.indexer.wait_for_review();
    let resume = |rows: Vec<Row>| {
        if !rows.is_empty() {
            node.sweep_soon();
        }
    };
    report(node, node.pull_rows().map(resume));
    loop {
        let (job, own) = (node.pulls.jobs.next(), node.clone());
        // A slow forge must not hold up links, which need none.
        match job {
            Job::Scan => report(node, node.link_created()),
            Job::Read(id) => {
                _ = node.runtime.spawn_blocking(move || report(&own, own.read_new(id)))
            }
            Job::Sweep => _ = node.runtime.spawn_blocking(move || report(&own, own.sweep())),
        }
    }
}

fn has_unsettled_link(row: &Row) -> bool {
    let mut pulls = row.decisions.pulls.iter().map(|link| &link.pull);
    pulls.any(|pull| !pull.unlinked && pull.state() != Some(PullState::Merged))
}

fn span(millis: i64) -> Duration {
    Duration::from_millis(millis.unsigned_abs())
}
