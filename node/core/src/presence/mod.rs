//! What is true only now: what each conversation's agent is doing, here and on the other machines.

mod outside;
mod peers;

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::AtomicUsize;

use pan_index::Row;
use pan_model::ConversationId;
use pan_model::api::{Event, Holder, Live, Queued, Run, Shown, State};
pub use pan_supervise::Now;
use pan_vault::{MachineId, Scope};
use parking_lot::Mutex;

pub use self::peers::follow_mesh;
use crate::error::Result;
use crate::node::Node;
use crate::upkeep::Chore;

pub struct Presence {
    machine: MachineId,
    board: Mutex<Board>,
    watch: outside::Watch,
    /// What peers were last told. Held while telling, so that an older telling never overwrites a newer.
    told: Mutex<peers::LastTold>,
    /// Held while hearing, for the same reason.
    hearing: Mutex<()>,
    /// The size of the last telling in bytes, for those who must not wait.
    told_size: AtomicUsize,
}

/// Events are sent while it is held, so that they go out in the order of their revisions.
#[derive(Default)]
struct Board {
    supervised: HashMap<ConversationId, (Scope, Now, Shown)>,
    /// The conversations that a process which pan did not start has open here.
    outside: BTreeMap<ConversationId, (Scope, Now)>,
    peers: BTreeMap<MachineId, peers::Told>,
    revisions: HashMap<ConversationId, u64>,
}

impl Presence {
    pub fn new(machine: MachineId) -> Self {
        Self {
            machine,
            board: Mutex::default(),
            watch: Default::default(),
            told: Mutex::default(),
            hearing: Mutex::default(),
            told_size: 0.into(),
        }
    }

    /// What the owner's agent is doing.
    pub fn now(&self, row: &Row) -> Now {
        let board = self.board.lock();
        if row.owner.machine == self.machine {
            return board.here(row.id);
        }
        board.heard(row).map_or(Now::STOPPED, |told| told.now.clone())
    }

    /// Whether the owner says now what a conversation's timeline does not hold.
    pub fn is_shown(&self, row: &Row) -> bool {
        self.board.lock().shown(row, self.machine).is_some()
    }

    /// Reads what a machine that is in reach has told of its being controlled.
    pub fn of_control<T>(
        &self,
        machine: MachineId,
        read: impl FnOnce(&crate::remote::Control) -> T,
    ) -> Option<T> {
        self.board.lock().peers.get(&machine).map(|told| read(&told.control))
    }

    /// Whose process has a conversation open on this machine, whoever owns it.
    pub fn holder(&self, id: ConversationId) -> Option<Holder> {
        self.board.lock().here(id).holder
    }

    /// The conversations that are in a turn on this machine.
    pub fn running(&self) -> Vec<ConversationId> {
        let board = self.board.lock();
        board
            .local()
            .map(|(id, _)| id)
            .filter(|&id| board.here(id).state >= State::Running)
            .collect()
    }

    /// The first thing that the user has said to a conversation, while its transcript does not have it.
    pub fn first_words(&self, row: &Row) -> Option<String> {
        unwritten_words(self.board.lock().shown(row, self.machine)?)
    }

    /// The conversations here whose first message outside the transcript has a fragment in its first words.
    pub fn beginning_with(&self, fragment: &str) -> Vec<ConversationId> {
        let (board, fragment) = (self.board.lock(), fragment.to_lowercase());
        let has_it =
            |shown| unwritten_words(shown).is_some_and(|it| it.to_lowercase().contains(&fragment));
        board
            .supervised
            .iter()
            .filter(|(_, (.., shown))| has_it(shown))
            .map(|(&id, _)| id)
            .collect()
    }

    /// The messages that wait on this machine, whoever owns the conversation.
    pub fn queue(&self, id: ConversationId) -> Vec<Queued> {
        let board = self.board.lock();
        board.supervised.get(&id).map(|(.., shown)| shown.queue.clone()).unwrap_or_default()
    }
}

fn unwritten_words(shown: &Shown) -> Option<String> {
    let sent = shown.drafts.iter().find(|draft| draft.content.kind == pan_model::Kind::User);
    let text =
        sent.map(|draft| &draft.content.text).or(shown.queue.first().map(|it| &it.message.text));
    Some(pan_index::headline(text?, 100)).filter(|words| !words.is_empty())
}

