//! The approvals and questions that wait for the user, and the answers that OpenCode gets.

use std::time::Duration;

use pan_model::Content;
use pan_model::api::{Answer, Ask, Mode};
use serde_json::{Value, json};

use super::api::Api;
use super::modes::{self, Verdict};
use crate::drive::harmless::Readable;
use crate::drive::{Effect, Report, Reports, support};
use crate::json::Json;
use crate::opencode::{config, tools};
use crate::tool::Summary;

const PLANNING: &str = "Nothing may be changed in plan mode. Finish with a plan instead.";
/// A tool can ask a moment before its call is stored, so that is looked for this often, this far apart.
const LOOKS: (u32, Duration) = (40, Duration::from_millis(25));

/// The open cards of a session and its subagents.
pub struct Cards {
    api: Api,
    reports: Reports,
    readable: Readable,
    open: Vec<Card>,
    /// The permissions and patterns allowed for the session. OpenCode's own `always` would hold in `plan` too.
    granted: Vec<(String, String)>,
    /// A call outside the folder asks twice, and the user is asked once.
    allowed_calls: Vec<[String; 2]>,
}

struct Card {
    key: String,
    session: String,
    /// What OpenCode asked, if this is an approval.
    request: Option<String>,
    /// Why it is refused. A refusal takes the session's other requests with it, so it waits for their answers.
    refusal: Option<String>,
}

impl Cards {
    pub fn new(api: Api, reports: Reports, readable: Readable) -> Self {
        Self {
            api,
            reports,
            readable,
            open: Vec::new(),
            granted: Vec::new(),
            allowed_calls: Vec::new(),
        }
    }

    /// Answers a request for permission as the mode says, or puts it to the user.
    pub async fn permission(&mut self, request: Json<'_>, mode: Mode) {
        let mut card = Card::of(request);
        card.request = Some(request.raw().into());
        match modes::verdict(mode, request, &self.readable) {
            Verdict::Refuse => card.refusal = Some(PLANNING.into()),
            Verdict::Ask if !self.is_granted(request) => {
                let (ask, effect) = approval(request, self.call(request).await);
                self.reports
                    .send(Report::Card { key: card.key.clone(), ask, waits: true, effect })
                    .await;
            }
            _ => return self.allow(&card.key).await,
        }
        self.open.push(card);
        self.refuse().await;
    }

    pub async fn question(&mut self, request: Json<'_>) {
        let card = Card::of(request);
        let ask = Ask::Question { steps: support::steps(request.get("questions")) };
        let key = card.key.clone();
        self.open.push(card);
        self.reports.send(Report::Card { key, ask, waits: true, effect: Effect::Other }).await;
    }

    pub async fn answer(&mut self, key: &str, answer: Answer) {
        let Some(index) = self.open.iter().position(|card| card.key == key) else { return };
        let mut card = self.open.remove(index);
        match (card.request.as_deref().and_then(Json::parse), answer) {
            (None, Answer::Text { steps }) => {
                self.tell(&format!("/question/{key}/reply"), json!({ "answers": steps })).await;
            }
            (None, _) => self.dismiss(&card).await,
            (Some(request), answer @ (Answer::Allow | Answer::AllowSession)) => {
                self.allowed_calls.extend(call_of(request));
                self.allow(key).await;
                if answer == Answer::AllowSession {
                    self.grant(request).await;
                }
            }
            (Some(_), answer) => {
                card.refusal = Some(support::refusal(&answer, false));
                self.open.push(card);
            }
        }
        self.refuse().await;
    }

    /// Withdraws a card that was answered in the terminal.
    pub async fn answered(&mut self, key: &str) {
        self.withdraw(|card| card.key == key).await;
        self.refuse().await;
    }

    /// Withdraws the cards of a session whose turn is over. OpenCode would go on listing them.
    pub async fn close(&mut self, session: &str) {
        for card in self.withdraw(|card| card.session == session).await {
            self.dismiss(&card).await;
        }
    }

    pub fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    /// Forgets the calls of a turn.
    pub fn end_turn(&mut self) {
        self.allowed_calls.clear();
    }

    async fn withdraw(&mut self, goes: impl Fn(&Card) -> bool) -> Vec<Card> {
        let gone = Vec::from_iter(self.open.extract_if(.., |card| goes(card)));
        for card in gone.iter().filter(|card| card.refusal.is_none()) {
            self.reports.send(Report::Withdrawn(card.key.clone())).await;
        }
        gone
    }

