//! From a line being appended on one machine until the other has it.

use std::thread::sleep;
use std::time::{Duration, Instant};

use pan_tests::Namespace;

use crate::Bench;
use crate::samples::Samples;
use crate::sides::{Trial, compare};
use crate::table::{Amount, Line};

const APPENDS: usize = 100;
/// A slow tool gets fewer appends.
const BUDGET: Duration = Duration::from_secs(45);
/// Syncthing holds back a change that comes within 250 ms of the one before.
const PAUSE: Duration = Duration::from_millis(400);

pub fn run(bench: &Bench) -> Vec<Line> {
    let lines = [(1, 4.0), (100, 50.0)].map(|(megabytes, ratio)| {
        let results = compare(bench, Namespace::isolated, megabytes, latencies);
        let line = |name, percent| {
            let measure = format!("{megabytes} MB transcript, {name}");
            results.line(measure, |times| Amount::Time(times.percentile(percent)))
        };
        [
            line("median", 50).times_better(ratio),
            line("p99", 99).at_most(Amount::milliseconds(50)),
            line("slowest", 100),
        ]
    });
    lines.into_iter().flatten().collect()
}

fn latencies(trial: &mut Trial) -> Samples<Duration> {
    sleep(Duration::from_secs(2));
    let start = Instant::now();
    let appends = (0..APPENDS).take_while(|_| start.elapsed() < BUDGET).map(|_| trial.append());
    // A tool gets as long again to finish its bookkeeping, so that each append finds it idle.
    appends.inspect(|&latency| sleep(PAUSE.max(latency))).collect()
}
