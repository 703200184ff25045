//! Claude Code.

mod parse;
mod tools;

pub use parse::read;

/// The id in the name of a subagent's transcript.
pub fn subagent(name: &str) -> Option<String> {
    let file = name.rsplit('/').next()?;
    Some(file.strip_prefix("agent-")?.strip_suffix(".jsonl")?.to_owned())
}
