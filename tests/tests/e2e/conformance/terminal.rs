//! The agent's own CLI on a supervised conversation, through `pan conv attach`.

use std::time::{Duration, Instant};

use pan_tests::{Harness, Key, Supervised, Terminal, eventually, eventually_some, is_alive};
use serde_json::json;

use super::rig::{Rig, assert_holds, each};

pub fn only_a_shared_terminal_opens_during_a_turn(rig: &Rig, talk: &Supervised<'_>) {
    // OpenCode's terminal shows only the approvals that are asked for after it has opened.
    let early =
        (rig.harness == Harness::OpenCode).then(|| attach(rig, talk, "echo: before the terminal"));
    talk.card("RUN: git tag seen-twice");
    if rig.can("Shared terminal") {
        let screen = early.unwrap_or_else(|| attach(rig, talk, "git tag seen-twice"));
        screen.wait_for(if rig.harness == Harness::Codex { "Yes, proceed" } else { "Allow once" });
        eventually("the card has been answered there", || {
            screen.press(Key::Enter);
            talk.live()["cards"] == json!([])
        });
    } else {
        let refusal = rig.machine.try_api(json!({ "type": "agent_terminal", "id": talk.id }));
        assert_holds(refusal.unwrap_err(), &["idle"]);
        talk.pan("approve", &[]);
    }
    talk.finish();
    assert!(rig.has(".git/refs/tags/seen-twice"));
    talk.pan("set", &["--mode", "edits"]);
}

pub fn what_is_typed_there_lands_in_the_one_transcript(
    rig: &Rig,
    talk: &Supervised<'_>,
) -> Terminal {
    let screen = attach(rig, talk, "echo: before the terminal");
    let is_shared = rig.can("Shared terminal");
    assert_eq!(talk.row()["holder"], if is_shared { "pan" } else { "terminal" });
    say(rig, &screen, "HOLD: typed");
    talk.wait_until("state", "running");
    rig.model().release("typed");
    talk.item("assistant", "released typed");
    talk.finish();
    let request = rig.model().request_for("HOLD: typed");
    assert!(request.contains("echo: before the terminal") && request.contains("pan conv show"));
    assert_eq!(rig.machine.list().len(), 1);
    if is_shared {
        talk.turn("sent beside the terminal");
        screen.wait_for("echo: sent beside the terminal");
    }
    screen
}

pub fn it_outlives_its_window_and_redraws(
    rig: &Rig,
    talk: &Supervised<'_>,
    screen: Terminal,
) -> Terminal {
    let before = terminals(rig);
    drop(screen);
    let screen = attach(rig, talk, "released typed");
    assert_eq!(terminals(rig), before);
    screen
}

pub fn a_setting_changed_there_is_known_as_the_terminals(
    rig: &Rig,
    talk: &Supervised<'_>,
    screen: &Terminal,
) {
    let (setting, value) = match rig.harness {
        Harness::ClaudeCode | Harness::Pi => {
            screen.submit(&format!("/model {}", rig.model_id(1)));
            if rig.harness == Harness::ClaudeCode {
                screen.wait_for("Switch model?");
                screen.press(Key::Enter);
            }
            screen.wait_for(if rig.harness == Harness::Pi { "Model: " } else { "Set model to" });
            ("model", rig.agent().models()[1])
        }
        Harness::Codex => {
            screen.submit("/plan");
            screen.wait_for("Plan mode");
            ("mode", "plan")
        }
        Harness::OpenCode => {
            screen.press(Key::Tab);
            screen.wait_for("Plan");
            ("mode", "plan")
        }
    };
    say(rig, screen, "with another setting");
    talk.item("assistant", "echo: with another setting");
    talk.wait();
    if !rig.can("Shared terminal") {
        screen.submit(rig.agent().exit());
    }
    let live = talk.wait_for_live("the change is known", |live| {
        live["setup"][setting]["source"] == "terminal"
    });
    assert_holds(&live["setup"][setting]["value"], &[value]);
}

pub fn closing_it_hands_the_conversation_back(
    rig: &Rig,
    talk: &Supervised<'_>,
    mut screen: Terminal,
) {
    for terminal in terminals(rig) {
        // One that is leaving by itself may be gone by now.
        _ = rig.machine.try_api(json!({ "type": "close_terminal", "terminal": terminal }));
    }
    screen.wait_for_exit();
    talk.pan("set", &["--mode", "edits"]);
    let prompts = ["before the terminal", "HOLD: typed", "with another setting", "handed back"];
    assert_eq!(talk.turn("handed back").prompts_among(&prompts), prompts);
    assert_eq!(talk.row()["holder"], "pan");
}

pub fn a_native_new_moves_only_the_terminal(rig: &Rig, talk: &Supervised<'_>) {
    let screen = attach(rig, talk, "echo: handed back");
    screen.submit(if rig.harness == Harness::ClaudeCode { "/clear" } else { "/new" });
    eventually("the terminal is on a new session", || {
        !screen.screen().contains("echo: handed back")
    });
    say(rig, &screen, "in another session");
    let other = eventually_some("the new session is listed", || {
        rig.machine.list().into_iter().find(|row| row.id != talk.id && row.prompts > 0)
    });
    rig.machine.supervised(&other.id).item("assistant", "echo: in another session");

    let request = talk.turn("still here");
    assert!(request.contains("echo: handed back") && !request.contains("in another session"));
    assert!(!talk.prints("show", &[]).contains("in another session"));
    if rig.harness == Harness::ClaudeCode {
        screen.submit("/branch");
        eventually("the branch is listed under its parent", || {
            rig.machine.list().iter().any(|row| row.parent.as_ref() == Some(&other.id))
        });
    }
    let before = terminals(rig);
    let chosen = rig.machine.api(json!({ "type": "agent_terminal", "id": talk.id }));
    assert!(!before.contains(&chosen["id"].as_u64().unwrap()), "choosing it again replaces it");
    for terminal in terminals(rig) {
        rig.machine.api(json!({ "type": "close_terminal", "terminal": terminal }));
    }
}

pub fn it_stops_with_its_conversation(rig: &Rig, talk: &Supervised<'_>) {
    let mut screen = attach(rig, talk, "echo: still here");
    let processes = rig.processes();
    assert_eq!(talk.pan("close", &[])["state"], "stopped");
    screen.wait_for_exit();
    assert!(terminals(rig).is_empty());
    eventually("its processes have ended", || !processes.iter().any(|&pid| is_alive(pid)));
}

/// Opens the terminal, and waits for the end of the history in it.
fn attach(rig: &Rig, talk: &Supervised<'_>, last: &str) -> Terminal {
    let screen = rig.machine.terminal(&rig.folder, &["pan", "conv", "attach", &talk.id]);
    screen.wait_for(last);
    screen
}

/// An agent that is still opening a session shows what is typed, but ignores Enter.
fn say(rig: &Rig, screen: &Terminal, text: &str) {
    screen.submit(text);
    let mut pressed = Instant::now();
    eventually(&format!("the model is sent {text:?}"), || {
        if pressed.elapsed() > Duration::from_secs(2) {
            screen.press(Key::Enter);
            pressed = Instant::now();
        }
        !rig.model().requests_with(text).is_empty()
    });
}

fn terminals(rig: &Rig) -> Vec<u64> {
    let open = rig.machine.api(json!({ "type": "terminals" }));
    each(&open).map(|terminal| terminal["id"].as_u64().unwrap()).collect()
}
