//! Finding a thread's files by its id. A folder is listed again only when it has changed.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use uuid::Uuid;

use super::name::Name;
use crate::files;

/// A folder may change again within this time of its last change and keep the same mtime.
const MTIME_STEP: Duration = Duration::from_secs(2);

/// Looking at every folder for each of thousands of files would slow an import.
const LATELY: Duration = Duration::from_millis(200);

/// The rollouts on this machine.
pub struct Rollouts {
    pub sessions: PathBuf,
    pub archive: PathBuf,
    listings: Mutex<HashMap<PathBuf, Listing>>,
    /// When every folder was last looked at.
    looked: Mutex<Option<Instant>>,
}

/// One of them.
pub struct Rollout {
    pub name: Name,
    pub path: PathBuf,
}

impl Rollouts {
    pub fn new(home: &Path) -> Self {
        Self {
            sessions: home.join("sessions"),
            archive: home.join("archived_sessions"),
            listings: Mutex::default(),
            looked: Mutex::default(),
        }
    }

    /// Every file with this id in its name: all of a thread's, or one revert's.
    pub fn all(&self, id: Uuid) -> io::Result<Vec<Rollout>> {
        let mut listings = self.listings();
        let mut folders = vec![self.archive.clone(), self.sessions.clone()];
        let mut found = Vec::new();
        while let Some(folder) = folders.pop() {
            let Some(metadata) = files::present(fs::metadata(&folder))? else { continue };
            let modified = metadata.modified()?;
            let listing = listings.entry(folder.clone()).or_default();
            if listing.modified != Some(modified) {
                *listing = Listing::read(&folder, modified)?;
            }
            folders.extend_from_slice(&listing.folders);
            found.extend(listing.find(&folder, id));
        }
        *self.looked() = Some(Instant::now());
        Ok(found)
    }

    /// Like [`Rollouts::all`], but perhaps as of a moment ago.
    pub fn lately(&self, id: Uuid) -> io::Result<Vec<Rollout>> {
        let is_recent = self.looked().is_some_and(|at| at.elapsed() < LATELY);
        if is_recent { Ok(self.seen(id)) } else { self.all(id) }
    }

    /// One such file, found without looking at any folder if it was seen before.
    pub fn any(&self, id: Uuid) -> io::Result<Option<Rollout>> {
        self.one(id, |_| true)
    }

    /// The file that other rollouts name by this id, found likewise.
    pub fn exactly(&self, id: Uuid) -> io::Result<Option<Rollout>> {
        self.one(id, |rollout| rollout.name.rollout() == id)
    }

    fn one(&self, id: Uuid, wanted: impl Fn(&Rollout) -> bool) -> io::Result<Option<Rollout>> {
        match self.seen(id).into_iter().find(|rollout| wanted(rollout) && rollout.path.exists()) {
            Some(rollout) => Ok(Some(rollout)),
            None => Ok(self.all(id)?.into_iter().rfind(wanted)),
        }
    }

    fn seen(&self, id: Uuid) -> Vec<Rollout> {
        self.listings().iter().flat_map(|(folder, listing)| listing.find(folder, id)).collect()
    }

    fn looked(&self) -> MutexGuard<'_, Option<Instant>> {
        self.looked.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn listings(&self) -> MutexGuard<'_, HashMap<PathBuf, Listing>> {
        self.listings.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Default)]
struct Listing {
    /// The folder's mtime, if any later change is sure to alter it.
    modified: Option<SystemTime>,
    folders: Vec<PathBuf>,
    /// Sorted by id.
    files: Vec<(Uuid, OsString)>,
}

impl Listing {
    fn read(folder: &Path, modified: SystemTime) -> io::Result<Self> {
        let settled = modified.elapsed().is_ok_and(|age| age > MTIME_STEP);
        let mut listing = Self { modified: settled.then_some(modified), ..Self::default() };
        for entry in files::list(folder)? {
            let file = entry.file_name();
            if let Some(name) = Name::of(file.as_ref()) {
                listing.files.extend(name.revert.map(|_| (name.rollout(), file.clone())));
                listing.files.push((name.thread, file));
            } else if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                listing.folders.push(entry.path());
            }
        }
        listing.files.sort_unstable();
        Ok(listing)
    }

    fn find(&self, folder: &Path, id: Uuid) -> impl Iterator<Item = Rollout> {
        let start = self.files.partition_point(|(other, _)| *other < id);
        let files = self.files[start..].iter().take_while(move |(other, _)| *other == id);
        files.filter_map(|(_, file)| {
            Some(Rollout { name: Name::of(file.as_ref())?, path: folder.join(file) })
        })
    }
}
