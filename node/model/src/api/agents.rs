//! The agents on a machine, and what a conversation may choose of them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Trouble;
use crate::Harness;

/// An agent as it is set up on this machine.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Instance {
    /// The harness's flag, or a name from `config.toml`.
    pub name: String,
    pub harness: Harness,
    pub abilities: Abilities,
    /// Why it cannot run here.
    pub trouble: Option<Trouble>,
}

/// What an agent can do under supervision.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Abilities {
    /// Takes a message in the middle of a turn.
    pub steer: bool,
    /// Thinking can be turned off apart from the effort.
    pub thinking: bool,
    /// Can start without `CLAUDE.md` and `AGENTS.md`.
    pub skip_memory: bool,
    /// Single skills can be turned on or off.
    pub skills: bool,
    /// Reports what a conversation has cost.
    pub cost: bool,
    /// Reports the size of its context window.
    pub context_window: bool,
    /// Has subagents.
    pub subagents: bool,
    /// Its own terminal joins the running session. Otherwise the session is handed over, and back.
    pub shared_terminal: bool,
}

/// What an agent offers in a folder.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Offer {
    pub models: Vec<Model>,
    /// Its own slash commands.
    pub commands: Vec<SlashCommand>,
    pub skills: Vec<Skill>,
    /// The model, effort and thinking that it uses when told nothing.
    pub defaults: Tuning,
}

/// A model that an agent lists.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Model {
    /// What `--model` takes.
    pub id: String,
    pub name: String,
    /// Lowest first; empty if the model has no such setting.
    pub efforts: Vec<String>,
    pub default_effort: Option<String>,
    /// Whether it takes images, where known.
    pub vision: Option<bool>,
    pub price: Option<Price>,
}

/// US dollars for a million tokens.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Price {
    pub input: f64,
    pub output: f64,
}

/// A command that is typed after a `/`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct SlashCommand {
    pub name: String,
    pub description: String,
}

/// A skill that an agent finds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Skill {
    pub name: String,
    pub description: String,
    /// What a conversation inherits.
    pub enabled: bool,
    /// Its `SKILL.md`.
    pub path: String,
}

/// How much an agent may do without asking.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// Asks before it edits a file or runs a command that changes anything.
    #[default]
    Ask,
    /// Edits files in its folder unasked.
    Edits,
    /// Changes nothing, and proposes a plan.
    Plan,
    /// Never asks.
    Full,
}

/// The settings that can change between turns. What is absent is left as it is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
#[ts(optional_fields)]
pub struct Tuning {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effort: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thinking: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode: Option<Mode>,
}

/// What an agent is started with, besides its tuning.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct Context {
    /// Leaves out pan's briefing and the user's rules.
    pub no_context: bool,
    /// Leaves out `CLAUDE.md`, `AGENTS.md` and the agent's own memory.
    pub skip_memory: bool,
    /// Skills that are turned on or off; the others are inherited.
    pub skills: BTreeMap<String, bool>,
}

/// A change to a [`Context`]. What is absent is left as it is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
#[ts(optional_fields)]
pub struct ContextChange {
    pub no_context: Option<bool>,
    pub skip_memory: Option<bool>,
    /// Null makes a skill inherited again.
    pub skills: Option<BTreeMap<String, Option<bool>>>,
}

/// What a conversation's next turn will use.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Setup {
    /// The instance's name.
    pub agent: String,
    pub model: Option<Setting<String>>,
    pub effort: Option<Setting<String>>,
    pub thinking: Option<Setting<bool>>,
    /// Each machine has its own, which never travels.
    pub mode: Setting<Mode>,
    pub context: Context,
}

/// A value, and where it came from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Setting<T> {
    pub value: T,
    pub source: Source,
    /// The running agent has not confirmed it yet.
    pub applying: bool,
}

/// Where a setting came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// The agent, or `config.toml`.
    #[default]
    Default,
    /// The project's last choices.
    Project,
    /// The user, through pan.
    Set,
    /// The user, in the agent's own terminal.
    Terminal,
}

impl Context {
    /// Makes a change.
    pub fn apply(&mut self, change: ContextChange) {
        self.no_context = change.no_context.unwrap_or(self.no_context);
        self.skip_memory = change.skip_memory.unwrap_or(self.skip_memory);
        for (name, choice) in change.skills.into_iter().flatten() {
            match choice {
                Some(is_on) => self.skills.insert(name, is_on),
                None => self.skills.remove(&name),
            };
        }
    }
}

impl Setup {
    /// Its values alone.
    pub fn tuning(&self) -> Tuning {
        Tuning {
            model: self.model.as_ref().map(|model| model.value.clone()),
            effort: self.effort.as_ref().map(|effort| effort.value.clone()),
            thinking: self.thinking.as_ref().map(|thinking| thinking.value),
            mode: Some(self.mode.value),
        }
    }

    /// Takes the values that a tuning has.
    pub fn tune(&mut self, tuning: Tuning, source: Source) {
        fn from<T>(source: Source) -> impl Fn(T) -> Setting<T> {
            move |value| Setting { value, source, applying: false }
        }
        self.model = tuning.model.map(from(source)).or(self.model.take());
        self.effort = tuning.effort.map(from(source)).or(self.effort.take());
        self.thinking = tuning.thinking.map(from(source)).or(self.thinking.take());
        self.mode = tuning.mode.map(from(source)).unwrap_or(self.mode.clone());
    }
}
