//! Scripts of commands and requests, each of which is timed on the run's history.
//!
//! A paragraph is run several times over, and so must leave things as it found them, unless its
//! first line is `once`. One that has `$EACH` is run for `$SMALL` and for `$LARGE`.
//!
//! | A line | Does |
//! |---|---|
//! | `pan WORDS` | Runs a command, in the laptop's checkout. `NAME=VALUE` before it sets a variable of its environment |
//! | `TYPE FIELD=VALUE…` | Sends a request. A value is JSON, or else a word |
//! | `MACHINE: LINE` | The same on another machine |
//! | `~ LINE` | Only prepares, and is not timed |
//! | `LINE => NAME POINTER` | Keeps a part of the JSON reply as `$NAME` |
//! | `LINE <= NAME` | Gives a command `$NAME` as its input |
//! | `skip NAME, NAME: REASON` | Accounts for what is not timed |
//!
//! `$N` is another number each time that a paragraph is run.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use pan_tests::{Checkout, Forge, Harness, Machine, Run};
use serde_json::{Value, json};

use crate::Bench;
use crate::history::{HOUR, flush_disks, sync_all};
use crate::samples::{Samples, timed};
use crate::table::{Amount, Line};

const ROUNDS: usize = 5;
/// A paragraph that has taken this long is not run again.
const ENOUGH: Duration = Duration::from_millis(1500);
const CONVERSATIONS: [(&str, usize); 2] = [("SMALL", 100_000), ("LARGE", 100_000_000)];
const PIXEL: &[u8] =
    b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";

/// What scripts work on, beside the history.
pub struct Scene {
    shop: Checkout,
    /// Machines with no history.
    spares: [Machine; 2],
    variables: BTreeMap<String, Value>,
    _forge: Forge,
}

struct Player<'a> {
    machines: [&'a Machine; 4],
    shop: &'a Checkout,
    variables: BTreeMap<String, Value>,
}

impl Scene {
    pub fn new(laptop: &Machine, desktop: &Machine) -> Self {
        let forge = Forge::github();
        let [shop, there] = [laptop, desktop].map(|machine| {
            forge.sign_in(machine);
            forge.clone_to(machine, "code/shop")
        });
        let pixel = laptop.home().temp().join("pixel.gif");
        pan_tests::write(&pixel, PIXEL);
        forge.open_issue("The cart is slow");
        let mut variables = BTreeMap::from([
            ("SHOP".into(), json!(shop.path())),
            ("THERE".into(), json!(there.path())),
            ("PIXEL".into(), json!(pixel)),
            ("TEMP".into(), json!(laptop.home().temp())),
            ("ORIGIN".into(), json!(shop.path().join(".git"))),
            ("PULL".into(), json!(forge.url(forge.open("other", "Another change")))),
            ("LAPTOP".into(), json!(laptop.status().listen)),
            ("OLD".into(), json!(laptop.list().pop().expect("a history has conversations").cwd)),
        ]);

        let mut generator = crate::generator();
        for (name, bytes) in CONVERSATIONS {
            let transcript = generator.conversation(laptop, Harness::ClaudeCode, &shop, bytes);
            sync_all(laptop);
            let row = laptop.supervised(&transcript.session_id).row();
            variables.insert(name.into(), row["id"].clone());
        }
        sync_all(desktop);
        flush_disks();
        let spares = ["spare", "fresh"].map(Machine::new);
        spares.iter().for_each(|spare| drop(spare.up()));
        Self { shop, spares, variables, _forge: forge }
    }
}

