//! Picking a folder that nothing has yet.

use std::path::{Path, PathBuf};

use crate::restore::numbered;
use crate::{Checkout, Result, checkout};

/// The first of `name`, `name-2` and so on in `parent` that neither exists nor is `reserved`.
pub fn free_folder(parent: &Path, name: &str, reserved: &[PathBuf]) -> PathBuf {
    let parent = parent.canonicalize().unwrap_or_else(|_| parent.to_owned());
    let plain = |c: char| if c.is_alphanumeric() || c == '_' { c } else { '-' };
    let name: String = name.chars().map(plain).skip_while(|&c| c == '-').take(60).collect();
    numbered(if name.is_empty() { "project" } else { &name })
        .map(|name| parent.join(name))
        .find(|folder| folder.symlink_metadata().is_err() && !reserved.contains(folder))
        .expect("the names never end")
}

impl Checkout {
    /// A [`free_folder`] for a worktree of this repository, and not that of one which was deleted by hand.
    pub fn worktree_folder(
        &self,
        parent: &Path,
        label: &str,
        mut reserved: Vec<PathBuf>,
    ) -> Result<PathBuf> {
        let repo = checkout::open(&self.root)?;
        reserved.extend(repo.worktrees()?.iter().filter_map(|worktree| worktree.base().ok()));
        let project = self.main_root.file_name().unwrap_or_default().to_string_lossy();
        Ok(free_folder(parent, &format!("{project}-{label}"), &reserved))
    }
}
