//! libFuzzer's entry. `PAN_FUZZ` names the target, whose seeds are put into `$PAN_FUZZ_CORPUS`.

#![no_main]

use std::sync::LazyLock;
use std::{env, fs, panic};

use pan_fuzz::{TARGETS, Target};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = env::var("PAN_FUZZ").expect("PAN_FUZZ names a target");
    TARGETS.iter().find(|target| target.name == name).expect("there is such a target")
});

fn prepare() {
    // libFuzzer's hook ends the run at any panic. One of automerge's counts only if it gets past the catalog.
    let abort = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        let is_of = |name| panic.location().is_some_and(|at| at.file().contains(name));
        if !is_of("/automerge-") && !is_of("/hexane-") {
            abort(panic);
        }
    }));

    let corpus = env::var("PAN_FUZZ_CORPUS").expect("PAN_FUZZ_CORPUS names a folder");
    for (number, seed) in (TARGET.seeds)().into_iter().enumerate() {
        for (name, bytes) in [("wide", pan_fuzz::widened(&seed)), ("seed", seed)] {
            fs::write(format!("{corpus}/{name}-{number}"), bytes).expect("write a seed");
        }
    }
}

libfuzzer_sys::fuzz_target!(init: prepare(), |bytes: &[u8]| {
    (TARGET.run)(bytes);
});
