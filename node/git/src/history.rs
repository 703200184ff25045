//! Questions about a checkout's commits: which are its own, and which the remote has.

use std::collections::{BTreeSet, HashSet};

use crate::checkout::{has_object, has_remote, remote_name};
use crate::objects::Objects;
use crate::{Head, Oid, Result, Upstream};

/// Tried in turn as the remote's default branch.
const DEFAULT_BRANCHES: [&str; 4] = ["HEAD", "main", "master", "trunk"];
const LOCAL_DEFAULTS: [&str; 3] = ["main", "master", "trunk"];

/// The commits on which a snapshot's [`Lineage`] depends.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Tips {
    pub head: Option<Oid>,
    pub default_branch: Option<Oid>,
    pub upstream: Option<Oid>,
}

#[derive(Clone, Default)]
pub struct Lineage {
    pub bases: Vec<Oid>,
    pub unpushed: usize,
}

/// Commits, and the parents at which they end.
#[derive(Default)]
pub struct Span {
    pub commits: Vec<Oid>,
    pub boundary: BTreeSet<Oid>,
}

impl Lineage {
    pub fn of(repo: &gix::Repository, tips: Tips) -> Result<Self> {
        let own = span(repo, tips.head, tips.default_branch)?;
        let unpushed = match tips.upstream {
            Some(upstream) if tips.upstream != tips.default_branch => {
                span(repo, tips.head, tips.default_branch.into_iter().chain([upstream]))?
                    .commits
                    .len()
            }
            _ => own.commits.len(),
        };
        Ok(Self { bases: own.boundary.into_iter().collect(), unpushed })
    }
}

/// What `head` reaches and `hidden` does not. It stops short of a shallow clone's oldest commits,
/// which are of no use without their parents.
pub fn span(
    repo: &gix::Repository,
    head: Option<Oid>,
    hidden: impl IntoIterator<Item = Oid>,
) -> Result<Span> {
    let Some(head) = head else { return Ok(Span::default()) };
    let hidden: BTreeSet<_> = hidden.into_iter().map(|id| id.0).collect();
    let mut span = Span { commits: Vec::new(), boundary: [head].into() };
    if hidden.contains(&head.0) {
        return Ok(span);
    }
    let shallow = shallow_commits(repo)?;
    for commit in repo.rev_walk([head.0]).with_hidden(hidden).all()? {
        let commit = commit?;
        if !shallow.contains(&Oid(commit.id)) {
            span.commits.push(Oid(commit.id));
            span.boundary.extend(commit.parent_ids.iter().copied().map(Oid));
        }
    }
    for commit in &span.commits {
        span.boundary.remove(commit);
    }
    Ok(span)
}

/// The commits that `head` reaches and that only the store has.
pub fn incoming(objects: &Objects, head: Option<Oid>) -> Result<Span> {
    let mut span = Span::default();
    let mut seen = HashSet::new();
    let mut pending = Vec::from_iter(head);
    while let Some(id) = pending.pop() {
        if !seen.insert(id) {
            continue;
        }
        if has_object(&objects.repo, id) {
            span.boundary.insert(id);
        } else {
            pending.extend(objects.commit(id)?.parents);
            span.commits.push(id);
        }
    }
    Ok(span)
}

/// Whether `commit` is one of `tips` or an ancestor of one.
pub fn reaches(
    repo: &gix::Repository,
    tips: impl IntoIterator<Item = Oid>,
    commit: Oid,
) -> Result<bool> {
    let tips = Vec::from_iter(tips);
    if tips.contains(&commit) {
        return Ok(true);
    }
    Ok(repo
        .rev_walk([commit.0])
        .with_hidden(tips.iter().map(|id| id.0))
        .all()?
        .next()
        .transpose()?
        .is_none())
}

/// Whether a branch, tag or remote branch keeps `commit`.
pub fn is_referenced(repo: &gix::Repository, commit: Oid) -> Result<bool> {
    let references = repo.references()?;
    let lasting =
        references.local_branches()?.chain(references.remote_branches()?).chain(references.tags()?);
    let tips = lasting.filter_map(|reference| Some(Oid(reference.ok()?.peel_to_commit().ok()?.id)));
    reaches(repo, tips, commit)
}

/// The commit that a full reference name stands for.
pub fn tip(repo: &gix::Repository, name: &str) -> Option<Oid> {
    Some(Oid(repo.try_find_reference(name).ok()??.peel_to_commit().ok()?.id))
}

pub fn default_branch(repo: &gix::Repository) -> Option<Oid> {
    let remote = remote_name(repo)?;
    DEFAULT_BRANCHES.iter().find_map(|branch| tip(repo, &format!("refs/remotes/{remote}/{branch}")))
}

/// The name of the remote's default branch, else of the local branch that is likely to be it.
pub fn default_branch_name(repo: &gix::Repository) -> Option<String> {
    let remote = remote_name(repo).map(|remote| format!("refs/remotes/{remote}/"));
    let announced = remote.as_ref().and_then(|prefix| {
        let head = repo.try_find_reference(format!("{prefix}HEAD").as_str()).ok()??;
        let target = head.target().try_name()?.as_bstr().to_string();
        target.strip_prefix(prefix).map(String::from)
    });
    let configured = repo.config_snapshot().string("init.defaultBranch").map(|it| it.to_string());
    let names: Vec<_> = LOCAL_DEFAULTS.map(String::from).into_iter().chain(configured).collect();
    let under = |prefix: &str| {
        names.iter().find(|name| tip(repo, &format!("{prefix}{name}")).is_some()).cloned()
    };
    announced.or_else(|| under(remote.as_ref()?)).or_else(|| under("refs/heads/"))
}

/// The remote, and the branch there that a push of `branch` updates.
pub fn push_target(repo: &gix::Repository, branch: &str) -> Option<(String, String)> {
    // A branch that was cut from the default one may track it, and must not be pushed over it.
    let upstream = upstream(repo, branch).filter(|upstream| {
        upstream.branch == branch || default_branch_name(repo).as_ref() != Some(&upstream.branch)
    });
    upstream.map(|it| (it.remote, it.branch)).or_else(|| Some((remote_name(repo)?, branch.into())))
}

pub fn upstream(repo: &gix::Repository, branch: &str) -> Option<Upstream> {
    let config = repo.config_snapshot();
    let setting = |key| Some(config.string(format!("branch.{branch}.{key}").as_str())?.to_string());
    // The setting may also be a URL, with a token in it.
    let remote = setting("remote").filter(|remote| has_remote(repo, remote))?;
    let branch = setting("merge")?.strip_prefix("refs/heads/")?.to_owned();
    let commit = tip(repo, &format!("refs/remotes/{remote}/{branch}"));
    Some(Upstream { remote, branch, commit })
}

pub fn root_commit(repo: &gix::Repository) -> Result<Option<Oid>> {
    // The default branch comes first because a checkout may be on an orphan branch.
    let Some(start) = default_branch(repo).or(Head::read(repo)?.commit) else { return Ok(None) };
    let mut root = start;
    for commit in repo.rev_walk([start.0]).first_parent_only().all()? {
        root = Oid(commit?.id);
    }
    Ok((!shallow_commits(repo)?.contains(&root)).then_some(root))
}

fn shallow_commits(repo: &gix::Repository) -> Result<HashSet<Oid>> {
    Ok(repo
        .shallow_commits()?
        .map(|commits| commits.iter().copied().map(Oid).collect())
        .unwrap_or_default())
}
