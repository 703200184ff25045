//! The shell scripts that surely change nothing and read nothing foreign, and so need no approval.
//!
//! Any doubt counts against a script.

use std::path::{Component, Path, PathBuf};

use pan_model::api::Skill;

use super::Start;
use super::support::UNASKED;

/// No option makes one of these write or run anything.
const READERS: [&str; 8] = ["cat", "grep", "head", "ls", "nl", "pwd", "tail", "wc"];
/// ripgrep's long options that run nothing; of its short ones, only `-z` does.
const RG_OPTIONS: [&str; 5] = ["--files", "--glob", "--hidden", "--line-number", "--type"];

/// The folders that an agent may read unasked, with links resolved.
pub struct Readable {
    /// The conversation's own.
    pub cwd: PathBuf,
    pub others: Vec<PathBuf>,
}

impl Readable {
    /// A conversation's folder, its attachments and its skills.
    pub fn of(start: &Start, skills: &[Skill]) -> Self {
        let skills = skills.iter().filter_map(|skill| Path::new(&skill.path).parent());
        let others = skills.chain([&*start.attachments]).filter_map(|it| it.canonicalize().ok());
        Self { cwd: start.cwd.clone(), others: others.collect() }
    }

    /// Whether a script that [`only_reads`], run in a folder, names nothing outside these.
    pub fn covers(&self, script: &str, folder: &Path) -> bool {
        let folder = self.cwd.join(folder);
        let stays = |command| match &shell_words::split(command).unwrap_or_default()[..] {
            [program, ..] if program == "pan" => true,
            [program, words @ ..] => words.iter().all(|word| self.admits(program, word, &folder)),
            [] => false,
        };
        self.holds(&folder) && commands(script).is_some_and(|all| all.into_iter().all(stays))
    }

    /// A word that names no file is a pattern, or reads nothing.
    fn admits(&self, program: &str, word: &str, folder: &Path) -> bool {
        let follows_links = match program {
            "grep" => word.contains('R') || word.starts_with("--der"),
            "rg" => word.contains('L'),
            _ => false,
        };
        let path = folder.join(word);
        !(word.starts_with('-') && (follows_links || word.contains('/')))
            && Path::new(word).components().all(|part| part != Component::ParentDir)
            && (path.symlink_metadata().is_err() || self.holds(&path))
    }

    fn holds(&self, path: &Path) -> bool {
        let mut folders = self.others.iter().chain([&self.cwd]);
        path.canonicalize().is_ok_and(|real| folders.any(|folder| real.starts_with(folder)))
    }
}

/// Whether a script only reads files or pan's history.
pub fn only_reads(script: &str) -> bool {
    commands(script).is_some_and(|commands| commands.into_iter().all(is_reader))
}

/// Whether a script is one command of plain words.
pub fn is_one_command(script: &str) -> bool {
    commands(script).is_some_and(|commands| commands.len() == 1)
}

/// The commands of a script that has nothing but plain words, quotes, `|`, `&&` and `;`.
fn commands(script: &str) -> Option<Vec<&str>> {
    let (mut commands, mut from, mut quote) = (Vec::new(), 0, None);
    let mut characters = script.char_indices();
    while let Some((at, character)) = characters.next() {
        match (quote, character) {
            (None, '\'' | '"') => quote = Some(character),
            (Some(open), _) if open == character => quote = None,
            (Some('"'), '$' | '`' | '\\') => return None,
            (Some(_), _) => {}
            (None, '|' | ';' | '&') => {
                if character == '&' {
                    characters.next().filter(|&(_, next)| next == '&')?;
                }
                commands.push(&script[from..at]);
                from = characters.offset();
            }
            (None, _) if character.is_alphanumeric() || " -_./,:@+".contains(character) => {}
            (None, _) => return None,
        }
    }
    commands.push(&script[from..]);
    Some(commands)
}

fn is_reader(command: &str) -> bool {
    let words = shell_words::split(command).unwrap_or_default();
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    match words.as_slice() {
        ["rg", rest @ ..] => rest.iter().all(|word| {
            !word.starts_with('-')
                || RG_OPTIONS.contains(word)
                || !word.starts_with("--") && !word.contains('z')
        }),
        ["sed", "-n", range, files @ ..] => {
            let lines = range.strip_suffix('p');
            lines.is_some_and(|lines| lines.chars().all(|it| it.is_ascii_digit() || it == ','))
                && files.iter().all(|file| !file.starts_with('-'))
        }
        [program, ..] if READERS.contains(program) => true,
        words => UNASKED.iter().any(|own| words.starts_with(&own.split(' ').collect::<Vec<_>>())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_reads_need_no_approval() {
        for script in [
            "ls -la && pwd",
            "nl -ba src/a.rs | sed -n '1,80p'",
            r#"rg -n "fn (a|b)" --glob '*.rs'; pan search 'a > b'"#,
        ] {
            assert!(only_reads(script), "{script}");
        }
    }

    #[test]
    fn whatever_might_write_or_run_something_needs_it() {
        for script in [
            "",
            "ls|rm a",
            "ls & rm a",
            "ls\nrm a",
            "cat a > b",
            "cat \"$(rm a)\"",
            "cat 'a",
            "./cat a",
            "rg a *",
            "rg a '|' cat --pre rm",
            "sed -n 1p a -i",
            "sed -n 'w p' a",
            "pan conv close 1",
        ] {
            assert!(!only_reads(script), "{script}");
        }
    }

    #[test]
    fn a_read_beyond_the_conversations_folders_needs_it() {
        let scratch = tempfile::tempdir().unwrap();
        let top = scratch.path().canonicalize().unwrap();
        let [cwd, attached, secret] = ["shop", "attached", "secret"].map(|name| top.join(name));
        [&cwd, &attached, &secret].into_iter().try_for_each(std::fs::create_dir).unwrap();
        std::os::unix::fs::symlink(&secret, cwd.join("link")).unwrap();
        let readable = Readable { cwd, others: vec![attached.clone()] };
        let covers = |script: &str| readable.covers(script, Path::new(""));
        let (inside, outside) = (attached.display(), secret.display());
        assert!(covers(&format!("rg -n /api/users . {inside} && pan search {outside}")));
        for script in ["ls ../secret", "pwd; ls link", "grep -nR key .", "rg -L key"] {
            assert!(!covers(script), "{script}");
        }
        assert!(!covers(&format!("ls '{outside}'")) && !covers(&format!("grep -f{outside} a")));
        assert!(!readable.covers("ls", &secret));
    }
}
