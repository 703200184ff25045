//! The vault and the index after damage, a freeze and a copied home.

use std::fs;
use std::process::Command;

use pan_tests::{Generator, Harness, Machine, Run, eventually, files_under, write};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::support::{Written, faketime_library, mesh, restored, reunite, texts};

#[test]
fn check_names_damage_and_repairs_it_from_a_peer() {
    let [laptop, desktop] = mesh(["laptop", "desktop"]);
    // A running node could catch the file half written, and save it as two entries.
    laptop.down();
    let transcript =
        Generator::new(5).conversation(&laptop, Harness::Codex, laptop.folder("notes"), 1_500_000);
    reunite(&laptop, &desktop);
    laptop.sync();
    desktop.sync();
    laptop.down();
    let objects = files_under(desktop.pan_home().join("vault/objects"));
    let mut bytes = fs::read(&objects[0]).unwrap();
    bytes[3000] ^= 1;
    write(&objects[0], bytes);
    fs::remove_file(&objects[1]).unwrap();

    let checked = desktop.try_pan(&["vault", "check"]).exits(1);
    assert!(
        checked.stdout.contains("missing or damaged")
            && checked.stdout.contains(&transcript.keyword),
        "{}",
        checked.stdout
    );
    assert!(
        desktop
            .pan_fails(1, &["vault", "restore", &transcript.session_id, "--to", "out"])
            .contains("pan vault check")
    );
    reunite(&laptop, &desktop);
    assert_eq!(desktop.pan_json::<Value>(&["vault", "check"])["repaired"], 1);
    assert!(restored(&desktop, &transcript.session_id) == [fs::read(&transcript.path).unwrap()]);
}

#[test]
fn gc_erases_what_is_forgotten_though_another_conversation_is_damaged() {
    let laptop = Machine::new("laptop");
    // The first turn is long enough for an object, and the others make it worth repacking.
    let damaged = Written::new(&laptop, laptop.folder("notes"), &"Read on. ".repeat(7000));
    let doomed = Written::new(&laptop, laptop.folder("notes"), "doomed");
    laptop.up();
    for turn in 0..10 {
        laptop.sync();
        damaged.add_turn(&turn.to_string());
    }
    laptop.sync();
    laptop.down();
    fs::remove_file(&files_under(laptop.pan_home().join("vault/objects"))[0]).unwrap();

    laptop.up();
    laptop.pan(&["vault", "forget", &doomed.id]);
    let told = laptop.pan(&["vault", "gc", "--now"]);
    assert!(told.contains("Erased 1 conversation here"), "{told}");
    assert!(laptop.status().warnings.concat().contains("upkeep is failing"));
}

#[test]
fn check_rebuilds_a_damaged_or_missing_database_and_what_is_excluded_stays() {
    let [laptop, desktop] = mesh(["laptop", "desktop"]);
    let theirs = Written::new(&desktop, desktop.folder("notes"), "on the desktop");
    laptop.pan(&["vault", "exclude", laptop.folder("private").to_str().unwrap()]);
    let private = Written::new(&laptop, laptop.folder("private"), "stays here");
    let shared = Written::new(&laptop, laptop.folder("notes"), "on the laptop");
    let database = laptop.pan_home().join("vault/entries.db");
    let damage: [&dyn Fn(); 2] = [&|| fs::remove_file(&database).unwrap(), &|| {
        // The list of free pages, which no start reads.
        let mut bytes = fs::read(&database).unwrap();
        bytes[39] ^= 1;
        write(&database, bytes);
    }];
    for damage in damage {
        desktop.sync();
        laptop.sync();
        laptop.down();
        damage();
        reunite(&laptop, &desktop);
        assert!(laptop.pan(&["vault", "check"]).contains("all whole"));
        for written in [&theirs, &private, &shared] {
            assert!(restored(&laptop, &written.id) == [written.bytes()]);
        }
        desktop.sync();
        assert_eq!(desktop.list().len(), 2);
    }
    assert!(laptop.status().warnings.concat().contains("has been rebuilt. Every entry was kept."));
}

#[test]
fn a_deleted_or_damaged_index_is_rebuilt_with_the_same_ids() {
    let machine = Machine::new("laptop");
    let history = Generator::new(6).history(&machine, 4, 400_000);
    machine.up();
    machine.sync();
    let id = &history[0].session_id;
    machine.pan(&["conv", "rename", id, "renamed"]);
    let everything = || {
        [&["vault", "list"][..], &["vault", "show", id], &["search", &history[1].keyword]]
            .map(|command| machine.pan(&[command, &["--json"]].concat()))
    };
    let before = everything();
    history.iter().for_each(|transcript| fs::remove_file(&transcript.path).unwrap());
    let index = machine.pan_home().join("index.db");
    let damage: [&dyn Fn(); 2] = [&|| fs::remove_file(&index).unwrap(), &|| {
        let mut bytes = fs::read(&index).unwrap();
        bytes[8192..].fill(0x5a);
        write(&index, bytes);
    }];
    for damage in damage {
        machine.down();
        damage();
        machine.try_pan(&["vault", "sync"]);
        machine.sync();
        assert_eq!(everything(), before);
    }
}

