//! What one of pan's turns has asked of Pi, and when it is over.
//!
//! Commands go one at a time, since Pi answers them in any order and refuses a prompt while it compacts.

use std::collections::VecDeque;

use pan_model::api::Trouble;
use serde_json::{Value, json};

use super::trouble;
use super::wire::Wire;
use crate::drive::{Ending, Prompt, Report};
use crate::json::Json;

/// A turn under way.
#[derive(Default)]
pub struct Turn {
    /// Pi is between `agent_start` and `agent_settled`.
    pub running: bool,
    pub compacting: bool,
    pub interrupted: bool,
    pub failure: Option<Trouble>,
    /// Commands to send, each with its key if it is a steer.
    unsent: VecDeque<(Value, Option<u32>)>,
    /// The id of the command that has no response yet, and that key.
    unanswered: Option<(String, Option<u32>)>,
    /// The steers that Pi took into its queue, which it reads from the front.
    queued: Vec<u32>,
    /// Pi may have work that no abort has reached.
    must_abort: bool,
}

impl Turn {
    /// Adds a message, which joins a run if there is one.
    pub fn say(&mut self, prompt: &Prompt, steer: Option<u32>) -> Result<(), Trouble> {
        let mut images = Vec::new();
        for image in &prompt.images {
            images.push(
                json!({"type": "image", "mimeType": image.media_type, "data": image.base64()?}),
            );
        }
        let command = json!({
            "type": "prompt", "message": prompt.text, "images": images, "streamingBehavior": "steer",
        });
        self.unsent.push_back((command, steer));
        Ok(())
    }

    /// Adds a compaction.
    pub fn compact(&mut self, keep: &str) {
        self.unsent.push_back((json!({"type": "compact", "customInstructions": keep}), None));
    }

    pub fn interrupt(&mut self) {
        (self.interrupted, self.must_abort) = (true, true);
    }

    /// Takes a response.
    pub fn answered(&mut self, response: Json<'_>, out: &mut Vec<Report>) {
        let [to, data, error] = response.fields(["id", "data", "error"]);
        let Some((_, steer)) = self.unanswered.take_if(|(id, _)| id == to.word()) else { return };
        self.must_abort = self.interrupted;
        match (data.get("disposition").word(), error.some_text(), steer) {
            ("started", ..) => self.running = true,
            ("queued", ..) => self.queued.extend(steer),
            (_, Some(_), Some(key)) => out.push(Report::Unread(key)),
            (_, Some(said), None) => self.failure = Some(trouble(&said)),
            _ => {}
        }
    }

    /// Sends what is due, and says whether the turn is over.
    pub async fn advance(
        &mut self,
        wire: &mut Wire,
        out: &mut Vec<Report>,
    ) -> Result<bool, Trouble> {
        if self.interrupted {
            out.extend(self.unsent.drain(..).filter_map(|(_, key)| key).map(Report::Unread));
        }
        if self.unanswered.is_none() && !self.compacting {
            self.unanswered = self.unsent.pop_front().map(|(it, key)| (wire.tell(it), key));
        }
        let is_over = !self.running && !self.compacting && self.unanswered.is_none();
        let must_abort = std::mem::take(&mut self.must_abort) && !is_over;
        // What stays in Pi's queue would join the next prompt.
        if (is_over || must_abort) && self.unanswered.is_none() && !self.queued.is_empty() {
            let left = wire.get("clear_queue").await?;
            let left = Json::parse(&left).unwrap_or_default().get("steering").list().len();
            let read = self.queued.len().saturating_sub(left);
            out.extend(self.queued.drain(..).skip(read).map(Report::Unread));
        }
        if must_abort {
            wire.tell(json!({"type": "abort"}));
        }
        Ok(is_over)
    }

    pub fn ending(self) -> Ending {
        match self.failure {
            _ if self.interrupted => Ending::Interrupted,
            Some(trouble) => Ending::Failed(trouble),
            None => Ending::Done,
        }
    }
}
