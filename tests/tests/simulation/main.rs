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

use std::panic;

/// The quick set has the first 20 seeds, which are small stories, and these, which are longer or once failed.
const CHOSEN: [u64; 7] = [38, 53, 88, 138, 199, 3238, 44188];

#[test]
fn seeds_converge_and_lose_nothing() {
    let seeds = seeds();
    let verbose = seeds.len() == 1;
    let mut failed = Vec::new();
    for seed in seeds {
        if panic::catch_unwind(|| story::run(seed, verbose)).is_err() {
            println!("seed {seed} failed; replay it with PAN_SIM_SEEDS={seed}");
            failed.push(seed);
        }
        if failed.len() == 10 {
            break;
        }
    }
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
}

#[test]
fn a_seed_replays_step_for_step() {
    for seed in [3, 4, 5] {
        let (first, second) = (story::run(seed, false), story::run(seed, false));
        let difference = first.iter().zip(&second).find(|(one, other)| one != other);
        assert_eq!((difference, first.len()), (None, second.len()), "seed {seed}");
    }
}

fn seeds() -> Vec<u64> {
    let Ok(seeds) = std::env::var("PAN_SIM_SEEDS") else { return (0..20).chain(CHOSEN).collect() };
    let number = |text: &str| text.parse::<u64>().expect("PAN_SIM_SEEDS is N or FROM..TO");
    match seeds.split_once("..") {
        Some((from, to)) => (number(from)..number(to)).collect(),
        None => vec![number(&seeds)],
    }
}
