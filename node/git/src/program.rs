//! Running the `git` program with hooks, monitors, maintenance and prompts turned off.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use gix::bstr::ByteSlice;

use crate::error::At;
use crate::{Error, Result};

const SETTINGS: [&str; 10] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "submodule.recurse=false",
    "protocol.ext.allow=never",
    // A clone of `fd::0` waits for ever.
    "protocol.fd.allow=never",
    "credential.interactive=false",
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=60",
];

const ENVIRONMENT: [(&str, &str); 6] = [
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GIT_ASKPASS", ""),
    ("GCM_INTERACTIVE", "never"),
    // ssh asks on the terminal unless it is made to ask a program.
    ("SSH_ASKPASS", "false"),
    ("SSH_ASKPASS_REQUIRE", "force"),
    ("GIT_LITERAL_PATHSPECS", "1"),
];

/// Set when pan is started from a git hook or alias, and about some other repository.
pub const INHERITED: [&str; 11] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_NAMESPACE",
    "GIT_PREFIX",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
];

/// The oldest git that pan is tested with.
pub const OLDEST: &str = "2.39";

/// The version of the `git` program.
pub fn version() -> Result<String> {
    let said = Git::new(Path::new("/"), "version").run()?;
    Ok(said.to_str_lossy().trim().trim_start_matches("git version ").into())
}

/// What a program said, with one space for each run of spaces and control characters.
pub fn on_one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_control() || c == ' ').filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}

/// One run of git.
pub struct Git {
    command: Command,
    name: &'static str,
}

impl Git {
    /// Prepares `git NAME` in `folder`.
    pub fn new(folder: &Path, name: &'static str) -> Self {
        Self::with_settings(folder, &SETTINGS, name)
    }

    /// Prepares `git lfs update`, which installs hooks and so must be able to find their folder.
    pub fn lfs_update(folder: &Path) -> Self {
        Self::with_settings(folder, &[], "lfs").arg("update")
    }

    fn with_settings(folder: &Path, settings: &[&str], name: &'static str) -> Self {
        let mut command = Command::new("git");
        command
            .arg("-C")
            .arg(folder)
            .args(settings.iter().flat_map(|setting| ["-c", setting]))
            .arg(name);
        command.envs(ENVIRONMENT).stdin(Stdio::null());
        for variable in INHERITED {
            command.env_remove(variable);
        }
        Self { command, name }
    }

    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.command.arg(arg);
        self
    }

    pub fn args<S: AsRef<OsStr>>(mut self, args: impl IntoIterator<Item = S>) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Gives git a file to read, which unlike a pipe is still whole if pan dies.
    pub fn input(mut self, file: File) -> Self {
        self.command.stdin(file);
        self
    }

    /// Runs git and returns what it printed.
    pub fn run(mut self) -> Result<Vec<u8>> {
        let output = self.command.output().map_err(Error::NoGit)?;
        self.check(output)
    }

    /// Runs a command that locks the index, on the file `input`. An editor's `git status` holds
    /// that lock for a moment after every change, so this waits a second for it.
    pub fn run_on_index(mut self, input: &Path) -> Result<()> {
        let mut pauses = (0..7).map(|round| Duration::from_millis(8 << round));
        loop {
            self.command.stdin(File::open(input).at(input)?);
            let output = self.command.output().map_err(Error::NoGit)?;
            match pauses.next() {
                Some(pause)
                    if !output.status.success() && output.stderr.contains_str("index.lock") =>
                {
                    std::thread::sleep(pause)
                }
                _ => return self.check(output).map(drop),
            }
        }
    }

    /// Runs a command that reads all of its input before it writes.
    pub fn stream(mut self, input: &mut dyn Read, out: &mut dyn Write) -> Result<()> {
        let (mut complaints, stderr) = io::pipe().map_err(Error::NoGit)?;
        self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr);
        let mut child = self.command.spawn().map_err(Error::NoGit)?;
        // Closes our copy of the pipe, so that it ends when git does.
        self.command.stderr(Stdio::null());
        let listener = std::thread::spawn(move || {
            let mut text = Vec::new();
            complaints.read_to_end(&mut text).map(|_| text).unwrap_or_default()
        });
        let sent = io::copy(input, &mut child.stdin.take().expect("stdin is piped"));
        let received = io::copy(&mut child.stdout.take().expect("stdout is piped"), out);
        let status = child.wait().map_err(Error::NoGit)?;
        let stderr = listener.join().unwrap_or_default();
        // A broken pipe only means that git gave up, and git says why.
        match sent {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                return Err(Error::Stream(error));
            }
            _ => received.map_err(Error::Stream)?,
        };
        self.check(Output { status, stdout: Vec::new(), stderr }).map(drop)
    }

    fn check(&self, output: Output) -> Result<Vec<u8>> {
        if output.status.success() {
            return Ok(output.stdout);
        }
        let said = on_one_line(&String::from_utf8_lossy(&output.stderr));
        let message = if said.is_empty() { output.status.to_string() } else { said };
        Err(Error::Git { command: self.name.to_owned(), message })
    }
}
