//! `pan vault resume` of another machine's conversation and its code, until the agent can start.

use std::time::Duration;

use pan_tests::{Harness, Machine, Remote};

use crate::history::flush_disks;
use crate::samples::{Samples, timed};
use crate::table::{Amount, Line};
use crate::{Bench, project};

struct Case {
    megabytes: usize,
    files: usize,
    changed: usize,
    limit: Amount,
}

const CASES: [Case; 2] = [
    Case { megabytes: 1, files: 100, changed: 5, limit: Amount::milliseconds(150) },
    Case { megabytes: 100, files: 50_000, changed: 200, limit: Amount::milliseconds(1000) },
];
const RESUMES: usize = 5;

pub fn run(_: &Bench) -> Vec<Line> {
    let line = |case: &Case| {
        let Case { megabytes, files, changed, limit } = *case;
        let measure = format!("{megabytes} MB, {changed} of {files} files changed, median");
        Line::new(measure, Amount::Time(resumes(case).median())).at_most(limit)
    };
    CASES.iter().map(line).collect()
}

fn resumes(case: &Case) -> Samples<Duration> {
    let (laptop, desktop, remote) =
        (Machine::new("laptop"), Machine::new("desktop"), Remote::new("shop"));
    let here = project::publish(&laptop, &remote, case.files);
    let there = desktop.clone_of(&remote, "src/shop");

    let mut generator = crate::generator();
    // Both machines are on one disk, where the laptop's own checkout could be found too.
    let cwd = ["--cwd", there.path().to_str().expect("a scratch path is text")];
    laptop.up();
    desktop.up();
    laptop.pair(&desktop);

    let resume = |round| {
        for number in (0..case.files).step_by(case.files / case.changed) {
            here.write(
                &project::file(number),
                format!("// Round {round} changed file {number}.\n"),
            );
        }
        let bytes = case.megabytes * 1_000_000;
        let mut transcript = generator.conversation(&laptop, Harness::ClaudeCode, &here, bytes);
        transcript.add_prompt("Go on.");
        there.git(&["reset", "--quiet", "--hard"]);
        laptop.sync();
        desktop.sync();
        flush_disks();

        let (time, resumed) = timed(|| desktop.resume(&transcript.session_id, &cwd));
        assert_eq!((&*resumed.code, &*resumed.cwd), ("in-place", there.path()));
        assert_eq!(there.state(), here.state());
        time
    };
    (0..RESUMES).map(resume).collect()
}
