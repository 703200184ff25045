//! Taking snapshots of one checkout, each costing about what changed since the last.

use std::io::Write;

use crate::scan::Scanner;
use crate::scratch::Scratch;
use crate::watch::Watch;
use crate::{Checkout, Error, Result, Snapshot, Store, pack};

/// Takes and packs the snapshots of one checkout.
///
/// Between snapshots it keeps only the paths that differ from the commit, and the watches.
pub struct Snapshotter {
    checkout: Checkout,
    store: Store,
    /// Made by the first scan.
    reading: Option<(Scanner, Scratch)>,
    watch: Option<Watch>,
    carry: Vec<String>,
}

impl Snapshotter {
    /// Reads nothing yet.
    pub fn new(store: &Store, checkout: &Checkout) -> Self {
        Self {
            checkout: checkout.clone(),
            store: store.clone(),
            reading: None,
            watch: None,
            carry: Vec::new(),
        }
    }

    /// Makes later snapshots carry the ignored files that match `patterns`, written as in `.gitignore`.
    ///
    /// An ignored folder is searched only if a pattern names it or a path through it. Files beyond
    /// [`MAX_CARRIED_FILES`](crate::MAX_CARRIED_FILES) or
    /// [`MAX_CARRIED_BYTES`](crate::MAX_CARRIED_BYTES) are named as left behind. The new files
    /// are watched from the next [`take`](Self::take) on; the same list again costs nothing.
    pub fn carry(&mut self, patterns: &[String]) {
        self.carry = patterns.to_vec();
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
    /// Call it soon after this snapshotter took `snapshot`: commits and staged files are read from
    /// the checkout, and changed files are kept for the last four different snapshots only.
    /// Whoever restores `snapshot` needs the packs of all of `earlier` too.
    pub fn pack(
        &mut self,
        snapshot: &Snapshot,
        earlier: &[Snapshot],
        out: &mut dyn Write,
    ) -> Result<()> {
        let (scanner, _) = reading(&mut self.reading, &self.store, &self.checkout)?;
        let objects = scanner.objects()?;
        snapshot.check(&objects.repo)?;
        // If a kept file went missing, the next snapshot must put it back.
        pack::write(&self.store, &objects, snapshot, earlier, out).inspect_err(|_| scanner.forget())
    }

    fn scan(&mut self) -> Result<(Snapshot, Option<notify::Error>)> {
        let (scanner, scratch) = reading(&mut self.reading, &self.store, &self.checkout)?;
        scanner.carry(&self.carry);
        let scan = match &mut self.watch {
            Some(watch) => scanner.scan(&watch.touched(), watch)?,
            None => scanner.scan_all()?,
        };
        scratch.advance(&scan)?;
        let failure = self.watch.as_mut().and_then(Watch::take_failure);
        if failure.is_some() {
            self.watch = None;
        }
        Ok((scan.snapshot, failure))
    }
}

fn reading<'a>(
    slot: &'a mut Option<(Scanner, Scratch)>,
    store: &Store,
    checkout: &Checkout,
) -> Result<&'a mut (Scanner, Scratch)> {
    match slot {
        Some(reading) => Ok(reading),
        None => {
            let scratch = Scratch::inside(store)?;
            Ok(slot.insert((Scanner::keeping(&checkout.root, store, &scratch.store), scratch)))
        }
    }
}
