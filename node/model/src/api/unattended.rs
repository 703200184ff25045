//! Turns that begin while the user is away: run modes and deferred resumes.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// The most characters in the prompt of a run or of a deferred resume.
pub const MAX_STANDING_PROMPT: usize = 10_000;
/// The highest turn limit of a run.
pub const MAX_TURNS: u32 = 1000;
/// The turn limit of a run that is given none.
pub const USUAL_TURNS: u32 = 20;

/// Who put a message that the user did not just type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Sender {
    Agent,
    /// A run mode.
    Run,
    /// A resume that the user deferred.
    Resume,
    /// pan, in its own words, to carry out a handoff or a move.
    Pan,
    /// Nudge, asking whether to go on. No timeline shows it.
    Review,
}

/// The ways in which turns follow each other unasked. A conversation with none is in Manual.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum RunMode {
    /// After each turn a hidden one decides whether to go on.
    Nudge,
    /// Turns go on until the agent's task list is done.
    Mission,
    /// One prompt, a number of times.
    Loop,
}

/// A conversation's run mode, and how far it has come.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Run {
    pub mode: RunMode,
    /// The goal, the prompt to repeat, or Nudge's first message, which may be empty.
    pub prompt: String,
    pub status: RunStatus,
    /// Why it is paused, or how it ended, in a sentence.
    pub note: Option<String>,
    /// How many turns it has begun. Reviews and the user's own messages do not count.
    pub turns: u32,
    pub limit: u32,
    pub tasks: Vec<RunTask>,
}

/// Where a run stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum RunStatus {
    Running,
    /// Nudge's hidden turn is due or under way.
    Reviewing,
    /// Nudge has nothing to review until the user's next message.
    Waiting,
    Paused,
    Done,
}

/// One line of a mission's task list.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
pub struct RunTask {
    pub text: String,
    pub done: bool,
}

/// What the user does to a run. Each may be repeated.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "is", rename_all = "snake_case")]
pub enum RunChange {
    /// Takes the place of any other run.
    Start {
        mode: RunMode,
        prompt: String,
        limit: Option<u32>,
    },
    /// Lets the turn end, and begins no other.
    Pause,
    Resume,
    Complete,
    Manual,
}

/// A prompt that is to be sent later, once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Resume {
    pub key: String,
    pub prompt: String,
    #[ts(type = "string")]
    pub at: Timestamp,
    pub trigger: Trigger,
    pub by_agent: bool,
    /// The id of the machine that set the trigger, which holds on no other.
    pub set_on: String,
}

/// What fires a deferred resume.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Trigger {
    Time,
    /// The user's next opening of the conversation.
    Reopening,
    /// Only the user's go.
    User,
}

/// What the user does to a deferred resume.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ResumeChange {
    Fire,
    Cancel,
    OnReopening,
    OnTime,
}

impl Run {
    /// Whether it begins turns without the user's go.
    pub fn is_active(&self) -> bool {
        !matches!(self.status, RunStatus::Paused | RunStatus::Done)
    }

    /// The run as a node finds it in the catalog, where nothing may set it going.
    pub fn at_rest(self) -> Self {
        if !self.is_active() {
            return self;
        }
        let note = "pan stopped, or the conversation moved to another machine.";
        Self { status: RunStatus::Paused, note: Some(note.into()), ..self }
    }
}
