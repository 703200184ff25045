//! A conversation that pan runs, as clients see it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Consent, ContextChange, Resume, Run, Sender, Setup, Target, Tuning};
use crate::{Content, ConversationId, ItemId};

/// The most characters in one message.
pub const MAX_MESSAGE: usize = 1_000_000;
/// The most bytes in one attachment.
pub const MAX_ATTACHMENT: usize = 5 << 20;
/// The most attachments on one message.
pub const MAX_ATTACHMENTS: usize = 8;
/// The most bytes in one request, which leaves room for the largest message.
pub const MAX_REQUEST: usize = 64 << 20;

/// How to begin a conversation.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(default)]
#[ts(optional_fields)]
pub struct Beginning {
    /// An absolute folder, or one that begins with `~`. Without it the conversation has no project.
    pub cwd: Option<String>,
    /// Which of that folder's checkouts to work in. A new worktree is made after the reply.
    pub target: Option<Target>,
    /// An instance's name.
    pub agent: Option<String>,
    pub tuning: Option<Tuning>,
    pub context: Option<ContextChange>,
    /// An id or a URL.
    pub issue: Option<String>,
    pub message: Option<Message>,
    /// Makes these the project's last choices.
    pub remember: Option<bool>,
}

/// What the user says.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Message {
    pub text: String,
    #[serde(default)]
    pub attachments: Vec<Attachment>,
    /// Absent if the user typed it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub sender: Option<Sender>,
}

impl Message {
    /// Words that the user did not just type.
    pub fn sent_by(sender: Sender, text: impl Into<String>) -> Self {
        Self { text: text.into(), attachments: Vec::new(), sender: Some(sender) }
    }

    /// The message for a composer. An agent's says so in its text, lest it pass for a draft of the user's.
    pub fn into_draft(mut self) -> Self {
        if self.sender.take() == Some(Sender::Agent) {
            self.text.insert_str(0, "[Queued by agent] ");
        }
        self
    }
}

/// An image or a file in a message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Attachment {
    /// A file name, with no folder.
    pub name: String,
    /// Its bytes in base 64. Without them, `name` is that of one which the conversation has.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub data: Option<String>,
}

/// What became of a message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Sent {
    pub delivery: Delivery,
    /// What the user should know, a sentence each.
    pub notes: Vec<String>,
}

/// When the agent gets a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Delivery {
    /// It begins a turn.
    Started,
    /// It waits for the turn to end.
    Queued,
    /// It joins the turn.
    Steered,
}

/// All about a conversation that its timeline does not hold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Live {
    pub conversation: ConversationId,
    /// Rises by one with each `live` and `text` event of the conversation, until the next `reset`.
    pub revision: u64,
    /// The earliest first.
    pub resumes: Vec<Resume>,
    #[serde(flatten)]
    pub shown: Shown,
}

/// What the machine that runs a conversation shows of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Shown {
    /// What the timeline does not have yet, in order. Each goes when its item arrives.
    pub drafts: Vec<Draft>,
    /// Oldest first.
    pub cards: Vec<Card>,
    pub queue: Vec<Queued>,
    pub setup: Setup,
    pub usage: Option<Usage>,
    /// What the agent is doing that is no item, such as trying again, or why a setting was refused.
    pub note: Option<String>,
    /// How many subagents or commands go on in the background.
    pub background: u32,
    /// Null in Manual.
    pub run: Option<Run>,
}

/// An item that is still being written.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Draft {
    pub key: u32,
    #[serde(flatten)]
    pub content: Content,
}

/// A message that waits for its turn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Queued {
    pub key: u32,
    pub message: Message,
    /// It waits for the user too, as after a stop, an error or a restart of the node.
    pub held: bool,
}

/// Something that the agent needs of the user.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Card {
    pub id: u32,
    #[serde(flatten)]
    pub ask: Ask,
}

