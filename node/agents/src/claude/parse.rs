//! The records of a Claude Code transcript.

use pan_model::{Content, Kind};

use super::tools::summary;
use crate::Turn;
use crate::json::Json;
use crate::links::{Calls, Link, node};
use crate::reading::{Picture, Reading};
use crate::text::{append, tagged, without_elements, without_escapes};
use crate::tool;

/// What Claude Code and its editor plugins wrap around the person's words and tools' output.
const INJECTED: [(&str, &str); 4] = [
    ("<system-reminder>", "</system-reminder>"),
    ("<ide_opened_file>", "</ide_opened_file>"),
    ("<ide_selection>", "</ide_selection>"),
    ("<user-prompt-submit-hook>", "</user-prompt-submit-hook>"),
];

pub const CALLS: Calls = Calls { block: "tool_use", stop: "stop_reason", stopped: "end_turn" };

/// Reads one record; `None`, with nothing noted, if `line` is not exactly one.
pub fn read(line: &str, out: &mut Reading) -> Option<()> {
    #[rustfmt::skip]
    let [kind, uuid, parent, timestamp, message, attachment, outcome, meta, sidechain, compacted, error] =
        Json::parse_fields(line, [
            "type", "uuid", "parentUuid", "timestamp", "message", "attachment", "toolUseResult",
            "isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage",
        ])?;
    // The rarer records are short, so a second pass costs less than more names in the first.
    let record = || Json::parse(line).unwrap_or_default();
    let mut substance = uuid.exists();
    out.at(timestamp);
    match kind.word() {
        "user" => {
            let body = Body::of(message.get("content"));
            for block in &body.results {
                result(*block, outcome, out);
            }
            if body.results.is_empty() && parent.exists() {
                out.parsed.link = Some(Link::TurnAfter(node(parent)));
            }
            if compacted.is_true() {
                out.say(Kind::Compaction, &body.text);
            } else if !meta.is_true() && body.results.is_empty() {
                user(&body, if sidechain.is_true() { Sender::Parent } else { Sender::Person }, out);
            }
        }
        "assistant" => assistant(message, error.is_true(), out),
        "attachment" => substance &= attached(attachment, out),
        "progress" => substance = false,
        "system" => system(record(), out),
        "queue-operation" if record().get("operation").word() == "enqueue" => {
            out.parsed.turn = Some(Turn::Opening);
        }
        "last-prompt" => {
            let [explicit, leaf] = record().fields(["explicit", "leafUuid"]);
            substance = explicit.is_true();
            out.parsed.link = substance.then(|| Link::TurnAfter(node(leaf)));
        }
        "custom-title" => out.title(record().get("customTitle"), true),
        "ai-title" => out.title(record().get("aiTitle"), false),
        "summary" => out.title(record().get("summary"), false),
        _ => {}
    }
    out.parsed.substance |= substance || !out.parsed.items.is_empty();
    // A rewind never ends within a turn, whose parallel calls branch for no such reason.
    let is_within =
        |item: &Content| matches!(item.kind, Kind::Tool | Kind::Reasoning) || item.call.is_some();
    if sidechain.is_true() {
        (out.parsed.turn, out.parsed.link) = (None, None);
    } else if !out.parsed.items.iter().any(is_within) {
        out.parsed.node = node(uuid);
    }
    Some(())
}

/// Where a message in the user's role came from.
#[derive(PartialEq)]
enum Sender {
    Person,
    /// The person, during a turn.
    Steering,
    /// The agent that started this subagent.
    Parent,
}

/// A message's content, which is a string or a list of blocks.
#[derive(Default)]
struct Body<'a> {
    text: String,
    pictures: Vec<Picture<'a>>,
    results: Vec<[Json<'a>; 3]>,
}

impl<'a> Body<'a> {
    fn of(content: Json<'a>) -> Self {
        let mut body = Self::default();
        body.add(content);
        for block in content.list() {
            let [kind, text, source, tool, id, content, error] = block.fields([
                "type",
                "text",
                "source",
                "tool_name",
                "tool_use_id",
                "content",
                "is_error",
            ]);
            match kind.word() {
                "tool_result" => body.results.push([id, content, error]),
                "image" => {
                    let [media_type, data] = source.fields(["media_type", "data"]);
                    body.pictures.extend(Picture::new(media_type.word(), data));
                }
                "document" => append(&mut body.text, "[Document]"),
                _ => body.add(text.or(tool)),
            }
        }
        body
    }

    fn add(&mut self, text: Json<'_>) {
        append(&mut self.text, without_elements(&text.text(), &INJECTED));
    }
}

fn user(body: &Body<'_>, sender: Sender, out: &mut Reading) {
    let text = body.text.trim();
    let opens = |prefix| text.starts_with(prefix);
    if let Some(command) = slash_command(text) {
        out.say(Kind::Command, &command);
    } else if opens("<bash-input>") {
        out.say(Kind::Command, &format!("!{}", tagged(text, "bash-input").unwrap_or_default()));
    } else if opens("<bash-") || opens("<local-command-") {
        let output = command_output(text);
        if !output.is_empty() {
            out.push(tool::result(Json::default(), &output, opens("<local-command-stderr>")));
        }
    } else if opens("<task-notification>") {
        let mut notice = tagged(text, "summary").unwrap_or("A background task ended.").to_owned();
        append(&mut notice, tagged(text, "result").unwrap_or_default());
        out.say(Kind::Notice, &notice);
    } else if opens("[Request interrupted") {
        out.say(Kind::Notice, "Interrupted.");
        out.parsed.turn = Some(Turn::End);
    } else if !text.is_empty() || !body.pictures.is_empty() {
        let kind = if sender == Sender::Parent { Kind::Notice } else { Kind::User };
        let steering = sender == Sender::Steering;
        out.push_with(Content { steering, ..Content::new(kind, text) }, &body.pictures);
    }
}

