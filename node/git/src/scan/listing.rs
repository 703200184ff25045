//! Listing folders, and setting aside the files for which the index vouches.
//!
//! Asking the disk for every file's status is most of a full scan, so threads can share it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{io, thread};

use gix::bstr::BString;

use super::Index;
use super::findings::Reading;
use crate::changes::{Indexed, Mode};
use crate::paths;
use crate::stamp::Stamp;

/// Fewer files than this are not worth a thread.
const FILES_PER_THREAD: usize = if cfg!(test) { 2 } else { 1_000 };
const MAX_THREADS: usize = 8;

/// The paths that are looked at whatever their status says.
type Doubted = BTreeMap<BString, Reading>;

pub struct Lister<'a> {
    root: &'a Path,
    index: &'a Index,
    trusts_executable_bit: bool,
    has_links: bool,
}

/// What one folder holds.
#[derive(Default)]
pub struct Listing {
    /// The index positions of the files that are as git last saw them.
    pub unchanged: Vec<usize>,
    pub others: Vec<(BString, io::Result<Metadata>)>,
}

impl<'a> Lister<'a> {
    pub fn new(root: &'a Path, repo: &gix::Repository, index: &'a Index) -> Self {
        let config = repo.config_snapshot();
        Self {
            root,
            index,
            trusts_executable_bit: config.boolean("core.fileMode").unwrap_or(true),
            has_links: config.boolean("core.symlinks").unwrap_or(true),
        }
    }

    pub fn list(&self, folder: &[u8], doubted: &Doubted) -> io::Result<Listing> {
        let (mut listing, tracked) = (Listing::default(), self.index.inside(folder));
        for entry in fs::read_dir(paths::on_disk(self.root, folder))? {
            let entry = entry?;
            let name = entry.file_name();
            if name == ".git" {
                continue;
            }
            let (path, found) = (paths::join(folder, name.as_encoded_bytes()), entry.metadata());
            let unchanged = self.index.position_among(tracked.clone(), &path).filter(|&position| {
                found.as_ref().is_ok_and(|file| self.is_unchanged(position, file))
                    && !doubted.contains_key(&path)
            });
            match unchanged {
                Some(position) => listing.unchanged.push(position),
                None => listing.others.push((path, found)),
            }
        }
        Ok(listing)
    }

    /// Lists the folders that hold tracked files, on several threads; none if that would not pay.
    pub fn list_ahead(&self, doubted: &Doubted) -> HashMap<BString, io::Result<Listing>> {
        let files = self.index.file.entries().len();
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let threads = cores.min(MAX_THREADS).min(files / FILES_PER_THREAD);
        if threads < 2 {
            return HashMap::new();
        }
        let mut folders: Vec<_> =
            (0..files).map(|at| paths::split(self.index.path(at)).0).collect();
        folders.dedup();
        let mut known = HashSet::new();
        folders.retain(|folder| known.insert(*folder));

        let next = AtomicUsize::new(0);
        let work = || {
            let mine = std::iter::from_fn(|| folders.get(next.fetch_add(1, Ordering::Relaxed)));
            Vec::from_iter(mine.map(|&folder| (folder.into(), self.list(folder, doubted))))
        };
        thread::scope(|scope| {
            let spawn = |_| thread::Builder::new().spawn_scoped(scope, work).ok();
            let others: Vec<_> = (1..threads).filter_map(spawn).collect();
            let theirs = others.into_iter().flat_map(|other| other.join().unwrap_or_default());
            work().into_iter().chain(theirs).collect()
        })
    }

    /// Whether git saw the file in this very state.
    pub fn is_vouched_for(&self, position: usize, file: &Metadata) -> bool {
        let seen = &self.index.file.entry(position).stat;
        self.index.stamp.is_some_and(|index| Stamp::of(file).matches_index(seen, &index))
    }

    /// The mode that git would give a file, on a disk that may lack links or an executable bit.
    pub fn mode(&self, file: &Metadata, indexed: Option<Mode>) -> Mode {
        match indexed {
            _ if file.is_symlink() => Mode::Link,
            Some(Mode::Link) if !self.has_links => Mode::Link,
            Some(Mode::Executable) if !self.trusts_executable_bit => Mode::Executable,
            _ if self.trusts_executable_bit && file.mode() & 0o100 != 0 => Mode::Executable,
            _ => Mode::File,
        }
    }

    fn is_unchanged(&self, position: usize, file: &Metadata) -> bool {
        let Indexed::Staged(entry) = self.index.indexed(position) else { return false };
        (file.is_file() || file.is_symlink())
            && entry.mode == self.mode(file, Some(entry.mode))
            && self.is_vouched_for(position, file)
    }
}
