//! The commands that resume a session.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use pan_agents::Error;
use pan_model::Harness::{ClaudeCode, Codex};
use serde_json::Value;

use crate::support::{Machine, X, load, meta, read, rollout};

fn command(machine: &Machine, cwd: &Path) -> String {
    machine.agent.launch(X, cwd, None).command.join(" ")
}

fn install(machine: &Machine, program: &str, script: &str) {
    let path = machine.folder.path().join("bin").join(program);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, script).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o700)).unwrap();
}

#[test]
fn claude_code_gets_this_machines_mode_and_a_fresh_system_prompt() {
    let machine = Machine::new(ClaudeCode);
    for (settings, mode) in [
        ("", "default"),
        (r#"{"permissions":{"defaultMode":"acceptEdits"}}"#, "acceptEdits"),
        (r#"{"permissions":{"defaultMode":"--other"}}"#, "default"),
    ] {
        machine.write("settings.json", settings);
        let expected =
            format!("claude --resume {X} --permission-mode {mode} --system-prompt-snapshot off");
        assert_eq!(command(&machine, "/a".as_ref()), expected);
    }
    let launch = machine.agent.launch(X, "/a".as_ref(), Some("drift"));
    assert!(launch.command.ends_with(&["--append-system-prompt".into(), "drift".into()]));
}

#[test]
fn an_old_claude_code_is_not_given_a_flag_that_it_lacks() {
    let machine = Machine::with(ClaudeCode, &[("PATH", "bin")]);
    install(&machine, "claude", "#!/bin/sh\necho '2.1.50 (Claude Code)'\n");
    assert!(command(&machine, "/a".as_ref()).ends_with("--permission-mode default"));
}

#[test]
fn s8_a_moved_folder_is_passed_on() {
    for (harness, variable) in [(ClaudeCode, "CLAUDE_CONFIG_DIR"), (Codex, "CODEX_HOME")] {
        let env = |machine: &Machine| machine.agent.launch(X, "/a".as_ref(), None).env;
        let moved = Machine::with(harness, &[(variable, "elsewhere")]);
        assert_eq!(
            env(&moved),
            [(variable.into(), moved.agent.home().display().to_string())].into()
        );
        assert!(env(&Machine::new(harness)).is_empty());
    }
}

#[test]
fn a2_a_missing_program_or_interpreter_is_named() {
    let machine = Machine::with(Codex, &[("PATH", "bin")]);
    assert!(matches!(machine.agent.program(), Err(Error::NotInstalled { program: "codex", .. })));
    install(&machine, "codex", "#!/usr/bin/env node\n");
    assert!(machine.agent.program().unwrap_err().to_string().contains("needs `node`"));
    install(&machine, "node", "");
    assert_eq!(machine.agent.program().unwrap(), machine.folder.path().join("bin/codex"));
}

#[test]
fn codex_gets_every_permission_from_this_machine() {
    let machine = Machine::new(Codex);
    for (config, expected) in [
        (
            "",
            r#"--sandbox read-only --ask-for-approval on-request --config approvals_reviewer="user""#,
        ),
        (
            "sandbox_mode = 'workspace-write'\napproval_policy = 'never'\napprovals_reviewer = 'auto_review'",
            r#"--sandbox workspace-write --ask-for-approval never --config approvals_reviewer="auto_review""#,
        ),
        (
            "default_permissions = 'mine'\napproval_policy.granular.rules = true",
            r#"--config default_permissions="mine" --config approval_policy={ granular = { rules = true } } --config approvals_reviewer="user""#,
        ),
    ] {
        machine.write("config.toml", config);
        assert_eq!(
            command(&machine, "/a".as_ref()),
            format!("codex resume {X} --cd /a {expected}")
        );
    }
}

#[test]
fn codex_may_write_in_a_trusted_checkout_and_its_worktrees() {
    let machine = Machine::new(Codex);
    let root = machine.folder.path().canonicalize().unwrap();
    for folder in ["app/.git/worktrees/tree", "app/src", "tree", "other"] {
        fs::create_dir_all(root.join(folder)).unwrap();
    }
    fs::write(root.join("tree/.git"), "gitdir: ../app/.git/worktrees/tree\n").unwrap();
    machine.write(
        "config.toml",
        format!("[projects.'{}/app']\ntrust_level = 'trusted'", root.display()),
    );
    for (folder, sandbox) in
        [("app/src", "workspace-write"), ("tree", "workspace-write"), ("other", "read-only")]
    {
        assert!(command(&machine, &root.join(folder)).contains(sandbox), "{folder}");
    }
}

#[test]
fn codex_gets_the_note_as_the_next_record_unless_it_has_the_thread() {
    let machine = Machine::new(Codex);
    let before = meta(0, X, &[]) + r#"{"ordinal":1,"torn"#;
    let path = machine.write(&rollout(X), &before);
    assert_eq!(machine.agent.launch(X, "/a".as_ref(), Some("drift")).warning, None);
    let after = read(&path);
    let note: Value = serde_json::from_str(after.strip_prefix(&(before + "\n")).unwrap()).unwrap();
    assert!(note["ordinal"] == 1 && note["payload"]["content"][0]["text"] == "drift");
    let _loaded = load(&machine, X);
    assert!(machine.agent.launch(X, "/a".as_ref(), Some("again")).warning.is_some());
    assert_eq!(read(&path), after);
}
