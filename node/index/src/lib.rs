//! Lists, timelines and search, computed from the vault.
//!
//! The index holds nothing that the vault does not, and is rebuilt when it is missing, damaged or
//! outdated. What it shows depends only on which entries it has taken in, never on their order.
//! It keeps where each item is rather than what it says: a read seeks into the vault.

mod additions;
mod ahead;
mod apply;
mod attach;
mod branches;
mod catalog;
mod code;
mod conversations;
mod cut;
mod database;
mod digest;
mod error;
mod gist;
mod history;
mod jumps;
mod keeping;
mod lines;
mod refresh;
mod retire;
mod rows;
mod search;
mod strands;
mod timeline;
mod tokens;
mod turns;
mod versions;

pub use additions::StoredAttachment;
pub use ahead::{ReadAhead, Reader};
pub use apply::{Changed, Touched};
pub use code::{Code, StoredSnapshot};
pub use conversations::{ProjectTotals, Row, Selection, SessionRow};
pub use cut::Cut;
pub use database::{Index, View};
pub use digest::Digest;
pub use error::{Error, Result};
pub use history::{History, HistoryReader};
pub use lines::MAX_LINE;
pub use search::Match;
pub use timeline::Slice;
pub use tokens::headline;
pub use turns::TurnSpan;
pub use versions::TurnEnd;