/// Times a script, the slowest line first. It must time or skip each of `all`, and nothing else.
pub fn run(bench: &Bench, script: &str, all: &BTreeSet<String>) -> Vec<Line> {
    let accounted = BTreeSet::from_iter(script.lines().flat_map(|line| accounts_for(line, all)));
    let odd = Vec::from_iter(all.symmetric_difference(&accounted));
    assert!(odd.is_empty(), "these are neither timed nor skipped, or are no more: {odd:?}");

    let Scene { shop, spares: [spare, fresh], variables, .. } = bench.scene();
    let machines = [bench.laptop(), &bench.replicated().desktop, spare, fresh];
    let mut player = Player { machines, shop, variables: variables.clone() };
    let mut times: BTreeMap<String, Vec<Duration>> = BTreeMap::new();
    let mut numbers = 1..;
    for paragraph in script.trim().split("\n\n").filter(|it| !it.starts_with("skip ")) {
        let (paragraph, rounds) =
            paragraph.strip_prefix("once\n").map_or((paragraph, ROUNDS), |rest| (rest, 1));
        let mut variants = CONVERSATIONS.map(|(it, _)| paragraph.replace("EACH", it)).to_vec();
        variants.dedup();
        for variant in variants {
            let start = Instant::now();
            for _ in (0..rounds).take_while(|_| start.elapsed() < ENOUGH) {
                player.variables.insert("N".into(), json!(numbers.next()));
                for line in variant.lines() {
                    match line.strip_prefix("~ ") {
                        Some(line) => _ = player.play(line),
                        None => times.entry(label(line)).or_default().push(player.play(line)),
                    }
                }
            }
        }
    }
    let median = |(label, times)| (Reverse(Samples::from_iter(times).median()), label);
    let medians = BTreeSet::from_iter(times.into_iter().map(median));
    medians.into_iter().map(|(time, label)| Line::new(label, Amount::Time(time.0))).collect()
}

impl Player<'_> {
    fn play(&mut self, line: &str) -> Duration {
        let (line, kept) = line.split_once(" => ").map_or((line, None), |(a, b)| (a, Some(b)));
        let (line, input) = line.split_once(" <= ").unwrap_or((line, ""));
        let is_named = |it: &&Machine| line.starts_with(&format!("{}: ", it.name()));
        let other = self.machines.into_iter().find(is_named);
        let machine = other.unwrap_or(self.machines[0]);
        let words = Vec::from_iter(line.split(' ').skip(usize::from(other.is_some())));

        let (time, reply) = if let Some(at) = words.iter().position(|word| *word == "pan") {
            let mut command = machine.pan_command(if kept.is_some() { &["--json"] } else { &[] });
            command.args(words[at + 1..].iter().map(|word| self.fill(word, plain)));
            command.envs(self.fields(&words[..at], plain));
            if other.is_none() {
                command.current_dir(self.shop.path());
            }
            let input = self.variables.get(input).map(plain).unwrap_or_default();
            let (time, output) = timed(|| command.run_with(&input, HOUR).success());
            (time, kept.map_or(Value::Null, |_| output.json()))
        } else {
            let mut request = json!({ "type": words[0] });
            for (field, text) in self.fields(&words[1..], Value::to_string) {
                request[field] = serde_json::from_str(&text).unwrap_or(Value::String(text));
            }
            timed(|| machine.api(request))
        };
        if let Some((name, pointer)) = kept.and_then(|kept| kept.split_once(' ')) {
            let Some(value) = reply.pointer(pointer) else { panic!("`{line}` gave {reply:#}") };
            self.variables.insert(name.into(), value.clone());
        }
        time
    }

    fn fields<'w>(&self, words: &[&'w str], write: fn(&Value) -> String) -> Vec<(&'w str, String)> {
        let fields = words.iter().map(|word| word.split_once('=').expect("a field has a value"));
        fields.map(|(name, value)| (name, self.fill(value, write))).collect()
    }

    fn fill(&self, word: &str, write: fn(&Value) -> String) -> String {
        let mut parts = word.split('$');
        let start = parts.next().unwrap_or_default().to_owned();
        parts.fold(start, |filled, part| {
            let rest = part.trim_start_matches(|it: char| it.is_ascii_uppercase());
            let value = self.variables.get(&part[..part.len() - rest.len()]);
            filled + &write(value.unwrap_or_else(|| panic!("{word} is not set"))) + rest
        })
    }
}

/// The commands or requests that a line times or skips.
fn accounts_for(line: &str, all: &BTreeSet<String>) -> Vec<String> {
    if let Some((names, _reason)) = line.strip_prefix("skip ").and_then(|it| it.split_once(": ")) {
        return names.split(", ").map(String::from).collect();
    }
    let step = line.split_once(": ").filter(|(machine, _)| !machine.contains(' '));
    let step = step.map_or(line, |(_, step)| step);
    let step = step.find("pan ").map_or(step, |at| &step[at..]).to_owned() + " ";
    let named = all.iter().rfind(|name| step.starts_with(&format!("{name} ")));
    named.filter(|_| !line.starts_with('~')).into_iter().cloned().collect()
}

fn label(line: &str) -> String {
    let step = line.split(" => ").next().and_then(|step| step.split(" <= ").next());
    step.unwrap_or(line).replace(['"', '$'], "").replace('|', "\\|")
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}
