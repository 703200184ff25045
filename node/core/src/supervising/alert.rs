//! Getting the user's attention: ending a snooze, and running the `notify` command.

use std::process::Stdio;

use pan_index::Row;
use pan_model::api::{Failure, State};

use crate::config;
use crate::error::Result;
use crate::node::Node;

const MAX_DETAIL: usize = 500;

impl Node {
    /// Tells of a conversation of this machine's that has come to a state; `Idle` means that its work is done.
    pub fn alert(&self, row: &Row, state: State, detail: &str) {
        if state != State::Idle {
            self.report("wake", "A snooze cannot be ended.", self.wake(row));
        }
        self.report(
            "notify",
            "The notify command is not being run.",
            self.notify(row, state, detail),
        );
    }

    fn notify(&self, row: &Row, state: State, detail: &str) -> Result<()> {
        let Some(script) = config::agents(&self.home)?.notify else { return Ok(()) };
        let event = match state {
            State::Blocked => "blocked",
            State::Input => "input",
            State::Error => "error",
            _ => "done",
        };
        let about = self.describe(row.clone())?;
        let details = [
            ("PAN_EVENT", event.into()),
            (pan_agents::drive::CONVERSATION_VARIABLE, about.id.to_string()),
            ("PAN_TITLE", about.title),
            ("PAN_HARNESS", about.harness.flag().into()),
            ("PAN_CWD", about.cwd.unwrap_or_default()),
            ("PAN_DETAIL", pan_index::headline(detail, MAX_DETAIL)),
        ];
        let mut command = tokio::process::Command::new("/bin/sh");
        command
            .args(["-c", &script])
            .env_clear()
            .envs(&self.environment)
            .envs(details)
            .current_dir(self.home.user());
        // The runtime reaps it.
        let _entered = self.runtime.enter();
        let spawned = command.stdin(Stdio::null()).stdout(Stdio::null()).spawn();
        Ok(spawned
            .map(drop)
            .map_err(|error| Failure::new(format!("Cannot start a shell: {error}.")))?)
    }
}
