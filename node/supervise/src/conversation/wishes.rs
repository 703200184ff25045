//! What the user asks of a supervised conversation.

use pan_agents::drive::Order;
use pan_model::api::{
    Answer, Ask, Cause, ContextChange, Delivery, Failure, Message, Mode, Sender, Sent, Trouble,
    Tuning,
};

use super::cards::Reply;
use super::groundwork::Ground;
use super::machine::{Action, Machine, Process, Terminal, Turn, compaction};

/// How many commands that the user ran are told with one message; earlier ones are dropped.
const MAX_TOLD: usize = 20;

impl Machine {
    pub fn send(&mut self, message: Message, steer: bool) -> Result<Sent, Failure> {
        let is_in_turn = self.turn.is_some() || self.is_terminal_in_turn();
        // Only the user can move on from a question or a plan.
        let is_users = matches!(message.sender, None | Some(Sender::Pan));
        let is_behind = is_in_turn
            || self.kept.queue.due().is_some()
            || !is_users && !self.kept.cards.is_empty();
        let obstacle = match self.process {
            _ if !steer || !is_behind => None,
            _ if !self.abilities.steer => Some(format!("{} cannot be steered", self.harness)),
            _ if compaction(&message.text).is_some() => Some("A turn cannot be compacted".into()),
            Process::Handed(_) if is_in_turn => {
                Some("The turn runs in the agent's terminal".into())
            }
            Process::Ready
                if self.turn.is_some_and(|turn| turn != Turn::Stopping)
                    && !self.is_compacting
                    && !self.controller.is_in_review() =>
            {
                None
            }
            _ => Some("The agent is not in a turn that it can join".into()),
        };
        self.kept.queue.check_room()?;
        let key = self.kept.queue.add(message, false);
        self.kept.trouble = None;
        self.note.take_if(|_| !is_behind);
        if is_users {
            self.kept.cards.close_others();
        }
        let delivery = match (is_behind, steer && obstacle.is_none()) {
            (false, _) => Delivery::Started,
            (true, false) => Delivery::Queued,
            (true, true) => {
                self.deliver(key, true);
                Delivery::Steered
            }
        };
        let notes = obstacle.map(|why| format!("{why}, so the message is queued."));
        Ok(Sent { delivery, notes: notes.into_iter().collect() })
    }

    pub fn release(&mut self, key: Option<u32>) -> Result<(), Failure> {
        self.kept.queue.release(key)?;
        if self.kept.queue.due().is_some() {
            self.kept.trouble = None;
            self.kept.cards.close_others();
        }
        Ok(())
    }

    /// Ends the turn, holds the queue and pauses the run.
    pub fn stop(&mut self) -> Result<(), Failure> {
        self.controller.pause("You stopped it.");
        self.kept.queue.hold();
        self.stop_preparing();
        self.kept.cards.close_awaited();
        self.kept.cards.close_others();
        if self.is_terminal_in_turn() {
            return Err(Failure::new("The turn runs in the agent's own terminal.")
                .hint("Press Esc there, or close it."));
        }
        if self.process == Process::Ready && self.turn.is_some_and(|turn| turn != Turn::Stopping) {
            self.turn = Some(Turn::Stopping);
            self.actions.push_back(Action::Order(Order::Interrupt));
        } else if self.process == Process::Ready && self.turn.is_none() && self.background > 0 {
            self.actions.push_back(Action::Order(Order::Interrupt));
        }
        Ok(())
    }

    /// Ends the turn, the process and the terminal.
    pub fn close(&mut self) {
        if self.terminal == Terminal::Wanted {
            self.refuse_terminal(Trouble::new(Cause::Other, "The conversation was closed."));
        }
        self.close_terminal(false);
        // A turn in the terminal ends with it.
        let _ = self.stop();
        (self.kept.trouble, self.is_wanted, self.note) = (None, false, None);
        match self.process {
            Process::Starting => self.kill(),
            // It ends once the turn has, so that the transcript records the interruption.
            Process::Ready if self.turn.is_some() => self.is_stale = true,
            _ => self.finish(),
        }
    }

    /// Has the agent run, with or without a message.
    pub fn start(&mut self) {
        self.kept.trouble = None;
        self.is_wanted =
            matches!(self.process, Process::None | Process::Ending | Process::Handed(_))
                || self.is_stale;
    }

    /// Ends the process and the terminal if that cuts nothing short, and says whether it did.
    pub fn step_aside(&mut self) -> bool {
        let is_idle =
            self.turn.is_none() && self.now().activity.is_none() && !self.is_terminal_in_turn();
        if is_idle {
            self.close_terminal(false);
            self.finish();
        }
        is_idle
    }

    pub fn set(&mut self, agent: Option<String>, tuning: Tuning, context: ContextChange) {
        self.note = None;
        self.tuner.set(agent, tuning, context);
    }

    pub fn answer(&mut self, card: Option<u32>, mut answer: Answer) -> Result<(), Failure> {
        let (ask, like, reply) = self.kept.cards.answer(card, &answer)?;
        if let Ask::Consent(on) = ask {
            self.consent(on, &answer);
            return Ok(());
        }
        if answer == Answer::AllowSession {
            answer = Answer::Allow;
            self.grants.add(like);
        }
        if matches!((&ask, &answer), (Ask::Plan { .. }, Answer::Allow))
            && self.tuner.wanted().mode.value == Mode::Plan
        {
            let tuning = Tuning { mode: Some(Mode::Edits), ..Tuning::default() };
            self.set(None, tuning, ContextChange::default());
        }
        match reply {
            Reply::Order(card) => {
                self.actions.push_back(Action::Order(Order::Answer { card, answer }))
            }
            Reply::Message(text) => {
                self.kept.trouble = None;
                self.kept.queue.add(Message { text, ..Message::default() }, true);
            }
            Reply::Nowhere => {}
        }
        let covered = self.kept.cards.close_covered(&self.grants);
        self.allow(covered);
        Ok(())
    }

    /// Has the agent told something with the next message.
    pub fn tell(&mut self, text: String) {
        let told = &mut self.kept.told;
        told.drain(..told.len().saturating_sub(MAX_TOLD - 1));
        told.push(text);
    }

    /// Has the agent's own CLI opened on the conversation, and says whether it is open already.
    pub fn want_terminal(&mut self) -> Result<bool, Failure> {
        if self.ground != Ground::Ready && self.process == Process::None {
            return Err(Failure::new("The conversation's worktree or handoff is not ready yet.")
                .hint("Send a message, or restart the conversation, and answer what pan asks."));
        }
        let is_busy = !self.is_quiet() || self.due().is_some();
        if is_busy && !self.abilities.shared_terminal && self.terminal != Terminal::Open {
            let message = format!(
                "{} hands a conversation to its terminal only when it is idle.",
                self.harness
            );
            return Err(Failure::new(message).hint("Wait for its work to end, or stop it."));
        }
        match self.terminal {
            Terminal::Open if !self.has_strayed => return Ok(true),
            Terminal::Open | Terminal::Moved => self.close_terminal(true),
            Terminal::Closing { .. } => self.terminal = Terminal::Closing { reopen: true },
            Terminal::None | Terminal::Wanted => self.terminal = Terminal::Wanted,
        }
        Ok(false)
    }
}
