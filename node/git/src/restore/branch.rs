//! Choosing the branch that a restore ends on, and moving to it. A branch only ever gains commits.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Obstacle, may_stop_here};
use crate::history::{self, Span};
use crate::objects::Objects;
use crate::program::Git;
use crate::{Checkout, Head, Oid, Result, Snapshot, Upstream, checkout};

const REFLOG_MESSAGE: &str = "pan: continue here";

/// What a restore does to `HEAD` and its branch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BranchMove {
    /// What is checked out beforehand.
    pub from: Head,
    /// What is checked out afterwards.
    pub to: Head,
    /// Where the branch of `to` is beforehand; `None` if it is created.
    pub old_tip: Option<Oid>,
}

/// Finds out which branches may be moved to a snapshot's commit.
pub(super) struct Branches<'a> {
    objects: &'a Objects,
    snapshot: &'a Snapshot,
    incoming: Span,
    names: Vec<String>,
    /// The branches that a work tree is on, or is rebasing or bisecting.
    in_use: Vec<String>,
}

impl BranchMove {
    /// Says what happens as a sentence, unless nothing does.
    pub fn describe(&self) -> Option<String> {
        let commit = self.to.commit.map(|commit| commit.short()).unwrap_or_default();
        let moves = self.old_tip != self.to.commit;
        Some(match &self.to.branch {
            _ if self.from == self.to => return None,
            None => format!("Checks out commit {commit} on a detached HEAD."),
            Some(name) if self.from.branch == self.to.branch => {
                format!("Fast-forwards {name:?} to {commit}.")
            }
            Some(name) if self.old_tip.is_none() => {
                format!("Creates the branch {name:?} and switches to it.")
            }
            Some(name) if moves => {
                format!("Switches to {name:?} and fast-forwards it to {commit}.")
            }
            Some(name) => format!("Switches to {name:?}."),
        })
    }

    pub(super) fn new(repo: &gix::Repository, from: Head, to: Head) -> Self {
        Self { old_tip: tip(repo, &to), from, to }
    }

    /// Whether the repository is where this move starts, ends, or part of the way.
    pub(super) fn still_applies(&self, repo: &gix::Repository) -> Result<bool> {
        Ok([&self.from, &self.to].contains(&&Head::read(repo)?)
            && (self.to.branch.is_none()
                || [self.old_tip, self.to.commit].contains(&tip(repo, &self.to)))
            && checkout::operation(repo).is_none())
    }

    /// Makes the move, or what is left of it.
    pub(super) fn make(&self, root: &Path) -> Result<()> {
        let repo = checkout::open(root)?;
        let head = Head::read(&repo)?;
        let update = || Git::new(root, "update-ref").args(["-m", REFLOG_MESSAGE]);
        let Some(name) = self.to.branch.as_deref().map(full_name) else {
            if head != self.to {
                update()
                    .args(["--no-deref", "HEAD"])
                    .args(self.to.commit.map(String::from))
                    .run()?;
            }
            return Ok(());
        };
        if let Some(commit) = self.to.commit.filter(|&commit| tip(&repo, &self.to) != Some(commit))
        {
            let old = self.old_tip.map(String::from).unwrap_or_default();
            update().args([&name, &commit.to_string(), &old]).run()?;
            may_stop_here();
        }
        if head.branch != self.to.branch {
            Git::new(root, "symbolic-ref").args(["-m", REFLOG_MESSAGE, "HEAD", &name]).run()?;
        }
        Ok(())
    }
}

impl<'a> Branches<'a> {
    pub fn new(objects: &'a Objects, checkout: &Checkout, snapshot: &'a Snapshot) -> Result<Self> {
        let references = objects.repo.references()?;
        let names = references
            .local_branches()?
            .flatten()
            .map(|branch| branch.name().shorten().to_string())
            .collect();
        let mut in_use = Vec::new();
        let linked =
            objects.repo.worktrees()?.into_iter().map(|worktree| worktree.git_dir().to_owned());
        let main = checkout::is_checkout(&checkout.main_root)
            .then(|| objects.repo.common_dir().to_owned());
        for git_dir in linked.chain(main) {
            for file in ["HEAD", "rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"]
            {
                let text = fs::read_to_string(git_dir.join(file)).unwrap_or_default();
                in_use.push(
                    text.trim()
                        .trim_start_matches("ref: ")
                        .trim_start_matches("refs/heads/")
                        .to_owned(),
                );
            }
        }
        Ok(Self {
            objects,
            snapshot,
            incoming: history::incoming(objects, snapshot.head.commit)?,
            names,
            in_use,
        })
    }

    /// The move for a checkout that is at `head`.
    pub fn in_place(&self, head: &Head) -> Result<Result<BranchMove, Obstacle>> {
        let repo = &self.objects.repo;
        if let (None, Some(commit)) = (&head.branch, head.commit)
            && !self.includes(commit)?
            && !history::is_referenced(repo, commit)?
        {
            return Ok(Err(Obstacle::DetachedCommits));
        }
        let branch = if is_on_branch_of(head, self.snapshot) {
            &head.branch
        } else {
            &self.snapshot.head.branch
        };
        if let Some(name) = branch
            && let Some(obstacle) = self.obstacle(name, head.branch == *branch)?
        {
            return Ok(Err(obstacle));
        }
        Ok(Ok(BranchMove::new(
            repo,
            head.clone(),
            Head { branch: branch.clone(), commit: self.snapshot.head.commit },
        )))
    }

