//! A file that every guard keeps a shared lock on, so that a node can tell when those of the last one have gone.

use std::fs::File;
use std::io;
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use super::family::{GRACE, PAUSE};

/// A guard gives up after two signals.
const LONGEST: Duration = GRACE.saturating_mul(2);

/// Takes a guard's share, which lasts while the file is open.
pub fn share(path: &Path) -> io::Result<File> {
    let file = File::open(path)?;
    file.lock_shared()?;
    Ok(file)
}

/// Waits for the guards of a node that was killed. Until they end, its agents would pass for ones outside pan.
pub fn outwait(path: &Path) -> io::Result<()> {
    let (file, start) = (File::create(path)?, Instant::now());
    while file.try_lock().is_err() && start.elapsed() < LONGEST {
        sleep(PAUSE);
    }
    file.unlock()
}
