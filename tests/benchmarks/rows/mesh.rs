//! Twenty machines, each a 50 ms round trip from every other.

use std::thread::sleep;
use std::time::{Duration, Instant};

use pan_tests::{Harness, Machine, append, eventually};

use crate::Bench;
use crate::samples::Samples;
use crate::sides::marked_line;
use crate::table::{Amount, Line};
use crate::wan::{Link, Wan};

const MACHINES: usize = 20;
const APPENDS: usize = 30;
const RECONNECTS: usize = 3;
/// Acknowledgements, and word that the line is on disk, follow its arrival and count too.
const AFTERMATH: Duration = Duration::from_secs(1);
/// One copy of the line's entry is about 2.6 KB, so this leaves no room for a second.
const ONCE: u64 = 4000;

pub fn run(_: &Bench) -> Vec<Line> {
    let machines: Vec<_> = (0..MACHINES).map(|it| Machine::new(&format!("m{it}"))).collect();
    let (writer, readers) = (&machines[0], &machines[1..]);
    let mut generator = crate::generator();
    generator.history(writer, 50, 1_000_000);
    let folder = writer.folder("notes");
    let mut transcript = generator.conversation(writer, Harness::ClaudeCode, folder, 100_000);
    transcript.add_prompt("Go on.");
    let wan = Wan::among(machines.iter().map(|machine| machine.up().listen), Link::FAR);
    readers.iter().for_each(|reader| writer.pair_through(reader, wan.address(0)));
    machines.iter().for_each(wait_for_all_peers);
    machines.iter().for_each(Machine::sync);
    let mut follows: Vec<_> = readers.iter().map(|it| it.follow(&transcript.session_id)).collect();
    follows.iter_mut().for_each(|follow| _ = follow.wait_for(""));
    sleep(5 * AFTERMATH);

    let (mut latencies, mut most_received) = (Vec::new(), Vec::new());
    for number in 0..APPENDS {
        let (mark, line) = marked_line(&mut transcript, number);
        let traffic = wan.traffic_during(|| {
            let start = Instant::now();
            append(&transcript.path, line);
            let last = follows.iter_mut().map(|follow| follow.wait_for(&mark).0).max();
            latencies.extend(last.map(|last| last - start));
            sleep(AFTERMATH);
        });
        most_received.extend(traffic[1..].iter().map(|it| it.received).max());
    }
    drop(follows);

    let reconnect = |index: usize| {
        let machine = &machines[index];
        machine.down();
        sleep(AFTERMATH);
        let traffic = wan.traffic_during(|| {
            machine.up();
            wait_for_all_peers(machine);
            sleep(2 * AFTERMATH);
        });
        let all: u64 = traffic.iter().map(|it| it.received).sum();
        let own = traffic[index].received + traffic[index].sent;
        (own / readers.len() as u64, all / readers.len() as u64)
    };
    let (own, all) = (1..=RECONNECTS).map(reconnect).collect::<Samples<_>>().median();

    let (latencies, most_received) =
        (Samples::from_iter(latencies), Samples::from_iter(most_received));
    let limit = Amount::Time(Link::FAR.round_trip + Duration::from_millis(50));
    vec![
        Line::new("An append reaches all 19, median", Amount::Time(latencies.median()))
            .at_most(limit),
        Line::new("An append reaches all 19, slowest", Amount::Time(latencies.percentile(100))),
        Line::new("Most sent to one machine for it, median", Amount::Bytes(most_received.median()))
            .at_most(Amount::Bytes(ONCE)),
        Line::new("A reconnect, between the two", Amount::Bytes(own))
            .at_most(Amount::Bytes(10_000)),
        Line::new("The same, with news of it to the other 18", Amount::Bytes(all)),
    ]
}

fn wait_for_all_peers(machine: &Machine) {
    eventually(&format!("{} reaches all the others directly", machine.name()), || {
        machine.status().peers.iter().filter(|peer| peer.address.is_some()).count() == MACHINES - 1
    });
}
