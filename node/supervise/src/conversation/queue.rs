//! The user's messages, from when they are accepted until the transcript has them.

use pan_model::api::{Failure, Message, Queued};
use serde::{Deserialize, Serialize};

/// The most messages that may wait.
const MAX_WAITING: usize = 100;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Queue {
    waiting: Vec<Queued>,
    /// Given to the agent, and not yet seen in its transcript.
    sent: Vec<Given>,
    last_key: u32,
    /// The keys of this turn's steers.
    #[serde(skip)]
    steers: Vec<u32>,
    /// The steers that the last turn ended without. One that came just too late begins the next.
    #[serde(skip)]
    late: Vec<Given>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Given {
    #[serde(flatten)]
    queued: Queued,
    /// What the agent was told with it.
    #[serde(default)]
    told: Vec<String>,
}

impl Queue {
    pub fn waiting(&self) -> &[Queued] {
        &self.waiting
    }

    pub fn has_sent(&self) -> bool {
        !self.sent.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty() && self.sent.is_empty()
    }

    /// The message that goes next, if any may.
    pub fn due(&self) -> Option<&Queued> {
        self.waiting.iter().find(|queued| !queued.held)
    }

    /// Fails if no more of the user's messages may wait.
    pub fn check_room(&self) -> Result<(), Failure> {
        if self.waiting.len() >= MAX_WAITING {
            let message = format!("{MAX_WAITING} messages are waiting already.");
            return Err(Failure::new(message).hint("Take some back, or wait for the agent."));
        }
        Ok(())
    }

    /// Adds a message at the end, or ahead of all others.
    pub fn add(&mut self, message: Message, is_first: bool) -> u32 {
        self.last_key += 1;
        let at = if is_first { 0 } else { self.waiting.len() };
        self.waiting.insert(at, Queued { key: self.last_key, message, held: false });
        self.last_key
    }

    /// Marks a waiting message as given to the agent, and moves to it what is to be told.
    pub fn send(
        &mut self,
        key: u32,
        is_steer: bool,
        untold: &mut Vec<String>,
    ) -> Option<(Queued, Vec<String>)> {
        let queued = self.waiting.extract_if(.., |queued| queued.key == key).next()?;
        // A command would take it for its arguments.
        let is_command = queued.message.text.trim().starts_with('/');
        let told = if is_command { Vec::new() } else { std::mem::take(untold) };
        self.sent.push(Given { queued: queued.clone(), told: told.clone() });
        self.steers.extend(is_steer.then_some(key));
        Some((queued, told))
    }

    pub fn edit(&mut self, key: u32, text: String) -> Result<(), Failure> {
        let queued = self.waiting.iter_mut().find(|queued| queued.key == key);
        let message = &mut queued.ok_or_else(|| gone(key))?.message;
        if text.trim().is_empty() && message.attachments.is_empty() {
            return Err(Failure::new("The message would be empty.").hint("Remove it instead."));
        }
        message.text = text;
        Ok(())
    }

    /// Removes one waiting message, or all, and gives them as drafts.
    pub fn take_back(&mut self, key: Option<u32>) -> Result<Vec<Message>, Failure> {
        self.check(key)?;
        let taken = self.waiting.extract_if(.., |queued| key.is_none_or(|key| key == queued.key));
        Ok(taken.map(|queued| queued.message.into_draft()).collect())
    }

    /// Lets one held message go, or all.
    pub fn release(&mut self, key: Option<u32>) -> Result<(), Failure> {
        self.check(key)?;
        for queued in &mut self.waiting {
            queued.held &= key.is_some_and(|key| key != queued.key);
        }
        Ok(())
    }

    pub fn hold(&mut self) {
        self.waiting.iter_mut().for_each(|queued| queued.held = true);
    }

    /// Lets go of the sent message with this text, which the transcript now has, and says whether there was one.
    pub fn landed(&mut self, text: &str) -> bool {
        [&mut self.sent, &mut self.late].into_iter().any(|given| {
            let at = given.iter().position(|it| it.queued.message.text.trim() == text.trim());
            at.map(|at| given.remove(at)).is_some()
        })
    }

    /// Lets go of every sent message, as its turn is done. A steer is awaited again if another turn begins.
    pub fn all_landed(&mut self) {
        let steers = std::mem::take(&mut self.steers);
        self.late = self.sent.drain(..).filter(|it| steers.contains(&it.queued.key)).collect();
    }

    pub fn turn_began(&mut self) {
        self.sent.splice(..0, self.late.drain(..));
    }

    /// Holds one sent message, or all, for the user: the agent never read it, nor what it was told with it.
    pub fn recall(&mut self, key: Option<u32>, untold: &mut Vec<String>) {
        let unread = self.sent.extract_if(.., |it| key.is_none_or(|key| key == it.queued.key));
        let (held, told): (Vec<_>, Vec<_>) =
            unread.map(|Given { queued, told }| (Queued { held: true, ..queued }, told)).unzip();
        self.waiting.splice(..0, held);
        untold.splice(..0, told.concat());
    }

    fn check(&self, key: Option<u32>) -> Result<(), Failure> {
        let unknown = key.filter(|&key| self.waiting.iter().all(|queued| queued.key != key));
        unknown.map_or(Ok(()), |key| Err(gone(key)))
    }
}

fn gone(key: u32) -> Failure {
    Failure::new(format!("Message {key} is not in the queue: it has been sent or taken back."))
}
