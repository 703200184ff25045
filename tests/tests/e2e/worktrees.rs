//! Projects and worktrees, by the command line.

use std::path::{Path, PathBuf};

use pan_tests::{Checkout, Harness, Machine, Remote, Supervised, eventually};
use serde_json::{Value, json};

/// Notes each of its runs beside the project.
const SETUP: &str =
    r#"echo "$PWD $PAN_WORKTREE_PATH" >> "$PAN_PROJECT_ROOT/../runs"; echo all set"#;

pub fn manifest(command: &str) -> String {
    json!({ "scripts": [{ "name": "install", "command": command, "runOnWorktreeCreate": true }] })
        .to_string()
}

pub fn folder_of(conversation: &Supervised<'_>) -> PathBuf {
    conversation.row()["cwd"].as_str().unwrap().into()
}

fn runs_in(checkout: &Checkout, worktree: &Path) -> usize {
    let runs = std::fs::read_to_string(checkout.path().join("../runs")).unwrap_or_default();
    runs.lines().filter(|line| *line == format!("{0} {0}", worktree.display())).count()
}

/// Checks that a conversation has failed for a named cause, and still has its message.
#[track_caller]
fn holds(conversation: &Supervised<'_>, message: &str, cause: &str) {
    let row = conversation.wait();
    assert!(row["trouble"]["message"].as_str().unwrap_or_default().contains(cause), "{row:#}");
    assert_eq!(row["queue"][0]["message"]["text"], message);
    assert_eq!(row["queue"][0]["held"], true);
}

/// Begins a conversation, returning before its worktree is made.
fn begin<'m>(
    machine: &'m Machine,
    checkout: &Checkout,
    target: Value,
    text: &str,
) -> Supervised<'m> {
    let message = json!({ "text": text });
    let beginning =
        json!({ "cwd": checkout.path(), "agent": "pi", "target": target, "message": message });
    let row = machine.api(json!({ "type": "new", "beginning": beginning }));
    machine.supervised(row["id"].as_str().unwrap())
}

