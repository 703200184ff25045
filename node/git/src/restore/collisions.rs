//! Ruling out, much sooner than by listing every path, that any collide on a case-insensitive disk.

use std::collections::{HashMap, HashSet};

use gix::bstr::{BString, ByteSlice};

use crate::limits::MAX_PATH;
use crate::objects::Objects;
use crate::{Oid, Result, Snapshot, changes, paths};

/// Whether any folder has two names that differ only by case, deleted ones included.
pub fn are_possible(objects: &Objects, snapshot: &Snapshot) -> Result<bool> {
    let changes = changes::read(objects, snapshot.changes)?;
    let mut changed = HashMap::<&[u8], Vec<&[u8]>>::new();
    for change in &changes {
        for path in paths::ancestors(&change.path).chain([change.path.as_bstr()]) {
            let (folder, name) = paths::split(path);
            changed.entry(folder).or_default().push(name);
        }
    }
    let mut pending =
        Vec::from_iter(objects.tree_of(snapshot.head.commit)?.map(|id| (BString::default(), id)));
    while let Some((folder, id)) = pending.pop() {
        let tree = objects.read_listing(id)?;
        let mut names = changed.remove(folder.as_slice()).unwrap_or_default();
        for entry in gix::objs::TreeRefIter::from_bytes(&tree, id.0.kind()) {
            let entry = entry?;
            names.push(entry.filename);
            if entry.mode.is_tree() {
                pending.push((paths::join(&folder, entry.filename), Oid(entry.oid.to_owned())));
            }
        }
        if folder.len() > MAX_PATH || has_twins(names) {
            return Ok(true);
        }
    }
    Ok(changed.into_values().any(has_twins))
}

fn has_twins(mut names: Vec<&[u8]>) -> bool {
    // Of two names that differ only by case, lowering changes at least one.
    if names.iter().all(|name| name.is_ascii() && !name.iter().any(u8::is_ascii_uppercase)) {
        return false;
    }
    names.sort_unstable();
    names.dedup();
    let mut lowered = HashSet::with_capacity(names.len());
    !names.iter().all(|name| lowered.insert(name.to_lowercase()))
}
