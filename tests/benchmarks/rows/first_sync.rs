//! A new machine takes in a history, timed from the invitation.

use crate::Bench;
use crate::table::{Amount, Line};

pub fn run(bench: &Bench) -> Vec<Line> {
    let replicated = bench.replicated();
    vec![
        Line::new(
            "until the newest conversation is whole",
            Amount::Time(replicated.until_newest_whole),
        )
        .at_most(Amount::milliseconds(1000)),
        Line::new("until all is stored and searchable", Amount::Time(replicated.until_searchable)),
    ]
}
