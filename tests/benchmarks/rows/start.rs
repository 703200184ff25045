//! `pan up` on a full vault, until the node answers.

use crate::Bench;
use crate::samples::{Samples, timed};
use crate::table::{Amount, Line};

const STARTS: usize = 9;

pub fn run(bench: &Bench) -> Vec<Line> {
    let laptop = bench.laptop();
    let restart = |_| {
        laptop.down();
        timed(|| laptop.up()).0
    };
    let times: Samples<_> = (0..STARTS).map(restart).collect();
    vec![Line::new("median", Amount::Time(times.median())).at_most(Amount::milliseconds(300))]
}
