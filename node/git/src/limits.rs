//! How large and how deep code may be. A few bytes from another machine can stand for very much.

use crate::{Error, Result};

/// The bytes of one path. Longer ones fit on no disk.
pub const MAX_PATH: usize = 4096;
/// The names in one path. A scan goes down them on the stack.
pub const MAX_DEPTH: usize = 256;
/// The paths in a list of changes, or on both sides of the folders in which two trees differ.
const MAX_PATHS: u64 = 2_000_000;
/// The bytes of those paths together.
const MAX_PATH_BYTES: u64 = 256_000_000;
/// The bytes of a file that is held in memory. A larger one travels only if it is staged or committed.
pub const MAX_FILE_SIZE: u64 = 100_000_000;
/// The bytes of a commit, a tree, or one part of a list of changes.
pub const MAX_LISTING: u64 = if cfg!(test) { 1_000_000 } else { 32_000_000 };
/// The bytes that git or gix may ask for at once for what a pack holds. Git streams a file of over 512 MiB.
pub const MAX_ALLOCATION: u64 = 600 << 20;
/// The bytes of the files that one restore writes, before any filter.
pub const MAX_WRITTEN: u64 = if cfg!(test) { 10_000_000 } else { 32_000_000_000 };
/// The files that a snapshot marks as readable by their owner alone.
pub const MAX_PRIVATE_FILES: usize = 1000;

/// A number of paths, and their length in all.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    paths: u64,
    bytes: u64,
}

impl Tally {
    pub fn of(path: &[u8]) -> Self {
        Self { paths: 1, bytes: path.len() as u64 }
    }

    /// The paths of `name` in each of these folders.
    pub fn below(self, name: &[u8]) -> Self {
        Self { bytes: self.bytes + self.paths * (name.len() as u64 + 1), ..self }
    }

    /// Adds `more`, and fails once the sum is over the limits.
    pub fn count(&mut self, more: Self) -> Result<()> {
        self.paths += more.paths;
        self.bytes += more.bytes;
        if self.paths > MAX_PATHS || self.bytes > MAX_PATH_BYTES {
            return Err(Error::TooLarge("over two million paths, or 256 MB of them"));
        }
        Ok(())
    }
}
