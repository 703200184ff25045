//! The thread that makes one store's passes, and decides when the next is due.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use pan_model::api::StoreStatus;
use pan_sync::store::{self, Contents, Store};
use pan_vault::{EntryId, Holder};
use parking_lot::{Condvar, Mutex};

use super::Known;
use super::watch::Watch;
use crate::error::Error;
use crate::node::Node;
use crate::upkeep::Chore;

/// How often a store is listed that cannot tell of its changes.
const POLL: Duration = Duration::from_secs(60);
/// The first wait after a failure, which doubles up to [`POLL`].
const RETRY: Duration = Duration::from_secs(2);
/// A failure that takes this long is a server that does not answer.
const SLOW: Duration = Duration::from_secs(10);
/// How long after new work the waste that it made is looked for. By then it has been repacked.
const SWEEP: Duration = Duration::from_secs(600);
/// Lets the files that arrive together be read together.
const SETTLE: Duration = Duration::from_millis(300);

pub struct Tender {
    pub known: Known,
    pub holder: Holder,
    state: Mutex<State>,
    changed: Condvar,
}

/// Why a pass is wanted. Every pass lists, reads and writes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wish {
    Look,
    Send,
    Reconsider,
    Sweep,
    Verify,
}

/// How far a pass has come. One that failed has come all the way.
#[derive(Clone, Copy)]
pub enum Stage {
    Listed,
    Read,
    Done,
}

#[derive(Default)]
struct State {
    due: Option<Instant>,
    sweep_due: Option<Instant>,
    wishes: BTreeSet<Wish>,
    /// The last ticket given out, and for each stage the last that a pass has brought there.
    asked: u64,
    passed: [u64; 3],
    /// The last ticket that was given for something to send.
    owed: u64,
    taken: u64,
    /// The entries of the vault that the next verifying pass is to repair.
    damaged: Vec<EntryId>,
    contents: Contents,
    synced_at: Option<Timestamp>,
    error: Option<String>,
    is_stopped: bool,
    thread: Option<JoinHandle<()>>,
}

impl Tender {
    pub fn start(node: Arc<Node>, known: Known) -> std::io::Result<Arc<Self>> {
        let holder = known.location.holder();
        let tender =
            Arc::new(Self { known, holder, state: Mutex::default(), changed: Condvar::new() });
        let own = tender.clone();
        let thread = thread::Builder::new().name("store".into()).spawn(move || own.work(&node))?;
        tender.state.lock().thread = Some(thread);
        Ok(tender)
    }

    /// Has a pass start within `delay`, and gives its ticket.
    pub fn ask(&self, delay: Duration, wish: Wish) -> u64 {
        let mut state = self.state.lock();
        let is_own =
            state.thread.as_ref().is_some_and(|it| it.thread().id() == thread::current().id());
        // What a pass adds to the vault is seen to by that pass.
        if is_own && wish == Wish::Send {
            return state.asked;
        }
        state.asked += 1;
        state.wishes.insert(wish);
        if wish == Wish::Send {
            state.owed = state.asked;
        }
        // New work does not hasten the next try at a store that fails.
        let is_backing_off = state.error.is_some() && wish != Wish::Look && !delay.is_zero();
        let due = Instant::now() + delay;
        if state.due.is_none_or(|before| due < before && !is_backing_off) {
            state.due = Some(due);
            self.changed.notify_all();
        }
        state.asked
    }

    /// Has the next verifying pass repair these.
    pub fn entrust(&self, damaged: &[EntryId]) {
        self.state.lock().damaged.extend(damaged);
    }

    /// Waits for a ticket's pass to reach a stage, and says whether it did in time.
    pub fn wait(&self, ticket: u64, stage: Stage, until: Option<Instant>) -> bool {
        let mut state = self.state.lock();
        let is_ahead =
            |state: &mut State| state.passed[stage as usize] < ticket && !state.is_stopped;
        match until {
            Some(until) => _ = self.changed.wait_while_until(&mut state, is_ahead, until),
            None => self.changed.wait_while(&mut state, is_ahead),
        }
        !is_ahead(&mut state)
    }

    /// Lets no further pass start, and gives the thread, which ends with the one under way.
    pub fn stop(&self) -> Option<JoinHandle<()>> {
        let mut state = self.state.lock();
        state.is_stopped = true;
        self.changed.notify_all();
        state.thread.take()
    }

    /// How many entries this run has taken from the store.
    pub fn taken(&self) -> u64 {
        self.state.lock().taken
    }

    pub fn status(&self) -> StoreStatus {
        let state = self.state.lock();
        let Contents { bytes, waiting, illegible } = state.contents.clone();
        StoreStatus {
            name: self.known.name.clone(),
            location: self.known.location.to_string(),
            bytes,
            busy: state.passed[Stage::Done as usize] < state.owed,
            synced_at: state.synced_at,
            waiting,
            illegible,
            error: state.error.clone(),
        }
    }

