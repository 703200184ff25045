//! Targets for a fuzzer. None may panic, hang or take much memory, whatever its input.
//!
//! `tests/fuzz/run` fuzzes them. An input that broke one goes into `found/TARGET`, which a test replays.

mod entries;
mod frames;
mod records;
mod scratch;
mod texts;

use ciborium::Value;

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

/// Some CBOR values with each integer in eight bytes, where changing one byte can make it extreme.
pub fn widened(mut bytes: &[u8]) -> Vec<u8> {
    fn widen(value: &Value) -> Vec<u8> {
        let with_head =
            |kind: u8, number: u64| [&[kind << 5 | 27][..], &number.to_be_bytes()].concat();
        let (head, parts) = match value {
            Value::Integer(number) => match u64::try_from(*number) {
                Ok(number) => (with_head(0, number), Vec::new()),
                Err(_) => return cbor(value),
            },
            Value::Array(items) => (with_head(4, items.len() as u64), items.iter().collect()),
            Value::Map(pairs) => {
                (with_head(5, pairs.len() as u64), pairs.iter().flat_map(|(a, b)| [a, b]).collect())
            }
            _ => return cbor(value),
        };
        head.into_iter().chain(parts.into_iter().flat_map(widen)).collect()
    }
    let values = std::iter::from_fn(|| ciborium::from_reader::<Value, _>(&mut bytes).ok());
    // An entry begins with its format.
    values.flat_map(|value| if value.is_integer() { cbor(&value) } else { widen(&value) }).collect()
}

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
