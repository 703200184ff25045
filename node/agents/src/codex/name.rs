//! The names of rollout files.

/// The thread whose rollout a side file of this name is, if that is a subagent's.
pub fn subagent(name: &str) -> Option<String> {
    let stem = name.strip_prefix("subagents/rollout-")?.strip_suffix(".jsonl")?;
    Some(stem.get(20..56)?.to_owned())
}
