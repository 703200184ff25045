//! `conv turns`, `conv diff`, `conv revert`, `conv commit` and `conv push`.

use std::io::IsTerminal;

use console::style;
use pan_model::api::{
    ChangedFile, Checkpointed, Comparison, Diff, Failure, Hunk, Opaque, Patch, Request, Reverted,
    Turn,
};
use serde::Serialize;

use crate::args::{self, Review};
use crate::client::Client;
use crate::output::{self, cell, count, escaped, exact_line, line, remark, safe};
use crate::{Result, prompt};

const CONTEXT: u32 = 3;

#[derive(Serialize)]
struct Listed {
    #[serde(flatten)]
    turn: Turn,
    files: Vec<ChangedFile>,
}

#[derive(Serialize)]
struct Shown {
    #[serde(flatten)]
    diff: Diff,
    /// One for each file, unless only the list was asked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    patches: Vec<Patch>,
}

pub fn run(mut client: Client, command: Review, json: bool) -> Result {
    let request = match command {
        Review::Turns { id } => return turns(client, &id, json),
        Review::Diff(wanted) => return diff(client, wanted, json),
        Review::Revert { id, turn, undo, dry_run, yes } => {
            let request = |dry_run| Request::Revert { id: id.clone(), turn, undo, dry_run };
            if !dry_run && !yes {
                confirm(&client.call(request(true))?)?;
            }
            let reverted = client.call(request(dry_run))?;
            output::result(json, &reverted, |it| print_revert(it, (&id, turn), undo, dry_run));
            return Ok(());
        }
        Review::Commit { id, message, staged, which } => {
            Request::Commit { id, folder: which.repo, message, staged }
        }
        Review::Push { id, which } => Request::Push { id, folder: which.repo },
    };
    let said: String = prompt::waiting(&mut client, "Running git", |client| client.call(request))?;
    output::result(json, &said, |said| line(cell(said)));
    Ok(())
}

fn turns(mut client: Client, id: &str, json: bool) -> Result {
    let mut listed = Vec::new();
    for mut turn in client.call::<Vec<Turn>>(Request::Turns { id: id.into() })? {
        let mut files = Vec::new();
        if turn.changed {
            let of = Comparison::Turn { turn: turn.turn };
            match client.call::<Diff>(Request::Diff { id: id.into(), of }) {
                Ok(diff) => {
                    turn.notes = diff.notes.iter().cloned().chain(cap(&diff)).collect();
                    files = diff.files;
                }
                Err(failure) => turn.notes.push(failure.message),
            }
        }
        listed.push(Listed { turn, files });
    }
    output::result(json, &listed, |listed| {
        if listed.is_empty() {
            remark("No turns in a git repository.");
        }
        for Listed { turn, files } in listed {
            let state = if turn.reverted { " (reverted)" } else { "" };
            let heading = format!("Turn {}{state}: {}", turn.turn, cell(&turn.prompt));
            line(style(output::fit(&heading)).bold());
            files.iter().for_each(|file| line(format!("  {}", summary(file))));
            if files.is_empty() && turn.checkpoint == Checkpointed::Both && !turn.changed {
                line(style("  No changes.").dim());
            }
            turn.notes.iter().for_each(|note| line(style(format!("  {}", cell(note))).dim()));
        }
    });
    Ok(())
}

fn diff(mut client: Client, wanted: args::Diff, json: bool) -> Result {
    let args::Diff { id, range, turn, branch, uncommitted, stat, which } = wanted;
    let of = match (range, turn) {
        (Some(range), _) => Comparison::Range { range, folder: which.repo.clone() },
        (_, Some(turn)) => Comparison::Turn { turn },
        _ if branch => Comparison::Branch,
        _ if uncommitted => Comparison::Uncommitted,
        _ => Comparison::All,
    };
    let mut diff: Diff = client.call(Request::Diff { id: id.clone(), of })?;
    let capped = cap(&diff);
    diff.files.retain(|file| which.repo.as_ref().is_none_or(|repo| *repo == file.folder));
    let mut patches = Vec::new();
    for file in &diff.files {
        if stat {
            (!json).then(|| line(summary(file)));
            continue;
        }
        let request = || Request::Patch { id: id.clone(), file: file.clone(), context: CONTEXT };
        let patch = if file.opaque.is_some() { Patch::default() } else { client.call(request())? };
        if json { patches.push(patch) } else { print_patch(file, &patch) }
    }
    output::result(json, &Shown { diff, patches }, |Shown { diff, .. }| {
        if diff.files.is_empty() {
            remark("No changes.");
        }
        diff.notes.iter().chain(&capped).for_each(remark);
    });
    Ok(())
}

