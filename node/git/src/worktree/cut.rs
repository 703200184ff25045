//! Making a worktree on a branch of its own. Its folder appears whole or not at all.

use std::fs;
use std::path::{Path, PathBuf};

use gix::bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use crate::error::{At, if_present};
use crate::program::Git;
use crate::restore::{copy_carried, make_room, own_branches};
use crate::{Checkout, Error, Oid, Result, Store, checkout, history, paths};

/// The folder, beside the worktrees, in which each is made.
const UNFINISHED: &str = ".unfinished";
/// Where forges keep the head of a pull request: GitHub and its like, then GitLab.
const PULL_REFS: [&str; 2] = ["refs/pull", "refs/merge-requests"];

/// What a worktree begins with.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Start {
    Commit(Oid),
    /// A branch as the remote has it now.
    Fetched(String),
    /// The head of a pull request, by its number.
    PullRequest(u32),
    /// A local branch, which is checked out itself.
    Branch(String),
}

/// Makes a worktree of `source` at `folder`, on a new branch named after `label`, with the ignored
/// files on the `carry` list. Calling it again finishes or repeats a call that was cut short.
pub fn cut_worktree(
    source: &Checkout,
    start: &Start,
    folder: &Path,
    label: &str,
    (store, carry): (&Store, &[String]),
) -> Result<Checkout> {
    let is_ours = |found: &Checkout| found.main_root == source.main_root;
    if folder.symlink_metadata().is_ok() {
        let found = checkout::is_checkout(folder).then(|| Checkout::at(folder)).transpose()?;
        return found.flatten().filter(is_ours).ok_or_else(|| Error::Occupied(folder.into()));
    }
    let git = |name| Git::new(&source.root, name);
    let (commit, tracked) = match start {
        Start::Commit(commit) => (*commit, None),
        Start::Branch(name) => (source.resolve(&format!("refs/heads/{name}"))?, None),
        Start::Fetched(branch) => (fetch_branch(source, branch)?, None),
        Start::PullRequest(number) => {
            let (commit, theirs) = fetch_pull(source, *number)?;
            (commit, Some(theirs))
        }
    };

    let draft = folder.with_file_name(UNFINISHED).join(folder.file_name().unwrap_or_default());
    if_present(fs::remove_dir_all(&draft)).at(&draft)?;
    // Twice, since git locks a worktree that it was killed in the middle of adding.
    git("worktree")
        .args(["add", "--quiet", "--force", "--force", "--detach", "--"])
        .arg(&draft)
        .arg(commit.to_string())
        .run()?;
    copy_carried(&source.root, &draft, store, carry)?;
    let switch = Git::new(&draft, "switch").args(["--quiet", "--no-guess"]);
    if let Start::Branch(name) = start {
        switch.args(["--", name]).run()?;
    } else {
        let taken = source.branches(false)?;
        let is_free = |name: &String| !taken.iter().any(|known| Path::new(known).starts_with(name));
        let branch = own_branches(&taken, label).find(is_free).expect("the names never end");
        switch.args(["--no-track", "--create", &branch]).run()?;
        if let Some(theirs) = tracked {
            for (key, value) in [("remote", remote_of(source)?), ("merge", &theirs)] {
                git("config").args(["--", &format!("branch.{branch}.{key}"), value]).run()?;
            }
        }
    }
    git("worktree").args(["move", "--"]).arg(&draft).arg(folder).run()?;
    Checkout::at(folder)?.ok_or(Error::Malformed("the new worktree"))
}

impl Checkout {
    /// Whether this is a worktree that [`cut_worktree`] has not finished.
    pub fn is_unfinished(&self) -> bool {
        self.root.parent().is_some_and(|parent| parent.ends_with(UNFINISHED))
    }

    /// Makes a folder in this checkout, but never through a link or `..`, which could lead out of it.
    pub fn make_folder(&self, folder: &Path) -> Result<()> {
        let refused = || Error::NotInside(folder.into());
        let inside = folder.strip_prefix(&self.root).map_err(|_| refused())?.join("file");
        let inside: PathBuf = inside.components().collect();
        let inside = inside.as_os_str().as_encoded_bytes();
        let is_made = paths::is_safe(inside) && make_room(&self.root, inside).at(folder)?;
        is_made.then_some(()).ok_or_else(refused)
    }

    /// The path of every file in the index.
    pub fn tracked_files(&self) -> Result<Vec<String>> {
        let listed = Git::new(&self.root, "ls-files").arg("-z").run()?;
        let paths = listed.split_str("\0").filter(|path| !path.is_empty());
        Ok(paths.map(|path| path.to_str_lossy().into_owned()).collect())
    }

    /// The commit that a branch, tag or other revision stands for.
    pub fn resolve(&self, revision: &str) -> Result<Oid> {
        let unknown = || Error::UnknownRevision(revision.into());
        let found = Git::new(&self.root, "rev-parse")
            .args(["--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")])
            .run()
            .map_err(|error| if matches!(error, Error::Git { .. }) { unknown() } else { error })?;
        gix::ObjectId::from_hex(found.trim()).map(Oid).map_err(|_| unknown())
    }

    /// The local branches, or else the remotes', the most recently changed first.
    pub fn branches(&self, remote: bool) -> Result<Vec<String>> {
        let listed = Git::new(&self.root, "for-each-ref")
            .args(["--sort=-committerdate", "--format=%(refname:lstrip=2)"])
            .arg(if remote { "refs/remotes" } else { "refs/heads" })
            .run()?;
        let names = listed.lines().map(|name| name.to_str_lossy().into_owned());
        Ok(names.filter(|name| !name.ends_with("/HEAD")).collect())
    }
}

/// Moves the remote-tracking branch, and never the local one.
fn fetch_branch(source: &Checkout, name: &str) -> Result<Oid> {
    let remote = remote_of(source)?;
    let name = name.strip_prefix(&format!("{remote}/")).unwrap_or(name);
    fetch(source, &format!("refs/heads/{name}"), &format!("refs/remotes/{remote}/{name}"))
}

/// The head of a pull request, and the remote's name for it.
fn fetch_pull(source: &Checkout, number: u32) -> Result<(Oid, String)> {
    let ours = format!("refs/pan/pull/{number}");
    let [first, second] = PULL_REFS.map(|prefix| format!("{prefix}/{number}/head"));
    let found = match fetch(source, &first, &ours) {
        Ok(commit) => (commit, first),
        Err(error) => (fetch(source, &second, &ours).map_err(|_| error)?, second),
    };
    Git::new(&source.root, "update-ref").args(["-d", &ours]).run()?;
    Ok(found)
}

fn fetch(source: &Checkout, theirs: &str, ours: &str) -> Result<Oid> {
    if gix::refs::FullName::try_from(theirs).is_err() {
        return Err(Error::UnsafeName(theirs.into()));
    }
    Git::new(&source.root, "fetch")
        .args(["--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--refmap="])
        .args(["--recurse-submodules=no", "--", remote_of(source)?, &format!("+{theirs}:{ours}")])
        .run()?;
    history::tip(&checkout::open(&source.root)?, ours).ok_or(Error::UnknownRevision(theirs.into()))
}

fn remote_of(source: &Checkout) -> Result<&str> {
    Ok(&source.remote.as_ref().ok_or(Error::NoRemote)?.name)
}
