//! Keeping the code of recent conversations in the vault.
//!
//! A checkout is followed while a conversation that this machine owns has been active in it within
//! a day. It is looked at when a turn begins or ends, and soon after any file in it changes.

mod edges;
mod followed;
mod turns;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use pan_git::Store;
use pan_index::{Row, StoredSnapshot};
use pan_model::api::{Failure, State};
use pan_model::{ConversationId, Key, Record, Session, SnapshotRef};
use pan_vault::Scope;
use parking_lot::{Mutex, RwLock};

use self::edges::Cue;
use self::followed::{Followed, Purpose};
use crate::agenda::Agenda;
use crate::config;
use crate::error::{Error, Result};
use crate::node::{Node, now};
use crate::upkeep::Chore;

/// How long after its last activity a conversation's checkout is followed, in milliseconds.
const ACTIVE: i64 = 24 * 3600 * 1000;
/// Each edit costs a checkpoint for each conversation, so only the most recent of a checkout get them.
const MAX_PER_CHECKOUT: usize = 16;
/// Each watched checkout takes one of the user's 128 inotify instances, which other programs need too.
const MAX_WATCHED: usize = 64;
/// How soon after an edit a snapshot is taken.
const AFTER_EDIT: Duration = Duration::from_secs(2);
/// How often a checkout is read when it cannot be watched, or after a failure.
const POLL: Duration = Duration::from_secs(30);
/// How often a quiet checkout is asked whether it is still worth watching.
const LINGER: Duration = Duration::from_secs(3600);

/// How many prompts a conversation has, and whether the last is being answered. It changes at each end of a turn.
type Stage = (u32, bool);

#[derive(Default)]
pub struct Code {
    agenda: Arc<Agenda<Job>>,
    /// The active conversations, as they were last seen.
    seen: Mutex<HashMap<ConversationId, (Stage, Key)>>,
    /// Each has a lock of its own, so that a slow checkout holds up no other's turn.
    followed: Mutex<HashMap<PathBuf, Arc<Mutex<Option<Followed>>>>>,
    /// The checkouts that have changed since their last snapshot, or whose last one failed.
    unsaved: Arc<Mutex<BTreeSet<PathBuf>>>,
    /// Shared by all that take snapshots.
    pausing: RwLock<()>,
    pub edges: edges::Edges,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Job {
    /// Find a conversation's checkouts again, and snapshot them.
    Conversation(ConversationId),
    Checkout(PathBuf),
}

pub fn work(node: &Arc<Node>) {
    node.finish_restores();
    node.indexer.settle();
    node.report("exclusions", "Exclusions may not all be in force.", node.enforce_exclusions());
    node.report("recent", "Code is not being saved.", node.active())
        .iter()
        .flatten()
        .for_each(|row| node.follow_code(row));
    loop {
        match node.code.agenda.next() {
            Job::Conversation(id) => {
                let roots = node.report("recent", "Code is not being saved.", node.roots_of(id));
                roots
                    .into_iter()
                    .flatten()
                    .for_each(|root| node.code.agenda.now(Job::Checkout(root)));
            }
            Job::Checkout(root) => node.snapshot(&root, None, None),
        }
        node.schedule(Chore::Shrink);
    }
}

impl Node {
    /// The scopes of a checkout's snapshots, which are this machine's own and tell others nothing.
    /// Those taken for excluded conversations alone have `private` ones. After a forget there is
    /// another, so that new work does not cancel it; the last is in use.
    pub fn code_scopes(&self, root: &Path, private: bool) -> Result<Vec<Scope>> {
        let mut name =
            [b"code", &[u8::from(private)][..], root.as_os_str().as_encoded_bytes()].concat();
        let mut scopes = Vec::new();
        loop {
            let scope = Scope(self.vault.identity().digest(&name));
            scopes.push(scope);
            if !self.vault.was_ever_forgotten(scope)? {
                return Ok(scopes);
            }
            name.push(0);
        }
    }

