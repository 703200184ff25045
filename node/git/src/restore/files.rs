//! Moving prepared files into a work tree, touching only what is still as the plan found it.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::symlink;
use std::path::Path;

use gix::bstr::{BStr, BString, ByteSlice};

use super::may_stop_here;
use super::staging::Staging;
use super::steps::{self, Step};
use crate::Result;
use crate::changes::Entry;
use crate::error::{At, if_present};
use crate::objects::Objects;
use crate::paths::{self, on_disk, probe};
use crate::scan::{Ignores, Index};
use crate::stamp::Stamp;

/// The status of the files that a restore replaces or removes, as it found them.
pub type Stamps = BTreeMap<BString, Stamp>;

/// A path that the steps need and that holds something they do not account for.
pub fn in_the_way(root: &Path, steps: &[Step]) -> Result<Option<BString>> {
    let replaced: HashSet<_> =
        steps.iter().filter(|step| replaces_file(step)).map(|step| step.path.as_bstr()).collect();
    for step in steps.iter().filter(|step| step.writes_file()) {
        // A submodule's folder is used as it is.
        let needs_emptying = step.to.file().and_then(Entry::blob).is_some();
        let mut pending: Vec<_> =
            paths::ancestors(&step.path).map(|folder| (folder.to_owned(), false)).collect();
        pending.push((step.path.clone(), needs_emptying));
        while let Some((path, needs_emptying)) = pending.pop() {
            let location = on_disk(root, &path);
            match probe(root, &path).at(&location)? {
                Some(found) if !found.is_dir() && !replaced.contains(path.as_bstr()) => {
                    return Ok(Some(path));
                }
                Some(found) if found.is_dir() && needs_emptying => {
                    for entry in fs::read_dir(&location).at(&location)? {
                        pending.push((
                            paths::join(&path, entry.at(&location)?.file_name().as_encoded_bytes()),
                            true,
                        ));
                    }
                }
                _ => {}
            }
        }
    }
    Ok(None)
}

/// The present status of each file that the steps replace or remove.
pub fn stamps(root: &Path, steps: &[Step]) -> Result<Stamps> {
    let mut stamps = BTreeMap::new();
    for step in steps.iter().filter(|step| replaces_file(step)) {
        stamps.extend(stamp(root, &step.path).at(root)?.map(|stamp| (step.path.clone(), stamp)));
    }
    Ok(stamps)
}

/// Removes and writes the files, and returns those that it spared.
pub fn place(
    root: &Path,
    objects: &Objects,
    staging: &Staging,
    steps: &[Step],
    stamps: &Stamps,
) -> Result<Vec<String>> {
    let mut spared = Vec::new();
    let mut attempt = |step: &Step, change: &dyn Fn(&BStr, Option<Stamp>) -> io::Result<bool>| {
        if !change(step.path.as_bstr(), stamps.get(&step.path).copied())
            .at(&on_disk(root, &step.path))?
        {
            spared.push(step.path.to_string());
        }
        may_stop_here();
        Ok::<_, crate::Error>(())
    };
    let needed = steps::written(steps);
    let is_blob = |step: &Step| {
        step.to.file().and_then(Entry::blob).is_some() && !staging.is_skipped(&step.path)
    };
    let (writes, others): (Vec<_>, Vec<_>) =
        steps.iter().filter(|step| step.changes_file()).partition(|step| is_blob(step));
    let (last, first): (Vec<&Step>, Vec<_>) =
        others.iter().filter(|step| step.from.file().is_some()).partition(|step| {
            step.from.raw().is_some()
                && !needed.overlaps(&step.path)
                && paths::split(&step.path).1 != b".gitignore"
        });
    for step in first.into_iter().filter(|step| replaces_file(step) || step.to.file().is_none()) {
        attempt(step, &|path, was| remove(root, path, was))?;
    }
    for step in writes {
        attempt(step, &|path, was| write(root, path, was, &staging.file(path)))?;
    }
    if !last.is_empty() {
        // An uncommitted file that the snapshot ignores, such as `.env`, was not deleted over there.
        let index = Index::read(objects, &|_| false)?;
        let mut ignores = Ignores::new(objects, &index)?;
        for step in last {
            if step.to.index.is_some() || !ignores.matches(&step.path, false)? {
                attempt(step, &|path, was| remove(root, path, was))?;
            }
        }
    }
    for step in others
        .into_iter()
        .filter(|step| step.to.file().is_some() && !staging.is_skipped(&step.path))
    {
        attempt(step, &|path, _| make_room(root, &paths::join(path, b".git")))?;
    }
    spared.sort();
    spared.dedup();
    Ok(spared)
}

