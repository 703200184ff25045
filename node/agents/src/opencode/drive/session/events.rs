//! What a server's events mean for a session and its turn.

use jiff::Timestamp;
use pan_model::api::Cause;

use super::Session;
use crate::drive::{Ending, Report};
use crate::json::Json;
use crate::opencode::changes::SHELL_PROMPT;
use crate::opencode::drive::failure;
use crate::opencode::parse;

/// OpenCode waits as long as a provider tells it to. A wait of more milliseconds than this fails the turn.
const LONGEST_WAIT: i64 = 60_000;

impl Session<'_> {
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
            if kind == "message.updated" && info.get("role").word() == "user" {
                self.reports.send(Report::Strayed).await;
            }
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
        // A card needs a turn, even that of a subagent in the background.
        if !self.cards.is_empty() {
            self.begin().await;
        }
        self.settle().await;
    }

    fn includes(&self, session: &str) -> bool {
        session == self.id || self.subagents.contains_key(session)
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
}
