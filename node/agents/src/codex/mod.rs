//! Codex.

mod name;
mod parse;
mod tools;

pub use name::subagent;
pub use parse::read;
