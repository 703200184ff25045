//! Setting up and running Pi.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Cli, Turn, edit_json, strings, write_if_missing};
use crate::{Home, Output};

pub struct Pi;

impl Cli for Pi {
    fn program(&self) -> &'static str {
        "pi"
    }

    fn folder(&self, home: &Home) -> PathBuf {
        home.env("PI_CODING_AGENT_DIR").map_or_else(|| home.path().join(".pi/agent"), PathBuf::from)
    }

    fn set_up(&self, home: &Home, model_url: &str) {
        home.set_env("PI_OFFLINE", "1");
        let [alpha, beta] = self.models().map(|id| {
            json!({
                "id": id, "reasoning": true, "input": ["text", "image"], "contextWindow": 200_000,
                "cost": { "input": 3, "output": 15, "cacheRead": 0, "cacheWrite": 0 },
            })
        });
        let provider = json!({
            "baseUrl": model_url,
            "api": "anthropic-messages",
            "apiKey": "stand-in",
            "models": [{ "id": "scripted" }, alpha, beta],
        });
        let models = json!({ "providers": { "standin": provider } });
        write_if_missing(&self.folder(home).join("models.json"), &models.to_string());
        let settings = json!({
            "defaultProvider": "standin",
            "defaultModel": "scripted",
            "defaultProjectTrust": "always",
            "quietStartup": true,
            // It would otherwise find nothing to compact in a short conversation.
            "compaction": { "keepRecentTokens": 1 },
            "retry": { "enabled": false },
        });
        write_if_missing(&self.folder(home).join("settings.json"), &settings.to_string());
    }

    /// Its settings trust every folder.
    fn trust(&self, _: &Home, _: &Path) {}

    fn account(&self, home: &Home) -> Vec<(&'static str, PathBuf)> {
        vec![("PI_CODING_AGENT_DIR", self.folder(home))]
    }

    fn disable_skill(&self, home: &Home, _: &str, file: &Path) {
        let rule = format!("-{}", file.display());
        edit_json(&self.settings(home)[0], |settings| settings["skills"] = json!([rule]));
    }

    fn settings(&self, home: &Home) -> Vec<PathBuf> {
        ["settings.json", "models.json"].map(|name| self.folder(home).join(name)).into()
    }

    fn resume(&self, session_id: &str) -> Vec<String> {
        strings(&["--session", session_id])
    }

    fn headless(&self, arguments: &[String], _: Option<&str>) -> Vec<String> {
        [&strings(&["--print", "--mode", "json"]), arguments].concat()
    }

    fn turn(&self, output: &Output) -> Option<Turn> {
        let events: Vec<Value> = output.json_lines();
        let message = &events.iter().rfind(|event| event["type"] == "turn_end")?["message"];
        Some(Turn {
            session_id: events.first()?["id"].as_str()?.to_owned(),
            reply: message["content"][0]["text"].as_str()?.to_owned(),
        })
    }

    fn ready(&self) -> &'static str {
        "scripted"
    }

    fn exit(&self) -> &'static str {
        "/quit"
    }
}
