//! A conversation that a machine's node runs, driven by `pan conv` as a script would drive it.

use std::path::Path;

use serde_json::{Value, json};

use crate::wait::{PATIENCE, poll};
use crate::{Harness, Machine, Request};

/// One conversation, as one machine sees it.
pub struct Supervised<'a> {
    machine: &'a Machine,
    pub id: String,
}

impl Machine {
    /// `pan conv new` in a folder, with more flags and a message if given.
    #[track_caller]
    pub fn begin(
        &self,
        harness: Harness,
        folder: impl AsRef<Path>,
        more: &[&str],
    ) -> Supervised<'_> {
        let (harness, folder) = (harness.to_string(), folder.as_ref().to_string_lossy());
        let words = [&["conv", "new", "--harness", &harness, "--cwd", &folder], more].concat();
        self.supervised(self.pan_json::<Value>(&words)["id"].as_str().expect("a row has an id"))
    }

    /// A conversation that exists already.
    pub fn supervised(&self, id: &str) -> Supervised<'_> {
        Supervised { machine: self, id: id.to_owned() }
    }
}

impl Supervised<'_> {
    /// `pan conv VERB ID MORE… --json`, which must succeed.
    #[track_caller]
    pub fn pan(&self, verb: &str, more: &[&str]) -> Value {
        self.machine.pan_json(&self.words(verb, more))
    }

    /// What `pan conv VERB ID MORE…` prints for a person.
    #[track_caller]
    pub fn prints(&self, verb: &str, more: &[&str]) -> String {
        self.machine.pan(&self.words(verb, more))
    }

    /// The error of a `pan conv VERB ID MORE…` that must fail.
    #[track_caller]
    pub fn refuses(&self, verb: &str, more: &[&str]) -> String {
        self.machine.pan_fails(1, &self.words(verb, more))
    }

    /// Sends a message, and returns `started`, `queued` or `steered`.
    #[track_caller]
    pub fn send(&self, text: &str) -> Value {
        self.pan("send", &[text])["delivery"].take()
    }

    /// `pan conv wait`: the row with its `card`, `usage`, `setup` and `queue`.
    #[track_caller]
    pub fn wait(&self) -> Value {
        self.pan("wait", &["--timeout", &(PATIENCE.as_secs() - 1).to_string()])
    }

    /// Like [`Supervised::wait`], for a turn that must end well and ask nothing.
    #[track_caller]
    pub fn finish(&self) -> Value {
        let row = self.wait();
        assert!(row["state"] == "unseen" || row["state"] == "idle", "the turn ended as {row:#}");
        row
    }

    /// Runs a whole turn that asks nothing, and returns the request that began it.
    #[track_caller]
    pub fn turn(&self, text: &str) -> Request {
        self.send(text);
        self.finish();
        self.machine.model().request_for(text)
    }

    /// Sends a message whose turn must need the user, and returns the card.
    #[track_caller]
    pub fn card(&self, text: &str) -> Value {
        self.send(text);
        let mut row = self.wait();
        let state = if row["card"]["kind"] == "approval" { "blocked" } else { "input" };
        assert!(row["card"].is_object() && row["state"] == state, "{text:?} led to {row:#}");
        row["card"].take()
    }

    /// Begins a turn that stays in the middle of its reply until the model releases `name`.
    #[track_caller]
    pub fn hold(&self, name: &str) {
        self.send(&format!("HOLD: {name}"));
        self.wait_for_draft(&format!("holding {name}"));
    }

    /// Its row.
    #[track_caller]
    pub fn row(&self) -> Value {
        self.machine.api(json!({ "type": "conversation", "id": self.id }))
    }

    /// Its drafts, cards, queue, setup and usage.
    #[track_caller]
    pub fn live(&self) -> Value {
        self.machine.api(json!({ "type": "live", "id": self.id }))
    }

    /// Its timeline.
    #[track_caller]
    pub fn items(&self) -> Vec<Value> {
        self.machine.try_pan(&self.words("show", &["--json"])).success().json_lines()
    }

    /// Waits until a field of its row, such as `state`, has a value, and returns the row.
    #[track_caller]
    pub fn wait_until(&self, field: &str, value: impl Into<Value>) -> Value {
        let value = value.into();
        let row = poll(|| Some(self.row()).filter(|row| row[field] == value));
        let Some(row) = row else { panic!("{field} never became {value} in {:#}", self.row()) };
        row
    }

    /// Waits until its [`Supervised::live`] passes a test, and returns it.
    #[track_caller]
    pub fn wait_for_live(&self, what: &str, holds: impl Fn(&Value) -> bool) -> Value {
        let live = poll(|| Some(self.live()).filter(&holds));
        let Some(live) = live else {
            panic!("gave up waiting until {what} in {:#} of {:#}", self.live(), self.row())
        };
        live
    }

    /// Waits until a draft holds `text`.
    #[track_caller]
    pub fn wait_for_draft(&self, text: &str) {
        self.wait_for_live(&format!("a draft says {text:?}"), |live| {
            live["drafts"].as_array().into_iter().flatten().any(|draft| says(draft, text))
        });
    }

    /// Waits until its timeline has an item of this kind that holds `text`, and returns the last such.
    #[track_caller]
    pub fn item(&self, kind: &str, text: &str) -> Value {
        let is_it = |item: &Value| item["kind"] == kind && says(item, text);
        let item = poll(|| self.items().into_iter().rfind(is_it));
        let Some(item) = item else {
            panic!("no {kind} says {text:?} in:\n{}", self.prints("show", &["--full"]))
        };
        item
    }

    fn words<'w>(&'w self, verb: &'w str, more: &[&'w str]) -> Vec<&'w str> {
        [&["conv", verb, &self.id], more].concat()
    }
}

fn says(item: &Value, text: &str) -> bool {
    item["text"].as_str().is_some_and(|said| said.contains(text))
}
