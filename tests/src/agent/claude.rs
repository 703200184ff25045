//! Setting up and running Claude Code.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Cli, Turn, strings, write_if_missing};
use crate::{Home, Output, write};

pub struct Claude;

const KEY: &str = "stand-in";

impl Cli for Claude {
    fn program(&self) -> &'static str {
        "claude"
    }

    fn folder(&self, home: &Home) -> PathBuf {
        home.env("CLAUDE_CONFIG_DIR").map_or_else(|| home.path().join(".claude"), PathBuf::from)
    }

    fn set_up(&self, home: &Home, model_url: &str) {
        home.set_env("ANTHROPIC_BASE_URL", model_url);
        home.set_env("ANTHROPIC_API_KEY", KEY);
        home.set_env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
        home.set_env("CLAUDE_CODE_MAX_RETRIES", "0");
        let state = json!({
            "hasCompletedOnboarding": true,
            "hasSeenAutoDefaultNotice": true,
            "hasSeenAutoDefaultNudge": true,
            "customApiKeyResponses": { "approved": [KEY], "rejected": [] },
        });
        write_if_missing(&state_file(home), &state.to_string());
        let settings = json!({
            "permissions": { "defaultMode": "acceptEdits", "allow": ["Bash"] },
            // It would otherwise delete a generated history, which is months old.
            "cleanupPeriodDays": 36_500,
        });
        write_if_missing(&self.folder(home).join("settings.json"), &settings.to_string());
    }

    fn trust(&self, home: &Home, folder: &Path) {
        let file = state_file(home);
        let text = fs::read_to_string(&file).expect("read Claude Code's state");
        let mut state: Value = serde_json::from_str(&text).expect("parse Claude Code's state");
        state["projects"][&*folder.to_string_lossy()]["hasTrustDialogAccepted"] = true.into();
        write(file, state.to_string());
    }

    fn resume(&self, session_id: &str) -> Vec<String> {
        strings(&["--resume", session_id])
    }

    fn headless(&self, arguments: &[String], _: Option<&str>) -> Vec<String> {
        [&strings(&["--print", "--output-format", "json"]), arguments].concat()
    }

    fn turn(&self, output: &Output) -> Option<Turn> {
        let result: Value = output.json();
        Some(Turn {
            session_id: result["session_id"].as_str()?.to_owned(),
            reply: result["result"].as_str()?.to_owned(),
        })
    }

    fn ready(&self) -> &'static str {
        "← for agents"
    }
}

fn state_file(home: &Home) -> PathBuf {
    home.env("CLAUDE_CONFIG_DIR").map_or_else(|| home.path(), PathBuf::from).join(".claude.json")
}
