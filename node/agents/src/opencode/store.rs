//! What OpenCode's database and its older store of files have in common.

use std::io;
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use super::parse::is_typed;
use crate::json::Json;

const PAUSE: Duration = Duration::from_millis(5);
const ATTEMPTS: u32 = 200;

/// A session, as far as a list tells.
#[derive(Clone)]
pub struct Session {
    pub id: String,
    pub parent: Option<String>,
    pub directory: Option<PathBuf>,
    /// Milliseconds since 1970, as all of OpenCode's times are.
    pub updated: i64,
    pub stamp: u64,
    /// OpenCode has worked on it here, as against only importing it.
    pub is_counted: bool,
    /// It is in the database, is no subagent, and has no message yet.
    pub is_blank: bool,
}

/// One session's rows at one moment.
pub struct Snapshot<'a> {
    /// The session's own row, as JSON.
    pub session: String,
    pub updated: i64,
    /// In the order that the model gets them.
    pub messages: Vec<Message>,
    pub is_database: bool,
    /// Reads the content at a row's `place`.
    pub content: &'a dyn Fn(Place) -> io::Result<String>,
}

impl Snapshot<'_> {
    /// Whether messages are marked as undone, for the next prompt to remove.
    pub fn is_undoing(&self) -> bool {
        Json::parse(&self.session).is_some_and(|session| session.get("revert").exists())
    }

    /// The row of the last message that somebody typed.
    pub fn last_prompt(&self) -> io::Result<Option<String>> {
        for message in self.messages.iter().rev() {
            let row = (self.content)(message.row.place)?;
            if Json::parse_fields(&row, ["role"]).is_none_or(|[role]| role.word() != "user") {
                continue;
            }
            for part in &message.parts {
                if Json::parse(&(self.content)(part.place)?).is_some_and(is_typed) {
                    return Ok(Some(row));
                }
            }
        }
        Ok(None)
    }
}

pub struct Message {
    pub row: Row,
    pub created: i64,
    pub parts: Vec<Row>,
}

/// A message or part, without its content.
pub struct Row {
    pub id: String,
    pub place: Place,
    /// When it was last written.
    pub written: i64,
    /// Differs whenever its content may.
    pub version: u64,
}

#[derive(Clone, Copy)]
pub enum Place {
    Message(i64),
    Part(i64),
}

/// The error for a store that was met in the middle of a change.
pub fn unsteady() -> io::Error {
    io::Error::new(io::ErrorKind::WouldBlock, "OpenCode is in the middle of a change")
}

/// Repeats a read for about a second, while it fails as [`unsteady`] does.
pub fn steadily<T>(mut read: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    for _ in 1..ATTEMPTS {
        match read() {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => thread::sleep(PAUSE),
            result => return result,
        }
    }
    read()
}

/// Whether a time is within `span` milliseconds of now.
pub fn is_recent(time: i64, span: u64) -> bool {
    jiff::Timestamp::now().as_millisecond().abs_diff(time) < span
}

/// A digest of some values that is the same in every version of pan.
pub fn digest(pieces: &[&[u8]]) -> u64 {
    let mut hasher = blake3::Hasher::new();
    for piece in pieces {
        hasher.update(piece).update(&[0]);
    }
    let mut bytes = [0; 8];
    bytes.copy_from_slice(&hasher.finalize().as_bytes()[..8]);
    u64::from_le_bytes(bytes)
}
