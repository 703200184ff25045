//! What the user asks of a conversation that exists.

use pan_index::Row;
use pan_model::api::{
    Answer, ContextChange, Conversation, Failure, Filing, Holder, Message, Sent, Setup, Terminal,
    Tuning,
};

use super::messages::{Checked, check_length};
use crate::error::Result;
use crate::node::Node;

impl Node {
    pub fn send(&self, row: &Row, message: Message, steer: bool) -> Result<Sent> {
        let mut message = Checked::new(message)?;
        let (conversation, setup) = self.ready_to_run(row)?;
        let notes =
            self.screen(Some(row), self.instance_for(row, &setup)?, &setup, &mut message)?;
        if message.has_attachments() {
            self.runtime.block_on(conversation.check_room())?;
        }
        let message = self.accept(row, message)?;
        let mut sent = self.runtime.block_on(conversation.send(message, steer))?;
        sent.notes.extend(notes);
        Ok(sent)
    }

    pub fn edit_queued(&self, row: &Row, key: u32, text: String) -> Result<()> {
        check_length(&text)?;
        Ok(self.runtime.block_on(self.take_up(row, None)?.edit(key, text))?)
    }

    pub fn unqueue(&self, row: &Row, key: Option<u32>) -> Result<Vec<Message>> {
        Ok(self.runtime.block_on(self.take_up(row, None)?.unqueue(key))?)
    }

    pub fn release(&self, row: &Row, key: Option<u32>) -> Result<()> {
        Ok(self.runtime.block_on(self.ready_to_run(row)?.0.release(key))?)
    }

    pub fn answer(&self, row: &Row, card: Option<u32>, answer: Answer) -> Result<()> {
        if let Answer::Text { steps } = &answer {
            check_length(&steps.concat().concat())?;
        }
        Ok(self.runtime.block_on(self.own_process(row)?.answer(card, answer))?)
    }

    pub fn stop_turn(&self, row: &Row) -> Result<Conversation> {
        self.runtime.block_on(self.own_process(row)?.stop())?;
        self.file(&self.reread(row)?, Filing::Seen)
    }

    /// The `close` request, which a lock refuses.
    pub fn close_unlocked(&self, row: &Row) -> Result<Conversation> {
        crate::organising::refuse_if_locked(row, "closed")?;
        self.own_process(row)?;
        self.close(row)?;
        self.file(&self.reread(row)?, Filing::Seen)
    }

    /// Ends whatever pan runs for a conversation on this machine.
    pub fn close(&self, row: &Row) -> Result<()> {
        if let Some(conversation) = self.supervised(row.id) {
            self.runtime.block_on(conversation.close())?;
        }
        self.runtime.block_on(self.terminals.close_all(row.id));
        Ok(())
    }

    pub fn restart(&self, row: &Row) -> Result<Conversation> {
        let (conversation, _) = self.ready_to_run(row)?;
        self.runtime.block_on(conversation.close())?;
        self.runtime.block_on(conversation.start())?;
        self.reopened(row)?;
        self.describe(self.reread(row)?)
    }

    pub fn set(
        &self,
        row: &Row,
        agent: Option<String>,
        tuning: Tuning,
        context: ContextChange,
    ) -> Result<Setup> {
        let (conversation, before) = (self.take_up(row, None)?, self.live(row)?.shown.setup);
        let instance = agent
            .as_deref()
            .map_or_else(|| self.instance_for(row, &before), |name| self.instances.named(name))?;
        let (harness, other) = (row.owner.record.harness, instance.agent.harness());
        if harness != other {
            let hint = format!(
                "Convert it: `pan vault resume {} --harness {} --no-launch`.",
                row.id,
                other.flag()
            );
            return Err(Failure::new(format!(
                "This is a conversation with {harness}, not {other}."
            ))
            .hint(hint)
            .into());
        }
        self.check_choices(
            instance,
            &before,
            &tuning,
            &skills_in(&context),
            &self.nearest_folder(row)?,
        )?;
        Ok(self.runtime.block_on(conversation.set(agent, tuning, context))?)
    }

    pub fn agent_terminal(&self, row: &Row) -> Result<Terminal> {
        Ok(self.runtime.block_on(self.ready_to_run(row)?.0.terminal())?)
    }

    /// Refuses at once what would keep the agent from starting, so that the user still has their message.
    pub fn ready_to_run(&self, row: &Row) -> Result<(pan_supervise::Conversation, Setup)> {
        let (conversation, setup) = (self.take_up(row, None)?, self.live(row)?.shown.setup);
        self.instance_for(row, &setup)?.agent.program()?;
        self.nearest_folder(row)?;
        self.refuse_rival(row, &setup)?;
        Ok((conversation, setup))
    }

    /// A conversation's folder, or its project's while its worktree is still to be made.
    fn nearest_folder(&self, row: &Row) -> Result<std::path::PathBuf> {
        self.stand_in_for(row.owner.record.cwd.as_deref())
            .map_or_else(|| self.working_folder(row), Ok)
    }

    fn own_process(&self, row: &Row) -> Result<pan_supervise::Conversation> {
        if self.presence.holder(row.id) == Some(Holder::Outside) {
            self.look_at_sessions()?;
        }
        if self.presence.holder(row.id) == Some(Holder::Outside) {
            let message = "The conversation runs outside pan, which leaves that process alone.";
            return Err(Failure::new(message).hint("Do this in its own terminal.").into());
        }
        self.take_up(row, None)
    }
}

/// The skills that a change turns on or off.
pub fn skills_in(change: &ContextChange) -> Vec<&String> {
    change
        .skills
        .iter()
        .flatten()
        .filter(|(_, choice)| choice.is_some())
        .map(|(name, _)| name)
        .collect()
}
