//! The model, effort and thinking: what is offered, what the model is asked with, and where each came from.

use pan_tests::{Harness, Machine, Supervised};
use serde_json::{Value, json};

use super::rig::{Rig, assert_holds, each};

/// A machine with the instance `work`, and the account whose folders and model that uses.
pub fn two_accounts(harness: Harness) -> (Rig, Machine) {
    let account = Machine::asking("work");
    let instance = account.agent(harness).as_instance("work");
    (Rig::configured(harness, "laptop", &format!("{instance}effort = 'high'")), account)
}

pub fn models_come_with_efforts_vision_and_prices(rig: &Rig) {
    let name = rig.harness.to_string();
    let offer: Value = rig.machine.pan_json(&["agents", &name]);
    for word in rig.agent().models() {
        let model = each(&offer["models"]).find(|model| model["id"].to_string().contains(word));
        let model = model.unwrap_or_else(|| panic!("no {word} in {offer:#}"));
        assert_holds(&model["efforts"], &["low", "high"]);
        assert_eq!(model["vision"], true, "{model}");
        assert_eq!(model["price"]["output"].as_f64() > Some(0.0), rig.can("Prices"), "{model}");
    }
    assert_holds(rig.machine.pan(&["agents", &name]), &[rig.agent().models()[0], "(default)"]);
    assert!(rig.machine.list().is_empty(), "asking left a conversation behind");
}

pub fn the_first_turn_has_the_chosen_values(rig: &Rig) -> Supervised<'_> {
    let talk = rig.begin(&["--model", &rig.model_id(0), "--effort", "low", "--remember"]);
    let request = talk.turn("with the first model");
    assert_holds(request.model(), &[rig.agent().models()[0]]);
    assert_eq!(request.effort(), Some("low"));
    let setup = talk.pan("set", &[]);
    assert_eq!(setup["effort"], setting("low", "set", false));
    assert_eq!(setup["mode"], setting("ask", "default", false));
    assert_eq!(setup["model"]["source"], "set");

    let next = rig.machine.api(json!({ "type": "defaults", "cwd": rig.folder }));
    assert_eq!(next["agent"], rig.harness.to_string());
    assert_eq!(next["effort"], setting("low", "project", false));
    talk
}

pub fn a_change_during_a_turn_applies_from_the_next(rig: &Rig, talk: &Supervised<'_>) {
    talk.hold("tuning");
    let setup = talk.pan("set", &["--model", &rig.model_id(1), "--effort", "high"]);
    assert_eq!(setup["effort"], setting("high", "set", true));
    assert_holds(talk.prints("set", &[]), &["high (Applying…)", "ask (default)"]);
    assert_eq!(talk.send("with the second model"), "queued");
    rig.model().release("tuning");
    assert_eq!(talk.finish()["setup"]["effort"], setting("high", "set", false));

    let queued = rig.model().request_for("with the second model");
    talk.pan("close", &[]);
    for request in [queued, talk.turn("in a new process")] {
        assert_holds(request.model(), &[rig.agent().models()[1]]);
        assert_eq!(request.effort(), Some("high"));
        // Codex compacts when the model's family changes, and keeps only the prompts.
        assert!(request.contains("with the first model"));
    }
}

pub fn thinking_can_be_turned_off(rig: &Rig, talk: &Supervised<'_>) {
    if rig.can("Thinking off") {
        // Claude Code's newest models always think.
        if rig.harness == Harness::ClaudeCode {
            talk.pan("set", &["--model", "claude-sonnet-4-6"]);
        }
        for (word, thinks) in [("off", false), ("on", true)] {
            talk.pan("set", &["--thinking", word]);
            assert_eq!(talk.turn(&format!("with thinking {word}")).thinks(), thinks);
            assert_eq!(talk.pan("set", &[])["thinking"], setting(thinks, "set", false));
        }
    } else {
        assert_holds(talk.refuses("set", &["--thinking", "off"]), &["hinking"]);
    }
    talk.pan("close", &[]);
}

pub fn an_instance_has_its_own_account_and_defaults(rig: &Rig, account: &Machine) {
    assert_holds(rig.machine.pan(&["agents"]), &["work"]);
    // No agent has been told to trust this folder.
    let (folder, model) = (rig.machine.home().path().join("office"), rig.model_id(0));
    std::fs::create_dir(&folder).unwrap();
    let mut new = vec!["conv", "new", "--agent", "work", "--model", &model, "on the other account"];
    new.extend(["--mode", "edits", "--cwd", folder.to_str().unwrap()]);
    let talk = rig.machine.supervised(rig.machine.pan_json::<Value>(&new)["id"].as_str().unwrap());
    let setup = talk.finish()["setup"].take();
    assert_eq!(
        (&setup["agent"], &setup["effort"]),
        (&json!("work"), &setting("high", "default", false))
    );
    assert_eq!(account.model().request_for("on the other account").effort(), Some("high"));
    assert!(rig.model().requests_with("on the other account").is_empty());
    talk.item("assistant", "echo: on the other account");
    talk.pan("close", &[]);
}

pub fn a_conversation_can_move_to_another_instance(account: &Machine, talk: &Supervised<'_>) {
    talk.pan("set", &["--agent", "work"]);
    talk.send("after moving");
    assert_eq!(talk.finish()["setup"]["agent"], "work");
    assert!(account.model().request_for("after moving").contains("echo: in a new process"));
    talk.item("assistant", "echo: after moving");
}

fn setting(value: impl Into<Value>, source: &str, applying: bool) -> Value {
    json!({ "value": value.into(), "source": source, "applying": applying })
}
