//! A new machine takes in a history that the first already holds. pan is timed from the invitation.

use crate::sides::{copiers, syncthing};
use crate::table::{Amount, Line};
use crate::{Bench, Side, Vault};

pub fn run(bench: &Bench) -> Vec<Line> {
    let history = bench.history();
    let mut peers: Vec<_> = bench.backup().iter().map(|it| ("restic", it.restore())).collect();
    if bench.runs(Side::Peers) {
        peers.push(("rsync -az", copiers::rsync(history)));
    }
    // These take several times as long as the others.
    if bench.runs(Side::Peers) && !matches!(bench.vault, Vault::Large) {
        peers.push(("git", copiers::git(history)));
        peers.push(("Syncthing", syncthing::first_copy(history, "never")));
        peers.push(("Syncthing, compressed", syncthing::first_copy(history, "always")));
    }
    let peers = || peers.iter().map(|&(name, time)| (name, Amount::Time(time)));
    let pan = bench.runs(Side::Pan).then(|| bench.replicated());
    let stored = pan.map(|it| Amount::Time(it.until_stored));
    let mut lines = vec![
        Line::new("until the newest is whole", pan.map(|it| Amount::Time(it.until_newest_whole)))
            .at_most(Amount::milliseconds(1000)),
        Line::new("until all is on its disk", stored).beside(peers()).times_better(2.0),
        Line::new("until all is searchable", pan.map(|it| Amount::Time(it.until_searchable))),
    ];
    lines.extend(peers().map(|peer| Line::new("beside each", stored).beside([peer])));
    lines
}
