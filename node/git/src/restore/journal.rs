//! Running a restore so that it can be run again after a crash.
//!
//! The journal is a folder with one CBOR file for each unfinished restore. The file is on disk
//! before the checkout changes and is removed when all is done. Each change is made only if its
//! target is still as the restore first found it, so a second run finishes the first.

use std::fs::{self, File};
use std::io::{BufReader, BufWriter};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use gix::bstr::BString;
use serde::{Deserialize, Serialize};

use super::branch::{self, BranchMove};
use super::files::{self, Stamps};
use super::staging::Staging;
use super::steps::Step;
use super::{Carried, ignored, may_stop_here};
use crate::carry::CarriedFile;
use crate::checkout::is_checkout;
use crate::error::At;
use crate::objects::Objects;
use crate::program::Git;
use crate::{Error, Result, Snapshot, Store, Upstream};

/// The extension of a journal file, which carries the format's version.
const EXTENSION: &str = "restore1";

/// What became of a restore that had been cut short.
#[derive(Debug)]
pub struct Recovered {
    /// The work tree that was being restored, or the journal file if that is unreadable.
    pub root: PathBuf,
    /// The files that were spared because they had been edited since, or why it is unfinished.
    ///
    /// After [`Error::MovedOn`] the restore is dropped. After others, the next call tries again.
    pub result: Result<Vec<String>>,
}

/// Finishes the restores that were cut short, sparing whatever was edited since.
///
/// One that had not yet made its worktree, or whose checkout is gone, is dropped unreported.
pub fn recover(journal_dir: &Path) -> Result<Vec<Recovered>> {
    if !journal_dir.exists() {
        return Ok(Vec::new());
    }
    let _turn = Journal::lock(journal_dir)?;
    let mut recovered = Vec::new();
    for entry in fs::read_dir(journal_dir).at(journal_dir)? {
        let path = entry.at(journal_dir)?.path();
        if path.extension().is_none_or(|extension| extension != EXTENSION) {
            continue;
        }
        let Ok(restore) =
            ciborium::from_reader::<Restore, _>(BufReader::new(File::open(&path).at(&path)?))
        else {
            recovered.push(Recovered {
                root: path,
                result: Err(Error::Malformed("the journal of a restore")),
            });
            continue;
        };
        let result = is_checkout(&restore.root).then(|| {
            let store = Store::open(&restore.store)?;
            restore.finish(&store, &restore.prepare(&store)?).map(|(spared, _)| spared)
        });
        if matches!(result, None | Some(Ok(_) | Err(Error::MovedOn(_)))) {
            fs::remove_file(&path).at(&path)?;
        }
        recovered.extend(result.map(|result| Recovered { root: restore.root, result }));
    }
    Ok(recovered)
}

/// The journal's folder, held by one restore at a time.
pub(super) struct Journal {
    dir: PathBuf,
    lock: File,
}

/// All that is needed to run a restore, given the store and a repository with the commits.
#[derive(Serialize, Deserialize)]
pub(super) struct Restore {
    #[serde(with = "path_bytes")]
    pub store: PathBuf,
    #[serde(with = "path_bytes")]
    pub root: PathBuf,
    /// The checkout to add `root` to, if it is a new worktree.
    #[serde(skip)]
    pub worktree_of: Option<PathBuf>,
    pub branch: BranchMove,
    pub upstream: Option<Upstream>,
    pub steps: Vec<Step>,
    pub stamps: Stamps,
    pub carried: Vec<CarriedFile>,
    pub private: Vec<BString>,
}

impl Journal {
    pub fn lock(dir: &Path) -> Result<Self> {
        fs::create_dir_all(dir).at(dir)?;
        let lock = File::open(dir).at(dir)?;
        lock.lock().at(dir)?;
        Ok(Self { dir: dir.to_owned(), lock })
    }

    /// Runs `restore` and returns the files it spared and carried. A failure before the index
    /// changes leaves no trace; a later one leaves the journal for [`recover`].
    pub fn run(&self, restore: &Restore, store: &Store) -> Result<(Vec<String>, Carried)> {
        let name = blake3::hash(restore.root.as_os_str().as_bytes()).to_hex();
        let path = self.dir.join(&name[..32]).with_extension(EXTENSION);
        self.write(&path, restore).at(&path)?;
        may_stop_here();
        let result = match restore.add_worktree().and_then(|()| restore.prepare(store)) {
            Ok(staging) => Ok(restore.finish(store, &staging)?),
            Err(error) => {
                restore.remove_empty_worktree();
                Err(error)
            }
        };
        fs::remove_file(&path).at(&path)?;
        result
    }

