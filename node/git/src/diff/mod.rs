//! Comparing states of a repository: snapshots, commits, and the files as they are now.
//!
//! All of it happens in process. It takes no lock, writes nothing to the checkout or its `.git`,
//! and runs no filter, text conversion, external diff or fetch.

mod lines;
mod refs;
mod renames;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use gix::bstr::{BString, ByteSlice};

pub use self::lines::{Hunk, Line, MAX_TEXT};
pub use self::refs::{Named, Outgoing, RefKind};
use crate::changes::{self, Entry, Mode, State};
use crate::lfs::Pointer;
use crate::objects::{Difference, Objects};
use crate::scan::{Index, Reader, Scanner};
use crate::{Error, Oid, Omission, Result, Snapshot, Store};

/// Reads the differences of one repository.
pub struct Differ {
    objects: Objects,
    store: Store,
    root: Option<PathBuf>,
    /// Read only if line endings have to be converted.
    index: std::cell::OnceCell<Option<Index>>,
}

/// The files of a repository at one moment.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Side {
    pub(crate) commit: Option<Oid>,
    pub(crate) changes: Option<Oid>,
    /// The paths whose content it does not know.
    pub(crate) unknown: Vec<String>,
}

/// What is at a path on one side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Blob {
    pub id: Oid,
    pub mode: Mode,
    /// The bytes are the disk's, and not those that git would store.
    pub is_raw: bool,
}

/// The paths that differ, each with its old and its new side.
pub type Differences = BTreeMap<BString, (Option<Blob>, Option<Blob>)>;

/// One file that differs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileDiff {
    pub path: String,
    /// Its old path, if it was renamed.
    pub from: Option<String>,
    pub old: Option<Blob>,
    pub new: Option<Blob>,
    pub body: Body,
}

/// What can be said of a file's change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Body {
    /// So many lines were added and removed.
    Text {
        added: u32,
        removed: u32,
    },
    Binary,
    /// A side is over [`MAX_TEXT`].
    TooLarge,
    /// This machine lacks a side.
    Missing,
}

enum Content {
    Text(Vec<u8>),
    Other(Body),
}

impl Side {
    /// The files of a snapshot, whose packs are unpacked.
    pub fn of(snapshot: &Snapshot) -> Self {
        let is_unknown = |why: &Omission| {
            use Omission::*;
            matches!(why, TooLarge | TooMuch | Unreadable | Hidden | NestedRepository | UnsafeName)
        };
        let unknown = snapshot.left_behind.iter().filter(|left| is_unknown(&left.why));
        Self {
            commit: snapshot.head.commit,
            changes: snapshot.changes,
            unknown: unknown.map(|left| left.path.clone()).collect(),
        }
    }

    /// The files of a commit.
    pub fn at(commit: Option<Oid>) -> Self {
        Self { commit, ..Self::default() }
    }

    /// The paths that comparisons with this side leave out, such as very large files.
    pub fn unknown(&self) -> &[String] {
        &self.unknown
    }
}

impl Differ {
    /// Reads from the store and from the checkout at `root`.
    pub fn new(store: &Store, root: &Path) -> Result<Self> {
        Ok(Self::over(Objects::open(root, Some(store))?, store, Some(root)))
    }

    /// Reads from the store alone, which has what snapshots carry and not what they build on.
    pub fn without_checkout(store: &Store, named: Option<Oid>) -> Result<Self> {
        let kind = named.map_or(gix::hash::Kind::Sha1, |id| id.0.kind());
        Ok(Self::over(Objects::of_store(store, kind)?, store, None))
    }

    /// The checkout as it is now. Its changed files go to the store.
    pub fn present(&self) -> Result<Snapshot> {
        let root = self.root.as_ref().ok_or(Error::NoCheckout)?;
        Ok(Scanner::keeping(root, &self.store, &self.store).scan_all()?.snapshot)
    }

    /// The paths whose files differ. It reads only the folders that do.
    pub fn differences(&self, old: &Side, new: &Side) -> Result<Differences> {
        let blob = |state: State| {
            state.file().map(|Entry { mode, id }| Blob { id, mode, is_raw: state.raw().is_some() })
        };
        let states = states(&self.objects, old, new)?.into_iter();
        Ok(states.map(|(path, (old, new))| (path, (blob(old), blob(new)))).collect())
    }

    /// Finds the renames among `differences`, and counts the lines of the first `limit` files.
    /// Also gives how many files there are.
    pub fn describe(&self, differences: Differences, limit: usize) -> (Vec<FileDiff>, usize) {
        let mut pairs = renames::find(self, differences);
        let beyond = pairs.len().saturating_sub(limit);
        pairs.truncate(limit);
        let describe = |renames::Pair { path, from, old, new }| {
            let body = match self.texts(&path, old, new) {
                _ if old.map(|old| old.id) == new.map(|new| new.id) => {
                    Body::Text { added: 0, removed: 0 }
                }
                // Only the form in which git keeps the file differs.
                Ok((before, after))
                    if before == after
                        && from.is_none()
                        && old.map(|old| old.mode) == new.map(|new| new.mode) =>
                {
                    return None;
                }
                Ok((before, after)) => lines::count(&before, &after),
                Err(body) => body,
            };
            let from = from.map(|from: BString| from.to_string());
            Some(FileDiff { path: path.to_string(), from, old, new, body })
        };
        let files: Vec<_> = pairs.into_iter().filter_map(describe).collect();
        let total = files.len() + beyond;
        (files, total)
    }

