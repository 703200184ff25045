//! Making a conversation ready for its agent's process. A session never gets a second writer.

use std::path::{Path, PathBuf};

use pan_agents::drive::{Runner, SUPERVISED, Session, Start};
use pan_index::Row;
use pan_model::api::{Failure, Holder, Setup};
use pan_model::{ConversationId, Record};
use pan_supervise::Prepared;

use super::instances::Instance;
use crate::error::{Error, Result};
use crate::node::Node;

const BRIEFING: &str = "\
This conversation runs under pan, which keeps the user's conversations from all their machines.
- `pan search WORDS` finds earlier work in any of them.
- `pan conv show ID --last 40` reads one, and `pan conv current` names this one.
Use these when the user refers to work that you cannot see.
When your context is nearly full, or the user asks, `pan handoff self FOCUS` moves the work to a fresh conversation: then stop.
To wait for something slow, run `pan conv defer self 30m 'PROMPT'` and end your turn: you get the prompt then.";

impl Node {
    pub(super) fn prepare(&self, row: &Row, setup: &Setup) -> Result<Prepared> {
        let instance = self.instance_for(row, setup)?;
        instance.agent.program()?;
        let cwd = self.working_folder(row)?;
        let session = match self.native_session(row)? {
            None => Session::New(
                row.owner.record.id.parse().unwrap_or_else(|_| uuid::Uuid::new_v4()).to_string(),
            ),
            Some((id, _)) if self.is_open(row, &id) => return Err(open_elsewhere(row).into()),
            Some((id, Some(transcript)))
                if instance.holds(&transcript) && instance.agent.has_session(&transcript) =>
            {
                Session::Resume { id, transcript }
            }
            // The agent has swept it away, or it is not in this instance's folders.
            Some(_) => {
                let (id, transcript) = self.put_back(row, &*instance.agent, &cwd)?;
                Session::Resume { id, transcript }
            }
        };

        let (scratch, attachments) = (
            self.home.join(&format!("conversations/{}/agent", row.id)),
            self.attachments_folder(row),
        );
        for folder in [&scratch, &attachments] {
            std::fs::create_dir_all(folder).map_err(Error::at(folder))?;
        }
        self.lay_out_attachments(row, &attachments)?;
        let briefing = self.briefing(row, setup, &attachments)?;
        let mut start = Start {
            briefing,
            attachments,
            ..self.bare_start(instance, session, &cwd, setup, &scratch)
        };
        start
            .env
            .insert(pan_agents::drive::CONVERSATION_VARIABLE.into(), row.id.to_string().into());
        let log = self.terminals.log(row.id, &cwd);
        Ok(Prepared {
            agent: instance.agent.clone(),
            start,
            runner: Runner::new(&self.guard, move |bytes| log.print(bytes)),
        })
    }

    /// A start with nothing of a conversation's in it.
    pub(super) fn bare_start(
        &self,
        instance: &Instance,
        session: Session,
        cwd: &Path,
        setup: &Setup,
        scratch: &Path,
    ) -> Start {
        Start {
            session,
            cwd: cwd.into(),
            tuning: setup.tuning(),
            briefing: None,
            skip_memory: setup.context.skip_memory,
            skills: setup.context.skills.clone(),
            scratch: scratch.into(),
            attachments: scratch.into(),
            hook: self.hook_command(instance.agent.harness()),
            env: [(SUPERVISED.into(), "1".into())].into(),
        }
    }

    /// Ties the session that an agent has opened to a conversation.
    pub(super) fn bind(&self, row: &Row, session_id: &str) -> Result<()> {
        let known = &row.owner.record;
        if self.scope_of(known.harness, session_id)? == row.scope {
            return Ok(());
        }
        let named = pan_model::Session {
            id: session_id.into(),
            revision: known.revision.saturating_add(1),
            ..known.clone()
        };
        self.record(
            row.scope,
            &[Record::Session(named.into())],
            &[self.binding_note(known.harness, session_id, row.scope)],
        )?;
        self.vault.flush()?;
        self.indexer.settle_scope(row.scope);
        Ok(())
    }