/// Prints a file as `git diff` does, so that `git apply` takes it.
fn print_patch(file: &ChangedFile, patch: &Patch) {
    let (old, new) =
        (full_path(file, file.from.as_ref().unwrap_or(&file.path)), full_path(file, &file.path));
    let named = |prefix: &str, path: &str| quoted(&format!("{prefix}{path}"));
    let header = |text: String| line(style(safe(&text)).bold());
    header(format!("diff --git {} {}", named("a/", &old), named("b/", &new)));
    match (&file.old, &file.new) {
        (None, Some(side)) => header(format!("new file mode {}", side.mode)),
        (Some(side), None) => header(format!("deleted file mode {}", side.mode)),
        (Some(old), Some(new)) if old.mode != new.mode => {
            header(format!("old mode {}\nnew mode {}", old.mode, new.mode))
        }
        _ => {}
    }
    if file.from.is_some() {
        header(format!("rename from {}\nrename to {}", quoted(&old), quoted(&new)));
    }
    let old = file.old.as_ref().map_or("/dev/null".into(), |_| named("a/", &old));
    let new = file.new.as_ref().map_or("/dev/null".into(), |_| named("b/", &new));
    match file.opaque {
        Some(Opaque::Binary) => line(format!("Binary files {old} and {new} differ")),
        Some(why) => remark(format!("{}: {}.", full_path(file, &file.path), describe(why))),
        None if patch.hunks.is_empty() => {}
        None => header(format!("--- {old}\n+++ {new}")),
    }
    patch.hunks.iter().for_each(print_hunk);
    if patch.capped > 0 {
        remark(format!("{} is capped: {} left out.", file.path, count(patch.capped, "more line")));
    }
}

fn print_hunk(Hunk { old, new, lines }: &Hunk) {
    let range = |before: u32, other| match lines.iter().filter(|it| !it.starts_with(other)).count()
    {
        0 => format!("{before},0"),
        length => format!("{},{length}", before + 1),
    };
    line(style(format!("@@ -{} +{} @@", range(*old, '+'), range(*new, '-'))).cyan());
    let is_shown = std::io::stdout().is_terminal();
    for whole in lines {
        let text = whole.strip_suffix('\n').unwrap_or(whole);
        let styled = style(patch_line(text, is_shown));
        let styled = match text.as_bytes().first() {
            Some(b'+') => styled.green(),
            Some(b'-') => styled.red(),
            _ => styled,
        };
        exact_line(&styled.to_string());
        if text.len() == whole.len() {
            line("\\ No newline at end of file");
        }
    }
}

/// A patch that is piped on must be exact, and one that is shown must hide no code.
fn patch_line(text: &str, is_shown: bool) -> String {
    if is_shown { escaped(text.strip_suffix('\r').unwrap_or(text)) } else { text.into() }
}

fn confirm(plan: &Reverted) -> Result {
    if plan.warnings.is_empty() {
        return Ok(());
    }
    let warning = safe(&plan.warnings.join(" "));
    prompt::confirm(
        &format!("{warning} Revert?"),
        Failure::new(warning.clone()).hint("Add --yes to revert anyway. It can be undone."),
    )
}

fn print_revert(reverted: &Reverted, (id, turn): (&str, u32), undo: bool, dry_run: bool) {
    let Reverted { files, spared, warnings, notes } = reverted;
    let many = count(files.len() as u32, "file");
    line(match (files.is_empty(), undo, dry_run) {
        (true, false, _) => format!("The files are already as they were before turn {turn}."),
        (_, false, true) => format!("Would revert {many} to before turn {turn}."),
        (_, false, false) => format!("Reverted {many} to before turn {turn}."),
        (_, true, true) => format!("Would bring back {many}."),
        (_, true, false) => format!("Brought back {many}."),
    });
    files.iter().for_each(|path| line(format!("  {}", cell(path))));
    if !spared.is_empty() {
        remark(format!("Left as they are, having been edited meanwhile: {}.", spared.join(", ")));
    }
    warnings.iter().chain(notes).for_each(remark);
    if !files.is_empty() && !undo && !dry_run {
        remark(format!("To undo it: pan conv revert {id} --turn {turn} --undo"));
    }
}

fn summary(file: &ChangedFile) -> String {
    let path = cell(&full_path(file, &file.path));
    let (letter, path) = match (&file.from, &file.old, &file.new) {
        (Some(from), ..) => ('R', format!("{} -> {path}", cell(&full_path(file, from)))),
        (_, None, _) => ('A', path),
        (_, _, None) => ('D', path),
        _ => ('M', path),
    };
    let counts = || {
        let (added, removed) = (format!("+{}", file.added), format!("-{}", file.removed));
        format!("{} {}", style(added).green(), style(removed).red())
    };
    format!("{letter} {path}  {}", file.opaque.map_or_else(counts, |why| describe(why).into()))
}

fn cap(diff: &Diff) -> Option<String> {
    (diff.total as usize > diff.files.len()).then(|| {
        format!("This diff is capped: it has {} of {} files.", diff.files.len(), diff.total)
    })
}

fn describe(why: Opaque) -> &'static str {
    match why {
        Opaque::Binary => "binary",
        Opaque::TooLarge => "too large to compare",
        Opaque::Missing => "one side is not on this machine",
    }
}

fn full_path(file: &ChangedFile, path: &str) -> String {
    if file.folder.is_empty() { path.into() } else { format!("{}/{path}", file.folder) }
}

/// A path as git quotes it, if it has a character that would be misread.
fn quoted(path: &str) -> String {
    if safe(path) == path && !path.contains(['"', '\\', '\n', '\t']) {
        return path.into();
    }
    let escape = |byte: u8| match byte {
        b' '..=b'~' if byte != b'"' && byte != b'\\' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", path.bytes().map(escape).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shown_patch_hides_no_code_and_a_piped_one_is_exact() {
        let text = "+a\x1b];run()\x07\r";
        assert_eq!(patch_line(text, true), r"+a\u001b];run()\u0007");
        assert_eq!(patch_line(text, false), text);
    }
}
