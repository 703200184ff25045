//! What places a rollout among others: its first record, and the ordinals of its lines.

use std::io::{self, BufRead};

use jiff::Timestamp;
use uuid::Uuid;

use crate::files;
use crate::json::Json;
use crate::lines::{Lines, Part};

/// A rollout's `session_meta`.
#[derive(Clone, Default)]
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
    pub forked_from: Option<Uuid>,
    pub made: Option<Timestamp>,
}

/// The history that a fork or a revert begins with, and does not hold itself.
#[derive(Clone, Copy)]
pub struct Base {
    pub rollout: Uuid,
    /// The ordinal of the first line that is not shared.
    pub end: u64,
    /// How many bytes of that file are shared, as it was on the machine that made the link.
    pub bytes: Option<u64>,
}

impl Meta {
    /// Reads the first line; `None` until it is whole, and empty if it is no `session_meta`.
    pub fn read(rollout: impl BufRead) -> io::Result<Option<Self>> {
        let mut lines = Lines::new(rollout);
        let first = lines.read()?.filter(|part| !part.is_unfinished());
        Ok(first.map(|part| Self::parse(&part).unwrap_or_default()))
    }

    /// Reads a line that is a `session_meta`, and costs any other only a search.
    pub fn parse(part: &Part<'_>) -> Option<Self> {
        let text = part.contains("\"session_meta\"").then(|| part.text())??;
        let marked = text.len() < part.bytes.len();
        let [kind, made, payload] = Json::parse_fields(text, ["type", "timestamp", "payload"])?;
        let [id, root, parent, source, base, forked_from] = payload.fields([
            "id",
            "session_id",
            "parent_thread_id",
            "source",
            "history_base",
            "forked_from_id",
        ]);
        let uuid = |id: Json<'_>| files::uuid(id.word());
        let (id, subagent) = (uuid(id), source.get("subagent"));
        let parent = parent.or(subagent.get("thread_spawn").get("parent_thread_id"));
        let ancestors = [root, parent].into_iter().filter(|_| subagent.exists() || parent.exists());
        let ancestors =
            ancestors.filter_map(uuid).filter(|ancestor| Some(*ancestor) != id).collect();
        let [rollout, end, bytes] =
            base.fields(["thread_id", "end_ordinal_exclusive", "end_byte_offset"]);
        let base = uuid(rollout).zip(end.number()).map(|(rollout, end)| Base {
            rollout,
            end,
            bytes: bytes.number(),
        });
        (kind.word() == "session_meta").then(|| Self {
            text: text.to_owned(),
            marked,
            id,
            ancestors,
            base,
            forked_from: uuid(forked_from),
            made: made.word().parse().ok(),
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
