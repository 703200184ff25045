//! What each mode lets through.
//!
//! The plugin has every agent and subagent ask before a change, and the answer is given here. So no
//! mode is ever stored in a session, where it would outlast pan and would not bind subagents.

use std::path::{Component, Path};

use pan_model::api::Mode;
use serde_json::{Value, json};

use crate::drive::harmless::{Readable, only_reads};
use crate::json::Json;

/// What is in these runs as code later, or lifts the rules, without anyone being asked.
const GUARDED: [&str; 4] = [".git", ".opencode", "opencode.json", "opencode.jsonc"];

/// What becomes of a request for permission.
#[derive(Debug, PartialEq)]
pub enum Verdict {
    Allow,
    Refuse,
    Ask,
}

/// Decides a request.
pub fn verdict(mode: Mode, request: Json<'_>, readable: &Readable) -> Verdict {
    let [permission, metadata] = request.fields(["permission", "metadata"]);
    let (script, cwd) = (metadata.get("command").text(), &readable.cwd);
    match (mode, permission.word()) {
        (Mode::Full, _) => Verdict::Allow,
        (_, "bash") if only_reads(&script) => {
            if readable.covers(&script, cwd) {
                Verdict::Allow
            } else {
                Verdict::Ask
            }
        }
        (Mode::Plan, "edit" | "bash") => Verdict::Refuse,
        (Mode::Edits, "edit") if edits_within(metadata, cwd) => Verdict::Allow,
        _ => Verdict::Ask,
    }
}

/// The rules to add to a session's own, so that none of those gets round the mode. They cannot be removed.
pub fn overrides(own: Json<'_>) -> Vec<Value> {
    let own = Vec::from_iter(own.list().into_iter().map(|rule| {
        rule.fields(["permission", "pattern", "action"]).map(|field| field.text().into_owned())
    }));
    let in_force = own.iter().enumerate().filter_map(|(index, rule)| {
        (!own[index + 1..].iter().any(|later| later[..2] == rule[..2])).then_some(rule)
    });
    let mut is_changed = false;
    let rules = Vec::from_iter(in_force.map(|[permission, pattern, action]| {
        let wanted = match (&**permission, &**action) {
            // `opencode run` denies it, having nobody to ask.
            ("question", _) => "allow",
            (_, "allow") => "ask",
            _ => action,
        };
        is_changed |= wanted != action;
        json!({ "permission": permission, "pattern": pattern, "action": wanted })
    }));
    if is_changed { rules } else { Vec::new() }
}

fn edits_within(metadata: Json<'_>, cwd: &Path) -> bool {
    let [file, files] = metadata.fields(["filepath", "files"]);
    let patched = files.list().into_iter().flat_map(|file| file.fields(["filePath", "movePath"]));
    let mut paths = Vec::from_iter(patched.filter(|path| path.exists()));
    if paths.is_empty() {
        paths.push(file);
    }
    paths.iter().all(|path| is_within(Path::new(&*path.text()), cwd))
}

/// Links are followed.
fn is_within(path: &Path, cwd: &Path) -> bool {
    let present = path.ancestors().find(|it| it.symlink_metadata().is_ok());
    let real =
        present.and_then(|it| Some(it.canonicalize().ok()?.join(path.strip_prefix(it).ok()?)));
    let is_plain = |part: Component<'_>| matches!(part, Component::Normal(name) if !GUARDED.iter().any(|it| name.eq_ignore_ascii_case(it)));
    real.is_some_and(|it| it.strip_prefix(cwd).is_ok_and(|below| below.components().all(is_plain)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edits_go_unasked_only_within_the_folder() {
        let folder = tempfile::tempdir().unwrap();
        let cwd = folder.path().canonicalize().unwrap();
        std::os::unix::fs::symlink("/", cwd.join("out")).unwrap();
        let readable = Readable { cwd: cwd.clone(), others: Vec::new() };
        let judge = |metadata: Value| {
            let request = json!({ "permission": "edit", "metadata": metadata }).to_string();
            verdict(Mode::Edits, Json::parse(&request).unwrap(), &readable)
        };
        assert_eq!(judge(json!({ "filepath": cwd.join("new/a.txt") })), Verdict::Allow);
        for path in [
            "out/a.txt",
            "new/../../a.txt",
            ".git/config",
            ".opencode/plugins/a.js",
            "OpenCode.json",
        ] {
            assert_eq!(judge(json!({ "filepath": cwd.join(path) })), Verdict::Ask, "{path}");
        }
        let moved = json!({ "files": [{ "filePath": cwd.join("a"), "movePath": "/a" }] });
        assert_eq!(judge(moved), Verdict::Ask);
    }

    #[test]
    fn a_sessions_own_allowances_are_overridden_once() {
        let rule = |name, action| json!({ "permission": name, "pattern": "*", "action": action });
        let of = |rules: &[Value]| overrides(Json::parse(&json!(rules).to_string()).unwrap());
        let own = vec![rule("*", "allow"), rule("webfetch", "deny")];
        let added = of(&own);
        assert_eq!(added, [rule("*", "ask"), rule("webfetch", "deny")]);
        assert!(of(&[own, added].concat()).is_empty());
    }
}
