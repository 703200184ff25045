//! Leaving the other machines, and wiping pan from this one.
//!
//! A wipe removes only what pan is known to have made, and no worktree that holds anything of the user's.

use std::fs;
use std::path::{Path, PathBuf};

use pan_git::{Checkout, Contents};
use pan_index::Selection;
use pan_model::api::{DirtyWorktree, Failure, LeavePlan, Left};
use pan_vault::MachineId;

use crate::Home;
use crate::error::{Error, Result};
use crate::home::is_own;
use crate::node::Node;
use crate::place::text;
use crate::sharing::Audience;
use crate::worktrees::checkouts_below;

impl Node {
    /// Saves and sends what it can, and says what would then still be only here.
    pub fn plan_leave(&self, audience: Audience) -> Result<LeavePlan> {
        self.sync()?;
        let (rows, _) = self.index.read(|view| view.list(&Selection::default(), 0, u32::MAX))?;
        let (sole_key, mut only_here) = (self.sole_key(), Vec::new());
        for row in self.visible(rows, audience)? {
            let row = self.describe(row)?;
            if row.only_here || sole_key.is_some() {
                only_here.push(row);
            }
        }
        let dirty = worktrees(&self.home).into_iter().filter_map(|folder| {
            Some(DirtyWorktree { reason: removable(&folder).err()?, folder: text(&folder) })
        });
        Ok(LeavePlan {
            only_here,
            sole_key,
            dirty_worktrees: dirty.collect(),
            others: self.other_holders().into_iter().map(|(_, name)| name).collect(),
        })
    }

    /// Tells the members and stores in reach that this machine leaves, and parts from them all.
    pub fn leave(&self) -> Result<Left> {
        let others = self.other_holders();
        if others.is_empty() {
            return Ok(Left::default());
        }
        self.sync()?;
        let is_online = |machine| self.mesh.state().borrow().online.contains_key(&machine);
        let mut told = Vec::from_iter(others.iter().map(|(holder, _)| *holder));
        told.retain(|holder| is_online(MachineId(holder.0)));
        self.vault.leave(|| {
            self.sync_everywhere();
            // A member that has taken the news in hangs up.
            told.retain(|holder| !is_online(MachineId(holder.0)));
            let stores = self.store_holders().into_iter().zip(self.stores.statuses());
            told.extend(stores.filter(|(_, it)| it.error.is_none()).map(|((holder, _), _)| holder));
        })?;
        self.drop_stores()?;
        let mut left = Left::default();
        for (holder, name) in others {
            if told.contains(&holder) { &mut left.told } else { &mut left.untold }.push(name);
        }
        Ok(left)
    }
}

/// Removes pan's files and clean worktrees from a home whose lock the caller holds, and gives what it left there.
pub fn wipe(home: &Home) -> std::result::Result<Vec<PathBuf>, Failure> {
    let mut kept = Vec::new();
    for folder in worktrees(home) {
        if !removable(&folder).is_ok_and(|checkout| pan_git::remove_worktree(&checkout).is_ok()) {
            kept.push(folder);
        }
    }
    // Only an empty folder gives way to this.
    let mut walk = walkdir::WalkDir::new(home.worktrees()).into_iter();
    let mut folders = Vec::new();
    while let Some(found) = walk.next() {
        match found.map(walkdir::DirEntry::into_path) {
            Ok(path) if kept.contains(&path) => walk.skip_current_dir(),
            found => folders.extend(found),
        }
    }
    folders.iter().rev().for_each(|folder| _ = fs::remove_dir(folder));

    // The folder may hold the program itself, if that is where it was installed.
    if home.program().is_symlink() {
        fs::remove_file(home.program()).map_err(Error::at(&home.program()))?;
    }
    let _ = fs::remove_dir(home.programs());

    for found in fs::read_dir(home.path()).map_err(Error::at(home.path()))? {
        let found = found.map_err(Error::at(home.path()))?;
        let (name, path) = (found.file_name().to_string_lossy().into_owned(), found.path());
        if !is_own(&name) || has_checkout(&path) {
            let is_listed = kept.iter().any(|worktree| worktree.starts_with(&path));
            kept.extend((!is_listed).then_some(path));
        } else if found.file_type().is_ok_and(|it| it.is_dir()) {
            home.remove_folder(&name)?;
        } else {
            home.remove(&name)?;
        }
    }
    if kept.is_empty() {
        let _ = fs::remove_dir(home.path());
    }
    Ok(kept)
}

fn has_checkout(folder: &Path) -> bool {
    !checkouts_below(folder).is_empty()
}

fn worktrees(home: &Home) -> Vec<PathBuf> {
    checkouts_below(&home.worktrees())
}

/// The worktree in a folder, or why removing it would lose something.
fn removable(folder: &Path) -> std::result::Result<Checkout, String> {
    let unreadable = |error| format!("it cannot be read ({})", Error::from(error));
    let checkout = Checkout::discover(folder).map_err(unreadable)?.filter(|it| it.root == folder);
    let checkout = checkout.ok_or("git no longer knows it")?;
    let Contents { work, ignored } = pan_git::contents_of(&checkout).map_err(unreadable)?;
    match (work, ignored.first()) {
        (Some(work), _) => Err(work.into()),
        (None, Some(path)) => Err(format!("it holds the ignored {path}")),
        (None, None) => Ok(checkout),
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    #[test]
    fn an_env_file_among_build_output_keeps_a_worktree() {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        let git = |words: &str| {
            let mut git = Command::new("git");
            git.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
            git.args(["-c", "user.name=pan", "-c", "user.email=pan@example.com"]);
            let ran = git.args(words.split(' ')).current_dir(&root).output().unwrap();
            assert!(ran.status.success(), "{ran:?}");
        };
        git("init shop");
        fs::write(root.join("shop/.gitignore"), "build/\n").unwrap();
        git("-C shop add .gitignore");
        git("-C shop commit -m first");
        git("-C shop worktree add ../side");

        let folder = root.join("side");
        fs::create_dir(folder.join("build")).unwrap();
        fs::write(folder.join("build/app.js"), "").unwrap();
        assert_eq!(removable(&folder).err(), None);
        fs::write(folder.join("build/.env"), "").unwrap();
        assert_eq!(removable(&folder).err().unwrap(), "it holds the ignored build/.env");
    }
}
