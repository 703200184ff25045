//! The commands that run agents: starting them, talking to them and stopping them.

pub mod cards;
pub mod message;
mod queue;
mod setup;
pub mod waiting;

use pan_core::Home;
use pan_model::api::{
    Activity, Aside, Beginning, Conversation, Delivery, Failure, Happening, Request, Sent, Shown,
};

use self::waiting::summary;
use super::listing::short;
use crate::args::{New, Supervise, Words};
use crate::client::Client;
use crate::output::{self, line, remark, safe};
use crate::{Result, prompt};

pub fn run(home: &Home, command: Supervise, json: bool) -> Result {
    let client = &mut Client::start(home)?;
    let print = |row: Conversation| output::result(json, &row, |row| line(summary(row)));
    match command {
        Supervise::New(new) => begin(client, new).and_then(|row| print_started(client, row, json)),
        Supervise::Send { id, words, steer } => send(client, id, words, steer, json),
        Supervise::Wait { id, timeout } => waiting::wait(client, id, timeout, json),
        Supervise::Approve { card, session } => cards::approve(client, card, session, json),
        Supervise::Deny(card) => cards::deny(client, card, json),
        Supervise::Answer { card, text } => cards::answer(client, card, &text, json),
        Supervise::Queue(queue) => queue::queue(client, queue, json),
        Supervise::Set { id, agent, settings } => setup::set(client, id, agent, settings, json),
        Supervise::Run { id, cancel: true, .. } => client
            .call::<()>(Request::CancelShell { id })
            .map(|()| output::result(json, &(), |()| line("Cancelled."))),
        Supervise::Run { id, command, private, .. } => {
            shell(client, id, command.join(" "), !private, json)
        }
        Supervise::Stop { id } => {
            let row: Conversation = client.call(Request::Stop { id })?;
            let Shown { queue, .. } = client.call(Request::Live { id: row.id.to_string() })?;
            queue::remark_on_held(row.id, &queue);
            print(row);
            Ok(())
        }
        Supervise::Close { id } => client.call(Request::Close { id }).map(print),
        Supervise::Restart { id } => start(client, None, Request::Restart { id })
            .and_then(|row| print_started(client, row, json)),
    }
}

fn begin(client: &mut Client, new: New) -> Result<Conversation> {
    let New { words, harness, agent, cwd, machine, target, issue, settings, remember } = new;
    let (tuning, context) = settings.split();
    let beginning = Beginning {
        cwd: super::remote::folder_on(client, machine.as_deref(), cwd)?,
        target: Some(super::worktrees::target(target)?),
        agent: agent.or(harness.map(|harness| harness.flag().into())),
        tuning,
        context,
        issue,
        message: message::read(words)?,
        remember: Some(remember),
    };
    start(client, machine.as_deref(), Request::New { beginning })
}

/// Has a conversation's agent started, and fails if it does not start.
fn start(client: &mut Client, machine: Option<&str>, request: Request) -> Result<Conversation> {
    let began = jiff::Timestamp::now();
    let row = client.call_on(machine, request)?;
    started(client, &row, began)
}

/// Waits until an agent that was asked for at some time has started, and fails if it does not.
pub fn started(
    client: &mut Client,
    row: &Conversation,
    began: jiff::Timestamp,
) -> Result<Conversation> {
    prompt::waiting(client, "Preparing worktree…", |client| {
        waiting::until(client, row.id.to_string(), None, |row| {
            !matches!(row.activity, Some(Activity::Writing | Activity::Preparing))
        })
    })?;
    super::worktrees::remark_on_scripts(client, row.id, began)?;
    let row = prompt::waiting(client, "Starting agent…", |client| {
        waiting::until(client, row.id.to_string(), None, |row| {
            row.activity != Some(Activity::Starting)
        })
    })?;
    match row.trouble.clone() {
        // An agent that is there and took a message has started, even if that turn has failed already.
        Some(trouble) if row.holder.is_none() || row.turns == 0 => {
            let Shown { queue, .. } = client.call(Request::Live { id: row.id.to_string() })?;
            queue::remark_on_held(row.id, &queue);
            Err(trouble.into())
        }
        _ => Ok(row),
    }
}

/// Prints a conversation, and the card that keeps its agent from starting.
pub fn print_started(client: &mut Client, row: Conversation, json: bool) -> Result {
    output::result(json, &row, |row| line(summary(row)));
    if !json && row.holder.is_none() {
        let Shown { cards, .. } = client.call(Request::Live { id: row.id.to_string() })?;
        cards.iter().for_each(|card| cards::print(row.id, card));
    }
    Ok(())
}

fn send(client: &mut Client, id: String, words: Words, steer: bool, json: bool) -> Result {
    let message = message::read(words)?.ok_or_else(|| {
        Failure::new("There is nothing to send.")
            .hint("Give a message, - to read one from standard input, or --attach FILE.")
    })?;
    let row: Conversation = client.call(Request::Conversation { id })?;
    let sent: Sent = client.call(Request::Send { id: row.id.to_string(), message, steer })?;
    output::result(json, &sent, |sent| {
        sent.notes.iter().for_each(remark);
        let id = short(row.id);
        line(match sent.delivery {
            Delivery::Started => format!("Sent to {id}."),
            Delivery::Queued => format!("Queued. `pan conv queue {id}` edits it or takes it back."),
            Delivery::Steered => format!("Sent into the turn that {id} is running."),
        });
    });
    Ok(())
}

fn shell(client: &mut Client, id: String, command: String, shared: bool, json: bool) -> Result {
    let aside: Aside = client.call(Request::Shell { id, command, shared })?;
    let Happening::Shell { output, status, .. } = &aside.happening else { return Ok(()) };
    output::result(json, &aside, |_| safe(output).lines().for_each(line));
    match status {
        Some(0) => Ok(()),
        Some(status) => Err(Failure::new(format!("The command exited with {status}."))),
        None => Err(Failure::new(
            "The command was cancelled, ran out of time, or was ended by a signal.",
        )),
    }
}
