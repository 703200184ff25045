//! A store: a folder or a bucket of immutable packs that holds a vault for machines that are never on together.
//!
//! Any number of machines use one at once, without locks and each with a view that may be stale.
//! Nothing in it is believed until its hash and signature hold, and each machine puts back whatever
//! it has that the store lacks. `docs/format.md` has the bytes.

mod bucket;
mod error;
mod files;
mod ledger;
mod pack;
mod read;
mod survey;
mod tidy;
mod write;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use pan_vault::{Holder, Phrase, Scope, Vault};
use tokio::runtime::Handle;

pub use self::bucket::{Bucket, Keys};
pub use self::error::{Error, Result};
use self::files::Files;
pub use self::files::Location;
use self::ledger::{Key, Ledger};
use self::pack::Name;

/// Tells a store from the empty folder that an unmounted disk leaves.
const MARKER: &str = "pan-store.txt";
const MARKER_TEXT: &str = "This is a pan store, format 1. Its files are encrypted; leave them as they are.\n\
    `pan vault recover` and the recovery phrase bring back what they hold.\n";

/// One machine's dealings with a store. Its calls block, so none may be made on the runtime's threads.
///
/// A pass is [`Store::survey`], [`Store::read`], [`Store::write`] and [`Store::tidy`], in that order.
pub struct Store {
    vault: Arc<Vault>,
    holder: Holder,
    files: Files,
    ledger: Ledger,
    /// Small packs that came whole with their index, until they have been read.
    at_hand: BTreeMap<Key, Bytes>,
    /// The packs that may have entries which this machine wants.
    unread: BTreeSet<Key>,
    /// Those whose index this run fetched, and that it has not read yet.
    fresh: BTreeSet<Key>,
    /// The files that somebody found damaged, and whether this run has looked at them.
    doubted: BTreeMap<String, bool>,
    outgoing: write::Outgoing,
    /// The erased scopes of which the store is known to have nothing.
    released: BTreeSet<Scope>,
    waiting: u32,
    /// Something was not as the listing said.
    is_stale: bool,
}

/// What a store holds, as of the last pass.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Contents {
    pub bytes: u64,
    /// Entries that cannot be taken yet, as some of their bytes are late or damaged.
    pub waiting: u32,
    /// The files that cannot be read, or say nothing of what they hold.
    pub illegible: Vec<String>,
}

impl Location {
    /// The store's name in this machine's record of who holds what.
    pub fn holder(&self) -> Holder {
        Holder(blake3::derive_key("pan store holder", self.to_string().as_bytes()))
    }
}

impl Store {
    /// Makes ready to use a store, without reaching it. With no file for its `ledger`, all is fetched anew.
    pub fn open(
        vault: Arc<Vault>,
        location: Location,
        ledger: Option<&Path>,
        runtime: Handle,
    ) -> Result<Self> {
        let ledger = Ledger::open(ledger)?;
        Ok(Self {
            vault,
            holder: location.holder(),
            files: Files::new(location, runtime),
            unread: ledger.packs.keys().copied().collect(),
            ledger,
            at_hand: BTreeMap::new(),
            fresh: BTreeSet::new(),
            doubted: BTreeMap::new(),
            outgoing: write::Outgoing::default(),
            released: BTreeSet::new(),
            waiting: 0,
            is_stale: false,
        })
    }

    /// Removes the ledger of a store that is not open.
    pub fn delete_ledger(path: &Path) {
        Ledger::delete(path);
    }

    /// Makes a store of an empty place, or checks that the one there is this vault's and can be written.
    pub fn set_up(&mut self) -> Result<()> {
        let files = self.files.list()?;
        if files.iter().any(|file| is_of_store(&file.name)) {
            self.survey(|| ())?;
            let (roster, slots) = (self.vault.roster(), self.ledger.in_scope(Scope::ROSTER)?);
            let mut authors = slots.iter().filter_map(|slot| Some(slot.item.outline()?.machine()));
            if !slots.is_empty() && !authors.any(|author| roster.get(author).is_some()) {
                return Err(Error::Foreign);
            }
        } else if let Some(file) = files.into_iter().find(|file| !is_litter(&file.name)) {
            return Err(Error::Occupied(file.name));
        }
        self.files.put(MARKER, MARKER_TEXT.into())
    }

    /// Has a phrase admit this machine among the members that the store tells of.
    pub fn recover(&mut self, phrase: &Phrase) -> Result<()> {
        self.survey(|| ())?;
        let slots = self.ledger.in_scope(Scope::ROSTER)?;
        let entries = self.fetch_entries(slots)?;
        Ok(self.vault.recover(phrase, entries)?)
    }

    /// Has the next pass compare everything, as it must once the vault has changed other than by growing.
    pub fn reconsider(&mut self) {
        self.unread = self.ledger.packs.keys().copied().collect();
        self.outgoing = write::Outgoing::default();
        self.released.clear();
    }

    /// What the store holds.
    pub fn contents(&self) -> Contents {
        let packs = self.ledger.packs.values();
        let illegible =
            packs.clone().filter(|pack| !pack.legible).map(|pack| pack.name.file.clone());
        Contents {
            bytes: packs.map(|pack| pack.size).sum(),
            waiting: self.waiting,
            illegible: illegible.chain(self.files.unreadable.iter().cloned()).collect(),
        }
    }

    /// Whether a change to a file of this name can matter.
    pub fn is_concerned_with(file: &str) -> bool {
        is_of_store(file) || file.ends_with(survey::DOUBT)
    }
}

fn is_of_store(file: &str) -> bool {
    file == MARKER || Name::parse(file).is_some()
}

/// What file systems and syncing tools put in a folder that is otherwise empty.
fn is_litter(file: &str) -> bool {
    file.starts_with('.')
        || ["lost+found", "desktop.ini", "Thumbs.db", "@eaDir", "#recycle"].contains(&file)
}
