//! Where members may be found: addresses that worked, host names the user gave, and recent hints.
//!
//! The file never leaves this machine, and what peers say goes into it only as a plain address.

use std::collections::BTreeMap;
use std::io::Write;
use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::{fs, io};

use pan_vault::MachineId;

use crate::DEFAULT_PORT;

const HEADER: &str = "pan addresses 1";
/// How many addresses are saved for a machine, and as many host names.
const KEPT: usize = 4;
/// What the places that the user added, for no machine in particular, are saved under.
const GIVEN: &str = "any";
const HINTS: usize = 16;
/// A hint may come before its machine's admission, so those for strangers are kept too.
const HINTED_MACHINES: usize = 256;

pub struct AddressBook {
    path: PathBuf,
    /// Addresses and host names by machine id in hex, the oldest first; SSH hosts by `ssh:` and that.
    saved: BTreeMap<String, Vec<String>>,
    hints: BTreeMap<MachineId, Vec<SocketAddr>>,
    /// Who last answered at each place that the user added.
    answers: BTreeMap<String, MachineId>,
}

impl AddressBook {
    pub fn load(path: PathBuf) -> Self {
        let text = fs::read_to_string(&path).unwrap_or_default();
        let mut saved = BTreeMap::<_, Vec<_>>::new();
        let lines = text.strip_prefix(HEADER).unwrap_or_default().lines();
        for (machine, place) in lines.filter_map(|line| line.split_once(' ')) {
            saved.entry(machine.into()).or_default().push(place.into());
        }
        Self { path, saved, hints: BTreeMap::new(), answers: BTreeMap::new() }
    }

    /// Every address and host name to try for a machine.
    pub fn places(&self, machine: MachineId, is_online: impl Fn(MachineId) -> bool) -> Vec<String> {
        let mut places = self.saved.get(&machine.to_string()).cloned().unwrap_or_default();
        let is_anothers = |place: &String| {
            self.answers.get(place).is_some_and(|&other| other != machine && is_online(other))
        };
        let given = self.saved.get(GIVEN).into_iter().flatten();
        places.extend(given.filter(|place| !is_anothers(place)).cloned());
        places.extend(self.hints.get(&machine).into_iter().flatten().map(SocketAddr::to_string));
        places.sort();
        places.dedup();
        places
    }

    /// Notes an address that is yet to be tried.
    pub fn hint(&mut self, machine: MachineId, address: SocketAddr) {
        if self.hints.len() >= HINTED_MACHINES && !self.hints.contains_key(&machine) {
            self.hints.pop_first();
        }
        let hints = self.hints.entry(machine).or_default();
        hints.retain(|&known| known != address);
        hints.push(address);
        hints.drain(..hints.len().saturating_sub(HINTS));
    }

    /// Saves an address or host name at which a machine was reached.
    pub fn remember(&mut self, machine: MachineId, place: &str) {
        let places = self.saved.entry(machine.to_string()).or_default();
        if places.iter().any(|known| known == place) || place.contains(char::is_whitespace) {
            return;
        }
        let is_alike = |known: &String| literal(known).is_some() == literal(place).is_some();
        if places.iter().filter(|known| is_alike(known)).count() >= KEPT {
            places.extract_if(.., |known| is_alike(known)).next();
        }
        places.push(place.into());
        self.save();
    }

    /// Saves a place at which to look for any member.
    pub fn give(&mut self, place: &str) {
        let given = self.saved.entry(GIVEN.into()).or_default();
        given.retain(|known| known != place);
        given.push(place.into());
        self.save();
    }

    /// Notes who is at a place, so that others are not looked for there meanwhile.
    pub fn answered(&mut self, place: &str, machine: MachineId) {
        if self.saved.get(GIVEN).is_some_and(|given| given.iter().any(|known| known == place)) {
            self.answers.insert(place.into(), machine);
        }
    }

    pub fn ssh_host(&self, machine: MachineId) -> Option<String> {
        self.saved.get(&format!("ssh:{machine}"))?.last().cloned()
    }

