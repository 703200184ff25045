//! The real agents run against the stand-in model, headless and in a terminal.

use std::fs;

use pan_tests::{Harness, Key, Machine, Remote, Resumed, Run, for_each_harness};

for_each_harness!(
    a_headless_turn_runs_a_command_and_the_next_remembers_it,
    a_command_for_a_terminal_runs_headless_with_its_options_and_environment,
    a_tool_directive_calls_any_tool,
    a_failure_directive_fails_the_turn,
    the_terminal_opens_without_a_dialog_and_takes_prompts,
    the_terminal_continues_a_session_from_a_moved_agent_folder,
);

fn a_headless_turn_runs_a_command_and_the_next_remembers_it(harness: Harness) {
    let (laptop, remote) = (Machine::new("laptop"), Remote::new("shop"));
    let shop = laptop.clone_of(&remote, "code/shop");
    let agent = laptop.agent(harness);

    let first = agent.prompt(&shop, "RUN: git commit --allow-empty -m marzipan");
    assert_eq!(first.reply, "done");
    assert_eq!(shop.git(&["log", "-1", "--format=%an: %s"]), "laptop: marzipan\n");

    let second = agent.prompt_again(&shop, &first.session_id, "and nougat?");
    assert_eq!(second.reply, "echo: and nougat?");
    assert_eq!(second.session_id, first.session_id);
    let request = laptop.model().request_for("and nougat?");
    assert!(request.contains("-m marzipan"));
    assert!(request.contains(&shop.path().to_string_lossy()));
    if harness != Harness::OpenCode {
        let transcript = fs::read_to_string(agent.transcript(&first.session_id)).unwrap();
        assert!(transcript.contains("nougat"));
    }
}

fn a_command_for_a_terminal_runs_headless_with_its_options_and_environment(harness: Harness) {
    let laptop = Machine::new("laptop");
    let (agent, cwd) = (laptop.agent(harness), laptop.folder("notes"));
    let id = agent.prompt(&cwd, "marzipan").session_id;
    let command = match harness {
        Harness::ClaudeCode => format!("claude --resume {id} --permission-mode default"),
        Harness::Pi => format!("pi --session {id}"),
        Harness::OpenCode => format!("opencode --session {id}"),
        Harness::Codex => format!(
            "codex resume {id} --cd . --sandbox danger-full-access --ask-for-approval never \
             --config approvals_reviewer=user"
        ),
    };
    let resumed = Resumed {
        id: id.clone(),
        cwd: cwd.clone(),
        session_id: id.clone(),
        command: command.split(' ').map(str::to_owned).collect(),
        env: [("SWEET".into(), "nougat".into())].into(),
        code: "none".into(),
    };

    assert_eq!(agent.prompt_resumed(&resumed, "RUN: printenv SWEET > sweet").session_id, id);
    assert_eq!(fs::read_to_string(cwd.join("sweet")).unwrap(), "nougat\n");
    assert!(laptop.model().request_for("printenv").contains("echo: marzipan"));
}

fn a_tool_directive_calls_any_tool(harness: Harness) {
    let laptop = Machine::new("laptop");
    let folder = laptop.folder("notes");
    let note = folder.join("note.txt");
    let prompt = match harness {
        Harness::ClaudeCode => format!(r#"TOOL: Write {{"file_path":{note:?},"content":"hi\n"}}"#),
        Harness::Pi => format!(r#"TOOL: write {{"path":{note:?},"content":"hi\n"}}"#),
        Harness::OpenCode => format!(r#"TOOL: write {{"filePath":{note:?},"content":"hi\n"}}"#),
        Harness::Codex => {
            r#"TOOL: apply_patch "*** Begin Patch\n*** Add File: note.txt\n+hi\n*** End Patch""#
                .into()
        }
    };
    laptop.agent(harness).prompt(&folder, &prompt);
    assert_eq!(fs::read_to_string(note).unwrap(), "hi\n");
}

fn a_failure_directive_fails_the_turn(harness: Harness) {
    let words: &[&str] = match harness {
        Harness::ClaudeCode => &["claude", "--print", "FAIL: 401"],
        Harness::Pi => &["sh", "-c", "pi --print 'FAIL: 401' 2>&1"],
        Harness::OpenCode => &["opencode", "run", "--format", "json", "FAIL: 401 now"],
        Harness::Codex => &["codex", "exec", "--json", "--skip-git-repo-check", "FAIL: 401"],
    };
    let output = Machine::new("laptop").command(words).run().exits(1);
    assert!(output.stdout.contains("scripted failure 401"), "{output}");
}

fn the_terminal_opens_without_a_dialog_and_takes_prompts(harness: Harness) {
    let (laptop, remote) = (Machine::new("laptop"), Remote::new("shop"));
    let shop = laptop.clone_of(&remote, "code/shop");
    let agent = laptop.agent(harness);

    let terminal = agent.open(&shop);
    terminal.submit("RUN: echo sweet > marzipan.txt");
    terminal.wait_for(" done");
    assert_eq!(shop.read("marzipan.txt"), "sweet\n");

    terminal.submit("SLOW: 600");
    terminal.wait_for("tick 2");
    terminal.press(Key::Escape);
    if harness == Harness::OpenCode {
        terminal.wait_for("again to interrupt");
        terminal.press(Key::Escape);
    }
    terminal.wait_for(if harness == Harness::Pi { "aborted" } else { "nterrupted" });
    agent.quit(terminal);
}

fn the_terminal_continues_a_session_from_a_moved_agent_folder(harness: Harness) {
    let laptop = Machine::new("laptop");
    let elsewhere = laptop.home().path().join("elsewhere");
    laptop.set_env("CLAUDE_CONFIG_DIR", elsewhere.join("claude"));
    laptop.set_env("CODEX_HOME", elsewhere.join("codex"));
    laptop.set_env("PI_CODING_AGENT_DIR", elsewhere.join("pi"));
    laptop.set_env("XDG_DATA_HOME", &elsewhere);
    let (agent, folder) = (laptop.agent(harness), laptop.folder("notes"));
    let session = agent.prompt(&folder, "marzipan").session_id;
    let store = match harness {
        Harness::OpenCode => agent.folder().join("opencode.db"),
        _ => agent.transcript(&session),
    };
    assert!(store.exists() && store.starts_with(elsewhere));

    let terminal = agent.open_again(&folder, &session);
    terminal.wait_for("echo: marzipan");
    terminal.submit("nougat");
    terminal.wait_for("echo: nougat");
    assert!(laptop.model().request_for("nougat").contains("echo: marzipan"));
}
