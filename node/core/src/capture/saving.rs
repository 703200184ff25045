//! Turning a file's new bytes into saves: whole lines only, and never all of them in memory.

use std::io::{BufRead, Read};

use pan_model::{Chain, Key, Position, Record, Save, Session};
use pan_vault::{Commit, Draft, Note};

use super::cursor::{Cursor, Reading};
use super::file::{Outcome, SETTLING, Source, Visit};
use crate::error::Result;
use crate::node::Node;

/// A save ends at the first line end after this many bytes, so that it is sent and indexed in a moment.
const SAVE_BYTES: u64 = 8 << 20;
/// A line is held in memory up to this length; a longer one streams into a save of its own.
const HELD_LINE: u64 = 4 << 20;

pub struct Saving<'a> {
    visit: &'a Visit<'a>,
    cursor: Cursor,
    reading: Reading,
    /// Follows the conversation's position where that is not the file's own.
    apart: Option<Chain>,
    /// To be written with the first save.
    session: Option<Session>,
    key: Option<Key>,
    replaces: Option<Position>,
    draft: Option<Draft<'a>>,
    drafted: u64,
    has_saved: bool,
    /// Where the cursor stays when the last record has no line feed, so that it is read again with one.
    before_open_record: Option<(super::Read, Position)>,
}

impl<'a> Saving<'a> {
    pub fn new(
        visit: &'a Visit<'a>,
        cursor: Cursor,
        reading: Reading,
        session: Option<Session>,
        replaces: Option<Position>,
    ) -> Self {
        let apart = (cursor.position != cursor.read.end).then(|| Chain::new(cursor.position));
        let key = session.as_ref().map(|session| session.key).or(cursor.session);
        Self {
            visit,
            cursor,
            reading,
            apart,
            session,
            key,
            replaces,
            draft: None,
            drafted: 0,
            has_saved: false,
            before_open_record: None,
        }
    }

    pub fn run(mut self, mut source: Source) -> Result<Outcome> {
        let mut line = Vec::new();
        let mut is_mid_line = false;
        loop {
            line.clear();
            self.visit.io((&mut source).take(HELD_LINE).read_until(b'\n', &mut line))?;
            let is_whole = line.ends_with(b"\n");
            if !is_whole && (line.len() as u64) < HELD_LINE {
                break;
            }
            // The lines so far must not depend on this long one ever being finished.
            if !is_mid_line && self.drafted > 0 && (!is_whole || self.drafted >= SAVE_BYTES) {
                self.commit(false)?;
            }
            self.add(&line)?;
            is_mid_line = !is_whole;
        }

        // Editors and some tools leave the last record without its line feed.
        let is_record = !is_mid_line
            && line.trim_ascii_end().ends_with(b"}")
            && serde_json::from_slice::<serde::de::IgnoredAny>(&line).is_ok();
        let takes_rest = !self.cursor.lines || is_record;
        let must_wait = takes_rest && !self.visit.is_settled && (is_mid_line || !line.is_empty());
        if takes_rest && !must_wait {
            if self.cursor.lines {
                let read = self.reading.so_far();
                self.before_open_record =
                    Some((read, self.apart.clone().map_or(read.end, |mut chain| chain.end_line())));
            }
            self.add(&line)?;
        } else if is_mid_line {
            (self.draft, self.drafted) = (None, 0);
        }
        self.finish(must_wait)
    }

    fn finish(mut self, must_wait: bool) -> Result<Outcome> {
        let Visit { node, path, scope, stamp, .. } = *self.visit;
        let is_new_and_empty = !self.cursor.lines
            && stamp.len == 0
            && self.cursor.stamp.is_none()
            && self.replaces.is_none();
        // A moved transcript has no new bytes, but its session says where it is now.
        let has_moved = self.session.is_some() && self.cursor.read.end.len > 0;
        if self.drafted > 0 || is_new_and_empty || has_moved {
            self.commit(!must_wait)?;
        } else if !must_wait && self.replaces.is_none() {
            // A file cut to nothing is like one deleted: the conversation stays as it was until there is more.
            self.cursor.stamp = Some(stamp);
            node.vault.put_notes(&[node.cursor_note(path, scope, &self.cursor)])?;
        }
        Ok(match (must_wait, self.has_saved) {
            (true, _) => Outcome::Later(SETTLING),
            (false, true) => Outcome::Saved(scope),
            (false, false) => Outcome::Nothing,
        })
    }

    fn add(&mut self, bytes: &[u8]) -> Result<()> {
        self.reading.feed(bytes);
        self.apart.iter_mut().for_each(|chain| chain.feed(bytes));
        self.drafted += bytes.len() as u64;
        Ok(self
            .draft
            .get_or_insert_with(|| self.visit.node.vault.draft(self.visit.scope))
            .append(bytes)?)
    }

    fn commit(&mut self, is_last: bool) -> Result<()> {
        let Visit { node, path, scope, stamp, .. } = *self.visit;
        let Some(key) = self.key else { return Ok(()) };
        let from = self.cursor.position;
        if std::mem::take(&mut self.drafted) > 0 {
            self.cursor.read = self.reading.so_far();
            self.cursor.position =
                self.apart.as_mut().map_or(self.cursor.read.end, Chain::end_line);
        }
        self.cursor.stamp = is_last.then_some(stamp);

        if let Some(session) = &self.session {
            self.cursor.session = session.cwd.is_some().then_some(key);
        }
        let (file, at) = (self.cursor.name.clone(), stamp.modified_at());
        let save = Save {
            session: key,
            file,
            from,
            to: self.cursor.position,
            replaces: self.replaces.take(),
            at,
        };
        if let Some(before) = self.before_open_record {
            (self.cursor.read, self.cursor.position) = before;
        }
        let draft = self.draft.take().unwrap_or_else(|| node.vault.draft(scope));
        node.commit_save(
            draft,
            self.session.take(),
            save,
            node.cursor_note(path, scope, &self.cursor),
        )?;
        self.has_saved = true;
        Ok(())
    }
}

impl Node {
    /// Writes a save together with its cursor, and with its session if that is new.
    pub(super) fn commit_save(
        &self,
        draft: Draft<'_>,
        mut session: Option<Session>,
        save: Save,
        cursor: Note,
    ) -> Result<()> {
        // A conversation that went back to its very start goes on in a session that the agent begins.
        if let Some(new) = session.as_mut().filter(|new| new.claim.is_none()) {
            let known = self.index.read(|view| view.sessions(cursor.scope))?;
            let begun = known
                .iter()
                .filter(|it| it.machine == self.vault.machine() && it.record.id == new.id);
            new.claim = begun
                .filter_map(|it| it.record.claim)
                .find(|claim| claim.left.is_some() && claim.at == Position::ORIGIN);
        }
        let rules = self.sharing.rules();
        match &session {
            Some(session) => self.judge_session(&rules, cursor.scope, session)?,
            None => self.judge_save(&rules, cursor.scope)?,
        }
        let at = save.at;
        let records: Vec<_> = session
            .map(|session| Record::Session(session.into()))
            .into_iter()
            .chain([Record::Save(save)])
            .collect();
        draft.commit(Commit {
            records: Record::encode(&records),
            at,
            notes: &[cursor],
            ..Commit::default()
        })?;
        Ok(())
    }
}
