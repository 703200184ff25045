//! The server's items as a timeline shows them, by way of the shapes that a rollout gives them.

use pan_model::{Content, Kind};
use serde_json::{Map, Value, json};

use crate::codex::tools;
use crate::drive::Effect;
use crate::json::Json;
use crate::reading::Reading;
use crate::tool::Summary;

/// A tool call, and what it has given so far.
pub struct Call {
    pub tool: Content,
    pub result: Content,
    pub effect: Effect,
    /// The files that it changes.
    pub paths: Vec<String>,
}

/// The call that an item is, if it is one.
pub fn call(item: Json<'_>) -> Option<Call> {
    #[rustfmt::skip]
    let [kind, id, status, source, command, output, changes] =
        item.fields(["type", "id", "status", "source", "command", "aggregatedOutput", "changes"]);
    let ends = |change: Json<'_>| {
        [change.get("path"), change.get("kind").get("move_path")].map(Json::some_text)
    };
    let paths = changes.list().into_iter().flat_map(ends).flatten().collect();
    let mut effect = Effect::Other;
    let (kind, recorded) = match kind.word() {
        "commandExecution" if source.word() != "userShell" => {
            let script = script(&command.text());
            let recorded = json!({"status": status.word(), "command": script, "aggregated_output": output.text()});
            effect = Effect::Script(script);
            ("CommandExecution", recorded.to_string())
        }
        "fileChange" => {
            let changes: Map<_, _> = changes.list().into_iter().map(change).collect();
            if changes.values().any(|change| change["type"] == "delete") {
                effect = Effect::Deletion;
            }
            ("FileChange", json!({"status": status.word(), "changes": changes}).to_string())
        }
        "mcpToolCall" | "dynamicToolCall" => ("McpToolCall", item.raw().to_owned()),
        "imageView" => ("ImageView", item.raw().to_owned()),
        _ => return None,
    };
    let mut reading = Reading::default();
    tools::scripted(kind, id, Json::parse(&recorded)?, &mut reading);
    let [tool, result] = reading.parsed.items.try_into().ok()?;
    Some(Call { tool, result: Content { images: 0, ..result }, effect, paths })
}

/// The whole of a finished reply or thought, unless it is blank.
pub fn said(item: Json<'_>) -> Option<Content> {
    let [kind, text, summary, content] = item.fields(["type", "text", "summary", "content"]);
    let mut reading = Reading::default();
    match kind.word() {
        "agentMessage" => reading.say(Kind::Assistant, &text.text()),
        "reasoning" => {
            let parts = Some(summary.list()).filter(|parts| !parts.is_empty());
            let parts: Vec<_> =
                parts.unwrap_or_else(|| content.list()).into_iter().map(Json::text).collect();
            reading.say(Kind::Reasoning, &parts.join("\n\n"));
        }
        _ => {}
    }
    reading.parsed.items.pop()
}

/// A proposed plan.
pub fn plan(markdown: &str) -> Content {
    Summary::plan(markdown).into_call("plan", Json::default())
}

/// What a command line has a shell run, or else the line itself.
pub fn script(line: &str) -> String {
    match shell_words::split(line).as_deref() {
        Ok([_, flag, script]) if flag == "-lc" || flag == "-c" => script.clone(),
        _ => line.to_owned(),
    }
}

fn change(change: Json<'_>) -> (String, Value) {
    let [path, kind, diff] = change.fields(["path", "kind", "diff"]);
    let (kind, diff) = (kind.get("type").word(), diff.text());
    (path.text().into_owned(), json!({"type": kind, "content": diff, "unified_diff": diff}))
}