    async fn grant(&mut self, request: Json<'_>) {
        let [permission, always] = request.fields(["permission", "always"]);
        let grant = |pattern: &Json<'_>| (permission.text().into(), pattern.text().into());
        self.granted.extend(always.list().iter().map(grant));
        let is_covered = |card: &&Card| {
            let request = card.request.as_deref().and_then(Json::parse);
            card.refusal.is_none() && request.is_some_and(|request| self.is_granted(request))
        };
        let covered =
            Vec::from_iter(self.open.iter().filter(is_covered).map(|card| card.key.clone()));
        for card in self.withdraw(|card| covered.contains(&card.key)).await {
            self.allow(&card.key).await;
        }
    }

    fn is_granted(&self, request: Json<'_>) -> bool {
        let [permission, patterns] = request.fields(["permission", "patterns"]);
        let covers = |text: &Json<'_>| {
            let mut granted = self.granted.iter().filter(|(name, _)| name == permission.word());
            granted.any(|(_, pattern)| config::matches(pattern, &text.text()))
        };
        let patterns = patterns.list();
        call_of(request).is_some_and(|call| self.allowed_calls.contains(&call))
            || !patterns.is_empty() && patterns.iter().all(covers)
    }

    /// Sends the refusals that would take no unanswered request with them.
    async fn refuse(&mut self) {
        let waits = |card: &&Card| card.request.is_some() && card.refusal.is_none();
        let held = Vec::from_iter(self.open.iter().filter(waits).map(|card| card.session.clone()));
        for card in
            self.withdraw(|card| card.refusal.is_some() && !held.contains(&card.session)).await
        {
            self.dismiss(&card).await;
        }
    }

    async fn allow(&self, key: &str) {
        self.tell(&format!("/permission/{key}/reply"), json!({ "reply": "once" })).await;
    }

    async fn dismiss(&self, card: &Card) {
        let key = &card.key;
        if card.request.is_some() {
            let reply = json!({ "reply": "reject", "message": card.refusal.as_deref().unwrap_or("The turn is over.") });
            self.tell(&format!("/permission/{key}/reply"), reply).await;
        } else {
            self.tell(&format!("/question/{key}/reject"), json!({})).await;
        }
    }

    async fn tell(&self, path: &str, body: Value) {
        // It fails if the terminal answered first, or if the server has ended, which its events tell.
        let _ = self.api.post(path, &body).await;
    }

    /// The call that a request is for, as the timeline shows it.
    async fn call(&self, request: Json<'_>) -> Option<Content> {
        let [session, tool] = request.fields(["sessionID", "tool"]);
        let [message, call] = tool.fields(["messageID", "callID"]);
        let path = format!("/session/{}/message/{}", session.word(), message.some_text()?);
        for _ in 0..LOOKS.0 {
            let message = self.api.get(&path).await.ok()?;
            for part in Json::parse(&message)?.get("parts").list() {
                let [name, id, state] = part.fields(["tool", "callID", "state"]);
                if id.word() == call.word() && state.get("status").word() != "pending" {
                    return Some(tools::call(&name.text(), id, state));
                }
            }
            tokio::time::sleep(LOOKS.1).await;
        }
        None
    }
}

impl Card {
    fn of(request: Json<'_>) -> Self {
        let [key, session] = request.fields(["id", "sessionID"]).map(|it| it.word().to_owned());
        Self { key, session, request: None, refusal: None }
    }
}

/// A request's message and call. The model's provider names calls, and may use a name again in the next message.
fn call_of(request: Json<'_>) -> Option<[String; 2]> {
    let [message, call] = request.get("tool").fields(["messageID", "callID"]);
    Some([message.some_text()?, call.some_text()?])
}

fn approval(request: Json<'_>, call: Option<Content>) -> (Ask, Effect) {
    let [permission, patterns, metadata] = request.fields(["permission", "patterns", "metadata"]);
    let [command, files] = metadata.fields(["command", "files"]);
    let patterns = Vec::from_iter(patterns.list().into_iter().map(Json::text)).join(", ");
    let reason = match permission.word() {
        "external_directory" => Some(format!("It reaches outside the project, to {patterns}.")),
        "doom_loop" => Some("It keeps making the same call.".into()),
        _ => None,
    };
    let deletes = files.list().iter().any(|file| file.get("type").word() == "delete");
    let effect = match command.some_text() {
        Some(script) => Effect::Script(script),
        None if deletes => Effect::Deletion,
        None => Effect::Other,
    };
    let tool = call.unwrap_or_else(|| {
        let asked = command.some_text().unwrap_or(patterns);
        Summary::of(&asked).into_call(&permission.text(), Json::default())
    });
    (Ask::Approval { tool: Box::new(tool), reason, destructive: None }, effect)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_whose_name_comes_again_in_a_later_message_is_another() {
        let of = |message| {
            let request = json!({ "tool": { "messageID": message, "callID": "call_0" } });
            call_of(Json::parse(&request.to_string()).unwrap()).unwrap()
        };
        assert_ne!(of("first"), of("second"));
    }
}
