//! A timeline becomes steps that fit.

use jiff::Timestamp;
use pan_agents::{Script, Step};
use pan_model::{Content, Format, Harness, Item, Kind};
use serde_json::json;

fn item(content: Content) -> Item {
    Item { id: "1-00000000".parse().unwrap(), at: None, content, cut: false }
}

fn script(contents: impl IntoIterator<Item = Content>, room: usize) -> Script {
    let script = Script::new(Harness::Codex, "Title", contents.into_iter().map(item), room);
    assert!(matches!(script.steps.first(), Some((_, Step::User(_)))));
    assert!(
        matches!(script.steps.last(), Some((_, Step::Assistant(note))) if note.contains("from Codex"))
    );
    assert!(size(&script) <= room * 3, "{} bytes in {room} tokens", size(&script));
    script
}

fn size(script: &Script) -> usize {
    let size = |(_, step): &(_, Step)| match step {
        Step::User(text) | Step::Assistant(text) => text.len(),
        Step::Tool { input, output, .. } => input.to_string().len() + output.len(),
    };
    script.steps.iter().map(size).sum()
}

fn call(id: &str, command: &str) -> Content {
    Content {
        name: Some("Bash".into()),
        call: Some(id.into()),
        ..Content::new(Kind::Tool, command)
    }
}

fn result(id: &str, output: &str) -> Content {
    Content { call: Some(id.into()), ..Content::new(Kind::Result, output) }
}

fn turn(number: usize, output_bytes: usize) -> [Content; 4] {
    [
        Content::new(Kind::User, format!("prompt {number}")),
        call(&number.to_string(), "make"),
        result(&number.to_string(), &"x".repeat(output_bytes)),
        Content::new(Kind::Assistant, "done"),
    ]
}

fn prompts(script: &Script) -> Vec<&str> {
    let steps = script.steps.iter();
    steps
        .filter_map(|(_, step)| if let Step::User(text) = step { Some(&**text) } else { None })
        .collect()
}

fn calls(script: &Script) -> Vec<(&str, &serde_json::Value, &str)> {
    let calls = script.steps.iter().filter_map(|(_, step)| match step {
        Step::Tool { name, input, output, .. } => Some((&**name, input, &**output)),
        _ => None,
    });
    calls.collect()
}

#[test]
fn t10_calls_are_paired_with_their_results() {
    let edit = Content {
        name: Some("my server.edit".into()),
        detail: Some("+new\n".into()),
        format: Some(Format::Diff),
        ..call("c", "a.txt")
    };
    let items = [
        Content::new(Kind::User, "go"),
        call("a", "ls"),
        call("b", "pwd"),
        edit,
        result("b", "/app"),
        result("a", ""),
        result("z", "stray"),
        Content::new(Kind::Command, "!date"),
        Content::new(Kind::Result, "today"),
        Content::new(Kind::Command, "!!cat secret"),
        Content::new(Kind::Result, "not for the model"),
        Content::new(Kind::Command, "/review"),
    ];
    let script = script(items, 10_000);
    assert_eq!(
        calls(&script),
        [
            ("Bash", &json!({"command": "ls"}), "[No output]"),
            ("Bash", &json!({"command": "pwd"}), "/app"),
            (
                "my_server_edit",
                &json!({"path": "a.txt", "diff": "+new\n"}),
                "[No result was recorded]"
            ),
            ("earlier_call", &json!({}), "stray"),
            ("user_shell", &json!({"command": "date"}), "today"),
        ]
    );
    assert_eq!(prompts(&script), ["go", "/review"]);
    assert!(script.left_out.is_empty());
}

#[test]
fn an_agents_message_does_not_become_the_users() {
    let sender = Some(pan_model::api::Sender::Agent);
    let script = script([Content { sender, ..Content::new(Kind::User, "wake") }], 10_000);
    let [prompt] = prompts(&script)[..] else { panic!("not one prompt") };
    assert!(prompt.starts_with("wake") && prompt.contains("From: an agent"), "{prompt}");
}

