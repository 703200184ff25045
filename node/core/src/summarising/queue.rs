//! Having a model summarise this machine's closed conversations, one at a time, if the user has turned that on here.
//!
//! Only a conversation's owner writes its summary, so machines need not agree on anything. Work is
//! queued only by what happens on this machine, and a conversation that has failed is not tried
//! again until it has gone on.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use pan_index::{Row, Selection};
use pan_model::ConversationId;
use pan_model::api::{Coverage, Failure, Summarising, SummarySettings, Trouble};
use pan_vault::Scope;
use parking_lot::Mutex;

use super::stored::{coverage, fresh_opening};
use super::{Author, Extent, Stop};
use crate::agenda::Agenda;
use crate::config;
use crate::error::Result;
use crate::node::Node;
use crate::requests::Named;

/// Lets an agent's last lines be captured, and one that is only restarting come back.
const SETTLING: Duration = Duration::from_secs(2);
const GAP: Duration = Duration::from_secs(1);
/// The pauses after failures in a row. After the last, older conversations wait for a success.
const PAUSES: [Duration; 3] =
    [Duration::from_mins(5), Duration::from_mins(30), Duration::from_hours(2)];
const WARNING: &str = "summaries";

#[derive(Default)]
pub struct Queue {
    agenda: Agenda<Job>,
    state: Mutex<State>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Job {
    Closed(ConversationId),
    /// Nothing has been captured of it for a while. An agent may run so briefly that it is never seen open.
    Quiet(Scope),
    /// The next of those that closed earlier.
    Older,
}

#[derive(Default)]
struct State {
    /// The newest last; absent until they have been listed.
    older: Option<Vec<ConversationId>>,
    failed: HashMap<ConversationId, Coverage>,
    failures_in_a_row: usize,
    paused_until: Option<Instant>,
    trouble: Option<Trouble>,
    stop: Stop,
}

impl Queue {
    /// Takes in that no process on this machine has a conversation open any more.
    pub fn closed(&self, id: ConversationId) {
        self.agenda.after_quiet(SETTLING, Job::Closed(id));
    }

    /// Takes in that this machine has stopped writing to a scope.
    pub fn quiet(&self, scope: Scope) {
        self.agenda.now(Job::Quiet(scope));
    }
}

impl State {
    fn fail(&mut self, now: Instant, row: (ConversationId, Coverage), trouble: Trouble) {
        self.failed.insert(row.0, row.1);
        self.paused_until = Some(now + PAUSES[self.failures_in_a_row.min(PAUSES.len() - 1)]);
        self.failures_in_a_row += 1;
        self.trouble = Some(trouble);
    }

    /// How long a job must be put off; `None` if it is to be dropped.
    fn delay(&self, now: Instant, job: Job) -> Option<Duration> {
        let has_given_up = job == Job::Older && self.failures_in_a_row >= PAUSES.len();
        (!has_given_up).then(|| self.paused_until.map_or(Duration::ZERO, |until| until - now))
    }
}

pub fn work(node: &Arc<Node>) {
    let queue = &node.summaries;
    // A conversation that is imported at the start is quiet too, and must wait as older ones do.
    let grace = config::summaries(&node.home).ok().filter(|it| it.written).map(|it| it.grace());
    let started = Instant::now();
    grace.into_iter().for_each(|grace| queue.agenda.within(grace, Job::Older));
    loop {
        let job = queue.agenda.next();
        match grace.and_then(|grace| grace.checked_sub(started.elapsed())) {
            Some(left) if matches!(job, Job::Quiet(_)) => queue.agenda.within(left, job),
            _ => _ = node.report("summary queue", "Summaries are not queued.", node.take_on(job)),
        }
    }
}

impl Node {
    /// The settings for written summaries, after changing them if new ones are given.
    pub fn summarising(&self, change: Option<SummarySettings>) -> Result<Summarising> {
        if let Some(settings) = change {
            self.check_author(&settings)?;
            config::set_summaries(&self.home, &settings)?;
            std::mem::take(&mut *self.summaries.state.lock()).stop.stop();
            self.warn(WARNING, None);
            self.summaries.agenda.now(Job::Older);
        }
        let config::Summaries { written, agent, model, .. } = config::summaries(&self.home)?;
        Ok(Summarising {
            settings: SummarySettings { written, agent, model },
            waiting: self.unsummarised()?.len() as u32,
            trouble: self.summaries.state.lock().trouble.clone(),
        })
    }

    /// The author that the settings name, else the conversation's own.
    pub(super) fn summary_author(&self, row: &Row) -> Result<Author> {
        let config::Summaries { agent, model, .. } = config::summaries(&self.home)?;
        agent.map_or_else(|| self.default_author(row), |agent| Ok(Author::new(agent, model)))
    }

