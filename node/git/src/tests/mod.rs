//! Tests against real repositories, with the `git` program as the judge.

mod crashes;
mod diffs;
mod finding;
mod guards;
mod ignored;
mod packs;
mod plans;
mod random;
mod reverts;
mod snapshots;
mod states;
mod watching;
mod worktrees;
mod world;

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

thread_local! {
    static STEPS_LEFT: Cell<Option<usize>> = const { Cell::new(None) };
}

struct Stopped;

pub fn maybe_stop() {
    if let Some(left) = STEPS_LEFT.get() {
        STEPS_LEFT.set(left.checked_sub(1));
        if left == 0 {
            resume_unwind(Box::new(Stopped));
        }
    }
}

/// Runs a restore and cuts it short after `steps` steps; false if it finished first.
fn cut_short<T>(steps: usize, restore: impl FnOnce() -> T) -> bool {
    STEPS_LEFT.set(Some(steps));
    let result = catch_unwind(AssertUnwindSafe(restore));
    STEPS_LEFT.set(None);
    match result {
        Ok(_) => false,
        Err(cause) if cause.is::<Stopped>() => true,
        Err(cause) => resume_unwind(cause),
    }
}
