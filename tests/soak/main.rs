//! Three nodes whose agents work without a pause, to see that memory and open files stay flat.
//!
//! `pan-soak [MINUTES]` prints the least of each node's figures in each round, which is what it does
//! not give back, and fails if that is much more in the last third of the run than in the middle one.

use std::fs;
use std::time::{Duration, Instant};

use pan_tests::{Checkout, Harness, Machine, Remote};

type Figures = [u64; 4];

const NAMES: [&str; 4] = ["KiB resident", "KiB of heap and stacks", "open files", "threads"];
/// How much each may grow, beyond a twentieth.
const SLACK: Figures = [0, 1024, 4, 4];
const TURNS: usize = 12;

fn main() {
    let minutes = std::env::args().nth(1).map_or(60, |it| it.parse().expect("a number of minutes"));
    let (remote, machines) =
        (Remote::new("shop"), ["laptop", "desktop", "server"].map(Machine::new));
    let nodes = machines.each_ref().map(|machine| machine.up().pid);
    machines[1..].iter().for_each(|other| machines[0].pair(other));

    let (began, length) = (Instant::now(), Duration::from_secs(60 * minutes));
    let (mut samples, mut rounds) = (Vec::new(), 0);
    let checkouts = machines.each_ref().map(|machine| machine.clone_of(&remote, "shop"));
    while began.elapsed() < length {
        let harness = Harness::ALL[rounds % Harness::ALL.len()];
        let mut figures = nodes.map(measure);
        let ids = std::thread::scope(|scope| {
            let work = |(machine, checkout)| {
                scope.spawn(move || converse(machine, harness, checkout, rounds))
            };
            let working = Vec::from_iter(machines.iter().zip(&checkouts).map(work));
            while !working.iter().all(|it| it.is_finished()) {
                std::thread::sleep(Duration::from_millis(200));
                for (least, now) in figures.iter_mut().zip(nodes.map(measure)) {
                    *least = std::array::from_fn(|figure| least[figure].min(now[figure]));
                }
            }
            Vec::from_iter(working.into_iter().map(|it| it.join().expect("the agent works")))
        });
        for (number, machine) in machines.iter().enumerate() {
            let other = &ids[(number + 1) % ids.len()];
            machine.sync();
            assert_eq!(machine.conversation(other).prompts, TURNS);
            machine.show(other);
            machine.pan(&["search", "echo"]);
        }
        rounds += 1;
        println!("{:5} s, {:4} conversations: {figures:?}", began.elapsed().as_secs(), 3 * rounds);
        samples.push(figures);
    }

    println!("{} conversations and {} turns", 3 * rounds, 3 * rounds * TURNS);
    let mut is_flat = true;
    for (node, machine) in machines.iter().enumerate() {
        for (figure, name) in NAMES.into_iter().enumerate() {
            let [first, middle, last] = [0, 1, 2].map(|third| {
                let part = &samples[third * rounds / 3..(third + 1) * rounds / 3];
                let mut values = Vec::from_iter(part.iter().map(|it| it[node][figure]));
                values.sort_unstable();
                *values.get(values.len() / 2).expect("the run has at least three rounds")
            });
            println!("{}, {name}, median of each third: {first}, {middle}, {last}", machine.name());
            is_flat &= last <= middle + middle / 20 + SLACK[figure];
        }
        println!("{}, KiB resident at its peak: {}", machine.name(), field(nodes[node], "VmHWM:"));
        machine.pan(&["vault", "check"]);
    }
    assert!(is_flat, "something grows");
}

/// Has an agent talk, stream and edit, with a client that follows it. Returns the conversation's id.
fn converse(machine: &Machine, harness: Harness, checkout: &Checkout, round: usize) -> String {
    let conversation = machine.begin(harness, checkout, &["--mode", "full"]);
    let _listening = machine.events();
    for turn in 0..TURNS {
        conversation.send(&match turn % 3 {
            0 => format!("Turn {turn} of round {round}."),
            1 => format!("RUN: seq 2000 | tee {round}-{turn}.txt"),
            _ => "SLOW: 8".into(),
        });
        conversation.finish();
    }
    conversation.pan("rename", &[&format!("Round {round}")]);
    conversation.pan("close", &[]);
    checkout.commit("Add what the agent wrote");
    conversation.id
}

fn measure(pid: u32) -> Figures {
    let files = fs::read_dir(format!("/proc/{pid}/fd")).expect("list open files").count();
    [field(pid, "VmRSS:"), field(pid, "RssAnon:"), files as u64, field(pid, "Threads:")]
}

fn field(pid: u32, name: &str) -> u64 {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).expect("the node is running");
    let value = status.lines().find_map(|line| line.strip_prefix(name));
    value.and_then(|it| it.split_whitespace().next()?.parse().ok()).expect("a figure")
}
