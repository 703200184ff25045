//! The names of rollout files, and the names that they have as side files of a conversation.

use std::fmt;
use std::path::{Path, PathBuf};

use jiff::civil::DateTime;
use uuid::Uuid;

use crate::files;

const TIME: &str = "%Y-%m-%dT%H-%M-%S";
/// The last bits of a UUIDv7, which are random; those before them order it in time.
const RANDOM_BITS: u128 = (1 << 48) - 1;

/// `rollout-<time>-<thread>.jsonl`, with `_<rollout>` after the thread once that has been reverted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Name {
    pub time: DateTime,
    pub thread: Uuid,
    pub revert: Option<Revert>,
}

/// Tells one revert of a thread from another whatever id the thread has; later ones are greater.
///
/// Codex needs rollout ids to be unique, so a thread that is restored under another id needs others
/// for its reverts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Revert(Uuid);

/// What a side file is.
pub enum Side {
    Subagent(Name),
    Revert(Revert),
}

/// The thread whose rollout a side file of this name is, if that is a subagent's.
pub fn subagent(name: &str) -> Option<String> {
    match Side::parse(name)? {
        Side::Subagent(Name { thread, revert: None, .. }) => Some(thread.to_string()),
        _ => None,
    }
}

impl Name {
    /// Reads the name of a rollout, compressed or not.
    pub fn of(path: &Path) -> Option<Self> {
        let file = path.file_name()?.to_str()?;
        let stem = file.strip_suffix(".zst").unwrap_or(file).strip_suffix(".jsonl")?;
        let (time, ids) =
            stem.strip_prefix("rollout-")?.split_at_checked("2000-01-01T00-00-00-".len())?;
        let (thread, rollout) =
            ids.split_once('_').map_or((ids, None), |(thread, rollout)| (thread, Some(rollout)));
        let thread = files::uuid(thread)?;
        let revert = match rollout {
            Some(rollout) => Some(Revert::new(thread, files::uuid(rollout)?)),
            None => None,
        };
        Some(Self { time: DateTime::strptime(TIME, time.strip_suffix('-')?).ok()?, thread, revert })
    }

    /// The id by which other rollouts build on this one.
    pub fn rollout(&self) -> Uuid {
        self.revert.map_or(self.thread, |revert| mix(revert.0, self.thread))
    }

    /// Where Codex would put it below `sessions/`.
    pub fn path(&self) -> PathBuf {
        format!("{}/{self}", self.time.strftime("%Y/%m/%d")).into()
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "rollout-{}-{}", self.time.strftime(TIME), self.thread)?;
        if self.revert.is_some() {
            write!(f, "_{}", self.rollout())?;
        }
        f.write_str(".jsonl")
    }
}

impl Revert {
    pub fn new(thread: Uuid, rollout: Uuid) -> Self {
        Self(mix(rollout, thread))
    }
}

impl Side {
    pub fn parse(name: &str) -> Option<Self> {
        let side = match name.split_once('/')? {
            ("subagents", file) => Self::Subagent(Name::of(file.as_ref())?),
            ("reverts", file) => Self::Revert(Revert(files::uuid(file.strip_suffix(".jsonl")?)?)),
            _ => return None,
        };
        (side.to_string() == name).then_some(side)
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Subagent(name) => write!(f, "subagents/{name}"),
            Self::Revert(Revert(key)) => write!(f, "reverts/{key}.jsonl"),
        }
    }
}

/// Its own inverse, for one thread.
fn mix(id: Uuid, thread: Uuid) -> Uuid {
    Uuid::from_u128(id.as_u128() ^ (thread.as_u128() & RANDOM_BITS))
}
