//! The largest inputs on record, each taken in by a node of its own while another conversation is live.

use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use pan_tests::{Generator, Harness, Machine, append};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::json;

use crate::history::{flush_disks, space, sync_all, wait_until_idle};
use crate::samples::{Samples, timed};
use crate::sides::marked_line;
use crate::table::{Amount, Line};
use crate::{Bench, proc};

const PAUSE: Duration = Duration::from_millis(100);

type Input = (&'static str, fn(&Machine, &mut Generator));

pub fn run(_: &Bench) -> Vec<Line> {
    let inputs: [Input; 4] = [
        ("22,000 conversations", |machine, generator| {
            generator.history(machine, 22_000, 22_000 * 40_000);
        }),
        ("a 3.8 GB transcript", |machine, generator| {
            generator.conversation(machine, Harness::Codex, machine.folder("big"), 3_800_000_000);
        }),
        ("a 79 MB line", long_line),
        ("3 MB of images 50 times", repeated_images),
    ];
    inputs.into_iter().flat_map(measure).collect()
}

fn measure((name, write): Input) -> [Line; 5] {
    let (laptop, mut generator) = (Machine::new("laptop"), crate::generator());
    write(&laptop, &mut generator);
    let mut live = generator.conversation(&laptop, Harness::ClaudeCode, laptop.folder("notes"), 1);
    live.add_prompt("Go on.");
    flush_disks();

    let (start, mut latencies) = (Instant::now(), Vec::new());
    let pid = laptop.up().pid;
    let until_searchable = scope(|threads| {
        let imported = threads.spawn(|| {
            wait_until_idle(&laptop);
            start.elapsed()
        });
        laptop.conversation(&live.session_id);
        let mut follow = laptop.follow(&live.session_id);
        follow.wait_for("");
        while latencies.is_empty() || !imported.is_finished() {
            let (mark, line) = marked_line(&mut live, latencies.len());
            let start = Instant::now();
            append(&live.path, line);
            latencies.push(follow.wait_for(&mark).0 - start);
            sleep(PAUSE);
        }
        imported.join().expect("the import ends")
    });
    let peak = proc::peak_resident_bytes(pid);
    laptop.down();
    let stored = space(&laptop.pan_home().join("vault"));
    let (restart, ()) = timed(|| {
        laptop.up();
        sync_all(&laptop);
    });
    let line = |measure, amount| Line::new(format!("{name}, {measure}"), amount);
    [
        line("until searchable", Amount::Time(until_searchable)),
        line("peak resident", Amount::Bytes(peak)).at_most(Amount::megabytes(200)),
        line("space of the vault", Amount::Bytes(stored)),
        line(
            "another's append meanwhile, p99",
            Amount::Time(Samples::from_iter(latencies).percentile(99)),
        ),
        line("a restart until all is checked", Amount::Time(restart)),
    ]
}

fn long_line(machine: &Machine, generator: &mut Generator) {
    let mut it =
        generator.conversation(machine, Harness::ClaudeCode, machine.folder("big"), 1 << 20);
    let lines = it.next_remark(&noise(79_000_000)) + &it.next_remark("And a later record.");
    append(&it.path, lines);
}

/// As Codex writes them again in each compaction.
fn repeated_images(machine: &Machine, generator: &mut Generator) {
    let mut it = generator.conversation(machine, Harness::Codex, machine.folder("big"), 1 << 20);
    let url = format!("data:image/png;base64,{}", noise(3_000_000));
    for round in 0..50 {
        let content = json!([{"type": "input_text", "text": round.to_string()}, {"type": "input_image", "image_url": url}]);
        let history = json!([{"type": "message", "role": "user", "content": content}]);
        let record = json!({"type": "compacted", "payload": {"message": "", "replacement_history": history}});
        let work = it.filler(5000).to_owned();
        append(it.path.clone(), format!("{}{record}\n", it.next_remark(&work)));
    }
}

fn noise(bytes: usize) -> String {
    let letters = StdRng::seed_from_u64(bytes as u64).sample_iter(rand::distr::Alphanumeric);
    letters.take(bytes).map(char::from).collect()
}
