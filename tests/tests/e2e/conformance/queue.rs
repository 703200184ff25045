//! Saying more while a turn runs, and stopping it.

use pan_tests::{Supervised, eventually, is_alive, write};
use serde_json::json;

use super::rig::{Rig, assert_holds, each};

pub fn queued_messages_can_be_edited_and_taken_back(rig: &Rig, talk: &Supervised<'_>) {
    talk.hold("queue");
    for text in ["first draft", "never mind", "last in line"] {
        assert_eq!(talk.send(text), "queued");
    }
    let keys: Vec<_> =
        each(&talk.pan("queue", &[])).map(|queued| queued["key"].to_string()).collect();
    talk.pan("queue", &["--edit", &keys[0], "first in line"]);
    assert_holds(talk.prints("queue", &["--remove", &keys[1]]), &["first in line", "last in line"]);

    rig.model().release("queue");
    assert_eq!(talk.finish()["queue"], json!([]));
    let request = rig.model().request_for("last in line");
    let texts = ["first draft", "never mind", "first in line", "last in line"];
    assert_eq!(request.prompts_among(&texts), texts[2..]);
    assert_eq!(request.replies().last(), Some(&"echo: first in line"));
}

pub fn a_steer_joins_the_turn(rig: &Rig, talk: &Supervised<'_>) {
    let mut attempts = 1..;
    // Nothing says when the agent has read a steer, so one may come too late and get its own reply.
    eventually("a steer reaches the model before the turn's reply", || {
        let number = attempts.next().unwrap();
        let (gate, steer) = (format!("gate{number}"), format!("mind gap {number}"));
        let prompt = format!(
            "RUN: echo $$ > {gate}.pid; until [ -e {gate} ]; do sleep 0.1; done; sleep 0.3"
        );
        talk.send(&prompt);
        rig.pid_in(&format!("{gate}.pid"));
        let sent = talk.pan("send", &["--steer", &steer]);
        write(rig.folder.join(gate), "");
        talk.finish();
        talk.item("user", &steer);
        if !rig.can("Steering") {
            assert_eq!(sent["delivery"], "queued");
            assert_ne!(sent["notes"], json!([]));
            return true;
        }
        assert_eq!(sent["delivery"], "steered");
        rig.model().requests_with(&steer)[0].replies()
            == rig.model().requests_with(&prompt)[0].replies()
    });
}

pub fn a_stop_ends_the_tool_and_holds_the_queue(rig: &Rig, talk: &Supervised<'_>) {
    talk.send("RUN: echo $$ > tool.pid; exec sleep 600");
    let tool = rig.pid_in("tool.pid");
    talk.send("held back");
    assert_eq!(talk.pan("stop", &[])["holder"], "pan");
    eventually("the tool has ended", || !is_alive(tool));
    assert_eq!(talk.finish()["queue"][0]["held"], true);
    assert!(rig.model().requests_with("held back").is_empty());

    talk.pan("queue", &["--send"]);
    talk.finish();
    assert_holds(
        &rig.model().request_for("held back").calls().last().unwrap().input,
        &["sleep 600"],
    );

    talk.hold("forever");
    talk.pan("stop", &[]);
    talk.wait_for_live("the drafts are gone", |live| live["drafts"] == json!([]));
    talk.turn("after the stop");
    talk.item("assistant", "echo: after the stop");
}

pub fn a_shell_command_is_told_unless_it_is_private(rig: &Rig, talk: &Supervised<'_>) {
    assert_eq!(talk.prints("run", &["pwd"]).trim_end(), rig.folder.to_string_lossy());
    talk.pan("run", &["expr 4000 + 321"]);
    assert_eq!(talk.pan("run", &["--private", "expr 8000 + 765"])["output"], "8765\n");
    let request = talk.turn("what did I run?");
    assert!(request.contains("expr 4000 + 321") && request.contains("4321"));
    assert!(!request.contains("expr 8000"));
    assert_eq!(talk.item("user", "what did I run?")["text"], "what did I run?");
}
