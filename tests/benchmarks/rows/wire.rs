//! Every byte on the network for one append, in both directions and from the IP header on.

use std::thread::sleep;
use std::time::Duration;

use pan_tests::Namespace;

use crate::Bench;
use crate::samples::Samples;
use crate::sides::{Trial, compare};
use crate::table::{Amount, Line};

const APPENDS: usize = 9;
/// Acknowledgements, and word that the line is on disk, follow its arrival and count too.
const AFTERMATH: Duration = Duration::from_secs(2);

pub fn run(bench: &Bench) -> Vec<Line> {
    let lines = [1, 100].map(|megabytes| {
        let measure = format!("1 KB onto {megabytes} MB, median");
        let results = compare(bench, Namespace::like_ethernet, megabytes, bytes);
        results.line(measure, |bytes| Amount::Bytes(bytes.median())).at_most(Amount::Bytes(3200))
    });
    lines.into()
}

fn bytes(trial: &mut Trial) -> Samples<u64> {
    sleep(AFTERMATH);
    let one_append = |_| {
        let before = trial.namespace.loopback_bytes();
        trial.append();
        sleep(AFTERMATH);
        trial.namespace.loopback_bytes() - before
    };
    (0..APPENDS).map(one_append).collect()
}
