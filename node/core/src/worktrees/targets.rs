//! Choosing the checkout that a new conversation works in. Nothing here is slow, or changes a repository.

use std::path::{Path, PathBuf};

use pan_git::{Checkout, Head, Start};
use pan_model::api::{Failure, Target, Targets};

use super::{Entry, Stage, name_of};
use crate::error::{Error, Result};
use crate::node::Node;
use crate::place::{Place, text};

/// What the name of a pull request's worktree begins with.
const PULL_LABEL: &str = "pr-";
const MAX_LABEL: usize = 32;

impl Node {
    /// What the repository that holds a folder offers, if there is one.
    pub fn targets(&self, cwd: &str) -> Result<Option<Targets>> {
        let Some(checkout) = self.checkout_at(&self.expanded(cwd)) else { return Ok(None) };
        let others = self.other_worktrees(&checkout)?;
        Ok(Some(Targets {
            branch: checkout.head()?.branch,
            branches: [checkout.branches(false)?, checkout.branches(true)?].concat(),
            worktrees: others.iter().map(|other| self.locate(other)).collect::<Result<_>>()?,
            remote: checkout.remote.map(|remote| remote.name),
        }))
    }

    /// The folder and place of a conversation that is begun in `cwd`. A new worktree is only
    /// reserved, under a name taken from `words`.
    pub fn aim(
        &self,
        cwd: &Path,
        mut place: Place,
        target: Target,
        words: &str,
    ) -> Result<(PathBuf, Place)> {
        let source = || {
            self.checkout_at(cwd).ok_or_else(|| {
                Failure::new(format!("{} is not in a git repository.", cwd.display()))
                    .hint("A worktree needs one. Choose a repository, or run in the folder itself.")
            })
        };
        let (start, label, from) = match target {
            Target::Local => return Ok((cwd.into(), place)),
            Target::Worktree { name } => {
                let source = source()?;
                let root = self.named_worktree(&source, &name)?.root;
                let cwd = Some(same_place(cwd, &source, &root)).filter(|cwd| cwd.is_dir());
                let cwd = cwd.unwrap_or(root);
                return Ok((cwd.clone(), self.place(&cwd)));
            }
            Target::NewWorktree { base, fetch } => {
                let (start, from) = start_of(&source()?, base, fetch)?;
                // The name is all that tells another machine, or a later cut, whose code it is.
                let pull = pull_of(&from).map(|number| format!("{PULL_LABEL}{number}-"));
                (start, pull.unwrap_or_default() + &label_of(words), from)
            }
            Target::PullRequest { number } => {
                source()?.remote.ok_or(pan_git::Error::NoRemote)?;
                let from = format!("pull request #{number}");
                (Start::PullRequest(number), format!("{PULL_LABEL}{number}"), from)
            }
        };
        let (source, parent) = (source()?, self.home.worktrees());
        let folder = self.edit_ledger(|ledger| {
            let reserved = ledger.worktrees.keys().cloned().collect();
            let folder = source.worktree_folder(&parent, &label, reserved)?;
            let entry = Entry {
                source: source.main_root.clone(),
                is_foreign: matches!(start, Start::PullRequest(_))
                    || pull_of(&from).is_some()
                    || ledger.worktrees.iter().any(|(root, it)| {
                        it.is_foreign && (*root == source.root || name_of(&it.home) == from)
                    }),
                stage: Stage::Cut { start, label, from },
                home: Head::default(),
                moved_to: None,
            };
            ledger.worktrees.insert(folder.clone(), entry);
            Ok(folder)
        })?;
        place.checkouts.iter_mut().for_each(|checkout| checkout.root = text(&folder));
        Ok((same_place(cwd, &source, &folder), place))
    }

    fn other_worktrees(&self, checkout: &Checkout) -> Result<Vec<Checkout>> {
        let mut all = checkout.worktrees()?;
        all.retain(|other| other.root != checkout.root && !other.is_unfinished());
        Ok(all)
    }

    fn named_worktree(&self, source: &Checkout, name: &str) -> Result<Checkout> {
        let (folder, mut known) = (self.expanded(name).canonicalize().ok(), Vec::new());
        for worktree in self.other_worktrees(source)?.into_iter().chain([source.clone()]) {
            let branch = name_of(&worktree.head()?);
            if branch == name
                || worktree.root.file_name() == Some(name.as_ref())
                || Some(&worktree.root) == folder.as_ref()
            {
                return Ok(worktree);
            }
            known.push(branch);
        }
        Err(Failure::new(format!("This repository has no worktree {name:?}."))
            .hint(format!("These are checked out: {}.", known.join(", ")))
            .into())
    }
}

/// The pull request whose code a revision has, if it names a branch that pan made for one on any machine.
pub fn pull_of(revision: &str) -> Option<u32> {
    let (_, rest) = revision.split_once(&format!("pan/{PULL_LABEL}"))?;
    rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// Where `cwd` is in another checkout of its repository.
fn same_place(cwd: &Path, source: &Checkout, root: &Path) -> PathBuf {
    root.iter().chain(cwd.strip_prefix(&source.root).into_iter().flatten()).collect()
}

/// What a new worktree starts from, and that in words.
fn start_of(source: &Checkout, base: Option<String>, fetch: bool) -> Result<(Start, String)> {
    let head = source.head()?;
    if fetch {
        let remote = &source.remote.as_ref().ok_or(pan_git::Error::NoRemote)?.name;
        let branch = base.or(head.branch).ok_or_else(|| {
            Failure::new("No branch is checked out, so there is none to fetch.")
                .hint("Name a base branch.")
        })?;
        let branch = branch.strip_prefix(&format!("{remote}/")).unwrap_or(&branch);
        return Ok((Start::Fetched(branch.into()), format!("{remote}/{branch}, just fetched")));
    }
    let Some(base) = base else {
        let commit = head.commit.ok_or_else(|| {
            Failure::new("The repository has no commit to cut a worktree from.")
                .hint("Make its first commit, or run in the folder itself.")
        })?;
        return Ok((Start::Commit(commit), name_of(&head)));
    };
    let commit = source.resolve(&base).map_err(|error| {
        Failure::new(Error::from(error).sentence())
            .hint("If only the remote has that branch, have it fetched first (--fetch).")
    })?;
    Ok((Start::Commit(commit), base))
}

/// A message's first words as the name of a branch and a folder.
fn label_of(words: &str) -> String {
    let mut label = String::new();
    for word in words.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
        if label.len() + word.len() >= MAX_LABEL {
            break;
        }
        label.extend((!label.is_empty()).then_some('-'));
        label.extend(word.chars().flat_map(char::to_lowercase).filter(|c| c.is_alphanumeric()));
    }
    if label.is_empty() { "work".into() } else { label }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pull_requests_branch_is_known_however_it_is_spelled() {
        for base in ["pan/pr-7", "origin/pan/pr-7", "refs/heads/pan/pr-7~1", "pan/pr-7-mend-it"] {
            assert_eq!(pull_of(base), Some(7), "{base}");
        }
        assert_eq!((pull_of("pan/pr-list"), pull_of("main")), (None, None));
    }

    #[test]
    fn any_message_gives_a_name_that_git_takes() {
        assert_eq!(
            label_of("Fix the login bug, then tidy up everything"),
            "fix-the-login-bug-then-tidy-up"
        );
        assert_eq!(label_of("--force ../x.lock @{1}"), "force-x-lock-1");
        assert_eq!(label_of("Größe ändern"), "größe-ändern");
        for words in ["", "?!", &"x".repeat(100)] {
            assert_eq!(label_of(words), "work");
        }
    }
}
