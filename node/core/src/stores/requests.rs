//! Adding and removing stores, making the recovery phrase, and recovering with it.

use std::io::ErrorKind;
use std::path::PathBuf;

use pan_model::api::{Failure, Secret, Status, StoreAccess, StoreStatus};
use pan_sync::store::{self, Bucket, Keys, Location, Store};
use pan_vault::Phrase;

use super::{FILE, Known};
use crate::error::{Error, Result};
use crate::node::Node;
use crate::requests::json;
use crate::upkeep::Chore;

impl Node {
    /// Starts using a store, making it if the place is empty. One in use gets the new name and keys.
    pub fn set_up_store(&self, access: StoreAccess, name: Option<&str>) -> Result<StoreStatus> {
        let _one_at_a_time = self.stores.changing.lock();
        let location = self.locate_store(access, true)?;
        let name = self.name_store(&location, name)?;
        let set_up = self.open_store(&location, None).and_then(|mut store| store.set_up());
        set_up.map_err(|error| unusable(&location, error))?;
        self.keep_store(Known { name, location })
    }

    /// Stops using a store, and leaves its files as they are.
    pub fn remove_store(&self, name_or_location: &str) -> Result<StoreStatus> {
        let _one_at_a_time = self.stores.changing.lock();
        let typed = name_or_location.trim().trim_end_matches('/');
        let mut statuses = self.stores.statuses().into_iter();
        let status =
            statuses.find(|it| it.name == typed || it.location == typed).ok_or_else(|| {
                Failure::new(format!("This machine has no store named {typed:?}."))
                    .hint("`pan vault stores` lists them.")
            })?;
        self.give_up_stores(|known| known.name == status.name).map(|()| status)
    }

    /// Stops using every store.
    pub fn drop_stores(&self) -> Result<()> {
        let _one_at_a_time = self.stores.changing.lock();
        self.give_up_stores(|_| true)
    }

    /// Makes a phrase unless there is one, or with `replace` in place of those that there are.
    pub fn make_phrase(&self, replace: bool) -> Result<Option<Secret>> {
        let _one_at_a_time = self.stores.changing.lock();
        self.read_stores();
        let old: Vec<_> = self.vault.roster().phrases().map(|member| member.id).collect();
        if !old.is_empty() && !replace {
            return Ok(None);
        }
        let phrase = Phrase::generate();
        self.vault.admit_phrase(&phrase)?;
        old.into_iter().try_for_each(|old| self.vault.remove(old))?;
        self.vault.flush()?;
        Ok(Some(Secret(phrase.reveal())))
    }

    pub fn export_key(&self) -> Vec<Secret> {
        self.vault.export_keys().into_iter().map(Secret).collect()
    }

    /// Has a phrase admit this machine, and returns once it has all that a store or a member holds.
    pub fn recover_vault(&self, from: StoreAccess, Secret(phrase): Secret) -> Result<Status> {
        let phrase = Phrase::parse(&phrase).map_err(|error| {
            Failure::new(format!("That is not the phrase: {error}."))
                .hint("Compare it with what you wrote down, and try again.")
        })?;
        if from.is_bucket() || from.location.starts_with(['/', '~']) {
            let _one_at_a_time = self.stores.changing.lock();
            let location = self.locate_store(from, false)?;
            let name = self.name_store(&location, None)?;
            let recovered = self.open_store(&location, None).and_then(|mut it| it.recover(&phrase));
            recovered.map_err(|error| unusable(&location, error))?;
            self.keep_store(Known { name, location })?;
        } else {
            self.runtime.block_on(self.mesh.recover(phrase, from.location.trim()))?;
        }
        self.sync_everywhere();
        self.vault.flush()?;
        self.indexer.settle();
        self.status()
    }

