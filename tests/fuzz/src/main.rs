//! libFuzzer's entry. `PAN_FUZZ` names the target, whose seeds are put into `$PAN_FUZZ_CORPUS`.

#![no_main]

use std::sync::LazyLock;
use std::{env, fs};

use pan_fuzz::{TARGETS, Target};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = env::var("PAN_FUZZ").expect("PAN_FUZZ names a target");
    TARGETS.iter().find(|target| target.name == name).expect("there is such a target")
});

fn sow() {
    let corpus = env::var("PAN_FUZZ_CORPUS").expect("PAN_FUZZ_CORPUS names a folder");
    for (number, seed) in (TARGET.seeds)().into_iter().enumerate() {
        fs::write(format!("{corpus}/seed-{number}"), seed).expect("write a seed");
    }
}

libfuzzer_sys::fuzz_target!(init: sow(), |bytes: &[u8]| {
    (TARGET.run)(bytes);
});
