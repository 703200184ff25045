//! What places a rollout among others: its first record, and the ordinals of its lines.

use std::io::{self, BufRead};

use uuid::Uuid;

use crate::files;
use crate::json::Json;
use crate::lines::{Lines, Part};

/// A rollout's `session_meta`.
#[derive(Default)]
pub struct Meta {
    /// The whole record.
    pub text: String,
    /// A byte order mark came before it, which Codex cannot read.
    pub marked: bool,
    pub id: Option<Uuid>,
    /// For a subagent, the thread at the top of its tree and then the one that started it, as far
    /// as it names them.
    pub ancestors: Vec<Uuid>,
    pub base: Option<Base>,
}

/// The history that a fork or a revert begins with, and does not hold itself.
#[derive(Clone, Copy)]
pub struct Base {
    pub rollout: Uuid,
    /// The ordinal of the first line that is not shared.
    pub end: u64,
}

impl Meta {
    /// Reads the first line; `None` until it is whole, and empty if it is no `session_meta`.
    pub fn read(rollout: impl BufRead) -> io::Result<Option<Self>> {
        let mut lines = Lines::new(rollout);
        let first = lines.read()?.filter(|part| !part.is_unfinished());
        Ok(first.map(|part| Self::parse(&part).unwrap_or_default()))
    }

    fn parse(part: &Part<'_>) -> Option<Self> {
        let text = part.text()?;
        let marked = text.len() < part.bytes.len();
        let [kind, payload] = Json::parse_fields(text, ["type", "payload"])?;
        let [id, root, parent, source, base] =
            payload.fields(["id", "session_id", "parent_thread_id", "source", "history_base"]);
        let uuid = |id: Json<'_>| files::uuid(id.word());
        let (id, subagent) = (uuid(id), source.get("subagent"));
        let parent = parent.or(subagent.get("thread_spawn").get("parent_thread_id"));
        let ancestors = [root, parent].into_iter().filter(|_| subagent.exists() || parent.exists());
        let ancestors =
            ancestors.filter_map(uuid).filter(|ancestor| Some(*ancestor) != id).collect();
        let [rollout, end] = base.fields(["thread_id", "end_ordinal_exclusive"]);
        let base = uuid(rollout).zip(end.number()).map(|(rollout, end)| Base { rollout, end });
        (kind.word() == "session_meta").then(|| Self {
            text: text.to_owned(),
            marked,
            id,
            ancestors,
            base,
        })
    }
}

/// A line's ordinal, which Codex writes near its start so that the rest need not be read.
pub fn ordinal(part: &Part<'_>) -> Option<u64> {
    let head = &part.bytes[..part.bytes.len().min(96)];
    let key = b"\"ordinal\":";
    let start = memchr::memmem::find(head, key).filter(|_| part.first)? + key.len();
    let number = head[start..].split(|byte| *byte == b',').next()?;
    str::from_utf8(number).ok()?.trim().parse().ok()
}
