//! The tools that store a whole history, or bring it to a second machine. All work on this disk.

use std::process::Command;
use std::time::Duration;

use pan_tests::{Home, Run};

use crate::history::{HOUR, History, flush_disks, space};
use crate::samples::timed;

/// What restic made of a history.
pub struct Backup {
    pub time: Duration,
    pub space: u64,
    scratch: Home,
}

impl Backup {
    /// With its default compression, which is the faster of the two that it has.
    pub fn new(history: &History) -> Self {
        let scratch = Home::new("restic", None);
        run(&mut restic(&scratch, "init"));
        let mut backup = restic(&scratch, "backup");
        backup.arg("--no-scan").args(&history.folders);
        let time = run(backup.current_dir(history.laptop.home().path()));
        Self { time, space: space(&scratch.path().join("repository")), scratch }
    }

    /// How long the files take to come out again.
    pub fn restore(&self) -> Duration {
        let target = tempfile::tempdir_in(self.scratch.temp()).expect("make a scratch folder");
        run(restic(&self.scratch, "restore").args(["latest", "--target"]).arg(target.path()))
    }
}

/// `rsync -az`, which picks zstd, between two processes.
pub fn rsync(history: &History) -> Duration {
    let scratch = Home::new("rsync", None);
    let mut rsync = tool(&scratch, "rsync");
    rsync.arg("-azR").args(&history.folders).arg(scratch.path());
    run(rsync.current_dir(history.laptop.home().path()))
}

/// A clone of a repository that is packed already, without the search for deltas.
pub fn git(history: &History) -> Duration {
    let scratch = Home::new("git", None);
    let git = |arguments: &[&str]| {
        let mut git = tool(&scratch, "git");
        git.args(["-c", "core.compression=1", "-c", "core.bigFileThreshold=1", "-c", "gc.auto=0"]);
        git.args(["-c", "checkout.workers=0"]).args(arguments).current_dir(scratch.path());
        git
    };
    let work_tree = history.laptop.home().path();
    run(&mut git(&["init", "--quiet", "--bare", "origin"]));
    for step in [&[&["add", "--"], &history.folders[..]].concat()[..], &["commit", "-qm", "All"]] {
        let mut step = git(step);
        step.env("GIT_DIR", scratch.path().join("origin")).env("GIT_WORK_TREE", &work_tree);
        run(step.current_dir(&work_tree));
    }
    run(&mut git(&["clone", "--quiet", "--no-local", "origin", "copy"]))
}

/// A program from the PATH of the benchmark, in a scratch home.
pub fn tool(scratch: &Home, name: &str) -> Command {
    scratch.command(which::which(name).unwrap_or_else(|_| panic!("no {name}: run tests/bench")))
}

fn restic(scratch: &Home, verb: &str) -> Command {
    let mut restic = tool(scratch, "restic");
    restic.env("RESTIC_PASSWORD", "benchmark").args([verb, "--quiet", "--repo"]);
    restic.arg(scratch.path().join("repository"));
    restic
}

fn run(command: &mut Command) -> Duration {
    flush_disks();
    timed(|| command.run_with("", HOUR).success()).0
}
