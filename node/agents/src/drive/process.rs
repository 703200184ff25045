//! An agent's process: lines in, lines out, and an end that leaves nothing behind.

use std::ffi::OsString;
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;
use std::time::Duration;

use pan_model::Harness;
use pan_model::api::{Cause, Trouble};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::timeout;

use super::Command;
use crate::json::Json;

/// An agent that writes a longer line is taken to have gone wrong.
const MAX_LINE: usize = 128 << 20;
/// So is one that writes this many lines in a row that are not JSON.
const MAX_BABBLE: u32 = 10_000;
/// How much of the end of its standard error explains an exit.
const LAST_WORDS: usize = 2000;
/// How long a process has to end by itself once its input has.
const GRACE: Duration = Duration::from_secs(3);

type Log = Arc<dyn Fn(&[u8]) + Send + Sync>;

/// Starts a conversation's processes.
#[derive(Clone)]
pub struct Runner {
    guard: Arc<[OsString]>,
    log: Log,
    alive: watch::Sender<u32>,
}

/// A running process. Dropping it ends the process.
pub struct Child {
    harness: Harness,
    input: Option<mpsc::UnboundedSender<Vec<u8>>>,
    output: BufReader<ChildStdout>,
    line: Vec<u8>,
    babble: u32,
    exit: watch::Receiver<Option<Exit>>,
    log: Log,
    _held: oneshot::Sender<()>,
}

#[derive(Clone)]
struct Exit {
    status: Option<ExitStatus>,
    last_words: String,
}

impl Runner {
    /// Runs each process under `guard`, a command that ends all below it on SIGTERM, with standard error going to `log`.
    pub fn new(guard: &[OsString], log: impl Fn(&[u8]) + Send + Sync + 'static) -> Self {
        Self { guard: guard.into(), log: Arc::new(log), alive: watch::Sender::new(0) }
    }

    /// Adds a line to the runtime log.
    pub fn log(&self, line: &str) {
        (self.log)(format!("{line}\n").as_bytes());
    }

    /// Starts a process.
    pub fn spawn(&self, harness: Harness, command: Command) -> Result<Child, Trouble> {
        let Command { program, arguments, env, cwd } = command.under(&self.guard);
        let failed = |error| {
            Trouble::new(
                Cause::Other,
                format!("Cannot start {harness} in {}: {error}.", cwd.display()),
            )
        };
        let mut command = tokio::process::Command::new(program);
        command.args(arguments).env_clear().envs(env).current_dir(&cwd).process_group(0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut process = command.spawn().map_err(failed)?;
        let pipes = (process.stdin.take(), process.stdout.take(), process.stderr.take());
        let (Some(stdin), Some(stdout), Some(stderr)) = pipes else {
            unreachable!("all three were asked for as pipes")
        };

        let (input, lines) = mpsc::unbounded_channel();
        let ((held, dropped), (exited, exit)) = (oneshot::channel(), watch::channel(None));
        tokio::spawn(feed(stdin, lines));
        let last_words = tokio::spawn(relay(stderr, self.log.clone()));
        self.alive.send_modify(|count| *count += 1);
        let alive = self.alive.clone();
        tokio::spawn(async move {
            let status = wait(process, dropped).await;
            let last_words = timeout(GRACE, last_words).await.ok().and_then(Result::ok);
            exited.send_replace(Some(Exit { status, last_words: last_words.unwrap_or_default() }));
            alive.send_modify(|count| *count -= 1);
        });
        Ok(Child {
            harness,
            input: Some(input),
            output: BufReader::with_capacity(64 << 10, stdout),
            line: Vec::new(),
            babble: 0,
            exit,
            log: self.log.clone(),
            _held: held,
        })
    }

    /// Waits until every process that it started has ended.
    pub async fn ended(&self) {
        let _ = self.alive.subscribe().wait_for(|&count| count == 0).await;
    }
}

impl Child {
    /// Writes a value as a line, without waiting for the process to read it.
    pub fn send(&self, value: &Value) {
        if let Some(input) = &self.input {
            // A process that has ended says so through its output.
            let _ = input.send(format!("{value}\n").into());
        }
    }

