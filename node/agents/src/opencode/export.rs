//! The file that `opencode import` takes, made safe for this machine.
//!
//! Import checks each row against the present schema, so what older rows lack is filled in.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::Path;

use serde_json::{Value, json};

use super::config::Model;
use super::fold::{Folded, Message, Row};
use super::ids;
use super::memory::{Entry, Memory, Shown, content_digest, message_key, part_key};
use super::object::{Object, list};
use super::parse::{is_typed, prompt_in_summary};
use crate::json::Json;
use crate::text::one_line;

/// The version of OpenCode whose schema is written.
const VERSION: &str = "1.19.5";

/// Where and as what a session is to be imported.
pub struct Destination<'a> {
    pub id: &'a str,
    /// For a subagent, the session that started it.
    pub parent: Option<&'a str>,
    pub cwd: &'a Path,
    /// The model to go on with, in place of the session's own.
    pub model: Option<&'a Model>,
    /// The id here of each subagent, by its original id.
    pub subagents: &'a HashMap<String, String>,
    /// No time may be later: OpenCode would loop on a reply from the future, or ignore new prompts.
    pub now: i64,
}

/// Writes the file a message at a time, and gives the memory of a log that has all its rows.
pub fn export(source: &Folded, to: &Destination<'_>, mut file: impl Write) -> io::Result<Memory> {
    let times = times(source, to.now);
    let message_ids = source.messages.iter().map(|it| (it.row.key, row_id("msg_", &it.row, to)));
    let writer = Writer { source, to, message_ids: message_ids.collect() };
    let last_prompt = source.messages.iter().rposition(|message| message.is_prompt);
    let mut memory = Memory::default();
    let mut remember = |key, row: &Object| {
        let (row, shown) = (row.to_string(), Shown::ALL);
        let digest = content_digest(&row);
        memory.rows.insert(key, Entry { version: 0, digest, shown, awaited: true });
        row
    };

    let session = writer.session(times.first().copied().unwrap_or(to.now));
    write!(file, r#"{{"info":{session},"messages":["#)?;
    let mut prompt = None;
    for (index, (message, created)) in source.messages.iter().zip(&times).enumerate() {
        let id = &*writer.message_ids[&message.row.key];
        let mut info = writer.message(message, *created, prompt.unwrap_or(id));
        if let Some(Model { provider, id }) = to.model.filter(|_| last_prompt == Some(index)) {
            info.set("model", json!({ "providerID": provider, "modelID": id }));
        }
        prompt = message.is_prompt.then_some(id).or(prompt);
        let stand_in = stand_in(message);
        let parts = message.parts.iter().chain(&stand_in);
        let parts = parts.filter_map(|part| Some(remember(part.key, &writer.part(part, id)?)));
        let mut entry = Object::default();
        entry.set_json("parts", list(parts)).set_json("info", remember(message.row.key, &info));
        write!(file, "{}{entry}", if index == 0 { "" } else { "," })?;
    }
    file.write_all(b"]}")?;
    file.flush()?;
    Ok(memory)
}

/// The model that a session last used.
pub fn last_model(source: &Folded) -> Option<Model> {
    let last = source.messages.iter().rev().filter(|message| message.is_prompt);
    let own = source.nested("model");
    let mut models = last.map(|prompt| prompt.row.json().get("model").or(prompt.row.json()));
    Json::parse(&own).and_then(Model::read).or_else(|| models.find_map(Model::read))
}

struct Writer<'a> {
    source: &'a Folded,
    to: &'a Destination<'a>,
    message_ids: HashMap<u64, String>,
}

