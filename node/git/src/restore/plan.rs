//! Deciding where a snapshot can go, without changing any checkout.

use std::fmt;
use std::path::PathBuf;

use super::branch::{BranchMove, Branches, is_on_branch_of};
use super::import::missing_base;
use super::look::Look;
use super::steps::{self, Step};
use super::{collisions, files, ignored};
use crate::objects::Objects;
use crate::paths::Footprint;
use crate::scan::Scan;
use crate::{Checkout, Oid, Result, Snapshot, Store, paths};

/// The caller's say in a plan.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Make a new worktree whatever the checkout holds.
    pub force_worktree: bool,
    /// The roots of the checkouts in which a turn is running. They are never used.
    pub busy: Vec<PathBuf>,
    /// This machine's carry list. A new worktree gets the checkout's ignored files that match it
    /// or the snapshot's.
    pub carry: Vec<String>,
    /// The code is a stranger's, so a new worktree gets none of the checkout's ignored files.
    pub is_foreign: bool,
    /// The folder of the new worktree, if one is made. It must be absent or empty.
    pub worktree_at: Option<PathBuf>,
}

/// What [`apply`](super::apply) will do.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The checkout that is used, or that the new worktree is added to.
    pub checkout: Checkout,
    /// What happens.
    pub action: Action,
    /// Groups of the snapshot's paths that a case-insensitive disk takes for one.
    pub case_collisions: Vec<Vec<String>>,
    pub(super) request: Request,
    /// The checkout as it was found, unless there was no need to look.
    pub(super) look: Option<Look>,
    /// For [`Action::InPlace`].
    pub(super) steps: Vec<Step>,
}

/// The ways to continue. Each displays as a sentence or two.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// The checkout already equals the snapshot.
    Unchanged,
    /// The checkout is updated where it is.
    InPlace(BranchMove),
    /// A new worktree is made on `branch`, or detached if the snapshot is.
    Worktree { reason: Obstacle, branch: Option<String> },
    /// The checkout lacks this commit. Applying fetches it, and then decides among the others.
    NeedsBase(Oid),
}

/// Why a checkout is left alone. It displays as a sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// [`Options::force_worktree`] was set.
    Requested,
    /// The checkout is among [`Options::busy`].
    TurnRunning,
    /// A merge, rebase or the like is under way.
    Operation(&'static str),
    /// It has uncommitted work that no given snapshot holds.
    UncommittedWork,
    /// This branch has commits that the snapshot lacks.
    Ahead(String),
    /// Its detached `HEAD` is all that keeps some commits.
    DetachedCommits,
    /// This branch is checked out elsewhere, or another's name leaves no room for it.
    BranchTaken(String),
    /// Something that no snapshot holds, such as an ignored file, is at this path.
    InTheWay(String),
}

#[derive(Clone, Debug)]
pub(super) struct Request {
    pub store: Store,
    pub snapshot: Snapshot,
    earlier: Vec<Snapshot>,
    pub options: Options,
}

/// Plans to put `snapshot`, whose packs are unpacked in `store`, into `checkout`.
///
/// Uncommitted work is replaced only if it equals one of `earlier`, whose packs are not needed.
pub fn plan(
    store: &Store,
    checkout: &Checkout,
    snapshot: &Snapshot,
    earlier: &[Snapshot],
    options: &Options,
) -> Result<Plan> {
    Request::new(store, snapshot, earlier, options).assess(checkout, None)?.with_case_collisions()
}

