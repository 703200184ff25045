//! How far each file has been saved.
//!
//! A cursor is a note in the vault, written together with the save that moves it. It is found by a
//! digest of the path, so the vault's files name no folder.

use std::fs::Metadata;
use std::io::{self, BufRead};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use pan_model::{Chain, Claim, Harness, Key, Position, TRANSCRIPT};
use pan_vault::{MachineId, Note, Scope};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::node::Node;

/// How many of the last saved bytes must be unchanged for growth to count as an append.
const TAIL: usize = 256;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cursor {
    /// The file's name in the conversation.
    pub name: String,
    pub native: Native,
    /// It grows by lines.
    pub lines: bool,
    /// Absent until something of the file is saved, or while its session has not said where it works.
    pub session: Option<Key>,
    /// The claim that its session made.
    pub claim: Option<Claim>,
    /// What has been read of the file on this disk.
    pub read: Read,
    /// The same place in the conversation. It differs after a rewrite, or a restore that changed bytes.
    pub position: Position,
    /// The file as it was before it was last read to its end.
    pub stamp: Option<Stamp>,
    /// For a log of rows, in place of `read` and `stamp`.
    pub rows: Option<RowsRead>,
    /// A restore is about to put the file there. If that never happens, this holds the cursor from before.
    pub awaits: Option<Box<Option<Cursor>>>,
}

/// Stands for the agent's own id of the session that a file belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Native(#[serde(with = "serde_bytes")] [u8; 16]);

impl Native {
    pub fn of(harness: Harness, session_id: &str) -> Self {
        Self(pan_model::conversation_scope(harness, session_id))
    }
}

/// What a log of rows already holds.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RowsRead {
    /// The log's stamp when it was last read.
    pub stamp: Option<u64>,
    #[serde(with = "serde_bytes")]
    pub memory: Vec<u8>,
}

/// The start of a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Read {
    pub end: Position,
    /// A hash of the last bytes.
    tail: u64,
    /// The last line has no line feed, so more bytes would change it.
    pub is_open: bool,
}

/// What a file's metadata says of its content.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    pub len: u64,
    pub inode: u64,
    modified: (i64, i64),
    changed: (i64, i64),
}

/// Follows a file's bytes as they go by, to make a [`Read`].
#[derive(Clone)]
pub struct Reading {
    chain: Chain,
    tail: Vec<u8>,
}

impl Stamp {
    pub fn of(file: &Metadata) -> Self {
        Self {
            len: file.len(),
            inode: file.ino(),
            modified: (file.mtime(), file.mtime_nsec()),
            changed: (file.ctime(), file.ctime_nsec()),
        }
    }

    /// In milliseconds since 1970.
    pub fn modified_at(&self) -> i64 {
        millis(self.modified)
    }

    /// The same, of any change, a move included.
    pub fn changed_at(&self) -> i64 {
        millis(self.changed)
    }
}

fn millis((seconds, nanoseconds): (i64, i64)) -> i64 {
    seconds.saturating_mul(1000).saturating_add(nanoseconds / 1_000_000)
}

impl Read {
    /// Reads a whole file.
    pub fn whole(file: &mut impl BufRead) -> io::Result<Self> {
        let mut reading = Reading::new();
        reading.skip(file, u64::MAX)?;
        Ok(reading.so_far())
    }

    /// Where to open the file for [`Read::resume`].
    pub fn tail_start(&self) -> u64 {
        self.end.len.saturating_sub(TAIL as u64)
    }

    /// Reads the last saved bytes, and goes on from there if they are unchanged.
    pub fn resume(&self, file: &mut impl BufRead) -> io::Result<Option<Reading>> {
        let mut reading = Reading::new();
        reading.skip(file, self.end.len - self.tail_start())?;
        let is_same = self.end.len == 0 || reading.so_far().tail == self.tail;
        Ok(is_same.then(|| Reading { chain: Chain::new(self.end), ..reading }))
    }
}

impl Reading {
    pub fn new() -> Self {
        Self { chain: Chain::new(Position::ORIGIN), tail: Vec::new() }
    }

    pub fn feed(&mut self, bytes: &[u8]) {
        self.chain.feed(bytes);
        self.tail.extend_from_slice(&bytes[bytes.len().saturating_sub(TAIL)..]);
        self.tail.drain(..self.tail.len().saturating_sub(TAIL));
    }