    /// Whether a followed checkout has changes that the vault lacks.
    pub fn has_unsaved_code(&self) -> bool {
        !self.code.unsaved.lock().is_empty()
    }

    /// Empties every project's cache of git objects.
    pub fn drop_code_cache(&self) -> Result<()> {
        // What a followed checkout has read is in a scratch folder there until it is let go.
        let slots = Vec::from_iter(self.code.followed.lock().values().cloned());
        for slot in slots {
            let mut slot = slot.lock();
            if slot.as_ref().map_or(Ok(false), |it| self.vault.was_ever_forgotten(it.scope))? {
                *slot = None;
            }
        }
        self.finish_restores();
        let _no_restore = self.restoring.lock();
        let _paused = self.pause_snapshots();
        for folder in std::fs::read_dir(self.home.join("code")).into_iter().flatten().flatten() {
            Store::open(&folder.path())?.clear()?;
        }
        Ok(())
    }

    /// The cache of a project's git objects.
    pub fn store(&self, project: &str) -> Result<Store> {
        let name =
            data_encoding::HEXLOWER.encode(&self.vault.identity().digest(project.as_bytes()));
        Ok(Store::open(&self.home.join("code").join(name))?)
    }

    /// Has a changed conversation's code saved, if a turn began or ended.
    pub fn follow_code(&self, row: &Row) {
        let seen = ((row.turns, row.in_turn), row.owner.record.key);
        if !self.is_active(row) {
            self.code.seen.lock().remove(&row.id);
        } else if self.code.seen.lock().insert(row.id, seen) != Some(seen) {
            self.code.agenda.now(Job::Conversation(row.id));
        }
    }

    /// Snapshots every active conversation's checkouts, on this thread.
    pub fn save_all_code(&self) -> Result<()> {
        let mut roots = BTreeSet::new();
        for row in self.active()? {
            roots.extend(self.checkouts_now(&row)?);
        }
        roots.iter().for_each(|root| self.snapshot(root, None, None));
        Ok(())
    }

    /// Snapshots one conversation's checkouts on this thread, and gives the scopes that their snapshots are in.
    pub fn save_code(&self, id: ConversationId) -> Result<Vec<Scope>> {
        let roots = self.roots_of(id)?;
        roots.iter().for_each(|root| self.snapshot(root, Some(id), None));
        let mut scopes = Vec::new();
        for (root, private) in roots.iter().flat_map(|root| [(root, false), (root, true)]) {
            scopes.extend(self.code_scopes(root, private)?);
        }
        Ok(scopes)
    }

    /// Stops snapshots being taken for as long as this is held.
    pub fn pause_snapshots(&self) -> impl Sized {
        self.code.pausing.write()
    }

    /// Has a conversation's checkouts read, so that its next checkpoint is quick.
    pub fn warm_code(&self, row: &Row) {
        self.code.agenda.now(Job::Conversation(row.id));
    }

    /// Keeps for good the checkout at `root`, which must still be as `expected`.
    pub fn keep_present(
        &self,
        root: &Path,
        row: &Row,
        expected: &pan_git::Snapshot,
    ) -> Result<SnapshotRef> {
        self.checkouts_now(row)?;
        let kept = self.try_snapshot(root, Some(row.id), Purpose::Keep)?;
        let kept = kept.filter(|(_, state)| state.id() == expected.id());
        Ok(kept.ok_or_else(|| pan_git::Error::Restless(root.into()))?.0)
    }

    /// Puts a snapshot and those that it builds on into a store.
    pub fn unpack(&self, store: &Store, chain: &[StoredSnapshot]) -> Result<()> {
        for stored in chain.iter().rev() {
            let snapshot = state_of(stored)?;
            if !store.has(&snapshot) {
                self.index.read(|view| {
                    Ok::<_, Error>(store.unpack(&snapshot, &mut view.pack(stored)?)?)
                })?;
            }
        }
        Ok(())
    }

