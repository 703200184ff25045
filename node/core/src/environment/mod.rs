//! The environment that agents and shells get: the user's own, however the node was started.
//!
//! The node's own variables come first, and the login shell fills the gaps that a service manager
//! leaves. Nothing remains of the agent, conversation, terminal or git hook that the node was started from.

mod login;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use pan_agents::Environment;

pub use self::login::shell;
use crate::Home;

/// A PATH of only these is the system's, and says nothing of the user.
const SYSTEM_FOLDERS: [&str; 9] = [
    "/usr/bin",
    "/bin",
    "/usr/sbin",
    "/sbin",
    "/usr/local/bin",
    "/usr/local/sbin",
    "/usr/games",
    "/usr/local/games",
    "/snap/bin",
];

/// What describes one shell, or the terminal that it runs in.
const PASSING: [&str; 18] = [
    "_",
    "COLUMNS",
    "GPG_TTY",
    "ITERM_SESSION_ID",
    "KITTY_WINDOW_ID",
    "LC_TERMINAL",
    "LINES",
    "OLDPWD",
    "PWD",
    "SHLVL",
    "STY",
    "TERM_PROGRAM",
    "TERM_PROGRAM_VERSION",
    "TERM_SESSION_ID",
    "TMUX",
    "TMUX_PANE",
    "VTE_VERSION",
    "WEZTERM_PANE",
];

/// The environment, and a warning if the login shell was needed and did not answer.
pub fn settle(home: &Home) -> (Environment, Option<String>) {
    let mut own: Environment = std::env::vars_os().collect();
    pan_agents::remove_traces(&mut own);
    own.entry("HOME".into()).or_insert_with(|| home.user().into());
    let shell = shell(&own);
    own.insert("SHELL".into(), shell.clone().into());

    let login = if is_interactive(&own) { Ok(Environment::new()) } else { login::ask(&own, home) };
    let warning = login.as_ref().err().map(|error| {
        format!(
            "Your login shell, {}, did not give its environment ({error}), so agents may not be found. Run `pan down`, then `pan` from a terminal.",
            shell.display()
        )
    });
    (merge(own, login.unwrap_or_default(), home), warning)
}

/// Only a terminal sets `TERM`, and only a shell that has read the user's files adds to the PATH.
fn is_interactive(own: &Environment) -> bool {
    own.get(OsStr::new("TERM")).is_some_and(|term| !term.is_empty() && term != "dumb")
        && !is_bare(&path(own))
}

fn merge(own: Environment, mut login: Environment, home: &Home) -> Environment {
    let mut paths = [path(&own), path(&login)];
    if is_bare(&paths[0]) {
        paths.reverse();
    }
    let mut folders = vec![home.programs()];
    for folder in paths.concat() {
        if !folders.contains(&folder) {
            folders.push(folder);
        }
    }
    if folders.len() == 1 {
        folders.extend(SYSTEM_FOLDERS[..2].iter().map(PathBuf::from));
    }
    // A folder with a colon in its name cannot be on a PATH.
    let path = std::env::join_paths(&folders).or_else(|_| std::env::join_paths(&folders[1..]));

    pan_agents::remove_traces(&mut login);
    login.extend(own);
    login.retain(|name, _| {
        !PASSING.iter().chain(&pan_git::INHERITED).any(|passing| name == passing)
    });
    login.extend(path.map(|path| (OsString::from("PATH"), path)));
    login.insert("PAN_HOME".into(), home.path().into());
    login
}

fn path(environment: &Environment) -> Vec<PathBuf> {
    let folders = environment.get(OsStr::new("PATH")).into_iter().flat_map(std::env::split_paths);
    folders.filter(|folder| !folder.as_os_str().is_empty()).collect()
}

fn is_bare(path: &[PathBuf]) -> bool {
    path.iter().all(|folder| SYSTEM_FOLDERS.map(Path::new).contains(&&**folder))
}
