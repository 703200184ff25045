//! Paths as git has them: bytes, relative to the work tree, with `/` between the names.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ffi::OsStr;
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use gix::bstr::{BStr, BString, ByteSlice};
use gix::validate::path::component;

use crate::error::if_present;
use crate::limits::{MAX_DEPTH, MAX_PATH};

pub fn native(path: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(path))
}

pub fn on_disk(root: &Path, path: &[u8]) -> PathBuf {
    root.join(native(path))
}

pub fn join(folder: &[u8], name: &[u8]) -> BString {
    if folder.is_empty() { name.into() } else { [folder, b"/", name].concat().into() }
}

/// The folder that holds `path`, which is empty at the root, and the last name.
pub fn split(path: &[u8]) -> (&[u8], &[u8]) {
    path.rsplit_once_str("/").unwrap_or((b"", path))
}

/// The folders that lead to `path`, outermost first, without the root.
pub fn ancestors(path: &[u8]) -> impl Iterator<Item = &BStr> {
    path.find_iter("/").map(|end| path[..end].as_bstr())
}

/// Whether `path` is neither too long nor too deep.
pub fn fits(path: &[u8]) -> bool {
    path.len() <= MAX_PATH && (path.len() < MAX_DEPTH || ancestors(path).count() < MAX_DEPTH)
}

/// Whether `path` fits, and stays inside the work tree and out of `.git` on every kind of disk.
pub fn is_safe(path: &[u8]) -> bool {
    let options =
        component::Options { protect_windows: false, protect_hfs: true, protect_ntfs: true };
    // NTFS also takes a backslash for the end of a name.
    let is_dot_git = |part: &[u8]| {
        matches!(component(part.as_bstr(), None, options), Err(component::Error::DotGitDir))
    };
    fits(path)
        && !path.contains(&0)
        && path.split_str("/").all(|name| component(name.as_bstr(), None, options).is_ok())
        && !(path.contains(&b'\\') && path.split(|byte| b"/\\".contains(byte)).any(is_dot_git))
}

/// What is at `path`, never looking through a symbolic link.
pub fn probe(root: &Path, path: &[u8]) -> io::Result<Option<Metadata>> {
    for folder in ancestors(path) {
        if !if_present(fs::symlink_metadata(on_disk(root, folder)))?
            .is_some_and(|found| found.is_dir())
        {
            return Ok(None);
        }
    }
    if_present(fs::symlink_metadata(on_disk(root, path)))
}

/// Removes and returns `path` and everything under it.
pub fn take_under<T>(map: &mut BTreeMap<BString, T>, path: &[u8]) -> BTreeMap<BString, T> {
    if path.is_empty() {
        return std::mem::take(map);
    }
    // `0` is the byte after `/`.
    let inside = BString::from([path, b"/"].concat())..BString::from([path, b"0"].concat());
    let mut taken: BTreeMap<_, _> = map.extract_if(inside, |_, _| true).collect();
    taken.extend(map.remove_entry(path.as_bstr()));
    taken
}

/// A set of files that knows which folders they need.
pub struct Footprint<'a> {
    files: HashSet<&'a BStr>,
    folders: HashSet<&'a BStr>,
}

impl<'a> Footprint<'a> {
    pub fn new(files: impl Iterator<Item = &'a BString>) -> Self {
        let files: HashSet<_> = files.map(|path| path.as_bstr()).collect();
        let folders = files.iter().flat_map(|path| ancestors(path)).collect();
        Self { files, folders }
    }

    /// Whether `path` is one of the files, holds one, or lies under one.
    pub fn overlaps(&self, path: &[u8]) -> bool {
        self.files.contains(path.as_bstr())
            || self.folders.contains(path.as_bstr())
            || ancestors(path).any(|folder| self.files.contains(folder))
    }

    /// A file or link that another path uses as a folder.
    pub fn file_used_as_folder(&self) -> Option<&'a BStr> {
        self.folders.intersection(&self.files).min().copied()
    }

    /// The groups of files and folders whose names differ only by case.
    pub fn case_collisions(&self) -> Vec<Vec<String>> {
        let mut first = HashMap::with_capacity(self.files.len());
        let mut groups = BTreeMap::<_, BTreeSet<_>>::new();
        for path in self.files.union(&self.folders) {
            let earlier = *first.entry(path.to_lowercase()).or_insert(path);
            if earlier != path {
                groups
                    .entry(path.to_lowercase())
                    .or_default()
                    .extend([earlier.to_string(), path.to_string()]);
            }
        }
        groups.into_values().map(Vec::from_iter).collect()
    }
}
