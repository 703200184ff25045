//! Every decision about one supervised conversation, with no I/O: things happen, and actions come out.
//!
//! At most one process has the session: the driven agent, or the terminal that it was handed over to.

use std::collections::VecDeque;

use pan_agents::drive::{Command, Order};
use pan_model::api::{
    Abilities, Activity, Cause, Holder, Mode, Offer, Queued, Run, Setup, Shown, State, Trouble,
    Usage, Verdict,
};
use pan_model::{Content, Harness, Kind};

use super::drafts::Drafts;
use super::grants::Grants;
use super::groundwork::Ground;
use super::running::OF_THE_RUN;
use super::tuner::Tuner;
use super::{Kept, Now};
use crate::unattended::Controller;

/// A conversation as it is taken up.
pub struct Origin {
    pub harness: Harness,
    pub abilities: Abilities,
    pub setup: Setup,
    /// The user has just picked the setup.
    pub is_new: bool,
    pub usage: Option<Usage>,
    pub kept: Kept,
    pub run: Option<Run>,
}

pub struct Machine {
    pub(super) harness: Harness,
    pub(super) abilities: Abilities,
    pub(super) kept: Kept,
    pub(super) tuner: Tuner,
    pub(super) controller: Controller,
    /// This turn's calls that defer a prompt.
    pub(super) deferrals: Vec<String>,
    /// How many messages in a row agents have put.
    pub(super) unasked: u32,
    pub(super) drafts: Drafts,
    pub(super) grants: Grants,
    /// An approval was answered in a shared terminal, and the agent may have kept that for the session.
    pub(super) has_own_grants: bool,
    pub(super) ground: Ground,
    pub(super) process: Process,
    pub(super) turn: Option<Turn>,
    pub(super) terminal: Terminal,
    /// The agent is to run although no message waits.
    pub(super) is_wanted: bool,
    pub(super) offer: Offer,
    /// Its shared terminal has gone to another session.
    pub(super) has_strayed: bool,
    pub(super) session_id: Option<String>,
    pub(super) attach: Option<Command>,
    /// The agent's process no longer has the conversation as it is, and must not take a message.
    pub(super) is_stale: bool,
    /// What earlier processes used.
    pub(super) used_before: Usage,
    pub(super) usage: Option<Usage>,
    pub(super) note: Option<String>,
    pub(super) is_compacting: bool,
    pub(super) background: u32,
    pub(super) actions: VecDeque<Action>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Process {
    None,
    Starting,
    Ready,
    Tuning,
    Ending,
    /// The agent's own CLI has the session, and is in this state.
    Handed(State),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Turn {
    Ordered,
    Begun,
    Stopping,
}

/// The terminal with the agent's own CLI.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Terminal {
    None,
    Wanted,
    Open,
    /// Open, and gone to another session.
    Moved,
    Closing {
        reopen: bool,
    },
}

/// What the conversation waits for, which has a time limit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wait {
    Start,
    Tuning,
    Turn,
    Stop,
    End,
    Attach,
    Message,
}

/// Something to do, after what is kept has been stored.
#[derive(Debug, PartialEq)]
pub enum Action {
    /// Begins the groundwork, or goes on with it.
    Prepare(Option<Verdict>),
    Abandon,
    Start,
    Bind(String),
    Offered,
    Deliver {
        queued: Queued,
        steer: bool,
        told: Vec<String>,
    },
    Order(Order),
    /// Has the agent end in good order.
    Finish,
    Kill,
    /// Opens the terminal with this command, or else hands the session over.
    OpenTerminal(Option<Command>),
    RefuseTerminal(Trouble),
    CloseTerminal,
    ReadTuning,
    Alert(State, String),
    Notice(String),
}

impl Machine {
    /// Takes up a conversation, with no process.
    pub fn new(origin: Origin) -> Self {
        let Origin { harness, abilities, setup, is_new, usage, kept, run } = origin;
        Self {
            harness,
            abilities,
            kept,
            tuner: Tuner::new(setup, is_new),
            controller: Controller::new(run),
            deferrals: Vec::new(),
            unasked: 0,
            drafts: Drafts::default(),
            grants: Grants::default(),
            has_own_grants: false,
            ground: Ground::Ready,
            process: Process::None,
            turn: None,
            terminal: Terminal::None,
            is_wanted: false,
            offer: Offer::default(),
            has_strayed: false,
            session_id: None,
            attach: None,
            is_stale: false,
            used_before: usage.unwrap_or_default(),
            usage,
            note: None,
            is_compacting: false,
            background: 0,
            actions: VecDeque::new(),
        }
    }