#[test]
fn what_cannot_be_carried_is_counted() {
    let subagent = |content| Content { subagent: Some("s".into()), ..content };
    let items = [
        Content { images: 2, ..Content::new(Kind::User, "") },
        Content::new(Kind::Reasoning, "secret"),
        subagent(call("a", "ls")),
        subagent(result("a", "ok")),
    ];
    assert_eq!(
        script(items, 10_000).left_out,
        [
            "1 reasoning block was left out.",
            "2 images were left out.",
            "1 subagent timeline was left out."
        ]
    );
}

#[test]
fn old_output_is_shortened_before_any_turn_is_dropped() {
    let script = script((0..20).flat_map(|number| turn(number, 3000)), 10_000);
    assert_eq!(prompts(&script).len(), 20);
    let lengths: Vec<_> = calls(&script).iter().map(|(_, _, output)| output.len()).collect();
    assert!(lengths[0] < 400 && lengths[19] == 3000, "{lengths:?}");
    assert!(script.left_out[0].ends_with("were shortened to fit."));
}

#[test]
fn the_oldest_turns_go_but_the_first_prompt_stays() {
    let script = script((0..5000).flat_map(|number| turn(number, 300)), 10_000);
    let prompts = prompts(&script);
    let dropped = 5000 - prompts.len();
    let kept = [0].into_iter().chain(dropped + 1..5000).map(|number| format!("prompt {number}"));
    assert_eq!(prompts, kept.collect::<Vec<_>>());
    assert!(prompts.len() > 40);
    assert_eq!(script.left_out[0], format!("{dropped} early turns were left out to fit."));
    assert!(matches!(&script.steps[1].1, Step::Assistant(gap) if gap.contains("left out here")));
}

#[test]
fn a_summary_is_used_only_when_room_requires_it() {
    let items = || {
        let turns = |numbers: std::ops::Range<_>| numbers.flat_map(|number| turn(number, 300));
        turns(0..100).chain([Content::new(Kind::Compaction, "the gist")]).chain(turns(100..102))
    };
    let (roomy, tight) = (script(items(), 100_000), script(items(), 5000));
    assert_eq!(prompts(&roomy).len(), 102);
    assert!(!format!("{roomy:?}").contains("the gist"));
    assert_eq!(prompts(&tight), ["prompt 0", "prompt 99", "prompt 100", "prompt 101"]);
    assert!(matches!(&tight.steps[1].1, Step::Assistant(gap) if gap.ends_with("the gist")));
}

#[test]
fn one_huge_turn_keeps_its_prompt_and_its_end() {
    let calls = (0..1000).map(|number| call(&number.to_string(), &format!("step {number}")));
    let huge = Content::new(Kind::User, "é😀".repeat(50_000));
    let script = script(turn(0, 10).into_iter().chain([huge]).chain(calls), 4000);
    assert!(matches!(prompts(&script)[..], ["prompt 0", huge] if huge.starts_with("é😀")));
    assert!(format!("{script:?}").contains("step 999"));
}

#[test]
fn s3_times_never_fall_nor_lie_ahead() {
    let times = [
        None,
        Some("2020-01-02T00:00:00Z"),
        Some("2019-01-01T00:00:00Z"),
        Some("2999-01-01T00:00:00Z"),
    ];
    let items = times.into_iter().map(|at| Item {
        at: at.map(|at| at.parse().unwrap()),
        ..item(Content::new(Kind::Assistant, "hello"))
    });
    let steps = Script::new(Harness::Pi, "", items, 10_000).steps;
    assert!(matches!(steps[0].1, Step::User(_)));
    assert_eq!(steps[0].0.to_string(), "2020-01-02T00:00:00Z");
    assert!(steps.is_sorted_by_key(|(at, _)| *at) && steps[4].0 <= Timestamp::now());
}
