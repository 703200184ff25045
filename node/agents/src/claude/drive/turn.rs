//! When one of pan's turns is over.
//!
//! It may span several of Claude Code's: a steer that comes too late for one begins the next.

use std::collections::BTreeMap;

use pan_model::api::Trouble;

use super::trouble;
use crate::drive::Ending;
use crate::json::Json;

/// A turn under way.
#[derive(Default)]
pub struct Turn {
    /// The messages that Claude Code has not begun on, by id, each with its key if it has one.
    pub waiting: BTreeMap<String, Option<u32>>,
    /// Claude Code is between the start of a turn and its result.
    pub working: bool,
    pub interrupted: bool,
    pub failure: Option<Trouble>,
    /// Claude Code's word for the kind of the latest error.
    pub error: String,
}

impl Turn {
    /// Takes a `result`.
    pub fn conclude(&mut self, result: Json<'_>) {
        let [reason, failed, text, errors, status, read] = result.fields([
            "terminal_reason",
            "is_error",
            "result",
            "errors",
            "api_error_status",
            "user_message_uuids",
        ]);
        self.working = false;
        for id in read.list() {
            self.waiting.remove(id.word());
        }
        if reason.word().starts_with("aborted") {
            self.interrupted = true;
        } else if failed.is_true() {
            let said = text.or(errors.list().first().copied().unwrap_or(reason));
            self.failure = Some(trouble(&self.error, status.number(), &said.text()));
        }
    }

    pub fn is_over(&self) -> bool {
        !self.working && self.waiting.is_empty()
    }

    pub fn ending(self) -> Ending {
        match self.failure {
            Some(trouble) => Ending::Failed(trouble),
            None if self.interrupted => Ending::Interrupted,
            None => Ending::Done,
        }
    }
}
