//! The dashboard in a browser: loading it, opening a long conversation, and typing beside a turn.

use std::time::Duration;

use pan_tests::browser::{Browser, role, with};
use pan_tests::{Harness, Machine, append};

use super::open::{BOOKMARKS, LAST_WORDS, bookmarked};
use crate::Bench;
use crate::samples::Samples;
use crate::table::{Amount, Line};

const LOADS: usize = 9;
const MESSAGES: usize = 10_000;

pub fn run(bench: &Bench) -> Vec<Line> {
    [loading(bench), opening(), typing()].into_iter().flatten().collect()
}

/// With an empty cache, from navigation until the page can be used.
fn loading(bench: &Bench) -> Vec<Line> {
    let laptop = bench.laptop();
    let (url, browser) = (laptop.status().url, Browser::start());
    let newest = format!("conversations/{}", laptop.list()[0].id);
    let line = |(measure, path, content): (&str, &str, &[&str])| {
        let address = url.replace("/#", &format!("/{path}#"));
        let selectors = [&["nav [data-conversation]"], content].concat();
        let load = |_| duration(browser.tab().load(&address, &selectors));
        let times: Samples<_> = (0..LOADS).map(load).collect();
        Line::new(measure, Amount::Time(times.median())).at_most(Amount::milliseconds(500))
    };
    let pages: [(&str, &str, &[&str]); 2] = [
        ("Home usable, median", "", &["main textarea", "main [data-conversation]"]),
        ("a conversation usable, median", &newest, &["main article"]),
    ];
    pages.map(line).into()
}

/// From a click until the message is painted.
fn opening() -> Vec<Line> {
    let (laptop, id) = bookmarked();
    let browser = Browser::start();
    let tab = browser.open(&laptop.status().url);
    let row = format!("nav a[href='/conversations/{id}']");
    let end = |_| {
        tab.click("nav a[href='/inbox']");
        tab.gone("main article");
        duration(tab.race("click", &row, "main article", LAST_WORDS))
    };
    let ends: Samples<_> = (0..LOADS).map(end).collect();
    let mark = |number| {
        tab.push(&format!("Bookmarks {BOOKMARKS}"));
        let label = role("button", &format!("Mark {number}"));
        duration(tab.race("click", &label, "main article[aria-current]", ""))
    };
    let marks: Samples<_> = (1..=BOOKMARKS).map(mark).collect();
    let line = |(measure, times): (&str, Samples<_>)| {
        Line::new(measure, Amount::Time(times.median())).at_most(Amount::milliseconds(150))
    };
    [("the end of 500 MB painted, median", ends), ("a bookmark in it painted, median", marks)]
        .map(line)
        .into()
}

/// Claude Code streams into a conversation that the page has loaded whole.
fn typing() -> Vec<Line> {
    let laptop = Machine::new("laptop");
    let folder = laptop.folder("shop");
    let mut transcript = crate::generator().conversation(&laptop, Harness::ClaudeCode, folder, 1);
    let remarks: String =
        (1..=MESSAGES).map(|number| transcript.next_remark(&format!("Step {number}"))).collect();
    append(&transcript.path, remarks);
    let url = laptop.up().url;
    laptop.sync();
    let id = laptop.conversation(&transcript.session_id).id;

    let browser = Browser::start();
    let tab = browser.open(&url.replace("/#", &format!("/conversations/{id}#")));
    tab.sees(&with("article", &format!("Step {MESSAGES}")));
    while tab.count(".share") > 0 {
        tab.wheel(".scroller", -1_000_000);
    }
    tab.push("Latest");
    laptop.supervised(&id).send("SLOW: 600");
    let streaming = with("article[aria-busy]", "tick 20");
    tab.sees(&streaming);
    tab.click(".composer textarea");
    let keys = tab.keystrokes(&"the quick brown fox jumps over the lazy dog ".repeat(5));
    tab.sees(&streaming);
    let times: Samples<_> = keys.into_iter().map(duration).collect();
    let line =
        |(measure, time)| Line::new(measure, Amount::Time(time)).at_most(Amount::milliseconds(16));
    [
        ("a key while 10,000 messages grow, median", times.median()),
        ("the same, p95", times.percentile(95)),
    ]
    .map(line)
    .into()
}

pub fn duration(milliseconds: f64) -> Duration {
    Duration::from_secs_f64(milliseconds / 1000.0)
}
