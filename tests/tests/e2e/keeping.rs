//! Where conversations are safe, forgetting and erasing them, and leaving, between real nodes.

use std::path::Path;
use std::process::Command;

use pan_tests::{Machine, Remote, Run, eventually, files_under, write};
use serde_json::{Value, json};

use crate::support::{Written, do_some_work, keeper, mesh, restart_later, restored};

/// Where a conversation is safe as `list` has it, or "only here".
fn safe(machine: &Machine, session: &str) -> String {
    let rows: Vec<Value> = machine.pan_json(&["vault", "list"]);
    match rows.iter().find(|row| row["session_id"] == session || row["id"] == session) {
        None => "nowhere".into(),
        Some(row) if row["only_here"] == true => "only here".into(),
        Some(row) => names(&row["safe"]),
    }
}

fn names(list: &Value) -> String {
    Vec::from_iter(list.as_array().unwrap().iter().map(|name| name.as_str().unwrap())).join(", ")
}

fn can_close(machine: &Machine) -> bool {
    machine.pan_json::<Value>(&["status"])["lid"]["can_close"] == true
}

fn forgotten(machine: &Machine) -> Value {
    machine.pan_json::<Value>(&["vault", "status"])["forgotten"][0].clone()
}

/// The files in pan's home that hold some bytes.
fn holding(machine: &Machine, needle: impl AsRef<[u8]>) -> Vec<String> {
    let needle = needle.as_ref();
    let holds = |file: &Path| {
        std::fs::read(file).is_ok_and(|bytes| bytes.windows(needle.len()).any(|it| it == needle))
    };
    let files = files_under(machine.pan_home()).into_iter();
    let own = files.filter(|file| !file.ends_with("bin/pan") && holds(file));
    own.map(|file| file.display().to_string()).collect()
}

#[test]
fn a_conversation_is_safe_only_where_a_member_has_said_that_it_is() {
    let [laptop, desktop] = mesh(["laptop", "desktop"]);
    let nas = keeper("nas", &laptop);
    desktop.wait_until_connected(&nas);
    desktop.sync();
    desktop.kill();
    let (vault, backup) = (desktop.pan_home().join("vault"), desktop.home().temp().join("backup"));
    Command::new("cp").arg("-a").args([&vault, &backup]).run().success();
    nas.kill();

    let checkout = laptop.clone_of(&Remote::new("shop"), "shop");
    let written = Written::new(&laptop, checkout.path(), "start");
    let until = |machine: &Machine, places: &str| {
        eventually(places, || safe(machine, &written.id) == places);
    };
    until(&laptop, "only here");
    assert!(laptop.pan(&["status"]).contains("keep it open. 1 conversation has changes"));
    nas.up();
    laptop.sync();
    eventually("the lid can be closed", || can_close(&laptop));
    assert!(laptop.pan(&["vault", "list"]).contains("laptop, nas"));

    // The two are never on together, and each hears of the other from the keeper.
    laptop.down();
    desktop.up();
    until(&desktop, "desktop, laptop, nas");
    desktop.down();
    laptop.up();
    until(&laptop, "laptop, desktop, nas");
    nas.kill();
    laptop.kill();
    laptop.up();
    assert_eq!(safe(&laptop, &written.id), "laptop, desktop, nas");

    checkout.write("README.md", "edited by hand\n");
    until(&laptop, "only here");

    // A machine that is restored from a backup gets again what it had lost.
    std::fs::remove_dir_all(&vault).unwrap();
    std::fs::rename(&backup, &vault).unwrap();
    desktop.up();
    until(&laptop, "laptop, desktop");
    eventually("the desktop lists it", || desktop.list().len() == 1);
    assert_eq!(restored(&desktop, &written.id), [written.bytes()]);

    laptop.pan(&["vault", "remove", "desktop", "--yes"]);
    assert_eq!((safe(&laptop, &written.id), can_close(&laptop)), ("only here".into(), false));
}