    /// A file's changed lines with `context` lines around them, or why it has none to show.
    pub fn hunks(
        &self,
        path: &str,
        old: Option<Blob>,
        new: Option<Blob>,
        context: u32,
    ) -> std::result::Result<Vec<Hunk>, Body> {
        // A file that was only renamed need not be on this machine.
        if old.map(|blob| blob.id) == new.map(|blob| blob.id) {
            return Ok(Vec::new());
        }
        let (before, after) = self.texts(path.as_bytes(), old, new)?;
        Ok(lines::hunks(&before, &after, context))
    }

    fn over(objects: Objects, store: &Store, root: Option<&Path>) -> Self {
        let (store, root) = (store.clone(), root.map(Into::into));
        Self { objects, store, root, index: Default::default() }
    }

    /// Both sides, in one form.
    fn texts(
        &self,
        path: &[u8],
        old: Option<Blob>,
        new: Option<Blob>,
    ) -> std::result::Result<(Vec<u8>, Vec<u8>), Body> {
        let (raw, stored) = match (old, new) {
            (Some(old), Some(new)) if old.is_raw && !new.is_raw => (Some(old), Some(new)),
            (Some(old), Some(new)) if new.is_raw && !old.is_raw => (Some(new), Some(old)),
            _ => (None, None),
        };
        if let Some((raw, pointer)) = raw.zip(stored).and_then(|(raw, stored)| {
            let pointer = Pointer::read(&self.objects, stored.id)?;
            Some((self.objects.read(raw.id).ok()?, pointer))
        }) {
            let is_equal = pointer.describes(&mut raw.as_slice()).unwrap_or(false);
            return if is_equal { Ok(Default::default()) } else { Err(Body::Binary) };
        }
        let text = |blob: Option<Blob>| match self.content(blob) {
            Content::Text(text) if blob == raw && text.contains_str("\r\n") => {
                Ok(stored.and_then(|stored| self.as_stored(path, &text, stored.id)).unwrap_or(text))
            }
            Content::Text(text) => Ok(text),
            Content::Other(body) => Err(body),
        };
        Ok((text(old)?, text(new)?))
    }

    fn content(&self, blob: Option<Blob>) -> Content {
        let Some(Blob { id, mode, .. }) = blob else { return Content::Text(Vec::new()) };
        if mode == Mode::Submodule {
            return Content::Text(format!("Subproject commit {id}\n").into_bytes());
        }
        if self.objects.size(id).is_some_and(|size| size > MAX_TEXT) {
            return Content::Other(Body::TooLarge);
        }
        match self.objects.read(id) {
            Ok(bytes) if lines::is_binary(&bytes) => Content::Other(Body::Binary),
            Ok(bytes) => Content::Text(bytes),
            Err(_) => Content::Other(Body::Missing),
        }
    }

    /// A file's bytes with the line endings that git would store, if those differ.
    fn as_stored(&self, path: &[u8], bytes: &[u8], stored: Oid) -> Option<Vec<u8>> {
        let root = self.root.as_ref()?;
        let index = self.index.get_or_init(|| Index::read(&self.objects, &|_| false).ok());
        Reader::new(root, &self.objects, index.as_ref()?)
            .converted(path.into(), bytes, stored)
            .ok()?
    }
}

/// The index entry and the file on each side, at each path whose files differ and are known.
pub(crate) fn states(
    objects: &Objects,
    old: &Side,
    new: &Side,
) -> Result<BTreeMap<BString, (State, State)>> {
    let mut sides = BTreeMap::new();
    if old.commit != new.commit {
        let (before, after) = (objects.tree_of(old.commit)?, objects.tree_of(new.commit)?);
        objects.diff(b"", before, after, &mut |path, difference| {
            if let Difference::File(old, new) = difference {
                sides.insert(path, (State::clean(old), State::clean(new)));
            }
        })?;
    }
    for (side, is_new) in [(old, false), (new, true)] {
        for change in changes::read(objects, side.changes)? {
            let clean = State::clean(change.committed);
            let (old, new) = sides.entry(change.path).or_insert((clean, clean));
            *(if is_new { new } else { old }) = change.state;
        }
    }
    let unknown: Vec<_> =
        old.unknown.iter().chain(&new.unknown).map(|path| BString::from(&**path)).collect();
    let unknown = crate::paths::Footprint::new(unknown.iter());
    sides.retain(|path, (old, new)| old.file() != new.file() && !unknown.overlaps(path));
    Ok(sides)
}