#[test]
fn s5_a_frozen_machine_shows_offline_and_catches_up_when_it_wakes() {
    let [laptop, desktop] = mesh(["laptop", "desktop"]);
    let (here, there) = (
        Written::new(&laptop, laptop.folder("a"), "one"),
        Written::new(&desktop, desktop.folder("b"), "one"),
    );
    laptop.sync();
    let pid = Pid::from_raw(laptop.status().pid as i32).unwrap();
    kill_process(pid, Signal::STOP).unwrap();
    [&here, &there].iter().for_each(|written| written.add_turn("two"));
    eventually("the laptop shows offline", || !desktop.status().peers[0].online);
    desktop.sync();
    kill_process(pid, Signal::CONT).unwrap();
    eventually("both have caught up", || {
        [&laptop, &desktop]
            .iter()
            .all(|machine| machine.list().iter().map(|row| row.prompts).eq([2, 2]))
    });
}

#[test]
fn s4_a_copied_home_loses_no_work_and_is_given_an_identity_of_its_own() {
    let ([laptop, desktop], copy) = (mesh(["laptop", "desktop"]), Machine::new("copy"));
    let before = Written::new(&laptop, laptop.folder("notes"), "before the copy");
    laptop.sync();
    laptop.down();
    Command::new("cp").arg("-a").arg(laptop.pan_home()).arg(copy.home().path()).run().success();
    laptop.up();
    copy.up();
    let (on_laptop, on_copy) = (
        Written::new(&laptop, laptop.folder("notes"), "on the laptop"),
        Written::new(&copy, copy.folder("notes"), "on the copy"),
    );
    eventually("the copy is told what it is", || {
        copy.pan(&["status"]).contains("pan vault new-identity")
    });
    eventually("the desktop has the work of both", || desktop.list().len() == 3);

    copy.pan(&["vault", "new-identity", "copy"]);
    eventually("there are three machines", || {
        desktop.status().peers.iter().filter(|peer| peer.online).count() == 2
    });
    on_copy.add_turn("under its own name");
    for machine in [&copy, &laptop, &desktop] {
        machine.sync();
        assert_eq!(
            [&before, &on_laptop, &on_copy]
                .map(|written| texts(machine, &written.id, "user").len()),
            [1, 1, 2]
        );
        assert_eq!(
            [&on_laptop, &on_copy].map(|written| machine.conversation(&written.id).machine),
            ["laptop", "copy"]
        );
    }
}

#[test]
fn s3_with_wrong_clocks_the_later_edit_and_the_later_claim_still_win() {
    let [slow, fast] = [("slow", "-1h"), ("fast", "+3y")].map(|(name, offset)| {
        let machine = Machine::new(name);
        let library = faketime_library();
        let clock = [
            ("LD_PRELOAD", &*library),
            ("FAKETIME", offset),
            ("FAKETIME_DONT_FAKE_MONOTONIC", "1"),
        ];
        let up = [
            "up",
            "--name",
            name,
            "--port",
            "0",
            "--listen",
            "127.0.0.1:0",
            "--no-mdns",
            "--no-open",
        ];
        machine.pan_command(&up).envs(clock).run().success();
        machine
    });
    slow.pair(&fast);
    let id = Written::new(&fast, fast.folder("notes"), "start").id;
    fast.sync();
    for (turn, (machine, other)) in
        [(&slow, &fast), (&fast, &slow), (&slow, &fast)].into_iter().enumerate()
    {
        machine.sync();
        machine.pan(&["conv", "rename", &id, &format!("title {turn}")]);
        Written::resumed(machine, &machine.resume(&id, &[])).add_turn(&format!("turn {turn}"));
        machine.sync();
        other.sync();
        let [row] = &other.list()[..] else { panic!("there is a fork") };
        assert_eq!(
            (&row.title, &*row.machine, row.prompts),
            (&format!("title {turn}"), machine.name(), turn + 2)
        );
    }
    let made = |machine: &Machine| {
        machine.pan_json::<Value>(&["vault", "invite", "--yes"])["expires_at"].as_str().unwrap()
            [..4]
            .to_owned()
    };
    assert_ne!(made(&slow), made(&fast), "the clocks were not set");
}

#[test]
fn what_the_vault_lost_is_saved_again_though_the_index_still_tells_of_it() {
    let machine = Machine::new("laptop");
    machine.up();
    machine.down();
    let (vault, older) = (machine.pan_home().join("vault"), machine.home().temp().join("older"));
    Command::new("cp").arg("-a").arg(&vault).arg(&older).run().success();
    let written = Written::new(&machine, machine.folder("notes"), "one");
    machine.up();
    machine.sync();
    machine.down();
    fs::remove_dir_all(&vault).unwrap();
    Command::new("cp").arg("-a").arg(&older).arg(&vault).run().success();
    written.add_turn("two");
    machine.up();
    machine.sync();
    assert_eq!(restored(&machine, &written.id), [written.bytes()]);
}
