//! `kill -9` at a random moment of a capture, a sync, a repack and a restore.
//!
//! `PAN_KILLS` is how many kills each test makes. One counts only if the work was still under way.

use std::time::{Duration, Instant};
use std::{fs, thread};

use pan_tests::{
    Generator, Harness, Machine, Remote, Transcript, append, eventually, is_alive, signal,
};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{mesh, restored, wait_for_restores};

/// How many tries one conversation, or one pair of machines, takes.
const TRIES: u32 = 10;

#[test]
fn a_kill_during_a_capture_loses_nothing() {
    trial(|run, machines, transcript| {
        let [laptop, _] = machines;
        let size = [1_000, 30_000, 600_000][run.rng.random_range(0..3)];
        let lines = String::from_iter((0..4).map(|_| remark(transcript, size)));
        let save = ["vault", "restore", &transcript.session_id, "--to", "unused"];
        let _ = fs::remove_dir_all(laptop.home().path().join("unused"));
        run.interrupt(laptop, || {
            append(&transcript.path, lines);
            laptop.try_pan(&save);
        });
    });
}

#[test]
fn a_kill_during_a_sync_loses_nothing() {
    trial(|run, machines, transcript| {
        let [laptop, desktop] = machines;
        desktop.down();
        for size in [500, 500, 300_000, 500, 300_000] {
            save(laptop, transcript, size);
        }
        desktop.up();
        let victim = &machines[run.rng.random_range(0..2)];
        run.interrupt(victim, || _ = victim.try_pan(&["vault", "sync"]));
    });
}

#[test]
fn a_kill_during_a_repack_loses_nothing() {
    trial(|run, machines, transcript| {
        let [laptop, _] = machines;
        (0..12).for_each(|_| save(laptop, transcript, 20_000));
        let victim = &machines[run.rng.random_range(0..2)];
        run.interrupt(victim, || _ = laptop.try_pan(&["vault", "gc"]));
    });
}

#[test]
fn a_kill_during_a_restore_leaves_the_checkout_as_it_was_or_as_it_should_be() {
    let mut run = Run::new();
    while !run.is_done() {
        restore_a_few(&mut run);
    }
}

/// Each try has checkouts of its own, which every later sync would read, so the machines are new.
fn restore_a_few(run: &mut Run) {
    let (machines, remote) = (mesh(["laptop", "desktop"]), Remote::new("shop"));
    let ([laptop, desktop], first) = (&machines, run.tries);
    let mut generator = Generator::new(run.rng.random());
    while !run.is_done() && run.tries < first + TRIES {
        let folder = format!("shop-{}", run.tries);
        let (source, target) =
            (laptop.clone_of(&remote, &folder), desktop.clone_of(&remote, &folder));
        crate::support::do_some_work(&source);
        (0..20).for_each(|file| source.write(&format!("data/{file}"), format!("{folder} {file}")));
        let mut transcript = generator.conversation(laptop, Harness::ClaudeCode, &source, 100_000);
        transcript.add_prompt("Go on.");
        append(transcript.path.clone(), transcript.next_remark("Done."));
        laptop.sync();
        desktop.sync();

        let (before, id) = (target.state(), &transcript.session_id);
        let cwd = ["--cwd", target.path().to_str().unwrap()];
        let resume = [&["vault", "resume", id, "--no-launch"][..], &cwd].concat();
        run.interrupt(desktop, || _ = desktop.try_pan(&resume));
        wait_for_restores(desktop);
        assert!([before, source.state()].contains(&target.state()), "{:?}", target.state());
        assert_eq!(desktop.resume(id, &cwd).cwd, target.path());
        assert_eq!(target.state(), source.state());
        target.git(&["fsck", "--no-dangling"]);
        assert_eq!(desktop.conversation(id).prompts, laptop.conversation(id).prompts);
    }
    run.finish(&machines, (run.tries - first) as usize);
}

struct Run {
    rng: StdRng,
    /// The kill comes within this time, which follows how long the work takes.
    window: Duration,
    tries: u32,
    kills: u32,
}

impl Run {
    fn new() -> Self {
        Self {
            rng: StdRng::seed_from_u64(1),
            window: Duration::from_millis(100),
            tries: 0,
            kills: 0,
        }
    }

    fn is_done(&self) -> bool {
        self.kills >= std::env::var("PAN_KILLS").map_or(2, |count| count.parse().unwrap())
    }

    /// Kills a node while `work` runs, unless that ends first, and starts it again.
    fn interrupt(&mut self, victim: &Machine, work: impl FnOnce() + Send) {
        let (node, delay) = (victim.status().pid, self.window.mul_f64(self.rng.random()));
        self.tries += 1;
        thread::scope(|scope| {
            let (began, work) = (Instant::now(), scope.spawn(work));
            while began.elapsed() < delay && !work.is_finished() {
                thread::sleep(Duration::from_micros(300));
            }
            if work.is_finished() {
                self.window = (self.window + began.elapsed()) / 2;
                return;
            }
            signal(node, Signal::KILL);
            (self.kills, self.window) = (self.kills + 1, self.window.mul_f64(1.05));
            eventually("the node is dead", || !is_alive(node));
        });
        // The work may have started it already. A child that it was just starting holds its socket for a moment.
        eventually("the node is back", || victim.try_pan(&["status"]).code == Some(0));
    }

    fn finish(&self, machines: &[Machine; 2], conversations: usize) {
        machines.iter().for_each(Machine::sync);
        for machine in machines {
            let checked = machine.api(json!({"type": "check"}));
            let found = ["repaired", "damaged", "needs_restart"].map(|field| &checked[field]);
            assert_eq!(found, [&json!(0), &json!([]), &Value::Bool(false)]);
            assert_eq!(machine.status().conversations, conversations, "there is a fork");
        }
        println!("{} kills in {} tries", self.kills, self.tries);
    }
}

/// Repeats an attempt, after each of which both machines must have the transcript as it is.
fn trial(attempt: impl Fn(&mut Run, &[Machine; 2], &mut Transcript)) {
    let machines = mesh(["laptop", "desktop"]);
    let ([laptop, desktop], mut run) = (&machines, Run::new());
    let (mut generator, mut all) = (Generator::new(1), Vec::new());
    let has_all = |transcript: &Transcript| {
        let bytes = fs::read(&transcript.path).unwrap();
        for machine in &machines {
            assert!(restored(machine, &transcript.session_id)[0] == bytes, "on {}", machine.name());
        }
    };
    while !run.is_done() {
        if run.tries % TRIES == 0 {
            let harness = [Harness::ClaudeCode, Harness::Codex][all.len() % 2];
            all.push(generator.conversation(laptop, harness, laptop.folder("notes"), 20_000));
            laptop.sync();
        }
        let transcript = all.last_mut().unwrap();
        attempt(&mut run, &machines, transcript);
        laptop.wait_until_connected(desktop);
        laptop.sync();
        desktop.sync();
        has_all(transcript);
    }
    run.finish(&machines, all.len());
    all.iter().for_each(has_all);
}

fn remark(transcript: &mut Transcript, size: usize) -> String {
    let text =
        String::from_iter((0..size.div_ceil(10_000)).map(|_| transcript.filler(size.min(10_000))));
    transcript.next_remark(&text)
}

/// Adds a line, and has it saved as an entry of its own.
fn save(machine: &Machine, transcript: &mut Transcript, size: usize) {
    let line = remark(transcript, size);
    append(&transcript.path, line);
    machine.api(json!({"type": "save", "id": transcript.session_id}));
}