    /// The native id and transcript of a conversation of this machine's, once its agent has written any.
    ///
    /// The record comes from the vault, so a transcript that is in no instance's folders is left out.
    pub(super) fn native_session(&self, row: &Row) -> Result<Option<(String, Option<PathBuf>)>> {
        let mut session = Some(row.owner.clone()).filter(|owner| !owner.record.path.is_empty());
        if session.is_none() {
            let sessions = self.index.read(|view| view.sessions(row.scope))?;
            session = sessions.into_iter().rfind(|session| {
                session.machine == row.owner.machine
                    && !session.record.path.is_empty()
                    && session.record.generation() >= row.owner.record.generation()
            });
        }
        let home = self.agent(row.owner.record.harness)?.home();
        let is_held = |path: &PathBuf| self.instances.all().iter().any(|it| it.holds(path));
        Ok(session.map(|it| (it.record.id, Some(home.join(it.record.path)).filter(is_held))))
    }

    /// Fails if a process that pan did not start has the conversation open.
    pub(super) fn refuse_rival(&self, row: &Row, setup: &Setup) -> Result<()> {
        let Some((id, _)) = self.native_session(row)? else { return Ok(()) };
        let has_rival = match self.presence.holder(row.id) {
            Some(Holder::Pan | Holder::Terminal) => {
                self.instance_for(row, setup)?.agent.driver().has_rival(&id)
            }
            Some(Holder::Outside) | None => self.is_open(row, &id),
        };
        if has_rival { Err(open_elsewhere(row).into()) } else { Ok(()) }
    }

    /// The folder that a conversation of this machine's works in.
    pub fn working_folder(&self, row: &Row) -> Result<PathBuf> {
        let cwd = row.owner.record.cwd.as_deref();
        let gone = || {
            if self.stand_in_for(cwd).is_some() {
                return Failure::new("The conversation's worktree has not been made yet.")
                    .hint("Wait for it, or send a message to have it made.");
            }
            let message = cwd
                .map_or("The conversation does not say which folder it worked in.".into(), |cwd| {
                    format!("The conversation's folder, {cwd}, is gone.")
                });
            Failure::new(message).hint(format!(
                "Continue it in another: `pan vault resume {} --cwd DIR --no-launch`.",
                row.id
            ))
        };
        Ok(cwd
            .and_then(|cwd| Path::new(cwd).canonicalize().ok())
            .filter(|cwd| cwd.is_dir())
            .ok_or_else(gone)?)
    }

    /// Both sides of a fork share it, as they share the messages that name its files.
    pub(super) fn attachments_folder(&self, row: &Row) -> PathBuf {
        self.home.join(&format!("conversations/{}/attachments", ConversationId::root(row.scope.0)))
    }

    fn is_open(&self, row: &Row, session_id: &str) -> bool {
        let mut agents =
            self.agents.iter().filter(|agent| agent.harness() == row.owner.record.harness);
        !self.has_left(session_id)
            && agents.any(|agent| agent.open_sessions().contains_key(session_id))
    }

    /// Even with No context, an agent must learn that the paths in earlier messages have changed.
    fn briefing(&self, row: &Row, setup: &Setup, attachments: &Path) -> Result<Option<String>> {
        let has_context = !setup.context.no_context;
        let has_moved = row.owner.record.generation() > 0 || row.parent.is_some();
        let mut parts = Vec::from_iter(has_context.then(|| BRIEFING.to_owned()));
        if (has_context || has_moved)
            && attachments.read_dir().is_ok_and(|mut files| files.next().is_some())
        {
            parts.push(format!(
                "On this machine, the files attached to messages are in {}.",
                attachments.display()
            ));
        }
        let rules = if has_context { self.rules(row)? } else { Vec::new() };
        parts.extend(rules.into_iter().map(|rules| format!("The user's rules:\n{rules}")));
        Ok((!parts.is_empty()).then(|| parts.join("\n\n")))
    }
}

fn open_elsewhere(row: &Row) -> Failure {
    let message = format!(
        "{} has this conversation open outside pan, and two must not write to it.",
        row.owner.record.harness
    );
    Failure::new(message).hint("Go on there, or quit it there and send again.")
}
