//! Making, listing and changing a conversation's deferred resumes.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use pan_index::Row;
use pan_model::Decision;
use pan_model::api::{Failure, Resume, ResumeChange, Trigger};

use super::checked_prompt;
use crate::error::Result;
use crate::node::Node;
use crate::sharing::Reader;

const MAX_RESUMES: usize = 20;
/// What a resume with no prompt says.
const GO_ON: &str = "Go on from where you left off.";
/// By how much a client's clock may lag.
const SKEW: SignedDuration = SignedDuration::from_mins(1);
/// In milliseconds. A command may arrive just before its agent has told of the call.
const DELAYS: [u64; 4] = [0, 100, 400, 1000];

impl Node {
    /// A conversation's resumes, the earliest first, each with what would really fire it.
    pub fn resumes(&self, row: &Row) -> Vec<Resume> {
        let latest = self.unattended.latest.lock().get(&row.id).map(|(_, resumes)| resumes.clone());
        let mut resumes = latest.unwrap_or_else(|| row.decisions.resumes.clone());
        let schedule = self.unattended.schedule.lock();
        for resume in &mut resumes {
            match schedule.of(row.id).find(|own| own.key == resume.key) {
                Some(own) => resume.clone_from(own),
                None if !self.owns(row) && resume.set_on == row.owner.machine.to_string() => {}
                None => resume.trigger = Trigger::User,
            }
        }
        resumes.sort_by_key(|resume| resume.at);
        resumes
    }

    /// Defers a prompt. With a `reader` it is an agent's, which needs no approval and so may only
    /// speak to itself, in plain words.
    pub fn defer(
        &self,
        row: &Row,
        (at, prompt): (Option<Timestamp>, &str),
        reader: Option<&Reader>,
        is_sandboxed: bool,
    ) -> Result<Resume> {
        self.refuse_copy(row)?;
        let (typed, now) = (checked_prompt(prompt)?, Timestamp::now());
        if at.is_some_and(|at| at.duration_until(now) > SKEW) {
            return Err(Failure::new("That time has passed.").hint("Choose a later one.").into());
        }
        let by_agent = reader.is_some() || is_sandboxed;
        let mut prompt = if typed.is_empty() { GO_ON.into() } else { typed.clone() };
        let mut trigger = if at.is_some() { Trigger::Time } else { Trigger::Reopening };
        if by_agent {
            check_agents(row, reader, &prompt)?;
            prompt = pan_agents::defused(&prompt);
            if !self.may_wake_itself(row, &typed, is_sandboxed)? {
                trigger = Trigger::User;
            }
        }
        let _one_at_a_time = self.unattended.changing.lock();
        if self.resumes(row).len() >= MAX_RESUMES {
            let message = format!("{MAX_RESUMES} resumes are waiting already.");
            return Err(Failure::new(message).hint("Cancel some first.").into());
        }
        let key = format!("{:06x}", rand::random::<u32>() >> 8);
        let (at, set_on) = (at.unwrap_or(now), String::new());
        self.set_trigger(row, Resume { key, prompt, at, trigger, by_agent, set_on })
    }

    /// Changes one resume, and gives those that are left.
    pub fn change_resume(&self, row: &Row, key: &str, change: ResumeChange) -> Result<Vec<Resume>> {
        self.refuse_copy(row)?;
        let _one_at_a_time = self.unattended.changing.lock();
        let resume = self.resumes(row).into_iter().find(|resume| resume.key == key);
        let resume = resume.ok_or_else(|| {
            Failure::new(format!("There is no resume {key:?}: it has fired or been cancelled."))
        })?;
        match change {
            ResumeChange::Fire => self.fire(row, &resume)?,
            ResumeChange::Cancel => {
                self.reschedule(|schedule| schedule.take(row.id, key))?;
                self.decide(row, vec![Decision::Resume(key.into(), None)])?;
            }
            ResumeChange::OnReopening => {
                self.set_trigger(row, Resume { trigger: Trigger::Reopening, ..resume })?;
            }
            ResumeChange::OnTime => {
                self.set_trigger(row, Resume { trigger: Trigger::Time, ..resume })?;
            }
        }
        Ok(self.resumes(row))
    }

    /// Has all of a conversation's resumes wait for the user's go.
    pub fn hold_resumes(&self, row: &Row) -> Result<()> {
        let _one_at_a_time = self.unattended.changing.lock();
        let scheduled: Vec<_> = self.unattended.schedule.lock().of(row.id).cloned().collect();
        scheduled.into_iter().try_for_each(|resume| self.hold_resume(row, resume))
    }

    pub(super) fn hold_resume(&self, row: &Row, resume: Resume) -> Result<()> {
        self.set_trigger(row, Resume { trigger: Trigger::User, ..resume }).map(drop)
    }

    /// The catalog comes first, so that nothing is on the schedule that the shelf does not show.
    fn set_trigger(&self, row: &Row, resume: Resume) -> Result<Resume> {
        let resume = Resume { set_on: self.vault.machine().to_string(), ..resume };
        self.decide(row, vec![Decision::Resume(resume.key.clone(), Some(resume.clone()))])?;
        self.reschedule(|schedule| schedule.put(row.id, resume.clone()))?;
        self.announce_live(row).map(|()| resume)
    }

    /// A sandboxed command can claim to be any agent, so it is believed only where the
    /// conversation's own is seen making that call.
    fn may_wake_itself(&self, row: &Row, prompt: &str, is_sandboxed: bool) -> Result<bool> {
        let Some(conversation) = self.supervised(row.id) else { return Ok(!is_sandboxed) };
        if self.runtime.block_on(conversation.is_overdrawn())? {
            return Ok(false);
        }
        for delay in DELAYS {
            std::thread::sleep(Duration::from_millis(delay));
            if !is_sandboxed || self.runtime.block_on(conversation.is_deferring(prompt.into()))? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn check_agents(row: &Row, reader: Option<&Reader>, prompt: &str) -> Result<()> {
    let session = &row.owner.record;
    let is_own = match reader {
        Some(Reader::Conversation(id)) => *id == row.id,
        Some(Reader::Session(harness, id)) => *harness == session.harness && *id == session.id,
        Some(Reader::Unknown) | None => false,
    };
    if !is_own {
        let message = "An agent can defer a prompt only for its own conversation.";
        return Err(Failure::new(message).hint("Run `pan conv defer self WHEN PROMPT`.").into());
    }
    if prompt.starts_with(['/', '!']) {
        return Err(Failure::new("An agent cannot defer a command.")
            .hint("Use plain words.")
            .into());
    }
    Ok(())
}
