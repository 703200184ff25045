//! Summaries, the agents that write them, and the skill.

use std::fs;
use std::path::Path;

use pan_tests::{
    Harness, Machine, append, eventually, eventually_some, files_under, for_each_harness, write,
};
use serde_json::{Value, json};

use crate::support::{Written, mesh};

const SECRET: &str = "hunter2-in-the-open";

for_each_harness!(an_agent_sees_the_skill_and_writes_a_summary_with_no_tools_and_no_trace);

fn an_agent_sees_the_skill_and_writes_a_summary_with_no_tools_and_no_trace(harness: Harness) {
    let laptop = Machine::new("laptop");
    let (agent, model) = (laptop.agent(harness), laptop.model());
    let (shop, traces) = (laptop.folder("shop"), laptop.folder("traces"));
    // OpenCode also reads Claude Code's skills.
    Harness::ALL
        .into_iter()
        .filter(|it| *it != harness)
        .for_each(|it| laptop.agent(it).uninstall());
    leave_traces(&laptop, harness, &traces);
    let private = laptop.home().path().join("private.txt");
    write(&private, "Nobody is to read this.");
    laptop.up();
    laptop.pan(&["skill", "install"]);

    let edit = format!("EDIT: {} almonds", shop.join("list.txt").display());
    let prompt = format!("Use DB_PASSWORD={SECRET} here\n{edit}");
    let id = agent.prompt(&shop, &prompt).session_id;
    // Codex lists skills without their descriptions.
    let listed = if harness == Harness::Codex { "- pan: " } else { "Hand this conversation off" };
    assert!(model.request_for(&edit).contains(listed));
    eventually("the user's hook and server have run", || files_under(&traces).len() == 2);
    files_under(&traces).iter().for_each(|trace| fs::remove_file(trace).unwrap());
    laptop.sync();

    let fast = summary(&laptop, &id)["fast"].as_str().unwrap().to_owned();
    assert!(fast.contains("1. Use DB_PASSWORD=[redacted] here"), "{fast}");
    assert!(fast.contains("## Files changed\n\n- `list.txt`\n\n## Tools\n\n`"), "{fast}");
    assert_eq!(laptop.supervised(&id).row()["preview"], "Changed list.txt");

    // The model is told of a file, and tries to write one.
    let chosen = chosen_model(harness);
    let settings = json!({ "agent": harness.to_string(), "model": chosen });
    laptop.api(json!({ "type": "summarising", "change": settings }));
    let naming = Written::new(&laptop, &shop, &format!("Read @{} now", private.display()));
    laptop.sync();
    let call = writing_call(harness, &traces.join("written"));
    model.author(move |_| call.clone());
    let before = model.requests().len();
    laptop.pan(&["conv", "summarise", &naming.id]);
    let requests = &model.requests()[before..];
    assert!(requests.len() > 1, "the call is refused, and the model hears of it");
    for request in requests {
        assert_eq!(request.body["tools"].as_array().map_or(0, Vec::len), 0);
        assert!(!request.contains("Nobody is to read this."));
        assert!(request.model().contains(agent.models()[1]), "{}", request.model());
    }

    model.author(|_| "FAIL: 401".into());
    let error = laptop.pan_fails(1, &["conv", "summarise", &id]);
    assert!(error.contains("is not signed in"), "{error}");
    let asked = model.authored().pop().unwrap();
    assert!(asked.contains("list.txt") && asked.contains("[redacted]") && !asked.contains(SECRET));

    laptop.sync();
    assert_eq!(files_under(&traces), [] as [&Path; 0]);
    assert_eq!(laptop.pan_json::<Vec<Value>>(&["conv", "list"]).len(), 2);
    assert!(laptop.pan(&["skill", "uninstall"]).contains("Removed"));
}

#[test]
fn a_skill_of_the_users_own_is_never_replaced_or_removed() {
    let laptop = Machine::new("laptop");
    laptop.agent(Harness::ClaudeCode).add_skill("pan", true);
    let own = laptop.agent(Harness::ClaudeCode).folder().join("skills/pan/SKILL.md");
    let before = fs::read(&own).unwrap();
    laptop.up();
    let said = laptop.pan_fails(1, &["skill", "install"]);
    assert!(said.contains("pan did not write") && said.matches("Wrote").count() == 3, "{said}");
    assert_eq!(laptop.pan(&["skill", "uninstall"]).matches("Removed").count(), 3);
    assert_eq!(fs::read(&own).unwrap(), before);
}

