//! What each mode lets through, changed in the middle of a conversation.

use pan_tests::{Supervised, write};

use super::rig::{Rig, assert_holds};

pub fn ask_reads_unasked_only_in_the_folder(rig: &Rig, talk: &Supervised<'_>) {
    talk.turn("RUN: head README.md");
    assert!(rig.model().last_request().contains("A shop"));
    let secret = rig.machine.home().path().join("secret.txt");
    write(&secret, "open sesame");
    talk.card(&format!("RUN: head {}", secret.display()));
    dismiss_cards(talk);
    assert!(!rig.model().last_request().contains("open sesame"));
}

pub fn plan_changes_nothing(rig: &Rig, talk: &Supervised<'_>) {
    talk.pan("set", &["--mode", "plan"]);
    // Both were allowed for the session.
    deny_all(talk, &rig.edit("granted.txt"));
    deny_all(talk, "RUN: git branch spare");
    assert!(!rig.has("granted.txt") && !rig.has(".git/refs/heads/spare"));
}

pub fn a_plan_is_revised_and_then_implemented(rig: &Rig, talk: &Supervised<'_>) {
    let card = talk.card("PLAN: paint the shed");
    assert_eq!(card["kind"], "plan");
    assert_holds(&card["text"], &["paint the shed"]);
    talk.pan("answer", &["oil the hinges first"]);
    dismiss_cards(talk);
    assert!(rig.model().last_request().contains("oil the hinges first"));
    assert_eq!(talk.live()["setup"]["mode"]["value"], "plan");

    assert_holds(&talk.card("PLAN: oil, then paint")["text"], &["oil, then paint"]);
    let asked = rig.model().requests().len();
    talk.pan("approve", &[]);
    assert_eq!(talk.finish()["setup"]["mode"]["value"], "edits");
    assert!(rig.model().requests().len() > asked, "the model was not told to go on");
}

pub fn edits_lets_only_edits_through(rig: &Rig, talk: &Supervised<'_>) {
    talk.turn(&rig.edit("edited.txt"));
    assert!(rig.has("edited.txt"));
    deny_all(talk, "RUN: git branch unasked");
    assert!(!rig.has(".git/refs/heads/unasked"));
}

pub fn full_never_asks_and_can_be_left(rig: &Rig, talk: &Supervised<'_>) {
    talk.pan("set", &["--mode", "full"]);
    talk.turn("RUN: git branch unasked && rm edited.txt");
    assert!(rig.has(".git/refs/heads/unasked") && !rig.has("edited.txt"));

    talk.pan("set", &["--mode", "ask"]);
    talk.card(&rig.edit("edited.txt"));
    talk.pan("deny", &[]);
    talk.finish();
    assert!(!rig.has("edited.txt"));
}

/// An agent may refuse a call by itself, or ask.
fn deny_all(talk: &Supervised<'_>, prompt: &str) {
    talk.send(prompt);
    dismiss_cards(talk);
}

fn dismiss_cards(talk: &Supervised<'_>) {
    while talk.wait()["card"].is_object() {
        talk.pan("deny", &[]);
    }
    talk.finish();
}
