//! What a conversation's marks say of each of its turns.

use std::collections::{BTreeMap, HashMap};

use pan_index::{Row, TurnSpan};
use pan_model::api::{Checkpointed, Failure, State, Turn};
use pan_model::{Edge, TurnMark};

use crate::error::{Error, Result};
use crate::node::Node;

const NONE: &str = "This turn has no checkpoint, so its changes cannot be listed or reverted.";
const NO_END: &str = "This turn has no checkpoint at its end, so its changes cannot be listed.";
const RUNNING: &str = "This turn is still running.";
const APPROXIMATE: &str = "pan could not hold this turn for its checkpoints, so edits made by hand just before or after it may be counted.";
const SHARED: &str =
    "Another conversation worked in this checkout during the turn, so its edits may be counted.";

/// A turn with its marks.
pub struct Marked {
    pub span: TurnSpan,
    /// By repository.
    pub repositories: BTreeMap<String, Marks>,
    /// The earlier turn whose checkpoints hold this one's changes too.
    pub part_of: Option<u32>,
    pub is_running: bool,
    /// A revert that stands has taken it back.
    pub is_reverted: bool,
}

/// One turn's marks in one repository.
#[derive(Default)]
pub struct Marks {
    pub before: Option<TurnMark>,
    pub after: Option<TurnMark>,
    /// The reverts to before it that have not been undone, the last one last.
    pub reverts: Vec<TurnMark>,
}

impl Node {
    /// A conversation's turns; none if it works in no repository.
    pub fn turns(&self, row: &Row) -> Result<Vec<Turn>> {
        let turns = self.marked_turns(row)?;
        let has_code = !row.owner.record.checkouts.is_empty()
            || turns.iter().any(|turn| !turn.repositories.is_empty());
        Ok(turns.iter().filter(|_| has_code).map(Marked::describe).collect())
    }

    pub(super) fn marked_turns(&self, row: &Row) -> Result<Vec<Marked>> {
        self.wait_for_checkpoint(row.id);
        let (spans, marks) = self
            .index
            .read(|view| Ok::<_, Error>((view.turns(row)?, view.turn_marks(row.scope)?)))?;
        let mut turns = assemble(spans, marks);
        if let Some(last) = turns.last_mut() {
            let has_ended = last.repositories.values().any(|marks| marks.after.is_some());
            last.is_running = !has_ended
                && last.part_of.is_none()
                && row.in_turn
                && self.presence.now(row).state >= State::Running;
        }
        Ok(turns)
    }
}

/// The turn that has a number.
pub fn numbered(turns: &[Marked], number: u32) -> Result<&Marked> {
    let missing = || {
        let hint = turns.last().map_or("It has had none yet.".into(), |last| {
            format!("Its last is turn {}.", last.span.number)
        });
        Failure::new(format!("The conversation has no turn {number}.")).hint(hint)
    };
    Ok(turns.iter().find(|turn| turn.span.number == number).ok_or_else(missing)?)
}

impl Marked {
    /// Each repository that has both checkpoints, with them.
    pub fn pairs(&self) -> impl Iterator<Item = (&str, &TurnMark, &TurnMark)> {
        self.repositories.iter().filter_map(|(folder, marks)| {
            Some((folder.as_str(), marks.before.as_ref()?, marks.after.as_ref()?))
        })
    }

    pub fn describe(&self) -> Turn {
        let has_start = self.repositories.values().any(|marks| marks.before.is_some());
        let (checkpoint, why) = match self.part_of {
            _ if self.is_running => (Checkpointed::Running, Some(RUNNING.into())),
            _ if self.pairs().next().is_some() => (Checkpointed::Both, None),
            Some(first) => (
                Checkpointed::Neither,
                Some(format!(
                    "This turn ran on from turn {first}, which lists the changes of both."
                )),
            ),
            None if has_start => (Checkpointed::Before, Some(NO_END.into())),
            None => (Checkpointed::Neither, Some(NONE.into())),
        };
        let any = |test: fn(&TurnMark) -> bool| self.pairs().any(|(_, _, after)| test(after));
        let is_partial = |(_, marks): &(&String, &Marks)| {
            checkpoint == Checkpointed::Both && (marks.before.is_none() || marks.after.is_none())
        };
        let lacking = self.repositories.iter().filter(is_partial);
        let notes = why
            .into_iter()
            .chain(any(|after| after.approximate).then(|| APPROXIMATE.into()))
            .chain(any(|after| after.shared).then(|| SHARED.into()))
            .chain(lacking.map(|(folder, _)| format!("This turn has no checkpoint of {folder}.")));
        Turn {
            turn: self.span.number,
            prompt: self.span.text.clone(),
            last: self.span.last,
            checkpoint,
            changed: self.pairs().any(|(_, before, after)| before.snapshot != after.snapshot),
            notes: notes.collect(),
            reverted: self.is_reverted,
            undoable: self.repositories.values().any(|marks| !marks.reverts.is_empty()),
        }
    }
}

/// Gives each mark to its turn. One that names a prompt of another fork is that fork's.
fn assemble(spans: Vec<TurnSpan>, marks: Vec<TurnMark>) -> Vec<Marked> {
    let places: HashMap<_, _> =
        spans.iter().enumerate().map(|(at, span)| (span.prompt, at)).collect();
    let unmarked = |span| Marked {
        span,
        repositories: BTreeMap::new(),
        part_of: None,
        is_running: false,
        is_reverted: false,
    };
    let mut turns: Vec<_> = spans.into_iter().map(unmarked).collect();
    for mark in marks {
        let Some((&first, &last)) = places.get(&mark.prompt).zip(places.get(&mark.through)) else {
            continue;
        };
        if mark.edge == Edge::After && turns[first].repositories.contains_key(&mark.folder) {
            let number = turns[first].span.number;
            turns
                .iter_mut()
                .take(last + 1)
                .skip(first + 1)
                .for_each(|it| it.part_of = Some(number));
        }
        let marks = turns[first].repositories.entry(mark.folder.clone()).or_default();
        match mark.edge {
            Edge::Before => _ = marks.before.get_or_insert(mark),
            Edge::After => _ = marks.after.get_or_insert(mark),
            Edge::Revert => marks.reverts.push(mark),
            Edge::Undo => _ = marks.reverts.pop(),
        }
    }
    let mut reverted_through = None;
    for (at, turn) in turns.iter_mut().enumerate() {
        let reverts = turn.repositories.values().flat_map(|marks| &marks.reverts);
        reverted_through = reverted_through.max(reverts.map(|mark| places[&mark.through]).max());
        turn.is_reverted = reverted_through >= Some(at);
    }
    turns
}
