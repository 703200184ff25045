//! One session of a server: orders become requests, and events become reports.
//!
//! A turn ends when the session is idle and every request of pan's has returned, since only then is
//! all of it stored.

use std::collections::HashMap;

use jiff::Timestamp;
use pan_model::api::{Ask, Cause, Mode, Trouble, Usage};
use serde_json::json;

use super::api::Api;
use super::cards::Cards;
use super::drafts::Drafts;
use super::outbox::Outbox;
use super::tuning::Tuner;
use super::{failure, plugin};
use crate::drive::{Effect, Ending, Order, Prompt, Report, Reports, Start};
use crate::json::Json;
use crate::opencode::changes::SHELL_PROMPT;
use crate::opencode::parse;

/// OpenCode waits as long as a provider tells it to. A wait of more milliseconds than this fails the turn.
const LONGEST_WAIT: i64 = 60_000;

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
            cards: Cards::new(api.clone(), reports.clone(), start.cwd.clone()),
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

    pub async fn event(&mut self, event: &str) {
        let [payload] = Json::parse_fields(event, ["payload"]).unwrap_or_default();
        let [kind, event] = payload.fields(["type", "properties"]);
        let [session, info, part, status, error, request] =
            event.fields(["sessionID", "info", "part", "status", "error", "requestID"]);
        let (kind, session) = (kind.word(), session.word());
        if kind == "session.created" && self.includes(info.get("parentID").word()) {
            self.subagents.insert(session.into(), false);
        }
        // The others are those that the terminal has moved to.
        if !self.includes(session) {
            return;
        }
        let is_own = session == self.id;
        match kind {
            "message.part.delta" if is_own => self.delta(event).await,
            "message.part.updated" => self.part(session, part).await,
            "message.updated" if is_own => self.message(info).await,
            "session.status" => self.status(session, status).await,
            "session.error" if is_own => self.error(error).await,
            "permission.asked" => self.cards.permission(event, self.tuner.mode).await,
            "question.asked" => self.cards.question(event).await,
            "permission.replied" | "question.replied" | "question.rejected" => {
                self.cards.answered(request.word()).await;
            }
            _ => {}
        }
    }

    fn includes(&self, session: &str) -> bool {
        session == self.id || self.subagents.contains_key(session)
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
        let ending = turn.stop.take().or(turn.error.take()).unwrap_or(Ending::Done);
        if ending == Ending::Done && self.outbox.remind() {
            turn.is_busy = true;
            return;
        }
        let plan = turn.drafts.last_words.take();
        self.compacting(false).await;
        self.turn = None;
        self.outbox.take_back();
        self.cards.close(&self.id).await;
        self.cards.end_turn();
        self.note(None).await;
        self.count_background().await;
        if let Some(text) = plan.filter(|_| self.tuner.mode == Mode::Plan && ending == Ending::Done)
        {
            let (key, ask) = (format!("plan {}", self.newest), Ask::Plan { text });
            self.reports.send(Report::Card { key, ask, waits: false, effect: Effect::Other }).await;
        }
        self.reports.send(Report::TurnEnded(ending)).await;
    }

    async fn status(&mut self, session: &str, status: Json<'_>) {
        let kind = status.get("type").word();
        if kind == "retry" {
            return self.retry(status).await;
        }
        if let Some(is_busy) = self.subagents.get_mut(session) {
            *is_busy = kind != "idle";
            if kind == "idle" {
                self.cards.close(session).await;
            }
            self.count_background().await;
        } else if kind != "idle" {
            let turn = self.begin().await;
            turn.is_busy = true;
            // An abort does nothing to a prompt that has not begun.
            if let Some(why) = turn.stop.clone() {
                self.stop(why).await;
            }
        } else if let Some(turn) = &mut self.turn {
            turn.is_busy = std::mem::take(&mut turn.is_halting);
            self.settle().await;
        }
    }

    async fn retry(&mut self, status: Json<'_>) {
        let [attempt, message, next] = status.fields(["attempt", "message", "next"]);
        let now = Timestamp::now().as_millisecond();
        let (said, wait) = (message.text(), next.number().unwrap_or(now).saturating_sub(now));
        if wait > LONGEST_WAIT {
            return self.stop(Ending::Failed(failure::named(Some(429), &said))).await;
        }
        if let Some(turn) = &mut self.turn {
            turn.is_retrying = true;
            self.note(Some(format!("Trying again (attempt {}): {said}", attempt.raw()))).await;
        }
    }

    async fn error(&mut self, error: Json<'_>) {
        let Some(turn) = &mut self.turn else { return };
        let ending = failure::ending(error);
        (turn.error, turn.is_halting) = (Some(ending.clone()), turn.is_replying);
        // OpenCode compacts and tries again, and would do so for ever with a prompt that cannot fit.
        if matches!(&ending, Ending::Failed(trouble) if trouble.cause == Cause::ContextFull)
            && !turn.drafts.is_summary()
            && std::mem::replace(&mut turn.has_overflowed, true)
        {
            self.stop(ending).await;
        }
    }

    async fn message(&mut self, message: Json<'_>) {
        let [id, role, time, parent, summary, error] =
            message.fields(["id", "role", "time", "parentID", "summary", "error"]);
        let [created, completed] = time.fields(["created", "completed"]);
        if role.word() == "user" {
            // Old messages are announced again whenever their summary changes.
            let created = created.number().unwrap_or_default();
            let is_new = created > self.newest;
            self.newest = self.newest.max(created);
            if self.outbox.stored(id.word(), is_new) {
                self.begin().await.is_busy = true;
            } else if is_new {
                self.typed = Some(message.raw().into());
            }
            return;
        }
        let Some(turn) = &mut self.turn else { return };
        let role = match summary.is_true() {
            true => "summary",
            false if parent.word() == self.shell_prompt => "shell",
            false => "assistant",
        };
        if turn.drafts.begin(id.word(), role) {
            turn.error = None;
            self.outbox.answered(parent.word());
        }
        if error.exists() {
            turn.error = Some(failure::ending(error));
        }
        turn.is_replying = !completed.exists();
        turn.is_halting &= turn.is_replying;
        self.compacting(summary.is_true() && !completed.exists()).await;
    }

    async fn part(&mut self, session: &str, part: Json<'_>) {
        let [kind, message, text, state] = part.fields(["type", "messageID", "text", "state"]);
        let is_own = session == self.id;
        // A subagent of an earlier run can be taken up again.
        if let Some(subagent) = state.get("metadata").get("sessionId").some_text() {
            self.subagents.entry(subagent).or_default();
        }
        if is_own && text.word() == SHELL_PROMPT {
            self.shell_prompt = message.word().into();
        }
        let is_typed = |typed: &mut String| {
            Json::parse(typed).is_some_and(|it| it.get("id").word() == message.word())
                && parse::is_typed(part)
        };
        if let Some(typed) = self.typed.take_if(is_typed) {
            let before = self.tuner.tuning();
            self.tuner.follow(Json::parse(&typed).unwrap_or_default());
            if self.tuner.tuning() != before {
                self.reports.send(Report::Tuned(self.tuner.tuning())).await;
            }
        }
        if kind.word() == "step-finish" {
            self.count(part, is_own).await;
        }
        let Some(turn) = &mut self.turn else { return };
        let drafts = &mut turn.drafts;
        let reports =
            if is_own { drafts.part(part) } else { Vec::from_iter(drafts.progress(session, part)) };
        if kind.word() == "step-start" && std::mem::take(&mut turn.is_retrying) {
            self.note(None).await;
        }
        for report in reports {
            self.reports.send(report).await;
        }
    }

    async fn delta(&mut self, event: Json<'_>) {
        let [part, text] = event.fields(["partID", "delta"]);
        let turn = self.turn.as_mut();
        if let Some(report) = turn.and_then(|it| it.drafts.delta(part.word(), text.text().into())) {
            self.reports.send(report).await;
        }
    }

    /// Adds one call of the model to the usage.
    async fn count(&mut self, step: Json<'_>, is_own: bool) {
        let [tokens, cost] = step.fields(["tokens", "cost"]);
        let [input, output, reasoning, cache] =
            tokens.fields(["input", "output", "reasoning", "cache"]);
        let [read, written] = cache.fields(["read", "write"]);
        let sum = |counts: &[Json<'_>]| {
            counts.iter().filter_map(|it| it.number::<u32>()).map(u64::from).sum::<u64>()
        };
        let (input, output) = (sum(&[input, read, written]), sum(&[output, reasoning]));
        let usage = &mut self.usage;
        usage.input += input;
        usage.output += output;
        usage.cost = Some(usage.cost.unwrap_or_default() + cost.number().unwrap_or(0.0));
        usage.window = self.tuner.window();
        if let Some(turn) = self.turn.as_mut().filter(|_| is_own) {
            let is_summary = turn.drafts.is_summary();
            turn.has_overflowed &= is_summary;
            usage.context = Some(if is_summary { output } else { input + output });
        }
        self.reports.send(Report::Usage(self.usage)).await;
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