    /// Changes the carry list of the project in a folder, and gives it.
    pub fn carry(&self, folder: &Path, add: Vec<String>, remove: &[String]) -> Result<Vec<String>> {
        let no_project = || {
            Failure::new(format!("{} is not in a git checkout.", folder.display()))
                .hint("Run it inside the project.")
        };
        let checkout = self.checkout_at(folder).ok_or_else(no_project)?;
        let project = self.describe_checkout(&checkout, String::new()).project.key;
        let before = config::carry(&self.home, &project)?;
        if let Some(unknown) = remove.iter().find(|pattern| !before.contains(pattern)) {
            return Err(Failure::new(format!("{unknown:?} is not on the list."))
                .hint("`pan vault carry` shows it.")
                .into());
        }
        let mut patterns = before.clone();
        patterns.retain(|pattern| !remove.contains(pattern) && !add.contains(pattern));
        patterns.extend(add);
        if patterns != before {
            config::set_carry(&self.home, &project, &patterns)?;
            self.save_all_code()?;
        }
        Ok(patterns)
    }

    fn is_active(&self, row: &Row) -> bool {
        row.owner.machine == self.vault.machine()
            && (row.updated_at >= now() - ACTIVE || self.presence.now(row).state >= State::Running)
    }

    /// This machine's conversations whose checkouts are followed.
    pub fn active(&self) -> Result<Vec<Row>> {
        let mut rows = self.index.read(|view| view.updated_since(now() - ACTIVE))?;
        for id in self.presence.running() {
            if rows.iter().all(|row| row.id != id) {
                rows.extend(self.index.read(|view| view.conversation(id))?);
            }
        }
        rows.retain(|row| self.is_active(row));
        Ok(rows)
    }

    fn roots_of(&self, id: ConversationId) -> Result<Vec<PathBuf>> {
        let row = self.index.read(|view| view.conversation(id))?.filter(|row| self.is_active(row));
        row.map_or(Ok(Vec::new()), |row| self.checkouts_now(&row))
    }

    /// The roots of a conversation's checkouts, with its session recorded again if a turn has made or changed any.
    fn checkouts_now(&self, row: &Row) -> Result<Vec<PathBuf>> {
        let known = &row.owner.record;
        let Some(cwd) = known.cwd.as_ref().map(Path::new).filter(|cwd| cwd.is_dir()) else {
            return Ok(Vec::new());
        };
        let place = self.place(cwd);
        let roots = place.checkouts.iter().map(|checkout| checkout.root.clone().into()).collect();
        if (&place.project, &place.checkouts) != (&known.project, &known.checkouts) {
            let session = Session {
                project: place.project,
                checkouts: place.checkouts,
                revision: known.revision.saturating_add(1),
                ..known.clone()
            };
            let rules = self.sharing.rules();
            self.judge_session(&rules, row.scope, &session)?;
            self.record(row.scope, &[Record::Session(session.into())], &[])?;
            self.indexer.settle_scope(row.scope);
        }
        Ok(roots)
    }

    /// A failure has its warning and is tried again later; the last snapshot is still good meanwhile.
    fn snapshot(&self, root: &Path, wanted: Option<ConversationId>, cue: Option<Cue<'_>>) {
        let purpose = cue.map_or(Purpose::Follow, Purpose::Edge);
        let was_unsaved = self.code.unsaved.lock().contains(root);
        let what_fails = format!("The code in {} is not being saved.", root.display());
        if self
            .report(&root.to_string_lossy(), &what_fails, self.try_snapshot(root, wanted, purpose))
            .is_none()
        {
            self.code.unsaved.lock().insert(root.into());
            self.code.agenda.within(POLL, Job::Checkout(root.into()));
        } else if was_unsaved {
            // An edit made meanwhile has its own snapshot due.
            self.code.unsaved.lock().remove(root);
            self.schedule(Chore::Status);
        }
        self.report("moves", "A worktree's branch is not being followed.", self.notice_move(root));
    }

