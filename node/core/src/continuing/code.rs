//! What Continue here does about the code, and which folder the agent gets.

use std::path::{Path, PathBuf};

use pan_git::{Checkout, Snapshot};
use pan_model::Key;
use pan_model::api::{CodeOutcome, ContinueOptions, Failure, Question, SnapshotSummary};

use super::Subject;
use super::checkouts::is_repository_name;
use super::repository::{Repository, Step};
use crate::error::{Error, Result};
use crate::node::Node;
use crate::place::{below, text};
use crate::status::timestamp;

#[derive(Default)]
pub struct CodePlan {
    /// Each repository's step, with its name in a folder of several.
    steps: Vec<(String, Step)>,
    /// The agent's folder: as it is, or below the root of the only repository.
    folder: Option<PathBuf>,
    /// The snapshots that come along.
    pub restored: Vec<Key>,
    pub snapshot: Option<SnapshotSummary>,
    pub question: Option<Question>,
    pub drift: Vec<String>,
    pub left_behind: Vec<String>,
    pub notes: Vec<String>,
}

struct Planner<'a> {
    node: &'a Node,
    subject: &'a Subject,
    options: &'a ContinueOptions,
    /// The folder that the user named.
    chosen: Option<PathBuf>,
    plan: CodePlan,
}

impl Node {
    pub fn plan_code(&self, subject: &Subject, options: &ContinueOptions) -> Result<CodePlan> {
        self.finish_restores();
        let chosen = options
            .cwd
            .as_deref()
            .map(|cwd| chosen_folder(&self.expanded(cwd), options.clone))
            .transpose()?;
        let mut planner =
            Planner { node: self, subject, options, chosen, plan: CodePlan::default() };
        let checkouts = subject
            .from
            .record
            .checkouts
            .iter()
            .filter(|theirs| is_repository_name(&theirs.folder));
        let repositories = checkouts
            .map(|theirs| Repository::new(self, subject, theirs))
            .collect::<Result<Vec<_>>>()?;
        let planned = match &repositories[..] {
            [] => planner.plain_folder(),
            [only] if only.theirs.folder.is_empty() => planner.one(only),
            several => planner.several(several),
        };
        match planned {
            Err(Error::Git(pan_git::Error::MissingBase { commit, .. })) => {
                let reason = format!(
                    "The code builds on commit {}, which the checkout here lacks and could not fetch from its remote.",
                    commit.short()
                );
                planner.plan = CodePlan {
                    question: Some(Question::WithoutCode { reason }),
                    ..CodePlan::default()
                };
            }
            planned => planned?,
        }
        repositories.iter().for_each(|repository| planner.describe(repository));

        let mut plan = planner.plan;
        if plan.question.is_none() && !options.clone {
            plan.question = ask_to_clone(plan.steps.iter().filter_map(|(_, step)| match step {
                Step::Clone { url, into, .. } => Some((url.as_deref(), into.as_path())),
                _ => None,
            }));
        }
        if plan.question.is_none() && !plan.drift.is_empty() && options.on_drift.is_none() {
            plan.question = Some(Question::Drift { differences: plan.drift.clone() });
        }
        let notes = plan
            .steps
            .iter()
            .flat_map(|(name, step)| step.notes().into_iter().map(|note| about(name, note)));
        plan.notes.extend(notes.collect::<Vec<_>>());
        Ok(plan)
    }
}

