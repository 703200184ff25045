//! Running an agent through its structured protocol, in one vocabulary for all of them.
//!
//! A driver translates and holds no policy: the queue, the cards' lives, time limits and what is
//! stored belong to its caller. It never edits the agent's own settings, except to install hooks.

pub(crate) mod blocks;
pub(crate) mod harmless;
pub(crate) mod hooks;
mod oneshot;
mod process;
mod protocol;
pub(crate) mod support;
pub(crate) mod told;
mod trouble;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::pin::Pin;

use pan_model::api::{Abilities, Skill, State, Trouble, Tuning};

pub use self::oneshot::{Answering, Question};
pub use self::process::{Child, Runner, ask_to_end};
pub use self::protocol::{Effect, Ending, Image, Likeness, Link, Order, Prompt, Report, Reports};
pub use self::trouble::classify;
use crate::{Environment, Error};

/// The variable that [`Start::env`] marks pan's own agents with.
pub const SUPERVISED: &str = "PAN_SUPERVISED";
/// The variable that names the conversation for which pan started a program.
pub const CONVERSATION_VARIABLE: &str = "PAN_CONVERSATION_ID";
/// The variable that names the terminal of pan's that a program runs in.
pub const TERMINAL_VARIABLE: &str = "PAN_TERMINAL";

/// One run of an agent, which ends with its process.
pub type Run<'a> = Pin<Box<dyn Future<Output = Result<(), Trouble>> + Send + 'a>>;

/// One agent's side of supervision.
pub trait Driver: Send + Sync {
    fn abilities(&self) -> Abilities;

    /// Starts the agent and serves the link until its orders end, then ends the process in good order.
    ///
    /// The first reports are `Offer`, `Opened` and `Tuned`, in that order; a [`Session::None`] gives
    /// only the first. Dropping the future ends the process too.
    fn run(&self, start: Start, link: Link) -> Run<'_>;

    /// Asks the agent's model one question, with no tools and no session.
    fn ask<'a>(&'a self, question: Question<'a>, runner: &'a Runner) -> Answering<'a>;

    /// Where the agent looks for the person's own skills, from any folder.
    fn skill_folder(&self) -> PathBuf;

    /// Whether the system confines the agent's commands in every mode but `Full`.
    fn has_sandbox(&self) -> bool {
        false
    }

    /// The skills that the agent finds from a folder, read from files.
    fn skills(&self, cwd: &Path) -> Vec<Skill>;

    /// Whether a process without [`SUPERVISED`] in its environment has a session open beside pan's own.
    ///
    /// An agent that locks its sessions never has one.
    fn has_rival(&self, _session_id: &str) -> bool {
        false
    }

    /// The agent's own CLI on a session that no process has open, with hooks that call [`Start::hook`].
    ///
    /// An agent with a shared terminal has none: it reports [`Report::Attachable`].
    fn hand_over(&self, _start: &Start) -> Result<Option<Command>, Error> {
        Ok(None)
    }

    /// The tuning that a transcript ends with, as far as it says, in the names that `Tuned` uses.
    fn last_tuning(&self, _transcript: &Path) -> Tuning {
        Tuning::default()
    }

    /// Adds hooks that run `command` to the agent's own settings, or with `None` removes them, leaving
    /// all else as it was. Says what it did in a sentence.
    fn set_hooks(&self, command: Option<&[String]>) -> Result<String, Error>;

    /// What a hook's standard input says, if it is of any use.
    fn signal(&self, payload: &str) -> Option<Signal>;
}

/// What an agent is started with.
#[derive(Clone, Debug)]
pub struct Start {
    pub session: Session,
    /// With links resolved.
    pub cwd: PathBuf,
    /// The mode is always given. For what else is absent, the driver passes the agent's own default explicitly.
    pub tuning: Tuning,
    /// Added to the system prompt. It replaces that of any earlier run.
    pub briefing: Option<String>,
    pub skip_memory: bool,
    /// Skills to turn on or off for this run.
    pub skills: BTreeMap<String, bool>,
    /// An existing private folder for the driver's own files. Its path may be too long for a socket.
    pub scratch: PathBuf,
    /// The conversation's attachments, which the agent may read without asking.
    pub attachments: PathBuf,
    /// The command that passes its standard input on to [`Driver::signal`].
    pub hook: Vec<String>,
    /// Added to the agent's environment, and so to that of its tools.
    pub env: Environment,
}

/// Which session a run is of.
#[derive(Clone, Debug, PartialEq)]
pub enum Session {
    /// None: the agent only says what it offers, and leaves nothing behind.
    None,
    /// A new one, with this UUID as its id if the agent lets that be chosen.
    New(String),
    /// One that is in the agent's folder.
    Resume { id: String, transcript: PathBuf },
}

/// A program to run, with its whole environment.
#[derive(Clone, Debug, PartialEq)]
pub struct Command {
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
    pub env: Environment,
    pub cwd: PathBuf,
}

/// What an agent's hook tells of a session that pan does not drive.
#[derive(Clone, Debug, PartialEq)]
pub struct Signal {
    pub session_id: String,
    /// `Stopped` when the process leaves the session; never `Unseen`.
    pub state: State,
    /// Why the state is `Error`.
    pub trouble: Option<Trouble>,
}

impl Command {
    /// The same command, run by another that takes it as its last arguments.
    pub fn under(mut self, outer: &[OsString]) -> Self {
        if let [program, arguments @ ..] = outer {
            let inner = std::mem::replace(&mut self.program, program.into());
            self.arguments.splice(..0, arguments.iter().cloned().chain([inner.into()]));
        }
        self
    }
}
