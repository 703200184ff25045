//! Saving one changed file of a large checkout, beside `git add -A` and `git write-tree`.

use std::fs;
use std::time::Duration;

use pan_tests::{Checkout, Harness, Machine, Remote, Run};

use crate::history::flush_disks;
use crate::samples::{Samples, timed};
use crate::table::{Amount, Line};
use crate::{Bench, Side, project};

const FILES: usize = 50_000;
const EDITS: usize = 21;

pub fn run(bench: &Bench) -> Vec<Line> {
    let (laptop, remote) = (Machine::new("laptop"), Remote::new("shop"));
    let checkout = project::publish(&laptop, &remote, FILES);
    // Git and pan both read again the files that are no older than the index.
    std::thread::sleep(Duration::from_secs(1));
    checkout.git(&["update-index", "--refresh", "--force-write-index"]);

    let git = bench.runs(Side::Peers).then(|| ("git", with_git(&laptop, &checkout)));
    let pan = bench.runs(Side::Pan).then(|| with_pan(&laptop, &checkout));
    vec![
        Line::new(format!("1 of {FILES} files changed, median"), pan).beside(git).times_better(2.0),
    ]
}

fn with_git(laptop: &Machine, checkout: &Checkout) -> Amount {
    let index = laptop.home().temp().join("index");
    fs::copy(checkout.path().join(".git/index"), &index).expect("copy the index");
    median(checkout, "git", || {
        for words in [&["git", "add", "-A"][..], &["git", "write-tree"]] {
            laptop
                .command(words)
                .env("GIT_INDEX_FILE", &index)
                .current_dir(checkout)
                .run()
                .success();
        }
    })
}

fn with_pan(laptop: &Machine, checkout: &Checkout) -> Amount {
    // Only the checkout of a recent conversation is saved.
    crate::generator()
        .conversation(laptop, Harness::ClaudeCode, checkout, 10_000)
        .add_prompt("Go on.");
    laptop.up();
    let time = median(checkout, "pan", || laptop.sync());
    let status: serde_json::Value = laptop.pan_json(&["status"]);
    assert_eq!(status["warnings"], serde_json::json!([]), "the code was saved");
    time
}

/// How long `save` takes after an edit, once it has run before.
fn median(checkout: &Checkout, side: &str, save: impl Fn()) -> Amount {
    save();
    flush_disks();
    let edit = |round| {
        checkout.write(&project::file(7), format!("// Round {round} of {side}.\n"));
        timed(&save).0
    };
    Amount::Time(Samples::from_iter((0..EDITS).map(edit)).median())
}
