//! One answer from OpenCode, in a session that exists only in its memory.

use pan_model::Harness;
use pan_model::api::Trouble;
use serde_json::{Value, json};

use super::{failure, plugin};
use crate::drive::{Ending, Question, Runner};
use crate::opencode::OpenCode;
use crate::opencode::config::Config;
use crate::opencode::program::QUIET;

const AGENT: &str = "pan-author";
/// A title of its own spares a second request.
const ARGUMENTS: [&str; 8] =
    ["run", "--pure", "--format", "json", "--title", AGENT, "--agent", AGENT];

pub async fn ask(
    opencode: &OpenCode,
    question: Question<'_>,
    runner: &Runner,
) -> Result<String, Trouble> {
    let mut command = question.command(&opencode.installation, &ARGUMENTS)?;
    command.arguments.extend(question.model.map(|model| format!("--model={model}").into()));
    command.env.extend(QUIET.map(|name| (name.into(), "1".into())));
    command.env.extend([
        ("OPENCODE_DB".into(), ":memory:".into()),
        ("OPENCODE_DISABLE_CLAUDE_CODE".into(), "1".into()),
        (plugin::CONFIG.into(), settings(opencode, question.role).to_string().into()),
    ]);

    let (mut text, mut answer) = (String::new(), None);
    let child = runner.spawn(Harness::OpenCode, command)?;
    let ended = child.exchange(question.prompt, |event| {
        let [kind, part, error] = event.fields(["type", "part", "error"]);
        match kind.word() {
            "text" => text.push_str(&part.get("text").text()),
            "step_finish" => answer = Some(Ok(std::mem::take(&mut text))),
            "error" => {
                if let Ending::Failed(trouble) = failure::ending(error) {
                    answer = Some(Err(trouble));
                }
            }
            _ => {}
        }
    });
    let ended = ended.await;
    answer.unwrap_or(Err(ended))
}

/// The strongest layer of settings: the person's own, if they have one, with all but the model turned off.
fn settings(opencode: &OpenCode, role: &str) -> Value {
    let own = opencode.installation.text(plugin::CONFIG).unwrap_or_default();
    let own = jsonc_parser::parse_to_serde_value::<Value>(own, &Default::default());
    let mut settings = own.ok().filter(Value::is_object).unwrap_or_else(|| json!({}));
    let config = Config::read(opencode, None);
    let servers = config.values(&["mcp"]).filter_map(Value::as_object).flatten();
    settings["mcp"] = servers.map(|(name, _)| (name, json!({ "enabled": false }))).collect();
    settings["agent"] =
        json!({ AGENT: { "mode": "primary", "prompt": role, "permission": { "*": "deny" } } });
    settings["snapshot"] = false.into();
    settings["share"] = "disabled".into();
    settings["compaction"] = json!({ "auto": false });
    settings
}
