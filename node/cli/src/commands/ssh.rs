//! `vault add`, and `tunnel`, which it runs on the other machine through the user's `ssh`.
//!
//! Each end joins `ssh`'s stdio to its own node. `ssh` runs here, and not in the node, so that its
//! prompts reach the user.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{IpAddr, SocketAddr};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::thread;

use pan_core::{Flags, Home, ssh};
use pan_model::api::{AddedHost, Failure, Invitation, Request, Status};
use serde::{Deserialize, Serialize};

use super::{pairing, remote};
use crate::args::{Add, Tunnel};
use crate::client::Client;
use crate::output::{self, cell, line, remark, to_json};
use crate::{Result, daemon, prompt};

/// What the far end says before the tunnel begins.
#[derive(Serialize, Deserialize)]
struct Hello {
    listen: SocketAddr,
    code: Option<String>,
    /// What it would share.
    projects: Vec<String>,
}

/// An `ssh` that ends when this is dropped.
struct Login(Child);

pub fn add(mut client: Client, add: Add, json: bool) -> Result {
    let Add { host, keeper, code, yes, remote: offer, allow_remote_there } = add;
    let is_new = code.is_none() && !keeper;
    let opens = allow_remote_there || is_new && !yes && remote::ask_about(&host)?;
    let flags = match (&code, keeper) {
        (Some(_), _) => "",
        (None, true) => "--pair --keeper",
        (None, false) if opens => "--pair --allow-remote",
        (None, false) => "--pair",
    };
    let arguments = ssh::arguments(&host, flags).map_err(|_| {
        Failure::new(format!("{host:?} is not a host for ssh."))
            .hint("Give it as [USER@]HOST. Options such as the port belong in ~/.ssh/config.")
    })?;
    pairing::agree_to_share(&mut client, yes, json)?;
    let allowed = remote::ask(&mut client, offer, yes || keeper)?;
    let ssh =
        Command::new("ssh").args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let mut login = Login(ssh.map_err(|error| {
        Failure::new(format!("Cannot run ssh: {error}.")).hint("Install OpenSSH's client.")
    })?);
    let (Some(input), Some(output)) = (login.0.stdin.take(), login.0.stdout.take()) else {
        unreachable!("both are piped");
    };
    let mut output = BufReader::new(output);
    let hello = login.hear(&host, &mut output)?;
    agree_for(&host, &hello.projects, yes)?;

    let (node, tunnel) = client.tunnel()?;
    bridge(node, output, input)?;
    // A code that the user gave may be any member's, so it says nothing of the host's role.
    let keeper = keeper && code.is_none();
    let code = code.or(hello.code).unwrap_or_default();
    let places = places(&host, hello.listen);
    let request = Request::AddSshHost { host: host.clone(), tunnel, code, places, keeper };
    let added: AddedHost = prompt::waiting(&mut client, "Pairing", |client| client.call(request))?;
    remote::grant(&mut client, allowed)?;
    if !added.failures.is_empty() {
        prompt::waiting(&mut client, "Syncing", |client| client.call::<Status>(Request::Sync {}))?;
        remark(format!(
            "Warning: the two have synced once, but pan cannot reach {host} by itself:\n  {}\n\
             Open its UDP port {}, or let `ssh {host}` log in without a prompt.",
            added.failures.iter().map(|it| cell(it)).collect::<Vec<_>>().join("\n  "),
            hello.listen.port()
        ));
    }
    output::result(json, &added.peer, |peer| {
        let role = if peer.keeper { " as a keeper" } else { "" };
        let how = peer.how().filter(|_| added.failures.is_empty());
        let how = how.map(|how| format!(" It is reached {how}.")).unwrap_or_default();
        line(cell(&format!("Added {}{role}.{how}", peer.name)))
    });
    Ok(())
}

