//! Questions and progress, which exist only on a terminal.
//!
//! Whatever is given to `inquire` goes through [`shown`] or [`cell`](crate::output::cell) first.

use std::io::IsTerminal;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use inquire::InquireError;
use pan_model::api::{Failure, Job, Progress, Request, Status};

use crate::Result;
use crate::client::Client;
use crate::output::escaped;

pub fn is_interactive() -> bool {
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
}

/// Asks a question, or without a terminal fails with what would answer it.
pub fn ask<T>(
    unanswered: Failure,
    prompt: impl FnOnce() -> std::result::Result<T, InquireError>,
) -> Result<T> {
    if !is_interactive() {
        return Err(unanswered);
    }
    prompt().map_err(|error| match error {
        InquireError::OperationCanceled | InquireError::OperationInterrupted => cancelled(),
        error => Failure::new(format!("Cannot ask: {error}.")),
    })
}

/// Asks whether to go on, and fails if not.
pub fn confirm(question: &str, unanswered: Failure) -> Result {
    confirm_with(true, question, unanswered)
}

/// The same for what cannot be undone, where Enter alone says no.
pub fn confirm_grave(question: &str, unanswered: Failure) -> Result {
    confirm_with(false, question, unanswered)
}

fn confirm_with(default: bool, question: &str, unanswered: Failure) -> Result {
    yes_or_no(default, question, unanswered)?.then_some(()).ok_or_else(cancelled)
}

/// Asks a question to which no is an answer too.
pub fn yes_or_no(default: bool, question: &str, unanswered: Failure) -> Result<bool> {
    let question = shown(question);
    ask(unanswered, || inquire::Confirm::new(&question).with_default(default).prompt())
}

/// Asks for a line of text; Enter alone gives `default`.
pub fn text(question: &str, default: &str, unanswered: Failure) -> Result<String> {
    let (question, offered) = (shown(question), shown(default));
    let answer = ask(unanswered, || inquire::Text::new(&question).with_default(&offered).prompt())?;
    Ok(if answer == offered { default.into() } else { answer })
}

/// Asks for one of some choices; `None` among them cancels.
pub fn choose<T: Clone>(
    question: &str,
    choices: &[(String, Option<T>)],
    unanswered: Failure,
) -> Result<T> {
    let question = shown(question);
    let labels: Vec<_> = choices.iter().map(|(label, _)| shown(label)).collect();
    let chosen = ask(unanswered, || {
        inquire::Select::new(&question, labels).without_filtering().raw_prompt()
    })?;
    choices[chosen.index].1.clone().ok_or_else(cancelled)
}

/// All of a question or a choice, on one line that cannot drive the terminal.
pub fn shown(text: &str) -> String {
    escaped(text).replace(['\n', '\t'], " ")
}

pub fn cancelled() -> Failure {
    Failure::new("Cancelled. Nothing was changed.")
}

/// Does slow work behind a spinner that also shows the node's progress.
pub fn waiting<T>(
    client: &mut Client,
    message: &'static str,
    work: impl FnOnce(&mut Client) -> Result<T>,
) -> Result<T> {
    let Some(mut watcher) =
        std::io::stderr().is_terminal().then(|| Client::running(&client.home)).flatten()
    else {
        return work(client);
    };
    let (done, finished) = std::sync::mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let bar = ProgressBar::new_spinner().with_style(ProgressStyle::default_spinner());
            while finished.recv_timeout(Duration::from_millis(150))
                == Err(std::sync::mpsc::RecvTimeoutError::Timeout)
            {
                let progress = watcher
                    .call::<Status>(Request::Status {})
                    .ok()
                    .and_then(|status| status.progress.first().copied());
                bar.set_message(progress.map_or(message.into(), |progress| {
                    format!("{message} · {}", describe(progress))
                }));
            }
            bar.finish_and_clear();
        });
        let _done = done;
        work(client)
    })
}

pub fn describe(Progress { job, done, total }: Progress) -> String {
    match job {
        Job::Import if total == 0 => "looking for conversations".into(),
        Job::Import => format!("importing, {done} of {total} files"),
        Job::Receive => format!("receiving, {done} of {total} entries"),
        Job::Index => format!("indexing, {done} of {total} entries"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_question_is_whole_and_on_one_line() {
        assert_eq!(
            shown("Clone a\x1b]b\r\n\u{9b}\x7f\u{202e}?"),
            r"Clone a\u001b]b\u000d \u009b\u007f\u202e?"
        );
    }
}
