//! Pi under supervision, through its RPC mode.
//!
//! Pi has no modes, approvals, questions or plans. The extension `supervise.js` supplies them, both
//! there and in Pi's terminal, and a Pi that has not loaded it is never given a prompt.

mod cards;
mod command;
mod hooks;
mod offer;
mod oneshot;
mod open;
mod run;
mod stream;
mod tuning;
mod turn;
mod wire;

use std::path::{Path, PathBuf};

use pan_model::api::{Abilities, Cause, Skill, Trouble, Tuning};

use super::{PRODUCT, Pi};
use crate::Error;
use crate::drive::{
    Answering, Command, Driver, Link, Question, Run, Runner, Signal, Start, classify,
};
use crate::json::Json;

impl Driver for Pi {
    fn abilities(&self) -> Abilities {
        Abilities {
            steer: true,
            thinking: false,
            skip_memory: true,
            skills: true,
            cost: true,
            context_window: true,
            subagents: false,
            shared_terminal: false,
        }
    }

    fn run(&self, start: Start, link: Link) -> Run<'_> {
        Box::pin(run::run(self, start, link))
    }

    fn ask<'a>(&'a self, question: Question<'a>, runner: &'a Runner) -> Answering<'a> {
        Box::pin(oneshot::ask(&self.installation, question, runner))
    }

    fn skill_folder(&self) -> PathBuf {
        self.installation.home.join("skills")
    }

    fn skills(&self, cwd: &Path) -> Vec<Skill> {
        offer::skills(&self.installation, cwd)
    }

    fn has_rival(&self, session_id: &str) -> bool {
        super::running::has_rival(self, session_id)
    }

    fn hand_over(&self, start: &Start) -> Result<Option<Command>, Error> {
        command::terminal(&self.installation, start).map(Some)
    }

    fn last_tuning(&self, transcript: &Path) -> Tuning {
        tuning::last(transcript)
    }

    fn set_hooks(&self, command: Option<&[String]>) -> Result<String, Error> {
        hooks::set(&self.installation.home, command)
    }

    fn signal(&self, payload: &str) -> Option<Signal> {
        hooks::signal(payload)
    }
}

/// Names a failure. One from a model's API is its status, followed by the body of the response.
fn trouble(said: &str) -> Trouble {
    let (first, rest) = said.split_once(' ').unwrap_or_default();
    let status = first.trim_end_matches(':').parse().ok();
    let message = Json::parse(rest).and_then(|body| body.get("error").get("message").some_text());
    let said = message.as_deref().unwrap_or(said).split("\n\n").next().unwrap_or_default();
    match classify(PRODUCT.harness, PRODUCT.program, status, said) {
        trouble if trouble.cause == Cause::NotSignedIn => {
            trouble.hint("Run `pi` and type /login, then send again.")
        }
        trouble => trouble,
    }
}
