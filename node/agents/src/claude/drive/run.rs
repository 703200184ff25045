//! One process of Claude Code: its start, its orders and its messages.

use std::collections::BTreeMap;

use pan_model::api::{Answer, Cause, Mode, Trouble};
use serde_json::json;

use super::cards::{self, Request};
use super::open::{Opened, open};
use super::stream::{self, Stream};
use super::tuning::Tuner;
use super::turn::Turn;
use super::usage::Meter;
use super::wire::Wire;
use super::{PRODUCT, command, trouble};
use crate::drive::support::retry_note;
use crate::drive::told::Told;
use crate::drive::{Image, Link, Order, Report, Session, Start};
use crate::enclosure::with_context_defused;
use crate::installation::Installation;
use crate::json::Json;

/// Starts Claude Code, and serves the link until its orders end.
pub async fn run(installation: &Installation, start: Start, link: Link) -> Result<(), Trouble> {
    let Link { mut orders, reports, runner } = link;
    let command = command::supervised(installation, &start)?;
    let mut wire = Wire::new(runner.spawn(PRODUCT.harness, command)?);
    let Opened { session, tuner, meter, out } = open(installation, &start, &mut wire).await?;
    let mut claude = Running {
        wire,
        out,
        session,
        told: Told(tuner.now()),
        tuner,
        turn: None,
        stream: Stream::default(),
        meter,
        cards: BTreeMap::new(),
        retrying: false,
    };
    loop {
        for report in claude.out.drain(..) {
            reports.send(report).await;
        }
        if start.session == Session::None {
            break;
        }
        tokio::select! {
            order = orders.recv() => match order {
                Some(order) => claude.obey(order).await?,
                None => break,
            },
            line = claude.wire.next() => claude.read(&line?).await?,
        }
        claude.settle();
    }
    if claude.turn.is_some() {
        claude.interrupt();
    }
    claude.wire.finish().await;
    Ok(())
}

struct Running {
    wire: Wire,
    /// What is yet to be reported.
    out: Vec<Report>,
    session: String,
    tuner: Tuner,
    told: Told,
    turn: Option<Turn>,
    stream: Stream,
    meter: Meter,
    /// The requests that wait for the user, by id.
    cards: BTreeMap<String, String>,
    /// A note is up that the model's next word makes untrue.
    retrying: bool,
}

impl Running {
    async fn obey(&mut self, order: Order) -> Result<(), Trouble> {
        match order {
            Order::Prompt(prompt) => self.say(&prompt.text, &prompt.images, None)?,
            Order::Steer(prompt) => self.say(&prompt.text, &prompt.images, Some(prompt.key))?,
            Order::Compact(keep) => self.say(format!("/compact {keep}").trim_end(), &[], None)?,
            Order::Interrupt => self.interrupt(),
            Order::Answer { card, answer } => self.answer(&card, &answer),
            Order::Tune(change) => {
                let refusal = self.tuner.apply(&mut self.wire, &change).await?;
                self.out.push(self.told.answer(refusal, self.tuner.now()));
            }
        }
        Ok(())
    }

    fn say(&mut self, text: &str, images: &[Image], steer: Option<u32>) -> Result<(), Trouble> {
        let id = self.wire.say(&with_context_defused(text), images)?;
        self.turn().waiting.insert(id, steer);
        Ok(())
    }

    fn interrupt(&mut self) {
        self.turn().interrupted = true;
        self.wire.tell(&json!({"subtype": "interrupt", "cancel_queued": true}));
        // A background subagent's request would outlast the interrupt.
        for id in std::mem::take(&mut self.cards).into_keys() {
            self.wire.reply(&id, Ok(cards::deny("The user interrupted the turn.")));
            self.out.push(Report::Withdrawn(id));
        }
    }

    fn answer(&mut self, id: &str, answer: &Answer) {
        let Some(request) = self.cards.remove(id) else { return };
        let request = Request::new(Json::parse(&request).unwrap_or_default());
        self.wire.reply(id, Ok(request.reply(answer)));
        if (request.tool, answer) == (cards::PLAN, &Answer::Allow) {
            self.tuner.mode = Mode::Edits;
        }
    }

    /// The turn under way, which begins if there is none.
    fn turn(&mut self) -> &mut Turn {
        self.turn.get_or_insert_with(|| {
            self.out.push(Report::TurnStarted);
            self.stream.last_text.clear();
            Turn::default()
        })
    }

    /// Reports a changed tuning, and the end of the turn. A card keeps the turn open, whoever asked.
    fn settle(&mut self) {
        if self.told.0.mode != Some(self.tuner.mode) {
            self.retune();
        }
        if let Some(turn) = self.turn.take_if(|turn| turn.is_over() && self.cards.is_empty()) {
            self.recovered();
            self.out.push(Report::TurnEnded(turn.ending()));
        }
    }

    fn retune(&mut self) {
        self.out.extend(self.told.change(self.tuner.now()));
    }

    fn recovered(&mut self) {
        if std::mem::take(&mut self.retrying) {
            self.out.push(Report::Note(None));
        }
    }

