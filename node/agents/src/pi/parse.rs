//! The entries of a Pi session, in all three of its formats.

use pan_model::{Content, Format, Kind};

use crate::Turn;
use crate::json::Json;
use crate::links::{Calls, Link, node};
use crate::reading::{Picture, Reading};
use crate::text::append;
use crate::tool::{self, Summary, diff};

/// The tools that pan's extension adds.
pub const QUESTION: &str = "ask_user";
pub const PLAN: &str = "propose_plan";

pub const CALLS: Calls = Calls { block: "toolCall", stop: "stopReason", stopped: "stop" };

/// Reads one entry; `None`, with nothing noted, if `line` is not exactly one.
pub fn read(line: &str, out: &mut Reading) -> Option<()> {
    let names = ["type", "id", "parentId", "timestamp", "message", "summary", "name"];
    let [kind, id, parent, timestamp, inner, summary, name] = Json::parse_fields(line, names)?;
    out.parsed.node = node(id);
    out.parsed.link = (!parent.raw().is_empty()).then(|| Link::After(node(parent)));
    out.at(timestamp);
    match kind.word() {
        "message" => message(inner, out),
        "custom_message" => custom(Json::parse(line).unwrap_or_default(), out),
        "compaction" => out.push(Content::new(Kind::Compaction, summary.text().trim())),
        "branch_summary" => {
            out.say(Kind::Notice, &format!("Went back to an earlier turn.\n{}", summary.text()));
        }
        "session_info" => out.title(name, true),
        "context_edit" => out.parsed.substance = true,
        _ => {}
    }
    out.parsed.substance |= !out.parsed.items.is_empty();
    Some(())
}

fn message(message: Json<'_>, out: &mut Reading) {
    let [role, content, stop, error, call, failed] =
        message.fields(["role", "content", "stopReason", "errorMessage", "toolCallId", "isError"]);
    match role.word() {
        "system" => {}
        "user" => {
            let (text, pictures) = body(content);
            let typed = skill_command(&text).unwrap_or(text);
            out.push_with(Content::new(Kind::User, typed.trim()), &pictures);
        }
        "assistant" => {
            assistant(content, out);
            match stop.word() {
                "aborted" => out.say(Kind::Notice, "Interrupted."),
                "error" => out.fail(&error.some_text().unwrap_or("The model failed.".into())),
                _ => {}
            }
            let calls = out.parsed.items.last().is_some_and(|item| item.kind == Kind::Tool);
            out.parsed.turn = (stop.word() != "toolUse" && !calls).then_some(Turn::End);
            out.parsed.substance = true;
        }
        "toolResult" => {
            let (text, pictures) = body(content);
            out.push_with(tool::result(call, &text, failed.is_true()), &pictures);
        }
        "bashExecution" => {
            let [command, output, code, private] =
                message.fields(["command", "output", "exitCode", "excludeFromContext"]);
            let mark = if private.is_true() { "!!" } else { "!" };
            out.say(Kind::Command, &format!("{mark}{}", command.text()));
            let failed = code.number().is_some_and(|code: i64| code != 0);
            out.push(tool::result(Json::default(), &output.text(), failed));
        }
        _ => custom(message, out),
    }
}

fn assistant(content: Json<'_>, out: &mut Reading) {
    out.say(Kind::Assistant, &content.text());
    for block in content.list() {
        let [kind, text, thinking, redacted, id, name, arguments] =
            block.fields(["type", "text", "thinking", "redacted", "id", "name", "arguments"]);
        match kind.word() {
            "text" => out.say(Kind::Assistant, &text.text()),
            "thinking" if !redacted.is_true() => out.say(Kind::Reasoning, &thinking.text()),
            "toolCall" => out.push(summary(name.word(), arguments).into_call(&name.text(), id)),
            _ => {}
        }
    }
}

/// A message from an extension, which says whether the person is to see it.
fn custom(message: Json<'_>, out: &mut Reading) {
    let [content, display] = message.fields(["content", "display"]);
    if display.is_true() {
        let (text, pictures) = body(content);
        out.push_with(Content::new(Kind::Notice, text.trim()), &pictures);
    }
}

/// Sums up a call of the tool `name`.
pub fn summary(name: &str, input: Json<'_>) -> Summary {
    let [command, code, path, pattern, content, edits] =
        input.fields(["command", "code", "path", "pattern", "content", "edits"]);
    let path = path.text();
    match name {
        "bash" | "powershell" | "codemode" if command.or(code).is_string() => {
            Summary::of(&command.or(code).text())
        }
        "read" | "ls" if !path.is_empty() => Summary::of(&path),
        "grep" | "find" if pattern.is_string() => Summary::search(&pattern.text(), &path),
        "write" if content.is_string() => {
            Summary::with(&path, diff("", &content.text()), Format::Diff)
        }
        "edit" if !path.is_empty() => {
            let edits = if edits.is_list() { edits.list() } else { vec![input] };
            let changes = edits.into_iter().map(|edit| {
                let [old, new] = edit.fields(["oldText", "newText"]);
                diff(&old.text(), &new.text())
            });
            Summary::with(&path, changes.collect::<Vec<_>>().join("@@\n"), Format::Diff)
        }
        QUESTION => Summary::questions(input.get("questions")),
        PLAN => Summary::plan(&input.get("plan").text()),
        _ => Summary::generic(input),
    }
}

/// What was typed, where Pi has put a skill's whole text in its place.
fn skill_command(text: &str) -> Option<String> {
    let (name, rest) = text.strip_prefix("<skill name=\"")?.split_once('"')?;
    let (_, arguments) = rest.split_once("\n</skill>")?;
    Some(format!("/skill:{name} {}", arguments.trim()))
}

/// The text and images of a string or a list of blocks.
pub fn body(content: Json<'_>) -> (String, Vec<Picture<'_>>) {
    let (mut whole, mut pictures) = (content.text().into_owned(), Vec::new());
    for block in content.list() {
        let [text, media_type, data] = block.fields(["text", "mimeType", "data"]);
        append(&mut whole, &text.text());
        pictures.extend(Picture::new(media_type.word(), data));
    }
    (whole, pictures)
}