fn slash_command(text: &str) -> Option<String> {
    if !text.starts_with("<command-name>") && !text.starts_with("<command-message>") {
        return None;
    }
    let name = tagged(text, "command-name").or_else(|| tagged(text, "command-message"))?;
    let arguments = tagged(text, "command-args").unwrap_or_default();
    Some(format!("/{} {arguments}", name.trim_start_matches('/')))
}

fn command_output(text: &str) -> String {
    let mut output = String::new();
    for tag in ["bash-stdout", "bash-stderr", "local-command-stdout", "local-command-stderr"] {
        append(&mut output, tagged(text, tag).unwrap_or_default());
    }
    output
}

/// Reads a tool's result, given the structured outcome that its record holds.
pub fn result([id, content, error]: [Json<'_>; 3], outcome: Json<'_>, out: &mut Reading) {
    let body = Body::of(content);
    // Each is the tag that a result opens with, and the one that holds its text.
    let wrappers = [
        ("tool_use_error", "tool_use_error"),
        ("persisted-output", "persisted-output"),
        ("retrieval_status", "output"),
    ];
    let opens = |tag: &str| body.text.strip_prefix('<').is_some_and(|rest| rest.starts_with(tag));
    let wrapper = wrappers.into_iter().find(|(first, _)| opens(first));
    let text = wrapper.and_then(|(_, tag)| tagged(&body.text, tag)).unwrap_or(&body.text);
    let mut item = tool::result(id, text, error.is_true());
    // Most outcomes hold whole files, and a search is far quicker than a parse.
    if memchr::memmem::find(outcome.raw().as_bytes(), b"\"agentId\"").is_some() {
        let [agent, background] = outcome.fields(["agentId", "isAsync"]);
        item.subagent = agent.some_text();
        if background.is_true() {
            item.text = "Started in the background.".into();
        }
    }
    out.push_with(item, &body.pictures);
}

/// Reads a reply, or the error that Claude Code wrote in its place.
pub fn assistant(message: Json<'_>, error: bool, out: &mut Reading) {
    let [content, stop] = message.fields(["content", "stop_reason"]);
    if error {
        out.fail(&Body::of(content).text);
        out.parsed.turn = Some(Turn::End);
        return;
    }
    out.say(Kind::Assistant, &content.text());
    for block in content.list() {
        let [kind, text, thinking, id, name, input] =
            block.fields(["type", "text", "thinking", "id", "name", "input"]);
        match kind.word() {
            // Claude Code writes this itself, to answer a message that needs no reply.
            "text" if text.word() == "No response requested." => {}
            "text" => {
                out.say(Kind::Assistant, &text.text());
                // Each block's line carries the message's stop reason, and the text comes last.
                if matches!(stop.word(), "end_turn" | "stop_sequence" | "refusal") {
                    out.parsed.turn = Some(Turn::End);
                }
            }
            "thinking" => out.say(Kind::Reasoning, &thinking.text()),
            "tool_use" | "server_tool_use" => {
                out.push(summary(name.word(), input).into_call(&name.text(), id));
            }
            _ => {}
        }
    }
}

/// Reads an attachment, and says whether it is more than a hook's answer to opening or closing.
fn attached(attachment: Json<'_>, out: &mut Reading) -> bool {
    let [kind, mode, prompt, meta, hook] =
        attachment.fields(["type", "commandMode", "prompt", "isMeta", "hookEvent"]);
    if kind.word() == "queued_command"
        && matches!(mode.word(), "prompt" | "task-notification")
        && !meta.is_true()
    {
        user(&Body::of(prompt), Sender::Steering, out);
    }
    !matches!(hook.word(), "SessionStart" | "SessionEnd")
}

fn system(record: Json<'_>, out: &mut Reading) {
    let [subtype, content, error, refusal, hook_errors] =
        record.fields(["subtype", "content", "error", "apiRefusalExplanation", "hookErrors"]);
    let content = content.text();
    match subtype.word() {
        "compact_boundary" => out.parsed.leads = true,
        "turn_duration" => out.parsed.turn = Some(Turn::End),
        // A Stop hook that objects sends the agent back to work.
        "stop_hook_summary" if hook_errors.list().is_empty() => out.parsed.turn = Some(Turn::End),
        // These commands work the terminal's own dialogs and settings, and ask nothing of the
        // agent.
        "local_command" => {
            let text = slash_command(&content).unwrap_or_else(|| command_output(&content));
            out.say(Kind::Notice, &without_escapes(&text));
            out.parsed.link = node(record.get("parentUuid")).map(|it| Link::TurnAfter(Some(it)));
        }
        "error" => out.fail(&error.get("message").or(error).text()),
        "api_refusal" => out.fail(&refusal.some_text().unwrap_or_else(|| content.into_owned())),
        "model_fallback" | "model_refusal_fallback" => out.say(Kind::Notice, &content),
        _ => {}
    }
}
