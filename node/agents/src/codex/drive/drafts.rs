//! The items of the thread's own turn, as they are written.

use pan_model::api::Ask;
use pan_model::{Content, Kind};

use super::thread::Thread;
use super::{cards, items};
use crate::drive::Report;
use crate::json::Json;
use crate::text::without_escapes;

impl Thread {
    /// Takes a notification about one of the thread's items.
    pub async fn hear_item(&mut self, method: &str, params: Json<'_>) {
        let [turn_id, item, id, delta, part] =
            params.fields(["turnId", "item", "itemId", "delta", "summaryIndex"]);
        let id = id.or(item.get("id")).word();
        if self.lingering.contains(id) {
            if method == "item/completed" {
                self.calls.remove(id);
                self.lingering.remove(id);
                self.count_background().await;
            }
            return;
        }
        self.adopt(item);
        let Some(turn) = self
            .turn
            .as_mut()
            .filter(|turn| turn.id == turn_id.word() || !self.turns.contains(turn_id.word()))
        else {
            self.calls.remove(id);
            return;
        };
        if std::mem::take(&mut turn.retrying) {
            self.link.reports.send(Report::Note(None)).await;
        }
        match method {
            "item/agentMessage/delta" => {
                self.add(id, Content::new(Kind::Assistant, delta.text())).await
            }
            "item/reasoning/summaryTextDelta" | "item/reasoning/textDelta" => {
                self.add(id, Content::new(Kind::Reasoning, delta.text())).await;
            }
            "item/reasoning/summaryPartAdded" if part.number() != Some(0) => {
                self.add(id, Content::new(Kind::Reasoning, "\n\n")).await;
            }
            "item/commandExecution/outputDelta" if self.calls.contains_key(id) => {
                let output = Content::new(Kind::Result, without_escapes(&delta.text()));
                self.add(&result_key(id), Content { call: Some(id.to_owned()), ..output }).await;
            }
            "item/plan/delta" => {
                let delta = delta.text();
                turn.plan.push_str(&delta);
                // A plan is its draft's detail, which can only be replaced.
                if delta.contains('\n') {
                    let plan = items::plan(&turn.plan);
                    self.draft(id, plan).await;
                }
            }
            "item/started" => self.started(id, item).await,
            "item/completed" => self.completed(id, item).await,
            _ => {}
        }
    }

    pub async fn draft(&mut self, key: &str, content: Content) {
        self.report(Report::Draft { key: key.to_owned(), content }).await;
    }

    /// Empties a reply that a steer or a failed request has cut short, and that no rollout will have.
    pub async fn blank_unfinished(&mut self) {
        let Some(turn) = &mut self.turn else { return };
        let cut: Vec<_> = turn.drafts.extract_if(.., |_, kind| *kind != Kind::Result).collect();
        for (key, kind) in cut {
            self.draft(&key, Content::new(kind, "")).await;
        }
    }

    /// Begins a draft with this content, or adds its text to the one that has begun.
    async fn add(&mut self, key: &str, content: Content) {
        if self
            .turn
            .as_mut()
            .is_some_and(|turn| turn.drafts.insert(key.to_owned(), content.kind).is_none())
        {
            self.draft(key, content).await;
        } else {
            self.report(Report::Text { key: key.to_owned(), text: content.text }).await;
        }
    }

    async fn started(&mut self, id: &str, item: Json<'_>) {
        if let Some(call) = items::call(item) {
            self.draft(id, call.tool.clone()).await;
            self.calls.insert(id.to_owned(), call);
        } else if item.get("type").word() == "contextCompaction" {
            self.compacting(true).await;
        }
    }

    async fn completed(&mut self, id: &str, item: Json<'_>) {
        let Some(turn) = &mut self.turn else { return };
        let [kind, client, text, questions] =
            item.fields(["type", "clientId", "text", "questions"]);
        turn.drafts.remove(id);
        match kind.word() {
            "userMessage" => {
                turn.parting = None;
                self.blank_unfinished().await;
                self.unread.retain(|unread| unread.id != client.word());
                self.offer_terminal().await;
            }
            "contextCompaction" => self.compacting(false).await,
            "plan" => {
                turn.plan.clear();
                turn.parting = Some(Ask::Plan { text: text.text().trim().to_owned() });
                self.draft(id, items::plan(&text.text())).await;
            }
            "agentMessage" | "reasoning" => {
                let questions = questions.list();
                if !questions.is_empty() {
                    turn.parting = Some(cards::question(&questions));
                }
                if let Some(content) = items::said(item) {
                    self.draft(id, content).await;
                }
            }
            _ => {
                if let Some(call) = self.calls.remove(id).and_then(|_| items::call(item)) {
                    self.draft(&result_key(id), call.result).await;
                }
            }
        }
    }

    async fn compacting(&mut self, is_compacting: bool) {
        if let Some(turn) = &mut self.turn {
            turn.compacting = is_compacting;
        }
        self.report(Report::Compacting(is_compacting)).await;
    }
}

fn result_key(call: &str) -> String {
    format!("{call}/result")
}
