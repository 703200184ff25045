//! The lines of an OpenCode log, which [`super::changes`] describes.

use jiff::Timestamp;
use pan_model::{Content, Kind};

use super::memory::{Key, Shown, message_key};
use super::tools;
use crate::Turn;
use crate::damage::DAMAGED;
use crate::json::Json;
use crate::links::Link;
use crate::reading::{Picture, Reading};
use crate::text::append;

/// Reads one line; `None`, with nothing noted, if it is not exactly one record.
pub fn read(line: &str, out: &mut Reading) -> Option<()> {
    let names = ["type", "subagent", "message", "at", "role", "parts", "show", "data", "rows"];
    let [kind, subagent, id, at, role, parts, show, data, rows] = Json::parse_fields(line, names)?;
    let (show, is_subagent) = (Shown::read(show), subagent.is_true());
    let sender = if is_subagent { Kind::Notice } else { Kind::User };
    note_time(at, out);
    match kind.word() {
        "parts" => {
            let parts = parts.list().into_iter().map(|part| part.fields(["show", "data"]));
            let parts = parts.map(|[show, data]| (Shown::read(show), data));
            match role.word() {
                role @ ("user" | "addition") => {
                    let shown = parts.filter(|(show, _)| show.start).map(|(_, part)| part);
                    prompt(shown, sender, role == "addition", out);
                    out.parsed.node = (role == "user").then(|| message_key(id.word()));
                    // Such a message asks for a compaction, or announces a shell command.
                    out.parsed.leads = role == "user" && out.parsed.items.is_empty();
                }
                role => parts.for_each(|(show, part)| reply(part, show, role, out)),
            }
        }
        "message" => message(data, show, sender, out),
        "removed" => {
            out.parsed.substance = true;
            let keys = rows.list().into_iter().flat_map(|key| Key::from_str_radix(key.word(), 16));
            out.parsed.link = Some(Link::Without(keys.collect()));
            if show.start {
                out.say(Kind::Notice, "Some messages were undone.");
            }
        }
        "session" if !is_subagent => {
            let [title, revert] = data.fields(["title", "revert"]);
            if !is_placeholder(title.word()) {
                out.title(title, false);
            }
            // The database holds it as text.
            let nested = revert.text();
            let undone = Json::parse(&nested).unwrap_or(revert).get("messageID").some_text();
            out.parsed.link = Some(undone.map_or(Link::Redo, |id| Link::Undo(message_key(&id))));
        }
        _ => {}
    }
    out.parsed.substance |= !out.parsed.items.is_empty() || out.parsed.turn.is_some();
    if is_subagent {
        out.parsed.turn = None;
    }
    Some(())
}

/// Whether a part of a prompt is the person's own.
pub fn is_typed(part: Json<'_>) -> bool {
    let [kind, synthetic, ignored] = part.fields(["type", "synthetic", "ignored"]);
    matches!(kind.word(), "text" | "file" | "subtask") && !synthetic.is_true() && !ignored.is_true()
}

/// What is known of a prompt whose parts are not there.
pub fn prompt_in_summary(message: Json<'_>) -> Option<String> {
    let [body, title] = message.get("summary").fields(["body", "title"]);
    body.some_text().or_else(|| title.some_text())
}

fn prompt<'a>(
    parts: impl Iterator<Item = Json<'a>>,
    kind: Kind,
    steering: bool,
    out: &mut Reading,
) {
    let (mut said, mut pictures, mut names) = (String::new(), Vec::new(), Vec::new());
    for part in parts {
        let [of, text, url, name, command, task] =
            part.fields(["type", "text", "url", "filename", "command", "prompt"]);
        match of.word() {
            "text" => append(&mut said, &text.text()),
            "file" => match Picture::from_url(url) {
                Some(picture) => pictures.push(picture),
                None => names.push(name.some_text().unwrap_or_else(|| "File".into())),
            },
            "subtask" => match command.some_text() {
                Some(command) => out.say(Kind::Command, &format!("/{command}")),
                None => append(&mut said, &task.text()),
            },
            _ => out.fail(DAMAGED),
        }
    }
    // A file that was mentioned with `@` is in the text already.
    names.retain(|name| !said.contains(name));
    names.iter().for_each(|name| append(&mut said, &format!("[{name}]")));
    if !said.trim().is_empty() || !pictures.is_empty() {
        out.push_with(Content { steering, ..Content::new(kind, said.trim()) }, &pictures);
    }
}

/// Reads one part of an assistant's message, whose `role` is as the log names it.
pub fn reply(part: Json<'_>, show: Shown, role: &str, out: &mut Reading) {
    if show == Shown::NOTHING {
        return;
    }
    let [kind, text, synthetic, time, tool, call, state] =
        part.fields(["type", "text", "synthetic", "time", "tool", "callID", "state"]);
    let [start, end] = time.or(state.get("time")).fields(["start", "end"]);
    note_time(if show.start { start } else { end }, out);
    match kind.word() {
        "text" if synthetic.is_true() => {}
        "text" if role == "summary" => out.say(Kind::Compaction, &text.text()),
        "text" => out.say(Kind::Assistant, &text.text()),
        "reasoning" => out.say(Kind::Reasoning, &text.text()),
        "tool" => {
            let is_typed = role == "shell";
            if show.start && is_typed {
                out.say(Kind::Command, &format!("!{}", state.get("input").get("command").text()));
            } else if show.start {
                out.push(tools::call(&tool.text(), call, state));
            }
            if show.end {
                let call = if is_typed { Json::default() } else { call };
                let (result, pictures) = tools::result(tool.word(), call, state);
                out.push_with(result, &pictures);
            }
        }
        "file" => {
            let [url, name] = part.fields(["url", "filename"]);
            let text = format!("Attached {}.", name.some_text().as_deref().unwrap_or("a file"));
            out.push_with(Content::new(Kind::Notice, text), Picture::from_url(url).as_slice());
        }
        "retry" => failure(part.get("error"), out),
        _ => out.fail(DAMAGED),
    }
}

fn message(message: Json<'_>, show: Shown, sender: Kind, out: &mut Reading) {
    if show.start {
        match prompt_in_summary(message) {
            Some(prompt) => out.say(sender, &prompt),
            None => out.fail(DAMAGED),
        }
    }
    if show.end {
        let [time, error] = message.fields(["time", "error"]);
        note_time(time.get("completed"), out);
        if error.exists() {
            failure(error, out);
        }
        out.parsed.turn = Some(Turn::End);
    }
}

fn failure(error: Json<'_>, out: &mut Reading) {
    let [name, data] = error.fields(["name", "data"]);
    match name.word() {
        "MessageAbortedError" => out.say(Kind::Notice, "Interrupted."),
        "MessageOutputLengthError" => out.fail("The reply reached the model's output limit."),
        _ => out.fail(&data.get("message").or(name).or(error).text()),
    }
}

/// Whether this is the title that a session has until the model makes one up.
fn is_placeholder(title: &str) -> bool {
    title.strip_prefix("New session - ").is_some_and(|time| time.parse::<Timestamp>().is_ok())
}

fn note_time(milliseconds: Json<'_>, out: &mut Reading) {
    let time = milliseconds.number().filter(|time| *time > 0);
    out.parsed.at = time.and_then(|time| Timestamp::from_millisecond(time).ok()).or(out.parsed.at);
}