pub fn tunnel(home: &Home, Tunnel { pair, keeper, allow_remote }: Tunnel) -> Result {
    let mut client = match Client::running(home) {
        Some(client) => client,
        None if !pair && home.was_stopped() => {
            return Err(Failure::new("pan was stopped there with `pan down`."));
        }
        None => daemon::start(home, &Flags { keeper: keeper.then_some(true), ..Flags::default() })?,
    };
    let status: Status = client.call(Request::Status {})?;
    if keeper && !status.keeper {
        return Err(Failure::new("pan is already running there, and not as a keeper.")
            .hint("Run `pan down` there first, or leave out --keeper."));
    }
    let broken = |error: &dyn std::error::Error| Failure::new(format!("Cannot tunnel: {error}."));
    let listen = status.listen.parse().map_err(|error| broken(&error))?;
    let mut hello = Hello { listen, code: None, projects: Vec::new() };
    if pair {
        let projects = pairing::local_projects(&mut client)?;
        hello.projects = projects.iter().filter(|it| !it.excluded).map(pairing::label).collect();
        hello.code = Some(client.call::<Invitation>(Request::Invite { keeper: None })?.code);
        remote::grant(&mut client, allow_remote)?;
    }
    let (node, _) = client.tunnel()?;
    // Standard output would hold back all that follows the last line break.
    let output = io::stdout().as_fd().try_clone_to_owned().map(File::from);
    let mut output = output.map_err(|error| broken(&error))?;
    writeln!(output, "\n{} {}", ssh::MARK, to_json(&hello)).map_err(|error| broken(&error))?;
    let _ = bridge(node, io::stdin(), output)?.join();
    Ok(())
}

impl Login {
    fn hear(&mut self, host: &str, output: &mut BufReader<ChildStdout>) -> Result<Hello> {
        let mut lines = output.take(ssh::MAX_PREAMBLE).split(b'\n').map_while(io::Result::ok);
        let said = lines.find_map(|line| Some(line.strip_prefix(ssh::MARK.as_bytes())?.to_vec()));
        if let Some(said) = said {
            return serde_json::from_slice(&said).map_err(|_| {
                Failure::new(format!("{host} runs another version of pan."))
                    .hint("Install the same version on both machines.")
            });
        }
        let has_ended = output.fill_buf().is_ok_and(<[u8]>::is_empty);
        Err(match has_ended.then(|| self.0.wait().ok()?.code()).flatten() {
            Some(ssh::NOT_FOUND) => Failure::new(format!(
                "pan is not installed on {host}, or is not on the PATH that ssh commands get there."
            ))
            .hint("Put it in /usr/local/bin, ~/.local/bin or ~/.cargo/bin there."),
            Some(255) => Failure::new(format!("ssh could not log in to {host}."))
                .hint(format!("Check that `ssh {host}` works.")),
            _ => Failure::new(format!("pan did not start on {host}.")),
        })
    }
}

impl Drop for Login {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn agree_for(host: &str, projects: &[String], yes: bool) -> Result {
    if projects.is_empty() {
        return Ok(());
    }
    remark(format!("{host} has projects of its own to share:"));
    projects.iter().for_each(|project| remark(format!("  {}", cell(project))));
    if yes {
        return Ok(());
    }
    remark("To keep one back, say no and run `pan vault exclude PATH` there.");
    prompt::confirm("Share them?", Failure::new("Sharing needs your agreement.").hint("Add --yes."))
}

/// Where the host's node may answer over UDP: at the name that `ssh` resolves, on the node's port.
fn places(host: &str, listen: SocketAddr) -> Vec<String> {
    let settings = Command::new("ssh").args(["-G", "--", host]).stdin(Stdio::null()).output();
    let settings = String::from_utf8(settings.map(|it| it.stdout).unwrap_or_default());
    let settings = settings.unwrap_or_default();
    let name = settings.lines().find_map(|line| line.strip_prefix("hostname "));
    let place = |name: &str| match name.parse::<IpAddr>() {
        Ok(ip) => SocketAddr::new(ip, listen.port()).to_string(),
        Err(_) => format!("{name}:{}", listen.port()),
    };
    name.map(place).into_iter().collect()
}

/// Copies both ways on threads of their own. The one that it gives ends when either side does.
fn bridge(
    node: UnixStream,
    mut input: impl Read + Send + 'static,
    mut output: impl Write + Send + 'static,
) -> Result<thread::JoinHandle<()>> {
    // Between plain descriptors `io::copy` splices, which locks a pipe for as long as it waits.
    let copy = |from: &mut dyn Read, to: &mut dyn Write| _ = io::copy(from, to);
    let mut to_node =
        node.try_clone().map_err(|error| Failure::new(format!("Cannot tunnel: {error}.")))?;
    thread::spawn(move || {
        copy(&mut input, &mut to_node);
        let _ = to_node.shutdown(std::net::Shutdown::Both);
    });
    Ok(thread::spawn(move || copy(&mut &node, &mut output)))
}
