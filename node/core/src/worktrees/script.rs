//! A worktree's setup script, which runs only if the user has seen and allowed its exact command.

use std::time::{Duration, Instant};

use pan_agents::drive::{CONVERSATION_VARIABLE, Command};
use pan_model::api::{Consent, Deed, Failure, Happening};

use super::Stage;
use super::groundwork::{Job, Passage};
use super::manifest::{self, Script};
use crate::error::Result;
use crate::supervising::output_of;

const PATIENCE: Duration = Duration::from_secs(30 * 60);
/// How often clients are told the latest line of output.
const PACE: Duration = Duration::from_millis(250);
const CHOICE: &str = "Send the held message, or resume again, to retry or to go on without it.";

impl Job<'_> {
    pub fn set_up(&self, was_tried: bool) -> Result<Passage> {
        let Self { node, row, folder, entry, .. } = self;
        let found = match manifest::find(folder, &entry.source).transpose() {
            None => return Ok(Passage::To(Stage::Ready)),
            Some(found) => found,
        };
        let project = self.project()?;
        let (consent, must_ask) = match &found {
            Ok(script) => {
                let allowed = node.ledger()?.allowed.remove(&project).unwrap_or_default();
                let doubt = match () {
                    () if was_tried => Some("It did not finish the last time."),
                    // A known command may still run the pull request's own files.
                    () if entry.is_foreign => Some("It would run a pull request's code as you."),
                    () if allowed.contains(&script.command) => None,
                    () => Some("This machine has not run that command for this project."),
                };
                (to_run(script, doubt.unwrap_or_default()), doubt.is_some())
            }
            Err(failure) => (to_reread(failure), was_tried),
        };
        match self.answer_to(&consent) {
            None if must_ask => return Ok(Passage::Ask(consent)),
            Some(false) => {
                node.log_deed(row, Deed::Script, "Skipped the setup script.".into())?;
                return Ok(Passage::To(Stage::Ready));
            }
            None | Some(true) => {}
        }
        node.edit_entry(folder, |entry| entry.stage = Stage::SetUp { was_tried: true })?;
        let script = found.map_err(|failure| failure.hint(format!("Mend the file. {CHOICE}")))?;
        node.edit_ledger(|ledger| {
            Ok(ledger.allowed.entry(project).or_default().insert(script.command.clone()))
        })?;
        self.run(&script).map(|()| Passage::To(Stage::Ready))
    }

    fn run(&self, Script { name, command, .. }: &Script) -> Result<()> {
        let Self { node, row, folder, entry, progress, .. } = self;
        let mut env = node.environment.clone();
        env.extend([
            ("PAN_PROJECT_ROOT".into(), entry.source.clone().into()),
            ("PAN_WORKTREE_PATH".into(), folder.into()),
            (CONVERSATION_VARIABLE.into(), row.id.to_string().into()),
        ]);
        let arguments = vec!["-c".into(), command.into()];
        let run = Command { program: "/bin/sh".into(), arguments, env, cwd: folder.into() };

        progress.send_replace(format!("Running “{name}”"));
        let (log, mut told) = (node.terminals.log(row.id, folder), None::<Instant>);
        let follow = |bytes: &[u8]| {
            log.print(bytes);
            let text = readable(&String::from_utf8_lossy(bytes));
            let last = text.lines().rfind(|line| !line.trim().is_empty());
            if let Some(line) = last.filter(|_| told.is_none_or(|at| at.elapsed() >= PACE)) {
                progress.send_replace(format!("{name}: {}", pan_index::headline(line, 120)));
                told = Some(Instant::now());
            }
        };
        let given_up = async { _ = tokio::time::timeout(PATIENCE, progress.closed()).await };
        let (output, status) = node
            .runtime
            .block_on(output_of(run.under(&node.guard), follow, given_up))
            .map_err(|error| Failure::new(format!("Cannot run the setup script: {error}.")))?;

        let text = match status {
            Some(0) => format!("Ran the setup script “{name}”."),
            Some(status) => format!("The setup script “{name}” exited with {status}."),
            None => format!("The setup script “{name}” was stopped, or ran out of time."),
        };
        let (output, failed) = (format!("$ {command}\n{}", readable(&output)), status != Some(0));
        let deed = Happening::Deed { what: Deed::Script, text: text.clone(), output, failed };
        node.add_aside(row, deed)?;
        if failed { Err(Failure::new(text).hint(CHOICE).into()) } else { Ok(()) }
    }
}

fn to_run(Script { name, command, file }: &Script, doubt: &str) -> Consent {
    // The end of a long command may be scrolled out of sight.
    let lines = Some(command.lines().count()).filter(|&lines| lines > 1);
    let length = lines.map(|lines| format!("has {lines} lines and ")).unwrap_or_default();
    Consent {
        question: format!("Run the setup script “{name}”?"),
        subject: command.clone(),
        reason: format!("{doubt} It {length}comes from {}.", file.display()),
        allow: "Run it".into(),
        deny: "Go on without".into(),
    }
}

fn to_reread(failure: &Failure) -> Consent {
    Consent {
        question: "Read pan.json again?".into(),
        subject: failure.message.clone(),
        reason: "Until it is mended, pan cannot tell how to set the worktree up.".into(),
        allow: "Read it again".into(),
        deny: "Go on without".into(),
    }
}

/// Output as a terminal would leave it: no colours, and of a progress bar only the last state.
fn readable(output: &str) -> String {
    let plain = console::strip_ansi_codes(output);
    let lines = plain.lines().map(|line| line.rsplit('\r').find(|it| !it.is_empty()).unwrap_or(""));
    lines.collect::<Vec<_>>().join("\n")
}