    /// Feeds up to `len` more bytes of a file.
    pub fn skip(&mut self, file: &mut impl BufRead, mut len: u64) -> io::Result<()> {
        while len > 0 {
            let buffer = file.fill_buf()?;
            let taken = buffer.len().min(len.try_into().unwrap_or(usize::MAX));
            self.feed(&buffer[..taken]);
            file.consume(taken);
            len = if taken == 0 { 0 } else { len - taken as u64 };
        }
        Ok(())
    }

    pub fn so_far(&self) -> Read {
        let hash = blake3::hash(&self.tail);
        let tail = u64::from_le_bytes(std::array::from_fn(|at| hash.as_bytes()[at]));
        Read {
            end: self.chain.clone().end_line(),
            tail,
            is_open: self.tail.last().is_some_and(|&last| last != b'\n'),
        }
    }
}

impl Cursor {
    /// The cursor of a file of which nothing is saved.
    pub fn new(native: Native, name: String, lines: bool) -> Self {
        Self {
            name,
            native,
            lines,
            session: None,
            claim: None,
            read: Read::default(),
            position: Position::ORIGIN,
            stamp: None,
            rows: None,
            awaits: None,
        }
    }
}

impl Node {
    pub fn cursor(&self, path: &Path) -> Result<Option<(Scope, Cursor)>> {
        let note = self.vault.note(key_of(path))?;
        Ok(note.and_then(|note| Some((note.scope, self.decode(&note)?))))
    }

    /// The cursors of every file that has had one name in a conversation on this machine.
    pub fn cursors(&self, scope: Scope, name: &str) -> Result<Vec<Cursor>> {
        Ok(self
            .vault
            .notes(scope, key_of(name.as_ref()))?
            .iter()
            .filter_map(|note| self.decode(note))
            .collect())
    }

    /// The cursor of the transcript of the native session that a file belongs to.
    pub fn transcript_cursor(&self, scope: Scope, native: Native) -> Result<Option<Cursor>> {
        let transcripts =
            self.cursors(scope, TRANSCRIPT)?.into_iter().filter(|cursor| cursor.native == native);
        Ok(transcripts.max_by_key(|cursor| {
            (cursor.claim.map(|claim| claim.generation), cursor.stamp.map(|stamp| stamp.modified))
        }))
    }

    /// Whether the vault has a file exactly as it is now.
    pub fn is_saved(&self, path: &Path) -> bool {
        let (stamp, cursor) =
            (path.metadata().map(|file| Stamp::of(&file)), self.cursor(path).ok().flatten());
        cursor.is_some_and(|(_, cursor)| stamp.is_ok_and(|stamp| cursor.stamp == Some(stamp)))
    }

    pub fn cursor_note(&self, path: &Path, scope: Scope, cursor: &Cursor) -> Note {
        let mut value = Vec::new();
        ciborium::into_writer(&(self.vault.machine(), cursor), &mut value)
            .expect("a cursor is plain data, and a Vec takes any write");
        Note { key: key_of(path), scope, tag: Some(key_of(cursor.name.as_ref())), value }
    }

    /// The conversation that a native session adds to: the one that a restore tied it to, else its own.
    pub fn scope_of(&self, harness: Harness, session_id: &str) -> Result<Scope> {
        let own = Scope(pan_model::conversation_scope(harness, session_id));
        Ok(self.vault.note(own.0)?.map_or(own, |note| note.scope))
    }

    /// Ties a native session to a conversation.
    pub fn binding_note(&self, harness: Harness, session_id: &str, scope: Scope) -> Note {
        Note {
            key: pan_model::conversation_scope(harness, session_id),
            scope,
            tag: None,
            value: Vec::new(),
        }
    }

    /// A machine that has taken a new identity goes on from its cursors, in sessions of its own.
    fn decode(&self, note: &Note) -> Option<Cursor> {
        let (machine, cursor): (MachineId, Cursor) = ciborium::from_reader(&note.value[..]).ok()?;
        Some(Cursor {
            session: cursor.session.filter(|_| machine == self.vault.machine()),
            ..cursor
        })
    }
}

pub fn key_of(path: &Path) -> [u8; 16] {
    let hash = blake3::derive_key("pan cursor", path.as_os_str().as_bytes());
    std::array::from_fn(|at| hash[at])
}
