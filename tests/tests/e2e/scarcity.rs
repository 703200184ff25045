//! A node whose disk is full, or that can watch no more folders.

use std::fs;
use std::process::Command;

use pan_tests::{Lines, Machine, Output, Remote, Run, eventually, pan_binary, system};
use serde_json::Value;

use crate::support::{Written, restored, texts};

/// A machine's view from a user and mount namespace of its own, where limits can be set.
struct Confined<'a> {
    machine: &'a Machine,
    holder: String,
    _running: Lines,
}

impl<'a> Confined<'a> {
    fn new(machine: &'a Machine, script: &str) -> Self {
        let script = format!("{script} && echo $$ ready && exec cat");
        let mut unshare = machine.home().command(system("unshare"));
        let mut running = unshare.args(["--map-root-user", "--mount", "sh", "-c", &script]).lines();
        let holder = running.wait_for("ready").1.replace(" ready", "");
        Self { machine, holder, _running: running }
    }

    fn command(&self) -> Command {
        let mut command = self.machine.home().command(system("nsenter"));
        command.args([
            "--target",
            &self.holder,
            "--user",
            "--mount",
            "--preserve-credentials",
            "--wd",
        ]);
        command
    }

    fn sh(&self, script: &str) -> Output {
        self.command().args(["sh", "-c", script]).run()
    }

    fn up(&self) -> Output {
        let flags = ["--port", "0", "--listen", "127.0.0.1:0", "--no-mdns", "--no-open"];
        self.command()
            .arg(pan_binary())
            .args(["up", "--name", self.machine.name()])
            .args(flags)
            .run()
    }
}

#[test]
fn a_full_disk_is_named_loses_nothing_and_is_got_over_unasked() {
    let (laptop, desktop) = (Machine::new("laptop"), Machine::new("desktop"));
    laptop.up();
    laptop.down();
    let confined = Confined::new(
        &laptop,
        "mv .pan old && mkdir .pan && mount -t tmpfs -o size=12m none .pan && cp -a old/* .pan",
    );
    let socket = laptop.pan_home().join("node.sock");
    let inside = format!("/proc/{}/root{}", confined.holder, socket.display());
    std::os::unix::fs::symlink(inside, socket).unwrap();
    confined.up().success();
    desktop.up();
    laptop.pair(&desktop);
    let here = Written::new(&laptop, laptop.folder("notes"), "before");
    let there = Written::new(&desktop, desktop.folder("notes"), "before");
    desktop.sync();
    laptop.sync();

    assert!(confined.sh("cat /dev/zero > .pan/ballast").stderr.contains("No space left"));
    let noise = || String::from_iter((0..5000).map(|_| uuid::Uuid::new_v4().to_string()));
    [&here, &there].iter().for_each(|written| written.add_turn(&noise()));
    eventually("the laptop says why it saves nothing", || {
        laptop
            .status()
            .warnings
            .iter()
            .any(|it| it.contains("No space left") || it.contains("full"))
    });
    assert_ne!(laptop.try_pan(&["vault", "sync"]).code, Some(0));
    desktop.sync();
    assert_eq!(desktop.pan_json::<Value>(&["status"])["unsent"], 1, "it is not safe on the laptop");
    assert_eq!(texts(&laptop, &here.id, "user"), ["before"]);

    laptop.kill();
    let restarted = confined.up();
    assert!(restarted.code == Some(0) || restarted.stderr.contains("full"), "{restarted}");
    confined.sh("rm .pan/ballast").success();
    confined.up().success();
    [&here, &there].iter().for_each(|written| written.add_turn("after"));
    eventually("both have everything", || {
        [&laptop, &desktop].iter().all(|it| it.list().iter().map(|row| row.prompts).eq([3, 3]))
    });
    for (machine, written) in [(&laptop, &there), (&desktop, &here)] {
        assert!(restored(machine, &written.id) == [written.bytes()]);
        machine.pan(&["vault", "check"]);
    }
    eventually("the warnings are gone", || laptop.status().warnings.is_empty());
    // Once the namespace's holder has gone, nothing can reach the node to end it.
    laptop.down();
}

#[test]
fn z7_with_no_watch_left_transcripts_and_code_are_polled_and_each_is_said_once() {
    let (laptop, desktop, remote) =
        (Machine::new("laptop"), Machine::new("desktop"), Remote::new("shop"));
    let (here, there) = (laptop.clone_of(&remote, "shop"), desktop.clone_of(&remote, "shop"));
    let confined = Confined::new(&laptop, "echo 0 > /proc/sys/user/max_inotify_watches");
    confined.up().success();
    desktop.up();
    laptop.pair(&desktop);

    here.write("README.md", "Edited.\n");
    let written = Written::new(&laptop, here.path(), "one");
    desktop.conversation(&written.id);
    written.add_turn("two");
    eventually("the second turn has come", || desktop.conversation(&written.id).prompts == 2);
    eventually("both are said", || {
        laptop.status().warnings.iter().filter(|it| it.contains("cannot be watched")).count() == 2
    });
    here.write("README.md", "Edited again.\n");
    desktop.resume(&written.id, &[]);
    assert_eq!(there.state(), here.state());
    assert_eq!(
        fs::read_to_string(laptop.pan_home().join("node.log"))
            .unwrap()
            .matches("cannot be watched")
            .count(),
        2
    );
}
