//! This crate's parsers, with no disk and no `git` behind them, for fuzz targets.
//!
//! Each says whether it accepts the bytes, and none may panic.

use crate::lfs::Pointer;
use crate::{Snapshot, changes, paths};

/// A snapshot in CBOR, checked as it is before a restore.
pub fn snapshot(bytes: &[u8]) -> bool {
    ciborium::from_reader::<Snapshot, _>(bytes)
        .is_ok_and(|snapshot| snapshot.check_for(snapshot.hash_kind()).is_ok())
}

/// One part of a list of changes in CBOR, and its paths.
pub fn changes(bytes: &[u8]) -> bool {
    changes::parse_part(bytes).is_ok_and(|part| part.iter().all(|change| path(&change.path)))
}

/// A path that a restore would write. One that is accepted is relative and has no `..`.
pub fn path(bytes: &[u8]) -> bool {
    paths::is_safe(bytes)
}

/// A pointer file of Git LFS.
pub fn lfs_pointer(bytes: &[u8]) -> bool {
    Pointer::parse(bytes).is_some()
}
