//! Telling Claude Code's files apart.

use std::os::unix::fs::symlink;

use pan_agents::Found;
use pan_model::Harness::ClaudeCode;
use pan_model::TRANSCRIPT;
use pan_model::api::State;
use serde_json::json;

use crate::support::{Machine, X, file, register};

#[test]
fn t13_side_files_go_under_their_session() {
    let machine = Machine::new(ClaudeCode);
    for (path, name, lines) in [
        (format!("{X}.jsonl"), TRANSCRIPT, true),
        (format!("{X}/subagents/agent-a1.jsonl"), "subagents/agent-a1.jsonl", true),
        (format!("{X}/tool-results/b.txt"), "tool-results/b.txt", false),
        ("agent-a2.jsonl".into(), "subagents/agent-a2.jsonl", true),
    ] {
        let path =
            machine.write(&format!("projects/-a/{path}"), format!("{}\n", json!({"sessionId": X})));
        let expected = Found::File { session_id: X.into(), name: name.into(), lines };
        assert_eq!(machine.agent.identify(&path).unwrap(), Some(expected));
    }
}

#[test]
fn nothing_else_is_captured() {
    let machine = Machine::new(ClaudeCode);
    let passing =
        ["a.lock", "a.json.tmp.12", ".pan-1.tmp"].map(|name| format!("projects/-a/{X}/{name}"));
    let others = [
        "projects/-a/memory/MEMORY.md",
        "projects/-a/agent-empty.jsonl",
        "sessions/1.ab.key",
        "history.jsonl",
    ];
    for path in passing.iter().map(String::as_str).chain(others) {
        assert_eq!(machine.identify(&machine.write(path, "")), None, "{path}");
    }
    let link = machine.agent.home().join(format!("projects/-a/{X}/link.txt"));
    symlink(machine.write(".credentials.json", "secret"), &link).unwrap();
    assert_eq!(machine.identify(&link), None);
    assert_eq!(machine.identify(&machine.agent.home().join("projects/-a/gone.jsonl")), None);
    assert_eq!(
        machine.identify(&machine.write("projects/-a/here.jsonl", "")),
        file("here", TRANSCRIPT)
    );
}

fn cwd(folder: &str, transcript: &str) -> Option<String> {
    let machine = Machine::new(ClaudeCode);
    let path = machine.write(&format!("projects/{folder}/{X}.jsonl"), transcript);
    machine.agent.cwd(&path).unwrap().map(|cwd| cwd.display().to_string())
}

#[test]
fn t6_the_folder_comes_from_the_records() {
    for folder in ["/a-b", "/a/b", "/a_b", "/aéb", "/aüb", "/elsewhere"] {
        let transcript = format!("{{\"type\":\"mode\"}}\n{}\n", json!({"cwd": folder}));
        assert_eq!(cwd("-a-b", &transcript).as_deref(), Some(folder));
    }
    assert_eq!(cwd("-a-b", "{\"type\":\"mode\"}\n"), None);
}

#[test]
fn t11_the_folder_is_found_after_a_mark_and_in_a_huge_line() {
    assert_eq!(cwd("-a", "\u{feff}{\"cwd\":\"/a\"}\n").as_deref(), Some("/a"));
    let huge = format!("{{\"message\":\"{}\",\"cwd\":\"/a\"}}\n", "x".repeat(5 << 20));
    assert_eq!(cwd("-a", &huge).as_deref(), Some("/a"));
}

#[test]
fn a_moved_session_works_where_it_is_filed() {
    let transcript = "{\"cwd\":\"/a\"}\n{\"cwd\":\"/a/sub\"}\n{\"type\":\"relocated\",\"relocatedCwd\":\"/b\"}\n";
    assert_eq!(cwd("-a", transcript).as_deref(), Some("/a"));
    assert_eq!(cwd("-b", transcript).as_deref(), Some("/b"));
}

#[test]
fn a_session_is_open_only_while_its_own_process_lives() {
    let machine = Machine::new(ClaudeCode);
    let path = register(&machine, X, &[("status", "busy".into())]);
    assert_eq!(machine.agent.identify(&path).unwrap(), Some(Found::Activity));
    assert_eq!(machine.agent.open_sessions(), [(X.into(), Some(State::Running))].into());
    for pid in [i32::MAX, 0, -1] {
        register(&machine, X, &[("pid", pid.into())]);
        assert!(machine.agent.open_sessions().is_empty(), "{pid}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_reused_pid_is_another_process() {
    let machine = Machine::new(ClaudeCode);
    let stat = std::fs::read_to_string("/proc/self/stat").unwrap();
    register(&machine, X, &[("procStart", stat.split(' ').nth(21).into())]);
    assert_eq!(machine.agent.open_sessions(), [(X.into(), Some(State::Idle))].into());
    register(&machine, X, &[("procStart", "1".into())]);
    assert!(machine.agent.open_sessions().is_empty());
}