#[test]
fn what_is_forgotten_goes_from_each_holder_after_30_days_of_its_own_or_at_once() {
    let [laptop, desktop] = mesh(["laptop", "desktop"]);
    let nas = keeper("nas", &laptop);
    desktop.wait_until_connected(&nas);
    let remote = Remote::new("shop");
    let checkout = laptop.clone_of(&remote, "shop");
    do_some_work(&checkout);
    let noise = String::from_iter((0..20_000).map(|_| uuid::Uuid::new_v4().to_string()));
    checkout.write("quokkafile.txt", &noise);
    let written = Written::new(&laptop, checkout.path(), "xylophone secret");
    let kept = Written::new(&laptop, laptop.folder("notes"), "harmless");
    laptop.sync();
    desktop.sync();
    let id = laptop.conversation(&written.id).id;
    desktop.clone_of(&remote, "shop");
    let resumed = Written::resumed(&desktop, &desktop.resume(&id, &[]));
    let export = laptop.folder("export");
    laptop.pan(&["vault", "restore", &id, "--to", export.to_str().unwrap()]);
    desktop.sync();
    laptop.sync();
    let objects = |machine: &Machine| files_under(machine.pan_home().join("vault/objects")).len();
    let cache = |machine: &Machine| machine.api(json!({"type": "disk_use"}))["cache"].clone();
    assert!(objects(&nas) > 0 && cache(&desktop).as_u64() > Some(100_000));
    assert!(!holding(&desktop, "xylophone").is_empty());

    let forget = |machine: &Machine| machine.pan(&["vault", "forget", "--project", "shop"]);
    forget(&desktop);
    eventually("it is hidden on the laptop", || laptop.list().len() == 1);
    let told = desktop.pan(&["vault", "gc", "--now"]);
    assert!(told.contains("Erased 1 conversation here") && told.contains("laptop, nas"), "{told}");
    assert!(desktop.pan_fails(2, &["vault", "forget", &id, "--undo"]).contains("undo there"));
    assert_eq!((objects(&desktop), holding(&desktop, "xylophone")), (0, vec![]));

    // An undo elsewhere brings it all back, code included.
    laptop.pan(&["vault", "forget", "--project", "shop", "--undo"]);
    eventually("the desktop has it again", || {
        laptop.sync();
        safe(&laptop, &id) == "laptop, desktop, nas"
    });
    assert_eq!(objects(&desktop), objects(&laptop));

    // The desktop is away, and hears of it only after the laptop has erased the deletion itself.
    desktop.down();
    let told = forget(&laptop);
    for file in [&written.path, &export] {
        assert!(told.contains(file.to_str().unwrap()), "{told}");
    }
    assert!(told.contains("on desktop (restored code)"), "{told}");
    laptop.sync();
    assert!(forgotten(&nas)["erase_at"].is_string());
    restart_later(&nas, 29);
    let due: jiff::Timestamp = forgotten(&nas)["erase_at"].as_str().unwrap().parse().unwrap();
    assert_eq!((due - jiff::Timestamp::now()).as_secs() / 86_400, 29);
    assert!(objects(&nas) > 0);
    restart_later(&nas, 31);
    eventually("the keeper has erased it", || names(&forgotten(&laptop)["erased"]) == "nas");
    assert_eq!(forgotten(&laptop)["title"], "xylophone secret");
    restart_later(&laptop, 31);
    eventually("the laptop has", || names(&forgotten(&laptop)["waiting"]) == "desktop");

    // What the desktop's agent adds on closing neither shows it again nor restarts the others' 30 days.
    resumed.add("{\"type\":\"cost-state\"}\n");
    desktop.up();
    eventually("it is hidden on the desktop", || forgotten(&desktop)["erase_at"].is_string());
    desktop.sync();
    eventually("the others are done", || names(&forgotten(&desktop)["waiting"]) == "desktop");
    assert_eq!(desktop.list().len(), 1);
    assert!(objects(&desktop) > 0, "its own 30 days have only begun");
    desktop.pan(&["vault", "gc", "--now"]);
    for machine in [&laptop, &desktop, &nas] {
        machine.sync();
        assert_eq!(objects(machine), 0, "{}", machine.name());
        for word in ["xylophone", "quokkafile", "/shop"] {
            assert_eq!(holding(machine, word), [""; 0], "{word}");
        }
        assert!(cache(machine).as_u64() < Some(1000));
    }
    assert_eq!(names(&forgotten(&laptop)["erased"]), "laptop, desktop, nas");
    assert_eq!(restored(&desktop, &kept.id), [kept.bytes()]);

    // New work in the checkout has snapshots of its own.
    let again = Written::new(&desktop, desktop.folder("shop"), "afresh");
    desktop.sync();
    laptop.sync();
    assert_eq!((laptop.list().len(), &*safe(&desktop, &again.id)), (2, "desktop, laptop, nas"));
    assert_eq!(laptop.resume(&again.id, &["--worktree"]).code, "worktree");

    let wiped = nas.try_pan(&["vault", "leave", "--wipe", "--yes"]).success();
    assert!(!wiped.stderr.contains("Warning") && !nas.pan_home().join("vault").exists(), "{wiped}");
}

