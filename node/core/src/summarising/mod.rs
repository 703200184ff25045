//! Text about a conversation, for another reader: with no model, or through one of the user's agents.
//!
//! All of it reads only the index and the vault, so it works on any machine's conversation. Secrets
//! are redacted on the way to a model and again on the way back.

mod author;
mod fast;
mod queue;
mod redact;
mod render;
mod skill;
mod stored;
mod writing;

use pan_model::ItemId;

pub use self::author::{Author, Stop, Unwritten};
pub use self::queue::{Queue, work};
pub use self::redact::redact;
pub use self::stored::preview;
pub use self::writing::{Extent, element};
use crate::requests::Named;

/// What is to be summarised: a conversation's active branch.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub named: &'a Named,
    /// The last item that counts.
    pub until: Option<ItemId>,
}
