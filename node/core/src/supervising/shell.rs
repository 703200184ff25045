//! A command that the user runs in a conversation's folder, under the guard.

use std::collections::HashMap;
use std::io;
use std::process::Stdio;
use std::sync::{Arc, Weak};
use std::time::Duration;

use pan_agents::drive::{Command, ask_to_end};
use pan_index::Row;
use pan_model::ConversationId;
use pan_model::api::{Aside, Failure, Happening};
use parking_lot::Mutex;
use tokio::io::AsyncReadExt;
use tokio::sync::Notify;

use crate::error::Result;
use crate::node::Node;

const MAX_COMMAND: usize = 64 << 10;
/// How much of the end of its output is kept, in bytes.
const MAX_OUTPUT: usize = 32 << 10;
const PATIENCE: Duration = Duration::from_secs(600);

/// What cancels each conversation's running commands.
pub type Shells = Mutex<HashMap<ConversationId, Weak<Notify>>>;

impl Node {
    pub fn cancel_shell(&self, row: &Row) -> Result<()> {
        self.refuse_copy(row)?;
        let cancel = self.supervision.shells.lock().get(&row.id).and_then(Weak::upgrade);
        cancel
            .ok_or_else(|| Failure::new("No command of yours is running there."))?
            .notify_waiters();
        Ok(())
    }

    pub fn shell(&self, row: &Row, command: String, shared: bool) -> Result<Aside> {
        if command.trim().is_empty() || command.len() > MAX_COMMAND {
            return Err(Failure::new(format!("A command needs 1 to {MAX_COMMAND} bytes.")).into());
        }
        let conversation = self.take_up(row, None)?;
        let mut env = self.environment.clone();
        env.insert(pan_agents::drive::CONVERSATION_VARIABLE.into(), row.id.to_string().into());
        let program = env.get(std::ffi::OsStr::new("SHELL")).map_or("/bin/sh".into(), Into::into);
        let run = Command {
            program,
            arguments: vec!["-c".into(), (&command).into()],
            env,
            cwd: self.working_folder(row)?,
        };
        let mut shells = self.supervision.shells.lock();
        shells.retain(|_, cancel| cancel.strong_count() > 0);
        let cancel = shells.get(&row.id).and_then(Weak::upgrade).unwrap_or_default();
        shells.insert(row.id, Arc::downgrade(&cancel));
        let cancelled = cancel.notified();
        drop(shells);
        let given_up = async { _ = tokio::time::timeout(PATIENCE, cancelled).await };
        let ran = self.runtime.block_on(output_of(run.under(&self.guard), |_| {}, given_up));
        let (output, status) =
            ran.map_err(|error| Failure::new(format!("Cannot run the command: {error}.")))?;
        if shared {
            let end = status
                .map_or("It was cut short.".into(), |status| format!("It exited with {status}."));
            self.runtime.block_on(
                conversation
                    .tell(format!("The user ran this command. {end}\n$ {command}\n{output}")),
            )?;
        }
        self.add_aside(row, Happening::Shell { command, output, status, shared })
    }
}

/// The end of all that a command writes, and its exit code. `follow` gets the output as it comes,
/// and the command is ended if `given_up` comes first.
pub async fn output_of(
    Command { program, arguments, env, cwd }: Command,
    mut follow: impl FnMut(&[u8]),
    given_up: impl Future<Output = ()>,
) -> io::Result<(String, Option<i32>)> {
    let (reader, writer) = io::pipe()?;
    let mut command = tokio::process::Command::new(program);
    command.args(arguments).env_clear().envs(env).current_dir(cwd).process_group(0);
    let mut child =
        command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer).spawn()?;
    drop(command);
    let mut reader = tokio::net::unix::pipe::Receiver::from_owned_fd(reader.into())?;
    let (mut output, mut is_cut) = (Vec::new(), false);
    let read = async {
        while let Ok(count @ 1..) = reader.read_buf(&mut output).await {
            follow(&output[output.len() - count..]);
            is_cut |= output.drain(..output.len().saturating_sub(MAX_OUTPUT)).len() > 0;
        }
        child.wait().await
    };
    let ended = tokio::select! {
        status = read => Some(status?),
        () = given_up => None,
    };
    let status = match ended {
        Some(status) => status.code(),
        None => {
            ask_to_end(&child);
            child.wait().await.map(|_| None)?
        }
    };
    let cut = if is_cut { "[earlier output left out]\n" } else { "" };
    Ok((format!("{cut}{}", String::from_utf8_lossy(&output)), status))
}
