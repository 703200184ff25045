//! Carrying out a plan.

use std::fs;
use std::path::{Path, PathBuf};

use super::branch::{BranchMove, label, numbered};
use super::import::{fetch_base, import};
use super::journal::{Journal, Restore};
use super::{Action, Plan, files, steps};
use crate::error::At;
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

/// Carries out `plan`, after checking it against the checkout as it is now.
///
/// A new worktree goes under `worktrees_dir`. `journal_dir` is the folder given to
/// [`recover`](super::recover); restores that share it take turns.
pub fn apply(mut plan: Plan, worktrees_dir: &Path, journal_dir: &Path) -> Result<Applied> {
    if let Action::NeedsBase(_) = plan.action {
        fetch_base(&plan.checkout, &plan.request.snapshot)?;
    }
    let journal = Journal::lock(journal_dir)?;
    let root = plan.checkout.root.clone();
    for _ in 0..ATTEMPTS {
        // Stamped before the look that confirms the plan, so that any later edit shows.
        let stamps = files::stamps(&root, &plan.steps)?;
        let mut request = plan.request.clone();
        request.options.force_worktree |= matches!(plan.action, Action::Worktree { .. });
        let fresh = request.assess(&plan.checkout)?;
        let confirmed = fresh.steps == plan.steps;
        plan = fresh;
        let (store, snapshot) = (&request.store, &request.snapshot);
        match &plan.action {
            Action::NeedsBase(commit) => {
                return Err(Error::MissingBase { commit: *commit, source: None });
            }
            Action::Unchanged => {
                return Ok(Applied {
                    root,
                    outcome: Outcome::Unchanged,
                    replaced: None,
                    spared: Vec::new(),
                });
            }
            Action::InPlace(_) if !confirmed => {}
            Action::InPlace(branch) => {
                let replaced =
                    plan.found.filter(|found| found.is_dirty() && !found.same_content(snapshot));
                replaced.iter().try_for_each(|found| store.mark("saved", found))?;
                import(store, &root, snapshot)?;
                let restore = Restore {
                    stamps,
                    ..Restore::new(store, &root, snapshot, branch.clone(), plan.steps)
                };
                return Ok(Applied {
                    spared: journal.run(&restore, store)?,
                    root,
                    outcome: Outcome::InPlace,
                    replaced,
                });
            }
            Action::Worktree { branch, .. } => {
                import(store, &root, snapshot)?;
                let objects = Objects::open(&root, Some(store))?;
                let steps = steps::from_nothing(&objects, snapshot)?;
                let start =
                    snapshot.head.commit.map_or_else(|| empty_commit(&objects, &root), Ok)?;
                let from = Head { branch: None, commit: Some(start) };
                let to = Head { branch: branch.clone(), commit: snapshot.head.commit };
                let folder = worktree_folder(worktrees_dir, &plan.checkout.main_root, &to)?;
                let restore = Restore::new(
                    store,
                    &folder,
                    snapshot,
                    BranchMove::new(&objects.repo, from, to),
                    steps,
                );
                let spared = journal.run(&Restore { worktree_of: Some(root), ..restore }, store)?;
                return Ok(Applied {
                    root: folder,
                    outcome: Outcome::Worktree,
                    replaced: None,
                    spared,
                });
            }
        }
    }
    Err(Error::MovedOn(root))
}

/// A folder that does not exist yet, named for the project and the branch.
fn worktree_folder(worktrees_dir: &Path, main_root: &Path, head: &Head) -> Result<PathBuf> {
    fs::create_dir_all(worktrees_dir).at(worktrees_dir)?;
    let parent = worktrees_dir.canonicalize().at(worktrees_dir)?;
    let project = main_root.file_name().unwrap_or_default().to_string_lossy();
    let name = format!("{project}-{}", label(head.branch.as_deref().unwrap_or("detached")));
    let name: String = name
        .chars()
        .map(|c| if c.is_alphanumeric() || c == '_' { c } else { '-' })
        .take(60)
        .collect();
    let mut folders = numbered(name.trim_start_matches('-')).map(|name| parent.join(name));
    Ok(folders.find(|folder| fs::symlink_metadata(folder).is_err()).expect("the names never end"))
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
