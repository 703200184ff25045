//! `vault setup`, `vault recover` and `vault stores`.

mod aws;
mod phrase;

use std::path::Path;

use indicatif::DecimalBytes;
use pan_model::api::{Failure, Request, Secret, Status, StoreAccess, StoreStatus};

use super::{absolute, pairing};
use crate::args::{Bucket, Stores};
use crate::client::Client;
use crate::output::{self, cell, count, line, remark};
use crate::{Result, prompt};

#[derive(serde::Serialize)]
struct SetUp {
    /// Null if there was one already.
    phrase: Option<Secret>,
    store: Option<StoreStatus>,
}

pub fn run(mut client: Client, command: Stores, json: bool) -> Result {
    match command {
        Stores::Setup { store, name, new_phrase, bucket, yes } => {
            let access = store.map(|store| access(&client, store, bucket)).transpose()?;
            set_up(client, access.map(|access| (access, name)), new_phrase, yes, json)
        }
        Stores::Recover { from, bucket, yes } => {
            let is_host = from.contains(':') && !from.contains('/') && !Path::new(&from).exists();
            let from = match is_host {
                true => StoreAccess { location: from, ..StoreAccess::default() },
                false => access(&client, from, bucket)?,
            };
            // Nobody should type the whole phrase only to hear this.
            if from.location.starts_with('/') && !Path::new(&from.location).is_dir() {
                return Err(Failure::new(format!("There is no folder {}.", from.location)).hint(
                    "Name a store's folder, a bucket's URL, or a keeper or machine as HOST:PORT.",
                ));
            }
            recover(client, from, yes, json)
        }
        Stores::ExportKey => {
            let keys: Vec<Secret> = client.call(Request::ExportKey {})?;
            output::result(json, &keys, |keys| keys.iter().for_each(|Secret(key)| line(key)));
            remark("Whoever has these keys can open all that has been written so far.");
            Ok(())
        }
        Stores::List { remove: Some(name) } => {
            output::result(
                json,
                &client.call(Request::RemoveStore { name })?,
                |store: &StoreStatus| {
                    let (name, location) = (cell(&store.name), cell(&store.location));
                    line(format!(
                        "This machine no longer uses {name}. Its files are still in {location}."
                    ))
                },
            );
            Ok(())
        }
        Stores::List { remove: None } => {
            output::result(json, &client.call::<Status>(Request::Status {})?.stores, |it| list(it));
            Ok(())
        }
    }
}

fn set_up(
    mut client: Client,
    store: Option<(StoreAccess, Option<String>)>,
    replace: bool,
    yes: bool,
    json: bool,
) -> Result {
    if replace && !yes && !client.call::<Status>(Request::Status {})?.phrases.is_empty() {
        let unanswered = Failure::new("The old phrase would stop working.").hint("Add --yes.");
        prompt::confirm_grave("The old phrase will stop working. Make a new one?", unanswered)?;
    }
    if store.is_some() && prompt::is_interactive() {
        pairing::agree_to_share(&mut client, yes, json)?;
    }
    let made = prompt::waiting(&mut client, "Setting up", |client| {
        let store = store.map(|(access, name)| client.call(Request::SetUpStore { access, name }));
        let store = store.transpose()?;
        Ok(SetUp { store, phrase: client.call(Request::MakePhrase { replace })? })
    })?;
    // The phrase is shown before anything else can fail, since it is kept nowhere.
    output::result(json, &made, |made| match &made.phrase {
        Some(Secret(phrase)) => phrase::print(phrase),
        None => line(
            "You have a recovery phrase already. If it is lost, run `pan vault setup --new-phrase`.",
        ),
    });
    let status: Status = prompt::waiting(&mut client, "Sending", |it| it.call(Request::Sync {}))?;
    let store = made.store.and_then(|made| status.stores.iter().find(|it| it.name == made.name));
    match store {
        Some(StoreStatus { name, error: Some(error), .. }) => Err(Failure::new(format!(
            "Store {name:?} was added, but not all has reached it. {error}"
        ))
        .hint("pan keeps trying; `pan vault stores` shows how it stands.")),
        Some(StoreStatus { name, location, bytes, .. }) if !json => {
            let (name, location, size) = (cell(name), cell(location), DecimalBytes(*bytes));
            line(format!("Store {name} is in step: {size} in {location}, encrypted."));
            line(
                "On a machine that is paired with this one, run `pan vault setup` on it too; on any other, `pan vault recover`.",
            );
            Ok(())
        }
        None if status.stores.is_empty() && status.peers.is_empty() => {
            remark(
                "A phrase needs a copy to recover from. Add one with `pan vault setup FOLDER|S3_URL`.",
            );
            Ok(())
        }
        _ => Ok(()),
    }
}

fn recover(mut client: Client, from: StoreAccess, yes: bool, json: bool) -> Result {
    if !yes && !pairing::local_projects(&mut client)?.is_empty() {
        pairing::agree_to_share(&mut client, yes, json)?;
    }
    let phrase = phrase::read()?;
    let status: Status = prompt::waiting(&mut client, "Recovering", |it| {
        it.call(Request::Recover { from, phrase })
    })?;
    output::result(json, &status, |status| {
        line(format!(
            "Recovered. This machine has {}.",
            count(status.conversations, "conversation")
        ));
        if !status.peers.is_empty() {
            let names: Vec<_> = status.peers.iter().map(|peer| cell(&peer.name)).collect();
            line(format!(
                "The other members are {}. If one is lost, run `pan vault remove MACHINE`.",
                names.join(", ")
            ));
        }
    });
    status.stores.iter().for_each(remark_on);
    match status.stores.iter().any(|store| store.error.is_some()) {
        true => Err(Failure::new("A store could not be read or written to the end.")
            .hint("pan keeps trying; `pan vault stores` shows how it stands.")),
        false => Ok(()),
    }
}

fn access(client: &Client, location: String, flags: Bucket) -> Result<StoreAccess> {
    let folder = StoreAccess { location, ..StoreAccess::default() };
    Ok(match folder.is_bucket() {
        true => {
            aws::access(folder.location, flags, client.home.user(), |it| std::env::var(it).ok())?
        }
        false if folder.location.starts_with("~/") => folder,
        false => StoreAccess { location: absolute(Path::new(&folder.location))?, ..folder },
    })
}

fn list(stores: &[StoreStatus]) {
    if stores.is_empty() {
        return line("This machine has no store. Add one with `pan vault setup FOLDER|S3_URL`.");
    }
    let row = |it: &StoreStatus| {
        [
            it.name.clone(),
            it.state().into(),
            DecimalBytes(it.bytes).to_string(),
            it.location.clone(),
        ]
    };
    output::table(["NAME", "STATE", "SIZE", "LOCATION"], stores.iter().map(row));
    stores.iter().for_each(remark_on);
}

fn remark_on(StoreStatus { name, waiting, illegible, error, .. }: &StoreStatus) {
    error.iter().for_each(|error| remark(format!("{name}: {error}")));
    if *waiting > 0 {
        remark(format!("{name}: waiting for the rest of {}.", count(*waiting, "save")));
    }
    illegible
        .iter()
        .for_each(|file| remark(format!("{name}: {file} is damaged or still arriving.")));
}
