//! The first capture of an existing history, beside a first backup.

use crate::history::space;
use crate::table::{Amount, Line};
use crate::{Bench, Side};

pub fn run(bench: &Bench) -> Vec<Line> {
    let backup = bench.backup();
    let times = || backup.map(|it| ("restic", Amount::Time(it.time)));
    let spaces = || backup.map(|it| ("restic", Amount::Bytes(it.space)));
    let pan = bench.runs(Side::Pan).then(|| bench.imported());
    let below = |name| pan.map(|_| Amount::Bytes(space(&bench.laptop().pan_home().join(name))));
    vec![
        Line::new("until stored", pan.map(|it| Amount::Time(it.until_stored)))
            .beside(times())
            .times_better(2.0),
        Line::new("until searchable", pan.map(|it| Amount::Time(it.until_searchable)))
            .beside(times())
            .times_better(1.0),
        Line::new("space of the vault", below("vault")).beside(spaces()).times_better(1.0),
        Line::new("space with the index", below("")).beside(spaces()),
        Line::new("peak resident", pan.map(|it| Amount::Bytes(it.peak_resident_bytes)))
            .at_most(Amount::megabytes(200)),
        Line::new("slowest list meanwhile", pan.map(|it| Amount::Time(it.slowest_list))),
    ]
}
