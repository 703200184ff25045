//! Agents get the user's login environment, however the node was started.

use std::fs;

use pan_tests::{Harness, Machine, Run, append, write};
use serde_json::{Value, json};

use super::shell;
use super::viewer::Viewer;

/// Starts the node as a service manager would.
fn start_as_service(machine: &Machine, variables: &[(&str, &str)]) -> Value {
    let flags =
        ["up", "--port", "0", "--listen", "127.0.0.1:0", "--no-mdns", "--no-open", "--json"];
    let mut command = machine.pan_command(&flags);
    command.env_remove("TERM").env("PATH", "/usr/bin:/bin").envs(variables.iter().copied());
    command.run().success().json()
}

#[test]
fn a2_a_service_finds_an_agent_under_a_version_manager() {
    let machine = Machine::new("laptop");
    let (home, programs) = (machine.home().path(), machine.home().root().join("bin"));
    // Pi is an `env node` script, and neither it nor Node is found without the interactive files.
    let profile = format!(
        "echo Welcome; export FROM_LOGIN='one\ntwo' SHARED=login\n\
         case $- in *i*) export PATH='{}':/usr/bin:/bin;; esac\n",
        home.join("versions").display()
    );
    write(home.join(".profile"), profile);
    fs::create_dir(home.join("versions")).unwrap();
    for program in ["pi", "node"] {
        fs::rename(programs.join(program), home.join("versions").join(program)).unwrap();
    }
    let left = [
        ("CLAUDECODE", "1"),
        ("CODEX_SESSION_ID", "x"),
        ("PAN_TERMINAL", "1"),
        ("TMUX", "x"),
        ("GIT_DIR", "x"),
    ];
    start_as_service(&machine, &[&left[..], &[("SHARED", "node")]].concat());

    let folder = machine.folder("notes");
    let conversation = machine.begin(Harness::Pi, &folder, &["--mode", "full"]);
    conversation.turn("RUN: env > seen; pan conv current --json > current");
    let seen = fs::read_to_string(folder.join("seen")).unwrap();
    let pan_home = machine.pan_home().display().to_string();
    for line in ["FROM_LOGIN=one\ntwo".into(), "SHARED=node".into(), format!("PAN_HOME={pan_home}")]
    {
        assert!(seen.contains(&format!("{line}\n")), "{line} is not in {seen}");
    }
    for (name, _) in left {
        assert!(!seen.contains(&format!("{name}=")), "{name} is in {seen}");
    }
    let current: Value =
        serde_json::from_slice(&fs::read(folder.join("current")).unwrap()).unwrap();
    assert_eq!(current["id"], conversation.row()["id"]);
}

#[test]
fn a2_a_login_shell_that_fails_is_named_and_a_terminal_needs_none() {
    let machine = Machine::new("laptop");
    let (profile, asked) =
        (machine.home().path().join(".profile"), machine.home().path().join("asked"));
    append(&profile, "touch ~/asked; case $- in *i*) sleep 600;; esac; exit\n");
    machine.up();
    assert!(!asked.exists());
    machine.down();

    let status = start_as_service(&machine, &[]);
    assert!(status["warnings"].to_string().contains("did not give its environment"), "{status}");
    write(&profile, "");
    let terminal = shell(&machine, json!({ "command": "echo sum $((1 + 2))" }));
    Viewer::new(&machine, terminal).wait_for("sum 3");
}
