//! What each of Codex's tools is asked to do, and what it gives.

use pan_model::{Content, Format, Kind};

use super::parse::body;
use crate::json::Json;
use crate::reading::Reading;
use crate::text::{append, outline};
use crate::tool::{self, Summary, diff};

/// How the lines begin that Codex puts ahead of a command's output.
const HEADERS: [&str; 6] =
    ["Command: ", "Chunk ID: ", "Exit code: ", "Wall time", "Script ", "Process "];
/// How Codex begins the output of a call that it could not carry out; no field says so.
const FAILURES: [&str; 8] = [
    "apply_patch verification failed",
    "exec_command failed",
    "write_stdin failed",
    "collab spawn failed",
    "failed to ",
    "unsupported call",
    "unsupported custom tool call",
    "aborted",
];

/// Sums up a call of the tool `name`, whose input is an object, a string of JSON or free text.
pub fn summary(name: &str, input: Json<'_>) -> Summary {
    let text = input.text();
    let input = Json::parse(&text).unwrap_or(input);
    if !input.is_object() {
        return if name == "apply_patch" { Summary::patch(&text) } else { Summary::of(&text) };
    }
    match name {
        "exec_command" | "shell" | "shell_command" | "container.exec" => {
            let [short, long] = input.fields(["cmd", "command"]);
            command(short.or(long))
        }
        "write_stdin" => match input.get("chars").some_text() {
            Some(typed) => Summary::of(&format!("Type {typed:?}")),
            None => Summary::of("Wait for more output"),
        },
        "apply_patch" => Summary::patch(&input.get("input").text()),
        "update_plan" => Summary::checklist(input.get("plan"), "step"),
        "request_user_input" => Summary::questions(input.get("questions")),
        "spawn_agent" => {
            let [task, message] = input.fields(["task_name", "message"]);
            Summary::with(&task.or(message).text(), message.text(), Format::Markdown)
        }
        "wait_agent" => Summary::with("Wait for subagents", outline(input), Format::Text),
        _ => Summary::generic(input),
    }
}

/// Sums up a web search's `action`.
pub fn search(action: Json<'_>) -> Summary {
    let [kind, query, queries, url] = action.fields(["type", "query", "queries", "url"]);
    let queries: Vec<_> = queries.list().into_iter().map(Json::text).collect();
    match query.or(url).some_text() {
        Some(text) => Summary::of(&text),
        None if kind.word() == "open_page" => Summary::of("Open a page"),
        None if queries.is_empty() => Summary::of("Search the web"),
        None => Summary::of(&queries.join("\n")),
    }
}

/// The item for a call's output, without Codex's framing; `None` where another record shows it.
pub fn output(call: Json<'_>, text: &str, has_items: bool) -> Option<Content> {
    if let Some(value) = text.starts_with('{').then(|| Json::parse(text)).flatten() {
        let [output, metadata, agent, task] =
            value.fields(["output", "metadata", "agent_id", "task_name"]);
        if output.is_string() && metadata.exists() {
            let failed = metadata.get("exit_code").number().is_some_and(|code: i64| code != 0);
            return Some(tool::result(call, &output.text(), failed));
        }
        let item =
            Content { subagent: agent.some_text(), ..tool::result(call, &outline(value), false) };
        // The record of the subagent's start stands for this one, and names its thread.
        return (!task.word().starts_with("/root/")).then_some(item);
    }
    let framed = HEADERS.iter().any(|header| text.starts_with(header));
    let Some((head, output)) = framed.then(|| text.split_once("\nOutput:\n")).flatten() else {
        let failed = FAILURES.iter().any(|failure| text.starts_with(failure));
        return Some(tool::result(call, text, failed));
    };
    let failed = head.starts_with("Script failed")
        || head.lines().any(|line| {
            let code =
                line.strip_prefix("Process exited with code ").or(line.strip_prefix("Exit code: "));
            code.is_some_and(|code| code != "0")
        });
    if has_items && head.starts_with("Script ") {
        return failed.then(|| Content { failed, ..Content::new(Kind::Notice, output.trim()) });
    }
    Some(tool::result(call, output, failed))
}

/// Reads the item for a call that a script made, which holds both the call and its result.
pub fn scripted(kind: &str, id: Json<'_>, item: Json<'_>, out: &mut Reading) {
    #[rustfmt::skip]
    let [status, argv, printed, changes, stdout, stderr, tool, arguments, result, error, action, path] =
        item.fields([
            "status", "command", "aggregated_output", "changes", "stdout", "stderr",
            "tool", "arguments", "result", "error", "action", "path",
        ]);
    let (name, summary, output) = match kind {
        "CommandExecution" => ("exec_command", command(argv), printed),
        "FileChange" => ("apply_patch", file_changes(changes), stdout),
        "McpToolCall" | "DynamicToolCall" => (
            tool.word(),
            Summary::generic(arguments),
            result.get("content").or(error.get("message")),
        ),
        "WebSearch" | "Extension" if action.exists() => {
            ("web_search", search(action), Json::default())
        }
        "ImageView" => ("view_image", Summary::of(&path.text()), Json::default()),
        _ => return,
    };
    let (mut text, pictures) = body(output);
    if !printed.exists() {
        append(&mut text, &stderr.text());
    }
    out.push(summary.into_call(name, id));
    out.push_with(
        tool::result(id, &text, matches!(status.word(), "failed" | "declined")),
        &pictures,
    );
}

/// A command line, or a list of arguments that may only wrap one in a shell.
fn command(command: Json<'_>) -> Summary {
    let arguments: Vec<_> = command.list().into_iter().map(Json::text).collect();
    match arguments.as_slice() {
        [] => Summary::of(&command.text()),
        [_, flag, script] if flag == "-lc" || flag == "-c" => Summary::of(script),
        arguments => Summary::of(&arguments.join(" ")),
    }
}

fn file_changes(files: Json<'_>) -> Summary {
    let (mut paths, mut changes) = (Vec::new(), String::new());
    for (path, change) in files.entries() {
        let [kind, content, unified] = change.fields(["type", "content", "unified_diff"]);
        let (verb, lines) = match kind.word() {
            "add" => ("Add", diff("", &content.text())),
            "delete" => ("Delete", diff(&content.text(), "")),
            _ => ("Update", unified.text().into_owned()),
        };
        append(&mut changes, &format!("@@ {verb} {}\n{lines}", path.text()));
        paths.push(path.text());
    }
    Summary::with(&paths.join(", "), changes, Format::Diff)
}
