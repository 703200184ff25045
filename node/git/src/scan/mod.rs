//! Reading how a checkout differs from its commit, without writing to it.
//!
//! A scanner remembers its last findings, so a scan that is told which paths were touched looks
//! only at those.

mod content;
mod findings;
mod ignored;
mod ignores;
mod index;
mod listing;
mod walk;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use gix::bstr::{BStr, BString};

pub use self::content::{Reader, keep_raw, read_bytes};
use self::findings::Findings;
use self::ignored::Ignored;
pub use self::ignored::read_carried;
pub use self::ignores::Ignores;
pub use self::index::Index;
use self::index::Staged;
use self::walk::Walk;
use crate::changes::{self, Change, Indexed, State, Work};
use crate::history::{self, Lineage, Tips};
use crate::limits::MAX_PRIVATE_FILES;
use crate::objects::Objects;
use crate::snapshot::VERSION;
use crate::stamp::Stamp;
use crate::{Counts, Head, LeftBehind, Oid, Omission, Result, Snapshot, Store, checkout};

const MAX_LISTED_OMISSIONS: usize = 100;

pub struct Scanner {
    root: PathBuf,
    store: Option<Store>,
    files: Option<Store>,
    /// What `findings` was true of; `None` if the next scan must walk everything.
    basis: Option<Basis>,
    staged: Staged,
    findings: Findings,
    carry: Vec<String>,
    ignored: Ignored,
    lineage: (Tips, Lineage),
}

#[derive(Debug)]
pub struct Scan {
    pub snapshot: Snapshot,
    pub changes: Vec<Change>,
    /// Every path that the snapshot leaves behind.
    pub omitted: BTreeMap<BString, Omission>,
}

/// The paths that may have changed since the last scan. They are read whatever their status says.
#[derive(Default)]
pub struct Touched {
    pub paths: BTreeSet<BString>,
    /// Any other path may have changed too.
    pub everything: bool,
}

/// Follows a scan, in order to watch what it reads.
pub trait Observer {
    /// Whether a folder may be read only after [`entering`](Self::entering) has been told of it.
    fn goes_first(&self) -> bool {
        true
    }
    fn entering(&mut self, _folder: &BStr) {}
    fn ignored(&mut self, _file: &BStr) {}
    /// Files that were ignored may no longer be.
    fn rules_changed(&mut self) {}
}

impl Observer for () {
    fn goes_first(&self) -> bool {
        false
    }
}

struct Basis {
    commit: Option<Oid>,
    index_file: Option<Stamp>,
    index_content: blake3::Hash,
    rules: blake3::Hash,
}

impl Scan {
    /// The git command that is unfinished in the checkout. A conflict alone counts as a merge.
    pub fn operation(&self, repo: &gix::Repository) -> Option<&'static str> {
        let conflicted = self.omitted.values().any(|why| *why == Omission::Conflict);
        checkout::operation(repo).or(conflicted.then_some("merge"))
    }
}

impl Touched {
    pub fn everything() -> Self {
        Self { paths: BTreeSet::new(), everything: true }
    }
}

