//! A 100 MB conversation's fast summary, and an exact copy of it: until the agent can start, and until all of it can be read.

use pan_tests::{Harness, Machine};
use serde_json::Value;

use crate::Bench;
use crate::history::flush_disks;
use crate::samples::{Samples, timed};
use crate::table::{Amount, Line};

const BYTES: usize = 100_000_000;
const FORKS: usize = 3;

pub fn run(_: &Bench) -> Vec<Line> {
    [Harness::ClaudeCode, Harness::Codex].into_iter().flat_map(forks).collect()
}

fn forks(harness: Harness) -> [Line; 3] {
    let laptop = Machine::new("laptop");
    let source = crate::generator().conversation(&laptop, harness, laptop.folder("shop"), BYTES);
    laptop.up();
    laptop.sync();
    let prompts = laptop.conversation(&source.session_id).prompts;

    let summary = |_| {
        let (time, text) = timed(|| laptop.pan(&["conv", "summary", &source.session_id]));
        assert!(text.contains(&format!("\n{prompts}. ")));
        time
    };
    let summaries = (0..FORKS).map(summary).collect();

    let fork = |_| {
        laptop.sync();
        flush_disks();
        let (made, child) =
            timed(|| laptop.pan_json::<Value>(&["conv", "clone", &source.session_id]));
        let (read, row) =
            timed(|| laptop.supervised(child["id"].as_str().expect("a row has an id")).row());
        assert_eq!(row["prompts"], prompts);
        (made, made + read)
    };
    let times: Vec<_> = (0..FORKS).map(fork).collect();
    let line = |what, times: Samples<_>| {
        Line::new(format!("{harness}, 100 MB, {what}, median"), Amount::Time(times.median()))
    };
    [
        line("fast summary", summaries).at_most(Amount::milliseconds(1000)),
        line("made", times.iter().map(|time| time.0).collect()).at_most(Amount::milliseconds(1000)),
        line("saved and searchable", times.iter().map(|time| time.1).collect()),
    ]
}