#[test]
fn g6_a_worktree_is_made_set_up_followed_and_cleaned_and_the_checkout_never_moves() {
    let (laptop, remote) = (Machine::new("laptop"), Remote::new("shop"));
    laptop.up();
    let added: Value = laptop.pan_json(&["project", "clone", &remote.url()]);
    let shop = laptop.checkout(added["folder"].as_str().unwrap());
    assert!(shop.path().ends_with("Projects/shop"));
    assert!(laptop.pan(&["project", "list"]).contains("Projects/shop"));
    assert!(laptop.pan_fails(1, &["project", "clone", "file:///nowhere"]).contains("clone failed"));
    shop.write(".git/info/exclude", ".env\n");
    shop.write("pan.json", manifest(SETUP));
    shop.write("README.md", "staged\n");
    shop.git(&["add", "README.md"]);
    let before = shop.state();

    let first = laptop.begin(
        Harness::Pi,
        shop.path(),
        &["--worktree", "--mode", "full", "RUN: touch made"],
    );
    assert!(first.prints("wait", &[]).contains(SETUP));
    let worktree = laptop.checkout(folder_of(&first));
    assert!(worktree.path().starts_with(laptop.pan_home()));
    assert_eq!((runs_in(&shop, worktree.path()), laptop.model().requests().len()), (0, 0));
    first.pan("approve", &[]);
    first.finish();
    assert!(worktree.path().join("made").exists());
    assert_eq!(first.row()["project"]["name"], "shop");

    // An allowed command is not asked about again, and runs once in each worktree.
    let branch = "pan/run-touch-made";
    let guest = laptop.begin(Harness::Pi, shop.path(), &["--in-worktree", branch]);
    let second = laptop.begin(Harness::Pi, shop.path().join("src"), &["--fetch", "--base", "main"]);
    let other = folder_of(&second).parent().unwrap().to_owned();
    assert_eq!(folder_of(&guest), worktree.path());
    assert_eq!((runs_in(&shop, worktree.path()), runs_in(&shop, &other)), (1, 1));

    worktree.git(&["checkout", "-b", "stray"]);
    let moved = format!("moved from {branch} to stray");
    eventually("the move is noticed", || first.prints("activity", &[]).contains(&moved));
    first.hold("unrefused");
    assert!(first.refuses("branch", &["--switch-back"]).contains("is running in this checkout"));
    laptop.model().release("unrefused");
    first.finish();
    assert_eq!(first.pan("branch", &[])["moved"], json!({ "from": branch, "to": "stray" }));
    assert_eq!(first.pan("branch", &["--switch-back"])["branch"], branch);

    let clean = |more: &[&str]| laptop.pan(&[&["worktree", "clean"], more].concat());
    assert_eq!(clean(&["--yes"]).matches("a conversation owns it").count(), 2);
    for conversation in [&first, &guest, &second] {
        conversation.pan("archive", &[]);
    }
    assert!(clean(&["--yes"]).contains("uncommitted work"));
    assert!(worktree.path().exists() && !other.exists());
    worktree.commit("Keep it");
    worktree.write(".env", "KEY=1");
    assert!(clean(&[]).contains("holds the ignored .env") && worktree.path().exists());
    let remove = |folder: &Path| {
        laptop.try_api(json!({ "type": "remove_worktree", "folder": folder, "ignored": [] }))
    };
    assert!(remove(worktree.path()).is_err() && remove(shop.path()).is_err());
    clean(&["--yes", branch]);
    assert!(!worktree.path().exists());

    first.turn("Its worktree comes back");
    assert!(worktree.path().join("made").exists());
    let deeds = first.pan("activity", &[]);
    let kinds: Vec<_> = deeds.as_array().unwrap().iter().map(|deed| &deed["what"]).collect();
    assert_eq!(kinds, ["worktree", "script", "branch", "branch", "cleanup", "worktree", "script"]);
    assert!(deeds[1]["output"].as_str().unwrap().ends_with("\nall set"));
    assert_eq!(shop.state(), before);

    let notes = laptop.folder("notes");
    laptop.pan(&["project", "add", notes.to_str().unwrap()]);
    let row: Value = laptop.pan_json(&["project", "move", &first.id, "notes"]);
    assert_eq!(row["project"]["name"], "notes");
}

#[test]
fn whatever_keeps_a_worktree_from_being_ready_is_named_and_loses_no_message() {
    let (laptop, remote) = (Machine::new("laptop"), Remote::new("shop"));
    let shop = laptop.clone_of(&remote, "code/shop");
    laptop.up();
    let new = |folder: &Path, more: &[&str]| {
        let words = ["conv", "new", "--harness", "pi", "--cwd", folder.to_str().unwrap()];
        laptop.pan_fails(1, &[&words, more].concat())
    };
    assert!(new(shop.path(), &["--base", "nope", "hi"]).contains("no branch, tag or commit"));
    assert!(
        new(&laptop.folder("plain"), &["--worktree", "hi"]).contains("not in a git repository")
    );
    assert!(laptop.list().is_empty());

    let target = json!({ "is": "new_worktree", "base": "later", "fetch": true });
    let one = begin(&laptop, &shop, target, "hello");
    let retry = || one.pan("queue", &["--send"]);
    holds(&one, "hello", "refs/heads/later");
    shop.git(&["push", "origin", "HEAD:later"]);
    shop.write("pan.json", "{\"scripts\": [");
    retry();
    holds(&one, "hello", "pan.json cannot be used");

    shop.write("pan.json", manifest("echo no such package; exit 3"));
    retry();
    assert_eq!(one.wait()["card"]["kind"], "consent");
    // What was allowed is no longer what would run.
    shop.write("pan.json", manifest("echo out of luck; exit 4"));
    one.pan("approve", &[]);
    assert_eq!(one.wait()["card"]["subject"], "echo out of luck; exit 4");
    one.pan("approve", &[]);
    holds(&one, "hello", "exited with 4");
    assert!(one.prints("wait", &[]).contains("│ out of luck"));

    shop.write("pan.json", manifest("sleep 600 & echo $! > pid; echo under way; wait"));
    retry();
    for is_killed in [false, true] {
        one.wait();
        one.pan("approve", &[]);
        one.wait_for_live("the script says so", |live| live["note"] == "install: under way");
        assert_eq!(one.row()["activity"], "preparing");
        let pid = std::fs::read_to_string(folder_of(&one).join("pid")).unwrap();
        if is_killed {
            laptop.kill();
            holds(&one, "hello", "pan stopped");
        } else {
            assert_eq!(one.pan("stop", &[])["state"], "stopped");
        }
        let probe = || laptop.command(&["sh", "-c", &format!("kill -0 {pid}")]).output().unwrap();
        eventually("the script has ended", || !probe().status.success());
        retry();
    }
    one.wait();
    one.pan("deny", &[]);
    one.finish();
    assert_eq!(laptop.model().requests_with("hello").len(), 1);
}

