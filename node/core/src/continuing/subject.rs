//! The conversation to continue, at the version to continue from.

use std::cell::OnceCell;

use pan_agents::{Agent, Script, Surroundings};
use pan_index::{History, Row, SessionRow};
use pan_model::api::{Failure, Window};
use pan_model::{Decision, Item, ItemId, Key, Position, TurnMark};

use crate::error::{Error, Result};
use crate::node::Node;
use crate::requests::Named;

pub struct Subject {
    pub row: Row,
    pub history: History,
    /// The session that had it at that version.
    pub from: SessionRow,
    /// The highest claim generation that is known.
    pub generation: u32,
    /// The conversation has gone on since that version.
    pub is_earlier: bool,
    /// It goes on as a new conversation, under this one.
    pub is_fork: bool,
    /// The snapshots that come along.
    pub restored: Vec<Key>,
    /// One more line of the transcript, after `history`.
    pub tail: Option<Vec<u8>>,
    /// The end of the branch that it leaves, if it goes to another point of its own tree.
    pub left: Option<Position>,
    /// What a fork begins with.
    pub decisions: Vec<Decision>,
    /// Snapshots to bring in place of the newest that go with `history`.
    pub marks: Vec<TurnMark>,
    surroundings: OnceCell<Surroundings>,
}

impl Subject {
    pub fn new(node: &Node, named: &Named) -> Result<Self> {
        let history = node.index.read(|view| named.history(view))?;
        if history.tip().len == 0 {
            let message =
                "This conversation has no transcript yet, so there is nothing to continue.";
            return Err(Failure::new(message).into());
        }
        Self::at(node, &named.row, history)
    }

    /// A conversation as far as one of its histories goes, which may be nowhere.
    pub fn at(node: &Node, row: &Row, history: History) -> Result<Self> {
        node.index.read(|view| {
            let row = view.conversation(row.id)?.unwrap_or_else(|| row.clone());
            let generation = view
                .sessions(row.scope)?
                .iter()
                .map(|session| session.record.generation())
                .max()
                .unwrap_or(0);
            let is_earlier = view.last_item(&history)? != view.last_item(&view.history(&row)?)?;
            // An earlier version goes with the code of the turn that ended there, not that of a claim made on it.
            let from = if is_earlier {
                view.author_of(&history)?
            } else {
                view.owner_of(row.scope, &history)?
            };
            let from = from.unwrap_or_else(|| row.owner.clone());
            Ok(Self {
                row,
                history,
                from,
                generation,
                is_earlier,
                is_fork: is_earlier,
                restored: Vec::new(),
                tail: None,
                left: None,
                decisions: Vec::new(),
                marks: Vec::new(),
                surroundings: OnceCell::new(),
            })
        })
    }

    /// What the transcript says that the conversation had around it.
    pub fn surroundings(&self, node: &Node) -> Result<&Surroundings> {
        if let Some(known) = self.surroundings.get() {
            return Ok(known);
        }
        let read = |view: pan_index::View<'_>| {
            pan_agents::surroundings(
                self.from.record.harness,
                &mut view.read_history(&self.history),
            )
        };
        let found = node.index.read(|view| read(view).map_err(pan_index::Error::from))?;
        Ok(self.surroundings.get_or_init(|| found))
    }

    /// Where the transcript says that its checkout was.
    pub fn position(&self, node: &Node) -> Result<pan_git::Position> {
        let Surroundings { branch, commit, .. } = self.surroundings(node)?.clone();
        Ok(pan_git::Position { branch, commit, changes: None })
    }

    /// The timeline fitted to `agent`, unless that is the conversation's own.
    pub fn script(&self, node: &Node, agent: &dyn Agent) -> Result<Option<Script>> {
        let harness = self.from.record.harness;
        if agent.harness() == harness {
            return Ok(None);
        }
        node.index.read(|view| {
            let (mut window, mut failure) = (Some(Window::First), None);
            let pages = std::iter::from_fn(|| {
                let slice = view
                    .slice(harness, &self.history, window?, 200, |_| {})
                    .map_err(|error| failure = Some(error))
                    .ok()??;
                window = slice.items.last().map(|last| Window::After(last.id));
                Some(slice.items)
            });
            let tail = self.tail.iter().flat_map(|line| pan_agents::parse(harness, line).items);
            let id = ItemId { record: self.history.tip().mark(), part: 0 };
            let items = pages.flatten().chain(tail.map(|content| Item {
                id,
                at: None,
                content,
                cut: false,
            }));
            let script = Script::new(harness, &self.row.title, items, agent.room());
            failure.map_or(Ok(Some(script)), |error| Err(Error::from(error)))
        })
    }
}
