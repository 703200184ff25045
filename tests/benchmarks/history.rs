//! A history of transcripts, imported by one node and replicated to a second.
//!
//! Each step happens once in a run, and is timed for the rows that report it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant};

use clap::ValueEnum;
use pan_tests::{Machine, Run, eventually, files_under};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::proc;

/// The size of a generated history.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Vault {
    /// 100 conversations, 100 MB
    Small,
    /// 1,000 conversations, 1 GB
    Usual,
    /// 10,000 conversations, 10 GB
    Large,
    /// 10,000 conversations of a turn or two
    Many,
}

/// Transcripts on a machine whose node has not run yet.
pub struct History {
    pub laptop: Machine,
    /// The agents' folders of transcripts, relative to the home.
    pub folders: Vec<&'static str>,
    pub bytes: u64,
    /// How many conversations it has, and a word of only the oldest, if it was generated.
    pub known: Option<(usize, String)>,
}

pub struct Imported {
    pub until_stored: Duration,
    pub until_searchable: Duration,
    pub peak_resident_bytes: u64,
    /// The longest that a request for the newest rows took meanwhile.
    pub slowest_list: Duration,
}

pub struct Replicated {
    pub desktop: Machine,
    pub until_newest_whole: Duration,
    pub until_stored: Duration,
    pub until_searchable: Duration,
}

/// How long a step may take.
pub const HOUR: Duration = Duration::from_secs(3600);
const MEAN_BYTES: usize = 1_000_000;
/// Below a home, and without any credentials.
const FOLDERS: [&str; 3] = [".claude/projects", ".codex/sessions", ".pi/agent/sessions"];
const POLL: Duration = Duration::from_millis(50);

impl History {
    pub fn generated(vault: Vault) -> Self {
        let (count, mean_bytes) = match vault {
            Vault::Small => (100, MEAN_BYTES),
            Vault::Usual => (1000, MEAN_BYTES),
            Vault::Large => (10_000, MEAN_BYTES),
            Vault::Many => (10_000, MEAN_BYTES / 100),
        };
        let laptop = Machine::new("laptop");
        let transcripts = crate::generator().history(&laptop, count, count * mean_bytes);
        Self::on(laptop, Some((count, transcripts[0].keyword.clone())))
    }

    /// A copy of the transcripts below a home folder, which is only read.
    pub fn copied(home: &Path) -> Self {
        let laptop = Machine::new("laptop");
        for file in FOLDERS.iter().flat_map(|folder| files_under(home.join(folder))) {
            let copy = laptop.home().path().join(file.strip_prefix(home).expect("it is below"));
            let done = fs::create_dir_all(copy.parent().expect("a file is in a folder"))
                .and_then(|()| fs::copy(&file, &copy))
                .and_then(|_| File::open(&copy)?.set_modified(file.metadata()?.modified()?));
            done.unwrap_or_else(|error| panic!("cannot copy {}: {error}", file.display()));
        }
        let history = Self::on(laptop, None);
        assert!(history.bytes > 0, "{} has nothing in {FOLDERS:?}", home.display());
        history
    }

    fn on(laptop: Machine, known: Option<(usize, String)>) -> Self {
        let home = laptop.home().path();
        let folders: Vec<_> = FOLDERS.into_iter().filter(|it| home.join(it).exists()).collect();
        let bytes = folders.iter().map(|folder| space(&home.join(folder))).sum();
        Self { laptop, folders, bytes, known }
    }
}

impl Imported {
    pub fn new(History { laptop, known, .. }: &History) -> Self {
        flush_disks();
        let (start, mut slowest_list) = (Instant::now(), Duration::ZERO);
        let pid = laptop.up().pid;
        let mut wait_for = |jobs: &[&str]| {
            wait_until(laptop, |status| {
                let list = json!({"type": "list", "filter": {"limit": 50}});
                slowest_list = slowest_list.max(crate::samples::timed(|| laptop.api(list)).0);
                !is_doing(status, jobs)
            });
            start.elapsed()
        };
        let until_stored = wait_for(&["import"]);
        wait_for(&["index"]);
        sync_all(laptop);
        let until_searchable = start.elapsed();
        let peak_resident_bytes = proc::peak_resident_bytes(pid);
        if let Some((count, _)) = known {
            assert_eq!(laptop.list().len(), *count, "conversations after the import");
        }
        Self { until_stored, until_searchable, peak_resident_bytes, slowest_list }
    }
}

impl Replicated {
    /// The laptop has imported its history.
    pub fn new(laptop: &Machine) -> Self {
        let desktop = Machine::new("desktop");
        desktop.up();
        let rows = laptop.list();
        let newest = restored(laptop, &rows[0].id).expect("the laptop has its own");
        flush_disks();

        let start = Instant::now();
        laptop.pair(&desktop);
        eventually("the newest is whole", || {
            restored(&desktop, &rows[0].id).is_some_and(|it| it == newest)
        });
        let until_newest_whole = start.elapsed();
        wait_until(laptop, |status| status["unsent"] == 0);
        let until_stored = start.elapsed();
        sync_all(&desktop);
        let until_searchable = start.elapsed();
        assert_eq!(desktop.list().len(), rows.len(), "conversations after the first sync");
        Self { desktop, until_newest_whole, until_stored, until_searchable }
    }
}

/// Keeps the writing back of a benchmark's input out of its timings.
pub fn flush_disks() {
    rustix::fs::sync();
}

/// The size of a file, or of all below a folder.
pub fn space(path: &Path) -> u64 {
    files_under(path).iter().filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum()
}

pub fn sync_all(machine: &Machine) {
    machine.pan_command(&["vault", "sync"]).run_with("", HOUR).success();
}

pub fn wait_until(machine: &Machine, mut holds: impl FnMut(&Value) -> bool) {
    let start = Instant::now();
    while !holds(&machine.api(json!({"type": "status"}))) {
        assert!(start.elapsed() < HOUR, "the node never finished");
        sleep(POLL.max(start.elapsed() / 50));
    }
}

/// Until all that the agents' folders hold is searchable.
pub fn wait_until_idle(machine: &Machine) {
    wait_until(machine, |status| !is_doing(status, &["import", "index"]));
    sync_all(machine);
}

fn is_doing(status: &Value, jobs: &[&str]) -> bool {
    let mut progress = status["progress"].as_array().into_iter().flatten();
    progress.any(|it| jobs.iter().any(|job| it["job"] == *job))
}

fn restored(machine: &Machine, id: &str) -> Option<Vec<u8>> {
    #[derive(Deserialize)]
    struct Restored {
        transcript: PathBuf,
    }

    let folder = tempfile::tempdir_in(machine.home().temp()).expect("make a scratch folder");
    let mut restore = machine.pan_command(&["vault", "restore", id, "--json"]);
    let output =
        Some(restore.arg("--to").arg(folder.path()).run()).filter(|it| it.code == Some(0))?;
    fs::read(folder.path().join(output.json::<Restored>().transcript)).ok()
}
