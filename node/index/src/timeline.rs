//! Pages of items, read from the vault by their places.

use std::io::Read;

use pan_agents::Image;
use pan_model::api::Window;
use pan_model::{ConversationId, Harness, Item, ItemId, Mark, Position};
use pan_vault::Scope;
use rusqlite::params;

use crate::jumps::Stretch;
use crate::lines::{self, MAX_LINE};
use crate::rows::Text;
use crate::{History, HistoryReader, Result, Row, View};

/// Consecutive items, oldest first.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Slice {
    pub items: Vec<Item>,
    pub earlier: bool,
    pub later: bool,
    /// The shares of the file's bytes that lie before and after them.
    pub beyond: (f32, f32),
}

/// Where an item is.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub strand: i64,
    pub start: u64,
    pub id: ItemId,
    /// In milliseconds since 1970, or 0.
    pub at: i64,
}

/// A pivot after every item.
const END: (u64, u32) = (i64::MAX as u64, 0);

pub(crate) const PLACE: &str = "strand, items.start, items.end, tag, part, items.at";

impl Place {
    pub fn read(row: &rusqlite::Row<'_>) -> rusqlite::Result<Self> {
        let id = ItemId { record: Mark { len: row.get(2)?, tag: row.get(3)? }, part: row.get(4)? };
        Ok(Self { strand: row.get(0)?, start: row.get(1)?, id, at: row.get(5)? })
    }
}

