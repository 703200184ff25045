//! Bringing one repository's code: what the vault has of it, and the step that puts it here.

use std::path::{Path, PathBuf};

use pan_git::{Action, Applied, Checkout, Outcome, Snapshot, Store};
use pan_index::Code;
use pan_model::Checkpoint;
use pan_model::api::CodeOutcome;
use pan_vault::Scope;

use super::Subject;
use crate::code::state_of;
use crate::config;
use crate::error::{Error, Result};
use crate::node::Node;

/// One of a conversation's repositories, as the vault has it.
pub struct Repository<'a> {
    node: &'a Node,
    subject: &'a Subject,
    pub theirs: &'a pan_model::Checkout,
    pub code: Code,
    pub snapshot: Option<Snapshot>,
}

/// What happens to one repository here.
pub enum Step {
    /// No code moves.
    Stay {
        root: PathBuf,
    },
    Restore {
        plan: Box<pan_git::Plan>,
        root: PathBuf,
    },
    Clone {
        store: Store,
        url: Option<String>,
        snapshot: Option<Box<Snapshot>>,
        into: PathBuf,
    },
}

impl<'a> Repository<'a> {
    pub fn new(
        node: &'a Node,
        subject: &'a Subject,
        theirs: &'a pan_model::Checkout,
    ) -> Result<Self> {
        let code = node.index.read(|view| {
            let (scope, owner) = (subject.row.scope, subject.from.record.key);
            let mut code = view.code(scope, &subject.history, owner, &theirs.folder)?;
            if let Some(mark) = subject.marks.iter().rfind(|mark| mark.folder == theirs.folder) {
                let chain = view.snapshot_chain(Scope(mark.snapshot.code), mark.snapshot.key)?;
                code.chain = chain.unwrap_or(code.chain);
            }
            Ok::<_, Error>(code)
        })?;
        Ok(Self {
            node,
            subject,
            theirs,
            snapshot: code.chain.first().map(state_of).transpose()?,
            code,
        })
    }

    /// Plans for the best of some checkouts, or with `only` for the first and none of its worktrees.
    pub fn restore(
        &self,
        snapshot: &Snapshot,
        checkouts: &[Checkout],
        only: bool,
        mut wishes: pan_git::Options,
    ) -> Result<Step> {
        let Self { node, subject, .. } = *self;
        let mut earlier = Vec::new();
        node.index.read(|view| {
            let states = |checkpoints: &[Checkpoint]| {
                let mut states = Vec::new();
                for checkpoint in checkpoints {
                    let stored = view.snapshot(Scope(checkpoint.code), checkpoint.snapshot)?;
                    states.extend(stored.and_then(|stored| state_of(&stored).ok()));
                }
                Ok::<_, Error>(states)
            };
            earlier = states(&self.code.lineage)?;
            // A state that a fork is working on here is not the conversation's to replace.
            for fork in node
                .active()?
                .iter()
                .filter(|row| row.parent == Some(subject.row.id) && row.scope != subject.row.scope)
            {
                let theirs: Vec<_> =
                    states(&view.checkpoints(fork.scope)?)?.iter().map(Snapshot::id).collect();
                earlier.retain(|state| !theirs.contains(&state.id()));
            }
            for id in node.presence.running() {
                let checkouts =
                    view.conversation(id)?.into_iter().flat_map(|row| row.owner.record.checkouts);
                wishes.busy.extend(checkouts.map(|checkout| checkout.root.into()));
            }
            Ok::<_, Error>(())
        })?;
        wishes.is_foreign =
            snapshot.head.branch.as_deref().and_then(crate::worktrees::pull_of).is_some();
        wishes.carry = config::carry(&node.home, &self.theirs.project.key)?;
        let plan = |store: &Store| {
            let among = if only {
                None
            } else {
                pan_git::plan_among(store, checkouts, snapshot, &earlier, &wishes)?
            };
            among.map_or_else(
                || pan_git::plan(store, &checkouts[0], snapshot, &earlier, &wishes),
                Ok,
            )
        };
        let store = self.unpacked()?;
        let planned = match plan(&store) {
            // The store is only a cache.
            Err(pan_git::Error::MissingObject(_)) => {
                store.clear()?;
                plan(&self.unpacked()?)
            }
            planned => planned,
        };
        let mut planned = planned?;
        // What will happen can be told only once the commits that the snapshot builds on are here.
        if matches!(planned.action, Action::NeedsBase(_)) {
            pan_git::fetch_base(&planned.checkout, snapshot)?;
            planned = plan(&store)?;
        }
        Ok(Step::Restore {
            root: planned.destination(&node.home.worktrees())?,
            plan: planned.into(),
        })
    }

    /// Plans a clone, unless there is nothing to clone from.
    pub fn clone_into(&self, snapshot: Option<&Snapshot>, into: PathBuf) -> Result<Option<Step>> {
        let (url, snapshot) = (self.theirs.project.url.clone(), snapshot.cloned().map(Box::new));
        let can_clone = url.is_some() || snapshot.is_some();
        can_clone
            .then(|| Ok(Step::Clone { store: self.unpacked()?, url, snapshot, into }))
            .transpose()
    }

