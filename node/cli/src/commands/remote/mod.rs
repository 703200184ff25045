//! `remote`, and the offer of remote control that pairing makes.

pub mod moving;

use std::path::{Path, PathBuf};

use console::style;
use pan_model::api::{Failure, Filter, Listing, Peer, ProjectRow, Proxy, Request, Status, Targets};
use serde::Serialize;

use crate::args::{Remote, RemoteOffer};
use crate::client::Client;
use crate::output::{self, cell, line, remark};
use crate::{Result, prompt};

/// The light modules that a reader needs around a QR code.
const MARGIN: usize = 2;

/// What `remote allow`, `deny` and `status` print.
#[derive(Serialize)]
struct Control {
    /// Machines that join later are allowed too.
    everyone: bool,
    machines: Vec<Peer>,
}

pub fn run(mut client: Client, command: Remote, json: bool) -> Result {
    let request = match command {
        Remote::Allow { machine } => Request::AllowRemote { machine, allowed: true },
        Remote::Deny { machine } => Request::AllowRemote { machine, allowed: false },
        Remote::Status => Request::Status {},
        Remote::Proxy { host, off } => {
            let is_change = off || host.is_some();
            let request = if is_change { Request::SetProxy { host } } else { Request::Proxy {} };
            output::result(json, &client.call(request)?, print_proxy);
            return Ok(());
        }
    };
    let Status { machine, allows_everyone, peers, .. } = client.call(request)?;
    let control = Control { everyone: allows_everyone, machines: peers };
    output::result(json, &control, |control| print_control(&cell(&machine), control));
    Ok(())
}

/// Asks whether the other machines may control this one. Told to `skip` it, as by `--yes`, only
/// the offer's own flag allows that.
pub fn ask(client: &mut Client, offer: RemoteOffer, skip: bool) -> Result<bool> {
    if offer.allow_remote || offer.no_allow_remote || skip {
        return Ok(offer.allow_remote);
    }
    let status: Status = client.call(Request::Status {})?;
    Ok(!status.keeper && !status.allows_everyone && ask_about("this one")?)
}

/// The question itself. Without a terminal the answer is no.
pub fn ask_about(machine: &str) -> Result<bool> {
    let machine = prompt::shown(machine);
    let question = format!("Let your other machines run agents and terminals on {machine}?");
    let ask = || {
        inquire::Confirm::new(&question)
            .with_default(false)
            .with_help_message("`pan remote allow` and `pan remote deny` change this at any time")
            .prompt()
    };
    Ok(prompt::is_interactive() && prompt::ask(prompt::cancelled(), ask)?)
}

/// Carries out the answer to [`ask`], once pairing has gone well.
pub fn grant(client: &mut Client, allowed: bool) -> Result {
    if allowed {
        client.call::<Status>(Request::AllowRemote { machine: None, allowed })?;
    }
    Ok(())
}

/// The folder of a new conversation. On another machine, that is by default its checkout of the
/// project that the user is in, and outside a repository none.
pub fn folder_on(
    client: &mut Client,
    machine: Option<&str>,
    cwd: Option<PathBuf>,
) -> Result<Option<String>> {
    let here = client.call::<Status>(Request::Status {})?.machine;
    let Some(machine) = machine.filter(|&machine| machine != here) else {
        return super::absolute(&cwd.unwrap_or(".".into())).map(Some);
    };
    if let Some(cwd) = cwd {
        return Ok(Some(cwd.to_string_lossy().into()));
    }
    let folder = super::absolute(".".as_ref())?;
    let theirs: Vec<ProjectRow> = client.call_on(Some(machine), Request::Projects {})?;
    let key = project_of(client, &folder)?;
    let same = theirs.into_iter().find(|row| Some(&row.project.key) == key.as_ref());
    let there = same.and_then(|row| row.folder);
    if there.is_none()
        && client.call::<Option<Targets>>(Request::Targets { cwd: folder })?.is_some()
    {
        let message = format!("{} is not known to have this repository.", cell(machine));
        return Err(Failure::new(message).hint("Name a folder there, such as --cwd '~/code/app'."));
    }
    Ok(there)
}

/// The key of a folder's project, if that has a conversation on any machine or was added here.
fn project_of(client: &mut Client, folder: &str) -> Result<Option<String>> {
    let filter = Filter { project: Some(folder.into()), limit: Some(1), ..Filter::default() };
    if let Some(row) = client.call::<Listing>(Request::List { filter })?.conversations.pop() {
        return Ok(Some(row.project.key));
    }
    let mut around: Vec<ProjectRow> = client.call(Request::Projects {})?;
    around.retain(|row| row.folder.as_ref().is_some_and(|it| Path::new(folder).starts_with(it)));
    let nearest = around.into_iter().max_by_key(|row| row.folder.as_ref().map(String::len));
    Ok(nearest.map(|row| row.project.key))
}

fn print_control(here: &str, Control { everyone, machines }: &Control) {
    let names = |has: fn(&Peer) -> bool| {
        let names: Vec<_> = machines.iter().filter(|it| has(it)).map(|it| cell(&it.name)).collect();
        Some(names.join(", ")).filter(|names| !names.is_empty())
    };
    line(match names(|peer| peer.allowed) {
        _ if *everyone => format!("Every member may control {here}, also those that join later."),
        Some(names) => format!("Only {names} may control {here}."),
        None => format!("No other machine may control {here}."),
    });
    if let Some(names) = names(|peer| peer.controllable) {
        line(format!("{here} can control {names}."));
    }
}

fn print_proxy(proxy: &Option<Proxy>) {
    let Some(Proxy { host, upstream, link, code }) = proxy else {
        return line(
            "The dashboard answers at localhost only. `pan remote proxy HOST` adds a host.",
        );
    };
    line(format!("Have your proxy pass https://{host}, with WebSockets, to {upstream}.\n"));
    if console::colors_enabled() {
        draw(code).for_each(|row| line(style(row).black().on_white().on_bright()));
    }
    line(format!("\n{link}\n"));
    remark("Whoever has this link can run commands here. Keep it to yourself.");
}

/// Two rows of a QR code to a line.
fn draw(code: &[String]) -> impl Iterator<Item = String> {
    let size = code.len() + 2 * MARGIN;
    let is_dark = move |x: usize, y: usize| {
        let row = code.get(y.wrapping_sub(MARGIN));
        row.and_then(|row| row.as_bytes().get(x.wrapping_sub(MARGIN))) == Some(&b'#')
    };
    let block = move |x, y| match (is_dark(x, y), is_dark(x, y + 1)) {
        (true, true) => '█',
        (true, false) => '▀',
        (false, true) => '▄',
        (false, false) => ' ',
    };
    (0..size).step_by(2).map(move |y| (0..size).map(|x| block(x, y)).collect())
}
