//! What a scanner remembers of a work tree: only the paths for which the index does not speak.

use std::collections::BTreeMap;

use gix::bstr::BString;

use super::content::{Content, Expected};
use crate::Omission;
use crate::changes::State;
use crate::stamp::Stamp;

/// What walks have found, kept from one to the next.
#[derive(Default)]
pub struct Findings {
    /// Tracked paths that differ from the index, and whatever cannot be carried.
    pub differences: BTreeMap<BString, Result<State, Omission>>,
    pub untracked: BTreeMap<BString, Untracked>,
    /// Files for which the index cannot vouch.
    pub readings: BTreeMap<BString, Reading>,
}

pub struct Untracked {
    pub size: u64,
    /// `None` until it is known to fit.
    pub outcome: Option<Result<State, Omission>>,
}

pub struct Reading {
    /// `None` if the file was so new that it could change again unnoticed.
    pub stamp: Option<Stamp>,
    pub expected: Option<Expected>,
    pub content: Content,
}

impl Findings {
    pub fn changed(&self) -> impl Iterator<Item = (&BString, State)> {
        self.all().filter_map(|(path, outcome)| Some((path, *outcome.as_ref().ok()?)))
    }

    pub fn omitted(&self) -> BTreeMap<BString, Omission> {
        self.all()
            .filter_map(|(path, outcome)| Some((path.clone(), outcome.clone().err()?)))
            .collect()
    }

    fn all(&self) -> impl Iterator<Item = (&BString, &Result<State, Omission>)> {
        let untracked = self
            .untracked
            .iter()
            .map(|(path, file)| (path, file.outcome.as_ref().unwrap_or(&Err(Omission::TooMuch))));
        self.differences.iter().chain(untracked)
    }
}

impl Reading {
    pub const STALE: Self = Self { stamp: None, expected: None, content: Content::Gone };
}