    /// The project's store, with the snapshot and those that it builds on unpacked.
    fn unpacked(&self) -> Result<Store> {
        let store = self.node.store(&self.theirs.project.key)?;
        self.node.unpack(&store, &self.code.chain)?;
        Ok(store)
    }
}

impl Step {
    /// The root that will hold the code.
    pub fn root(&self) -> &Path {
        let (Self::Stay { root } | Self::Restore { root, .. } | Self::Clone { into: root, .. }) =
            self;
        root
    }

    pub fn outcome(&self) -> CodeOutcome {
        match self {
            Self::Restore { plan, .. } => match plan.action {
                Action::Unchanged => CodeOutcome::Unchanged,
                Action::InPlace(_) | Action::NeedsBase(_) => CodeOutcome::InPlace,
                Action::Worktree { .. } => CodeOutcome::Worktree,
            },
            Self::Clone { snapshot: Some(_), .. } => CodeOutcome::InPlace,
            Self::Clone { .. } | Self::Stay { .. } => CodeOutcome::None,
        }
    }

    pub fn summary(&self) -> String {
        match self {
            Self::Stay { .. } => "The code here is left as it is.".into(),
            Self::Restore { plan, .. } if plan.replaces_work() => {
                format!(
                    "{} Its uncommitted work is an earlier state of this code, and gives way to the newer.",
                    plan.action
                )
            }
            Self::Restore { plan, .. } if self.outcome() == CodeOutcome::Worktree => {
                format!(
                    "{} The checkout, {}, stays as it is.",
                    plan.action,
                    plan.checkout.root.display()
                )
            }
            Self::Restore { plan, .. } => plan.action.to_string(),
            Self::Clone { snapshot: Some(_), .. } => {
                "Clones the project and applies the snapshot.".into()
            }
            Self::Clone { .. } => "Clones the project as its remote has it.".into(),
        }
    }

    /// What to know beforehand.
    pub fn notes(&self) -> Vec<String> {
        let (collisions, config) = match self {
            Self::Restore { plan, .. } => (&plan.case_collisions[..], plan.missing_config()),
            Self::Clone { snapshot: Some(snapshot), .. } => {
                (&[][..], pan_git::missing_config(snapshot))
            }
            Self::Clone { .. } | Self::Stay { .. } => return Vec::new(),
        };
        let collisions = collisions
            .iter()
            .filter_map(|paths| listed("A disk that ignores case takes these for one file", paths));
        let config = listed(
            "These ignored files were there, and the agent will not have them here",
            &config,
        );
        collisions
            .chain(config.map(|note| {
                note + " `pan vault carry` on the other machine brings such files along."
            }))
            .collect()
    }

    /// Takes the step, and gives the root that holds the code, what happened and what to tell the user.
    pub fn take(self, node: &Node) -> Result<(PathBuf, CodeOutcome, Vec<String>)> {
        let (planned, journal) = (self.outcome(), node.home.join("journal"));
        let Applied { root, outcome, spared, carried, .. } = match self {
            Self::Stay { root } => return Ok((root, planned, Vec::new())),
            Self::Restore { plan, .. } => pan_git::apply(*plan, &node.home.worktrees(), &journal)?,
            Self::Clone { store, url, snapshot, into } => {
                pan_git::clone(&store, url.as_deref(), snapshot.as_deref(), &into, &journal)?
            }
        };
        let outcome = match outcome {
            _ if planned == CodeOutcome::None => planned,
            Outcome::Unchanged => CodeOutcome::Unchanged,
            Outcome::InPlace => CodeOutcome::InPlace,
            Outcome::Worktree => CodeOutcome::Worktree,
        };
        let notes = [
            listed(SPARED, &spared),
            listed("These ignored files came along", &carried.written),
            listed(
                "These carried files differ here, and were left as they are",
                &carried.different,
            ),
            listed(
                "These carried files were not written, because git does not ignore them here",
                &carried.not_ignored,
            ),
        ];
        Ok((root, outcome, notes.into_iter().flatten().collect()))
    }
}

impl Node {
    /// Finishes the restores of code that the last run left half done. Call it before reading a checkout.
    pub fn finish_restores(&self) {
        self.recovered.call_once(|| self.recover());
    }

    fn recover(&self) {
        let recovered = pan_git::recover(&self.home.join("journal")).map_err(Error::from);
        for restore in self
            .report("journal", "A restore that was cut short is not finished.", recovered)
            .into_iter()
            .flatten()
        {
            let what = format!("The restore into {} was cut short.", restore.root.display());
            let about = format!("journal {}", restore.root.display());
            if let Some(spared) = self.report(&about, &what, restore.result.map_err(Error::from)) {
                self.warn(
                    &about,
                    listed(SPARED, &spared)
                        .map(|note| format!("{what} It is finished now. {note}")),
                );
            }
        }
    }
}

const SPARED: &str = "These files were edited meanwhile, and were left as they are";

fn listed(what: &str, paths: &[String]) -> Option<String> {
    (!paths.is_empty()).then(|| format!("{what}: {}.", paths.join(", ")))
}
