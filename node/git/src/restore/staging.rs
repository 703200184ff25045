//! Having git prepare a restore's files on the side, and update the index.
//!
//! Files are checked out, through the repository's filters, into a scratch work tree under `.git`.
//! A filter that fails therefore changes nothing, and no file is ever seen half written.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use gix::bstr::BString;

use super::steps::Step;
use crate::changes::{Entry, Indexed, Mode, State, Work};
use crate::error::{At, if_present};
use crate::limits::MAX_WRITTEN;
use crate::objects::Objects;
use crate::program::Git;
use crate::scan::Index;
use crate::{Error, Result, checkout, paths};

/// The scratch folder of one restore, removed when this is dropped.
pub struct Staging {
    root: PathBuf,
    git_dir: PathBuf,
    dir: PathBuf,
    /// The paths that a sparse checkout leaves out.
    skipped: BTreeSet<BString>,
}

impl Staging {
    pub fn new(root: &Path, repo: &gix::Repository) -> Result<Self> {
        let git_dir = repo.git_dir().to_owned();
        let dir = git_dir.join("pan-restore");
        if_present(fs::remove_dir_all(&dir)).at(&dir)?;
        fs::create_dir_all(dir.join("files")).at(&dir)?;
        Ok(Self { root: root.to_owned(), git_dir, dir, skipped: BTreeSet::new() })
    }

    /// Where the new file for `path` waits.
    pub fn file(&self, path: &[u8]) -> PathBuf {
        paths::on_disk(&self.dir.join("files"), path)
    }

    pub fn is_skipped(&self, path: &BString) -> bool {
        self.skipped.contains(path)
    }

    /// Prepares every file that `steps` write.
    pub fn fill(&mut self, objects: &Objects, steps: &[Step], private: &[BString]) -> Result<()> {
        let from_index = |step: &&Step| step.ends_as_indexed();
        let mut room = MAX_WRITTEN;
        if steps.iter().any(Step::ends_as_indexed) {
            let draft = self.dir.join("index");
            let git = |name| self.git_in("files", name).env("GIT_INDEX_FILE", &draft);
            let is_sparse = checkout::is_sparse(&objects.repo);
            let mut rules = Vec::new();
            if is_sparse {
                if_present(fs::copy(self.git_dir.join("index"), &draft)).at(&draft)?;
            } else {
                rules = attribute_files(objects, steps)?;
            }
            self.set_entries(git("update-index"), objects, rules.iter().chain(steps))?;
            let mut skipped = BTreeSet::new();
            if is_sparse {
                git("sparse-checkout").arg("reapply").run()?;
                let index = Index::read_at(&draft, objects, &|_| false)?;
                // A sparse index has no entry for a file in a folder that it leaves out.
                let left_out = |step: &&Step| {
                    index.position(&step.path).is_none_or(|at| index.is_overlooked(at))
                };
                skipped.extend(
                    steps.iter().filter(from_index).filter(left_out).map(|step| step.path.clone()),
                );
            }
            let wanted = steps
                .iter()
                .filter(from_index)
                .filter(|step| step.writes_file() && !skipped.contains(&step.path));
            for entry in wanted.clone().filter_map(|step| step.to.file()) {
                reserve(&mut room, objects, entry)?;
            }
            self.feed(
                git("checkout-index").args(["--force", "-z", "--stdin"]),
                wanted.map(|step| &step.path),
            )?;
            self.skipped = skipped;
        }
        let has_links = objects.repo.config_snapshot().boolean("core.symlinks").unwrap_or(true);
        for step in steps.iter().filter(|step| step.changes_file()) {
            if let Some(entry) = step.to.raw() {
                reserve(&mut room, objects, entry)?;
                let mode =
                    if entry.mode == Mode::Link && !has_links { Mode::File } else { entry.mode };
                create(&self.dir.join("files"), &step.path, mode, &objects.read(entry.id)?)?;
                if mode != Mode::Link && private.contains(&step.path) {
                    let (file, owner) = (
                        self.file(&step.path),
                        if mode == Mode::Executable { 0o700 } else { 0o600 },
                    );
                    fs::set_permissions(&file, fs::Permissions::from_mode(owner)).at(&file)?;
                }
            }
        }
        Ok(())
    }

    /// Updates the checkout's index in one go, except for entries that were staged since.
    pub fn update_entries(&self, objects: &Objects, steps: &[Step]) -> Result<()> {
        let index = Index::read(objects, &|_| true)?;
        let due = steps.iter().filter(|step| {
            let position = index.position(&step.path);
            // Writing an entry again clears the flags that would hide a changed file.
            let hides = step.to.work != Work::AsIndexed
                && position.is_some_and(|at| index.is_overlooked(at));
            position.map(|at| index.indexed(at)) == step.from.index
                && (step.from.index != step.to.index || hides)
        });
        self.set_entries(Git::new(&self.root, "update-index"), objects, due)
    }

