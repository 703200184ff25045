//! The benchmarks: pan beside its peers, in one run and on the same input.
//!
//! A job is a file in `rows/`, and a tool that can do it is a file in `sides/`.

mod history;
mod proc;
mod project;
mod rows;
mod samples;
mod script;
mod sides;
mod table;
mod wan;

use std::cell::OnceCell;
use std::path::PathBuf;
use std::sync::OnceLock;

use clap::builder::PossibleValuesParser;
use clap::{Parser, ValueEnum};
use pan_tests::{Generator, Machine};

use crate::history::{History, Imported, Replicated, Vault};
use crate::script::Scene;
use crate::sides::copiers::Backup;

static SEED: OnceLock<u64> = OnceLock::new();

/// Measures pan beside its peers and prints a table.
#[derive(Parser)]
#[command(name = "tests/bench", bin_name = "tests/bench")]
struct Options {
    /// The rows to run [default: all]
    #[arg(value_parser = PossibleValuesParser::new(rows::ALL.iter().map(|row| row.name)))]
    rows: Vec<String>,
    /// Measure this pan binary instead of building one
    #[arg(long, value_name = "PATH", value_parser = |path: &str| std::fs::canonicalize(path))]
    pan: Option<PathBuf>,
    /// The history for the rows that need one
    #[arg(long, value_enum, default_value_t = Vault::Usual)]
    vault: Vault,
    /// Use a copy of the transcripts below this home folder as the history
    #[arg(long, value_name = "HOME", conflicts_with = "vault")]
    from: Option<PathBuf>,
    /// The seed of all that is generated
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Measure only one side
    #[arg(long, value_enum)]
    only: Option<Side>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Side {
    Pan,
    Peers,
}

/// What the rows of one run share.
struct Bench {
    vault: Vault,
    from: Option<PathBuf>,
    only: Option<Side>,
    history: OnceCell<History>,
    backup: OnceCell<Backup>,
    imported: OnceCell<Imported>,
    replicated: OnceCell<Replicated>,
    scene: OnceCell<Scene>,
}

impl Bench {
    fn runs(&self, side: Side) -> bool {
        self.only.is_none_or(|only| only == side)
    }

    fn history(&self) -> &History {
        let make =
            || self.from.as_deref().map_or_else(|| History::generated(self.vault), History::copied);
        self.history.get_or_init(make)
    }

    fn backup(&self) -> Option<&Backup> {
        self.runs(Side::Peers).then(|| self.backup.get_or_init(|| Backup::new(self.history())))
    }

    fn imported(&self) -> &Imported {
        self.imported.get_or_init(|| Imported::new(self.history()))
    }

    /// A running node that has imported the history.
    fn laptop(&self) -> &Machine {
        self.imported();
        &self.history().laptop
    }

    /// A second node, connected to the first and holding all that it has.
    fn replicated(&self) -> &Replicated {
        self.replicated.get_or_init(|| Replicated::new(self.laptop()))
    }

    fn scene(&self) -> &Scene {
        self.scene.get_or_init(|| Scene::new(self.laptop(), &self.replicated().desktop))
    }
}

/// The generator of this run's seed.
fn generator() -> Generator {
    Generator::new(*SEED.get_or_init(|| 1))
}

fn main() {
    let Options { rows: chosen, pan, vault, from, seed, only } = Options::parse();
    if let Some(pan) = pan {
        pan_tests::use_pan_binary(pan);
    }
    SEED.get_or_init(|| seed);
    let (history, backup, imported, replicated, scene) = Default::default();
    let bench = Bench { vault, from, only, history, backup, imported, replicated, scene };

    println!("{}; seed {seed}\n", proc::hardware());
    table::print_header();
    for row in rows::ALL {
        let wanted = chosen.is_empty() || chosen.iter().any(|name| name == row.name);
        if wanted && (row.has_peers || bench.runs(Side::Pan)) {
            (row.run)(&bench).iter().for_each(|line| line.print(row.name));
        }
    }
    if let Some(history) = bench.history.get() {
        println!("\nThe history had {} MB.", history.bytes / 1_000_000);
    }
}
