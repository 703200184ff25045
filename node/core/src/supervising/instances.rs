//! The agents as this machine sets them up: the four that are built in, and those named in `config.toml`.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use pan_agents::{Agent, Environment};
use pan_index::Row;
use pan_model::Harness;
use pan_model::api::{self, Cause, Failure, Setup, Trouble, Tuning};

use crate::continuing::quoted;
use crate::error::Result;
use crate::node::Node;
use crate::place::below;
use crate::{Home, config};

pub struct Instances(Vec<Instance>);

pub struct Instance {
    pub name: String,
    pub agent: Arc<dyn Agent>,
    /// The model and effort that `config.toml` gives it.
    pub defaults: Tuning,
    /// Its variables that name a folder, as a shell takes them before a command.
    folders: String,
}

impl Instances {
    pub fn load(home: &Home, environment: &Environment) -> Result<Self> {
        let mut named = config::agents(home)?.instances;
        let built_in = Harness::ALL.map(|harness| {
            (harness.flag().to_owned(), named.remove(harness.flag()).unwrap_or_default())
        });
        let mut all = Vec::new();
        for (name, table) in built_in.into_iter().chain(named) {
            let harness = match (name.parse::<Harness>().ok(), table.harness) {
                (Some(own), other) if other.is_none_or(|other| other == own) => own,
                (None, Some(harness)) => harness,
                _ => {
                    let message = format!(
                        "In config.toml, [agents.{name}] must say which agent it is, and cannot redefine a built-in one."
                    );
                    return Err(Failure::new(message)
                        .hint("Give it a name of its own and a line such as `harness = \"codex\"`.")
                        .into());
                }
            };
            let mut environment = environment.clone();
            let expanded = |value: String| -> OsString {
                value
                    .strip_prefix("~/")
                    .map_or(value.clone().into(), |below| home.user().join(below).into())
            };
            let mut folders = String::new();
            for (name, value) in table.env {
                let is_folder = value.starts_with("~/") || Path::new(&value).is_dir();
                let value = expanded(value);
                if is_folder {
                    folders += &format!("{name}={} ", quoted(&value.to_string_lossy()));
                }
                environment.insert(name.into(), value);
            }
            let defaults = Tuning { model: table.model, effort: table.effort, ..Tuning::default() };
            all.extend(pan_agents::agent(harness, &environment).map(|agent| Instance {
                name,
                agent: agent.into(),
                defaults,
                folders,
            }));
        }
        Ok(Self(all))
    }

    /// One agent for each folder that is to be captured, the built-in ones first.
    pub fn captured(&self) -> Vec<Arc<dyn Agent>> {
        let mut agents: Vec<Arc<dyn Agent>> = Vec::new();
        for Instance { agent, .. } in &self.0 {
            if agents.iter().all(|known| known.roots() != agent.roots()) {
                agents.push(agent.clone());
            }
        }
        agents
    }

    pub fn all(&self) -> &[Instance] {
        &self.0
    }

    pub fn named(&self, name: &str) -> Result<&Instance> {
        let unknown = || {
            let names: Vec<_> = self.0.iter().map(|instance| &*instance.name).collect();
            let hint = format!(
                "The agents are: {}. One that was just added to config.toml needs `pan down` first.",
                names.join(", ")
            );
            Failure::new(format!("No agent is named {name:?}.")).hint(hint)
        };
        Ok(self.0.iter().find(|instance| instance.name == name).ok_or_else(unknown)?)
    }
}

impl Instance {
    /// Has the command in a hint to sign in reach this instance's account, and not the usual one.
    pub fn aim_hint(&self, trouble: &mut Trouble) {
        if let Some(hint) = &mut trouble.hint
            && let Some(tick) = hint.find('`').filter(|_| trouble.cause == Cause::NotSignedIn)
        {
            hint.insert_str(tick + 1, &self.folders);
        }
    }

    /// Whether a transcript is in this instance's folders.
    pub fn holds(&self, transcript: &Path) -> bool {
        below(transcript, self.agent.home()).is_some()
            || self.agent.roots().iter().any(|root| below(transcript, root).is_some())
    }
}

impl Node {
    pub fn describe_instances(&self) -> Vec<api::Instance> {
        let describe = |Instance { name, agent, .. }: &Instance| api::Instance {
            name: name.clone(),
            harness: agent.harness(),
            abilities: agent.driver().abilities(),
            trouble: agent.program().err().map(Into::into),
        };
        self.instances.0.iter().map(describe).collect()
    }

    /// The instance that a setup names, if this machine has it; else the one whose folder has the conversation.
    pub fn instance_for(&self, row: &Row, setup: &Setup) -> Result<&Instance> {
        let harness = row.owner.record.harness;
        let transcript = self.agent(harness)?.home().join(&row.owner.record.path);
        let fitting =
            || self.instances.0.iter().filter(|instance| instance.agent.harness() == harness);
        let named = fitting().find(|instance| instance.name == setup.agent);
        named
            .or_else(|| fitting().find(|instance| instance.holds(&transcript)))
            .map_or_else(|| self.instances.named(harness.flag()), Ok)
    }
}
