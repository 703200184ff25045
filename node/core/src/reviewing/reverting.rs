//! Putting the files back as they were before a turn, and undoing that.
//!
//! The present state is in the vault, on disk and named by a mark, before the first file changes.
//! What the agent is told follows from the marks, so no crash leaves it out.

use std::path::{Path, PathBuf};

use pan_git::Revert;
use pan_index::Row;
use pan_model::api::{Deed, Failure, Holder, Reverted};
use pan_model::{Edge, ItemId, TurnMark};

use super::diffs::some;
use super::source::Source;
use super::turns::{Marked, numbered};
use super::{counted, unnamed, within};
use crate::error::{Error, Result};
use crate::node::{Node, now};
use crate::sharing::Audience;

/// One repository's part.
struct Part<'a> {
    root: PathBuf,
    plan: Revert,
    /// The checkpoint before the turn, or for an undo the mark of the revert.
    target: &'a TurnMark,
}

impl Node {
    /// Reverts to before a turn or undoes that; with `dry_run`, says what it would do.
    pub fn revert(
        &self,
        row: &Row,
        number: u32,
        undo: bool,
        dry_run: bool,
        audience: Audience,
    ) -> Result<Reverted> {
        self.finish_restores();
        let checkouts = self.own_checkouts(row)?;
        if dry_run {
            return self.revert_in(row, checkouts, (number, undo), true, audience);
        }
        let _one_at_a_time = self.restoring.lock();
        let roots = checkouts.iter().map(|(_, root)| root.clone()).collect();
        self.code.edges.holding_turns(roots, || {
            self.revert_in(row, checkouts, (number, undo), false, audience)
        })
    }

    fn revert_in(
        &self,
        row: &Row,
        checkouts: Vec<(String, PathBuf)>,
        (number, undo): (u32, bool),
        dry_run: bool,
        audience: Audience,
    ) -> Result<Reverted> {
        let turns = self.marked_turns(row)?;
        let turn = numbered(&turns, number)?;
        checkouts.iter().try_for_each(|(_, root)| self.refuse_busy(root, audience))?;

        let (mut parts, mut reverted) = (Vec::new(), Reverted::default());
        for (folder, root) in checkouts {
            let marks = turn.repositories.get(&folder);
            let Some((marks, before)) = marks.and_then(|it| Some((it, it.before.as_ref()?))) else {
                reverted
                    .notes
                    .push(format!("{folder} has no checkpoint of this turn, and stays as it is."));
                continue;
            };
            let Some(target) = (if undo { marks.reverts.last() } else { Some(before) }) else {
                continue;
            };
            let source = Source::new(self, row, &folder)?;
            let snapshot = source.unpacked(target.snapshot)?;
            let undoing = undo.then(|| source.unpacked(before.snapshot)).transpose()?;
            let plan = Revert::plan(&source.store, &root, &snapshot, undoing.as_ref())
                .map_err(|error| source.explain(error, &snapshot))?;
            reverted.files.extend(plan.paths().iter().map(|path| within(&folder, path)));
            reverted.spared.extend(plan.spared.iter().map(|path| within(&folder, path)));
            if !undo && !plan.paths().is_empty() {
                reverted.warnings.extend(self.other_editors(row, &root, before.at, audience)?);
                reverted.warnings.extend(unnamed(&[&snapshot]));
                if plan.present.head != snapshot.head {
                    reverted.notes.push(MOVED.into());
                }
            }
            parts.push(Part { root, plan, target });
        }
        if parts.is_empty() {
            return Err(match undo {
                true => Failure::new(format!("No revert to before turn {number} is left to undo.")),
                false => Failure::new(turn.describe().notes.join(" ")),
            }
            .into());
        }
        if matches!(self.presence.holder(row.id), Some(Holder::Outside | Holder::Terminal)) {
            reverted
                .notes
                .push("The agent is open in a terminal, where pan cannot tell it of this.".into());
        }
        if dry_run {
            return Ok(reverted);
        }

        let through = turns.last().unwrap_or(turn).span.prompt;
        for part in parts {
            let folder = part.target.folder.clone();
            let spared = self.apply_part(row, part, undo, through)?;
            reverted.spared.extend(spared.iter().map(|path| within(&folder, path)));
        }
        reverted.files.retain(|path| !reverted.spared.contains(path));
        if !reverted.files.is_empty() {
            self.log_deed(row, Deed::Revert, sentence(&reverted, number, undo))?;
        }
        Ok(reverted)
    }

    /// What the agent must be told of the reverts since its last prompt, and of undoing earlier ones.
    pub fn reverts_to_tell(&self, row: &Row) -> Result<Vec<String>> {
        let marks = self.index.read(|view| view.turn_marks(row.scope))?;
        if !marks.iter().any(|mark| mark.edge == Edge::Revert) {
            return Ok(Vec::new());
        }
        let turns = self.index.read(|view| view.turns(row))?;
        let is_recent = |mark: &&TurnMark| turns.last().is_some_and(|it| it.prompt == mark.through);
        let mut told = Vec::new();
        for (at, turn) in turns.iter().enumerate() {
            let own = marks.iter().filter(|mark| mark.prompt == turn.prompt).filter(is_recent);
            let count = |edge| own.clone().filter(|mark| mark.edge == edge).count();
            let which = format!(
                "turn {}, the first of your last {}.",
                turn.number,
                counted(turns.len() - at, "turn")
            );
            told.extend(match count(Edge::Revert).cmp(&count(Edge::Undo)) {
                std::cmp::Ordering::Greater => Some(format!(
                    "The user reverted the files to how they were before {which} What that turn and later ones changed is gone from the files, though commits remain. Read a file again before you rely on it."
                )),
                std::cmp::Ordering::Less => Some(format!(
                    "The user undid their revert of {which} The changes are back in the files. Read a file again before you rely on it."
                )),
                std::cmp::Ordering::Equal => None,
            });
        }
        Ok(told)
    }

