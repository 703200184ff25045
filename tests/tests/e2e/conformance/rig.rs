//! A running machine with a project, one agent under test, and a record of its notifications.

use std::fs;
use std::path::PathBuf;

use pan_tests::{Agent, Harness, Machine, Model, Supervised, descendants, eventually_some};
use serde_json::Value;

use super::table;

const NOTIFY: &str = r#"notify = '''echo "$PAN_EVENT|$PAN_CONVERSATION_ID|$PAN_HARNESS|$PAN_CWD|$PAN_TITLE|$PAN_DETAIL" >> ~/notified'''"#;

pub struct Rig {
    pub harness: Harness,
    pub machine: Machine,
    /// A git checkout with one commit.
    pub folder: PathBuf,
}

impl Rig {
    pub fn new(harness: Harness) -> Self {
        Self::configured(harness, "laptop", "")
    }

    /// Two paired machines.
    pub fn pair(harness: Harness) -> (Self, Self) {
        let (laptop, desktop) = (Self::new(harness), Self::configured(harness, "desktop", ""));
        laptop.machine.pair(&desktop.machine);
        (laptop, desktop)
    }

    pub fn configured(harness: Harness, name: &str, toml: &str) -> Self {
        let machine = Machine::asking(name);
        let folder = machine.folder("shop");
        let checkout = machine.checkout(&folder);
        checkout.git(&["init"]);
        checkout.write("README.md", "A shop\n");
        checkout.commit("Open the shop");
        machine.configure(&format!("{NOTIFY}\n{toml}"));
        machine.up();
        Self { harness, machine, folder }
    }

    pub fn agent(&self) -> Agent<'_> {
        self.machine.agent(self.harness)
    }

    pub fn model(&self) -> &Model {
        self.machine.model()
    }

    #[track_caller]
    pub fn begin(&self, more: &[&str]) -> Supervised<'_> {
        self.machine.begin(self.harness, &self.folder, more)
    }

    /// What a row of the table in `docs/agents.md` says of the agent.
    pub fn can(&self, row: &str) -> bool {
        table::says(self.harness, row)
    }

    /// What `--model` takes for the first or the second of the agent's two models.
    pub fn model_id(&self, index: usize) -> String {
        let word = self.agent().models()[index];
        match self.harness {
            Harness::ClaudeCode | Harness::Codex => word.into(),
            Harness::Pi | Harness::OpenCode => format!("standin/{word}"),
        }
    }

    /// Whether the project has a file.
    pub fn has(&self, name: &str) -> bool {
        self.folder.join(name).exists()
    }

    /// The prompt that has the agent write a file in the project with its own tool.
    pub fn edit(&self, name: &str) -> String {
        format!("EDIT: {} the line of {name}", self.folder.join(name).display())
    }

    /// Waits until a command has written a process id to a file in the project.
    #[track_caller]
    pub fn pid_in(&self, name: &str) -> u32 {
        eventually_some(&format!("{name} holds a process id"), || {
            fs::read_to_string(self.folder.join(name)).ok()?.strip_suffix('\n')?.parse().ok()
        })
    }

    /// Every process below the node.
    pub fn processes(&self) -> Vec<u32> {
        descendants(self.machine.status().pid)
    }

    /// Waits until `notify` has been told of an event with a title or detail that holds `text`.
    #[track_caller]
    pub fn wait_for_notice(&self, event: &str, talk: &Supervised<'_>, text: &str) {
        let start = format!("{event}|{}|{}|{}|", talk.id, self.harness, self.folder.display());
        eventually_some(&format!("notify is told {start}…{text}"), || {
            let notified = fs::read_to_string(self.machine.home().path().join("notified")).ok()?;
            let mut told = notified.lines().filter_map(|line| line.strip_prefix(&start));
            told.any(|rest| rest.contains(text)).then_some(())
        });
    }
}

/// Fails unless a text, or any value as JSON, holds all of some words.
#[track_caller]
pub fn assert_holds(said: impl ToString, words: &[&str]) {
    let said = said.to_string();
    assert!(words.iter().all(|word| said.contains(word)), "expected {words:?} in: {said}");
}

/// The elements of a JSON array.
#[track_caller]
pub fn each(list: &Value) -> std::slice::Iter<'_, Value> {
    list.as_array().unwrap_or_else(|| panic!("{list} is no array")).iter()
}
