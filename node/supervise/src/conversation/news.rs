//! What the agent, its transcript and its terminal tell of a supervised conversation.

use pan_agents::drive::{Ending, Likeness, Order, Report};
use pan_model::api::{Answer, Ask, Cause, Mode, Source, State, Trouble, Usage};
use pan_model::{Content, Kind};

use super::cards::{gist, state_for};
use super::grants::Grants;
use super::machine::{Action, Machine, Process, Terminal, Turn, draft_of};
use crate::destructive::destroys;

const INTERRUPTED: &str = "The turn was interrupted.";

impl Machine {
    /// Takes a driver's report. Before `TurnEnded`, all of the turn has landed.
    pub fn report(&mut self, report: Report) {
        match report {
            Report::Offer(offer) => {
                self.offer = offer;
                self.actions.push_back(Action::Offered);
            }
            Report::Opened(id) => self.opened(id),
            Report::Tuned(tuning) => {
                if tuning.mode == Some(Mode::Plan) && tuning.mode != self.tuner.mode_in_force() {
                    self.grants = Grants::default();
                }
                let source = if self.terminal == Terminal::Open {
                    Source::Terminal
                } else {
                    Source::Default
                };
                if let Some(model) = self.tuner.confirm(tuning, &self.offer, source) {
                    let message = format!("{} has no model {model:?}.", self.harness);
                    self.note = None;
                    self.fail(
                        Trouble::new(Cause::Other, message)
                            .hint("`pan agents NAME` lists an agent's models."),
                    );
                }
                self.be_ready();
            }
            Report::Refused(why) => {
                self.tuner.refused(why.clone());
                // What waits was meant for other settings.
                self.kept.queue.hold();
                self.controller.pause(&why);
                self.note = Some(why);
                self.be_ready();
            }
            Report::Attachable(command) => self.attach = Some(command),
            Report::TurnStarted => {
                self.kept.queue.turn_began();
                if self.turn.is_none() {
                    self.kept.trouble = None;
                    self.kept.cards.close_others();
                }
                self.turn = self.turn.filter(|&turn| turn == Turn::Stopping).or(Some(Turn::Begun));
            }
            Report::Draft { key, content } => {
                self.note_call(&content);
                self.drafts.put(key, content);
            }
            Report::Text { key, text } => _ = self.drafts.add_text(&key, &text),
            Report::Card { key, mut ask, waits, effect, like } => {
                if let Ask::Approval { destructive, .. } = &mut ask {
                    *destructive = destroys(&effect).map(Into::into);
                }
                self.ask(ask, waits.then_some(key), like);
            }
            Report::Withdrawn(key) => {
                let ask = self.kept.cards.withdraw(&key);
                self.has_own_grants |=
                    matches!(ask, Some(Ask::Approval { .. })) && self.terminal == Terminal::Open;
            }
            Report::Usage(usage) => self.usage = Some(sum(self.used_before, usage)),
            Report::Compacting(is_compacting) => self.is_compacting = is_compacting,
            Report::Note(note) => self.note = note,
            Report::Background(count) => self.background = count,
            Report::Strayed => self.has_strayed = self.terminal == Terminal::Open,
            Report::Unread(key) => {
                self.recall(Some(key));
                self.drafts.remove(&draft_of(key));
            }
            Report::TurnEnded(ending) => self.turn_ended(ending),
        }
    }

    /// Takes the items that the transcript has gained.
    pub fn landed(&mut self, items: Vec<Content>) {
        for item in items {
            let is_typed = matches!(item.kind, Kind::User | Kind::Command);
            let is_foreign = is_typed && !self.kept.queue.landed(&item.text) && !self.kept.in_turn;
            if self.turn.is_some() {
                self.note_call(&item);
                self.controller.observe(&item);
                self.drafts.land(item);
            } else if is_foreign && item.kind == Kind::User && self.process != Process::Starting {
                // The user has gone on elsewhere, past whatever was pending here.
                self.kept.trouble = None;
                self.kept.cards.close_others();
                self.is_stale |= self.process == Process::Ready && !self.abilities.shared_terminal;
            }
        }
    }

    /// Takes a message back that could not be given to the agent.
    pub fn undelivered(&mut self, key: u32, was_steer: bool, trouble: Trouble) {
        self.report(Report::Unread(key));
        self.turn = self.turn.filter(|_| was_steer);
        if !was_steer {
            self.controller.cut_short(&trouble.message);
        }
        self.fail(trouble);
    }

    /// Takes the end of the agent's process, after all that it wrote has landed.
    pub fn ended(&mut self, trouble: Option<Trouble>) {
        let was_busy = self.turn.is_some()
            || self.due().is_some()
            || self.process != Process::Ready
            || self.terminal == Terminal::Wanted;
        let trouble = trouble
            .filter(|_| self.process != Process::Ending && self.turn != Some(Turn::Stopping));
        if self.turn.is_some() {
            self.controller.cut_short(trouble.as_ref().map_or(INTERRUPTED, |it| &it.message));
        }
        self.recall(None);
        self.kept.cards.orphan();
        self.drafts.clear();
        self.tuner.ended();
        (self.grants, self.has_own_grants, self.offer) = Default::default();
        self.used_before = self.usage.unwrap_or_default();
        (self.process, self.turn, self.attach, self.session_id) = (Process::None, None, None, None);
        (self.is_stale, self.is_compacting, self.background) = (false, false, 0);
        if self.terminal == Terminal::Open {
            self.close_terminal(false);
        }
        match trouble {
            Some(trouble) if was_busy => self.fail(trouble),
            // Nothing was lost, and the next message starts it again.
            Some(trouble) => self.note = Some(trouble.message),
            None => {}
        }
    }