    /// Settles what an earlier node left, once the transcript's last items have landed. Nothing is sent.
    pub fn recover(&mut self) {
        self.recall(None);
        self.kept.queue.hold();
        self.kept.cards.orphan();
        if std::mem::take(&mut self.kept.preparing) {
            let message = "The conversation is not ready: pan stopped while it was being prepared.";
            let trouble = Trouble::new(Cause::Interrupted, message);
            self.kept.trouble = Some(trouble.hint("Send the held message, or another, to go on."));
        }
        if std::mem::take(&mut self.kept.in_turn) {
            let message = "The turn was interrupted: pan stopped while it ran.";
            self.actions.push_back(Action::Notice(message.into()));
            let trouble =
                Trouble::new(Cause::Interrupted, message).hint("Send a message to go on.");
            self.kept.trouble = self.kept.cards.is_empty().then_some(trouble);
        }
    }

    /// The next thing to do.
    pub fn next(&mut self) -> Option<Action> {
        if self.actions.is_empty() {
            self.advance();
        }
        (self.kept.in_turn, self.kept.preparing) = (self.turn.is_some(), self.is_preparing());
        self.actions.pop_front()
    }

    pub fn wait(&self) -> Option<Wait> {
        match (self.process, self.turn) {
            (Process::Starting, _) => Some(Wait::Start),
            (Process::Ending, _) => Some(Wait::End),
            (Process::Tuning, _) => Some(Wait::Tuning),
            (_, Some(Turn::Ordered)) => Some(Wait::Turn),
            (_, Some(Turn::Stopping)) => Some(Wait::Stop),
            (Process::Ready, _) if self.terminal == Terminal::Wanted => Some(Wait::Attach),
            (Process::Ready, None) if self.is_quiet() && self.terminal == Terminal::None => {
                Some(Wait::Message)
            }
            _ => None,
        }
    }

    pub fn timed_out(&mut self, wait: Wait) {
        let hung =
            |what| Trouble::new(Cause::Crashed, format!("{} {what}, and was ended.", self.harness));
        match wait {
            Wait::Message => return self.finish(),
            Wait::Attach => {
                let message = format!(
                    "{}'s terminal can join only once there has been a turn.",
                    self.harness
                );
                return self.refuse_terminal(
                    Trouble::new(Cause::Other, message).hint("Send a message first."),
                );
            }
            Wait::Start => self.fail(hung("did not start")),
            Wait::Tuning | Wait::Turn => self.fail(hung("did not answer")),
            Wait::Stop => self.actions.push_back(Action::Notice(hung("did not stop").message)),
            Wait::End => {}
        }
        self.kill();
    }

    pub fn shown(&self) -> Shown {
        Shown {
            drafts: self.drafts.all().filter(|it| !self.is_hidden(&it.content)).cloned().collect(),
            cards: self.kept.cards.all().cloned().collect(),
            queue: self.kept.queue.waiting().to_vec(),
            setup: self.tuner.shown(),
            usage: self.usage,
            note: self.note.clone(),
            background: self.background,
            run: self.controller.run().cloned(),
        }
    }

    pub(super) fn now(&self) -> Now {
        let is_due = self.due().is_some();
        let is_starting =
            self.process == Process::Starting || self.is_wanted || self.is_preparing();
        let (at_rest, holder) = match self.process {
            Process::None => (State::Stopped, None),
            Process::Handed(state) => (state, Some(Holder::Terminal)),
            _ => (State::Idle, Some(Holder::Pan)),
        };
        let states = [
            self.kept.cards.state(),
            (self.turn.is_some() || is_due || is_starting).then_some(State::Running),
            self.kept.trouble.as_ref().map(|_| State::Error),
        ];
        let state = states.into_iter().flatten().fold(at_rest, State::max);
        let activity = match self.turn {
            Some(Turn::Stopping) => Some(Activity::Stopping),
            Some(_) => self.is_compacting.then_some(Activity::Compacting),
            None if self.is_terminal_in_turn() || self.ground == Ground::Asking => None,
            None if self.ground == Ground::Preparing => Some(Activity::Preparing),
            None => (is_starting || is_due).then_some(Activity::Starting),
        };
        Now {
            state,
            activity,
            trouble: self.kept.trouble.clone().filter(|_| state == State::Error),
            holder,
        }
    }

    /// The message that may begin a turn. The user's go before the run's.
    pub(super) fn due(&self) -> Option<u32> {
        let queued = self.kept.queue.due().map(|queued| queued.key);
        queued
            .or(self.controller.is_due().then_some(OF_THE_RUN))
            .filter(|_| self.kept.cards.is_empty())
    }

