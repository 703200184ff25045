//! Setting up and running Pi.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Cli, Turn, strings, write_if_missing};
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
        let provider = json!({
            "baseUrl": model_url,
            "api": "anthropic-messages",
            "apiKey": "stand-in",
            "models": [{ "id": "scripted" }],
        });
        let models = json!({ "providers": { "standin": provider } });
        write_if_missing(&self.folder(home).join("models.json"), &models.to_string());
        let settings = json!({
            "defaultProvider": "standin",
            "defaultModel": "scripted",
            "defaultProjectTrust": "always",
            "quietStartup": true,
            "retry": { "enabled": false },
        });
        write_if_missing(&self.folder(home).join("settings.json"), &settings.to_string());
    }

    /// Its settings trust every folder.
    fn trust(&self, _: &Home, _: &Path) {}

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
