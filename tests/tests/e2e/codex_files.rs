//! Codex compresses, archives, forks and reverts its rollouts, and they still continue elsewhere.

use std::fs;
use std::path::Path;

use pan_tests::{Harness, Lines, Machine, Run, eventually};
use serde_json::{Value, json};

const PROMPTS: [&str; 7] = ["almond", "butter", "cocoa", "dates", "eggs", "flour", "ginger"];

#[test]
fn t7_a_compressed_and_an_archived_rollout_are_found_and_continue() {
    let (laptop, desktop) = machines();
    let mut codex = Codex::start(&laptop);
    let [compressed, archived] = ["almond", "butter"].map(|prompt| {
        let thread = codex.thread();
        codex.turn(&thread, prompt);
        thread
    });
    codex.call("thread/archive", json!({"threadId": archived}));
    drop(codex);
    compress(&laptop.agent(Harness::Codex).transcript(&compressed));
    connect(&laptop, &desktop);

    continues(&desktop, &compressed, &["almond"], "cocoa");
    continues(&desktop, &archived, &["butter"], "dates");
    continues(&laptop, &compressed, &["almond", "cocoa"], "eggs");
    continues(&laptop, &archived, &["butter", "dates"], "flour");
    assert_eq!(laptop.list().len(), 2);
}

#[test]
fn a_fork_that_spans_files_continues_with_its_base() {
    let (laptop, desktop) = machines();
    let mut codex = Codex::start(&laptop);
    let base = codex.thread();
    codex.turn(&base, "almond");
    let fork = codex.fork(&base);
    codex.turn(&base, "butter");
    codex.turn(&fork, "cocoa");
    drop(codex);
    connect(&laptop, &desktop);

    let origin = desktop.conversation(&base).id;
    assert_eq!(desktop.conversation(&fork).parent, Some(origin));
    assert!(desktop.show(&fork)[0].text.starts_with("Forked here"));
    continues(&desktop, &fork, &["almond", "cocoa"], "dates");
    continues(&laptop, &fork, &["almond", "cocoa", "dates"], "eggs");
}

#[test]
fn a_reverted_thread_shows_its_later_turns_and_continues() {
    let (laptop, desktop) = machines();
    connect(&laptop, &desktop);
    let mut codex = Codex::start(&laptop);
    let thread = codex.thread();
    codex.turn(&thread, "almond");
    let dropped = codex.turn(&thread, "butter");
    shows(&desktop, &thread, &["almond", "butter"]);
    codex.revert(&thread, &dropped);
    codex.turn(&thread, "cocoa");
    shows(&desktop, &thread, &["almond", "cocoa"]);
    drop(codex);
    assert_eq!(crate::branching::prompts(&desktop.supervised(&thread), false), ["butter"]);

    continues(&desktop, &thread, &["almond", "cocoa"], "dates");
    continues(&laptop, &thread, &["almond", "cocoa", "dates"], "eggs");
    assert_eq!(laptop.list().len(), 1);
}

#[test]
fn a_thread_reverted_before_the_import_and_its_fork_continue() {
    let (laptop, desktop) = machines();
    let mut codex = Codex::start(&laptop);
    let thread = codex.thread();
    codex.turn(&thread, "almond");
    let dropped = codex.turn(&thread, "butter");
    codex.revert(&thread, &dropped);
    codex.turn(&thread, "cocoa");
    let fork = codex.fork(&thread);
    codex.turn(&fork, "dates");
    let dropped = codex.turn(&thread, "eggs");
    codex.revert(&thread, &dropped);
    drop(codex);
    connect(&laptop, &desktop);

    shows(&desktop, &thread, &["almond", "cocoa"]);
    continues(&desktop, &fork, &["almond", "cocoa", "dates"], "flour");
    continues(&desktop, &thread, &["almond", "cocoa"], "ginger");
    assert_eq!(desktop.list().len(), 2);
}

fn machines() -> (Machine, Machine) {
    let [laptop, desktop] = ["laptop", "desktop"].map(Machine::new);
    for machine in [&laptop, &desktop] {
        machine.folder("notes");
    }
    (laptop, desktop)
}

