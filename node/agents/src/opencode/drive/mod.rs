//! Supervising OpenCode: a server for each conversation, driven over HTTP, which its terminal can join.

mod api;
mod cards;
mod catalog;
mod drafts;
mod failure;
mod hooks;
mod modes;
mod oneshot;
mod outbox;
mod plugin;
mod run;
mod server;
mod session;
mod tuning;

use std::io;
use std::path::{Path, PathBuf};

use pan_model::api::{Abilities, Skill, Tuning};

pub use self::plugin::{PROMPTED, has_marked};
use super::config::Model;
use super::store::{Snapshot, steadily};
use super::{OpenCode, sessions, surroundings};
use crate::Error;
use crate::drive::{Answering, Driver, Link, Question, Run, Runner, Signal, Start};
use crate::json::Json;

impl Driver for OpenCode {
    fn abilities(&self) -> Abilities {
        Abilities {
            steer: true,
            thinking: false,
            skip_memory: true,
            skills: true,
            cost: true,
            context_window: true,
            subagents: true,
            shared_terminal: true,
        }
    }

    fn run(&self, start: Start, link: Link) -> Run<'_> {
        Box::pin(run::run(self, start, link))
    }

    fn ask<'a>(&'a self, question: Question<'a>, runner: &'a Runner) -> Answering<'a> {
        Box::pin(oneshot::ask(self, question, runner))
    }

    fn skill_folder(&self) -> PathBuf {
        self.folder("XDG_CONFIG_HOME", "~/.config").join("skills")
    }

    fn skills(&self, cwd: &Path) -> Vec<Skill> {
        surroundings::skills(self, cwd)
    }

    fn has_rival(&self, session_id: &str) -> bool {
        sessions::has_rival(&self.database, session_id)
    }

    fn last_tuning(&self, transcript: &Path) -> Tuning {
        let id = transcript.file_stem().unwrap_or_default().to_string_lossy();
        steadily(|| self.database.read(&id, last_tuning)).ok().flatten().unwrap_or_default()
    }

    fn set_hooks(&self, command: Option<&[String]>) -> Result<String, Error> {
        hooks::set(&self.folder("XDG_CONFIG_HOME", "~/.config"), command)
    }

    fn signal(&self, payload: &str) -> Option<Signal> {
        hooks::signal(payload)
    }
}

fn last_tuning(rows: &Snapshot<'_>) -> io::Result<Tuning> {
    let prompt = rows.last_prompt()?.unwrap_or_default();
    let model = Json::parse(&prompt).unwrap_or_default().get("model");
    Ok(Tuning {
        model: Model::read(model).map(|model| model.to_string()),
        effort: model.get("variant").some_text(),
        ..Tuning::default()
    })
}
