//! The Anthropic Messages API, as far as the agents use it.

use std::time::Duration;

use axum::Json;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::script::Reply;
use super::{array, event_stream, failure, new_id};

/// What the user wrote last, unless a tool's result or a reply is newer.
pub fn prompt(request: &Value) -> Option<String> {
    let newest_first = array(&request["messages"]).iter().rev();
    let unanswered = newest_first.take_while(|message| message["role"] != "assistant");
    let blocks = unanswered.filter(|message| message["role"] == "user").flat_map(|message| {
        let content = &message["content"];
        content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice).iter().rev()
    });
    blocks
        .take_while(|block| block["type"] != "tool_result")
        .filter_map(|block| block.as_str().or(block["text"].as_str()))
        .map(without_reminders)
        .find(|text| !text.is_empty())
}

/// Spells out a reply as a message of one block.
pub fn respond(request: &Value, reply: Reply) -> Response {
    let (block, pause) = match reply {
        Reply::Failure { status, message } => return failure(status, &message),
        Reply::Text { pieces, pause } => (text(&pieces), pause),
        Reply::Shell { command } => {
            (call(shell(request), json!({ "command": command })), Duration::ZERO)
        }
        Reply::Tool { name, input } => (call(&name, input), Duration::ZERO),
    };
    let usage = json!({ "input_tokens": 100, "output_tokens": 10 });
    let message = |content: &[Value], stop_reason: Option<&str>| {
        json!({
            "id": new_id("msg"), "type": "message", "role": "assistant", "model": request["model"],
            "content": content, "stop_reason": stop_reason, "stop_sequence": null, "usage": usage,
        })
    };
    if request["stream"] != true {
        return Json(message(&[block.whole], Some(block.stop_reason))).into_response();
    }

    let mut events = vec![
        json!({ "type": "message_start", "message": message(&[], None) }),
        json!({ "type": "content_block_start", "index": 0, "content_block": block.empty }),
    ];
    for delta in block.deltas {
        events.push(json!({ "type": "content_block_delta", "index": 0, "delta": delta }));
    }
    let stop = json!({ "stop_reason": block.stop_reason, "stop_sequence": null });
    events.extend([
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "message_delta", "delta": stop, "usage": usage }),
        json!({ "type": "message_stop" }),
    ]);
    event_stream(events, pause)
}

/// The name that this agent gives its shell tool.
fn shell(request: &Value) -> &'static str {
    if array(&request["tools"]).iter().any(|tool| tool["name"] == "bash") { "bash" } else { "Bash" }
}

struct Block {
    empty: Value,
    deltas: Vec<Value>,
    whole: Value,
    stop_reason: &'static str,
}

fn text(pieces: &[String]) -> Block {
    Block {
        empty: json!({ "type": "text", "text": "" }),
        deltas: pieces.iter().map(|piece| json!({ "type": "text_delta", "text": piece })).collect(),
        whole: json!({ "type": "text", "text": pieces.concat() }),
        stop_reason: "end_turn",
    }
}

fn call(name: &str, input: Value) -> Block {
    let id = new_id("toolu");
    Block {
        empty: json!({ "type": "tool_use", "id": id, "name": name, "input": {} }),
        deltas: vec![json!({ "type": "input_json_delta", "partial_json": input.to_string() })],
        whole: json!({ "type": "tool_use", "id": id, "name": name, "input": input }),
        stop_reason: "tool_use",
    }
}

/// Claude Code wraps the context that it adds to a prompt in these tags.
fn without_reminders(text: &str) -> String {
    let mut parts = text.split("<system-reminder>");
    let before = parts.next().unwrap_or_default();
    let after = parts.filter_map(|part| Some(part.split_once("</system-reminder>")?.1));
    [before].into_iter().chain(after).collect::<String>().trim().to_owned()
}
