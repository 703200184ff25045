//! What Claude Code's records show.

use pan_agents::{Parsed, Title, Turn, image, subagent};
use pan_model::Harness::ClaudeCode;
use pan_model::Kind::{Assistant, Command, Compaction, Notice, Reasoning, Result, User};
use pan_model::{Content, Format};
use serde_json::{Value, json};

use crate::support::shown;

fn parse(record: &Value) -> Parsed {
    pan_agents::parse(ClaudeCode, record.to_string().as_bytes())
}

fn user(content: impl Into<Value>) -> Value {
    json!({"type": "user", "uuid": "u", "timestamp": "2026-03-04T05:06:07Z", "message": {"content": content.into()}})
}

fn flagged(mut record: Value, flag: &str) -> Value {
    record[flag] = true.into();
    record
}

fn assistant(stop: &str, block: &Value) -> Value {
    json!({"type": "assistant", "uuid": "a", "message": {"stop_reason": stop, "content": [block]}})
}

fn call(name: &str, input: &Value) -> Content {
    let block = json!({"type": "tool_use", "id": "c1", "name": name, "input": input});
    parse(&assistant("tool_use", &block)).items.remove(0)
}

#[test]
fn a_prompt_is_only_what_the_person_typed() {
    let parsed = parse(&user(json!([
        {"type": "text", "text": "<ide_opened_file>a.rs</ide_opened_file>"},
        {"type": "text", "text": "fix it\n<system-reminder>be brief</system-reminder>"},
    ])));
    assert_eq!(shown(&parsed), [(User, "fix it")]);
    assert_eq!(parsed.at.unwrap().to_string(), "2026-03-04T05:06:07Z");
}

#[test]
fn other_messages_in_the_users_role_are_no_prompts() {
    for (record, expected) in [
        (
            user(
                "<command-message>x</command-message><command-name>/x</command-name><command-args>a b</command-args>",
            ),
            Some((Command, "/x a b")),
        ),
        (user("<bash-input>ls</bash-input>"), Some((Command, "!ls"))),
        (user("<bash-stdout>a</bash-stdout><bash-stderr>b</bash-stderr>"), Some((Result, "a\nb"))),
        (
            user("<local-command-stdout>\x1b[2mok\x1b[22m</local-command-stdout>"),
            Some((Result, "ok")),
        ),
        (
            user("<task-notification><summary>Built</summary></task-notification>"),
            Some((Notice, "Built")),
        ),
        (user("[Request interrupted by user]"), Some((Notice, "Interrupted."))),
        (flagged(user("so far"), "isCompactSummary"), Some((Compaction, "so far"))),
        (flagged(user("your task"), "isSidechain"), Some((Notice, "your task"))),
        (flagged(user("a skill"), "isMeta"), None),
        (user("<system-reminder>x</system-reminder>"), None),
    ] {
        assert_eq!(shown(&parse(&record)), Vec::from_iter(expected), "{record}");
    }
}

#[test]
fn a_prompt_typed_during_a_turn_steers() {
    let attachment =
        json!({"type": "queued_command", "commandMode": "prompt", "prompt": "also this"});
    let parsed = parse(&json!({"type": "attachment", "uuid": "u", "attachment": attachment}));
    assert_eq!(shown(&parsed), [(User, "also this")]);
    assert!(parsed.items[0].steering);
}

#[test]
fn a_turn_ends_with_the_last_text_and_not_with_the_thought_before_it() {
    let thought = parse(&assistant("end_turn", &json!({"type": "thinking", "thinking": "hm"})));
    assert_eq!((shown(&thought), thought.turn), (vec![(Reasoning, "hm")], None));
    let text = json!({"type": "text", "text": "done"});
    let last = parse(&assistant("end_turn", &text));
    assert_eq!((shown(&last), last.turn), (vec![(Assistant, "done")], Some(Turn::End)));
    assert_eq!(parse(&assistant("tool_use", &text)).turn, None);
    let error = parse(&flagged(assistant("", &text), "isApiErrorMessage"));
    assert!(error.items[0].failed && error.turn == Some(Turn::End));
    let enqueue =
        parse(&json!({"type": "queue-operation", "operation": "enqueue", "content": "hi"}));
    assert_eq!((enqueue.turn, enqueue.items.len()), (Some(Turn::Opening), 0));
}

