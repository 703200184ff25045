//! Mistakes get a clear message and change nothing.

use std::fs;
use std::net::{TcpListener, UdpSocket};

use pan_tests::{Harness, Machine, Remote, files_under, write};

use crate::conformance::rig::assert_holds;
use crate::support::{Written, do_some_work, mesh};

#[test]
fn a_wrong_used_or_missing_code_pairs_nothing() {
    let [laptop, desktop, third] = ["laptop", "desktop", "third"].map(Machine::new);
    let address = laptop.up().listen.to_string();
    [&desktop, &third].iter().for_each(|machine| _ = machine.up());
    let refusal = |machine: &Machine, code: &str| {
        machine.pan_fails(1, &["vault", "join", code, "--peer", &address, "--yes"])
    };
    assert_holds(refusal(&desktop, "hello"), &["not an invitation code"]);
    let code = laptop.invite().code;
    let wrong =
        format!("{}{}", &code[..code.len() - 1], if code.ends_with('7') { '8' } else { '7' });
    assert_holds(refusal(&desktop, &wrong), &["The code is wrong", "2 attempts left"]);
    assert!(laptop.status().peers.is_empty() && desktop.status().peers.is_empty());

    desktop.pan(&[
        "vault",
        "join",
        &code.to_lowercase().replace('-', " "),
        "--peer",
        &address,
        "--yes",
    ]);
    assert_holds(refusal(&third, &code), &["already used", "pan vault invite"]);
    assert_eq!((laptop.status().peers.len(), third.status().peers.len()), (1, 0));
}

#[test]
fn a_port_in_use_is_named_and_not_remembered() {
    let machine = Machine::new("laptop");
    let (tcp, udp) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let (port, listen) =
        (tcp.local_addr().unwrap().port().to_string(), udp.local_addr().unwrap().to_string());
    let refusal = |port: &str, listen: &str| {
        machine.pan_fails(1, &["up", "--port", port, "--listen", listen, "--no-mdns", "--no-open"])
    };
    assert_holds(refusal(&port, "127.0.0.1:0"), &[&port, "in use", "--port"]);
    assert_holds(refusal("0", &listen), &[&listen, "in use", "--listen"]);
    assert!(!machine.pan_home().join("config.toml").exists());
}

#[test]
fn a_second_up_leaves_the_first_running_and_flags_are_remembered() {
    let machine = Machine::new("laptop");
    write(machine.pan_home().join("config.toml"), "\u{feff}# Mine\r\nname = 'old' # as typed\r\n");
    let first = machine.up();
    assert_holds(machine.try_pan(&["up", "--no-open"]).success().stderr, &["already running"]);
    assert_holds(
        machine.pan_fails(1, &["up", "--name", "other"]),
        &["already running", "pan down"],
    );
    assert_holds(machine.pan_fails(1, &["up", "--foreground"]), &["already running"]);
    assert_eq!((machine.status().pid, machine.status().machine), (first.pid, "laptop".into()));
    machine.down();

    let again = machine.status();
    assert_eq!((again.machine, again.listen, again.url), (first.machine, first.listen, first.url));
    assert_holds(
        fs::read_to_string(machine.pan_home().join("config.toml")).unwrap(),
        &["# Mine", "name = \"laptop\" # as typed"],
    );
}

#[test]
fn a_mistake_in_the_settings_is_named_with_its_line() {
    let machine = Machine::new("laptop");
    for (text, word) in [
        ("mdns = false\nprot = 1\n", "prot"),
        ("mdns = false\nport = 70000\n", "70000"),
        ("mdns = false\nlisten = \"here\"\n", "address"),
    ] {
        write(machine.pan_home().join("config.toml"), text);
        assert_holds(machine.pan_fails(1, &["status"]), &["config.toml", "line 2", word]);
    }
}

