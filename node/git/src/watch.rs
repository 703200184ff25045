//! Learning which paths of a checkout changed, with no timer and no work while nothing does.
//!
//! Each folder is watched on its own, just before a scan reads it, so ignored folders cost no
//! watches and nothing written after the read is missed.

use std::collections::{BTreeMap, HashSet};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gix::bstr::{BStr, BString, ByteSlice};
use notify::event::EventKindMask;
use notify::{Config, ErrorKind, Event, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;

use crate::error::At;
use crate::scan::{Observer, Touched};
use crate::{Error, Result, checkout, paths};

/// With more paths than this waiting, walking the checkout is as quick.
const MAX_PATHS: usize = 10_000;

/// The files and folders of `.git` that a snapshot depends on.
const GIT_STATE: [&str; 12] = [
    "HEAD",
    "index",
    "refs",
    "packed-refs",
    "config",
    "info",
    "MERGE_HEAD",
    "CHERRY_PICK_HEAD",
    "REVERT_HEAD",
    "BISECT_LOG",
    "rebase-merge",
    "rebase-apply",
];

pub struct Watch {
    root: PathBuf,
    watcher: RecommendedWatcher,
    inbox: Arc<Mutex<Inbox>>,
    folders: BTreeMap<BString, ()>,
    failure: Option<notify::Error>,
}

#[derive(Default)]
struct Inbox {
    touched: Touched,
    /// Paths found to be ignored, so that a busy log file wakes nobody twice.
    ignored: HashSet<BString>,
}

impl Watch {
    pub fn start(root: &Path, on_change: impl Fn() + Send + 'static) -> Result<Self> {
        let repo = checkout::open(root)?;
        let own = repo.git_dir().canonicalize().at(repo.git_dir())?;
        let common = repo.common_dir().canonicalize().at(repo.common_dir())?;
        let inbox =
            Arc::new(Mutex::new(Inbox { touched: Touched::everything(), ..Inbox::default() }));
        let handler = {
            let (inbox, root, git_dirs) =
                (inbox.clone(), root.to_owned(), [own.clone(), common.clone()]);
            move |event| {
                let matters = inbox.lock().note(event, &root, &git_dirs);
                if matters {
                    on_change();
                }
            }
        };
        let config =
            Config::default().with_event_kinds(EventKindMask::CORE).with_follow_symlinks(false);
        let mut watcher = RecommendedWatcher::new(handler, config).map_err(Error::Watch)?;
        for (folder, mode) in [
            (own, RecursiveMode::NonRecursive),
            (common.join("info"), RecursiveMode::NonRecursive),
            (common.join("refs"), RecursiveMode::Recursive),
            (common, RecursiveMode::NonRecursive),
        ] {
            add(&mut watcher, &folder, mode).map_err(Error::Watch)?;
        }
        Ok(Self { root: root.to_owned(), watcher, inbox, folders: BTreeMap::new(), failure: None })
    }

    /// Everything that changed between the last call and this one.
    pub fn touched(&mut self) -> Touched {
        // With inotify, an update first drains the kernel's queue and hands the events over after
        // it replies; the second reply shows that it has. Other systems give no such promise.
        let drained = cfg!(target_os = "linux")
            && (0..2).all(|_| self.watcher.update_paths(Vec::new()).is_ok());
        let mut touched = std::mem::take(&mut self.inbox.lock().touched);
        if touched.everything {
            self.folders.clear();
        }
        // A folder that was moved or made again needs a new watch.
        for path in &touched.paths {
            paths::take_under(&mut self.folders, path);
        }
        touched.everything |= !drained;
        touched
    }

    /// Why a folder could not be watched.
    pub fn take_failure(&mut self) -> Option<notify::Error> {
        self.failure.take()
    }
}

impl Observer for Watch {
    fn entering(&mut self, folder: &BStr) {
        if self.failure.is_none() && self.folders.insert(folder.to_owned(), ()).is_none() {
            let folder = if folder.is_empty() {
                self.root.clone()
            } else {
                paths::on_disk(&self.root, folder)
            };
            self.failure = add(&mut self.watcher, &folder, RecursiveMode::NonRecursive).err();
        }
    }

    fn ignored(&mut self, file: &BStr) {
        let mut inbox = self.inbox.lock();
        if inbox.ignored.len() < MAX_PATHS {
            inbox.ignored.insert(file.to_owned());
        }
    }

    fn rules_changed(&mut self) {
        self.inbox.lock().ignored.clear();
    }
}

impl Inbox {
    /// Records an event and says whether it may change a snapshot.
    fn note(&mut self, event: notify::Result<Event>, root: &Path, git_dirs: &[PathBuf]) -> bool {
        let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
            self.touched.everything = true;
            return true;
        };
        let only_content =
            matches!(event.kind, notify::EventKind::Modify(notify::event::ModifyKind::Data(_)));
        let mut matters = false;
        for path in &event.paths {
            if let Some(inside) =
                git_dirs.iter().find_map(|git_dir| path.strip_prefix(git_dir).ok())
            {
                let locked = inside.extension().is_some_and(|extension| extension == "lock");
                matters |= !locked && GIT_STATE.iter().any(|name| inside.starts_with(name));
            } else if let Ok(inside) = path.strip_prefix(root) {
                let inside = inside.as_os_str().as_bytes().as_bstr();
                if only_content && self.ignored.contains(inside) {
                    continue;
                }
                matters = true;
                if self.touched.paths.len() < MAX_PATHS {
                    self.touched.paths.insert(inside.to_owned());
                } else {
                    self.touched.everything = true;
                }
            }
        }
        matters
    }
}

/// Watches a folder, unless it is gone or unreadable, which its parent's watch reports.
fn add(watcher: &mut RecommendedWatcher, folder: &Path, mode: RecursiveMode) -> notify::Result<()> {
    use std::io::ErrorKind::{NotADirectory, NotFound, PermissionDenied};
    watcher.watch(folder, mode).or_else(|error| match &error.kind {
        ErrorKind::PathNotFound => Ok(()),
        ErrorKind::Io(cause)
            if matches!(cause.kind(), NotFound | NotADirectory | PermissionDenied) =>
        {
            Ok(())
        }
        _ => Err(error),
    })
}