impl View<'_> {
    /// Up to `limit` items of a history, each passed through `shorten`; `None` if the window's item is not on it.
    pub fn slice(
        &self,
        harness: Harness,
        history: &History,
        window: Window,
        limit: u32,
        shorten: impl Fn(&mut Item),
    ) -> Result<Option<Slice>> {
        let key = |item: ItemId| (item.record.len, item.part);
        // Items before `pivot` are counted backward, and those from it on forward.
        let (pivot, back, forward) = match window {
            Window::First => ((0, 0), 0, limit),
            Window::Last => (END, limit, 0),
            Window::Before(item) | Window::After(item) | Window::Around(item)
                if !self.shows(history, item)? =>
            {
                return Ok(None);
            }
            Window::Before(item) => (key(item), limit, 0),
            Window::After(item) => ((item.record.len, item.part + 1), 0, limit),
            Window::Around(item) => (key(item), limit / 2, limit - limit / 2),
        };
        let (mut places, earlier) = self.places(&history.shown, pivot, back, true)?;
        let (after, later) = self.places(&history.shown, pivot, forward, false)?;
        places.reverse();
        places.extend(after);

        let mut reader = self.read_history(history);
        let mut items = Vec::with_capacity(places.len());
        for line in places.chunk_by(|a, b| a.id.record == b.id.record) {
            items.extend(read_items(&mut reader, harness, line)?.into_iter().map(|mut item| {
                shorten(&mut item);
                item
            }));
        }
        let len = history.tip().len;
        let share = |bytes: Option<u64>| bytes.map_or(0.0, |bytes| bytes as f32 / len as f32);
        let beyond = (
            share(places.first().filter(|_| earlier).map(|first| first.start)),
            share(places.last().filter(|_| later).map(|last| len - last.id.record.len)),
        );
        Ok(Some(Slice { items, earlier, later, beyond }))
    }

    /// The last item of a history's timeline.
    pub fn last_item(&self, history: &History) -> Result<Option<ItemId>> {
        Ok(self.places(&history.shown, END, 1, true)?.0.pop().map(|place| place.id))
    }

    /// The last item that a history had when it ended at `tip`, unless it was rewritten or rewound since.
    pub fn last_item_at(&self, history: &History, tip: Position) -> Result<Option<ItemId>> {
        let is_append = self.locate(history.edition(), tip)?.is_some()
            && self.jumps(history.edition())?.iter().all(|jump| jump.start < tip.len);
        let last = self.places(&history.shown, (tip.len + 1, 0), 1, true)?.0.pop();
        Ok(last.filter(|_| is_append).map(|place| place.id))
    }

    /// The last item that a conversation had when it ended at `tip`, and every item since.
    pub fn items_since(&self, row: &Row, tip: Position) -> Result<Option<(ItemId, Vec<Item>)>> {
        let history = self.history(row)?;
        let Some(last) = self.last_item_at(&history, tip)? else { return Ok(None) };
        let slice =
            self.slice(row.owner.record.harness, &history, Window::After(last), u32::MAX, |_| {})?;
        Ok(slice.map(|slice| (last, slice.items)))
    }

    /// Whether an item is on a history's timeline.
    pub fn shows(&self, history: &History, item: ItemId) -> Result<bool> {
        let len = item.record.len;
        let stretch = history.shown.iter().find(|it| it.from < len && len <= it.to);
        let sql = "SELECT 1 FROM items WHERE strand = ? AND end = ? AND tag = ? AND part = ?";
        Ok(self
            .value::<i64>(
                sql,
                params![stretch.map(|it| it.strand), len, item.record.tag, item.part],
            )?
            .is_some())
    }

    /// The conversation whose own an item of the transcript is.
    pub fn holder(&self, scope: Scope, item: ItemId) -> Result<Option<ConversationId>> {
        let Some(place) = self.place(scope, item)? else { return Ok(None) };
        Ok(self
            .value("SELECT conversation FROM strands WHERE key = ?", [place.strand])?
            .map(|Text(id)| id))
    }

    /// An item's time in milliseconds since 1970, or 0 if it has none; `None` if the scope lacks the item.
    pub fn time_of(&self, scope: Scope, item: ItemId) -> Result<Option<i64>> {
        Ok(self.place(scope, item)?.map(|place| place.at))
    }

    /// One item of any of a scope's timelines.
    pub fn item(&self, scope: Scope, harness: Harness, item: ItemId) -> Result<Option<Item>> {
        let Some(place) = self.place(scope, item)? else { return Ok(None) };
        Ok(read_items(&mut self.read_history(&History::default()), harness, &[place])?.pop())
    }

    /// One of an item's images.
    pub fn image(
        &self,
        scope: Scope,
        harness: Harness,
        item: ItemId,
        index: u32,
    ) -> Result<Option<Image>> {
        let Some(place) = self.place(scope, item)? else { return Ok(None) };
        let line = read_line(&mut self.read_history(&History::default()), place)?;
        Ok(pan_agents::image(harness, &line, item.part, index))
    }

    fn place(&self, scope: Scope, item: ItemId) -> Result<Option<Place>> {
        let sql = format!(
            "SELECT {PLACE} FROM files CROSS JOIN strands ON file = files.key CROSS JOIN items ON strand = strands.key
             WHERE scope = ? AND items.end = ? AND tag = ? AND part = ? ORDER BY name"
        );
        self.first(&sql, params![scope, item.record.len, item.record.tag, item.part], Place::read)
    }

    /// The last item that ends within a length.
    pub(crate) fn last_place(&self, shown: &[Stretch], within: u64) -> Result<Option<Place>> {
        Ok(self.places(shown, (within + 1, 0), 1, true)?.0.pop())
    }

    /// Up to `limit` places on one side of `pivot`, the nearest first, and whether there are more.
    fn places(
        &self,
        shown: &[Stretch],
        pivot: (u64, u32),
        limit: u32,
        backward: bool,
    ) -> Result<(Vec<Place>, bool)> {
        let (side, order) = if backward { ("<", "DESC") } else { (">=", "ASC") };
        let sql = format!(
            "SELECT {PLACE} FROM items WHERE strand = ?1 AND end BETWEEN ?2 AND ?3 AND (end, part) {side} (?4, ?5)
             ORDER BY end {order}, part {order} LIMIT ?6"
        );
        let mut stretches = shown.to_vec();
        if backward {
            stretches.reverse();
        }
        let mut places = Vec::new();
        for Stretch { strand, from, to } in stretches {
            let wanted = u64::from(limit) + 1 - places.len() as u64;
            let (least, most) =
                if backward { (from + 1, to.min(pivot.0)) } else { (pivot.0.max(from + 1), to) };
            places.extend(self.all(
                &sql,
                params![strand, least, most, pivot.0, pivot.1, wanted],
                Place::read,
            )?);
            if places.len() > limit as usize {
                places.pop();
                return Ok((places, true));
            }
        }
        Ok((places, false))
    }
}

/// The items at some places of one line.
pub(crate) fn read_items(
    reader: &mut HistoryReader<'_>,
    harness: Harness,
    places: &[Place],
) -> Result<Vec<Item>> {
    let line = places[0];
    let parsed = lines::parse(harness, &read_line(reader, line)?, line.id.record.len - line.start);
    let at = parsed.at;
    let wanted = (0..).zip(parsed.items).filter_map(|(part, content)| {
        places.iter().find(|place| place.id.part == part).map(|place| Item {
            id: place.id,
            at,
            content,
            cut: false,
        })
    });
    Ok(wanted.collect())
}

pub(crate) fn read_line(reader: &mut HistoryReader<'_>, place: Place) -> Result<Vec<u8>> {
    let mut line = Vec::new();
    let len = place.id.record.len - place.start;
    if len <= MAX_LINE {
        line.reserve(len as usize + 1);
        reader.select(place.strand, place.start..place.id.record.len);
        reader.read_to_end(&mut line)?;
    }
    Ok(line)
}
