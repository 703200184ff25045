//! Writing a session's log: the lines that take it from what memory says it has to what the rows are.
//!
//! | `type` | Holds |
//! |---|---|
//! | `parts` | New or changed `parts` of a `message`, each with its `id` and `data`; a prompt's come together |
//! | `message` | A message's `data`, after its parts |
//! | `removed` | The keys of `rows` that are gone |
//! | `session` | The session's `data`. It comes last, so the log of a longer copy begins with all the substance of a shorter's |
//!
//! `data` is a row's JSON as it is stored, or a string of it if that is damaged. `show` says what of
//! the row no earlier line has shown. A row that is still being written waits until it is whole.

use std::collections::HashSet;
use std::io;

use serde_json::Value;

use super::memory::{Entry, Key, Memory, Shown, content_digest, message_key, part_key};
use super::object::{Object, list};
use super::parse::{is_typed, prompt_in_summary};
use super::store::{Message, Row, Snapshot, digest, is_recent, unsteady};
use crate::json::Json;

/// A prompt's parts are written one by one. They are waited for this many milliseconds.
const PROMPT_TIME: u64 = 250;
/// A text that began this many milliseconds ago and has no end will get none.
const STREAM_TIME: u64 = 1_800_000;
/// What OpenCode puts in the person's mouth ahead of a `!` command.
pub const SHELL_PROMPT: &str = "The following tool was executed by the user";

/// One pass over a session's rows. Memory follows each line, so a pass that failed can be run again.
pub struct Changes<'a> {
    pub id: &'a str,
    pub is_subagent: bool,
    pub memory: &'a mut Memory,
    pub line: &'a mut dyn FnMut(&[u8]) -> io::Result<()>,
}

/// What is to be done about one row.
struct Change {
    key: Key,
    entry: Entry,
    /// Its `data` and what it newly shows, if it is to be logged.
    logged: Option<(String, Shown)>,
}

