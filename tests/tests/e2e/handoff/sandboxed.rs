//! Handing off from inside Codex's sandbox, in a session that pan did not start.

use std::fs;

use pan_tests::{Harness, Machine, files_under, write};
use serde_json::{Value, json};

use super::{KICKOFF, child_of, document};
use crate::support::Written;

/// Prints each command's exit code and output on one line. `$1` is another conversation's session.
const COMMANDS: &str = r#"
try() { name=$1; shift; output=$("$@" 2>&1); echo "<$name $?>" $output "</$name>"; }
try self pan handoff self --title Own
try wider pan handoff self --cwd ..
try other pan handoff zucchini
try exact pan fork self --exact
try unboxed pan fork self --fast --harness pi --title Unboxed
try start pan handoff start Unboxed
claim() { env -u CODEX_SESSION_ID -u CODEX_THREAD_ID CLAUDE_CODE_SESSION_ID="$1" pan $2; }
try claimed claim "$1" "fork self --fast --harness codex --hold --title Claimed"
try prompted claim "$1" "handoff self --author source"
"#;

#[test]
fn a7_codex_hands_itself_off_from_its_sandbox_and_gains_nothing() {
    let machine = Machine::new("laptop");
    let (folder, codex) = (machine.folder("garden"), machine.agent(Harness::Codex));
    write(folder.join("commands"), COMMANDS);
    let other = Written::new(&machine, machine.folder("shed"), "how to grow zucchini");
    let config = codex.folder().join("config.toml");
    // The machine is in a temporary folder, which this sandbox would otherwise let be written.
    let settings = fs::read_to_string(&config).unwrap()
        + "\n[sandbox_workspace_write]\nexclude_slash_tmp = true\n";
    write(&config, settings.replace("danger-full-access", "workspace-write"));
    machine.up();
    machine.configure("mode = \"full\"");
    machine.sync();
    machine.model().author(|_| document("from-the-sandbox"));
    let turn = codex.prompt(&folder, &format!("RUN: sh commands {} > tried", other.id));

    let tried = fs::read_to_string(folder.join("tried")).unwrap();
    for (name, code, words) in [
        ("self", 0, "Dashboard"),
        ("wider", 1, "must stay in this one's folder"),
        ("other", 1, "can only hand itself off"),
        ("exact", 1, "cannot run inside a sandbox"),
        ("unboxed", 0, "waits for the user"),
        ("start", 1, "cannot run inside a sandbox"),
        ("claimed", 0, "Claimed"),
        ("prompted", 1, "no more access than the sandbox"),
    ] {
        let line = tried.lines().find(|line| line.starts_with(&format!("<{name} {code}>")));
        assert!(line.is_some_and(|line| line.contains(words)), "{name}: {tried}");
    }

    let [own, unboxed, claimed] = ["Own", "Unboxed", "Claimed"]
        .map(|title| machine.supervised(title).row()["id"].as_str().unwrap().to_owned());
    let mode = |id: &str| machine.supervised(id).finish()["setup"]["mode"]["value"].take();
    let source = machine.conversation(&turn.session_id).id;
    assert_eq!(child_of(&machine, &source, &[&unboxed]).id, own);
    assert_eq!([mode(&own), mode(&claimed)], ["edits", "ask"]);
    assert_eq!(machine.model().request_for(KICKOFF).count("from-the-sandbox"), 1);
    let waiting: Value = machine.pan_json(&["handoff", "show", &unboxed]);
    assert_eq!((&waiting["held"], &waiting["turns"]), (&json!(true), &json!(0)));
    assert_eq!((machine.list().len(), files_under(&folder).len()), (5, 2));
}
