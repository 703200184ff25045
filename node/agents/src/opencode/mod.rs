//! OpenCode, which keeps its sessions as rows that change in place.

mod changes;
mod config;
mod database;
mod drive;
mod export;
mod fold;
mod ids;
mod launch;
mod logs;
mod memory;
mod object;
mod older;
mod parse;
mod program;
mod reader;
mod restore;
mod script;
mod sessions;
mod store;
mod surroundings;
mod tools;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use pan_model::Harness;
use pan_model::api::State;

pub use ids::subagent;
pub use parse::read;
pub use surroundings::CLUES;

use self::database::Database;
use self::older::Older;
use self::program::Program;
use crate::drive::Driver;
use crate::installation::{Installation, Product};
use crate::{
    Agent, Environment, Error, Found, Launch, Restore, Rows, Script, Staged, Surroundings,
};

/// Its own folder is `opencode` in this one.
const PRODUCT: Product = Product {
    harness: Harness::OpenCode,
    program: "opencode",
    install: "npm install -g opencode-ai",
    tested: "1.19.5",
    folder: ".local/share",
    variable: "XDG_DATA_HOME",
};

/// OpenCode on this machine.
pub struct OpenCode {
    installation: Installation,
    environment: Environment,
    home: PathBuf,
    database: Database,
    older: Older,
}

impl OpenCode {
    pub fn new(environment: &Environment) -> Option<Self> {
        let installation = Installation::find(&PRODUCT, environment)?;
        let home = installation.home.join("opencode");
        let name = installation.text("OPENCODE_DB").unwrap_or("opencode.db");
        let (database, older) = (Database::new(home.join(name)), Older::new(&home));
        Some(Self { installation, environment: environment.clone(), home, database, older })
    }

    /// OpenCode's folder in one of the XDG base folders.
    fn folder(&self, variable: &str, usual: &str) -> PathBuf {
        self.installation.expand(self.installation.text(variable).unwrap_or(usual)).join("opencode")
    }

    fn runner(&self, cwd: &Path, scratch: &Path) -> Result<Program, Error> {
        let (path, environment) = (self.installation.program()?, self.environment.clone());
        Ok(Program { path, environment, cwd: cwd.to_owned(), scratch: scratch.to_owned() })
    }

    fn database_files(&self) -> [PathBuf; 2] {
        [self.database.path.clone(), reader::beside(&self.database.path, "-wal")]
    }
}

impl Agent for OpenCode {
    fn installation(&self) -> &Installation {
        &self.installation
    }

    fn home(&self) -> &Path {
        &self.home
    }

    fn roots(&self) -> Vec<PathBuf> {
        let Older { sessions, messages, parts } = &self.older;
        // There is a folder of parts for every message ever, too many to watch once they are out of use.
        let parts = Some(parts).filter(|_| !self.database.path.exists());
        let older = [sessions, messages].into_iter().chain(parts).cloned();
        self.database_files().into_iter().chain(older).collect()
    }

    fn identify(&self, path: &Path) -> io::Result<Option<Found>> {
        let is_rows = self.older.holds(path) || self.database_files().iter().any(|it| it == path);
        Ok(is_rows.then_some(Found::Rows))
    }

    fn open(&self, _path: &Path, _offset: u64) -> io::Result<Box<dyn io::Read + Send>> {
        Err(io::Error::new(io::ErrorKind::Unsupported, "no file of OpenCode's is captured as such"))
    }

    fn cwd(&self, transcript: &Path) -> io::Result<Option<PathBuf>> {
        Ok(self.logs()?.into_iter().find(|log| log.path == transcript).and_then(|log| log.cwd))
    }

    fn rows(&self) -> Option<&dyn Rows> {
        Some(self)
    }

    fn open_sessions(&self) -> BTreeMap<String, Option<State>> {
        sessions::open(&self.database)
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
        surroundings::equipment(self, cwd).lacks(PRODUCT.harness, had)
    }

    fn launch(&self, session_id: &str, cwd: &Path, note: Option<&str>) -> Launch {
        launch::resume(self, session_id, cwd, note)
    }

    fn driver(&self) -> &dyn Driver {
        self
    }
}