/// Creates the folders that lead to `path`; false if a file or link is where one should be.
pub fn make_room(root: &Path, path: &[u8]) -> io::Result<bool> {
    for folder in paths::ancestors(path).map(|folder| on_disk(root, folder)) {
        match if_present(fs::symlink_metadata(&folder))? {
            Some(found) if found.is_dir() => {}
            Some(_) => return Ok(false),
            None => fs::create_dir(folder)?,
        }
    }
    Ok(true)
}

fn replaces_file(step: &Step) -> bool {
    step.changes_file() && step.from.file().and_then(Entry::blob).is_some()
}

fn stamp(root: &Path, path: &[u8]) -> io::Result<Option<Stamp>> {
    Ok(probe(root, path)?.filter(|found| !found.is_dir()).as_ref().map(Stamp::of))
}

/// Removes a file that still `was` as stamped, or a submodule's empty folder, and emptied parents.
fn remove(root: &Path, path: &BStr, was: Option<Stamp>) -> io::Result<bool> {
    let location = on_disk(root, path);
    match probe(root, path)? {
        Some(found) if found.is_dir() => drop(fs::remove_dir(location)),
        Some(found) if Some(Stamp::of(&found)) == was => fs::remove_file(location)?,
        Some(_) => return Ok(false),
        None => return Ok(true),
    }
    let folders: Vec<_> = paths::ancestors(path).collect();
    folders.into_iter().rev().try_for_each(|folder| fs::remove_dir(on_disk(root, folder))).ok();
    Ok(true)
}

fn write(root: &Path, path: &BStr, was: Option<Stamp>, prepared: &Path) -> io::Result<bool> {
    let location = on_disk(root, path);
    if !make_room(root, path)? {
        return Ok(false);
    }
    let found = if_present(fs::symlink_metadata(&location))?;
    if found.as_ref().is_some_and(Metadata::is_dir) {
        if remove_empty_folders(&location).is_err() {
            return Ok(false);
        }
    } else if found.as_ref().map(Stamp::of) != was {
        // Either an earlier run wrote it, or somebody edited it.
        return Ok(fingerprint(&location).ok() == Some(fingerprint(prepared)?));
    }
    match fs::rename(prepared, &location) {
        Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {
            copy_across(prepared, &location)
        }
        moved => moved,
    }?;
    Ok(true)
}

fn remove_empty_folders(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            remove_empty_folders(&entry.path())?;
        }
    }
    fs::remove_dir(folder)
}

/// Replaces a file on another disk, still in one step.
fn copy_across(prepared: &Path, location: &Path) -> io::Result<()> {
    let draft = location.with_file_name(".pan-restore.tmp");
    if_present(fs::remove_file(&draft))?;
    match fs::read_link(prepared) {
        Ok(target) => symlink(target, &draft)?,
        Err(_) => drop(fs::copy(prepared, &draft)?),
    }
    fs::rename(draft, location)
}

fn fingerprint(location: &Path) -> io::Result<blake3::Hash> {
    let mut hasher = blake3::Hasher::new();
    match fs::read_link(location) {
        Ok(target) => hasher.update(target.as_os_str().as_encoded_bytes()),
        Err(_) => hasher.update_reader(fs::File::open(location)?)?,
    };
    Ok(hasher.finalize())
}
