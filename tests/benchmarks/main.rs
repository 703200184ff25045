//! The benchmarks: pan beside its peers, in one run and on the same input.
//!
//! A job is a file in `rows/`, and a tool that can do it is a file in `sides/`.

mod history;
mod proc;
mod project;
mod rows;
mod samples;
mod sides;
mod table;

use std::cell::OnceCell;
use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Parser, ValueEnum};

use crate::history::{Imported, Replicated, Vault};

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
    only: Option<Side>,
    imported: OnceCell<Imported>,
    replicated: OnceCell<Replicated>,
}

impl Bench {
    fn runs(&self, side: Side) -> bool {
        self.only.is_none_or(|only| only == side)
    }

    /// A running node that has imported the history.
    fn imported(&self) -> &Imported {
        self.imported.get_or_init(|| Imported::new(self.vault))
    }

    /// A second node, connected to the first and holding all that it has.
    fn replicated(&self) -> &Replicated {
        self.replicated.get_or_init(|| Replicated::new(self.imported()))
    }
}

fn main() {
    let Options { rows: chosen, pan, vault, only } = Options::parse();
    if let Some(pan) = pan {
        pan_tests::use_pan_binary(pan);
    }
    let bench = Bench { vault, only, imported: OnceCell::new(), replicated: OnceCell::new() };

    println!("{}; {vault}\n", proc::hardware());
    table::print_header();
    for row in rows::ALL {
        let wanted = chosen.is_empty() || chosen.iter().any(|name| name == row.name);
        if wanted && (row.has_peers || bench.runs(Side::Pan)) {
            (row.run)(&bench).iter().for_each(|line| line.print(row.name));
        }
    }
}
