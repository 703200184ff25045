//! The conversations that this node runs: taking them up, following them, and letting them go.
//!
//! Only a request takes a conversation up or starts its agent; replicated data never does.

mod alert;
mod begin;
mod hooks;
mod host;
mod instances;
mod launch;
mod messages;
mod offers;
mod requests;
mod setup;
mod shell;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use pan_index::Row;
use pan_model::api::{Failure, Happening, Queued, Setup};
use pan_model::{ConversationId, Position};
use pan_supervise::{Conversation, Origin};
use parking_lot::Mutex;
use tokio::task::JoinSet;

pub use self::begin::Descent;
pub use self::hooks::each_said;
use self::host::Host;
pub use self::instances::Instances;
pub use self::messages::Checked;
pub use self::shell::output_of;
use crate::error::Result;
use crate::node::Node;

/// How long a stopping node waits for its agents to end in good order.
const LAST_CALL: Duration = Duration::from_secs(6);
/// How many characters of an unsent message a notice quotes.
const MAX_QUOTED: usize = 2000;

#[derive(Default)]
pub struct Supervision {
    node: OnceLock<Weak<Node>>,
    conversations: Mutex<HashMap<ConversationId, (Conversation, Arc<Host>)>>,
    tasks: Mutex<JoinSet<()>>,
    offers: offers::Offers,
    shells: shell::Shells,
    /// Set once what the last run left pending has been taken up.
    has_pending: OnceLock<()>,
    /// Held while a conversation is taken up, so that it never is twice. True once the node is stopping.
    is_closed: Mutex<bool>,
}

impl Supervision {
    /// Takes up the conversations that the last run left with something pending.
    pub fn begin(node: &Arc<Node>) {
        node.supervision.node.get_or_init(|| Arc::downgrade(node));
        let node = node.clone();
        node.runtime.clone().spawn_blocking(move || {
            node.wait_for_pending();
            // An index that is being rebuilt did not have them all.
            if !host::pending(&node.home).is_empty() {
                node.indexer.settle();
                node.take_up_pending();
            }
        });
    }

    /// Ends every agent and terminal of a conversation. What is pending stays, for the next run.
    pub async fn end(&self) {
        *self.is_closed.lock() = true;
        self.conversations.lock().clear();
        let tasks = std::mem::take(&mut *self.tasks.lock());
        let _ = tokio::time::timeout(LAST_CALL, tasks.join_all()).await;
    }
}

impl Node {
    /// Waits until what the last run left pending shows, so that no answer leaves it out.
    pub fn wait_for_pending(&self) {
        self.supervision.has_pending.get_or_init(|| self.take_up_pending());
    }

    /// A conversation's handle, if it has been taken up.
    pub fn supervised(&self, id: ConversationId) -> Option<Conversation> {
        self.supervision.conversations.lock().get(&id).map(|(conversation, _)| conversation.clone())
    }

    /// Has a conversation's agent told something with the next message.
    pub fn tell_agent(&self, row: &Row, text: String) -> Result<()> {
        Ok(self.runtime.block_on(self.take_up(row, None)?.tell(text))?)
    }

    /// Passes on a change to a scope's conversations to those of them that are supervised.
    pub fn follow_supervised(
        &self,
        rows: &[Row],
        before: &[(ConversationId, Position)],
    ) -> Result<()> {
        let mut all = self.supervision.conversations.lock();
        let taken: Vec<_> =
            rows.iter().filter_map(|row| Some((row, all.get(&row.id)?.clone()))).collect();
        for (row, (conversation, host)) in taken {
            // Each edit in a checkout changes all of its conversations, and none of their transcripts.
            if !before.contains(&(row.id, row.tip)) {
                conversation.grew();
            }
            if self.owns(row) {
                continue;
            }
            conversation.disown();
            // An agent stays with its own side when that becomes a fork.
            let is_its_side =
                |fork: &&Row| self.owns(fork) && !all.contains_key(&fork.id) && host.is_on(fork);
            if let Some(fork) = rows.iter().find(is_its_side) {
                all.remove(&row.id);
                all.insert(fork.id, (conversation.clone(), host.clone()));
                host.move_to(self, row, fork)?;
                conversation.grew();
            } else if let Some(node) = self.supervision.node.get().and_then(Weak::upgrade) {
                let row = row.clone();
                self.runtime.spawn_blocking(move || node.hand_off(&row, &conversation));
            }
        }
        Ok(())
    }

    /// Ends a conversation's agent here unless it is at work, as another process is about to have the session.
    pub fn step_aside(&self, row: &Row) -> Result<()> {
        let Some(conversation) = self.supervised(row.id) else { return Ok(()) };
        Ok(self.runtime.block_on(conversation.step_aside()).map(drop)?)
    }

