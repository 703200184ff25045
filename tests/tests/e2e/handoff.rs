//! Handoffs and summary forks, judged by what the real agents send to the model.

mod sandboxed;

use std::fs;

use pan_tests::{
    Harness, Machine, Remote, Request, Supervised, eventually, for_each_harness, write,
};
use serde_json::{Value, json};

use crate::support::{Written, do_some_work, mesh, texts};

for_each_harness!(an_agent_hands_itself_off);

const KICKOFF: &str = "Take over from the handoff";
const SECRET: &str = "ghp_0123456789abcdefghijklmnopqrstuvwxyzAB";

/// A valid document that holds `mark`.
pub fn document(mark: &str) -> String {
    format!(
        "## Objective\nGrow vegetables for the market: {mark}\n\n## What is done\nThe beds are dug.\n\n\
         ## Decisions and dead ends\nThe north side is too dark.\n\n## Open work\n1. Sow\n2. Water\n\n\
         ## Suggested skills\nNone\n\n## Files and references\n`beds.md`"
    )
}

/// The one child of a conversation that is not among `known`.
#[track_caller]
fn child_of<'a>(machine: &'a Machine, parent: &str, known: &[&str]) -> Supervised<'a> {
    let rows: Vec<Value> = machine.pan_json(&["conv", "list"]);
    let children = rows.iter().filter(|row| row["parent"] == parent);
    let ids = children.filter_map(|row| row["id"].as_str()).filter(|id| !known.contains(id));
    let [id] = ids.collect::<Vec<_>>()[..] else {
        panic!("{parent} has not one new child: {rows:#?}")
    };
    machine.supervised(id)
}

/// Runs a command that begins a successor, and gives its reply and its first turn's request.
#[track_caller]
fn go_on(machine: &Machine, words: &[&str]) -> (Value, Request) {
    let reply: Value = machine.pan_json(words);
    machine.supervised(reply["id"].as_str().unwrap()).finish();
    (reply, machine.model().request_for("<handed-over>"))
}

fn an_agent_hands_itself_off(harness: Harness) {
    let machine = Machine::new("laptop");
    let (model, folder) = (machine.model(), machine.folder("garden"));
    machine.up();
    model.author(|_| document(&format!("by-outsider {SECRET} @diary.txt")));
    write(folder.join("diary.txt"), "not for the model");
    let source = machine.begin(harness, &folder, &["--mode", "full"]);
    source.turn(&format!("plant zucchini with {SECRET}"));
    source.turn("RUN: pan handoff self mind the slugs > printed");

    let first = child_of(&machine, &source.id, &[]);
    let row = first.finish();
    assert_eq!(
        (&row["title"], &row["harness"]),
        (&json!("Handoff: mind the slugs"), &source.row()["harness"])
    );
    assert_eq!(row["setup"]["mode"]["value"], "full");
    assert_eq!((&row["turns"], &row["prompts"]), (&json!(1), &json!(0)));
    let [asked] = &model.authored()[..] else { panic!("not one request of an author's") };
    assert!(asked.contains("plant zucchini") && asked.contains("mind the slugs"));
    let told = model.request_for(KICKOFF);
    assert_eq!((told.count("by-outsider"), told.count(KICKOFF)), (1, 1));
    assert!(told.contains("`pan handoff self FOCUS`") && !told.contains("not for the model"));
    assert!(!told.contains("zucchini") && !told.contains("slugs"));
    assert!(!told.contains(SECRET) && !asked.contains(SECRET));
    assert_eq!(source.row()["prompts"], 2);
    let printed = fs::read_to_string(folder.join("printed")).unwrap();
    let path = printed.lines().find_map(|line| line.strip_prefix("Document")).unwrap();
    assert!(fs::read_to_string(path.trim()).unwrap().contains("by-outsider"));
    assert!(
        printed.contains(&format!("/conversations/{}", first.id)) && !printed.contains("token")
    );

    model.answer("Write a handoff document", &document("by-itself"));
    // Typed in a prompt, the mention would have the file read.
    write(folder.join("focus"), "@diary.txt");
    source.turn("RUN: pan handoff self $(cat focus) --author source --harness pi");
    let second = child_of(&machine, &source.id, &[&first.id]);
    assert_eq!(second.finish()["harness"], "pi");
    let asked = model.request_for("Write a handoff document");
    assert!(asked.contains("plant zucchini") && !asked.contains("not for the model"));
    let told = model.request_for(KICKOFF);
    assert!(told.count("by-itself") == 1 && !told.contains("zucchini"));
    assert_eq!(model.authored().len(), 1);
}

