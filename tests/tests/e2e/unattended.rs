//! Run modes and deferred resumes, with real agents in their default permission mode.

use std::fs;

use pan_tests::{Harness, Machine, Supervised, eventually, for_each_harness, write};
use serde_json::{Value, json};

use crate::support::mesh;

for_each_harness!(every_mode_runs_to_its_end_and_the_agent_defers_itself);

/// Words of what pan says in a mission's turn, and in a review.
const MISSION: &str = "This is a mission";
const REVIEW: &str = "Review your last turn";

fn every_mode_runs_to_its_end_and_the_agent_defers_itself(harness: Harness) {
    let machine = Machine::asking("laptop");
    machine.configure(r#"notify = 'echo "$PAN_EVENT $PAN_DETAIL" >> ~/notified'"#);
    machine.up();
    let (model, it) = (machine.model(), machine.begin(harness, machine.folder("shop"), &[]));
    let events = machine.events();

    model.answer(MISSION, "Begun.\n\nMission tasks:\n- [x] sweep\n- [ ] paint");
    model.answer(MISSION, "HOLD: paint");
    model.answer("and the door", "Mission tasks:\n- [x] sweep\n- [x] paint\n- [ ] door");
    model.answer(MISSION, "Mission tasks:\n- [x] sweep\n- [x] paint\n- [x] door");
    it.pan("goal", &["Open the shop"]);
    it.wait_for_draft("holding paint");
    assert_eq!(it.live()["run"]["tasks"][1], json!({ "text": "paint", "done": false }));
    assert_eq!(it.send("and the door"), "queued");
    model.release("paint");
    let run = it.finish()["run"].take();
    assert_eq!((&run["status"], &run["turns"]), (&json!("done"), &json!(3)));
    let [goal, on, door] = ["Open the shop", "Go on with the mission.", "and the door"];
    assert_eq!(model.last_request().prompts_among(&[goal, on, door]), [goal, on, door, on]);
    assert!(model.last_request().contains("Open: door"));
    assert_eq!(it.pan("run-mode", &["--complete"]), run);
    let notified =
        || fs::read_to_string(machine.home().path().join("notified")).unwrap_or_default();
    eventually("the end is announced", || !notified().is_empty());
    assert_eq!(notified(), "done Mission done. Every task is finished.\n");
    let mut states =
        Vec::from_iter(events.rows(&it.id).iter().map(|row| row["state"] == "running"));
    states.dedup();
    assert_eq!(states.iter().filter(|&&is_running| is_running).count(), 1, "it rested midway");

    model.answer(REVIEW, "Let me see.\nCONTINUE: hang the sign");
    model.answer(REVIEW, "DONE: the sign hangs");
    it.pan("nudge", &["Make a sign"]);
    let row = it.finish();
    assert_eq!(row["run"]["note"], "the sign hangs");
    assert_eq!((&row["turns"], &row["prompts"]), (&json!(6), &json!(2)));
    assert_eq!(model.last_request().count(REVIEW), 2);
    assert_eq!(it.item("user", "hang the sign")["sender"], "agent");
    let timeline = it.prints("show", &["--full"]);
    for hidden in [REVIEW, "Let me see", "the sign hangs"] {
        assert!(!timeline.contains(hidden), "{timeline}");
        assert!(events.drafts(&it.id).iter().all(|draft| !draft.to_string().contains(hidden)));
    }

    it.pan("loop", &["2", "Dust a shelf"]);
    assert_eq!(it.finish()["run"]["status"], "done");
    assert_eq!(model.last_request().prompts_among(&["Dust a shelf"]).len(), 2);

    write(machine.home().path().join("private"), "combination");
    let secret = machine.home().path().join("private").display().to_string();
    it.send(&format!("RUN: pan conv defer self 0s 'Count the till @''{secret}'"));
    it.finish();
    model.request_for(r"Count the till \@");
    it.finish();
    assert_eq!(it.item("user", r"Count the till \@")["sender"], "agent");
    assert!(!model.last_request().contains("combination"));

    it.card("RUN: touch receipt");
    it.pan("deny", &[]);
    it.wait();
    let last = it.items().into_iter().rfind(|item| item["kind"] == "result").unwrap();
    assert_eq!(last["denied"], true, "{last}");
}

fn triggers(it: &Supervised<'_>) -> Vec<Value> {
    let resumes = it.pan("resumes", &[]);
    resumes.as_array().unwrap().iter().map(|resume| resume["trigger"].clone()).collect()
}

fn key_of(resume: Value) -> String {
    resume["key"].as_str().unwrap().into()
}

/// Stands for the time that passes while a node is down.
fn make_due(machine: &Machine) {
    let file = machine.pan_home().join("resumes.json");
    let mut schedule: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    schedule[0][1]["at"] = jiff::Timestamp::now().to_string().into();
    write(file, schedule.to_string());
}

fn lets_go(machine: &Machine) {
    eventually("the old owner has let go", || {
        fs::read_to_string(machine.pan_home().join("resumes.json")).unwrap() == "[]"
    });
}

#[test]
fn a_restart_or_a_move_pauses_a_run_and_a_resume_fires_once_on_the_owner() {
    let (laptop, desktop) = (Machine::new("laptop"), Machine::new("desktop"));
    laptop.up();
    desktop.up();
    laptop.pair(&desktop);
    let it = laptop.begin(Harness::Pi, laptop.folder("shop"), &["--mode", "full"]);
    let (copy, model) = (desktop.supervised(&it.id), laptop.model());
    it.turn("RUN: pan conv send self 'from within'");
    let within = it.item("user", "from within");
    assert_eq!(within["sender"], "agent");
    let fork = it.pan("fork", &[within["id"].as_str().unwrap()]);
    assert_eq!(fork["draft"]["text"], "[Queued by agent] from within");
    assert!(it.refuses("loop", &["0", "never"]).contains("1 to 1000"));
    assert!(it.refuses("defer", &["2001-01-01", "never"]).contains("has passed"));

    let cancelled = key_of(it.pan("defer", &["30m", "never"]));
    it.pan("resumes", &["--cancel", &cancelled]);
    it.pan("defer", &["1h", "water the plants"]);
    let later = key_of(it.pan("defer", &["3h", "feed the cat"]));
    it.pan("loop", &["3", "HOLD: sweep"]);
    it.wait_for_draft("holding sweep");
    laptop.kill();

    make_due(&laptop);
    laptop.up();
    assert_eq!(model.request_for("water the plants").prompts_among(&["HOLD: sweep"]).len(), 1);
    let row = it.finish();
    assert_eq!((&row["run"]["status"], &row["run"]["turns"]), (&json!("paused"), &json!(1)));
    assert_eq!(
        (&row["queue"], &it.item("user", "water")["sender"]),
        (&json!([]), &json!("resume"))
    );

    it.pan("defer", &["reopen", "lock up"]);
    it.pan("restart", &[]);
    assert_eq!(model.request_for("lock up").prompts_among(&["water the plants"]).len(), 1);
    it.finish();
    it.pan("nudge", &[]);
    laptop.sync();
    assert_eq!(triggers(&copy), ["time"]);
    assert!(copy.refuses("resumes", &["--fire", &later]).contains("laptop"));

    // The old owner is away for the move, and its resume is due when it returns.
    laptop.down();
    desktop.resume(&it.id, &["--cwd", desktop.folder("shop").to_str().unwrap()]);
    make_due(&laptop);
    laptop.up();
    lets_go(&laptop);
    assert_eq!((triggers(&it), triggers(&copy)), (vec![json!("user")], vec![json!("user")]));
    assert_eq!(copy.pan("run-mode", &[])["status"], "paused");
    assert!(desktop.model().requests().is_empty());
    copy.pan("resumes", &["--fire", &later]);
    assert!(copy.refuses("resumes", &["--fire", &later]).contains("has fired"));
    copy.finish();
    assert_eq!(desktop.model().last_request().prompts_among(&["feed the cat"]).len(), 1);
    assert!(
        model.requests_with("feed the cat").is_empty() && model.requests_with("never").is_empty()
    );
}

#[test]
fn a_run_and_a_resume_are_driven_from_afar_and_a_store_tells_of_a_move() {
    let [laptop, desktop] = mesh(["laptop", "desktop"]);
    let store = laptop.folder("Dropbox").join("pan");
    for machine in [&laptop, &desktop] {
        machine.pan(&["vault", "setup", store.to_str().unwrap()]);
        machine.sync();
    }
    let it = laptop.begin(Harness::Pi, laptop.folder("shop"), &[]);
    it.turn("open up");
    laptop.sync();
    let (afar, model) = (desktop.supervised(&it.id), laptop.model());
    assert!(afar.refuses("loop", &["2", "never"]).contains("pan remote allow desktop"));

    crate::remote::allow(&laptop, &desktop);
    afar.pan("loop", &["2", "HOLD: sweep"]);
    afar.wait_for_draft("holding sweep");
    assert_eq!(afar.pan("run-mode", &["--pause"])["status"], "paused");
    model.release("sweep");
    assert_eq!(afar.finish()["run"]["turns"], 1);
    afar.pan("run-mode", &["--resume"]);
    assert_eq!(afar.finish()["run"]["status"], "done");
    let key = key_of(afar.pan("defer", &["1h", "water the plants"]));
    assert_eq!(triggers(&afar), ["time"]);
    assert_eq!(afar.pan("resumes", &["--fire", &key]), json!([]));
    let row = afar.finish();
    assert_eq!((&row["turns"], &row["prompts"]), (&json!(4), &json!(1)));
    assert_eq!(row["machine"], "laptop");

    // A resume is meant for the branch that it was set on.
    let key = key_of(afar.pan("defer", &["1h", "feed the cat"]));
    it.pan("tree", &[it.item("user", "water")["id"].as_str().unwrap()]);
    assert_eq!(triggers(&it), ["user"]);
    it.pan("resumes", &["--on-time", &key]);
    laptop.sync();

    // From here on the two are never up together.
    laptop.down();
    desktop.resume(&it.id, &["--cwd", desktop.folder("shop").to_str().unwrap()]);
    desktop.down();
    make_due(&laptop);
    laptop.up();
    lets_go(&laptop);
    assert_eq!(
        (it.row()["machine"].take(), triggers(&it)),
        (json!("desktop"), vec![json!("user")])
    );
    assert!(model.requests_with("feed the cat").is_empty());
    assert!(desktop.model().requests().is_empty());
}

#[test]
fn a_sandboxed_agent_defers_only_for_itself() {
    let machine = Machine::asking("laptop");
    machine.up();
    let folder = machine.folder("shop");
    let other = machine.begin(Harness::Codex, &folder, &["--mode", "full", "hello"]);
    other.finish();
    let disguised = json!({
        "type": "defer", "id": other.id, "at": jiff::Timestamp::now(), "prompt": "disguised",
        "reader": { "conversation": other.id },
    });
    let script = format!(
        "echo '{:032} {disguised}' > '{}'
         pan status; pan conv defer {} 0s direct; pan conv defer self 0s /compact",
        0,
        machine.pan_home().join("sandbox/requests").display(),
        other.id
    );
    write(folder.join("commands"), script);
    let it = machine.begin(Harness::Codex, &folder, &["--mode", "edits"]);
    it.turn("RUN: sh commands; pan conv defer self 1h 'look again'");
    let said = machine.model().last_request();
    for refusal in ["inside a sandbox", "only for its own", "cannot defer a command"] {
        assert!(said.contains(refusal), "{:?}", said.calls());
    }
    assert_eq!((triggers(&it), triggers(&other)), (vec![json!("time")], vec![json!("user")]));
}
