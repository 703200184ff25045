//! What removing a worktree would lose, with the `.env` files that lie among its build output.

use std::path::Path;

use pan_git::{Checkout, Contents};
use walkdir::{DirEntry, WalkDir};

use crate::place::text;

/// What is in these came with a package, or is git's.
const NOT_THE_USERS: [&str; 5] = [".git", "node_modules", ".venv", "venv", ".tox"];

/// Like [`pan_git::contents_of`], which takes all of a build folder for something that is made again.
pub fn contents_of(worktree: &Checkout) -> pan_git::Result<Contents> {
    let mut contents = pan_git::contents_of(worktree)?;
    // Without uncommitted work, whatever is not tracked is ignored.
    if contents.work.is_none() {
        let known = [worktree.tracked_files()?, contents.ignored.clone()].concat();
        contents.ignored.extend(other_env_files(&worktree.root, &known));
    }
    Ok(contents)
}

/// The `.env` files below `root` that are not among some files and folders.
fn other_env_files(root: &Path, known: &[String]) -> Vec<String> {
    let is_the_users = |it: &DirEntry| NOT_THE_USERS.iter().all(|name| it.file_name() != *name);
    let walk = WalkDir::new(root).min_depth(1).into_iter().filter_entry(is_the_users);
    let mut found: Vec<String> = walk
        .flatten()
        .filter(|it| it.file_type().is_file() && is_env(&it.file_name().to_string_lossy()))
        .filter_map(|it| it.path().strip_prefix(root).ok().map(text))
        .filter(|path| !known.iter().any(|other| Path::new(path).starts_with(other)))
        .collect();
    found.sort();
    found
}

fn is_env(name: &str) -> bool {
    name.ends_with(".env") || name.starts_with(".env.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_env_file_among_build_output_counts_and_a_packages_does_not() {
        let root = tempfile::tempdir().unwrap();
        let files = ".env .env.example data/.env build/.env build/app.js dist/api/.env.local \
            node_modules/kit/.env";
        for file in files.split_whitespace() {
            let path = root.path().join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, "").unwrap();
        }
        let known = [".env.example", ".env", "data/"].map(String::from);
        assert_eq!(other_env_files(root.path(), &known), ["build/.env", "dist/api/.env.local"]);
    }
}
