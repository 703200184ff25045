//! The changed files of a snapshotter's latest snapshots, waiting to be packed.
//!
//! Older versions are deleted, so a file that changes every minute does not fill the disk. The
//! folder goes when this is dropped, or after a kill, when the store is next opened.

use std::collections::HashMap;
use std::fs;

use tempfile::TempDir;

use crate::error::{At, if_present};
use crate::scan::Scan;
use crate::{Oid, Result, Store};

/// How many different snapshots back a file's bytes are kept.
const KEPT_SNAPSHOTS: u64 = 4;

pub struct Scratch {
    pub store: Store,
    /// The number of the last snapshot that needs each blob.
    needed_by: HashMap<Oid, u64>,
    /// The number of the last snapshot, with its list of changes and its carried files.
    latest: (u64, Vec<Oid>),
    _folder: TempDir,
}

impl Scratch {
    pub fn inside(store: &Store) -> Result<Self> {
        let folder = tempfile::tempdir_in(store.dir()).at(store.dir())?;
        Ok(Self {
            store: Store::open(folder.path())?,
            needed_by: HashMap::new(),
            latest: (0, Vec::new()),
            _folder: folder,
        })
    }

    /// Notes what `scan` needs, and deletes what no recent snapshot does.
    pub fn advance(&mut self, scan: &Scan) -> Result<()> {
        let carried = || scan.snapshot.carried_blobs();
        let content = Vec::from_iter(scan.snapshot.changes.into_iter().chain(carried()));
        if self.latest.1 == content {
            return Ok(());
        }
        let number = self.latest.0 + 1;
        self.latest = (number, content);
        self.needed_by.extend(carried().map(|blob| (blob, number)));
        self.needed_by.extend(
            scan.changes.iter().filter_map(|change| Some((change.state.raw()?.id, number))),
        );
        for (blob, _) in self.needed_by.extract_if(|_, last| *last + KEPT_SNAPSHOTS <= number) {
            let hex = blob.to_string();
            let path =
                self.store.git_dir(blob.0.kind())?.join("objects").join(&hex[..2]).join(&hex[2..]);
            if_present(fs::remove_file(&path)).at(&path)?;
        }
        Ok(())
    }
}
