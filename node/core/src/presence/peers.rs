//! Telling the other machines what the agents here are doing, and hearing of theirs.
//!
//! Each telling is the whole of it, so none depends on an earlier one having arrived.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use pan_model::api::{Ask, State};
use pan_model::{Content, ConversationId};
use pan_supervise::{Now, Shown};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::node::Node;
use crate::requests::json;
use crate::upkeep::Chore;

/// How much of each text is told, in bytes.
const MAX_TEXT: usize = 32 << 10;
/// Past this size only the states are told.
const MAX_TOLD: usize = 900 << 10;
/// A telling waits this long, and a millisecond for each so many bytes of the last, which bounds the traffic.
const PACE: (Duration, usize) = (Duration::from_millis(30), 500);

pub type Told = BTreeMap<ConversationId, Entry>;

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

    /// Tells the peers, if there is anything new.
    pub fn tell_peers(&self) -> Result<()> {
        let peers = self.vault.roster().peers().count();
        if peers == 0 {
            return Ok(());
        }
        let mut told = self.presence.told.lock();
        let board = self.presence.board.lock();
        let entry = |(id, scope)| {
            let now = board.here(id);
            let shown = board.supervised.get(&id).map(|(_, shown)| shown);
            let is_news =
                now.state != State::Stopped || shown.is_some_and(|shown| !shown.queue.is_empty());
            is_news.then(|| (id, scope, Entry { now, shown: shown.cloned() }))
        };
        let entries: Vec<_> = board.local().filter_map(entry).collect();
        drop(board);
        let mut all = Told::new();
        for (id, scope, mut entry) in entries {
            entry.shown.iter_mut().for_each(shorten);
            all.extend((!self.vault.is_withheld(scope)?).then_some((id, entry)));
        }
        let mut text = json(&all);
        if text.len() > MAX_TOLD {
            all.values_mut().for_each(|entry| entry.shown = None);
            text = json(&all);
        }
        self.presence.told_size.store(text.len(), Ordering::Relaxed);
        // It is sealed again when the members change, since the epoch may have.
        let telling = (text.into_bytes(), peers);
        if *told != telling && !(told.0.is_empty() && all.is_empty()) {
            self.mesh.set_presence(self.vault.seal_message(&telling.0)?);
            *told = telling;
        }
        Ok(())
    }

    /// Takes in what the peers last told.
    pub fn hear_peers(&self) -> Result<()> {
        let sealed = self.mesh.state().borrow().presence.clone();
        let open =
            |sealed: Vec<u8>| serde_json::from_slice(&self.vault.open_message(&sealed).ok()?).ok();
        let heard: BTreeMap<_, Told> = sealed
            .into_iter()
            .filter_map(|(machine, sealed)| Some((machine, open(sealed)?)))
            .collect();
        let before = std::mem::replace(&mut self.presence.board.lock().peers, heard.clone());

        let ids: BTreeSet<_> = before.values().chain(heard.values()).flat_map(Told::keys).collect();
        let mut rows = Vec::new();
        for &id in ids {
            let Some(row) = self.index.read(|view| view.conversation(id))? else { continue };
            let [was, is] = [&before, &heard]
                .map(|all| all.get(&row.owner.machine).and_then(|told| told.get(&id)));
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
    let cut = |text: &mut String| text.truncate(text.floor_char_boundary(MAX_TEXT));
    let cut_content = |content: &mut Content| {
        [Some(&mut content.text), content.detail.as_mut()].into_iter().flatten().for_each(cut)
    };
    shown.drafts.iter_mut().for_each(|draft| cut_content(&mut draft.content));
    shown.queue.iter_mut().for_each(|queued| cut(&mut queued.message.text));
    for card in &mut shown.cards {
        match &mut card.ask {
            Ask::Approval { tool, .. } => cut_content(tool),
            Ask::Plan { text } => cut(text),
            Ask::Question { .. } | Ask::Consent(_) => {}
        }
    }
}
