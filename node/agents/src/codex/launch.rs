//! The command that resumes a thread in a terminal.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use serde_json::json;
use toml::Value;

use super::Codex;
use super::config::Config;
use super::locks::Lock;
use super::meta::ordinal;
use super::render::record;
use crate::lines::Lines;
use crate::{Error, Launch, files};

/// Resumes in `cwd` with this machine's permissions; each that is not passed is inherited from the
/// rollout.
pub fn resume(codex: &Codex, session_id: &str, cwd: &Path, note: Option<&str>) -> Launch {
    let config = Config::read(&codex.installation.home);
    let setting = |key: &str, value: &Value| ["--config".to_owned(), format!("{key}={value}")];
    let sandbox = match config.get("default_permissions") {
        Some(profile) => setting("default_permissions", profile),
        None => {
            let default = if config.trusts(cwd) { "workspace-write" } else { "read-only" };
            ["--sandbox", config.text("sandbox_mode").unwrap_or(default)].map(str::to_owned)
        }
    };
    let approval = match config.get("approval_policy") {
        Some(granular @ Value::Table(_)) => setting("approval_policy", granular),
        _ => ["--ask-for-approval", config.text("approval_policy").unwrap_or("on-request")]
            .map(str::to_owned),
    };
    let reviewer =
        setting("approvals_reviewer", config.get("approvals_reviewer").unwrap_or(&"user".into()));
    let folder = cwd.to_string_lossy();
    let mut arguments = vec!["resume", session_id, "--cd", &folder];
    arguments.extend(sandbox.iter().chain(&approval).chain(&reviewer).map(String::as_str));
    let warning = note
        .and_then(|note| tell(codex, session_id, note).err())
        .map(|error| format!("Codex was not given the note: {}", error.sentence()));
    Launch { warning, ..codex.installation.launch(&arguments) }
}

/// Appends the note to the thread, since Codex ignores `developer_instructions` when it resumes.
fn tell(codex: &Codex, session_id: &str, note: &str) -> Result<(), Error> {
    let sessions = &codex.rollouts.sessions;
    let thread =
        files::uuid(session_id).ok_or_else(|| Error::BadName { name: session_id.to_owned() })?;
    let rollouts = codex.rollouts.all(thread).map_err(Error::reading(sessions))?.into_iter();
    let head = rollouts
        .filter(|rollout| !files::is_compressed(&rollout.path))
        .max_by_key(|rollout| rollout.name.revert);
    let path = head.ok_or_else(|| Error::reading(sessions)(io::ErrorKind::NotFound.into()))?.path;
    let _lock =
        Lock::take(&codex.locks, thread)?.ok_or_else(|| Error::Changed { path: path.clone() })?;
    append(&path, note).map_err(Error::writing(&path))
}

fn append(path: &Path, note: &str) -> io::Result<()> {
    let mut lines = Lines::new(files::reader(path)?);
    let (mut next, mut current, mut unfinished) = (None, None, false);
    while let Some(part) = lines.read()? {
        current = if part.first { ordinal(&part) } else { current };
        unfinished = !part.bytes.ends_with(b"\n");
        if !unfinished && part.bytes.trim_ascii_end().ends_with(b"}") {
            next = current.map(|last| last.saturating_add(1)).or(next);
        }
    }
    let message = json!({"type": "message", "role": "developer", "content": [{"type": "input_text", "text": note}]});
    let line = record(&format!("{:.3}", jiff::Timestamp::now()), next, "response_item", &message);
    let line = if unfinished { format!("\n{line}") } else { line };
    File::options().append(true).open(path)?.write_all(line.as_bytes())
}
