//! An agent that crashes, hangs or babbles harms only its own conversation, and leaves no process.

use pan_tests::{Harness, Run, Supervised, eventually, for_each_harness, is_alive, signal};
use rustix::process::Signal;

use crate::conformance::rig::{Rig, assert_holds};

for_each_harness!(
    a1_no_process_outlives_its_agent_or_its_node,
    a_crashed_hung_or_babbling_agent_harms_only_its_own_conversation,
);

fn a1_no_process_outlives_its_agent_or_its_node(harness: Harness) {
    let rig = Rig::new(harness);
    let bystander = rig.machine.command(&["sleep", "600"]).current_dir(&rig.folder).start();
    let talk = rig.begin(&["--mode", "full"]);
    let ends: [(&str, &dyn Fn()); 2] =
        [("closed", &|| _ = talk.pan("close", &[])), ("killed", &|| rig.machine.kill())];
    for (name, end) in ends {
        // The grandchild ignores polite signals, has a session of its own, and loses its parent.
        let grandchild =
            format!("trap \"\" TERM HUP INT; echo $$ > {name}.grandchild; exec sleep 600");
        talk.send(&format!(
            "RUN: (setsid sh -c '{grandchild}' &); echo $$ > {name}.child; exec sleep 600"
        ));
        let tools = ["child", "grandchild"].map(|who| rig.pid_in(&format!("{name}.{who}")));
        let processes = [rig.processes(), tools.into()].concat();
        end();
        eventually("every process has ended", || !processes.iter().any(|&pid| is_alive(pid)));
    }
    assert!(is_alive(bystander.pid()));
}

fn a_crashed_hung_or_babbling_agent_harms_only_its_own_conversation(harness: Harness) {
    let rig = Rig::new(harness);
    let other = if harness == Harness::Codex { Harness::Pi } else { Harness::Codex };
    let neighbour = rig.machine.begin(other, rig.machine.folder("next door"), &[]);
    neighbour.hold("neighbour");
    let spared = rig.processes();
    // The guards are spared, since they are pan itself.
    let strike = |with| {
        let own = rig.processes().into_iter().filter(|pid| !spared.contains(pid) && !is_pan(*pid));
        own.inspect(|&pid| signal(pid, with)).collect::<Vec<_>>()
    };

    let talk = rig.begin(&["before the crash"]);
    talk.finish();
    talk.hold("crash");
    talk.send("queued behind the crash");
    strike(Signal::KILL);
    let row = assert_crashed(&talk);
    assert_eq!(row["queue"][0]["held"], true);
    talk.pan("queue", &["--remove", &row["queue"][0]["key"].to_string()]);

    talk.hold("hang");
    assert!(rig.model().request_for("HOLD: hang").contains("echo: before the crash"));
    let frozen = strike(Signal::STOP);
    assert_ne!(talk.pan("stop", &[])["state"], "running");
    eventually("the hung agent has been ended", || !frozen.iter().any(|&pid| is_alive(pid)));

    let version = r#"[ "$1" = --version ] && exec "$real" "$@""#;
    for babble in [r#"yes "$(printf '\033[2J\377 {')""#, "cat /dev/zero"] {
        rig.agent().replace_with(&format!("{version}\n{babble}"));
        assert!(!talk.refuses("restart", &[]).contains('\x1b'));
        assert_crashed(&talk);
    }
    rig.agent().reinstall();
    assert!(talk.turn("after it all").contains("echo: before the crash"));
    assert!(rig.model().requests_with("queued behind the crash").is_empty());

    assert_eq!(neighbour.row()["state"], "running");
    rig.model().release("neighbour");
    neighbour.finish();
    neighbour.item("assistant", "released neighbour");
}

#[track_caller]
fn assert_crashed(talk: &Supervised<'_>) -> serde_json::Value {
    let row = talk.wait();
    assert_eq!(row["state"], "error", "{row:#}");
    assert_holds(&row["trouble"], &["crashed"]);
    row
}

fn is_pan(pid: u32) -> bool {
    let program = std::fs::read_link(format!("/proc/{pid}/exe")).unwrap_or_default();
    program.file_name().is_some_and(|name| name.to_string_lossy().starts_with("pan"))
}
