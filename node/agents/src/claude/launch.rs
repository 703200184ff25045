//! The command that resumes a session in a terminal.

use crate::Launch;
use crate::installation::Installation;
use crate::json::Document;

const MODES: [&str; 7] =
    ["default", "manual", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions"];
/// Without this flag set to `off`, the system prompt of the machine that began the session comes
/// back.
const SNAPSHOT_FLAG: &str = "--system-prompt-snapshot";
/// A version known to have the flag. An older one is asked, which takes longer.
const SNAPSHOT_VERSION: [u32; 3] = [2, 1, 358];

/// Resumes under the mode in this machine's settings; the transcript's would be inherited
/// otherwise.
pub fn resume(installation: &Installation, session_id: &str, note: Option<&str>) -> Launch {
    let mut arguments = vec!["--resume", session_id, "--permission-mode", mode(installation)];
    if takes_snapshot_flag(installation) {
        arguments.extend([SNAPSHOT_FLAG, "off"]);
    }
    if let Some(note) = note {
        arguments.extend(["--append-system-prompt", note]);
    }
    installation.launch(&arguments)
}

fn mode(installation: &Installation) -> &'static str {
    let settings = Document::read(&installation.home.join("settings.json"));
    let chosen = settings.json().get("permissions").get("defaultMode").word();
    MODES.into_iter().find(|mode| *mode == chosen).unwrap_or(MODES[0])
}

/// A program that does not answer is taken to be current: it may yet be installed.
fn takes_snapshot_flag(installation: &Installation) -> bool {
    let Some(version) = installation.ask("--version") else { return true };
    let numbers = version.trim().split(['.', ' ']).map_while(|number| number.parse::<u32>().ok());
    numbers.ge(SNAPSHOT_VERSION)
        || installation.ask("--help").is_none_or(|help| help.contains(SNAPSHOT_FLAG))
}
