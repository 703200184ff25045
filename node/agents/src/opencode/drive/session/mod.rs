//! One session of a server: orders become requests, and events become reports.
//!
//! A turn ends when the session is idle and every request of pan's has returned, since only then is
//! all of it stored.

mod events;

use std::collections::HashMap;

use jiff::Timestamp;
use pan_model::api::{Ask, Mode, Trouble, Usage};
use serde_json::json;

use super::api::Api;
use super::cards::Cards;
use super::drafts::Drafts;
use super::outbox::Outbox;
use super::plugin;
use super::tuning::Tuner;
use crate::drive::harmless::Readable;
use crate::drive::{Effect, Ending, Order, Prompt, Report, Reports, Start};

/// A session and its subagents.
pub struct Session<'a> {
    pub outbox: Outbox,
    pub tuner: Tuner,
    id: String,
    start: &'a Start,
    api: Api,
    reports: Reports,
    cards: Cards,
    /// Whether each subagent is at work.
    subagents: HashMap<String, bool>,
    background: u32,
    usage: Usage,
    turn: Option<Turn>,
    /// The newest message that came from the terminal, until its text shows that somebody typed it.
    typed: Option<String>,
    /// When the newest message of the user's was made, in milliseconds since 1970.
    newest: i64,
    /// The message that stands for a `!` command in the terminal.
    shell_prompt: String,
    has_note: bool,
}

#[derive(Default)]
struct Turn {
    is_busy: bool,
    /// The last error, which a later reply makes good.
    error: Option<Ending>,
    /// Why pan is ending it.
    stop: Option<Ending>,
    is_replying: bool,
    /// A reply has failed, and the session will be called idle once before that is stored.
    is_halting: bool,
    /// The context has overflowed, and no reply has fitted since.
    has_overflowed: bool,
    is_compacting: bool,
    is_retrying: bool,
    drafts: Drafts,
}

impl<'a> Session<'a> {
    pub fn new(id: String, start: &'a Start, api: Api, reports: Reports, tuner: Tuner) -> Self {
        Self {
            outbox: Outbox::new(api.clone(), &id),
            cards: Cards::new(api.clone(), reports.clone(), Readable::of(start, &[])),
            tuner,
            id,
            start,
            api,
            reports,
            subagents: HashMap::new(),
            background: 0,
            usage: Usage::default(),
            turn: None,
            typed: None,
            newest: Timestamp::now().as_millisecond(),
            shell_prompt: String::new(),
            has_note: false,
        }
    }

    /// Tells the user something until the turn ends.
    pub async fn note(&mut self, note: Option<String>) {
        if std::mem::replace(&mut self.has_note, note.is_some()) || self.has_note {
            self.reports.send(Report::Note(note)).await;
        }
    }

    pub async fn order(&mut self, order: Order) {
        match order {
            Order::Prompt(prompt) => self.prompt(prompt, false).await,
            Order::Steer(prompt) => self.prompt(prompt, true).await,
            Order::Compact(keep) => {
                self.begin().await;
                match plugin::keep(self.start, &keep) {
                    Ok(()) => self.outbox.compact(&self.tuner),
                    Err(error) => self.fail(error.into()),
                }
            }
            Order::Interrupt => self.stop(Ending::Interrupted).await,
            Order::Answer { card, answer } => self.cards.answer(&card, answer).await,
            Order::Tune(change) => {
                let tuned = self.tuner.tune(change).map(|()| Report::Tuned(self.tuner.tuning()));
                self.reports.send(tuned.unwrap_or_else(Report::Refused)).await;
            }
        }
        self.settle().await;
    }

    /// Takes the outcome of one of the outbox's requests.
    pub async fn returned(&mut self, outcome: Result<(), (Trouble, Option<u32>)>) {
        if let Err((trouble, steer)) = outcome {
            for key in steer.into_iter().chain(self.outbox.take_back()) {
                self.reports.send(Report::Unread(key)).await;
            }
            self.fail(trouble);
        }
        self.settle().await;
    }

    async fn prompt(&mut self, prompt: Prompt, is_steer: bool) {
        let key = prompt.key;
        if self.begin().await.stop.is_some() {
            return self.reports.send(Report::Unread(key)).await;
        }
        if let Err(error) = self.outbox.prompt(prompt, is_steer, &self.tuner) {
            if is_steer {
                self.reports.send(Report::Unread(key)).await;
            }
            self.fail(error.into());
        }
    }

    /// The turn, which begins now if there is none.
    async fn begin(&mut self) -> &mut Turn {
        if self.turn.is_none() {
            self.reports.send(Report::TurnStarted).await;
        }
        self.turn.get_or_insert_default()
    }

    fn fail(&mut self, trouble: Trouble) {
        if let Some(turn) = &mut self.turn {
            turn.error.get_or_insert(Ending::Failed(trouble));
        }
    }

    async fn stop(&mut self, why: Ending) {
        if let Some(turn) = &mut self.turn {
            turn.stop.get_or_insert(why);
        }
        for key in self.outbox.take_back() {
            self.reports.send(Report::Unread(key)).await;
        }
        // It fails only if the server has ended, which its events tell.
        let _ = self.api.post(&format!("/session/{}/abort", self.id), &json!({})).await;
    }

    /// Ends the turn if nothing more will come of it.
    async fn settle(&mut self) {
        let Some(turn) = self.turn.as_mut().filter(|it| !it.is_busy && self.outbox.is_empty())
        else {
            return;
        };
        self.cards.close(&self.id).await;
        if !self.cards.is_empty() {
            return;
        }
        let ending = turn.stop.take().or(turn.error.take()).unwrap_or(Ending::Done);
        if ending == Ending::Done && self.outbox.remind() {
            turn.is_busy = true;
            return;
        }
        let plan = turn.drafts.last_words.take();
        self.compacting(false).await;
        self.turn = None;
        self.outbox.take_back();
        self.cards.end_turn();
        self.note(None).await;
        self.count_background().await;
        if let Some(text) = plan.filter(|_| self.tuner.mode == Mode::Plan && ending == Ending::Done)
        {
            let (key, ask) = (format!("plan {}", self.newest), Ask::Plan { text });
            let (effect, like) = (Effect::Other, Default::default());
            self.reports.send(Report::Card { key, ask, waits: false, effect, like }).await;
        }
        self.reports.send(Report::TurnEnded(ending)).await;
    }

    async fn compacting(&mut self, is_compacting: bool) {
        if let Some(turn) = &mut self.turn
            && std::mem::replace(&mut turn.is_compacting, is_compacting) != is_compacting
        {
            self.reports.send(Report::Compacting(is_compacting)).await;
        }
    }

    /// A subagent is in the background once it has outlasted a turn.
    async fn count_background(&mut self) {
        let busy = self.subagents.values().filter(|is_busy| **is_busy).count() as u32;
        let count = if self.turn.is_some() { busy.min(self.background) } else { busy };
        if std::mem::replace(&mut self.background, count) != count {
            self.reports.send(Report::Background(count)).await;
        }
    }
}
