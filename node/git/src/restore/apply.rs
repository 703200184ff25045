//! Carrying out a plan.

use std::fs;
use std::path::{Path, PathBuf};

use super::branch::{BranchMove, label};
use super::files::{self, Stamps};
use super::import::{fetch_base, import};
use super::journal::{Journal, Restore};
use super::plan::Request;
use super::{Action, Carried, Plan, ignored, steps};
use crate::error::{At, if_present};
use crate::objects::Objects;
use crate::program::Git;
use crate::{Error, Head, Oid, Result, Snapshot};

/// How often a checkout may change under a plan before a restore gives up.
const ATTEMPTS: usize = 4;

/// A finished restore.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Applied {
    /// The top of the work tree that now holds the snapshot.
    pub root: PathBuf,
    /// What was done, which differs from the plan if the checkout changed meanwhile.
    pub outcome: Outcome,
    /// The uncommitted work that was replaced. It equals one of the plan's earlier snapshots.
    pub replaced: Option<Snapshot>,
    /// Files that were edited during the restore, and so were left as they were.
    pub spared: Vec<String>,
    /// What became of the ignored files on the carry list.
    pub carried: Carried,
}

/// Where a snapshot went.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The checkout already held it.
    Unchanged,
    /// Into the checkout, or into a new clone.
    InPlace,
    /// Into a new worktree.
    Worktree,
}

/// Carries out `plan`, after checking it against the checkout as it is now. Of a plan made within
/// the last half second, only what the restore changes is checked.
///
/// A new worktree goes under `worktrees_dir`, unless the plan's options name its folder.
/// `journal_dir` is the folder given to [`recover`](super::recover); restores that share it take turns.
pub fn apply(mut plan: Plan, worktrees_dir: &Path, journal_dir: &Path) -> Result<Applied> {
    if let Action::NeedsBase(_) = plan.action {
        fetch_base(&plan.checkout, &plan.request.snapshot)?;
    }
    let journal = Journal::lock(journal_dir)?;
    for _ in 0..ATTEMPTS {
        // Stamped before the look that confirms the plan, so that any later edit shows.
        let stamps = files::stamps(&plan.checkout.root, &plan.steps)?;
        plan.request.options.force_worktree |= matches!(plan.action, Action::Worktree { .. });
        let recent = match plan.look.take() {
            Some(look) if look.holds(&plan.checkout.root, &plan.steps)? => Some(look),
            _ => None,
        };
        let fresh = plan.request.assess(&plan.checkout, recent)?;
        match fresh.action.clone() {
            Action::NeedsBase(commit) => return Err(Error::MissingBase { commit, source: None }),
            Action::Unchanged => {
                let (root, Request { store, snapshot, .. }) = (fresh.checkout.root, &fresh.request);
                let carried = ignored::place(&root, store, &snapshot.carried)?;
                return Ok(Applied::new(root, Outcome::Unchanged, (Vec::new(), carried)));
            }
            Action::InPlace(_) if fresh.steps != plan.steps => plan = fresh,
            Action::InPlace(branch) => {
                let doomed = fresh
                    .look
                    .clone()
                    .filter(|look| look.scan.snapshot.is_dirty() && !fresh.steps.is_empty());
                if let Some(look) = &doomed
                    && !look.save(&fresh.checkout.root, &fresh.request.store)?
                {
                    continue;
                }
                let replaced = doomed.map(|look| look.scan.snapshot.clone());
                return Ok(Applied { replaced, ..in_place(fresh, branch, stamps, &journal)? });
            }
            Action::Worktree { branch, .. } => {
                return in_worktree(fresh, branch, worktrees_dir, &journal);
            }
        }
    }
    Err(Error::MovedOn(plan.checkout.root))
}

impl Plan {
    /// The top of the work tree that is going to hold the code, given [`apply`]'s `worktrees_dir`.
    pub fn destination(&self, worktrees_dir: &Path) -> Result<PathBuf> {
        match &self.action {
            Action::Worktree { branch, .. } => {
                self.worktree_folder(branch.as_deref(), worktrees_dir)
            }
            _ => Ok(self.checkout.root.clone()),
        }
    }

    fn worktree_folder(&self, branch: Option<&str>, worktrees_dir: &Path) -> Result<PathBuf> {
        if let Some(folder) = &self.request.options.worktree_at {
            return Ok(folder.clone());
        }
        self.checkout.worktree_folder(
            worktrees_dir,
            &label(branch.unwrap_or("detached")),
            Vec::new(),
        )
    }
}

impl Applied {
    pub(super) fn new(
        root: PathBuf,
        outcome: Outcome,
        (spared, carried): (Vec<String>, Carried),
    ) -> Self {
        Self { root, outcome, replaced: None, spared, carried }
    }
}

fn in_place(plan: Plan, branch: BranchMove, stamps: Stamps, journal: &Journal) -> Result<Applied> {
    let (root, Request { store, snapshot, .. }) = (plan.checkout.root, &plan.request);
    import(store, &root, snapshot)?;
    let restore = Restore { stamps, ..Restore::new(store, &root, snapshot, branch, plan.steps) };
    let done = journal.run(&restore, store)?;
    Ok(Applied::new(root, Outcome::InPlace, done))
}

fn in_worktree(
    plan: Plan,
    branch: Option<String>,
    worktrees_dir: &Path,
    journal: &Journal,
) -> Result<Applied> {
    let folder = plan.worktree_folder(branch.as_deref(), worktrees_dir)?;
    let (root, Request { store, snapshot, .. }) = (plan.checkout.root, &plan.request);
    import(store, &root, snapshot)?;
    let objects = Objects::open(&root, Some(store))?;
    let steps = steps::from_nothing(&objects, snapshot)?;
    let folder = empty_folder(&folder)?;

    let start = snapshot.head.commit.map_or_else(|| empty_commit(&objects, &root), Ok)?;
    let from = Head { branch: None, commit: Some(start) };
    let branch =
        BranchMove::new(&objects.repo, from, Head { branch, commit: snapshot.head.commit });
    let restore = Restore::new(store, &folder, snapshot, branch, steps);
    let carried = ignored::for_worktree(&root, &plan.request)?;
    let done = journal.run(&Restore { worktree_of: Some(root), carried, ..restore }, store)?;
    Ok(Applied::new(folder, Outcome::Worktree, done))
}

/// Refuses a folder that holds anything.
pub(super) fn check_vacant(folder: &Path) -> Result<()> {
    match if_present(fs::read_dir(folder)).at(folder)?.and_then(|mut entries| entries.next()) {
        Some(_) => Err(Error::Occupied(folder.to_owned())),
        None => Ok(()),
    }
}

/// Makes `folder` unless it is there and empty, and resolves its links.
fn empty_folder(folder: &Path) -> Result<PathBuf> {
    check_vacant(folder)?;
    fs::create_dir_all(folder).and_then(|()| folder.canonicalize()).at(folder)
}

/// Git before 2.42 can only add a worktree at a commit, so an unborn branch starts from this one.
fn empty_commit(objects: &Objects, root: &Path) -> Result<Oid> {
    let tree = objects.repo.object_hash().empty_tree();
    let text = format!("tree {tree}\nauthor pan <> 0 +0000\ncommitter pan <> 0 +0000\n\nEmpty\n");
    for (kind, content) in [("tree", ""), ("commit", &text)] {
        Git::new(root, "hash-object")
            .args(["-w", "--stdin", "-t", kind])
            .stream(&mut content.as_bytes(), &mut std::io::sink())?;
    }
    objects.name(gix::objs::Kind::Commit, text.as_bytes())
}
