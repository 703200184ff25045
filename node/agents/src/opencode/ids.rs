//! OpenCode's ids are unique across all sessions, so a restored copy needs others. It gets the
//! original with a suffix, by which any machine knows the two for the same row.

use jiff::Timestamp;
use uuid::Uuid;

const MARK: &str = "-pan";

/// The id that a row or subagent had when OpenCode made it.
pub fn original(id: &str) -> &str {
    id.split_once(MARK).map_or(id, |(original, _)| original)
}

/// What all copies of a message's or part's id share. It sorts as the id does.
pub fn stem(id: &str) -> &str {
    let id = original(id);
    id.strip_prefix("msg_").or_else(|| id.strip_prefix("prt_")).unwrap_or(id)
}

/// The id of a copy that belongs to `session_id`, with the prefix that OpenCode demands of its kind.
pub fn copy(prefix: &str, id: &str, session_id: &str) -> String {
    let id = original(id);
    let bare = id.strip_prefix(prefix).unwrap_or(id);
    format!("{prefix}{bare}{MARK}{}", &blake3::hash(session_id.as_bytes()).to_hex()[..10])
}

/// A new session's id, which sorts before older ones.
pub fn new_session() -> String {
    format!("ses_{}", spell(!ordinal(Timestamp::now(), 0)))
}

/// The stem for a message or part made at this time, which sorts after earlier ones.
pub fn new_stem(at: Timestamp, count: usize) -> String {
    spell(ordinal(at, count))
}

/// The side file that holds a subagent's log.
pub fn side_file(session_id: &str) -> String {
    format!("subagents/{}.jsonl", original(session_id))
}

/// The subagent whose log the side file `name` is.
pub fn subagent(name: &str) -> Option<String> {
    Some(name.strip_prefix("subagents/")?.strip_suffix(".jsonl")?.to_owned())
}

fn ordinal(at: Timestamp, count: usize) -> u64 {
    (at.as_millisecond().cast_unsigned() << 12).wrapping_add(count as u64)
}

fn spell(ordinal: u64) -> String {
    let random = Uuid::new_v4().simple().to_string();
    format!("{:012x}{}", ordinal & 0xffff_ffff_ffff, &random[18..])
}
