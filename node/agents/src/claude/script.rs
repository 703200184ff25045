//! Another agent's conversation as a new session of Claude Code's.

use std::path::Path;

use jiff::Timestamp;
use serde_json::{Value, json};
use uuid::Uuid;

use super::Claude;
use super::find::folder_name;
use crate::installation::Installation;
use crate::json::Document;
use crate::script::{room_in, shell_command};
use crate::{Error, Script, Staged, Step, staging};

/// Every current model has at least this much.
const USUAL_WINDOW: usize = 200_000;
const LONG_WINDOW: usize = 1_000_000;

/// Follows the model and the limits that the environment and the person's settings name.
pub fn room(installation: &Installation) -> usize {
    let settings = Document::read(&installation.home.join("settings.json"));
    let [model, variables] = settings.json().fields(["model", "env"]);
    let variable =
        |name| variables.get(name).some_text().or(installation.text(name).map(str::to_owned));
    let tokens = |name| variable(name)?.parse::<usize>().ok();
    let long =
        variable("ANTHROPIC_MODEL").or(model.some_text()).is_some_and(|it| it.ends_with("[1m]"))
            && variable("CLAUDE_CODE_DISABLE_1M_CONTEXT").is_none();
    let window = tokens("CLAUDE_CODE_MAX_CONTEXT_TOKENS").unwrap_or(if long {
        LONG_WINDOW
    } else {
        USUAL_WINDOW
    });
    room_in(window.min(tokens("CLAUDE_CODE_AUTO_COMPACT_WINDOW").unwrap_or(window)))
}

pub fn stage(
    claude: &Claude,
    script: &Script,
    cwd: &Path,
    staging: &Path,
) -> Result<Box<dyn Staged>, Error> {
    let (id, cwd) = (Uuid::new_v4().to_string(), cwd.to_string_lossy());
    let (mut text, mut parent) = (String::new(), None);
    let mut add = |at: &Timestamp, message: Value| {
        let uuid = Uuid::new_v4().to_string();
        let record = json!({
            "parentUuid": parent.replace(uuid.clone()), "isSidechain": false, "type": message["role"],
            "uuid": uuid, "timestamp": format!("{at:.3}"), "userType": "external", "cwd": cwd,
            "sessionId": id, "message": message,
        });
        text.push_str(&format!("{record}\n"));
    };
    // Without a model's name, Claude Code goes on with this machine's.
    let reply = |block: Value, stop: &str| {
        json!({
            "id": format!("msg_{}", Uuid::new_v4().simple()), "type": "message", "role": "assistant",
            "content": [block], "stop_reason": stop,
        })
    };
    for (index, (at, step)) in script.steps.iter().enumerate() {
        match step {
            Step::User(text) => add(at, json!({"role": "user", "content": text})),
            Step::Assistant(text) => {
                let stop = if script.ends_turn(index) { "end_turn" } else { "tool_use" };
                add(at, reply(json!({"type": "text", "text": text}), stop));
            }
            Step::Tool { name, input, output, failed } => {
                let name = shell_command(input).map_or(name.as_str(), |_| "Bash");
                let id = format!("toolu_{}", Uuid::new_v4().simple());
                add(
                    at,
                    reply(
                        json!({"type": "tool_use", "id": id, "name": name, "input": input}),
                        "tool_use",
                    ),
                );
                let result = json!({"type": "tool_result", "tool_use_id": id, "content": output, "is_error": failed});
                add(at, json!({"role": "user", "content": [result]}));
            }
        }
    }
    text.push_str(&format!(
        "{}\n",
        json!({"type": "ai-title", "aiTitle": script.title, "sessionId": id})
    ));
    let path = claude.projects.join(folder_name(&cwd)).join(format!("{id}.jsonl"));
    staging::fresh(&id, path, &text, staging)
}
