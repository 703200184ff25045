//! Setting up and running Codex.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Cli, Turn, strings, write_if_missing};
use crate::{Home, Output, append};

pub struct Codex;

// The sandbox is off because it forbids `git commit`, and many containers cannot make one.
const CONFIG: &str = r#"model = "gpt-5.5"
model_provider = "standin"
approval_policy = "never"
sandbox_mode = "danger-full-access"
web_search = "disabled"
check_for_update_on_startup = false

[analytics]
enabled = false

[feedback]
enabled = false

[notice.model_migrations]
"gpt-5.5" = "gpt-6-sol"

[features]
apps = false
daemon_auto_start = false
plugins = false
unbounded_connection_retries = false

[model_providers.standin]
name = "standin"
base_url = "MODEL_URL/v1"
env_key = "STANDIN_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"#;

impl Cli for Codex {
    fn program(&self) -> &'static str {
        "codex"
    }

    fn folder(&self, home: &Home) -> PathBuf {
        home.env("CODEX_HOME").map_or_else(|| home.path().join(".codex"), PathBuf::from)
    }

    fn set_up(&self, home: &Home, model_url: &str) {
        home.set_env("STANDIN_KEY", "stand-in");
        write_if_missing(&config_file(home), &CONFIG.replace("MODEL_URL", model_url));
    }

    fn trust(&self, home: &Home, folder: &Path) {
        let file = config_file(home);
        // A JSON string is also a TOML string.
        let table = format!("[projects.{}]", Value::from(folder.to_string_lossy()));
        if !fs::read_to_string(&file).expect("read Codex's settings").contains(&table) {
            append(file, format!("\n{table}\ntrust_level = \"trusted\"\n"));
        }
    }

    fn account(&self, home: &Home) -> Vec<(&'static str, PathBuf)> {
        vec![("CODEX_HOME", self.folder(home))]
    }

    fn disable_skill(&self, home: &Home, name: &str, _: &Path) {
        append(
            config_file(home),
            format!("\n[[skills.config]]\nname = {name:?}\nenabled = false\n"),
        );
    }

    fn settings(&self, home: &Home) -> Vec<PathBuf> {
        vec![config_file(home)]
    }

    fn models(&self) -> [&'static str; 2] {
        ["gpt-5.5", "gpt-6-sol"]
    }

    fn resume(&self, session_id: &str) -> Vec<String> {
        strings(&["resume", session_id])
    }

    /// `exec` takes its options before `resume`, and has none for approvals or the terminal.
    fn headless(&self, arguments: &[String], session_id: Option<&str>) -> Vec<String> {
        let mut headless = strings(&["exec", "--json", "--skip-git-repo-check"]);
        let mut resume = Vec::new();
        let mut arguments = arguments.iter();
        while let Some(argument) = arguments.next() {
            match argument.as_str() {
                "-a" | "--ask-for-approval" => _ = arguments.next(),
                "--no-daemon" | "--no-alt-screen" => {}
                word if word == "resume" || Some(word) == session_id => {
                    resume.push(word.to_owned())
                }
                option => headless.push(option.to_owned()),
            }
        }
        [headless, resume, strings(&["-"])].concat()
    }

    fn turn(&self, output: &Output) -> Option<Turn> {
        let events: Vec<Value> = output.json_lines();
        let message = events.iter().rfind(|event| event["item"]["type"] == "agent_message")?;
        Some(Turn {
            session_id: events.iter().find_map(|event| event["thread_id"].as_str())?.to_owned(),
            reply: message["item"]["text"].as_str()?.to_owned(),
        })
    }

    fn ready(&self) -> &'static str {
        "GPT-5.5 default"
    }
}

fn config_file(home: &Home) -> PathBuf {
    Codex.folder(home).join("config.toml")
}
