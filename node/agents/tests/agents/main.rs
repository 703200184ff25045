//! The crate's interface, on small transcripts in scratch homes.

mod claude_find;
mod claude_parse;
mod claude_restore;
mod codex_find;
mod codex_parse;
mod codex_restore;
mod damage;
mod launch;
mod script;
mod support;
