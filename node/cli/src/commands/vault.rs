//! `vault sync`, `restore`, `check`, `carry`, `exclude` and `include`.

use std::path::Path;

use pan_model::api::{Checked, Excluded, Exclusion, Failure, Request, Restored, Status};

use super::absolute;
use crate::client::Client;
use crate::output::{self, cell, count, line, remark};
use crate::{Result, args, prompt};

pub fn sync(mut client: Client, json: bool) -> Result {
    let status: Status =
        prompt::waiting(&mut client, "Syncing", |client| client.call(Request::Sync {}))?;
    output::result(json, &status, |status| {
        line(format!(
            "Saved. {}, {}.",
            count(status.conversations, "conversation"),
            super::node::safety(status)
        ));
        for peer in &status.peers {
            line(format!(
                "{} is {}.",
                cell(&peer.name),
                if peer.online { "in step" } else { "offline" }
            ));
        }
        status.stores.iter().for_each(|it| line(format!("{} is {}.", cell(&it.name), it.state())));
    });
    status.warnings.iter().for_each(|warning| remark(format!("Warning: {warning}")));
    Ok(())
}

pub fn restore(mut client: Client, id: String, to: &Path, json: bool) -> Result {
    let restored: Restored = client.call(Request::Restore { id, to: absolute(to)? })?;
    output::result(json, &restored, |restored| {
        restored.files.iter().for_each(|file| line(cell(file)))
    });
    Ok(())
}

pub fn check(mut client: Client, json: bool) -> Result {
    let check = |client: &mut Client| -> Result<Checked> {
        prompt::waiting(client, "Checking", |client| client.call(Request::Check {}))
    };
    let mut checked = check(&mut client)?;
    if checked.needs_restart {
        remark("The vault's database is damaged. The node will restart to rebuild it.");
        super::node::stop(&client.home, false)?;
        client = Client::start(&client.home)?;
        let status: Status =
            prompt::waiting(&mut client, "Repairing", |client| client.call(Request::Sync {}))?;
        status.warnings.iter().for_each(remark);
        checked = check(&mut client)?;
    }
    output::result(json, &checked, |Checked { entries, objects, repaired, damaged, .. }| {
        let verdict = match (repaired, damaged.len()) {
            (0, 0) => "all whole".into(),
            (repaired, damaged) => {
                format!("{repaired} repaired from other copies, {damaged} damaged")
            }
        };
        let entries = if *entries == 1 { "1 entry".into() } else { format!("{entries} entries") };
        line(format!("Checked {entries} and {}: {verdict}.", count(*objects, "object")));
        damaged.iter().for_each(|damage| line(cell(damage)));
    });
    if checked.damaged.is_empty() && !checked.needs_restart {
        return Ok(());
    }
    Err(Failure::new("The vault is damaged.")
        .hint("Bring another machine online, and run `pan vault check` again to repair from it."))
}

pub fn carry(mut client: Client, patterns: Vec<String>, remove: bool, json: bool) -> Result {
    let (add, remove) = if remove { (Vec::new(), patterns) } else { (patterns, Vec::new()) };
    let carried: Vec<String> =
        client.call(Request::Carry { folder: absolute(".".as_ref())?, add, remove })?;
    output::result(json, &carried, |carried| {
        remark(if carried.is_empty() {
            "No ignored files travel with this project."
        } else {
            "These ignored files travel with this project:"
        });
        carried.iter().for_each(|pattern| line(cell(pattern)));
    });
    Ok(())
}

pub fn exclude(mut client: Client, what: args::Exclusion, excluded: bool, json: bool) -> Result {
    let what = match what {
        args::Exclusion { origin: Some(url), .. } => Exclusion::Origin(url),
        args::Exclusion { session: Some(mut id), .. } => {
            crate::inside::resolve(&mut client, &mut id)?;
            Exclusion::Session(id)
        }
        args::Exclusion { path, .. } => Exclusion::Path(absolute(&path.unwrap_or_default())?),
    };
    let outcome: Excluded = prompt::waiting(&mut client, "Applying", |client| {
        client.call(Request::Exclude { what, excluded })
    })?;
    output::result(
        json,
        &outcome,
        |&Excluded { conversations, already_sent, kept_back, .. }| {
            let named = count(conversations, "conversation");
            match (excluded, already_sent, kept_back) {
                (true, ..) if conversations == 0 => line(
                    "Excluded. No conversation on this machine matches yet; any that does will stay here.",
                ),
                (true, 0, _) => line(format!("Excluded: {named}. Nothing had been sent.")),
                (true, sent, _) => line(format!(
                    "Excluded: {named}. {sent} had already been sent, and other machines keep what they have."
                )),
                (false, _, 0) => line(format!("Shared: {named}.")),
                (false, _, kept) => line(format!(
                    "Of {named}, {kept} still excluded by another rule, such as for a folder above."
                )),
            }
        },
    );
    outcome.within.iter().for_each(|root| {
        remark(format!(
            "A snapshot holds a whole checkout, so no code of {root} travels from now on."
        ))
    });
    Ok(())
}
