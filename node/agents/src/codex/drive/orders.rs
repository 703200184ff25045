//! Carrying out what pan asks of a thread.

use pan_model::api::{Answer, Mode, Trouble, Tuning};
use serde_json::{Value, json};

use super::catalog::REVIEW;
use super::server::Reply;
use super::thread::{Thread, Unread, Waiting};
use super::{settings, trouble};
use crate::drive::{Ending, Order, Prompt, Report};

impl Thread {
    pub async fn obey(&mut self, order: Order) -> Result<(), Trouble> {
        match order {
            Order::Prompt(prompt) => self.prompt(prompt).await,
            Order::Steer(prompt) => self.say(prompt).await,
            // Codex takes no word on what to keep.
            Order::Compact(_) => {
                let reply =
                    self.server.call("thread/compact/start", json!({"threadId": self.id})).await?;
                self.expect_turn(reply).await;
                Ok(())
            }
            Order::Interrupt => self.interrupt().await,
            Order::Answer { card, answer } => self.answer(&card, answer).await,
            Order::Tune(change) => self.tune(change).await,
        }
    }

    /// Ends the turn and the subagents' turns. One that has not been announced is ended once it is.
    pub async fn interrupt(&mut self) -> Result<(), Trouble> {
        self.stopping = self.expected || self.turn.is_some();
        if let Some(turn) = &self.turn {
            // It is refused if the turn has just ended.
            let params = json!({"threadId": self.id, "turnId": turn.id});
            let _ = self.server.call("turn/interrupt", params).await?;
        }
        self.interrupt_subagents().await
    }

    /// Gives the thread all the settings of a tuning, or says why Codex would not.
    pub async fn apply(&mut self, tuning: Tuning) -> Result<Report, Trouble> {
        let params = settings::all(&self.id, &tuning, &self.config);
        if let Err(error) = self.server.call("thread/settings/update", params).await? {
            return Ok(Report::Refused(trouble::of_call(&error).message));
        }
        if tuning != self.tuning {
            self.echoes.push_back(tuning.clone());
            self.tuning = tuning.clone();
        }
        Ok(Report::Tuned(tuning))
    }

    async fn prompt(&mut self, prompt: Prompt) -> Result<(), Trouble> {
        let Some((REVIEW, wish)) = command(&prompt.text) else { return self.say(prompt).await };
        let target = match wish {
            "" => json!({"type": "uncommittedChanges"}),
            wish => json!({"type": "custom", "instructions": wish}),
        };
        let reply = self
            .server
            .call("review/start", json!({"threadId": self.id, "target": target}))
            .await?;
        self.expect_turn(reply).await;
        Ok(())
    }

    /// `turn/start` joins the turn if there is one, so no message falls between two turns.
    async fn say(&mut self, prompt: Prompt) -> Result<(), Trouble> {
        let id = uuid::Uuid::new_v4().to_string();
        let mut params = settings::all(&self.id, &self.tuning, &self.config);
        params["clientUserMessageId"] = json!(id);
        params["input"] = self.input(&prompt).into();
        let reply = self.start_turn(params).await?;
        match &reply {
            Ok(begun) => {
                let turn = begun["turn"]["id"].as_str().unwrap_or_default().to_owned();
                let joined = self.turns.contains(&turn);
                self.unread.push(Unread { key: prompt.key, id, turn });
                if joined {
                    return Ok(());
                }
            }
            // A compaction or a review takes no messages.
            Err(_) if self.expected || self.turn.is_some() => {
                self.report(Report::Unread(prompt.key)).await
            }
            Err(_) => {}
        }
        self.expect_turn(reply).await;
        Ok(())
    }

    /// In `ask`, lifts the sandbox for this turn alone, or Codex would run an approved command read-only.
    ///
    /// It must not stay lifted: a review takes the thread's sandbox, and never asks.
    async fn start_turn(&mut self, params: Value) -> Result<Reply, Trouble> {
        if self.tuning.mode == Some(Mode::Ask) {
            let mut lifted = params.clone();
            // Unlike full access, this is not inherited by another Codex that resumes the thread.
            lifted["sandboxPolicy"] =
                json!({"type": "externalSandbox", "networkAccess": "enabled"});
            let reply = self.server.call("turn/start", lifted).await?;
            let resting = settings::all(&self.id, &self.tuning, &self.config);
            self.server.require("thread/settings/update", resting).await?;
            // An organisation's requirements may forbid it.
            if reply.is_ok() {
                return Ok(reply);
            }
        }
        self.server.call("turn/start", params).await
    }

    fn input(&self, prompt: &Prompt) -> Vec<Value> {
        let mut input = vec![json!({"type": "text", "text": prompt.text})];
        let images = prompt.images.iter().map(|image| image.path.to_string_lossy());
        input.extend(images.map(|path| json!({"type": "localImage", "path": path})));
        let named = command(&prompt.text).map(|(name, _)| name);
        let skill = self.catalog.offer.skills.iter().find(|skill| named == Some(&skill.name));
        input.extend(
            skill.map(|skill| json!({"type": "skill", "name": skill.name, "path": skill.path})),
        );
        input
    }

    /// Waits for a turn that Codex has accepted; one that it refused has begun and failed.
    async fn expect_turn(&mut self, reply: Reply) {
        match reply {
            Ok(_) => self.expected = true,
            Err(_) if self.expected || self.turn.is_some() => {}
            Err(error) => {
                self.report(Report::TurnStarted).await;
                self.report(Report::TurnEnded(Ending::Failed(trouble::of_call(&error)))).await;
            }
        }
    }

    async fn answer(&mut self, card: &str, answer: Answer) -> Result<(), Trouble> {
        let Some(Waiting { id, request, .. }) = self.waiting.remove(card) else { return Ok(()) };
        self.server.send(json!({"id": id, "result": request.result(answer)})).await
    }

    async fn tune(&mut self, change: Tuning) -> Result<(), Trouble> {
        let now = self.tuning.clone();
        let model = change.model.or(now.model);
        let objection =
            self.catalog.objection(model.as_deref().unwrap_or_default(), change.effort.as_deref());
        let (effort, mode) = (change.effort.or(now.effort), change.mode.or(now.mode));
        let report = match objection {
            Some(objection) => Report::Refused(objection),
            None => {
                self.apply(self.catalog.settle(Tuning { model, effort, thinking: None, mode }))
                    .await?
            }
        };
        self.report(report).await;
        Ok(())
    }
}

/// The name after a leading slash, and the rest of the text.
fn command(text: &str) -> Option<(&str, &str)> {
    let text = text.strip_prefix('/')?;
    let (name, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    Some((name, rest.trim()))
}
