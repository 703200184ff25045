//! Sessions that pan did not start.

use std::fs;

use pan_tests::{Harness, Supervised, eventually_some, files_under};
use serde_json::Value;

use super::rig::Rig;

pub fn a_session_from_outside_is_picked_up(rig: &Rig) -> Supervised<'_> {
    let session = rig.agent().prompt(&rig.folder, "from a plain shell").session_id;
    let talk = rig.machine.supervised(&rig.machine.conversation(&session).id);
    assert!(talk.turn("picked up").contains("echo: from a plain shell"));
    talk.item("assistant", "echo: picked up");
    let listed: Vec<_> =
        rig.machine.list().into_iter().map(|row| (row.session_id, row.prompts)).collect();
    assert_eq!(listed, [(session, 2)]);
    talk
}

pub fn hooks_can_be_taken_out_again(rig: &Rig) {
    let values = |files: Vec<String>| -> Vec<Value> {
        files.into_iter().map(|text| serde_json::from_str(&text).unwrap_or(text.into())).collect()
    };
    let hooks = || {
        let home = rig.machine.home().path();
        let folders = [rig.agent().folder(), home.join(".config")];
        let mut files: Vec<_> = folders.iter().flat_map(files_under).collect();
        let program = rig.machine.pan_home().join("bin/pan").display().to_string();
        files.retain(|file| fs::read_to_string(file).is_ok_and(|text| text.contains(&program)));
        files
    };
    let (settings, before) = (values(rig.agent().settings()), hooks());
    rig.machine.pan(&["hooks", "install"]);
    let once = rig.agent().settings();
    assert_ne!(hooks(), before);
    rig.machine.pan(&["hooks", "install"]);
    assert_eq!(rig.agent().settings(), once);
    rig.machine.pan(&["hooks", "uninstall"]);
    assert_eq!((values(rig.agent().settings()), hooks()), (settings, before));
}

pub fn hooks_give_exact_states(rig: &Rig) {
    let agent = rig.agent();
    rig.machine.pan(&["hooks", "install"]);
    let asking: &[&str] = match rig.harness {
        Harness::Codex => &["--ask-for-approval", "on-request", "--sandbox", "read-only"],
        _ => &[],
    };
    let screen = rig.machine.terminal(&rig.folder, &[&[agent.program()], asking].concat());
    agent.wait_until_ready(&screen);
    screen.submit("HOLD: outside");
    let row = eventually_some("the session is listed", || {
        rig.machine.list().into_iter().find(|row| row.title.contains("HOLD: outside"))
    });
    let talk = rig.machine.supervised(&row.id);
    assert_eq!(talk.wait_until("state", "running")["holder"], "outside");
    rig.model().release("outside");
    talk.wait_until("state", "unseen");
    rig.wait_for_notice("done", &talk, "");

    // No file tells of these.
    let (prompt, state) = match rig.harness {
        Harness::ClaudeCode => ("RUN: git tag outside", "blocked"),
        Harness::OpenCode => ("ASK: Which colour? | crimson | teal", "input"),
        Harness::Pi => ("FAIL: 401", "error"),
        Harness::Codex => (
            r#"TOOL: exec_command {"cmd":"ls","sandbox_permissions":"require_escalated","justification":"why"}"#,
            "blocked",
        ),
    };
    screen.submit(prompt);
    talk.wait_until("state", state);
    drop(screen);
    assert!(talk.turn("after its terminal was killed").contains("released outside"));
}
