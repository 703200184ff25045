//! Finding the history that a fork builds on, in the vault or on this machine.

use std::collections::BTreeSet;
use std::io::{self, BufRead};
use std::path::PathBuf;

use uuid::Uuid;

use super::meta::{Base, Meta, ordinal};
use super::rollouts::Rollouts;
use crate::lines::Lines;
use crate::{Error, Source, files};

/// Where rollouts are read from.
#[derive(Clone, Copy)]
pub struct Shelf<'a> {
    pub source: &'a dyn Source,
    pub rollouts: &'a Rollouts,
}

/// One of them.
pub enum Origin {
    /// A file of this conversation.
    File(String),
    /// Another thread's transcript in the vault.
    Saved(Uuid),
    Local(PathBuf),
}

impl<'a> Shelf<'a> {
    /// The rollouts that hold a file's earlier history, the nearest first, and the ordinal at which
    /// each one's share ends.
    pub fn bases(self, head: &Meta) -> Result<Vec<(Origin, u64)>, Error> {
        let (mut bases, mut seen) = (Vec::new(), BTreeSet::new());
        let (mut child, mut end) = (head.clone(), u64::MAX);
        while let Some(base) = child.base {
            end = end.min(base.end);
            let origin = self.find(&child, Base { end, ..base })?;
            let origin = origin.filter(|_| seen.insert((base.rollout, child.id)));
            let origin =
                origin.ok_or_else(|| Error::MissingBase { id: base.rollout.to_string() })?;
            child = self.meta(&origin)?;
            // A link may reach none of a fork's own lines, only those that it builds on in turn.
            if child.base.is_none_or(|earlier| earlier.end < end) {
                bases.push((origin, end));
            }
        }
        Ok(bases)
    }

    pub fn meta(self, origin: &Origin) -> Result<Meta, Error> {
        Ok(Meta::read(self.open(origin)?).map_err(Error::Source)?.unwrap_or_default())
    }

    /// A thread that the vault lacks reads as empty.
    pub fn open(self, origin: &Origin) -> Result<Box<dyn BufRead + 'a>, Error> {
        match origin {
            Origin::File(name) => self.source.open(name).map_err(Error::Source),
            Origin::Saved(thread) => {
                let saved = self.source.open_session(&thread.to_string()).map_err(Error::Source)?;
                Ok(saved.unwrap_or_else(|| Box::new(io::empty())))
            }
            Origin::Local(path) => Ok(Box::new(files::reader(path).map_err(Error::reading(path))?)),
        }
    }

    /// A revert's rollout is in the vault under its thread's id, which only the fork names.
    fn find(self, child: &Meta, base: Base) -> Result<Option<Origin>, Error> {
        let local =
            self.rollouts.exactly(base.rollout).map_err(Error::reading(&self.rollouts.sessions))?;
        let saved = [base.rollout].into_iter().chain(child.forked_from).map(Origin::Saved);
        for origin in saved.chain(local.map(|rollout| Origin::Local(rollout.path))) {
            if holds(self.open(&origin)?, child, base).map_err(Error::Source)? {
                return Ok(Some(origin));
            }
        }
        Ok(None)
    }
}

/// Whether a rollout has all the lines that `child` shares. A revert since then may have put others
/// at the same ordinals; as clocks can be wrong, a length that fits outranks a time that does not.
fn holds(rollout: impl BufRead, child: &Meta, base: Base) -> io::Result<bool> {
    let mut lines = Lines::new(rollout);
    let (mut next, mut bytes, mut is_later) = (0, 0, false);
    while let Some(part) = lines.read()? {
        let ordinal = ordinal(&part);
        if ordinal.is_some_and(|ordinal| ordinal >= base.end) {
            next = base.end;
            break;
        }
        if let Some(meta) = Meta::parse(&part) {
            (bytes, is_later) =
                (0, meta.made.zip(child.made).is_some_and(|(ours, its)| ours > its));
        }
        bytes += part.bytes.len() as u64;
        next = ordinal.map_or(next, |ordinal| ordinal + 1);
    }
    Ok(next >= base.end && (!is_later || base.bytes == Some(bytes)))
}
