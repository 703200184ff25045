//! The vocabulary of pan and its rules, with no I/O.

pub mod api;
mod attachment;
mod catalog;
mod change;
mod cutting;
mod decisions;
mod ids;
pub mod moves;
mod paths;
mod position;
mod preferences;
pub mod pulls;
mod record;
mod summary;
mod text;
mod timeline;
pub mod tree;

pub use attachment::Attached;
pub use catalog::{Catalog, CatalogError, Edit, Facts};
pub use cutting::cut_text;
pub use decisions::{Decision, Decisions, Deletion};
pub use ids::{BadId, ConversationId, Harness, Key, conversation_scope};
pub use paths::is_below;
pub use position::{Chain, ItemId, Mark, Position};
pub use preferences::preferences_scope;
pub use record::{
    Checkout, Checkpoint, Claim, Edge, Project, Record, RecordError, Save, Session, Snapshot,
    SnapshotRef, TRANSCRIPT, TurnMark,
};
pub use summary::Gist;
pub use text::drives_terminal;
pub use timeline::{Content, Format, Item, Kind};
