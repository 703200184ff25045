//! Making a project's first checkout on a machine.

use std::path::Path;

use super::apply::check_vacant;
use super::branch::BranchMove;
use super::import::{fetch_base, import};
use super::journal::{Journal, Restore};
use super::{Applied, Carried, Outcome, steps};
use crate::objects::Objects;
use crate::program::Git;
use crate::store::format_name;
use crate::{Checkout, Error, Head, Result, Snapshot, Store, checkout, lfs};

/// Clones `url` into `folder`, which must be absent or empty, and puts `snapshot` in it.
///
/// Without a URL the repository comes whole from `store`; without a snapshot it is a plain clone.
/// If the snapshot cannot be restored, as after [`Error::MissingBase`], the plain clone remains.
pub fn clone(
    store: &Store,
    url: Option<&str>,
    snapshot: Option<&Snapshot>,
    folder: &Path,
    journal_dir: &Path,
) -> Result<Applied> {
    if let Some(url) = url.filter(|url| url.starts_with('-')) {
        return Err(Error::UnsafeName(url.to_owned()));
    }
    check_vacant(folder)?;
    let git = match (url, snapshot) {
        (Some(url), _) => Git::new(Path::new("."), "clone").args([
            "--quiet",
            "--no-checkout",
            "--origin=origin",
            "--",
            url,
        ]),
        (None, Some(snapshot)) => {
            let format = format!("--object-format={}", format_name(snapshot.hash_kind()));
            Git::new(Path::new("."), "init").args(["--quiet", &format, "--"])
        }
        (None, None) => return Err(Error::NothingToClone),
    };
    git.arg(folder).run()?;
    let checkout =
        Checkout::at(folder)?.ok_or(Error::Malformed("the new clone, which has no work tree"))?;
    let restored = snapshot.map_or(Ok(Default::default()), |snapshot| {
        restore(store, &checkout, snapshot, journal_dir)
    });
    let repo = checkout::open(&checkout.root)?;
    let untouched = !repo.git_dir().join("index").exists();
    let checked_out = match checkout.head()?.commit {
        Some(_) if untouched && (snapshot.is_none() || restored.is_err()) => {
            Git::new(&checkout.root, "read-tree").args(["-m", "-u", "HEAD"]).run().map(drop)
        }
        _ => Ok(()),
    };
    // An ordinary clone gets the hook that uploads LFS files, without which a push leaves them out.
    if lfs::folder(&repo).exists()
        && let Err(error) = Git::lfs_update(&checkout.root).run()
    {
        tracing::warn!(root = ?checkout.root, %error, "cannot install the hooks of Git LFS");
    }
    let done = restored?;
    checked_out.map(|()| Applied::new(checkout.root, Outcome::InPlace, done))
}

fn restore(
    store: &Store,
    checkout: &Checkout,
    snapshot: &Snapshot,
    journal_dir: &Path,
) -> Result<(Vec<String>, Carried)> {
    let root = &checkout.root;
    fetch_base(checkout, snapshot)?;
    import(store, root, snapshot)?;
    let objects = Objects::open(root, Some(store))?;
    let steps = steps::from_nothing(&objects, snapshot)?;
    // The clone's own branch only mirrors the remote's, so it may be replaced, even by an older one.
    let mut from = Head::read(&objects.repo)?;
    if let (Some(name), Some(_), None) = (&from.branch, from.commit, snapshot.head.commit) {
        Git::new(root, "update-ref").args(["-d", &format!("refs/heads/{name}")]).run()?;
        from.commit = None;
    }
    let branch = BranchMove::new(&objects.repo, from, snapshot.head.clone());
    Journal::lock(journal_dir)?.run(&Restore::new(store, root, snapshot, branch, steps), store)
}
