//! Running agents: processes, queues, cards, terminals and run modes.

mod conversation;
mod destructive;
pub mod guard;
mod terminal;
mod unattended;

pub use conversation::{Conversation, Edge, Host, Kept, Now, Origin, Prepared};
pub use terminal::{Pty, RESET_MODES, Terminals};
pub use unattended::Schedule;
