//! The threads that work for the conversation's own. They may outlive the turn that started them.

use pan_model::api::Trouble;
use pan_model::{Content, Kind};
use serde_json::json;

use super::items;
use super::thread::Thread;
use crate::json::Json;
use crate::text::one_line;

/// A thread that the conversation, or one of its subagents, started.
#[derive(Default)]
pub struct Subagent {
    /// The conversation's call that started it.
    call: Option<String>,
    /// The turn that it is in.
    pub turn: Option<String>,
}

impl Thread {
    /// Whether a message is from a subagent. Its first turn may be announced before the call that started it ends.
    pub fn is_subagent(&mut self, thread: &str, method: &str, params: Json<'_>) -> bool {
        if method == "turn/started"
            && self.turns.contains(params.get("turn").get("rootTurnId").word())
        {
            self.subagents.entry(thread.to_owned()).or_default();
        }
        self.subagents.contains_key(thread)
    }

    /// Notes the subagents that one of the conversation's items names.
    pub fn adopt(&mut self, item: Json<'_>) {
        let [id, one, many] = item.fields(["id", "agentThreadId", "receiverThreadIds"]);
        for thread in many.list().into_iter().chain([one]).filter_map(Json::some_text) {
            let subagent = self.subagents.entry(thread).or_default();
            subagent.call = subagent.call.take().or_else(|| id.some_text());
        }
    }

    /// Takes a subagent's notification.
    pub async fn hear_subagent(
        &mut self,
        thread: &str,
        method: &str,
        params: Json<'_>,
    ) -> Result<(), Trouble> {
        let Some(subagent) = self.subagents.get_mut(thread) else { return Ok(()) };
        let [turn, item] = params.fields(["turn", "item"]);
        let id = item.get("id").word();
        match method {
            "turn/started" => {
                subagent.turn = turn.get("id").some_text();
                if self.stopping {
                    self.interrupt_subagents().await?;
                }
            }
            "turn/completed" | "thread/closed" => {
                subagent.turn = None;
                self.withdraw_all(thread).await;
            }
            "item/started" => {
                if let Some(call) = items::call(item) {
                    self.progress(thread, &call.tool.text).await;
                    self.calls.insert(id.to_owned(), call);
                }
            }
            "item/completed" => {
                self.calls.remove(id);
                if let Some(said) = items::said(item) {
                    self.progress(thread, &said.text).await;
                }
            }
            _ => return Ok(()),
        }
        self.count_background().await;
        Ok(())
    }

    /// Ends each working subagent's turn and commands.
    pub async fn interrupt_subagents(&mut self) -> Result<(), Trouble> {
        for (thread, subagent) in &self.subagents {
            let Some(turn) = &subagent.turn else { continue };
            let _ = self
                .server
                .call("turn/interrupt", json!({"threadId": thread, "turnId": turn}))
                .await?;
            let _ = self
                .server
                .call("thread/backgroundTerminals/clean", json!({"threadId": thread}))
                .await?;
        }
        Ok(())
    }

    /// Shows the last thing that a subagent did. It is no result, since the call that started it has had its own.
    async fn progress(&mut self, thread: &str, text: &str) {
        let call = self.subagents.get(thread).and_then(|subagent| subagent.call.clone());
        if call.is_some() && self.turn.is_some() {
            let notice = Content::new(Kind::Notice, one_line(text));
            self.draft(thread, Content { call, subagent: Some(thread.to_owned()), ..notice }).await;
        }
    }
}
