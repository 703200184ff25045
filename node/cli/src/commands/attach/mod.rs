//! `conv attach`.

mod session;

use std::io::{IsTerminal, stdin, stdout};

use pan_agents::drive::TERMINAL_VARIABLE;
use pan_model::api::{Conversation, Failure, Request, Terminal, TerminalKind};

use self::session::Ending;
use super::listing::short;
use crate::Result;
use crate::args::Attach;
use crate::client::Client;
use crate::output::{self, line, remark};
use crate::prompt;

pub fn attach(mut client: Client, attach: Attach, json: bool) -> Result {
    let (kind, noun, flag) = match attach {
        Attach { log: true, .. } => (TerminalKind::Log, "log", " --log"),
        Attach { shell: true, .. } => (TerminalKind::Shell, "shell", " --shell"),
        _ => (TerminalKind::Agent, "terminal", ""),
    };
    let row: Conversation = client.call(Request::Conversation { id: attach.id })?;
    let mut open: Vec<Terminal> = client.call(Request::Terminals {})?;
    open.retain(|terminal| terminal.conversation == Some(row.id) && terminal.kind == kind);
    if attach.close {
        let newest = open.pop().map(|terminal| terminal.id);
        newest.map_or(Ok(()), |terminal| client.call(Request::CloseTerminal { terminal }))?;
        output::result(
            json,
            &serde_json::json!({ "closed": newest.is_some() }),
            |_| match newest {
                Some(_) => line(format!("Closed the {noun}.")),
                None => line(format!("{} has no {noun} open.", short(row.id))),
            },
        );
        return Ok(());
    }
    if !stdin().is_terminal() || !stdout().is_terminal() {
        return Err(Failure::new("Attaching needs a terminal for both input and output.").hint(
            "Over ssh, add -t. A script can use `pan conv send` and `pan conv show --follow`.",
        ));
    }

    let id = row.id.to_string();
    let terminal = match (open.pop(), kind) {
        (Some(terminal), _) => terminal,
        (None, TerminalKind::Log) => client.call(Request::LogTerminal { id })?,
        (None, TerminalKind::Shell) => {
            client.call(Request::ShellTerminal { id: Some(id), cwd: None, command: None })?
        }
        (None, TerminalKind::Agent) => prompt::waiting(&mut client, "Opening", |client| {
            client.call(Request::AgentTerminal { id })
        })?,
    };
    if std::env::var(TERMINAL_VARIABLE).is_ok_and(|own| own == terminal.id.to_string()) {
        return Err(Failure::new(format!("This command runs in that {noun} already.")));
    }
    let ending = session::run(client.view(terminal.id)?, kind)
        .map_err(|error| Failure::new(format!("Cannot use this terminal: {error}.")))?;
    match ending {
        Ending::Detached => {
            remark(format!("Detached. `pan conv attach {}{flag}` goes back.", short(row.id)))
        }
        Ending::Closed => {
            // A node that has died closes the connection too.
            client.call::<Vec<Terminal>>(Request::Terminals {})?;
            remark(format!("The {noun} has ended."));
        }
    }
    Ok(())
}
