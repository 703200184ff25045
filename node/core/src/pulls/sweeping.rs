//! Putting a sweep's questions to the forges, and storing what it decides.

use std::collections::BTreeMap;
use std::time::Instant;

use pan_git::{Forge, ForgeError};
use pan_index::Row;
use pan_model::api::{Conversation, Deed, Failure};
use pan_model::pulls::{Answer, Memory, Question, Repository, SWEEP_EVERY, Sweep};
use pan_model::{ConversationId, Decision};

use super::subjects::Survey;
use super::{Job, span};
use crate::error::{Error, Result};
use crate::node::{Node, now};

impl Node {
    /// Asks about one conversation now, whichever machine owns it. It fails if a forge did not answer.
    pub fn refresh_pulls(&self, row: &Row) -> Result<Conversation> {
        self.adopt_pulls(row)?;
        let trouble = self.ask_now(std::slice::from_ref(row))?;
        trouble.map_or_else(|| self.describe(self.reread(row)?), |error| Err(error.into()))
    }

    pub(super) fn read_new(&self, id: ConversationId) -> Result<()> {
        let row = self.index.read(|view| view.conversation(id))?;
        self.ask_now(row.as_slice()).map(drop)
    }

    /// Asks whatever is resting, and has the sweeps go on with a repository that answers again.
    fn ask_now(&self, rows: &[Row]) -> Result<Option<ForgeError>> {
        let mut memory = Memory::default();
        let (_, trouble) = self.ask_about(rows, &mut memory, true)?;
        if self.pulls.memory.lock().heed(&memory) {
            self.pulls.jobs.within(span(SWEEP_EVERY), Job::Sweep);
        }
        Ok(trouble)
    }

    pub(super) fn sweep(&self) -> Result<()> {
        let later = |wait| self.pulls.jobs.within(span(wait), Job::Sweep);
        let mut earliest = self.pulls.no_sweep_before.lock();
        let is_due = *earliest <= Instant::now();
        let Some(mut memory) = self.pulls.memory.try_lock().filter(|_| is_due) else {
            later(SWEEP_EVERY);
            return Ok(());
        };
        *earliest = Instant::now() + span(SWEEP_EVERY);
        drop(earliest);
        let outcome = self.pull_rows().and_then(|rows| self.ask_about(&rows, &mut memory, false));
        outcome.as_ref().map_or(Some(SWEEP_EVERY), |(wait, _)| *wait).map(later);
        outcome.map(drop)
    }

    /// Gives the time until the next sweep, and why some question got no answer.
    fn ask_about(
        &self,
        rows: &[Row],
        memory: &mut Memory,
        is_wanted: bool,
    ) -> Result<(Option<i64>, Option<ForgeError>)> {
        let mut survey = Survey::default();
        let subjects = rows.iter().map(|row| self.pull_subject(row, &mut survey));
        let mut subjects = subjects.collect::<Result<Vec<_>>>()?;
        let machine = self.vault.machine().to_string();
        let mut sweep = Sweep::begin(memory, machine, now(), is_wanted, &subjects);

        let (mut hosts, mut trouble) = (BTreeMap::new(), None);
        while let Some(question) = sweep.question() {
            let answer = match self.put(&question, &mut hosts) {
                Ok(answer) => answer,
                Err(error) if error.is_signed_out() => {
                    trouble = Some(error);
                    Answer::SignedOut
                }
                Err(error) => {
                    trouble = Some(error);
                    Answer::Failed
                }
            };
            sweep.hear(&question, answer);
        }

        let archives = self.preferences()?.auto_archive_on_merge;
        for (row, subject) in rows.iter().zip(&mut subjects) {
            if sweep.decisions(subject, archives).is_empty() {
                continue;
            }
            // It may have been locked, opened or unlinked while the forge was being asked.
            let _changing = self.pulls.changing.lock();
            let Some(row) = self.index.read(|view| view.conversation(row.id))? else { continue };
            *subject = self.pull_subject(&row, &mut survey)?;
            let decisions = sweep.decisions(subject, archives);
            let is_archived = decisions.contains(&Decision::AutoArchived);
            self.decide(&row, decisions)?;
            if is_archived {
                let text = "Archived the conversation, since its pull request was merged.";
                self.log_deed(&row, Deed::PullRequest, text.into())?;
            }
        }
        Ok((sweep.wait(&subjects), trouble))
    }

    /// `hosts` keeps the forge of each host that was asked, and `None` for one that is signed out.
    fn put<'a>(
        &'a self,
        question: &Question,
        hosts: &mut BTreeMap<String, Option<Forge<'a>>>,
    ) -> std::result::Result<Answer, ForgeError> {
        let repository = question.repository();
        let host = repository.host();
        if !hosts.contains_key(host) {
            hosts.insert(host.into(), None);
            hosts.insert(host.into(), Some(self.forge(repository)?));
        }
        let Some(Some(forge)) = hosts.get(host) else { return Ok(Answer::SignedOut) };
        let forge = forge.beside(repository);
        let found = match question {
            Question::List(_) => forge.pulls(false)?,
            Question::One(_, number) => Vec::from_iter(forge.pull(*number)?),
        };
        Ok(Answer::Found(forge.flavour(), found))
    }

    pub(super) fn forge(
        &self,
        repository: &Repository,
    ) -> std::result::Result<Forge<'_>, ForgeError> {
        Forge::of(repository, &self.environment)
    }
}

impl From<ForgeError> for Error {
    fn from(error: ForgeError) -> Self {
        let causes = std::error::Error::source(&error).map(|cause| format!(": {cause}"));
        let message = format!("The forge gave no answer: {error}{}", causes.unwrap_or_default());
        let message = format!("{}.", message.trim_end_matches('.'));
        Failure { hint: error.hint(), ..Failure::new(message) }.into()
    }
}
