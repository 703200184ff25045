//! Reaching a machine through the user's own `ssh`, whose stdio is then a tunnel.
//!
//! The only hosts are those that were given to this very node; nothing from a peer names one.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::process::Stdio;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use pan_vault::MachineId;
use parking_lot::Mutex;
use quinn::Connection;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::Command;
use tokio::time::timeout;

use crate::shared::{Shared, Topic};
use crate::tunnel::Tunnel;
use crate::{Error, Route};

/// What starts the line after which the far end's output is the tunnel. A shell's start-up files
/// may print before it.
pub const MARK: &str = "pan tunnel 1";
/// How much may be printed up to the end of that line.
pub const MAX_PREAMBLE: u64 = 1 << 20;
/// A shell's exit code for a program that it cannot find.
pub const NOT_FOUND: i32 = 127;

/// Where pan is looked for after the PATH, which a login without a terminal often cuts short.
const USUAL_FOLDERS: &str = "$HOME/.cargo/bin:$HOME/.local/bin:$HOME/.pan/bin";
/// Whatever the user's settings lend to a host in a session of theirs, a tunnel lends nothing.
const OPTIONS: [&str; 5] = [
    "ForwardAgent=no",
    "ForwardX11=no",
    "ClearAllForwardings=yes",
    "RemoteCommand=none",
    "RequestTTY=no",
];
const BATCH_OPTIONS: [&str; 3] = ["BatchMode=yes", "ConnectTimeout=10", "ControlMaster=no"];
const LOGIN: Duration = Duration::from_secs(20);
/// Hosts lock out an address that connects often, and sooner one that fails to log in.
const FIRST_REST: Duration = Duration::from_secs(2);
const LAST_REST: Duration = Duration::from_secs(30);
const LOCKED_REST: Duration = Duration::from_secs(900);

/// How `ssh` is run, and when it may next be for each machine.
#[derive(Default)]
pub(crate) struct Ssh {
    pub environment: OnceLock<BTreeMap<OsString, OsString>>,
    rests: Mutex<BTreeMap<MachineId, (Instant, Duration)>>,
}

/// The arguments with which `ssh` runs `pan tunnel` on a host, with `flags`, which need no quoting.
pub fn arguments(host: &str, flags: &str) -> Result<Vec<String>, Error> {
    check(host)?;
    let command = format!("sh -c 'PATH=$PATH:{USUAL_FOLDERS}; exec pan tunnel {flags}'");
    let options = OPTIONS.map(|option| format!("-o{option}"));
    Ok(options.into_iter().chain(["--".into(), host.into(), command]).collect())
}

/// Refuses a host that `ssh`, or a `ProxyCommand`'s shell, could take for anything else.
pub(crate) fn check(host: &str) -> Result<(), Error> {
    let is_plain = |it: char| it.is_alphanumeric() || "-._@:/[]%+".contains(it);
    let is_named = |part: &str| !part.is_empty() && !part.starts_with('-');
    match host.trim_start_matches("ssh://").split('@').all(is_named) && host.chars().all(is_plain) {
        true => Ok(()),
        false => Err(Error::BadSshHost(host.into())),
    }
}

impl Ssh {
    pub fn is_due(&self, machine: MachineId) -> bool {
        self.environment.get().is_some()
            && self.rests.lock().get(&machine).is_none_or(|(since, rest)| since.elapsed() >= *rest)
    }

    /// Makes every host due, except those that refused to let this machine in.
    pub fn start_afresh(&self) {
        self.rests.lock().retain(|_, (_, rest)| *rest == LOCKED_REST);
    }
}

/// Connects to a machine without asking the user anything, or says in a phrase why not.
pub(crate) async fn connect(
    shared: &Shared,
    host: &str,
    machine: MachineId,
) -> Result<Connection, String> {
    let opened = timeout(LOGIN, open(shared, host)).await;
    let why = match opened.unwrap_or_else(|_| Err("it did not answer".into())) {
        Ok(tunnel) => match tunnel.connect(shared, Route::Ssh).await {
            Some((connection, found)) if found == machine => {
                shared.ssh.rests.lock().remove(&machine);
                return Ok(connection);
            }
            Some(_) => "the pan there is another machine".into(),
            None => "the pan there does not answer".into(),
        },
        Err(why) => why,
    };
    let is_locked = ["Permission denied", "Host key verification", "authentication failures"]
        .iter()
        .any(|words| why.contains(words));
    let mut rests = shared.ssh.rests.lock();
    let longer = rests.get(&machine).map_or(FIRST_REST, |(_, rest)| LAST_REST.min(*rest * 2));
    rests.insert(machine, (Instant::now(), if is_locked { LOCKED_REST } else { longer }));
    drop(rests);
    if is_locked && shared.link(machine).is_none() {
        let warning = format!(
            "Machine {:?} needs `ssh {host}` to work without a prompt: {why}. Mend that, then run \
             `pan vault sync`.",
            shared.name(machine)
        );
        shared.warn(Topic::Connection(machine), Some(warning));
    }
    Err(format!("ssh to {host} failed: {why}"))
}

async fn open(shared: &Shared, host: &str) -> Result<Tunnel, String> {
    let mut ssh = Command::new("ssh");
    ssh.args(BATCH_OPTIONS.map(|option| format!("-o{option}")))
        .args(arguments(host, "").map_err(|error| error.to_string())?)
        .env_clear()
        .envs(shared.ssh.environment.get().into_iter().flatten())
        .env("SSH_ASKPASS_REQUIRE", "never")
        .kill_on_drop(true);
    let piped = ssh.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut ssh = piped.spawn().map_err(|error| format!("it cannot be run: {error}"))?;
    let (Some(input), Some(output), Some(errors)) =
        (ssh.stdin.take(), ssh.stdout.take(), ssh.stderr.take())
    else {
        unreachable!("all three are piped");
    };
    let (mut output, mut line) = (BufReader::new(output).take(MAX_PREAMBLE), Vec::new());
    while output.read_until(b'\n', &mut line).await.is_ok_and(|length| length > 0) {
        if line.starts_with(MARK.as_bytes()) {
            let mut tunnel = shared.transport.tunnels.open(Route::Ssh, output.into_inner(), input);
            tunnel.accompany(async move {
                let _ = tokio::io::copy(&mut { errors }, &mut tokio::io::sink()).await;
                let _ = ssh.wait().await;
            });
            return Ok(tunnel);
        }
        line.clear();
    }
    let _ = errors.take(MAX_PREAMBLE).read_to_end(&mut line).await;
    if ssh.wait().await.is_ok_and(|status| status.code() == Some(NOT_FOUND)) {
        return Err("pan is not on the PATH there".into());
    }
    let said = String::from_utf8_lossy(&line);
    let last = said.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("it ended early");
    let last = last.trim_start_matches("Error: ").trim_end().trim_end_matches('.');
    Err(last.chars().filter(|it| !it.is_control()).take(200).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_host_is_given_to_ssh() {
        for host in ["nas", "me@nas.example", "ssh://me@[2001:db8::1]:2222", "fe80::1%eth0"] {
            assert_eq!(arguments(host, "").unwrap()[OPTIONS.len()..][..2], ["--", host]);
        }
        for host in ["", "-v", "me@-v", "ssh://-v", "me@", "a b", "a\nb", "a;b", "$(a)", "`a`"] {
            assert!(matches!(arguments(host, ""), Err(Error::BadSshHost(_))), "{host}");
        }
    }
}
