//! What Pi's entries mean.

use pan_agents::{Parsed, Turn, image, parse};
use pan_model::Harness::Pi;
use pan_model::{Format, Kind};
use serde_json::{Value, json};

use crate::support::shown;

fn entry(entry: &Value) -> Parsed {
    parse(Pi, entry.to_string().as_bytes())
}

fn message(message: Value) -> Parsed {
    entry(&json!({"type": "message", "timestamp": "2026-03-04T05:06:07.000Z", "message": message}))
}

#[test]
fn a_prompt_is_what_was_typed() {
    let skill = "<skill name=\"bake\" location=\"/s/SKILL.md\">\nKnead.\n</skill>\n\nbread";
    for (content, typed) in
        [(json!("hi"), "hi"), (json!([{"type": "text", "text": skill}]), "/skill:bake bread")]
    {
        let parsed = message(json!({"role": "user", "content": content}));
        assert_eq!(shown(&parsed), [(Kind::User, typed)]);
        assert!(parsed.substance && parsed.at.is_some() && parsed.turn.is_none());
    }
}

#[test]
fn images_load_on_demand() {
    let content = json!([{"type": "image", "mimeType": "image/png", "data": "QUJD"}]);
    let line =
        json!({"type": "message", "message": {"role": "user", "content": content}}).to_string();
    assert_eq!(parse(Pi, line.as_bytes()).items[0].images, 1);
    assert_eq!(image(Pi, line.as_bytes(), 0, 0).unwrap().base64, "QUJD");
}

#[test]
fn a_turn_ends_unless_a_tool_is_called() {
    let reply = |stop| {
        let content =
            json!([{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "so"}]);
        message(
            json!({"role": "assistant", "content": content, "stopReason": stop, "errorMessage": "429"}),
        )
    };
    assert_eq!(shown(&reply("stop")), [(Kind::Reasoning, "hm"), (Kind::Assistant, "so")]);
    assert_eq!(shown(&reply("aborted"))[2], (Kind::Notice, "Interrupted."));
    assert!(reply("error").items[2].failed && reply("error").items[2].text == "429");
    for stop in ["stop", "length", "aborted", "error"] {
        assert_eq!(reply(stop).turn, Some(Turn::End));
    }
    assert_eq!(reply("toolUse").turn, None);
}

#[test]
fn edits_of_both_shapes_are_diffs_and_results_name_their_call() {
    let old = json!({"path": "a.rs", "oldText": "x", "newText": "y"});
    for arguments in [json!({"path": "a.rs", "edits": [old]}), old] {
        let call = json!({"type": "toolCall", "id": "c", "name": "edit", "arguments": arguments});
        let item = &message(json!({"role": "assistant", "content": [call]})).items[0];
        assert_eq!((&*item.text, item.detail.as_deref()), ("a.rs", Some("-x\n+y\n")));
        assert_eq!((item.format, item.call.as_deref()), (Some(Format::Diff), Some("c")));
    }
    let result =
        message(json!({"role": "toolResult", "toolCallId": "c", "content": "no", "isError": true}));
    assert!(result.items[0].failed && result.items[0].call.as_deref() == Some("c"));
}

#[test]
fn commands_summaries_and_messages_from_extensions_show() {
    let command = json!({"role": "bashExecution", "command": "ls", "output": "a\n", "exitCode": 0});
    assert_eq!(shown(&message(command)), [(Kind::Command, "!ls"), (Kind::Result, "a")]);
    assert_eq!(
        shown(&entry(&json!({"type": "compaction", "summary": "gist"}))),
        [(Kind::Compaction, "gist")]
    );
    for display in [true, false] {
        let custom =
            entry(&json!({"type": "custom_message", "content": "psst", "display": display}));
        assert_eq!(custom.items.len(), usize::from(display));
    }
}

#[test]
fn what_opening_or_naming_a_session_writes_has_no_substance() {
    for kind in
        ["thinking_level_change", "model_change", "usage", "label", "custom", "session_info"]
    {
        let parsed = entry(&json!({"type": kind, "name": "Soup"}));
        assert!(!parsed.substance && parsed.items.is_empty());
        assert_eq!(
            parsed.title.is_some_and(|title| title.chosen && title.text == "Soup"),
            kind == "session_info"
        );
    }
}
