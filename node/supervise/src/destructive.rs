//! Recognising requests that destroy work. It errs towards marking: a false mark costs one click.

use pan_agents::drive::Effect;

const DELETES: &str = "Deletes files";

/// What a request would destroy, if anything.
pub fn destroys(effect: &Effect) -> Option<&'static str> {
    match effect {
        Effect::Script(script) => {
            script.replace("\\\n", " ").split([';', '&', '|', '\n']).find_map(command)
        }
        Effect::Deletion => Some(DELETES),
        Effect::Other => None,
    }
}

/// Any word may be the program, since `sudo`, `xargs`, `find` and `sh -c` all run their arguments.
fn command(text: &str) -> Option<&'static str> {
    let text = text.replace(['\\', '\'', '"'], "");
    let words: Vec<_> = text.split(|c: char| c.is_whitespace() || "()`{}".contains(c)).collect();
    let runs = |names: &[&str]| {
        words.iter().any(|word| names.contains(&word.rsplit('/').next().unwrap_or(word)))
    };
    let has = |wanted: &str| words.contains(&wanted);
    let begins = |start: &str| words.iter().any(|word| word.starts_with(start));
    let flag = |letter: char| {
        words
            .iter()
            .any(|word| word.starts_with('-') && !word.starts_with("--") && word.contains(letter))
    };
    let git = |verb: &str| runs(&["git"]) && has(verb);
    let is_forced = flag('f') || begins("--force");
    let sql = text.to_lowercase();

    let findings = [
        (git("push") && (is_forced || begins("+") || has("--mirror")), "Force push"),
        (git("push") && (has("--delete") || flag('d') || begins(":")), "Deletes a remote branch"),
        (git("reset") && has("--hard"), "Hard reset"),
        (git("branch") && (flag('D') || flag('d') || has("--delete")), "Deletes a branch"),
        (git("stash") && (has("drop") || has("clear")), "Deletes stashed work"),
        (
            git("checkout") && (is_forced || has("--") || has("."))
                || git("switch") && (is_forced || has("--discard-changes"))
                || git("restore") && (!has("--staged") || has("--worktree")),
            "Discards uncommitted changes",
        ),
        (git("clean") && !flag('n') || git("worktree") && has("remove"), DELETES),
        (runs(&["rm", "rmdir", "unlink", "shred", "rimraf"]), DELETES),
        (runs(&["find"]) && has("-delete") || runs(&["rsync"]) && begins("--delete"), DELETES),
        (
            runs(&["truncate"]) || runs(&["dd"]) && begins("of=") || begins("mkfs"),
            "Overwrites data",
        ),
        (
            ["drop table", "drop database", "delete from"].iter().any(|it| sql.contains(it)),
            "Deletes data",
        ),
    ];
    findings.into_iter().find_map(|(is_found, what)| is_found.then_some(what))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(script: &str) -> Option<&'static str> {
        destroys(&Effect::Script(script.into()))
    }

    #[test]
    fn deletes_force_pushes_and_hard_resets_are_marked_however_they_are_wrapped() {
        for script in [
            "rm a",
            "make && /bin/rm -rf b",
            "bash -lc 'ls | xargs \\rm'",
            "echo $(rm a)",
            "git clean -fdx",
            "find . -delete",
        ] {
            assert_eq!(of(script), Some(DELETES), "{script}");
        }
        for script in [
            "git push -f",
            "git -C a push \\\n --force-with-lease",
            "git push -uf o b",
            "git push o +main",
        ] {
            assert_eq!(of(script), Some("Force push"), "{script}");
        }
        assert_eq!(of("git fetch; git reset --hard origin/main"), Some("Hard reset"));
    }

    #[test]
    fn ordinary_commands_are_not() {
        for script in [
            "touch form",
            "git push origin main; tail -f log",
            "docker run --rm x",
            "git reset HEAD~",
            "git checkout -b fix",
            "git restore --staged a",
            "git clean -n",
        ] {
            assert_eq!(of(script), None, "{script}");
        }
    }
}
