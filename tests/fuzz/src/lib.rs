//! Targets for a fuzzer. None may panic, hang or take much memory, whatever its input.
//!
//! `tests/fuzz/run` fuzzes them. An input that broke one goes into `found/TARGET`, which a test replays.

mod entries;
mod frames;
mod records;
mod scratch;
mod texts;

/// One parser, or a few that read the same kind of input.
pub struct Target {
    pub name: &'static str,
    /// Says whether the input was understood.
    pub run: fn(&[u8]) -> bool,
    /// Inputs that are understood, for the fuzzer to start from.
    pub seeds: fn() -> Vec<Vec<u8>>,
}

/// Every target.
pub static TARGETS: [Target; 6] = [
    Target { name: "frames", run: frames::run, seeds: frames::seeds },
    Target { name: "entries", run: entries::run, seeds: entries::seeds },
    Target { name: "records", run: records::run, seeds: records::seeds },
    Target { name: "transcripts", run: texts::transcript, seeds: texts::transcripts },
    Target { name: "snapshots", run: texts::snapshot, seeds: texts::snapshots },
    Target { name: "ids", run: texts::id, seeds: texts::ids },
];

fn cbor(value: &impl serde::Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    ciborium::into_writer(value, &mut bytes).expect("plain data encodes");
    bytes
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    use super::*;

    #[test]
    fn every_seed_is_understood_and_what_the_fuzzer_found_is_survived() {
        for Target { name, run, seeds } in &TARGETS {
            for (number, seed) in seeds().iter().enumerate() {
                assert!(run(seed), "seed {number} of {name}");
            }
            let found = Path::new(env!("CARGO_MANIFEST_DIR")).join("found").join(name);
            for file in fs::read_dir(found).into_iter().flatten() {
                let path = file.unwrap().path();
                println!("{}", path.display());
                run(&fs::read(path).unwrap());
            }
        }
    }
}
