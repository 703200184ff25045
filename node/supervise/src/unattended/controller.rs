//! A conversation's one run mode: what it says next, and when it gives up.
//!
//! It is asked for a message only while no turn runs and none of the user's waits. What it has
//! given it never gives again, however that turn ends.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use pan_model::api::{Failure, Message, Run, RunChange, RunMode, RunStatus, Sender, USUAL_TURNS};
use pan_model::{Content, Kind};

use super::words::{self, Verdict};

/// How many turns in a row may bring nothing new.
const MAX_STALLS: u32 = 3;

#[derive(Default)]
pub struct Controller {
    run: Option<Run>,
    /// What Nudge says next.
    nudge: Option<Message>,
    turn: Turn,
    /// Digests of all that the run's turns have done.
    seen: HashSet<u64>,
    stalls: u32,
}

/// What began a turn.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Began {
    Run,
    Review,
    /// A review whose run has been changed since.
    StaleReview,
    User,
    Compaction,
    #[default]
    Other,
}

#[derive(Default)]
struct Turn {
    began: Began,
    has_progress: bool,
    verdict: Option<Verdict>,
    blocker: Option<String>,
}

impl Controller {
    /// Takes up a stored run, which waits for the user.
    pub fn new(stored: Option<Run>) -> Self {
        Self { run: stored.map(Run::at_rest), ..Self::default() }
    }

    pub fn run(&self) -> Option<&Run> {
        self.run.as_ref()
    }

    /// Whether it has a message for the agent.
    pub fn is_due(&self) -> bool {
        self.run().is_some_and(|run| run.is_active() && run.status != RunStatus::Waiting)
    }

    /// Whether the turn is one that nobody is to see.
    pub fn is_in_review(&self) -> bool {
        matches!(self.turn.began, Began::Review | Began::StaleReview)
    }

    pub fn change(&mut self, change: RunChange) -> Result<(), Failure> {
        let status = self.run().map(|run| run.status);
        match (change, status) {
            (RunChange::Start { mode, prompt, limit }, _) => {
                let is_bare = mode == RunMode::Nudge && prompt.is_empty();
                let status = if is_bare { RunStatus::Waiting } else { RunStatus::Running };
                let (limit, tasks) = (limit.unwrap_or(USUAL_TURNS), Vec::new());
                let first = Message { text: prompt.clone(), ..Message::default() };
                self.replace(Some(Run {
                    mode,
                    prompt,
                    status,
                    note: None,
                    turns: 0,
                    limit,
                    tasks,
                }));
                self.nudge = (mode == RunMode::Nudge && !is_bare).then_some(first);
            }
            (RunChange::Manual, _) => self.replace(None),
            (_, None) => {
                return Err(Failure::new("The conversation is in Manual, so it has no run.")
                    .hint("Start a nudge, a mission or a loop."));
            }
            (RunChange::Resume, Some(RunStatus::Done)) => {
                return Err(Failure::new("The run is done.").hint("Start another."));
            }
            (RunChange::Resume, Some(RunStatus::Paused)) => self.resume(),
            (RunChange::Resume, _) | (_, Some(RunStatus::Done)) => {}
            (RunChange::Pause, _) => self.pause("You paused it."),
            (RunChange::Complete, _) => _ = self.rest(RunStatus::Done, "You marked it as done."),
        }
        Ok(())
    }

    /// Begins no more turns until the user says so.
    pub fn pause(&mut self, why: &str) {
        if self.run().is_some_and(Run::is_active) {
            self.rest(RunStatus::Paused, why);
        }
    }

    /// The message that is due, and what the agent is told with it. Its turn begins.
    pub fn take(&mut self) -> Option<(Message, Option<String>)> {
        let run = self.run.as_mut()?;
        let said = |text: &str, sender| Message::sent_by(sender, text);
        let (message, told) = match run.mode {
            RunMode::Nudge => {
                (self.nudge.take().unwrap_or_else(|| said(words::REVIEW, Sender::Review)), None)
            }
            RunMode::Mission => {
                let is_first = run.turns == 0 && run.tasks.is_empty();
                let text = if is_first { &run.prompt } else { words::GO_ON };
                (said(text, Sender::Run), Some(words::briefing(&run.prompt, &run.tasks)))
            }
            RunMode::Loop => (said(&run.prompt, Sender::Run), None),
        };
        let began = match message.sender {
            Some(Sender::Review) => Began::Review,
            Some(_) => Began::Run,
            None => Began::User,
        };
        run.turns = run.turns.saturating_add(u32::from(began == Began::Run));
        self.begin(began);
        Some((message, told))
    }

    /// Takes the beginning of a turn.
    pub fn begin(&mut self, began: Began) {
        self.turn = Turn { began, ..Turn::default() };
        let is_nudge = |run: &&mut Run| run.mode == RunMode::Nudge && run.is_active();
        if let Some(run) = self.run.as_mut().filter(is_nudge).filter(|_| began == Began::User) {
            // The limit is on how far the agent goes alone.
            (run.turns, run.status, run.note) = (0, RunStatus::Running, None);
            self.stalls = 0;
        }
    }