/// The kinds of card.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Ask {
    Approval {
        /// The call, as the timeline shows it.
        tool: Box<Content>,
        /// The agent's reason for asking.
        reason: Option<String>,
        /// What it would destroy, such as "Deletes files". Such a card needs a deliberate answer.
        destructive: Option<String>,
    },
    Question {
        steps: Vec<Step>,
    },
    /// A proposed plan, in Markdown.
    Plan {
        text: String,
    },
    /// A question of pan's own, before the agent starts.
    Consent(Consent),
}

/// One step of a question. Free text is always an answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Step {
    /// A word or two.
    pub header: String,
    pub question: String,
    pub options: Vec<Choice>,
    /// Several options may be picked.
    pub multiple: bool,
}

/// An answer that a question suggests.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Choice {
    pub label: String,
    pub description: String,
}

/// The user's word on a card.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "is", rename_all = "snake_case")]
pub enum Answer {
    /// Allows a call, or has a plan implemented, which leaves plan mode for `edits`.
    Allow,
    /// Allows the call, and its like until the agent's process ends.
    AllowSession,
    /// Refuses a call, or dismisses a question or a plan.
    Deny,
    /// The labels or free text for each step of a question. For a plan, one text: what to change.
    Text { steps: Vec<Vec<String>> },
}

/// What a conversation has used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Usage {
    /// Tokens read, cached ones included.
    pub input: u64,
    pub output: u64,
    /// In US dollars.
    pub cost: Option<f64>,
    /// Tokens in the context now.
    pub context: Option<u64>,
    pub window: Option<u64>,
}

/// What a running conversation is busy with, besides its turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Activity {
    /// The handoff document or summary that it begins with is being written.
    Writing,
    /// Its worktree is being made or set up.
    Preparing,
    Starting,
    Compacting,
    Stopping,
}

/// Whose process has a conversation open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Holder {
    Pan,
    /// The agent's own CLI, in a terminal of pan's.
    Terminal,
    /// A process that pan did not start. Nothing can be sent until it ends.
    Outside,
}

/// Why an agent cannot go on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, thiserror::Error)]
#[error("{message}")]
pub struct Trouble {
    pub cause: Cause,
    /// What happened, in one or more sentences.
    pub message: String,
    /// What to do next.
    pub hint: Option<String>,
}

/// The kinds of trouble.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    NotSignedIn,
    NotInstalled,
    TooOld,
    RateLimited,
    ContextFull,
    /// The agent's process ended, hung or made no sense.
    Crashed,
    /// The node stopped in the middle of a turn.
    Interrupted,
    Other,
}

/// Something on a timeline that pan put there, and that is in no transcript.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Aside {
    /// The timeline's last item at the time.
    pub after: Option<ItemId>,
    #[ts(type = "string")]
    pub at: Timestamp,
    #[serde(flatten)]
    pub happening: Happening,
}

/// The kinds of aside.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Happening {
    /// A command that the user ran in the conversation's folder.
    Shell {
        command: String,
        output: String,
        /// Absent if it was ended by a signal or ran out of time.
        status: Option<i32>,
        /// The agent is told of it with the next message.
        shared: bool,
    },
    Notice {
        text: String,
    },
    /// The handoff document or summary that the conversation began with.
    Handoff(super::Seed),
    /// Something that pan did for the user. A conversation's deeds are its activity log.
    Deed {
        what: Deed,
        /// A sentence or two.
        text: String,
        /// What a command wrote.
        output: String,
        failed: bool,
    },
}

/// The kinds of thing that pan does for the user.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Deed {
    Restore,
    Worktree,
    Script,
    Branch,
    Revert,
    Commit,
    Push,
    PullRequest,
    Cleanup,
}

impl Trouble {
    /// Trouble with no hint.
    pub fn new(cause: Cause, message: impl Into<String>) -> Self {
        Self { cause, message: message.into(), hint: None }
    }

    /// Adds what to do next.
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}

impl From<Trouble> for super::Failure {
    fn from(trouble: Trouble) -> Self {
        Self { hint: trouble.hint, ..Self::new(trouble.message) }
    }
}
