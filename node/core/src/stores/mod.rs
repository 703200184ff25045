//! The stores that this machine uses, each tended by a thread of its own.
//!
//! One that hangs or fails holds up nothing else, and a node with no store has no thread or timer for them.

mod requests;
mod tender;
mod waking;
mod watch;

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock, Weak};
use std::time::{Duration, Instant};

use pan_model::api::StoreStatus;
use pan_sync::store::{Location, Store};
use pan_vault::{Change, EntryId, Holder, Kind, MachineId};
use parking_lot::{Mutex, Once, RwLock};
use serde::{Deserialize, Serialize};

use self::tender::{Stage, Tender, Wish};
use crate::error::{Error, Result};
use crate::node::Node;

const FILE: &str = "stores.json";

/// New work waits this long for more to share its request.
const BATCH: Duration = Duration::from_secs(3);
/// Another machine's work waits longer, since that machine may be sending it too.
const SECOND_HAND: Duration = Duration::from_secs(20);
/// How long a person is kept waiting for a store to answer, and then for what it has.
const IMPATIENT: Duration = Duration::from_secs(2);
const PATIENT: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Stores {
    tenders: RwLock<Vec<Arc<Tender>>>,
    /// Held while the list is changed, from reading it until it is on disk.
    changing: Mutex<()>,
    node: OnceLock<Weak<Node>>,
    waking: Once,
    /// How many entries had been taken when the index was last waited for.
    indexed: AtomicU64,
}

/// What is remembered of a store, a bucket's keys included.
#[derive(Clone, Serialize, Deserialize)]
struct Known {
    name: String,
    #[serde(flatten)]
    location: Location,
}

impl Stores {
    /// Starts tending the stores that this home has.
    pub fn begin(node: &Arc<Node>) {
        node.stores.node.get_or_init(|| Arc::downgrade(node));
        let start = || node.known_stores()?.into_iter().try_for_each(|known| node.tend(known));
        node.report("stores", "No store is being used.", start());
    }

    /// Has the stores follow a change in the vault of the machine `me`.
    pub fn follow(&self, change: &Change, me: MachineId) {
        let (delay, wish) = match change {
            Change::Added(entry) if entry.machine == me || entry.kind != Kind::DATA => {
                (BATCH, Wish::Send)
            }
            Change::Added(_) => (SECOND_HAND, Wish::Send),
            Change::Roster | Change::Revised | Change::Reconcile => (BATCH, Wish::Reconsider),
            _ => return,
        };
        self.tenders.read().iter().for_each(|tender| _ = tender.ask(delay, wish));
    }

    pub fn statuses(&self) -> Vec<StoreStatus> {
        self.tenders.read().iter().map(|tender| tender.status()).collect()
    }

    /// Has every store start a pass, and gives what to wait for it with.
    fn ask(&self, wish: Wish) -> Vec<(Arc<Tender>, u64)> {
        let tenders = self.tenders.read();
        tenders.iter().map(|tender| (tender.clone(), tender.ask(Duration::ZERO, wish))).collect()
    }

    fn taken(&self) -> u64 {
        self.tenders.read().iter().map(|tender| tender.taken()).sum()
    }

    fn finish(&self, wish: Wish) {
        self.ask(wish)
            .iter()
            .for_each(|(tender, ticket)| _ = tender.wait(*ticket, Stage::Done, None));
    }
}

impl Node {
    /// Each store as a holder of work, with its name.
    pub fn store_holders(&self) -> Vec<(Holder, String)> {
        self.stores.tenders.read().iter().map(|it| (it.holder, it.known.name.clone())).collect()
    }

    /// Returns when each store that can be reached and this machine have each other's data, and the
    /// store is rid of what was erased here.
    pub fn sync_stores(&self) {
        self.stores.finish(Wish::Sweep);
    }

    /// Does the same for the peers too, and passes on to each what the others brought.
    pub fn sync_everywhere(&self) {
        let before = self.stores.taken();
        // A peer that is slow to answer must not use up the time that a stopping node has.
        self.stores.ask(Wish::Send);
        self.runtime.block_on(self.mesh.sync());
        self.sync_stores();
        if self.stores.taken() != before {
            self.runtime.block_on(self.mesh.sync());
        }
    }

    /// Takes in what the stores have, as far as a person will wait for it.
    pub fn read_stores(&self) {
        self.read_stores_within(IMPATIENT);
    }

    /// Takes in what the stores have while nobody waits, so also from one that is slow to answer.
    pub fn read_stores_patiently(&self) {
        self.read_stores_within(PATIENT);
    }

    fn read_stores_within(&self, answer: Duration) {
        let (asked, start) = (self.stores.ask(Wish::Look), Instant::now());
        for (tender, ticket) in &asked {
            if tender.wait(*ticket, Stage::Listed, Some(start + answer)) {
                tender.wait(*ticket, Stage::Read, Some(start + PATIENT));
            }
        }
        let taken = self.stores.taken();
        if self.stores.indexed.load(Ordering::Relaxed) != taken {
            self.indexer.settle();
            self.stores.indexed.store(taken, Ordering::Relaxed);
        }
    }

    /// Reads every byte of every store, and repairs each from the vault, and the `damaged` entries from them.
    pub fn verify_stores(&self, damaged: &[EntryId]) {
        self.stores.tenders.read().iter().for_each(|tender| tender.entrust(damaged));
        self.stores.finish(Wish::Verify);
    }

    fn known_stores(&self) -> Result<Vec<Known>> {
        Ok(self.home.read_json(FILE)?.unwrap_or_default())
    }

    fn ledger_of(&self, location: &Location) -> PathBuf {
        self.home.join("stores").join(format!("{}.db", location.holder()))
    }

    fn open_store(
        &self,
        location: &Location,
        ledger: Option<PathBuf>,
    ) -> pan_sync::store::Result<Store> {
        if let Some(folder) = ledger.as_ref().and_then(|file| file.parent()) {
            std::fs::create_dir_all(folder)?;
        }
        Store::open(self.vault.clone(), location.clone(), ledger.as_deref(), self.runtime.clone())
    }

    fn tend(&self, known: Known) -> Result<()> {
        let Some(node) = self.stores.node.get().and_then(Weak::upgrade) else { return Ok(()) };
        let tender = Tender::start(node.clone(), known).map_err(Error::at(self.home.path()))?;
        self.stores.tenders.write().push(tender.clone());
        // Only now does it hear of changes.
        tender.ask(Duration::ZERO, Wish::Send);
        self.stores.waking.call_once(|| waking::listen(move || drop(node.stores.ask(Wish::Look))));
        Ok(())
    }
}
