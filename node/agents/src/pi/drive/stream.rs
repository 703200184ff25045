//! Drafts and usage, from Pi's events.

use pan_model::api::Usage;
use pan_model::{Content, Kind};

use crate::drive::Report;
use crate::drive::blocks::{self, Blocks};
use crate::json::Json;
use crate::pi::parse;
use crate::text::trimmed;
use crate::tool;

/// Reads a change to the reply that is being written.
pub fn update(blocks: &mut Blocks, event: Json<'_>) -> Option<Report> {
    let [kind, delta, whole, call] = event.fields(["type", "delta", "content", "toolCall"]);
    let (block, stage) = kind.word().split_once('_')?;
    let kind = match block {
        "text" => Kind::Assistant,
        "thinking" => Kind::Reasoning,
        _ => Kind::Tool,
    };
    match (kind, stage) {
        (Kind::Tool, "end") => {
            let [id, name, input] = call.fields(["id", "name", "arguments"]);
            let content = parse::summary(name.word(), input).into_call(&name.text(), id);
            Some(Report::Draft { key: format!("call {}", id.word()), content })
        }
        (Kind::Tool, _) => None,
        (_, "delta") => blocks.add(kind, &delta.text()),
        (_, "end") => {
            let whole = whole.text();
            let text = trimmed(&whole);
            (!text.is_empty()).then(|| blocks.finish(Content::new(kind, text)))
        }
        _ => {
            blocks.begin();
            None
        }
    }
}

/// Reads a tool's output so far, or the whole of it. A call that another tool made has no item.
pub fn output(event: Json<'_>) -> Option<Report> {
    let [id, parent, partial, whole, failed] =
        event.fields(["toolCallId", "parentToolCallId", "partialResult", "result", "isError"]);
    let (text, _) = parse::body(partial.or(whole).get("content"));
    (!parent.exists() && !text.is_empty())
        .then(|| blocks::result(tool::result(id, &text, failed.is_true())))
}

/// Adds the usage of one request, and gives the size of its context.
pub fn count(total: &mut Usage, usage: Json<'_>) -> u64 {
    let [input, output, read, written] = usage
        .fields(["input", "output", "cacheRead", "cacheWrite"])
        .map(|count| count.number::<u64>().unwrap_or(0));
    let input = input.saturating_add(read).saturating_add(written);
    total.input = total.input.saturating_add(input);
    total.output = total.output.saturating_add(output);
    // Pi says zero where it has not been told a price.
    if let Some(cost) = usage.get("cost").get("total").number::<f64>().filter(|&cost| cost > 0.0) {
        *total.cost.get_or_insert(0.0) += cost;
    }
    input.saturating_add(output)
}
