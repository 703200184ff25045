//! Starting or resuming the thread, with nothing inherited that decides what it may do.

use pan_model::api::{Mode, Trouble};
use serde_json::{Value, json};

use super::catalog::Catalog;
use super::server::Server;
use super::{briefing, settings, trouble};
use crate::Agent;
use crate::codex::{Codex, reverts};
use crate::drive::{Session, Start};

/// Loads the thread and gives its id. A new one has no rollout until its first turn.
pub async fn open(
    codex: &Codex,
    server: &mut Server,
    catalog: &mut Catalog,
    start: &Start,
) -> Result<String, Trouble> {
    let mut correction = None;
    let opened = if let Session::Resume { id, transcript } = &start.session {
        let rollout =
            reverts::head(&codex.rollouts, transcript).unwrap_or_else(|| transcript.clone());
        let (is_archived, text) =
            (rollout.starts_with(&codex.rollouts.archive), start.briefing.clone());
        let reading = move || briefing::correction(&rollout, text.as_deref());
        correction = tokio::task::spawn_blocking(reading).await.ok().flatten();
        if is_archived {
            server.require("thread/unarchive", json!({"threadId": id})).await?;
        }
        // A queue that another process is serving is not left over.
        if !codex.open_sessions().contains_key(id) {
            empty_queue(server, id).await?;
        }
        let mut params = params(codex, catalog, start, start.tuning.mode.unwrap_or(Mode::Ask));
        params["threadId"] = json!(id);
        params["excludeTurns"] = json!(true);
        server.require("thread/resume", params).await?
    } else {
        // Starting in a mode that may write would mark the folder as trusted in the person's settings.
        server.require("thread/start", params(codex, catalog, start, Mode::Ask)).await?
    };
    let Some(thread) = opened["thread"]["id"].as_str() else {
        return Err(trouble::named(None, "it named no thread."));
    };
    let provider = opened["modelProvider"].as_str().unwrap_or_default();
    catalog.serve_by(provider);
    if provider == catalog.provider() {
        check_account(server).await?;
    }
    if let Some(message) = correction {
        server
            .require("thread/inject_items", json!({"threadId": thread, "items": [message]}))
            .await?;
    }
    Ok(thread.to_owned())
}

fn params(codex: &Codex, catalog: &Catalog, start: &Start, mode: Mode) -> Value {
    let (sandbox, approval) = settings::permissions(mode);
    let own = catalog.config["developer_instructions"].as_str();
    let cwd = start.cwd.to_string_lossy();
    json!({
        "cwd": cwd,
        "runtimeWorkspaceRoots": [cwd],
        "model": start.tuning.model.as_ref().or(catalog.offer.defaults.model.as_ref()),
        "sandbox": sandbox,
        "approvalPolicy": approval,
        "approvalsReviewer": "user",
        "developerInstructions": briefing::instructions(own, start.briefing.as_deref()),
        "config": overrides(codex, catalog, start),
    })
}

/// Settings for this thread alone, which Codex does not store.
fn overrides(codex: &Codex, catalog: &Catalog, start: &Start) -> Value {
    let mut config = json!({
        "features.default_mode_request_user_input": true,
        "suppress_unstable_features_warning": true,
    });
    if start.skip_memory {
        config["project_doc_max_bytes"] = json!(0);
        config["memories.use_memories"] = json!(false);
    }
    if !start.skills.is_empty() {
        let rules = start.skills.iter().map(|(name, on)| json!({"name": name, "enabled": on}));
        config["skills.config"] = rules.collect();
    }
    // Commands run in a login shell, which on some systems resets the PATH, and so loses pan.
    if let Some(path) = codex.installation.text("PATH")
        && catalog.config["shell_environment_policy"]["set"]["PATH"].is_null()
    {
        config["shell_environment_policy.set.PATH"] = json!(path);
    }
    // The person's settings may keep Codex's own environment from its commands.
    for (name, value) in &start.env {
        let key = format!("shell_environment_policy.set.{}", name.display());
        config[key] = json!(value.to_string_lossy());
    }
    config
}

/// What a terminal left in Codex's own queue would be sent as soon as the thread is loaded.
async fn empty_queue(server: &mut Server, thread: &str) -> Result<(), Trouble> {
    for queued in server.list("thread/queue/list", json!({"threadId": thread})).await? {
        let params = json!({"threadId": thread, "queuedSubmissionId": queued["id"]});
        server.require("thread/queue/delete", params).await?;
    }
    Ok(())
}

/// Without an account Codex still begins a turn, and fails it only after many tries.
async fn check_account(server: &mut Server) -> Result<(), Trouble> {
    let status = server.call("account/read", json!({})).await?.unwrap_or_default();
    if status["requiresOpenaiAuth"] == true && status["account"].is_null() {
        return Err(trouble::named(Some(401), ""));
    }
    Ok(())
}