    pub(super) fn deliver(&mut self, key: u32, steer: bool) {
        let opening = self.kept.opening.take();
        self.kept.told.splice(..0, opening.clone());
        let taken = self.take_message(key, steer);
        // A command is told nothing, so the opening waits for the next message.
        self.kept.opening = opening.filter(|it| self.kept.told.first() == Some(it));
        self.kept.told.drain(..usize::from(self.kept.opening.is_some()));
        let Some((queued, told)) = taken else { return };
        let text = queued.message.text.trim();
        if !steer {
            self.turn = Some(Turn::Ordered);
        }
        if compaction(text).is_none() {
            let attachments =
                queued.message.attachments.iter().map(|file| file.name.clone()).collect();
            let content = Content {
                attachments,
                steering: steer,
                sender: queued.message.sender,
                ..Content::new(Kind::User, text)
            };
            self.drafts.put(draft_of(key), content);
        }
        self.actions.push_back(Action::Deliver { queued, steer, told });
    }

    /// Holds one sent message, or all, that the agent never read.
    pub(super) fn recall(&mut self, key: Option<u32>) {
        self.kept.queue.recall(key, &mut self.kept.told);
    }

    /// Stops the queue, and shows why.
    pub(super) fn fail(&mut self, trouble: Trouble) {
        self.kept.queue.hold();
        self.controller.pause(&trouble.message);
        self.is_wanted = false;
        if self.terminal == Terminal::Wanted {
            self.refuse_terminal(trouble.clone());
        }
        if self.kept.trouble.is_none() {
            self.actions.push_back(Action::Alert(State::Error, trouble.message.clone()));
        }
        self.kept.trouble = Some(trouble);
    }

    pub(super) fn finish(&mut self) {
        if matches!(self.process, Process::Starting | Process::Ready | Process::Tuning) {
            self.process = Process::Ending;
            self.actions.push_back(Action::Finish);
        }
    }

    pub(super) fn kill(&mut self) {
        self.process = Process::Ending;
        self.actions.push_back(Action::Kill);
    }

    pub(super) fn close_terminal(&mut self, reopen: bool) {
        if matches!(self.terminal, Terminal::Open | Terminal::Moved) {
            self.terminal = Terminal::Closing { reopen };
            self.actions.push_back(Action::CloseTerminal);
        }
    }

    pub(super) fn refuse_terminal(&mut self, trouble: Trouble) {
        self.terminal = Terminal::None;
        self.actions.push_back(Action::RefuseTerminal(trouble));
    }

    pub(super) fn is_terminal_in_turn(&self) -> bool {
        matches!(self.process, Process::Handed(state) if state >= State::Running)
    }

    /// Whether ending the process would cut nothing short.
    pub(super) fn is_quiet(&self) -> bool {
        self.turn.is_none() && self.background == 0
    }

    /// What an agent has allowed by itself ends only with its process.
    fn needs_restart(&self) -> bool {
        self.tuner.needs_restart()
            || self.has_own_grants && self.tuner.wanted().mode.value == Mode::Plan
    }

    fn advance(&mut self) {
        let (due, wants_terminal) = (self.due(), self.terminal == Terminal::Wanted);
        let is_needed = due.is_some() || self.is_wanted || wants_terminal;
        let wants_hand_over = wants_terminal && !self.abilities.shared_terminal;
        match self.process {
            Process::None if self.ground == Ground::Unprepared && is_needed => self.prepare(None),
            Process::None if self.ground != Ground::Ready => {}
            Process::None if wants_hand_over && due.is_none() => {
                (self.process, self.terminal, self.is_wanted) =
                    (Process::Handed(State::Idle), Terminal::Open, false);
                self.actions.push_back(Action::OpenTerminal(None));
            }
            Process::None if is_needed => {
                (self.process, self.is_wanted, self.note) = (Process::Starting, false, None);
                self.tuner.starting();
                self.actions.push_back(Action::Start);
            }
            Process::Handed(State::Idle | State::Error) if due.is_some() || self.is_wanted => {
                self.close_terminal(false)
            }
            Process::Ready if wants_terminal && self.attach.is_some() => {
                self.terminal = Terminal::Open;
                self.actions.push_back(Action::OpenTerminal(self.attach.clone()));
            }
            Process::Ready if self.turn.is_some() => {}
            Process::Ready if self.is_stale || self.needs_restart() && due.is_some() => {
                self.finish()
            }
            Process::Ready => match (self.tuner.ask(), due) {
                (Some(tuning), _) => {
                    self.process = Process::Tuning;
                    self.actions.push_back(Action::Order(Order::Tune(tuning)));
                }
                (None, Some(key)) => self.deliver(key, false),
                (None, None) if wants_hand_over => self.finish(),
                (None, None) => {}
            },
            _ => {}
        }
    }
}

/// The name of a sent message's draft, which no driver's can be.
pub fn draft_of(key: u32) -> String {
    format!("\0{key}")
}

/// What a `/compact` command says to keep.
pub fn compaction(text: &str) -> Option<&str> {
    let rest = text.trim().strip_prefix("/compact")?;
    (rest.is_empty() || rest.starts_with(char::is_whitespace)).then(|| rest.trim())
}
