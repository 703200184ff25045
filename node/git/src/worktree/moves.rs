//! Telling a checkout or a reset from ordinary work, and undoing it without losing anything.

use gix::bstr::ByteSlice;

use crate::program::Git;
use crate::{Checkout, Head, Oid, Result, checkout, history};

/// How a worktree stands to where it was last known to belong.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Drift {
    /// It belongs here now: it has stayed, or has only been committed to, amended, rebased or renamed.
    Settled(Head),
    /// Another branch was checked out, or its own was reset to leave commits out.
    Moved(Head),
    /// A rebase or the like is under way, so there is no telling yet.
    Busy,
}

impl Checkout {
    /// Compares what is checked out with `home`.
    pub fn drift_from(&self, home: &Head) -> Result<Drift> {
        let repo = checkout::open(&self.root)?;
        if checkout::operation(&repo).is_some() {
            return Ok(Drift::Busy);
        }
        let now = Head::read(&repo)?;
        let exists = |name: &String| history::tip(&repo, &format!("refs/heads/{name}")).is_some();
        let has_moved = match (home.commit, now.commit) {
            _ if now.branch != home.branch => home.branch.as_ref().is_some_and(exists),
            (Some(was), Some(is)) if was != is && repo.has_object(was.0) => {
                !history::reaches(&repo, [is], was)? && self.was_reset_since(was)?
            }
            _ => false,
        };
        Ok(if has_moved { Drift::Moved(now) } else { Drift::Settled(now) })
    }

    fn was_reset_since(&self, commit: Oid) -> Result<bool> {
        let log = Git::new(&self.root, "log")
            .args([
                "--walk-reflogs",
                "--no-show-signature",
                "-200",
                "--format=%H %gs",
                "HEAD",
                "--",
            ])
            .run()?;
        let mut since = log.lines().take_while(|line| !line.starts_with_str(commit.to_string()));
        Ok(since.any(|line| line.split_once_str(" ").is_some_and(|it| it.1.starts_with(b"reset:"))))
    }
}

/// Returns a worktree to `home`. Git refuses if that would overwrite a change, and this if it would strand a commit.
pub fn switch_back(worktree: &Checkout, home: &Head) -> Result<()> {
    let (repo, git) = (checkout::open(&worktree.root)?, |name| Git::new(&worktree.root, name));
    let now = Head::read(&repo)?;
    if super::removal::is_stranded(&repo, &now)? {
        return Err(crate::Error::Stranded);
    }
    match &home.branch {
        Some(name) if now.branch != home.branch => {
            git("switch").args(["--quiet", "--no-guess", "--no-overwrite-ignore", "--", name])
        }
        _ => git("merge")
            .args(["--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore"])
            .args(home.commit.map(String::from)),
    }
    .run()
    .map(drop)
}
