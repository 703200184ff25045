//! How a checkout's index and files differ from its commit, and how that is stored.
//!
//! The list is sorted by path and cut into CBOR blobs under one tree. Equal lists have equal
//! trees on every machine, and one more change rewrites one blob.

use gix::bstr::BString;
use gix::objs::Kind;
use serde::{Deserialize, Serialize};

use crate::limits::Tally;
use crate::objects::Objects;
use crate::{Error, Oid, Result};

const LIST: &str = "a snapshot's list of changes";

/// A path at which the commit, the index and the disk do not all agree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub path: BString,
    pub committed: Option<Entry>,
    pub state: State,
}

/// What the index and the disk hold at one path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct State {
    pub index: Option<Indexed>,
    pub work: Work,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Indexed {
    Staged(Entry),
    /// Announced with `git add --intent-to-add`.
    Intended(Mode),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Work {
    /// What git would check out from the index, which may be nothing.
    #[default]
    AsIndexed,
    Deleted,
    /// These very bytes, to which no filter applies.
    Raw(Entry),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub mode: Mode,
    pub id: Oid,
}

/// What kind of thing a path holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mode {
    File,
    Executable,
    Link,
    Submodule,
}

impl Change {
    /// The blobs that the index and the disk hold at this path.
    pub fn blobs(&self) -> impl Iterator<Item = Oid> {
        [self.state.staged(), self.state.raw()].into_iter().flatten().filter_map(Entry::blob)
    }
}

impl State {
    pub fn clean(entry: Option<Entry>) -> Self {
        Self { index: entry.map(Indexed::Staged), work: Work::AsIndexed }
    }

    pub fn staged(&self) -> Option<Entry> {
        self.index.and_then(Indexed::entry)
    }

    pub fn raw(&self) -> Option<Entry> {
        match self.work {
            Work::Raw(entry) => Some(entry),
            Work::AsIndexed | Work::Deleted => None,
        }
    }

    /// What is on the disk.
    pub fn file(&self) -> Option<Entry> {
        if self.work == Work::AsIndexed { self.staged() } else { self.raw() }
    }
}

impl Indexed {
    pub fn entry(self) -> Option<Entry> {
        match self {
            Self::Staged(entry) => Some(entry),
            Self::Intended(_) => None,
        }
    }

    pub fn mode(self) -> Mode {
        match self {
            Self::Staged(Entry { mode, .. }) | Self::Intended(mode) => mode,
        }
    }
}

impl Entry {
    /// The content, unless it is a commit of another repository.
    pub fn blob(self) -> Option<Oid> {
        (self.mode != Mode::Submodule).then_some(self.id)
    }
}

impl Mode {
    /// The mode that git writes as these digits.
    pub fn from_octal(digits: &str) -> Option<Self> {
        let all = [Self::File, Self::Executable, Self::Link, Self::Submodule];
        all.into_iter().find(|mode| mode.octal() == digits)
    }

    /// The digits that git writes for it.
    pub fn octal(self) -> &'static str {
        match self {
            Self::File => "100644",
            Self::Executable => "100755",
            Self::Link => "120000",
            Self::Submodule => "160000",
        }
    }
}

/// Stores a sorted list and returns its tree; an empty list has none.
pub fn write(objects: &Objects, changes: &[Change]) -> Result<Option<Oid>> {
    let mut tree = Vec::new();
    let ends_a_part = |change: &Change| blake3::hash(&change.path).as_bytes()[0] == 0;
    for (number, part) in changes.split_inclusive(ends_a_part).enumerate() {
        let mut blob = Vec::new();
        ciborium::into_writer(part, &mut blob).expect("writing to memory succeeds");
        tree.extend(format!("100644 {number:08}\0").bytes());
        tree.extend(objects.write(Kind::Blob, &blob)?.0.as_bytes());
    }
    (!tree.is_empty()).then(|| objects.write(Kind::Tree, &tree)).transpose()
}

pub fn read(objects: &Objects, tree: Option<Oid>) -> Result<Vec<Change>> {
    let (mut changes, mut total) = (Vec::<Change>::new(), Tally::default());
    for part in parts(objects, tree)? {
        for change in read_part(objects, part)? {
            // Otherwise a tree could name one part again and again.
            if changes.last().is_some_and(|last| last.path >= change.path) {
                return Err(Error::Malformed(LIST));
            }
            total.count(Tally::of(&change.path))?;
            changes.push(change);
        }
    }
    Ok(changes)
}

/// The blobs that a list is cut into, in order.
pub fn parts(objects: &Objects, tree: Option<Oid>) -> Result<Vec<Oid>> {
    Ok(objects.tree(tree)?.files.into_values().map(|part| part.id).collect())
}

pub fn read_part(objects: &Objects, part: Oid) -> Result<Vec<Change>> {
    parse_part(&objects.read_listing(part)?)
}

/// A part is never empty, and holds no submodule as a file's bytes.
pub fn parse_part(bytes: &[u8]) -> Result<Vec<Change>> {
    let part: Vec<Change> = ciborium::from_reader(bytes).map_err(|_| Error::Malformed(LIST))?;
    let mut files = part.iter().filter_map(|change| change.state.raw());
    if part.is_empty() || files.any(|file| file.mode == Mode::Submodule) {
        return Err(Error::Malformed(LIST));
    }
    Ok(part)
}
