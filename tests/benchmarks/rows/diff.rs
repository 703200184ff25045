//! Listing a turn that changed 1,000 files, beside `git diff --numstat`.

use pan_tests::{Harness, Machine, Remote};

use crate::samples::{Samples, timed};
use crate::table::{Amount, Line};
use crate::{Bench, Side, project};

const FILES: usize = 10_000;
const CHANGED: usize = 1000;
const TURNS: usize = 5;
const TARGET: std::time::Duration = std::time::Duration::from_millis(300);

pub fn run(bench: &Bench) -> Vec<Line> {
    let (laptop, remote) = (Machine::new("laptop"), Remote::new("shop"));
    let checkout = project::publish(&laptop, &remote, FILES);
    laptop.configure("checkpoint_ms = 60000");
    laptop.up();
    let work = laptop.begin(Harness::Pi, &checkout, &["--mode", "full"]);
    let time = |list: &dyn Fn() -> String| {
        let (time, listed) = timed(list);
        assert_eq!(listed.lines().count(), CHANGED);
        time
    };
    let (mut first, mut again, mut branch, mut git) = (vec![], vec![], vec![], vec![]);
    for turn in 1..=TURNS {
        work.turn(&format!("RUN: for file in src/part_?/*; do echo '// {turn}' >> $file; done"));
        laptop.sync();
        let of_turn = || work.prints("diff", &["--stat", "--turn", &turn.to_string()]);
        first.push(time(&of_turn));
        again.push(time(&of_turn));
        branch.push(time(&|| work.prints("diff", &["--stat", "--branch"])));
        git.push(time(&|| checkout.git(&["diff", "--numstat"])));
    }
    let median = |times: Vec<_>| Amount::Time(Samples::from_iter(times).median());
    let git = bench.runs(Side::Peers).then(|| ("git", median(git)));
    let line = |what: &str, times| {
        Line::new(
            format!("{CHANGED} files, {what}, median"),
            bench.runs(Side::Pan).then(|| median(times)),
        )
        .beside(git)
        .at_most(Amount::Time(TARGET))
    };
    vec![line("a turn, first time", first), line("a turn, again", again), line("vs main", branch)]
}
