//! The files that differ in a turn, in all turns, on the branch or between two refs, and their lines.

use std::collections::BTreeSet;

use pan_git::{Blob, Body, Differ, Differences, FileDiff, Mode, Oid, RefKind, Side, Snapshot};
use pan_index::Row;
use pan_model::TurnMark;
use pan_model::api::{
    ChangedFile, Checkpointed, Comparison, Diff, Failure, FileSide, GitRef, Hunk, Opaque, Patch,
};

use super::source::Source;
use super::turns::{Marked, numbered};
use super::{no_repository, pick, unnamed, within};
use crate::error::Result;
use crate::node::Node;

/// The most files that a diff lists.
const MAX_FILES: usize = 3000;
/// The most lines that a file's patch has.
const MAX_LINES: usize = 20_000;

impl Node {
    pub fn diff(&self, row: &Row, comparison: Comparison) -> Result<Diff> {
        let mut diff = Diff::default();
        match comparison {
            Comparison::Turn { turn } => {
                let turns = self.marked_turns(row)?;
                let turn = numbered(&turns, turn)?;
                let described = turn.describe();
                if described.checkpoint != Checkpointed::Both {
                    return Err(Failure::new(described.notes.join(" ")).into());
                }
                diff.notes = described.notes;
                self.add_turns(&mut diff, row, &[turn])?;
            }
            Comparison::All => {
                let turns = self.marked_turns(row)?;
                diff.notes = caveats(&turns);
                let standing: Vec<_> = turns.iter().filter(|turn| !turn.is_reverted).collect();
                self.add_turns(&mut diff, row, &standing)?;
            }
            Comparison::Branch | Comparison::Uncommitted => {
                if row.owner.record.checkouts.is_empty() {
                    return Err(no_repository().into());
                }
                for checkout in &row.owner.record.checkouts {
                    self.add_latest(
                        &mut diff,
                        row,
                        &checkout.folder,
                        comparison == Comparison::Branch,
                    )?;
                }
            }
            Comparison::Range { range, folder } => {
                let (folder, source) = self.only_source(row, folder.as_deref())?;
                let differ = source.differ(None)?;
                let (old, new) = ends(&differ, range.trim())?;
                let found = differ.differences(&Side::at(Some(old)), &Side::at(Some(new)))?;
                if !source.is_own {
                    diff.notes.push("These refs are those of this machine's checkout.".into());
                }
                add(&mut diff, &folder, &source, (&differ, found), None);
            }
        }
        Ok(diff)
    }

    /// One file's lines, with `context` unchanged ones around each change.
    pub fn patch(&self, row: &Row, file: ChangedFile, context: u32) -> Result<Patch> {
        let blob = |side: FileSide| {
            let mode =
                Mode::from_octal(&side.mode).ok_or(pan_git::Error::Malformed("a file's mode"))?;
            Ok::<_, pan_git::Error>(Blob { id: side.blob.try_into()?, mode, is_raw: side.raw })
        };
        let (old, new) = (file.old.map(blob).transpose()?, file.new.map(blob).transpose()?);
        let source = Source::new(self, row, &file.folder)?;
        let hunks = match source
            .differ(old.or(new).map(|blob| blob.id))?
            .hunks(&file.path, old, new, context)
        {
            Err(Body::Missing) => return Err(source.lack(None).into()),
            hunks => hunks.unwrap_or_default(),
        };
        let (mut patch, mut room) = (Patch::default(), MAX_LINES);
        for pan_git::Hunk { old, new, lines } in hunks {
            patch.capped += lines.len().saturating_sub(room) as u32;
            let lines: Vec<_> = lines
                .into_iter()
                .take(room)
                .map(|line| format!("{}{}", line.sign, line.text))
                .collect();
            room -= lines.len();
            patch.hunks.extend((!lines.is_empty()).then_some(Hunk { old, new, lines }));
        }
        Ok(patch)
    }

    pub fn refs(&self, row: &Row, folder: Option<&str>) -> Result<Vec<GitRef>> {
        let describe = |pan_git::Named { name, kind, subject }| {
            let kind = match kind {
                RefKind::Branch => "branch",
                RefKind::Tag => "tag",
                RefKind::Commit => "commit",
            };
            GitRef { name, kind: kind.into(), subject }
        };
        let (_, source) = self.only_source(row, folder)?;
        Ok(source.differ(None)?.suggestions()?.into_iter().map(describe).collect())
    }

