//! Pushing a conversation to another machine, which continues it and sets it working.
//!
//! From before the other machine is asked until its answer is known, nothing can start the agent
//! here. That holds through a lost connection and a restart, so there are never two writers.

use std::collections::BTreeMap;

use pan_index::Row;
use pan_model::ConversationId;
use pan_model::api::{
    Arrival, CodeOutcome, ContextChange, ContinueOptions, ContinuePlan, Failure, Holder, Live,
    Message, Moved, Question, Request, Resume, ResumeChange, Run, RunChange, Sender, State,
    Trigger, Tuning,
};
use pan_vault::{MachineId, Scope};
use serde::{Deserialize, Serialize};

use super::forwarding::{Unanswered, value_of};
use crate::Home;
use crate::continuing::quoted;
use crate::error::Result;
use crate::node::Node;
use crate::requests::{Caller, json};
use crate::sharing::Audience;
use crate::supervising::Checked;

const FILE: &str = "moving.json";
const UNSENT: &str = "The messages held in its queue were not sent. Its timeline quotes them.";
const CARRY_ON: &str = "Your last turn was stopped so that this conversation could move to another \
    machine, with its code. Check what was finished, and carry on.";

/// The conversations that were offered to another machine, which may have taken them.
#[derive(Default, Serialize, Deserialize)]
pub struct Departures(BTreeMap<ConversationId, Departure>);

#[derive(Clone, Serialize, Deserialize)]
struct Departure {
    to: String,
    /// Any later claim, by any machine, settles it.
    generation: u32,
}

impl Departures {
    pub fn load(home: &Home) -> Result<Self> {
        Ok(home.read_json(FILE)?.unwrap_or_default())
    }
}

impl Node {
    /// Has a machine continue a conversation, with its run and its deferred resumes. A running turn
    /// is ended only if `stop`.
    pub fn move_to(&self, row: &Row, to: &str, arrival: Arrival, stop: bool) -> Result<Moved> {
        let Live { resumes, shown, .. } = self.live(row)?;
        let mut moved = self.push_to(row, to, arrival, stop)?;
        if moved.conversation.id != row.id || moved.unstarted.is_some() {
            return Ok(moved);
        }
        let id = || row.id.to_string();
        let run = shown.run.filter(Run::is_active);
        let run = run.map(|_| Request::Run { id: id(), change: RunChange::Resume });
        let resumes = resumes.into_iter().filter_map(|Resume { key, trigger, .. }| {
            let change = match trigger {
                Trigger::Time => ResumeChange::OnTime,
                Trigger::Reopening => ResumeChange::OnReopening,
                Trigger::User => return None,
            };
            Some(Request::ChangeResume { id: id(), key, change })
        });
        for request in run.into_iter().chain(resumes) {
            let failure = self.have_owner_serve(request).err().map(|error| error.sentence());
            let note = |why| format!("Its run or a deferred resume waits for your go. {why}");
            moved.notes.extend(failure.map(note));
        }
        Ok(moved)
    }

    fn have_owner_serve(&self, request: Request) -> Result<()> {
        if self.forward(&request, None)?.is_none() {
            self.dispatch(Caller::User, None, Audience::ThisMachine, request)?;
        }
        Ok(())
    }

    fn push_to(&self, row: &Row, to: &str, mut arrival: Arrival, stop: bool) -> Result<Moved> {
        let machine = self.find_member(to)?;
        let to = self.vault.roster().name(machine);
        if machine == row.owner.machine {
            let hint = format!("`pan conv send {} MESSAGE` sets it working.", row.id);
            let message = format!("The conversation is on {to} already.");
            return Err(Failure::new(message).hint(hint).into());
        }
        let is_here = machine == self.vault.machine();
        if !is_here {
            self.find_controller(&machine.to_string())?;
            self.refuse_excluded(row)?;
        }
        arrival.message.clone().map(Checked::new).transpose()?;
        let earlier = self.departure(row);
        if let Some(other) = earlier.as_ref().filter(|earlier| earlier.to != to) {
            return Err(unconfirmed(row.id, &other.to).into());
        }
        if stop && self.presence.now(row).state >= State::Running {
            // A turn is not given up for a move that is sure to fail.
            self.try_plan(row, machine, &arrival.options)?;
            self.have_owner_serve(Request::Stop { id: row.id.to_string() })?;
            arrival.message.get_or_insert(Message::sent_by(Sender::Pan, CARRY_ON));
        }
        if is_here {
            return self.take_over(row, arrival);
        }
        let request = Request::TakeOver { id: row.id.to_string(), arrival };
        if row.owner.machine != self.vault.machine() {
            return value_of(self.ask_of(machine, request, vec![row.scope])?);
        }

        let generation = row.owner.record.generation();
        self.set_departure(row.id, Some(Departure { to: to.clone(), generation }))?;
        let held = self.presence.queue(row.id).len();
        let outcome = self.pack_up(row).map_err(|error| Unanswered::Failed(error.into()));
        match outcome.and_then(|scopes| self.ask_of(machine, request, scopes)) {
            Ok(reply) => {
                let mut moved: Moved = value_of(reply)?;
                // A conversation that goes on with another agent is a new one, and this one stays.
                if moved.conversation.id != row.id || self.departure(&self.reread(row)?).is_none() {
                    self.set_departure(row.id, None)?;
                }
                moved.notes.extend((held > 0).then(|| UNSENT.into()));
                Ok(moved)
            }
            Err(Unanswered::Cut(_)) => Err(unconfirmed(row.id, &to).into()),
            Err(refusal) => self.set_departure(row.id, earlier).and(Err(refusal.into())),
        }
    }

