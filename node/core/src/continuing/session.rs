//! Claiming a conversation, and writing the native session that continues it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read as _};
use std::path::{Path, PathBuf};

use pan_agents::{Agent, Placed, Restore, Script, is_transcript};
use pan_index::{History, View};
use pan_model::{Catalog, Claim, ConversationId, Position, Record, Session, TRANSCRIPT};
use pan_vault::{Note, Scope};

use super::Subject;
use crate::capture::{Cursor, Native, Read, RowsRead};
use crate::error::{Error, Result};
use crate::node::{Node, now};

/// A fork of more bytes than this is saved and indexed after the reply.
const LARGE: u64 = 8 << 20;

pub struct Restored {
    pub id: ConversationId,
    pub session_id: String,
    pub transcript: PathBuf,
    pub notes: Vec<String>,
    /// The folder of the side files that are no transcripts, which the transcript names by absolute paths.
    pub documents: Option<PathBuf>,
}

impl Node {
    pub fn restore_session(
        &self,
        agent: &dyn Agent,
        subject: &Subject,
        script: Option<&Script>,
        cwd: &Path,
    ) -> Result<Restored> {
        if subject.history.tip().len == 0 {
            return self.start_afresh(agent, subject, cwd);
        }
        let lock = self.capture.locks.lock(subject.row.scope);
        let staging = self.home.join("staging");
        // Only one restore runs at a time, so what is there was left by a crash.
        let _ = std::fs::remove_dir_all(&staging);
        std::fs::create_dir_all(&staging).map_err(Error::at(&staging))?;

        let (staged, tips) = self.index.read(|view| {
            if let Some(script) = script {
                return Ok((agent.stage_script(script, cwd, &staging)?, Vec::new()));
            }
            let source = Files::of(self, view, subject)?;
            let sessions = view.sessions(subject.row.scope)?;
            let mut session_ids = vec![subject.from.record.id.clone()];
            for id in sessions.iter().rev().map(|session| &session.record.id) {
                session_ids.extend((!session_ids.contains(id)).then(|| id.clone()));
            }
            let path = sessions
                .iter()
                .map(|session| &*session.record.path)
                .find(|path| !path.is_empty())
                .unwrap_or_default();
            let staged = agent.stage(Restore {
                session_ids: &session_ids,
                new_id: subject.is_fork || subject.left.is_some(),
                path,
                cwd,
                source: &source,
                staging: &staging,
            })?;
            let tips: Vec<_> =
                source.files.iter().map(|(name, history)| (name.clone(), history.tip())).collect();
            Ok::<_, Error>((staged, tips))
        })?;

        let (harness, session_id) = (agent.harness(), staged.session_id().to_owned());
        let transcript = staged
            .files()
            .iter()
            .find(|file| file.name == TRANSCRIPT)
            .map_or_else(PathBuf::new, |file| file.path.clone());
        let (scope, session) = self.claim(agent, subject, &session_id, &transcript, cwd);
        let mut notes = vec![self.binding_note(harness, &session_id, scope)];
        for file in staged.files() {
            let tip = tips
                .iter()
                .find(|(name, _)| *name == file.name)
                .map(|&(_, tip)| tip)
                .filter(|_| !subject.is_fork);
            let tail =
                subject.tail.as_ref().filter(|_| file.name == TRANSCRIPT).map_or(0, Vec::len);
            notes.extend(self.awaiting(scope, &session, file, tip, tail as u64)?);
        }
        let id = self.record_claim(subject, scope, session, &notes)?;

        let (paths, notes): (Vec<_>, _) = (
            staged.files().iter().map(|file| file.path.clone()).collect(),
            staged.notes().to_vec(),
        );
        let document = staged
            .files()
            .iter()
            .find(|file| !is_transcript(harness, &file.name) && file.name.contains('/'));
        let documents = document
            .and_then(|file| file.path.ancestors().nth(file.name.split('/').count()))
            .map(PathBuf::from);
        staged.install()?;
        let _ = std::fs::remove_dir_all(&staging);
        drop(lock);
        let is_large = script.is_none() && subject.history.tip().len > LARGE;
        if subject.is_fork && is_large {
            self.capture.arriving.lock().insert(scope);
        }
        paths.into_iter().for_each(|path| self.capture.look_at(path));
        if subject.is_fork && !is_large || !subject.is_fork && subject.tail.is_some() {
            self.save_conversation(scope)?;
        }
        Ok(Restored { id, session_id, transcript, notes, documents })
    }

    /// Claims a conversation at its very start, where the agent will begin a session of its own.
    fn start_afresh(&self, agent: &dyn Agent, subject: &Subject, cwd: &Path) -> Result<Restored> {
        let (session_id, transcript) = (uuid::Uuid::new_v4().to_string(), PathBuf::new());
        let (scope, session) = self.claim(agent, subject, &session_id, &transcript, cwd);
        let binding = self.binding_note(agent.harness(), &session_id, scope);
        let id = self.record_claim(subject, scope, session, &[binding])?;
        Ok(Restored { id, session_id, transcript, notes: Vec::new(), documents: None })
    }

