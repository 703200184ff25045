//! `config.toml`: what `pan up` was told, and what the user wrote there.

pub mod keys;

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};

use pan_model::Harness;
use pan_model::api::{Failure, Mode};
use serde::{Deserialize, Serialize};

use crate::Home;
use crate::error::Result;

const FILE: &str = "config.toml";
const DASHBOARD_PORT: u16 = 7727;
const CHECKPOINT_MS: u32 = 500;
const GRACE_SECONDS: u32 = 120;
const HANDOFF_SECONDS: u32 = 5 * 60;
const IDLE_SECONDS: u32 = 30 * 60;
const MAX_NAME_CHARS: usize = 64;
const SETTINGS: &str = "name, port, listen, mdns, proxy_host, keeper, agent, mode, notify, \
    idle_seconds, checkpoint_ms, handoff_seconds and the tables agents, carry and summaries";

/// Settings as a command line gives them, each of which may be missing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Flags {
    pub name: Option<String>,
    /// The dashboard's port; 0 picks a free one.
    pub port: Option<u16>,
    /// Where other machines connect; port 0 picks a free one.
    pub listen: Option<SocketAddr>,
    pub mdns: Option<bool>,
    pub keeper: Option<bool>,
}

/// All that the file may hold.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    name: Option<String>,
    port: Option<u16>,
    listen: Option<SocketAddr>,
    mdns: Option<bool>,
    proxy_host: Option<pan_web::Host>,
    keeper: Option<bool>,
    /// The ignored files that travel, as patterns by project key.
    #[serde(default)]
    carry: BTreeMap<String, Vec<String>>,
    agent: Option<String>,
    mode: Option<Mode>,
    notify: Option<String>,
    idle_seconds: Option<u32>,
    checkpoint_ms: Option<u32>,
    handoff_seconds: Option<u32>,
    #[serde(default)]
    agents: BTreeMap<String, Instance>,
    #[serde(default)]
    summaries: Summaries,
}

/// How agents are run.
#[derive(Default)]
pub(crate) struct Agents {
    /// The instance of a new conversation.
    pub agent: Option<String>,
    pub mode: Option<Mode>,
    /// A shell command that is run when a conversation needs the user.
    pub notify: Option<String>,
    idle_seconds: Option<u32>,
    checkpoint_ms: Option<u32>,
    handoff_seconds: Option<u32>,
    pub instances: BTreeMap<String, Instance>,
}

/// One `[agents.NAME]` table.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Instance {
    pub harness: Option<Harness>,
    pub model: Option<String>,
    pub effort: Option<String>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
}

/// The `[summaries]` table.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Summaries {
    pub written: bool,
    pub agent: Option<String>,
    pub model: Option<String>,
    pub grace_seconds: Option<u32>,
}

/// Settings with the defaults filled in.
#[derive(Debug, PartialEq)]
pub(crate) struct Config {
    pub name: String,
    pub port: u16,
    pub listen: SocketAddr,
    pub mdns: bool,
    pub keeper: bool,
}

impl Flags {
    /// Whether a node would run differently with these than by the file alone.
    pub fn would_change(&self, home: &Home) -> std::result::Result<bool, Failure> {
        Ok(self.settle(home)? != Self::default().settle(home)?)
    }

    /// These, then the file's, then the defaults.
    pub(crate) fn settle(&self, home: &Home) -> Result<Config> {
        let file = read(home)?;
        let name = machine_name(&self.name.clone().or(file.name).unwrap_or_else(host_name))
            .map_err(|failure| failure.hint("Choose one with `pan up --name NAME`."))?;
        Ok(Config {
            name,
            port: self.port.or(file.port).unwrap_or(DASHBOARD_PORT),
            listen: self
                .listen
                .or(file.listen)
                .unwrap_or((Ipv4Addr::UNSPECIFIED, pan_sync::DEFAULT_PORT).into()),
            mdns: self.mdns.or(file.mdns).unwrap_or(true),
            keeper: self.keeper.or(file.keeper).unwrap_or(false),
        })
    }

    /// Writes these into the file, keeping its comments.
    pub(crate) fn remember(&self, home: &Home) -> Result<()> {
        let values: [(_, Option<toml_edit::Value>); 5] = [
            ("name", self.name.as_ref().map(Into::into)),
            ("port", self.port.map(|port| i64::from(port).into())),
            ("listen", self.listen.map(|address| address.to_string().into())),
            ("mdns", self.mdns.map(Into::into)),
            ("keeper", self.keeper.map(Into::into)),
        ];
        let values: Vec<_> =
            values.into_iter().filter_map(|(key, value)| Some((key, value?))).collect();
        if values.is_empty() {
            return Ok(());
        }
        edit(home, |document| {
            for (key, mut value) in values {
                if let Some(old) = document.get(key).and_then(toml_edit::Item::as_value) {
                    value.decor_mut().clone_from(old.decor());
                }
                document[key] = value.into();
            }
        })
    }
}

impl Summaries {
    /// How long after the node's start the older conversations are begun on.
    pub fn grace(&self) -> std::time::Duration {
        std::time::Duration::from_secs(self.grace_seconds.unwrap_or(GRACE_SECONDS).into())
    }
}

impl Agents {
    /// How long a turn waits for its checkpoint at most.
    pub fn checkpoint_wait(&self) -> std::time::Duration {
        std::time::Duration::from_millis(self.checkpoint_ms.unwrap_or(CHECKPOINT_MS).into())
    }

