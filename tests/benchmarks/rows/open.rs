//! A page of a 500 MB conversation, timed as one request over the node's socket.

use std::time::Duration;

use pan_tests::{Harness, Machine, Run, append};
use serde_json::{Value, json};

use crate::Bench;
use crate::history::flush_disks;
use crate::samples::{Samples, timed};
use crate::table::{Amount, Line};

const BYTES: usize = 500_000_000;
pub const BOOKMARKS: usize = 31;
pub const LAST_WORDS: &str = "That is the very end.";
const PAGE: usize = 100;

pub fn run(_: &Bench) -> Vec<Line> {
    let (laptop, id) = bookmarked();
    let page = |id: &str, window: Value, limit: usize| page(&laptop, id, window, limit);
    let bookmarks = || laptop.api(json!({"type": "bookmarks", "id": id}));
    let marks = bookmarks();
    let line = |measure: &str, request: &dyn Fn(usize) -> Value| {
        let times: Samples<_> = (0..BOOKMARKS).map(|run| timed(|| request(run)).0).collect();
        Line::new(measure, Amount::Time(times.median())).at_most(Amount::milliseconds(50))
    };
    vec![
        line("the last 100 items, median", &|_| page(&id, json!({"at": "last"}), PAGE)),
        line("the list of 31 bookmarks, median", &|_| bookmarks()),
        line("100 items around a bookmark, median", &|run| {
            page(&id, json!({"at": "around", "item": marks[run]["item"]}), PAGE)
        }),
    ]
}

/// A running node, and the id of its one long conversation, whose bookmarks are labelled `Mark 1` and up.
pub fn bookmarked() -> (Machine, String) {
    let laptop = Machine::new("laptop");
    let mut transcript =
        crate::generator().conversation(&laptop, Harness::ClaudeCode, laptop.folder("shop"), BYTES);
    let last = transcript.next_remark(LAST_WORDS);
    append(&transcript.path, last);
    laptop.up();
    laptop.pan_command(&["vault", "sync"]).run_with("", Duration::from_secs(3600)).success();
    let id = laptop.conversation(&transcript.session_id).id;
    for bookmark in 1..=BOOKMARKS {
        let version = format!("{id}@{}", transcript.prompts * bookmark / (BOOKMARKS + 1));
        let item = page(&laptop, &version, json!({"at": "last"}), 1)["items"][0]["id"].take();
        let label = format!("Mark {bookmark}");
        laptop.api(
            json!({"type": "bookmark", "id": id, "item": item, "label": label, "remove": false}),
        );
    }
    flush_disks();
    (laptop, id)
}

fn page(laptop: &Machine, id: &str, window: Value, limit: usize) -> Value {
    let page = laptop.api(
        json!({"type": "timeline", "id": id, "window": window, "limit": limit, "whole": false}),
    );
    assert!(
        page["restarted"] == false
            && page["items"].as_array().is_some_and(|items| items.len() == limit)
    );
    page
}
