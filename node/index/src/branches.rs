//! All the branches of one conversation: those that pan left, and those that its agent did.

use std::collections::{HashMap, HashSet};

use pan_model::api::Point;
use pan_model::moves::{self, Move, Way};
use pan_model::tree::{self, Strand};
use pan_model::{Claim, ConversationId, Harness, ItemId, Mark, Position, TRANSCRIPT};
use pan_vault::Scope;

use crate::gist::Landmark;
use crate::jumps::stretches;
use crate::timeline::{Place, read_items};
use crate::{History, Result, Row, SessionRow, View, tokens};

/// How much of a reply a point holds.
const TEXT_CHARS: usize = 120;

/// A timeline that a conversation has or had.
pub(crate) struct Branch {
    /// Its file may go on past `version`, with lines that it does not show.
    pub history: History,
    pub version: Mark,
}

impl View<'_> {
    /// The prompts and ends of turns on all of a conversation's branches, each after its parent.
    /// A branch comes right after the point where it parts.
    pub fn points(&self, row: &Row) -> Result<Vec<Point>> {
        let mut points = Points::default();
        let mut reader = self.read_history(&History::default());
        for (index, Branch { history, version }) in self.branches(row)?.into_iter().enumerate() {
            let edition = history.edition().first().map(|strand| strand.key);
            let prompts = self.marked(&history.shown, Landmark::Prompt)?;
            let limits = prompts.iter().skip(1).map(|next| next.start).chain([version.len]);
            let turns: Vec<_> = prompts.iter().zip(limits).collect();
            let places = turns.iter().rev().flat_map(|&(prompt, limit)| {
                [(limit, prompt.end, None), (prompt.end, prompt.start, Some(&prompt.text))]
            });
            // From the end back to where it joins a branch that is known.
            let (mut new, mut parent) = (Vec::new(), None);
            for (within, after, prompt) in places {
                let found = self.last_place(&history.shown, within)?;
                let Some(place) = found.filter(|place| place.id.record.len > after) else {
                    continue;
                };
                parent = points.known(place, edition);
                if parent.is_some() {
                    break;
                }
                new.push((place, prompt));
            }
            for (place, prompt) in new.into_iter().rev() {
                let text = match prompt {
                    Some(text) => text.clone(),
                    None => {
                        let item =
                            read_items(&mut reader, row.owner.record.harness, &[place])?.pop();
                        item.map(|item| tokens::headline(&item.content.text, TEXT_CHARS))
                            .unwrap_or_default()
                    }
                };
                let (item, is_prompt, active) = (place.id, prompt.is_some(), index == 0);
                points.add(
                    place,
                    edition,
                    Point {
                        item,
                        parent,
                        is_prompt,
                        text,
                        active,
                        version,
                        depth: 0,
                        parts: false,
                    },
                );
                parent = Some(item);
            }
        }
        Ok(arranged(points.list))
    }

    /// The end of a branch of a conversation that shows an item, the active one first.
    pub fn branch_with(&self, row: &Row, item: ItemId) -> Result<Option<Mark>> {
        Ok(self.branch_showing(row, &self.history(row)?, item)?.map(|branch| branch.version))
    }

    pub(crate) fn branch_showing(
        &self,
        row: &Row,
        likeliest: &History,
        item: ItemId,
    ) -> Result<Option<Branch>> {
        if self.shows(likeliest, item)? {
            return Ok(Some(Branch {
                history: likeliest.clone(),
                version: likeliest.tip().mark(),
            }));
        }
        for branch in self.branches(row)? {
            if self.shows(&branch.history, item)? {
                return Ok(Some(branch));
            }
        }
        Ok(None)
    }

    /// The active branch, and then the others.
    fn branches(&self, row: &Row) -> Result<Vec<Branch>> {
        let strands = self.strands_of(row.scope, TRANSCRIPT)?;
        let ways = ways(&strands, &self.sessions(row.scope)?);
        let own = ways.iter().find(|way| id_of(row.scope, way) == row.id);
        let left =
            own.into_iter().flat_map(|way| &way.left).map(|&leaf| tree::path(&strands, leaf));
        let (mut branches, mut seen) = (Vec::new(), HashSet::new());
        for mut path in [self.history(row)?.path].into_iter().chain(left) {
            while let Some(last) = path.last() {
                let tip = last.end.mark();
                let first = path.iter().rposition(Strand::begins_file).unwrap_or(0);
                let jumps = self.jumps(&path[first..])?;
                let ends = jumps.iter().map(|jump| Mark { len: jump.start, tag: jump.tag });
                for version in [tip].into_iter().chain(ends).filter(|end| seen.insert(*end)) {
                    let shown = stretches(&path[first..], &jumps, version.len);
                    branches
                        .push(Branch { history: History { path: path.clone(), shown }, version });
                }
                path.truncate(first);
            }
        }
        Ok(branches)
    }

    /// Has a strand end wherever a move began or ended, and gives the transcript's strands.
    pub(crate) fn part_at_moves(
        &self,
        scope: Scope,
        sessions: &[SessionRow],
    ) -> Result<Vec<Strand>> {
        let Some(file) = self.file(scope, TRANSCRIPT)? else { return Ok(Vec::new()) };
        let mut strands = self.strands(file)?;
        for (claim, left, harness) in moving(sessions) {
            for position in [left, claim.at] {
                let part = || match self.locate(&strands, position)? {
                    Some(strand) if strand.end != position => self
                        .split(file, &mut strand.clone(), position, Some(harness))
                        .map(|()| true),
                    _ => Ok(false),
                };
                if self.attempt(part)?.unwrap_or(false) {
                    strands = self.strands(file)?;
                }
            }
        }
        Ok(strands)
    }
}

