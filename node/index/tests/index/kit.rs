//! Vaults with an index, and sessions that write Claude Code records into them.

use std::io::Read;
use std::sync::Arc;

use pan_index::{Index, Match, Row, Selection, View};
use pan_model::api::Window;
use pan_model::{Claim, Harness, Key, Position, Project, Record, Save, Session};
use pan_vault::{Commit, Identity, Inserted, Role, Scope, Summary, Vault};

pub const SCOPE: Scope = Scope([7; 16]);
pub const CLOSED: &str = "{\"type\":\"cost-state\"}\n";

pub fn prompt(text: &str) -> String {
    let message = serde_json::json!({"role": "user", "content": text});
    format!(
        "{}\n",
        serde_json::json!({"type": "user", "uuid": text, "timestamp": "2026-01-01T00:00:00Z", "message": message})
    )
}

pub fn reply(text: &str) -> String {
    let message =
        serde_json::json!({"role": "assistant", "content": [{"type": "text", "text": text}]});
    format!(
        "{}\n",
        serde_json::json!({"type": "assistant", "uuid": text, "timestamp": "2026-01-01T00:00:01Z", "message": message})
    )
}

pub fn turn(text: &str) -> String {
    prompt(text) + &reply(&format!("re {text}"))
}

pub struct Machine {
    pub vault: Arc<Vault>,
    pub index: Index,
    pub folder: tempfile::TempDir,
}

/// Machines that all know each other, named `m0`, `m1` and so on.
pub fn machines<const N: usize>() -> [Machine; N] {
    let all: [Machine; N] = std::array::from_fn(|number| {
        let folder = tempfile::tempdir().unwrap();
        let identity = Identity::from_seed([number as u8; 32]);
        let vault = Arc::new(Vault::open(folder.path(), identity, number as u64).unwrap());
        vault.introduce(&format!("m{number}"), Role::Full).unwrap();
        vault.seal_message(b"").unwrap();
        Machine {
            index: Index::open(&folder.path().join("index"), vault.clone()).unwrap(),
            vault,
            folder,
        }
    });
    for other in &all[1..] {
        all[0].vault.admit(other.vault.machine(), "", Role::Full).unwrap();
        other.vault.admit(all[0].vault.machine(), "", Role::Full).unwrap();
    }
    (0..3).for_each(|_| meet(&all));
    all
}

pub fn meet(all: &[Machine]) {
    for to in all {
        for from in all {
            from.vault.offered().unwrap().iter().for_each(|entry| to.receive(from, entry));
        }
        to.catch_up();
    }
}

impl Machine {
    pub fn receive(&self, from: &Self, entry: &Summary) {
        let entry = from.vault.entry(entry.id).unwrap();
        while let Inserted::Missing(objects) = self.vault.insert(&entry).unwrap() {
            for object in objects {
                self.vault.put_object(&from.vault.object(object).unwrap()).unwrap();
            }
        }
    }

    pub fn catch_up(&self) {
        // Here every entry is read ahead, and in `write` none is: both must give the same index.
        let (entries, mut reader) =
            (self.index.outstanding().unwrap().0, pan_index::Reader::default());
        let ahead = entries.iter().filter_map(|entry| reader.read(&self.index, entry).ok());
        self.index.apply(&entries, ahead.collect()).unwrap();
        self.vault.flush().unwrap();
        self.index.retire().unwrap();
    }

    pub fn write(&self, records: &[Record], content: &str) {
        let mut draft = self.vault.draft(SCOPE);
        draft.append(content.as_bytes()).unwrap();
        let entry =
            draft.commit(Commit { records: Record::encode(records), ..Commit::default() }).unwrap();
        self.index.apply(&[entry], Vec::new()).unwrap();
    }

