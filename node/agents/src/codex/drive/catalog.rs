//! What Codex offers in a folder, and which model and effort a wish comes to.

use std::path::Path;

use pan_model::api::{Model, Offer, Skill, SlashCommand, Trouble, Tuning};
use serde_json::{Value, json};

use super::server::Server;

/// The one command of Codex's terminal that its server runs too, besides compaction.
pub const REVIEW: &str = "review";

/// Codex's models, skills and settings.
pub struct Catalog {
    pub offer: Offer,
    /// The settings in force in the folder.
    pub config: Value,
    /// Models that work, and that Codex does not offer.
    hidden: Vec<Model>,
    /// Whether a model that is not listed may work all the same.
    open_ended: bool,
}

impl Catalog {
    /// Asks the server.
    pub async fn read(server: &mut Server, cwd: &Path) -> Result<Self, Trouble> {
        let cwd = cwd.to_string_lossy();
        let mut settings = server.require("config/read", json!({"cwd": cwd})).await?;
        let models = server.list("model/list", json!({"includeHidden": true})).await?;
        let folders = server.list("skills/list", json!({"cwds": [cwd]})).await?;
        let skills = folders.iter().flat_map(|folder| elements(&folder["skills"])).map(skill);
        let config = settings.get_mut("config").map(Value::take).unwrap_or_default();
        Ok(Self::new(config, &models, skills.collect()))
    }

    /// The provider that a new thread gets.
    pub fn provider(&self) -> &str {
        self.config["model_provider"].as_str().unwrap_or("openai")
    }

    /// Notes the thread's provider. Codex lists OpenAI's models whichever that is.
    pub fn serve_by(&mut self, provider: &str) {
        self.open_ended = provider != "openai" || self.config["openai_base_url"].is_string();
    }

    /// Why the model or the effort cannot be had, if one cannot.
    pub fn objection(&self, model: &str, effort: Option<&str>) -> Option<String> {
        let Some(known) = self.find(model) else {
            return (!self.open_ended).then(|| format!("Codex has no model \"{model}\" here."));
        };
        let effort = effort.filter(|effort| !takes(known, effort))?;
        Some(format!("{model} has no effort \"{effort}\"; it has {}.", known.efforts.join(", ")))
    }

    /// The tuning with a default in place of each value that is absent or cannot be had.
    pub fn settle(&self, wish: Tuning) -> Tuning {
        let model = wish.model.filter(|model| self.objection(model, None).is_none());
        let model = model.or_else(|| self.offer.defaults.model.clone());
        let known = model.as_deref().and_then(|model| self.find(model));
        let efforts = [wish.effort, text(&self.config["model_reasoning_effort"])];
        let effort =
            efforts.into_iter().flatten().find(|effort| known.is_none_or(|it| takes(it, effort)));
        let effort = effort.or_else(|| known?.default_effort.clone());
        Tuning { model, effort, thinking: None, mode: wish.mode }
    }

    fn new(config: Value, listed: &[Value], skills: Vec<Skill>) -> Self {
        let first = listed.iter().find(|model| model["isDefault"] == true).or(listed.first());
        let default = text(&config["model"]).or_else(|| text(&first?["model"]));
        let is_offered = |row: &&Value| row["hidden"] != true || text(&row["model"]) == default;
        let mut models: Vec<_> = listed.iter().filter(is_offered).map(model).collect();
        let hidden = listed.iter().filter(|row| !is_offered(row)).map(model).collect();
        if let Some(id) = default.as_ref().filter(|id| models.iter().all(|model| model.id != **id))
        {
            models.insert(0, model(&json!({"model": id, "displayName": id})));
        }
        let description = "Review the uncommitted changes, or what you describe".into();
        let commands = vec![SlashCommand { name: REVIEW.into(), description }];
        let defaults = Tuning { model: default, ..Tuning::default() };
        let offer = Offer { models, commands, skills, defaults };
        let mut catalog = Self { offer, config, hidden, open_ended: false };
        catalog.offer.defaults = catalog.settle(Tuning::default());
        catalog
    }

    fn find(&self, id: &str) -> Option<&Model> {
        self.offer.models.iter().chain(&self.hidden).find(|model| model.id == id)
    }
}

fn takes(model: &Model, effort: &str) -> bool {
    model.efforts.is_empty() || model.efforts.iter().any(|known| known == effort)
}

fn model(row: &Value) -> Model {
    let efforts = elements(&row["supportedReasoningEfforts"]);
    Model {
        id: text(&row["model"]).unwrap_or_default(),
        name: text(&row["displayName"]).unwrap_or_default(),
        efforts: efforts.filter_map(|effort| text(&effort["reasoningEffort"])).collect(),
        default_effort: text(&row["defaultReasoningEffort"]),
        vision: row["inputModalities"]
            .as_array()
            .map(|kinds| kinds.iter().any(|kind| kind == "image")),
        price: None,
    }
}

fn skill(row: &Value) -> Skill {
    let [name, description, path] =
        ["name", "description", "path"].map(|field| text(&row[field]).unwrap_or_default());
    Skill { name, description, enabled: row["enabled"] != false, path }
}

fn elements(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_that_openai_lacks_gives_way_and_another_providers_stays() {
        let listed = json!({
            "model": "a",
            "defaultReasoningEffort": "low",
            "supportedReasoningEfforts": [{"reasoningEffort": "low"}],
        });
        let mut catalog = Catalog::new(json!({}), &[listed], Vec::new());
        let wish =
            Tuning { model: Some("b".into()), effort: Some("max".into()), ..Tuning::default() };

        catalog.serve_by("openai");
        let settled = catalog.settle(wish.clone());
        assert_eq!((settled.model.unwrap(), settled.effort.unwrap()), ("a".into(), "low".into()));
        catalog.serve_by("gateway");
        assert_eq!(catalog.settle(wish.clone()), wish);
    }
}
