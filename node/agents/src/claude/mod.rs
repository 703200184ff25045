//! Claude Code.

mod drive;
mod find;
mod launch;
mod parse;
mod restore;
mod script;
mod sessions;
mod surroundings;
mod tools;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use pan_model::Harness;
use pan_model::api::State;

pub use find::subagent;
pub use parse::{CALLS, read};
pub use surroundings::CLUES;

use crate::drive::Driver;
use crate::installation::{Installation, Product};
use crate::{
    Agent, Environment, Error, Found, Launch, Restore, Script, Staged, Surroundings, files,
};

const PRODUCT: Product = Product {
    harness: Harness::ClaudeCode,
    program: "claude",
    install: "npm install -g @anthropic-ai/claude-code",
    tested: "2.1.358",
    folder: ".claude",
    variable: "CLAUDE_CONFIG_DIR",
};

/// Claude Code on this machine.
pub struct Claude {
    installation: Installation,
    projects: PathBuf,
    sessions: PathBuf,
}

impl Claude {
    pub fn new(environment: &Environment) -> Option<Self> {
        let installation = Installation::find(&PRODUCT, environment)?;
        let [projects, sessions] =
            ["projects", "sessions"].map(|name| installation.home.join(name));
        Some(Self { installation, projects, sessions })
    }
}

impl Agent for Claude {
    fn installation(&self) -> &Installation {
        &self.installation
    }

    fn roots(&self) -> Vec<PathBuf> {
        vec![self.projects.clone(), self.sessions.clone()]
    }

    fn identify(&self, path: &Path) -> io::Result<Option<Found>> {
        if path.parent() == Some(&self.sessions) {
            return Ok(sessions::is_registration(path).then_some(Found::Activity));
        }
        Ok(files::present(find::identify(&self.projects, path))?.flatten())
    }

    fn cwd(&self, transcript: &Path) -> io::Result<Option<PathBuf>> {
        find::cwd(transcript)
    }

    fn origin(&self, transcript: &Path) -> io::Result<Option<String>> {
        find::origin(transcript)
    }

    fn open_sessions(&self) -> BTreeMap<String, Option<State>> {
        sessions::open(&self.sessions)
    }

    fn stage(&self, restore: Restore<'_>) -> Result<Box<dyn Staged>, Error> {
        restore::stage(self, &restore)
    }

    fn room(&self) -> usize {
        script::room(&self.installation)
    }

    fn stage_script(
        &self,
        script: &Script,
        cwd: &Path,
        staging: &Path,
    ) -> Result<Box<dyn Staged>, Error> {
        script::stage(self, script, cwd, staging)
    }

    fn lacks(&self, had: &Surroundings, cwd: &Path) -> Vec<String> {
        surroundings::equipment(&self.installation, cwd).lacks(PRODUCT.harness, had)
    }

    fn launch(&self, session_id: &str, _cwd: &Path, note: Option<&str>) -> Launch {
        launch::resume(&self.installation, session_id, note)
    }

    fn driver(&self) -> &dyn Driver {
        self
    }
}