impl Planner<'_> {
    fn plain_folder(&mut self) -> Result<()> {
        let Self { node, subject, .. } = *self;
        let session = &subject.from.record;
        let existing = |cwd: &Option<String>| {
            cwd.as_ref().map(PathBuf::from).filter(|cwd| cwd.is_absolute() && cwd.is_dir())
        };
        let sessions = node.index.read(|view| view.sessions(subject.row.scope))?;
        let was_here = sessions
            .iter()
            .rev()
            .filter(|known| known.machine == node.vault.machine())
            .find_map(|known| existing(&known.record.cwd));
        let matching = || node.matching_folder(session, session.cwd.as_ref()?);
        self.plan.folder =
            self.chosen.clone().or(was_here).or_else(matching).or_else(|| existing(&session.cwd));
        match &self.plan.folder {
            Some(folder) if !folder.is_dir() => {
                self.plan.notes.push(format!("{} is new here, and starts empty.", folder.display()))
            }
            Some(_) => {}
            None => self.plan.question = Some(Question::Folder { was: session.cwd.clone() }),
        }
        Ok(())
    }

    fn one(&mut self, repository: &Repository<'_>) -> Result<()> {
        let Self { node, subject, options, .. } = *self;
        let (session, theirs) = (&subject.from.record, repository.theirs);
        let checkouts = match &self.chosen {
            Some(folder) => Vec::from_iter(node.checkout_at(folder)),
            None => {
                node.checkouts_of(subject.row.scope, session, theirs, options.near.as_deref())?
            }
        };
        // Naming the root means the project, in which the conversation keeps its own folder.
        let named = self
            .chosen
            .as_ref()
            .zip(checkouts.first())
            .and_then(|(folder, checkout)| folder.strip_prefix(&checkout.root).ok());
        let own = session.cwd.as_ref().and_then(|cwd| below(cwd, &theirs.root));
        self.plan.folder = Some(
            named.filter(|named| *named != Path::new("")).or(own).unwrap_or(Path::new("")).into(),
        );

        let wishes = pan_git::Options { force_worktree: options.worktree, ..Default::default() };
        let into = (options.clone || self.chosen.is_none()).then(|| {
            self.chosen.clone().unwrap_or_else(|| node.free_folder(session, &theirs.main_root))
        });
        match self.step(repository, &checkouts, wishes, into)? {
            Some(step) => self.plan.steps.push((String::new(), step)),
            None if self.wanted(repository).is_some() => {
                let reason = format!(
                    "{} is not a git checkout.",
                    options.cwd.as_deref().unwrap_or_default()
                );
                self.plan.question = Some(Question::WithoutCode { reason });
            }
            None => self.plain_folder()?,
        }
        Ok(())
    }

    /// The repositories stay side by side, so if one needs a worktree they all get one, in a new folder.
    fn several(&mut self, repositories: &[Repository<'_>]) -> Result<()> {
        let folder = self.folder_of_several(repositories)?;
        self.side_by_side(repositories, &folder, None)?;
        if self.options.worktree || self.plan.outcome() == CodeOutcome::Worktree {
            let reasons =
                self.plan.steps.iter().filter(|(_, step)| step.outcome() == CodeOutcome::Worktree);
            self.plan = CodePlan {
                notes: reasons.map(|(name, step)| about(name, step.summary())).collect(),
                ..CodePlan::default()
            };
            let name = &self.subject.from.record.project.name;
            let apart = pan_git::free_folder(&self.node.home.worktrees(), name, &[]);
            self.side_by_side(repositories, &folder, Some(&apart))?;
        }
        self.plan.notes.push("Files that are in none of its repositories do not travel.".into());
        Ok(())
    }

    fn side_by_side(
        &mut self,
        repositories: &[Repository<'_>],
        folder: &Path,
        apart: Option<&Path>,
    ) -> Result<()> {
        for repository in repositories {
            let name = &repository.theirs.folder;
            let (here, target) = (folder.join(name), apart.unwrap_or(folder).join(name));
            let found = self.node.checkout_at(&here).filter(|found| {
                found.root == here && self.node.is_same_project(found, repository.theirs)
            });
            let wishes = pan_git::Options {
                force_worktree: apart.is_some(),
                worktree_at: apart.map(|_| target.clone()),
                ..Default::default()
            };
            let step = self.step(repository, found.as_slice(), wishes, Some(target))?;
            self.plan.steps.extend(step.map(|step| (name.clone(), step)));
        }
        self.plan.folder = Some(apart.unwrap_or(folder).into());
        Ok(())
    }

    /// The folder in which this machine has most of the repositories under the same names, else a new one.
    fn folder_of_several(&self, repositories: &[Repository<'_>]) -> Result<PathBuf> {
        if let Some(chosen) = &self.chosen {
            return Ok(chosen.clone());
        }
        let (session, mut folders) = (&self.subject.from.record, Vec::new());
        for Repository { theirs, .. } in repositories {
            let found = self.node.checkouts_of(
                self.subject.row.scope,
                session,
                theirs,
                self.options.near.as_deref(),
            )?;
            let depth = Path::new(&theirs.folder).components().count();
            let named = found.iter().filter(|found| found.root.ends_with(&theirs.folder));
            folders.extend(
                named.filter_map(|found| found.root.ancestors().nth(depth).map(PathBuf::from)),
            );
        }
        let best = folders
            .iter()
            .rev()
            .max_by_key(|folder| folders.iter().filter(|other| other == folder).count());
        Ok(best.cloned().unwrap_or_else(|| {
            self.node.free_folder(session, session.cwd.as_deref().unwrap_or_default())
        }))
    }

    /// The step for one repository, given its checkouts here and where a clone would go.
    fn step(
        &mut self,
        repository: &Repository<'_>,
        checkouts: &[Checkout],
        wishes: pan_git::Options,
        into: Option<PathBuf>,
    ) -> Result<Option<Step>> {
        let (name, wanted) = (&repository.theirs.folder, self.wanted(repository));
        match (wanted, checkouts.first(), into) {
            (Some(snapshot), Some(_), _) => repository
                .restore(snapshot, checkouts, self.chosen.is_some() || !name.is_empty(), wishes)
                .map(Some),
            (None, Some(checkout), _) => {
                let then = match &repository.snapshot {
                    Some(snapshot) => snapshot.into(),
                    None if name.is_empty() => self.subject.position(self.node)?,
                    None => pan_git::Position::default(),
                };
                self.plan.drift.extend(
                    pan_git::drift(checkout, &then)?
                        .into_iter()
                        .map(|difference| about(name, difference)),
                );
                Ok(Some(Step::Stay { root: checkout.root.clone() }))
            }
            (_, None, Some(into)) => repository.clone_into(wanted, into),
            (_, None, None) => Ok(None),
        }
    }

    fn wanted<'r>(&self, repository: &'r Repository<'_>) -> Option<&'r Snapshot> {
        repository.snapshot.as_ref().filter(|_| !self.options.no_code)
    }

    /// Adds what a repository's snapshot holds and lacks.
    fn describe(&mut self, repository: &Repository<'_>) {
        let name = &repository.theirs.folder;
        if repository.code.is_behind && !self.subject.is_earlier && !self.options.no_code {
            let from = self.node.vault.roster().name(self.subject.from.machine);
            self.plan.left_behind.push(about(
                name,
                format!("The newest code from {from} has not reached this machine, or is excluded there."),
            ));
        }
        let Some((Snapshot { head, counts, left_behind, .. }, stored)) =
            self.wanted(repository).zip(repository.code.chain.first())
        else {
            return;
        };
        let at = stored.record.at;
        self.plan.restored.push(stored.record.key);
        self.plan.left_behind.extend(left_behind.iter().map(|left| about(name, left.to_string())));
        let empty = SnapshotSummary {
            at: timestamp(at),
            branch: None,
            commits: 0,
            staged: 0,
            unstaged: 0,
            untracked: 0,
        };
        let all = self.plan.snapshot.get_or_insert(empty);
        let branch = head.branch.as_ref().map(|branch| {
            if name.is_empty() { branch.clone() } else { format!("{branch} ({name})") }
        });
        all.branch = all
            .branch
            .take()
            .into_iter()
            .chain(branch)
            .reduce(|before, branch| format!("{before}, {branch}"));
        all.at = all.at.max(timestamp(at));
        all.commits += counts.unpushed as u32;
        all.staged += counts.staged as u32;
        all.unstaged += counts.unstaged as u32;
        all.untracked += counts.untracked as u32;
    }
}

impl CodePlan {
    /// The agent's folder, where that is known beforehand.
    pub fn cwd(&self) -> Option<PathBuf> {
        let folder = self.folder.as_ref()?;
        if folder.is_absolute() {
            Some(folder.clone())
        } else {
            Some(within(self.steps.first()?.1.root(), folder))
        }
    }

    pub fn outcome(&self) -> CodeOutcome {
        overall(self.steps.iter().map(|(_, step)| step.outcome()))
    }

    pub fn summary(&self) -> String {
        let sentences: Vec<_> =
            self.steps.iter().map(|(name, step)| about(name, step.summary())).collect();
        match (&sentences[..], &self.snapshot) {
            ([], _) => "No code comes along.".into(),
            (_, None) => format!("No snapshot comes along. {}", sentences.join(" ")),
            _ => sentences.join(" "),
        }
    }

    /// Carries the plan out, and gives the agent's folder with links resolved, what happened, and what to tell the user.
    pub fn apply(self, node: &Node) -> Result<(PathBuf, CodeOutcome, Vec<String>)> {
        let mut folder =
            self.folder.ok_or_else(|| Failure::new("There is no folder to continue in."))?;
        let (mut outcomes, mut notes) = (Vec::new(), Vec::new());
        for (name, step) in self.steps {
            let (root, outcome, more) = step.take(node)?;
            if outcome != CodeOutcome::None {
                node.note_restored(&root, outcome == CodeOutcome::Worktree)?;
            }
            if folder.is_relative() {
                // Without the code, the conversation's own folder may not exist here.
                folder = Some(within(&root, &folder))
                    .filter(|folder| outcome != CodeOutcome::None || folder.is_dir())
                    .unwrap_or(root);
            }
            outcomes.push(outcome);
            notes.extend(more.into_iter().map(|note| about(&name, note)));
        }
        let resolved = std::fs::create_dir_all(&folder).and_then(|()| folder.canonicalize());
        Ok((resolved.map_err(Error::at(&folder))?, overall(outcomes.into_iter()), notes))
    }
}

/// The question before clones, given each one's URL and folder. One answer allows them all, so it names them all.
fn ask_to_clone<'a>(clones: impl Iterator<Item = (Option<&'a str>, &'a Path)>) -> Option<Question> {
    let (from, into): (Vec<_>, Vec<_>) =
        clones.map(|(url, into)| (url.unwrap_or("the vault"), text(into))).unzip();
    (!from.is_empty()).then(|| Question::Clone { from: from.join(", "), into: into.join(", ") })
}

/// The most that happens to any repository.
fn overall(outcomes: impl Iterator<Item = CodeOutcome>) -> CodeOutcome {
    outcomes.min().unwrap_or(CodeOutcome::None)
}

fn about(repository: &str, sentence: String) -> String {
    if repository.is_empty() { sentence } else { format!("{repository}: {sentence}") }
}

/// A folder of a checkout, or its root if a link leads out of it. Another machine chose both the name and the links.
fn within(root: &Path, folder: &Path) -> PathBuf {
    let joined: PathBuf = root.components().chain(folder.components()).collect();
    let leads_out = |path: &Path| {
        path.is_symlink() && !path.canonicalize().is_ok_and(|target| target.starts_with(root))
    };
    let has_left = joined.ancestors().take_while(|path| *path != root).any(leads_out);
    if has_left { root.to_path_buf() } else { joined }
}

fn chosen_folder(folder: &Path, may_be_new: bool) -> Result<PathBuf> {
    match folder.canonicalize() {
        _ if !folder.is_absolute() => {
            Err(Failure::new(format!("{} is not an absolute path.", folder.display())).into())
        }
        Ok(resolved) if resolved.is_dir() => Ok(resolved),
        Err(_) if may_be_new => Ok(folder.into()),
        _ => Err(Failure::new(format!("There is no folder {}.", folder.display())).into()),
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn no_link_takes_the_agents_folder_out_of_its_checkout() {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap().join("shop");
        std::fs::create_dir_all(root.join("src")).unwrap();
        for (name, target) in [("in", "src"), ("out", ".."), ("dangling", "../gone")] {
            symlink(target, root.join(name)).unwrap();
        }
        for folder in ["src", "new/deep", "in/new"] {
            assert_eq!(within(&root, Path::new(folder)), root.join(folder));
        }
        for folder in ["", "out", "out/new", "dangling/new"] {
            assert_eq!(within(&root, Path::new(folder)), root);
        }
    }

    #[test]
    fn the_question_before_cloning_names_every_repository() {
        let clones = [(Some("host:api"), "/w/api"), (None, "/w/notes"), (Some("far:ui"), "/w/ui")];
        let asked = ask_to_clone(clones.into_iter().map(|(url, into)| (url, Path::new(into))));
        let (from, into) = ("host:api, the vault, far:ui".into(), "/w/api, /w/notes, /w/ui".into());
        assert_eq!(asked, Some(Question::Clone { from, into }));
        assert_eq!(ask_to_clone(std::iter::empty()), None);
    }
}
