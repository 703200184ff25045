//! The requests for logs and shells, and for ending a terminal.

use std::path::PathBuf;

use pan_agents::drive::{CONVERSATION_VARIABLE, Command};
use pan_model::api::{Conversation, Failure, Terminal, TerminalKind};
use pan_supervise::Pty;

use crate::environment;
use crate::error::Result;
use crate::node::Node;

impl Node {
    /// Where a conversation or a shell without a project runs.
    pub fn default_folder(&self) -> PathBuf {
        let projects = self.home.user().join("Projects").canonicalize();
        projects.ok().filter(|folder| folder.is_dir()).unwrap_or_else(|| self.home.user().into())
    }

    pub fn log_terminal(&self, id: &str) -> Result<Terminal> {
        let row = self.local_conversation(id)?;
        Ok(self.terminals.log(row.id, row.cwd.unwrap_or_default().as_ref()).describe())
    }

    pub fn shell_terminal(
        &self,
        id: Option<String>,
        cwd: Option<String>,
        command: Option<String>,
    ) -> Result<Terminal> {
        let row = id.map(|id| self.local_conversation(&id)).transpose()?;
        let conversation = row.as_ref().map(|row| row.id);
        let cwd = match row.and_then(|row| row.cwd).or(cwd) {
            Some(cwd) => self.existing_folder(&cwd)?,
            None => self.default_folder(),
        };
        let mut env = self.environment.clone();
        env.extend(conversation.map(|id| (CONVERSATION_VARIABLE.into(), id.to_string().into())));
        let program = environment::shell(&env);
        let shell = Command { program, arguments: vec!["-l".into()], env, cwd };
        let pty = self.terminals.open(TerminalKind::Shell, conversation, |_| shell);
        let pty = pty.map_err(|error| Failure::new(format!("Cannot open a shell: {error}.")))?;
        let terminal = pty.describe();
        if let Some(command) = command {
            self.runtime.spawn(async move { pty.enter(&command).await });
        }
        Ok(terminal)
    }

    pub fn close_terminal(&self, id: u32) -> Result<()> {
        self.runtime.block_on(self.terminal(id)?.close());
        Ok(())
    }

    pub fn terminal(&self, id: u32) -> std::result::Result<Pty, Failure> {
        self.terminals.get(id).ok_or_else(|| Failure::new(format!("Terminal {id} is not open.")))
    }

    fn local_conversation(&self, id: &str) -> Result<Conversation> {
        let row = self.describe(self.find(id)?.row)?;
        if row.local {
            return Ok(row);
        }
        let message = format!("This conversation is on {}, and so are its terminals.", row.machine);
        let hint = format!("`pan vault resume {} --no-launch` brings it here.", row.id);
        Err(Failure::new(message).hint(hint).into())
    }

    fn existing_folder(&self, typed: &str) -> Result<PathBuf> {
        let folder = self.home.user().join(self.expanded(typed));
        let missing = || Failure::new(format!("There is no folder {}.", folder.display())).into();
        folder.canonicalize().ok().filter(|folder| folder.is_dir()).ok_or_else(missing)
    }
}
