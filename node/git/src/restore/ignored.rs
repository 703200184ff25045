//! Bringing carried files along, and naming the configuration that stays behind.
//!
//! A carried file is written only where nothing is and where git ignores it, so it replaces
//! nothing, is no uncommitted work, and is not picked up by the next `git add`.

use std::collections::BTreeMap;
use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt, symlink};
use std::path::Path;

use super::files::make_room;
use super::may_stop_here;
use super::plan::Request;
use crate::carry::CarriedFile;
use crate::error::{At, if_present};
use crate::objects::Objects;
use crate::scan::{Ignores, Index, Scanner, read_bytes, read_carried};
use crate::{Result, Snapshot, Store, paths};

/// What became of the carried files. One that was already there, byte for byte, is in no list.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Carried {
    /// Written, as nothing was there.
    pub written: Vec<String>,
    /// Not written, because something different is there.
    pub different: Vec<String>,
    /// Not written, because git does not ignore the path here and could commit the file.
    pub not_ignored: Vec<String>,
}

/// The snapshot's ignored configuration files that a fresh clone will lack.
pub fn missing_config(snapshot: &Snapshot) -> Vec<String> {
    let travels = |name: &&String| snapshot.carried.iter().any(|file| file.path == **name);
    snapshot.config.iter().filter(|name| !travels(name)).cloned().collect()
}

/// The ignored files that a new worktree gets from the checkout at `root`.
pub(super) fn local(root: &Path, request: &Request) -> Result<Vec<CarriedFile>> {
    if request.options.is_foreign {
        return Ok(Vec::new());
    }
    listed(root, &[&request.snapshot.carry[..], &request.options.carry].concat())
}

/// Copies the ignored files on a carry list from one checkout to another.
pub(crate) fn copy_carried(from: &Path, to: &Path, store: &Store, carry: &[String]) -> Result<()> {
    if carry.is_empty() || !crate::checkout::is_checkout(from) {
        return Ok(());
    }
    place(to, store, &stored(from, store, listed(from, carry)?)?).map(drop)
}

fn stored(root: &Path, store: &Store, files: Vec<CarriedFile>) -> Result<Vec<CarriedFile>> {
    let objects = Objects::open(root, None)?.keeping_files_in(Some(store))?;
    files.iter().filter_map(|file| read_carried(root, &objects, &file.path).transpose()).collect()
}

fn listed(root: &Path, patterns: &[String]) -> Result<Vec<CarriedFile>> {
    if patterns.is_empty() {
        return Ok(Vec::new());
    }
    let mut scanner = Scanner::new(root);
    scanner.carry(patterns);
    Ok(scanner.scan_all()?.snapshot.carried)
}

/// The files for a new worktree, all in the store: the checkout's own, and then the snapshot's.
pub(super) fn for_worktree(root: &Path, request: &Request) -> Result<Vec<CarriedFile>> {
    let mut files = request.snapshot.carried.clone();
    files.extend(stored(root, &request.store, local(root, request)?)?);
    let by_path: BTreeMap<_, _> = files.into_iter().map(|file| (file.path.clone(), file)).collect();
    Ok(by_path.into_values().collect())
}

/// Writes `files`, whose bytes are in `store`, into the work tree at `root`.
pub(super) fn place(root: &Path, store: &Store, files: &[CarriedFile]) -> Result<Carried> {
    let mut carried = Carried::default();
    if files.is_empty() {
        return Ok(carried);
    }
    let objects = Objects::open(root, Some(store))?;
    let index = Index::read(&objects, &|_| false)?;
    let mut ignores = Ignores::new(&objects, &index)?;
    let draft = objects.repo.git_dir().join("pan-carried");
    for file in files {
        let (path, location) = (&file.path, paths::on_disk(root, &file.path));
        let bytes = objects.read(file.blob)?;
        let is_tracked = |path: &[u8]| index.position(path).is_some();
        let list = if let Some(found) = paths::probe(root, path).at(&location)? {
            let comparable = found.len() == bytes.len() as u64
                && if file.permissions.is_some() { found.is_file() } else { found.is_symlink() };
            if comparable && read_bytes(&location, &found).is_ok_and(|there| there == bytes) {
                continue;
            }
            &mut carried.different
        } else if is_tracked(path)
            || paths::ancestors(path).any(|folder| is_tracked(folder))
            || !ignores.matches(path, false)?
        {
            &mut carried.not_ignored
        } else if write(root, file, &bytes, &draft).at(&location)? {
            &mut carried.written
        } else {
            &mut carried.different
        };
        list.push(path.to_string());
        may_stop_here();
    }
    Ok(carried)
}

/// False if something is in the way.
fn write(root: &Path, file: &CarriedFile, bytes: &[u8], draft: &Path) -> io::Result<bool> {
    if !make_room(root, &file.path)? {
        return Ok(false);
    }
    let location = paths::on_disk(root, &file.path);
    let written = match file.permissions {
        None => symlink(paths::native(bytes), location),
        Some(permissions) => {
            if_present(fs::remove_file(draft))?;
            create(draft, permissions, bytes)?;
            // A link appears whole and replaces nothing, but it needs one disk that has links.
            let linked =
                fs::hard_link(draft, &location).or_else(|_| create(&location, permissions, bytes));
            fs::remove_file(draft)?;
            linked
        }
    };
    match written {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        written => written.map(|()| true),
    }
}

fn create(location: &Path, permissions: u32, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::options().write(true).create_new(true).mode(0o600).open(location)?;
    file.write_all(bytes)?;
    file.set_permissions(Permissions::from_mode(permissions & 0o777))
}
