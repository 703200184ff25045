//! Continue here, as clients see it.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{ConversationId, Harness};

/// The user's choices.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct ContinueOptions {
    /// An absolute folder to continue in, in place of the one that pan would find.
    pub cwd: Option<String>,
    /// Where the user is; preferred among several checkouts of the project.
    pub near: Option<String>,
    pub no_code: bool,
    /// Use a new worktree even where the checkout could take the code.
    pub worktree: bool,
    /// Clone the project if this machine lacks it.
    pub clone: bool,
    /// Go on, as a fork, although a turn is running on the owner.
    pub fork: bool,
    /// Continue with another agent, as a child conversation.
    pub harness: Option<Harness>,
    /// The answer to the plan's `drift`.
    pub on_drift: Option<OnDrift>,
    /// pan will run the agent, and so tells it with the next message what the command would.
    pub supervised: bool,
}

/// How to go on when the code here is not the code that the conversation knew.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum OnDrift {
    Continue,
    /// Continue, and tell the agent the differences.
    Note,
}

/// What Continue here would do.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct ContinuePlan {
    /// The `id` to give `continue`: it names what was planned, so that a later claim is noticed.
    pub target: String,
    /// The machine that it comes from.
    pub from: String,
    /// The agent that will go on.
    pub harness: Harness,
    /// The agents that are installed here.
    pub agents: Vec<Harness>,
    /// The folder that the agent will work in; unknown while a question about it is open.
    pub cwd: Option<String>,
    pub code: CodeOutcome,
    /// What will happen to the code, and why, in a sentence.
    pub summary: String,
    pub snapshot: Option<SnapshotSummary>,
    /// What the user must settle first, by setting an option.
    pub question: Option<Question>,
    /// The work that does not travel, a sentence each.
    pub left_behind: Vec<String>,
    /// What else to know, such as what this machine lacks.
    pub notes: Vec<String>,
}

/// Something that Continue here will not decide alone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "about", rename_all = "snake_case")]
pub enum Question {
    /// The conversation's agent is not installed here: set `harness` to one of the plan's `agents`.
    Agent { reason: String },
    /// A turn is running on the owner: wait, or set `fork`.
    Running,
    /// This machine lacks the project: set `clone`, or `cwd`.
    Clone { from: String, into: String },
    /// The conversation's folder has no match here: set `cwd`.
    Folder { was: Option<String> },
    /// The code cannot be brought over: set `no_code`.
    WithoutCode { reason: String },
    /// The code here differs: set `on_drift`.
    Drift { differences: Vec<String> },
}

/// The code that comes along.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct SnapshotSummary {
    #[ts(type = "string")]
    pub at: Timestamp,
    /// Absent on a detached HEAD. For a folder of repositories, each is named and the counts are added up.
    pub branch: Option<String>,
    /// Commits that are not pushed.
    pub commits: u32,
    pub staged: u32,
    pub unstaged: u32,
    pub untracked: u32,
}

/// Where the code goes, from the most that can happen to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum CodeOutcome {
    Worktree,
    InPlace,
    Unchanged,
    None,
}

/// What Continue here did, and how to start the agent.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Continued {
    pub id: ConversationId,
    pub cwd: String,
    pub session_id: String,
    /// To be run in `cwd`, with `env` added.
    pub command: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// All of that as one line for a POSIX shell.
    pub shell: String,
    pub code: CodeOutcome,
    pub notes: Vec<String>,
}

/// What an owner tells the machine that is about to continue.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Saved {
    pub state: super::State,
    /// The scopes that its snapshots are in.
    pub code: Vec<[u8; 16]>,
}
