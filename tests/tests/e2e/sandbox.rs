//! Commands that an agent runs: which conversation is `self`, and what Codex's sandbox can ask.

use std::fs;
use std::path::Path;

use pan_tests::{Harness, Machine, Run, eventually, files_under, for_each_harness, write};
use serde_json::Value;

use crate::support::Written;

for_each_harness!(self_is_the_session_outside_pan);

fn read(folder: &Path, name: &str) -> String {
    fs::read_to_string(folder.join(name)).unwrap_or_else(|error| panic!("no {name}: {error}"))
}

#[track_caller]
fn session_in(folder: &Path, name: &str) -> Value {
    let text = read(folder, name);
    let row = serde_json::from_str::<Value>(&text).unwrap_or_else(|_| panic!("{name}: {text}"));
    row["session_id"].clone()
}

fn self_is_the_session_outside_pan(harness: Harness) {
    let machine = Machine::new("laptop");
    let folder = machine.folder("notes");
    let other = Written::new(&machine, &folder, "a conversation about self");
    machine.up();
    // As in a terminal of pan's whose agent has moved to a new session.
    machine.set_env("PAN_CONVERSATION_ID", machine.conversation(&other.id).id);
    let agent = machine.agent(harness);
    if harness == Harness::OpenCode {
        agent.prompt(&folder, "RUN: pan conv current 2> unnamed");
        assert!(read(&folder, "unnamed").contains("pan hooks install"));
        machine.pan(&["hooks", "install"]);
    }

    let commands = "RUN: pan conv current --json > current 2>&1; pan conv rename self Found";
    let turn = agent.prompt(&folder, commands);
    assert_eq!(session_in(&folder, "current"), turn.session_id);
    assert_eq!(machine.conversation(&turn.session_id).title, "Found");
}

#[test]
fn self_is_the_nearest_agent_and_never_a_guess() {
    let machine = Machine::new("laptop");
    let folder = machine.folder("notes");
    let titled = Written::new(&machine, &folder, "self");
    machine.up();
    let id = machine.conversation(&titled.id).id;
    assert!(machine.pan_fails(2, &["conv", "show", "self"]).contains("does not run inside"));
    let with = |name: &str, value: &str, arguments: &[&str]| {
        machine.pan_command(arguments).env("PAN_CONVERSATION_ID", &id).env(name, value).run()
    };
    for (name, value) in
        [("CLAUDE_CODE_SESSION_ID", &titled.id[..8]), ("PI_SESSION_ID", &titled.id)]
    {
        assert!(with(name, value, &["conv", "current"]).exits(2).stderr.contains("no transcript"));
    }
    assert!(
        with("PI_SESSION_ID", "", &["conv", "show", "self@1"]).success().stdout.contains("self")
    );
    with("PI_SESSION_ID", "", &["vault", "exclude", "--session", "self"]).success();

    let pi = "pi --print 'RUN: pan conv current --json > inner 2>&1' < /dev/null";
    write(folder.join("nest"), format!("{pi}; pan conv current --json > outer 2>&1"));
    let outer = machine.agent(Harness::ClaudeCode).prompt(&folder, "RUN: sh nest");
    assert_eq!(session_in(&folder, "outer"), outer.session_id);
    let inner = machine.conversation(session_in(&folder, "inner").as_str().unwrap());
    assert_eq!(inner.harness, "pi");
}

/// Prints each command's exit code and output on one line.
const IN_SANDBOX: &str = r#"
try() { name=$1; shift; output=$("$@" 2>&1); echo "<$name $?>" $output "</$name>"; }
try current pan conv current --json
try search pan search zucchini
try show pan conv show zucchini
try own pan conv show self
try list pan conv list
try live pan conv list --live
try long pan search "$(printf '%09000d' 7)"
try status pan status
try up pan up --no-open
try down pan down --yes
try rename pan conv rename self Changed
try link pan conv link-pr self 1
try send pan conv send zucchini hello
try shell pan conv run self true
try follow pan conv show self --follow
"#;

#[test]
fn a7_codexs_sandbox_reads_conversations_and_does_nothing_else() {
    let machine = Machine::new("laptop");
    let folder = machine.folder("notes");
    write(folder.join("commands"), IN_SANDBOX);
    Written::new(&machine, &folder, "how to grow zucchini");
    let config = machine.agent(Harness::Codex).folder().join("config.toml");
    // The machine is in a temporary folder, which this sandbox would otherwise let be written.
    let settings = fs::read_to_string(&config).unwrap()
        + "\n[sandbox_workspace_write]\nexclude_slash_tmp = true\n";
    let status = machine.up();
    machine.sync();
    let token = status.url.split_once("#token=").unwrap().1;
    // As if Codex had been started by another agent.
    machine.set_env("PI_SESSION_ID", "outer");

    let run = |mode: &str| {
        write(&config, settings.replace("danger-full-access", mode));
        let turn = machine.agent(Harness::Codex).prompt(&folder, "RUN: sh commands");
        let transcript = machine.agent(Harness::Codex).transcript(&turn.session_id);
        let transcript = fs::read_to_string(transcript).unwrap();
        assert!(!transcript.contains(token));
        let check = move |name: &str, code: u8, words: &str| {
            let output = transcript.split_once(&format!("<{name} {code}>"));
            let output = output.and_then(|(_, rest)| rest.split(&format!("</{name}>")).next());
            assert!(output.is_some_and(|output| output.contains(words)), "{name}: {transcript}");
        };
        (turn.session_id, check)
    };
    for mode in ["workspace-write", "read-only"] {
        let (session_id, check) = run(mode);
        check("current", 0, &session_id);
        check("own", 0, "RUN: sh commands");
        check("live", 0, "RUN: sh commands");
        check("long", 0, "");
        ["search", "show", "list"].into_iter().for_each(|name| check(name, 0, "grow zucchini"));
        for name in ["status", "up", "down", "rename", "link", "send", "shell", "follow"] {
            check(name, 1, "cannot run inside a sandbox");
        }
    }
    assert_eq!(machine.status().pid, status.pid);
    eventually("no reply is left", || files_under(machine.pan_home().join("sandbox")).is_empty());

    machine.kill();
    run("workspace-write").1("list", 1, "cannot be started inside a sandbox");
}
