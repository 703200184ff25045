//! One answer from Codex.
//!
//! Some of its tools come with the model and have no setting, so it gets a catalog in which no model has any.

use std::path::{Path, PathBuf};

use pan_model::api::Trouble;
use serde_json::{Value, json};

use super::{HARNESS, trouble};
use crate::codex::config::Config;
use crate::drive::{Question, Runner};
use crate::installation::Installation;

#[rustfmt::skip]
const ARGUMENTS: [&str; 7] = [
    "exec", "--json", "--ephemeral", "--skip-git-repo-check", "--ignore-rules",
    "--sandbox", "read-only",
];
#[rustfmt::skip]
const FEATURES_OFF: [&str; 9] = [
    "apps", "goals", "hooks", "image_generation", "memories", "plugins", "shell_snapshot",
    "shell_tool", "view_image",
];
const SETTINGS: [&str; 8] = [
    "agents.enabled=false",
    "approval_policy=never",
    "notify=[]",
    "project_doc_max_bytes=0",
    "skills.include_instructions=false",
    "tools.experimental_request_user_input.enabled=false",
    "tools.update_plan.enabled=false",
    "web_search=disabled",
];

pub async fn ask(
    installation: &Installation,
    question: Question<'_>,
    runner: &Runner,
) -> Result<String, Trouble> {
    let catalog = toolless_catalog(installation, &question, runner).await?;
    let role = question.write("role.md", question.role)?;
    let config = Config::read(&installation.home);
    let off = toml::Value::from(toml::toml! { enabled = false });
    let servers: toml::Table = config.mcp_servers().map(|it| (it.into(), off.clone())).collect();
    let quoted = |path: &Path| toml::Value::from(&*path.to_string_lossy());
    let settings = SETTINGS.map(String::from).into_iter().chain([
        format!("model_catalog_json={}", quoted(&catalog)),
        format!("model_instructions_file={}", quoted(&role)),
        format!("mcp_servers={}", toml::Value::from(servers)),
    ]);

    let mut command = question.command(installation, &ARGUMENTS)?;
    let flags = (settings.map(|setting| format!("--config={setting}")))
        .chain(FEATURES_OFF.map(|feature| format!("--disable={feature}")))
        .chain(question.model.map(|model| format!("--model={model}")));
    command.arguments.extend(flags.chain(["-".into()]).map(Into::into));

    let (mut text, mut answer) = (String::new(), None);
    let ended = runner.spawn(HARNESS, command)?.exchange(question.prompt, |event| {
        let [kind, item, error] = event.fields(["type", "item", "error"]);
        match kind.word() {
            "item.completed" if item.get("type").word() == "agent_message" => {
                text = item.get("text").text().into();
            }
            "turn.completed" => answer = Some(Ok(std::mem::take(&mut text))),
            "turn.failed" => answer = Some(Err(trouble::of_turn(error))),
            _ => {}
        }
    });
    let ended = ended.await;
    answer.unwrap_or(Err(ended))
}

async fn toolless_catalog(
    installation: &Installation,
    question: &Question<'_>,
    runner: &Runner,
) -> Result<PathBuf, Trouble> {
    let mut listed = None;
    let child = runner.spawn(HARNESS, question.command(installation, &["debug", "models"])?)?;
    let ended = child.exchange("", |output| listed = serde_json::from_str(output.raw()).ok()).await;
    let mut catalog: Value = listed.ok_or(ended)?;
    let models = catalog.get_mut("models").and_then(Value::as_array_mut);
    for model in models.into_iter().flatten().filter(|model| model.is_object()) {
        for field in ["tool_mode", "apply_patch_tool_type", "multi_agent_version"] {
            model[field] = Value::Null;
        }
        model["experimental_supported_tools"] = json!([]);
        model["supports_search_tool"] = false.into();
    }
    Ok(question.write("models.json", &catalog.to_string())?)
}
