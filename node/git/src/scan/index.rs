//! A checkout's index with one entry to a path, and how it differs from a commit.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use gix::bstr::{BStr, BString, ByteSlice};
use gix::index::entry::{Flags, Mode as IndexMode, Stage};
use gix::index::extension::Tree as CachedTree;

use crate::changes::{Entry, Indexed, Mode};
use crate::objects::{Difference, Objects};
use crate::stamp::Stamp;
use crate::{Oid, Result, paths};

/// The flags that tell git not to look at a file.
const OVERLOOKED: Flags = Flags::SKIP_WORKTREE.union(Flags::ASSUME_VALID);

/// The committed and the indexed side of each path at which they differ.
pub type Staged = BTreeMap<BString, (Option<Entry>, Option<Indexed>)>;

pub struct Index {
    pub file: gix::index::File,
    /// `None` if there is no index file yet.
    pub stamp: Option<Stamp>,
    /// Unmerged paths, each of which is represented by our side.
    pub conflicts: BTreeSet<BString>,
}

impl Index {
    /// Reads the index. A folder that a sparse index holds as one entry is listed if `expand` says so.
    pub fn read(objects: &Objects, expand: &dyn Fn(&BStr) -> bool) -> Result<Self> {
        Self::read_at(&objects.repo.git_dir().join("index"), objects, expand)
    }

    pub fn read_at(
        path: &std::path::Path,
        objects: &Objects,
        expand: &dyn Fn(&BStr) -> bool,
    ) -> Result<Self> {
        let (stamp, mut file) = loop {
            let stamp = Stamp::at(path);
            let file = gix::index::File::at_or_default(
                path,
                objects.repo.object_hash(),
                true,
                Default::default(),
            )?;
            // Git may have replaced the file in between.
            if Stamp::at(path) == stamp {
                break (stamp, file);
            }
        };
        let mut conflicts = BTreeSet::new();
        let mut folders = Vec::new();
        file.remove_entries(|_, path, entry| {
            if entry.stage() != Stage::Unconflicted {
                conflicts.insert(path.to_owned());
                let ours = entry.stage() == Stage::Ours;
                entry.flags.remove(Flags::STAGE_MASK);
                entry.stat = Default::default();
                return !ours;
            }
            let expanded = entry.mode.is_sparse() && expand(path);
            if expanded {
                folders.push((BString::from(path.trim_end_with(|c| c == '/')), Oid(entry.id)));
            }
            expanded
        });
        for (folder, tree) in &folders {
            objects.diff(folder, None, Some(*tree), &mut |path, difference| {
                if let Difference::File(_, Some(Entry { mode, id })) = difference {
                    let mode = MODES
                        .iter()
                        .find(|pair| pair.1 == mode)
                        .map_or(IndexMode::FILE, |pair| pair.0);
                    file.dangerously_push_entry(
                        Default::default(),
                        id.0,
                        Flags::SKIP_WORKTREE,
                        mode,
                        path.as_bstr(),
                    );
                }
            })?;
        }
        if !folders.is_empty() {
            file.sort_entries();
        }
        Ok(Self { file, stamp, conflicts })
    }

    pub fn is_sparse(&self) -> bool {
        self.file.is_sparse()
    }

    /// A hash of everything but the file statuses, which `git status` keeps rewriting.
    pub fn digest(&self) -> blake3::Hash {
        let mut bytes = Vec::new();
        for entry in self.file.entries() {
            bytes.extend(entry.id.as_bytes());
            bytes.extend(entry.mode.bits().to_le_bytes());
            bytes.extend((entry.flags & (OVERLOOKED | Flags::INTENT_TO_ADD)).bits().to_le_bytes());
            bytes.extend(entry.path(&self.file).as_bytes());
            bytes.push(0);
        }
        blake3::hash(&bytes)
    }

    pub fn position(&self, path: &[u8]) -> Option<usize> {
        self.position_among(0..self.file.entries().len(), path)
    }

