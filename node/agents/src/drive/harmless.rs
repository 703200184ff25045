//! The shell scripts that surely change nothing, and so need no approval. Any doubt counts against a script.

use super::support::READ_ONLY;

/// No option makes one of these write or run anything.
const READERS: [&str; 8] = ["cat", "grep", "head", "ls", "nl", "pwd", "tail", "wc"];
/// ripgrep's long options that run nothing; of its short ones, only `-z` does.
const RG_OPTIONS: [&str; 5] = ["--files", "--glob", "--hidden", "--line-number", "--type"];

/// Whether a script only reads files or pan's history.
pub fn only_reads(script: &str) -> bool {
    commands(script).is_some_and(|commands| commands.into_iter().all(is_reader))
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
        words => READ_ONLY.iter().any(|own| words.starts_with(&own.split(' ').collect::<Vec<_>>())),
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
}
