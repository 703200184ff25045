//! Keys, entries, objects and their storage. No network, git or agents.
//!
//! A vault is a set of signed entries. An entry is stored only once it is whole, with every object
//! that it needs; it is visible at once, and survives a power cut after the next [`Vault::flush`].
//! `docs/format.md` has the bytes.

#![forbid(unsafe_code)]

mod body;
mod check;
mod copies;
mod cover;
mod entry;
mod epochs;
mod error;
mod forget;
mod holdings;
mod identity;
mod ids;
mod leaving;
mod local;
mod members;
mod objects;
mod opened;
mod outline;
mod phrase;
mod rebuild;
mod recovery;
mod role;
mod roster;
mod seal;
mod store;
mod strangers;
mod supersede;
mod vault;

pub use body::{Body, Commit, ContentReader, Draft};
pub use check::Report;
pub use entry::{Entry, Kind, MAX_ENTRY};
pub use error::{Error, Result};
pub use forget::{Forgotten, Wish};
pub use holdings::Word;
pub use identity::Identity;
pub use ids::{EntryId, Holder, MachineId, ObjectId, Scope};
pub use local::Note;
pub use objects::MAX_OBJECT;
pub use outline::{Lack, Listed, Outline};
pub use phrase::{Mistyped, Phrase, Slip};
pub use rebuild::Rebuilt;
pub use roster::{Member, Role, Roster, Standing};
pub use strangers::MAX_STRANGE_ENTRIES;
pub use vault::{Change, Inserted, Summary, Vault};
