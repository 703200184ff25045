//! Another agent's conversation as a native session.

use std::path::Path;

use jiff::Timestamp;
use pan_agents::{Script, Step, Turn, parse};
use pan_model::Harness::{self, ClaudeCode, Codex, Pi};
use pan_model::{Kind, TRANSCRIPT};
use serde_json::json;

use crate::support::{Machine, file, read};

#[test]
fn a_written_session_reads_back_as_the_same_steps() {
    let tool = |name: &str, input, failed| Step::Tool {
        name: name.into(),
        input,
        output: "out".into(),
        failed,
    };
    let steps = [
        Step::User("one \"é\"\nline".into()),
        Step::Assistant("looking".into()),
        tool("shell", json!({"command": "ls"}), false),
        tool("lookup", json!({"input": "soup"}), true),
        Step::Assistant("found".into()),
        Step::User("two".into()),
        Step::Assistant("bye".into()),
    ];
    let steps = steps.map(|step| (Timestamp::UNIX_EPOCH, step)).into();
    let script =
        Script { from: Harness::OpenCode, title: "Soup".into(), steps, left_out: Vec::new() };
    for harness in [ClaudeCode, Codex, Pi] {
        let machine = Machine::new(harness);
        let staged = machine
            .agent
            .stage_script(&script, Path::new("/code/app"), machine.folder.path())
            .unwrap();
        let (id, path) = (staged.session_id().to_owned(), staged.files()[0].path.clone());
        staged.install().unwrap();
        assert_eq!(machine.identify(&path), file(&id, TRANSCRIPT));
        assert_eq!(machine.agent.cwd(&path).unwrap(), Some("/code/app".into()));

        let lines: Vec<_> =
            read(&path).lines().map(|line| parse(harness, line.as_bytes())).collect();
        let items = lines.iter().flat_map(|line| &line.items);
        assert_eq!(
            items.map(|item| (item.kind, &*item.text, item.failed)).collect::<Vec<_>>(),
            [
                (Kind::User, "one \"é\"\nline", false),
                (Kind::Assistant, "looking", false),
                (Kind::Tool, "ls", false),
                (Kind::Result, "out", false),
                (Kind::Tool, "soup", false),
                (Kind::Result, "out", true),
                (Kind::Assistant, "found", false),
                (Kind::User, "two", false),
                (Kind::Assistant, "bye", false),
            ],
            "{harness}"
        );
        assert_eq!(lines.iter().filter(|line| line.turn == Some(Turn::End)).count(), 2);
        assert_eq!(lines.iter().find_map(|line| line.title.as_ref()).unwrap().text, "Soup");
    }
}

#[test]
fn the_room_is_half_of_the_local_models_window() {
    let models = r#"{"providers": {"p": {"models": [{"id": "m", "contextWindow": 32000}]}}}"#;
    let chosen = ("settings.json", r#"{"defaultProvider": "p", "defaultModel": "m"}"#);
    let cache = ("models_cache.json", r#"{"models": [{"slug": "m", "context_window": 500000}]}"#);
    for (harness, files, room) in [
        (ClaudeCode, vec![], 100_000),
        (ClaudeCode, vec![("settings.json", r#"{"model": "opus[1m]"}"#)], 500_000),
        (Codex, vec![cache], 136_000),
        (Codex, vec![cache, ("config.toml", "model = 'm'")], 250_000),
        (Codex, vec![("config.toml", "model_context_window = 64000")], 32_000),
        (Pi, vec![chosen], 64_000),
        (Pi, vec![chosen, ("models.json", models)], 16_000),
    ] {
        let machine = Machine::new(harness);
        files.iter().for_each(|(name, text)| _ = machine.write(name, text));
        assert_eq!(machine.agent.room(), room, "{harness} with {files:?}");
    }
}
