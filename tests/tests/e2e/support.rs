//! What several stories need.

use std::path::{Path, PathBuf};

use pan_tests::{Checkout, Harness, Machine, Resumed, Run, append, eventually, files_under, write};
use serde_json::{Value, json};

/// Running machines, each paired with the first and connected to all.
pub fn mesh<const N: usize>(names: [&str; N]) -> [Machine; N] {
    let machines = names.map(Machine::new);
    machines.iter().for_each(|machine| _ = machine.up());
    machines[1..].iter().for_each(|other| machines[0].pair(other));
    for (index, machine) in machines.iter().enumerate() {
        machines[index + 1..].iter().for_each(|other| machine.wait_until_connected(other));
    }
    machines
}

/// A running keeper, which `inviter` has invited and is connected to.
pub fn keeper(name: &str, inviter: &Machine) -> Machine {
    let keeper = Machine::new(name);
    keeper.configure("keeper = true");
    keeper.up();
    let invite: Value = inviter.pan_json(&["vault", "invite", "--keeper", "--yes"]);
    let (code, peer) = (invite["code"].as_str().unwrap(), inviter.status().listen.to_string());
    keeper.pan(&["vault", "join", code, "--peer", &peer, "--yes"]);
    inviter.wait_until_connected(&keeper);
    keeper
}

/// Starts a stopped machine, and waits until it and `other` have each other's data.
pub fn reunite(stopped: &Machine, other: &Machine) {
    stopped.up();
    stopped.wait_until_connected(other);
    other.sync();
    stopped.sync();
    other.sync();
}

/// `pan vault resume --no-launch`, with all that it told the user.
pub fn resume_noting(machine: &Machine, id: &str, flags: &[&str]) -> (Resumed, String) {
    let reply: Value = machine.pan_json(&[&["vault", "resume", id, "--no-launch"], flags].concat());
    (serde_json::from_value(reply.clone()).unwrap(), reply["notes"].to_string())
}

/// The titles of a machine's conversations, sorted.
pub fn titles(machine: &Machine) -> Vec<String> {
    let mut titles: Vec<_> = machine.list().into_iter().map(|row| row.title).collect();
    titles.sort();
    titles
}

/// How many entries a machine's vault has.
pub fn entries(machine: &Machine) -> u64 {
    machine.api(json!({"type": "check"}))["entries"].as_u64().unwrap()
}

/// Waits until a node has finished or undone each restore that was cut short.
#[track_caller]
pub fn wait_for_restores(machine: &Machine) {
    eventually("no restore is unfinished", || {
        let journals = files_under(machine.pan_home().join("journal"));
        !journals.iter().any(|file| file.extension().is_some_and(|end| end == "restore1"))
    });
}

/// The texts of a conversation's items of one kind.
pub fn texts(machine: &Machine, id: &str, kind: &str) -> Vec<String> {
    machine.show(id).into_iter().filter(|item| item.kind == kind).map(|item| item.text).collect()
}

/// The bytes of a conversation's files as `pan vault restore` writes them, the transcript first.
pub fn restored(machine: &Machine, id: &str) -> Vec<Vec<u8>> {
    let to = tempfile::tempdir_in(machine.home().temp()).unwrap();
    let reply: Value =
        machine.pan_json(&["vault", "restore", id, "--to", to.path().to_str().unwrap()]);
    reply["files"]
        .as_array()
        .unwrap()
        .iter()
        .map(|file| std::fs::read(file.as_str().unwrap()).unwrap())
        .collect()
}

/// Leaves a checkout on a new branch with an unpushed commit and staged, unstaged and untracked work.
pub fn do_some_work(checkout: &Checkout) {
    checkout.git(&["switch", "--create", "feature"]);
    checkout.write("src/lib.rs", "pub fn committed() {}\n");
    checkout.commit("Add a library");
    checkout.write("README.md", "staged\n");
    checkout.git(&["add", "README.md"]);
    checkout.write("README.md", "staged\nand then edited\n");
    checkout.write("notes/untracked.txt", "never added\n");
}

/// A Claude Code transcript that a test writes line by line, dated now.
pub struct Written {
    pub id: String,
    pub path: PathBuf,
    cwd: PathBuf,
}

impl Written {
    /// A session in `cwd` with no file yet.
    pub fn empty(machine: &Machine, cwd: impl AsRef<Path>) -> Self {
        Self::with_id(machine, cwd, &uuid::Uuid::new_v4().to_string())
    }

    /// A session in `cwd` with one turn.
    pub fn new(machine: &Machine, cwd: impl AsRef<Path>, prompt: &str) -> Self {
        let written = Self::empty(machine, cwd);
        written.add_turn(prompt);
        written
    }

    pub fn with_id(machine: &Machine, cwd: impl AsRef<Path>, id: &str) -> Self {
        let cwd = cwd.as_ref().to_owned();
        let folder: String = cwd
            .to_str()
            .unwrap()
            .chars()
            .map(|c| if c.is_ascii_alphanumeric() { c } else { '-' })
            .collect();
        let path = machine
            .agent(Harness::ClaudeCode)
            .folder()
            .join(format!("projects/{folder}/{id}.jsonl"));
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        Self { id: id.into(), path, cwd }
    }

    /// The session that a resume made.
    pub fn resumed(machine: &Machine, resumed: &Resumed) -> Self {
        Self::with_id(machine, &resumed.cwd, &resumed.session_id)
    }

    pub fn prompt(&self, text: &str) -> String {
        self.record("user", json!({"role": "user", "content": text}))
    }

    pub fn turn(&self, prompt: &str) -> String {
        let content = json!([{"type": "text", "text": format!("re {prompt}")}]);
        self.prompt(prompt)
            + &self.record(
                "assistant",
                json!({"role": "assistant", "content": content, "stop_reason": "end_turn"}),
            )
    }

    pub fn add_turn(&self, prompt: &str) {
        self.add(self.turn(prompt));
    }

    pub fn add(&self, bytes: impl AsRef<[u8]>) {
        if self.path.exists() { append(&self.path, bytes) } else { write(&self.path, bytes) }
    }

    pub fn bytes(&self) -> Vec<u8> {
        std::fs::read(&self.path).unwrap()
    }

    fn record(&self, kind: &str, message: Value) -> String {
        let (uuid, now) = (uuid::Uuid::new_v4().to_string(), jiff::Timestamp::now().to_string());
        let record = json!({"type": kind, "uuid": uuid, "sessionId": self.id, "cwd": self.cwd, "gitBranch": "main", "timestamp": now, "message": message});
        format!("{record}\n")
    }
}

/// What to preload for a program's clock to follow `faketime`'s variables.
pub fn faketime_library() -> String {
    let asked = ["-f", "+0", "printenv", "LD_PRELOAD"];
    std::process::Command::new("faketime").args(asked).run().success().stdout.trim().into()
}

/// Restarts a node with its clock some days ahead.
pub fn restart_later(machine: &Machine, days: u32) {
    machine.kill();
    let library = faketime_library();
    let offset = format!("+{days}d");
    let clock =
        [("LD_PRELOAD", &*library), ("FAKETIME", &offset), ("FAKETIME_DONT_FAKE_MONOTONIC", "1")];
    machine.pan_command(&["up", "--no-open"]).envs(clock).run().success();
}
