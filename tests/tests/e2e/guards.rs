//! A member that sends what no honest node would, to a node whose memory is capped.

use std::path::Path;
use std::sync::Arc;

use pan_model::{Harness, Key, Position, Project, Record, Save, Session};
use pan_sync::{Config, Mesh};
use pan_tests::{Machine, Remote, Run, files_under, pan_binary, system};
use pan_vault::{Commit, Identity, Role, Scope, Vault};
use serde_json::json;

use crate::support::Written;

/// On the node's data, thread stacks included.
const CAP: &str = "--data=402653184";

/// A member that writes whatever it likes.
struct Rogue {
    vault: Arc<Vault>,
    mesh: Mesh,
    runtime: tokio::runtime::Runtime,
    _folder: tempfile::TempDir,
}

impl Rogue {
    fn join(machine: &Machine) -> Self {
        let (folder, runtime) =
            (tempfile::tempdir().unwrap(), tokio::runtime::Runtime::new().unwrap());
        let vault = Arc::new(Vault::open(folder.path(), Identity::from_seed([1; 32]), 1).unwrap());
        vault.introduce("rogue\x1b]0;owned\x07", Role::Full).unwrap();
        let (listen, addresses) = ("127.0.0.1:0".parse().unwrap(), folder.path().join("addresses"));
        let (code, peer) = (machine.invite().code, machine.status().listen.to_string());
        let mesh = runtime.block_on(async {
            let config = Config { listen, mdns: false, addresses };
            let mesh = Mesh::start(vault.clone(), config, Arc::new(|_, it| Box::pin(async { it })))
                .unwrap();
            mesh.join(&code, Some(&peer)).await.unwrap();
            mesh
        });
        Self { vault, mesh, runtime, _folder: folder }
    }

    fn send(&self, scope: u8, records: Vec<u8>, content: &[u8]) {
        let mut draft = self.vault.draft(Scope([scope; 16]));
        draft.append(content).unwrap();
        draft.commit(Commit { records, ..Commit::default() }).unwrap();
        self.runtime.block_on(self.mesh.sync());
    }

    /// Sends a conversation with a side file, and returns its id.
    fn converse(&self, scope: u8, id: &str, path: &str, side_file: &str) -> String {
        let line =
            json!({"type": "user", "uuid": "u", "message": {"role": "user", "content": "hello"}});
        let (line, key) = (format!("{line}\n"), Key(1));
        let session = Session {
            key,
            revision: 0,
            harness: Harness::ClaudeCode,
            id: id.into(),
            path: path.into(),
            cwd: Some("/notes".into()),
            home: "/".into(),
            project: Project { key: "folder:/notes".into(), name: "notes".into(), url: None },
            checkouts: Vec::new(),
            claim: None,
            restored: Vec::new(),
            parent: None,
        };
        let (from, to) = (Position::ORIGIN, Position::ORIGIN.after(line.as_bytes()));
        let save = |file: &str| {
            Record::Save(Save { session: key, file: file.into(), from, to, replaces: None, at: 0 })
        };
        let records = [Record::Session(session.into()), save(""), save(side_file)];
        self.send(scope, Record::encode(&records), line.repeat(2).as_bytes());
        pan_model::ConversationId::root([scope; 16]).to_string()
    }
}

/// Starts a node that the system ends if it takes too much memory.
fn capped(name: &str) -> (Machine, u32) {
    let machine = Machine::new(name);
    let mut up = machine.home().command(system("prlimit"));
    up.arg(CAP).arg(pan_binary()).args(["up", "--name", name, "--port", "0", "--no-open"]);
    up.args(["--listen", "127.0.0.1:0", "--no-mdns"]).run().success();
    let pid = machine.status().pid;
    (machine, pid)
}

fn planted(machine: &Machine) -> Vec<std::path::PathBuf> {
    let is_planted = |file: &Path| file.file_name().unwrap().to_string_lossy().contains("planted");
    files_under(machine.home().root()).into_iter().filter(|file| is_planted(file)).collect()
}

