//! The process that stands between the node and every program that it runs.
//!
//! Whatever the program starts ends within seconds of the program, of a SIGTERM or SIGHUP to the
//! guard, or of the node, however that dies. The guard shares the program's process group and
//! holds none of its files but piped input, so job control, keys and pipes work as if it were not there.

mod family;
mod input;
mod lifeline;
mod lock;

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::fd::RawFd;
use std::path::Path;
use std::process::Command;

use rustix::process::{self, Resource, Rlimit, Signal, WaitStatus};
use rustix::stdio;
use tokio::signal::unix::{self, SignalKind};

use self::family::Family;

/// What a terminal sends to its whole foreground, and only the program should act on.
const FOR_THE_PROGRAM: [Signal; 5] =
    [Signal::INT, Signal::QUIT, Signal::TSTP, Signal::TTIN, Signal::TTOU];

/// The words that run a program under a guard tied to this process, which must be `pan`.
///
/// It first waits for any guards that an earlier process gave the same `lock`.
pub fn prefix(lock: &Path) -> io::Result<Vec<OsString>> {
    lock::outwait(lock)?;
    // Linux keeps this name for the running binary when an upgrade replaces or removes its file.
    let pan =
        if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
    let lifeline = format!("--lifeline={}", lifeline::offer()?);
    Ok(vec![pan.into(), "guard".into(), lifeline.into(), "--lock".into(), lock.into(), "--".into()])
}

/// The same words for a program whose standard input is to become its controlling terminal.
pub(crate) fn in_terminal(prefix: &[OsString]) -> Vec<OsString> {
    let mut words = prefix.to_vec();
    words.insert(words.len().saturating_sub(1), "--terminal".into());
    words
}

/// Makes this process the guard of a program, and ends it as the program ended. Returns only if
/// the program could not be started.
pub fn run(
    lifeline: RawFd,
    lock: Option<&Path>,
    is_terminal: bool,
    program: &OsStr,
    arguments: &[OsString],
) -> io::Error {
    // The program runs all the same if the file has gone.
    let _share = lock.map(lock::share);
    let watch = || {
        if is_terminal {
            process::setsid()?;
            process::ioctl_tiocsctty(stdio::stdin())?;
        }
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.block_on(watch(lifeline, is_terminal, Command::new(program).args(arguments)))
    };
    watch().map_or_else(|error| error, |status| exit_as(status))
}

async fn watch(
    lifeline: RawFd,
    is_terminal: bool,
    program: &mut Command,
) -> io::Result<Option<WaitStatus>> {
    // Handled rather than ignored, since a program inherits what is ignored.
    let handle = |signal: Signal| unix::signal(SignalKind::from_raw(signal.as_raw()));
    FOR_THE_PROGRAM.into_iter().try_for_each(|signal| handle(signal).map(drop))?;
    let (mut child, mut terminate, mut hangup) =
        (handle(Signal::CHILD)?, handle(Signal::TERM)?, handle(Signal::HUP)?);
    let mut cut = std::pin::pin!(lifeline::hold(lifeline)?);
    let mut input = (!is_terminal).then(|| input::relay(program)).transpose()?.map(Box::pin);
    let nothing = File::options().read(true).write(true).open("/dev/null")?;

    let mut family = Family::start(program)?;
    let _ =
        (stdio::dup2_stdin(&nothing), stdio::dup2_stdout(&nothing), stdio::dup2_stderr(&nothing));
    while family.status().is_none() {
        tokio::select! {
            biased;
            _ = child.recv() => { family.reap(); }
            _ = terminate.recv() => break,
            _ = hangup.recv() => break,
            () = &mut cut => break,
            Some(never) = async { Some(input.as_mut()?.await) } => match never {},
        }
    }
    family.end();
    Ok(family.status())
}

fn exit_as(status: Option<WaitStatus>) -> ! {
    if let Some(signal) = status.and_then(WaitStatus::terminating_signal) {
        let _ = process::setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
        #[allow(unsafe_code, reason = "nothing safe gives a signal its default action back")]
        // SAFETY: no handler is installed, and neither call touches memory.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
    std::process::exit(status.and_then(WaitStatus::exit_status).unwrap_or(1))
}