impl Changes<'_> {
    pub fn run(&mut self, rows: &Snapshot<'_>) -> io::Result<()> {
        if self.memory.in_database && !rows.is_database {
            return Ok(());
        }
        self.memory.in_database = rows.is_database;
        self.removals(rows)?;
        for (index, message) in rows.messages.iter().enumerate() {
            let own = (message_key(&message.row.id), &message.row);
            if keyed_parts(message).chain([own]).any(|(key, row)| self.is_due(key, row)) {
                self.message(rows, index)?;
            }
        }
        let session = digest(&[rows.session.as_bytes()]);
        if session != self.memory.session {
            self.write(self.head("session").set_json("data", data(&rows.session)))?;
            self.memory.session = session;
        }
        Ok(())
    }

    fn removals(&mut self, rows: &Snapshot<'_>) -> io::Result<()> {
        let messages = Vec::from_iter(rows.messages.iter().map(|it| message_key(&it.row.id)));
        // The older store deletes a whole session row by row too. Only an undo is followed by a prompt.
        if !rows.is_database && messages.iter().all(|key| self.memory.rows.contains_key(key)) {
            return Ok(());
        }
        // An undo removes its messages one by one, and then this mark.
        if rows.is_database && rows.is_undoing() {
            return Ok(());
        }
        let parts = rows.messages.iter().flat_map(keyed_parts).map(|(key, _)| key);
        let present: HashSet<_> = parts.chain(messages).collect();
        let is_gone = |key: &Key, entry: &Entry| !entry.awaited && !present.contains(key);
        let gone = Vec::from_iter(self.memory.rows.iter().filter(|(key, it)| is_gone(key, it)));
        if gone.is_empty() {
            return Ok(());
        }
        let mut line = self.head("removed");
        line.set("rows", Vec::from_iter(gone.iter().map(|(key, _)| format!("{key:016x}"))));
        let start = gone.iter().any(|(_, entry)| entry.shown.start);
        self.write(show(&mut line, Shown { start, end: false }))?;
        self.memory.rows.retain(|key, entry| !is_gone(key, entry));
        Ok(())
    }

    fn message(&mut self, rows: &Snapshot<'_>, index: usize) -> io::Result<()> {
        let content = (rows.content)(rows.messages[index].row.place)?;
        if Json::parse(&content).unwrap_or_default().get("role").word() == "user" {
            self.prompt(rows, index, &content)
        } else {
            self.reply(rows, index, &content)
        }
    }

    fn prompt(&mut self, rows: &Snapshot<'_>, index: usize, content: &str) -> io::Result<()> {
        let (message, later) = (&rows.messages[index], &rows.messages[index + 1..]);
        let key = message_key(&message.row.id);
        let known = self.memory.rows.get(&key).copied();
        let written = message.parts.iter().fold(message.row.written, |at, it| at.max(it.written));
        // OpenCode touches the session once it has written the last part.
        let is_whole = !later.is_empty() || !message.parts.is_empty() && rows.updated >= written;
        if known.is_none() && !is_whole && is_recent(written, PROMPT_TIME) {
            return Err(unsteady());
        }

        let mut parts = Vec::new();
        for (key, row) in keyed_parts(message).filter(|(key, row)| self.is_due(*key, row)) {
            let content = (rows.content)(row.place)?;
            let start = Json::parse(&content).is_none_or(is_typed);
            parts.push((row, self.change(key, row, &content, Shown { start, end: false })));
        }
        let shows = parts.iter().any(|(_, part)| part.logged.as_ref().is_some_and(|it| it.1.start));
        let was_shown = known.is_some_and(|entry| entry.shown.start);
        self.parts(message, if was_shown { "addition" } else { "user" }, parts)?;
        if shows {
            self.memory.rows.entry(key).or_default().shown.start = true;
        }

        // Each step of a turn rewrites the turn's whole diff into its prompt's row.
        if let Some(last) = later.last().filter(|_| known.is_some_and(|entry| entry.digest != 0)) {
            let last = (rows.content)(last.row.place)?;
            let last = Json::parse(&last).unwrap_or_default();
            if last.get("parentID").text() == message.row.id && !is_finished(last) {
                return Ok(());
            }
        }
        let summary = Json::parse(content).and_then(prompt_in_summary);
        let start = message.parts.is_empty() && summary.is_some();
        self.own_row(message, self.change(key, &message.row, content, Shown { start, end: false }))
    }

    fn reply(&mut self, rows: &Snapshot<'_>, index: usize, content: &str) -> io::Result<()> {
        let message = &rows.messages[index];
        let info = Json::parse(content).unwrap_or_default();
        let is_over = is_finished(info) || has_later_reply(rows, index)?;
        let role = if info.get("summary").is_true() {
            "summary"
        } else if !info.get("finish").exists() && follows_shell_prompt(rows, index)? {
            "shell"
        } else {
            "assistant"
        };
        for (key, row) in keyed_parts(message) {
            if !self.is_due(key, row) {
                continue;
            }
            let content = (rows.content)(row.place)?;
            let (showable, is_whole) =
                Json::parse(&content).map_or((Shown { start: true, end: false }, true), progress);
            let is_new_call = !self.entry(key).shown.start && showable.start && is_tool(&content);
            if is_whole || is_over || is_new_call {
                let mut change = self.change(key, row, &content, showable);
                if !is_whole && !is_over {
                    change.entry.version = 0;
                }
                self.parts(message, role, vec![(row, change)])?;
            }
        }

        let key = message_key(&message.row.id);
        let showable = Shown { start: !info.is_object(), end: ends_turn(info) };
        let mut change = self.change(key, &message.row, content, showable);
        if !is_over {
            // A restore needs the row that the parts so far belong to, but only one state of it.
            if self.memory.rows.contains_key(&key) {
                return Ok(());
            }
            change.entry.version = 0;
        }
        self.own_row(message, change)
    }

    fn change(&self, key: Key, row: &Row, content: &str, showable: Shown) -> Change {
        let (before, digest) = (self.entry(key), content_digest(content));
        let (shown, new) = (before.shown.with(showable), showable.without(before.shown));
        let is_news = digest != before.digest || new != Shown::NOTHING;
        Change {
            key,
            entry: Entry { version: row.version as u32, digest, shown, awaited: false },
            logged: (is_news || !self.memory.rows.contains_key(&key)).then(|| (data(content), new)),
        }
    }

    fn parts(&mut self, of: &Message, role: &str, parts: Vec<(&Row, Change)>) -> io::Result<()> {
        let logged = Vec::from_iter(parts.iter().filter_map(|(row, change)| {
            let (data, shown) = change.logged.as_ref()?;
            let mut part = Object::default();
            show(part.set("id", &*row.id), *shown).set_json("data", data);
            Some(part)
        }));
        if !logged.is_empty() {
            let mut line = self.head("parts");
            line.set("message", &*of.row.id).set("at", of.created).set("role", role);
            self.write(line.set_json("parts", list(logged)))?;
        }
        self.memory.rows.extend(parts.into_iter().map(|(_, change)| (change.key, change.entry)));
        Ok(())
    }

    fn own_row(&mut self, message: &Message, change: Change) -> io::Result<()> {
        if let Some((data, shown)) = change.logged {
            let mut line = self.head("message");
            line.set("message", &*message.row.id).set("at", message.created);
            self.write(show(&mut line, shown).set_json("data", data))?;
        }
        self.memory.rows.insert(change.key, change.entry);
        Ok(())
    }

    fn is_due(&self, key: Key, row: &Row) -> bool {
        self.memory.rows.get(&key).is_none_or(|entry| entry.version != row.version as u32)
    }

    fn entry(&self, key: Key) -> Entry {
        self.memory.rows.get(&key).copied().unwrap_or_default()
    }

    fn head(&self, kind: &str) -> Object {
        let mut line = Object::default();
        line.set("type", kind).set("session", self.id);
        if self.is_subagent {
            line.set("subagent", true);
        }
        line
    }

    fn write(&mut self, line: &Object) -> io::Result<()> {
        (self.line)(format!("{line}\n").as_bytes())
    }
}

