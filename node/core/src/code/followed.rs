//! Writing one checkout's snapshots, and the checkpoints that tie them to its conversations.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use pan_git::{Checkout, Snapshotter};
use pan_index::Row;
use pan_model::api::Failure;
use pan_model::{Checkpoint, ConversationId, Key, Record, Snapshot, SnapshotRef};
use pan_vault::{Commit, EntryId, Scope};

use super::edges::Cue;
use super::turns::{Look, Sighting, Tracker};
use super::{Stage, decode};
use crate::error::Result;
use crate::node::{Node, now};

pub struct Followed {
    root: PathBuf,
    pub scope: Scope,
    /// It is among the checkouts that are worth a watch.
    pub is_recent: bool,
    snapshotter: Snapshotter,
    /// The last snapshot that is kept for good, then those that it builds on.
    kept: Vec<Snapshot>,
    /// A later one, taken between turns, which the next supersedes unless a turn comes to name it.
    passing: Option<(EntryId, Snapshot)>,
    conversations: HashMap<ConversationId, Named>,
    trackers: HashMap<ConversationId, Tracker>,
}

/// Why a snapshot is taken.
pub enum Purpose<'a> {
    Follow,
    /// It must never be superseded.
    Keep,
    /// It is an edge of the first conversation's turn.
    Edge(Cue<'a>),
}

/// A conversation's last checkpoint here.
struct Named {
    session: Key,
    snapshot: Option<Key>,
    stage: Option<Stage>,
}

impl Followed {
    pub fn new(
        node: &Node,
        scope: Scope,
        checkout: &Checkout,
        project: &str,
        on_change: Option<impl Fn() + Send + 'static>,
    ) -> Result<Self> {
        let private = node.agents.iter().map(|agent| agent.home()).chain([node.home.path()]);
        if let Some(folder) = private
            .filter_map(|folder| folder.canonicalize().ok())
            .find(|folder| folder.starts_with(&checkout.root))
        {
            return Err(Failure::new(format!(
                "It holds {}, whose keys must never travel.",
                folder.display()
            ))
            .into());
        }
        node.indexer.settle_scope(scope);
        let chain = node.index.read(|view| match view.last_snapshot(scope)? {
            Some(last) => view.snapshot_chain(scope, last.record.key),
            None => Ok(None),
        })?;
        let mut snapshotter = Snapshotter::new(&node.store(project)?, checkout);
        let is_recent = on_change.is_some();
        match on_change.map_or(Ok(()), |on_change| snapshotter.watch(on_change)) {
            Ok(()) | Err(pan_git::Error::Watch(_)) => {}
            Err(error) => return Err(error.into()),
        }
        let kept = chain.into_iter().flatten().map(|stored| stored.record).collect();
        Ok(Self {
            root: checkout.root.clone(),
            scope,
            is_recent,
            snapshotter,
            kept,
            passing: None,
            conversations: HashMap::new(),
            trackers: HashMap::new(),
        })
    }

    pub fn is_watched(&self) -> bool {
        self.snapshotter.is_watching()
    }

    /// Brings the vault up to date with the checkout, for the conversations that are active in it.
    pub fn snapshot(
        &mut self,
        node: &Node,
        checkout: &pan_model::Checkout,
        rows: &[Row],
        carry: &[String],
        purpose: Purpose<'_>,
    ) -> Result<(SnapshotRef, pan_git::Snapshot)> {
        let is_active = |id: &ConversationId| rows.iter().any(|row| row.id == *id);
        // A conversation that has gone quiet or moved away keeps the last code that it had.
        if !self.conversations.keys().all(is_active) {
            self.keep_passing();
            self.conversations.retain(|id, _| is_active(id));
            self.trackers.retain(|id, _| is_active(id));
        }
        // The last snapshot may be the only one from before a turn that has begun since.
        let has_new_prompt = |row: &Row| {
            let stage = self.conversations.get(&row.id).and_then(|named| named.stage);
            stage.is_some_and(|(prompts, _)| prompts != row.turns)
        };
        if rows.iter().any(has_new_prompt) {
            self.keep_passing();
        }
        self.snapshotter.carry(carry);
        let state = self.snapshotter.take()?;
        let (at, running) = (now(), node.presence.running());
        let (is_kept, signal) = match purpose {
            Purpose::Follow => (false, None),
            Purpose::Keep => (true, None),
            Purpose::Edge(cue) => (true, Some(cue.scanned())),
        };
        let rules = node.sharing.rules();
        node.judge_code(
            &rules,
            checkout,
            self.scope,
            &rows.iter().map(|row| row.scope).collect::<Vec<_>>(),
        )?;
        let latest = self.passing.as_ref().map(|(_, passing)| passing).or(self.kept.first());
        let key = match latest.filter(|latest| decode(latest).is_ok_and(|latest| latest == state)) {
            Some(latest) => latest.key,
            None => self.write(node, &state)?,
        };
        if is_kept {
            self.keep_passing();
        }
        let sighting = Sighting { snapshot: SnapshotRef { code: self.scope.0, key }, at };
        for (row, signal) in rows.iter().zip([signal].into_iter().chain(std::iter::repeat(None))) {
            let folder = self.folder_in(row);
            if self.name(node, row, folder.clone(), key)? {
                self.keep_passing();
            }
            let shared = rows.iter().any(|other| other.id != row.id && running.contains(&other.id));
            let tracker = self.trackers.entry(row.id).or_insert_with(|| Tracker::new(row));
            tracker.observe(&Look { node, row, folder: &folder, sighting, shared }, signal)?;
        }
        Ok((sighting.snapshot, state))
    }

