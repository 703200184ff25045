//! What a supervised conversation needs of the node around it.

use std::sync::Arc;
use std::time::Duration;

use pan_agents::Agent;
use pan_agents::drive::{Command, Prompt, Runner, Start};
use pan_model::Content;
use pan_model::api::{
    Activity, Consent, Holder, Offer, Queued, Run, Setup, Shown, State, Trouble, Tuning, Usage,
    Verdict,
};
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use super::cards::Cards;
use super::queue::Queue;
use crate::Pty;

/// One conversation's node. Each call but [`Host::text`] may block, and none may wait for the conversation.
pub trait Host: Send + Sync + 'static {
    /// Prepares the conversation's folder, or gives what the user must be asked first. `progress`
    /// takes a line on what is going on, and closes when the work is given up.
    fn groundwork(
        &self,
        verdict: Option<&Verdict>,
        progress: &watch::Sender<String>,
    ) -> Result<Option<Consent>, Trouble>;

    /// Makes the native session ready for a process, unless another process has it.
    fn prepare(&self, setup: &Setup) -> Result<Prepared, Trouble>;

    /// Ties the native session to the conversation.
    fn opened(&self, session_id: &str) -> Result<(), Trouble>;

    /// Notes what the agent offers.
    fn offered(&self, setup: &Setup, offer: &Offer);

    /// Has the code's checkpoint taken. It waits only a moment for that.
    fn checkpoint(&self, edge: Edge);

    /// A message as the agent is to get it, with `told` added, unless another process has the session open.
    fn compose(&self, setup: &Setup, queued: &Queued, told: &[String]) -> Result<Prompt, Trouble>;

    /// The timeline's items since the last call. With `save`, all that the agent has written is taken in first.
    fn read(&self, save: bool) -> Vec<Content>;

    /// Stores what must outlast the node, durably.
    fn keep(&self, kept: &Kept) -> Result<(), Trouble>;

    /// Stores what the conversation runs with and has used.
    fn record(&self, setup: &Setup, usage: Option<Usage>);

    /// Stores the run mode, as a later node is to find it.
    fn record_run(&self, run: Option<Run>);

    /// Tells the clients how the conversation is.
    fn show(&self, now: Now, shown: Shown);

    /// Tells the clients that a draft grew.
    fn text(&self, draft: u32, text: &str);

    /// Tells the user that the conversation has come to a state; `Idle` means that its work is done.
    fn alert(&self, state: State, detail: &str);

    /// Puts a notice on the timeline.
    fn notice(&self, text: &str);

    /// Opens a terminal of the conversation's.
    fn open_terminal(&self, command: Command) -> Result<Pty, Trouble>;

    /// The tuning that the transcript ends with.
    fn last_tuning(&self, setup: &Setup) -> Tuning;

    /// How long an agent may be idle before it is stopped.
    fn patience(&self) -> Duration;
}

/// When a turn's checkpoint is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    /// The agent is about to get the prompt.
    Before,
    /// All of the turn has landed, and nobody has been told that it is over.
    After,
}

/// All that starting an agent takes.
pub struct Prepared {
    pub agent: Arc<dyn Agent>,
    pub start: Start,
    pub runner: Runner,
}

/// What a restart of the node keeps.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Kept {
    pub(super) queue: Queue,
    pub(super) cards: Cards,
    pub(super) in_turn: bool,
    #[serde(default)]
    pub(super) preparing: bool,
    pub(super) trouble: Option<Trouble>,
    /// What the agent is to be told with the next message.
    pub(super) told: Vec<String>,
    /// What it is to be told with its first message, ahead of all else.
    #[serde(default)]
    pub(super) opening: Option<String>,
}

impl Kept {
    /// Whether there is nothing to keep.
    pub fn is_empty(&self) -> bool {
        let Self { queue, cards, in_turn, preparing, trouble, told, opening } = self;
        queue.is_empty()
            && cards.is_empty()
            && !in_turn
            && !preparing
            && trouble.is_none()
            && told.is_empty()
            && opening.is_none()
    }
}

/// What a conversation's agent is doing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Now {
    /// Never `Unseen`, which the catalog decides.
    pub state: State,
    pub activity: Option<Activity>,
    pub trouble: Option<Trouble>,
    pub holder: Option<Holder>,
}

impl Now {
    /// No process has the conversation open.
    pub const STOPPED: Self =
        Self { state: State::Stopped, activity: None, trouble: None, holder: None };
}
