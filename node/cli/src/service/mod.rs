//! The node as a service of the user's: a systemd unit, or on macOS a launchd agent.
//!
//! The manager starts the node again after a crash, and not after `pan down`.

mod files;

use std::path::PathBuf;
use std::process::{Command, Stdio};

use pan_core::Home;
use pan_model::api::{Failure, Finding};

use crate::Result;

const IS_LAUNCHD: bool = cfg!(target_os = "macos");

/// The service of one pan home.
pub struct Service<'a> {
    home: &'a Home,
    name: String,
}

impl<'a> Service<'a> {
    pub fn of(home: &'a Home) -> Self {
        let is_usual = home.user().join(".pan").canonicalize().is_ok_and(|it| it == home.path());
        let mark = blake3::hash(home.path().as_os_str().as_encoded_bytes()).to_hex();
        Self { home, name: if is_usual { "pan".into() } else { format!("pan-{mark:.8}") } }
    }

    pub fn file(&self) -> PathBuf {
        let (user, name) = (self.home.user(), &self.name);
        if IS_LAUNCHD {
            return user.join(format!("Library/LaunchAgents/{name}.plist"));
        }
        let moved = std::env::var_os("XDG_CONFIG_HOME").filter(|folder| !folder.is_empty());
        let config = moved.map_or_else(|| user.join(".config"), PathBuf::from);
        config.join(format!("systemd/user/{name}.service"))
    }

    pub fn is_installed(&self) -> bool {
        self.file().exists()
    }

    /// Fails unless this user has a service manager.
    pub fn reach_manager(&self) -> Result {
        let asked = if IS_LAUNCHD {
            launchctl(&["print", &domain()])
        } else {
            systemctl(&["show-environment"])
        };
        asked.map(drop).map_err(|failure| {
            failure.hint("Run it in a login of your own, not under su or sudo. Without systemd, have your init system run `pan up --service`.")
        })
    }

    /// Writes the file, and has the manager start the node.
    pub fn install(&self) -> Result {
        let file = self.file();
        let write = || {
            let (program, home) = (program()?, self.home.path().to_string_lossy());
            let program = program.to_string_lossy();
            let text = if IS_LAUNCHD {
                files::agent(&self.name, &program, &home)
            } else {
                files::unit(&program, &home)
            };
            file.parent().map_or(Ok(()), std::fs::create_dir_all)?;
            std::fs::write(&file, text)
        };
        write()
            .map_err(|error| Failure::new(format!("Cannot write {}: {error}.", file.display())))?;
        if IS_LAUNCHD {
            let _ = launchctl(&["bootout", &self.target()]);
            launchctl(&["bootstrap", &domain(), &file.to_string_lossy()]).map(drop)
        } else {
            systemctl(&["daemon-reload"])?;
            systemctl(&["enable", "--now", &self.name]).map(drop)
        }
    }

    pub fn uninstall(&self) -> Result {
        let file = self.file();
        // Without a manager there is nothing to stop, and the file must still go.
        let _ = if IS_LAUNCHD {
            launchctl(&["bootout", &self.target()])
        } else {
            systemctl(&["disable", "--now", &self.name])
        };
        std::fs::remove_file(&file)
            .map_err(|error| Failure::new(format!("Cannot remove {}: {error}.", file.display())))?;
        if !IS_LAUNCHD {
            let _ = systemctl(&["daemon-reload"]);
        }
        Ok(())
    }

    /// Has the manager start the node, if it is installed.
    pub fn start(&self) -> bool {
        let start = || {
            if IS_LAUNCHD {
                launchctl(&["kickstart", &self.target()])
            } else {
                systemctl(&["start", &self.name])
            }
        };
        self.is_installed() && start().is_ok()
    }

    /// Whether the node will be running when nobody is at the machine.
    pub fn finding(&self) -> Finding {
        let finding = |message| Finding::good("Service", message);
        let user = rustix::process::getuid().as_raw().to_string();
        let lingers = || {
            run("loginctl", &["show-user", &user, "--property=Linger", "--value"])
                .is_ok_and(|it| it.trim() == "yes")
        };
        if !self.is_installed() {
            finding("After a restart, nothing is saved or sent until a pan command runs.")
                .warning("Run `pan service install`.")
        } else if IS_LAUNCHD {
            finding("pan starts when you log in.")
        } else if lingers() {
            finding("pan starts at boot, and runs while you are logged out.")
        } else {
            finding("Your services do not linger, so pan stops when you log out.")
                .warning("Run `loginctl enable-linger`.")
        }
    }

    fn target(&self) -> String {
        format!("{}/{}", domain(), self.name)
    }
}

/// This binary by its name on the PATH, if it has one there, which outlives an upgrade.
fn program() -> std::io::Result<PathBuf> {
    let running = std::env::current_exe()?.canonicalize()?;
    let mut named = which::which_all("pan").into_iter().flatten();
    Ok(named.find(|it| it.canonicalize().is_ok_and(|it| it == running)).unwrap_or(running))
}

fn domain() -> String {
    format!("gui/{}", rustix::process::getuid().as_raw())
}

fn systemctl(arguments: &[&str]) -> Result<String> {
    run("systemctl", &[&["--user"], arguments].concat())
}

fn launchctl(arguments: &[&str]) -> Result<String> {
    run("launchctl", arguments)
}

fn run(program: &str, arguments: &[&str]) -> Result<String> {
    let failed = |why: &str| {
        Failure::new(format!(
            "`{program} {}` failed: {}.",
            arguments.join(" "),
            why.trim().trim_end_matches('.')
        ))
    };
    let output = Command::new(program).args(arguments).stdin(Stdio::null()).output();
    let output = output.map_err(|error| failed(&error.to_string()))?;
    if output.status.success() {
        Ok(String::from_utf8_lossy(&output.stdout).into())
    } else {
        Err(failed(&String::from_utf8_lossy(&output.stderr)))
    }
}
