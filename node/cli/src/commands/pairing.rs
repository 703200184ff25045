//! `vault invite` and `vault join`. Each first shows what this machine will share.

use console::style;
use indicatif::DecimalBytes;
use pan_model::api::{Excluded, Exclusion, Failure, Invitation, Peer, ProjectRow, Request, Status};

use crate::client::Client;
use crate::output::{self, cell, count, line, remark};
use crate::{Result, prompt};

pub fn invite(mut client: Client, yes: bool, json: bool) -> Result {
    agree_to_share(&mut client, yes, json)?;
    let invitation: Invitation = client.call(Request::Invite {})?;
    output::result(json, &invitation, |Invitation { code, addresses, .. }| {
        line(format!(
            "On the other machine, within ten minutes, run:\n\n  {}\n",
            style(format!("pan vault join {code}")).bold()
        ));
        line(
            "If it is on another network or a VPN, add the address by which it reaches this one:\n",
        );
        addresses.iter().for_each(|address| {
            line(format!("  pan vault join {code} --peer {}", shell_safe(address)))
        });
    });
    Ok(())
}

pub fn join(
    mut client: Client,
    code: String,
    peer: Option<String>,
    yes: bool,
    json: bool,
) -> Result {
    let chosen = agree_to_share(&mut client, yes, json)?;
    let joined = prompt::waiting(&mut client, "Joining", |client| {
        client.call::<Peer>(Request::Join { code, peer })
    });
    if joined.is_err() && chosen {
        remark("Your choice of projects is kept.");
    }
    output::result(json, &joined?, |peer| {
        line(format!(
            "Joined {}. Conversations are arriving; `pan status` shows how far.",
            cell(&peer.name)
        ))
    });
    Ok(())
}

/// Lists the projects and lets the user keep some back. Says whether that changed any.
fn agree_to_share(client: &mut Client, yes: bool, json: bool) -> Result<bool> {
    if yes && json {
        return Ok(false);
    }
    // A project that is imported later would be shared without having been seen.
    if !client.call::<Status>(Request::Status {})?.progress.is_empty() {
        prompt::waiting(client, "Finding every project first", |client| {
            client.call::<Status>(Request::Sync {})
        })?;
    }
    let mut projects: Vec<ProjectRow> = client.call(Request::Projects {})?;
    projects.retain(|row| row.local > 0);
    let labels: Vec<_> = projects.iter().map(label).collect();
    if yes || !prompt::is_interactive() || projects.is_empty() {
        remark(if projects.is_empty() {
            "This machine has no conversations yet. New ones will be shared."
        } else {
            "This machine's projects:"
        });
        for (row, label) in projects.iter().zip(&labels) {
            remark(format!("  {}  {label}", if row.excluded { "kept here" } else { "shared   " }));
        }
        if yes || prompt::is_interactive() {
            remark("");
            return Ok(false);
        }
    }
    let unanswered = Failure::new("Sharing needs your agreement.")
        .hint("Add --yes. To keep a project back, run `pan vault exclude PATH` first.");
    let shared: Vec<_> = (0..projects.len()).filter(|&index| !projects[index].excluded).collect();
    let chosen = prompt::ask(unanswered, || {
        inquire::MultiSelect::new(
            "Share these projects, with their conversations and code?",
            labels,
        )
        .with_default(&shared)
        .with_page_size(15)
        .with_help_message("space keeps one back or shares it, typing filters, enter goes on")
        .with_formatter(&|chosen| format!("{} of {}", chosen.len(), projects.len()))
        .raw_prompt()
    })?;
    let mut changed = false;
    for (index, row) in projects.into_iter().enumerate() {
        let excluded = chosen.iter().all(|chosen| chosen.index != index);
        if excluded != row.excluded {
            client.call::<Excluded>(Request::Exclude {
                what: Exclusion::Project(row.project.key),
                excluded,
            })?;
            changed = true;
        }
    }
    Ok(changed)
}

fn label(row: &ProjectRow) -> String {
    let place = match row.project.key.split_once(':') {
        Some(("commit", _)) => "no remote",
        Some(("folder", folder)) => folder,
        _ => &row.project.key,
    };
    cell(&format!(
        "{} ({place}): {}, {}",
        row.project.name,
        count(row.local, "conversation"),
        DecimalBytes(row.bytes)
    ))
}

/// The brackets of an IPv6 address are a pattern to some shells.
fn shell_safe(address: &str) -> String {
    if address.starts_with('[') { format!("'{address}'") } else { address.into() }
}
