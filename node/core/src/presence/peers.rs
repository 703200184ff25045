//! Telling the other machines what the agents here are doing, and hearing of theirs.
//!
//! Each telling is the whole of it, so none depends on an earlier one having arrived.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use pan_model::api::{Ask, Shown, State};
use pan_model::{ConversationId, cut_text};
use pan_supervise::Now;
use pan_vault::MachineId;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::node::Node;
use crate::remote::Control;
use crate::requests::json;
use crate::upkeep::Chore;

/// How much of each text is told, in bytes.
const MAX_TEXT: usize = 32 << 10;
/// Past this size only the states are told.
const MAX_TOLD: usize = 900 << 10;
/// A telling waits this long, and a millisecond for each so many bytes of the last, which bounds the traffic.
const PACE: (Duration, usize) = (Duration::from_millis(30), 500);

/// How long a reply waits for the telling that shows its effect.
const LAG: Duration = Duration::from_secs(3);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Told {
    /// Rises with each telling of one run.
    number: u64,
    pub conversations: BTreeMap<ConversationId, Entry>,
    pub control: Control,
}

/// What was last told, and to which members.
#[derive(Default)]
pub struct LastTold(Told, Vec<MachineId>);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub now: Now,
    pub shown: Option<Shown>,
}

impl Node {
    pub(super) fn schedule_telling(&self) {
        let last = self.presence.told_size.load(Ordering::Relaxed);
        self.chores.within(PACE.0 + Duration::from_millis((last / PACE.1) as u64), Chore::Tell);
    }

    /// Tells the peers, if there is anything new, and gives the number of the last telling.
    pub fn tell_peers(&self) -> Result<u64> {
        let peers: Vec<_> = self.vault.roster().peers().map(|peer| peer.id).collect();
        if peers.is_empty() {
            return Ok(0);
        }
        let mut told = self.presence.told.lock();
        let board = self.presence.board.lock();
        let entry = |(id, scope)| {
            let now = board.here(id);
            let shown = board.supervised.get(&id).map(|(.., shown)| shown);
            let is_pending = |shown: &Shown| {
                !shown.queue.is_empty() || shown.run.as_ref().is_some_and(|run| run.is_active())
            };
            let is_news = now.state != State::Stopped || shown.is_some_and(is_pending);
            is_news.then(|| (id, scope, Entry { now, shown: shown.cloned() }))
        };
        let entries: Vec<_> = board.local().filter_map(entry).collect();
        drop(board);
        let mut all = Told { number: told.0.number, control: self.control(), ..Told::default() };
        for (id, scope, mut entry) in entries {
            entry.shown.iter_mut().for_each(shorten);
            all.conversations.extend((!self.vault.is_withheld(scope)?).then_some((id, entry)));
        }
        // It is sealed again when the members change, since the epoch may have.
        if all == told.0 && (peers == told.1 || all.number == 0) {
            return Ok(all.number);
        }
        all.number += 1;
        let mut text = json(&all);
        if text.len() > MAX_TOLD {
            let mut states = all.clone();
            states.conversations.values_mut().for_each(|entry| entry.shown = None);
            text = json(&states);
        }
        self.presence.told_size.store(text.len(), Ordering::Relaxed);
        self.mesh.set_presence(self.vault.seal_message(text.as_bytes())?);
        *told = LastTold(all, peers);
        Ok(told.0.number)
    }

    /// Returns once a machine's telling of some number has been taken in, or is late.
    pub fn await_telling(&self, machine: MachineId, number: u64) {
        let (mut state, deadline) = (self.mesh.state(), tokio::time::Instant::now() + LAG);
        let is_heard = || {
            let hearing = self.presence.hearing.lock();
            let heard = self.presence.board.lock().peers.get(&machine).map(|told| told.number);
            drop(hearing);
            heard.unwrap_or(0) >= number
        };
        while !is_heard() && self.hear_peers().is_ok() && !is_heard() {
            let changed = async { tokio::time::timeout_at(deadline, state.changed()).await };
            if !matches!(self.runtime.block_on(changed), Ok(Ok(()))) {
                return;
            }
        }
    }

    /// Takes in what the peers last told.
    pub fn hear_peers(&self) -> Result<()> {
        let _in_order = self.presence.hearing.lock();
        let sealed = self.mesh.state().borrow().presence.clone();
        let open =
            |sealed: Vec<u8>| serde_json::from_slice(&self.vault.open_message(&sealed).ok()?).ok();
        let heard: BTreeMap<_, Told> = sealed
            .into_iter()
            .filter_map(|(machine, sealed)| Some((machine, open(sealed)?)))
            .collect();
        let controlled = |all: &BTreeMap<MachineId, Told>| -> Vec<_> {
            let own = self.vault.machine();
            all.iter().filter(|(_, told)| told.control.allows(own)).map(|(&id, _)| id).collect()
        };
        let before = std::mem::replace(&mut self.presence.board.lock().peers, heard.clone());
        self.list_borrowed_terminals(heard.iter().map(|(&machine, told)| (machine, &told.control)));
        if controlled(&before) != controlled(&heard) {
            [Chore::Status, Chore::Relist].into_iter().for_each(|chore| self.schedule(chore));
        }

        let ids: BTreeSet<_> = before
            .values()
            .chain(heard.values())
            .flat_map(|told| told.conversations.keys())
            .collect();
        let mut rows = Vec::new();
        for &id in ids {
            let Some(row) = self.index.read(|view| view.conversation(id))? else { continue };
            let [was, is] = [&before, &heard].map(|all| {
                all.get(&row.owner.machine).and_then(|told| told.conversations.get(&id))
            });
            if let Some(shown) = was.and_then(|was| was.shown.as_ref()).filter(|_| is.is_none()) {
                self.remote.note_setup(id, shown.setup.clone());
            }
            if was.and_then(|was| was.shown.as_ref()) != is.and_then(|is| is.shown.as_ref()) {
                self.announce_live(&row)?;
            }
            rows.extend((was.map(|was| &was.now) != is.map(|is| &is.now)).then_some(row));
        }
        self.announce_rows(rows)
    }
}

/// Keeps presence and status in step with the mesh.
pub async fn follow_mesh(node: Arc<Node>) {
    let mut state = node.mesh.state();
    let mut known = BTreeMap::new();
    // Peers may have told something while the node was starting.
    state.mark_changed();
    while state.changed().await.is_ok() {
        let presence = state.borrow_and_update().presence.clone();
        if presence != known {
            known = presence;
            node.chores.now(Chore::Hear);
        }
        node.schedule(Chore::Status);
    }
}

fn shorten(shown: &mut Shown) {
    shown.drafts.iter_mut().for_each(|draft| _ = draft.content.cut_to(MAX_TEXT));
    shown.queue.iter_mut().for_each(|queued| _ = cut_text(&mut queued.message.text, MAX_TEXT));
    for card in &mut shown.cards {
        match &mut card.ask {
            Ask::Approval { tool, .. } => _ = tool.cut_to(MAX_TEXT),
            Ask::Plan { text } => _ = cut_text(text, MAX_TEXT),
            Ask::Question { .. } | Ask::Consent(_) => {}
        }
    }
}