impl Writer<'_> {
    /// It has nothing of the source's permissions but the limits that a subagent was given.
    fn session(&self, created: i64) -> Object {
        let Self { source, to, .. } = self;
        let mut info = Object::default();
        for name in ["slug", "title", "version"] {
            info.set_json(name, source.field(name).raw());
        }
        info.set("id", to.id).fill("slug", "continued").fill("version", VERSION);
        info.fill("title", self.first_words());
        info.set("time", json!({ "created": created, "updated": to.now }));
        let number = |name| source.field(name).number::<f64>().unwrap_or_default();
        let cache =
            json!({ "read": number("tokens_cache_read"), "write": number("tokens_cache_write") });
        let tokens = json!({
            "input": number("tokens_input"), "output": number("tokens_output"),
            "reasoning": number("tokens_reasoning"), "cache": cache,
        });
        info.set("cost", number("cost")).set("tokens", tokens);

        let [model, permission, revert] =
            ["model", "permission", "revert"].map(|it| source.nested(it));
        if let Some(Model { provider, id }) = to.model {
            info.set("model", json!({ "providerID": provider, "id": id }));
        } else if let Some(model) = Json::parse(&model).filter(|model| model.is_object()) {
            info.set_json("model", model.raw());
        }
        if let Some(parent) = to.parent {
            let rules = Json::parse(&permission).unwrap_or_default().list().into_iter();
            let limits = rules.filter(|rule| rule.get("action").word() == "deny").map(Json::raw);
            info.set("parentID", parent).set_json("permission", list(limits));
        }
        if let Some(revert) = Json::parse(&revert).and_then(|revert| self.revert(revert)) {
            info.set("revert", revert);
        }
        info
    }

    /// An undo that the next prompt is to make final, without its snapshot of another machine's files.
    fn revert(&self, revert: Json<'_>) -> Option<Value> {
        let [message, part] = revert.fields(["messageID", "partID"]);
        let key = message_key(message.word());
        let mut revert = json!({ "messageID": self.message_ids.get(&key)? });
        let message = self.source.messages.iter().find(|message| message.row.key == key)?;
        if let Some(part) =
            message.parts.iter().find(|it| ids::stem(&it.id) == ids::stem(part.word()))
        {
            revert["partID"] = row_id("prt_", part, self.to).into();
        }
        Some(revert)
    }

    fn first_words(&self) -> String {
        let parts = self.source.messages.iter().flat_map(|message| &message.parts);
        let mut typed = parts.map(Row::json).filter(|part| is_typed(*part));
        one_line(&typed.find_map(|part| part.get("text").some_text()).unwrap_or_default())
    }

    fn message(&self, message: &Message, created: i64, prompt: &str) -> Object {
        let old = message.row.json();
        let mut info = Object::of(old);
        info.set("id", &*self.message_ids[&message.row.key]).set("sessionID", self.to.id);
        let Model { provider, id: model } =
            Model::read(old.get("model").or(old)).unwrap_or_default();
        info.fill("agent", "build").edit("time", |time| {
            time.set("created", created);
            if !message.is_prompt {
                // A turn that was under way at the source is over.
                let completed = time.get("completed").number().unwrap_or(created);
                time.set("completed", completed.clamp(created, self.to.now));
            }
        });
        if message.is_prompt {
            info.set("role", "user")
                .fill("model", json!({ "providerID": provider, "modelID": model }));
            if old.get("summary").exists() {
                info.edit("summary", |summary| {
                    drop_unless(summary, &["title", "body"], |it| it.is_string());
                    summary.fill("diffs", json!([]));
                });
            }
            return info;
        }
        let parent = self.message_ids.get(&message_key(old.get("parentID").word()));
        let cwd = self.to.cwd.to_string_lossy();
        info.set("role", "assistant").set("parentID", parent.map_or(prompt, String::as_str));
        info.fill("providerID", provider).fill("modelID", model).fill("mode", "build");
        info.fill("path", json!({ "cwd": cwd, "root": cwd }));
        drop_unless(&mut info, &["summary"], |it| matches!(it.raw(), "true" | "false"));
        drop_unless(&mut info, &["error"], |it| it.is_object());
        fill_usage(&mut info);
        info
    }

    /// `None` for a part that must not be imported. With a `patch` or a `snapshot`, an undo would
    /// delete the files at the paths that they name, wherever those are.
    fn part(&self, row: &Row, message_id: &str) -> Option<Object> {
        let old = Some(row.json()).filter(|part| part.is_object())?;
        let [kind, tool, state] = old.fields(["type", "tool", "state"]);
        let mut part = Object::of(old);
        part.set("id", row_id("prt_", row, self.to));
        part.set("sessionID", self.to.id).set("messageID", message_id).remove("snapshot");
        match kind.word() {
            "patch" | "snapshot" => return None,
            "text" if old.get("time").exists() => {
                _ = part.edit("time", |it| self.span(it, &["start"]))
            }
            "reasoning" => _ = part.edit("time", |time| self.span(time, &["start"])),
            "step-finish" => fill_usage(part.fill("reason", "stop")),
            "file" => drop_unless(&mut part, &["source"], |it| it.is_object()),
            "compaction" => {
                let tail = message_key(old.get("tail_start_id").word());
                part.fill("auto", false).remove("tail_start_id");
                if let Some(tail) = self.message_ids.get(&tail) {
                    part.set("tail_start_id", &**tail);
                }
            }
            "tool" => {
                // The model is told a subagent's id, and may ask for it again.
                let subagent = state.get("metadata").get("sessionId").word();
                let here = self.to.subagents.get(ids::original(subagent));
                if let Some(here) = here.filter(|_| tool.word() == "task") {
                    part.set_json("state", state.raw().replace(subagent, here));
                }
                part.edit("state", |state| self.tool_state(state));
            }
            _ => {}
        }
        Some(part)
    }

    fn tool_state(&self, state: &mut Object) {
        state.fill("input", json!({}));
        let bounds: &[_] = match state.get("status").word() {
            "pending" => {
                state.fill("raw", "");
                return;
            }
            "running" => &["start"],
            "error" => {
                state.fill("error", "");
                &["start", "end"]
            }
            _ => {
                state.set("status", "completed").fill("output", "").fill("title", "");
                state.fill("metadata", json!({}));
                &["start", "end"]
            }
        };
        state.edit("time", |time| self.span(time, bounds));
    }

    fn span(&self, time: &mut Object, required: &[&str]) {
        for name in ["start", "end", "compacted"] {
            let old = time.get(name).number::<i64>();
            if old.is_some() || required.contains(&name) {
                time.set(name, old.unwrap_or(self.to.now).min(self.to.now));
            }
        }
    }
}

