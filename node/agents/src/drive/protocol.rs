//! What a driver is told, and what it tells.

use std::path::PathBuf;

use pan_model::Content;
use pan_model::api::{Answer, Ask, Offer, Trouble, Tuning, Usage};
use tokio::sync::mpsc;

use super::{Command, Runner};

/// How many reports may wait before a driver, and so its agent, is held up.
const BACKLOG: usize = 256;

/// A driver's side of a run.
pub struct Link {
    /// The first comes after `Tuned`.
    pub orders: mpsc::UnboundedReceiver<Order>,
    pub reports: Reports,
    pub runner: Runner,
}

/// Where a driver sends its reports.
#[derive(Clone)]
pub struct Reports(mpsc::Sender<Report>);

/// Something for the agent to do.
#[derive(Clone, Debug, PartialEq)]
pub enum Order {
    /// Begins a turn, and comes only between turns. A text that begins with one of the agent's own commands runs it.
    Prompt(Prompt),
    /// Joins the turn. If that has just ended it begins another, which is reported like any.
    Steer(Prompt),
    /// Shortens the context, as a turn of its own. The text may say what to keep.
    Compact(String),
    /// Ends the turn with all its tools and cards. `TurnEnded` follows, even if the turn had not quite begun.
    Interrupt,
    /// Answers a card that the agent waits on. For a plan, `Allow` also moves the agent to the mode `edits`.
    ///
    /// It is never `AllowSession`: the caller keeps what is allowed for the session, by its [`Likeness`].
    Answer { card: String, answer: Answer },
    /// Changes the values that are given, and comes only between turns. `Tuned` or `Refused` follows.
    Tune(Tuning),
}

/// A message for the agent.
#[derive(Clone, Debug, PartialEq)]
pub struct Prompt {
    /// Names it in [`Report::Unread`].
    pub key: u32,
    /// It already names every attachment by its path.
    pub text: String,
    /// To be given to the model as images.
    pub images: Vec<Image>,
}

/// An image file.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    pub path: PathBuf,
    pub media_type: &'static str,
}

/// Something that the agent did.
#[derive(Clone, Debug, PartialEq)]
pub enum Report {
    Offer(Offer),
    /// The session's native id. It comes again if the agent moves to another, as on `/clear`.
    Opened(String),
    /// All the values now in force: at the start, after `Tune`, and whenever the agent or its terminal changed one.
    Tuned(Tuning),
    /// Why a `Tune` changed nothing, in a sentence.
    Refused(String),
    /// The agent's own CLI can join the session by this command from now on.
    Attachable(Command),
    /// A turn began, whether on an order, in a shared terminal or of the agent's own accord.
    TurnStarted,
    /// Begins an item, or replaces the one with this key.
    ///
    /// It is dropped once the transcript has its like: the same kind and `call`, or else the same
    /// kind and text. So it is written as the parser would. The user's own messages are not reported.
    Draft {
        key: String,
        content: Content,
    },
    /// Adds to the text of a draft.
    Text {
        key: String,
        text: String,
    },
    /// The agent needs the user. One that does not wait has ended its turn, and gets the answer as a message.
    Card {
        key: String,
        ask: Ask,
        waits: bool,
        effect: Effect,
        like: Likeness,
    },
    /// A card was answered elsewhere, or is no longer of use.
    Withdrawn(String),
    /// The tokens and cost since this run began, and the context as it is now.
    Usage(Usage),
    Compacting(bool),
    /// What the agent is doing that is no item, such as trying again; `None` once that is over.
    Note(Option<String>),
    /// How many subagents or commands go on in the background.
    Background(u32),
    /// The terminal that shares the agent's server has gone to another session.
    Strayed,
    /// A steer that never reached the history, as when the turn was interrupted first. It comes before `TurnEnded`.
    Unread(u32),
    /// The turn is over, and the transcript has all of it.
    TurnEnded(Ending),
}

/// What an approval is for, as far as that decides whether it is destructive.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    /// Runs this shell script.
    Script(String),
    /// Deletes a file by other means.
    Deletion,
    Other,
}

/// What allowing a call for the session covers. The default covers nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Likeness {
    /// The same whenever this very call is made.
    pub call: Option<String>,
    /// What it is a case of, such as an edit in some folder. It is covered once all of these are allowed.
    pub kinds: Vec<String>,
}

/// How a turn ended.
#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    Done,
    Interrupted,
    Failed(Trouble),
}

impl Link {
    /// A link, and its caller's ends.
    pub fn new(runner: Runner) -> (Self, mpsc::UnboundedSender<Order>, mpsc::Receiver<Report>) {
        let ((order, orders), (report, reports)) =
            (mpsc::unbounded_channel(), mpsc::channel(BACKLOG));
        (Self { orders, reports: Reports(report), runner }, order, reports)
    }
}

impl Reports {
    /// Sends a report, waiting while the caller is behind.
    pub async fn send(&self, report: Report) {
        // A caller that has gone has also ended the orders, which ends the run.
        let _ = self.0.send(report).await;
    }
}
