//! The command that resumes a session in a terminal. Pi has no permission modes.

use std::path::Path;

use super::{Pi, find};
use crate::Launch;

const APPEND_FLAG: &str = "--append-system-prompt";

/// Resumes the session by its path, which holds whatever a project's settings say of folders.
pub fn resume(pi: &Pi, session_id: &str, cwd: &Path, note: Option<&str>) -> Launch {
    // A path that does not exist would start an empty session, where an unknown id is an error.
    let path = find::named(&find::folder(pi, cwd), session_id).unwrap_or_default().pop();
    let mut arguments =
        vec!["--session", path.as_deref().and_then(Path::to_str).unwrap_or(session_id)];
    // The flag takes the place of this file, unless it names the file too.
    let own = pi.installation.home.join("APPEND_SYSTEM.md");
    if let Some(note) = note {
        let texts = own.to_str().filter(|_| own.is_file()).into_iter().chain([note]);
        arguments.extend(texts.flat_map(|text| [APPEND_FLAG, text]));
    }
    pi.installation.launch(&arguments)
}