    /// Lets go of a conversation that another machine has continued, unless a turn goes on here as a fork.
    fn hand_off(&self, row: &Row, conversation: &Conversation) {
        let has_stepped_aside = self.runtime.block_on(conversation.step_aside()).unwrap_or(true);
        // It may have been continued here again while its agent was ending.
        if has_stepped_aside && !self.reread(row).is_ok_and(|row| self.owns(&row)) {
            let queue = self.presence.queue(row.id);
            // Several changes may each bring a hand-off.
            let is_first = self.supervision.conversations.lock().remove(&row.id).is_some();
            self.report("presence", "A conversation's state is out of date.", self.let_go(row));
            if is_first {
                self.report("unsent", "A notice cannot be stored.", self.note_unsent(row, &queue));
            }
        }
    }

    /// Quotes on the timeline, once each, the messages that a conversation left in this machine's queue.
    fn note_unsent(&self, row: &Row, queue: &[Queued]) -> Result<()> {
        let here = self.vault.roster().name(self.vault.machine());
        for Queued { message, .. } in queue {
            let words = pan_index::headline(&message.text, MAX_QUOTED);
            let notice =
                Happening::Notice { text: format!("Queued on {here} and not sent: {words}") };
            if self.asides(row)?.iter().all(|aside| aside.happening != notice) {
                self.add_aside(row, notice)?;
            }
        }
        Ok(())
    }

    /// Supervises a conversation no longer. What is pending stays, in case it comes back.
    pub fn let_go(&self, row: &Row) -> Result<()> {
        self.supervision.conversations.lock().remove(&row.id);
        self.show(row, None)
    }

    /// Removes a conversation's queue, cards and resumes for good.
    pub fn erase_pending(&self, id: ConversationId) -> Result<()> {
        self.unschedule(id)?;
        self.home.remove(&host::file(id))
    }

    /// Takes up each conversation of this machine's that has something pending.
    pub fn take_up_pending(&self) {
        let take_up = |id| {
            self.indexer.wait_for_review();
            if let Some(row) = self
                .index
                .read(|view| view.conversation(id))?
                .filter(|row| self.refuse_copy(row).is_ok())
            {
                self.runtime.block_on(self.take_up(&row, None)?.ready())?;
            }
            Ok(())
        };
        for id in host::pending(&self.home) {
            self.report(
                &format!("pending {id}"),
                "A conversation's queue cannot be read.",
                take_up(id),
            );
        }
    }

    pub fn owns(&self, row: &Row) -> bool {
        row.owner.machine == self.vault.machine()
    }

    /// Fails unless this machine owns the conversation, and has offered it to no other.
    pub fn refuse_copy(&self, row: &Row) -> Result<()> {
        if self.owns(row) {
            return self.refuse_departed(row);
        }
        let owner = self.vault.roster().name(row.owner.machine);
        let hint = format!("Continue it here first: `pan vault resume {} --no-launch`.", row.id);
        Err(Failure::new(format!("This is a read-only copy from {owner}.")).hint(hint).into())
    }

    /// The handle of a conversation of this machine's; `new` is the setup of one that has just been begun.
    pub fn take_up(&self, row: &Row, new: Option<Setup>) -> Result<Conversation> {
        self.refuse_copy(row)?;
        let conversation = self.handle_of(row, new)?;
        if self.awaits_seed(row)? || self.needs_groundwork(row)? {
            conversation.expect_groundwork();
        }
        Ok(conversation)
    }

    fn handle_of(&self, row: &Row, new: Option<Setup>) -> Result<Conversation> {
        let is_closed = self.supervision.is_closed.lock();
        if let Some(conversation) = self.supervised(row.id) {
            return Ok(conversation);
        }
        let node = self.supervision.node.get().filter(|_| !*is_closed).cloned();
        let node = node.ok_or_else(|| Failure::new("The node is stopping.").hint("Try again."))?;
        let (harness, is_new) = (row.owner.record.harness, new.is_some());
        let setup = new.map_or_else(|| self.setup_of(row), Ok)?;
        let (host, kept) = Host::open(self, node, row)?;
        let abilities = self.agent(harness)?.driver().abilities();
        let origin = Origin {
            harness,
            abilities,
            setup,
            is_new,
            usage: row.decisions.usage,
            kept,
            run: row.decisions.run.clone(),
        };
        let host = Arc::new(host);
        let (conversation, task) = Conversation::new(origin, host.clone());
        self.supervision.conversations.lock().insert(row.id, (conversation.clone(), host));
        let mut tasks = self.supervision.tasks.lock();
        while tasks.try_join_next().is_some() {}
        tasks.spawn_on(task, &self.runtime);
        Ok(conversation)
    }
}
