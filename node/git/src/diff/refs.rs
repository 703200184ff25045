//! The commits that a comparison can name. What a person types goes to gix's parser and to no program.

use gix::bstr::ByteSlice;

use super::Differ;
use crate::checkout::{has_object, remote_name};
use crate::scan::Scanner;
use crate::{Error, Head, Oid, Result, Snapshot, history};

const MAX_REFS: usize = 300;
const RECENT_COMMITS: usize = 30;

/// Something to suggest as a side of a comparison.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Named {
    pub name: String,
    pub kind: RefKind,
    /// The first line of its commit's message.
    pub subject: String,
}

/// What a suggestion is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RefKind {
    Branch,
    Tag,
    Commit,
}

/// What there is to commit and to push.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outgoing {
    pub snapshot: Snapshot,
    /// The remote, and the branch there that a push updates.
    pub target: Option<(String, String)>,
    /// What the branch tracks is to stay as it is.
    pub is_tracking: bool,
    /// The subjects of the commits that the target lacks, the newest first.
    pub unpushed: Vec<String>,
    /// The subjects of the commits that the default branch lacks, the newest first.
    pub own: Vec<String>,
    pub default_branch: Option<String>,
}

impl Differ {
    /// The commit that a branch, tag, hash or expression such as `HEAD~2` names.
    pub fn resolve(&self, name: &str) -> Result<Oid> {
        let found = self.repo()?.rev_parse_single(name.as_bytes().as_bstr()).ok();
        let commit = found.and_then(|id| id.object().ok()?.peel_to_commit().ok());
        commit.map(|commit| Oid(commit.id)).ok_or_else(|| Error::UnknownRevision(name.into()))
    }

    /// Where two commits diverged, if they share history.
    pub fn merge_base(&self, one: Oid, other: Oid) -> Option<Oid> {
        let repo = &self.objects.repo;
        if one.0.kind() != repo.object_hash() || other.0.kind() != repo.object_hash() {
            return None;
        }
        let bases = repo.merge_bases_many(one.0, &[other.0]).ok()?;
        bases.first().map(|base| Oid(base.detach()))
    }

    /// Of the default branch's commits that a snapshot builds on, the last that it has merged, or
    /// one that this machine lacks.
    pub fn last_base(&self, snapshot: &Snapshot) -> Option<Oid> {
        let (repo, bases) = (&self.objects.repo, || snapshot.bases.iter().copied());
        let is_last = |base: &Oid| {
            let others = bases().filter(|other| other != base);
            !history::reaches(repo, others, *base).unwrap_or(false)
        };
        bases().find(|base| !has_object(repo, *base)).or_else(|| bases().find(is_last))
    }

    /// The default branch, and the commit at which `snapshot` left it. Of the remote's and the
    /// local one, it is the one left last.
    pub fn fork_point(&self, snapshot: &Snapshot) -> Option<(String, Oid)> {
        let repo = &self.objects.repo;
        let known = history::incoming(&self.objects, snapshot.head.commit).ok()?.boundary;
        let known: Vec<_> = known.into_iter().map(|id| id.0).collect();
        let name = history::default_branch_name(&self.objects.repo)?;
        let remote = remote_name(repo).map(|remote| format!("{remote}/{name}"));
        let remote = remote.zip(history::default_branch(repo));
        let local = history::tip(repo, &format!("refs/heads/{name}"))
            .filter(|_| remote.is_none() || snapshot.head.branch.as_ref() != Some(&name));
        let left = |(name, tip): (String, Oid)| {
            Some((name, Oid(repo.merge_bases_many(tip.0, &known).ok()?.first()?.detach())))
        };
        match (remote.and_then(left), local.and_then(|tip| left((name, tip)))) {
            (Some(remote), Some(local)) => {
                let is_later = history::reaches(repo, [local.1], remote.1).unwrap_or(false);
                Some(if is_later { local } else { remote })
            }
            (remote, local) => remote.or(local),
        }
    }

    /// Branches, then tags, then the latest commits.
    pub fn suggestions(&self) -> Result<Vec<Named>> {
        let repo = self.repo()?;
        let references = repo.references()?;
        let mut named = Vec::new();
        for (kind, references) in [
            (RefKind::Branch, references.local_branches()?),
            (RefKind::Branch, references.remote_branches()?),
            (RefKind::Tag, references.tags()?),
        ] {
            let direct = references.flatten().filter(|reference| reference.try_id().is_some());
            named.extend(direct.take(MAX_REFS).filter_map(|mut reference| {
                let name = reference.name().shorten().to_string();
                Some(Named {
                    name,
                    kind,
                    subject: self.subject(Oid(reference.peel_to_commit().ok()?.id)),
                })
            }));
        }
        if let Some(head) = Head::read(repo)?.commit {
            let commits = repo.rev_walk([head.0]).all()?.flatten().take(RECENT_COMMITS);
            named.extend(commits.map(|commit| Oid(commit.id)).map(|id| Named {
                name: id.0.to_hex_with_len(10).to_string(),
                kind: RefKind::Commit,
                subject: self.subject(id),
            }));
        }
        Ok(named)
    }

    /// What the checkout has to commit and to push.
    pub fn outgoing(&self) -> Result<Outgoing> {
        let root = self.root.as_ref().ok_or(Error::NoCheckout)?;
        let (repo, snapshot) = (&self.objects.repo, Scanner::new(root).scan_all()?.snapshot);
        let default_branch = history::default_branch_name(&self.objects.repo);
        let branch = snapshot.head.branch.as_deref();
        let target = branch.and_then(|branch| history::push_target(repo, branch));
        let upstream = snapshot.upstream.clone().map(|it| (it.remote, it.branch));
        // A pull request's checkout tracks something that is no branch.
        let merge = |name| repo.config_snapshot().string(format!("branch.{name}.merge").as_str());
        let is_tracking = upstream.is_some() && upstream == target
            || branch.and_then(merge).is_some_and(|merge| !merge.starts_with(b"refs/heads/"));
        let pushed = target.as_ref().and_then(|(remote, branch)| {
            history::tip(repo, &format!("refs/remotes/{remote}/{branch}"))
        });
        let subjects = |hidden: Vec<Oid>| {
            let commits = history::span(repo, snapshot.head.commit, hidden)?.commits;
            Ok::<Vec<_>, Error>(
                commits.into_iter().take(MAX_REFS).map(|id| self.subject(id)).collect(),
            )
        };
        let default = history::default_branch(repo);
        let (unpushed, own) = match target {
            Some(_) => (
                subjects(pushed.or(default).into_iter().collect())?,
                subjects(default.into_iter().collect())?,
            ),
            None => Default::default(),
        };
        Ok(Outgoing { snapshot, target, is_tracking, unpushed, own, default_branch })
    }

    fn subject(&self, commit: Oid) -> String {
        let subject = || {
            Some(
                self.objects.repo.find_commit(commit.0).ok()?.message().ok()?.summary().to_string(),
            )
        };
        subject().unwrap_or_default()
    }

    fn repo(&self) -> Result<&gix::Repository> {
        self.root.as_ref().map(|_| &self.objects.repo).ok_or(Error::NoCheckout)
    }
}
