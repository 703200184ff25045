//! `vault resume`: Continue here, then the agent's own CLI.

use std::os::unix::process::CommandExt;

use pan_model::api::{
    ContinueOptions, ContinuePlan, Continued, Conversation, Failure, Filter, Listing, OnDrift,
    Question, Request, SnapshotSummary, State,
};

use super::absolute;
use super::listing::short;
use super::supervising::waiting::until;
use crate::Result;
use crate::args::{Drift, Resume};
use crate::client::Client;
use crate::output::{self, ago, cell, clip, count, line, remark};
use crate::prompt::{self, ask, choose, confirm};

/// Whose questions are asked, and the answer that was given in advance.
#[derive(Clone, Copy)]
pub struct Asking<'a> {
    /// The machine that would continue, unless it is this one.
    pub machine: Option<&'a str>,
    pub on_drift: Option<Drift>,
}

pub fn resume(mut client: Client, resume: Resume, json: bool) -> Result {
    let near = absolute(".".as_ref()).ok();
    let id = resume.id.clone().map_or_else(|| pick(&mut client, near.clone()), Ok)?;
    let Resume { no_code, worktree, clone, fork, harness, .. } = resume;
    let cwd = resume.cwd.as_deref().map(absolute).transpose()?;
    let on_drift = resume.on_drift.and_then(answer_to_drift);
    let mut options = ContinueOptions {
        cwd,
        near,
        no_code,
        worktree,
        clone,
        fork,
        harness,
        on_drift,
        supervised: false,
    };

    let asking = Asking { machine: None, on_drift: resume.on_drift };
    let plan = settled_plan(&mut client, &id, asking, &mut options)?;
    if !json {
        describe(&plan);
    }
    if !plan.left_behind.is_empty() && !resume.yes && prompt::is_interactive() {
        confirm("Continue without those?", prompt::cancelled())?;
    }

    let request = Request::Continue { id: plan.target, options };
    let mut continued: Continued =
        prompt::waiting(&mut client, "Restoring", |client| client.call(request))?;
    super::worktrees::set_up(&mut client, continued.id, resume.setup, !resume.no_launch)?;
    if json {
        continued.notes.splice(..0, plan.left_behind.into_iter().chain(plan.notes));
        output::json(&continued);
    } else {
        continued.notes.iter().for_each(|note| remark(format!("Note: {note}")));
        if plan.cwd.as_ref() != Some(&continued.cwd) {
            remark(format!("The agent works in {}.", continued.cwd));
        }
    }
    match continued.command.split_first() {
        Some((program, arguments)) if !resume.no_launch => {
            let mut agent = std::process::Command::new(program);
            let error = agent
                .args(arguments)
                .envs(&continued.env)
                .env("PWD", &continued.cwd)
                .current_dir(&continued.cwd)
                .exec();
            let message =
                format!("The conversation is restored, but {program} did not start: {error}.");
            Err(Failure::new(message).hint(format!("Start it with: {}", continued.shell)))
        }
        _ if json => Ok(()),
        _ => {
            line(output::safe(&continued.shell));
            Ok(())
        }
    }
}

/// Plans, and asks until no question is left.
pub fn settled_plan(
    client: &mut Client,
    id: &str,
    asking: Asking<'_>,
    options: &mut ContinueOptions,
) -> Result<ContinuePlan> {
    loop {
        let request = Request::PlanContinue { id: id.into(), options: options.clone() };
        let plan: ContinuePlan = prompt::waiting(client, "Getting the latest", |client| {
            client.call_on(asking.machine, request)
        })?;
        match &plan.question {
            None => return Ok(plan),
            Some(question) => settle(client, id, &plan, question, asking, options)?,
        }
    }
}

/// A fuzzy picker, with the conversations of this folder's project first.
fn pick(client: &mut Client, here: Option<String>) -> Result<String> {
    let unanswered = Failure::new("Which conversation?")
        .hint("Name one: `pan vault resume ID`. `pan vault list` shows their ids.");
    if !prompt::is_interactive() {
        return Err(unanswered);
    }
    let mut list = |project| {
        client.call::<Listing>(Request::List { filter: Filter { project, ..Filter::default() } })
    };
    let mut all = list(None)?.conversations;
    let near: std::collections::HashSet<_> =
        list(here)?.conversations.into_iter().map(|row| row.id).collect();
    if all.is_empty() {
        return Err(Failure::new("There are no conversations yet."));
    }
    all.sort_by_key(|row| !near.contains(&row.id));
    let label = |row: &Conversation| {
        let Conversation { id, title, machine, project, updated_at, .. } = row;
        cell(&format!(
            "{}  ({}, {machine}, {}, {})",
            clip(&cell(title), 48),
            project.name,
            ago(*updated_at),
            short(*id)
        ))
    };
    let labels = all.iter().map(label).collect();
    let chosen = ask(unanswered, || {
        inquire::Select::new("Continue which conversation?", labels).with_page_size(15).raw_prompt()
    })?;
    Ok(all[chosen.index].id.to_string())
}