    pub fn position_among(&self, positions: Range<usize>, path: &[u8]) -> Option<usize> {
        let entries = &self.file.entries()[positions.clone()];
        let found = entries.binary_search_by(|entry| entry.path(&self.file).as_bytes().cmp(path));
        found.ok().map(|found| positions.start + found)
    }

    /// The positions of the entries inside `folder`.
    pub fn inside(&self, folder: &[u8]) -> Range<usize> {
        let entries = self.file.entries();
        if folder.is_empty() {
            return 0..entries.len();
        }
        let before = |last: &[u8]| {
            let bound = [folder, last].concat();
            entries.partition_point(|entry| entry.path(&self.file).as_bytes() < bound.as_slice())
        };
        before(b"/")..before(b"0")
    }

    pub fn path(&self, position: usize) -> &BStr {
        self.file.entry(position).path(&self.file)
    }

    pub fn indexed(&self, position: usize) -> Indexed {
        let entry = self.file.entry(position);
        let mode = MODES.iter().find(|pair| pair.0 == entry.mode).map_or(Mode::File, |pair| pair.1);
        if entry.flags.contains(Flags::INTENT_TO_ADD) {
            Indexed::Intended(mode)
        } else {
            Indexed::Staged(Entry { mode, id: Oid(entry.id) })
        }
    }

    pub fn is_overlooked(&self, position: usize) -> bool {
        self.file.entry(position).flags.intersects(OVERLOOKED)
    }

    pub fn is_assumed_unchanged(&self, position: usize) -> bool {
        self.file.entry(position).flags.contains(Flags::ASSUME_VALID)
    }

    /// Compares the index with `tree`, skipping the folders that git has noted as equal to it.
    pub fn staged(&self, objects: &Objects, tree: Option<Oid>) -> Result<Staged> {
        let mut staged = Staged::new();
        let mut pending: Vec<(BString, _, Option<&CachedTree>)> =
            vec![(BString::default(), tree, self.file.tree())];
        while let Some((folder, tree, cached)) = pending.pop() {
            if cached
                .is_some_and(|cached| cached.num_entries.is_some() && Some(Oid(cached.id)) == tree)
            {
                continue;
            }
            let mut committed = objects.tree(tree)?;
            let cached: BTreeMap<_, _> = cached
                .iter()
                .flat_map(|tree| &tree.children)
                .map(|child| (child.name.as_slice(), child))
                .collect();
            let mut whole_folders = Vec::new();
            let mut rest = self.inside(&folder);
            while let Some(position) = rest.next() {
                let path = self.path(position);
                let name = &path[folder.len() + usize::from(!folder.is_empty())..];
                let Some((name, below)) = name.split_once_str("/") else {
                    let (old, new) = (committed.files.remove(name), self.indexed(position));
                    if old.map(Indexed::Staged) != Some(new) {
                        staged.insert(path.to_owned(), (old, Some(new)));
                    }
                    continue;
                };
                let (child, old) =
                    (paths::join(&folder, name), committed.folders.remove(name.as_bstr()));
                rest.start = rest.start.max(self.inside(&child).end);
                if below.is_empty() {
                    whole_folders.push((child, old, Some(Oid(self.file.entry(position).id))));
                } else if !name.is_empty() {
                    pending.push((child, old, cached.get(name).copied()));
                }
            }
            staged.extend(
                committed
                    .files
                    .iter()
                    .map(|(name, old)| (paths::join(&folder, name), (Some(*old), None))),
            );
            whole_folders.extend(
                committed
                    .folders
                    .iter()
                    .map(|(name, old)| (paths::join(&folder, name), Some(*old), None)),
            );
            for (folder, old, new) in whole_folders {
                objects.diff(&folder, old, new, &mut |path, difference| {
                    if let Difference::File(old, new) = difference {
                        staged.insert(path, (old, new.map(Indexed::Staged)));
                    }
                })?;
            }
        }
        Ok(staged)
    }
}

const MODES: [(IndexMode, Mode); 4] = [
    (IndexMode::FILE, Mode::File),
    (IndexMode::FILE_EXECUTABLE, Mode::Executable),
    (IndexMode::SYMLINK, Mode::Link),
    (IndexMode::COMMIT, Mode::Submodule),
];
