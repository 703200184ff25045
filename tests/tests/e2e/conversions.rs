//! A conversation of any agent goes on in any other.

use pan_tests::{Harness, Machine, Terminal, eventually, for_each_harness, write};

for_each_harness!(every_other_agent_continues_it, the_terminal_shows_what_was_carried_over);

/// The command's output is nowhere in its text.
const RUN: &str = "RUN: echo batch-$((6*7))";

fn every_other_agent_continues_it(source: Harness) {
    let laptop = Machine::new("laptop");
    let (agent, folder) = (laptop.agent(source), laptop.folder("notes"));
    let session = agent.prompt(&folder, RUN).session_id;
    agent.prompt_again(&folder, &session, "marzipan");
    laptop.up();
    laptop.sync();
    let parent = laptop.conversation(&session);

    for target in Harness::ALL.into_iter().filter(|target| *target != source) {
        let resumed = laptop.resume(&parent.id, &["--harness", &target.to_string()]);
        assert_ne!(resumed.id, parent.id, "to {target}");
        assert_ne!(laptop.supervised(&resumed.id).live()["setup"]["model"]["source"], "terminal");
        let prompt = format!("nougat-for-{target}");
        let turn = laptop.agent(target).prompt_resumed(&resumed, &prompt);
        assert_eq!(turn.session_id, resumed.session_id);

        let (request, prompts) = (laptop.model().request_for(&prompt), [RUN, "marzipan", &prompt]);
        assert_eq!(request.prompts_among(&prompts), prompts, "to {target}");
        assert!(request.contains("echo: marzipan") && request.contains("carried over from"));
        let calls = request.calls();
        assert!(
            matches!(&calls[..], [call] if call.input.contains("6*7") && call.output.contains("batch-42")),
            "to {target}: {calls:?}"
        );

        eventually(&format!("the turn in {target} is saved"), || {
            laptop.conversation(&resumed.id).prompts == 3
        });
        let child = laptop.conversation(&resumed.id);
        assert_eq!((child.harness, child.parent), (target.to_string(), Some(parent.id.clone())));
    }
    assert_eq!(laptop.conversation(&parent.id).prompts, 2);
}

fn the_terminal_shows_what_was_carried_over(target: Harness) {
    let laptop = Machine::new("laptop");
    let folder = laptop.folder("notes");
    write(folder.join("recipe.txt"), "almonds\n");
    let (source, read) = match target {
        Harness::Pi => (Harness::ClaudeCode, r#"TOOL: Read {"file_path":"recipe.txt"}"#),
        _ => (Harness::Pi, r#"TOOL: read {"path":"recipe.txt"}"#),
    };
    let session = laptop.agent(source).prompt(&folder, RUN).session_id;
    laptop.agent(source).prompt_again(&folder, &session, read);
    laptop.up();
    laptop.sync();

    let arguments = ["vault", "resume", &session, "--harness", &target.to_string()];
    let terminal = Terminal::start(&laptop.pan_command(&arguments));
    laptop.agent(target).wait_until_ready(&terminal);
    for text in [RUN, read, "done", "This conversation was carried over"] {
        terminal.wait_for(text);
    }
    terminal.submit("nougat");
    terminal.wait_for("echo: nougat");
    let calls = laptop.model().request_for("nougat").calls();
    assert!(matches!(&calls[..], [_, read] if read.output.contains("almonds")), "{calls:?}");
}
