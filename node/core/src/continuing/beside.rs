//! Bringing a conversation's code for another conversation to work on. Nothing is claimed.

use std::path::PathBuf;

use pan_model::Key;
use pan_model::api::{CodeOutcome, ContinueOptions, Failure, OnDrift, Question};

use super::Subject;
use crate::error::Result;
use crate::node::Node;
use crate::requests::Named;

/// The code that came.
#[derive(Default)]
pub struct Brought {
    pub cwd: PathBuf,
    /// The snapshots that were put there.
    pub restored: Vec<Key>,
    /// What happened to the code, a sentence each.
    pub notes: Vec<String>,
}

impl Node {
    /// Does with the code what Continue here would, and goes on without what cannot come.
    pub fn bring_code(&self, named: &Named, cwd: Option<String>) -> Result<Brought> {
        let _one_at_a_time = self.restoring.lock();
        let mut subject = Subject::new(self, named)?;
        subject.is_fork = true;
        let mut options =
            ContinueOptions { cwd, on_drift: Some(OnDrift::Continue), ..Default::default() };
        let (mut plan, mut notes) = (self.plan_code(&subject, &options)?, Vec::new());
        if let Some(Question::WithoutCode { reason }) = plan.question.clone() {
            options.no_code = true;
            notes.push(reason);
            plan = self.plan_code(&subject, &options)?;
        }
        if plan.question.is_some() {
            let project = &subject.from.record.project.name;
            let message = format!("This machine has no folder for the project {project}.");
            let hint = "Give a folder to work in (--cwd), or clone the project first.";
            return Err(Failure::new(message).hint(hint).into());
        }
        if plan.outcome() != CodeOutcome::None || plan.snapshot.is_some() {
            notes.push(plan.summary());
        }
        notes.extend([&plan.drift, &plan.left_behind].into_iter().flatten().cloned());
        let restored = plan.restored.clone();
        let _paused = self.pause_snapshots();
        let (cwd, _, more) = plan.apply(self)?;
        notes.extend(more);
        Ok(Brought { cwd, restored, notes })
    }
}