/// Plans for the best of several checkouts of a project and their linked worktrees.
///
/// That is one which already holds the snapshot, then one that an earlier snapshot left, then one
/// on its branch, then the first candidate that can take it in place. Another linked worktree is
/// never switched to a different branch. `None` if there are no candidates.
pub fn plan_among(
    store: &Store,
    candidates: &[Checkout],
    snapshot: &Snapshot,
    earlier: &[Snapshot],
    options: &Options,
) -> Result<Option<Plan>> {
    let request = Request::new(store, snapshot, earlier, options);
    let mut considered = candidates.to_vec();
    for worktree in
        candidates.iter().flat_map(|candidate| candidate.worktrees().unwrap_or_default())
    {
        let related = worktree.head().is_ok_and(|head| {
            (head.branch.is_some() && is_on_branch_of(&head, snapshot))
                || earlier.iter().chain([snapshot]).any(|known| known.head == head)
        });
        if related && considered.iter().all(|other| other.root != worktree.root) {
            considered.push(worktree);
        }
    }
    let (mut plans, mut failure) = (Vec::new(), None);
    for checkout in &considered {
        match request.assess(checkout, None) {
            Ok(plan) if plan.action == Action::Unchanged => return Ok(Some(plan)),
            Ok(plan) => plans.push(plan),
            Err(error) => failure = failure.or(Some(error)),
        }
    }
    match plans.into_iter().min_by_key(Plan::rank) {
        Some(plan) => plan.with_case_collisions().map(Some),
        None => failure.map_or(Ok(None), Err),
    }
}

impl Plan {
    /// The same plan, as if it were applied at once however slow the machine is.
    #[cfg(test)]
    pub(crate) fn lasting(self) -> Self {
        Self { look: self.look.map(Look::lasting), ..self }
    }

    /// Whether uncommitted work gives way, which is then one of the earlier snapshots.
    pub fn replaces_work(&self) -> bool {
        matches!(self.action, Action::InPlace(_))
            && self.look.as_ref().is_some_and(|found| found.scan.snapshot.is_dirty())
    }

    /// The snapshot's ignored configuration files that the agent's work tree is going to lack.
    pub fn missing_config(&self) -> Vec<String> {
        let root = &self.checkout.root;
        let mut missing = ignored::missing_config(&self.request.snapshot);
        if !matches!(self.action, Action::Worktree { .. }) {
            let is_here = |name: &[u8]| paths::is_safe(name) && paths::on_disk(root, name).exists();
            missing.retain(|name| !is_here(name.as_bytes()));
        } else if !missing.is_empty() {
            let local = ignored::local(root, &self.request).unwrap_or_default();
            missing.retain(|name| local.iter().all(|file| file.path != *name));
        }
        missing
    }

    fn with_case_collisions(mut self) -> Result<Self> {
        let snapshot = &self.request.snapshot;
        let objects = Objects::open(&self.checkout.root, Some(&self.request.store))?;
        let lists_all = match self.action {
            Action::InPlace(_) => collisions::are_possible(&objects, snapshot)?,
            // The list also shows whether a worktree's paths are safe.
            Action::Worktree { .. } => true,
            Action::Unchanged | Action::NeedsBase(_) => false,
        };
        if lists_all {
            let everything = steps::from_nothing(&objects, snapshot)?;
            self.case_collisions = steps::written(&everything).case_collisions();
        }
        Ok(self)
    }

    /// Lower is better.
    fn rank(&self) -> (u8, bool, bool) {
        let Request { snapshot, earlier, .. } = &self.request;
        let action = match self.action {
            Action::Unchanged => 0,
            Action::InPlace(_) => 1,
            Action::Worktree { .. } => 2,
            Action::NeedsBase(_) => 3,
        };
        let head = self.checkout.head().unwrap_or_default();
        let on_branch = is_on_branch_of(&head, snapshot);
        let left_by_us = self.look.as_ref().is_some_and(|look| {
            let found = &look.scan.snapshot;
            earlier.iter().any(|known| known.same_content(found) && is_on_branch_of(&head, known))
        });
        (action, !left_by_us, !on_branch)
    }
}

impl Request {
    fn new(store: &Store, snapshot: &Snapshot, earlier: &[Snapshot], options: &Options) -> Self {
        Self {
            store: store.clone(),
            snapshot: snapshot.clone(),
            earlier: earlier.to_vec(),
            options: options.clone(),
        }
    }

