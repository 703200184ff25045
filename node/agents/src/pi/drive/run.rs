//! One process of Pi: its orders and its events.

use std::collections::BTreeMap;

use pan_model::api::{Cause, Trouble, Usage};

use super::cards::{CANCEL, Dialog};
use super::tuning::Tuner;
use super::turn::Turn;
use super::wire::Wire;
use super::{PRODUCT, Pi, command, open, stream, trouble};
use crate::drive::blocks::Blocks;
use crate::drive::support::retry_note;
use crate::drive::told::Told;
use crate::drive::{Link, Order, Report, Session, Start};
use crate::json::Json;
use crate::text::without_escapes;

/// Starts Pi, and serves the link until its orders end.
pub async fn run(pi: &Pi, start: Start, link: Link) -> Result<(), Trouble> {
    let Link { mut orders, reports, runner } = link;
    let command = command::supervised(&pi.installation, &start)?;
    let mut wire = Wire::new(runner.spawn(PRODUCT.harness, command)?);
    let (tuner, out) = open::open(pi, &start, &mut wire).await?;
    let mut pi = Running {
        wire,
        out,
        told: Told(tuner.now()),
        tuner,
        turn: None,
        blocks: Blocks::default(),
        usage: Usage::default(),
        cards: BTreeMap::new(),
    };
    loop {
        for report in pi.out.drain(..) {
            reports.send(report).await;
        }
        if start.session == Session::None {
            break;
        }
        tokio::select! {
            order = orders.recv() => match order {
                Some(order) => pi.obey(order).await?,
                None => break,
            },
            line = pi.wire.next() => pi.read(Json::parse(&line?).unwrap_or_default()),
        }
        pi.settle().await?;
    }
    pi.wire.finish().await;
    Ok(())
}

struct Running {
    wire: Wire,
    /// What is yet to be reported.
    out: Vec<Report>,
    tuner: Tuner,
    told: Told,
    turn: Option<Turn>,
    blocks: Blocks,
    usage: Usage,
    /// The dialogs that wait for the user, by id.
    cards: BTreeMap<String, Dialog>,
}

impl Running {
    async fn obey(&mut self, order: Order) -> Result<(), Trouble> {
        match order {
            Order::Prompt(prompt) => self.turn().say(&prompt, None)?,
            Order::Steer(prompt) => self.turn().say(&prompt, Some(prompt.key))?,
            Order::Compact(keep) => self.turn().compact(&keep),
            Order::Interrupt => self.turn().interrupt(),
            Order::Answer { card, answer } => {
                if let Some(dialog) = self.cards.remove(&card) {
                    self.wire.reply(&card, dialog.response(&answer));
                }
            }
            Order::Tune(change) => {
                let refusal = self.tuner.apply(&mut self.wire, &change).await?;
                self.out.push(self.told.answer(refusal, self.tuner.now()));
            }
        }
        Ok(())
    }

    /// The turn under way, which begins if there is none.
    fn turn(&mut self) -> &mut Turn {
        self.turn.get_or_insert_with(|| {
            self.out.push(Report::TurnStarted);
            Turn::default()
        })
    }

    /// Moves the turn on, and reports its end. A card keeps it open, whichever extension asked.
    async fn settle(&mut self) -> Result<(), Trouble> {
        let Some(turn) = &mut self.turn else { return Ok(()) };
        let is_over = turn.advance(&mut self.wire, &mut self.out).await?;
        // The abort has gone first, so that a dismissal is not taken for leave to go on.
        if turn.interrupted {
            self.withdraw();
        }
        if let Some(turn) = self.turn.take_if(|_| is_over && self.cards.is_empty()) {
            // An extension may have changed any of these, and Pi does not say so.
            let session = self.tuner.session.clone();
            self.tuner.refresh(&mut self.wire).await?;
            if self.tuner.session != session {
                self.out.push(Report::Opened(self.tuner.session.clone()));
            }
            self.retune();
            self.out.push(Report::TurnEnded(turn.ending()));
        }
        Ok(())
    }

    fn retune(&mut self) {
        self.out.extend(self.told.change(self.tuner.now()));
    }

    fn withdraw(&mut self) {
        for id in std::mem::take(&mut self.cards).into_keys() {
            self.wire.reply(&id, CANCEL);
            self.out.push(Report::Withdrawn(id));
        }
    }

    fn read(&mut self, event: Json<'_>) {
        let [kind, update] = event.fields(["type", "assistantMessageEvent"]);
        match kind.word() {
            "message_update" => self.out.extend(stream::update(&mut self.blocks, update)),
            "message_end" => self.message(event.get("message")),
            "tool_execution_update" | "tool_execution_end" => {
                self.out.extend(stream::output(event))
            }
            "response" => self.turn.iter_mut().for_each(|it| it.answered(event, &mut self.out)),
            "agent_start" => self.turn().running = true,
            "agent_settled" => {
                let turn = self.turn();
                turn.running = false;
                turn.interrupted |= event.get("aborted").is_true();
                self.withdraw();
            }
            "compaction_start" => {
                self.turn().compacting = true;
                self.out.push(Report::Compacting(true));
            }
            "compaction_end" => self.compacted(event.get("result")),
            "auto_retry_start" => self.retry(event),
            "auto_retry_end" => self.out.push(Report::Note(None)),
            "extension_ui_request" => self.dialog(event),
            "extension_error" => {
                self.note(&format!("An extension failed: {}", event.get("error").text()))
            }
            _ => {}
        }
    }

    fn message(&mut self, message: Json<'_>) {
        let [role, usage, stop, error] =
            message.fields(["role", "usage", "stopReason", "errorMessage"]);
        if role.word() == "assistant" {
            self.turn().failure = (stop.word() == "error").then(|| trouble(&error.text()));
            let context = Some(stream::count(&mut self.usage, usage)).filter(|&tokens| tokens > 0);
            self.measured(context.or(self.usage.context));
        }
    }

    fn compacted(&mut self, result: Json<'_>) {
        self.turn().compacting = false;
        self.out.push(Report::Compacting(false));
        if result.exists() {
            stream::count(&mut self.usage, result.get("usage"));
            self.measured(result.get("estimatedTokensAfter").number());
        }
    }

    fn measured(&mut self, context: Option<u64>) {
        (self.usage.context, self.usage.window) = (context, self.tuner.window);
        self.out.push(Report::Usage(self.usage));
    }

    fn retry(&mut self, event: Json<'_>) {
        let [said, attempt, most] = event.fields(["errorMessage", "attempt", "maxAttempts"]);
        let trouble = trouble(&said.text());
        if trouble.cause == Cause::NotSignedIn {
            self.wire.tell(serde_json::json!({"type": "abort_retry"}));
        } else {
            self.note(&retry_note(&trouble, attempt, most));
        }
    }

    fn dialog(&mut self, request: Json<'_>) {
        let [id, method, message, key, status] =
            request.fields(["id", "method", "message", "statusKey", "statusText"]);
        if let Some((dialog, ask, effect, like)) = Dialog::of(request) {
            self.turn();
            self.cards.insert(id.word().into(), dialog);
            self.out.push(Report::Card { key: id.word().into(), ask, waits: true, effect, like });
        } else if method.word() == "notify" {
            self.note(&message.text());
        } else if key.word() == "pan-mode" {
            self.tuner.mode = serde_json::from_str(status.raw()).unwrap_or(self.tuner.mode);
            self.retune();
        }
    }

    fn note(&mut self, text: &str) {
        self.out.push(Report::Note(Some(without_escapes(text))));
    }
}