impl Board {
    fn here(&self, id: ConversationId) -> Now {
        let supervised = self.supervised.get(&id).map(|(_, now, _)| now);
        let outside = self.outside.get(&id).map(|(_, now)| now);
        supervised
            .filter(|now| now.holder.is_some())
            .or(outside)
            .or(supervised)
            .cloned()
            .unwrap_or(Now::STOPPED)
    }

    fn local(&self) -> impl Iterator<Item = (ConversationId, Scope)> {
        let outside = self.outside.iter().filter(|(id, _)| !self.supervised.contains_key(id));
        let outside = outside.map(|(&id, (scope, _))| (id, *scope));
        self.supervised.iter().map(|(&id, (scope, ..))| (id, *scope)).chain(outside)
    }

    fn heard(&self, row: &Row) -> Option<&peers::Entry> {
        self.peers.get(&row.owner.machine)?.conversations.get(&row.id)
    }

    fn shown(&self, row: &Row, machine: MachineId) -> Option<&Shown> {
        if row.owner.machine == machine {
            return self.supervised.get(&row.id).map(|(.., shown)| shown);
        }
        self.heard(row)?.shown.as_ref()
    }

    fn next_revision(&mut self, id: ConversationId) -> u64 {
        let revision = self.revisions.entry(id).or_default();
        *revision += 1;
        *revision
    }
}

impl Node {
    /// What a conversation's timeline does not hold.
    pub fn live(&self, row: &Row) -> Result<Live> {
        self.with_live(row, |board| board.revisions.get(&row.id).copied().unwrap_or(0), |live| live)
    }

    /// Tells the clients that something in a conversation's [`Live`] has changed.
    pub fn announce_live(&self, row: &Row) -> Result<()> {
        if self.news.events.receiver_count() == 0 {
            return Ok(());
        }
        self.with_live(
            row,
            |board| board.next_revision(row.id),
            |live| self.announce(|| Ok(Some(Event::Live(live.into())))),
        )?
    }

    /// Takes in how a supervised conversation is, or that it is supervised no longer.
    pub fn show(&self, row: &Row, shown: Option<(Now, Shown)>) -> Result<()> {
        let mut board = self.presence.board.lock();
        let shown = shown.map(|(now, shown)| (row.scope, now, shown));
        if board.supervised.get(&row.id) == shown.as_ref() {
            return Ok(());
        }
        let before = board.here(row.id);
        match shown {
            Some(shown) => board.supervised.insert(row.id, shown),
            None => board.supervised.remove(&row.id),
        };
        let now = board.here(row.id);
        drop(board);
        self.announce_live(row)?;
        self.schedule_telling();
        if now.holder != before.holder {
            if now.holder.is_none() {
                self.summaries.closed(row.id);
            }
            self.schedule(Chore::Presence);
        }
        if now == before { Ok(()) } else { self.announce_rows(vec![row.clone()]) }
    }

    /// Takes in more text of a supervised conversation's draft. It never blocks.
    pub fn show_text(&self, conversation: ConversationId, draft: u32, text: &str) {
        let mut board = self.presence.board.lock();
        let drafts = board
            .supervised
            .get_mut(&conversation)
            .into_iter()
            .flat_map(|(.., shown)| &mut shown.drafts);
        drafts
            .filter(|known| known.key == draft)
            .for_each(|known| known.content.text.push_str(text));
        let revision = board.next_revision(conversation);
        let _ = self.announce(|| {
            Ok(Some(Event::Text { conversation, revision, draft, text: text.into() }))
        });
        drop(board);
        self.schedule_telling();
    }

    fn with_live<T>(
        &self,
        row: &Row,
        revision: impl FnOnce(&mut Board) -> u64,
        take: impl FnOnce(Live) -> T,
    ) -> Result<T> {
        let mut resting = None;
        loop {
            let mut board = self.presence.board.lock();
            if let Some(shown) = board.shown(row, self.presence.machine).cloned().or(resting) {
                let (conversation, revision) = (row.id, revision(&mut board));
                return Ok(take(Live {
                    conversation,
                    revision,
                    resumes: self.resumes(row),
                    shown,
                }));
            }
            // This reads files, which streaming must not wait for.
            drop(board);
            let heard = self.remote.setup(row.id).filter(|_| self.controls(row.owner.machine));
            let setup = heard.map_or_else(|| self.setup_of(row), Ok)?;
            let (usage, run) = (row.decisions.usage, row.decisions.run.clone().map(Run::at_rest));
            resting = Some(Shown { setup, usage, run, ..Shown::default() });
        }
    }
}