    fn write(&self, path: &Path, restore: &Restore) -> std::io::Result<()> {
        let draft = self.dir.join("draft");
        let mut out = BufWriter::new(File::create(&draft)?);
        ciborium::into_writer(restore, &mut out).map_err(std::io::Error::other)?;
        out.into_inner()?.sync_all()?;
        fs::rename(draft, path)?;
        self.lock.sync_all()
    }
}

impl Restore {
    pub fn new(
        store: &Store,
        root: &Path,
        snapshot: &Snapshot,
        branch: BranchMove,
        steps: Vec<Step>,
    ) -> Self {
        Self {
            store: store.dir().to_owned(),
            root: root.to_owned(),
            worktree_of: None,
            // A stand-in branch must not push to the upstream of the real one.
            upstream: snapshot
                .upstream
                .clone()
                .filter(|_| branch.to.branch == snapshot.head.branch),
            branch,
            steps,
            stamps: Stamps::new(),
            carried: snapshot.carried.clone(),
            private: snapshot.private.clone(),
        }
    }

    fn add_worktree(&self) -> Result<()> {
        if let Some(checkout) = &self.worktree_of {
            let add = Git::new(checkout, "worktree").args([
                "add",
                "--quiet",
                "--no-checkout",
                "--detach",
                "--",
            ]);
            add.arg(&self.root).args(self.branch.from.commit.map(String::from)).run()?;
            may_stop_here();
        }
        Ok(())
    }

    fn remove_empty_worktree(&self) {
        if let Some(checkout) = &self.worktree_of
            && fs::read_dir(&self.root).is_ok_and(|entries| entries.count() == 1)
            && let Err(error) = Git::new(checkout, "worktree")
                .args(["remove", "--force", "--"])
                .arg(&self.root)
                .run()
        {
            tracing::warn!(root = ?self.root, %error, "cannot remove an empty worktree");
        }
    }

    /// Prepares every file, and then makes the first change: the index.
    fn prepare(&self, store: &Store) -> Result<Staging> {
        let objects = Objects::open(&self.root, Some(store))?;
        let mut staging = Staging::new(&self.root, &objects.repo)?;
        let check = || match self.branch.still_applies(&objects.repo)? {
            true => Ok(()),
            false => Err(Error::MovedOn(self.root.clone())),
        };
        check()?;
        if let Some(file) = self.carried.iter().find(|file| objects.size(file.blob).is_none()) {
            return Err(Error::MissingObject(file.blob));
        }
        staging.fill(&objects, &self.steps, &self.private)?;
        may_stop_here();
        // Filters can take minutes.
        check()?;
        staging.update_entries(&objects, &self.steps)?;
        may_stop_here();
        Ok(staging)
    }

    fn finish(&self, store: &Store, staging: &Staging) -> Result<(Vec<String>, Carried)> {
        let objects = Objects::open(&self.root, Some(store))?;
        staging.announce_intents(&objects, &self.steps)?;
        may_stop_here();
        let spared = files::place(&self.root, &objects, staging, &self.steps, &self.stamps)?;
        staging.settle_index(&self.steps)?;
        may_stop_here();
        self.branch.make(&self.root)?;
        may_stop_here();
        if let (Some(name), Some(upstream)) = (&self.branch.to.branch, &self.upstream)
            && let Err(error) = branch::track(&self.root, name, upstream)
        {
            tracing::warn!(root = ?self.root, %error, "cannot set the branch's upstream");
        }
        Ok((spared, ignored::place(&self.root, store, &self.carried)?))
    }
}

/// Serde refuses a path that is not UTF-8.
mod path_bytes {
    use super::*;

    pub fn serialize<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(path.as_os_str().as_bytes())
    }

    pub fn deserialize<'de, D: serde::Deserializer<'de>>(
        deserializer: D,
    ) -> Result<PathBuf, D::Error> {
        BString::deserialize(deserializer).map(|bytes| crate::paths::native(&bytes).to_owned())
    }
}
