//! Taking snapshots of one checkout, each costing about what changed since the last.

use std::io::Write;

use crate::objects::Objects;
use crate::scan::Scanner;
use crate::watch::Watch;
use crate::{Checkout, Error, Result, Snapshot, Store, pack};

/// Takes and packs the snapshots of one checkout.
///
/// Between snapshots it keeps only the paths that differ from the commit, and the watches.
pub struct Snapshotter {
    checkout: Checkout,
    store: Store,
    scanner: Scanner,
    watch: Option<Watch>,
}

impl Snapshotter {
    /// Reads nothing yet.
    pub fn new(store: &Store, checkout: &Checkout) -> Self {
        let scanner = Scanner::new(&checkout.root, Some(store));
        Self { checkout: checkout.clone(), store: store.clone(), scanner, watch: None }
    }

    /// Reads the checkout once, then calls `on_change` whenever its files, index or refs change.
    ///
    /// `on_change` runs on the watcher's thread and must neither block nor use this snapshotter.
    /// Follow it with [`take`](Self::take), which is when new folders come to be watched.
    /// After [`Error::Watch`] nothing is watched, and `take` still works: poll it.
    pub fn watch(&mut self, on_change: impl Fn() + Send + 'static) -> Result<()> {
        self.watch = Some(Watch::start(&self.checkout.root, on_change)?);
        let (_, failure) = self.scan()?;
        failure.map_or(Ok(()), |failure| Err(Error::Watch(failure)))
    }

    /// Whether changes are being reported. A [`take`](Self::take) that meets the system's limit on
    /// watches succeeds and turns this off.
    pub fn is_watching(&self) -> bool {
        self.watch.is_some()
    }

    /// Takes a snapshot that includes every change made before the call.
    pub fn take(&mut self) -> Result<Snapshot> {
        let (snapshot, failure) = self.scan()?;
        if let Some(error) = failure {
            tracing::warn!(root = ?self.checkout.root, %error, "no longer watching the checkout");
        }
        Ok(snapshot)
    }

    /// Writes the objects of `snapshot` that neither its bases nor `earlier` hold; often nothing.
    ///
    /// Call it soon after [`take`](Self::take): commits and staged files are read from the
    /// checkout. Whoever restores `snapshot` needs the packs of all of `earlier` too.
    pub fn pack(
        &mut self,
        snapshot: &Snapshot,
        earlier: &[Snapshot],
        out: &mut dyn Write,
    ) -> Result<()> {
        let objects = Objects::open(&self.checkout.root, Some(&self.store))?;
        snapshot.check(&objects.repo)?;
        // If the store lost a file, the next snapshot must put it back.
        pack::write(&self.store, &objects, snapshot, earlier, out)
            .inspect_err(|_| self.scanner.forget())
    }

    fn scan(&mut self) -> Result<(Snapshot, Option<notify::Error>)> {
        let Some(watch) = &mut self.watch else {
            return Ok((self.scanner.scan_all()?.snapshot, None));
        };
        let touched = watch.touched();
        let snapshot = self.scanner.scan(&touched, watch)?.snapshot;
        let failure = watch.take_failure();
        if failure.is_some() {
            self.watch = None;
        }
        Ok((snapshot, failure))
    }
}
