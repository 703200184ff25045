//! The models, commands and skills that Claude Code has in a folder.
//!
//! A model's id is its full name, as transcripts have it. Aliases such as `sonnet` are taken too.

use std::path::Path;

use pan_model::api::{Model, Price, Skill, SlashCommand};

use super::command::Settings;
use crate::installation::Installation;
use crate::json::Json;
use crate::skills;

/// The models in the reply to `initialize`.
pub fn models(entries: Json<'_>) -> Vec<Model> {
    let mut entries = entries.list();
    // The default is mostly listed again, under its own name.
    entries.sort_by_key(|entry| entry.get("value").word() == "default");
    let mut models = Vec::<Model>::new();
    for model in entries.into_iter().map(model) {
        if models.iter().all(|known| known.id != model.id) {
            models.push(model);
        }
    }
    models
}

/// The commands in the reply to `initialize`, but for internal ones and `/clear`, which leaves the conversation.
pub fn commands(entries: Json<'_>) -> Vec<SlashCommand> {
    let commands = entries.list().into_iter().map(|entry| {
        let [name, description] = entry.fields(["name", "description"]).map(|it| it.text().into());
        SlashCommand { name, description }
    });
    commands.filter(|command| !command.name.starts_with('_') && command.name != "clear").collect()
}

/// The person's skills and the project's. A plugin's are left out, since they cannot be switched singly.
pub fn skills(installation: &Installation, cwd: &Path) -> Vec<Skill> {
    let project = skills::project_folders(cwd);
    let folders =
        [installation.home.clone()].into_iter().chain(project.map(|it| it.join(".claude")));
    let mut found: Vec<_> = folders.flat_map(|it| skills::below(&it.join("skills"), 1)).collect();
    let settings = Settings::read(installation, cwd);
    let overrides = settings.files.each_ref().map(|file| file.json().get("skillOverrides"));
    for skill in &mut found {
        skill.name = skills::folder_name(skill.path.as_ref()).unwrap_or_default();
        let choice = overrides.iter().find_map(|all| all.get(&skill.name).some_text());
        skill.enabled = choice.is_none_or(|choice| choice != "off");
    }
    skills::distinct(found)
}

fn model(entry: Json<'_>) -> Model {
    let [value, resolved, name, description, efforts] = entry.fields([
        "value",
        "resolvedModel",
        "displayName",
        "description",
        "supportedEffortLevels",
    ]);
    let (id, name, description) = (resolved.or(value).text(), name.text(), description.text());
    let with_version = description.split(" · ").next().filter(|first| first.starts_with(&*name));
    Model {
        name: with_version.unwrap_or(&name).into(),
        efforts: efforts.list().into_iter().filter_map(Json::some_text).collect(),
        default_effort: None,
        vision: id.contains("claude-").then_some(true),
        price: price(&description),
        id: id.into(),
    }
}

/// A description names the price only for an account that pays by the token.
fn price(description: &str) -> Option<Price> {
    let (before, _) = description.split_once(" per Mtok")?;
    let (input, output) = before.rsplit(' ').next()?.strip_prefix('$')?.split_once("/$")?;
    Some(Price { input: input.parse().ok()?, output: output.parse().ok()? })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_price_is_the_first_that_a_description_names() {
        let tiers = "Haiku · $0.10/$0.50 per Mtok ($0.50/$2.50 for prompts over 100k)";
        assert_eq!(price(tiers), Some(Price { input: 0.1, output: 0.5 }));
        assert_eq!(price("Opus · For complex work"), None);
    }
}
