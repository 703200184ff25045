//! Setting up and running Claude Code.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Cli, Turn, edit_json, strings, write_if_missing};
use crate::{Home, Output};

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
        edit_json(&state_file(home), |state| {
            state["projects"][&*folder.to_string_lossy()]["hasTrustDialogAccepted"] = true.into();
        });
    }

    fn drop_allow_rules(&self, home: &Home) {
        edit_json(&self.settings(home)[0], |settings| settings["permissions"]["allow"] = json!([]));
    }

    fn account(&self, home: &Home) -> Vec<(&'static str, PathBuf)> {
        let url = home.env("ANTHROPIC_BASE_URL").unwrap_or_default();
        vec![("CLAUDE_CONFIG_DIR", self.folder(home)), ("ANTHROPIC_BASE_URL", url.into())]
    }

    fn disable_skill(&self, home: &Home, name: &str, _: &Path) {
        edit_json(&self.settings(home)[0], |settings| {
            settings["skillOverrides"][name] = "off".into()
        });
    }

    fn skills(&self) -> &'static str {
        ".claude/skills"
    }

    fn settings(&self, home: &Home) -> Vec<PathBuf> {
        vec![self.folder(home).join("settings.json")]
    }

    fn models(&self) -> [&'static str; 2] {
        ["sonnet", "haiku"]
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
