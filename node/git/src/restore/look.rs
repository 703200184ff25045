//! A plan's scan of its checkout, which `apply` reuses if it was made a moment ago.
//!
//! It is reused only if `HEAD`, the index, and every path and folder that the restore changes are
//! as they were before the scan began. An edit made elsewhere in that moment is not seen, and is
//! not touched either.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use gix::bstr::ByteSlice;

use super::steps::Step;
use crate::objects::Objects;
use crate::scan::{Scan, Scanner, keep_raw};
use crate::stamp::Stamp;
use crate::{Head, Result, Store, changes, checkout, paths};

const MOMENT: Duration = Duration::from_millis(500);

#[derive(Clone, Debug)]
pub struct Look {
    pub scan: Arc<Scan>,
    began: SystemTime,
    expires: Instant,
    witnesses: Vec<Option<Stamp>>,
}

impl Look {
    pub fn at(root: &Path) -> Result<Self> {
        let began = SystemTime::now();
        let scan = Scanner::new(root).scan_all()?.into();
        Ok(Self { scan, began, expires: Instant::now() + MOMENT, witnesses: Vec::new() })
    }

    /// Notes the status of all that `steps` rely on.
    pub fn relied_on(self, root: &Path, repo: &gix::Repository, steps: &[Step]) -> Self {
        Self { witnesses: witnesses(root, repo, steps), ..self }
    }

    /// Whether `steps` can be taken without another scan.
    pub fn holds(&self, root: &Path, steps: &[Step]) -> Result<bool> {
        let repo = checkout::open(root)?;
        Ok(Instant::now() < self.expires
            && self.witnesses.iter().flatten().all(|stamp| stamp.was_settled_at(self.began))
            && self.witnesses == witnesses(root, &repo, steps)
            && self.scan.snapshot.head == Head::read(&repo)?)
    }

    /// Puts the uncommitted work that was found into `store`; false if it has changed since.
    pub fn save(&self, root: &Path, store: &Store) -> Result<bool> {
        let objects = Objects::open(root, Some(store))?.keeping_files_in(Some(store))?;
        for change in &self.scan.changes {
            if let Some(entry) = change.state.raw()
                && keep_raw(root, &objects, &change.path)?.map(|(id, _)| id) != Some(entry.id)
            {
                return Ok(false);
            }
        }
        changes::write(&objects, &self.scan.changes)?;
        store.mark("saved", &self.scan.snapshot).map(|()| true)
    }

    /// The same look, as if time stood still.
    #[cfg(test)]
    pub fn lasting(self) -> Self {
        Self { expires: self.expires + Duration::from_secs(3600), ..self }
    }
}

fn witnesses(root: &Path, repo: &gix::Repository, steps: &[Step]) -> Vec<Option<Stamp>> {
    let mut paths = BTreeSet::from([b"".as_bstr()]);
    for step in steps {
        paths.extend(paths::ancestors(&step.path).chain([step.path.as_bstr()]));
    }
    let locations = paths.into_iter().map(|path| paths::on_disk(root, path));
    let found = locations.chain([repo.git_dir().join("index")]).map(fs::symlink_metadata);
    found.map(|found| found.ok().as_ref().map(Stamp::of)).collect()
}
