//! The names of rollout files, and the names that they have as side files of a conversation.

use std::fmt;
use std::path::{Path, PathBuf};

use jiff::civil::DateTime;
use uuid::Uuid;

use crate::files;

const TIME: &str = "%Y-%m-%dT%H-%M-%S";
/// `rollout-<time>-<thread>.jsonl`, with `_<rollout>` after the thread once that has been reverted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Name {
    pub time: DateTime,
    pub thread: Uuid,
    /// Later ones are greater.
    pub revert: Option<Uuid>,
}

/// What a side file is.
pub enum Side {
    Subagent(Name),
    /// An earlier rollout of the thread itself, which is kept and never restored.
    Replaced(Uuid),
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
            Some(rollout) => Some(files::uuid(rollout)?),
            None => None,
        };
        Some(Self { time: DateTime::strptime(TIME, time.strip_suffix('-')?).ok()?, thread, revert })
    }

    /// The id by which other rollouts build on this one.
    pub fn rollout(&self) -> Uuid {
        self.revert.unwrap_or(self.thread)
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

impl Side {
    pub fn parse(name: &str) -> Option<Self> {
        let side = match name.split_once('/')? {
            ("subagents", file) => Self::Subagent(Name::of(file.as_ref())?),
            ("replaced", file) => Self::Replaced(files::uuid(file.strip_suffix(".jsonl")?)?),
            _ => return None,
        };
        (side.to_string() == name).then_some(side)
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Subagent(name) => write!(f, "subagents/{name}"),
            Self::Replaced(rollout) => write!(f, "replaced/{rollout}.jsonl"),
        }
    }
}
