//! pan's tuning as Codex's thread settings, and back.

use std::path::Path;

use pan_model::api::{Mode, Tuning};
use serde_json::{Value, json};

use crate::codex::config::Config;
use crate::drive::support::recent_records;
use crate::json::Json;

/// The sandbox and the approval policy of a mode, as `thread/start` and `thread/resume` name them.
pub fn permissions(mode: Mode) -> (&'static str, &'static str) {
    match mode {
        // Under any other policy, a command that changes something fails in the sandbox unasked.
        Mode::Ask => ("read-only", "untrusted"),
        Mode::Edits => ("workspace-write", "on-request"),
        // Under `never`, a plan that is approved in the terminal could not be carried out.
        Mode::Plan => ("read-only", "on-request"),
        Mode::Full => ("danger-full-access", "never"),
    }
}

/// Every setting, for `thread/settings/update` and `turn/start`: one that is left out is inherited.
pub fn all(thread: &str, tuning: &Tuning, config: &Config) -> Value {
    let mode = tuning.mode.unwrap_or(Mode::Ask);
    let sandbox = match mode {
        Mode::Ask | Mode::Plan => json!({"type": "readOnly", "networkAccess": false}),
        Mode::Edits => workspace(config),
        Mode::Full => json!({"type": "dangerFullAccess"}),
    };
    json!({
        "threadId": thread,
        "model": tuning.model,
        "effort": tuning.effort,
        "sandboxPolicy": sandbox,
        "approvalPolicy": permissions(mode).1,
        "approvalsReviewer": "user",
        "collaborationMode": {
            "mode": if mode == Mode::Plan { "plan" } else { "default" },
            "settings": {"model": tuning.model, "reasoning_effort": tuning.effort},
        },
    })
}

/// The tuning that is nearest to a thread's settings.
pub fn tuning(settings: Json<'_>) -> Tuning {
    let [model, effort, sandbox, approval, collaboration] = settings.fields([
        "model",
        "effort",
        "sandboxPolicy",
        "approvalPolicy",
        "collaborationMode",
    ]);
    let mode = match sandbox.get("type").word() {
        _ if collaboration.get("mode").word() == "plan" => Mode::Plan,
        _ if approval.word() == "untrusted" => Mode::Ask,
        "dangerFullAccess" => Mode::Full,
        "workspaceWrite" => Mode::Edits,
        _ => Mode::Ask,
    };
    Tuning {
        model: model.some_text(),
        effort: effort.some_text(),
        thinking: None,
        mode: Some(mode),
    }
}

/// The last turn's model and effort. Its permissions may be another machine's, so they give no mode.
pub fn last(rollout: &Path) -> Tuning {
    let mut tuning = Tuning::default();
    recent_records(rollout, &["\"type\":\"turn_context\""], |record| {
        let context = record.get("payload").fields(["model", "effort"]);
        [tuning.model, tuning.effort] = context.map(Json::some_text);
        true
    });
    tuning
}

/// The folder's sandbox, as wide as the person has made it on this machine.
fn workspace(config: &Config) -> Value {
    let own = json!(config.get("sandbox_workspace_write"));
    let roots = own["writable_roots"].as_array().into_iter().flatten();
    let roots: Vec<_> =
        roots.filter_map(Value::as_str).filter(|root| root.starts_with('/')).collect();
    json!({
        "type": "workspaceWrite",
        "writableRoots": roots,
        "networkAccess": own["network_access"] == true,
        "excludeTmpdirEnvVar": own["exclude_tmpdir_env_var"] == true,
        "excludeSlashTmp": own["exclude_slash_tmp"] == true,
    })
}
