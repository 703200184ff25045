//! The first 50 rows or hits, timed as a whole `pan` process, beside ripgrep over the transcripts.

use std::time::Duration;

use pan_tests::Run;
use serde::de::IgnoredAny;

use crate::history::HOUR;
use crate::samples::{Samples, timed};
use crate::sides::copiers::tool;
use crate::table::{Amount, Line};
use crate::{Bench, Side};

const RUNS: usize = 31;
const PEER_RUNS: usize = 5;

pub fn run(bench: &Bench) -> Vec<Line> {
    let (laptop, known) = (bench.laptop(), &bench.history().known);
    let rows = laptop.list();
    let oldest = rows.last().expect("a history has conversations");
    let longest = oldest.title.split(|it: char| !it.is_alphanumeric()).max_by_key(|it| it.len());
    let rare = known.as_ref().map_or(longest.unwrap_or_default(), |(_, word)| word);
    let project = laptop.api(serde_json::json!({"type": "projects"}))[0]["key"].take();

    let time = |command: &[&str], least: usize| {
        let arguments = [command, &["--limit", "50", "--json"]].concat();
        let ask = |_| {
            let (time, output) = timed(|| laptop.try_pan(&arguments).success());
            let found = output.json::<Vec<IgnoredAny>>().len();
            assert!(found >= least || known.is_none(), "too few in {output}");
            time
        };
        Amount::Time((0..RUNS).map(ask).collect::<Samples<_>>().median())
    };
    let within_limit = |measure, time| Line::new(measure, time).at_most(Amount::milliseconds(30));
    let ripgrep =
        |word| bench.runs(Side::Peers).then(|| ("ripgrep", Amount::Time(ripgrep(bench, word))));
    let (one, many) = (time(&["search", rare], 1), time(&["search", "error"], 50));
    vec![
        within_limit("list", time(&["vault", "list"], 50)),
        within_limit("search for a rare word", one),
        Line::new("the same", one).beside(ripgrep(rare)).times_better(50.0),
        within_limit("search for a common word", many),
        Line::new("the same", many).beside(ripgrep("error")).times_better(50.0),
        within_limit("search for two common words", time(&["search", "error", "config"], 50)),
        within_limit(
            "search within a project",
            time(&["search", "error", "--project", project.as_str().unwrap_or_default()], 50),
        ),
        within_limit(
            "search up to a date",
            time(&["search", "error", "--until", "2025-08-01"], 50),
        ),
    ]
}

/// It only counts the lines in each file, all of which are in the page cache.
fn ripgrep(bench: &Bench, word: &str) -> Duration {
    let history = bench.history();
    let search = |_| {
        let mut rg = tool(history.laptop.home(), "rg");
        rg.args(["--no-ignore", "--count", "-Fi", "--", word]).args(&history.folders);
        timed(|| rg.current_dir(history.laptop.home().path()).run_with("", HOUR).success()).0
    };
    (0..PEER_RUNS).map(search).collect::<Samples<_>>().median()
}
