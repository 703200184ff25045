//! The model, variant, agent and mode of the next turn. OpenCode takes them with each prompt.

use pan_model::api::{Cause, Mode, Offer, Skill, Trouble, Tuning};

use super::catalog::{Catalog, PLANNER};
use super::failure::named;
use crate::json::Json;
use crate::opencode::config::Model;

/// What is in force, and what there is to choose from.
pub struct Tuner {
    pub catalog: Catalog,
    pub model: Model,
    pub mode: Mode,
    /// It outlasts a model that lacks it.
    variant: Option<String>,
    /// The agent and mode to go back to after `plan`.
    builder: String,
    building: Mode,
}

impl Tuner {
    /// Takes the values to start with, and says if the model had to be replaced, as only a resumed session's may.
    pub fn new(
        catalog: Catalog,
        tuning: &Tuning,
        is_resumed: bool,
    ) -> Result<(Self, Option<String>), Trouble> {
        let Some(usual) = catalog.model.clone() else {
            return Err(named(Some(401), "it has no model to use."));
        };
        let (model, note) = match &tuning.model {
            Some(model) if catalog.find(model).is_some() => (model.clone(), None),
            Some(model) if !is_resumed => {
                return Err(Trouble::new(Cause::Other, unknown(model))
                    .hint("Pick one that `pan agents opencode` lists, then send again."));
            }
            lacking => {
                let note = |model| format!("{} It goes on with {usual}.", unknown(model));
                (usual.clone(), lacking.as_deref().map(note))
            }
        };
        let mut tuner = Self {
            model: split(&model),
            mode: Mode::Ask,
            variant: tuning.effort.clone(),
            builder: catalog.builder.clone(),
            building: Mode::Ask,
            catalog,
        };
        tuner.set_mode(tuning.mode.unwrap_or_default());
        Ok((tuner, note))
    }

    pub fn tuning(&self) -> Tuning {
        let model = self.model.to_string();
        let effort = self.catalog.effort(&model, self.variant.as_deref());
        Tuning { model: Some(model), effort, thinking: None, mode: Some(self.mode) }
    }

    pub fn agent(&self) -> &str {
        if self.mode == Mode::Plan { PLANNER } else { &self.builder }
    }

    pub fn window(&self) -> Option<u64> {
        self.catalog.find(&self.model.to_string())?.window
    }

    /// Makes all of a change, or says why it makes none.
    pub fn tune(&mut self, change: Tuning) -> Result<(), String> {
        let model = change.model.unwrap_or_else(|| self.model.to_string());
        let efforts = &self.catalog.find(&model).ok_or_else(|| unknown(&model))?.model.efforts;
        match change.effort {
            Some(effort) if efforts.contains(&effort) => self.variant = Some(effort),
            Some(effort) if self.variant.as_ref() != Some(&effort) => {
                return Err(match &efforts[..] {
                    [] => format!("The model {model} has no effort to set."),
                    all => format!(
                        "The model {model} has no effort {effort}, only {}.",
                        all.join(", ")
                    ),
                });
            }
            _ => {}
        }
        self.model = split(&model);
        self.set_mode(change.mode.unwrap_or(self.mode));
        Ok(())
    }

    /// Takes the choices that a message from the terminal was sent with.
    pub fn follow(&mut self, message: Json<'_>) {
        let [agent, model] = message.fields(["agent", "model"]);
        if let Some(chosen) = Model::read(model) {
            self.model = chosen;
            self.variant = Some(variant(model));
        }
        match agent.some_text() {
            Some(agent) if agent == PLANNER => self.mode = Mode::Plan,
            Some(agent) => (self.builder, self.mode) = (agent, self.building),
            None => {}
        }
    }

    fn set_mode(&mut self, mode: Mode) {
        self.mode = mode;
        if mode != Mode::Plan {
            self.building = mode;
        }
    }
}

/// What a conversation in the catalog's folder may choose from.
pub fn offer(catalog: &Catalog, skills: Vec<Skill>) -> Offer {
    let effort = catalog.model.as_ref().and_then(|model| catalog.effort(model, None));
    Offer {
        models: catalog.models.iter().map(|listed| listed.model.clone()).collect(),
        commands: catalog.commands.clone(),
        skills,
        defaults: Tuning { model: catalog.model.clone(), effort, ..Tuning::default() },
    }
}

/// The variant of a message's model.
pub fn variant(model: Json<'_>) -> String {
    model.get("variant").some_text().unwrap_or_else(|| super::catalog::NO_VARIANT.into())
}

fn split(id: &str) -> Model {
    let (provider, id) = id.split_once('/').unwrap_or_default();
    Model { provider: provider.into(), id: id.into() }
}

fn unknown(model: &str) -> String {
    format!("OpenCode has no model {model} on this machine.")
}
