//! The hooks by which an agent that pan does not drive tells its exact state.

use pan_model::Harness;
use pan_model::api::{State, TerminalKind};

use crate::error::{Error, Result};
use crate::node::Node;

impl Node {
    /// Installs or removes the hooks of every agent that is installed. One that fails does not stop the others.
    pub fn set_hooks(&self, installed: bool) -> Result<Vec<String>> {
        let agents = self.agents.iter().filter(|agent| !installed || agent.program().is_ok());
        each_said(agents.map(|agent| {
            let command = installed.then(|| self.hook_command(agent.harness()));
            agent.driver().set_hooks(command.as_deref())
        }))
    }

    /// Takes in what a hook was told, perhaps in a terminal of pan's.
    pub fn hook(&self, harness: Harness, payload: &str, terminal: Option<u32>) -> Result<()> {
        let Some(signal) = self.agent(harness)?.driver().signal(payload) else { return Ok(()) };
        let (session_id, state) = (signal.session_id.clone(), signal.state);
        self.take_signal(signal);
        let terminal =
            terminal.and_then(|id| self.terminals.get(id)).map(|terminal| terminal.describe());
        let handed = terminal
            .filter(|terminal| terminal.kind == TerminalKind::Agent && state != State::Stopped);
        let Some(id) = handed.and_then(|terminal| terminal.conversation) else { return Ok(()) };
        let Some((conversation, row)) =
            self.supervised(id).zip(self.index.read(|view| view.conversation(id))?)
        else {
            return Ok(());
        };
        let own = &row.owner.record.id;
        if session_id == *own {
            conversation.terminal_state(Some(state));
        } else if self.has_left(own)
            || !self.agent(row.owner.record.harness)?.open_sessions().contains_key(own)
        {
            // Otherwise it comes from an agent that this one has started.
            conversation.terminal_state(None);
        }
        Ok(())
    }

    pub(super) fn hook_command(&self, harness: Harness) -> Vec<String> {
        let home = format!("PAN_HOME={}", self.home.path().display());
        [
            "env".into(),
            home,
            self.home.program().display().to_string(),
            "hook".into(),
            harness.flag().into(),
        ]
        .into()
    }
}

/// What was done to each agent, in a sentence each; if any failed, an error with all the sentences.
pub fn each_said(
    outcomes: impl Iterator<Item = std::result::Result<String, pan_agents::Error>>,
) -> Result<Vec<String>> {
    let (mut done, mut failed) = (Vec::new(), Vec::new());
    for outcome in outcomes {
        match outcome {
            Ok(sentence) => done.push(sentence),
            Err(error) => failed.push(Error::from(error).sentence()),
        }
    }
    if failed.is_empty() {
        return Ok(done);
    }
    Err(pan_model::api::Failure::new([failed, done].concat().join("\n")).into())
}
