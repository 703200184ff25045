//! Children and branches: what the real agents' model requests hold after each kind of cut.

use pan_tests::{Harness, Key, Machine, Remote, Request, Supervised, eventually, for_each_harness};
use serde_json::{Value, json};

use crate::support::{mesh, texts};

const WORK: &str = "CALLS: looking | echo left | echo right";
const PROMPTS: [&str; 7] = ["one", WORK, "three", "four", "aside", "anew", "next"];

for_each_harness!(t10_the_agent_remembers_exactly_up_to_each_cut);

fn t10_the_agent_remembers_exactly_up_to_each_cut(harness: Harness) {
    let [laptop, desktop] = mesh(["laptop", "desktop"]);
    let talk = laptop.begin(harness, laptop.folder("notes"), &["--mode", "full"]);
    for prompt in ["one", WORK, "three"] {
        talk.turn(prompt);
    }
    laptop.model().hold_everything("summary");
    laptop.model().release("summary");
    talk.send("/compact");
    talk.finish();
    laptop.model().relent();
    talk.turn("four");
    talk.pan("rename", &["Plans"]);
    let at = |kind, text| id(&talk.item(kind, text)).to_owned();
    let (one, looking) = (at("assistant", "echo: one"), at("assistant", "looking"));
    let (three, four) = (at("assistant", "echo: three"), at("assistant", "echo: four"));
    talk.pan("bookmark", &[&four]);
    let written = talk.item("assistant", "echo: four")["at"].clone();
    assert_eq!(talk.pan("bookmarks", &[])[0]["at"], written);
    let before = talk.items();

    // A reply in the middle of a turn is kept without the calls that it announced.
    let request = go_on(&laptop, &talk.pan("fork", &[&looking]), "next");
    assert_eq!(request.prompts_among(&PROMPTS), ["one", WORK, "next"]);
    assert_eq!((request.replies(), request.calls().len()), (vec!["echo: one", "looking"], 0));

    // From a read-only copy, and to before a compaction.
    laptop.sync();
    let rewound = desktop.supervised(&talk.id).pan("rewind", &[&three]);
    assert_eq!(rewound["draft"]["text"], "three");
    assert_eq!(rewound["origin"], json!({"kind": "rewind", "item": three}));
    let request = go_on(&desktop, &rewound, "next");
    assert_eq!(request.prompts_among(&PROMPTS), ["one", WORK, "next"]);
    assert_eq!(
        (request.replies(), request.calls().len()),
        (vec!["echo: one", "looking", "done"], 2)
    );

    let copy = talk.pan("clone", &[]);
    assert_eq!((&copy["parent"], &copy["title"]), (&json!(talk.id), &json!("Copy: Plans")));
    let request = go_on(&laptop, &copy, "next");
    assert!(request.contains("released summary") && !request.contains("echo: one"));
    assert_eq!(request.replies().last(), Some(&"echo: four"));
    assert_eq!(talk.items(), before);

    let moved = talk.pan("tree", &[&one]);
    assert_eq!((id(&moved), &moved["prompts"]), (&*talk.id, &json!(1)));
    let request = talk.turn("aside");
    assert_eq!(request.prompts_among(&PROMPTS), ["one", "aside"]);
    assert_eq!(request.replies(), ["echo: one"]);
    assert!(!talk.prints("export", &[]).contains("echo: three"));

    // The other machine has both branches, and returns to the first.
    laptop.sync();
    let there = desktop.supervised(&talk.id);
    assert_eq!(prompts(&there, false), [WORK, "three", "four"]);
    let points = there.pan("tree", &[]);
    let end = points.as_array().unwrap().iter().find(|point| point["item"] == four).unwrap();
    let left = format!("{}@{}", talk.id, end["version"].as_str().unwrap());
    assert_eq!(desktop.supervised(&left).items(), before);
    let returned = there.pan("tree", &[&four]);
    assert_eq!((&returned["title"], &returned["local"]), (&json!("Plans"), &json!(true)));
    let request = there.turn("anew");
    assert!(request.contains("released summary") && !request.contains("echo: aside"));
    assert_eq!(request.replies().last(), Some(&"echo: four"));
    desktop.sync();
    assert_eq!(prompts(&talk, false), ["aside"]);
    assert_eq!(talk.pan("bookmarks", &[])[0]["item"], four);
    assert_eq!(laptop.list().len(), 4);
}

