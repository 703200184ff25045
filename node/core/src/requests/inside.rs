//! The conversation that a command runs inside, by its agent's own id for the session and nothing looser.

use std::time::Duration;

use pan_index::Row;
use pan_model::Harness;
use pan_model::api::{Conversation, Failure, FailureKind};

use crate::error::Result;
use crate::node::Node;

/// In milliseconds. An agent may run its first command just before it writes its first line.
const DELAYS: [u64; 4] = [0, 200, 600, 1500];

impl Node {
    /// Only the nearest session counts: one further out is another conversation.
    pub(super) fn inside(&self, sessions: &[(Harness, String)]) -> Result<Conversation> {
        let missing = |message| Failure { kind: FailureKind::NotFound, ..Failure::new(message) };
        let (harness, id) =
            sessions.first().ok_or_else(|| missing("No session is named.".into()))?;
        let mut row = self.with_session(*harness, id)?;
        for delay in DELAYS {
            if row.is_none() {
                std::thread::sleep(Duration::from_millis(delay));
                self.save_session(*harness, id)?;
                row = self.with_session(*harness, id)?;
            }
        }
        let unsaved = || {
            missing(format!(
                "This command runs inside {harness}'s session {id}, of which pan has no transcript."
            ))
            .hint("The agent may keep none, or keep it in a folder that the node does not know of.")
        };
        self.describe(row.ok_or_else(unsaved)?)
    }

    fn with_session(&self, harness: Harness, id: &str) -> Result<Option<Row>> {
        let mut rows = self.index.read(|view| view.with_session_id(id))?;
        rows.retain(|row| row.owner.record.harness == harness);
        if rows.len() > 1 {
            let ids: Vec<_> = rows.iter().map(|row| row.id.to_string()).collect();
            let message = format!("Session {id} is part of conversations {}.", ids.join(" and "));
            return Err(Failure::new(message).hint("Name one by its id.").into());
        }
        Ok(rows.pop())
    }
}
