//! What the server says of turns, settings and requests, whether pan or a terminal caused it.
//!
//! A terminal may open other threads in the same server. Those are not heard, nor answered.

use pan_model::api::{Cause, Mode, Trouble};
use serde_json::json;

use super::cards::{self, Request};
use super::thread::{Thread, Turn, Waiting};
use super::{settings, trouble};
use crate::drive::{Effect, Ending, Likeness, Report};
use crate::json::Json;
use crate::text::one_line;

/// JSON-RPC's code for a method that the receiver lacks.
const UNKNOWN_METHOD: i32 = -32601;

impl Thread {
    /// Takes one message from the server.
    pub async fn hear(&mut self, message: &str) -> Result<(), Trouble> {
        let [id, method, params] =
            Json::parse_fields(message, ["id", "method", "params"]).unwrap_or_default();
        let (method, thread) = (method.word(), params.get("threadId").word());
        if thread != self.id && !self.is_subagent(thread, method, params) {
            if is_shown(method, params) {
                self.report(Report::Strayed).await;
            }
            return Ok(());
        }
        match method {
            _ if id.exists() => self.request(id, method, params).await?,
            "serverRequest/resolved" => self.withdraw(params.get("requestId").raw()).await,
            "warning" => self.link.runner.log(&params.get("message").text()),
            "thread/tokenUsage/updated" => self.count(thread, params.get("tokenUsage")).await,
            _ if thread != self.id => self.hear_subagent(thread, method, params).await?,
            "turn/started" => self.begin(params.get("turn")).await?,
            "turn/completed" => self.end(params.get("turn")).await?,
            "thread/settings/updated" => self.retune(params.get("threadSettings")).await?,
            "thread/archived" | "thread/deleted" | "thread/closed" => {
                let verb = method.trim_start_matches("thread/");
                return Err(Trouble::new(Cause::Other, format!("Codex has {verb} the thread.")));
            }
            "error" if params.get("willRetry").is_true() => self.retry(params.get("error")).await,
            _ if method.starts_with("item/") => self.hear_item(method, params).await,
            _ => {}
        }
        Ok(())
    }

    /// Takes back the cards of a thread whose turn has ended.
    pub async fn withdraw_all(&mut self, thread: &str) {
        let waiting = self.waiting.iter().filter(|(_, waiting)| waiting.thread == thread);
        for key in waiting.map(|(key, _)| key.clone()).collect::<Vec<_>>() {
            self.withdraw(&key).await;
        }
    }

    /// Reports how much goes on in the background, if that has changed.
    pub async fn count_background(&mut self) {
        let working = self.subagents.values().filter(|subagent| subagent.turn.is_some());
        let count = working.count() + self.lingering.len();
        if std::mem::replace(&mut self.background, count) != count {
            self.report(Report::Background(count.try_into().unwrap_or(u32::MAX))).await;
        }
    }

    async fn request(
        &mut self,
        id: Json<'_>,
        method: &str,
        params: Json<'_>,
    ) -> Result<(), Trouble> {
        let [thread, item] = params.fields(["threadId", "itemId"]).map(Json::word);
        let (key, id) = (id.raw().to_owned(), serde_json::from_str(id.raw()).unwrap_or_default());
        let Some(request) = Request::read(method, params, self.calls.get(item)) else {
            let error =
                json!({"code": UNKNOWN_METHOD, "message": format!("pan does not serve {method}")});
            return self.server.send(json!({"id": id, "error": error})).await;
        };
        let mode = self.turn.as_ref().map_or(self.tuning.mode, |turn| turn.mode);
        if let Some(answer) = cards::foregone(method, params, mode, &self.readable) {
            return self.server.send(json!({"id": id, "result": request.result(answer)})).await;
        }
        let (ask, effect, like) =
            (request.ask.clone(), request.effect.clone(), request.like.clone());
        self.waiting.insert(key.clone(), Waiting { id, thread: thread.to_owned(), request });
        self.report(Report::Card { key, ask, waits: true, effect, like }).await;
        Ok(())
    }

    async fn withdraw(&mut self, key: &str) {
        if self.waiting.remove(key).is_some() {
            self.report(Report::Withdrawn(key.to_owned())).await;
        }
    }

    async fn count(&mut self, thread: &str, tokens: Json<'_>) {
        self.meter.count(thread, tokens, thread != self.id || self.turn.is_some());
        if thread == self.id {
            self.meter.measure(tokens);
        }
        self.report(Report::Usage(self.meter.usage())).await;
    }

