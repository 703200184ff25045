//! Giving a repository the objects that a snapshot needs, from its remotes and from the store.

use std::fs::File;
use std::io::Seek;
use std::path::Path;

use gix::objs::Exists;

use crate::error::At;
use crate::objects::Objects;
use crate::pack::Wanted;
use crate::program::Git;
use crate::{Checkout, Error, Oid, Result, Snapshot, Store, changes, checkout, history, lfs};

/// Fetches from the checkout's own remotes until it has the snapshot's bases.
///
/// Does nothing if it has them, and fails with [`Error::MissingBase`] if it cannot get them.
pub fn fetch_base(checkout: &Checkout, snapshot: &Snapshot) -> Result<()> {
    let root = &checkout.root;
    let repo = checkout::open(root)?;
    snapshot.check(&repo)?;
    let mut remotes: Vec<_> = repo.remote_names().iter().map(ToString::to_string).collect();
    remotes.sort_by_key(|name| name != "origin");
    let missing = || Ok::<_, Error>(missing_base(&checkout::open(root)?, snapshot));
    let mut failure = None;
    // Asking for the commits by name reaches those that a shallow or single-branch clone leaves out.
    for (remote, commits) in
        remotes.iter().flat_map(|remote| [(remote, &[][..]), (remote, &snapshot.bases)])
    {
        if missing()?.is_none() {
            break;
        }
        failure = failure.or(fetch(root, remote, commits).err());
    }
    missing()?
        .map_or(Ok(()), |commit| Err(Error::MissingBase { commit, source: failure.map(Box::new) }))
}

pub(super) fn missing_base(repo: &gix::Repository, snapshot: &Snapshot) -> Option<Oid> {
    let lacks = |commit: &Oid| !repo.has_object(commit.0);
    snapshot.head.commit.filter(lacks).and_then(|_| snapshot.bases.iter().copied().find(lacks))
}

/// Copies the snapshot's commits and staged files from the store into the repository at `root`.
pub(super) fn import(store: &Store, root: &Path, snapshot: &Snapshot) -> Result<()> {
    match (copy_objects(store, root, snapshot), &snapshot.upstream) {
        // A snapshot of a partial clone lacks what that clone never fetched of its upstream.
        (Err(error @ Error::MissingObject(_)), Some(upstream)) => {
            let known = checkout::has_remote(&checkout::open(root)?, &upstream.remote);
            if !known || fetch(root, &upstream.remote, &[]).is_err() {
                return Err(error);
            }
            copy_objects(store, root, snapshot)
        }
        (result, _) => result,
    }
}

fn copy_objects(store: &Store, root: &Path, snapshot: &Snapshot) -> Result<()> {
    let objects = Objects::open(root, Some(store))?;
    let repo = &objects.repo;
    let mut wanted = Wanted::default();
    wanted.add_commits(&objects, &history::incoming(&objects, snapshot.head.commit)?.commits)?;
    for change in changes::read(&objects, snapshot.changes)? {
        if let Some(blob) = change.state.staged().and_then(|entry| entry.blob()) {
            wanted.add(blob, &change.path);
        }
    }

    let (ours, theirs) = (store.git_dir(repo.object_hash())?.join("lfs"), lfs::folder(repo));
    for pointer in
        lfs::held(&objects, wanted.ids(), &ours).iter().filter(|pointer| !pointer.is_in(&theirs))
    {
        let path = pointer.path(&ours);
        pointer.save(&theirs, &mut File::open(&path).at(&path)?)?;
    }

    let partial = checkout::is_partial(repo);
    // Unlike `has_object`, this does not pretend to have the empty tree, which `git fsck` would miss.
    wanted.retain(|id| id.0.kind() != repo.object_hash() || !repo.objects.exists(&id.0));
    wanted.retain(|id| !partial || objects.size(id).is_some());
    if let Some(id) = wanted.ids().find(|&id| objects.size(id).is_none()) {
        return Err(Error::MissingObject(id));
    }
    if !wanted.is_empty() {
        // One pack arrives whole or not at all, so a commit is never there without its files.
        let mut pack = tempfile::tempfile_in(store.dir()).at(store.dir())?;
        wanted.write_git_pack(store, &objects, &mut pack)?;
        pack.rewind().at(store.dir())?;
        Git::new(root, "index-pack").arg("--stdin").input(pack).run()?;
    }
    Ok(())
}

fn fetch(root: &Path, remote: &str, commits: &[Oid]) -> Result<()> {
    Git::new(root, "fetch")
        .args([
            "--quiet",
            "--no-tags",
            "--no-prune",
            "--no-recurse-submodules",
            "--no-write-fetch-head",
            "--",
            remote,
        ])
        .args(commits.iter().map(Oid::to_string))
        .run()
        .map(drop)
}
