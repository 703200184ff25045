//! The records of a Codex rollout.
//!
//! Codex writes most things twice, as a response item and as an event, and which events it keeps
//! has changed between versions. So each thing is read from one place: messages from events, since
//! response items mix them with injected context; tools and reasoning from response items, which
//! every version has.

use pan_model::{Content, Format, Kind};

use super::tools;
use crate::Turn;
use crate::json::Json;
use crate::links::Link;
use crate::reading::{Picture, Reading};
use crate::text::{append, tagged};
use crate::tool::{self, Summary};

/// Reads one record; `None`, with nothing noted, if `line` is not exactly one.
pub fn read(line: &str, out: &mut Reading) -> Option<()> {
    let [kind, timestamp, ordinal, payload] =
        Json::parse_fields(line, ["type", "timestamp", "ordinal", "payload"])?;
    out.at(timestamp);
    out.parsed.substance |= match kind.word() {
        "event_msg" => event(payload, out),
        "response_item" => {
            response_item(payload, ordinal.exists(), out);
            true
        }
        // Codex has no record for a title, so pan puts that of a converted conversation here.
        "session_meta" => {
            let [title, base, origin] =
                payload.fields(["pan_title", "history_base", "forked_from_id"]);
            out.title(title, false);
            if base.get("thread_id").exists() && origin.some_text().is_some() {
                out.push(Content::new(Kind::Notice, "Forked here. The turns before this are in the conversation that it was forked from."));
            }
            true
        }
        "compacted" => {
            let message = payload.get("message").text();
            let preamble = message.starts_with("Another language model started");
            let summary = message.split_once('\n').filter(|_| preamble).map(|(_, rest)| rest);
            out.push(Content::new(Kind::Compaction, summary.unwrap_or(&message).trim()));
            true
        }
        _ => true,
    };
    Some(())
}

/// Reads an event, and says whether it is more than a trace of opening or naming the thread.
fn event(payload: Json<'_>, out: &mut Reading) -> bool {
    let [kind, message, images, item, error] =
        payload.fields(["type", "message", "images", "item", "error"]);
    match kind.word() {
        "user_message" => {
            let pictures: Vec<_> =
                images.list().into_iter().filter_map(Picture::from_url).collect();
            prompt(&message.text(), &pictures, out);
        }
        "agent_message" => out.say(Kind::Assistant, &message.text()),
        "item_completed" => completed(item, out),
        "task_started" | "turn_started" => out.parsed.turn = Some(Turn::Opening),
        "task_complete" | "turn_complete" => {
            if error.exists() {
                out.fail(&error.get("message").text());
            }
            out.parsed.turn = Some(Turn::End);
        }
        "turn_aborted" => {
            out.say(Kind::Notice, "Interrupted.");
            out.parsed.turn = Some(Turn::End);
        }
        "error" => out.fail(&message.text()),
        "entered_review_mode" => review(payload, out),
        "thread_rolled_back" => {
            out.say(Kind::Notice, "Went back to an earlier turn.");
            out.parsed.link = payload.get("num_turns").number().map(Link::TurnsBack);
        }
        "sub_agent_activity" => subagent_activity(payload, out),
        "thread_name_updated" => {
            out.title(payload.get("thread_name"), false);
            return false;
        }
        "thread_settings_applied" => return false,
        _ => {}
    }
    true
}

fn completed(item: Json<'_>, out: &mut Reading) {
    let [kind, id, content, text] = item.fields(["type", "id", "content", "text"]);
    match kind.word() {
        "UserMessage" => {
            let (text, pictures) = body(content);
            prompt(&text, &pictures, out);
        }
        "AgentMessage" => out.say(Kind::Assistant, &body(content).0),
        "Plan" => out.push(Summary::plan(&text.text()).into_call("plan", Json::default())),
        "EnteredReviewMode" => review(item, out),
        "SubAgentActivity" => subagent_activity(item, out),
        // A call made by a script has no response item of its own.
        kind if id.word().starts_with("exec-") => tools::scripted(kind, id, item, out),
        _ => {}
    }
}

