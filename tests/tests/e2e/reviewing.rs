//! Checkpoints, diffs, reverts, commits and pushes, by the command line.

use pan_tests::{Checkout, Harness, Machine, Remote, Run, Supervised, eventually};
use serde_json::{Value, json};

/// A machine whose turns wait for their checkpoints however loaded it is.
pub fn patient(name: &str) -> Machine {
    let machine = Machine::new(name);
    machine.configure("checkpoint_ms = 60000");
    machine
}

fn stat(conversation: &Supervised<'_>, flags: &[&str]) -> String {
    conversation.prints("diff", &[flags, &["--stat"]].concat())
}

pub fn hook(machine: &Machine, checkout: &Checkout, name: &str, script: &str) {
    checkout.write(&format!(".git/hooks/{name}"), format!("#!/bin/sh\n{script}\n"));
    let path = checkout.path().join(".git/hooks").join(name);
    machine.command(&["chmod", "+x", path.to_str().unwrap()]).run().success();
}

#[test]
fn g1_turns_are_listed_reverted_committed_and_pushed_and_read_on_another_machine() {
    let (laptop, desktop, remote) =
        (patient("laptop"), Machine::new("desktop"), Remote::new("shop"));
    let shop = laptop.clone_of(&remote, "code/shop");
    laptop.up();
    desktop.up();
    laptop.pair(&desktop);
    shop.git(&["switch", "--create", "topic"]);
    shop.write("mine", "before any turn\n");
    let work = laptop.begin(Harness::Pi, &shop, &["--mode", "full"]);
    work.turn("RUN: echo more >> README.md; seq 20 > list");
    shop.write("mine", "between turns\n");
    let before_two = shop.state();

    // The third turn is queued, so it begins the moment that the second ends.
    work.hold("second");
    work.item("user", "HOLD: second");
    work.send("RUN: mv list numbers; echo 21 >> numbers; rm src/main.rs; printf 'a\\0' > image");
    assert!(work.refuses("revert", &["--turn", "1"]).contains("is running in this checkout"));
    assert!(work.refuses("diff", &["--turn", "2"]).contains("still running"));
    laptop.model().release("second");
    work.finish();
    shop.write("later", "after the last turn\n");
    assert_eq!(stat(&work, &["--turn", "1"]), "M README.md  +1 -0\nA list  +20 -0\n");
    assert_eq!(stat(&work, &["--turn", "2"]), "");
    let third = "A image  binary\nR list -> numbers  +1 -0\nD src/main.rs  +0 -1\n";
    assert_eq!(stat(&work, &["--turn", "3"]), third);
    assert_eq!(
        stat(&work, &[]),
        "M README.md  +1 -0\nA image  binary\nA numbers  +21 -0\nD src/main.rs  +0 -1\n"
    );
    assert!(stat(&work, &["--branch"]).contains("A later  +1 -0\nA mine  +1 -0\n"));
    assert!(work.refuses("diff", &["--turn", "4"]).contains("Its last is turn 3"));
    assert!(work.refuses("diff", &["--", "--output=x..HEAD"]).contains("--output=x"));
    let first = work.prints("diff", &["--turn", "1"]);

    let other = laptop.begin(Harness::Pi, &shop, &["--mode", "full"]);
    other.turn("RUN: echo theirs > theirs");
    let edited = shop.state();
    assert!(work.refuses("revert", &["--turn", "3"]).contains("has edited this checkout since"));
    assert_eq!(shop.state(), edited);
    work.pan("revert", &["--turn", "3", "--yes"]);
    assert_eq!(shop.state(), before_two);
    assert_eq!(stat(&work, &[]), stat(&work, &["--turn", "1"]));
    assert!(work.prints("activity", &[]).contains("Reverted 6 files to before turn 3"));

    // The undo, and what the agent is told, outlast the node.
    laptop.sync();
    laptop.kill();
    laptop.up();
    assert!(work.turn("go on").contains("reverted the files to how they were before turn 3"));
    work.pan("revert", &["--turn", "3", "--undo"]);
    assert_eq!(shop.state(), edited);
    assert!(work.refuses("revert", &["--turn", "3", "--undo"]).contains("left to undo"));
    assert!(work.turn("and on").contains("undid their revert of turn 3"));

    shop.git(&["add", "mine"]);
    hook(&laptop, &shop, "pre-commit", "echo the linter objects >&2; exit 1");
    assert!(work.refuses("commit", &["-m", "Count"]).contains("the linter objects"));
    assert_eq!(shop.git(&["diff", "--cached", "--name-only"]), "mine\n");
    hook(&laptop, &shop, "pre-commit", "exit 0");
    assert!(work.prints("commit", &["-m", "--amend $(it)"]).contains("on topic: --amend $(it)"));
    assert_eq!(shop.git(&["status", "--short"]), "");
    assert_eq!(shop.git(&["log", "-1", "--format=%ae"]), shop.git(&["config", "user.email"]));
    assert!(work.refuses("commit", &["-m", "Again"]).contains("nothing to commit"));
    assert_eq!(work.prints("push", &[]), "Pushed 1 commit to origin/topic.\n");
    assert_eq!(shop.git(&["rev-parse", "@{upstream}"]), shop.git(&["rev-parse", "HEAD"]));
    assert_eq!(stat(&work, &["main...topic"]), stat(&work, &["--branch"]));
    assert_eq!(stat(&work, &["topic...main"]), "");

    laptop.sync();
    laptop.kill();
    let afar = desktop.supervised(&work.id);
    let partial = afar.pan("diff", &["--turn", "1", "--stat"]);
    assert_eq!(
        (&partial["files"][0]["opaque"], &partial["files"][1]["added"]),
        (&json!("missing"), &json!(20))
    );
    assert!(partial["notes"][0].as_str().unwrap().contains("no checkout of shop"));
    assert!(afar.refuses("revert", &["--turn", "1"]).contains("read-only copy"));
    let copy = desktop.clone_of(&remote, "code/shop");
    desktop.pan(&["project", "add", copy.path().to_str().unwrap()]);
    assert_eq!(afar.prints("diff", &["--turn", "1"]), first);
    assert_eq!(stat(&afar, &["--turn", "3"]), third);
    copy.write("../first.patch", &first);
    copy.git(&["apply", "--check", "../first.patch"]);
}

