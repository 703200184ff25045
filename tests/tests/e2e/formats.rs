//! Homes that other releases wrote: an earlier one opens whole, and a later one is left alone.
//!
//! `tests/samples/N` is a home of format N with what it held. Never change one that was released.
//! `WRITE_SAMPLE=N` writes the sample of a new format.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use pan_tests::{Generator, Harness, Machine, Run, append, files_under, write};
use serde_json::{Value, json};

use crate::support::{Written, mesh, restored};

const CODE: &str = "the one with code";

fn samples() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("samples")
}

#[test]
fn the_vault_of_every_release_opens_whole() {
    if let Ok(format) = std::env::var("WRITE_SAMPLE") {
        write_sample(&samples().join(format));
    }
    let samples = Vec::from_iter(fs::read_dir(samples()).unwrap().map(|it| it.unwrap().path()));
    assert!(!samples.is_empty());
    for sample in samples {
        let machine = Machine::new("laptop");
        copy(&sample.join("home"), &machine.pan_home());
        machine.up();
        let checked = machine.api(json!({"type": "check"}));
        assert_eq!((&checked["damaged"], &checked["needs_restart"]), (&json!([]), &json!(false)));
        machine.sync();
        let held: Value =
            serde_json::from_slice(&fs::read(sample.join("held.json")).unwrap()).unwrap();
        assert_eq!(contents(&machine), held);

        let id = machine.list().into_iter().find(|row| row.title == CODE).unwrap().id;
        let checkout = machine.checkout(machine.resume(&id, &["--clone"]).cwd);
        assert_eq!(checkout.git(&["log", "--format=%s"]).trim(), "Begin");
        assert_eq!(checkout.git(&["show", ":list.txt"]).trim(), "staged");
        assert_eq!(
            ["list.txt", "new.txt"].map(|file| checkout.read(file)),
            ["edited\n", "untracked\n"]
        );

        let desktop = Machine::new("another");
        desktop.up();
        machine.pair(&desktop);
        desktop.sync();
        assert_eq!(desktop.list().len() + 1, machine.list().len(), "one is excluded");
    }
}

#[test]
fn a_newer_vault_is_refused_with_the_way_out_and_nothing_changes() {
    let machine = Machine::new("laptop");
    Written::new(&machine, machine.folder("notes"), "one");
    for is_killed in [false, true] {
        machine.up();
        machine.sync();
        if is_killed {
            machine.kill()
        } else {
            machine.down()
        }
        let set_format = |format: u32| {
            let db =
                rusqlite::Connection::open(machine.pan_home().join("vault/entries.db")).unwrap();
            let keep_log = rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;
            db.set_db_config(keep_log, is_killed).unwrap();
            db.pragma_update(None, "user_version", format).unwrap();
            db.pragma_update(None, "application_id", 0x7061_6e00 + format).unwrap();
        };
        set_format(2);
        let files = || -> BTreeMap<_, _> {
            // SQLite's `-shm` file is only its index of the log.
            let is_kept = |file: &PathBuf| {
                !["node.log", "entries.db-shm"].iter().any(|it| file.ends_with(it))
            };
            let files = files_under(machine.pan_home()).into_iter().filter(is_kept);
            files
                .map(|file| (blake3::hash(&fs::read(&file).unwrap()), file))
                .map(|(hash, file)| (file, hash))
                .collect()
        };
        let before = files();
        for command in
            [&["up", "--no-open", "--name", "renamed"][..], &["vault", "check"], &["conv", "list"]]
        {
            let refusal = machine.pan_fails(1, command);
            assert!(refusal.contains("format 2") && refusal.contains("Upgrade pan"), "{refusal}");
        }
        assert_eq!(files(), before);
        set_format(1);
    }
}

/// What a machine shows, without anything that depends on where or when it runs.
fn contents(machine: &Machine) -> Value {
    let conversation = |row: pan_tests::Row| {
        let hash = |bytes: &Vec<u8>| blake3::hash(bytes).to_string()[..16].to_owned();
        let said = machine.show(&row.id).into_iter().filter(|item| item.kind == "user");
        let said = said.map(|item| item.text).collect::<String>().into_bytes();
        let marks: Vec<Value> = machine.pan_json(&["conv", "bookmarks", &row.id]);
        let described = json!({
            "title": row.title, "harness": row.harness, "machine": row.machine, "parent": row.parent,
            "prompts": row.prompts, "said": hash(&said),
            "files": Vec::from_iter(restored(machine, &row.id).iter().map(hash)),
            "bookmarks": Vec::from_iter(marks.iter().map(|it| [&it["item"], &it["label"]])),
        });
        (row.id, described)
    };
    let conversations: BTreeMap<_, _> = machine.list().into_iter().map(conversation).collect();
    let peers = Vec::from_iter(machine.status().peers.into_iter().map(|peer| peer.name));
    let keys = machine.pan(&["vault", "export-key"]).matches("AGE-SECRET-KEY").count();
    json!({"conversations": conversations, "peers": peers, "keys": keys})
}

/// Has every kind of member, all four agents, objects, a repack, a catalog, code, a fork, an
/// exclusion, a deletion and several keys.
fn write_sample(folder: &Path) {
    let [laptop, desktop, stolen] = mesh(["laptop", "desktop", "stolen"]);
    let mut generator = Generator::new(1);
    generator.conversation(&desktop, Harness::Codex, desktop.folder("notes"), 110_000);
    Written::new(&stolen, stolen.folder("notes"), "from a machine that was removed");
    [&desktop, &stolen].into_iter().for_each(Machine::sync);
    laptop.pan(&["vault", "remove", "stolen", "--yes"]);
    for harness in [Harness::Pi, Harness::OpenCode] {
        laptop.agent(harness).prompt(laptop.folder("notes"), &format!("Hello to {harness}."));
    }

    let mut long =
        generator.conversation(&laptop, Harness::ClaudeCode, laptop.folder("notes"), 5_000);
    for number in 0..10 {
        laptop.sync();
        append(long.path.clone(), long.next_remark(&format!("Remark {number}.")));
    }
    let id = &long.session_id;
    laptop.pan(&["conv", "rename", id, "renamed and repacked"]);
    laptop.pan(&["conv", "bookmark", id, &laptop.show(id)[0].id, "the start"]);
    laptop.pan(&["conv", "clone", id]);

    let checkout = desktop.checkout(desktop.folder("list"));
    checkout.git(&["init"]);
    checkout.write("list.txt", "committed\n");
    checkout.commit("Begin");
    checkout.write("list.txt", "staged\n");
    checkout.git(&["add", "list.txt"]);
    checkout.write("list.txt", "edited\n");
    checkout.write("new.txt", "untracked\n");
    Written::new(&desktop, checkout.path(), CODE);

    laptop.pan(&["vault", "exclude", laptop.folder("private").to_str().unwrap()]);
    Written::new(&laptop, laptop.folder("private"), "excluded");
    let forgotten = Written::new(&desktop, desktop.folder("notes"), "forgotten");
    desktop.sync();
    laptop.pan(&["vault", "forget", &forgotten.id]);
    laptop.pan(&["vault", "gc", "--now"]);
    write(folder.join("held.json"), format!("{:#}\n", contents(&laptop)));
    desktop.down();
    laptop.down();
    for name in ["machine.key", "vault"] {
        copy(&laptop.pan_home().join(name), &folder.join("home").join(name));
    }
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to.parent().unwrap()).unwrap();
    Command::new("cp").arg("-R").arg(from).arg(to).run().success();
}
