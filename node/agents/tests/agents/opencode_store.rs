//! An OpenCode database to write to, and the logs that a node would keep of it.

use std::collections::BTreeMap;
use std::fs;

use pan_agents::{Parsed, parse};
use pan_model::{Harness, Kind};
use rusqlite::{Connection, params};
use serde_json::{Value, json};

use crate::support::{Machine, Saved};

pub const SESSION: &str = "ses_one";
const SCHEMA: &str = "
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = OFF;
    CREATE TABLE session (id PRIMARY KEY, parent_id, directory, title, time_updated, revert, permission, model);
    CREATE TABLE message (id PRIMARY KEY, session_id, time_created, time_updated, data);
    CREATE TABLE part (id PRIMARY KEY, message_id, session_id, time_updated, data);
    CREATE TABLE event_sequence (aggregate_id PRIMARY KEY, seq);
";

pub struct Store {
    pub machine: Machine,
    pub writer: Option<Connection>,
    /// The session that rows are written to.
    pub session: String,
    /// Each log's stamp and memory, by its path's last name.
    pub cursors: BTreeMap<String, (Option<u64>, Vec<u8>)>,
    pub saved: Saved,
    clock: i64,
}

impl Store {
    /// A machine with no database.
    pub fn bare() -> Self {
        let machine = Machine::with(Harness::OpenCode, &[("PATH", "bin"), ("HOME", "ho%20me?#")]);
        let saved = Saved { ids: vec![SESSION.into()], ..Saved::default() };
        let (writer, cursors, session) = (None, BTreeMap::new(), SESSION.into());
        Self { machine, writer, session, cursors, saved, clock: 1_000_000 }
    }

    pub fn new() -> Self {
        Self::bare().with_database()
    }

    pub fn with_database(mut self) -> Self {
        fs::create_dir_all(self.machine.agent.home()).unwrap();
        self.writer = Connection::open(self.machine.agent.home().join("opencode.db")).ok();
        self.sql(SCHEMA);
        self.begin(SESSION, None);
        self
    }

    pub fn sql(&self, sql: &str) {
        self.writer.as_ref().unwrap().execute_batch(sql).unwrap();
    }

    pub fn begin(&mut self, id: &str, parent: Option<&str>) {
        self.session = id.into();
        let sql = "INSERT INTO session (id, parent_id, directory, title, time_updated)
            VALUES (?, ?, '/code/app', 'New session - 2026-01-01T00:00:00.000Z', 1)";
        self.writer.as_ref().unwrap().execute(sql, params![id, parent]).unwrap();
    }

    pub fn message(&mut self, id: &str, data: &Value) {
        let sql = "INSERT INTO message VALUES (?2, ?1, ?3, ?3, ?4)
            ON CONFLICT DO UPDATE SET time_updated = ?3, data = ?4";
        let now = self.tick();
        let values = params![self.session, id, now, data.to_string()];
        self.writer.as_ref().unwrap().execute(sql, values).unwrap();
    }

    pub fn part(&mut self, message: &str, id: &str, data: impl ToString) {
        let now = self.tick();
        let values = params![id, message, self.session, now, data.to_string()];
        self.writer
            .as_ref()
            .unwrap()
            .execute("REPLACE INTO part VALUES (?, ?, ?, ?, ?)", values)
            .unwrap();
    }

    /// Writes the prompt `msg_{name}1`.
    pub fn prompt(&mut self, name: &str, words: &str) {
        let model = json!({"providerID": "far", "modelID": "big"});
        self.message(&format!("msg_{name}1"), &json!({"role": "user", "model": model}));
        self.part(&format!("msg_{name}1"), &format!("prt_{name}1"), text(words));
    }

    /// Writes that, and the reply `msg_{name}2`.
    pub fn turn(&mut self, name: &str, words: &str) {
        self.prompt(name, words);
        self.message(&format!("msg_{name}2"), &finished(&format!("msg_{name}1"), "stop"));
        self.part(&format!("msg_{name}2"), &format!("prt_{name}2"), text(&format!("re: {words}")));
    }

    /// Does what a node does on a file event, and returns the new lines.
    pub fn capture(&mut self) -> String {
        let (rows, mut all) = (self.machine.agent.rows().unwrap(), String::new());
        for log in rows.logs().unwrap() {
            let name = log.path.file_name().unwrap().to_str().unwrap();
            let (stamp, memory) = self.cursors.entry(name.into()).or_default();
            if stamp.replace(log.stamp) != Some(log.stamp) {
                let mut add = |line: &[u8]| {
                    let line = str::from_utf8(line).unwrap();
                    assert_eq!(line.find('\n'), Some(line.len() - 1));
                    self.saved.files.entry(log.name.clone()).or_default().push_str(line);
                    all.push_str(line);
                    Ok(())
                };
                rows.changes(&log, memory, &mut add).unwrap();
            }
        }
        all
    }

    #[track_caller]
    pub fn newly_shows(&mut self, expected: &[(Kind, &str)]) -> Vec<Parsed> {
        let log = self.capture();
        let lines = lines(&log);
        assert_eq!(Vec::from_iter(lines.iter().flat_map(crate::support::shown)), expected, "{log}");
        lines
    }

    fn tick(&mut self) -> i64 {
        self.sql(&format!(
            "INSERT INTO event_sequence VALUES ('{}', 0) ON CONFLICT DO UPDATE SET seq = seq + 1",
            self.session
        ));
        self.clock += 1;
        self.clock
    }
}

pub fn lines(log: &str) -> Vec<Parsed> {
    log.lines().map(|line| parse(Harness::OpenCode, line.as_bytes())).collect()
}

pub fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

pub fn tool(name: &str, state: Value) -> Value {
    json!({"type": "tool", "tool": name, "callID": "call_1", "state": state})
}

pub fn begun(prompt: &str) -> Value {
    json!({"role": "assistant", "parentID": prompt, "time": {"created": 5}})
}

pub fn finished(prompt: &str, finish: &str) -> Value {
    json!({"role": "assistant", "parentID": prompt, "time": {"created": 5, "completed": 6}, "finish": finish})
}