/// Sets the option that answers a question.
fn settle(
    client: &mut Client,
    id: &str,
    plan: &ContinuePlan,
    question: &Question,
    asking: Asking<'_>,
    options: &mut ContinueOptions,
) -> Result {
    let machine = asking.machine.unwrap_or("This machine");
    let place = asking.machine.map_or("here".into(), |machine| format!("on {machine}"));
    let cancel = || "Cancel".to_owned();
    match question {
        Question::Agent { reason } => {
            let mut choices: Vec<_> = plan
                .agents
                .iter()
                .map(|&agent| (format!("Continue with {agent}"), Some(agent)))
                .collect();
            choices.push((cancel(), None));
            let flags = plan.agents.iter().map(|agent| agent.flag()).collect::<Vec<_>>().join("|");
            let unanswered = Failure::new(reason)
                .hint(format!("Install it, or continue with another agent: --harness {flags}."));
            options.harness = Some(choose(reason, &choices, unanswered)?);
        }
        Question::Running => {
            let running = format!("A turn is running on {}.", cell(&plan.from));
            let choices = [
                ("Wait for it to end".into(), Some(false)),
                ("Continue now, as a fork".into(), Some(true)),
                (cancel(), None),
            ];
            options.fork = choose(
                &running,
                &choices,
                Failure::new(&running).hint("Wait for it to end, or add --fork."),
            )?;
            if !options.fork {
                prompt::waiting(client, "Waiting for the turn to end", |client| {
                    until(client, id.into(), None, |row| row.state < State::Running)
                })?;
            }
        }
        Question::Clone { from, into } => {
            let unanswered = Failure::new(format!("{machine} has no checkout of the project."))
                .hint(format!("Add --clone to clone it from {from} into {into}, or name a checkout with --cwd."));
            confirm(
                &format!(
                    "{machine} has no checkout of the project. Clone it from {from} into {into}?"
                ),
                unanswered,
            )?;
            options.clone = true;
        }
        Question::Folder { was } => {
            let missing = format!(
                "The conversation's folder{} has no match {place}.",
                was.as_ref().map(|was| format!(", {was},")).unwrap_or_default()
            );
            let here = options.near.clone().unwrap_or_default();
            let question = format!("{missing} Continue in:");
            let unanswered = Failure::new(missing).hint("Name one with --cwd DIR.");
            let folder = prompt::text(&question, &here, unanswered)?;
            options.cwd = Some(if folder.starts_with('~') || asking.machine.is_some() {
                folder
            } else {
                absolute(folder.as_ref())?
            });
        }
        Question::WithoutCode { reason } => {
            confirm(
                &format!("{reason} Continue without the code?"),
                Failure::new(reason).hint("Add --no-code to continue without the code."),
            )?;
            options.no_code = true;
        }
        Question::Drift { differences } => {
            let drift = format!(
                "The code {place} is not what the conversation knew:\n  {}",
                differences.join("\n  ")
            );
            let unanswered = Failure::new(format!("{drift}\nCancelled. Nothing was changed."))
                .hint("Add --on-drift continue, or --on-drift note to tell the agent the differences.");
            if asking.on_drift == Some(Drift::Cancel) || !prompt::is_interactive() {
                return Err(unanswered);
            }
            remark(drift);
            let choices = [
                ("Continue".into(), Some(OnDrift::Continue)),
                ("Continue with a note to the agent".into(), Some(OnDrift::Note)),
                (cancel(), None),
            ];
            options.on_drift = Some(choose("What now?", &choices, unanswered)?);
        }
    }
    Ok(())
}

pub fn answer_to_drift(drift: Drift) -> Option<OnDrift> {
    match drift {
        Drift::Continue => Some(OnDrift::Continue),
        Drift::Note => Some(OnDrift::Note),
        Drift::Cancel => None,
    }
}

fn describe(plan: &ContinuePlan) {
    let place = plan.cwd.as_ref().map(|cwd| format!(" in {cwd}")).unwrap_or_default();
    remark(format!("Continuing from {} with {}{place}.", plan.from, plan.harness));
    if let Some(SnapshotSummary { at, branch, commits, staged, unstaged, untracked }) =
        &plan.snapshot
    {
        let mut parts =
            vec![branch.as_ref().map_or("detached".into(), |branch| format!("branch {branch}"))];
        parts.extend((*commits > 0).then(|| count(*commits, "unpushed commit")));
        let changes = [(staged, "staged"), (unstaged, "unstaged"), (untracked, "untracked")];
        parts.extend(
            changes
                .into_iter()
                .filter(|(files, _)| **files > 0)
                .map(|(files, kind)| format!("{files} {kind}")),
        );
        remark(format!("Snapshot taken {}: {}.", ago(*at), parts.join(", ")));
    }
    remark(&plan.summary);
    plan.notes.iter().for_each(|note| remark(format!("Note: {note}")));
    plan.left_behind.iter().for_each(|note| remark(format!("Warning: {note}")));
}