fn connect(laptop: &Machine, desktop: &Machine) {
    laptop.up();
    desktop.up();
    laptop.pair(desktop);
}

/// Does what Codex does to a rollout that has been idle for a week.
fn compress(rollout: &Path) {
    let compressed = zstd::encode_all(&*fs::read(rollout).unwrap(), 3).unwrap();
    fs::write(rollout.with_extension("jsonl.zst"), compressed).unwrap();
    fs::remove_file(rollout).unwrap();
}

/// Waits until the conversation that began as `thread` has these prompts, and its last reply.
#[track_caller]
fn shows(machine: &Machine, thread: &str, prompts: &[&str]) {
    let (id, reply) =
        (machine.conversation(thread).id, format!("echo: {}", prompts[prompts.len() - 1]));
    eventually(&format!("{} shows {prompts:?}", machine.name()), || {
        let items = machine.show(&id);
        let shown = items.iter().filter(|item| item.kind == "user").map(|item| &item.text);
        shown.eq(prompts) && items.last().is_some_and(|item| item.text == reply)
    });
}

/// Continues on `machine`, where Codex must display the `earlier` prompts and send them, once each.
#[track_caller]
fn continues(machine: &Machine, thread: &str, earlier: &[&str], prompt: &str) {
    let id = machine.conversation(thread).id;
    let reply = format!("echo: {}", earlier[earlier.len() - 1]);
    eventually("the last turn has arrived", || {
        machine.show(&id).iter().any(|item| item.text == reply)
    });
    let resumed = machine.resume(&id, &[]);
    let mut codex = Codex::start(machine);
    let thread = &resumed.session_id;
    codex.call(
        "thread/resume",
        json!({"threadId": thread, "cwd": resumed.cwd, "excludeTurns": true}),
    );
    assert_eq!(codex.displayed(thread), earlier);
    codex.turn(thread, prompt);
    let sent = machine.model().request_for(prompt).prompts_among(&PROMPTS);
    assert_eq!(sent, [earlier, &[prompt]].concat());
}

/// Codex's app server, which is what its terminal and its apps drive.
struct Codex(Lines);

impl Codex {
    fn start(machine: &Machine) -> Self {
        let mut command = machine.command(&["codex", "app-server"]);
        let mut codex = Self(command.current_dir(machine.folder("notes")).lines());
        let client = json!({"name": "tests", "version": "0"});
        codex.call(
            "initialize",
            json!({"clientInfo": client, "capabilities": {"experimentalApi": true}}),
        );
        codex
    }

    fn thread(&mut self) -> String {
        id(&self.call("thread/start", json!({}))["thread"])
    }

    fn fork(&mut self, thread: &str) -> String {
        id(&self.call("thread/fork", json!({"threadId": thread}))["thread"])
    }

    fn revert(&mut self, thread: &str, before_turn: &str) {
        self.call("thread/revert", json!({"threadId": thread, "beforeTurnId": before_turn}));
    }

    fn turn(&mut self, thread: &str, prompt: &str) -> String {
        let input = json!([{"type": "text", "text": prompt}]);
        let turn =
            id(&self.call("turn/start", json!({"threadId": thread, "input": input}))["turn"]);
        self.0.wait_for("\"turn/completed\"");
        turn
    }

    /// The prompt of each turn in a thread's display history.
    fn displayed(&mut self, thread: &str) -> Vec<Value> {
        let all = json!({"threadId": thread, "itemsView": "full", "sortDirection": "asc"});
        let turns = self.call("thread/turns/list", all);
        let turns = turns["data"].as_array().unwrap().iter();
        turns.map(|turn| turn["items"][0]["content"][0]["text"].clone()).collect()
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        self.0.send(&json!({"id": method, "method": method, "params": params}).to_string());
        let (_, line) = self.0.wait_for(&format!("\"id\":\"{method}\""));
        let mut reply: Value = serde_json::from_str(&line).unwrap();
        assert!(reply["error"].is_null(), "{line}");
        reply["result"].take()
    }
}

fn id(object: &Value) -> String {
    object["id"].as_str().unwrap().to_owned()
}
