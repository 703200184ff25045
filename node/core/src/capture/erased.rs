//! Keeping an erased conversation from coming back out of the agent's own files, until there is new work in them.
//!
//! Erasing drops the scope's cursors, so that what is saved later is whole. Those of its transcripts
//! are kept aside as remnants, which tell old lines from new ones.

use std::io::{self, BufRead, Read};

use pan_agents::{Log, Rows};
use pan_index::MAX_LINE;
use pan_model::{Content, Harness, Kind, TRANSCRIPT};
use pan_vault::{Note, Scope};

use super::cursor::{Cursor, Native};
use super::file::Visit;
use crate::error::{Error, Result};
use crate::node::Node;

impl Node {
    /// Erases a forgotten scope, and remembers how far its transcripts had come.
    pub fn erase_captured(&self, scope: Scope) -> Result<()> {
        let _lock = self.capture.locks.lock(scope);
        let mut remnants = self.cursors(scope, TRANSCRIPT)?;
        remnants.extend(self.remnants(scope)?);
        self.keep_remnants(scope, &remnants)?;
        Ok(self.vault.erase(scope).map(drop)?)
    }

    /// Whether a log that has no cursor holds only what was erased.
    pub(super) fn is_erased_log(
        &self,
        harness: Harness,
        rows: &dyn Rows,
        log: &Log,
        scope: Scope,
    ) -> Result<bool> {
        if !self.vault.is_erased(scope)? {
            return Ok(false);
        }
        let native = Native::of(harness, &log.session_id);
        let remnant = self.remnants(scope)?.into_iter().find(|remnant| remnant.native == native);
        let Some(mut read) =
            remnant.and_then(|remnant| remnant.rows).filter(|_| log.name == TRANSCRIPT)
        else {
            return Ok(log.name != TRANSCRIPT);
        };
        let mut added = Vec::new();
        if read.stamp != Some(log.stamp) {
            let mut add = |bytes: &[u8]| io::Write::write_all(&mut added, bytes);
            rows.changes(log, &mut read.memory, &mut add).map_err(Error::at(&log.path))?;
        }
        Ok(!has_work(harness, &added[..]).map_err(Error::at(&log.path))?)
    }

    fn remnants(&self, scope: Scope) -> Result<Vec<Cursor>> {
        let note = self.vault.note(self.remnants_key(scope))?;
        Ok(note.and_then(|note| ciborium::from_reader(&note.value[..]).ok()).unwrap_or_default())
    }

    fn keep_remnants(&self, scope: Scope, remnants: &[Cursor]) -> Result<()> {
        let mut value = Vec::new();
        ciborium::into_writer(remnants, &mut value)
            .expect("a cursor is plain data, and a Vec takes any write");
        Ok(self.vault.put_notes(&[Note {
            key: self.remnants_key(scope),
            scope,
            tag: None,
            value,
        }])?)
    }

    fn remnants_key(&self, scope: Scope) -> [u8; 16] {
        self.vault.identity().digest(&[b"erased ", &scope.0[..]].concat())
    }
}

impl Visit<'_> {
    /// Whether a file that has no cursor holds only what was erased.
    pub(super) fn is_erased(&self, name: &str) -> Result<bool> {
        if !self.node.vault.is_erased(self.scope)? {
            return Ok(false);
        }
        let mut remnants = self.node.remnants(self.scope)?;
        if name != TRANSCRIPT || remnants.iter().any(|remnant| remnant.stamp == Some(self.stamp)) {
            return Ok(true);
        }
        for remnant in &mut remnants {
            if let Some((rest, _)) = self.open_after(remnant.read)?
                && !self.io(has_work(self.agent.harness(), rest))?
            {
                remnant.stamp = Some(self.stamp);
                return self.node.keep_remnants(self.scope, &remnants).map(|()| true);
            }
        }
        Ok(false)
    }
}

/// Whether some lines add to a timeline, as those of opening and closing a session do not.
fn has_work(harness: Harness, mut lines: impl BufRead) -> io::Result<bool> {
    let is_work = |item: &Content| !matches!(item.kind, Kind::Command | Kind::Notice);
    let mut line = Vec::new();
    while lines.by_ref().take(MAX_LINE).read_until(b'\n', &mut line)? > 0 {
        let record = line.strip_suffix(b"\n").unwrap_or(&line);
        if line.len() as u64 == MAX_LINE
            || pan_agents::parse(harness, record).items.iter().any(is_work)
        {
            return Ok(true);
        }
        line.clear();
    }
    Ok(false)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_that_is_too_long_counts_as_work_and_is_not_read_to_its_end() {
        assert!(!has_work(Harness::ClaudeCode, &b"{}\n{}\n"[..]).unwrap());
        let long = vec![0; MAX_LINE as usize + 10];
        let mut unread = &long[..];
        assert!(has_work(Harness::ClaudeCode, &mut unread).unwrap());
        assert_eq!(unread.len(), 10);
    }
}