    async fn begin(&mut self, turn: Json<'_>) -> Result<(), Trouble> {
        let id = turn.get("id").word().to_owned();
        self.turns.insert(id.clone());
        self.expected = false;
        if self.turn.replace(Turn { id, mode: self.tuning.mode, ..Turn::default() }).is_none() {
            self.report(Report::TurnStarted).await;
        }
        if self.stopping { self.interrupt().await } else { Ok(()) }
    }

    async fn end(&mut self, ended: Json<'_>) -> Result<(), Trouble> {
        let [id, status, error] = ended.fields(["id", "status", "error"]);
        let ending = match status.word() {
            "interrupted" => Ending::Interrupted,
            "failed" => Ending::Failed(trouble::of_turn(error)),
            _ => Ending::Done,
        };
        // A turn can fail before it is announced.
        if self.turn.is_none() && std::mem::take(&mut self.expected) {
            self.report(Report::TurnStarted).await;
        }
        let turn = self.turn.take().unwrap_or_default();
        self.withdraw_all(&self.id.clone()).await;
        self.settle_commands().await?;
        self.stopping &= self.expected;
        if turn.compacting {
            self.report(Report::Compacting(false)).await;
        }
        if turn.retrying {
            self.report(Report::Note(None)).await;
        }
        let unread: Vec<_> =
            self.unread.extract_if(.., |unread| unread.turn == id.word()).collect();
        // A turn that ran to its end has left out only what a hook refused.
        for unread in unread.into_iter().filter(|_| ending != Ending::Done) {
            self.report(Report::Unread(unread.key)).await;
        }
        if let Some(ask) = turn.parting.filter(|_| ending == Ending::Done) {
            let (effect, like) = (Effect::Other, Likeness::default());
            self.report(Report::Card { key: turn.id, ask, waits: false, effect, like }).await;
        }
        self.report(Report::TurnEnded(ending)).await;
        Ok(())
    }

    /// Codex lets commands outlive their turn, even an interrupted one. Those of a turn that pan stopped are ended.
    async fn settle_commands(&mut self) -> Result<(), Trouble> {
        if self.calls.is_empty() && !self.stopping {
            return Ok(());
        }
        let running = self
            .server
            .list("thread/backgroundTerminals/list", json!({"threadId": self.id}))
            .await?;
        let earlier = std::mem::take(&mut self.lingering);
        for command in running {
            let item = command["itemId"].as_str().unwrap_or_default();
            if self.stopping && !earlier.contains(item) {
                let params = json!({"threadId": self.id, "processId": command["processId"]});
                let _ = self.server.call("thread/backgroundTerminals/terminate", params).await?;
            } else {
                self.lingering.insert(item.to_owned());
            }
        }
        self.count_background().await;
        Ok(())
    }

    async fn retune(&mut self, settings: Json<'_>) -> Result<(), Trouble> {
        let mut tuning = settings::tuning(settings);
        tuning.effort =
            tuning.effort.clone().or_else(|| self.catalog.settle(tuning.clone()).effort);
        if let Some(echo) = self.echoes.iter().position(|echo| *echo == tuning) {
            self.echoes.drain(..=echo);
            return Ok(());
        }
        self.echoes.clear();
        let before = std::mem::replace(&mut self.tuning, tuning.clone());
        if before == tuning {
            return Ok(());
        }
        // The terminal leaves plan mode without a change of permissions.
        if before.mode == Some(Mode::Plan) && tuning.mode == Some(Mode::Ask) {
            self.apply(tuning.clone()).await?;
        }
        self.report(Report::Tuned(tuning)).await;
        Ok(())
    }

    async fn retry(&mut self, error: Json<'_>) {
        let Some(turn) = &mut self.turn else { return };
        turn.retrying = true;
        self.blank_unfinished().await;
        let [message, details] = error.fields(["message", "additionalDetails"]);
        let note = format!("{} {}", message.text(), details.text());
        self.report(Report::Note(Some(one_line(&note)))).await;
    }
}

/// Whether the terminal has begun the thread that a message is about, or marked it as read.
fn is_shown(method: &str, params: Json<'_>) -> bool {
    match method {
        "thread/started" => params.get("thread").get("threadSource").word() == "user",
        "thread/readState/changed" => params.get("readState").get("firstUnread").raw() == "null",
        _ => false,
    }
}
