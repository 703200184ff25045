//! Watching the agents' roots, which may not exist yet and may be replaced.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use notify::event::{CreateKind, EventKindMask, ModifyKind};
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};

use super::Job;
use crate::agenda::Agenda;

/// A new folder is watched a moment after it appears; a scan after this long finds what came between.
const NEW_FOLDER: Duration = Duration::from_millis(30);

pub struct Watch {
    roots: Vec<PathBuf>,
    agenda: Arc<Agenda<Job>>,
    watcher: Option<RecommendedWatcher>,
    /// The watcher has met an error, such as the limit on watches, and may be missing folders.
    is_broken: Arc<AtomicBool>,
    /// Each watched folder with its inode.
    watched: BTreeMap<PathBuf, u64>,
}

impl Watch {
    pub fn new(roots: Vec<PathBuf>, agenda: Arc<Agenda<Job>>) -> Self {
        Self { roots, agenda, watcher: None, is_broken: Arc::default(), watched: BTreeMap::new() }
    }

    /// Watches each root that is a folder, and the nearest folder above each, in which it can come and go.
    pub fn renew(&mut self) -> notify::Result<()> {
        let mut watcher =
            match self.watcher.take().filter(|_| !self.is_broken.swap(false, Ordering::Relaxed)) {
                Some(watcher) => watcher,
                None => {
                    self.watched.clear();
                    let (roots, agenda, is_broken) =
                        (self.roots.clone(), self.agenda.clone(), self.is_broken.clone());
                    let handle = move |event: notify::Result<Event>| {
                        is_broken.fetch_or(event.is_err(), Ordering::Relaxed);
                        on_event(&roots, &agenda, event);
                    };
                    let config = notify::Config::default().with_event_kinds(EventKindMask::CORE);
                    RecommendedWatcher::new(handle, config)?
                }
            };
        loop {
            let wanted = self.wanted();
            if wanted == self.watched {
                self.watcher = Some(watcher);
                return Ok(());
            }
            for (folder, _) in
                self.watched.iter().filter(|(folder, inode)| wanted.get(*folder) != Some(inode))
            {
                // A folder that has gone took its watch with it.
                let _ = watcher.unwatch(folder);
            }
            for (folder, _) in
                wanted.iter().filter(|(folder, inode)| self.watched.get(*folder) != Some(inode))
            {
                let mode = if self.roots.contains(folder) {
                    RecursiveMode::Recursive
                } else {
                    RecursiveMode::NonRecursive
                };
                watcher.watch(folder, mode)?;
            }
            // Going round again finds a folder that was made before the one above it was watched.
            self.watched = wanted;
        }
    }

    fn wanted(&self) -> BTreeMap<PathBuf, u64> {
        let folder = |path: &Path| {
            path.metadata()
                .ok()
                .filter(|found| found.is_dir())
                .map(|found| (path.into(), found.ino()))
        };
        self.roots
            .iter()
            .flat_map(|root| [folder(root), root.ancestors().skip(1).find_map(folder)])
            .flatten()
            .collect()
    }
}

fn on_event(roots: &[PathBuf], agenda: &Agenda<Job>, event: notify::Result<Event>) {
    let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
        return agenda.now(Job::Watch);
    };
    let is_renaming = matches!(event.kind, EventKind::Modify(ModifyKind::Name(_)));
    for path in event.paths {
        if (is_renaming || !event.kind.is_modify())
            && roots.iter().any(|root| root.starts_with(&path))
        {
            agenda.now(Job::Watch);
        } else if roots.iter().any(|root| path.starts_with(root)) {
            let is_new_folder =
                event.kind == EventKind::Create(CreateKind::Folder) || is_renaming && path.is_dir();
            agenda.within(if is_new_folder { NEW_FOLDER } else { Duration::ZERO }, Job::Look(path));
        }
    }
}
