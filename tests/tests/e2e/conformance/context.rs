//! What the agent is told besides the conversation, and how those choices last.

use pan_tests::{Request, Supervised, write};
use serde_json::{Value, json};

use super::rig::{Rig, assert_holds};

const BRIEFING: [&str; 2] = ["pan search", "pan conv show"];
const RULES: [&str; 2] = ["Always mind your manners", "Prices are in shillings"];
const MEMORY: &str = "The till sticks on Tuesdays";

/// Gives a machine the project's memory files, and three skills, one of them off.
pub fn furnish(rig: &Rig) {
    for name in ["CLAUDE.md", "AGENTS.md"] {
        write(rig.folder.join(name), MEMORY);
    }
    for (name, is_enabled) in [("baking", true), ("brewing", true), ("pickling", false)] {
        rig.agent().add_skill(name, is_enabled);
    }
}

pub fn the_agent_gets_the_briefing_rules_memory_and_skills(rig: &Rig) {
    for (project, text) in [Value::Null, json!(rig.folder)].into_iter().zip(RULES) {
        let preference = json!({ "what": "rules", "project": project, "text": text });
        rig.machine.api(json!({ "type": "prefer", "preference": preference }));
    }
    let talk = rig.begin(&[]);
    let request = talk.turn("with everything");
    for text in BRIEFING.into_iter().chain(RULES).chain([MEMORY, "baking", "brewing"]) {
        assert!(request.contains(text), "the model was not told {text:?}");
    }
    assert!(!request.contains("pickling"));
    assert_eq!(talk.item("user", "with everything")["text"], "with everything");
    assert_holds(rig.machine.pan(&["agents", &rig.harness.to_string()]), &["All about brewing"]);
    talk.pan("close", &[]);
}

pub fn each_can_be_left_out(rig: &Rig) -> Supervised<'_> {
    let model = rig.model_id(1);
    let mut flags = vec!["--model", &model, "--effort", "low", "--mode", "full", "--no-context"];
    flags.extend(rig.can("Skip CLAUDE.md").then_some("--skip-claude-md"));
    if rig.can("Skills on and off") {
        flags.extend(["--skill=brewing=off", "--skill=pickling=on"]);
    }
    let talk = rig.begin(&flags);
    assert_bare(rig, &talk.turn("with nothing"));
    talk
}

pub fn all_but_the_mode_goes_on_to_another_machine<'a>(
    there: &'a Rig,
    talk: &Supervised<'_>,
) -> Supervised<'a> {
    there.machine.sync();
    let flags = ["--cwd", there.folder.to_str().unwrap(), "--no-code", "--on-drift", "continue"];
    let moved = there.machine.supervised(&there.machine.resume(&talk.id, &flags).id);
    assert_eq!(moved.id, talk.id);
    talk.wait_until("local", false);
    assert_holds(talk.refuses("send", &["too late"]), &["desktop"]);

    let request = moved.turn("on the desktop");
    assert!(request.contains("echo: with nothing"));
    assert_bare(there, &request);
    assert_holds(request.model(), &[there.agent().models()[1]]);
    assert_eq!(request.effort(), Some("low"));
    moved.card("RUN: touch unasked");
    moved.pan("deny", &[]);
    assert_eq!(moved.finish()["setup"]["mode"]["value"], "ask");
    moved
}

pub fn a_fork_keeps_the_choices(rig: &Rig, talk: &Supervised<'_>) {
    let flags = ["--cwd", rig.folder.to_str().unwrap(), "--no-code", "--on-drift", "continue"];
    let fork = rig.machine.supervised(&rig.machine.resume(&format!("{}@1", talk.id), &flags).id);
    assert_eq!(fork.row()["parent"], talk.id);
    assert_eq!(fork.pan("set", &[])["context"], talk.pan("set", &[])["context"]);
}

pub fn a_change_applies_from_the_next_turn(rig: &Rig, talk: &Supervised<'_>) {
    talk.pan("set", &["--with-context", "--with-claude-md", "--skill", "brewing=inherit"]);
    let request = talk.turn("with everything again");
    for text in BRIEFING.into_iter().chain([RULES[0], MEMORY, "brewing"]) {
        assert!(request.contains(text), "{} was not told {text:?}", rig.harness);
    }
}

#[track_caller]
fn assert_bare(rig: &Rig, request: &Request) {
    for text in BRIEFING.into_iter().chain(RULES) {
        assert!(!request.contains(text), "the model was told {text:?}");
    }
    assert_eq!(request.contains(MEMORY), !rig.can("Skip CLAUDE.md"));
    assert_eq!(request.contains("brewing"), !rig.can("Skills on and off"));
    assert_eq!(request.contains("pickling"), rig.can("Skills on and off"));
    assert!(request.contains("baking"));
}
