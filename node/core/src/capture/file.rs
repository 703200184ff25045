//! Deciding what became of one file: it grew, it was rewritten, or it is new and perhaps a copy.

use std::io::{self, BufReader};
use std::path::Path;
use std::time::Duration;

use pan_agents::{Agent, Found};
use pan_model::{ConversationId, Key, Position, Session, TRANSCRIPT};
use pan_vault::Scope;

use super::cursor::{Cursor, Native, Read, Reading, Stamp};
use super::saving::Saving;
use crate::error::{Error, Result};
use crate::node::{Node, now};
use crate::place::{Place, text};
use crate::upkeep::Chore;

/// Reading more than this is left to the import worker.
const HEAVY: u64 = 2 << 20;
/// A file is taken to be in the middle of a change until it has been left alone for this long.
pub const SETTLING: Duration = Duration::from_millis(500);
const BUSY: Duration = Duration::from_millis(50);

/// Who is asking, and so what may be put off.
#[derive(Clone, Copy, PartialEq)]
pub enum Pace {
    Live,
    Import,
    /// The backlog is done, so a side file without a transcript will not get one.
    LastTry,
    /// Someone waits, for every conversation or only for one.
    Now {
        last_try: bool,
        only: Option<Scope>,
    },
}

pub enum Outcome {
    Saved(Scope),
    Nothing,
    Later(Duration),
    /// Too much to read at this pace.
    Heavy,
    /// The file is part of a store of rows, which is read as a whole.
    Rows,
    /// A side file whose transcript has not been seen, and which so cannot be judged for sharing.
    Orphan,
}

/// One look at one file.
pub struct Visit<'a> {
    pub node: &'a Node,
    pub agent: &'a dyn Agent,
    pub path: &'a Path,
    pub scope: Scope,
    pub stamp: Stamp,
    /// Nothing is gained by waiting for the file to change further.
    pub is_settled: bool,
}

pub type Source = BufReader<Box<dyn io::Read + Send>>;

impl Node {
    pub(super) fn capture_file(
        &self,
        agent: &dyn Agent,
        path: &Path,
        pace: Pace,
    ) -> Result<Outcome> {
        let (scope, fresh) = match self.cursor(path)? {
            Some((scope, cursor)) => (scope, Cursor::new(cursor.native, cursor.name, cursor.lines)),
            None => match agent.identify(path).map_err(Error::at(path))? {
                Some(Found::File { session_id, name, lines }) => (
                    self.scope_of(agent.harness(), &session_id)?,
                    Cursor::new(Native::of(agent.harness(), &session_id), name, lines),
                ),
                Some(Found::Titles(_)) if matches!(pace, Pace::Live) => return Ok(Outcome::Heavy),
                Some(Found::Titles(_))
                    if matches!(pace, Pace::Import | Pace::Now { last_try: false, .. }) =>
                {
                    return Ok(Outcome::Orphan);
                }
                Some(Found::Titles(titles)) => {
                    return self.save_titles(agent.harness(), titles).map(|()| Outcome::Nothing);
                }
                Some(Found::Rows) => return Ok(Outcome::Rows),
                Some(Found::Activity) => {
                    self.schedule(Chore::Presence);
                    return Ok(Outcome::Nothing);
                }
                None => return Ok(Outcome::Nothing),
            },
        };
        let _lock = match pace {
            Pace::Now { only: Some(only), .. } if only != scope => return Ok(Outcome::Nothing),
            Pace::Live => match self.capture.locks.try_lock(scope) {
                None => return Ok(Outcome::Later(BUSY)),
                held => held,
            },
            _ => Some(self.capture.locks.lock(scope)),
        };
        let metadata = path.metadata().map_err(Error::at(path))?;
        let stamp = Stamp::of(&metadata);
        let known = self.cursor(path)?.map(|(_, cursor)| cursor);
        if !metadata.is_file() || known.as_ref().is_some_and(|cursor| cursor.stamp == Some(stamp)) {
            return Ok(Outcome::Nothing);
        }
        let is_settled = has_settled(stamp.modified_at(), pace);
        Visit { node: self, agent, path, scope, stamp, is_settled }.run(known, fresh, pace)
    }

