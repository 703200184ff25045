//! The rows that a log amounts to, whichever machines and native ids its lines came from.

use std::collections::{HashMap, HashSet};
use std::io::{self, BufRead};

use super::ids::stem;
use super::memory::{Key, Shown, content_digest, message_key, part_key};
use crate::damage::{Piece, pieces};
use crate::json::Json;

/// One session or subagent.
#[derive(Default)]
pub struct Folded {
    /// The native id in the last line.
    pub id: String,
    /// The session's own row, which a log that was cut at a version may lack.
    pub session: String,
    /// In the order that they were first logged: the clocks of machines need not agree.
    pub messages: Vec<Message>,
}

#[derive(Default)]
pub struct Message {
    pub row: Row,
    pub created: i64,
    pub is_prompt: bool,
    pub parts: Vec<Row>,
}

/// A row's latest state.
#[derive(Default)]
pub struct Row {
    pub key: Key,
    /// Its id in the native session `session_id`.
    pub id: String,
    pub session_id: String,
    pub data: String,
    pub shown: Shown,
}

/// Takes a log line by line.
#[derive(Default)]
pub struct Folding {
    folded: Folded,
    /// Where each message is in `folded`, and each part in its message. A removed row keeps its place.
    places: HashMap<Key, usize>,
    removed: HashSet<Key>,
}

impl Folded {
    pub fn read(log: impl BufRead) -> io::Result<Self> {
        let mut folding = Folding::default();
        for line in log.split(b'\n') {
            folding.add(&line?);
        }
        Ok(folding.finish())
    }

    pub fn rows(&self) -> impl Iterator<Item = &Row> {
        self.messages.iter().flat_map(|message| message.parts.iter().chain([&message.row]))
    }

    /// A field of the session's row, as the database or the older store names it.
    pub fn field(&self, name: &str) -> Json<'_> {
        Json::parse(&self.session).unwrap_or_default().get(name)
    }

    /// A field that holds JSON, which in the database is in a string.
    pub fn nested(&self, name: &str) -> String {
        let field = self.field(name);
        if field.is_string() { field.text().into_owned() } else { field.raw().to_owned() }
    }

    /// Whether a model would be told the same by both.
    pub fn says_the_same_as(&self, other: &Self) -> bool {
        let undone = |session: &Self| {
            let revert = session.nested("revert");
            Json::parse(&revert).map(|revert| message_key(revert.get("messageID").word()))
        };
        undone(self) == undone(other) && self.essence().eq(other.essence())
    }

    fn essence(&self) -> impl Iterator<Item = (Key, u64)> {
        let parts = self.messages.iter().flat_map(|message| &message.parts);
        let is_said = |part: &&Row| {
            let kind = part.json().get("type").word();
            !matches!(kind, "step-start" | "step-finish" | "patch" | "snapshot")
        };
        parts.filter(is_said).map(|part| (part.key, content_digest(&part.data)))
    }
}

impl Row {
    pub fn json(&self) -> Json<'_> {
        Json::parse(&self.data).unwrap_or_default()
    }

    fn update(&mut self, key: Key, id: &str, session_id: &str, show: Json<'_>, data: Json<'_>) {
        let (id, session_id, data) = (id.into(), session_id.into(), data.raw().into());
        *self = Self { key, id, session_id, data, shown: self.shown.with(Shown::read(show)) };
    }
}

impl Folding {
    pub fn add(&mut self, line: &[u8]) {
        for piece in pieces(&String::from_utf8_lossy(line)) {
            if let Piece::Record(record) = piece {
                self.record(record);
            }
        }
    }

    pub fn finish(self) -> Folded {
        let Self { mut folded, removed, .. } = self;
        let is_there = |row: &Row| !removed.contains(&row.key);
        folded.messages.retain(|message| is_there(&message.row));
        for message in &mut folded.messages {
            message.parts.retain(is_there);
            message.parts.sort_by(|one, other| stem(&one.id).cmp(stem(&other.id)));
        }
        folded
    }

    fn record(&mut self, record: &str) {
        let names = ["type", "session", "message", "at", "role", "show", "data", "parts", "rows"];
        let Some([kind, session, message, at, role, show, data, parts, rows]) =
            Json::parse_fields(record, names)
        else {
            return;
        };
        let (session, message_id) = (session.text(), message.text());
        self.folded.id = session.to_string();
        match kind.word() {
            "session" => self.folded.session = data.raw().into(),
            "removed" => {
                let keys = rows.list().into_iter().map(|key| Key::from_str_radix(key.word(), 16));
                self.removed.extend(keys.flatten());
            }
            kind @ ("message" | "parts") => {
                let key = message_key(&message_id);
                let messages = &mut self.folded.messages;
                let place = *self.places.entry(key).or_insert_with(|| {
                    let row = Row { key, id: message_id.to_string(), ..Row::default() };
                    messages.push(Message { row, ..Message::default() });
                    messages.len() - 1
                });
                let Some(message) = messages.get_mut(place) else { return };
                self.removed.remove(&key);
                message.created = at.number().unwrap_or_default();
                message.is_prompt |= role.or(data.get("role")).word() == "user";
                if kind == "message" {
                    message.row.update(key, &message_id, &session, show, data);
                }
                for [id, show, data] in
                    parts.list().iter().map(|it| it.fields(["id", "show", "data"]))
                {
                    let key = part_key(&message_id, &id.text());
                    let place = *self.places.entry(key).or_insert_with(|| {
                        message.parts.push(Row::default());
                        message.parts.len() - 1
                    });
                    let Some(part) = message.parts.get_mut(place) else { continue };
                    part.update(key, &id.text(), &session, show, data);
                    message.row.shown.start |= message.is_prompt && part.shown.start;
                    self.removed.remove(&key);
                }
            }
            _ => {}
        }
    }
}
