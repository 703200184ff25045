//! A scratch machine, a conversation in memory, and records to fill them with.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, BufRead};
use std::path::{Path, PathBuf};

use pan_agents::{Agent, Environment, Error, Found, Parsed, Placed, Restore, Source, Staged};
use pan_model::{Harness, Kind, TRANSCRIPT};
use serde_json::{Value, json};
use tempfile::TempDir;

pub const X: &str = "01900000-0000-7000-8000-00000000000a";
pub const Y: &str = "01900000-0001-7000-8000-00000000000b";
pub const Z: &str = "01900000-0002-7000-8000-00000000000c";

pub struct Machine {
    pub agent: Box<dyn Agent>,
    pub folder: TempDir,
    environment: Environment,
}

impl Machine {
    pub fn new(harness: Harness) -> Self {
        Self::with(harness, &[])
    }

    /// A machine with these variables set to paths in its folder.
    pub fn with(harness: Harness, variables: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        let variables = [("HOME", "home")].iter().chain(variables);
        let environment: Environment =
            variables.map(|(name, path)| (name.into(), folder.path().join(path).into())).collect();
        Self { agent: agent(harness, &environment), folder, environment }
    }

    /// Finds the agent's folders again, as a new node would.
    pub fn restart(&mut self) {
        self.agent = agent(self.agent.harness(), &self.environment);
    }

    /// Writes a file below the agent's folder.
    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.agent.home().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    }

    /// The session and name of a file that is captured.
    pub fn identify(&self, path: &Path) -> Option<(String, String)> {
        match self.agent.identify(path).unwrap()? {
            Found::File { session_id, name, .. } => Some((session_id, name)),
            other => panic!("{other:?} is no session's file"),
        }
    }

    pub fn stage(&self, saved: &Saved) -> Result<Box<dyn Staged>, Error> {
        self.agent.stage(Restore {
            session_ids: &saved.ids,
            new_id: saved.new_id,
            path: &saved.path,
            cwd: Path::new("/code/app"),
            source: saved,
            staging: &TempDir::new_in(&self.folder).unwrap().keep(),
        })
    }

    pub fn restore(&self, saved: &Saved) -> Restored {
        let staged = self.stage(saved).unwrap();
        let id = staged.session_id().to_owned();
        let restored =
            Restored { id, files: staged.files().into(), notes: staged.notes().join(" ") };
        staged.install().unwrap();
        restored
    }
}

fn agent(harness: Harness, environment: &Environment) -> Box<dyn Agent> {
    pan_agents::agents(environment).into_iter().find(|agent| agent.harness() == harness).unwrap()
}

pub struct Restored {
    pub id: String,
    pub files: Vec<Placed>,
    pub notes: String,
}

impl Restored {
    pub fn file(&self, name: &str) -> &Placed {
        self.files.iter().find(|file| file.name == name).unwrap()
    }

    pub fn transcript(&self) -> String {
        read(&self.file(TRANSCRIPT).path)
    }
}

/// A conversation as the vault would give it.
#[derive(Default)]
pub struct Saved {
    pub ids: Vec<String>,
    pub new_id: bool,
    pub path: String,
    pub files: BTreeMap<String, String>,
    pub others: BTreeMap<String, String>,
}

impl Saved {
    pub fn new(transcript: impl Into<String>) -> Self {
        let saved = Self { ids: vec![X.into()], path: rollout(X), ..Self::default() };
        saved.with(TRANSCRIPT, transcript)
    }

    pub fn with(mut self, name: &str, text: impl Into<String>) -> Self {
        self.files.entry(name.into()).or_default().push_str(&text.into());
        self
    }
}

impl Source for Saved {
    fn names(&self) -> Vec<String> {
        self.files.keys().cloned().collect()
    }

    fn open(&self, name: &str) -> io::Result<Box<dyn BufRead + '_>> {
        Ok(Box::new(self.files[name].as_bytes()))
    }

    fn open_session(&self, session_id: &str) -> io::Result<Option<Box<dyn BufRead + '_>>> {
        Ok(self.others.get(session_id).map(|text| Box::new(text.as_bytes()) as _))
    }
}

pub fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap()
}

pub fn file(session_id: &str, name: &str) -> Option<(String, String)> {
    Some((session_id.into(), name.into()))
}

/// Each item's kind and text.
pub fn shown(parsed: &Parsed) -> Vec<(Kind, &str)> {
    parsed.items.iter().map(|item| (item.kind, item.text.as_str())).collect()
}

/// Registers this process as a Claude Code that has the session open, with `changes` to the record.
pub fn register(machine: &Machine, session_id: &str, changes: &[(&str, Value)]) -> PathBuf {
    let mut record = json!({"pid": std::process::id(), "sessionId": session_id, "status": "idle"});
    for (key, value) in changes {
        record[key] = value.clone();
    }
    machine.write("sessions/1.json", record.to_string())
}

/// Locks a thread as Codex does.
pub fn load(machine: &Machine, thread: &str) -> fs::File {
    let lock =
        fs::File::open(machine.write(&format!("thread-writer-locks/{thread}.lock"), "")).unwrap();
    lock.try_lock().unwrap();
    lock
}

/// A rollout's path below Codex's folder.
pub fn rollout(ids: &str) -> String {
    format!("sessions/2026/03/04/rollout-2026-03-04T05-06-07-{ids}.jsonl")
}

pub fn meta(ordinal: u64, id: &str, more: &[(&str, Value)]) -> String {
    let mut payload =
        json!({"session_id": id, "id": id, "cwd": "/old/app", "model_provider": "openai"});
    for (key, value) in more {
        payload[key] = value.clone();
    }
    codex_line(ordinal, "session_meta", &payload)
}

/// The link to a rollout's lines before the ordinal `end`, which are `kept`.
pub fn keeps(rollout: &str, end: u64, kept: &str) -> [(&'static str, Value); 1] {
    let base =
        json!({"thread_id": rollout, "end_ordinal_exclusive": end, "end_byte_offset": kept.len()});
    [("history_base", base)]
}

pub fn said(ordinal: u64, text: &str) -> String {
    codex_line(ordinal, "event_msg", &json!({"type": "user_message", "message": text}))
}

pub fn codex_line(ordinal: u64, kind: &str, payload: &Value) -> String {
    let at = "2026-03-04T05:06:07.000Z";
    format!("{}\n", json!({"timestamp": at, "ordinal": ordinal, "type": kind, "payload": payload}))
}