#[test]
fn each_failure_falls_back_and_says_why() {
    let machine = Machine::new("laptop");
    let model = machine.model();
    machine.up();
    let source = machine.begin(Harness::Pi, machine.folder("garden"), &[]);
    source.turn("plant zucchini");
    let expect = |id: &str, flags: &[&str], reason: &str, basis: &str| {
        let (reply, told) = go_on(&machine, &[&["handoff", id, "slugs"], flags].concat());
        assert_eq!(
            (&reply["fallback"], &reply["basis"]),
            (&json!(reason), &json!(basis)),
            "{reply:#}"
        );
        machine.supervised(reply["id"].as_str().unwrap()).pan("close", &[]);
        told
    };

    model.author(|_| "A few words.".into());
    let told = expect(&source.id, &[], "handoff-validation", "summary");
    assert!(told.contains("A few words.") && !told.contains("zucchini"));

    let before = model.authored().len();
    let calls = std::sync::atomic::AtomicUsize::new(0);
    model.author(move |_| match calls.fetch_add(1, std::sync::atomic::Ordering::Relaxed) {
        0 | 1 => "FAIL: 400".into(),
        _ => "Both ends.".into(),
    });
    assert!(
        expect(&source.id, &[], "handoff-request-failed", "cut-summary").contains("Both ends.")
    );
    assert_eq!(model.authored().len(), before + 3);

    let empty = machine.begin(Harness::Pi, machine.folder("garden"), &[]);
    assert!(expect(&empty.id, &[], "handoff-request-failed", "focus").contains("slugs"));

    machine.configure("handoff_seconds = 1");
    model.author(|_| "HOLD: author".into());
    source.hold("busy");
    let told = expect(&source.id, &["--author", "source"], "handoff-timeout", "fast-summary");
    assert!(told.contains("plant zucchini") && told.contains("slugs"));
    assert_eq!(source.live()["queue"], json!([]));

    source.pan("close", &[]);
    model.author(|_| "FAIL: 400".into());
    let printed = machine.pan(&["handoff", &source.id, "--author", "source", "--hold"]);
    assert!(printed.contains("Fell back to the fast summary (source-ended)"), "{printed}");
}

#[test]
fn a_held_kickoff_goes_once_and_bad_choices_create_nothing() {
    let machine = Machine::new("laptop");
    let (model, elsewhere) = (machine.model(), machine.folder("shed"));
    machine.up();
    let source = machine.begin(Harness::Pi, machine.folder("garden"), &["--issue", "GROW-7"]);
    source.turn("plant zucchini");
    let reply = source.item("assistant", "zucchini");
    source.turn("plant beans");
    let item = reply["id"].as_str().unwrap();
    source.pan("bookmark", &[item]);
    let (longest, too_long) = ("é".repeat(10_000), "é".repeat(10_001));
    for (flags, why) in [
        (&[&*too_long][..], "10000 characters or fewer"),
        (&["--project", "nowhere"], "no project"),
        (&["--issue", "two words"], "not an issue"),
        (&["--cwd", "missing"], "no folder"),
        (&["--author-model=-x"], "cannot be a model"),
    ] {
        let error = machine.pan_fails(1, &[&["handoff", &source.id], flags].concat());
        assert!(error.contains(why), "{error}");
    }
    assert!(machine.pan_fails(2, &["handoff"]).contains("does not run inside"));
    assert!(machine.pan_fails(2, &["handoff", "mind", "the", "slugs"]).contains("put `self`"));
    assert!(
        machine
            .pan_fails(1, &["handoff", "--json", "start", &source.id])
            .contains("No held kickoff")
    );
    assert_eq!((machine.list().len(), model.authored().len()), (1, 0));

    // The node is killed once while the document is written, and once while the kickoff is held.
    model.author(|_| "HOLD: author".into());
    let options = json!({ "hold": true, "focus": longest, "title": " ", "cwd": elsewhere });
    let begun = machine.api(json!({ "type": "handoff", "id": source.id, "options": options }));
    let held = machine.supervised(begun["id"].as_str().unwrap());
    assert_eq!(begun["title"], format!("Handoff: {}…", "é".repeat(70)));
    assert_eq!((&begun["project"], &begun["issue"]), (&source.row()["project"], &json!("GROW-7")));
    assert_eq!((&begun["cwd"], held.pan("bookmarks", &[])), (&json!(elsewhere), json!([])));
    eventually("the author is asked", || !model.authored().is_empty());
    assert_eq!(held.row()["activity"], "writing");
    machine.kill();
    model.author(|_| document("kept-back"));
    held.pan("restart", &[]);
    machine.kill();
    assert!(machine.pan(&["handoff", "show", &held.id]).contains("kept-back"));
    assert!(model.requests_with("kept-back").is_empty());
    model.answer(KICKOFF, "On it.");
    machine.pan(&["handoff", "start", &held.id]);
    machine.pan_fails(1, &["handoff", "start", &held.id]);
    held.finish();
    machine.kill();
    machine.pan_fails(1, &["handoff", "start", &held.id]);
    let next = held.turn("and then");
    assert_eq!((next.count("kept-back"), next.count(KICKOFF)), (1, 1));
    assert!(machine.pan(&["conv", "summary", &held.id]).contains("kept-back"));

    let fork: Value = machine.pan_json(&["fork", &source.id, "--fast", "--at", item, "--hold"]);
    assert_eq!((&fork["held"], &fork["title"]), (&json!(true), &json!("Fork: plant zucchini")));
    let fork = machine.supervised(fork["id"].as_str().unwrap());
    let told = fork.turn("my own words");
    assert!(told.contains("plant zucchini") && !told.contains("beans"));
    assert_eq!(texts(&machine, &fork.id, "user"), ["my own words"]);
    machine.pan_fails(1, &["handoff", "start", &fork.id]);

    let copy: Value = machine.pan_json(&["fork", &source.id, "--exact"]);
    let told = machine.supervised(copy["id"].as_str().unwrap()).turn("go on");
    assert!(told.contains("echo: plant beans") && !told.contains("<handed-over>"));
}

