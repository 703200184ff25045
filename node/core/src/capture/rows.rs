//! Saving the changes of an agent that keeps rows, as lines added to each session's log.

use pan_agents::{Agent, Log, Rows};
use pan_model::{Chain, Harness, Save, TRANSCRIPT};
use pan_vault::Scope;

use super::cursor::{Cursor, Native, key_of};
use crate::error::{Error, Result};
use crate::node::Node;
use crate::upkeep::Chore;

impl Node {
    /// Saves every log that has changed, newest first, or only one conversation's.
    pub(super) fn save_rows(&self, harness: Harness, only: Option<Scope>) -> Result<()> {
        let mut agents = self.agents.iter().filter(|agent| agent.harness() == harness);
        agents.try_for_each(|agent| self.save_store(&**agent, only))
    }

    fn save_store(&self, agent: &dyn Agent, only: Option<Scope>) -> Result<()> {
        let (Some(rows), harness) = (agent.rows(), agent.harness()) else { return Ok(()) };
        let what_fails = format!("A conversation of {harness} is not being saved.");
        let mut logs = self
            .report(harness.flag(), &what_fails, rows.logs().map_err(Error::at(agent.home())))
            .unwrap_or_default();
        let stamps = self.capture.row_stamps.lock();
        logs.retain(|log| stamps.get(&key_of(&log.path)) != Some(&log.stamp));
        drop(stamps);
        logs.sort_by_key(|log| (log.name != TRANSCRIPT, std::cmp::Reverse(log.updated_at)));
        for log in logs {
            let scope = self.scope_of(harness, &log.session_id)?;
            if only.is_some_and(|only| only != scope) {
                continue;
            }
            let saved = self.save_log(agent, rows, &log, scope);
            if self.report(&log.path.to_string_lossy(), &what_fails, saved).is_some() {
                self.capture.row_stamps.lock().insert(key_of(&log.path), log.stamp);
            }
        }
        Ok(())
    }

    fn save_log(&self, agent: &dyn Agent, rows: &dyn Rows, log: &Log, scope: Scope) -> Result<()> {
        let native = Native::of(agent.harness(), &log.session_id);
        let _lock = self.capture.locks.lock(scope);
        let known = self.cursor(&log.path)?;
        if known.is_none() && self.is_erased_log(agent.harness(), rows, log, scope)? {
            return Ok(());
        }
        let mut cursor =
            known.map_or_else(|| Cursor::new(native, log.name.clone(), true), |(_, cursor)| cursor);
        let mut read = cursor.rows.take().unwrap_or_default();
        if read.stamp.replace(log.stamp) == Some(log.stamp) {
            return Ok(());
        }
        let (from, mut chain, mut draft) =
            (cursor.position, Chain::new(cursor.position), self.vault.draft(scope));
        let mut add = |line: &[u8]| {
            chain.feed(line);
            std::io::Write::write_all(&mut draft, line)
        };
        rows.changes(log, &mut read.memory, &mut add).map_err(Error::at(agent.home()))?;
        (cursor.position, cursor.rows, cursor.awaits) = (chain.end_line(), Some(read), None);
        if cursor.position == from {
            return Ok(self.vault.put_notes(&[self.cursor_note(&log.path, scope, &cursor)])?);
        }

        let mut session = None;
        let known =
            if log.name == TRANSCRIPT { None } else { self.transcript_cursor(scope, native)? };
        let key = *cursor.session.get_or_insert_with(|| {
            known.and_then(|transcript| transcript.session).unwrap_or_else(|| {
                let (cwd, id) = (log.cwd.as_deref(), log.session_id.clone());
                session
                    .insert(self.new_session(agent, id, &log.path, cwd, self.recent_place(cwd)))
                    .key
            })
        });
        let save = Save {
            session: key,
            file: log.name.clone(),
            from,
            to: cursor.position,
            replaces: None,
            at: log.updated_at,
        };
        self.commit_save(draft, session, save, self.cursor_note(&log.path, scope, &cursor))?;
        if from.len > 0 {
            self.schedule(Chore::Repack(scope));
        }
        Ok(())
    }
}
