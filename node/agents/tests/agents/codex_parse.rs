//! What Codex's records show.

use pan_agents::{Parsed, Turn, image};
use pan_model::Harness::Codex;
use pan_model::Kind::{
    self, Assistant, Command, Compaction, Notice, Reasoning, Result, Tool, User,
};
use serde_json::{Value, json};

use crate::support::{codex_line, shown};

const PNG: &str = "data:image/png;base64,AAAA";

fn parse(kind: &str, payload: &Value) -> Parsed {
    pan_agents::parse(Codex, codex_line(1, kind, payload).as_bytes())
}

fn item(item: &Value) -> (&'static str, Value) {
    ("event_msg", json!({"type": "item_completed", "item": item}))
}

fn message(role: &str, text: &str) -> (&'static str, Value) {
    (
        "response_item",
        json!({"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}),
    )
}

fn output(output: &str) -> (&'static str, Value) {
    (
        "response_item",
        json!({"type": "function_call_output", "call_id": "call_1", "output": output}),
    )
}

fn assert_shows(ordinals: bool, records: &[(&str, Value)], expected: &[(Kind, &str)]) {
    let mut whole = Parsed::default();
    for (kind, payload) in records {
        let legacy = || json!({"type": kind, "payload": payload}).to_string();
        let line = if ordinals { codex_line(1, kind, payload) } else { legacy() };
        whole.items.extend(pan_agents::parse(Codex, line.as_bytes()).items);
    }
    assert_eq!(shown(&whole), expected);
}

#[test]
fn a_turn_shows_once_in_either_kind_of_rollout() {
    let thought = ("response_item", json!({"type": "reasoning", "summary": [{"text": "hm"}]}));
    let call = json!({"type": "function_call", "name": "exec_command", "call_id": "call_1", "arguments": r#"{"cmd":"ls"}"#});
    let printed =
        output("Chunk ID: 1\nWall time: 0 seconds\nProcess exited with code 0\nOutput:\na\n");
    let expected =
        [(User, "hi"), (Reasoning, "hm"), (Tool, "ls"), (Result, "a"), (Assistant, "yo")];
    let legacy = [
        message("user", "<environment_context></environment_context>"),
        message("user", "hi"),
        ("event_msg", json!({"type": "user_message", "message": "hi"})),
        ("event_msg", json!({"type": "agent_reasoning", "text": "hm"})),
        thought.clone(),
        ("response_item", call.clone()),
        (
            "event_msg",
            json!({"type": "exec_command_end", "call_id": "call_1", "aggregated_output": "a\n"}),
        ),
        printed.clone(),
        ("event_msg", json!({"type": "agent_message", "message": "yo"})),
        message("assistant", "yo"),
    ];
    assert_shows(false, &legacy, &expected);
    let current = [
        message("user", "hi"),
        item(&json!({"type": "UserMessage", "content": [{"type": "text", "text": "hi"}]})),
        item(&json!({"type": "Reasoning", "summary_text": ["hm"]})),
        thought,
        ("response_item", call),
        item(&json!({"type": "CommandExecution", "id": "call_1", "command": ["sh", "-lc", "ls"]})),
        printed,
        item(&json!({"type": "AgentMessage", "content": [{"type": "Text", "text": "yo"}]})),
        message("assistant", "yo"),
    ];
    assert_shows(true, &current, &expected);
}

#[test]
fn a_script_shows_as_its_calls_where_they_are_recorded() {
    let script =
        ("response_item", json!({"type": "custom_tool_call", "name": "exec", "input": "run()"}));
    let inner = item(
        &json!({"type": "CommandExecution", "id": "exec-1", "command": ["sh", "-lc", "ls"], "aggregated_output": "a"}),
    );
    let done = output("Script completed\nWall time 0 seconds\nOutput:\na");
    assert_shows(true, &[script.clone(), inner, done.clone()], &[(Tool, "ls"), (Result, "a")]);
    assert_shows(false, &[script, done], &[(Tool, "run()"), (Result, "a")]);
    assert_shows(true, &[output("Script failed\nOutput:\nbad")], &[(Notice, "bad")]);
}

#[test]
fn a_shell_command_of_the_persons_shows_once() {
    let wrapped = "<user_shell_command>\n<command>\nls\n</command>\n<result>\nExit code: 0\nOutput:\na\n</result>\n</user_shell_command>";
    let run = item(
        &json!({"type": "CommandExecution", "id": "1", "source": "user_shell", "command": ["ls"]}),
    );
    assert_shows(true, &[run, message("user", wrapped)], &[(Command, "!ls"), (Result, "a")]);
}

#[test]
fn a_prompt_loses_the_list_of_mentioned_files() {
    let text = "\n# Files mentioned by the user:\n\n## a: /a\n\n## My request for Codex:\nlook\n";
    assert_shows(
        false,
        &[("event_msg", json!({"type": "user_message", "message": text}))],
        &[(User, "look")],
    );
}

#[test]
fn a_patch_is_a_diff_under_its_paths() {
    let patch =
        "*** Begin Patch\n*** Update File: a\n@@\n-x\n+y\n*** Add File: b\n+z\n*** End Patch";
    let parsed = parse(
        "response_item",
        &json!({"type": "custom_tool_call", "name": "apply_patch", "input": patch}),
    );
    assert_eq!(shown(&parsed), [(Tool, "a, b")]);
    assert_eq!(parsed.items[0].detail.as_deref(), Some("@@ Update a\n@@\n-x\n+y\n@@ Add b\n+z\n"));
}

#[test]
fn a_result_loses_its_framing_and_says_if_it_failed() {
    for (written, text, failed) in [
        ("Chunk ID: 1\nProcess exited with code 2\nOutput:\nno\n", "no", true),
        ("Exit code: 0\nOutput:\nExit code: 1\n", "Exit code: 1", false),
        (r#"{"output":"no","metadata":{"exit_code":1}}"#, "no", true),
        (r#"{"status":"idle"}"#, "status: idle", false),
        ("apply_patch verification failed: x", "apply_patch verification failed: x", true),
    ] {
        let (kind, payload) = output(written);
        let result = parse(kind, &payload).items.remove(0);
        assert_eq!(
            (&*result.text, result.failed, result.call.as_deref()),
            (text, failed, Some("call_1"))
        );
    }
}

#[test]
fn either_kind_of_subagent_is_named_by_one_result() {
    let started = item(
        &json!({"type": "SubAgentActivity", "id": "call_1", "kind": "started", "agent_thread_id": "t"}),
    );
    for records in
        [vec![output(r#"{"agent_id":"t"}"#)], vec![started, output(r#"{"task_name":"/root/x"}"#)]]
    {
        let items = records.iter().flat_map(|(kind, payload)| parse(kind, payload).items);
        let named: Vec<_> = items.map(|item| (item.call, item.subagent)).collect();
        assert_eq!(named, [(Some("call_1".into()), Some("t".into()))]);
    }
}

#[test]
fn turns_open_and_end_and_settings_have_no_substance() {
    let event = |payload| parse("event_msg", &payload);
    assert_eq!(event(json!({"type": "task_started"})).turn, Some(Turn::Opening));
    assert_eq!(event(json!({"type": "turn_aborted"})).turn, Some(Turn::End));
    let failure = event(json!({"type": "task_complete", "error": {"message": "busy"}}));
    assert_eq!((shown(&failure), failure.turn), (vec![(Notice, "busy")], Some(Turn::End)));
    assert!(failure.substance && !event(json!({"type": "thread_settings_applied"})).substance);
}

#[test]
fn z5_an_image_shows_where_it_was_sent_and_not_in_compactions() {
    let content = json!([{"text": "<image name=[Image #1] path=\"/a.png\">"}, {"image_url": PNG}]);
    let attached = json!({"type": "message", "role": "user", "content": content});
    let line = codex_line(1, "response_item", &attached);
    assert_eq!(image(Codex, line.as_bytes(), 0, 0).unwrap().base64, "AAAA");
    let inline = json!({"type": "user_message", "message": "see", "images": [PNG, "https://example.com/a.png"]});
    assert_eq!(parse("event_msg", &inline).items[0].images, 1);
    let compacted =
        parse("compacted", &json!({"message": "so far", "replacement_history": [attached]}));
    assert_eq!((shown(&compacted), compacted.items[0].images), (vec![(Compaction, "so far")], 0));
}