    fn check_author(
        &self,
        SummarySettings { written, agent, model }: &SummarySettings,
    ) -> Result<()> {
        match agent {
            Some(agent) if *written => _ = self.instances.named(agent)?.agent.program()?,
            None if *written && model.is_some() => {
                let refusal = Failure::new("A model for summaries needs an agent to go with it.");
                return Err(refusal.hint("Name one with --harness.").into());
            }
            _ => {}
        }
        Ok(())
    }

    fn take_on(&self, job: Job) -> Result<()> {
        let queue = &self.summaries;
        let stop = queue.state.lock().stop.clone();
        if !config::summaries(&self.home)?.written {
            return Ok(());
        }
        match queue.state.lock().delay(Instant::now(), job) {
            Some(Duration::ZERO) => {}
            Some(delay) => {
                queue.agenda.within(delay, job);
                return Ok(());
            }
            None => return Ok(()),
        }
        let Some(row) = self.next_row(job)?.filter(|row| self.wants_summary(row)) else {
            return Ok(());
        };
        let (id, covers) = (row.id, coverage(&row));
        if queue.state.lock().failed.get(&id) == Some(&covers) {
            return Ok(());
        }
        let author = Author { stop: stop.clone(), ..self.summary_author(&row)? };
        // Nobody has asked for this one, so it costs one small call however long the conversation is.
        let outcome = self.store_summary(&Named { row, version: None }, &author, Extent::Cut);
        let mut state = queue.state.lock();
        if stop.is_stopped() {
            return Ok(());
        }
        match outcome {
            Ok(()) => {
                if std::mem::take(&mut state.failures_in_a_row) >= PAUSES.len() {
                    queue.agenda.within(GAP, Job::Older);
                }
                state.trouble = None;
            }
            Err(error) => state.fail(Instant::now(), (id, covers), error.into()),
        }
        let trouble = state.trouble.as_ref().map(|trouble| &trouble.message);
        self.warn(WARNING, trouble.map(|it| format!("A summary could not be written. {it}")));
        if job == Job::Older {
            queue.agenda.after_quiet(GAP, job);
        }
        Ok(())
    }

    /// The conversation that a job is about.
    fn next_row(&self, job: Job) -> Result<Option<Row>> {
        let queue = &self.summaries;
        let id = match job {
            Job::Closed(id) => Some(id),
            Job::Quiet(scope) => {
                let rows = self.index.read(|view| view.in_scope(scope))?;
                rows.iter().for_each(|row| queue.agenda.now(Job::Closed(row.id)));
                None
            }
            Job::Older => {
                let listed = queue.state.lock().older.take();
                let mut older = listed.map_or_else(|| self.unsummarised(), Ok)?;
                let next = older.pop();
                next.into_iter().for_each(|_| queue.agenda.now(job));
                queue.state.lock().older = next.map(|_| older);
                next
            }
        };
        id.map_or(Ok(None), |id| Ok(self.index.read(|view| view.conversation(id))?))
    }

    /// The conversations that want a summary, the newest last.
    fn unsummarised(&self) -> Result<Vec<ConversationId>> {
        let own = Selection { machines: Some(vec![self.vault.machine()]), ..Selection::default() };
        let (rows, _) = self.index.read(|view| view.list(&own, 0, u32::MAX))?;
        Ok(rows.iter().rev().filter(|row| self.wants_summary(row)).map(|row| row.id).collect())
    }

    fn wants_summary(&self, row: &Row) -> bool {
        self.owns(row)
            && row.turns > 0
            && fresh_opening(row).is_none()
            && self.presence.holder(row.id).is_none()
            && !self.presence.running().contains(&row.id)
    }
}

#[cfg(test)]
mod tests {
    use pan_model::api::Cause;

    use super::*;

    #[test]
    fn failures_pause_the_queue_for_longer_each_time_and_then_end_the_older_work() {
        let (mut state, mut now) = (State::default(), Instant::now());
        let id = ConversationId::root([1; 16]);
        let mut delays = vec![state.delay(now, Job::Older)];
        for turns in 0..4 {
            let covers = Coverage { turns, answer: None };
            state.fail(now, (id, covers), Trouble::new(Cause::RateLimited, "No."));
            delays.push(state.delay(now, Job::Older));
            assert!(state.delay(now, Job::Closed(id)) >= Some(PAUSES[0]));
            now += PAUSES[2];
            assert_eq!(state.delay(now, Job::Closed(id)), Some(Duration::ZERO));
        }
        assert_eq!(delays, [Some(Duration::ZERO), Some(PAUSES[0]), Some(PAUSES[1]), None, None]);
    }
}
