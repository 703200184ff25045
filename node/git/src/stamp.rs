//! Telling that a file has not changed without reading it.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

/// A file's status. It includes the change time, which no program can set back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    modified: (i64, i64),
    changed: (i64, i64),
    size: u64,
    inode: u64,
    mode: u32,
}

impl Stamp {
    pub fn of(file: &Metadata) -> Self {
        Self {
            modified: (file.mtime(), file.mtime_nsec()),
            changed: (file.ctime(), file.ctime_nsec()),
            size: file.size(),
            inode: file.ino(),
            mode: file.mode(),
        }
    }

    pub fn at(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().as_ref().map(Self::of)
    }

    /// Whether the disk's clock has ticked since the last change, so that another would show.
    pub fn is_settled(&self) -> bool {
        self.was_settled_at(SystemTime::now())
    }

    /// Whether the last change was a tick or more before `time`.
    pub fn was_settled_at(&self, time: SystemTime) -> bool {
        let (seconds, nanoseconds) = self.changed;
        let tick =
            if nanoseconds == 0 { Duration::from_secs(2) } else { Duration::from_millis(20) };
        let changed = Duration::new(seconds.max(0) as u64, nanoseconds as u32);
        time.duration_since(UNIX_EPOCH).is_ok_and(|now| now.saturating_sub(tick) > changed)
    }

    /// Whether git saw the file in this very state, a tick or more before it wrote the index.
    pub fn matches_index(&self, seen: &gix::index::entry::Stat, index: &Stamp) -> bool {
        let time =
            |time: gix::index::entry::stat::Time| (i64::from(time.secs), i64::from(time.nsecs));
        // The index keeps only the low 32 bits of sizes and inode numbers.
        self.modified == time(seen.mtime)
            && self.changed == time(seen.ctime)
            && self.size as u32 == seen.size
            && self.inode as u32 == seen.ino
            && self.changed < index.modified
    }
}
