//! Where one of a conversation's repositories is read from on this machine.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use pan_git::{Differ, Snapshot, Store};
use pan_index::Row;
use pan_model::api::Failure;
use pan_model::{Checkout, SnapshotRef};
use pan_vault::Scope;
use parking_lot::Mutex;

use crate::code::state_of;
use crate::error::{Error, Result};
use crate::node::Node;

/// Looking for a checkout may search the disk, and a page asks about many turns at once.
const FRESH: Duration = Duration::from_secs(3);

/// This machine's checkout of each project that was lately looked for.
#[derive(Default)]
pub struct Sources(Mutex<HashMap<String, (Instant, Option<PathBuf>)>>);

impl Sources {
    /// Has the next diff look again.
    pub fn forget(&self) {
        self.0.lock().clear();
    }
}

pub struct Source<'a> {
    node: &'a Node,
    row: &'a Row,
    checkout: Checkout,
    pub store: Store,
    /// A checkout of the project here.
    root: Option<PathBuf>,
    /// That checkout is the very one that the conversation works in.
    pub is_own: bool,
}

impl<'a> Source<'a> {
    pub fn new(node: &'a Node, row: &'a Row, folder: &str) -> Result<Self> {
        let sessions = node.index.read(|view| view.sessions(row.scope))?;
        let mut sessions = [&row.owner].into_iter().chain(sessions.iter().rev());
        let found = sessions.find_map(|session| {
            Some((session, session.record.checkouts.iter().find(|it| it.folder == folder)?))
        });
        let (session, checkout) = found.ok_or_else(super::no_repository)?;
        let root = PathBuf::from(&checkout.root);
        let is_own = session.machine == node.vault.machine()
            && node.checkout_at(&root).is_some_and(|found| found.root == root);
        let project = &checkout.project.key;
        let root = if is_own {
            Some(root)
        } else {
            let mut known = node.sources.0.lock();
            known.retain(|_, (at, root)| at.elapsed() < FRESH && root.iter().all(|it| it.is_dir()));
            if !known.contains_key(project) {
                let all = node.checkouts_of(row.scope, &session.record, checkout, None)?;
                let root = all.into_iter().next().map(|found| found.root);
                known.insert(project.clone(), (Instant::now(), root));
            }
            known[project].1.clone()
        };
        Ok(Self {
            node,
            row,
            checkout: checkout.clone(),
            store: node.store(project)?,
            root,
            is_own,
        })
    }

    /// A snapshot, with all that it carries unpacked.
    pub fn unpacked(&self, SnapshotRef { code, key }: SnapshotRef) -> Result<Snapshot> {
        let chain = self.node.index.read(|view| view.snapshot_chain(Scope(code), key))?;
        let absent = || {
            Failure::new("That checkpoint has not reached this machine.")
                .hint("Bring the machine that took it online, unless it keeps the project back.")
        };
        let chain = chain.ok_or_else(absent)?;
        self.node.unpack(&self.store, &chain)?;
        state_of(chain.first().ok_or_else(absent)?)
    }

    /// The files as they are now or, if they are on another machine, as they were last saved.
    pub fn latest(&self) -> Result<Snapshot> {
        if self.is_own {
            return Ok(self.differ(None)?.present()?);
        }
        let Self { node, row, checkout, .. } = self;
        let code = node.index.read(|view| {
            view.code(row.scope, &view.history(row)?, row.owner.record.key, &checkout.folder)
        })?;
        node.unpack(&self.store, &code.chain)?;
        let none = || Failure::new("This machine has no snapshot of the conversation's code.");
        state_of(code.chain.first().ok_or_else(none)?)
    }

    /// Make it after unpacking. `named` is any of the repository's objects.
    pub fn differ(&self, named: Option<pan_git::Oid>) -> Result<Differ> {
        Ok(match &self.root {
            Some(root) => Differ::new(&self.store, root)?,
            None => Differ::without_checkout(&self.store, named)?,
        })
    }

    /// Says what this machine lacks of the history that `snapshot` builds on.
    pub fn lack(&self, snapshot: Option<&Snapshot>) -> Failure {
        let base = snapshot.and_then(|snapshot| snapshot.bases.first());
        let commit = base.map_or("a commit".into(), |base| format!("commit {}", base.short()));
        let project = &self.checkout.project.name;
        match &self.root {
            Some(root) => Failure::new(format!("This machine lacks {commit}, which the code builds on."))
                .hint(format!("Run `git fetch` in {}.", root.display())),
            None => Failure::new(format!(
                "This machine has no checkout of {project}, and so lacks {commit}, which the code builds on."
            ))
            .hint("Clone the project here to see the rest."),
        }
    }

    /// Explains a missing object by the missing commit.
    pub fn explain(&self, error: pan_git::Error, snapshot: &Snapshot) -> Error {
        match error {
            pan_git::Error::MissingObject(_) => self.lack(Some(snapshot)).into(),
            error => error.into(),
        }
    }
}