#[test]
fn a_machine_leaves_with_what_it_has_pairs_again_and_is_wiped_but_for_work() {
    let [laptop, desktop, mini] = mesh(["laptop", "desktop", "mini"]);
    let remote = Remote::new("shop");
    let theirs = Written::new(&desktop, desktop.clone_of(&remote, "shop").path(), "theirs");
    let checkout = laptop.clone_of(&remote, "shop");
    let diary = laptop.folder("diary");
    laptop.pan(&["vault", "exclude", diary.to_str().unwrap()]);
    Written::new(&laptop, &diary, "dear diary");
    desktop.sync();
    let [clean, dirty] = ["clean", "dirty"].map(|name| {
        let folder = laptop.pan_home().join("worktrees/shop").join(name);
        checkout.git(&["worktree", "add", "-b", name, folder.to_str().unwrap()]);
        folder
    });
    write(dirty.join("idea.txt"), "uncommitted");

    let asked = laptop.pan_fails(1, &["vault", "leave"]);
    assert!(asked.contains("dear diary (excluded)") && asked.contains("--yes"), "{asked}");
    assert!(
        asked.contains("dirty: it has uncommitted work") && !asked.contains("clean"),
        "{asked}"
    );
    let left: Value = laptop.pan_json(&["vault", "leave", "--yes"]);
    assert!(!names(&left["told"]).is_empty());
    for (one, other) in [(&desktop, &mini), (&mini, &desktop)] {
        eventually("the others know", || one.status().peers.len() == 1);
        one.wait_until_connected(other);
    }
    assert!(laptop.status().peers.is_empty());
    assert_eq!(safe(&laptop, &theirs.id), "only here");
    assert_eq!(safe(&desktop, &theirs.id), "desktop, mini");
    assert_eq!(restored(&laptop, &theirs.id), [theirs.bytes()]);

    let alone = Written::new(&laptop, laptop.folder("notes"), "alone");
    theirs.add_turn("meanwhile");
    desktop.sync();
    laptop.sync();
    desktop.pair(&laptop);
    laptop.wait_until_connected(&mini);
    eventually("all have all again", || {
        laptop.sync();
        mini.list().len() == 2 && safe(&laptop, &theirs.id) == "laptop, desktop, mini"
    });
    assert_eq!(restored(&mini, &alone.id), [alone.bytes()]);
    assert_eq!(restored(&laptop, &theirs.id), [theirs.bytes()]);

    let own = laptop.pan_home().join("my notes.txt");
    write(&own, "not pan's");
    laptop.pan(&["skill", "install"]);
    let skill = laptop.agent(pan_tests::Harness::ClaudeCode).folder().join("skills/pan");
    assert!(skill.exists());
    let wiped: Value = laptop.pan_json(&["vault", "leave", "--wipe", "--yes"]);
    assert!(!skill.exists());
    assert_eq!(wiped["kept"], json!([dirty, own]));
    assert!(dirty.join("idea.txt").exists() && !clean.exists() && alone.path.exists());
    assert!(checkout.git(&["branch"]).contains("clean"));
    eventually("the wiped machine no longer counts", || safe(&mini, &alone.id) == "mini, desktop");
}
