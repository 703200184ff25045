//! One question to an agent's model, and its answer.
//!
//! The agent gets no tools, runs none of the person's hooks, plugins or MCP servers, reads no file
//! that the text names, and keeps no session.

use std::path::PathBuf;
use std::pin::Pin;

use pan_model::api::Trouble;

use super::{Command, SUPERVISED, support};
use crate::Error;
use crate::installation::Installation;

/// What a model answers. Dropping the future ends the agent's process.
pub type Answering<'a> = Pin<Box<dyn Future<Output = Result<String, Trouble>> + Send + 'a>>;

/// What a model is asked.
pub struct Question<'a> {
    /// Takes the place of the agent's system prompt.
    pub role: &'a str,
    /// Goes on standard input, so it may have any size.
    pub prompt: &'a str,
    /// Absent for the agent's own default.
    pub model: Option<&'a str>,
    /// An empty private folder, which the agent runs in.
    pub scratch: PathBuf,
}

impl Question<'_> {
    /// The agent's program with these arguments, run in the scratch folder.
    pub(crate) fn command(
        &self,
        installation: &Installation,
        arguments: &[&str],
    ) -> Result<Command, Error> {
        let env = [(SUPERVISED.into(), "1".into()), ("PWD".into(), self.scratch.clone().into())];
        installation.command_in(arguments, &self.scratch, env.into())
    }

    /// Writes a file for the agent to read.
    pub(crate) fn write(&self, name: &str, text: &str) -> Result<PathBuf, Error> {
        let path = self.scratch.join(name);
        support::replace(&path, text).map(|()| path)
    }
}
