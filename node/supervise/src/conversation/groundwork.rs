//! What must be done to a conversation's folder before an agent may run there, such as cutting a worktree.
//!
//! Messages wait in the queue meanwhile, and are held if it fails.

use pan_model::api::{Answer, Ask, Consent, Trouble, Verdict};

use super::machine::{Action, Machine};

/// The name of the card, which no driver's can be.
const CARD: &str = "\0groundwork";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ground {
    Ready,
    /// There is work to do once an agent is wanted.
    Unprepared,
    Preparing,
    Asking,
}

impl Machine {
    /// Has the folder prepared before the agent next starts.
    pub fn expect_groundwork(&mut self) {
        if self.ground == Ground::Ready {
            self.ground = Ground::Unprepared;
        }
    }

    /// Takes the end of the work: done, waiting on the user, or failed.
    pub fn prepared(&mut self, outcome: Result<Option<Consent>, Trouble>) {
        self.note = None;
        match outcome {
            Ok(None) => self.ground = Ground::Ready,
            Ok(Some(consent)) => {
                self.ground = Ground::Asking;
                self.ask(Ask::Consent(consent), Some(CARD.into()), Default::default());
            }
            Err(trouble) => {
                self.ground = Ground::Unprepared;
                self.fail(trouble);
            }
        }
    }

    pub(super) fn prepare(&mut self, verdict: Option<Verdict>) {
        self.ground = Ground::Preparing;
        self.actions.push_back(Action::Prepare(verdict));
    }

    pub(super) fn consent(&mut self, on: Consent, answer: &Answer) {
        self.prepare(Some(Verdict { on, allowed: *answer != Answer::Deny }));
    }

    /// Gives the work up until an agent is wanted again.
    pub(super) fn stop_preparing(&mut self) {
        if self.is_preparing() {
            (self.ground, self.is_wanted, self.note) = (Ground::Unprepared, false, None);
            self.actions.push_back(Action::Abandon);
        }
    }

    pub(super) fn is_preparing(&self) -> bool {
        matches!(self.ground, Ground::Preparing | Ground::Asking)
    }
}
