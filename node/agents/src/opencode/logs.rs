//! Both of OpenCode's stores as one set of logs. Where both have a session, the database counts.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::PathBuf;

use pan_model::TRANSCRIPT;

use super::changes::Changes;
use super::memory::Memory;
use super::store::{Session, steadily};
use super::{OpenCode, ids};
use crate::{Log, Rows, files};

/// Subagents are never nested this deep, so a longer chain of parents is a loop.
const DEPTH: usize = 64;

impl Rows for OpenCode {
    fn logs(&self) -> io::Result<Vec<Log>> {
        let mut sessions = self.database.sessions()?;
        let moved: HashSet<_> = sessions.iter().map(|session| &*session.id).collect();
        sessions.extend(self.older.sessions(&moved)?);
        // pan makes a session before it ties that to a conversation.
        sessions.retain(|session| files::is_plain_id(&session.id) && !session.is_blank);

        let by_id: HashMap<_, _> = sessions.iter().map(|session| (&*session.id, session)).collect();
        let parent = |session: &&Session| by_id.get(session.parent.as_deref()?).copied();
        let mut logs = Vec::from_iter(sessions.iter().map(|session| {
            let top = std::iter::successors(Some(session), parent).take(DEPTH).last();
            let top = top.filter(|top| parent(top).is_none()).unwrap_or(session);
            let is_top = top.id == session.id;
            Log {
                path: self.log_path(&session.id),
                session_id: top.id.clone(),
                name: if is_top { TRANSCRIPT.to_owned() } else { ids::side_file(&session.id) },
                cwd: top.directory.clone(),
                stamp: session.stamp,
                updated_at: session.updated,
            }
        }));
        logs.sort_by_key(|log| (log.name != TRANSCRIPT, std::cmp::Reverse(log.updated_at)));
        Ok(logs)
    }

    fn changes(
        &self,
        log: &Log,
        memory: &mut Vec<u8>,
        line: &mut dyn FnMut(&[u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        let id = native_id(log);
        let mut decoded = Memory::decode(memory)?;
        let is_subagent = log.name != TRANSCRIPT;
        let mut changes = Changes { id, is_subagent, memory: &mut decoded, line };
        let outcome = steadily(|| match self.database.read(id, |rows| changes.run(rows))? {
            None => self.older.read(id, |rows| changes.run(rows)),
            found => Ok(found),
        });
        *memory = decoded.encode();
        outcome.map(drop)
    }
}

impl OpenCode {
    /// What stands for the log of a session or subagent.
    pub(super) fn log_path(&self, id: &str) -> PathBuf {
        self.home.join("rows").join(format!("{id}.jsonl"))
    }
}

/// The id that a log's session or subagent has on this machine.
pub fn native_id(log: &Log) -> &str {
    log.path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
}
