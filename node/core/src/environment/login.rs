//! The user's login shell, and the environment that it sets up.

use std::ffi::{CStr, OsStr};
use std::io::{self, Read, Seek};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use pan_agents::Environment;
use rustix::process::{Pid, Signal, kill_process_group, setsid};

use crate::Home;

/// For each of two tries.
const PATIENCE: Duration = Duration::from_secs(5);
const MAX_OUTPUT: u64 = 4 << 20;
/// Sets the variables apart from whatever the user's files print.
const MARK: &[u8] = b"\0pan\0";
const SCRIPT: &str = r"/usr/bin/printf '\000pan\000'; /usr/bin/env -0; /usr/bin/printf 'pan\000'";

/// The shell that the environment names, or else the account does.
pub fn shell(environment: &Environment) -> PathBuf {
    let named = environment.get(OsStr::new("SHELL")).map(PathBuf::from);
    let exists = |shell: &PathBuf| shell.is_file();
    named.filter(exists).or_else(|| account_shell().filter(exists)).unwrap_or("/bin/sh".into())
}

/// Version managers are set up by the interactive files, which may also hang or start something else.
pub fn ask(own: &Environment, home: &Home) -> io::Result<Environment> {
    run(own, home, &["-l", "-i"]).or_else(|_| run(own, home, &["-l"]))
}

fn run(own: &Environment, home: &Home, flags: &[&str]) -> io::Result<Environment> {
    // A pipe would stay open in whatever the user's files leave running, such as an ssh-agent.
    let mut output = tempfile::tempfile_in(home.path())?;
    let mut command = Command::new(shell(own));
    command.args(flags).args(["-c", SCRIPT]).env_clear().envs(own).current_dir(home.user());
    command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(Stdio::null());
    #[allow(unsafe_code, reason = "an interactive shell would take over the node's terminal")]
    // SAFETY: this is one system call, and it allocates nothing.
    unsafe {
        command.pre_exec(|| Ok(setsid().map(drop)?));
    }
    let (mut shell, deadline) = (command.spawn()?, Instant::now() + PATIENCE);
    while shell.try_wait()?.is_none() {
        if Instant::now() > deadline {
            kill_process_group(Pid::from_child(&shell), Signal::KILL)?;
            shell.wait()?;
            return Err(io::Error::other(format!("it took more than {} s", PATIENCE.as_secs())));
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    let mut printed = Vec::new();
    output.rewind()?;
    output.take(MAX_OUTPUT).read_to_end(&mut printed)?;
    parse(&printed).ok_or_else(|| io::Error::other("it ended without running a command"))
}

fn parse(printed: &[u8]) -> Option<Environment> {
    let rest = &printed[memchr::memmem::find(printed, MARK)? + MARK.len()..];
    Some(pan_agents::parse_environment(&rest[..memchr::memmem::rfind(rest, MARK)?]))
}

#[allow(unsafe_code, reason = "only the C library knows every source of accounts")]
fn account_shell() -> Option<PathBuf> {
    let (mut account, mut strings) = (std::mem::MaybeUninit::uninit(), [0; 4096]);
    let mut found = std::ptr::null_mut();
    // SAFETY: the buffers outlive every pointer into them, and are read only if they were filled.
    unsafe {
        let (buffer, length) = (strings.as_mut_ptr(), strings.len());
        libc::getpwuid_r(libc::getuid(), account.as_mut_ptr(), buffer, length, &mut found);
        let shell = Some(found.as_ref()?.pw_shell).filter(|shell| !shell.is_null())?;
        Some(OsStr::from_bytes(CStr::from_ptr(shell).to_bytes()).into())
    }
}
