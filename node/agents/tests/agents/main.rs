//! The crate's interface, on small transcripts in scratch homes.

mod arguments;
mod claude_find;
mod claude_parse;
mod claude_restore;
mod codex_find;
mod codex_parse;
mod codex_restore;
mod convert;
mod damage;
mod launch;
mod opencode_capture;
mod opencode_restore;
mod opencode_store;
mod pi_parse;
mod pi_restore;
mod script;
mod support;
mod surroundings;