    /// Takes something that the agent did or said in the turn.
    pub fn observe(&mut self, item: &Content) {
        let Some(run) = self.run.as_mut().filter(|run| run.status != RunStatus::Done) else {
            return;
        };
        let mut is_new = |done: &dyn Fn(&mut DefaultHasher)| {
            let mut digest = DefaultHasher::new();
            done(&mut digest);
            self.seen.insert(digest.finish())
        };
        match (item.kind, run.mode) {
            (Kind::Tool | Kind::Result, _) | (Kind::Assistant, RunMode::Loop) => {
                self.turn.has_progress |= is_new(&|to| (&item.text, &item.detail).hash(to));
            }
            (Kind::Assistant, RunMode::Nudge) => {
                self.turn.verdict = words::verdict(&item.text).or(self.turn.verdict.take());
            }
            (Kind::Assistant, RunMode::Mission) if run.turns > 0 || !run.tasks.is_empty() => {
                self.turn.blocker = words::blocker(&item.text);
                if let Some(tasks) = words::tasks(&item.text) {
                    self.turn.has_progress |= is_new(&|to| tasks.hash(to));
                    run.tasks = tasks;
                }
            }
            _ => {}
        }
    }

    /// Takes the end of a turn that went well. If the run comes to rest by it, says why.
    pub fn ended(&mut self) -> Option<String> {
        let Turn { began, has_progress, verdict, blocker } = std::mem::take(&mut self.turn);
        let run = self.run.as_mut().filter(|run| run.status != RunStatus::Done)?;
        if !run.tasks.is_empty() && run.tasks.iter().all(|task| task.done) {
            return self.rest(RunStatus::Done, "Every task is finished.");
        }
        let is_spent = run.turns >= run.limit;
        if run.mode == RunMode::Loop && is_spent {
            return self.rest(RunStatus::Done, "The last turn has run.");
        }
        if !run.is_active() || matches!(began, Began::Compaction | Began::StaleReview) {
            return None;
        }
        if began == Began::Run {
            self.stalls = if has_progress { 0 } else { self.stalls + 1 };
        }
        let limit = format!("It reached its turn limit of {}.", run.limit);
        let why = match (run.mode, began, verdict, blocker) {
            (_, Began::Review, Some(Verdict::Done(why)), _) => {
                (run.status, run.note) =
                    (RunStatus::Waiting, Some(why).filter(|it| !it.is_empty()));
                return None;
            }
            (_, Began::Review, None, _) => "The review came to no decision.".into(),
            (_, _, _, Some(why)) => format!("The agent needs you: {why}"),
            (RunMode::Nudge, began, ..) if began != Began::Review => {
                // The user's first message still goes; a step that later words have overtaken does not.
                if self.nudge.as_ref().is_none_or(|next| next.sender.is_some()) {
                    (self.nudge, run.status, run.note) = (None, RunStatus::Reviewing, None);
                }
                return None;
            }
            _ if is_spent => limit,
            _ if self.stalls >= MAX_STALLS => {
                format!("{MAX_STALLS} turns in a row made no progress.")
            }
            (_, Began::Review, Some(Verdict::Continue(step)), _) => {
                let text = format!("Go on. {}", pan_agents::defused(&step));
                self.nudge = Some(Message::sent_by(Sender::Agent, text.trim()));
                run.status = RunStatus::Running;
                return None;
            }
            _ => return None,
        };
        self.rest(RunStatus::Paused, &why)
    }

    /// Takes the end of a turn that was cut short.
    pub fn cut_short(&mut self, why: &str) {
        self.turn = Turn::default();
        self.pause(why);
    }

    fn resume(&mut self) {
        let Some(run) = &mut self.run else { return };
        let is_spent = run.turns >= run.limit;
        (run.status, run.note, self.stalls) = (RunStatus::Running, None, 0);
        match run.mode {
            // A last turn that is still running ends the loop itself.
            RunMode::Loop if is_spent && self.turn.began != Began::Run => {
                self.rest(RunStatus::Done, "It has no turn left.");
            }
            RunMode::Loop => {}
            RunMode::Nudge | RunMode::Mission => {
                run.turns = if is_spent { 0 } else { run.turns };
                if run.mode == RunMode::Nudge && self.nudge.is_none() {
                    run.status = RunStatus::Reviewing;
                }
            }
        }
    }

    /// The turn that is under way is none of the new run's.
    fn replace(&mut self, run: Option<Run>) {
        let began = if self.is_in_review() { Began::StaleReview } else { Began::Other };
        *self = Self { run, turn: Turn { began, ..Turn::default() }, ..Self::default() };
    }

    fn rest(&mut self, status: RunStatus, why: &str) -> Option<String> {
        let run = self.run.as_mut()?;
        (run.status, run.note) = (status, Some(why.into()));
        let word = if status == RunStatus::Done { "done" } else { "paused" };
        Some(format!("{:?} {word}. {why}", run.mode))
    }
}
