//! Real replicas, vaults and indexes under a schedule and faults that one seed decides.
//!
//! `PAN_SIM_SEEDS=7` replays a seed and prints its steps; `PAN_SIM_SEEDS=0..2000` runs a range.
//! Sealing is random, so nothing here may depend on an entry's id or size.

mod checks;
mod ledger;
mod machine;
mod network;
mod story;
mod work;

use std::ops::Range;
use std::panic;

const QUICK: Range<u64> = 0..20;

#[test]
fn even_seeds_converge_and_lose_nothing() {
    seeds().filter(|seed| seed % 2 == 0).for_each(run);
}

#[test]
fn odd_seeds_converge_and_lose_nothing() {
    seeds().filter(|seed| seed % 2 == 1).for_each(run);
}

#[test]
fn a_seed_replays_step_for_step() {
    for seed in [3, 4] {
        let (first, second) = (story::run(seed, false), story::run(seed, false));
        let difference = first.iter().zip(&second).find(|(one, other)| one != other);
        assert_eq!((difference, first.len()), (None, second.len()), "seed {seed}");
    }
}

fn run(seed: u64) {
    let verbose = seeds().count() == 1;
    if panic::catch_unwind(|| story::run(seed, verbose)).is_err() {
        panic!("seed {seed} failed; replay it with PAN_SIM_SEEDS={seed}");
    }
}

fn seeds() -> Range<u64> {
    let Ok(seeds) = std::env::var("PAN_SIM_SEEDS") else { return QUICK };
    let number = |text: &str| text.parse::<u64>().expect("PAN_SIM_SEEDS is N or FROM..TO");
    match seeds.split_once("..") {
        Some((from, to)) => number(from)..number(to),
        None => number(&seeds)..number(&seeds) + 1,
    }
}
