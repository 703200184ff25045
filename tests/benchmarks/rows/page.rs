//! The dashboard in a browser with an empty cache, from navigation until it can be used.

use std::time::Duration;

use pan_tests::browser::Browser;

use crate::Bench;
use crate::samples::Samples;
use crate::table::{Amount, Line};

const LOADS: usize = 9;

pub fn run(bench: &Bench) -> Vec<Line> {
    let laptop = &bench.imported().laptop;
    let (url, browser) = (laptop.status().url, Browser::start());
    let newest = format!("conversations/{}", laptop.list()[0].id);
    let line = |(measure, path, content): (&str, &str, &[&str])| {
        let address = url.replace("/#", &format!("/{path}#"));
        let selectors = [&["nav [data-conversation]"], content].concat();
        let load = |_| Duration::from_secs_f64(browser.tab().load(&address, &selectors) / 1000.0);
        let times: Samples<_> = (0..LOADS).map(load).collect();
        Line::new(measure, Amount::Time(times.median())).at_most(Amount::milliseconds(500))
    };
    let pages: [(&str, &str, &[&str]); 2] = [
        ("Home usable, median", "", &["main textarea", "main [data-conversation]"]),
        ("a conversation usable, median", &newest, &["main article"]),
    ];
    pages.map(line).into()
}
