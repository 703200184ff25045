//! Setting up and running OpenCode.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Cli, Turn, edit_json, strings, write_if_missing};
use crate::{Home, Output};

pub struct OpenCode;

impl Cli for OpenCode {
    fn program(&self) -> &'static str {
        "opencode"
    }

    fn folder(&self, home: &Home) -> PathBuf {
        let usual = || home.path().join(".local/share");
        home.env("XDG_DATA_HOME").map_or_else(usual, PathBuf::from).join("opencode")
    }

    fn set_up(&self, home: &Home, model_url: &str) {
        for download in ["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD"] {
            home.set_env(&format!("OPENCODE_DISABLE_{download}"), "1");
        }
        let folder = home.path().join(".config/opencode");
        let modalities = json!({ "input": ["text", "image"], "output": ["text"] });
        let thinker = json!({
            "modalities": modalities, "reasoning": true, "cost": { "input": 3, "output": 15 },
            "limit": { "context": 200_000, "output": 32_000 },
            "variants": { "low": { "thinking": { "type": "enabled", "budgetTokens": 2048 } } },
        });
        let settings = json!({
            "$schema": "https://opencode.ai/config.json",
            "model": "standin/m1",
            "enabled_providers": ["standin"],
            "provider": { "standin": {
                "npm": "@ai-sdk/anthropic",
                "options": { "baseURL": format!("{model_url}/v1"), "apiKey": "stand-in" },
                "models": { "m1": { "modalities": modalities }, "alpha": thinker, "beta": thinker },
            } },
        });
        write_if_missing(&folder.join("opencode.json"), &settings.to_string());
        // With these it takes its plugin package for installed, and does not download it.
        let lock =
            json!({ "packages": { "": { "dependencies": { "@opencode-ai/plugin": "*" } } } });
        write_if_missing(&folder.join("package-lock.json"), &lock.to_string());
        fs::create_dir_all(folder.join("node_modules")).expect("make a folder");
    }

    /// OpenCode does not ask.
    fn trust(&self, _: &Home, _: &Path) {}

    fn account(&self, home: &Home) -> Vec<(&'static str, PathBuf)> {
        let data = self.folder(home).parent().expect("it is in the data folder").to_owned();
        vec![("XDG_DATA_HOME", data), ("XDG_CONFIG_HOME", home.path().join(".config"))]
    }

    fn disable_skill(&self, home: &Home, name: &str, _: &Path) {
        edit_json(&self.settings(home)[0], |settings| {
            settings["permission"]["skill"][name] = "deny".into()
        });
    }

    fn settings(&self, home: &Home) -> Vec<PathBuf> {
        vec![home.path().join(".config/opencode/opencode.json")]
    }

    fn resume(&self, session_id: &str) -> Vec<String> {
        strings(&["--session", session_id])
    }

    fn headless(&self, arguments: &[String], _: Option<&str>) -> Vec<String> {
        [&strings(&["run", "--format", "json"]), arguments].concat()
    }

    fn turn(&self, output: &Output) -> Option<Turn> {
        let events: Vec<Value> = output.json_lines();
        let message = events.iter().rfind(|event| event["type"] == "text")?;
        Some(Turn {
            session_id: message["sessionID"].as_str()?.to_owned(),
            reply: message["part"]["text"].as_str()?.to_owned(),
        })
    }

    fn ready(&self) -> &'static str {
        "m1 standin"
    }
}