/// Whether OpenCode has nothing more to add to an assistant's message.
pub fn is_finished(message: Json<'_>) -> bool {
    let [time, error] = message.fields(["time", "error"]);
    time.get("completed").exists() || error.exists()
}

/// Whether no other message of the assistant's follows this one unasked.
pub fn ends_turn(message: Json<'_>) -> bool {
    let [finish, error] = message.fields(["finish", "error"]);
    error.exists() || is_finished(message) && !matches!(finish.word(), "tool-calls" | "unknown")
}

/// What an assistant's part has to show, and whether the part is whole.
fn progress(part: Json<'_>) -> (Shown, bool) {
    let [kind, text, time, state] = part.fields(["type", "text", "time", "state"]);
    let start = Shown { start: true, end: false };
    match kind.word() {
        "text" | "reasoning" => {
            let [began, ended] = time.fields(["start", "end"]);
            let is_streaming =
                !ended.exists() && began.number().is_some_and(|at| is_recent(at, STREAM_TIME));
            (if text.word().is_empty() { Shown::NOTHING } else { start }, !is_streaming)
        }
        "tool" => match state.get("status").word() {
            "pending" => (Shown::NOTHING, false),
            "running" => (start, false),
            _ => (Shown::ALL, true),
        },
        "file" | "retry" => (start, true),
        _ => (Shown::NOTHING, true),
    }
}

fn is_tool(part: &str) -> bool {
    Json::parse_fields(part, ["type"]).is_some_and(|[kind]| kind.word() == "tool")
}

fn has_later_reply(rows: &Snapshot<'_>, index: usize) -> io::Result<bool> {
    for message in &rows.messages[index + 1..] {
        let role = (rows.content)(message.row.place)?;
        if Json::parse_fields(&role, ["role"]).is_some_and(|[role]| role.word() == "assistant") {
            return Ok(true);
        }
    }
    Ok(false)
}

fn follows_shell_prompt(rows: &Snapshot<'_>, index: usize) -> io::Result<bool> {
    let Some([part]) = rows.messages[..index].last().map(|message| &message.parts[..]) else {
        return Ok(false);
    };
    let fields = ["text", "synthetic"];
    Ok(Json::parse_fields(&(rows.content)(part.place)?, fields)
        .is_some_and(|[text, synthetic]| synthetic.is_true() && text.word() == SHELL_PROMPT))
}

fn keyed_parts(message: &Message) -> impl Iterator<Item = (Key, &Row)> {
    message.parts.iter().map(|part| (part_key(&message.row.id, &part.id), part))
}

fn show(object: &mut Object, shown: Shown) -> &mut Object {
    match shown.word() {
        Some(word) => object.set("show", word),
        None => object,
    }
}

/// A row on one line. In JSON a line break and the blanks around it can only lie between values.
fn data(content: &str) -> String {
    if Json::parse(content).is_some_and(Json::is_object) {
        content.lines().map(str::trim_ascii).collect()
    } else {
        Value::from(content).to_string()
    }
}
