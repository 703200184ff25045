//! Putting a conversation's files where an agent finds them.

use std::io::{self, BufRead};
use std::path::{Path, PathBuf};

use crate::Error;

/// A conversation to make resumable here.
pub struct Restore<'a> {
    /// The native ids that the conversation has had, the preferred first. The first that is safe to write is used, else a new one.
    pub session_ids: &'a [String],
    /// Use a new native id whatever is here, as a fork must.
    pub new_id: bool,
    /// The transcript's path below the agent's folder on the machine that began it. Not to be trusted.
    pub path: &'a str,
    /// The folder to continue in, with links resolved.
    pub cwd: &'a Path,
    pub source: &'a dyn Source,
    /// An empty folder in pan's home, removed afterwards.
    pub staging: &'a Path,
}

/// The conversation's files, read from the vault.
pub trait Source {
    /// Every file's name, the transcript's among them. Not to be trusted.
    fn names(&self) -> Vec<String>;

    /// One file's bytes.
    fn open(&self, name: &str) -> io::Result<Box<dyn BufRead + '_>>;

    /// Whether the vault has a local file exactly as it is now, so that replacing it loses nothing.
    fn holds(&self, _local: &Path) -> bool {
        false
    }

    /// The transcript of another of this agent's sessions, if the vault has it.
    fn open_session(&self, session_id: &str) -> io::Result<Option<Box<dyn BufRead + '_>>>;
}

/// A native session that is ready to be put in place, holding any lock that keeps the agent out meanwhile.
pub trait Staged {
    fn session_id(&self) -> &str;

    /// The files as they will be once installed.
    fn files(&self) -> &[Placed];

    /// What the user should know, a sentence each.
    fn notes(&self) -> &[String];

    /// Moves the files into the agent's folder. No byte that was there is lost.
    fn install(self: Box<Self>) -> Result<(), Error>;
}

/// One file of a staged session.
#[derive(Clone, Debug, PartialEq)]
pub struct Placed {
    /// Its name in the conversation.
    pub name: String,
    /// Where it goes.
    pub path: PathBuf,
    /// Where its bytes are until then.
    pub staged: PathBuf,
    /// For a log of rows, what [`crate::Rows::changes`] is to remember once it is installed.
    pub memory: Option<Vec<u8>>,
}
