//! Recognising, in any agent's timeline, that it opened a pull request.

use super::Reference;
use crate::{Content, Kind};

/// Whether a tool call runs `gh pr create` or `glab mr create`.
pub fn opens_pull(call: &Content) -> bool {
    let runs_it = |script: &str| {
        // A script may be quoted within JSON, with its line feeds escaped.
        let script = script.replace("\\n", " ");
        let is_gap = |c: char| c.is_whitespace() || ";&|()\"'`\\".contains(c);
        let words: Vec<_> = script.split(is_gap).filter(|word| !word.is_empty()).collect();
        (0..words.len()).any(|start| {
            let noun = match words[start].rsplit('/').next() {
                Some("gh") => "pr",
                Some("glab") => "mr",
                _ => return false,
            };
            // `--repo OWNER/NAME` may come before the subcommand.
            let near = &words[start..words.len().min(start + 5)];
            near.windows(2).any(|pair| pair[0] == noun && matches!(pair[1], "create" | "new"))
        })
    };
    call.kind == Kind::Tool && call.detail.iter().chain([&call.text]).any(|text| runs_it(text))
}

/// The pull requests that a tool's result names as those commands do: by a URL on a line of its own.
pub fn printed_pulls(result: &Content) -> Vec<Reference> {
    if result.kind != Kind::Result {
        return Vec::new();
    }
    let lines = || result.text.lines().map(str::trim);
    lines()
        .zip([""].into_iter().chain(lines()))
        .filter(|(line, before)| line.starts_with("http") && !before.ends_with("already exists:"))
        .filter_map(|(line, _)| Reference::pull(line).filter(|named| named.flavour.is_some()))
        .collect()
}