    /// A host that has been set up anew no longer leads to the machine that it was.
    pub fn set_ssh_host(&mut self, machine: MachineId, host: &str) {
        self.saved.retain(|key, hosts| !key.starts_with("ssh:") || hosts[..] != [host]);
        self.saved.insert(format!("ssh:{machine}"), vec![host.into()]);
        self.save();
    }

    /// The places that came from the user.
    pub fn hosts(&self) -> Vec<String> {
        let mut hosts = Vec::new();
        for (key, places) in &self.saved {
            let is_given = key == GIVEN || key.starts_with("ssh:");
            hosts.extend(places.iter().filter(|it| is_given || literal(it).is_none()).cloned());
        }
        hosts.sort();
        hosts.dedup();
        hosts
    }

    /// Forgets a place, whatever it was saved for, and says whether it was.
    pub fn remove(&mut self, place: &str) -> bool {
        let mut was_saved = false;
        for places in self.saved.values_mut() {
            was_saved |= places.extract_if(.., |known| known == place).count() > 0;
        }
        if was_saved {
            self.save();
        }
        was_saved
    }

    fn save(&self) {
        if let Err(error) = self.write() {
            tracing::warn!(%error, path = %self.path.display(), "cannot save members' addresses");
        }
    }

    fn write(&self) -> io::Result<()> {
        let mut text = format!("{HEADER}\n");
        for (machine, places) in &self.saved {
            text.extend(places.iter().map(|place| format!("{machine} {place}\n")));
        }
        let scratch = self.path.with_added_extension("new");
        let mut file = fs::File::create(&scratch)?;
        file.write_all(text.as_bytes())?;
        file.sync_data()?;
        fs::rename(scratch, &self.path)
    }
}

/// The address that `place` spells out, unless it is a host name.
pub fn literal(place: &str) -> Option<SocketAddr> {
    let bare = place.strip_prefix('[').and_then(|it| it.strip_suffix(']')).unwrap_or(place);
    place.parse().ok().or_else(|| Some((bare.parse::<IpAddr>().ok()?, DEFAULT_PORT).into()))
}

/// Looks up an address or host name, with or without a port.
pub async fn resolve(place: &str) -> io::Result<Vec<SocketAddr>> {
    let invalid = |what| io::Error::new(io::ErrorKind::InvalidInput, what);
    if let Some(address) = literal(place) {
        return match address.port() {
            0 => Err(invalid("port 0 cannot be dialled")),
            _ => Ok(vec![address]),
        };
    }
    let (host, port) = match place.rsplit_once(':') {
        Some((host, port)) => (host, port.parse().ok().filter(|&port| port != 0)),
        None => (place, Some(DEFAULT_PORT)),
    };
    let port = port.ok_or_else(|| invalid("its port is not a number from 1 to 65535"))?;
    if host.is_empty() || !host.chars().all(|it| it.is_alphanumeric() || "-._".contains(it)) {
        return Err(invalid("it is neither an address nor a host name"));
    }
    Ok(tokio::net::lookup_host((host, port)).await?.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_port_is_optional() {
        for (place, address) in [
            ("10.0.0.2", "10.0.0.2:7726"),
            ("10.0.0.2:9", "10.0.0.2:9"),
            ("::1", "[::1]:7726"),
            ("[::1]", "[::1]:7726"),
            ("[::1]:9", "[::1]:9"),
        ] {
            assert_eq!(literal(place), address.parse().ok(), "{place}");
        }
        assert_eq!(literal("desk:9"), None);
    }

    #[test]
    fn new_addresses_push_out_old_ones_but_never_a_host_name() {
        let folder = tempfile::tempdir().unwrap();
        let (path, machine) = (folder.path().join("addresses"), MachineId([1; 32]));
        let mut book = AddressBook::load(path.clone());
        book.remember(machine, "desk");
        (1..=5).for_each(|port| book.remember(machine, &format!("10.0.0.2:{port}")));
        assert_eq!(
            AddressBook::load(path.clone()).places(machine, |_| false),
            ["10.0.0.2:2", "10.0.0.2:3", "10.0.0.2:4", "10.0.0.2:5", "desk"]
        );

        fs::remove_file(&path).unwrap();
        book.remember(machine, "10.0.0.2:3");
        assert!(!path.exists(), "nothing changed, so nothing is written");
    }
}