    /// How long the author of a handoff has for one reply.
    pub fn handoff_limit(&self) -> std::time::Duration {
        std::time::Duration::from_secs(
            self.handoff_seconds.unwrap_or(HANDOFF_SECONDS).max(1).into(),
        )
    }

    /// How long an agent may be idle before it is stopped.
    pub fn idle_seconds(&self) -> u64 {
        self.idle_seconds.unwrap_or(IDLE_SECONDS).max(1).into()
    }
}

/// A machine's name as it is kept, if it can be one.
pub(crate) fn machine_name(typed: &str) -> std::result::Result<String, Failure> {
    let name = typed.trim();
    let is_unprintable = |it: char| it.is_control() || pan_model::drives_terminal(it);
    if name.is_empty() || name.chars().count() > MAX_NAME_CHARS || name.contains(is_unprintable) {
        return Err(Failure::new(format!(
            "{name:?} cannot be a machine's name: it needs 1 to {MAX_NAME_CHARS} printable characters."
        )));
    }
    Ok(name.into())
}

pub(crate) fn agents(home: &Home) -> Result<Agents> {
    let File { agent, mode, notify, idle_seconds, checkpoint_ms, handoff_seconds, agents, .. } =
        read(home)?;
    Ok(Agents {
        agent,
        mode,
        notify,
        idle_seconds,
        checkpoint_ms,
        handoff_seconds,
        instances: agents,
    })
}

pub(crate) fn summaries(home: &Home) -> Result<Summaries> {
    Ok(read(home)?.summaries)
}

pub(crate) fn set_summaries(home: &Home, settings: &pan_model::api::SummarySettings) -> Result<()> {
    edit(home, |document| {
        let entry = document.entry("summaries").or_insert(toml_edit::table());
        let Some(table) = entry.as_table_like_mut() else { return };
        table.insert("written", toml_edit::value(settings.written));
        for (key, text) in [("agent", &settings.agent), ("model", &settings.model)] {
            match text {
                Some(text) => table.insert(key, toml_edit::value(text)),
                None => table.remove(key),
            };
        }
    })
}

/// The host of the user's own HTTPS proxy.
pub(crate) fn proxy_host(home: &Home) -> Result<Option<pan_web::Host>> {
    Ok(read(home)?.proxy_host)
}

pub(crate) fn set_proxy_host(home: &Home, host: Option<String>) -> Result<()> {
    edit(home, |document| match host {
        Some(host) => document["proxy_host"] = toml_edit::value(host),
        None => _ = document.remove("proxy_host"),
    })
}

/// The patterns of the ignored files that travel with a project.
pub(crate) fn carry(home: &Home, project: &str) -> Result<Vec<String>> {
    let names = |key: &str| key == project || pan_git::normalise_remote(key) == project;
    Ok(read(home)?
        .carry
        .into_iter()
        .filter(|(key, _)| names(key))
        .flat_map(|(_, patterns)| patterns)
        .collect())
}

pub(crate) fn set_carry(home: &Home, project: &str, patterns: &[String]) -> Result<()> {
    edit(home, |document| {
        let Some(table) = document.entry("carry").or_insert(toml_edit::table()).as_table_like_mut()
        else {
            return;
        };
        let keys: Vec<_> = table.iter().map(|(key, _)| key.to_owned()).collect();
        keys.iter()
            .filter(|key| *key == project || pan_git::normalise_remote(key) == project)
            .for_each(|key| _ = table.remove(key));
        if !patterns.is_empty() {
            table.insert(project, toml_edit::value(toml_edit::Array::from_iter(patterns)));
        }
    })
}

fn read(home: &Home) -> Result<File> {
    Ok(toml::from_str(&home.read(FILE)?.unwrap_or_default())
        .map_err(|error| unreadable(home, error))?)
}

fn edit(home: &Home, change: impl FnOnce(&mut toml_edit::DocumentMut)) -> Result<()> {
    let before = home.read(FILE)?.unwrap_or_default();
    let mut document: toml_edit::DocumentMut =
        before.parse().map_err(|error| unreadable(home, error))?;
    change(&mut document);
    if document.to_string() == before { Ok(()) } else { home.write(FILE, &document.to_string()) }
}

fn unreadable(home: &Home, error: impl std::fmt::Display) -> Failure {
    Failure::new(format!(
        "Cannot read {}: {}",
        home.join(FILE).display(),
        error.to_string().trim_end()
    ))
    .hint(format!("Correct that line. The settings are {SETTINGS}."))
}

fn host_name() -> String {
    let system = rustix::system::uname();
    let name = system.nodename().to_string_lossy();
    name.split('.').next().filter(|name| !name.is_empty()).unwrap_or("machine").to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_machines_name_is_one_short_line_that_reads_as_it_is_written() {
        assert_eq!(machine_name(" büro 2 ").unwrap(), "büro 2");
        let long = "a".repeat(MAX_NAME_CHARS + 1);
        for name in ["", "a\tb", "a\nb", "a\u{202e}b", "a\u{2066}b", long.as_str()] {
            assert!(machine_name(name).is_err(), "{name:?}");
        }
    }

    #[test]
    fn the_hint_names_every_setting() {
        let error = toml::from_str::<File>("prot = 1").err().unwrap();
        let expected: Vec<_> = error.message().split('`').skip(3).step_by(2).collect();
        assert!(expected.contains(&"proxy_host"), "{error}");
        for key in expected {
            assert!(SETTINGS.split([' ', ',']).any(|word| word == key), "{key}");
        }
    }
}
