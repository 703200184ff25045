//! Claude Code under supervision, through its stream-json protocol.
//!
//! Full access is `acceptEdits` with every approval allowed by the driver. Claude Code's own mode
//! for it must be chosen at launch, which would also unlock plan mode.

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
mod usage;
mod wire;

use std::path::{Path, PathBuf};

use pan_model::api::{Abilities, Skill, Trouble, Tuning};

use super::{Claude, PRODUCT};
use crate::Error;
use crate::drive::{
    Answering, Command, Driver, Link, Question, Run, Runner, Signal, Start, classify,
};

impl Driver for Claude {
    fn abilities(&self) -> Abilities {
        Abilities {
            steer: true,
            thinking: true,
            skip_memory: true,
            skills: true,
            cost: true,
            context_window: true,
            subagents: true,
            shared_terminal: false,
        }
    }

    fn run(&self, start: Start, link: Link) -> Run<'_> {
        Box::pin(run::run(&self.installation, start, link))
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
        super::sessions::has_rival(&self.sessions, session_id)
    }

    fn hand_over(&self, start: &Start) -> Result<Option<Command>, Error> {
        command::terminal(&self.installation, start).map(Some)
    }

    fn last_tuning(&self, transcript: &Path) -> Tuning {
        tuning::last(transcript)
    }

    fn set_hooks(&self, command: Option<&[String]>) -> Result<String, Error> {
        hooks::set(&self.installation.home.join("settings.json"), command)
    }

    fn signal(&self, payload: &str) -> Option<Signal> {
        hooks::signal(payload)
    }
}

/// Names a failure by Claude Code's word for its kind, its HTTP status and its text.
fn trouble(kind: &str, status: Option<u16>, said: &str) -> Trouble {
    let implied = match kind {
        "authentication_failed" => Some(401),
        "rate_limit" => Some(429),
        _ => None,
    };
    classify(PRODUCT.harness, "claude auth login", implied.or(status), said)
}
