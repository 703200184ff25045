//! Running OpenCode's own program, which is the only thing that writes to its database.

use std::ffi::OsStr;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use pan_model::Harness;

use super::config::Model;
use crate::text::without_escapes;
use crate::{Environment, Error};

const PATIENCE: Duration = Duration::from_secs(300);
/// How much of a complaint is quoted.
const QUOTED_CHARS: usize = 400;
/// With these and `--pure`, a run loads no plugin and nothing of the project's, and does not look for updates.
pub const QUIET: [&str; 3] = [
    "OPENCODE_DISABLE_PROJECT_CONFIG",
    "OPENCODE_DISABLE_AUTOUPDATE",
    "OPENCODE_DISABLE_MODELS_FETCH",
];

/// The program, set to run in one folder.
pub struct Program {
    pub path: PathBuf,
    pub environment: Environment,
    pub cwd: PathBuf,
    /// An existing folder for its output, which a pipe would cut short.
    pub scratch: PathBuf,
}

impl Program {
    /// Adds what a file has to a session, and files the session under this folder.
    pub fn import(&self, file: &Path) -> Result<(), Error> {
        self.run(&["import".as_ref(), file.as_ref()]).map(drop)
    }

    /// Deletes a session and its subagents.
    pub fn delete(&self, id: &str) -> Result<(), Error> {
        self.run(&["session", "delete", id].map(OsStr::new)).map(drop)
    }

    /// The models that this machine has a login or a key for.
    pub fn models(&self) -> Result<Vec<Model>, Error> {
        Ok(self.run(&["models".as_ref()])?.lines().filter_map(Model::parse).collect())
    }

    fn run(&self, arguments: &[&OsStr]) -> Result<String, Error> {
        let failure = |reason| Error::Program {
            harness: Harness::OpenCode,
            verb: arguments[0].to_string_lossy().into_owned(),
            reason,
        };
        match self.output(arguments) {
            Ok((true, output)) => Ok(output),
            Ok((false, output)) => {
                let words = Vec::from_iter(output.split_whitespace()).join(" ");
                Err(failure(words.chars().take(QUOTED_CHARS).collect()))
            }
            Err(error) => Err(failure(error.to_string())),
        }
    }

    fn output(&self, arguments: &[&OsStr]) -> io::Result<(bool, String)> {
        let mut output = tempfile::tempfile_in(&self.scratch)?;
        let mut command = Command::new(&self.path);
        command.args(arguments).arg("--pure").current_dir(&self.cwd);
        command.env_clear().envs(&self.environment).env("PWD", &self.cwd);
        command.envs(QUIET.map(|name| (name, "1"))).stdin(Stdio::null());
        let mut child = command.stdout(output.try_clone()?).stderr(output.try_clone()?).spawn()?;
        let start = Instant::now();
        let status = loop {
            if let Some(status) = child.try_wait()? {
                break status;
            }
            if start.elapsed() > PATIENCE {
                child.kill().and_then(|()| child.wait())?;
                return Err(io::ErrorKind::TimedOut.into());
            }
            thread::sleep(Duration::from_millis(10));
        };
        let mut bytes = Vec::new();
        output.rewind().and_then(|()| output.read_to_end(&mut bytes))?;
        let text = without_escapes(&String::from_utf8_lossy(&bytes));
        Ok((status.success(), if text.trim().is_empty() { status.to_string() } else { text }))
    }
}
