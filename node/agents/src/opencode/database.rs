//! The sessions in OpenCode's database. Only the tables `session`, `message`, `part` and
//! `event_sequence` are read: others hold credentials.

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rusqlite::types::ValueRef;
use rusqlite::{Connection, OptionalExtension};
use serde_json::{Map, Value};

use super::reader::{Fingerprint, Reader};
use super::store::{Message, Place, Row, Session, Snapshot, digest, steadily};

/// The state of a session's last message and its parts, which is where rows change in place.
const LAST_MESSAGE: &str = "(
    SELECT id || ' ' || time_updated || ' ' || (
        SELECT total(time_updated + octet_length(data)) FROM part WHERE message_id = message.id
    ) FROM message WHERE session_id = session.id ORDER BY time_created DESC, id DESC LIMIT 1)";
/// Counts a session's changes, except those of an import or an older OpenCode.
const COUNTER: &str = "(SELECT seq FROM event_sequence WHERE aggregate_id = session.id)";

pub struct Database {
    pub path: PathBuf,
    /// The last list of sessions. Its lock also keeps to one [`Reader`] at a time.
    listed: Mutex<Option<Listed>>,
}

type Listed = (Fingerprint, Vec<Session>);

impl Database {
    pub fn new(path: PathBuf) -> Self {
        Self { path, listed: Mutex::default() }
    }

    /// Every session. An unchanged database is not opened, so a file event that a read caused (as
    /// root, SQLite sets the WAL's owner) leads to no other.
    pub fn sessions(&self) -> io::Result<Vec<Session>> {
        let mut listed = self.lock();
        let now = Fingerprint::of(&self.path)?;
        if let Some((_, sessions)) = listed.as_ref().filter(|(then, _)| *then == now) {
            return Ok(sessions.clone());
        }
        let sessions = steadily(|| match Reader::open(&self.path)? {
            Some(reader) => reader.query(list),
            None => Ok(Vec::new()),
        })?;
        *listed = Some((now, sessions.clone()));
        Ok(sessions)
    }

    /// Gives `read` a session's rows, if the session is here. It may fail as unsteady.
    pub fn read<T>(
        &self,
        id: &str,
        read: impl FnOnce(&Snapshot<'_>) -> io::Result<T>,
    ) -> io::Result<Option<T>> {
        let _alone = self.lock();
        let Some(reader) = Reader::open(&self.path)? else { return Ok(None) };
        let Some(session) = reader.query(|connection| session(connection, id))? else {
            return Ok(None);
        };
        let snapshot = Snapshot {
            updated: session["time_updated"].as_i64().unwrap_or_default(),
            session: session.to_string(),
            messages: reader.query(|connection| messages(connection, id))?,
            is_database: true,
            content: &|place| reader.query(|connection| content(connection, place)),
        };
        read(&snapshot).map(Some)
    }

    fn lock(&self) -> MutexGuard<'_, Option<Listed>> {
        self.listed.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn has_table(connection: &Connection, name: &str) -> rusqlite::Result<bool> {
    connection.prepare_cached("SELECT 1 FROM sqlite_schema WHERE name = ?")?.exists([name])
}

fn list(connection: &Connection) -> rusqlite::Result<Vec<Session>> {
    if !has_table(connection, "session")? {
        return Ok(Vec::new());
    }
    let counter = if has_table(connection, "event_sequence")? { COUNTER } else { "NULL" };
    let mut query = connection.prepare(&format!(
        "SELECT id, parent_id, directory, time_updated, concat_ws(' ', time_updated, title, directory,
            (SELECT max(rowid) FROM part WHERE session_id = session.id),
            coalesce({counter}, {LAST_MESSAGE})
        ), {counter} IS NOT NULL,
        parent_id IS NULL AND NOT EXISTS (SELECT 1 FROM message WHERE session_id = session.id)
        FROM session"
    ))?;
    let sessions = query.query_map([], |row| {
        let some = |index| text(row, index).map(|text| Some(text).filter(|it| !it.is_empty()));
        Ok(Session {
            id: text(row, 0)?,
            parent: some(1)?,
            directory: some(2)?.map(PathBuf::from),
            updated: row.get(3).unwrap_or_default(),
            is_counted: row.get(5)?,
            is_blank: row.get(6)?,
            stamp: digest(&[text(row, 4)?.as_bytes()]),
        })
    })?;
    sessions.collect()
}

/// All the columns that are not null, whichever this version of OpenCode has.
fn session(connection: &Connection, id: &str) -> rusqlite::Result<Option<Value>> {
    if !has_table(connection, "session")? {
        return Ok(None);
    }
    let columns = |row: &rusqlite::Row<'_>| {
        let mut columns = Map::new();
        for (index, name) in row.as_ref().column_names().enumerate() {
            let value = match row.get_ref(index)? {
                ValueRef::Null => continue,
                ValueRef::Integer(number) => number.into(),
                ValueRef::Real(number) => number.into(),
                ValueRef::Text(_) | ValueRef::Blob(_) => text(row, index)?.into(),
            };
            columns.insert(name.to_owned(), value);
        }
        Ok(columns.into())
    };
    connection.query_row("SELECT * FROM session WHERE id = ?", [id], columns).optional()
}

fn messages(connection: &Connection, id: &str) -> rusqlite::Result<Vec<Message>> {
    const COLUMNS: &str = "id, rowid, time_updated, octet_length(data)";
    let outline = |row: &rusqlite::Row<'_>, place: fn(i64) -> Place| {
        let [written, length]: [i64; 2] = [2, 3].map(|index| row.get(index).unwrap_or_default());
        let version = digest(&[&written.to_le_bytes(), &length.to_le_bytes()]);
        Ok::<_, rusqlite::Error>(Row {
            id: text(row, 0)?,
            place: place(row.get(1)?),
            written,
            version,
        })
    };
    let mut parts: HashMap<String, Vec<Row>> = HashMap::new();
    let sql = format!("SELECT {COLUMNS}, message_id FROM part WHERE session_id = ? ORDER BY id");
    let mut query = connection.prepare(&sql)?;
    let mut rows = query.query([id])?;
    while let Some(row) = rows.next()? {
        parts.entry(text(row, 4)?).or_default().push(outline(row, Place::Part)?);
    }
    let mut query = connection.prepare(&format!(
        "SELECT {COLUMNS}, time_created FROM message WHERE session_id = ? ORDER BY time_created, id"
    ))?;
    let messages = query.query_map([id], |columns| {
        let row = outline(columns, Place::Message)?;
        let parts = parts.remove(&row.id).unwrap_or_default();
        Ok(Message { row, created: columns.get(4).unwrap_or_default(), parts })
    })?;
    messages.collect()
}

fn content(connection: &Connection, place: Place) -> rusqlite::Result<String> {
    let (sql, rowid) = match place {
        Place::Message(rowid) => ("SELECT data FROM message WHERE rowid = ?", rowid),
        Place::Part(rowid) => ("SELECT data FROM part WHERE rowid = ?", rowid),
    };
    connection.prepare_cached(sql)?.query_row([rowid], |row| text(row, 0))
}

fn text(row: &rusqlite::Row<'_>, index: usize) -> rusqlite::Result<String> {
    Ok(String::from_utf8_lossy(row.get_ref(index)?.as_bytes().unwrap_or_default()).into_owned())
}