#[test]
fn a_branch_begins_before_the_first_prompt_and_brings_the_code_of_its_turn() {
    let (laptop, remote) = (Machine::new("laptop"), Remote::new("shop"));
    laptop.configure("checkpoint_ms = 60000");
    let checkout = laptop.clone_of(&remote, "shop");
    laptop.up();
    let talk = laptop.begin(Harness::Codex, &checkout, &["--mode", "full"]);
    assert!(talk.refuses("clone", &[]).contains("no messages yet"));
    talk.turn("RUN: echo first > made");
    checkout.write("by-hand", "between the turns");
    talk.turn("CALLS: looking | echo second > made | echo right");
    let state = checkout.state();

    let rewound = talk.pan("rewind", &["--turn", "2", "--code"]);
    let worktree = laptop.checkout(rewound["cwd"].as_str().unwrap());
    assert_eq!([worktree.read("made"), worktree.read("by-hand")], ["first\n", "between the turns"]);
    assert_eq!(checkout.state(), state);

    // A cut at one of two parallel calls parts neither from its result.
    let request = go_on(&laptop, &talk.pan("fork", &[id(&talk.item("tool", "second"))]), "aside");
    assert_eq!((request.replies(), request.calls().len()), (vec!["done", "looking"], 3));

    assert!(talk.refuses("fork", &["1-0"]).contains("has no item"));
    assert!(talk.refuses("clone", &["--cwd", "nowhere"]).contains("There is no folder"));
    let first = id(&talk.item("user", "first")).to_owned();
    talk.hold("busy");
    assert!(talk.refuses("tree", &[&first]).contains("A turn is under way"));
    laptop.model().release("busy");
    talk.finish();

    let blank = talk.pan("fork", &[&first]);
    assert_eq!(blank["draft"]["text"], "RUN: echo first > made");
    assert!(!go_on(&laptop, &blank, "next").contains("echo first"));
    let title = talk.row()["title"].take();
    talk.pan("tree", &[&first]);
    assert!(!talk.turn("anew").contains("echo first"));
    assert_eq!(talk.turn("next").prompts_among(&PROMPTS), ["anew", "next"]);
    assert_eq!(
        (prompts(&talk, true), prompts(&talk, false).len()),
        (strings(&["anew", "next"]), 3)
    );
    assert_eq!((laptop.list().len(), talk.row()["title"].take()), (4, title));
}

#[test]
fn a_rewind_in_claude_codes_terminal_is_a_branch() {
    in_a_terminal(Harness::ClaudeCode, |terminal| {
        terminal.submit("/rewind");
        terminal.wait_for("(current)");
        terminal.press(Key::Up);
        terminal.press(Key::Enter);
        terminal.wait_for("Restore conversation");
        terminal.press(Key::Enter);
        // It takes no keys until the prompt is back in its editor.
        eventually("the editor takes keys", || {
            terminal.type_text("x");
            terminal.screen().contains("threex")
        });
    });
}

#[test]
fn going_back_in_pis_tree_is_a_branch() {
    in_a_terminal(Harness::Pi, |terminal| {
        terminal.submit("/tree");
        terminal.wait_for("Session Tree");
        terminal.press(Key::Up);
        terminal.press(Key::Enter);
        terminal.wait_for("No summary");
        terminal.press(Key::Enter);
        terminal.wait_for("Navigated");
    });
}

/// `undo` takes back the last turn, and leaves its prompt in the agent's editor.
fn in_a_terminal(harness: Harness, undo: impl Fn(&pan_tests::Terminal)) {
    let laptop = Machine::new("laptop");
    laptop.up();
    let (agent, folder) = (laptop.agent(harness), laptop.folder("notes"));
    let terminal = agent.open(&folder);
    for prompt in ["one", "three"] {
        terminal.submit(prompt);
        terminal.wait_for(&format!("echo: {prompt}"));
    }
    laptop.sync();
    undo(&terminal);
    let talk = laptop.supervised(&laptop.list()[0].id);
    terminal.submit("fold");
    talk.item("assistant", "fold");
    drop(terminal);
    talk.wait_until("holder", Value::Null);

    assert!(
        matches!(&texts(&laptop, &talk.id, "user")[..], [one, last] if one == "one" && last.ends_with("fold"))
    );
    assert_eq!(prompts(&talk, false), ["three"]);
    let points = talk.pan("tree", &[]);
    let left = points.as_array().unwrap().iter().find(|point| point["text"] == "echo: three");
    talk.pan("tree", &[left.unwrap()["item"].as_str().unwrap()]);
    assert_eq!(talk.turn("next").replies(), ["echo: one", "echo: three"]);
}

/// Gives a child its first message, and returns the request that this makes.
fn go_on(machine: &Machine, child: &Value, text: &str) -> Request {
    let child = machine.supervised(id(child));
    let request = child.turn(text);
    child.pan("close", &[]);
    request
}

/// The prompts that are on the active branch, or those that are only on others.
pub fn prompts(talk: &Supervised<'_>, active: bool) -> Vec<String> {
    let points = talk.pan("tree", &[]);
    let wanted = points.as_array().unwrap().iter();
    let wanted = wanted.filter(|point| point["is_prompt"] == true && point["active"] == active);
    wanted.map(|point| point["text"].as_str().unwrap().to_owned()).collect()
}

fn id(value: &Value) -> &str {
    value["id"].as_str().unwrap()
}

fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|&text| text.to_owned()).collect()
}
