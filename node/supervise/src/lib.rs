//! Running agents: processes, queues, cards and terminals.

pub mod guard;
mod terminal;

pub use terminal::{Pty, RESET_MODES, TERMINAL_VARIABLE, Terminals};
