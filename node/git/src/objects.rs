//! Reading objects from a checkout and the store as one, and writing them only to the store.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use gix::ObjectId;
use gix::bstr::BString;
use gix::objs::tree::EntryKind;
use gix::objs::{Kind, Write};
use serde::{Deserialize, Serialize};

use crate::changes::{Entry, Mode};
use crate::limits::{MAX_FILE_SIZE, MAX_LISTING, Tally};
use crate::{Error, Result, Store, checkout, paths};

/// A comparison that has read this many entries works out its whole size before it goes on.
const MEASURED_FROM: usize = if cfg!(test) { 1_000 } else { 50_000 };

/// The name of a git object, written in hexadecimal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Oid(pub(crate) ObjectId);

impl Oid {
    /// The first seven digits.
    pub fn short(&self) -> String {
        self.0.to_hex_with_len(7).to_string()
    }
}

impl fmt::Display for Oid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0)
    }
}

impl From<Oid> for String {
    fn from(id: Oid) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for Oid {
    type Error = Error;

    fn try_from(hex: String) -> Result<Self> {
        ObjectId::from_hex(hex.as_bytes())
            .map(Self)
            .map_err(|_| Error::Malformed("a git object name"))
    }
}

/// A checkout's repository, and the store's for the same hash function.
pub(crate) struct Objects {
    pub repo: gix::Repository,
    cache: Option<gix::Repository>,
    /// Where the bytes of changed files go.
    files: Option<gix::Repository>,
}

pub(crate) struct Commit {
    pub tree: Oid,
    pub parents: Vec<Oid>,
}

/// One level of a tree.
#[derive(Default)]
pub(crate) struct Tree {
    pub files: BTreeMap<BString, Entry>,
    pub folders: BTreeMap<BString, Oid>,
}

/// What [`Objects::diff`] finds at a path: the old side, then the new.
pub(crate) enum Difference {
    File(Option<Entry>, Option<Entry>),
    Folder(Option<Oid>, Option<Oid>),
}

impl Objects {
    /// Without a store, writing an object only names it.
    pub fn open(root: &Path, store: Option<&Store>) -> Result<Self> {
        let repo = checkout::open(root)?;
        let cache = store.map(|store| store.repo(repo.object_hash())).transpose()?;
        Ok(Self { repo, cache, files: None })
    }

    /// The store's objects alone.
    pub fn of_store(store: &Store, kind: gix::hash::Kind) -> Result<Self> {
        Ok(Self { repo: store.repo(kind)?, cache: None, files: None })
    }

    /// Keeps the bytes of changed files in `store`. Otherwise they are only named.
    pub fn keeping_files_in(mut self, store: Option<&Store>) -> Result<Self> {
        self.files = store.map(|store| store.repo(self.repo.object_hash())).transpose()?;
        Ok(self)
    }

    /// The folders that hold objects, other than the store's own.
    pub fn other_folders(&self) -> impl Iterator<Item = PathBuf> {
        self.files.iter().chain([&self.repo]).map(|repo| repo.common_dir().join("objects"))
    }

    /// Reads a file's bytes.
    pub fn read(&self, id: Oid) -> Result<Vec<u8>> {
        self.read_within(id, MAX_FILE_SIZE, "a changed file of over 100 MB")
    }

    /// Reads a commit, a tree or a part of a list of changes, each of which grows when parsed.
    pub fn read_listing(&self, id: Oid) -> Result<Vec<u8>> {
        self.read_within(id, MAX_LISTING, "a commit or a list of files of over 32 MB")
    }

    /// The size of an object, if it is here.
    pub fn size(&self, id: Oid) -> Option<u64> {
        self.sources(id).find_map(|source| size_in(source, id))
    }

    pub fn name(&self, kind: Kind, data: &[u8]) -> Result<Oid> {
        Ok(Oid(gix::objs::compute_hash(self.repo.object_hash(), kind, data)?))
    }

    /// Keeps a changed file's bytes, whose name is `id`.
    pub fn keep_file(&self, data: &[u8], id: Oid) -> Result<()> {
        self.files.iter().try_for_each(|files| write_to(files, Kind::Blob, data, id))
    }

    pub fn write(&self, kind: Kind, data: &[u8]) -> Result<Oid> {
        let id = self.name(kind, data)?;
        self.cache.iter().try_for_each(|cache| write_to(cache, kind, data, id)).map(|()| id)
    }

    pub fn commit(&self, id: Oid) -> Result<Commit> {
        let data = self.read_listing(id)?;
        let mut fields = gix::objs::CommitRefIter::from_bytes(&data, id.0.kind());
        let parents = fields.parent_ids().map(Oid).collect();
        Ok(Commit { tree: Oid(fields.tree_id()?), parents })
    }

    pub fn tree_of(&self, commit: Option<Oid>) -> Result<Option<Oid>> {
        commit.map(|id| Ok(self.commit(id)?.tree)).transpose()
    }

