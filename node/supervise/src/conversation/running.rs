//! Where a conversation's turns meet its run mode, and what its agent may ask for later.

use pan_model::api::{Failure, Queued, RunChange, Sender};
use pan_model::{Content, Kind};

use super::machine::{Action, Machine, compaction};
use crate::unattended::Began;

/// The key of a run's message. It is never in the queue, so it is never held and sent again.
pub const OF_THE_RUN: u32 = 0;
/// How many turns in a row agents may begin, outside a run, before a resume waits for the user.
const MAX_UNASKED: u32 = 20;
/// The words of the command by which an agent defers a prompt, as [`letters`] gives them.
const DEFER: &str = "convdefer";

impl Machine {
    pub fn change_run(&mut self, change: RunChange) -> Result<(), Failure> {
        let is_go = matches!(change, RunChange::Start { .. } | RunChange::Resume);
        self.controller.change(change)?;
        if is_go && self.controller.is_due() {
            self.kept.trouble = None;
            self.kept.cards.close_others();
        }
        Ok(())
    }

    /// Whether the agent has gone on by itself for long enough.
    pub fn is_overdrawn(&self) -> bool {
        self.unasked >= MAX_UNASKED
    }

    /// Whether a call of this very turn defers this prompt, which no other process can pretend.
    pub fn is_deferring(&self, prompt: &str) -> bool {
        let prompt = letters(prompt);
        self.turn.is_some() && self.deferrals.iter().any(|script| script.contains(&prompt))
    }

    /// The message with a key, marked as given, and what the agent is told with it.
    pub(super) fn take_message(&mut self, key: u32, steer: bool) -> Option<(Queued, Vec<String>)> {
        if !steer {
            self.deferrals.clear();
        }
        if key == OF_THE_RUN {
            let (message, briefing) = self.controller.take()?;
            let is_plain = !self.controller.is_in_review() && !message.text.starts_with('/');
            let mut told = if is_plain { std::mem::take(&mut self.kept.told) } else { Vec::new() };
            told.extend(briefing);
            return Some((Queued { key, message, held: false }, told));
        }
        let (queued, told) = self.kept.queue.send(key, steer, &mut self.kept.told)?;
        let is_agents = queued.message.sender == Some(Sender::Agent);
        self.unasked = if is_agents { self.unasked.saturating_add(1) } else { 0 };
        if !steer {
            self.controller.begin(match compaction(&queued.message.text) {
                Some(_) => Began::Compaction,
                None if is_agents => Began::Other,
                None => Began::User,
            });
        }
        Some((queued, told))
    }

    /// Notes a call that may defer a prompt.
    pub(super) fn note_call(&mut self, item: &Content) {
        let script = item.detail.as_ref().unwrap_or(&item.text);
        if item.kind == Kind::Tool && script.contains("defer") {
            self.deferrals.extend(Some(letters(script)).filter(|script| script.contains(DEFER)));
        }
    }

    /// Lets the run judge a turn that went well, and says why if it comes to rest.
    pub(super) fn judge_turn(&mut self) -> Option<String> {
        // A review's reply is on no timeline, so it never lands.
        for draft in self.drafts.all().filter(|draft| draft.content.kind == Kind::Assistant) {
            self.controller.observe(&draft.content);
        }
        let outcome = self.controller.ended();
        self.actions.extend(outcome.clone().map(Action::Notice));
        outcome
    }

    /// Whether an item is kept from the user, as the timeline keeps it.
    pub(super) fn is_hidden(&self, item: &Content) -> bool {
        self.controller.is_in_review()
            && matches!(item.kind, Kind::User | Kind::Assistant | Kind::Reasoning)
    }
}

/// A text without its spaces and punctuation, which a shell's quoting changes.
fn letters(text: &str) -> String {
    text.chars().filter(|character| character.is_alphanumeric()).collect()
}