    /// The next line that is a JSON object; other lines go to the log. Safe to cancel.
    pub async fn object(&mut self) -> Result<String, Trouble> {
        loop {
            let line = self.line().await?;
            if Json::parse(&line).is_some_and(Json::is_object) {
                self.babble = 0;
                return Ok(line);
            }
            (self.log)(format!("{}\n", &line[..line.floor_char_boundary(LAST_WORDS)]).as_bytes());
            self.babble += 1;
            if self.babble > MAX_BABBLE {
                return Err(self.crashed("was ended, since what it wrote made no sense"));
            }
        }
    }

    /// The next line that it writes; only a line feed ends one. Safe to cancel.
    pub async fn line(&mut self) -> Result<String, Trouble> {
        let room = (MAX_LINE - self.line.len()) as u64;
        let _ = (&mut self.output).take(room).read_until(b'\n', &mut self.line).await;
        if self.line.pop_if(|last| *last == b'\n').is_some() {
            return Ok(String::from_utf8_lossy(&std::mem::take(&mut self.line)).into_owned());
        }
        if self.line.len() == MAX_LINE {
            return Err(self.crashed("was ended, since it wrote a line without end"));
        }
        Err(self.exited().await)
    }

    /// Writes `input` and closes it, visits each line that is JSON, and says how the process ended.
    pub(crate) async fn exchange(
        mut self,
        input: &str,
        mut visit: impl FnMut(Json<'_>),
    ) -> Trouble {
        if let Some(sender) = self.input.take() {
            let _ = sender.send(input.into());
        }
        loop {
            match self.line().await {
                Ok(line) => Json::parse(&line).into_iter().for_each(&mut visit),
                Err(ended) => return ended,
            }
        }
    }

    /// Closes its input, and gives it a moment to end by itself.
    pub async fn finish(mut self) {
        self.input = None;
        let _ = timeout(GRACE, async { while self.line().await.is_ok() {} }).await;
    }

    async fn exited(&mut self) -> Trouble {
        let _ = timeout(GRACE, self.exit.wait_for(Option::is_some)).await;
        let Some(Exit { status, last_words }) = self.exit.borrow().clone() else {
            return self.crashed("closed its output");
        };
        let named = super::classify(self.harness, "", None, &last_words);
        if named.cause == Cause::TooOld {
            return named;
        }
        let status = status.map(|status| format!(" ({status})")).unwrap_or_default();
        let mut trouble = self.crashed(&format!("ended unexpectedly{status}"));
        trouble.message = format!("{} {last_words}", trouble.message).trim_end().into();
        trouble
    }

    pub(crate) fn crashed(&self, what: &str) -> Trouble {
        Trouble::new(Cause::Crashed, format!("{} {what}.", self.harness))
            .hint("The next message starts it again.")
    }
}

async fn feed(mut stdin: ChildStdin, mut lines: mpsc::UnboundedReceiver<Vec<u8>>) {
    while let Some(line) = lines.recv().await
        && stdin.write_all(&line).await.is_ok()
    {}
}

/// Passes standard error to the log, and gives the end of it.
async fn relay(mut stderr: ChildStderr, log: Log) -> String {
    let (mut buffer, mut last) = (vec![0; 8 << 10], Vec::new());
    while let Ok(count @ 1..) = stderr.read(&mut buffer).await {
        log(&buffer[..count]);
        last.extend(&buffer[..count]);
        last.drain(..last.len().saturating_sub(LAST_WORDS));
        if count == buffer.len() {
            // A flood slows its own agent, and nothing else.
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }
    String::from_utf8_lossy(&last).trim().into()
}

async fn wait(
    mut process: tokio::process::Child,
    dropped: oneshot::Receiver<()>,
) -> Option<ExitStatus> {
    tokio::select! {
        status = process.wait() => return status.ok(),
        _ = dropped => {}
    }
    ask_to_end(&process);
    process.wait().await.ok()
}

/// Sends SIGTERM to a child. One that has been waited for has no id, so no other process gets it.
pub fn ask_to_end(process: &tokio::process::Child) {
    if let Some(pid) = process.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
        let _ = kill_process(pid, Signal::TERM);
    }
}