    /// A session that saves a file from its start.
    pub fn begin(&self, key: i64) -> Writer<'_> {
        self.session(key, None)
    }

    /// A session that continues the conversation as this machine has it.
    pub fn claim(&self, key: i64) -> Writer<'_> {
        let sessions = self.view(|view| view.sessions(SCOPE));
        let generation =
            sessions.iter().map(|session| session.record.generation()).max().unwrap() + 1;
        self.session(key, Some(Claim { at: self.root().tip, generation, made_at: 0, left: None }))
    }

    /// A session with any claim.
    pub fn session(&self, key: i64, claim: Option<Claim>) -> Writer<'_> {
        self.session_of(Harness::ClaudeCode, key, claim)
    }

    /// A session of any agent.
    pub fn session_of(&self, harness: Harness, key: i64, claim: Option<Claim>) -> Writer<'_> {
        let session = Session {
            key: Key(key),
            harness,
            id: "native".into(),
            path: "projects/p/native.jsonl".into(),
            cwd: Some("/p".into()),
            home: "/".into(),
            project: Project { key: "folder:/p".into(), name: "p".into(), url: None },
            checkouts: Vec::new(),
            revision: 0,
            claim,
            restored: Vec::new(),
            parent: None,
        };
        self.write(&[Record::Session(session.into())], "");
        Writer {
            machine: self,
            session: Key(key),
            at: claim.map_or(Position::ORIGIN, |claim| claim.at),
        }
    }

    pub fn view<T>(&self, read: impl FnOnce(View<'_>) -> pan_index::Result<T>) -> T {
        self.index.read(read).unwrap()
    }

    pub fn rows(&self) -> Vec<Row> {
        self.view(|view| view.in_scope(SCOPE))
    }

    pub fn search(&self, words: &str, limit: u32) -> Vec<Match> {
        self.view(|view| view.search(words, &Selection::default(), i64::MIN..=i64::MAX, limit))
    }

    pub fn root(&self) -> Row {
        self.rows().into_iter().find(|row| row.parent.is_none()).unwrap()
    }

    pub fn bytes(&self, row: &Row) -> String {
        let mut text = String::new();
        self.view(|view| Ok(view.read_history(&view.history(row)?).read_to_string(&mut text)?));
        text
    }

    pub fn texts(&self, row: &Row, window: Window, limit: u32) -> Vec<String> {
        let slice = self.view(|view| {
            view.slice(row.owner.record.harness, &view.history(row)?, window, limit, |_| {})
        });
        slice.unwrap().items.into_iter().map(|item| item.content.text).collect()
    }

    pub fn owner(&self, row: &Row) -> String {
        self.vault.roster().name(row.owner.machine)
    }

    /// All that a user could see.
    pub fn everything(&self) -> String {
        let describe = |row: Row| {
            let (items, versions) = self.view(|view| {
                let history = view.history(&row)?;
                Ok((
                    view.slice(Harness::ClaudeCode, &history, Window::First, 9999, |_| {})?,
                    view.versions(&history)?,
                ))
            });
            let Row { id, parent, tip, owner, title, prompts, in_turn, answer, .. } = &row;
            format!(
                "{:?}\n",
                (
                    id,
                    parent,
                    tip,
                    owner,
                    title,
                    prompts,
                    in_turn,
                    answer,
                    self.bytes(&row),
                    items,
                    versions
                )
            )
        };
        self.rows().into_iter().map(describe).collect()
    }
}

pub struct Writer<'a> {
    pub machine: &'a Machine,
    session: Key,
    pub at: Position,
}

impl Writer<'_> {
    pub fn save(&mut self, lines: &str) -> &mut Self {
        self.add(lines, None)
    }

    pub fn rewrite(&mut self, lines: &str) -> &mut Self {
        let old = self.at;
        self.at = old.restarted();
        self.add(lines, Some(old))
    }

    fn add(&mut self, lines: &str, replaces: Option<Position>) -> &mut Self {
        let to = lines.split_inclusive('\n').fold(self.at, |at, line| at.after(line.as_bytes()));
        let save =
            Save { session: self.session, file: String::new(), from: self.at, to, replaces, at: 0 };
        self.machine.write(&[Record::Save(save)], lines);
        self.at = to;
        self
    }
}