    fn locate_store(&self, access: StoreAccess, may_make: bool) -> Result<Location> {
        if access.is_bucket() {
            let StoreAccess { location, endpoint, region, key_id, secret, token } = access;
            let (Some(id), Some(Secret(secret))) = (key_id, secret) else {
                return Err(Failure::new("A bucket needs an access key and its secret.")
                    .hint("Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE to a profile that has them.")
                    .into());
            };
            let keys = Keys { id, secret, token: token.map(|Secret(token)| token) };
            let bucket = Bucket::new(location.trim(), endpoint.as_deref(), region.as_deref(), keys);
            let invalid =
                |error| Failure::new(format!("That is not a bucket that pan can use: {error}."));
            return Ok(Location::Bucket(bucket.map_err(invalid)?));
        }
        let folder = match access.location.strip_prefix("~/") {
            Some(inside) => self.home.user().join(inside),
            None => PathBuf::from(access.location),
        };
        if !folder.is_absolute() {
            return Err(Failure::new(format!(
                "{folder:?} is neither a whole path nor a bucket's URL."
            ))
            .hint("Start it with /, ~/ or s3://.")
            .into());
        }
        let mut there = folder.ancestors().filter_map(|path| path.canonicalize().ok());
        if there.next().is_some_and(|there| there.starts_with(self.home.path())) {
            return Err(Failure::new("A store inside pan's own folder would be lost with it.")
                .hint("Choose a folder that is synced to another machine, or one on another disk.")
                .into());
        }
        // A missing parent is more likely a typing slip or an unmounted disk than a wish.
        if let Some(parent) = folder.parent().filter(|parent| !parent.exists()) {
            return Err(Failure::new(format!("There is no folder {parent:?}."))
                .hint("Check the path, mount its disk, or make that folder first.")
                .into());
        }
        match may_make.then(|| std::fs::create_dir(&folder)) {
            Some(Err(error)) if error.kind() != ErrorKind::AlreadyExists => {
                Err(Error::at(&folder)(error))
            }
            _ => Ok(Location::Folder(folder.canonicalize().map_err(Error::at(&folder))?)),
        }
    }

    /// The name that was given, else the one that it has, else the folder's or the bucket's.
    fn name_store(&self, location: &Location, given: Option<&str>) -> Result<String> {
        let (same, others): (Vec<_>, Vec<_>) = self
            .known_stores()?
            .into_iter()
            .partition(|it| it.location.holder() == location.holder());
        let roster = self.vault.roster();
        let is_free = |name: &String| {
            others.iter().all(|it| it.name != *name) && roster.members().all(|it| it.name != *name)
        };
        if let Some(given) = given {
            let name = crate::config::machine_name(given)?;
            let taken = Failure::new(format!("A machine or another store is named {name:?}."));
            return Ok(Some(name).filter(is_free).ok_or(taken)?);
        }
        let base = match location {
            Location::Bucket(bucket) => bucket.name(),
            // "On Dropbox" says more than "on pan".
            Location::Folder(folder) => {
                let mut parts = folder.iter().rev().filter_map(|part| part.to_str());
                parts
                    .find(|part| !["pan", ".pan", "pan-store", "/"].contains(part))
                    .unwrap_or("store")
            }
        };
        let numbered = (2..).map(|number| format!("{base}-{number}"));
        let mut names = same.into_iter().map(|it| it.name).chain([base.into()]).chain(numbered);
        Ok(names.find(is_free).expect("the numbers do not run out"))
    }

    fn keep_store(&self, known: Known) -> Result<StoreStatus> {
        let holder = known.location.holder();
        let mut all = self.known_stores()?;
        all.retain(|other| other.location.holder() != holder);
        all.push(known.clone());
        self.home.write(FILE, &json(&all))?;
        self.stop_tending(|other| other.location.holder() == holder);
        self.tend(known)?;
        self.schedule(Chore::Relist);
        Ok(self.stores.statuses().pop().expect("a store was just added"))
    }

    fn give_up_stores(&self, chosen: impl Fn(&Known) -> bool) -> Result<()> {
        let (gone, kept): (Vec<_>, Vec<_>) = self.known_stores()?.into_iter().partition(&chosen);
        match kept.is_empty() {
            true => self.home.remove(FILE)?,
            false => self.home.write(FILE, &json(&kept))?,
        }
        self.stop_tending(chosen);
        for Known { location, .. } in gone {
            self.vault.release(location.holder(), None)?;
            Store::delete_ledger(&self.ledger_of(&location));
        }
        self.schedule(Chore::Relist);
        self.schedule(Chore::Status);
        Ok(())
    }

    /// Waits for any pass under way, which would otherwise claim again what its store holds.
    fn stop_tending(&self, chosen: impl Fn(&Known) -> bool) {
        let stopped: Vec<_> =
            self.stores.tenders.write().extract_if(.., |it| chosen(&it.known)).collect();
        for thread in stopped.iter().filter_map(|tender| tender.stop()) {
            let _ = thread.join();
        }
    }
}

fn unusable(location: &Location, error: store::Error) -> Error {
    let hint = match error {
        store::Error::Vault(error) => return error.into(),
        store::Error::Foreign => {
            "To join them, run `pan vault recover` on it with their recovery phrase, or pair first with `pan vault invite`."
        }
        store::Error::Occupied(_) => "Name an empty or new folder inside it.",
        store::Error::Refused(_) => {
            "Check the keys. They must be allowed to list, read, write and delete there."
        }
        store::Error::NoBucket => "Make the bucket first.",
        store::Error::Redirected => "Give the bucket's own with --region or --endpoint.",
        _ => "Check the address, and that it can be reached from here.",
    };
    let why = Error::from(error).sentence();
    Failure::new(format!("Cannot use {location} as a store. {why}")).hint(hint).into()
}
