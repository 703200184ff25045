//! The first 50 rows or hits, timed as a whole `pan` process.

use pan_tests::Machine;
use serde::de::IgnoredAny;

use crate::Bench;
use crate::samples::{Samples, timed};
use crate::table::{Amount, Line};

const RUNS: usize = 31;

pub fn run(bench: &Bench) -> Vec<Line> {
    let imported = bench.imported();
    let (laptop, rare) = (&imported.laptop, &imported.transcripts[0].keyword);
    vec![
        line(laptop, "list, median", &["vault", "list"], 50),
        line(laptop, "search for a rare word, median", &["search", rare], 1),
        line(laptop, "search for a common word, median", &["search", "error"], 50),
        line(laptop, "search for two common words, median", &["search", "error", "config"], 50),
        line(
            laptop,
            "search within a project, median",
            &["search", "error", "--project", "shop"],
            50,
        ),
        line(
            laptop,
            "search up to a date, median",
            &["search", "error", "--until", "2025-08-01"],
            50,
        ),
    ]
}

fn line(machine: &Machine, measure: &str, command: &[&str], least_results: usize) -> Line {
    let arguments = [command, &["--limit", "50", "--json"]].concat();
    let ask = |_| {
        let (time, output) = timed(|| machine.try_pan(&arguments).success());
        assert!(output.json::<Vec<IgnoredAny>>().len() >= least_results, "too few in {output}");
        time
    };
    let times: Samples<_> = (0..RUNS).map(ask).collect();
    Line::new(measure, Amount::Time(times.median())).at_most(Amount::milliseconds(30))
}