/// The conversations in a transcript's tree. A move counts once both its ends have arrived.
pub(crate) fn ways(strands: &[Strand], sessions: &[SessionRow]) -> Vec<Way> {
    let ending = |at: Position| strands.iter().find(|it| it.end == at).map(|strand| strand.key);
    let placed = moving(sessions).filter_map(|(Claim { at, generation, made_at, .. }, left, _)| {
        let name = at.after(format!("{generation} {made_at}").as_bytes());
        Some(Move { left: ending(left)?, to: ending(at)?, generation, name })
    });
    // A file that the agent moves is a new session with the same claim.
    let mut placed: Vec<_> = placed.collect();
    placed.sort_by_key(|step| step.name);
    placed.dedup();
    moves::ways(strands, &placed)
}

pub(crate) fn id_of(scope: Scope, way: &Way) -> ConversationId {
    match way.parent {
        None => ConversationId::root(scope.0),
        Some(_) => ConversationId::fork(scope.0, way.first),
    }
}

fn moving(sessions: &[SessionRow]) -> impl Iterator<Item = (Claim, Position, Harness)> {
    sessions.iter().filter_map(|SessionRow { record, .. }| {
        Some((record.claim?, record.claim?.left?, record.harness))
    })
}

#[derive(Default)]
struct Points {
    list: Vec<Point>,
    ids: HashSet<ItemId>,
    /// What a rewrite kept has other ids, and is known by its time and size. Each has its edition.
    likes: HashMap<(i64, u64), (Option<i64>, ItemId)>,
}

impl Points {
    fn known(&self, place: Place, edition: Option<i64>) -> Option<ItemId> {
        let like =
            self.likes.get(&likeness(place)).filter(|(of, _)| *of != edition && place.at != 0);
        self.ids.get(&place.id).or(like.map(|(_, id)| id)).copied()
    }

    fn add(&mut self, place: Place, edition: Option<i64>, point: Point) {
        self.ids.insert(place.id);
        self.likes.entry(likeness(place)).or_insert((edition, place.id));
        self.list.push(point);
    }
}

/// A point's first child goes on in its column, after the branches that part there.
fn arranged(points: Vec<Point>) -> Vec<Point> {
    let mut children: HashMap<_, Vec<_>> = HashMap::new();
    points.into_iter().for_each(|point| children.entry(point.parent).or_default().push(point));
    let (mut arranged, mut next) = (Vec::<Point>::new(), Vec::new());
    loop {
        let parent = arranged.last();
        let (depth, active) = parent.map_or((0, true), |parent| (parent.depth, parent.active));
        let below = children.remove(&parent.map(|parent| parent.item)).into_iter().flatten();
        next.extend(below.enumerate().map(|(index, point)| {
            let parts = index > 0 || point.active != active;
            Point { depth: depth + u32::from(parts), parts, ..point }
        }));
        let Some(point) = next.pop() else { return arranged };
        arranged.push(point);
    }
}

fn likeness(place: Place) -> (i64, u64) {
    (place.at, place.id.record.len - place.start)
}
