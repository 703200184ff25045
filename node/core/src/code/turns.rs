//! Deciding which of a checkout's snapshots are the edges of one conversation's turns.
//!
//! A turn that pan runs says when its edges are. Those of any other are seen a moment late, so a
//! snapshot counts only if it was over before the agent's first tool call, and the turn is marked
//! as approximate.

use pan_index::{Row, TurnSpan};
use pan_model::api::Window;
use pan_model::{Edge, Key, Kind, SnapshotRef, TurnMark};

use crate::error::{Error, Result};
use crate::node::Node;

/// A snapshot that is later than a turn's last item by more than this is not its end, in milliseconds.
const MAX_LAG: i64 = 30_000;
const PAGE: u32 = 50;

/// A snapshot, and when its scan was over.
#[derive(Clone, Copy)]
pub struct Sighting {
    pub snapshot: SnapshotRef,
    pub at: i64,
}

/// What the engine says of a snapshot that it asked for.
#[derive(Clone, Copy)]
pub struct Signal {
    pub edge: pan_supervise::Edge,
    /// How many prompts the conversation had when it asked.
    pub prompts: u32,
    pub timing: Timing,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Timing {
    /// The conversation stood still until the scan was over.
    InTime,
    /// It went on, and the agent had nothing new to do.
    Late,
    /// The agent had a prompt before the scan was over.
    Missed,
}

/// One conversation in one checkout.
pub struct Tracker {
    session: Key,
    /// How many prompts are accounted for.
    prompts: u32,
    /// The last snapshot, if no turn was under way.
    resting: Option<Sighting>,
    open: Option<Open>,
}

struct Open {
    /// How many prompts came before it.
    since: u32,
    is_supervised: bool,
    /// What may be its first checkpoint, the likeliest first. Empty once that is recorded.
    before: Vec<Sighting>,
    shared: bool,
}

/// One snapshot, as one conversation sees it.
pub struct Look<'a> {
    pub node: &'a Node,
    /// As it was before the scan began.
    pub row: &'a Row,
    pub folder: &'a str,
    pub sighting: Sighting,
    /// Another conversation is in a turn in this checkout.
    pub shared: bool,
}

impl Tracker {
    pub fn new(row: &Row) -> Self {
        let prompts = row.turns.saturating_sub(row.in_turn.into());
        Self { session: row.owner.record.key, prompts, resting: None, open: None }
    }

    /// Takes a snapshot in, and records the edges that it settles.
    pub fn observe(&mut self, look: &Look<'_>, signal: Option<Signal>) -> Result<()> {
        let row = look.row;
        let is_supervised = self.open.as_ref().is_some_and(|open| open.is_supervised);
        if self.session != row.owner.record.key && !is_supervised {
            *self = Self::new(row);
        }
        self.session = row.owner.record.key;
        self.open.iter_mut().for_each(|open| open.shared |= look.shared);
        match signal {
            Some(Signal { edge: pan_supervise::Edge::Before, prompts, timing }) => {
                let before = Vec::from_iter((timing == Timing::InTime).then_some(look.sighting));
                let open =
                    Open { since: prompts, is_supervised: true, before, shared: look.shared };
                let earlier = self.open.replace(open);
                let earlier = earlier.filter(|open| !open.is_supervised && open.since < prompts);
                earlier.map_or(Ok(()), |open| look.close_watched(open))
            }
            Some(Signal { prompts, timing, .. }) if is_supervised => {
                (self.prompts, self.resting) = (prompts, Some(look.sighting));
                self.open.take().map_or(Ok(()), |open| look.close(open, prompts, timing))
            }
            _ if is_supervised => self.open.iter_mut().try_for_each(|open| look.begin(open)),
            _ => self.watch(look),
        }
    }