    async fn read(&mut self, line: &str) -> Result<(), Trouble> {
        let whole = || Json::parse(line).unwrap_or_default();
        let [kind, parent, event, message, outcome, error] = Json::parse_fields(
            line,
            ["type", "parent_tool_use_id", "event", "message", "tool_use_result", "error"],
        )
        .unwrap_or_default();
        match kind.word() {
            // A subagent has a timeline of its own.
            "stream_event" | "assistant" | "user" if parent.exists() => {}
            "stream_event" => {
                self.recovered();
                self.out.extend(self.stream.event(event));
            }
            "assistant" if error.exists() => self.turn().error = error.text().into(),
            "assistant" if message.get("model").word() != "<synthetic>" => {
                self.out.extend(self.stream.block(message));
                self.meter.measure(message.get("usage"));
                self.out.push(Report::Usage(self.meter.usage));
            }
            "user" => self.out.extend(stream::results(message, outcome)),
            "system" => self.system(whole()),
            "command_lifecycle" => self.lifecycle(whole()),
            "conversation_reset" => self.meter.usage.context = None,
            "control_request" => self.request(whole()),
            "control_cancel_request" => {
                let withdrawn = self.cards.remove_entry(whole().get("request_id").word());
                self.out.extend(withdrawn.map(|(id, _)| Report::Withdrawn(id)));
            }
            "result" => self.result(whole()).await?,
            _ => {}
        }
        Ok(())
    }

    async fn result(&mut self, result: Json<'_>) -> Result<(), Trouble> {
        let [session, requests] = result.fields(["session_id", "num_turns"]);
        self.moved(session);
        self.turn().conclude(result);
        // No request was made, so this was a command, and `/model` and `/effort` announce nothing.
        if requests.number() == Some(0) {
            self.tuner.refresh(&mut self.wire).await?;
            self.retune();
        }
        self.meter.count(result, self.told.0.model.as_deref().unwrap_or_default());
        self.out.push(Report::Usage(self.meter.usage));
        Ok(())
    }

    fn moved(&mut self, session: Json<'_>) {
        if let Some(session) = session.some_text().filter(|session| *session != self.session) {
            self.session.clone_from(&session);
            self.out.push(Report::Opened(session));
        }
    }

    fn lifecycle(&mut self, event: Json<'_>) {
        let [id, state] = event.fields(["command_uuid", "state"]).map(Json::word);
        let Some(turn) = self.turn.as_mut().filter(|_| state != "queued") else { return };
        let Some(steer) = turn.waiting.remove(id) else { return };
        match state {
            "started" => turn.working = true,
            "completed" => {}
            _ => self.out.extend(steer.map(Report::Unread)),
        }
    }

    fn request(&mut self, message: Json<'_>) {
        let [id, whole] = message.fields(["request_id", "request"]);
        let (id, request) = (id.word(), Request::new(whole));
        if whole.get("subtype").word() != "can_use_tool" {
            return self.wire.reply(id, Err("pan does not serve this request."));
        }
        if let Some(verdict) = request.verdict(self.tuner.mode) {
            return self.wire.reply(id, Ok(verdict));
        }
        self.turn();
        let (ask, effect) = request.card(&self.stream.last_text);
        self.cards.insert(id.into(), whole.raw().into());
        let like = request.likeness();
        self.out.push(Report::Card { key: id.into(), ask, waits: true, effect, like });
    }

    fn system(&mut self, event: Json<'_>) {
        let [subtype, mode] = event.fields(["subtype", "permissionMode"]).map(Json::word);
        match subtype {
            "init" => {
                self.moved(event.get("session_id"));
                self.turn().working = true;
            }
            "session_state_changed" if event.get("state").word() == "idle" => {
                self.turn.iter_mut().for_each(|turn| turn.working = false);
            }
            "status" => self.status(event),
            "compact_boundary" => {
                self.meter.usage.context =
                    event.get("compact_metadata").get("post_tokens").number();
            }
            "api_retry" => self.retry(event),
            "background_tasks_changed" => {
                let tasks = event.get("tasks").list().len();
                self.out.push(Report::Background(tasks.try_into().unwrap_or(u32::MAX)));
            }
            // Between turns nothing would take the draft away again.
            "task_progress" if self.turn.is_some() => self.out.push(stream::progress(event)),
            _ => {}
        }
        if !mode.is_empty() {
            self.tuner.moved(mode);
        }
    }

    fn status(&mut self, event: Json<'_>) {
        let [status, outcome, error] = event.fields(["status", "compact_result", "compact_error"]);
        if status.word() == "compacting" || outcome.exists() {
            self.out.push(Report::Compacting(!outcome.exists()));
        }
        if let Some(error) = error.some_text().filter(|_| !self.turn().interrupted) {
            self.out.push(Report::Note(Some(format!("The context was not compacted: {error}"))));
        }
    }

    fn retry(&mut self, event: Json<'_>) {
        let [kind, status, attempt, most] =
            event.fields(["error", "error_status", "attempt", "max_retries"]);
        let said = status.number::<u16>().map(|status| format!("the API answered {status}."));
        let trouble =
            trouble(kind.word(), status.number(), said.as_deref().unwrap_or("no reply came."));
        if trouble.cause == Cause::NotSignedIn {
            self.turn().failure = Some(trouble);
            return self.interrupt();
        }
        self.retrying = true;
        let note = retry_note(&trouble, attempt, most);
        self.out.push(Report::Note(Some(note)));
    }
}
