//! Cards and queues across clients, interruptions and restarts of the node.

use pan_tests::{Harness, Key, for_each_harness};
use serde_json::{Value, json};

use crate::conformance::rig::{Rig, assert_holds, each};

for_each_harness!(a5_a6_cards_and_queues_outlast_clients_stops_and_the_node);

fn a5_a6_cards_and_queues_outlast_clients_stops_and_the_node(harness: Harness) {
    let rig = Rig::new(harness);
    let talk = rig.begin(&["--model", &rig.model_id(1), "--effort", "low"]);

    let card = talk.card("RUN: echo once >> answered");
    assert_eq!(talk.live()["cards"], json!([card]));
    let answer =
        json!({ "type": "answer", "id": talk.id, "card": card["id"], "answer": { "is": "allow" } });
    let accepted = std::thread::scope(|scope| {
        let clients = [(); 4].map(|()| scope.spawn(|| rig.machine.try_api(answer.clone()).is_ok()));
        clients.map(|client| client.join().unwrap())
    });
    assert_eq!(accepted.iter().filter(|&&is_accepted| is_accepted).count(), 1);
    talk.finish();
    assert_eq!(std::fs::read_to_string(rig.folder.join("answered")).unwrap(), "once\n");

    let card = talk.card("RUN: touch stopped");
    talk.pan("stop", &[]);
    assert_eq!(talk.finish()["card"], Value::Null);
    assert_holds(talk.refuses("approve", &["--card", &card["id"].to_string()]), &["not waiting"]);

    talk.card("RUN: touch killed");
    talk.send("queued before the kill");
    let prompted =
        || rig.model().requests_with("").iter().filter(|request| request.prompt.is_some()).count();
    let (setup, before) = (talk.pan("set", &[]), prompted());
    rig.machine.kill();
    rig.machine.up();
    let row = talk.wait();
    assert!(row["state"] == "error" && row["trouble"]["cause"] == "interrupted", "{row:#}");
    assert_eq!((&row["card"], &row["holder"], &row["setup"]), (&Value::Null, &Value::Null, &setup));
    assert_eq!(row["queue"][0]["message"]["text"], "queued before the kill");
    assert_eq!(row["queue"][0]["held"], true);
    assert_eq!(prompted(), before);

    talk.pan("queue", &["--send"]);
    talk.finish();
    let request = rig.model().request_for("queued before the kill");
    let prompts = ["RUN: echo once >> answered", "RUN: touch killed", "queued before the kill"];
    assert_eq!((request.prompts_among(&prompts), request.effort()), (prompts.into(), Some("low")));
    assert!(!rig.has("stopped") && !rig.has("killed"));

    let question = talk.card("ASK: Which colour? | crimson | teal");
    rig.machine.down();
    rig.machine.up();
    let row = talk.wait();
    assert_eq!((&row["state"], &row["card"]["steps"]), (&json!("input"), &question["steps"]));
    talk.pan("set", &["--mode", "plan"]);
    talk.pan("answer", &["a deep mauve"]);
    while talk.wait()["card"].is_object() {
        talk.pan("deny", &[]);
    }
    talk.item("user", "a deep mauve");

    let plan = talk.card("PLAN: paint the shed");
    rig.machine.kill();
    rig.machine.up();
    assert_eq!(talk.wait()["card"]["text"], plan["text"]);
    let asked = rig.model().requests().len();
    talk.pan("approve", &[]);
    assert_eq!(talk.finish()["setup"]["mode"]["value"], "edits");
    assert!(rig.model().requests().len() > asked);
}

#[test]
fn down_names_running_turns_and_can_wait_for_them() {
    let rig = Rig::new(Harness::Pi);
    let talk = rig.begin(&[]);
    talk.hold("down");
    let pid = rig.machine.status().pid;
    assert_holds(rig.machine.pan_fails(1, &["down"]), &[&talk.id[..8], "HOLD: down", "--yes"]);
    assert_eq!(rig.machine.status().pid, pid);

    let mut screen = rig.machine.terminal(&rig.folder, &["pan", "down"]);
    screen.wait_for("Wait, then stop");
    screen.press(Key::Enter);
    screen.wait_for("Waiting for the agents");
    rig.model().release("down");
    assert_eq!(screen.wait_for_exit(), 0);
    rig.machine.up();
    talk.item("assistant", "released down");
    assert_eq!(talk.row()["trouble"], Value::Null);

    talk.hold("cut");
    rig.machine.down();
    rig.machine.up();
    let row = talk.wait();
    assert_eq!(row["trouble"]["cause"], "interrupted", "{row:#}");
    let asides = rig.machine.api(json!({ "type": "asides", "id": talk.id }));
    let marks = each(&asides).cloned().chain(talk.items()).filter(|mark| mark["kind"] == "notice");
    assert_holds(Value::from_iter(marks).to_string().to_lowercase(), &["interrupted"]);
}

#[test]
fn an_idle_agent_is_stopped_and_the_next_message_resumes_it() {
    let rig =
        Rig::configured(Harness::Pi, "laptop", "idle_seconds = 1\nmode = 'full'\nagent = 'pi'");
    let row: Value = rig.machine.pan_json(&["conv", "new", "RUN: touch unasked"]);
    let talk = rig.machine.supervised(row["id"].as_str().unwrap());
    assert_eq!(talk.finish()["harness"], "pi");
    assert!(rig.machine.home().path().join("unasked").exists());
    talk.wait_until("holder", ());
    pan_tests::eventually("the agent has ended", || rig.processes().is_empty());
    assert!(talk.turn("awake again").contains("touch unasked"));
}

#[test]
fn a_message_left_in_the_queue_is_quoted_where_the_conversation_goes_on() {
    let (laptop, desktop) = Rig::pair(Harness::Pi);
    let talk = laptop.begin(&[]);
    talk.turn("before the move");
    talk.hold("cut");
    talk.send("left in the queue");
    laptop.machine.sync();
    laptop.machine.kill();
    desktop.machine.resume(&talk.id, &["--cwd", desktop.folder.to_str().unwrap(), "--yes"]);
    laptop.machine.up();
    pan_tests::eventually("the other machine shows the message", || {
        let asides = desktop.machine.api(json!({ "type": "asides", "id": talk.id }));
        asides.to_string().contains("Queued on laptop and not sent: left in the queue")
    });
}

#[test]
fn a_signed_out_instance_is_found_by_its_first_words_and_says_how_to_sign_in() {
    let toml = "[agents.work]\nharness = 'pi'\nenv = { PI_CODING_AGENT_DIR = '~/work', ANTHROPIC_API_KEY = '' }";
    let rig = Rig::configured(Harness::Pi, "laptop", toml);
    // It exits with 1 or 0, as the refusal comes before or after the agent counts as started.
    rig.machine.try_pan(&["conv", "new", "--agent", "work", "Mend the fence"]);
    let row: Value = rig.machine.pan_json(&["conv", "wait", "the FENCE"]);
    assert_eq!((&row["prompts"], &row["trouble"]["cause"]), (&json!(0), &json!("not_signed_in")));
    let folder = rig.machine.home().path().join("work");
    let command = format!("`PI_CODING_AGENT_DIR={} pi`", folder.display());
    assert_holds(&row["trouble"]["hint"], &[&command]);

    let refused = rig.machine.pan_fails(1, &["conv", "new", "--harness", "pi", "--model", "nope"]);
    assert_holds(refused, &["nope"]);
}
