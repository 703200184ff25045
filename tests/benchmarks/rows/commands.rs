//! Every command that `pan --help` leads to, each timed as a whole process.

use std::collections::BTreeSet;

use pan_tests::Machine;

use crate::table::Line;
use crate::{Bench, script};

pub fn run(bench: &Bench) -> Vec<Line> {
    let mut all = BTreeSet::new();
    add_commands(&Machine::new("reader"), &[], &mut all);
    script::run(bench, include_str!("commands.txt"), &all)
}

fn add_commands(machine: &Machine, words: &[&str], all: &mut BTreeSet<String>) {
    let help = machine.pan(&[words, &["-h"]].concat());
    let usage = help.lines().find(|line| line.starts_with("Usage:")).expect("help has a usage");
    if !words.is_empty() && !usage.ends_with("<COMMAND>") {
        all.insert(format!("pan {}", words.join(" ")));
    }
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let listed = listed.take_while(|line| !line.is_empty()).filter(|line| !line.starts_with("   "));
    for name in listed.filter_map(|line| line.split_whitespace().next()).filter(|it| *it != "help")
    {
        add_commands(machine, &[words, &[name]].concat(), all);
    }
}
