//! The vocabulary of pan and its rules, with no I/O.

pub mod api;
mod catalog;
mod ids;
mod position;
mod record;
mod timeline;
pub mod tree;

pub use catalog::{Catalog, CatalogError, Edit};
pub use ids::{BadId, ConversationId, Harness, Key, conversation_scope};
pub use position::{Chain, ItemId, Mark, Position};
pub use record::{
    Checkout, Checkpoint, Claim, Project, Record, RecordError, Save, Session, Snapshot, TRANSCRIPT,
};
pub use timeline::{Content, Format, Item, Kind};
