//! What the agent needs of the user. Each card is answered once.

use pan_agents::drive::Likeness;
use pan_model::api::{Answer, Ask, Card, Failure, State, Step};
use serde::{Deserialize, Serialize};

use super::grants::Grants;

/// An agent that asks more than this at once has gone wrong.
const MAX_CARDS: usize = 200;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cards {
    open: Vec<Open>,
    last_id: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Open {
    card: Card,
    /// The driver's name for it, while the agent waits on it.
    #[serde(skip)]
    awaited: Option<String>,
    #[serde(skip)]
    like: Likeness,
}

/// Where an answer goes.
#[derive(Debug, PartialEq)]
pub enum Reply {
    /// To the agent, which waits on the card with this key.
    Order(String),
    /// In a message, since nothing waits on it any more.
    Message(String),
    Nowhere,
}

impl Cards {
    pub fn all(&self) -> impl Iterator<Item = &Card> {
        self.open.iter().map(|open| &open.card)
    }

    pub fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    /// The state that the most urgent card calls for.
    pub fn state(&self) -> Option<State> {
        self.all().map(|card| state_for(&card.ask)).max()
    }

    /// Adds a card, unless there are too many.
    pub fn add(&mut self, ask: Ask, awaited: Option<String>, like: Likeness) -> bool {
        let has_room = self.open.len() < MAX_CARDS;
        self.last_id += 1;
        self.open.extend(has_room.then_some(Open {
            card: Card { id: self.last_id, ask },
            awaited,
            like,
        }));
        has_room
    }

    /// Closes a card, and gives what it asked.
    pub fn withdraw(&mut self, key: &str) -> Option<Ask> {
        let gone = self.open.extract_if(.., |open| open.awaited.as_deref() == Some(key));
        gone.last().map(|open| open.card.ask)
    }

    /// Closes the approvals that are covered, and gives the driver's names for them.
    pub fn close_covered(&mut self, grants: &Grants) -> Vec<String> {
        let covered = self.open.extract_if(.., |open| grants.cover(&open.card.ask, &open.like));
        covered.filter_map(|open| open.awaited).collect()
    }

    /// Closes the cards that the agent waited on.
    pub fn close_awaited(&mut self) {
        self.open.retain(|open| open.awaited.is_none());
    }

    /// Closes the cards that the agent does not wait on.
    pub fn close_others(&mut self) {
        self.open.retain(|open| open.awaited.is_some());
    }

    /// Closes the approvals of a process that has gone. Its questions and plans can still be answered.
    pub fn orphan(&mut self) {
        self.open.retain(|open| state_for(&open.card.ask) != State::Blocked);
        self.open.iter_mut().for_each(|open| open.awaited = None);
    }

    /// Closes a card, by default the oldest, if the answer fits it.
    pub fn answer(
        &mut self,
        id: Option<u32>,
        answer: &Answer,
    ) -> Result<(Ask, Likeness, Reply), Failure> {
        let at = self.open.iter().position(|open| id.is_none_or(|id| id == open.card.id));
        let at = at.ok_or_else(|| match id {
            Some(id) => Failure::new(format!("Card {id} has been answered or withdrawn.")),
            None => Failure::new("The agent is not waiting for an answer."),
        })?;
        let message = as_message(&self.open[at].card.ask, answer)?;
        let Open { card, awaited, like } = self.open.remove(at);
        Ok((
            card.ask,
            like,
            awaited.map(Reply::Order).or(message.map(Reply::Message)).unwrap_or(Reply::Nowhere),
        ))
    }
}

pub fn state_for(ask: &Ask) -> State {
    if matches!(ask, Ask::Approval { .. } | Ask::Consent(_)) {
        State::Blocked
    } else {
        State::Input
    }
}

/// A card in a line or so.
pub fn gist(ask: &Ask) -> String {
    match ask {
        Ask::Approval { tool, .. } => tool.text.clone(),
        Ask::Question { steps } => {
            steps.first().map(|step| step.question.clone()).unwrap_or_default()
        }
        Ask::Plan { .. } => "A plan is proposed.".into(),
        Ask::Consent(consent) => consent.question.clone(),
    }
}

/// What an answer says in words, or why it does not fit the card.
fn as_message(ask: &Ask, answer: &Answer) -> Result<Option<String>, Failure> {
    let is_blank = |step: &Vec<String>| step.iter().all(|text| text.trim().is_empty());
    match (ask, answer) {
        (_, Answer::Text { steps }) if steps.is_empty() || steps.iter().any(is_blank) => {
            Err(Failure::new("The answer is empty."))
        }
        (_, Answer::Deny)
        | (Ask::Approval { .. } | Ask::Consent(_), Answer::Allow | Answer::AllowSession) => {
            Ok(None)
        }
        (Ask::Approval { .. } | Ask::Consent(_), Answer::Text { .. }) => {
            Err(Failure::new("That card is an approval, which takes no text.")
                .hint("Approve or deny it."))
        }
        (Ask::Question { steps: asked }, Answer::Text { steps }) if asked.len() == steps.len() => {
            let pair = |(step, given): (&Step, &Vec<String>)| {
                format!("> {}\n\n{}", step.question, given.join(", "))
            };
            Ok(Some(asked.iter().zip(steps).map(pair).collect::<Vec<_>>().join("\n\n")))
        }
        (Ask::Question { steps }, Answer::Text { .. }) => Err(Failure::new(format!(
            "That question needs one answer for each step, and has {}.",
            steps.len()
        ))),
        (Ask::Question { .. }, _) => {
            Err(Failure::new("That card is a question, which cannot be approved.")
                .hint("Answer it, or deny it."))
        }
        (Ask::Plan { .. }, Answer::Text { steps }) => Ok(Some(steps.concat().join("\n"))),
        (Ask::Plan { text }, _) => Ok(Some(format!("Implement this plan:\n\n{text}"))),
    }
}