    /// The session that goes on with a subject, and its scope.
    fn claim(
        &self,
        agent: &dyn Agent,
        subject: &Subject,
        session_id: &str,
        transcript: &Path,
        cwd: &Path,
    ) -> (Scope, Session) {
        let mut session =
            self.new_session(agent, session_id.into(), transcript, Some(cwd), self.place(cwd));
        // A fork is a conversation of its own, whose files capture saves from their start.
        let (scope, at, generation) = if subject.is_fork {
            session.parent = Some(subject.row.id);
            (Scope(pan_model::conversation_scope(agent.harness(), session_id)), Position::ORIGIN, 0)
        } else {
            (subject.row.scope, subject.history.tip(), subject.generation.saturating_add(1))
        };
        session.restored.clone_from(&subject.restored);
        session.claim = Some(Claim { at, generation, made_at: now(), left: subject.left });
        (scope, session)
    }

    /// Stores a claim for good, with what a fork begins with, and gives the conversation that it is of.
    fn record_claim(
        &self,
        subject: &Subject,
        scope: Scope,
        session: Session,
        notes: &[Note],
    ) -> Result<ConversationId> {
        let intended = if subject.is_fork { ConversationId::root(scope.0) } else { subject.row.id };
        let edits = subject.decisions.iter().map(|decision| decision.edit(intended)).collect();
        let decided = Catalog::load([])?.edit(self.vault.feed(), edits)?;
        let rules = self.sharing.rules();
        self.judge_session(&rules, scope, &session)?;
        let key = session.key;
        let mut records = vec![Record::Session(session.into())];
        records.extend(decided.map(Record::Catalog));
        self.record(scope, &records, notes)?;
        drop(rules);
        self.vault.flush()?;
        self.indexer.settle_scope(scope);
        let rows = self.index.read(|view| view.in_scope(scope))?;
        Ok(rows.iter().find(|row| row.owner.record.key == key).map_or(intended, |row| row.id))
    }

    /// The cursor from which capture goes on once a file is in place: at `tip` of the conversation, or from its start.
    /// The file's last `tail` bytes come after that.
    fn awaiting(
        &self,
        scope: Scope,
        session: &Session,
        file: &Placed,
        tip: Option<Position>,
        tail: u64,
    ) -> Result<Option<Note>> {
        let before = self.cursor(&file.path)?;
        // A side file that a fork shares with its parent stays the parent's.
        if before.as_ref().is_some_and(|(other, _)| *other != scope) {
            return Ok(None);
        }
        let lines = is_transcript(session.harness, &file.name);
        let awaits = Some(Box::new(before.map(|(_, cursor)| cursor)));
        let mut cursor = Cursor {
            session: Some(session.key),
            claim: session.claim,
            awaits,
            ..Cursor::new(Native::of(session.harness, &session.id), file.name.clone(), lines)
        };
        if let Some((tip, memory)) = tip.zip(file.memory.clone()) {
            (cursor.rows, cursor.position) = (Some(RowsRead { stamp: None, memory }), tip);
        } else if let Some(tip) = tip {
            let read = File::open(&file.staged).and_then(|staged| {
                let len = staged.metadata()?.len().saturating_sub(tail);
                Read::whole(&mut BufReader::with_capacity(256 << 10, staged.take(len)))
            });
            (cursor.read, cursor.position) = (read.map_err(Error::at(&file.staged))?, tip);
        }
        Ok(Some(self.cursor_note(&file.path, scope, &cursor)))
    }
}

/// A conversation's files, for an agent to stage.
struct Files<'a> {
    node: &'a Node,
    view: View<'a>,
    files: Vec<(String, History)>,
    /// What follows the transcript.
    tail: Vec<u8>,
}

impl<'a> Files<'a> {
    fn of(node: &'a Node, view: View<'a>, subject: &Subject) -> Result<Self> {
        let mut files = vec![(TRANSCRIPT.to_owned(), subject.history.clone())];
        for name in view.side_files(subject.row.scope)? {
            let history = view.side_history(subject.row.scope, &name, subject.from.record.key)?;
            files.push((name, history));
        }
        Ok(Self { node, view, files, tail: subject.tail.clone().unwrap_or_default() })
    }
}

impl pan_agents::Source for Files<'_> {
    fn names(&self) -> Vec<String> {
        self.files.iter().map(|(name, _)| name.clone()).collect()
    }

    fn open(&self, name: &str) -> io::Result<Box<dyn BufRead + '_>> {
        let (_, history) =
            self.files.iter().find(|(known, _)| known == name).ok_or(io::ErrorKind::NotFound)?;
        let tail = if name == TRANSCRIPT { &self.tail[..] } else { &[] };
        Ok(Box::new(self.view.read_history(history).chain(tail)))
    }

    fn holds(&self, local: &Path) -> bool {
        self.node.is_saved(local)
    }

    fn open_session(&self, session_id: &str) -> io::Result<Option<Box<dyn BufRead + '_>>> {
        let history = self
            .view
            .with_session_id(session_id)
            .and_then(|rows| rows.first().map(|row| self.view.history(row)).transpose());
        Ok(history
            .map_err(io::Error::other)?
            .map(|history| Box::new(self.view.read_history(&history)) as _))
    }
}
