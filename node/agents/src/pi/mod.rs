//! Pi. A session is one file, whose first line is a *header* and whose other lines are *entries*.

mod drive;
mod find;
mod launch;
mod parse;
mod restore;
mod running;
mod script;
mod surroundings;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use pan_model::Harness;
use pan_model::api::State;

pub use parse::{CALLS, read};
pub use surroundings::CLUES;

use self::find::Header;
use crate::drive::Driver;
use crate::installation::{Installation, Product};
use crate::json::Document;
use crate::{
    Agent, Environment, Error, Found, Launch, Restore, Script, Staged, Surroundings, files,
};

const PRODUCT: Product = Product {
    harness: Harness::Pi,
    program: "pi",
    install: "npm install -g @earendil-works/pi-coding-agent",
    tested: "1.11.0",
    folder: ".pi/agent",
    variable: "PI_CODING_AGENT_DIR",
};
const SESSIONS_VARIABLE: &str = "PI_CODING_AGENT_SESSION_DIR";

/// Pi on this machine.
pub struct Pi {
    installation: Installation,
    /// Holds a folder of sessions for each working folder.
    sessions: PathBuf,
    /// The one folder that the person has chosen for all new sessions.
    moved: Option<PathBuf>,
}

impl Pi {
    pub fn new(environment: &Environment) -> Option<Self> {
        let mut installation = Installation::find(&PRODUCT, environment)?;
        if let Some(home) = installation.text(PRODUCT.variable).filter(|home| home.starts_with('~'))
        {
            installation.home = installation.expand(home);
        }
        let settings = Document::read(&installation.home.join("settings.json"));
        let setting = settings.json().get("sessionDir").some_text();
        let moved = installation.text(SESSIONS_VARIABLE).or(setting.as_deref());
        // A relative one is another folder in every project.
        let moved = moved.map(|path| installation.expand(path)).filter(|path| path.is_absolute());
        Some(Self { sessions: installation.home.join("sessions"), moved, installation })
    }
}

impl Agent for Pi {
    fn installation(&self) -> &Installation {
        &self.installation
    }

    fn roots(&self) -> Vec<PathBuf> {
        let moved = self.moved.clone().filter(|moved| !moved.starts_with(&self.sessions));
        [self.sessions.clone()].into_iter().chain(moved).collect()
    }

    fn identify(&self, path: &Path) -> io::Result<Option<Found>> {
        Ok(files::present(find::identify(self, path))?.flatten())
    }

    fn cwd(&self, transcript: &Path) -> io::Result<Option<PathBuf>> {
        Ok(Header::of(transcript)?.and_then(|header| header.cwd))
    }

    fn origin(&self, transcript: &Path) -> io::Result<Option<String>> {
        Ok(Header::of(transcript)?.and_then(|header| header.origin))
    }

    fn open_sessions(&self) -> BTreeMap<String, Option<State>> {
        running::sessions(self).into_iter().map(|id| (id, None)).collect()
    }

    fn stage(&self, restore: Restore<'_>) -> Result<Box<dyn Staged>, Error> {
        restore::stage(self, &restore)
    }

    fn room(&self) -> usize {
        script::room(self)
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

    fn launch(&self, session_id: &str, cwd: &Path, note: Option<&str>) -> Launch {
        launch::resume(self, session_id, cwd, note)
    }

    fn driver(&self) -> &dyn Driver {
        self
    }
}