    /// Reads a tree; `None` stands for an empty one.
    pub fn tree(&self, id: Option<Oid>) -> Result<Tree> {
        let mut tree = Tree::default();
        let Some(id) = id else { return Ok(tree) };
        for entry in gix::objs::TreeRefIter::from_bytes(&self.read_listing(id)?, id.0.kind()) {
            let entry = entry?;
            let (name, id) = (entry.filename.to_owned(), Oid(entry.oid.to_owned()));
            let mode = match entry.mode.kind() {
                EntryKind::Tree => {
                    tree.folders.insert(name, id);
                    continue;
                }
                EntryKind::Blob => Mode::File,
                EntryKind::BlobExecutable => Mode::Executable,
                EntryKind::Link => Mode::Link,
                EntryKind::Commit => Mode::Submodule,
            };
            tree.files.insert(name, Entry { mode, id });
        }
        Ok(tree)
    }

    /// Reports each file and folder that differs between two trees at `folder`, reading no others.
    pub fn diff(
        &self,
        folder: &[u8],
        old: Option<Oid>,
        new: Option<Oid>,
        report: &mut dyn FnMut(BString, Difference),
    ) -> Result<()> {
        let measure = || self.measure(folder, old, new);
        let fitting = |path: BString| match paths::fits(&path) {
            true => Ok(path),
            false => Err(Error::TooLarge("a path of over 4096 bytes or 256 names")),
        };
        let mut pending = vec![(BString::from(folder), old, new)];
        let mut entries = 0;
        while let Some((folder, old, new)) = pending.pop() {
            if old == new {
                continue;
            }
            let (before, after) = (self.tree(old)?, self.tree(new)?);
            if entries < MEASURED_FROM {
                entries += before.names().chain(after.names()).count();
                if entries >= MEASURED_FROM {
                    measure()?;
                }
            }
            for (name, old, new) in unequal(&before.files, &after.files) {
                report(fitting(paths::join(&folder, name))?, Difference::File(old, new));
            }
            for (name, old, new) in unequal(&before.folders, &after.folders) {
                pending.push((fitting(paths::join(&folder, name))?, old, new));
            }
            report(folder, Difference::Folder(old, new));
        }
        Ok(())
    }

    /// Refuses a comparison that has too many paths, without listing them: a pair of trees is read
    /// once at each depth, however many folders it stands for there.
    fn measure(&self, folder: &[u8], old: Option<Oid>, new: Option<Oid>) -> Result<()> {
        let mut total = Tally::default();
        let mut level = BTreeMap::from([((old, new), Tally::of(folder))]);
        while !level.is_empty() {
            for ((old, new), folders) in std::mem::take(&mut level) {
                let (before, after) = (self.tree(old)?, self.tree(new)?);
                for name in before.names().chain(after.names()) {
                    total.count(folders.below(name))?;
                }
                for (name, old, new) in unequal(&before.folders, &after.folders) {
                    level.entry((old, new)).or_default().count(folders.below(name))?;
                }
            }
        }
        Ok(())
    }

    fn read_within(&self, id: Oid, limit: u64, excess: &'static str) -> Result<Vec<u8>> {
        if self.size(id).is_some_and(|size| size > limit) {
            return Err(Error::TooLarge(excess));
        }
        for source in self.sources(id) {
            if let Some(object) = source.try_find_object(id.0)? {
                return Ok(object.detach().data);
            }
        }
        Err(Error::MissingObject(id))
    }

    fn sources(&self, id: Oid) -> impl Iterator<Item = &gix::Repository> {
        self.cache
            .iter()
            .chain(&self.files)
            .chain([&self.repo])
            .filter(move |source| source.object_hash() == id.0.kind())
    }
}

impl Tree {
    fn names(&self) -> impl Iterator<Item = &BString> {
        self.files.keys().chain(self.folders.keys())
    }
}

/// Writes an object unless it is there. A copy that a power cut left empty is replaced.
fn write_to(repo: &gix::Repository, kind: Kind, data: &[u8], id: Oid) -> Result<()> {
    if size_in(repo, id).is_none() {
        (*repo.objects).write_buf_with_known_id(kind, data, id.0)?;
    }
    Ok(())
}

fn size_in(repo: &gix::Repository, id: Oid) -> Option<u64> {
    Some(repo.try_find_header(id.0).ok()??.size())
}

fn unequal<'a, T: Copy + PartialEq>(
    old: &'a BTreeMap<BString, T>,
    new: &'a BTreeMap<BString, T>,
) -> impl Iterator<Item = (&'a BString, Option<T>, Option<T>)> {
    let changed = new.iter().map(|(name, value)| (name, old.get(name).copied(), Some(*value)));
    let removed = old.iter().filter(|(name, _)| !new.contains_key(*name));
    changed
        .filter(|(_, old, new)| old != new)
        .chain(removed.map(|(name, value)| (name, Some(*value), None)))
}
