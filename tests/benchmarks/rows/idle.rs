//! What two connected nodes cost while nothing happens, after their import and first sync.

use std::thread::sleep;
use std::time::Duration;

use crate::history::Vault;
use crate::table::{Amount, Line};
use crate::{Bench, proc};

const SETTLE: Duration = Duration::from_secs(30);
/// Processor time comes in ticks of 10 ms, which is 0.017% of this.
const WINDOW: Duration = Duration::from_secs(60);

pub fn run(bench: &Bench) -> Vec<Line> {
    let (laptop, desktop) = (bench.laptop(), &bench.replicated().desktop);
    let nodes = [("importer", laptop.status().pid), ("replica", desktop.status().pid)];
    let memory = Amount::megabytes(if bench.vault == Vault::Large { 50 } else { 25 });

    sleep(SETTLE);
    let before = nodes.map(|(_, pid)| (proc::processor_time(pid), proc::written_bytes(pid)));
    sleep(WINDOW);
    let lines = nodes.into_iter().zip(before).flat_map(|((role, pid), (time, written))| {
        let share = (proc::processor_time(pid) - time).div_duration_f64(WINDOW);
        let written = proc::written_bytes(pid) - written;
        [
            ("resident", Amount::Bytes(proc::resident_bytes(pid)), memory),
            ("share of a core", Amount::PercentOfCore(100.0 * share), Amount::PercentOfCore(0.05)),
            ("written to disk", Amount::Bytes(written), Amount::Bytes(0)),
        ]
        .map(|(name, amount, limit)| Line::new(format!("{role}, {name}"), amount).at_most(limit))
    });
    let lines = lines.collect();
    assert!(laptop.status().peers.iter().any(|peer| peer.online), "the nodes lost each other");
    lines
}
