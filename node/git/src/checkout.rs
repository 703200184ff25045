//! Finding the checkout that holds a folder, and what identifies its project.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::{At, if_present};
use crate::{Error, Oid, Remote, Result, history};

/// A work tree of a git repository: the main one or a linked worktree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checkout {
    /// The top of the work tree, with symbolic links resolved.
    pub root: PathBuf,
    /// The top of the main checkout, or the repository's folder if that is bare.
    pub main_root: PathBuf,
    /// The remote that identifies the project.
    pub remote: Option<Remote>,
}

/// What is checked out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    /// The branch's short name; `None` when detached.
    pub branch: Option<String>,
    /// `None` before the branch's first commit.
    pub commit: Option<Oid>,
}

impl Checkout {
    /// Finds the checkout that holds `folder`; `None` if there is none, or no such folder.
    pub fn discover(folder: &Path) -> Result<Option<Self>> {
        let Some(folder) = if_present(folder.canonicalize()).at(folder)? else { return Ok(None) };
        folder.ancestors().find(|root| is_checkout(root)).map_or(Ok(None), Self::at)
    }

    /// The current branch and commit.
    pub fn head(&self) -> Result<Head> {
        Head::read(&open(&self.root)?)
    }

    /// All of its remotes.
    pub fn remotes(&self) -> Result<Vec<Remote>> {
        let repo = open(&self.root)?;
        let names = repo.remote_names();
        Ok(names
            .iter()
            .filter_map(|name| remote(&repo, name.to_string(), &self.main_root))
            .collect())
    }

    /// The name of the remote's default branch, else of the local branch that is likely to be it.
    pub fn default_branch(&self) -> Result<Option<String>> {
        Ok(history::default_branch_name(&open(&self.root)?))
    }

    /// The remote, and the branch there that a push updates.
    pub fn push_target(&self) -> Result<Option<(String, String)>> {
        let repo = open(&self.root)?;
        Ok(Head::read(&repo)?.branch.and_then(|branch| history::push_target(&repo, &branch)))
    }

    /// The commit that the project's first parents lead back to, found by walking all of them.
    ///
    /// `None` before the first commit, and in a shallow clone, which does not know it.
    pub fn root_commit(&self) -> Result<Option<Oid>> {
        history::root_commit(&open(&self.root)?)
    }

    /// Every work tree of this repository that still exists, the main one first.
    pub fn worktrees(&self) -> Result<Vec<Self>> {
        let repo = open(&self.root)?;
        let linked = repo
            .worktrees()?
            .into_iter()
            .filter_map(|worktree| worktree.base().ok()?.canonicalize().ok());
        let mut roots = vec![self.main_root.clone()];
        roots.extend(linked);
        Ok(roots
            .iter()
            .filter(|root| is_checkout(root))
            .filter_map(|root| Self::at(root).ok()?)
            .collect())
    }

    /// The checkout whose `.git` is in `root`, unless the repository is bare.
    pub(crate) fn at(root: &Path) -> Result<Option<Self>> {
        let root = root.canonicalize().at(root)?;
        let repo = open(&root)?;
        repo.workdir().is_some().then(|| Self::of(root, &repo)).transpose()
    }

    /// The repository with this [`Checkout::main_root`], which stands for its `root` too if it is bare.
    pub fn of_repository(main_root: &Path) -> Result<Self> {
        Self::of(main_root.canonicalize().at(main_root)?, &open(main_root)?)
    }

    fn of(root: PathBuf, repo: &gix::Repository) -> Result<Self> {
        let common = repo.common_dir().canonicalize().at(repo.common_dir())?;
        let main_root = match common.parent() {
            _ if repo.git_dir() == repo.common_dir() => root.clone(),
            Some(parent) if common.ends_with(".git") => parent.to_owned(),
            _ => common,
        };
        let remote = remote_name(repo).and_then(|name| remote(repo, name, &main_root));
        Ok(Self { root, main_root, remote })
    }
}

impl Head {
    pub(crate) fn read(repo: &gix::Repository) -> Result<Self> {
        if repo
            .config_snapshot()
            .string("extensions.refStorage")
            .is_some_and(|format| format != "files")
        {
            return Err(Error::Reftable);
        }
        let head = repo.head()?;
        let branch =
            head.referent_name().and_then(|name| name.as_bstr().strip_prefix(b"refs/heads/"));
        Ok(Self {
            branch: branch.map(|name| String::from_utf8_lossy(name).into_owned()),
            commit: head.id().map(|id| Oid(id.detach())),
        })
    }
}

/// Whether `folder` is the top of a work tree.
pub(crate) fn is_checkout(folder: &Path) -> bool {
    let marker = folder.join(".git");
    fs::symlink_metadata(&marker).is_ok() && gix::discover::is_git(&marker).is_ok()
}

/// Opens the repository whose work tree is `root`.
pub(crate) fn open(root: &Path) -> Result<gix::Repository> {
    let mut repo = gix::open(root)?;
    // An inherited `GIT_WORK_TREE` is about some other repository.
    if repo.workdir().is_some_and(|folder| folder != root) {
        repo.set_workdir(root.to_owned())?;
    }
    // Packs hold objects under their true names.
    repo.objects.ignore_replacements = true;
    Ok(repo)
}

pub(crate) fn remote_name(repo: &gix::Repository) -> Option<String> {
    repo.remote_names().iter().map(ToString::to_string).min_by_key(|name| name != "origin")
}

fn remote(repo: &gix::Repository, name: String, main_root: &Path) -> Option<Remote> {
    let url =
        repo.find_remote(name.as_str()).ok()?.url(gix::remote::Direction::Fetch)?.to_bstring();
    Some(Remote::new(name, &url.to_string(), main_root))
}

/// Whether the repository has an object, whose name may come from another hash function.
pub(crate) fn has_object(repo: &gix::Repository, id: Oid) -> bool {
    id.0.kind() == repo.object_hash() && repo.has_object(id.0)
}

pub(crate) fn has_remote(repo: &gix::Repository, name: &str) -> bool {
    repo.remote_names().iter().any(|known| known == name)
}

/// The git command that has been started in a checkout and not finished.
pub(crate) fn operation(repo: &gix::Repository) -> Option<&'static str> {
    use gix::state::InProgress::*;
    repo.state().map(|state| match state {
        ApplyMailbox => "patch series",
        ApplyMailboxRebase | Rebase | RebaseInteractive => "rebase",
        Bisect => "bisection",
        CherryPick | CherryPickSequence => "cherry-pick",
        Merge => "merge",
        Revert | RevertSequence => "revert",
    })
}

/// Whether the repository was cloned without some objects, which git fetches when it needs them.
pub(crate) fn is_partial(repo: &gix::Repository) -> bool {
    let config = repo.config_snapshot();
    repo.remote_names()
        .iter()
        .any(|name| config.boolean(format!("remote.{name}.promisor").as_str()) == Some(true))
}

pub(crate) fn is_sparse(repo: &gix::Repository) -> bool {
    repo.config_snapshot().boolean("core.sparseCheckout") == Some(true)
}
