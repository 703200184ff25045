//! `vault invite` and `vault join`. Each first shows what this machine will share.

use console::style;
use indicatif::DecimalBytes;
use pan_model::Project;
use pan_model::api::{Excluded, Exclusion, Failure, Invitation, Peer, ProjectRow, Request, Status};

use super::remote;
use crate::args::RemoteOffer;
use crate::client::Client;
use crate::output::{self, cell, count, line, remark};
use crate::{Result, prompt};

pub fn invite(
    mut client: Client,
    keeper: bool,
    yes: bool,
    offer: RemoteOffer,
    json: bool,
) -> Result {
    let status: Status = client.call(Request::Status {})?;
    if status.keeper && !status.peers.is_empty() {
        return Err(Failure::new("This machine is a keeper in a vault, and cannot admit another.")
            .hint("Run `pan vault invite` on one of your other machines. Its code works through this one."));
    }
    agree_to_share(&mut client, yes, json)?;
    let allowed = remote::ask(&mut client, offer, yes || keeper)?;
    let invitation: Invitation = client.call(Request::Invite { keeper: Some(keeper) })?;
    remote::grant(&mut client, allowed)?;
    output::result(json, &invitation, |it| print_invitation(it, keeper, status.keeper));
    Ok(())
}

pub fn join(
    mut client: Client,
    code: String,
    peer: Option<String>,
    keeper: bool,
    yes: bool,
    offer: RemoteOffer,
    json: bool,
) -> Result {
    let chosen = agree_to_share(&mut client, yes, json)?;
    let allowed = remote::ask(&mut client, offer, yes || keeper)?;
    let joined = prompt::waiting(&mut client, "Joining", |client| {
        client.call::<Peer>(Request::Join { code, peer, keeper: Some(keeper) })
    });
    if joined.is_err() && chosen {
        remark("Your choice of projects is kept.");
    }
    remote::grant(&mut client, allowed && joined.is_ok())?;
    output::result(json, &joined?, |peer| {
        line(match cell(&peer.name) {
            name if peer.keeper => {
                format!("Added {name} as a keeper. It stores and relays, and has no key.")
            }
            name => {
                format!("Joined {name}. Conversations are arriving; `pan status` shows how far.")
            }
        })
    });
    Ok(())
}

/// Lists the projects and lets the user keep some back. Says whether that changed any.
pub fn agree_to_share(client: &mut Client, yes: bool, json: bool) -> Result<bool> {
    if yes && json || client.call::<Status>(Request::Status {})?.keeper {
        return Ok(false);
    }
    let projects = local_projects(client)?;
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

/// The projects that have conversations of this machine's.
pub fn local_projects(client: &mut Client) -> Result<Vec<ProjectRow>> {
    // A project that is imported later would be shared without having been seen.
    if !client.call::<Status>(Request::Status {})?.progress.is_empty() {
        prompt::waiting(client, "Finding every project first", |client| {
            client.call::<Status>(Request::Sync {})
        })?;
    }
    let mut projects: Vec<ProjectRow> = client.call(Request::Projects {})?;
    projects.retain(|row| row.local > 0);
    Ok(projects)
}

pub fn label(row: &ProjectRow) -> String {
    let (conversations, size) = (count(row.local, "conversation"), DecimalBytes(row.bytes));
    cell(&format!("{}: {conversations}, {size}", name_and_place(&row.project)))
}

fn name_and_place(Project { key, name, .. }: &Project) -> String {
    match key.split_once(':') {
        Some(("commit", _)) => format!("{name} (no remote)"),
        Some(("folder", "")) => name.clone(),
        Some(("folder", folder)) => format!("{name} ({folder})"),
        _ => format!("{name} ({key})"),
    }
}

fn print_invitation(invitation: &Invitation, for_keeper: bool, is_keeper: bool) {
    let Invitation { code, addresses, relays, .. } = invitation;
    let join = format!("pan vault join {code}{}", if is_keeper { " --keeper" } else { "" });
    let at = |address: &String| line(format!("  {join} --peer {}", shell_safe(address)));
    let place = match (is_keeper, for_keeper) {
        (true, _) => "one of your machines",
        (_, true) => "the keeper, after `pan up --keeper`",
        _ => "the other machine",
    };
    line(format!("On {place}, within ten minutes, run:\n\n  {}\n", style(&join).bold()));
    line("If it is on another network or a VPN, add the address by which it reaches this one:\n");
    addresses.iter().for_each(at);
    if let Some(relay) = relays.first() {
        line(format!("\nIf it cannot reach this one, it can go through {}:\n", cell(&relay.name)));
        relay.address.iter().for_each(at);
    } else if for_keeper && !is_keeper {
        line("\nIf it cannot reach this one, run `pan vault invite` there and join from here.");
    }
}

/// The brackets of an IPv6 address are a pattern to some shells.
fn shell_safe(address: &str) -> String {
    if address.starts_with('[') { format!("'{address}'") } else { address.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_project_has_no_place() {
        assert_eq!(name_and_place(&Project::none()), "No project");
    }
}
