//! Running the node, in this process or in one that outlives it.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use pan_core::{Flags, Home, SandboxLine};
use pan_model::api::{Failure, Status};

use crate::Result;
use crate::client::{self, Client};
use crate::log::Log;
use crate::output::to_json;
use crate::service::Service;

/// How long to wait for a node that is starting or stopping.
const PATIENCE: Duration = Duration::from_secs(30);
/// How long a service manager gets to start it.
const SERVICE_PATIENCE: Duration = Duration::from_secs(2);

/// Starts a node in the background and connects to it, or to one that another command has just started.
pub fn start(home: &Home, flags: &Flags) -> Result<Client> {
    // Started here, it would not come back after a crash. If the service fails, this says why.
    if *flags == Flags::default()
        && Service::of(home).start()
        && let Ok(client) = wait(home, SERVICE_PATIENCE, || Ok(Client::running(home)))
    {
        return Ok(client);
    }
    wait(home, PATIENCE, || {
        let is_free = home.lock()?.is_some();
        if is_free {
            spawn(home, flags)?;
        }
        Ok(Client::running(home))
    })
}

/// Waits until no node is running.
pub fn wait_until_stopped(home: &Home) -> Result {
    wait(home, PATIENCE, || home.lock()).map(drop)
}

/// Waits for the node that the service is starting.
pub fn wait_until_started(home: &Home) -> Result {
    wait(home, PATIENCE, || Ok(Client::running(home))).map(drop).map_err(|_| {
        Failure::new("The service is installed, but its node does not answer.")
            .hint("Run `pan doctor` to see why.")
    })
}

/// Runs the node in this process, unless one is running.
pub fn run(home: &Home, flags: &Flags, log: Log, ready: impl FnOnce(Status)) -> Result<Option<()>> {
    refuse_in_sandbox(home)?;
    let Some(lock) = home.lock()? else { return Ok(None) };
    log.begin(home);
    // The lock must outlast the workers, which end only with the process.
    std::mem::forget(lock);
    pan_core::run(home, flags, ready).map(Some)
}

/// Runs the node for [`start`], which reads one line: `null`, or why it failed.
pub fn run_detached(home: &Home, flags: &str) -> Result {
    let tell = |failure: Option<&Failure>| _ = writeln!(std::io::stdout(), "{}", to_json(&failure));
    // A session of its own keeps the node alive when the terminal closes.
    let _ = rustix::process::setsid();
    let flags = serde_json::from_str(flags)
        .map_err(|error| Failure::new(format!("Bad flags: {error}.")))?;
    let outcome = run(home, &flags, Log::Files, |_| tell(None));
    tell(outcome.as_ref().err());
    outcome.map(drop)
}

/// A node started there could reach nothing, and would end with the command.
fn refuse_in_sandbox(home: &Home) -> Result {
    if !home.connect().is_err_and(|error| client::is_forbidden(&error)) {
        return Ok(());
    }
    Err(match SandboxLine::open(home) {
        Ok(_) => pan_core::sandbox_refusal(),
        Err(error) if client::is_forbidden(&error) => {
            Failure::new(format!("This sandbox leaves no way to reach pan: {error}."))
                .hint("Run the command outside the sandbox.")
        }
        Err(_) => Failure::new("pan is not running, and cannot be started inside a sandbox.")
            .hint("Run `pan up` in a terminal."),
    })
}

fn spawn(home: &Home, flags: &Flags) -> Result {
    let log = home.log();
    let spawn = || {
        // What the runtime says when it aborts goes here.
        let stderr = std::fs::File::options().append(true).create(true).open(&log)?;
        let mut command = Command::new(std::env::current_exe()?);
        command
            .args(["up", "--detached", &to_json(flags)])
            .env("PAN_HOME", home.path())
            .current_dir(home.path());
        let mut node =
            command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(stderr).spawn()?;
        let mut line = String::new();
        node.stdout.take().map_or(Ok(0), |stdout| BufReader::new(stdout).read_line(&mut line))?;
        std::io::Result::Ok(line)
    };
    let line = spawn().map_err(|error| Failure::new(format!("Cannot start the node: {error}.")))?;
    let crashed = || {
        Failure::new("The node stopped while starting.")
            .hint(format!("Its log is {}.", log.display()))
    };
    serde_json::from_str::<Option<Failure>>(&line).map_err(|_| crashed())?.map_or(Ok(()), Err)
}

fn wait<T>(
    home: &Home,
    patience: Duration,
    mut attempt: impl FnMut() -> Result<Option<T>>,
) -> Result<T> {
    refuse_in_sandbox(home)?;
    let deadline = Instant::now() + patience;
    loop {
        if let Some(found) = attempt()? {
            return Ok(found);
        }
        if Instant::now() > deadline {
            let message =
                format!("A node is running in {}, but does not answer.", home.path().display());
            return Err(Failure::new(message).hint("End that `pan` process, then try again."));
        }
        std::thread::sleep(Duration::from_millis(5));
    }
}
