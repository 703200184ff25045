//! Catching up on many small conversations over a distant link that loses packets, while one is live.

use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use pan_tests::{Harness, Machine, append};

use crate::Bench;
use crate::history::{flush_disks, sync_all, wait_until};
use crate::samples::Samples;
use crate::sides::marked_line;
use crate::table::{Amount, Line};
use crate::wan::{Link, Wan};

const CONVERSATIONS: u32 = 10_000;
const MEAN_BYTES: usize = 10_000;
const LINK: Link = Link { loss: 0.01, ..Link::FAR };
const PAUSE: Duration = Duration::from_millis(200);

pub fn run(_: &Bench) -> Vec<Line> {
    let (laptop, desktop) = (Machine::new("laptop"), Machine::new("desktop"));
    let (mut generator, count) = (crate::generator(), CONVERSATIONS as usize);
    generator.history(&laptop, count, count * MEAN_BYTES);
    let folder = laptop.folder("notes");
    let mut transcript = generator.conversation(&laptop, Harness::ClaudeCode, folder, MEAN_BYTES);
    transcript.add_prompt("Go on.");
    let wan = Wan::among([laptop.up().listen, desktop.up().listen], LINK);
    sync_all(&laptop);
    flush_disks();

    let (mut latencies, mut until_stored) = (Vec::new(), Duration::ZERO);
    let traffic = wan.traffic_during(|| {
        let start = Instant::now();
        laptop.pair_through(&desktop, wan.address(0));
        scope(|threads| {
            let stored = threads.spawn(|| {
                wait_until(&laptop, |status| status["unsent"].as_u64() <= Some(1));
                until_stored = start.elapsed();
            });
            desktop.conversation(&transcript.session_id);
            let mut follow = desktop.follow(&transcript.session_id);
            follow.wait_for("");
            while !stored.is_finished() {
                let (mark, line) = marked_line(&mut transcript, latencies.len());
                let start = Instant::now();
                append(&transcript.path, line);
                latencies.push(follow.wait_for(&mark).0 - start);
                sleep(PAUSE);
            }
        });
    });
    sync_all(&desktop);
    assert_eq!(desktop.list().len(), count + 1, "conversations after catching up");

    let least = Duration::from_secs_f64(traffic[1].received as f64 / LINK.bytes_per_second);
    let latencies = Samples::from_iter(latencies);
    vec![
        Line::new("10,000 small conversations, until on disk", Amount::Time(until_stored))
            .at_most(Amount::Time(LINK.round_trip * CONVERSATIONS / 20)),
        Line::new("their bytes alone, at the link's speed", Amount::Time(least)),
        Line::new("an append meanwhile, median", Amount::Time(latencies.median()))
            .at_most(Amount::Time(LINK.round_trip + Duration::from_millis(50))),
        Line::new("an append meanwhile, slowest", Amount::Time(latencies.percentile(100))),
    ]
}
