//! The messages of a turn on their way into the session, one at a time so that they keep their order.

use std::collections::VecDeque;

use jiff::Timestamp;
use pan_model::api::Trouble;
use serde_json::{Value, json};
use tokio::task::JoinSet;

use super::api::Api;
use super::catalog::NO_VARIANT;
use super::tuning::Tuner;
use crate::Error;
use crate::drive::{Image, Prompt};
use crate::opencode::ids;

/// What pan has asked of a session in this turn.
pub struct Outbox {
    api: Api,
    session: String,
    waiting: VecDeque<Letter>,
    /// It has been sent, and no event has shown it yet.
    unseen: Option<Letter>,
    /// The last message that was stored, until a reply to it begins.
    unanswered: Option<Letter>,
    /// Each lasts until OpenCode has nothing more to do.
    requests: JoinSet<Result<(), (String, Trouble)>>,
    count: usize,
}

struct Letter {
    /// Empty for a compaction, whose message OpenCode names.
    id: String,
    /// The key of a steer.
    steer: Option<u32>,
    verb: &'static str,
    body: Value,
}

impl Outbox {
    pub fn new(api: Api, session: &str) -> Self {
        let (session, waiting, requests) = (session.into(), VecDeque::new(), JoinSet::new());
        Self { api, session, waiting, unseen: None, unanswered: None, requests, count: 0 }
    }

    pub fn prompt(&mut self, prompt: Prompt, is_steer: bool, tuner: &Tuner) -> Result<(), Error> {
        let mut parts = prompt.images.iter().map(image).collect::<Result<Vec<_>, _>>()?;
        let variant = tuner.tuning().effort.unwrap_or_else(|| NO_VARIANT.into());
        let mut body = json!({ "agent": tuner.agent(), "variant": variant });
        let (word, rest) =
            prompt.text.split_once(char::is_whitespace).unwrap_or((&prompt.text, ""));
        let is_known = |name: &&str| tuner.catalog.commands.iter().any(|it| it.name == *name);
        let verb = if let Some(name) = word.strip_prefix('/').filter(is_known) {
            (body["command"], body["arguments"]) = (name.into(), rest.trim().into());
            body["model"] = tuner.model.to_string().into();
            "command"
        } else {
            if !prompt.text.is_empty() {
                parts.insert(0, json!({ "type": "text", "text": prompt.text }));
            }
            body["model"] = model(tuner);
            "message"
        };
        body["parts"] = parts.into();
        self.push(Letter { id: String::new(), steer: is_steer.then_some(prompt.key), verb, body });
        Ok(())
    }

    pub fn compact(&mut self, tuner: &Tuner) {
        self.push(Letter { id: String::new(), steer: None, verb: "summarize", body: model(tuner) });
    }

    /// Notes a message of the user's that an event shows, and says whether pan was waiting for it.
    pub fn stored(&mut self, id: &str, is_new: bool) -> bool {
        let Some(letter) = self.unseen.take_if(|it| it.id == id || it.id.is_empty() && is_new)
        else {
            return false;
        };
        self.unanswered = Some(letter).filter(|letter| letter.steer.is_some());
        self.advance();
        true
    }

    /// Sends the next message, once the last is in.
    fn advance(&mut self) {
        if self.unseen.is_none()
            && let Some(mut letter) = self.waiting.pop_front()
        {
            if letter.verb != "summarize" {
                self.count = (self.count + 1) % 4096;
                letter.id = format!("msg_{}", ids::new_stem(Timestamp::now(), self.count));
                letter.body["messageID"] = letter.id.clone().into();
            }
            self.send(&letter);
            self.unseen = Some(letter);
        }
    }

    /// Notes that the model is answering this message, and so all before it.
    pub fn answered(&mut self, id: &str) {
        self.unanswered.take_if(|letter| *letter.id <= *id);
    }

    /// Has the session answer a steer that was stored just after its last look, if there is one.
    pub fn remind(&mut self) -> bool {
        let Some(mut letter) = self.unanswered.take().filter(|it| it.verb == "message") else {
            return false;
        };
        // A message that is sent again keeps its parts.
        letter.body["parts"] = json!([]);
        self.send(&letter);
        true
    }

    /// Takes back what has not been sent, and gives the keys of its steers.
    pub fn take_back(&mut self) -> Vec<u32> {
        self.unanswered = None;
        self.waiting.drain(..).filter_map(|letter| letter.steer).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.requests.is_empty() && self.unseen.is_none() && self.waiting.is_empty()
    }

    /// Waits for a request to end, with any trouble and the steer that it kept out. Safe to cancel.
    pub async fn returned(&mut self) -> Result<(), (Trouble, Option<u32>)> {
        let Some(outcome) = self.requests.join_next().await else {
            return std::future::pending().await;
        };
        let Ok(Err((id, trouble))) = outcome else { return Ok(()) };
        Err((trouble, self.unseen.take_if(|letter| letter.id == id).and_then(|it| it.steer)))
    }

    fn push(&mut self, letter: Letter) {
        self.waiting.push_back(letter);
        self.advance();
    }

    fn send(&mut self, letter: &Letter) {
        let path = format!("/session/{}/{}", self.session, letter.verb);
        let (api, id, body) = (self.api.clone(), letter.id.clone(), letter.body.clone());
        self.requests.spawn(async move {
            api.post(&path, &body).await.map(drop).map_err(|trouble| (id, trouble))
        });
    }
}

fn model(tuner: &Tuner) -> Value {
    json!({ "providerID": tuner.model.provider, "modelID": tuner.model.id })
}

fn image(image: &Image) -> Result<Value, Error> {
    let (Image { path, media_type }, data) = (image, image.base64()?);
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let url = format!("data:{media_type};base64,{data}");
    Ok(json!({ "type": "file", "mime": media_type, "filename": name, "url": url }))
}