    fn work(self: &Arc<Self>, node: &Node) {
        let Known { name, location } = &self.known;
        let (ledger, about) = (node.ledger_of(location), format!("store {name}"));
        let (mut store, mut watch, mut retry) = (None, Watch::default(), RETRY);
        while let Some((ticket, wishes)) = self.next_pass() {
            let (tender, start) = (Arc::downgrade(self), Instant::now());
            let is_watched = watch.follow(location, move || {
                tender.upgrade().map(|tender| tender.ask(SETTLE, Wish::Look));
            });
            let opened =
                store.take().map_or_else(|| node.open_store(location, Some(ledger.clone())), Ok);
            let outcome =
                opened.and_then(|opened| self.pass(store.insert(opened), ticket, &wishes));
            let contents = store.as_ref().map(Store::contents).unwrap_or_default();
            if let Err(store::Error::Ledger(_)) = outcome {
                store = None;
                Store::delete_ledger(&ledger);
            }

            let outcome = outcome.map_err(|error| Error::from(error).sentence());
            let failure = outcome.as_ref().err();
            node.warn(
                &about,
                failure.map(|it| format!("Store {name:?} at {location} cannot be used. {it}")),
            );
            let next = match outcome {
                Err(_) => Some(retry),
                Ok(false) => Some(Duration::ZERO),
                Ok(true) => (!is_watched || !contents.illegible.is_empty()).then_some(POLL),
            };
            retry = if outcome.is_err() { POLL.min(2 * retry) } else { RETRY };
            // Whoever came during a slow failure is spared a second.
            let is_stuck = outcome.is_err() && start.elapsed() > SLOW;
            let ticket = if is_stuck { self.state.lock().asked } else { ticket };
            if outcome.is_err() {
                watch.end();
            }
            self.state.lock().conclude(ticket, &wishes, outcome, contents, next);
            self.changed.notify_all();
            node.schedule(Chore::Status);
            if wishes.iter().any(|&wish| wish != Wish::Look) {
                node.schedule(Chore::Shrink);
            }
        }
        node.warn(&about, None);
    }

    fn next_pass(&self) -> Option<(u64, BTreeSet<Wish>)> {
        let mut state = self.state.lock();
        while !state.is_stopped {
            let now = Instant::now();
            if state.sweep_due.take_if(|due| *due <= now).is_some() {
                state.wishes.insert(Wish::Sweep);
                state.due = Some(now);
            }
            if state.due.take_if(|due| *due <= now).is_some() {
                return Some((state.asked, std::mem::take(&mut state.wishes)));
            }
            match state.due.into_iter().chain(state.sweep_due).min() {
                Some(due) => _ = self.changed.wait_until(&mut state, due),
                None => self.changed.wait(&mut state),
            }
        }
        None
    }

    /// Says whether the store now has everything.
    fn pass(&self, store: &mut Store, ticket: u64, wishes: &BTreeSet<Wish>) -> store::Result<bool> {
        let reach = |stage: Stage, taken: u32| {
            let mut state = self.state.lock();
            state.passed[stage as usize] = ticket;
            state.taken += u64::from(taken);
            self.changed.notify_all();
        };
        if wishes.contains(&Wish::Reconsider) {
            store.reconsider();
        }
        store.survey(|| reach(Stage::Listed, 0))?;
        if wishes.contains(&Wish::Verify) {
            store.verify()?;
            let damaged = std::mem::take(&mut self.state.lock().damaged);
            store.repair(&damaged)?;
        }
        reach(Stage::Read, store.read()?);
        let is_done = store.write()?;
        if is_done {
            store.tidy(wishes.contains(&Wish::Sweep))?;
        }
        Ok(is_done)
    }
}

impl State {
    /// Records how a pass ended, and how soon the `next` must follow.
    fn conclude(
        &mut self,
        ticket: u64,
        wishes: &BTreeSet<Wish>,
        outcome: Result<bool, String>,
        contents: Contents,
        next: Option<Duration>,
    ) {
        let now = Instant::now();
        self.due = self.due.into_iter().chain(next.map(|next| now + next)).min();
        if outcome == Ok(false) {
            self.wishes.extend(wishes.get(&Wish::Sweep));
        } else {
            self.passed = [ticket; 3];
        }
        if outcome == Ok(true) {
            self.synced_at = Some(Timestamp::now());
            self.sweep_due.take_if(|_| wishes.contains(&Wish::Sweep));
        }
        if wishes.contains(&Wish::Send) && !wishes.contains(&Wish::Sweep) {
            self.sweep_due.get_or_insert(now + SWEEP);
        }
        (self.contents, self.error) = (contents, outcome.err());
    }
}
