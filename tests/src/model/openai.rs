//! The OpenAI Responses API, as far as Codex uses it.

use axum::http::StatusCode;
use axum::response::Response;
use serde_json::{Value, json};

use super::script::{Pace, Reply};
use super::stream::{Outlet, failure, scripted_failure};
use super::{array, new_id};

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

/// Spells out a reply as a streamed response.
pub fn respond(request: &Value, reply: Reply, outlet: Outlet) -> Response {
    let mut response =
        json!({ "id": new_id("resp"), "model": request["model"], "status": "in_progress" });
    let mut events = vec![json!({ "type": "response.created", "response": response })];
    let (items, pace) = match reply {
        Reply::Failure { status } => return scripted_failure(status),
        Reply::BadDirective => return failure(StatusCode::BAD_REQUEST, "bad directive"),
        Reply::ContextFull => {
            let message = "Your input exceeds the context window of this model.";
            response["status"] = "failed".into();
            response["error"] = json!({ "code": "context_length_exceeded", "message": message });
            events.push(json!({ "type": "response.failed", "response": response }));
            return outlet.stream(events, Pace::AtOnce);
        }
        Reply::Text { reasoning: thought, pieces, pace } => {
            let thought = (!thought.is_empty()).then(|| reasoning(&thought));
            (thought.into_iter().chain([message(&pieces)]).collect(), pace)
        }
        Reply::Calls { text, calls } => {
            let calls = calls.into_iter().map(|(name, input)| call(&name, input));
            ([message(&[text])].into_iter().chain(calls).collect(), Pace::AtOnce)
        }
        Reply::Tool { name, input } => (vec![call(&name, input)], Pace::AtOnce),
    };
    for (index, (opening, item)) in items.iter().enumerate() {
        let done = json!({ "type": "response.output_item.done", "item": item });
        for mut event in opening.iter().cloned().chain([done]) {
            event["output_index"] = index.into();
            events.push(event);
        }
    }
    response["status"] = "completed".into();
    response["output"] = items.into_iter().map(|(_, item)| item).collect();
    response["usage"] = json!({ "input_tokens": 100, "output_tokens": 10, "total_tokens": 110 });
    events.push(json!({ "type": "response.completed", "response": response }));
    outlet.stream(events, pace)
}

/// The events that open an item, and the finished item.
type Item = (Vec<Value>, Value);

fn reasoning(pieces: &[String]) -> Item {
    let id = new_id("rs");
    let mut item = json!({ "type": "reasoning", "id": id, "summary": [] });
    let event = |kind: &str| json!({ "type": format!("response.reasoning_summary_{kind}"), "item_id": id, "summary_index": 0 });
    let mut events = vec![added(&item), event("part.added")];
    for piece in pieces {
        let mut delta = event("text.delta");
        delta["delta"] = piece.as_str().into();
        events.push(delta);
    }
    item["summary"] = json!([{ "type": "summary_text", "text": pieces.concat() }]);
    item["encrypted_content"] = new_id("sealed").into();
    (events, item)
}

fn message(pieces: &[String]) -> Item {
    let id = new_id("msg");
    let mut item = json!({ "type": "message", "id": id, "role": "assistant", "content": [] });
    let mut events = vec![added(&item)];
    events.extend(pieces.iter().map(|piece| {
        json!({
            "type": "response.output_text.delta",
            "item_id": id, "content_index": 0, "delta": piece,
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
    json!({ "type": "response.output_item.added", "item": item })
}