#[test]
fn an_unknown_or_ambiguous_id_is_never_guessed() {
    let machine = Machine::new("laptop");
    let ids = ["fix the login", "fix the logout"]
        .map(|prompt| Written::new(&machine, machine.folder("notes"), prompt).id);
    machine.up();
    machine.sync();
    let rows = ids.map(|id| machine.conversation(&id));
    for command in [
        &["vault", "show"][..],
        &["vault", "versions"],
        &["vault", "resume"],
        &["conv", "bookmarks"],
    ] {
        assert_holds(
            machine.pan_fails(2, &[command, &["nothing like it"]].concat()),
            &["No conversation matches"],
        );
        assert_holds(
            machine.pan_fails(1, &[command, &["FIX THE LOG"]].concat()),
            &["2 conversations", &rows[0].id, &rows[1].id],
        );
    }
    for name in ["logout", &rows[1].id[..8], &rows[1].session_id] {
        assert_eq!(machine.show(name)[0].text, "fix the logout");
    }
    assert_holds(
        machine.pan_fails(1, &["vault", "show", "logout@9"]),
        &["no version 9", "pan vault versions"],
    );
    assert_holds(machine.pan_fails(1, &["conv", "bookmark", "logout", "1-2"]), &["no item"]);
    assert_holds(machine.pan_fails(1, &["vault", "resume"]), &["pan vault resume ID"]);
    assert_holds(
        machine.pan_fails(1, &["vault", "list", "--machine", "nobody"]),
        &["No machine is named", "laptop"],
    );
    assert_holds(machine.pan_fails(1, &["vault", "lsit"]), &["list"]);
}

#[test]
fn an_agent_that_is_not_installed_changes_nothing_and_another_is_offered() {
    let ([laptop, desktop], remote) = (mesh(["laptop", "desktop"]), Remote::new("shop"));
    let (here, there) = (laptop.clone_of(&remote, "shop"), desktop.clone_of(&remote, "shop"));
    do_some_work(&here);
    let id = Written::new(&laptop, here.path(), "start").id;
    laptop.sync();
    desktop.sync();
    let agent = desktop.agent(Harness::ClaudeCode);
    agent.uninstall();
    let before = (there.state(), files_under(agent.folder()));
    assert_holds(
        desktop.pan_fails(1, &["vault", "resume", &id]),
        &["Claude Code is not installed", "--harness codex"],
    );
    assert_holds(
        desktop.pan_fails(1, &["vault", "resume", &id, "--harness", "claude-code"]),
        &["not installed", "npm install"],
    );
    assert_eq!((there.state(), files_under(agent.folder())), before);
    assert_eq!(desktop.conversation(&id).machine, "laptop");
}

#[test]
fn a_transcript_cannot_drive_the_terminal() {
    let machine = Machine::new("laptop");
    let id = Written::new(
        &machine,
        machine.folder("n\x1b[2Jotes"),
        "red \x1b[31m\x1b]0;title\x07 \u{9b}2J text",
    )
    .id;
    machine.up();
    machine.sync();
    for command in [
        &["vault", "list"][..],
        &["vault", "show", &id],
        &["vault", "show", &id, "--json"],
        &["vault", "versions", &id],
        &["search", "red"],
    ] {
        let printed = machine.pan(command);
        assert!(
            printed.contains("red") && !printed.contains(['\x1b', '\x07', '\u{9b}']),
            "{printed:?}"
        );
    }
}

#[test]
fn a_restore_never_overwrites_a_different_file() {
    let machine = Machine::new("laptop");
    let written = Written::new(&machine, machine.folder("notes"), "start");
    machine.up();
    machine.sync();
    (0..2).for_each(|_| _ = machine.pan(&["vault", "restore", &written.id, "--to", "out"]));
    let file = machine.folder("out").join(written.path.file_name().unwrap());
    write(&file, "mine");
    assert_holds(
        machine.pan_fails(1, &["vault", "restore", &written.id, "--to", "out"]),
        &["holds something else"],
    );
    assert_eq!(fs::read(file).unwrap(), b"mine");
}
