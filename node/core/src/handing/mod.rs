//! Handoffs and summary forks: a new conversation that begins with a seed, a text about an older one.
//!
//! The successor is begun first, and its seed is written as its groundwork. So a handoff that was
//! accepted always has its conversation, whoever stops waiting and even if the node is killed.
//! The seed goes with the successor's first message, and with no other.

mod beginning;
mod confining;
mod document;
mod source;
mod writing;

use pan_index::Row;
use pan_model::api::{Activity, Failure, Happening, Intent, Message, Seed, Sender, Successor};
use pan_model::{ConversationId, ItemId, Mark};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

pub use self::confining::PROOF_PREFIX;
use self::writing::Writing;
use crate::error::Result;
use crate::node::Node;
use crate::place::text;
use crate::requests::json;

#[derive(Default)]
pub struct Handing {
    allowance: Mutex<confining::Allowance>,
    /// Held while a seed is stored, since work that was given up may end beside its second attempt.
    storing: Mutex<()>,
    /// Held from seeing that a kickoff is held until it is queued.
    starting: Mutex<()>,
}

/// What was asked for. It is a file on the successor's first machine.
#[derive(Serialize, Deserialize)]
struct Plan {
    source: ConversationId,
    /// How far the source had come; absent if it had no messages.
    version: Option<Mark>,
    /// The last item that counts, if the source is cut.
    until: Option<ItemId>,
    intent: Intent,
    /// With secrets redacted.
    focus: Option<String>,
    writer: Writer,
    author_agent: Option<String>,
    author_model: Option<String>,
    /// The seed is stored, and the successor has it for its first message.
    is_written: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Writer {
    External,
    Source,
    /// The source, in words that are all pan's own: a sandbox must not write another conversation's prompt.
    SourceUnsteered,
}

impl Node {
    /// Whether a conversation's seed is still to be written.
    pub fn awaits_seed(&self, row: &Row) -> Result<bool> {
        Ok(self.plan_of(row)?.is_some_and(|plan| !plan.is_written))
    }

    /// Writes a conversation's seed if it awaits one, and has it told with the first message.
    pub fn write_seed(&self, row: &Row, progress: &watch::Sender<String>) -> Result<()> {
        let Some(plan) = self.plan_of(row)?.filter(|plan| !plan.is_written) else { return Ok(()) };
        let writing = Writing { node: self, row, plan: &plan, progress, stop: Default::default() };
        let Some(written) = self.seed_of(row)?.or_else(|| writing.seed()) else { return Ok(()) };

        let _alone = self.handing.storing.lock();
        let conversation = self.supervised(row.id).filter(|_| !progress.is_closed());
        let Some(conversation) = conversation else { return Ok(()) };
        let seed = match self.seed_of(row)? {
            Some(stored) => stored,
            None => self.add_aside(row, Happening::Handoff(written.clone())).map(|_| written)?,
        };
        self.lay_out_seed(row, &seed)?;
        self.runtime.block_on(conversation.open_with(document::enclosed(&seed, plan.source)))?;
        self.store_plan(row, &Plan { is_written: true, ..plan })
    }

    /// How a successor stands. Its seed is written out as a file, on whichever machine.
    pub fn successor(&self, row: &Row) -> Result<Successor> {
        let conversation = self.describe(self.reread(row)?)?;
        let seed = self.seed_of(row)?;
        let is_elsewhere = conversation.activity == Some(Activity::Writing);
        if seed.is_none() && !is_elsewhere && self.plan_of(row)?.is_none() {
            let message =
                format!("Conversation {} did not begin with a handoff or a summary.", row.id);
            return Err(Failure::new(message).into());
        }
        seed.iter().try_for_each(|seed| self.lay_out_seed(row, seed))?;
        let (basis, fallback) = seed.map(|seed| (seed.basis, seed.fallback)).unzip();
        let (fallback, fallback_detail) =
            fallback.flatten().map(|it| (it.reason, it.detail)).unzip();
        let live = self.live(row)?.shown;
        let held = match conversation.local {
            true => self.is_held(row)?,
            false => conversation.turns == 0 && live.queue.is_empty() && live.drafts.is_empty(),
        };
        let dashboard = self.url.split('#').next().unwrap_or_default();
        Ok(Successor {
            conversation,
            model: live.setup.tuning().model,
            link: format!("{dashboard}conversations/{}", row.id),
            document: text(&self.home.join(&seed_file(row))),
            basis,
            fallback,
            fallback_detail,
            held,
            notes: Vec::new(),
        })
    }

    /// Sends a held kickoff, or lets go a first message that a stop or a restart has held back.
    pub fn start_handoff(&self, row: &Row) -> Result<Successor> {
        self.refuse_copy(row)?;
        let _alone = self.handing.starting.lock();
        let Some(plan) = self.plan_of(row)?.filter(|_| self.is_held(row).unwrap_or(false)) else {
            let message = "No held kickoff: the conversation has been started, or was never held.";
            let hint = format!("`pan conv queue {}` lists any message that still waits.", row.id);
            return Err(Failure::new(message).hint(hint).into());
        };
        match self.presence.queue(row.id).first() {
            Some(first) => self.release(row, Some(first.key))?,
            None => _ = self.send(row, kickoff(plan.intent), false)?,
        }
        self.successor(row)
    }

    fn is_held(&self, row: &Row) -> Result<bool> {
        // In this order, since the seed reaches the conversation before the plan says so.
        let is_untold = self.awaits_seed(row)?
            || match self.supervised(row.id) {
                Some(conversation) => self.runtime.block_on(conversation.has_opening())?,
                None => false,
            };
        Ok(is_untold && self.presence.queue(row.id).iter().all(|queued| queued.held))
    }

    /// What a successor began with, once that is written.
    pub fn seed_of(&self, row: &Row) -> Result<Option<Seed>> {
        Ok(self.asides(row)?.into_iter().find_map(|aside| match aside.happening {
            Happening::Handoff(seed) => Some(seed),
            _ => None,
        }))
    }

    fn lay_out_seed(&self, row: &Row, seed: &Seed) -> Result<()> {
        let file = seed_file(row);
        match self.home.join(&file).exists() {
            true => Ok(()),
            false => self.home.write(&file, &format!("{}\n", seed.text.trim_end())),
        }
    }

    fn plan_of(&self, row: &Row) -> Result<Option<Plan>> {
        self.home.read_json(&plan_file(row))
    }

    fn store_plan(&self, row: &Row, plan: &Plan) -> Result<()> {
        self.home.write(&plan_file(row), &json(plan))
    }
}

fn kickoff(intent: Intent) -> Message {
    Message::sent_by(Sender::Pan, document::kickoff(intent))
}

fn plan_file(row: &Row) -> String {
    format!("conversations/{}/handoff.json", row.id)
}

fn seed_file(row: &Row) -> String {
    format!("conversations/{}/handoff.md", row.id)
}
