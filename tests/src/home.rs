//! A scratch user account. Its commands inherit nothing from the person who runs the tests.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use parking_lot::Mutex;
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::namespace::Namespace;
use crate::tools;

/// A home folder, an environment and a git identity, all removed when dropped.
pub struct Home {
    root: PathBuf,
    env: Mutex<BTreeMap<String, OsString>>,
    namespace: Option<Namespace>,
    _scratch: TempDir,
}

/// Writes a file, and the folders above it.
pub fn write(path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
    let path = path.as_ref();
    fs::create_dir_all(path.parent().expect("a file is in a folder"))
        .and_then(|()| fs::write(path, content))
        .unwrap_or_else(|error| panic!("cannot write {}: {error}", path.display()));
}

/// Adds to the end of a file in one write, as an agent does.
pub fn append(path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
    let path = path.as_ref();
    let file = File::options().append(true).open(path);
    file.and_then(|mut file| file.write_all(content.as_ref()))
        .unwrap_or_else(|error| panic!("cannot append to {}: {error}", path.display()));
}

/// Every regular file below a folder, in order of path.
pub fn files_under(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path()).collect()
}

impl Home {
    /// Makes the account of `user`, whose commands run in `namespace` if one is given.
    pub fn new(user: &str, namespace: Option<&Namespace>) -> Self {
        let scratch = TempDir::with_prefix("pan-").expect("make a scratch folder");
        let root = scratch.path().canonicalize().expect("resolve the scratch folder");
        for folder in ["bin", "home", "tmp"] {
            fs::create_dir(root.join(folder)).expect("make a scratch folder");
        }
        let path = format!("{}:/usr/bin:/bin", root.join("bin").display());
        let home =
            Self { root, env: Mutex::default(), namespace: namespace.cloned(), _scratch: scratch };

        home.set_env("HOME", home.path());
        home.set_env("TMPDIR", home.temp());
        home.set_env("PATH", &path);
        home.set_env("SHELL", tools::system("bash"));
        home.set_env("USER", user);
        home.set_env("LANG", "C.UTF-8");
        home.set_env("TZ", "UTC");
        home.set_env("TERM", "xterm-256color");
        home.set_env("GIT_CONFIG_NOSYSTEM", "1");
        // A login shell would otherwise take the system's PATH.
        write(home.path().join(".profile"), format!("export PATH='{path}'\n"));
        write(
            home.path().join(".gitconfig"),
            format!(
                "[user]\nname = {user}\nemail = {user}@example.com\n\
                 [init]\ndefaultBranch = main\n[maintenance]\nauto = false\n"
            ),
        );
        for program in ["git", "git-lfs"] {
            home.install(program, &tools::system(program));
        }
        home
    }

    /// The home folder.
    pub fn path(&self) -> PathBuf {
        self.root.join("home")
    }

    /// The folder for temporary files, which is beside the home folder.
    pub fn temp(&self) -> PathBuf {
        self.root.join("tmp")
    }

    /// The scratch folder that holds everything of the account.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The network namespace that commands run in.
    pub fn namespace(&self) -> Option<&Namespace> {
        self.namespace.as_ref()
    }

    /// The value of an environment variable.
    pub fn env(&self, name: &str) -> Option<OsString> {
        self.env.lock().get(name).cloned()
    }

    /// Sets an environment variable for later commands.
    pub fn set_env(&self, name: &str, value: impl AsRef<OsStr>) {
        self.env.lock().insert(name.to_owned(), value.as_ref().to_owned());
    }

    /// Puts a program on the account's `PATH` under `name`.
    pub fn install(&self, name: &str, program: &Path) {
        symlink(program, self.root.join("bin").join(name)).expect("link a program");
    }

    /// Puts a shell script on the account's `PATH` under `name`.
    pub fn install_script(&self, name: &str, script: &str) {
        let path = self.root.join("bin").join(name);
        // A link would be written through, into the real program.
        self.uninstall(name);
        write(&path, format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).expect("make a script run");
    }

    /// Takes a program off the account's `PATH`, if it is there.
    pub fn uninstall(&self, name: &str) {
        let _ = fs::remove_file(self.root.join("bin").join(name));
    }

    /// A command that runs as this account, in its home folder.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = match &self.namespace {
            Some(namespace) => namespace.command(program),
            None => Command::new(program),
        };
        command.env_clear().envs(&*self.env.lock()).current_dir(self.path());
        command
    }
}
