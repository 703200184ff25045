//! What a turn shows while it runs, and what it leaves on the timeline.

use std::fs;

use pan_tests::{Run, Supervised, eventually, write};
use serde_json::{Value, json};

use super::rig::{Rig, assert_holds, each};

pub fn text_shows_here_and_on_another_machine(rig: &Rig, other: &Rig, talk: &Supervised<'_>) {
    other.machine.conversation(&talk.id);
    let afar = other.machine.supervised(&talk.id);
    let follow = ["pan", "conv", "show", &talk.id, "--follow"];
    let screen = rig.machine.terminal(&rig.folder, &follow);
    let mut lines = other.machine.command(&follow).arg("--drafts").lines();

    talk.hold("reply");
    screen.wait_for("holding reply");
    assert_holds(lines.wait_for("holding reply").1, &[r#""draft":"#]);
    afar.wait_for_draft("holding reply");
    afar.wait_until("state", "running");
    assert_holds(talk.refuses("wait", &["--timeout", "0.1"]), &["still running"]);

    rig.model().release("reply");
    talk.finish();
    for talk in [talk, &afar] {
        talk.item("assistant", "holding reply\nreleased reply");
        talk.wait_for_live("the drafts are gone", |live| live["drafts"] == json!([]));
    }
    eventually("the terminal shows the reply once", || {
        let screen = screen.screen();
        screen.contains("released reply") && screen.matches("holding reply").count() == 1
    });
    // Reading it on a terminal counts as looking, on every machine.
    afar.wait_until("state", "idle");
}

pub fn reasoning_shows_apart_from_the_reply(rig: &Rig, talk: &Supervised<'_>) {
    let events = rig.machine.events();
    talk.turn("THINK: weighing it all up");
    eventually("a draft was of reasoning", || {
        events.drafts(&talk.id).iter().any(|draft| draft["kind"] == "reasoning")
    });
    talk.item("reasoning", "weighing it all up");
    assert_eq!(talk.item("assistant", "done thinking")["text"], "done thinking");
}

pub fn a_call_shows_while_it_runs_and_then_its_output(rig: &Rig, talk: &Supervised<'_>) {
    talk.send("RUN: until [ -e opened ]; do expr 1000 + 234; sleep 0.2; done; expr 6000 + 789");
    let is_the_call =
        |item: &Value| item["kind"] == "tool" && item.to_string().contains("expr 6000");
    eventually("the call shows", || {
        each(&talk.live()["drafts"]).any(is_the_call) || talk.items().iter().any(is_the_call)
    });
    if rig.can("Output while a command runs") {
        talk.wait_for_draft("1234");
    } else {
        assert!(!talk.live()["drafts"].to_string().contains("1234\\n"));
    }
    assert_eq!(talk.row()["state"], "running");
    write(rig.folder.join("opened"), "");
    talk.finish();
    assert_eq!(talk.item("result", "6789")["call"], talk.item("tool", "expr 6000")["call"]);
    talk.wait_for_live("the drafts are gone", |live| live["drafts"] == json!([]));
}

pub fn an_edit_shows_as_a_diff(rig: &Rig, talk: &Supervised<'_>) {
    talk.turn(&rig.edit("prices.txt"));
    assert_eq!(
        fs::read_to_string(rig.folder.join("prices.txt")).unwrap(),
        "the line of prices.txt\n"
    );
    let edit = talk.item("tool", "prices.txt");
    assert_eq!(edit["format"], "diff");
    assert_holds(&edit["detail"], &["+the line of prices.txt"]);
}

/// The stand-in charges 100 tokens in and 10 out for each request.
pub fn usage_adds_up(rig: &Rig, talk: &Supervised<'_>) {
    let before = talk.wait()["usage"].take();
    talk.turn("one more request");
    let usage = talk.wait()["usage"].take();
    let added = |field: &str| usage[field].as_f64().unwrap() - before[field].as_f64().unwrap();
    assert_eq!((added("input"), added("output")), (100.0, 10.0), "{before} became {usage}");
    assert!(usage["context"].as_u64().unwrap() >= 100, "{usage}");
    assert_eq!(usage["window"].as_u64() >= Some(100_000), rig.can("Context window"), "{usage}");
    assert_eq!(!usage["cost"].is_null() && added("cost") > 0.0, rig.can("Cost"), "{usage}");
}

pub fn compaction_shows_and_shortens_the_history(rig: &Rig, talk: &Supervised<'_>) {
    assert!(talk.turn("before compacting").replies().contains(&"echo: good morning"));
    rig.model().hold_everything("summary");
    talk.send("/compact");
    talk.wait_until("activity", "compacting");
    rig.model().release("summary");
    assert_eq!(talk.finish()["activity"], Value::Null);
    rig.model().relent();
    talk.item("compaction", "");
    talk.wait_until("compactions", 1);

    let request = talk.turn("after compacting");
    assert!(request.contains("released summary") && !request.contains("echo: good morning"));
}

pub fn a_subagent_has_a_timeline_of_its_own(rig: &Rig, talk: &Supervised<'_>) {
    if !rig.can("Subagents") {
        let tools = rig.model().last_request().body["tools"].take();
        let delegates = |name: &str| name.contains("agent") || name.contains("task");
        assert!(!each(&tools).any(|tool| delegates(tool["name"].as_str().unwrap())), "{tools}");
        return;
    }
    talk.turn("DELEGATE: count the beans");
    eventually("a call leads to the subagent's reply", || {
        let items = talk.items();
        items.iter().filter_map(|item| item["subagent"].as_str()).any(|name| {
            let shown = rig.machine.try_pan(&["conv", "show", &talk.id, "--subagent", name]);
            shown.stdout.contains("echo: count the beans")
        })
    });
    talk.wait_for_live("nothing goes on", |live| live["background"] == 0);
    talk.finish();
    let is_the_subagents =
        |item: &Value| item["kind"] == "assistant" && item["text"] == "echo: count the beans";
    assert!(!talk.items().iter().any(is_the_subagents));
}
