//! Every page, dialog, panel and menu of the dashboard, from a press until its result is painted.
//!
//! The steps are the table in `tests/browser/interactions.js`.

use std::cmp::Reverse;

use pan_tests::browser::Browser;
use pan_tests::{Harness, Machine, Remote};
use serde_json::json;

use super::page::duration;
use crate::Bench;
use crate::samples::Samples;
use crate::table::{Amount, Line};

const TOURS: usize = 3;
const CHANGE: &str =
    "RUN: for n in $(seq 20); do seq 100 | sed 's/.*/fn f&() {}/' > src/$n.rs; done";

pub fn run(bench: &Bench) -> Vec<Line> {
    let (laptop, shop) = (bench.laptop(), Remote::new("work"));
    let longest = laptop.list().into_iter().max_by_key(|row| row.bytes).expect("there is history");
    rename(laptop, &longest.id, "Longest");
    let checkout = laptop.clone_of(&shop, "work");
    checkout.write("src/1.rs", "fn first() {}\n");
    checkout.commit("Begin");
    let work = laptop.begin(Harness::Pi, &checkout, &["--mode", "full", CHANGE]);
    work.finish();
    work.pan("set", &["--mode", "ask"]);
    rename(laptop, &work.id, "Work");

    // Each has an empty cache, so a step includes fetching its code.
    let (url, browser) = (laptop.status().url, Browser::start());
    let tours = [(); TOURS].map(|()| browser.open(&url).tour());
    work.pan("close", &[]);
    let median = |name| tours.iter().map(|it| duration(it[name])).collect::<Samples<_>>().median();
    let mut times: Vec<_> = tours[0].keys().map(|name| (name, median(name))).collect();
    times.sort_by_key(|(_, time)| Reverse(*time));
    times.into_iter().map(|(name, time)| Line::new(name, Amount::Time(time))).collect()
}

fn rename(laptop: &Machine, id: &str, title: &str) {
    laptop.api(json!({"type": "rename", "id": id, "title": title}));
}