    /// Looks at `checkout` as it is now, without a scan if a `recent` one is given.
    pub fn assess(&self, checkout: &Checkout, recent: Option<Look>) -> Result<Plan> {
        let objects = Objects::open(&checkout.root, Some(&self.store))?;
        self.snapshot.check(&objects.repo)?;
        let plan = |action, look: Option<Look>, steps: Vec<Step>| {
            Ok(Plan {
                checkout: checkout.clone(),
                action,
                case_collisions: Vec::new(),
                request: self.clone(),
                look: look.map(|look| look.relied_on(&checkout.root, &objects.repo, &steps)),
                steps,
            })
        };
        if let Some(commit) = missing_base(&objects.repo, &self.snapshot) {
            return plan(Action::NeedsBase(commit), None, Vec::new());
        }
        let is_busy = |root: &PathBuf| root.canonicalize().is_ok_and(|root| root == checkout.root);
        let (reason, look) = if self.options.force_worktree {
            (Obstacle::Requested, None)
        } else if self.options.busy.iter().any(is_busy) {
            (Obstacle::TurnRunning, None)
        } else {
            let look = recent.map_or_else(|| Look::at(&checkout.root), Ok)?;
            let scan = &look.scan;
            if scan.snapshot.same_content(&self.snapshot)
                && is_on_branch_of(&scan.snapshot.head, &self.snapshot)
            {
                return plan(Action::Unchanged, Some(look), Vec::new());
            }
            match self.in_place(&objects, checkout, scan)? {
                Ok((branch, steps)) => {
                    return plan(Action::InPlace(branch), Some(look), steps);
                }
                Err(obstacle) => (obstacle, Some(look)),
            }
        };
        let branch = Branches::new(&objects, checkout, &self.snapshot)?.for_worktree()?;
        plan(Action::Worktree { reason, branch }, look, Vec::new())
    }

    fn in_place(
        &self,
        objects: &Objects,
        checkout: &Checkout,
        scan: &Scan,
    ) -> Result<Result<(BranchMove, Vec<Step>), Obstacle>> {
        let found = &scan.snapshot;
        if let Some(name) = scan.operation(&objects.repo) {
            return Ok(Err(Obstacle::Operation(name)));
        }
        if found.is_dirty()
            && !self.earlier.iter().chain([&self.snapshot]).any(|known| known.same_content(found))
        {
            return Ok(Err(Obstacle::UncommittedWork));
        }
        let branch =
            match Branches::new(objects, checkout, &self.snapshot)?.in_place(&found.head)? {
                Ok(branch) => branch,
                Err(obstacle) => return Ok(Err(obstacle)),
            };
        let steps = steps::between(objects, found.head.commit, &scan.changes, &self.snapshot)?;
        let affected = Footprint::new(steps.iter().map(|step| &step.path));
        let unsaved = scan.omitted.keys().find(|path| affected.overlaps(path)).cloned();
        Ok(match unsaved.or(files::in_the_way(&checkout.root, &steps)?) {
            Some(path) => Err(Obstacle::InTheWay(path.to_string())),
            None => Ok((branch, steps)),
        })
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unchanged => write!(f, "The checkout already has this code."),
            Self::InPlace(branch) => {
                write!(f, "Updates the checkout in place.")?;
                branch.describe().map_or(Ok(()), |sentence| write!(f, " {sentence}"))
            }
            Self::Worktree { reason, branch: Some(name) } => {
                write!(f, "Makes a new worktree on {name:?}. {reason}")
            }
            Self::Worktree { reason, branch: None } => write!(f, "Makes a new worktree. {reason}"),
            Self::NeedsBase(commit) => {
                write!(f, "First fetches commit {}, which the checkout lacks.", commit.short())
            }
        }
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Requested => write!(f, "A worktree was asked for."),
            Self::TurnRunning => write!(f, "An agent is working in the checkout."),
            Self::Operation(name) => write!(f, "A {name} is under way in the checkout."),
            Self::UncommittedWork => write!(f, "The checkout has other uncommitted work."),
            Self::Ahead(name) => {
                write!(f, "The branch {name:?} has commits here that the snapshot lacks.")
            }
            Self::DetachedCommits => write!(f, "The checkout has commits that are on no branch."),
            Self::BranchTaken(name) => {
                write!(f, "The branch name {name:?} is in use elsewhere in the repository.")
            }
            Self::InTheWay(path) => write!(f, "{path:?} is in the way, and no snapshot holds it."),
        }
    }
}