#[test]
fn a_pull_request_runs_nothing_unasked_and_a_restored_worktree_is_set_up_too() {
    let (laptop, remote) = (Machine::new("laptop"), Remote::new("shop"));
    let shop = laptop.clone_of(&remote, "code/shop");
    shop.write("pan.json", manifest(SETUP));
    shop.commit("Set up");
    shop.git(&["push"]);
    shop.git(&["checkout", "-b", "theirs"]);
    let hooks = json!({ "SessionStart": [{ "hooks": [{ "type": "command", "command": "touch hooked" }] }] });
    shop.write(".claude/settings.json", json!({ "hooks": hooks }).to_string());
    shop.commit("Theirs");
    shop.git(&["push", "origin", "HEAD:refs/pull/7/head"]);
    shop.git(&["checkout", "main"]);
    laptop.up();

    let session = laptop.agent(Harness::Pi).prompt(shop.path(), "hello").session_id;
    laptop.sync();
    let refusal = laptop.pan_fails(1, &["vault", "resume", &session, "--worktree"]);
    assert!(refusal.contains(SETUP) && refusal.contains("--setup run"), "{refusal}");
    let restored = laptop.supervised(&session);
    let worktree = folder_of(&restored);
    restored.send("again");
    assert_eq!(
        (&restored.wait()["card"]["subject"], runs_in(&shop, &worktree)),
        (&json!(SETUP), 0)
    );
    restored.pan("stop", &[]);
    for _ in 0..2 {
        assert_eq!(laptop.resume(&session, &["--setup", "run"]).cwd, worktree);
    }
    assert_eq!(runs_in(&shop, &worktree), 1);
    assert!(restored.prints("activity", &[]).contains("Restored the code into a new worktree"));

    let pull =
        laptop.begin(Harness::ClaudeCode, shop.path(), &["--pr", "7", "--mode", "full", "review"]);
    assert_eq!(pull.wait()["card"]["subject"], ".claude/settings.json");
    assert_eq!(pull.pan("branch", &[])["branch"], "pan/pr-7");
    let (cwd, hooked) = (folder_of(&pull), folder_of(&pull).join("hooked"));
    laptop.api(json!({ "type": "offer", "agent": "claude-code", "cwd": cwd, "fresh": true }));
    pull.pan("deny", &[]);
    holds(&pull, "review", "not started");
    assert!(!hooked.exists());
    pull.pan("queue", &["--send"]);
    pull.wait();
    pull.pan("approve", &[]);
    assert_eq!(pull.wait()["card"]["subject"], SETUP, "a known command is asked about again");
    pull.pan("deny", &[]);
    pull.finish();
    assert_eq!((runs_in(&shop, &cwd), hooked.exists()), (0, true));
}