    /// Gives the files that it spared.
    fn apply_part(
        &self,
        row: &Row,
        part: Part<'_>,
        undo: bool,
        through: ItemId,
    ) -> Result<Vec<String>> {
        let Part { root, plan, target } = part;
        let (is_whole, has_work) = (plan.spared.is_empty(), !plan.paths().is_empty());
        let mark = |edge, snapshot| {
            let mark = TurnMark::new(edge, target.prompt, &target.folder, snapshot, now());
            self.mark_turn(row, TurnMark { through, ..mark })?;
            Ok::<_, Error>(self.vault.flush().map(drop)?)
        };
        let mut spared = Vec::new();
        if has_work {
            let saved = self.keep_present(&root, row, &plan.present)?;
            if !undo {
                mark(Edge::Revert, saved)?;
            }
            let (present, paused) = (plan.present.clone(), self.pause_snapshots());
            let applied = plan.apply(&self.home.join("journal"));
            drop(paused);
            // A revert that failed before it changed anything must not read as done.
            if applied.is_err() && !undo && self.keep_present(&root, row, &present).is_ok() {
                mark(Edge::Undo, saved)?;
            }
            spared = applied?;
            self.save_code(row.id)?;
        }
        // An undo that left something out can be tried again.
        if undo && is_whole && spared.is_empty() {
            mark(Edge::Undo, target.snapshot)?;
        }
        Ok(spared)
    }

    /// Fails if a turn is running in a checkout.
    pub fn refuse_busy(&self, root: &Path, audience: Audience) -> Result<()> {
        self.look_at_sessions()?;
        for id in self.presence.running() {
            let row = self.index.read(|view| view.conversation(id))?;
            // A question or a plan may wait after its turn has ended.
            let is_at_work = |row: &Row| {
                row.in_turn || self.presence.now(row).state != pan_model::api::State::Input
            };
            if let Some(row) = row.filter(|row| row.works_in(root) && is_at_work(row)) {
                let title = self.title_for(&row, audience)?;
                let whose = title.as_deref().unwrap_or("another conversation");
                let message = format!("A turn of {whose} is running in this checkout.");
                return Err(Failure::new(message).hint("Wait for it to end, or stop it.").into());
            }
        }
        Ok(())
    }

    /// A warning for each other conversation here that has, or may have, edited a checkout since a time.
    fn other_editors(
        &self,
        row: &Row,
        root: &Path,
        since: i64,
        audience: Audience,
    ) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        for other in self.index.read(|view| view.updated_since(since))? {
            if other.id == row.id
                || other.owner.machine != row.owner.machine
                || !other.works_in(root)
            {
                continue;
            }
            let turns = self.marked_turns(&other)?;
            // A fork's turns up to where it began are not its own.
            let shared = self.index.read(|view| view.turns(row))?;
            let is_own = |turn: &&Marked| shared.iter().all(|span| span.prompt != turn.span.prompt);
            let later = turns
                .iter()
                .filter(is_own)
                .filter(|turn| turn.span.at >= since && !turn.is_reverted);
            let verb = match later.filter(|turn| turn.part_of.is_none()).map(has_edited).max() {
                Some(Edited::Surely) => "has",
                Some(Edited::Perhaps) => "may have",
                Some(Edited::No) | None => continue,
            };
            let title = self.title_for(&other, audience)?;
            let who = title.as_deref().unwrap_or("Another conversation");
            warnings.push(format!(
                "{who} {verb} edited this checkout since. Its edits are reverted too."
            ));
        }
        Ok(warnings)
    }
}

const MOVED: &str = "There are commits or another branch since. They stay, and the difference shows as uncommitted changes.";

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Edited {
    No,
    Perhaps,
    Surely,
}

fn has_edited(turn: &Marked) -> Edited {
    match turn.pairs().map(|(_, before, after)| before.snapshot != after.snapshot).max() {
        Some(true) => Edited::Surely,
        Some(false) => Edited::No,
        None => Edited::Perhaps,
    }
}

fn sentence(Reverted { files, spared, .. }: &Reverted, number: u32, undo: bool) -> String {
    let count = counted(files.len(), "file");
    let done = match undo {
        true => format!("Undid the revert of turn {number} in {count}: {}.", some(files)),
        false => format!("Reverted {count} to before turn {number}: {}.", some(files)),
    };
    match spared.is_empty() {
        true => done,
        false => format!(
            "{done} These were edited meanwhile, and were left as they are: {}.",
            some(spared)
        ),
    }
}
