//! A reverted thread, whose newest rollout, its *head*, builds on part of an earlier one.
//!
//! A head reads as the part that it keeps and then its own lines, all unchanged. It reads the same
//! after a later head has replaced it.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::meta::Meta;
use super::name::Name;
use super::rollouts::Rollouts;
use crate::files;

/// Whether no later rollout has replaced this one.
pub fn is_head(rollouts: &Rollouts, name: Name) -> io::Result<bool> {
    // A later one that this misses has yet to be seen, and takes over when it is.
    let all = match name.revert {
        Some(_) => rollouts.all(name.thread)?,
        None => rollouts.lately(name.thread)?,
    };
    Ok(all.iter().all(|other| other.name.revert <= name.revert))
}

/// Where the thread of a rollout goes on now. Codex may have archived, compressed or replaced that file.
pub fn head(rollouts: &Rollouts, rollout: &Path) -> Option<PathBuf> {
    let all = rollouts.all(Name::of(rollout)?.thread).ok()?;
    Some(all.into_iter().max_by_key(|rollout| rollout.name.revert)?.path)
}

/// A rollout's bytes from `offset`, counting those that it keeps of the same thread's earlier ones.
pub fn open(rollouts: &Rollouts, path: &Path, mut offset: u64) -> io::Result<Box<dyn Read + Send>> {
    let mut kept = Vec::new();
    let mut last = Name::of(path).map(|name| (name, path.to_owned()));
    while let Some((name, path)) = last.take().filter(|(name, _)| name.revert.is_some()) {
        let Some(base) = Meta::read(files::reader(&path)?)?.and_then(|meta| meta.base) else {
            break;
        };
        let earlier = rollouts.exactly(base.rollout)?;
        let earlier =
            earlier.filter(|it| it.name.thread == name.thread && it.name.revert < name.revert);
        if let Some((earlier, bytes)) = earlier.zip(base.bytes) {
            kept.push((earlier.path.clone(), bytes));
            last = Some((earlier.name, earlier.path));
        }
    }
    let mut whole: Box<dyn Read + Send> = Box::new(io::empty());
    for (path, bytes) in kept.into_iter().rev() {
        if offset < bytes {
            whole = Box::new(whole.chain(files::open(&path, offset)?.take(bytes - offset)));
        }
        offset = offset.saturating_sub(bytes);
    }
    Ok(Box::new(whole.chain(files::open(path, offset)?)))
}
