//! What is true only now: which conversations an agent has open, here and on the other machines.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use pan_index::Row;
use pan_model::ConversationId;
use pan_model::api::{Activity, Holder, State, Trouble};
use pan_vault::MachineId;
use parking_lot::Mutex;

use crate::error::Result;
use crate::node::{Node, now};
use crate::requests::json;
use crate::upkeep::Chore;

/// An agent that is killed leaves no sign, so open sessions are looked at this often.
const RECHECK: Duration = Duration::from_secs(15);

/// In milliseconds.
const JUST_NOW: i64 = 60_000;

type States = BTreeMap<ConversationId, State>;

#[derive(Default)]
pub struct Presence {
    states: Mutex<BTreeMap<MachineId, States>>,
    /// The native ids that are open here.
    open: Mutex<BTreeSet<String>>,
    /// What peers were last told, and how many of them there were. Held while looking, so that an older look never overwrites a newer.
    told: Mutex<(States, usize)>,
}

/// What a conversation's agent is doing.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Now {
    /// Never `Unseen`, which the catalog decides.
    pub state: State,
    pub activity: Option<Activity>,
    pub trouble: Option<Trouble>,
    pub holder: Option<Holder>,
}

impl Presence {
    /// What the owner's agent is doing.
    pub fn now(&self, row: &Row) -> Now {
        Now { state: self.state(row), activity: None, trouble: None, holder: None }
    }

    /// What the owner's agent is doing.
    pub fn state(&self, row: &Row) -> State {
        self.states
            .lock()
            .get(&row.owner.machine)
            .and_then(|states| states.get(&row.id).copied())
            .unwrap_or(State::Stopped)
    }

    /// The conversations that are in a turn on one machine.
    pub fn running_on(&self, machine: MachineId) -> Vec<ConversationId> {
        let states = self.states.lock();
        states
            .get(&machine)
            .into_iter()
            .flatten()
            .filter(|(_, state)| **state == State::Running)
            .map(|(&id, _)| id)
            .collect()
    }
}

impl Node {
    /// Has the sessions looked at again if a changed conversation is open here, or may be.
    pub fn follow_presence(&self, row: &Row) {
        if self.presence.open.lock().contains(&row.owner.record.id) {
            self.schedule(Chore::Presence);
        } else if row.owner.machine == self.vault.machine() && row.updated_at > now() - JUST_NOW {
            // Some agents give no sign of starting but the lines that they write.
            self.chores.within(Duration::from_secs(1), Chore::Presence);
        }
    }

    pub fn look_at_sessions(&self) -> Result<()> {
        let mut told = self.presence.told.lock();
        let open: BTreeMap<_, _> =
            self.agents.iter().flat_map(|agent| agent.open_sessions()).collect();
        *self.presence.open.lock() = open.keys().cloned().collect();
        let (mut own, mut shared) = (States::new(), States::new());
        for (native, state) in &open {
            for row in self.index.read(|view| view.with_session_id(native))? {
                if row.owner.machine == self.vault.machine() && row.owner.record.id == *native {
                    let state =
                        state.unwrap_or(if row.in_turn { State::Running } else { State::Idle });
                    own.insert(row.id, state);
                    shared.extend((!self.vault.is_withheld(row.scope)?).then_some((row.id, state)));
                }
            }
        }
        if !open.is_empty() {
            self.chores.within(RECHECK, Chore::Presence);
        }
        // It is sealed again when the members change, since the epoch may have.
        let telling = (shared, self.vault.roster().peers().count());
        if *told != telling && !(told.0.is_empty() && telling.0.is_empty()) {
            self.mesh.set_presence(self.vault.seal_message(json(&telling.0).as_bytes())?);
        }
        *told = telling;

        let mut all: BTreeMap<_, _> = [(self.vault.machine(), own)].into();
        let sealed = self.mesh.state().borrow().presence.clone();
        let open =
            |sealed: Vec<u8>| serde_json::from_slice(&self.vault.open_message(&sealed).ok()?).ok();
        all.extend(
            sealed.into_iter().filter_map(|(machine, sealed)| Some((machine, open(sealed)?))),
        );
        let before = std::mem::replace(&mut *self.presence.states.lock(), all.clone());

        let facts = |all: BTreeMap<MachineId, States>| -> BTreeSet<_> {
            all.into_iter()
                .flat_map(|(machine, states)| {
                    states.into_iter().map(move |(id, state)| (id, machine, state))
                })
                .collect()
        };
        let changed: BTreeSet<_> =
            facts(before).symmetric_difference(&facts(all)).map(|&(id, ..)| id).collect();
        let rows = self.index.read(|view| {
            changed.iter().filter_map(|&id| view.conversation(id).transpose()).collect()
        })?;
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
            node.schedule(Chore::Presence);
        }
        node.schedule(Chore::Status);
    }
}
