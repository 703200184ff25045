//! Reading `pan.json`. A file that may not say what its author meant is refused, never guessed at.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use pan_model::api::Failure;
use serde::Deserialize;
use serde::de::IgnoredAny;

const FILE: &str = "pan.json";
const FLAG: &str = "runOnWorktreeCreate";
const MAX_FILE: u64 = 1 << 20;
/// A longer command would not be read before it is allowed.
const MAX_COMMAND: usize = 4000;

/// The script that sets a new worktree up.
#[derive(Debug, PartialEq)]
pub struct Script {
    pub name: String,
    pub command: String,
    pub file: PathBuf,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with a list of \"scripts\"")]
struct Manifest {
    scripts: Option<Vec<Listed>>,
    #[serde(flatten)]
    others: BTreeMap<String, IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with a \"name\" and a \"command\"")]
struct Listed {
    name: Option<String>,
    command: String,
    #[serde(rename = "runOnWorktreeCreate")]
    is_setup: Option<bool>,
    #[serde(flatten)]
    others: BTreeMap<String, IgnoredAny>,
}

/// The setup script in a worktree's own file, or if it has none, in the project's.
pub fn find(worktree: &Path, project: &Path) -> Result<Option<Script>, Failure> {
    let mut files = [worktree, project].into_iter().map(|root| root.join(FILE));
    let Some(file) = files.find(|file| file.symlink_metadata().is_ok()) else { return Ok(None) };
    let found = read(&file).map_err(|error| error.to_string()).and_then(|bytes| parse(&bytes));
    match found {
        Ok(found) => Ok(found.map(|(name, command)| Script { name, command, file })),
        Err(why) => Err(Failure::new(format!("{} cannot be used: {why}.", file.display()))),
    }
}

fn read(file: &Path) -> io::Result<Vec<u8>> {
    let found = file.metadata()?;
    if !found.is_file() || found.len() > MAX_FILE {
        return Err(io::Error::other("it must be a file of at most 1 MB"));
    }
    std::fs::read(file)
}

/// The name and command of the first flagged script.
fn parse(bytes: &[u8]) -> Result<Option<(String, String)>, String> {
    let text = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    let text = text.ok_or("it is not saved as UTF-8")?.trim_start_matches('\u{feff}');
    let manifest: Option<Manifest> = jsonc_parser::parse_to_serde_value(text, &Default::default())
        .map_err(|error| error.to_string())?;
    let Some(Manifest { scripts, others }) = manifest else { return Ok(None) };
    refuse_lookalike(&others, "script", "scripts")?;
    refuse_lookalike(&others, "command", "scripts")?;
    let scripts = scripts.unwrap_or_default();
    scripts.iter().try_for_each(|script| refuse_lookalike(&script.others, "runon", FLAG))?;
    let Some(script) = scripts.into_iter().find(|script| script.is_setup == Some(true)) else {
        return Ok(None);
    };

    let command = script.command.trim().replace("\r\n", "\n");
    let is_hidden = |c: char| {
        c.is_control() && !matches!(c, '\n' | '\t')
            || matches!(c, '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if command.is_empty() || command.len() > MAX_COMMAND {
        return Err(format!("the setup script's command needs 1 to {MAX_COMMAND} bytes"));
    }
    if let Some(hidden) = command.chars().find(|&c| is_hidden(c)) {
        return Err(format!("the setup script's command has the unseen character {hidden:?}"));
    }
    let name = pan_index::headline(&script.name.unwrap_or_default().replace(is_hidden, ""), 60);
    Ok(Some((if name.is_empty() { "setup".into() } else { name }, command)))
}

/// Other keys are left alone, but a misspelt one would silently skip the setup.
fn refuse_lookalike(
    others: &BTreeMap<String, IgnoredAny>,
    start: &str,
    meant: &str,
) -> Result<(), String> {
    let is_like =
        |key: &&String| key.to_lowercase().replace(['_', '-', ' '], "").starts_with(start);
    let found = others.keys().find(is_like);
    found.map_or(Ok(()), |key| Err(format!("it has {key:?} where pan expects {meant:?}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLAIN: &str = r#"{"scripts": [
        {"name": "test", "command": "make test"},
        {"name": "install", "command": "make deps", "runOnWorktreeCreate": true, "icon": "box"},
        {"name": "second", "command": "false", "runOnWorktreeCreate": true}
    ]}"#;

    #[test]
    fn the_first_flagged_script_is_found_however_the_file_was_saved() {
        for text in [
            PLAIN.into(),
            format!("\u{feff}{}\r\n", PLAIN.replace('\n', "\r\n")),
            format!("// How to set up\n{}", PLAIN.replace("true}", "true,},")),
        ] {
            assert_eq!(parse(text.as_bytes()), Ok(Some(("install".into(), "make deps".into()))));
        }
        for text in ["", "{}", r#"{"scripts": [{"command": "x", "runOnWorktreeCreate": false}]}"#] {
            assert_eq!(parse(text.as_bytes()), Ok(None));
        }
    }

    #[test]
    fn a_doubtful_file_is_refused_with_its_cause() {
        let utf16: Vec<_> = PLAIN.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(parse(&utf16), Err("it is not saved as UTF-8".into()));
        for (text, cause) in [
            (PLAIN.replace("]}", "]"), "line"),
            (PLAIN.replace("true,", "\"yes\","), "line 3"),
            (PLAIN.replace("scripts", "Scripts"), "\"Scripts\""),
            (PLAIN.replace(FLAG, "run_on_worktree_create"), FLAG),
            (PLAIN.replace("make deps", " "), "1 to"),
            (PLAIN.replace("make deps", r"rm x #\rmake deps"), "unseen character"),
            (r#"{"scripts": {"setup": "make"}}"#.into(), "sequence"),
        ] {
            let refusal = parse(text.as_bytes()).unwrap_err();
            assert!(refusal.contains(cause), "{refusal}");
        }
    }

    #[test]
    fn the_worktree_s_file_comes_before_the_project_s() {
        let [worktree, project] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let found = || find(worktree.path(), project.path()).unwrap().map(|script| script.name);
        assert_eq!(found(), None);
        std::fs::write(project.path().join(FILE), PLAIN).unwrap();
        assert_eq!(found().unwrap(), "install");
        std::fs::write(worktree.path().join(FILE), "{}").unwrap();
        assert_eq!(found(), None);
    }
}
