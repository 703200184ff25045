//! Everything that can go wrong in this crate, each with its cause.

use std::io;
use std::path::{Path, PathBuf};

use crate::Oid;

/// The result of anything in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a snapshot or a restore failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file or folder could not be read or written.
    #[error("cannot use {path:?}")]
    File { path: PathBuf, source: io::Error },
    /// The caller's reader or writer failed, or a pack ended early.
    #[error("cannot transfer a code pack")]
    Stream(#[source] io::Error),
    /// A repository could not be read.
    #[error("cannot read the git repository")]
    Repository(#[from] gix::Error),
    /// The `git` program could not be started.
    #[error("cannot run git")]
    NoGit(#[source] io::Error),
    /// The `git` program failed.
    #[error("git {command} failed: {message}")]
    Git { command: String, message: String },
    /// The checkout cannot be watched, usually because the system's limit on watches is used up.
    #[error("cannot watch the checkout for changes")]
    Watch(#[source] notify::Error),
    /// The snapshot builds on a commit that is not here and that no remote gave.
    #[error("the code builds on commit {}, which this checkout lacks and could not fetch", commit.short())]
    MissingBase { commit: Oid, source: Option<Box<Error>> },
    /// An object is in neither the checkout nor the store: a pack has not been unpacked.
    #[error("git object {0} is missing")]
    MissingObject(Oid),
    /// A snapshot, pack or journal is malformed or comes from a newer version.
    #[error("cannot understand {0}")]
    Malformed(&'static str),
    /// A snapshot names a path that could reach outside the work tree or into `.git`.
    #[error("the snapshot holds the unsafe path {0:?}")]
    UnsafePath(String),
    /// Reading or restoring the code would take more memory or disk than real work does.
    #[error("the code is beyond pan's limits: it has {0}")]
    TooLarge(&'static str),
    /// A folder of a worktree would lie outside it, or a link or a file is in its place.
    #[error("{} is not a folder inside the worktree", .0.display())]
    NotInside(PathBuf),
    /// A branch name or URL is invalid, or could be taken for an option.
    #[error("{0:?} is not a usable branch name or URL")]
    UnsafeName(String),
    /// The checkout and the snapshot use different hash functions.
    #[error("the checkout and the snapshot use different git object formats")]
    ObjectFormat,
    /// The repository keeps its refs in a format that gix cannot read.
    #[error(
        "the repository uses reftable, which pan cannot read; `git refs migrate --ref-format=files` converts it"
    )]
    Reftable,
    /// A clone was asked for with neither a URL nor a snapshot.
    #[error("there is no remote and no snapshot to clone from")]
    NothingToClone,
    /// The folder for a clone or a worktree already holds something.
    #[error("{0:?} already exists and is not empty")]
    Occupied(PathBuf),
    /// Somebody committed or switched branches during a restore, which therefore stopped.
    #[error(
        "the checkout at {0:?} moved to another commit during the restore, so it was left as it is"
    )]
    MovedOn(PathBuf),
    /// A name stands for no commit.
    #[error("there is no branch, tag or commit {0:?}")]
    UnknownRevision(String),
    /// Something was to be fetched or pushed, and there is no remote.
    #[error("the repository has no remote")]
    NoRemote,
    /// A detached HEAD was not left, because nothing else keeps its commits.
    #[error("the worktree has commits that are on no branch; `git branch NAME` keeps them")]
    Stranded,
    /// A merge, rebase or the like has been started in the checkout and not finished.
    #[error("a {0} is under way in the checkout; finish or abort it first")]
    UnderWay(&'static str),
    /// Files changed while a revert was planned.
    #[error("the files in {0:?} are still changing, so they were left as they are")]
    Restless(PathBuf),
    /// Only a checkout can answer.
    #[error("this machine has no checkout of the project")]
    NoCheckout,
    /// A worktree was not removed, because that would lose something.
    #[error("{root:?} was not removed: {reason}")]
    HoldsWork { root: PathBuf, reason: &'static str },
}

/// Adds the path to an I/O error.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|source| Error::File { path: path.to_owned(), source })
    }
}

/// Turns the error for a path that does not exist into `None`.
pub(crate) fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error)
            if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) =>
        {
            Ok(None)
        }
        other => other.map(Some),
    }
}
