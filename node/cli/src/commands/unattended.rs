//! Run modes and deferred resumes.

use console::style;
use pan_model::ConversationId;
use pan_model::api::{
    Live, Request, Resume, ResumeChange, Run, RunChange, RunMode, RunStatus, Shown, Trigger,
};

use super::listing::short;
use crate::args::{Resumes, Steering, Unattended};
use crate::client::Client;
use crate::output::{self, cell, count, line, remark, table};
use crate::{Result, when};

pub fn run(mut client: Client, command: Unattended, json: bool) -> Result {
    let start = |mode, words: Vec<String>, limit| {
        Some(RunChange::Start { mode, prompt: words.join(" "), limit })
    };
    let (id, change) = match command {
        Unattended::Nudge { id, prompt, turns } => (id, start(RunMode::Nudge, prompt, turns)),
        Unattended::Mission { id, goal, turns } => (id, start(RunMode::Mission, goal, turns)),
        Unattended::Loop { id, times, prompt } => (id, start(RunMode::Loop, prompt, Some(times))),
        Unattended::RunMode(Steering { id, pause, resume, complete, manual }) => {
            let changes = [
                pause.then_some(RunChange::Pause),
                resume.then_some(RunChange::Resume),
                complete.then_some(RunChange::Complete),
                manual.then_some(RunChange::Manual),
            ];
            (id, changes.into_iter().flatten().next())
        }
        Unattended::Defer { id, when, prompt } => {
            return defer(client, id, &when, prompt.join(" "), json);
        }
        Unattended::Resumes(asked) => return resumes(client, asked, json),
    };
    let Live { conversation, shown: Shown { mut run, .. }, .. } =
        client.call(Request::Live { id })?;
    if let Some(change) = change {
        run = client.call(Request::Run { id: conversation.to_string(), change })?;
    }
    output::result(json, &run, |run| match run {
        Some(run) => print_run(conversation, run),
        None => line("Manual: a turn begins only with a message."),
    });
    Ok(())
}

/// Prints where a run stands, with its tasks.
pub fn print_run(id: ConversationId, run: &Run) {
    let status = match run.status {
        RunStatus::Running => style("running").cyan(),
        RunStatus::Reviewing => style("reviewing").cyan(),
        RunStatus::Waiting => style("waiting for your next message").dim(),
        RunStatus::Paused => style("paused").yellow(),
        RunStatus::Done => style("done").green(),
    };
    line(format!("{:?}  {status}  {} of {}", run.mode, run.turns, count(run.limit, "turn")));
    for task in &run.tasks {
        line(format!("  [{}] {}", if task.done { 'x' } else { ' ' }, cell(&task.text)));
    }
    run.note.iter().for_each(|note| line(style(cell(note)).dim()));
    if run.status == RunStatus::Paused {
        remark(format!("`pan conv run-mode {} --resume` goes on.", short(id)));
    }
}

fn defer(mut client: Client, id: String, when: &str, prompt: String, json: bool) -> Result {
    let at = (when != "reopen").then(|| when::ahead(when)).transpose()?;
    let resume: Resume = client.call(Request::Defer { id, at, prompt })?;
    output::result(json, &resume, |resume| {
        line(format!("Resume {} fires {}.", cell(&resume.key), moment(resume)));
    });
    Ok(())
}

fn resumes(mut client: Client, asked: Resumes, json: bool) -> Result {
    let Resumes { id, fire, cancel, on_reopen, on_time } = asked;
    let changes = [
        (fire, ResumeChange::Fire),
        (cancel, ResumeChange::Cancel),
        (on_reopen, ResumeChange::OnReopening),
        (on_time, ResumeChange::OnTime),
    ];
    let resumes = match changes.into_iter().find_map(|(key, change)| Some((key?, change))) {
        Some((key, change)) => client.call(Request::ChangeResume { id, key, change })?,
        None => client.call::<Live>(Request::Live { id })?.resumes,
    };
    let row = |resume: &Resume| {
        let by = if resume.by_agent { "agent" } else { "you" };
        [resume.key.clone(), moment(resume), by.into(), resume.prompt.clone()]
    };
    output::result(json, &resumes, |resumes| match resumes.is_empty() {
        true => remark("No resume is waiting."),
        false => table(["KEY", "FIRES", "BY", "PROMPT"], resumes.iter().map(row)),
    });
    Ok(())
}

fn moment(resume: &Resume) -> String {
    match resume.trigger {
        Trigger::Time => format!("at {}", when::written(resume.at)),
        Trigger::Reopening => "on reopening".into(),
        Trigger::User => "only on the user's go".into(),
    }
}
