//! Running agents: processes, queues, cards and terminals.

mod conversation;
mod destructive;
pub mod guard;
mod terminal;

pub use conversation::{Conversation, Edge, Host, Kept, Now, Origin, Prepared, Shown};
pub use terminal::{Pty, RESET_MODES, Terminals};