    /// Takes what the terminal's agent is doing; `None` if it has left the conversation's session.
    pub fn terminal_state(&mut self, state: Option<State>) {
        match (self.terminal, self.process, state) {
            (Terminal::Open, Process::Handed(_), Some(state)) => {
                self.process = Process::Handed(state)
            }
            (Terminal::Open, Process::Handed(_), None) => {
                (self.terminal, self.process) = (Terminal::Moved, Process::None);
                self.actions.push_back(Action::ReadTuning);
            }
            (Terminal::Moved, Process::None, Some(state)) => {
                (self.terminal, self.process) = (Terminal::Open, Process::Handed(state));
            }
            // It came back to a session that the driven agent has, and two must not write.
            (Terminal::Moved, _, Some(_)) => self.close_terminal(false),
            _ => {}
        }
    }

    /// Takes the end of the terminal, or why it could not open.
    pub fn terminal_ended(&mut self, trouble: Option<Trouble>) {
        let reopen = self.terminal == Terminal::Closing { reopen: true };
        self.has_strayed = false;
        self.terminal = if reopen { Terminal::Wanted } else { Terminal::None };
        if matches!(self.process, Process::Handed(_)) {
            self.process = Process::None;
            self.actions.extend(trouble.is_none().then_some(Action::ReadTuning));
        }
        self.actions.extend(trouble.map(Action::RefuseTerminal));
    }

    fn opened(&mut self, id: String) {
        match &self.session_id {
            None => self.actions.push_back(Action::Bind(self.session_id.insert(id).clone())),
            Some(known) if *known == id => {}
            Some(_) => {
                self.is_stale = true;
                let text =
                    "The agent began another session. This conversation goes on with its own.";
                self.actions.push_back(Action::Notice(text.into()));
            }
        }
    }

    fn be_ready(&mut self) {
        if matches!(self.process, Process::Starting | Process::Tuning) {
            self.process = Process::Ready;
        }
    }

    pub(super) fn ask(&mut self, ask: Ask, awaited: Option<String>, like: Likeness) {
        if self.turn == Some(Turn::Stopping) {
            // An agent that waited on it could not stop.
            let deny = |card| Action::Order(Order::Answer { card, answer: Answer::Deny });
            return self.actions.extend(awaited.map(deny));
        }
        if self.grants.cover(&ask, &like) {
            return self.allow(awaited);
        }
        let alert = Action::Alert(state_for(&ask), gist(&ask));
        if self.kept.cards.add(ask, awaited, like) {
            self.actions.push_back(alert);
        } else if self.process != Process::Ending {
            let message = format!("{} was ended, since it would not stop asking.", self.harness);
            self.fail(Trouble::new(Cause::Crashed, message));
            self.kill();
        }
    }

    pub(super) fn allow(&mut self, cards: impl IntoIterator<Item = String>) {
        let allow = |card| Action::Order(Order::Answer { card, answer: Answer::Allow });
        self.actions.extend(cards.into_iter().map(allow));
    }

    fn turn_ended(&mut self, ending: Ending) {
        let Some(turn) = self.turn.take() else { return };
        // A subagent in the background may still wait on its card.
        if self.background == 0 {
            self.kept.cards.close_awaited();
        }
        let mut outcome = None;
        match &ending {
            Ending::Done => outcome = self.judge_turn(),
            Ending::Interrupted => self.controller.cut_short(INTERRUPTED),
            Ending::Failed(trouble) => self.controller.cut_short(&trouble.message),
        }
        self.drafts.clear();
        self.is_compacting = false;
        match ending {
            Ending::Done => {
                self.kept.queue.all_landed();
                if self.kept.cards.is_empty() && self.due().is_none() && turn != Turn::Stopping {
                    self.actions.push_back(Action::Alert(State::Idle, outcome.unwrap_or_default()));
                }
            }
            Ending::Interrupted => {
                self.recall(None);
                // Stopping held the queue already, and what was sent since is meant to go.
                if turn != Turn::Stopping {
                    self.kept.queue.hold();
                }
            }
            Ending::Failed(trouble) => {
                self.recall(None);
                self.note = None;
                // An agent reads its sign-in when it starts.
                self.is_stale |=
                    trouble.cause == Cause::NotSignedIn && self.terminal == Terminal::None;
                self.fail(trouble);
            }
        }
    }
}

fn sum(before: Usage, run: Usage) -> Usage {
    Usage {
        input: before.input.saturating_add(run.input),
        output: before.output.saturating_add(run.output),
        cost: before.cost.into_iter().chain(run.cost).reduce(|one, other| one + other),
        context: run.context,
        window: run.window.or(before.window),
    }
}