/// Each message's time, moved back as far as it takes to be before the next and before `now`.
fn times(source: &Folded, now: i64) -> Vec<i64> {
    let mut next = now;
    let earlier = source.messages.iter().enumerate().rev().map(|(index, message)| {
        next = message.created.max(index as i64).min(next - 1);
        next
    });
    let mut times: Vec<_> = earlier.collect();
    times.reverse();
    times
}

/// A row keeps its id only in the session that had it, or it could clash with a row that is here.
fn row_id(prefix: &str, row: &Row, to: &Destination<'_>) -> String {
    if row.session_id == to.id && row.id.starts_with(prefix) {
        row.id.clone()
    } else {
        ids::copy(prefix, &row.id, to.id)
    }
}

/// A text part for a prompt that is known only from its summary.
fn stand_in(message: &Message) -> Option<Row> {
    let text = prompt_in_summary(message.row.json()).filter(|_| message.parts.is_empty())?;
    let id = ids::stem(&message.row.id).to_owned();
    message.is_prompt.then(|| Row {
        key: part_key(&id, &id),
        id,
        data: json!({ "type": "text", "text": text }).to_string(),
        ..Row::default()
    })
}

fn fill_usage(row: &mut Object) {
    row.fill("cost", 0).edit("tokens", |tokens| {
        tokens.fill("input", 0).fill("output", 0).fill("reasoning", 0);
        tokens.fill("cache", json!({ "read": 0, "write": 0 }));
    });
}

fn drop_unless(row: &mut Object, names: &[&str], fits: impl Fn(Json<'_>) -> bool) {
    for name in names {
        if !fits(row.get(name)) {
            row.remove(name);
        }
    }
}