    fn only_source<'a>(
        &'a self,
        row: &'a Row,
        folder: Option<&str>,
    ) -> Result<(String, Source<'a>)> {
        let folders = row.owner.record.checkouts.iter().map(|it| (it.folder.clone(), &it.folder));
        let folder = pick(folders.collect(), folder)?;
        Ok((folder.clone(), Source::new(self, row, folder)?))
    }

    /// Adds each file that the turns changed, from before the first that did to after the last.
    fn add_turns(&self, diff: &mut Diff, row: &Row, turns: &[&Marked]) -> Result<()> {
        let pairs = || {
            turns
                .iter()
                .flat_map(|turn| turn.pairs())
                .filter(|(_, old, new)| old.snapshot != new.snapshot)
        };
        for folder in pairs().map(|pair| pair.0).collect::<BTreeSet<_>>() {
            let source = Source::new(self, row, folder)?;
            let unpacked = |(_, old, new): (_, &TurnMark, &TurnMark)| {
                Ok((source.unpacked(old.snapshot)?, source.unpacked(new.snapshot)?))
            };
            let own = pairs().filter(|pair| pair.0 == folder);
            let snapshots = own.map(unpacked).collect::<Result<Vec<_>>>()?;
            let Some((_, last)) = snapshots.last() else { continue };
            let differ = source.differ(last.head.commit.or(last.changes))?;
            let (mut all, mut touched, mut unknown) = (Differences::new(), Vec::new(), Vec::new());
            for (before, after) in &snapshots {
                let (old, new) = (Side::of(before), Side::of(after));
                let found =
                    differ.differences(&old, &new).map_err(|it| source.explain(it, after))?;
                for (path, (old, new)) in found {
                    let sides = all.entry(path.clone()).or_insert((old, old));
                    if content(sides.1) != content(old) {
                        touched.push(within(folder, &path.to_string()));
                    }
                    sides.1 = new;
                }
                unknown
                    .extend([old, new].iter().flat_map(Side::unknown).map(|it| within(folder, it)));
            }
            all.retain(|_, (old, new)| content(*old) != content(*new));
            diff.notes.extend(listing(
                "These were also edited between turns, and show those edits too",
                touched,
            ));
            diff.notes.extend(listing(UNKNOWN, unknown));
            let every: Vec<_> = snapshots.iter().flat_map(|(old, new)| [old, new]).collect();
            diff.notes.extend(unnamed(&every));
            add(diff, folder, &source, (&differ, all), Some(last));
        }
        Ok(())
    }

    /// Adds what differs between the latest files and their commit, or the default branch.
    fn add_latest(&self, diff: &mut Diff, row: &Row, folder: &str, on_branch: bool) -> Result<()> {
        let source = Source::new(self, row, folder)?;
        let latest = source.latest()?;
        let differ = source.differ(latest.head.commit.or(latest.changes))?;
        let mut base = latest.head.commit;
        if on_branch && base.is_some() {
            // Another machine's snapshot says where its branch left the default one, as that machine knew it.
            let recorded = (!source.is_own).then(|| differ.last_base(&latest)).flatten();
            let (name, found) = differ.fork_point(&latest).unzip();
            let none = || {
                Failure::new(
                    "The repository has no default branch that shares history with this one.",
                )
                .hint("Compare two refs instead.")
            };
            base = Some(recorded.or(found).ok_or_else(none)?);
            diff.base = diff.base.take().or(name);
        }
        if !source.is_own {
            diff.notes.push("This is the code as it was last saved.".into());
        }
        let side = Side::of(&latest);
        let found =
            differ.differences(&Side::at(base), &side).map_err(|it| source.explain(it, &latest))?;
        diff.notes
            .extend(listing(UNKNOWN, side.unknown().iter().map(|it| within(folder, it)).collect()));
        diff.notes.extend(unnamed(&[&latest]));
        add(diff, folder, &source, (&differ, found), Some(&latest));
        Ok(())
    }
}

