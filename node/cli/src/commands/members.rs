//! `vault machines`, `remove`, `adopt`, `rotate-key`, `rename` and `peer`.

use pan_model::api::{Departure, Failure, Former, Removal, Request, Status};
use serde::Serialize;

use crate::args::{Hosts, Members};
use crate::client::Client;
use crate::output::{self, cell, line, remark};
use crate::{Result, prompt};

#[derive(Serialize)]
struct Row {
    id: String,
    name: String,
    /// `this`, `online`, `offline`, `removed`, `disputed` or `left`.
    state: &'static str,
    keeper: bool,
    how: Option<String>,
    set_aside: u32,
}

pub fn run(mut client: Client, command: Members, json: bool) -> Result {
    match command {
        Members::Machines => machines(client, json)?,
        Members::Remove { machine, yes } => {
            agree(
                yes,
                &format!(
                    "Remove {:?}? To come back it has to pair as a new machine.",
                    cell(&machine)
                ),
            )?;
            let removal: Removal = prompt::waiting(&mut client, "Removing", |client| {
                client.call(Request::RemoveMachine { machine })
            })?;
            output::result(json, &removal, |Removal { name, untold }| {
                line(format!(
                    "Removed {}, and changed the key. Its earlier work stays, and it keeps what it already has.",
                    cell(name)
                ));
                tell_of(untold, "trust it");
            });
        }
        Members::Adopt { machine, yes } => {
            agree(
                yes,
                &format!(
                    "Accept what {:?} wrote, though a thief may have written it?",
                    cell(&machine)
                ),
            )?;
            let adopted: u32 = client.call(Request::Adopt { machine })?;
            output::result(json, &serde_json::json!({ "adopted": adopted }), |_| match adopted {
                0 => line("Nothing of that machine's is set aside here."),
                _ => line(format!("Adopted {}. The machine stays out.", entries(adopted))),
            });
        }
        Members::RotateKey => {
            let untold: Vec<String> = prompt::waiting(&mut client, "Changing the key", |client| {
                client.call(Request::RotateKey {})
            })?;
            output::result(json, &serde_json::json!({ "untold": untold }), |_| {
                line("Changed the key. What was written before stays under the old one.");
                tell_of(&untold, "use the old key");
            });
        }
        Members::Peer(command) => {
            let (add, remove) = match command {
                Hosts::List => (None, None),
                Hosts::Add { host } => (Some(host), None),
                Hosts::Remove { host } => (None, Some(host)),
            };
            let hosts: Vec<String> = client.call(Request::Hosts { add, remove })?;
            output::result(json, &hosts, |hosts| {
                remark(if hosts.is_empty() {
                    "No host is added."
                } else {
                    "pan looks for members at:"
                });
                hosts.iter().for_each(|host| line(cell(host)));
            });
        }
        Members::Rename { name, machine } => {
            let renamed = format!("Renamed to {}.", cell(name.trim()));
            let status: Status = client.call(Request::RenameMachine { machine, name })?;
            output::result(json, &status, |_| line(renamed));
        }
    }
    Ok(())
}

fn machines(mut client: Client, json: bool) -> Result {
    let status: Status = client.call(Request::Status {})?;
    let former: Vec<Former> = client.call(Request::Former {})?;
    let row = |id, name, state| Row { id, name, state, keeper: false, how: None, set_aside: 0 };
    let mut rows = vec![Row {
        keeper: status.keeper,
        how: Some(format!("at {}", status.listen)),
        ..row(status.id, status.machine, "this")
    }];
    rows.extend(status.peers.into_iter().map(|peer| Row {
        keeper: peer.keeper,
        how: peer.how(),
        ..row(peer.id, peer.name, if peer.online { "online" } else { "offline" })
    }));
    rows.extend(former.into_iter().map(|Former { id, name, why, set_aside }| Row {
        set_aside,
        ..row(
            id,
            name,
            match why {
                Departure::Removed => "removed",
                Departure::Disputed => "disputed",
                Departure::Left => "left",
            },
        )
    }));
    output::result(json, &rows, |rows| {
        output::table(
            ["ID", "NAME", "STATE", "DETAIL"],
            rows.iter().map(|Row { id, name, state, keeper, how, set_aside }| {
                let aside = (*set_aside > 0).then(|| format!("{} set aside", entries(*set_aside)));
                let state = if *state == "this" { "this machine" } else { state };
                [
                    format!("{id:.8}"),
                    name.clone(),
                    if *keeper { format!("{state}, keeper") } else { state.into() },
                    aside.or(how.clone()).unwrap_or_default(),
                ]
            }),
        );
        if rows.iter().any(|row| row.state == "removed" && row.set_aside > 0) {
            remark("To accept work that was set aside, run `pan vault adopt MACHINE`.");
        }
    });
    Ok(())
}

fn agree(yes: bool, question: &str) -> Result {
    let unanswered = Failure::new(question).hint("Add --yes.");
    if yes { Ok(()) } else { prompt::confirm_grave(question, unanswered) }
}

fn tell_of(untold: &[String], verb: &str) {
    if !untold.is_empty() {
        line(format!(
            "Out of reach, and so will {verb} until they hear: {}.",
            cell(&untold.join(", "))
        ));
    }
}

fn entries(number: u32) -> String {
    format!("{number} {}", if number == 1 { "entry" } else { "entries" })
}
