//! The folder that a branch works in, and the code that it finds there.

use std::path::PathBuf;

use pan_index::{Cut, Row};
use pan_model::api::{CodeOutcome, ContinueOptions, Failure, OnDrift, Question};
use pan_model::{Edge, Key};

use crate::continuing::Subject;
use crate::error::Result;
use crate::node::Node;
use crate::requests::Named;

const ELSEWHERE: &str = "Name another folder with --cwd, or in the Continue dialog.";

/// A folder that is ready for an agent.
pub struct Site {
    pub cwd: PathBuf,
    pub code: CodeOutcome,
    /// The snapshots that came along.
    pub restored: Vec<Key>,
    pub notes: Vec<String>,
}

impl Node {
    /// Readies the folder for a branch; the caller holds the lock on restoring.
    ///
    /// With `code` it gets the code as it was at the cut, in a worktree if that would change the checkout.
    /// Otherwise it shares the conversation's folder, and a read-only copy brings its newest code.
    pub fn site(
        &self,
        row: &Row,
        cut: &Cut,
        cwd: Option<&str>,
        code: Option<bool>,
    ) -> Result<Site> {
        let mut options = ContinueOptions {
            cwd: cwd.map(String::from),
            on_drift: Some(OnDrift::Continue),
            no_code: code == Some(false),
            ..ContinueOptions::default()
        };
        let is_at_cut = code == Some(true);
        if !is_at_cut
            && (row.tip.len == 0 && cwd.is_some() || row.owner.machine == self.vault.machine())
        {
            let cwd = match cwd {
                Some(_) => self.folder(cwd)?,
                None => self
                    .working_folder(row)
                    .map_err(|error| Failure::from(error).hint(ELSEWHERE))?,
            };
            return Ok(Site {
                cwd,
                code: CodeOutcome::None,
                restored: Vec::new(),
                notes: Vec::new(),
            });
        }
        let subject = match is_at_cut {
            true => self.code_at(row, cut)?,
            false => Subject::new(self, &Named { row: row.clone(), version: None })?,
        };
        let mut plan = self.plan_code(&subject, &options)?;
        if is_at_cut && plan.question.is_none() && plan.restored.is_empty() {
            let message = "There is no checkpoint of the code at that point, so nothing was done.";
            return Err(Failure::new(message).hint("Go there without the code.").into());
        }
        if is_at_cut && plan.outcome() == CodeOutcome::InPlace {
            options.worktree = true;
            plan = self.plan_code(&subject, &options)?;
        }
        let mut notes = Vec::new();
        if let Some(Question::WithoutCode { reason }) = plan.question.clone().filter(|_| !is_at_cut)
        {
            options.no_code = true;
            notes.push(reason);
            plan = self.plan_code(&subject, &options)?;
        }
        if let Some(question) = plan.question {
            return Err(unanswered(row, question).into());
        }
        let (restored, summary) = (plan.restored.clone(), plan.summary());
        notes.extend([vec![summary], plan.left_behind.clone(), plan.notes.clone()].concat());
        // Otherwise a half-restored checkout could become another conversation's checkpoint.
        let _paused = self.pause_snapshots();
        let (cwd, code, more) = plan.apply(self)?;
        notes.extend(more);
        Ok(Site { cwd, code, restored, notes })
    }

    /// The conversation with the code from before the prompt that was cut off, or from the end of the last turn kept.
    fn code_at(&self, row: &Row, cut: &Cut) -> Result<Subject> {
        let mut subject = Subject::at(self, row, cut.history.clone())?;
        let mut marks = self.index.read(|view| view.turn_marks(row.scope))?;
        let prompt = cut.prompt.as_ref().map(|prompt| prompt.id.record);
        marks.retain(|mark| mark.edge == Edge::Before && Some(mark.prompt.record) == prompt);
        subject.marks = marks;
        Ok(subject)
    }
}

fn unanswered(row: &Row, question: Question) -> Failure {
    let message = match question {
        Question::WithoutCode { reason } | Question::Agent { reason } => reason,
        Question::Clone { .. } => {
            format!("This machine has no checkout of {}.", row.owner.record.project.name)
        }
        _ => "The conversation's folder has no match on this machine.".into(),
    };
    Failure::new(message).hint(format!(
        "Name a folder with --cwd, or continue it here first: `pan vault resume {} --no-launch`.",
        row.id
    ))
}