    /// Continues a conversation here and sets it working. It fails only if it has claimed nothing.
    pub fn take_over(&self, row: &Row, arrival: Arrival) -> Result<Moved> {
        let Arrival { options, mode, message } = arrival;
        message.clone().map(Checked::new).transpose()?;
        let _one_at_a_time = self.remote.arriving.lock();
        let is_ours = || self.reread(row).is_ok_and(|it| it.owner.machine == self.vault.machine());
        let unstarted = |why| {
            let conversation = self.describe(self.reread(row)?)?;
            Ok(Moved { conversation, code: CodeOutcome::None, notes: Vec::new(), unstarted: why })
        };
        if is_ours() {
            let again = Failure::new("An earlier move brought it here, so nothing was sent now.");
            return unstarted(Some(again.hint("Look at its timeline before you send again.")));
        }

        let options = ContinueOptions { supervised: true, fork: false, near: None, ..options };
        let plan = self.plan_continue(&row.id.to_string(), &options)?;
        if let Some(question) = &plan.question {
            return Err(unsettled(question).into());
        }
        let continued = match self.continue_here(&plan.target, &options) {
            Err(error) if is_ours() => return unstarted(Some(error.into())),
            continued => continued?,
        };
        let row = self.find(&continued.id.to_string())?.row;
        let mut notes = [plan.left_behind, plan.notes, continued.notes].concat();
        let start = || {
            self.vault.flush()?;
            self.set(&row, None, Tuning { mode, ..Tuning::default() }, ContextChange::default())?;
            match message {
                Some(message) => notes.extend(self.send(&row, message, false)?.notes),
                None => _ = self.restart(&row)?,
            }
            Result::Ok(())
        };
        let unstarted = { start }().err().map(Failure::from);
        let conversation = self.describe(self.reread(&row)?)?;
        Ok(Moved { conversation, code: continued.code, notes, unstarted })
    }

    /// Fails while another machine may have taken a conversation over.
    pub fn refuse_departed(&self, row: &Row) -> Result<()> {
        self.departure(row).map_or(Ok(()), |it| Err(unconfirmed(row.id, &it.to).into()))
    }

    /// Takes back a move that was never confirmed, as the user has continued the conversation here.
    pub fn stay(&self, id: ConversationId) -> Result<()> {
        self.set_departure(id, None)
    }

    /// Ends the agent here, saves, and gives the scopes that the other machine needs.
    fn pack_up(&self, row: &Row) -> Result<Vec<Scope>> {
        self.step_aside(row)?;
        let saved = self.save(&row.id.to_string(), false)?;
        let is_open = matches!(self.presence.holder(row.id), Some(Holder::Pan | Holder::Terminal));
        if is_open || saved.state >= State::Running {
            return Err(unsettled(&Question::Running).into());
        }
        Ok(saved.code.into_iter().map(Scope).chain([row.scope]).collect())
    }

    /// Fails if a machine could not continue a conversation even once its turn had ended.
    fn try_plan(&self, row: &Row, machine: MachineId, options: &ContinueOptions) -> Result<()> {
        let options = ContinueOptions { fork: true, ..options.clone() };
        let id = row.id.to_string();
        let ContinuePlan { question, .. } = if machine == self.vault.machine() {
            self.plan_continue(&id, &options)?
        } else {
            value_of(self.ask_of(
                machine,
                Request::PlanContinue { id, options },
                vec![row.scope],
            )?)?
        };
        question.map_or(Ok(()), |question| Err(unsettled(&question).into()))
    }

    fn departure(&self, row: &Row) -> Option<Departure> {
        let departure = self.remote.departures.lock().0.get(&row.id).cloned()?;
        let is_ours = row.owner.machine == self.vault.machine();
        (is_ours && row.owner.record.generation() == departure.generation).then_some(departure)
    }

    fn set_departure(&self, id: ConversationId, departure: Option<Departure>) -> Result<()> {
        let mut all = self.remote.departures.lock();
        let before = all.0.remove(&id);
        if before.is_none() && departure.is_none() {
            return Ok(());
        }
        all.0.extend(departure.map(|departure| (id, departure)));
        self.home.write(FILE, &json(&*all))
    }
}

fn unconfirmed(id: ConversationId, to: &str) -> Failure {
    let message = format!(
        "The move to {to} is not confirmed, so the conversation may be running there. Nothing is lost."
    );
    Failure::new(message).hint(format!(
        "Finish it with `pan conv move {id} --to {}`, or keep it here with `pan vault resume {id} --no-launch`.",
        quoted(to)
    ))
}

fn unsettled(question: &Question) -> Failure {
    let (why, hint) = match question {
        Question::Running => ("A turn is running.".into(), "Wait for it to end, or stop it."),
        Question::Clone { .. } | Question::Folder { .. } => {
            ("That machine has no checkout of the project.".into(), "Clone it, or name a folder.")
        }
        Question::Agent { reason } => (reason.clone(), "Install it, or choose another agent."),
        Question::WithoutCode { reason } => (reason.clone(), "Move it without the code."),
        Question::Drift { differences } => {
            (differences.join(" "), "Say how to go on with that code.")
        }
    };
    Failure::new(format!("{why} The conversation was not moved.")).hint(hint)
}