    /// Which of a conversation's checkouts this is.
    fn folder_in(&self, row: &Row) -> String {
        let checkouts = &row.owner.record.checkouts;
        let checkout = checkouts.iter().find(|checkout| self.root == Path::new(&checkout.root));
        checkout.map(|checkout| checkout.folder.clone()).unwrap_or_default()
    }

    fn write(&mut self, node: &Node, state: &pan_git::Snapshot) -> Result<Key> {
        let number = self.kept.first().map_or(0, |last| last.number + 1);
        let bases = self.bases_of(number);
        let earlier = bases.iter().map(decode).collect::<Result<Vec<_>>>()?;
        let base = bases.first().map(|base| base.key);
        let mut draft = node.vault.draft(self.scope);
        self.snapshotter.pack(state, &earlier, &mut draft)?;

        let mut encoded = Vec::new();
        ciborium::into_writer(state, &mut encoded)
            .expect("a snapshot is plain data, and a Vec takes any write");
        let record = Snapshot {
            key: Key(rand::random()),
            base,
            number,
            state: encoded,
            pack_len: draft.content_len(),
            at: now(),
        };
        let supersedes: Vec<_> = self.passing.iter().map(|&(entry, _)| entry).collect();
        let records = Record::encode(&[Record::Snapshot(record.clone())]);
        let entry = draft.commit(Commit {
            records,
            at: record.at,
            supersedes: &supersedes,
            ..Commit::default()
        })?;
        Ok(self.passing.insert((entry.id, record)).1.key)
    }

    /// A snapshot builds on the one whose number is its own less the lowest set bit, so that a restore
    /// opens only as many packs as the number has bits.
    fn bases_of(&self, number: u32) -> &[Snapshot] {
        let base = number & number.saturating_sub(1);
        &self.kept[self.kept.partition_point(|kept| kept.number > base)..]
    }

    fn keep_passing(&mut self) {
        if let Some((_, passing)) = self.passing.take() {
            let bases = self.bases_of(passing.number).to_vec();
            self.kept = [passing].into_iter().chain(bases).collect();
        }
    }

    /// Ties a conversation to a snapshot unless it is already, and says whether a turn has begun or ended in it.
    fn name(&mut self, node: &Node, row: &Row, folder: String, snapshot: Key) -> Result<bool> {
        let session = row.owner.record.key;
        let known = self.conversations.remove(&row.id).filter(|named| named.session == session);
        let mut named = known.unwrap_or(Named { session, snapshot: None, stage: None });
        if named.snapshot.replace(snapshot) != Some(snapshot) {
            // The count is read each time: after a restored backup, peers bring back higher ones.
            node.indexer.settle_scope(row.scope);
            let all = node.index.read(|view| view.checkpoints(row.scope))?;
            let own = all
                .iter()
                .filter(|checkpoint| checkpoint.session == session && checkpoint.folder == folder);
            let last = own.max_by_key(|checkpoint| (checkpoint.count, checkpoint.snapshot));
            if last.is_none_or(|last| last.snapshot != snapshot) {
                let count = last.map_or(1, |last| last.count.saturating_add(1));
                let checkpoint = Checkpoint {
                    session,
                    folder,
                    position: row.tip,
                    code: self.scope.0,
                    snapshot,
                    count,
                };
                node.record(row.scope, &[Record::Checkpoint(checkpoint)], &[])?;
                node.schedule(crate::upkeep::Chore::Repack(row.scope));
            }
        }
        let stage = Some((row.turns, row.in_turn));
        let has_turned = std::mem::replace(&mut named.stage, stage) != stage;
        self.conversations.insert(row.id, named);
        Ok(has_turned)
    }
}
