//! Repositories for tests, made and read by the `git` program.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::home::{Home, write};
use crate::process::Run;

/// A bare repository that any machine can clone, with one commit on `main`.
pub struct Remote {
    path: PathBuf,
    _home: Arc<Home>,
}

/// A working tree on a machine.
pub struct Checkout {
    home: Arc<Home>,
    path: PathBuf,
}

/// All that a person sees of their work in a checkout; equal wherever the work is the same.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GitState {
    /// Empty on a detached `HEAD`.
    pub branch: String,
    pub status: String,
    pub unstaged: String,
    pub staged: String,
    pub log: String,
    /// The content of each untracked file, or the target of a link.
    pub untracked: BTreeMap<String, Vec<u8>>,
}

impl Remote {
    /// Makes the remote of a project that holds `README.md`, `src/main.rs` and a `.gitignore`.
    pub fn new(project: &str) -> Self {
        let home = Arc::new(Home::new("origin", None));
        let first = Checkout::at(home.clone(), home.path().join(project));
        first.write("README.md", format!("# {project}\n"));
        first.write("src/main.rs", "fn main() {}\n");
        first.write(".gitignore", "/target\n");
        first.git(&["init"]);
        first.commit("Start the project");
        let bare = format!("{project}.git");
        home.command("git").args(["clone", "--bare", project, &bare]).run().success();
        Self { path: home.path().join(bare), _home: home }
    }

    /// The URL to clone.
    pub fn url(&self) -> String {
        format!("file://{}", self.path.display())
    }
}

impl Checkout {
    pub(crate) fn at(home: Arc<Home>, path: PathBuf) -> Self {
        Self { home, path }
    }

    /// The top folder.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Runs git here, expects success and returns its stdout.
    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        let mut git = self.home.command("git");
        // Looking at a checkout must not refresh its index.
        git.env("GIT_OPTIONAL_LOCKS", "0").args(["-c", "diff.autoRefreshIndex=false"]);
        git.current_dir(&self.path).args(arguments).run().success().stdout
    }

    /// Writes a file of the working tree.
    pub fn write(&self, file: &str, content: impl AsRef<[u8]>) {
        write(self.path.join(file), content);
    }

    /// Reads a text file of the working tree.
    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path.join(file))
            .unwrap_or_else(|error| panic!("cannot read {file}: {error}"))
    }

    /// Stages and commits every change.
    pub fn commit(&self, message: &str) {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--message", message]);
    }

    /// The branch, its commits and every uncommitted change.
    pub fn state(&self) -> GitState {
        let untracked = self.git(&["ls-files", "-z", "--others", "--exclude-standard"]);
        GitState {
            branch: self.git(&["branch", "--show-current"]).trim_end().to_owned(),
            status: self.git(&["status", "--porcelain=v2", "--untracked-files=all"]),
            unstaged: self.git(&["diff", "--binary"]),
            staged: self.git(&["diff", "--binary", "--cached"]),
            log: self.git(&["log", "--format=%H %s"]),
            untracked: untracked
                .split_terminator('\0')
                .map(|file| (file.to_owned(), content(&self.path.join(file))))
                .collect(),
        }
    }
}

impl AsRef<Path> for Checkout {
    fn as_ref(&self) -> &Path {
        &self.path
    }
}

fn content(path: &Path) -> Vec<u8> {
    fs::read_link(path)
        .map(|target| target.into_os_string().into_encoded_bytes())
        .or_else(|_| fs::read(path))
        .unwrap_or_else(|error| panic!("cannot read {}: {error}", path.display()))
}