    fn try_snapshot(
        &self,
        root: &Path,
        wanted: Option<ConversationId>,
        purpose: Purpose<'_>,
    ) -> Result<Option<(SnapshotRef, pan_git::Snapshot)>> {
        self.finish_restores();
        let slot = {
            let mut all = self.code.followed.lock();
            all.retain(|_, slot| Arc::strong_count(slot) > 1 || slot.lock().is_some());
            all.entry(root.into()).or_default().clone()
        };
        let mut slot = slot.lock();
        let _unpaused = self.code.pausing.read();
        let mut rows = self.active()?;
        if let Some(id) = wanted.filter(|&id| rows.iter().all(|row| row.id != id)) {
            rows.extend(self.index.read(|view| view.conversation(id))?);
        }
        let roots = rows.iter().flat_map(|row| &row.owner.record.checkouts);
        let is_recent = is_among_first(roots.map(|checkout| Path::new(&checkout.root)), root);
        rows.retain(|row| row.works_in(root));
        rows.sort_by_key(|row| Some(row.id) != wanted);
        rows.truncate(MAX_PER_CHECKOUT);
        let mut private = true;
        for row in &rows {
            private &= self.vault.is_withheld(row.scope)?;
        }
        let scope = self.code_scopes(root, private)?.pop().expect("one is always in use");
        let known =
            slot.take().filter(|known| (known.scope, known.is_recent) == (scope, is_recent));
        let Some(checkout) =
            self.checkout_at(root).filter(|checkout| checkout.root == root && !rows.is_empty())
        else {
            return Ok(None);
        };
        let described = self.describe_checkout(&checkout, String::new());
        let project = &described.project.key;
        let (agenda, job) = (self.code.agenda.clone(), Job::Checkout(root.into()));
        let (unsaved, changed) = (self.code.unsaved.clone(), root.to_path_buf());
        let on_change = move || {
            unsaved.lock().insert(changed.clone());
            agenda.within(AFTER_EDIT, job.clone());
        };
        let on_change = is_recent.then_some(on_change);
        let followed =
            known.map_or_else(|| Followed::new(self, scope, &checkout, project, on_change), Ok)?;
        let followed = slot.insert(followed);

        // A mistake in the file must not stop the code from being saved.
        let carry = self.report(
            "carry",
            "No ignored files are being carried.",
            config::carry(&self.home, project),
        );
        let taken =
            followed.snapshot(self, &described, &rows, &carry.unwrap_or_default(), purpose)?;
        let warning = format!(
            "{} cannot be watched, so it is read twice a minute. Raise the system's limit on watches.",
            root.display()
        );
        self.warn(
            &format!("watch {}", root.display()),
            (is_recent && !followed.is_watched()).then_some(warning),
        );
        self.code
            .agenda
            .within(if followed.is_watched() { LINGER } else { POLL }, Job::Checkout(root.into()));
        Ok(Some(taken))
    }
}

/// Whether fewer than [`MAX_WATCHED`] other checkouts come before `root`.
fn is_among_first<'a>(roots: impl Iterator<Item = &'a Path>, root: &Path) -> bool {
    BTreeSet::from_iter(roots.take_while(|&other| other != root)).len() < MAX_WATCHED
}

/// What a stored snapshot says of its checkout.
pub fn state_of(stored: &StoredSnapshot) -> Result<pan_git::Snapshot> {
    decode(&stored.record)
}

fn decode(record: &pan_model::Snapshot) -> Result<pan_git::Snapshot> {
    let unreadable = |_| {
        Failure::new("A snapshot of the code comes from a newer pan.")
            .hint("Upgrade pan on this machine.")
    };
    Ok(ciborium::from_reader(&record.state[..]).map_err(unreadable)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_most_recent_checkouts_are_watched_however_many_conversations_each_has() {
        let roots = Vec::from_iter((0..200).map(|count| PathBuf::from((count / 2).to_string())));
        let is_watched = |root| is_among_first(roots.iter().map(PathBuf::as_path), Path::new(root));
        assert_eq!(["0", "63", "64", "99"].map(is_watched), [true, true, false, false]);
    }
}
