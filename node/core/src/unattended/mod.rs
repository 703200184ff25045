//! Run modes and deferred resumes, between the catalog, the clock and the supervised conversations.
//!
//! The catalog shows both on every machine and sets neither going: a run that is read from it is
//! paused, and a resume fires only from this machine's own schedule.

mod firing;
mod resumes;

use std::collections::HashMap;

use pan_index::Row;
use pan_model::api::{Failure, MAX_STANDING_PROMPT, MAX_TURNS, Resume, Run, RunChange, RunMode};
use pan_model::{ConversationId, Decision};
use pan_supervise::Schedule;
use parking_lot::Mutex;
use tokio::sync::Notify;

pub use self::firing::keep_time;
use crate::Home;
use crate::error::Result;
use crate::node::Node;

/// The file in pan's home that holds the schedule.
const SCHEDULE: &str = "resumes.json";

pub struct Unattended {
    schedule: Mutex<Schedule>,
    /// Held while the schedule is stored, so that its readers never wait for the disk.
    storing: Mutex<()>,
    rescheduled: Notify,
    /// Held through each change to a resume, so that none is fired twice.
    changing: Mutex<()>,
    /// The catalog's latest word on the conversations that have had either. A row in hand may be older.
    latest: Mutex<HashMap<ConversationId, Decided>>,
}

type Decided = (Option<Run>, Vec<Resume>);

impl Unattended {
    /// A schedule that cannot be read leaves its resumes waiting for the user.
    pub fn load(home: &Home) -> Self {
        let schedule =
            home.read_json(SCHEDULE).inspect_err(|error| tracing::warn!("{}", error.sentence()));
        Self {
            schedule: Mutex::new(schedule.ok().flatten().unwrap_or_default()),
            storing: Mutex::default(),
            rescheduled: Notify::new(),
            changing: Mutex::default(),
            latest: Mutex::default(),
        }
    }
}

impl Node {
    pub fn change_run(&self, row: &Row, mut change: RunChange) -> Result<Option<Run>> {
        if let RunChange::Start { mode, prompt, limit } = &mut change {
            *prompt = checked_prompt(prompt)?;
            check_start(*mode, prompt, *limit)?;
        }
        let conversation = match change {
            RunChange::Start { .. } | RunChange::Resume => self.ready_to_run(row)?.0,
            _ => self.take_up(row, None)?,
        };
        Ok(self.runtime.block_on(conversation.change_run(change))?)
    }

    /// Stores a run, unless the conversation has gone to a machine whose own that now is.
    pub fn store_run(&self, row: &Row, run: Option<Run>) -> Result<()> {
        if self.owns(row) { self.decide(row, vec![Decision::Run(run)]) } else { Ok(()) }
    }

    /// Takes in a change to a conversation, wherever it was made.
    pub fn follow_unattended(&self, row: &Row) -> Result<()> {
        if !self.owns(row) {
            self.report("schedule", "Deferred resumes cannot be stored.", self.unschedule(row.id));
        }
        let decided = (row.decisions.run.clone(), row.decisions.resumes.clone());
        let mut latest = self.unattended.latest.lock();
        if decided == Decided::default() && !latest.contains_key(&row.id) {
            return Ok(());
        }
        let is_news = latest.insert(row.id, decided.clone()) != Some(decided);
        drop(latest);
        // A change of owner changes what fires a resume.
        if is_news || !row.decisions.resumes.is_empty() { self.announce_live(row) } else { Ok(()) }
    }

    /// Has this machine fire none of a conversation's resumes.
    pub fn unschedule(&self, id: ConversationId) -> Result<()> {
        self.reschedule(|schedule| schedule.clear(id))
    }

    /// Changes the schedule, if that can be stored.
    fn reschedule<T>(&self, change: impl FnOnce(&mut Schedule) -> T) -> Result<T> {
        let _in_sequence = self.unattended.storing.lock();
        let before = self.unattended.schedule.lock().clone();
        let mut after = before.clone();
        let outcome = change(&mut after);
        if after != before {
            self.home.write(SCHEDULE, &crate::requests::json(&after))?;
            *self.unattended.schedule.lock() = after;
            self.unattended.rescheduled.notify_one();
        }
        Ok(outcome)
    }
}

fn checked_prompt(prompt: &str) -> Result<String> {
    if prompt.chars().count() > MAX_STANDING_PROMPT {
        let message = format!("This prompt can have at most {MAX_STANDING_PROMPT} characters.");
        return Err(Failure::new(message)
            .hint("Put the text in a file, and name its path.")
            .into());
    }
    Ok(prompt.trim().into())
}

fn check_start(mode: RunMode, prompt: &str, limit: Option<u32>) -> Result<()> {
    let mistake = match mode {
        _ if limit.is_some_and(|limit| !(1..=MAX_TURNS).contains(&limit)) => {
            format!("A run can have 1 to {MAX_TURNS} turns.")
        }
        RunMode::Mission if prompt.is_empty() => "A mission needs a goal.".into(),
        RunMode::Mission if prompt.starts_with('/') => {
            "A goal cannot begin with a slash, which the agent would take for a command.".into()
        }
        RunMode::Loop if prompt.is_empty() => "A loop needs a prompt.".into(),
        _ => return Ok(()),
    };
    Err(Failure::new(mistake).into())
}
