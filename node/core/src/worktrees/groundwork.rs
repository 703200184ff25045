//! Taking a worktree from reserved to ready. Each stage is stored as it is passed, so a later call goes on from there.

use std::path::{Path, PathBuf};

use pan_git::{Checkout, Start};
use pan_index::Row;
use pan_model::api::{Consent, Deed, Failure, LinkSource, Verdict};
use tokio::sync::watch;

use super::{Entry, Stage, name_of, pull_of};
use crate::config;
use crate::error::{Error, Result};
use crate::node::Node;

const RETRY: &str = "Your message is held in the queue: send it to try again.";
const MAX_NAMED: usize = 20;

/// One worktree being prepared for one conversation.
pub struct Job<'a> {
    pub node: &'a Node,
    pub row: &'a Row,
    pub folder: &'a Path,
    pub entry: Entry,
    verdict: Option<&'a Verdict>,
    /// Takes a line on what is going on, and closes when the work is given up.
    pub progress: &'a watch::Sender<String>,
}

/// How a stage ended.
pub enum Passage {
    To(Stage),
    Ask(Consent),
}

impl Node {
    /// Whether something must be done before a conversation's agent may run.
    pub fn needs_groundwork(&self, row: &Row) -> Result<bool> {
        Ok(self.entries_of(row)?.iter().any(|(_, entry)| entry.stage != Stage::Ready))
    }

    /// The checkout that stands in for a folder in a worktree that is not cut yet, or in which no agent may start yet.
    pub fn stand_in_for(&self, cwd: Option<&str>) -> Option<PathBuf> {
        let cwd = cwd.filter(|cwd| self.is_in_worktrees(cwd.as_ref()))?;
        let mut all = self.ledger().ok()?.worktrees.into_iter();
        let (_, entry) = all.find(|(folder, _)| self.works_in(cwd, folder))?;
        matches!(entry.stage, Stage::Cut { .. } | Stage::Vet).then_some(entry.source)
    }

    /// Prepares a conversation's worktrees, as far as it can without asking.
    pub fn groundwork(
        &self,
        row: &Row,
        verdict: Option<&Verdict>,
        progress: &watch::Sender<String>,
    ) -> Result<Option<Consent>> {
        for (folder, _) in &self.entries_of(row)? {
            let asked = self.alone_in(folder, || {
                while let Some(entry) = self.ledger()?.worktrees.remove(folder) {
                    let job = Job { node: self, row, folder, entry, verdict, progress };
                    let passage = match &job.entry.stage {
                        _ if progress.is_closed() => break,
                        Stage::Cut { start, label, from } => job.cut(start, label, from)?,
                        Stage::Vet => job.vet()?,
                        Stage::SetUp { was_tried } => job.set_up(*was_tried)?,
                        Stage::Ready => break,
                    };
                    match passage {
                        Passage::To(stage) => self.edit_entry(folder, |it| it.stage = stage)?,
                        Passage::Ask(consent) => return Ok(Some(consent)),
                    }
                }
                Ok::<_, Error>(None)
            })?;
            if asked.is_some() {
                return Ok(asked);
            }
        }
        Ok(None)
    }

    /// [`Node::groundwork`] for an agent that the user is about to start themselves.
    pub fn set_up(&self, row: &Row, verdict: Option<Verdict>) -> Result<Option<Consent>> {
        let (progress, _wanted) = watch::channel(String::new());
        self.groundwork(row, verdict.as_ref(), &progress)
    }

    /// Takes in a checkout that Continue here has restored: a worktree that it made, or one that it may have moved.
    pub fn note_restored(&self, root: &Path, is_new: bool) -> Result<()> {
        let Some(checkout) = self.checkout_at(root).filter(|_| self.is_in_worktrees(root)) else {
            return Ok(());
        };
        let home = checkout.head()?;
        if !is_new {
            return self.edit_entry(root, |entry| (entry.home, entry.moved_to) = (home, None));
        }
        let has_setup = !matches!(super::manifest::find(root, &checkout.main_root), Ok(None));
        let is_foreign = pull_of(&name_of(&home)).is_some();
        let stage =
            if has_setup || is_foreign { Stage::once_cut(is_foreign) } else { Stage::Ready };
        let entry = Entry { source: checkout.main_root, stage, is_foreign, home, moved_to: None };
        self.edit_ledger(|ledger| Ok(_ = ledger.worktrees.insert(root.into(), entry)))
    }
}

