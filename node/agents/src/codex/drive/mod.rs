//! Driving Codex through an app server for each conversation, which its own terminal can join.

mod briefing;
mod cards;
mod catalog;
mod drafts;
mod events;
mod hooks;
mod items;
mod oneshot;
mod open;
mod orders;
mod server;
mod settings;
mod skills;
mod subagents;
mod thread;
mod trouble;
mod usage;

use std::path::{Path, PathBuf};

use pan_model::Harness;
use pan_model::api::{Abilities, Skill, Tuning};

use super::{Codex, PRODUCT};
use crate::Error;
use crate::drive::{Answering, Driver, Link, Question, Run, Runner, Signal, Start};

const HARNESS: Harness = PRODUCT.harness;

impl Driver for Codex {
    fn has_sandbox(&self) -> bool {
        true
    }

    fn abilities(&self) -> Abilities {
        Abilities {
            steer: true,
            thinking: false,
            skip_memory: true,
            skills: true,
            cost: false,
            context_window: true,
            subagents: true,
            shared_terminal: true,
        }
    }

    fn run(&self, start: Start, link: Link) -> Run<'_> {
        Box::pin(thread::run(self, start, link))
    }

    fn ask<'a>(&'a self, question: Question<'a>, runner: &'a Runner) -> Answering<'a> {
        Box::pin(oneshot::ask(&self.installation, question, runner))
    }

    fn skill_folder(&self) -> PathBuf {
        self.installation.home.join("skills")
    }

    fn skills(&self, cwd: &Path) -> Vec<Skill> {
        skills::find(&self.installation, cwd)
    }

    fn last_tuning(&self, transcript: &Path) -> Tuning {
        settings::last(transcript)
    }

    fn set_hooks(&self, command: Option<&[String]>) -> Result<String, Error> {
        let home = &self.installation.home;
        // Codex resolves the links in a folder that its variable names, and knows hooks by that path.
        let resolved =
            self.installation.text(PRODUCT.variable).and_then(|_| home.canonicalize().ok());
        hooks::set(resolved.as_ref().unwrap_or(home), command)
    }

    fn signal(&self, payload: &str) -> Option<Signal> {
        hooks::signal(payload)
    }
}