#[test]
fn opening_and_closing_have_no_substance() {
    for record in [
        json!({"type": "cost-state"}),
        json!({"type": "last-prompt", "leafUuid": "u"}),
        json!({"type": "attachment", "uuid": "u", "attachment": {"type": "hook_success", "hookEvent": "SessionStart"}}),
    ] {
        assert_eq!(Parsed { node: None, ..parse(&record) }, Parsed::default(), "{record}");
    }
    assert!(parse(&json!({"type": "last-prompt", "explicit": true})).substance);
    assert!(parse(&flagged(user("hidden"), "isMeta")).substance);
}

#[test]
fn only_a_custom_title_is_chosen() {
    let title = |chosen| Some(Title { text: "Login".into(), chosen });
    assert_eq!(parse(&json!({"type": "custom-title", "customTitle": "Login"})).title, title(true));
    assert_eq!(parse(&json!({"type": "ai-title", "aiTitle": "Login"})).title, title(false));
    assert_eq!(parse(&json!({"type": "summary", "summary": "Login"})).title, title(false));
}

#[test]
fn a_call_has_a_line_and_what_that_leaves_out() {
    let todos =
        json!([{"content": "a", "status": "completed"}, {"content": "b", "status": "pending"}]);
    for (name, input, text, detail) in [
        ("Bash", json!({"command": "ls", "description": "List"}), "ls", None),
        ("Bash", json!({"command": "cd a\nls"}), "cd a …", Some(("cd a\nls", Format::Text))),
        ("Grep", json!({"pattern": "fn", "path": "src"}), "fn in src", None),
        (
            "Edit",
            json!({"file_path": "f", "old_string": "a", "new_string": "b"}),
            "f",
            Some(("-a\n+b\n", Format::Diff)),
        ),
        (
            "ExitPlanMode",
            json!({"plan": "# Plan\n1. a"}),
            "Plan",
            Some(("# Plan\n1. a", Format::Markdown)),
        ),
        (
            "TodoWrite",
            json!({"todos": todos}),
            "1 of 2 done",
            Some(("- [x] a\n- [ ] b\n", Format::Markdown)),
        ),
        (
            "mcp__db__ask",
            json!({"limit": 2, "sql": "select"}),
            "select",
            Some(("limit: 2\nsql: select", Format::Text)),
        ),
    ] {
        let item = call(name, &input);
        assert_eq!((item.name.as_deref(), &*item.text), (Some(name), text));
        assert_eq!(item.detail.as_deref().zip(item.format), detail);
    }
}

#[test]
fn t10_each_result_names_its_own_call() {
    let parsed = parse(&user(json!([
        {"type": "tool_result", "tool_use_id": "c2", "content": [{"type": "text", "text": "fine"}]},
        {"type": "tool_result", "tool_use_id": "c1", "is_error": true, "content": "<tool_use_error>no</tool_use_error>"},
    ])));
    assert_eq!(shown(&parsed), [(Result, "fine"), (Result, "no")]);
    assert_eq!(parsed.items[1].call, call("Read", &json!({})).call);
    assert!(!parsed.items[0].failed && parsed.items[1].failed);
}

#[test]
fn a_background_tasks_output_is_shown_without_its_framing() {
    let framed = "<retrieval_status>success</retrieval_status>\n<output>\nbuilt\n</output>";
    let parsed =
        parse(&user(json!([{"type": "tool_result", "tool_use_id": "c1", "content": framed}])));
    assert_eq!(shown(&parsed), [(Result, "built")]);
}

#[test]
fn a_result_names_the_subagent_as_its_file_does() {
    let mut record =
        user(json!([{"type": "tool_result", "tool_use_id": "c1", "content": "found"}]));
    record["toolUseResult"] = json!({"agentId": "a1"});
    assert_eq!(parse(&record).items[0].subagent.as_deref(), Some("a1"));
    assert_eq!(subagent(ClaudeCode, "subagents/agent-a1.jsonl").as_deref(), Some("a1"));
    assert_eq!(subagent(ClaudeCode, "subagents/agent-a1.meta.json"), None);
}

#[test]
fn only_raster_images_are_counted_and_loaded() {
    let block = |kind, data| json!({"type": "image", "source": {"media_type": kind, "data": data}});
    let record = user(json!([
        block("image/svg+xml", "AAAA"),
        block("image/png", "BBBB"),
        block("image/gif", "\"><")
    ]));
    assert_eq!(parse(&record).items[0].images, 2);
    let load = |part, index| image(ClaudeCode, record.to_string().as_bytes(), part, index);
    assert_eq!(
        load(0, 0).map(|image| (image.media_type, image.base64)),
        Some(("image/png", "BBBB".into()))
    );
    assert_eq!([load(0, 1), load(0, 2), load(1, 0)], [None, None, None]);
}
