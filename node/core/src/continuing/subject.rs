//! The conversation to continue, at the version to continue from.

use std::cell::OnceCell;

use pan_agents::{Agent, Script, Surroundings};
use pan_index::{History, Row, SessionRow};
use pan_model::Key;
use pan_model::api::{Failure, Window};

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
    surroundings: OnceCell<Surroundings>,
}

impl Subject {
    pub fn new(node: &Node, named: &Named) -> Result<Self> {
        node.index.read(|view| {
            let row = view.conversation(named.row.id)?.unwrap_or_else(|| named.row.clone());
            let history = named.history(view)?;
            if history.tip().len == 0 {
                return Err(Failure::new(
                    "This conversation has no transcript yet, so there is nothing to continue.",
                )
                .into());
            }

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
            let script = Script::new(harness, &self.row.title, pages.flatten(), agent.room());
            failure.map_or(Ok(Some(script)), |error| Err(Error::from(error)))
        })
    }
}