    fn watch(&mut self, look: &Look<'_>) -> Result<()> {
        let Row { turns: prompts, in_turn, .. } = *look.row;
        let known = std::mem::replace(&mut self.prompts, prompts);
        if prompts != known {
            let resting = self.resting.take().filter(|_| prompts == known + 1);
            let open = (prompts > known).then(|| Open {
                since: prompts - 1,
                is_supervised: false,
                before: [look.sighting].into_iter().chain(resting).collect(),
                shared: look.shared,
            });
            let earlier = std::mem::replace(&mut self.open, open);
            earlier.map_or(Ok(()), |open| look.close_watched(open))?;
        }
        let ended = self.open.take_if(|_| !in_turn);
        self.resting = self.open.is_none().then_some(look.sighting);
        ended.map_or(Ok(()), |open| look.close_watched(open))
    }
}

impl Look<'_> {
    /// Records a supervised turn's first checkpoint as soon as its prompt has a name.
    fn begin(&self, open: &mut Open) -> Result<()> {
        if self.row.turns <= open.since || open.before.is_empty() {
            return Ok(());
        }
        let (_, turns) = self.turns()?;
        let first = turns.get(open.since as usize).zip(open.before.pop());
        first.map_or(Ok(()), |(turn, before)| self.record(self.mark(Edge::Before, turn, before)))
    }

    fn close(&self, mut open: Open, prompts: u32, timing: Timing) -> Result<()> {
        let (_, turns) = self.turns()?;
        let own = turns.get(open.since as usize..prompts as usize).unwrap_or_default();
        let (Some(first), Some(last)) = (own.first(), own.last()) else { return Ok(()) };
        self.begin(&mut open)?;
        if timing == Timing::Missed {
            return Ok(());
        }
        self.record(TurnMark {
            through: last.prompt,
            approximate: timing == Timing::Late,
            shared: open.shared,
            ..self.mark(Edge::After, first, self.sighting)
        })
    }

    fn close_watched(&self, open: Open) -> Result<()> {
        let (row, turns) = self.turns()?;
        let Some([turn, later @ ..]) = turns.get(open.since as usize..) else { return Ok(()) };
        let began = self.first_call(&row, turn)?;
        let Some(before) = open.before.into_iter().find(|before| before.at < began) else {
            return Ok(());
        };
        let mark = |edge, sighting| TurnMark {
            approximate: true,
            shared: open.shared,
            ..self.mark(edge, turn, sighting)
        };
        self.record(mark(Edge::Before, before))?;
        let next = later.first().map_or(Ok(i64::MAX), |next| self.first_call(&row, next))?;
        if self.sighting.at < next.min(turn.at.saturating_add(MAX_LAG)) {
            self.record(mark(Edge::After, self.sighting))?;
        }
        Ok(())
    }

    /// The time of the first tool call from a turn's prompt on: 0 if it has none, and never if there is no call.
    fn first_call(&self, row: &Row, turn: &TurnSpan) -> Result<i64> {
        self.node.index.read(|view| {
            let (history, mut last) = (view.history(row)?, turn.prompt);
            let harness = row.owner.record.harness;
            loop {
                let slice = view.slice(harness, &history, Window::After(last), PAGE, |_| {})?;
                let Some(items) = slice.map(|slice| slice.items) else { return Ok(0) };
                match (items.iter().find(|item| item.content.kind == Kind::Tool), items.last()) {
                    (Some(call), _) => return Ok(call.at.map_or(0, |at| at.as_millisecond())),
                    (None, Some(item)) => last = item.id,
                    (None, None) => return Ok::<_, Error>(i64::MAX),
                }
            }
        })
    }

    /// The conversation as it is by now, and its turns.
    fn turns(&self) -> Result<(Row, Vec<TurnSpan>)> {
        self.node.indexer.settle_scope(self.row.scope);
        self.node.index.read(|view| {
            let row = view.conversation(self.row.id)?.unwrap_or_else(|| self.row.clone());
            let turns = view.turns(&row)?;
            Ok((row, turns))
        })
    }

    fn mark(&self, edge: Edge, turn: &TurnSpan, Sighting { snapshot, at }: Sighting) -> TurnMark {
        TurnMark::new(edge, turn.prompt, self.folder, snapshot, at)
    }

    fn record(&self, mark: TurnMark) -> Result<()> {
        self.node.mark_turn(self.row, mark)
    }
}
