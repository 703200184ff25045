//! Putting a checkout's files back as a snapshot has them, with its branch and commits left alone.
//!
//! Only paths whose files differ are touched, and of the index only their entries.

use std::path::{Path, PathBuf};

use super::branch::BranchMove;
use super::files::{self, Stamps};
use super::import::import;
use super::journal::{Journal, Restore};
use super::steps::{self, Step};
use crate::changes::Mode;
use crate::diff::{Side, states};
use crate::objects::Objects;
use crate::scan::Scanner;
use crate::{Error, Result, Snapshot, Store, checkout};

/// A revert that has been planned and has changed nothing yet.
pub struct Revert {
    /// The checkout as it was found. Whoever applies the revert saves this first.
    pub present: Snapshot,
    /// The files that an undo leaves as they are, because they were edited after the revert.
    pub spared: Vec<String>,
    store: Store,
    root: PathBuf,
    target: Snapshot,
    steps: Vec<Step>,
    stamps: Stamps,
}

impl Revert {
    /// Plans to make the files at `root` those of `target`, whose packs are unpacked in `store`.
    ///
    /// With `undoing`, the snapshot that an earlier revert went to, it plans only for the files
    /// which that revert changed and which are still as it left them.
    pub fn plan(
        store: &Store,
        root: &Path,
        target: &Snapshot,
        undoing: Option<&Snapshot>,
    ) -> Result<Self> {
        let mut scanner = Scanner::keeping(root, store, store);
        let objects = Objects::open(root, Some(store))?;
        target.check(&objects.repo)?;
        let scan = scanner.scan_all()?;
        if let Some(name) = scan.operation(&objects.repo) {
            return Err(Error::UnderWay(name));
        }
        let mut present = Side::of(&scan.snapshot);
        present.unknown = scan.omitted.keys().map(ToString::to_string).collect();
        let sides = states(&objects, &present, &Side::of(target))?;
        let mut steps: Vec<_> =
            sides.into_iter().map(|(path, (from, to))| Step { path, from, to }).collect();
        steps.retain(|step| {
            [step.from, step.to]
                .iter()
                .all(|state| state.file().is_none_or(|file| file.mode != Mode::Submodule))
        });
        let mut spared = Vec::new();
        if let Some(reverted_to) = undoing {
            let changed = states(&objects, &Side::of(reverted_to), &Side::of(target))?;
            steps.retain(|step| {
                let Some((left, _)) = changed.get(&step.path) else { return false };
                let is_as_left = left.file() == step.from.file();
                spared.extend((!is_as_left).then(|| step.path.to_string()));
                is_as_left
            });
        }
        steps::check(&steps)?;
        // Stamped before the look that confirms the plan, so that any later edit shows.
        let stamps = files::stamps(root, &steps)?;
        if !scanner.scan_all()?.snapshot.same_content(&scan.snapshot) {
            return Err(Error::Restless(root.into()));
        }
        let (store, root, target) = (store.clone(), root.into(), target.clone());
        Ok(Self { present: scan.snapshot, spared, store, root, target, steps, stamps })
    }

    /// The files that it writes or removes.
    pub fn paths(&self) -> Vec<String> {
        self.steps.iter().map(|step| step.path.to_string()).collect()
    }

    /// Carries it out under the journal, and gives the files that were spared: those edited since
    /// the plan, and those where something that git ignores is in the way.
    pub fn apply(self, journal_dir: &Path) -> Result<Vec<String>> {
        let Self { present, store, root, target, steps, stamps, .. } = self;
        let journal = Journal::lock(journal_dir)?;
        import(&store, &root, &target)?;
        let head = present.head;
        let branch = BranchMove::new(&checkout::open(&root)?, head.clone(), head);
        let restore = Restore {
            stamps,
            upstream: None,
            carried: Vec::new(),
            ..Restore::new(&store, &root, &target, branch, steps)
        };
        Ok(journal.run(&restore, &store)?.0)
    }
}
