//! Approvals and questions, in the default mode. The agents' own settings would let edits through.

use std::fs;

use pan_tests::{Harness, Supervised};
use serde_json::{Value, json};

use super::rig::{Rig, assert_holds};

pub fn a_command_waits_for_approval_on_every_machine(
    rig: &Rig,
    other: &Rig,
    talk: &Supervised<'_>,
) {
    // Codex lifts its sandbox by itself for a command that fails in it at once.
    let card = talk.card("RUN: sleep 0.5; touch approved");
    assert_holds(&card["tool"]["text"], &["touch approved"]);
    assert_eq!(card["destructive"], Value::Null);
    assert_holds(talk.prints("wait", &[]), &["blocked", "touch approved"]);
    rig.wait_for_notice("blocked", talk, "touch approved");
    other.machine.conversation(&talk.id);
    let afar = other.machine.supervised(&talk.id);
    afar.wait_until("state", "blocked");
    afar.wait_for_live("the card shows", |live| live["cards"] == json!([card]));
    assert!(!rig.has("approved"));

    talk.pan("approve", &[]);
    talk.finish();
    assert!(rig.has("approved"));
    afar.wait_for_live("the card is gone", |live| live["cards"] == json!([]));
}

pub fn an_edit_waits_for_approval(rig: &Rig, talk: &Supervised<'_>) {
    let card = talk.card(&rig.edit("asked.txt"));
    assert_holds(&card["tool"], &["asked.txt", "+the line of asked.txt"]);
    assert!(!rig.has("asked.txt"));
    talk.pan("approve", &["--card", &card["id"].to_string()]);
    talk.finish();
    assert!(rig.has("asked.txt"));
}

pub fn destructive_commands_are_marked_and_can_be_denied(rig: &Rig, talk: &Supervised<'_>) {
    for command in ["rm approved", "git push --force", "git reset --hard"] {
        let card = talk.card(&format!("RUN: {command}; touch denied"));
        assert!(card["destructive"].is_string(), "{card}");
        talk.pan("deny", &[]);
        talk.finish();
    }
    assert!(rig.has("approved") && !rig.has("denied"));
}

pub fn an_approval_can_last_for_the_session(rig: &Rig, talk: &Supervised<'_>) {
    let before = rig.agent().settings();
    talk.card("RUN: git tag always");
    talk.pan("approve", &["--session"]);
    talk.finish();
    let tag = rig.folder.join(".git/refs/tags/always");
    fs::remove_file(&tag).unwrap();
    talk.turn("RUN: git tag always");
    assert!(tag.exists());
    assert_eq!(rig.agent().settings(), before);
    assert!(!rig.has(".claude"));

    talk.card("RUN: touch other");
    talk.pan("deny", &[]);
    talk.finish();
}

pub fn that_covers_no_other_destructive_command(rig: &Rig, talk: &Supervised<'_>) {
    let allow = |prompt: &str| {
        let card = talk.card(prompt);
        talk.pan("approve", &["--session"]);
        talk.finish();
        card
    };
    allow("RUN: git branch spare");
    if matches!(rig.harness, Harness::ClaudeCode | Harness::OpenCode) {
        talk.turn("RUN: git branch similar");
        assert!(rig.has(".git/refs/heads/similar"));
    }
    assert!(allow("RUN: git branch -D spare")["destructive"].is_string());
    rig.machine.checkout(&rig.folder).git(&["branch", "spare"]);
    talk.turn("RUN: git branch -D spare");
    assert!(!rig.has(".git/refs/heads/spare"));
    talk.card("RUN: git branch -D other");
    talk.pan("deny", &[]);
    talk.finish();

    allow(&rig.edit("granted.txt"));
    fs::remove_file(rig.folder.join("granted.txt")).unwrap();
    talk.turn(&rig.edit("granted.txt"));
    fs::remove_file(rig.folder.join("granted.txt")).unwrap();
    if rig.harness != Harness::Codex {
        talk.turn(&rig.edit("sub/similar.txt"));
        assert!(rig.has("sub/similar.txt"));
    }
    talk.card(&rig.edit(".git/hooks/post-commit"));
    talk.pan("deny", &[]);
    talk.finish();
}

pub fn a_question_takes_options_and_free_text(rig: &Rig, talk: &Supervised<'_>) {
    let card = talk.card("ASK: Which colour? | crimson | teal; Which size? | small | large");
    assert_eq!(card["kind"], "question");
    assert_eq!(card["steps"][1]["question"], "Which size?");
    let teal = json!({ "label": "teal", "description": "Go with teal" });
    assert_eq!(card["steps"][0]["options"][1], teal);
    assert_holds(talk.prints("wait", &[]), &["input", "Which colour?", "2. teal"]);
    rig.wait_for_notice("input", talk, "Which colour?");
    assert_holds(talk.refuses("answer", &["2"]), &["2 steps"]);
    assert_holds(talk.refuses("approve", &[]), &["question", "pan conv answer"]);

    talk.pan("answer", &["2", "as big as a barn"]);
    talk.finish();
    let answer = rig.model().last_request().calls().pop().unwrap().output;
    assert_holds(&answer, &["teal", "as big as a barn"]);
    assert!(!answer.contains("crimson"), "{answer}");

    let card = talk.card("ASK: Pick any toppings | nuts | jam | seeds");
    assert_eq!(card["steps"][0]["multiple"], rig.can("Several answers"));
    talk.pan("answer", &[if rig.can("Several answers") { "1,3" } else { "nuts and seeds" }]);
    talk.finish();
    assert_holds(rig.model().last_request().calls().pop().unwrap().output, &["nuts", "seeds"]);

    talk.card("ASK: Any more? | yes | no");
    talk.pan("deny", &[]);
    talk.finish();
}
