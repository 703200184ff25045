//! A generated history, imported by one node and replicated to a second.
//!
//! Each step happens once in a run, and is timed for the rows that report it.

use std::fmt;
use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::ValueEnum;
use pan_tests::{Generator, Machine, Run, Transcript, eventually};
use serde::Deserialize;

use crate::proc;

/// The size of a history.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Vault {
    /// 100 conversations, 100 MB
    Small,
    /// 1,000 conversations, 1 GB
    Usual,
    /// 10,000 conversations, 10 GB
    Large,
}

pub struct Imported {
    pub laptop: Machine,
    /// Oldest first.
    pub transcripts: Vec<Transcript>,
    pub until_searchable: Duration,
    pub peak_resident_bytes: u64,
}

pub struct Replicated {
    pub desktop: Machine,
    pub until_newest_whole: Duration,
    pub until_searchable: Duration,
}

const MEAN_BYTES: usize = 1_000_000;

impl Vault {
    fn conversations(self) -> usize {
        match self {
            Self::Small => 100,
            Self::Usual => 1000,
            Self::Large => 10_000,
        }
    }
}

impl fmt::Display for Vault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = self.conversations();
        write!(f, "a history of {count} conversations, {} MB", count * MEAN_BYTES / 1_000_000)
    }
}

impl Imported {
    pub fn new(vault: Vault) -> Self {
        let (laptop, count) = (Machine::new("laptop"), vault.conversations());
        let transcripts = Generator::new(1).history(&laptop, count, count * MEAN_BYTES);
        flush_disks();

        let start = Instant::now();
        let pid = laptop.up().pid;
        sync_all(&laptop);
        let until_searchable = start.elapsed();
        let peak_resident_bytes = proc::peak_resident_bytes(pid);
        assert_eq!(laptop.list().len(), count, "conversations after the import");
        Self { laptop, transcripts, until_searchable, peak_resident_bytes }
    }
}

impl Replicated {
    pub fn new(Imported { laptop, transcripts, .. }: &Imported) -> Self {
        let desktop = Machine::new("desktop");
        desktop.up();
        let newest = transcripts.last().expect("a history has conversations");
        flush_disks();

        let start = Instant::now();
        laptop.pair(&desktop);
        eventually("the newest conversation is whole", || restores(&desktop, newest));
        let until_newest_whole = start.elapsed();
        sync_all(&desktop);
        let until_searchable = start.elapsed();
        assert_eq!(desktop.list().len(), transcripts.len(), "conversations after the first sync");
        Self { desktop, until_newest_whole, until_searchable }
    }
}

/// Keeps the writing back of a benchmark's input out of its timings.
pub fn flush_disks() {
    rustix::fs::sync();
}

fn sync_all(machine: &Machine) {
    machine.pan_command(&["vault", "sync"]).run_with("", Duration::from_secs(3600)).success();
}

fn restores(machine: &Machine, original: &Transcript) -> bool {
    #[derive(Deserialize)]
    struct Restored {
        transcript: PathBuf,
    }

    let folder = tempfile::tempdir_in(machine.home().temp()).expect("make a scratch folder");
    let mut restore = machine.pan_command(&["vault", "restore", &original.session_id, "--json"]);
    let output = restore.arg("--to").arg(folder.path()).run();
    output.code == Some(0) && {
        let copy = folder.path().join(output.json::<Restored>().transcript);
        fs::read(copy).ok() == fs::read(&original.path).ok()
    }
}
