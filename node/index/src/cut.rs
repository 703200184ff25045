//! Where to end a transcript, so that its agent remembers a timeline exactly up to an item.
//!
//! The cut takes along the lines that complete that item, and none that prepare the next. It never
//! parts a call from its result.

use std::collections::HashSet;

use pan_agents::Turn;
use pan_model::api::Window;
use pan_model::{Harness, Item, ItemId, Kind, Position};

use crate::branches::Branch;
use crate::gist::Landmark;
use crate::lines::{self, Lines};
use crate::timeline::{Place, read_line};
use crate::{History, Result, Row, View};

/// How many items around a cut are searched for open calls and their results.
const NEAR: u32 = 400;

/// The start of a conversation.
#[derive(Clone, Debug, Default)]
pub struct Cut {
    /// It is empty if nothing is kept.
    pub history: History,
    /// One more line: the reply, without the calls that shared its line.
    pub tail: Option<Vec<u8>>,
    /// The last item that is kept.
    pub last: Option<ItemId>,
    /// What the person typed, if the cut came before that.
    pub prompt: Option<Item>,
}

impl View<'_> {
    /// Cuts before what the person typed, or after any other item; with `rewind`, before the prompt of
    /// the item's turn. `None` if the item is neither on `history` nor on any of the conversation's branches.
    pub fn cut(
        &self,
        row: &Row,
        history: &History,
        at: ItemId,
        rewind: bool,
    ) -> Result<Option<Cut>> {
        let Some(branch) = self.branch_showing(row, history, at)? else { return Ok(None) };
        let cutter = Cutter { view: *self, harness: row.owner.record.harness, branch };
        let Some(mut item) = self.item(row.scope, cutter.harness, at)? else { return Ok(None) };
        if rewind && !is_typed(&item) {
            let prompts = self.marked(&cutter.branch.history.shown, Landmark::Prompt)?;
            let Some(prompt) = prompts.iter().rfind(|prompt| prompt.start < at.record.len) else {
                return Ok(Some(Cut::default()));
            };
            let Some(place) = cutter.place(prompt.end)? else { return Ok(None) };
            item = self.item(row.scope, cutter.harness, place.id)?.unwrap_or(item);
        }
        Ok(Some(if is_typed(&item) { cutter.before(item)? } else { cutter.after(item.id)? }))
    }
}

fn is_typed(item: &Item) -> bool {
    matches!(item.content.kind, Kind::User | Kind::Command)
}

struct Cutter<'a> {
    view: View<'a>,
    harness: Harness,
    branch: Branch,
}

impl Cutter<'_> {
    fn before(&self, prompt: Item) -> Result<Cut> {
        let mut kept = self.place(prompt.id.record.len - 1)?;
        while let Some(place) = kept {
            let len = place.id.record.len - place.start;
            if !lines::parse(self.harness, &self.line(place)?, len).leads {
                break;
            }
            kept = self.place(place.start)?;
        }
        Ok(Cut { prompt: Some(prompt), ..self.through(kept)? })
    }

    fn after(&self, id: ItemId) -> Result<Cut> {
        let near =
            self.view.slice(self.harness, &self.branch.history, Window::Around(id), NEAR, |_| {});
        let items = near?.unwrap_or_default().items;
        // Model APIs refuse reasoning that leads to nothing.
        let Some(index) =
            items.iter().rposition(|it| it.id <= id && it.content.kind != Kind::Reasoning)
        else {
            return self.through(self.place(id.record.len)?);
        };
        let (kept, later) = items.split_at(index + 1);
        let mut open = HashSet::new();
        let turn = kept.iter().rposition(is_prompt).unwrap_or(0);
        kept[turn..].iter().for_each(|item| follow(&mut open, item));

        let mut last = items[index].id;
        let shares_its_line = |item: &Item, last: ItemId| item.id.record == last.record;
        if open.is_empty()
            && later.iter().any(|it| shares_its_line(it, last) && it.content.kind == Kind::Tool)
            && let Some(place) = self.place(last.record.len)?
            && let Some(tail) = pan_agents::without_calls(self.harness, &self.line(place)?)
        {
            let history = self.ending(place.start)?;
            return Ok(Cut { history, tail: Some(tail), last: Some(last), prompt: None });
        }
        for item in later.iter().take_while(|item| !is_prompt(item)) {
            if open.is_empty() && !shares_its_line(item, last) {
                break;
            }
            let waiting = open.len();
            follow(&mut open, item);
            if open.len() < waiting || shares_its_line(item, last) {
                last = item.id;
            }
        }
        self.through(self.place(last.record.len)?)
    }

    /// Keeps an item's line, and those after it that say nothing new.
    fn through(&self, kept: Option<Place>) -> Result<Cut> {
        let Some(kept) = kept else { return Ok(Cut::default()) };
        let (edition, mut len) = (self.branch.history.edition(), kept.id.record.len);
        let jump = self.view.jumps(edition)?.into_iter().find(|jump| jump.start >= len);
        let limit = jump.map_or(u64::MAX, |jump| jump.start).min(self.branch.version.len);
        'lines: for strand in edition {
            if strand.end.len <= len {
                continue;
            }
            let start = Position { len, ..Position::ORIGIN };
            let mut lines = Lines::new(self.view.read_strand(strand, len), start);
            while let Some(line) = lines.next()? {
                let next = line.parse(self.harness);
                let begins_more = next.leads || next.turn == Some(Turn::Opening);
                if line.end.len > limit || begins_more || !next.items.is_empty() {
                    break 'lines;
                }
                len = line.end.len;
            }
        }
        Ok(Cut { history: self.ending(len)?, last: Some(kept.id), ..Cut::default() })
    }

    /// The branch's file up to the end of a line.
    fn ending(&self, len: u64) -> Result<History> {
        let path = &self.branch.history.path;
        let first = path.len() - self.branch.history.edition().len();
        let index = path.iter().skip(first).position(|strand| len <= strand.end.len);
        let mut path = path[..index.map_or(path.len(), |index| first + index + 1)].to_vec();
        if let Some(last) = path.last_mut() {
            let end = self.view.position_at(last, len)?;
            last.end =
                end.ok_or_else(|| std::io::Error::other(format!("no line ends at {len}")))?;
        }
        self.view.history_along(path)
    }

    fn place(&self, within: u64) -> Result<Option<Place>> {
        self.view.last_place(&self.branch.history.shown, within)
    }

    fn line(&self, place: Place) -> Result<Vec<u8>> {
        read_line(&mut self.view.read_history(&History::default()), place)
    }
}

fn is_prompt(item: &Item) -> bool {
    item.content.kind == Kind::User && !item.content.steering
}

/// Keeps the calls that have no result yet.
fn follow<'a>(open: &mut HashSet<&'a str>, item: &'a Item) {
    match (item.content.kind, item.content.call.as_deref()) {
        (Kind::Tool, Some(call)) => _ = open.insert(call),
        (Kind::Result, Some(call)) => _ = open.remove(call),
        _ => {}
    }
}
