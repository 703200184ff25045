//! The interface to one agent's folders and program on this machine.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use pan_model::Harness;
use pan_model::api::State;

use crate::claude::Claude;
use crate::codex::Codex;
use crate::drive::Driver;
use crate::installation::Installation;
use crate::opencode::OpenCode;
use crate::pi::Pi;
use crate::{Restore, Rows, Script, Staged, Surroundings, files};

/// The variables that decide where agents keep their files and which programs run.
pub type Environment = BTreeMap<OsString, OsString>;

/// One of each agent, with its folders found as the agent itself would find them.
///
/// An agent is left out if neither `HOME` nor its own variable says where its folder is.
pub fn agents(environment: &Environment) -> Vec<Box<dyn Agent>> {
    Harness::ALL.into_iter().filter_map(|harness| agent(harness, environment)).collect()
}

/// One agent, as an environment sets it up.
pub fn agent(harness: Harness, environment: &Environment) -> Option<Box<dyn Agent>> {
    Some(match harness {
        Harness::ClaudeCode => Box::new(Claude::new(environment)?),
        Harness::Codex => Box::new(Codex::new(environment)?),
        Harness::Pi => Box::new(Pi::new(environment)?),
        Harness::OpenCode => Box::new(OpenCode::new(environment)?),
    })
}

/// One agent, as this machine has it.
pub trait Agent: Send + Sync {
    /// Where its folder and program are, from which the methods that all agents share follow.
    #[doc(hidden)]
    fn installation(&self) -> &Installation;

    fn harness(&self) -> Harness {
        self.installation().harness()
    }

    /// The agent's own folder, which need not exist.
    fn home(&self) -> &Path {
        &self.installation().home
    }

    /// The folders to scan and watch with all below them, and single files to watch; none need exist.
    fn roots(&self) -> Vec<PathBuf>;

    /// Says what a path below a root is; `None` for what is never captured, or cannot be told yet.
    fn identify(&self, path: &Path) -> io::Result<Option<Found>>;

    /// Opens a captured file's bytes from an offset, uncompressed if the agent compressed it.
    fn open(&self, path: &Path, offset: u64) -> io::Result<Box<dyn io::Read + Send>> {
        files::open(path, offset)
    }

    /// The folder that a transcript's session works in, from its records.
    fn cwd(&self, transcript: &Path) -> io::Result<Option<PathBuf>>;

    /// The session that a transcript says the agent forked it from.
    fn origin(&self, _transcript: &Path) -> io::Result<Option<String>> {
        Ok(None)
    }

    /// Whether a transcript file takes over from the session's earlier one, as a rewrite of it would.
    fn takes_over(&self, _transcript: &Path) -> bool {
        false
    }

    /// The agent's store, if it keeps rows rather than files.
    fn rows(&self) -> Option<&dyn Rows> {
        None
    }

    /// The sessions that a live process has open, and whether each is in a turn where the agent says so.
    fn open_sessions(&self) -> BTreeMap<String, Option<State>>;

    /// Whether a session that was captured from this path is still there to resume.
    fn has_session(&self, transcript: &Path) -> bool {
        match self.rows() {
            Some(rows) => {
                rows.logs().map_or(true, |logs| logs.iter().any(|log| log.path == transcript))
            }
            None => transcript.is_file(),
        }
    }

    /// Prepares a native session in the staging folder, with no session changed in the agent's.
    fn stage(&self, restore: Restore<'_>) -> Result<Box<dyn Staged>, Error>;

    /// How many tokens of another agent's conversation this one can start with, leaving it room to work.
    fn room(&self) -> usize;

    /// Prepares a new native session that holds another agent's conversation, as [`Agent::stage`] does.
    fn stage_script(
        &self,
        script: &Script,
        cwd: &Path,
        staging: &Path,
    ) -> Result<Box<dyn Staged>, Error>;

    /// What a conversation had that this machine lacks in `cwd`, a sentence each.
    fn lacks(&self, had: &Surroundings, cwd: &Path) -> Vec<String>;

    /// The agent's program, or why it cannot run.
    fn program(&self) -> Result<PathBuf, Error> {
        self.installation().program()
    }

    /// Asks the agent's program for its version.
    fn release(&self) -> Release {
        self.installation().release()
    }

    /// How to resume a session in a terminal, under this machine's own permission mode.
    ///
    /// Call it once the session is installed: an agent with no flag for the `note` has it appended to its transcript.
    fn launch(&self, session_id: &str, cwd: &Path, note: Option<&str>) -> Launch;

    /// How to run it under supervision.
    fn driver(&self) -> &dyn Driver;
}

/// What a path below an agent's root is.
#[derive(Clone, Debug, PartialEq)]
pub enum Found {
    /// One of a session's files.
    File {
        session_id: String,
        /// `pan_model::TRANSCRIPT`, or a side file's relative path with `/` between names.
        name: String,
        /// It grows by lines, so a last line without its end must wait.
        lines: bool,
    },
    /// Titles that the agent keeps outside its transcripts, by session id.
    Titles(BTreeMap<String, String>),
    /// Changes when [`Agent::rows`] may have.
    Rows,
    /// Changes when [`Agent::open_sessions`] may have.
    Activity,
}

/// Which version of an agent is here.
pub struct Release {
    /// `None` if the program did not say.
    pub found: Option<String>,
    /// The version that pan is tested with.
    pub tested: &'static str,
    /// The command that installs the newest.
    pub install: &'static str,
}

/// A command to run in the conversation's folder.
#[derive(Clone, Debug, PartialEq)]
pub struct Launch {
    pub command: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// Why the agent will not get the note, if it will not.
    pub warning: Option<String>,
}

/// Why an agent's session cannot be restored or run.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{harness} is not installed here: there is no `{program}` on the PATH")]
    NotInstalled { harness: Harness, program: &'static str, install: &'static str },
    #[error("{} needs `{interpreter}`, which is not on the PATH", program.display())]
    NoInterpreter { program: PathBuf, interpreter: String },
    #[error("{name:?} is not a name that one of an agent's sessions or files can have")]
    BadName { name: String },
    #[error("the transcript does not begin with the record that describes its session")]
    NoHeader,
    #[error("it builds on the earlier history {id}, which has not all reached this machine")]
    MissingBase { id: String },
    #[error("{} came into use during the restore, and was left as it is", path.display())]
    Changed { path: PathBuf },
    #[error("{harness}'s `{verb}` command failed: {reason}")]
    Program { harness: Harness, verb: String, reason: String },
    #[error("{} is a skill that pan did not write, and was left as it is", path.display())]
    ForeignSkill { path: PathBuf },
    #[error("cannot read the conversation from the vault")]
    Source(#[source] io::Error),
    #[error("cannot read {}", path.display())]
    Read { path: PathBuf, source: io::Error },
    #[error("cannot write {}", path.display())]
    Write { path: PathBuf, source: io::Error },
}

impl Error {
    /// A sentence with the error and its cause.
    pub(crate) fn sentence(&self) -> String {
        let cause = std::error::Error::source(self).map(|cause| format!(": {cause}"));
        format!("{self}{}.", cause.unwrap_or_default())
    }

    pub(crate) fn reading(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Read { path: path.to_owned(), source }
    }

    pub(crate) fn writing(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Write { path: path.to_owned(), source }
    }
}
