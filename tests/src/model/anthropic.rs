//! The Anthropic Messages API, as far as the agents use it.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::script::{Pace, Reply};
use super::stream::{Outlet, failure, scripted_failure};
use super::{array, new_id};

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
        .find(|text| !text.is_empty() && !text.starts_with("[Image: source:"))
}

/// Spells out a reply as a message.
pub fn respond(request: &Value, reply: Reply, outlet: Outlet) -> Response {
    let refuse = |message| failure(StatusCode::BAD_REQUEST, message);
    let (blocks, stop_reason, pace) = match reply {
        Reply::Failure { status } => return scripted_failure(status),
        Reply::ContextFull => return refuse("prompt is too long: 300000 tokens > 200000 maximum"),
        Reply::BadDirective => return refuse("bad directive"),
        Reply::Text { reasoning, pieces, pace } => {
            let thought = (!reasoning.is_empty()).then(|| thinking(&reasoning));
            (thought.into_iter().chain([text(&pieces)]).collect(), "end_turn", pace)
        }
        Reply::Calls { text: said, calls } => {
            let calls = calls.into_iter().map(|(name, input)| call(&name, input));
            ([text(&[said])].into_iter().chain(calls).collect(), "tool_use", Pace::AtOnce)
        }
        Reply::Tool { name, input } => (vec![call(&name, input)], "tool_use", Pace::AtOnce),
    };
    let usage = json!({ "input_tokens": 100, "output_tokens": 10 });
    let message = |content: &[Value], stop_reason: Option<&str>| {
        json!({
            "id": new_id("msg"), "type": "message", "role": "assistant", "model": request["model"],
            "content": content, "stop_reason": stop_reason, "stop_sequence": null, "usage": usage,
        })
    };
    if request["stream"] != true {
        let wholes: Vec<_> = blocks.into_iter().map(|block| block.whole).collect();
        return Json(message(&wholes, Some(stop_reason))).into_response();
    }

    let mut events = vec![json!({ "type": "message_start", "message": message(&[], None) })];
    for (index, Block { empty, deltas, .. }) in blocks.into_iter().enumerate() {
        events
            .push(json!({ "type": "content_block_start", "index": index, "content_block": empty }));
        for delta in deltas {
            events.push(json!({ "type": "content_block_delta", "index": index, "delta": delta }));
        }
        events.push(json!({ "type": "content_block_stop", "index": index }));
    }
    let stop = json!({ "stop_reason": stop_reason, "stop_sequence": null });
    events.extend([
        json!({ "type": "message_delta", "delta": stop, "usage": usage }),
        json!({ "type": "message_stop" }),
    ]);
    outlet.stream(events, pace)
}

struct Block {
    empty: Value,
    deltas: Vec<Value>,
    whole: Value,
}

fn text(pieces: &[String]) -> Block {
    Block {
        empty: json!({ "type": "text", "text": "" }),
        deltas: pieces.iter().map(|piece| json!({ "type": "text_delta", "text": piece })).collect(),
        whole: json!({ "type": "text", "text": pieces.concat() }),
    }
}

fn thinking(pieces: &[String]) -> Block {
    let signature = new_id("sig");
    let deltas = pieces.iter().map(|piece| json!({ "type": "thinking_delta", "thinking": piece }));
    Block {
        empty: json!({ "type": "thinking", "thinking": "", "signature": "" }),
        deltas: deltas
            .chain([json!({ "type": "signature_delta", "signature": signature })])
            .collect(),
        whole: json!({ "type": "thinking", "thinking": pieces.concat(), "signature": signature }),
    }
}

fn call(name: &str, input: Value) -> Block {
    let id = new_id("toolu");
    Block {
        empty: json!({ "type": "tool_use", "id": id, "name": name, "input": {} }),
        deltas: vec![json!({ "type": "input_json_delta", "partial_json": input.to_string() })],
        whole: json!({ "type": "tool_use", "id": id, "name": name, "input": input }),
    }
}

/// Claude Code wraps the context that it adds to a prompt in these tags.
fn without_reminders(text: &str) -> String {
    let mut parts = text.split("<system-reminder>");
    let before = parts.next().unwrap_or_default();
    let after = parts.filter_map(|part| Some(part.split_once("</system-reminder>")?.1));
    [before].into_iter().chain(after).collect::<String>().trim().to_owned()
}