#[test]
fn a_members_paths_flags_and_bombs_do_no_harm() {
    let (desktop, pid) = capped("desktop");
    let (rogue, folder) = (Rogue::join(&desktop), desktop.folder("notes"));
    let (uuid, outside) = (uuid::Uuid::new_v4().to_string(), desktop.home().temp().join("planted"));
    let plain = format!("projects/notes/{uuid}.jsonl");
    let conversations = [
        rogue.converse(1, &uuid, &plain, "../../../../planted"),
        rogue.converse(2, &uuid, &plain, outside.to_str().unwrap()),
        rogue.converse(3, &uuid, "../planted/../../x.jsonl", "side"),
        rogue.converse(4, "../../../planted", &plain, "side"),
        rogue.converse(5, "--planted", &plain, "side"),
    ];
    // Over the cap once opened, and a few kilobytes until then.
    rogue.send(6, vec![0; 400 << 20], b"");
    rogue.send(7, vec![0x81; 1 << 20], b"");
    desktop.sync();

    for id in &conversations {
        desktop.try_pan(&["vault", "restore", id, "--to", &format!("out/{id}")]);
        let cwd = folder.to_str().unwrap();
        let resumed =
            desktop.try_pan(&["vault", "resume", id, "--no-launch", "--cwd", cwd, "--json"]);
        // The path of a transcript is worked out anew, so the third has nothing to refuse.
        let is_refused = resumed.code == Some(1) && resumed.stderr.contains("is not a name that");
        let is_resumed = resumed.code == Some(0) && !resumed.stdout.contains("planted");
        assert!(if *id == conversations[2] { is_resumed } else { is_refused }, "{resumed}");
    }
    let out = desktop.home().path().join("out");
    assert!(planted(&desktop).iter().all(|file| file.starts_with(&out)), "{:?}", planted(&desktop));
    assert!(!desktop.pan(&["status"]).contains('\x1b'));
    assert_eq!((desktop.list().len(), desktop.status().pid), (conversations.len(), pid));
}

#[test]
fn commits_that_reach_out_of_the_work_tree_write_nothing_there() {
    let ((desktop, pid), laptop, remote) =
        (capped("desktop"), Machine::new("laptop"), Remote::new("shop"));
    laptop.up();
    laptop.pair(&desktop);
    let link =
        format!("$(printf %s '{}' | git hash-object -w --stdin)", desktop.home().temp().display());
    let trees = [
        "040000 tree $inner\t..".to_owned(),
        "040000 tree $inner\t.git".to_owned(),
        format!("120000 blob {link}\tlink\n040000 tree $inner\tlink"),
    ];
    for (number, entries) in trees.iter().enumerate() {
        let [here, there] =
            [&laptop, &desktop].map(|it| it.clone_of(&remote, &format!("shop-{number}")));
        let script = format!(
            "inner=$(printf '100644 blob %s\\tplanted\\n' $(echo x | git hash-object -w --stdin) | git mktree)
             tree=$( (git ls-tree HEAD; echo \"{entries}\") | git mktree)
             git update-ref HEAD $(git commit-tree -p HEAD -m Forged $tree)"
        );
        laptop.command(&["sh", "-ec", &script]).current_dir(here.path()).run().success();
        let written = Written::new(&laptop, here.path(), "hello");
        laptop.try_pan(&["vault", "sync"]);
        desktop.conversation(&written.id);
        let cwd = there.path().to_str().unwrap();
        desktop.resume(&written.id, &["--cwd", cwd]);
        assert_eq!(there.git(&["rev-parse", "HEAD"]), here.git(&["rev-parse", "HEAD"]));
        assert!(planted(&desktop).is_empty(), "{:?}", planted(&desktop));
    }
    assert_eq!(desktop.status().pid, pid);
}