    /// Adds the intent-to-add entries, which git makes only for files that it can see.
    pub fn announce_intents(&self, objects: &Objects, steps: &[Step]) -> Result<()> {
        let intended = |step: &'_ Step| match step.to.index {
            Some(Indexed::Intended(mode)) => Some(mode),
            _ => None,
        };
        if !steps.iter().any(|step| intended(step).is_some()) {
            return Ok(());
        }
        let index = Index::read(objects, &|_| true)?;
        let mut due = Vec::new();
        for step in steps.iter().filter(|step| index.position(&step.path).is_none()) {
            if let Some(mode) = intended(step) {
                create(&self.dir.join("intents"), &step.path, mode, b"placeholder")?;
                due.push(&step.path);
            }
        }
        let add = self.git_in("intents", "add").args(["--intent-to-add", "--force", "--sparse"]);
        self.feed(add.args(["--pathspec-from-file=-", "--pathspec-file-nul"]), due.into_iter())
    }

    /// Marks what a sparse checkout leaves out, and lets git note the new files' statuses.
    pub fn settle_index(&self, steps: &[Step]) -> Result<()> {
        let git = || Git::new(&self.root, "update-index");
        self.feed(git().args(["--skip-worktree", "-z", "--stdin"]), self.skipped.iter())?;
        if !steps.iter().any(Step::ends_as_indexed) {
            return Ok(());
        }
        // This only saves the next `git status` some work, and loses to any other git that is running.
        if let Err(error) = git().args(["-q", "--ignore-submodules", "--refresh"]).run() {
            tracing::debug!(%error, "cannot refresh the index");
        }
        Ok(())
    }

    fn set_entries<'a>(
        &self,
        git: Git,
        objects: &Objects,
        steps: impl Iterator<Item = &'a Step>,
    ) -> Result<()> {
        let null = objects.repo.object_hash().null();
        let (mut removals, mut additions) = (Vec::new(), Vec::new());
        for step in steps {
            // Git keeps an entry's flags unless it is removed first.
            removals.push([format!("0 {null}\t").as_bytes(), &step.path].concat());
            if let Some(entry) = step.to.staged() {
                additions.push(
                    [format!("{} {}\t", entry.mode.octal(), entry.id).as_bytes(), &step.path]
                        .concat(),
                );
            }
        }
        self.feed(git.args(["-z", "--index-info"]), removals.iter().rev().chain(&additions))
    }

    /// Git for the checkout's repository, with a scratch folder as its work tree.
    fn git_in(&self, folder: &str, name: &'static str) -> Git {
        let work_tree = self.dir.join(folder);
        Git::new(&work_tree, name).env("GIT_DIR", &self.git_dir).env("GIT_WORK_TREE", &work_tree)
    }

    /// Runs `git` on a list of records, unless there are none.
    fn feed(&self, git: Git, records: impl Iterator<Item = impl AsRef<[u8]>>) -> Result<()> {
        let mut list = Vec::new();
        for record in records {
            list.extend(record.as_ref());
            list.push(0);
        }
        if list.is_empty() {
            return Ok(());
        }
        let path = self.dir.join("input");
        fs::write(&path, list).at(&path)?;
        git.run_on_index(&path)
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        if let Err(error) = fs::remove_dir_all(&self.dir) {
            tracing::warn!(dir = ?self.dir, %error, "cannot remove a restore's scratch folder");
        }
    }
}

/// Takes a file's size from the bytes that a restore may still write.
fn reserve(room: &mut u64, objects: &Objects, file: Entry) -> Result<()> {
    let size = file.blob().and_then(|blob| objects.size(blob)).unwrap_or(0);
    *room = room.checked_sub(size).ok_or(Error::TooLarge("over 32 GB of files to write"))?;
    Ok(())
}

/// The indexed `.gitattributes` files that `steps` leave alone, as steps that add them. Git needs
/// no other entry to check a file out, and a short index is written much sooner than a whole one.
fn attribute_files(objects: &Objects, steps: &[Step]) -> Result<Vec<Step>> {
    let index = Index::read(objects, &|_| false)?;
    let is_wanted = |&position: &usize| {
        let path = index.path(position);
        paths::split(path).1 == b".gitattributes"
            && steps.binary_search_by(|step| step.path.as_slice().cmp(path)).is_err()
    };
    let step = |position| Step {
        path: index.path(position).to_owned(),
        from: State::default(),
        to: State::clean(index.indexed(position).entry()),
    };
    Ok((0..index.file.entries().len()).filter(is_wanted).map(step).collect())
}

/// Creates a file or link under `root`, never through a link.
fn create(root: &Path, path: &[u8], mode: Mode, content: &[u8]) -> Result<()> {
    let location = paths::on_disk(root, path);
    fs::create_dir_all(root).at(root)?;
    if !super::files::make_room(root, path).at(&location)? {
        return Err(Error::UnsafePath(String::from_utf8_lossy(path).into_owned()));
    }
    // On a case-insensitive disk the last of two colliding names wins, as it does in git.
    if_present(fs::remove_file(&location)).at(&location)?;
    if mode == Mode::Link {
        return symlink(paths::native(content), &location).at(&location);
    }
    let permissions = if mode == Mode::Executable { 0o777 } else { 0o666 };
    let file = File::options().write(true).create_new(true).mode(permissions).open(&location);
    file.and_then(|mut file| file.write_all(content)).at(&location)
}
