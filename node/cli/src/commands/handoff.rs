//! `pan handoff` and `pan fork`.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use console::style;
use pan_model::api::{
    Activity, Branched, Branching, Conversation, Failure, FailureKind, HandoffAuthor,
    HandoffOptions, Intent, Request, Shown, Successor,
};

use super::listing::{project_name, short};
use super::supervising::waiting::until;
use crate::args::{Author, Authoring, Fork, Handoff, HandoffCommand, SuccessorFlags};
use crate::client::Client;
use crate::output::{self, cell, line, remark, safe};
use crate::{Result, inside, prompt};

/// How long an agent's command waits for the document. Shell tools give up after as little as ten seconds.
const AGENTS_PATIENCE: Duration = Duration::from_secs(7);
/// A sandbox gets no events.
const SANDBOX_PAUSE: Duration = Duration::from_millis(200);
const FOCUS_COMES_SECOND: &str = "The first word names the conversation: put `self`, or an id from `pan conv list`, before the focus.";

/// A file that shows the node that this command may write in a folder.
struct Proof(PathBuf);

pub fn handoff(mut client: Client, handoff: Handoff, json: bool) -> Result {
    let Handoff { command, id, focus, successor, author, authoring } = handoff;
    // After a flag such as --json, clap takes a verb for the conversation.
    let command = command.or(match (&*id, &focus[..]) {
        ("start", [id]) => Some(HandoffCommand::Start { id: id.clone() }),
        ("show", [id]) => Some(HandoffCommand::Show { id: id.clone() }),
        _ => None,
    });
    match command {
        Some(HandoffCommand::Start { id }) => {
            let started: Successor = client.call(Request::StartHandoff { id })?;
            let id = short(started.conversation.id);
            output::result(json, &started, |_| line(format!("Started {id}.")));
            Ok(())
        }
        Some(HandoffCommand::Show { id }) => show(&mut client, id, json),
        None => {
            let author = match author {
                Author::External => HandoffAuthor::External,
                Author::Source => HandoffAuthor::Source,
            };
            let options = HandoffOptions {
                focus: Some(focus.join(" ")),
                author: Some(author),
                ..options(Intent::Handoff, successor, authoring)?
            };
            begin(&mut client, id, options, json)
        }
    }
}

pub fn fork(mut client: Client, fork: Fork, json: bool) -> Result {
    let Fork { id, exact, fast, at, summary, successor, authoring } = fork;
    let intent = if fast { Intent::Fast } else { Intent::Summary };
    let summary = summary || authoring.author_harness.is_some() || authoring.author_model.is_some();
    let options = HandoffOptions { at, ..options(intent, successor, authoring)? };
    if !exact && (at.is_none() || fast || summary) {
        return begin(&mut client, id, options, json);
    }
    let HandoffOptions { cwd, agent, model, project, issue, title, .. } = options;
    let branching =
        Branching { at, cwd, agent, model, project, issue, title, ..Default::default() };
    let branched: Branched = client.call(Request::Branch { id, branching })?;
    super::branching::print_branched(&branched, json);
    Ok(())
}

fn options(intent: Intent, flags: SuccessorFlags, authoring: Authoring) -> Result<HandoffOptions> {
    let SuccessorFlags { model, harness, agent, cwd, project, issue, title, hold } = flags;
    let project = project_name(project)?;
    Ok(HandoffOptions {
        intent: Some(intent),
        agent: agent.or(harness.map(|harness| harness.flag().into())),
        model,
        cwd: cwd.as_deref().map(super::absolute).transpose()?,
        project,
        issue,
        title,
        author_agent: authoring.author_harness.map(|harness| harness.flag().into()),
        author_model: authoring.author_model,
        hold: Some(hold),
        ..HandoffOptions::default()
    })
}