#[test]
fn a_read_only_copy_is_handed_off_here_with_its_code() {
    let ([laptop, desktop], remote) = (mesh(["laptop", "desktop"]), Remote::new("shop"));
    let (here, there) =
        (laptop.clone_of(&remote, "code/shop"), desktop.clone_of(&remote, "work/store"));
    do_some_work(&here);
    laptop.configure("mode = \"full\"");
    let source = laptop.begin(Harness::Pi, here.path().join("src"), &["mend the cart"]);
    source.finish();
    laptop.sync();
    desktop.sync();

    desktop.model().author(|_| "The cart is half mended.".into());
    let (reply, told) = go_on(&desktop, &["handoff", &source.id, "--author", "source"]);
    assert_eq!(
        (&reply["fallback"], &reply["local"]),
        (&json!("source-cannot-write"), &json!(true))
    );
    assert!(told.contains("half mended") && !told.contains("mend the cart"));
    assert_eq!((&reply["cwd"], there.state()), (&json!(there.path().join("src")), here.state()));
    let id = reply["id"].as_str().unwrap();
    assert_eq!(desktop.supervised(id).live()["setup"]["mode"]["value"], "ask");
    desktop.sync();
    assert_eq!((&source.row()["machine"], &source.row()["prompts"]), (&json!("laptop"), &json!(1)));
    assert_eq!(laptop.pan(&["handoff", "show", id]), "The cart is half mended.\n");

    let private = Written::new(&desktop, desktop.folder("diary"), "a private matter");
    desktop.sync();
    desktop.pan(&["vault", "exclude", "--session", &private.id]);
    let attempts =
        ["fork $1 --fast", "conv summary $1", "conv show $1", "search matter", "conv list"];
    let script = attempts.map(|words| format!("pan {words}; echo \"exit $?\"\n")).concat();
    write(there.path().join("pry"), script);
    let pried = desktop.supervised(id);
    pried.pan("set", &["--mode", "full"]);
    pried.turn(&format!("RUN: sh ../pry {} > pried 2>&1", private.id));
    let pried = fs::read_to_string(there.path().join("src/pried")).unwrap();
    assert!(pried.contains("mend the cart") && !pried.contains("private matter"), "{pried}");
    assert_eq!(pried.matches("stays on this machine").count(), 3, "{pried}");
    let flags = ["--harness", "pi", "--author-harness", "pi"];
    let (fork, told) = go_on(&desktop, &[&["fork", &private.id], &flags[..]].concat());
    assert_eq!((&fork["basis"], &fork["excluded"]), (&json!("summary"), &json!(true)));
    assert!(told.contains("then wait for me") && !told.contains("private matter"));
}