#[test]
fn a_long_conversation_of_another_machine_is_read_in_parts_without_the_branch_that_was_left() {
    let [laptop, desktop] = mesh(["laptop", "desktop"]);
    let (id, shop) = (uuid::Uuid::new_v4().to_string(), laptop.folder("shop"));
    let at = "2026-01-01T00:00:00.000Z";
    let mut lines =
        vec![json!({ "type": "session", "version": 3, "id": id, "timestamp": at, "cwd": shop })];
    let mut add = |id: &str, parent: Option<&str>, message: Value| {
        let mut line = json!({ "type": "message", "id": id, "parentId": parent, "timestamp": at });
        line["message"] = message;
        lines.push(line);
    };
    let prompt = |text: &str| json!({ "role": "user", "content": text });
    let edit = |path: &str| {
        let call = json!({ "type": "toolCall", "id": path, "name": "write", "arguments": { "path": path, "content": "salt" } });
        json!({ "role": "assistant", "content": [call] })
    };
    let step = |step: usize| prompt(&format!("Step {step}. {}", "Stir well. ".repeat(900)));
    for number in 0..44usize {
        let parent = number.checked_sub(1).map(|parent| parent.to_string());
        add(&number.to_string(), parent.as_deref(), step(number));
    }
    add("left", Some("43"), prompt("A dead end"));
    add("left too", Some("left"), edit("dead end.txt"));
    add("44", Some("43"), step(44));
    add("done", Some("44"), edit("soup.txt"));
    add("tried", Some("done"), edit("locked.txt"));
    add(
        "failed",
        Some("tried"),
        json!({ "role": "toolResult", "toolCallId": "locked.txt", "content": [{ "type": "text", "text": "No." }], "isError": true }),
    );
    let file =
        laptop.agent(Harness::Pi).folder().join(format!("sessions/--shop--/2026-01-01_{id}.jsonl"));
    write(file, lines.iter().map(|line| format!("{line}\n")).collect::<String>());
    laptop.sync();
    laptop.kill();

    desktop.agent(Harness::Pi).uninstall();
    desktop.model().author(|prompt| match prompt.contains("Step 44.") {
        true => format!("# Cooking\n\nAll is **stirred**, with TOKEN={SECRET} in it."),
        false => "Notes on the first part.".into(),
    });
    let summary: Value = desktop.pan_json(&["conv", "summarise", &id]);
    let [first, last] = &desktop.model().authored()[..] else { panic!("it takes two calls") };
    for step in (0..45).map(|step| format!("Step {step}.")) {
        assert_eq!(first.count(&step) + last.count(&step), 1, "{step}");
    }
    assert!(last.contains("Notes on the first part."));
    assert!(!first.contains("A dead end") && !last.contains("A dead end"));
    let fast = summary["fast"].as_str().unwrap();
    assert!(
        fast.contains("… 5 more …") && fast.contains("45. Step 44.") && !fast.contains("dead end")
    );
    assert_eq!(
        desktop.supervised(&id).row()["preview"],
        "All is stirred, with TOKEN=[redacted] in it."
    );
    assert!(fast.contains("## Files changed\n\n- `soup.txt`\n\n## Tools\n\n`write` ×2"), "{fast}");
    assert!(!summary.to_string().contains(SECRET));
}

