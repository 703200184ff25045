//! An agent that stores rows presents them as append-only logs of row changes, one line for each.

use std::io;
use std::path::PathBuf;

/// A store of rows, only ever read.
pub trait Rows {
    /// A log for every session and subagent, each session's transcript before its subagents'. It reads no content.
    fn logs(&self) -> io::Result<Vec<Log>>;

    /// Gives `line` each line, with its line feed, that brings a log up to date with the store.
    ///
    /// `memory` says what the log already has, and is updated; it is empty for a new log. It is
    /// stored unencrypted, so it holds digests and no text.
    fn changes(
        &self,
        log: &Log,
        memory: &mut Vec<u8>,
        line: &mut dyn FnMut(&[u8]) -> io::Result<()>,
    ) -> io::Result<()>;
}

/// One session's or subagent's log.
#[derive(Clone, Debug, PartialEq)]
pub struct Log {
    /// Stands for it wherever a file's path would, as in [`crate::Placed::path`]. It lies below the
    /// agent's folder, ends in `.jsonl`, and does not exist.
    pub path: PathBuf,
    /// The session; for a subagent, the one at the top.
    pub session_id: String,
    /// `pan_model::TRANSCRIPT`, or a side file's name.
    pub name: String,
    pub cwd: Option<PathBuf>,
    /// Differs whenever its rows may.
    pub stamp: u64,
    /// Milliseconds since 1970.
    pub updated_at: i64,
}
