//! Waiting for a condition instead of for a time.

use std::sync::LazyLock;
use std::thread::sleep;
use std::time::{Duration, Instant};

/// How long any one step may take. Only a failing test waits this long.
pub static PATIENCE: LazyLock<Duration> = LazyLock::new(|| {
    let seconds = std::env::var("PAN_TEST_PATIENCE").ok().and_then(|text| text.parse().ok());
    Duration::from_secs(seconds.unwrap_or(120))
});

/// Waits until `holds` is true, and fails the test with `what` if it never is.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    eventually_some(what, || holds().then_some(()));
}

/// Waits until `find` returns a value, and fails the test with `what` if it never does.
#[track_caller]
pub fn eventually_some<T>(what: &str, find: impl FnMut() -> Option<T>) -> T {
    let Some(found) = poll(find) else { panic!("gave up waiting until {what}") };
    found
}

/// The first value that `find` returns within [`PATIENCE`].
pub fn poll<T>(mut find: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        let found = find();
        let waited = start.elapsed();
        if found.is_some() || waited > *PATIENCE {
            return found;
        }
        // Short waits end promptly, and long ones leave the processor to what they wait for.
        sleep((waited / 10).clamp(Duration::from_millis(2), Duration::from_millis(200)));
    }
}