impl Scanner {
    /// A scanner that names what it finds and keeps none of it.
    pub fn new(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            store: None,
            files: None,
            basis: None,
            staged: Staged::new(),
            findings: Findings::default(),
            carry: Vec::new(),
            ignored: Ignored::new(&[]),
            lineage: Default::default(),
        }
    }

    /// A scanner that keeps lists of changes in `store`, and changed files in `files`.
    pub fn keeping(root: &Path, store: &Store, files: &Store) -> Self {
        Self { store: Some(store.clone()), files: Some(files.clone()), ..Self::new(root) }
    }

    pub fn objects(&self) -> Result<Objects> {
        Objects::open(&self.root, self.store.as_ref())?.keeping_files_in(self.files.as_ref())
    }

    /// Sets the carry list. If it is another, the next scan walks everything.
    pub fn carry(&mut self, patterns: &[String]) {
        if self.carry != patterns {
            (self.carry, self.ignored) = (patterns.to_vec(), Ignored::new(patterns));
            self.forget();
        }
    }

    /// Makes the next scan read every changed file again.
    pub fn forget(&mut self) {
        (self.basis, self.findings) = (None, Findings::default());
    }

    pub fn scan_all(&mut self) -> Result<Scan> {
        self.scan(&Touched::everything(), &mut ())
    }

    pub fn scan(&mut self, touched: &Touched, observer: &mut dyn Observer) -> Result<Scan> {
        // Taken first, so that after a failure nothing is assumed.
        let last = self.basis.take();
        let objects = self.objects()?;
        let head = Head::read(&objects.repo)?;
        let index =
            Index::read(&objects, &|folder| crate::paths::on_disk(&self.root, folder).exists())?;

        let same_file =
            last.as_ref().filter(|last| last.index_file == index.stamp && !index.is_sparse());
        let basis = Basis {
            commit: head.commit,
            index_file: index.stamp,
            index_content: same_file.map_or_else(|| index.digest(), |last| last.index_content),
            rules: rules_digest(&objects.repo),
        };
        let same_index =
            last.as_ref().is_some_and(|last| last.index_content == basis.index_content);
        let same_rules = last.as_ref().is_some_and(|last| last.rules == basis.rules);
        if !same_index || last.as_ref().is_none_or(|last| last.commit != head.commit) {
            self.staged = index.staged(&objects, objects.tree_of(head.commit)?)?;
        }
        if last.is_some() && !same_rules {
            self.findings = Findings::default();
        }
        let everything = touched.everything || !same_index || !same_rules;
        Walk::new(&self.root, &objects, &index, &mut self.findings, &mut self.ignored, observer)?
            .run(&touched.paths, everything)?;

        let mut omitted = self.findings.omitted();
        let changes = self.changes(&mut omitted);
        omitted.extend(index.conflicts.iter().map(|path| (path.clone(), Omission::Conflict)));
        let snapshot = self.describe(&objects, head, &changes, &omitted)?;
        self.basis = Some(basis);
        Ok(Scan { snapshot, changes, omitted })
    }

    fn changes(&self, omitted: &mut BTreeMap<BString, Omission>) -> Vec<Change> {
        let mut all = BTreeMap::new();
        for (path, state) in self.findings.changed() {
            all.insert(path, (state.staged(), state));
        }
        for (path, &(committed, index)) in &self.staged {
            all.entry(path).or_insert((committed, State { index, work: Work::AsIndexed })).0 =
                committed;
            if index.and_then(Indexed::entry).is_some_and(|entry| entry.blob().is_none()) {
                omitted.insert(path.clone(), Omission::Submodule);
            }
        }
        all.into_iter()
            .map(|(path, (committed, state))| Change { path: path.clone(), committed, state })
            .collect()
    }

    fn describe(
        &mut self,
        objects: &Objects,
        head: Head,
        changes: &[Change],
        omitted: &BTreeMap<BString, Omission>,
    ) -> Result<Snapshot> {
        let repo = &objects.repo;
        let upstream = head.branch.as_ref().and_then(|branch| history::upstream(repo, branch));
        let tips = Tips {
            head: head.commit,
            default_branch: history::default_branch(repo),
            upstream: upstream.as_ref().and_then(|upstream| upstream.commit),
        };
        if self.lineage.0 != tips {
            self.lineage = (tips, Lineage::of(repo, tips)?);
        }
        let Lineage { bases, unpushed } = self.lineage.1.clone();

        let operation = checkout::operation(repo).map(|name| LeftBehind {
            path: String::new(),
            why: Omission::Operation(name.to_owned()),
        });
        let (carried, not_carried) = self.ignored.carried(&self.root, objects)?;
        let count =
            |test: fn(&Change) -> bool| changes.iter().filter(|change| test(change)).count();
        let counts = Counts {
            unpushed,
            staged: count(|change| change.committed != change.state.staged()),
            unstaged: count(|change| {
                change.state.index.is_some() && change.state.work != Work::AsIndexed
            }),
            untracked: count(|change| change.state.index.is_none() && change.state.raw().is_some()),
            left_behind: omitted.len() + operation.iter().len() + not_carried.len(),
        };
        let paths = omitted
            .iter()
            .map(|(path, why)| LeftBehind { path: path.to_string(), why: why.clone() });
        let left_behind = operation
            .into_iter()
            .chain(paths)
            .chain(not_carried)
            .take(MAX_LISTED_OMISSIONS)
            .collect();
        let is_private = |change: &&Change| {
            let file = crate::paths::on_disk(&self.root, &change.path).symlink_metadata();
            file.is_ok_and(|file| {
                file.is_file() && std::os::unix::fs::MetadataExt::mode(&file) & 0o077 == 0
            })
        };
        let untracked = changes
            .iter()
            .filter(|change| change.state.index.is_none() && change.state.raw().is_some());
        let private = untracked
            .filter(is_private)
            .take(MAX_PRIVATE_FILES)
            .map(|change| change.path.clone())
            .collect();
        let changes = changes::write(objects, changes)?;
        Ok(Snapshot {
            version: VERSION,
            head,
            upstream,
            changes,
            bases,
            counts,
            left_behind,
            config: self.ignored.config(),
            private,
            carry: self.carry.clone(),
            carried,
        })
    }
}

/// A hash of the settings and of the ignore and attribute rules that lie outside the work tree.
fn rules_digest(repo: &gix::Repository) -> blake3::Hash {
    let config = repo.config_snapshot();
    let mut digest = blake3::Hasher::new();
    for section in config.plumbing().sections_by_name("core").into_iter().flatten() {
        digest.update(&section.to_bstring());
    }
    let configured = |key, name| {
        let default = || gix::path::env::xdg_config(name, &mut gix::path::env::var);
        config.trusted_path(key).ok().flatten().or_else(default)
    };
    let global = [
        configured("core.excludesFile", "ignore"),
        configured("core.attributesFile", "attributes"),
    ];
    let local = ["info/exclude", "info/attributes"].map(|name| repo.common_dir().join(name));
    for file in global.into_iter().flatten().chain(local) {
        digest.update(&std::fs::read(file).unwrap_or_default()).update(&[0]);
    }
    digest.finalize()
}