fn response_item(payload: Json<'_>, has_items: bool, out: &mut Reading) {
    #[rustfmt::skip]
    let [kind, role, content, summary, name, call, arguments, input, output, action] =
        payload.fields([
            "type", "role", "content", "summary", "name", "call_id", "arguments", "input", "output", "action",
        ]);
    match kind.word() {
        "message" if role.word() == "user" => context(content, out),
        "agent_message" => out.say(Kind::Notice, &body(content).0),
        "reasoning" => {
            let parts = Some(summary.list()).filter(|parts| !parts.is_empty());
            let parts = parts.unwrap_or_else(|| content.list());
            let parts: Vec<_> = parts.into_iter().map(|part| part.get("text").text()).collect();
            out.say(Kind::Reasoning, &parts.join("\n\n"));
        }
        // Where the calls that a script makes are recorded, they show in its place.
        "function_call" | "custom_tool_call"
            if has_items && matches!(name.word(), "exec" | "wait") => {}
        "function_call" | "custom_tool_call" => {
            out.push(
                tools::summary(name.word(), arguments.or(input)).into_call(&name.text(), call),
            );
        }
        "function_call_output" | "custom_tool_call_output" => {
            let (text, pictures) = body(output);
            if let Some(item) = tools::output(call, &text, has_items) {
                out.push_with(item, &pictures);
            }
        }
        "local_shell_call" => out.push(tools::summary("shell", action).into_call("shell", call)),
        "web_search_call" => out.push(tools::search(action).into_call("web_search", call)),
        "tool_search_call" => out.push(Summary::generic(arguments).into_call("tool_search", call)),
        "tool_search_output" => {
            let tools = payload.get("tools").list();
            let names: Vec<_> = tools.into_iter().map(|tool| tool.get("name").text()).collect();
            out.push(tool::result(call, &names.join("\n"), false));
        }
        "image_generation_call" => {
            let [prompt, image] = payload.fields(["revised_prompt", "result"]);
            let summary = Summary::with(&prompt.text(), prompt.text(), Format::Text);
            let picture = Picture::new("image/png", image);
            out.push_with(summary.into_call("image_generation", call), picture.as_slice());
        }
        _ => {}
    }
    out.parsed.leads = match kind.word() {
        "message" => {
            role.word() != "assistant" && out.parsed.items.iter().all(|it| it.kind == Kind::Notice)
        }
        "reasoning" | "function_call" | "custom_tool_call" => out.parsed.items.is_empty(),
        _ => false,
    };
}

/// The two things that only the model's copy of a user message holds: a `!` command, and the bytes
/// of attached files.
fn context(content: Json<'_>, out: &mut Reading) {
    let mut attached = None;
    for part in content.list() {
        let [text, url] = part.fields(["text", "image_url"]);
        if let Some((tag, picture)) = attached.take().zip(Picture::from_url(url)) {
            out.push_with(Content::new(Kind::Notice, format!("Attached {tag}")), &[picture]);
        } else if let Some(tag) = text.word().strip_prefix("<image name=") {
            attached = tag.split_inclusive(']').next().filter(|_| tag.contains(" path="));
        } else if text.word().starts_with("<user_shell_command>") {
            let text = text.text();
            let (command, result) = text.split_once("</command>").unwrap_or((&text, ""));
            let command = tagged(command, "command").unwrap_or_default().trim();
            out.say(Kind::Command, &format!("!{command}"));
            let result = tagged(result, "result").unwrap_or_default().trim_start();
            if let Some(item) = tools::output(Json::default(), result, false) {
                out.push(item);
            }
        }
    }
}

fn prompt(text: &str, pictures: &[Picture<'_>], out: &mut Reading) {
    // The desktop app and editor plugins put open and mentioned files ahead of what was typed.
    let typed = text.split_once("\n## My request for Codex:").map_or(text, |(_, typed)| typed);
    out.push_with(Content::new(Kind::User, typed.trim()), pictures);
}

fn review(request: Json<'_>, out: &mut Reading) {
    out.say(Kind::Notice, &format!("Review: {}", request.get("user_facing_hint").text()));
}

fn subagent_activity(activity: Json<'_>, out: &mut Reading) {
    let [kind, id, event, thread, path] =
        activity.fields(["kind", "id", "event_id", "agent_thread_id", "agent_path"]);
    if kind.word() == "started" {
        let started = tool::result(id.or(event), &format!("Started {}", path.text()), false);
        out.push(Content { subagent: thread.some_text(), ..started });
    }
}

/// The text and images of a string, a part or a list of parts.
pub fn body(content: Json<'_>) -> (String, Vec<Picture<'_>>) {
    let (mut whole, mut pictures) = (content.text().into_owned(), Vec::new());
    for part in if content.is_object() { vec![content] } else { content.list() } {
        let [text, content, url, media_type, data] =
            part.fields(["text", "content", "image_url", "mimeType", "data"]);
        append(&mut whole, &text.or(content).text());
        pictures.extend(Picture::from_url(url).or_else(|| Picture::new(media_type.word(), data)));
    }
    (whole, pictures)
}