    /// A session record for this machine.
    pub fn new_session(
        &self,
        agent: &dyn Agent,
        id: String,
        transcript: &Path,
        cwd: Option<&Path>,
        place: Place,
    ) -> Session {
        // Another instance's folder counts as elsewhere.
        let home = self.agent(agent.harness()).unwrap_or(agent).home();
        Session {
            key: Key(i64::from(rand::random::<u32>())),
            harness: agent.harness(),
            id,
            path: text(transcript.strip_prefix(home).unwrap_or(transcript)),
            cwd: cwd.map(text),
            home: text(self.home.user()),
            project: place.project,
            checkouts: place.checkouts,
            revision: 0,
            claim: None,
            restored: Vec::new(),
            parent: None,
        }
    }
}

impl Visit<'_> {
    fn run(&self, known: Option<Cursor>, fresh: Cursor, pace: Pace) -> Result<Outcome> {
        if known.is_none() && self.is_erased(&fresh.name)? {
            return Ok(Outcome::Nothing);
        }
        let grew = |cursor: &&Cursor| {
            cursor
                .stamp
                .is_some_and(|was| was.inode == self.stamp.inode && was.len < self.stamp.len)
        };
        let mut appended = None;
        if let Some(cursor) =
            known.as_ref().filter(grew).filter(|cursor| cursor.lines && !cursor.read.is_open)
        {
            let mut source = self.open(cursor.read.tail_start())?;
            appended = self
                .io(cursor.read.resume(&mut source))?
                .map(|reading| (cursor.clone(), source, reading));
        }
        let to_read = self
            .stamp
            .len
            .saturating_sub(appended.as_ref().map_or(0, |(cursor, ..)| cursor.read.end.len));
        if pace == Pace::Live && to_read > HEAVY {
            return Ok(Outcome::Heavy);
        }

        let mut replaces = None;
        let (mut cursor, source, reading) = match appended {
            Some(appended) => appended,
            None => match self.still_holding(known)? {
                Ok(held) => held,
                Err(Some(_)) if !self.is_settled => return Ok(Outcome::Later(SETTLING)),
                Err(Some(old)) => {
                    replaces = Some(old.position);
                    let cursor =
                        Cursor { read: Read::default(), position: old.position.restarted(), ..old };
                    (cursor, self.open(0)?, Reading::new())
                }
                Err(None) => match (self.recognise(fresh.clone())?, self.taken_over(&fresh)?) {
                    ((cursor, ..), Some(old))
                        if cursor.position != old.position && !self.is_in_vault(&cursor)? =>
                    {
                        replaces = Some(old.position);
                        let cursor = Cursor {
                            position: old.position.restarted(),
                            claim: old.claim,
                            ..fresh
                        };
                        (cursor, self.open(0)?, Reading::new())
                    }
                    (recognised, _) => recognised,
                },
            },
        };

        let mut session = None;
        if cursor.session.is_none() {
            match self
                .node
                .transcript_cursor(self.scope, cursor.native)?
                .and_then(|transcript| transcript.session)
            {
                Some(key) if cursor.name != TRANSCRIPT => cursor.session = Some(key),
                _ if cursor.name != TRANSCRIPT
                    && !matches!(pace, Pace::LastTry | Pace::Now { last_try: true, .. }) =>
                {
                    return Ok(if self.is_settled {
                        Outcome::Orphan
                    } else {
                        Outcome::Later(SETTLING)
                    });
                }
                // The line that says where a transcript has moved to may come after the move.
                _ if cursor.read.end.len > 0
                    && !has_settled(self.stamp.changed_at(), pace)
                    && self.is_in_vault(&cursor)? =>
                {
                    return Ok(Outcome::Later(SETTLING));
                }
                _ => match self.session(&cursor)? {
                    // An agent's first line may not say where it works, and its second follows at once.
                    Some(Session { cwd: None, .. }) if !self.is_settled => {
                        return Ok(Outcome::Later(SETTLING));
                    }
                    Some(new) => session = Some(new),
                    None => return Ok(Outcome::Nothing),
                },
            }
        }
        Saving::new(self, cursor, reading, session, replaces).run(source)
    }

    /// The cursor and the file opened at it, if the file still begins with what was saved; else the cursor that failed.
    fn still_holding(
        &self,
        cursor: Option<Cursor>,
    ) -> Result<std::result::Result<(Cursor, Source, Reading), Option<Cursor>>> {
        let Some(mut cursor) = cursor else { return Ok(Err(None)) };
        let before = cursor.awaits.take();
        match (self.open_after(cursor.read)?, before) {
            (Some((source, reading)), _) => Ok(Ok((cursor, source, reading))),
            (None, Some(before)) => self.still_holding(*before),
            (None, None) => Ok(Err(Some(cursor))),
        }
    }

    /// Finds how much of a file that is new here the vault has already, as it has of a moved file or a copy.
    fn recognise(&self, fresh: Cursor) -> Result<(Cursor, Source, Reading)> {
        let mut siblings = self.node.cursors(self.scope, &fresh.name)?;
        siblings.retain(|sibling| sibling.read.end.len > 0);
        siblings.sort_by_key(|sibling| std::cmp::Reverse(sibling.read.end.len));
        for Cursor { read, position, claim, .. } in siblings {
            if let Some((source, reading)) = self.open_after(read)? {
                return Ok((Cursor { read, position, claim, ..fresh }, source, reading));
            }
        }

        // Until it has been compared with the vault, the index may tell of saves that a power cut took.
        self.node.indexer.wait_for_review();
        let mut ends = self.node.index.read(|view| view.save_ends(self.scope, &fresh.name))?;
        ends.sort_unstable();
        let (mut source, mut reading, mut found) = (self.open(0)?, Reading::new(), Read::default());
        for end in ends {
            let skip = end.len.saturating_sub(reading.so_far().end.len);
            self.io(reading.skip(&mut source, skip))?;
            found = Some(reading.so_far())
                .filter(|read| read.end == end && !read.is_open)
                .unwrap_or(found);
        }
        let mut source = self.open(found.tail_start())?;
        Ok(match self.io(found.resume(&mut source))? {
            Some(reading) => {
                (Cursor { read: found, position: found.end, ..fresh }, source, reading)
            }
            None => (Cursor { position: Position::ORIGIN, ..fresh }, self.open(0)?, Reading::new()),
        })
    }

    /// The cursor of the transcript that this file takes over from.
    fn taken_over(&self, fresh: &Cursor) -> Result<Option<Cursor>> {
        let takes_over = fresh.name == TRANSCRIPT && self.agent.takes_over(self.path);
        if takes_over { self.node.transcript_cursor(self.scope, fresh.native) } else { Ok(None) }
    }

    /// Whether a cursor is at the file's end, as it is for a file that has only moved.
    fn is_in_vault(&self, cursor: &Cursor) -> Result<bool> {
        let mut rest = self.open(cursor.read.end.len)?;
        Ok(self.io(io::BufRead::fill_buf(&mut rest))?.is_empty())
    }

    /// The file opened after `read`, if it begins with exactly those bytes and may go on from there.
    pub fn open_after(&self, read: Read) -> Result<Option<(Source, Reading)>> {
        let (mut source, mut reading) = (self.open(0)?, Reading::new());
        self.io(reading.skip(&mut source, read.end.len))?;
        let changes_last_line =
            read.is_open && !self.io(io::BufRead::fill_buf(&mut source))?.is_empty();
        Ok((reading.so_far().end == read.end && !changes_last_line).then_some((source, reading)))
    }

    fn session(&self, cursor: &Cursor) -> Result<Option<Session>> {
        let Some(Found::File { session_id, .. }) = self.io(self.agent.identify(self.path))? else {
            return Ok(None);
        };
        let cwd = if cursor.lines { self.io(self.agent.cwd(self.path))? } else { None };
        let place = self.node.recent_place(cwd.as_deref());
        let transcript = if cursor.name == TRANSCRIPT { self.path } else { Path::new("") };
        let session =
            self.node.new_session(self.agent, session_id, transcript, cwd.as_deref(), place);
        let origin =
            if cursor.name == TRANSCRIPT { self.io(self.agent.origin(self.path))? } else { None };
        let origin = origin
            .map(|origin| self.node.scope_of(session.harness, &origin))
            .transpose()?
            .filter(|&origin| origin != self.scope);
        Ok(Some(Session {
            claim: cursor.claim,
            parent: origin.map(|origin| ConversationId::root(origin.0)),
            ..session
        }))
    }

    fn open(&self, offset: u64) -> Result<Source> {
        Ok(BufReader::with_capacity(64 << 10, self.io(self.agent.open(self.path, offset))?))
    }

    pub fn io<T>(&self, result: io::Result<T>) -> Result<T> {
        result.map_err(Error::at(self.path))
    }
}

fn has_settled(since: i64, pace: Pace) -> bool {
    matches!(pace, Pace::Now { .. }) || now().abs_diff(since) >= SETTLING.as_millis() as u64
}
