//! Beginning a conversation. It has its id and its row before its agent has a session.

use std::path::{Path, PathBuf};

use pan_index::Row;
use pan_model::api::{Beginning, Conversation, Failure, Filing, Origin, Setup, Source};
use pan_model::{Claim, ConversationId, Key, Position, Record};
use pan_vault::Scope;

use super::messages::Checked;
use super::requests::skills_in;
use crate::error::Result;
use crate::node::{Node, now};

/// What a conversation takes from the one that it is begun under.
pub struct Descent<'a> {
    pub parent: ConversationId,
    pub origin: Origin,
    pub setup: Setup,
    /// The snapshots that were put into its folder.
    pub restored: Vec<Key>,
    /// Is called once it has its row, and before its agent may start.
    pub prepare: &'a dyn Fn(&Row) -> Result<()>,
}

impl Node {
    pub fn begin(&self, beginning: Beginning) -> Result<Conversation> {
        self.begin_child(beginning, None)
    }

    /// Begins a conversation, under the one that it comes from if there is one.
    pub fn begin_child(
        &self,
        beginning: Beginning,
        from: Option<Descent<'_>>,
    ) -> Result<Conversation> {
        let Beginning { cwd, target, agent, tuning, context, issue, message, remember } = beginning;
        let words =
            message.as_ref().map(|it| pan_index::headline(&it.text, 100)).unwrap_or_default();
        let (tuning, context) = (tuning.unwrap_or_default(), context.unwrap_or_default());
        let (cwd, mut message) =
            (self.folder(cwd.as_deref())?, message.map(Checked::new).transpose()?);
        let issue = issue.as_deref().map(crate::organising::checked_issue).transpose()?;
        let place = self.place(&cwd);
        let mut setup = match &from {
            Some(from) => from.setup.clone(),
            None => self.setup_for(&place.project.key, agent.as_deref())?,
        };
        let instance = self.instances.named(&setup.agent)?;
        instance.agent.program()?;
        self.check_choices(instance, &setup, &tuning, &skills_in(&context), &cwd)?;
        // A client that remembers choices always sends the mode that it showed, picked or not.
        let shown = tuning.mode.filter(|_| remember == Some(true));
        setup.tune(tuning, Source::Set);
        if let Some(mode) = shown {
            setup.mode.source = self.source_of_mode(&place.project.key, mode)?;
        }
        setup.context.apply(context);
        let notes = message.as_mut().map(|message| self.screen(None, instance, &setup, message));
        let notes = notes.transpose()?.unwrap_or_default();
        // A disk too full to take the message would be too full to take the conversation back.
        super::host::check_room(&self.home, message.as_ref().map_or(0, Checked::size))?;
        if remember == Some(true) {
            self.remember_choices(&place.project.key, &setup)?;
        }

        let (cwd, place) = self.aim(&cwd, place, target.unwrap_or_default(), &words)?;

        // An agent that picks its own session id has that tied to this one's scope.
        let first_id = uuid::Uuid::new_v4().to_string();
        let scope = Scope(pan_model::conversation_scope(instance.agent.harness(), &first_id));
        let mut session =
            self.new_session(&*instance.agent, first_id, Path::new(""), Some(&cwd), place);
        session.claim =
            Some(Claim { at: Position::ORIGIN, generation: 0, made_at: now(), left: None });
        if let Some(from) = &from {
            (session.parent, session.restored) = (Some(from.parent), from.restored.clone());
        }
        let rules = self.sharing.rules();
        self.judge_session(&rules, scope, &session)?;
        self.record(scope, &[Record::Session(session.into())], &[])?;
        drop(rules);
        self.indexer.settle_scope(scope);

        let row = self.find(&ConversationId::root(scope.0).to_string())?.row;
        self.store_setup(&row, &setup, None)?;
        if let Some(Descent { origin, prepare, .. }) = from {
            prepare(&row)?;
            self.decide(&row, vec![pan_model::Decision::Origin(origin)])?;
        }
        if issue.is_some() {
            self.file(&row, Filing::Issue(issue))?;
        }
        let message = message.map(|message| self.accept(&row, message)).transpose()?;
        let conversation = self.take_up(&row, Some(setup))?;
        match message {
            Some(message) => {
                self.runtime.block_on(conversation.send(message, false))?;
                for text in notes {
                    self.add_aside(&row, pan_model::api::Happening::Notice { text })?;
                }
            }
            None => self.runtime.block_on(conversation.start())?,
        }
        self.describe(self.reread(&row)?)
    }

    /// A folder as the user typed it; without one, where conversations with no project run.
    pub fn folder(&self, typed: Option<&str>) -> Result<PathBuf> {
        let folder = typed.map_or_else(|| self.default_folder(), |typed| self.expanded(typed));
        let found =
            folder.canonicalize().ok().filter(|found| folder.is_absolute() && found.is_dir());
        let missing = || {
            Failure::new(format!("There is no folder {}.", folder.display()))
                .hint("Give the whole path of one that exists.")
        };
        Ok(found.ok_or_else(missing)?)
    }
}