    /// The snapshot's branch if a new worktree can have it, or else a new one that stands in for it.
    pub fn for_worktree(&self) -> Result<Option<String>> {
        let Some(name) = &self.snapshot.head.branch else { return Ok(None) };
        if self.obstacle(name, false)?.is_none() {
            return Ok(Some(name.clone()));
        }
        let free = |name: &String| {
            !self.names.contains(name) && !self.in_use.contains(name) && !self.clashes(name)
        };
        Ok(own_branches(&self.names, &label(name)).find(free))
    }

    fn obstacle(&self, name: &str, is_current: bool) -> Result<Option<Obstacle>> {
        let tip = history::tip(&self.objects.repo, &full_name(name));
        Ok(if tip.map(|tip| self.includes(tip)).transpose()? == Some(false) {
            Some(Obstacle::Ahead(name.to_owned()))
        } else if (!is_current && self.in_use.iter().any(|used| used == name)) || self.clashes(name)
        {
            Some(Obstacle::BranchTaken(name.to_owned()))
        } else {
            None
        })
    }

    /// Git cannot have both `a` and `a/b`.
    fn clashes(&self, name: &str) -> bool {
        let inside = |outer: &str, inner: &str| {
            inner.strip_prefix(outer).is_some_and(|rest| rest.starts_with('/'))
        };
        self.names.iter().any(|other| inside(other, name) || inside(name, other))
    }

    fn includes(&self, commit: Oid) -> Result<bool> {
        history::reaches(&self.objects.repo, self.incoming.boundary.iter().copied(), commit)
    }
}

/// Whether `head` is on the snapshot's branch, or on one that an earlier restore made in its place.
pub(super) fn is_on_branch_of(head: &Head, snapshot: &Snapshot) -> bool {
    let (Some(current), Some(wanted)) = (&head.branch, &snapshot.head.branch) else {
        return head.branch == snapshot.head.branch;
    };
    let suffix = current.strip_prefix("pan/").and_then(|rest| rest.strip_prefix(&label(wanted)));
    let is_number =
        |suffix: &str| suffix.strip_prefix('-').is_some_and(|number| number.parse::<u32>().is_ok());
    current == wanted || suffix.is_some_and(|suffix| suffix.is_empty() || is_number(suffix))
}

/// A branch's name as one word, for a folder or a stand-in branch.
pub(super) fn label(branch: &str) -> String {
    branch.strip_prefix("pan/").unwrap_or(branch).replace('/', "-")
}

/// The names that a branch of pan's may have in a repository with these `branches`.
pub(crate) fn own_branches(
    branches: &[String],
    label: &str,
) -> impl Iterator<Item = String> + use<> {
    // A branch called `pan` leaves no room for `pan/…`.
    let prefix = if branches.iter().any(|name| name == "pan") { "pan-" } else { "pan/" };
    numbered(&format!("{prefix}{label}"))
}

/// `name`, `name-2`, `name-3` and so on.
pub(crate) fn numbered(name: &str) -> impl Iterator<Item = String> + use<> {
    let name = name.to_owned();
    (1u64..).map(move |number| if number == 1 { name.clone() } else { format!("{name}-{number}") })
}

/// Makes `branch` track `upstream`, unless it tracks something already or there is no such remote.
pub(super) fn track(root: &Path, branch: &str, upstream: &Upstream) -> Result<()> {
    let repo = checkout::open(root)?;
    if !checkout::has_remote(&repo, &upstream.remote) {
        return Ok(());
    }
    if repo.config_snapshot().string(format!("branch.{branch}.merge").as_str()).is_none() {
        for (key, value) in
            [("remote", upstream.remote.clone()), ("merge", full_name(&upstream.branch))]
        {
            Git::new(root, "config")
                .args(["--", &format!("branch.{branch}.{key}"), &value])
                .run()?;
        }
    }
    // Otherwise `git status` would call pushed commits unpushed until the next fetch.
    let name = format!("refs/remotes/{}/{}", upstream.remote, upstream.branch);
    let known = history::tip(&repo, &name);
    if let Some(commit) =
        upstream.commit.filter(|&commit| known != Some(commit) && repo.has_object(commit.0))
        && known.map_or(Ok(true), |known| history::reaches(&repo, [commit], known))?
    {
        let old = known.map(String::from).unwrap_or_default();
        Git::new(root, "update-ref")
            .args(["-m", REFLOG_MESSAGE, &name, &commit.to_string(), &old])
            .run()?;
    }
    Ok(())
}

fn tip(repo: &gix::Repository, head: &Head) -> Option<Oid> {
    history::tip(repo, &full_name(head.branch.as_ref()?))
}

/// In this form a name is never taken for an option.
fn full_name(branch: &str) -> String {
    format!("refs/heads/{branch}")
}
