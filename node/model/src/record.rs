//! What the sealed body of an entry says.
//!
//! A body is a list of records and one run of content. Each record that has content takes the next
//! [`Record::content_len`] bytes of it. `docs/format.md` has the encoding.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::api::Aside;
use crate::{Attached, ConversationId, Harness, ItemId, Key, Position};

/// The name of a conversation's main file; side files are named by a relative path.
pub const TRANSCRIPT: &str = "";

/// One fact about a conversation or a checkout.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Record {
    Session(Box<Session>),
    Save(Save),
    /// A title that the agent keeps outside the transcript; the highest `count` is the newest.
    Title {
        text: String,
        count: u32,
    },
    /// Changes to the conversation's catalog, as automerge writes them.
    Catalog(#[serde(with = "serde_bytes")] Vec<u8>),
    Checkpoint(Checkpoint),
    Snapshot(Snapshot),
    Attachment(Attached),
    Aside(Aside),
    Turn(TurnMark),
}

/// Records that this version cannot read.
#[derive(Debug, thiserror::Error)]
#[error("its records are damaged or come from a newer pan")]
pub struct RecordError(#[from] ciborium::de::Error<std::io::Error>);

impl Record {
    /// The bytes that stand for `records` in an entry's body.
    pub fn encode(records: &[Self]) -> Vec<u8> {
        let mut bytes = Vec::new();
        ciborium::into_writer(records, &mut bytes)
            .expect("records are plain data and a Vec takes any write");
        bytes
    }

    /// Reads what [`Record::encode`] wrote.
    pub fn decode(bytes: &[u8]) -> Result<Vec<Self>, RecordError> {
        Ok(ciborium::from_reader(bytes)?)
    }

    /// How much of the entry's content belongs to this record.
    pub fn content_len(&self) -> u64 {
        match self {
            Self::Save(save) => save.to.len.saturating_sub(save.from.len),
            Self::Snapshot(snapshot) => snapshot.pack_len,
            Self::Attachment(attached) => attached.len,
            Self::Session(_)
            | Self::Title { .. }
            | Self::Catalog(_)
            | Self::Checkpoint(_)
            | Self::Aside(_)
            | Self::Turn(_) => 0,
        }
    }
}

/// An agent's own session on the entry's machine, which adds to the conversation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Session {
    pub key: Key,
    /// Of records with one key the highest counts; a session is recorded again when its repositories change.
    pub revision: u32,
    pub harness: Harness,
    /// The agent's own id for it.
    pub id: String,
    /// The transcript's path below the agent's folder, or its whole path if it is elsewhere.
    pub path: String,
    /// The folder that the agent works in, where the transcript names one.
    pub cwd: Option<String>,
    /// The home folder of the machine, by which `cwd` is matched on another.
    pub home: String,
    pub project: Project,
    /// The one that holds `cwd`, or those within it if it is a folder of repositories.
    pub checkouts: Vec<Checkout>,
    /// Present when Continue here made the session, or pan began it before there was a transcript.
    pub claim: Option<Claim>,
    /// The snapshots that Continue here put into its checkouts, from which its own descend.
    pub restored: Vec<Key>,
    /// The conversation that this one was forked from on purpose.
    pub parent: Option<ConversationId>,
}

impl Session {
    /// How many times the conversation had been claimed once this session began.
    pub fn generation(&self) -> u32 {
        self.claim.map_or(0, |claim| claim.generation)
    }
}

/// A checkout that a session works in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Checkout {
    pub project: Project,
    /// Its path below the session's folder; empty if it holds that folder.
    pub folder: String,
    pub root: String,
    /// Differs from `root` in a linked worktree.
    pub main_root: String,
    /// Recognises the project in a clone that has another remote.
    pub root_commit: Option<String>,
}

/// A machine's taking over of a conversation.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    /// The version that the user was shown.
    pub at: Position,
    /// One more than that of any claim the machine knew of.
    pub generation: u32,
    /// Milliseconds since 1970; it only sorts the list.
    pub made_at: i64,
    /// The end of the branch that it leaves, if it goes to another point of the conversation's tree.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub left: Option<Position>,
}

/// A repository or plain folder, recognised on every machine by its key.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Project {
    /// A normalised remote, `commit:` and a root commit, or `folder:` and a path.
    pub key: String,
    pub name: String,
    /// Where to clone it from, without credentials.
    pub url: Option<String>,
}

impl Project {
    /// What conversations that have no project are listed under.
    pub fn none() -> Self {
        Self { key: "folder:".into(), name: "No project".into(), url: None }
    }

    /// The project as lists show it: the home folder and `~/Projects` are none.
    pub fn listed(self) -> Self {
        if matches!(&*self.key, "folder:~/" | "folder:~/Projects") { Self::none() } else { self }
    }
}

/// Bytes added to one of a conversation's files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Save {
    pub session: Key,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub file: String,
    pub from: Position,
    pub to: Position,
    /// The end of the file as it was before the agent rewrote it; `from` is then this, restarted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replaces: Option<Position>,
    /// When the file was last written, in milliseconds since 1970.
    pub at: i64,
}

/// Ties a place in the transcript to the code as it then was.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Checkpoint {
    pub session: Key,
    pub position: Position,
    /// Which of the session's checkouts it is of; see [`Checkout::folder`].
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub folder: String,
    /// The scope that holds the snapshot.
    #[serde(with = "serde_bytes")]
    pub code: [u8; 16],
    pub snapshot: Key,
    /// Rises with each checkpoint of the session and checkout.
    pub count: u32,
}

/// Names the snapshot at one edge of a turn. Such a snapshot is never superseded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TurnMark {
    pub edge: Edge,
    /// The last item of the line that holds the turn's prompt.
    pub prompt: ItemId,
    /// The last prompt whose work lies between this snapshot and the one before the turn.
    pub through: ItemId,
    /// Which of the conversation's checkouts it is of; see [`Checkout::folder`].
    pub folder: String,
    pub snapshot: SnapshotRef,
    /// Rises with each mark of the conversation.
    pub count: u32,
    /// When the checkout was read, in milliseconds since 1970.
    pub at: i64,
    /// The conversation did not stand still meanwhile.
    pub approximate: bool,
    /// Another conversation worked in the checkout during the turn.
    pub shared: bool,
}

impl TurnMark {
    /// An exact mark of one turn, not yet counted.
    pub fn new(edge: Edge, prompt: ItemId, folder: &str, snapshot: SnapshotRef, at: i64) -> Self {
        let (folder, approximate, shared) = (folder.into(), false, false);
        Self { edge, prompt, through: prompt, folder, snapshot, count: 0, at, approximate, shared }
    }
}

/// What a mark's snapshot is to its turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Edge {
    Before,
    After,
    /// What a revert to before the turn replaced.
    Revert,
    /// The last such revert was undone.
    Undo,
}

/// Where a snapshot is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SnapshotRef {
    /// Its scope.
    #[serde(with = "serde_bytes")]
    pub code: [u8; 16],
    pub key: Key,
}

/// The state of a checkout; its content is a git pack.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub key: Key,
    /// The snapshot whose pack, with those before it, this one's builds on.
    pub base: Option<Key>,
    /// How many of the checkout's snapshots were kept before it.
    pub number: u32,
    /// Branch, commits, index and files, as `pan-git` describes them.
    #[serde(with = "serde_bytes")]
    pub state: Vec<u8>,
    pub pack_len: u64,
    /// When it was taken, in milliseconds since 1970.
    pub at: i64,
}
