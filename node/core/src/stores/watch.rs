//! Hearing of the files that arrive in a store's folder.

use std::os::unix::fs::MetadataExt;

use notify::{Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use pan_sync::store::{Location, Store};

/// A watch, with the device and inode that it is on.
#[derive(Default)]
pub struct Watch(Option<((u64, u64), RecommendedWatcher)>);

impl Watch {
    /// Watches the folder that is at a location now, as it may have been mounted or made again,
    /// and says whether it can.
    pub fn follow(&mut self, location: &Location, changed: impl Fn() + Send + 'static) -> bool {
        let Location::Folder(folder) = location else { return false };
        let inode = folder.metadata().ok().map(|it| (it.dev(), it.ino()));
        if inode != self.0.as_ref().map(|(inode, _)| *inode) {
            let watched = folder.clone();
            let on_event = move |event: notify::Result<Event>| {
                let paths = event.map(|event| event.paths).unwrap_or_default();
                let mut names = paths.iter().filter_map(|path| path.file_name()?.to_str());
                if paths.is_empty()
                    || paths.contains(&watched)
                    || names.any(Store::is_concerned_with)
                {
                    changed();
                }
            };
            let config = notify::Config::default().with_event_kinds(EventKindMask::CORE);
            self.0 = inode.and_then(|inode| {
                let mut watcher = RecommendedWatcher::new(on_event, config).ok()?;
                watcher.watch(folder, RecursiveMode::NonRecursive).ok()?;
                Some((inode, watcher))
            });
        }
        self.0.is_some()
    }

    /// Has the next call watch anew, since a folder that was removed may come back with its old inode.
    pub fn end(&mut self) {
        self.0 = None;
    }
}
