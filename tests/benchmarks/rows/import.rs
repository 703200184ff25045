//! The first capture of an existing history.

use pan_tests::files_under;

use crate::Bench;
use crate::table::{Amount, Line};

pub fn run(bench: &Bench) -> Vec<Line> {
    let imported = bench.imported();
    let files = files_under(imported.laptop.pan_home());
    let space = files.iter().filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum();
    vec![
        Line::new("until stored and searchable", Amount::Time(imported.until_searchable)),
        Line::new("space, with the index", Amount::Bytes(space)),
        Line::new("peak resident", Amount::Bytes(imported.peak_resident_bytes))
            .at_most(Amount::megabytes(200)),
    ]
}