#[test]
fn a_turn_that_pan_did_not_hold_is_approximate_or_has_no_checkpoint() {
    let (laptop, remote) = (Machine::new("laptop"), Remote::new("shop"));
    let shop = laptop.clone_of(&remote, "code/shop");
    let agent = laptop.agent(Harness::Pi);
    let session = agent.prompt(&shop, "RUN: echo 1 > unseen").session_id;
    laptop.configure("checkpoint_ms = 0");
    laptop.up();
    laptop.sync();
    let outside = laptop.supervised(&session);
    assert!(outside.refuses("revert", &["--turn", "1"]).contains("has no checkpoint"));

    agent.prompt_again(&shop, &session, "RUN: echo 2 > watched");
    let turn = |number: usize| -> Value { outside.pan("turns", &[])[number - 1].take() };
    eventually("the second turn has its checkpoints", || turn(2)["checkpoint"] == "both");
    assert_eq!(stat(&outside, &["--turn", "2"]), "A watched  +1 -0\n");
    assert!(turn(2)["notes"][0].as_str().unwrap().contains("by hand"));

    let all = outside.pan("diff", &["--stat"]);
    assert_eq!(all["notes"][0], "Left out for lack of a checkpoint: turn 1.");

    let hurried = laptop.begin(Harness::Pi, &shop, &["--mode", "full"]);
    hurried.turn("RUN: echo 3 > hurried");
    assert_eq!(hurried.pan("turns", &[])[0]["checkpoint"], "neither");
}

#[test]
fn a_folder_of_repositories_is_reviewed_whole_and_a_cut_turn_can_be_reverted() {
    let laptop = patient("laptop");
    let [api, web] =
        ["api", "web"].map(|name| laptop.clone_of(&Remote::new(name), &format!("code/all/{name}")));
    laptop.up();
    let work = laptop.begin(Harness::OpenCode, laptop.folder("code/all"), &["--mode", "full"]);
    work.turn("RUN: seq 20010 > api/long; cd web; seq 3000 | xargs touch");
    let listed = work.pan("diff", &["--stat"]);
    assert_eq!((listed["files"].as_array().unwrap().len(), &listed["total"]), (3000, &json!(3001)));
    let shown = laptop.try_pan(&["conv", "diff", &work.id, "--repo", "api"]).success();
    assert!(shown.stderr.contains("long is capped: 10 more lines"), "{}", shown.stderr);
    assert!(shown.stderr.contains("This diff is capped: it has 3000 of 3001 files"));
    assert!(work.refuses("commit", &["-m", "Both"]).contains("several repositories: api, web"));
    work.pan("commit", &["-m", "Count", "--repo", "api"]);
    web.git(&["clean", "--force", "--quiet"]);

    let before = (api.state(), web.state());
    work.send("RUN: echo cut > api/long; echo cut > web/new; sleep 600");
    eventually("the turn is at work", || web.path().join("new").exists());
    laptop.sync();
    laptop.kill();
    laptop.up();
    assert_eq!(work.pan("turns", &[])[1]["checkpoint"], "before");
    assert_eq!(work.pan("revert", &["--turn", "2"])["files"], json!(["api/long", "web/new"]));
    assert_eq!((api.state(), web.state()), before);
}