impl Job<'_> {
    /// The user's answer, if they have just given one to this very question.
    pub fn answer_to(&self, consent: &Consent) -> Option<bool> {
        self.verdict.filter(|verdict| verdict.on == *consent).map(|verdict| verdict.allowed)
    }

    /// The key of the worktree's project.
    pub fn project(&self) -> Result<String> {
        Ok(self.node.describe_checkout(&self.checkout(self.folder)?, String::new()).project.key)
    }

    fn checkout(&self, root: &Path) -> Result<Checkout> {
        let gone = || Failure::new(format!("There is no longer a checkout at {}.", root.display()));
        Ok(self.node.checkout_at(root).filter(|found| found.root == root).ok_or_else(gone)?)
    }

    fn cut(&self, start: &Start, label: &str, from: &str) -> Result<Passage> {
        let Self { node, row, folder, entry, .. } = self;
        let source = Checkout::of_repository(&entry.source)?;
        let project = node.describe_checkout(&source, String::new()).project.key;
        // Whoever wrote a pull request gets none of the user's secrets.
        let carry =
            if entry.is_foreign { Vec::new() } else { config::carry(&node.home, &project)? };
        let store = node.store(&project)?;
        let cut = || pan_git::cut_worktree(&source, start, folder, label, (&store, &carry));
        let worktree = node.alone_in(&entry.source, cut).map_err(|error| {
            let cause = Error::from(error).sentence();
            Failure::new(format!("The worktree could not be made. {cause}")).hint(RETRY)
        })?;
        // The conversation's own folder may be one that is not committed.
        if let Some(cwd) =
            row.owner.record.cwd.as_ref().filter(|it| Path::new(it).starts_with(folder))
        {
            worktree.make_folder(cwd.as_ref())?;
        }
        let home = worktree.head()?;
        let text = format!("Made a worktree on {}, from {from}.", name_of(&home));
        node.edit_entry(folder, |entry| entry.home = home)?;
        node.log_deed(row, Deed::Worktree, text)?;
        // A remote on no forge that pan knows has pull requests, but no address for them.
        if let Start::PullRequest(number) = start
            && let Err(error) = node.link_pull(row, &format!("#{number}"), LinkSource::Manual)
        {
            tracing::debug!(%error, "cannot link a worktree's pull request");
        }
        Ok(Passage::To(Stage::once_cut(entry.is_foreign)))
    }

    /// An agent runs the hooks, plugins and servers that its folder names as soon as it starts.
    fn vet(&self) -> Result<Passage> {
        let mut files = self.checkout(self.folder)?.tracked_files()?;
        files.retain(|path| pan_agents::is_project_setting(path));
        files.sort_by_key(|path| path.matches('/').count());
        let more = files.drain(files.len().min(MAX_NAMED)..).len();
        files.extend((more > 0).then(|| format!("and {more} more")));
        let consent = Consent {
            question: "Start the agent with this pull request's settings?".into(),
            subject: files.join("\n"),
            reason: format!(
                "From these files agents run hooks, plugins and servers unasked, and the pull request may have changed what they run. It is in {}.",
                self.folder.display()
            ),
            allow: "Start the agent".into(),
            deny: "Do not start".into(),
        };
        match self.answer_to(&consent).or(files.is_empty().then_some(true)) {
            Some(true) => Ok(Passage::To(Stage::SetUp { was_tried: false })),
            Some(false) => {
                Err(Failure::new("The agent was not started with the pull request's settings.")
                    .hint("Your message is held in the queue: send it to be asked again.")
                    .into())
            }
            None => Ok(Passage::Ask(consent)),
        }
    }
}
