//! What a server offers. The replies that say so also hold API keys, and none of that is kept.

use pan_model::api::{Cause, Model, Price, SlashCommand, Trouble};

use super::api::Api;
use super::plugin::PROOF;
use crate::json::Json;
use crate::opencode::config;

/// OpenCode's name for a model without any of its variants.
pub const NO_VARIANT: &str = "default";
/// The agent that only plans.
pub const PLANNER: &str = "plan";

/// The models, commands and agents of one folder.
pub struct Catalog {
    pub models: Vec<Listed>,
    pub commands: Vec<SlashCommand>,
    /// The model and variant that a new session would get.
    pub model: Option<String>,
    pub variant: Option<String>,
    /// The agent for every mode but `plan`.
    pub builder: String,
}

/// A model, and the size of its context.
pub struct Listed {
    pub model: Model,
    pub window: Option<u64>,
}

impl Catalog {
    /// Asks the server. `recent` has the models last picked in OpenCode's terminal.
    pub async fn read(api: &Api, recent: &[config::Model]) -> Result<Self, Trouble> {
        let (agents, providers, settings, commands) = tokio::try_join!(
            api.get("/agent"),
            api.get("/config/providers"),
            api.get("/config"),
            api.get("/command"),
        )?;
        let [agents, providers, settings, commands] = [&agents, &providers, &settings, &commands]
            .map(|it| Json::parse(it).unwrap_or_default());
        let [providers, favourites] = providers.fields(["providers", "default"]);
        let builder = builder(agents)?;
        let mut catalog = Self {
            models: providers.list().into_iter().flat_map(models).collect(),
            commands: commands.list().into_iter().filter_map(|it| command(it, builder)).collect(),
            model: None,
            variant: builder.get("variant").some_text(),
            builder: builder.get("name").text().into(),
        };

        let configured =
            |provider: &Json<'_>| settings.get("provider").get(&provider.text()).exists();
        let mut favourites = favourites.entries();
        favourites.sort_by_key(|(provider, _)| !configured(provider));
        let wanted = (config::Model::read(builder.get("model")).iter().map(ToString::to_string))
            .chain(settings.get("model").some_text())
            .chain(recent.iter().map(ToString::to_string))
            .chain(
                favourites
                    .iter()
                    .map(|(provider, id)| format!("{}/{}", provider.text(), id.text())),
            )
            .find(|id| catalog.find(id).is_some());
        catalog.model = wanted;
        Ok(catalog)
    }

    pub fn find(&self, id: &str) -> Option<&Listed> {
        self.models.iter().find(|listed| listed.model.id == id)
    }

    /// The variant that a model gets when `wanted` is asked for; `None` if it has no variants.
    pub fn effort(&self, model: &str, wanted: Option<&str>) -> Option<String> {
        let efforts = &self.find(model)?.model.efforts;
        let mut choices = wanted.into_iter().chain(self.variant.as_deref()).chain([NO_VARIANT]);
        choices.find(|choice| efforts.iter().any(|it| it == choice)).map(str::to_owned)
    }
}

/// The default agent is listed first.
fn builder(agents: Json<'_>) -> Result<Json<'_>, Trouble> {
    let builds = |agent: &Json<'_>| {
        let [name, mode, hidden] = agent.fields(["name", "mode", "hidden"]);
        name.word() != PLANNER && mode.word() != "subagent" && !hidden.is_true()
    };
    let agents = agents.list();
    let builder =
        agents.iter().copied().find(builds).or(agents.first().copied()).unwrap_or_default();
    if builder.get("permission").list().iter().any(|rule| rule.get("permission").word() == PROOF) {
        return Ok(builder);
    }
    let message = "OpenCode did not load pan's plugin, so it would change files without asking.";
    Err(Trouble::new(Cause::Other, message).hint("Unset OPENCODE_PURE, then send again."))
}

fn models(provider: Json<'_>) -> Vec<Listed> {
    let [provider, models] = provider.fields(["id", "models"]);
    let listed = |(id, model): (Json<'_>, Json<'_>)| {
        let [name, capabilities, cost, limit, variants] =
            model.fields(["name", "capabilities", "cost", "limit", "variants"]);
        let mut efforts = Vec::from_iter(variants.entries().iter().map(|it| it.0.text().into()));
        if !efforts.is_empty() && !efforts.iter().any(|it| it == NO_VARIANT) {
            efforts.insert(0, NO_VARIANT.to_owned());
        }
        let [input, output] = cost.fields(["input", "output"]).map(|it| it.number().unwrap_or(0.0));
        let model = Model {
            id: format!("{}/{}", provider.text(), id.text()),
            name: name.or(id).text().into(),
            default_effort: (!efforts.is_empty()).then(|| NO_VARIANT.to_owned()),
            efforts,
            vision: capabilities.get("input").get("image").number(),
            // A price that OpenCode does not know reads as zero.
            price: (input + output > 0.0).then_some(Price { input, output }),
        };
        Listed { model, window: limit.get("context").number().filter(|size| *size > 0) }
    };
    models.entries().into_iter().map(listed).collect()
}

/// Skills are commands too, and are listed even when they are off.
fn command(command: Json<'_>, agent: Json<'_>) -> Option<SlashCommand> {
    let [name, description, source] = command.fields(["name", "description", "source"]);
    let name = name.some_text()?;
    let decides = |rule: &Json<'_>| {
        let [permission, pattern] = rule.fields(["permission", "pattern"]);
        permission.word() == "skill" && config::matches(&pattern.text(), &name)
    };
    let rule = || agent.get("permission").list().into_iter().rfind(decides);
    let is_off =
        source.word() == "skill" && rule().is_some_and(|it| it.get("action").word() == "deny");
    (!is_off).then(|| SlashCommand { name, description: description.text().into() })
}