const RULES_CHANGED: &str = "The ignore rules changed. A file that became ignored shows as deleted, and one that no longer is shows as added.";
const UNKNOWN: &str = "Snapshots leave these out, so they are not compared";

/// The commits on each side of `A..B`, or of `A...B`, which begins where the two diverged.
fn ends(differ: &Differ, range: &str) -> Result<(Oid, Oid)> {
    let malformed =
        || Failure::new(format!("{range:?} is not a range.")).hint("Write A..B or A...B.");
    let (old, rest) = range.split_once("..").ok_or_else(malformed)?;
    let new = rest.strip_prefix('.');
    let resolve =
        |name: &str| differ.resolve(if name.trim().is_empty() { "HEAD" } else { name.trim() });
    let (first, second) = (resolve(old)?, resolve(new.unwrap_or(rest))?);
    let unrelated = || Failure::new("The two have no history in common.").hint("Use A..B.");
    Ok((new.map_or(Ok(first), |_| differ.merge_base(first, second).ok_or_else(unrelated))?, second))
}

fn add(
    diff: &mut Diff,
    folder: &str,
    source: &Source<'_>,
    (differ, found): (&Differ, Differences),
    snapshot: Option<&Snapshot>,
) {
    let (files, total) = differ.describe(found, MAX_FILES - diff.files.len());
    if files.iter().any(|file| file.body == Body::Missing) {
        let Failure { message, hint, .. } = source.lack(snapshot);
        diff.notes.push(format!("{message} {}", hint.unwrap_or_default()));
    }
    let is_rule = |file: &FileDiff| file.path.rsplit('/').next() == Some(".gitignore");
    let is_untracked = |file: &FileDiff| matches!((file.old, file.new), (Some(only), None) | (None, Some(only)) if only.is_raw);
    if files.iter().any(is_rule) && files.iter().any(|file| !is_rule(file) && is_untracked(file)) {
        diff.notes.push(RULES_CHANGED.into());
    }
    diff.total += total as u32;
    diff.files.extend(files.into_iter().map(|FileDiff { path, from, old, new, body }| {
        let side = |Blob { id, mode, is_raw }| FileSide {
            blob: id.into(),
            mode: mode.octal().into(),
            raw: is_raw,
        };
        let (added, removed, opaque) = match body {
            Body::Text { added, removed } => (added, removed, None),
            Body::Binary => (0, 0, Some(Opaque::Binary)),
            Body::TooLarge => (0, 0, Some(Opaque::TooLarge)),
            Body::Missing => (0, 0, Some(Opaque::Missing)),
        };
        let (old, new) = (old.map(side), new.map(side));
        ChangedFile { folder: folder.into(), path, from, old, new, added, removed, opaque }
    }));
}

/// What keeps all turns together from being all that the conversation did, and only that.
fn caveats(turns: &[Marked]) -> Vec<String> {
    let those = |what, test: fn(&Marked) -> bool| {
        let numbers: Vec<_> = turns
            .iter()
            .filter(|turn| test(turn))
            .map(|turn| turn.span.number.to_string())
            .collect();
        let noun = if numbers.len() == 1 { "turn" } else { "turns" };
        (!numbers.is_empty()).then(|| format!("{what}: {noun} {}.", some(&numbers)))
    };
    [
        those("Left out for lack of a checkpoint", |turn| {
            turn.pairs().next().is_none()
                && turn.part_of.is_none()
                && !turn.is_running
                && !turn.is_reverted
        }),
        those("Left out while it runs", |turn| turn.is_running),
        those("Left out as reverted", |turn| turn.is_reverted),
        those("Edits made by hand or by another conversation may be counted", |turn| {
            !turn.is_reverted && turn.pairs().any(|(_, _, after)| after.approximate || after.shared)
        }),
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn content(blob: Option<Blob>) -> Option<(Oid, Mode)> {
    blob.map(|blob| (blob.id, blob.mode))
}

fn listing(what: &str, mut paths: Vec<String>) -> Option<String> {
    paths.sort();
    paths.dedup();
    (!paths.is_empty()).then(|| format!("{what}: {}.", some(&paths)))
}

/// The first few, and how many more there are.
pub fn some(names: &[String]) -> String {
    match names.split_at_checked(8) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}
