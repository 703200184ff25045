//! The paths that differ between two states of a checkout.

use std::collections::BTreeMap;

use gix::bstr::BString;
use serde::{Deserialize, Serialize};

use crate::changes::{self, Change, State, Work};
use crate::objects::{Difference, Objects};
use crate::paths::{self, Footprint};
use crate::{Error, Oid, Result, Snapshot};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    pub path: BString,
    pub from: State,
    pub to: State,
}

impl Step {
    pub fn changes_file(&self) -> bool {
        (self.from.file(), self.from.raw()) != (self.to.file(), self.to.raw())
    }

    /// Whether the file ends as git would check it out from the index.
    pub fn ends_as_indexed(&self) -> bool {
        self.to.work == Work::AsIndexed && self.to.staged().is_some()
    }

    pub fn writes_file(&self) -> bool {
        self.changes_file() && self.to.file().is_some()
    }
}

/// The steps that put `snapshot` into an empty work tree.
pub fn from_nothing(objects: &Objects, snapshot: &Snapshot) -> Result<Vec<Step>> {
    between(objects, None, &[], snapshot)
}

/// The steps from a commit with its `changes` to `snapshot`, sorted by path and checked for safety.
pub fn between(
    objects: &Objects,
    commit: Option<Oid>,
    changes: &[Change],
    snapshot: &Snapshot,
) -> Result<Vec<Step>> {
    let mut sides = BTreeMap::new();
    objects.diff(
        b"",
        objects.tree_of(commit)?,
        objects.tree_of(snapshot.head.commit)?,
        &mut |path, difference| {
            if let Difference::File(old, new) = difference {
                sides.insert(path, (State::clean(old), State::clean(new)));
            }
        },
    )?;
    let unchanged =
        |change: &Change| (State::clean(change.committed), State::clean(change.committed));
    for change in changes {
        sides.entry(change.path.clone()).or_insert(unchanged(change)).0 = change.state;
    }
    for change in changes::read(objects, snapshot.changes)? {
        sides.entry(change.path.clone()).or_insert(unchanged(&change)).1 = change.state;
    }
    let differing = sides.into_iter().filter(|(_, (from, to))| from != to);
    let steps: Vec<_> = differing.map(|(path, (from, to))| Step { path, from, to }).collect();
    check(&steps).map(|()| steps)
}

/// Refuses steps that could reach outside the work tree or into `.git`.
pub fn check(steps: &[Step]) -> Result<()> {
    let unsafe_path =
        steps.iter().find(|step| !paths::is_safe(&step.path)).map(|step| step.path.to_string());
    match unsafe_path.or_else(|| written(steps).file_used_as_folder().map(ToString::to_string)) {
        Some(path) => Err(Error::UnsafePath(path)),
        None => Ok(()),
    }
}

/// The files that `steps` write.
pub fn written(steps: &[Step]) -> Footprint<'_> {
    Footprint::new(steps.iter().filter(|step| step.writes_file()).map(|step| &step.path))
}
