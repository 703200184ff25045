//! The doctor, the service, settings and logs.

use std::fs;

use pan_tests::{Harness, Machine, Run, eventually, files_under, write};
use serde_json::Value;

use crate::support::{Written, mesh};

#[test]
fn the_doctor_names_each_fault_with_its_fix() {
    let [laptop, desktop] = mesh(["laptop", "desktop"]);
    laptop.agent(Harness::OpenCode).uninstall();
    desktop.down();
    let findings: Vec<Value> = laptop.pan_json(&["doctor"]);
    let about = |subject: &str| {
        let found = findings.iter().find(|it| it["subject"] == subject).expect(subject);
        format!("{} {} {}", found["health"], found["message"], found["fix"])
    };
    for agent in ["claude-code", "codex", "pi"] {
        let said = about(agent);
        assert!(said.contains("good") && !said.contains("tested"), "not the pinned one: {said}");
    }
    for (subject, words) in [
        ("opencode", "npm install -g opencode-ai"),
        ("git", "Version 2."),
        ("Disk", "GB are free"),
        ("Watching", "inotify watches"),
        ("Discovery", "--listen 0.0.0.0"),
        ("desktop", "warning"),
        ("Service", "pan service install"),
    ] {
        assert!(about(subject).contains(words), "{}", about(subject));
    }

    // It comes back where the laptop has never seen it, having forgotten where the laptop is.
    fs::remove_file(desktop.pan_home().join("addresses")).unwrap();
    let moved: Value = desktop.pan_json(&["up", "--listen", "127.0.0.2:0", "--no-open"]);
    let host = moved["listen"].as_str().unwrap();
    assert_eq!(laptop.pan_json::<Vec<String>>(&["vault", "peer", "add", host]), [host]);
    laptop.wait_until_connected(&desktop);
    assert!(laptop.pan_json::<Vec<String>>(&["vault", "peer", "remove", host]).is_empty());
    desktop.down();

    desktop.configure("prot = 1");
    let broken = desktop.try_pan(&["doctor"]).exits(1).stdout;
    assert!(broken.contains("problem") && broken.contains("prot"), "{broken}");
}

#[test]
fn settings_are_changed_by_key_and_never_broken() {
    let machine = Machine::new("laptop");
    machine.configure("port = 1 # mine");
    for (key, value) in [("port", "9000"), ("name", "42"), ("agents.codex.model", "big one")] {
        machine.pan(&["config", "set", key, value]);
        assert_eq!(machine.pan(&["config", "get", key]).trim(), value);
    }
    let file = machine.pan_home().join("config.toml");
    let text = fs::read_to_string(&file).unwrap();
    assert!(text.contains("port = 9000 # mine") && text.contains("name = \"42\""), "{text}");
    for (key, value, cause) in
        [("prot", "1", "unknown field"), ("port", "high", "u16"), ("port.x", "1", "not a table")]
    {
        assert!(machine.pan_fails(1, &["config", "set", key, value]).contains(cause));
    }
    assert_eq!(fs::read_to_string(&file).unwrap(), text);
    machine.pan(&["config", "unset", "port"]);
    assert_eq!(machine.pan_json::<u16>(&["config", "get", "port"]), 7727);
    assert!(machine.pan(&["completions", "bash"]).contains("rotate-key"));
}

#[test]
fn as_a_service_it_prints_nothing_and_keeps_small_logs_without_conversation_text() {
    let machine = Machine::new("laptop");
    let pid = machine.up().pid;
    let refusal = machine.pan_fails(1, &["service", "install"]);
    assert!(refusal.contains("systemctl --user") && refusal.contains("--service"), "{refusal}");
    assert_eq!(machine.status().pid, pid);
    machine.down();

    let log = machine.pan_home().join("node.log");
    for older in ["", ".1", ".2", ".3"] {
        write(format!("{}{older}", log.display()), "old\n".repeat(300_000));
    }
    let work = Written::new(&machine, machine.folder("shop"), "the almond secret");
    work.add("{\"type\": \"user\", \"message\": \"the almond secret, torn\n");
    let output = std::thread::scope(|scope| {
        let service = scope.spawn(|| machine.pan_command(&["up", "--service"]).run().success());
        eventually("it has started", || {
            fs::read_to_string(&log).is_ok_and(|log| log.contains("started"))
        });
        machine.conversation(&work.id);
        machine.pan_fails(2, &["conv", "show", "the almond that is not there"]);
        machine.pan(&["down"]);
        service.join().unwrap()
    });
    assert_eq!((&*output.stdout, &*output.stderr), ("", ""));
    let is_log = |file: &std::path::PathBuf| file.to_string_lossy().contains("node.log");
    assert_eq!(files_under(machine.pan_home()).into_iter().filter(is_log).count(), 4);
    let text = fs::read_to_string(&log).unwrap();
    assert!(!text.contains("old\n") && !text.contains("almond"), "{text}");
}
