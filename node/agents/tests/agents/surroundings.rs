//! What a conversation had around it, and which of that a machine lacks.

use pan_agents::{Surroundings, surroundings};
use pan_model::Harness::{self, ClaudeCode, Codex, Pi};
use serde_json::{Value, json};

use crate::support::Machine;

fn had(harness: Harness, records: &[Value]) -> Surroundings {
    let text: String = records.iter().map(|record| format!("{record}\n")).collect();
    surroundings(harness, &mut text.as_bytes()).unwrap()
}

fn with(servers: &[&str], skills: &[&str]) -> Surroundings {
    let [mcp_servers, skills] =
        [servers, skills].map(|names| names.iter().map(|&it| it.into()).collect());
    Surroundings { mcp_servers, skills, ..Surroundings::default() }
}

#[test]
fn claude_code_names_the_last_branch_and_no_built_in() {
    let tools = ["WebFetch", "mcp__my-docs__find", "mcp__ide__run", "mcp__claude_ai_Mail__send"];
    let listing =
        "- bake: Bakes: well.\n- simplify: Tidies.\n- kit:plan: Plans.\n- brand-new: Built in.";
    let records = [
        json!({"attachment": {"type": "deferred_tools_delta", "addedNames": tools}, "gitBranch": "main"}),
        json!({"attachment": {"type": "skill_listing", "content": listing}}),
        json!({"message": {"content": [{"type": "tool_use", "name": "mcp__db__query"}]}, "gitBranch": "fix"}),
        json!({"text": "Base directory for this skill: /home/a/.claude/skills/fry\n\nFry."}),
        json!({"text": r#"pasted {"gitBranch":"no","name":"mcp__no__no"}"#, "gitBranch": ""}),
    ];
    let expected = with(&["db", "my-docs"], &["bake", "fry", "kit:plan"]);
    assert_eq!(had(ClaudeCode, &records), Surroundings { branch: Some("fix".into()), ..expected });
}

#[test]
fn codex_names_its_commit_and_no_built_in() {
    let skills = "<skills_instructions>\n- `r0` = `/a/.agents/skills`\n- `r1` = `/a/.codex/skills/.system`\n\
        - imagegen: (file: r1/imagegen/SKILL.md)\n- bake: (file: r0/bake/SKILL.md)\n\
        - old: Built in. (file: /a/.codex/skills/.system/old/SKILL.md)\n- kit:plan: Plans. (file: /p/SKILL.md)";
    let content = json!([{"text": skills}, {"text": "<tools>\n- goals: Goals.\n- mcp__my_docs\n- mcp__codex_apps__mail"}]);
    let records = [
        json!({"type": "session_meta", "payload": {"git": {"commit_hash": "abc"}}}),
        json!({"type": "response_item", "payload": {"role": "developer", "content": content}}),
    ];
    let expected = with(&["my_docs"], &["bake", "kit:plan"]);
    assert_eq!(
        had(Codex, &records),
        Surroundings { branch: Some("HEAD".into()), commit: Some("abc".into()), ..expected }
    );
}

#[test]
fn pi_names_what_its_system_messages_offer() {
    let sections = json!({"skills": "<skill><name>bake</name></skill>", "codemode": "Tools:\n- mcp__my_docs (connecting)"});
    let tools = json!([{"name": "read"}, {"name": "mcp__db__query"}]);
    let system = json!({"message": {"role": "system", "sections": sections, "toolsAdded": tools}});
    assert_eq!(had(Pi, &[system]), with(&["db", "my_docs"], &["bake"]));
}

#[test]
fn only_what_neither_the_person_nor_the_project_has_is_missing() {
    let servers = r#"{"mcpServers": {"my-docs": {}, "off": {"enabled": false}}}"#;
    let toml = "[mcp_servers.my-docs]\n[mcp_servers.off]\nenabled = false";
    for (harness, own, project, skills) in [
        (ClaudeCode, ("../.claude.json", servers), (".mcp.json", servers), ".claude/skills"),
        (Codex, ("config.toml", toml), (".codex/config.toml", toml), ".agents/skills"),
        (Pi, ("mcp.json", servers), (".pi/mcp.json", servers), ".pi/skills"),
    ] {
        let machine = Machine::new(harness);
        let cwd = machine.folder.path().join("app");
        let in_project =
            |path: &str, text: &str| machine.write(cwd.join(path).to_str().unwrap(), text);
        machine.write("skills/bread/SKILL.md", "---\nname: bake\n---");
        machine.write(own.0, own.1);
        in_project(project.0, &project.1.replace("my-docs", "db"));
        in_project(&format!("{skills}/fry/SKILL.md"), "");
        let had = with(&["my_docs", "db", "off"], &["bake", "fry", "boil", "stew"]);
        assert_eq!(
            machine.agent.lacks(&had, &cwd),
            [
                format!("The conversation had the MCP server off, which {harness} lacks here."),
                format!("The conversation had the skills boil, stew, which {harness} lacks here."),
            ]
        );
    }
}

#[test]
fn a_plugin_brings_its_servers_and_skills_until_it_is_turned_off() {
    let machine = Machine::new(ClaudeCode);
    let (had, cwd) = (with(&["plugin_my-kit_db"], &["my-kit:plan"]), machine.folder.path());
    machine.write("plugins/installed_plugins.json", r#"{"plugins": {"my-kit@market": []}}"#);
    assert!(machine.agent.lacks(&had, cwd).is_empty());
    machine.write("settings.json", r#"{"enabledPlugins": {"my-kit@market": false}}"#);
    assert_eq!(machine.agent.lacks(&had, cwd).len(), 2);
}

#[test]
fn what_cannot_be_a_name_is_no_branch_or_commit() {
    for bad in ["--orphan", "a\0b", "a\nb", &"a".repeat(512)] {
        let git = json!({"commit_hash": bad, "branch": bad});
        let record = json!({"type": "session_meta", "payload": {"git": git}});
        assert_eq!(had(Codex, &[record]), Surroundings::default());
    }
}
