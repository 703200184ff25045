//! Where an agent's folder and program are, as the agent itself would find them.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use pan_model::Harness;

use crate::drive::{self, Start};
use crate::{Environment, Error, Launch, Release};

const ANSWER_TIME: Duration = Duration::from_secs(5);

/// What is the same about an agent on every machine.
pub struct Product {
    pub harness: Harness,
    pub program: &'static str,
    /// The command that installs it.
    pub install: &'static str,
    /// The version that pan is tested with.
    pub tested: &'static str,
    /// Its folder below the person's home.
    pub folder: &'static str,
    /// The variable that moves that folder.
    pub variable: &'static str,
}

/// One agent on this machine.
pub struct Installation {
    pub home: PathBuf,
    product: &'static Product,
    environment: Environment,
}

impl Installation {
    /// Finds the agent's folder, unless the environment has nothing to go by.
    pub fn find(product: &'static Product, environment: &Environment) -> Option<Self> {
        let usual = || Some(Path::new(variable(environment, "HOME")?).join(product.folder));
        let home = variable(environment, product.variable).map(PathBuf::from).or_else(usual)?;
        let home = std::path::absolute(&home).unwrap_or(home);
        Some(Self { home, product, environment: environment.clone() })
    }

    pub fn harness(&self) -> Harness {
        self.product.harness
    }

    /// The agent's program with these arguments and the environment that it was found by, to run under supervision.
    pub fn command(&self, arguments: &[&str], start: &Start) -> Result<drive::Command, Error> {
        self.command_in(arguments, &start.cwd, start.env.clone())
    }

    /// The same in any folder, with some variables added.
    pub fn command_in(
        &self,
        arguments: &[&str],
        cwd: &Path,
        added: Environment,
    ) -> Result<drive::Command, Error> {
        let mut env = self.environment.clone();
        env.extend(added);
        Ok(drive::Command {
            program: self.program()?,
            arguments: arguments.iter().map(Into::into).collect(),
            env,
            cwd: cwd.into(),
        })
    }

    /// A variable of the environment, unless it is empty.
    pub fn text(&self, name: &str) -> Option<&str> {
        variable(&self.environment, name)?.to_str()
    }

    /// A path from a setting, with the person's home in place of a leading `~`.
    pub fn expand(&self, path: &str) -> PathBuf {
        match Path::new(path).strip_prefix("~").ok().zip(variable(&self.environment, "HOME")) {
            Some((below, home)) => Path::new(home).join(below),
            None => path.into(),
        }
    }

    /// The agent's program, if it and any interpreter that it asks `env` for are on the PATH.
    pub fn program(&self) -> Result<PathBuf, Error> {
        let Product { harness, program, install, .. } = *self.product;
        let program =
            self.which(program).ok_or(Error::NotInstalled { harness, program, install })?;
        match interpreter(&program).filter(|interpreter| self.which(interpreter).is_none()) {
            Some(interpreter) => Err(Error::NoInterpreter { program, interpreter }),
            None => Ok(program),
        }
    }

    /// What the program prints for a flag such as `--help`, if it answers soon.
    pub fn ask(&self, flag: &str) -> Option<String> {
        let mut command = Command::new(self.program().ok()?);
        command.arg(flag).env_clear().envs(&self.environment);
        let mut child = command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .ok()?;
        let stdout = child.stdout.take();
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || sender.send(stdout.map(std::io::read_to_string)));
        let answer = receiver.recv_timeout(ANSWER_TIME);
        let _ = child.kill();
        let _ = child.wait();
        answer.ok()??.ok()
    }

    /// The version that the program says it is, and the one that it should be.
    pub fn release(&self) -> Release {
        let is_version = |word: &&str| word.starts_with(|first: char| first.is_ascii_digit());
        let said = self.ask("--version").unwrap_or_default();
        let Product { tested, install, .. } = *self.product;
        Release { found: said.split_whitespace().find(is_version).map(Into::into), tested, install }
    }

    /// The agent's program with these arguments, set to use this folder.
    pub fn launch(&self, arguments: &[&str]) -> Launch {
        let Product { program, variable: name, .. } = *self.product;
        // A note quotes another machine's records, and no program starts with a NUL in an argument.
        let command =
            [program].iter().chain(arguments).map(|word| word.replace('\0', "")).collect();
        let moved = variable(&self.environment, name);
        let env =
            BTreeMap::from_iter(moved.map(|_| (name.to_owned(), self.home.display().to_string())));
        Launch { command, env, warning: None }
    }

    fn which(&self, program: &str) -> Option<PathBuf> {
        which::which_in(program, Some(variable(&self.environment, "PATH")?), "/").ok()
    }
}

/// A variable of an environment, unless it is empty.
pub fn variable<'a>(environment: &'a Environment, name: &str) -> Option<&'a OsStr> {
    environment.get(OsStr::new(name)).map(|value| &**value).filter(|value| !value.is_empty())
}

fn interpreter(program: &Path) -> Option<String> {
    let mut head = Vec::new();
    File::open(program).ok()?.take(128).read_to_end(&mut head).ok()?;
    let head = String::from_utf8_lossy(head.strip_prefix(b"#!/usr/bin/env ")?);
    let mut words = head.lines().next()?.split_whitespace();
    words.find(|word| !word.starts_with('-') && !word.contains('=')).map(str::to_owned)
}
