//! The OpenAI Responses API, as far as Codex uses it.

use std::time::Duration;

use axum::response::Response;
use serde_json::{Value, json};

use super::script::Reply;
use super::{array, event_stream, failure, new_id};

/// What the user wrote last, unless a tool's result is newer.
pub fn prompt(request: &Value) -> Option<String> {
    let is_result =
        |item: &Value| item["type"].as_str().is_some_and(|kind| kind.ends_with("_output"));
    let newest_first = array(&request["input"]).iter().rev();
    let message =
        newest_first.take_while(|item| !is_result(item)).find(|item| item["role"] == "user")?;
    let content = &message["content"];
    let parts = array(content).iter().filter_map(|part| part["text"].as_str());
    Some(parts.chain(content.as_str()).collect::<Vec<_>>().join("\n"))
}

/// Spells out a reply as a streamed response of one item.
pub fn respond(request: &Value, reply: Reply) -> Response {
    let ((opening, item), pause) = match reply {
        Reply::Failure { status, message } => return failure(status, &message),
        Reply::Text { pieces, pause } => (message(&pieces), pause),
        Reply::Shell { command } => {
            (call("exec_command", json!({ "cmd": command })), Duration::ZERO)
        }
        Reply::Tool { name, input } => (call(&name, input), Duration::ZERO),
    };
    let mut response =
        json!({ "id": new_id("resp"), "model": request["model"], "status": "in_progress" });
    let mut events = vec![json!({ "type": "response.created", "response": response })];
    events.extend(opening);
    events.push(json!({ "type": "response.output_item.done", "output_index": 0, "item": item }));
    response["status"] = "completed".into();
    response["output"] = json!([item]);
    response["usage"] = json!({ "input_tokens": 100, "output_tokens": 10, "total_tokens": 110 });
    events.push(json!({ "type": "response.completed", "response": response }));
    event_stream(events, pause)
}

/// The events that open an item, and the finished item.
type Item = (Vec<Value>, Value);

fn message(pieces: &[String]) -> Item {
    let id = new_id("msg");
    let mut item = json!({ "type": "message", "id": id, "role": "assistant", "content": [] });
    let mut events = vec![added(&item)];
    events.extend(pieces.iter().map(|piece| {
        json!({
            "type": "response.output_text.delta",
            "item_id": id, "output_index": 0, "content_index": 0, "delta": piece,
        })
    }));
    item["content"] =
        json!([{ "type": "output_text", "text": pieces.concat(), "annotations": [] }]);
    (events, item)
}

/// `name` may be `namespace.name`, and a string is the raw input of a free-form tool.
fn call(name: &str, input: Value) -> Item {
    let mut item = match input {
        Value::String(raw) => {
            json!({ "type": "custom_tool_call", "id": new_id("ctc"), "input": raw })
        }
        _ => json!({ "type": "function_call", "id": new_id("fc"), "arguments": input.to_string() }),
    };
    item["call_id"] = new_id("call").into();
    item["name"] = name.into();
    if let Some((namespace, name)) = name.rsplit_once('.') {
        item["namespace"] = namespace.into();
        item["name"] = name.into();
    }
    (vec![added(&item)], item)
}

fn added(item: &Value) -> Value {
    json!({ "type": "response.output_item.added", "output_index": 0, "item": item })
}