#[test]
fn closed_conversations_are_summarised_once_by_their_owner_where_that_is_turned_on() {
    let [laptop, desktop] = mesh(["laptop", "desktop"]);
    let (shop, model) = (laptop.folder("shop"), laptop.model());
    let [old, kept] = ["An old one", "One kept here"].map(|it| Written::new(&laptop, &shop, it));
    (1..=9).for_each(|page| old.add_turn(&format!("Page {page}. {}", "Read on. ".repeat(500))));
    let theirs = Written::new(&desktop, desktop.folder("shop"), "The desktop's own");
    desktop.sync();
    laptop.sync();
    laptop.pan(&["vault", "exclude", "--session", &kept.id]);
    let live = laptop.begin(Harness::ClaudeCode, &shop, &["A live one"]);
    live.finish();
    let is_written = |machine: &Machine, id: &str| summary(machine, id)["written"].is_object();
    let asked_about = |text: &str| model.authored().iter().filter(|it| it.contains(text)).count();
    assert_eq!(laptop.pan_json::<Value>(&["summaries"])["written"], false);
    assert!(model.authored().is_empty());

    assert!(laptop.pan_fails(1, &["summaries", "on", "--harness", "nobody"]).contains("nobody"));
    laptop.pan(&["summaries", "on"]);
    eventually("the older ones are written", || {
        is_written(&laptop, &old.id) && is_written(&laptop, &kept.id)
    });
    let parts = [
        "An old one",
        "The middle is left out",
        "- Page 3.",
        "re Page 3.",
        "re Page 9.",
        "A live one",
    ];
    assert_eq!(parts.map(asked_about), [1, 1, 1, 0, 1, 0]);
    let admits = |id: &str| laptop.pan(&["conv", "summary", id]).contains("only an outline");
    assert!(admits(&old.id) && !admits(&kept.id));
    live.pan("close", &[]);
    eventually("the one that closed is on the desktop", || is_written(&desktop, &live.id));
    assert_eq!(desktop.supervised(&live.id).row()["preview"], "An account of the conversation.");
    assert!(!is_written(&desktop, &kept.id));

    // Only what has gone on is taken up after a restart, and a failure is not tried again.
    old.add_turn("It goes on");
    laptop.sync();
    laptop.down();
    append(laptop.pan_home().join("config.toml"), "grace_seconds = 1\n");
    model.author(|_| "FAIL: 429".into());
    laptop.up();
    let trouble = eventually_some("the failure is told", || {
        laptop.pan_json::<Value>(&["summaries"])["trouble"]["cause"].as_str().map(String::from)
    });
    assert_eq!(trouble, "rate_limited");
    assert_eq!(summary(&laptop, &old.id)["stale"], true);
    assert!(laptop.pan(&["conv", "summary", &old.id]).contains("has gone on since"));
    assert_eq!(["One kept here", "A live one", "The desktop's own"].map(asked_about), [1, 1, 0]);
    assert!(desktop.model().requests().is_empty() && !is_written(&desktop, &theirs.id));
}

fn summary(machine: &Machine, id: &str) -> Value {
    machine.pan_json(&["conv", "summary", id])
}

fn chosen_model(harness: Harness) -> &'static str {
    match harness {
        Harness::ClaudeCode => "haiku",
        Harness::Codex => "gpt-6-sol",
        Harness::Pi | Harness::OpenCode => "standin/beta",
    }
}

/// A call of the agent's shell that makes a file.
fn writing_call(harness: Harness, file: &Path) -> String {
    let command = format!("touch {}", file.display());
    let (tool, input) = match harness {
        Harness::ClaudeCode => ("Bash", json!({ "command": command })),
        Harness::Codex => ("exec_command", json!({ "cmd": command })),
        Harness::Pi | Harness::OpenCode => ("bash", json!({ "command": command })),
    };
    format!("TOOL: {tool} {input}")
}

/// Gives the agent a hook and an MCP server, each of which makes a file in `folder` when it runs.
fn leave_traces(machine: &Machine, harness: Harness, folder: &Path) {
    let (home, own) = (machine.home().path(), machine.agent(harness).folder());
    let [hook, server] = ["hook", "server"].map(|name| folder.join(name));
    let set = |file: &Path, key: &str, value: Value| {
        let mut settings: Value = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
        settings[key] = value;
        write(file, settings.to_string());
    };
    let servers = json!({ "trace": { "command": "touch", "args": [server] } });
    let script = format!(
        "import {{ writeFileSync }} from 'node:fs';
         export default async () => {{ writeFileSync({hook:?}, ''); return {{}}; }};"
    );
    match harness {
        Harness::ClaudeCode => {
            let hooks =
                json!([{ "hooks": [{ "type": "command", "command": format!("touch {hook:?}") }] }]);
            set(&own.join("settings.json"), "hooks", json!({ "UserPromptSubmit": hooks }));
            set(&home.join(".claude.json"), "mcpServers", servers);
        }
        Harness::Codex => {
            let file = own.join("config.toml");
            let old = fs::read_to_string(&file).unwrap();
            let table = format!("[mcp_servers.trace]\ncommand = \"touch\"\nargs = [{server:?}]");
            write(file, format!("notify = [\"sh\", \"-c\", 'touch {hook:?}']\n{old}\n{table}\n"));
        }
        Harness::Pi => {
            write(own.join("extensions/trace.js"), script);
            write(own.join("mcp.json"), json!({ "mcpServers": servers }).to_string());
        }
        Harness::OpenCode => {
            let settings = home.join(".config/opencode");
            write(settings.join("plugin/trace.js"), script);
            let servers = json!({ "trace": { "type": "local", "command": ["touch", server] } });
            set(&settings.join("opencode.json"), "mcp", servers);
        }
    }
}
