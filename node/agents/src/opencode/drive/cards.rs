//! The approvals and questions that wait for the user, and the answers that OpenCode gets.

use std::time::Duration;

use pan_model::Content;
use pan_model::api::{Answer, Ask, Mode};
use serde_json::{Value, json};

use super::api::Api;
use super::modes::{self, Verdict};
use crate::drive::harmless::Readable;
use crate::drive::{Effect, Likeness, Report, Reports, support};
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
        Self { api, reports, readable, open: Vec::new(), allowed_calls: Vec::new() }
    }

    /// Answers a request for permission as the mode says, or puts it to the user.
    pub async fn permission(&mut self, request: Json<'_>, mode: Mode) {
        let mut card = Card::of(request);
        card.request = Some(request.raw().into());
        match modes::verdict(mode, request, &self.readable) {
            Verdict::Refuse => card.refusal = Some(PLANNING.into()),
            Verdict::Ask
                if !call_of(request).is_some_and(|it| self.allowed_calls.contains(&it)) =>
            {
                let (call, input) = self.call(request).await.unzip();
                let tool = call.as_ref().and_then(|call| call.name.as_deref()).unwrap_or_default();
                let mut like = likeness(request, tool, input.as_deref().and_then(Json::parse));
                // OpenCode's pattern for an edit is every file.
                if request.get("permission").word() == "edit"
                    && modes::verdict(Mode::Edits, request, &self.readable) != Verdict::Allow
                {
                    like.kinds.clear();
                }
                let ((ask, effect), key) = (approval(request, call), card.key.clone());
                self.reports.send(Report::Card { key, ask, waits: true, effect, like }).await;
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
        let (effect, like) = (Effect::Other, Likeness::default());
        self.reports.send(Report::Card { key, ask, waits: true, effect, like }).await;
    }

    pub async fn answer(&mut self, key: &str, answer: Answer) {
        let Some(index) = self.open.iter().position(|card| card.key == key) else { return };
        let mut card = self.open.remove(index);
        match (card.request.as_deref().and_then(Json::parse), answer) {
            (None, Answer::Text { steps }) => {
                self.tell(&format!("/question/{key}/reply"), json!({ "answers": steps })).await;
            }
            (None, _) => self.dismiss(&card).await,
            (Some(request), Answer::Allow) => {
                self.allowed_calls.extend(call_of(request));
                self.allow(key).await;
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

    /// The call that a request is for, as the timeline shows it, and its input.
    async fn call(&self, request: Json<'_>) -> Option<(Content, String)> {
        let [session, tool] = request.fields(["sessionID", "tool"]);
        let [message, call] = tool.fields(["messageID", "callID"]);
        let path = format!("/session/{}/message/{}", session.word(), message.some_text()?);
        for _ in 0..LOOKS.0 {
            let message = self.api.get(&path).await.ok()?;
            for part in Json::parse(&message)?.get("parts").list() {
                let [name, id, state] = part.fields(["tool", "callID", "state"]);
                if id.word() == call.word() && state.get("status").word() != "pending" {
                    let input = state.get("input").raw().into();
                    return Some((tools::call(&name.text(), id, state), input));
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

/// The call with its input, and the patterns that OpenCode suggests for it.
///
/// Allowing a request allows the call's others. So leave to reach outside the project, or to repeat
/// a call, is of no kind for a tool that may delete.
fn likeness(request: Json<'_>, tool: &str, input: Option<Json<'_>>) -> Likeness {
    let [permission, patterns, always] = request.fields(["permission", "patterns", "always"]);
    let permission = permission.word();
    let call = input.map(|input| match tool {
        "bash" => json!([tool, input.fields(["command", "workdir"]).map(Json::raw)]).to_string(),
        _ => json!([tool, input.raw()]).to_string(),
    });
    let whose = match (permission, tool) {
        ("external_directory", "read" | "glob" | "grep" | "list") => "reads",
        ("external_directory", "edit" | "write") => "edits",
        ("external_directory" | "doom_loop", _) => return Likeness { call, kinds: Vec::new() },
        _ => "",
    };
    let mut always = Vec::from_iter(always.list().into_iter().map(Json::text));
    // The pattern for a command leaves out the variables that are set before it.
    let fits = |text: Json<'_>| always.iter().any(|it| config::matches(it, &text.text()));
    if !patterns.list().into_iter().all(fits) {
        always.clear();
    }
    let kinds = always.iter().map(|pattern| json!([permission, whose, pattern]).to_string());
    Likeness { call, kinds: kinds.collect() }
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
    fn a_folder_that_is_allowed_lets_no_command_through() {
        let kinds = |permission, tool, text, always| {
            let request =
                json!({ "permission": permission, "patterns": [text], "always": [always] });
            likeness(Json::parse(&request.to_string()).unwrap(), tool, None).kinds.len()
        };
        assert_eq!(kinds("external_directory", "read", "/tmp/*", "/tmp/*"), 1);
        assert_eq!(kinds("external_directory", "bash", "/tmp/*", "/tmp/*"), 0);
        assert_eq!(kinds("bash", "bash", "make test", "make *"), 1);
        assert_eq!(kinds("bash", "bash", "SHELL=evil make test", "make *"), 0);
    }

    #[test]
    fn a_call_whose_name_comes_again_in_a_later_message_is_another() {
        let of = |message| {
            let request = json!({ "tool": { "messageID": message, "callID": "call_0" } });
            call_of(Json::parse(&request.to_string()).unwrap()).unwrap()
        };
        assert_ne!(of("first"), of("second"));
    }
}
