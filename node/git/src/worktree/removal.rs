//! Removing a linked worktree, only when that loses no work.

use std::path::Path;

use gix::bstr::ByteSlice;
use walkdir::{DirEntry, WalkDir};

use crate::carry::Patterns;
use crate::program::Git;
use crate::scan::Scanner;
use crate::{Checkout, Error, Head, Result, checkout, history};

/// Ignored files that tools make again, which nobody misses.
const REMADE: &str = "node_modules/ target/ build/ dist/ coverage/ __pycache__/ .venv/ venv/ .tox/ \
    .*_cache/ .cache/ .gradle/ .next/ .nuxt/ .svelte-kit/ .turbo/ *.egg-info/ *.pyc *.o *.class \
    *.log *.tsbuildinfo .eslintcache .DS_Store";
/// A `.env` file in one of these came with a package, or is git's.
const NOT_THE_USERS: [&str; 5] = [".git", "node_modules", ".venv", "venv", ".tox"];

/// What removing a worktree would lose.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Contents {
    /// Why it must stay, if it holds work.
    pub work: Option<&'static str>,
    /// Its ignored files and folders, but for those that tools make again, which a `.env` file never is.
    pub ignored: Vec<String>,
}

/// Looks through a worktree, taking no lock.
pub fn contents_of(worktree: &Checkout) -> Result<Contents> {
    let listed = Git::new(&worktree.root, "ls-files")
        .args(["-z", "--others", "--ignored", "--exclude-standard"])
        .args(["--directory", "--no-empty-directory"])
        .run()?;
    let remade = Patterns::new(REMADE.split_whitespace());
    let is_missed = |path: &&[u8]| {
        let folder = path.strip_suffix(b"/");
        !path.is_empty() && !remade.matches(folder.unwrap_or(path), folder.is_some())
    };
    let ignored = listed.split_str("\0").filter(is_missed).map(|path| path.to_str_lossy().into());
    let mut contents = Contents { work: work_in(worktree)?, ignored: ignored.collect() };
    // Without uncommitted work, whatever is not tracked is ignored.
    if contents.work.is_none() {
        let known = [worktree.tracked_files()?, contents.ignored.clone()].concat();
        contents.ignored.extend(other_env_files(&worktree.root, &known));
    }
    Ok(contents)
}

/// Removes a linked worktree, with its ignored files, and keeps its branch.
///
/// Fails with [`Error::HoldsWork`] if anything in it is uncommitted or on no branch.
pub fn remove_worktree(worktree: &Checkout) -> Result<()> {
    if let Some(reason) = work_in(worktree)? {
        return Err(Error::HoldsWork { root: worktree.root.clone(), reason });
    }
    Git::new(&worktree.root, "worktree").args(["remove", "--"]).arg(&worktree.root).run().map(drop)
}

/// Whether leaving `head` would leave commits that nothing keeps.
pub(super) fn is_stranded(repo: &gix::Repository, head: &Head) -> Result<bool> {
    match head {
        Head { branch: None, commit: Some(commit) } => Ok(!history::is_referenced(repo, *commit)?),
        _ => Ok(false),
    }
}

fn work_in(worktree: &Checkout) -> Result<Option<&'static str>> {
    if worktree.root == worktree.main_root {
        return Ok(Some("it is the main checkout"));
    }
    let found = Scanner::new(&worktree.root).scan_all()?.snapshot;
    if found.is_dirty() || found.counts.left_behind > 0 {
        return Ok(Some("it has uncommitted work"));
    }
    let is_stranded = is_stranded(&checkout::open(&worktree.root)?, &found.head)?;
    Ok(is_stranded.then_some("it has commits that are on no branch"))
}

/// The `.env` files below `root` that are not among some files and folders.
fn other_env_files(root: &Path, known: &[String]) -> Vec<String> {
    let is_the_users = |it: &DirEntry| NOT_THE_USERS.iter().all(|name| it.file_name() != *name);
    let walk = WalkDir::new(root).min_depth(1).into_iter().filter_entry(is_the_users);
    let mut found: Vec<String> = walk
        .flatten()
        .filter(|it| it.file_type().is_file() && is_env(&it.file_name().to_string_lossy()))
        .filter_map(|it| Some(it.path().strip_prefix(root).ok()?.to_string_lossy().into_owned()))
        .filter(|path| !known.iter().any(|other| Path::new(path).starts_with(other)))
        .collect();
    found.sort();
    found
}

fn is_env(name: &str) -> bool {
    name.ends_with(".env") || name.starts_with(".env.")
}
