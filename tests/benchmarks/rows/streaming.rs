//! What pan adds between an agent emitting text and a local client having it, with many streaming.
//!
//! The clock starts when the model sends a piece. The same agents are read directly and through pan,
//! and the difference is pan's.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use pan_tests::{Harness, Machine, Run};
use serde_json::json;

use crate::Bench;
use crate::samples::Samples;
use crate::table::{Amount, Line};

const CONVERSATIONS: usize = 20;
/// Each streams ten pieces a second for this long.
const SECONDS: usize = 20;

pub fn run(_: &Bench) -> Vec<Line> {
    let lines = [Harness::ClaudeCode, Harness::Pi].map(|harness| {
        let (direct, through_pan) = (read_directly(harness), read_through_pan(harness));
        let line = |name, percent| {
            let [pan, direct] =
                [&through_pan, &direct].map(|side| Amount::Time(side.percentile(percent)));
            Line::new(format!("{harness}, model to client, {name}"), pan)
                .beside([("the agent directly", direct)])
        };
        let added = Amount::Time(through_pan.median().saturating_sub(direct.median()));
        let added = Line::new(format!("{harness}, median added"), added);
        [line("median", 50), line("p99", 99), added.at_most(Amount::milliseconds(5))]
    });
    lines.into_iter().flatten().collect()
}

fn read_directly(harness: Harness) -> Samples<Duration> {
    let machine = Machine::new("laptop");
    let (command, turn_ended) = match harness {
        Harness::Pi => ("pi --mode rpc", r#""agent_settled""#),
        _ => (
            "claude --print --verbose --input-format stream-json --output-format stream-json --include-partial-messages",
            r#""type":"result""#,
        ),
    };
    let message = |text: &str| match harness {
        Harness::Pi => json!({ "type": "prompt", "message": text }),
        _ => json!({ "type": "user", "message": { "role": "user", "content": text } }),
    };
    let (words, folder): (Vec<_>, _) = (command.split(' ').collect(), machine.folder("notes"));
    let warm = |_| {
        let mut agent = machine.command(&words).current_dir(&folder).lines();
        agent.send(&message("hello").to_string());
        agent.wait_for(turn_ended);
        agent
    };
    let mut agents: Vec<_> = (0..CONVERSATIONS).map(warm).collect();
    for (number, agent) in agents.iter_mut().enumerate() {
        agent.send(&message(&prompt(number)).to_string());
    }
    let arrivals = agents.iter_mut().map(|agent| {
        (1..=SECONDS * 10).map(|tick| agent.wait_for(&format!("tick {tick}\\n")).0).collect()
    });
    latencies(&machine, arrivals.collect())
}

fn read_through_pan(harness: Harness) -> Samples<Duration> {
    let machine = Machine::new("laptop");
    machine.up();
    let folder = machine.folder("notes");
    let warm = |_| {
        let talk = machine.begin(harness, &folder, &["hello"]);
        talk.finish();
        talk
    };
    let talks: Vec<_> = (0..CONVERSATIONS).map(warm).collect();
    let events = machine.events();
    for (number, talk) in talks.iter().enumerate() {
        talk.send(&prompt(number));
    }
    talks.iter().for_each(|talk| _ = talk.finish());

    // A piece comes in a `text` event, or within a whole draft in a `live` one.
    let mut received = [events.timed("text"), events.timed("live")].concat();
    received.sort_by_key(|(at, _)| *at);
    let mut arrivals: HashMap<_, Vec<Instant>> = HashMap::new();
    for (at, event) in &received {
        let drafts = event["drafts"].as_array().into_iter().flatten();
        let texts = drafts.chain([event]).filter_map(|draft| draft["text"].as_str());
        let ticks =
            texts.filter_map(|text| text.lines().last()?.strip_prefix("tick ")?.parse().ok());
        let arrived =
            arrivals.entry(event["conversation"].as_str().unwrap_or_default()).or_default();
        arrived.resize(ticks.fold(arrived.len(), usize::max), *at);
    }
    let of = |talk: &pan_tests::Supervised<'_>| arrivals.remove(&*talk.id).unwrap_or_default();
    latencies(&machine, talks.iter().map(of).collect())
}

fn prompt(number: usize) -> String {
    format!("SLOW: {SECONDS} in conversation {number}.")
}

/// From each piece leaving the model to its arrival, while all the conversations were streaming.
fn latencies(machine: &Machine, arrivals: Vec<Vec<Instant>>) -> Samples<Duration> {
    let sent = |number| machine.model().request_for(&prompt(number)).pieces_sent();
    let sent: Vec<_> = (0..CONVERSATIONS).map(sent).collect();
    let from = sent.iter().map(|times| times[0]).max().expect("there are conversations");
    let until =
        sent.iter().filter_map(|times| times.last()).min().expect("there are conversations");
    assert!(arrivals.iter().all(|times| times.len() == SECONDS * 10), "some pieces never arrived");
    let pairs = sent.iter().flatten().zip(arrivals.iter().flatten());
    pairs
        .filter(|(sent, _)| (from..*until).contains(sent))
        .map(|(sent, arrived)| *arrived - *sent)
        .collect()
}
