//! Codex. A conversation is a *thread*, and each of its files a *rollout*.

mod bases;
mod config;
mod drive;
mod find;
mod launch;
mod locks;
mod meta;
mod name;
mod parse;
mod render;
mod restore;
mod reverts;
mod rollouts;
mod script;
mod surroundings;
mod tools;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use pan_model::Harness;
use pan_model::api::State;

pub use name::subagent;
pub use parse::read;
pub use surroundings::CLUES;

use self::name::Name;
use self::rollouts::Rollouts;
use crate::drive::Driver;
use crate::installation::{Installation, Product};
use crate::{
    Agent, Environment, Error, Found, Launch, Restore, Script, Staged, Surroundings, files,
};

const PRODUCT: Product = Product {
    harness: Harness::Codex,
    program: "codex",
    install: "npm install -g @openai/codex",
    tested: "0.177.4",
    folder: ".codex",
    variable: "CODEX_HOME",
};

/// Codex on this machine.
pub struct Codex {
    installation: Installation,
    rollouts: Rollouts,
    locks: PathBuf,
    titles: PathBuf,
}

impl Codex {
    pub fn new(environment: &Environment) -> Option<Self> {
        let installation = Installation::find(&PRODUCT, environment)?;
        let home = &installation.home;
        let [locks, titles] =
            ["thread-writer-locks", "session_index.jsonl"].map(|name| home.join(name));
        Some(Self { rollouts: Rollouts::new(home), locks, titles, installation })
    }
}

impl Agent for Codex {
    fn installation(&self) -> &Installation {
        &self.installation
    }

    fn roots(&self) -> Vec<PathBuf> {
        [&self.rollouts.sessions, &self.rollouts.archive, &self.locks, &self.titles]
            .map(Clone::clone)
            .into()
    }

    fn identify(&self, path: &Path) -> io::Result<Option<Found>> {
        if path.parent() == Some(&self.locks) {
            return Ok(locks::thread(path).map(|_| Found::Activity));
        }
        if path == self.titles {
            return Ok(files::present(find::titles(path))?.map(Found::Titles));
        }
        Ok(files::present(find::identify(&self.rollouts, path))?.flatten())
    }

    fn open(&self, path: &Path, offset: u64) -> io::Result<Box<dyn io::Read + Send>> {
        reverts::open(&self.rollouts, path, offset)
    }

    fn cwd(&self, transcript: &Path) -> io::Result<Option<PathBuf>> {
        find::cwd(transcript)
    }

    fn origin(&self, transcript: &Path) -> io::Result<Option<String>> {
        let meta = meta::Meta::read(files::reader(transcript)?)?;
        Ok(meta.and_then(|meta| meta.forked_from).map(|thread| thread.to_string()))
    }

    fn takes_over(&self, transcript: &Path) -> bool {
        let revert = Name::of(transcript).filter(|name| name.revert.is_some());
        revert.is_some_and(|name| reverts::is_head(&self.rollouts, name).unwrap_or(true))
    }

    fn open_sessions(&self) -> BTreeMap<String, Option<State>> {
        locks::held(&self.locks).into_iter().map(|thread| (thread.to_string(), None)).collect()
    }

    fn has_session(&self, transcript: &Path) -> bool {
        reverts::head(&self.rollouts, transcript).is_some()
    }

    fn stage(&self, restore: Restore<'_>) -> Result<Box<dyn Staged>, Error> {
        restore::stage(self, &restore)
    }

    fn room(&self) -> usize {
        script::room(&self.installation.home)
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