fn begin(client: &mut Client, mut id: String, mut options: HandoffOptions, json: bool) -> Result {
    inside::resolve(client, &mut id)?;
    let has_focus = options.focus.as_ref().is_some_and(|focus| !focus.is_empty());
    let source: Conversation =
        client.call(Request::Conversation { id: id.clone() }).map_err(|failure| {
            match failure.kind {
                FailureKind::NotFound if has_focus => failure.hint(FOCUS_COMES_SECOND),
                _ => failure,
            }
        })?;
    let is_own =
        client.reader.is_some() && inside::current(client).is_ok_and(|it| it.id == source.id);
    if client.is_sandboxed() && !is_own {
        return Err(Failure::new("From a sandbox, a conversation can only hand itself off.")
            .hint("Say `self`, or ask the user to run it."));
    }
    let proof = source.cwd.as_deref().filter(|_| client.is_sandboxed()).and_then(Proof::make);
    options.proof = proof.as_ref().and_then(Proof::name);
    // The source writes only once the turn that runs this command has ended.
    let is_own_author = is_own && options.author == Some(HandoffAuthor::Source);
    let begun: Successor = client.call(Request::Handoff { id, options })?;
    drop(proof);

    let patience = if is_own_author { Duration::ZERO } else { AGENTS_PATIENCE };
    let deadline = client.reader.is_some().then(|| Instant::now() + patience);
    let id = begun.conversation.id.to_string();
    let waited = wait(client, &id, deadline).and_then(|()| client.call(Request::Successor { id }));
    let successor = waited.map_err(|failure| {
        let id = short(begun.conversation.id);
        failure.hint(format!("The new conversation is {id}. `pan handoff start {id}` goes on."))
    })?;
    let successor = Successor { notes: begun.notes, ..successor };
    output::result(json, &successor, |successor| print(successor, is_own_author));
    let row = successor.conversation;
    match row.trouble.filter(|_| row.holder.is_none() || row.turns == 0) {
        Some(trouble) => Err(trouble.into()),
        None if row.holder.is_none() && !json && deadline.is_none() => {
            let Shown { cards, .. } = client.call(Request::Live { id: row.id.to_string() })?;
            cards.iter().for_each(|card| super::supervising::cards::print(row.id, card));
            Ok(())
        }
        None => Ok(()),
    }
}

/// Waits until the seed is written and, with no deadline, until the agent has started.
fn wait(client: &mut Client, id: &str, deadline: Option<Instant>) -> Result {
    let stages = [
        (Activity::Writing, "Writing what the new conversation begins with…"),
        (Activity::Preparing, "Preparing worktree…"),
        (Activity::Starting, "Starting agent…"),
    ];
    for (activity, message) in stages.into_iter().take(if deadline.is_some() { 1 } else { 3 }) {
        let is_past = |row: &Conversation| row.activity != Some(activity);
        if !client.is_sandboxed() {
            prompt::waiting(client, message, |client| until(client, id.into(), deadline, is_past))?;
            continue;
        }
        while !is_past(&client.call(Request::Conversation { id: id.into() })?)
            && deadline.is_some_and(|deadline| Instant::now() < deadline)
        {
            std::thread::sleep(SANDBOX_PAUSE);
        }
    }
    Ok(())
}

fn print(successor: &Successor, is_own_author: bool) {
    let Successor { conversation: row, model, link, document, basis, held, notes, .. } = successor;
    let field = |name: &str, value: &str| {
        line(format!("{}{}", style(format!("{name:10}")).dim(), cell(value)))
    };
    line(style(cell(&row.title)).bold());
    field("Id", &row.id.to_string());
    field("Agent", &row.harness.to_string());
    field("Model", model.as_deref().unwrap_or("the agent's default"));
    field("Folder", row.cwd.as_deref().unwrap_or_default());
    field("Dashboard", link);
    field("Document", document);
    if let Some((reason, basis)) = successor.fallback.zip(*basis) {
        let detail = cell(successor.fallback_detail.as_deref().unwrap_or_default());
        line(style(format!("Fell back to the {basis} ({reason}). {detail}")).yellow());
    }
    notes.iter().for_each(remark);
    match basis {
        None if is_own_author => {
            remark("End your turn now. pan will then ask you for the document.")
        }
        None if row.activity == Some(Activity::Writing) => remark(
            "The document is still being written. pan goes on by itself: do not run this again.",
        ),
        _ => {}
    }
    if *held {
        remark(format!("Held. `pan handoff start {}` or a message starts it.", short(row.id)));
    }
}

fn show(client: &mut Client, id: String, json: bool) -> Result {
    let successor: Successor = client.call(Request::Successor { id })?;
    if json {
        output::json(&successor);
        return Ok(());
    }
    if successor.basis.is_none() {
        let id = short(successor.conversation.id);
        return Err(Failure::new("The document is not written yet.")
            .hint(format!("`pan conv wait {id}` waits for it, and says if it has stopped.")));
    }
    let path = &successor.document;
    let text = std::fs::read_to_string(path)
        .map_err(|error| Failure::new(format!("Cannot read {path}: {error}.")))?;
    line(safe(text.trim_end()));
    Ok(())
}

impl Proof {
    /// Nothing, in a sandbox that is read-only.
    fn make(folder: &str) -> Option<Self> {
        let tag = jiff::Timestamp::now().as_nanosecond();
        let path = Path::new(folder).join(format!("{}{tag:x}", pan_core::PROOF_PREFIX));
        std::fs::File::create_new(&path).ok().map(|_| Self(path))
    }

    fn name(&self) -> Option<String> {
        Some(self.0.file_name()?.to_str()?.into())
    }
}

impl Drop for Proof {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.0);
    }
}
