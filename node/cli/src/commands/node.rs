//! `up`, `down`, `status` and `vault new-identity`.

use console::style;
use pan_core::{Flags, Home};
use pan_model::api::{Failure, Lid, Request, Status};

use crate::args::Up;
use crate::client::Client;
use crate::log::Log;
use crate::output::{self, cell, field, line, remark};
use crate::{Result, daemon, prompt};

pub fn up(home: &Home, up: Up, json: bool) -> Result {
    if let Some(flags) = &up.detached {
        return daemon::run_detached(home, flags);
    }
    let mdns = (up.mdns || up.no_mdns).then_some(up.mdns);
    let keeper = up.keeper.then_some(true);
    let flags = Flags { name: up.name, port: up.port, listen: up.listen, mdns, keeper };
    let already_running = |more: &str| {
        Failure::new(format!("pan is already running here{more}.")).hint("Run `pan down` first.")
    };
    let greet = |status: &Status| {
        output::result(json, status, print_status);
        if !up.no_open && !status.keeper {
            open_dashboard(home, status);
        }
    };
    // Its output would put the dashboard's token into the system's journal.
    if up.service {
        return daemon::run(home, &flags, Log::Files, drop).map(drop);
    }
    if up.foreground {
        return daemon::run(home, &flags, Log::Terminal, |status| greet(&status))?
            .ok_or_else(|| already_running(""));
    }
    let mut client = match Client::running(home) {
        Some(_) if flags.would_change(home)? => {
            return Err(already_running(", with other settings"));
        }
        Some(client) => {
            remark("pan is already running here.");
            client
        }
        None => daemon::start(home, &flags)?,
    };
    greet(&client.call(Request::Status {})?);
    Ok(())
}

pub fn down(home: &Home, yes: bool, json: bool) -> Result {
    let was_running = stop(home, yes)?;
    output::result(json, &serde_json::json!({ "stopped": was_running }), |_| {
        line(if was_running { "Stopped." } else { "pan is not running here." })
    });
    Ok(())
}

/// Stops the node, and says whether there was one.
pub fn stop(home: &Home, yes: bool) -> Result<bool> {
    let client = Client::running(home);
    let was_running = client.is_some();
    if let Some(mut client) = client {
        if !yes {
            super::supervising::waiting::spare_turns(&mut client)?;
        }
        // The node may be gone before its reply is, and waiting shows whether it stopped.
        let _ = client.call::<()>(Request::Down {});
    }
    daemon::wait_until_stopped(home).map(|()| was_running)
}

pub fn new_identity(mut client: Client, name: String, json: bool) -> Result {
    client.call::<()>(Request::NewIdentity { name })?;
    daemon::wait_until_stopped(&client.home)?;
    status(Client::start(&client.home)?, json)
}

pub fn status(mut client: Client, json: bool) -> Result {
    output::result(json, &client.call(Request::Status {})?, print_status);
    Ok(())
}

/// Where the conversations are safe, in words.
pub fn safety(status: &Status) -> String {
    match status.unsent {
        _ if status.peers.is_empty() && status.stores.is_empty() => "only on this machine".into(),
        0 => "all that are shared are safe elsewhere too".into(),
        unsent => format!("{unsent} with changes that are only on this machine"),
    }
}

pub fn print_status(status: &Status) {
    field(
        "Machine",
        format!(
            "{} (pid {}, listening on {})",
            style(cell(&status.machine)).bold(),
            status.pid,
            status.listen
        ),
    );
    field("Dashboard", status.url.clone());
    let count = status.conversations;
    match count {
        _ if status.keeper => field("Role", "keeper: stores and relays, and has no key".into()),
        0 => field("Conversations", "none yet".into()),
        _ => field("Conversations", format!("{count}, {}", safety(status))),
    }
    let Lid { can_close, reason } = &status.lid;
    match can_close {
        _ if status.keeper => {}
        true => field("Lid", format!("{} {reason}", style("can be closed.").green())),
        false => field("Lid", format!("{} {reason}", style("keep it open.").yellow())),
    }
    status.progress.iter().for_each(|&progress| field("Working", prompt::describe(progress)));
    for peer in &status.peers {
        let online = |how: String| style(format!("online {}", cell(&how))).green();
        let state = peer.how().map_or(style("offline".into()).dim(), online);
        let role = if peer.keeper { " (keeper)" } else { "" };
        field("Peer", format!("{}{role}, {state}", cell(&peer.name)));
    }
    for store in &status.stores {
        field("Store", format!("{}, {}", cell(&store.name), store.state()));
    }
    if status.peers.is_empty() {
        field("Peers", "none; add a machine with `pan vault invite`".into());
    }
    status
        .warnings
        .iter()
        .for_each(|warning| field("Warning", style(cell(warning)).yellow().to_string()));
}

fn open_dashboard(home: &Home, status: &Status) {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let has_display = is_set("DISPLAY")
        || is_set("WAYLAND_DISPLAY")
        || is_set("BROWSER")
        || cfg!(target_os = "macos") && !is_set("SSH_CONNECTION");
    if has_display {
        // A browser's arguments can be read by every user of the machine, so it is not given the token.
        let link = Client::running(home)
            .and_then(|mut client| client.call::<String>(Request::SignInLink {}).ok());
        if link.is_none_or(|link| open::that_detached(link).is_err()) {
            remark("No browser could be opened. Open the dashboard's address by hand.");
        }
        return;
    }
    let port =
        status.url.rsplit(':').next().and_then(|rest| rest.split('/').next()).unwrap_or_default();
    let system = rustix::system::uname();
    let host = system.nodename().to_string_lossy();
    remark(format!(
        "\nThere is no display here. To open the dashboard on another machine, run this there:\n  ssh -L {port}:127.0.0.1:{port} {host}"
    ));
}
