//! The node's terminals, with shells in them.

mod attach;
mod environment;
mod guard;
mod viewer;

use std::fs;

use pan_tests::{Machine, eventually, write};
use serde_json::{Value, json};

use self::viewer::{Viewer, knock};

fn shell(machine: &Machine, mut request: Value) -> u64 {
    request["type"] = "shell_terminal".into();
    machine.api(request)["id"].as_u64().unwrap()
}

fn close(machine: &Machine, terminal: u64) {
    machine.api(json!({ "type": "close_terminal", "terminal": terminal }));
}

/// Asks where the cursor is and what the terminal is, and writes down all that came before a `z`.
const ASK: &str = r#"
stty -icanon -echo; printf '\033[5;9H\033[6n\033[c'
IFS= read -r -d c first; echo "answered $1"; IFS= read -r -d z more
stty sane; printf %s "$first$more" > "$1.new"; mv "$1.new" "$1"
"#;

#[test]
fn a_terminal_is_shared_and_redrawn() {
    let machine = Machine::new("laptop");
    let projects = machine.folder("Projects");
    write(projects.join("ask"), ASK);
    machine.up();
    let events = machine.events();
    let missing =
        machine.try_api(json!({ "type": "shell_terminal", "cwd": "~/absent" })).unwrap_err();
    assert!(missing["message"].as_str().unwrap().contains("There is no folder"), "{missing}");

    let terminal = shell(&machine, json!({ "command": "seq 1001 1200; bash ask alone" }));
    let listed = json!([{ "id": terminal, "kind": "shell", "conversation": null, "cwd": projects, "machine": null }]);
    assert_eq!(machine.api(json!({ "type": "terminals" })), listed);
    let answers = |name: &str| {
        eventually("the answers are written down", || projects.join(name).exists());
        assert_eq!(fs::read_to_string(projects.join(name)).unwrap(), "\x1b[5;9R\x1b[?62;22");
    };
    let mut first = Viewer::new(&machine, terminal);
    first.wait_for("answered alone");
    first.type_text("z");
    answers("alone");

    let mut second = Viewer::new(&machine, terminal);
    second.wait_for("answered alone");
    second.parser.screen_mut().set_scrollback(5000);
    assert!(second.screen().contains("1001\n1002\n"), "{}", second.screen());
    second.parser.screen_mut().set_scrollback(0);
    second.run("clear; bash ask viewed", "answered viewed");
    first.wait_for("answered viewed");
    first.type_text("z");
    answers("viewed");
    assert!(!String::from_utf8_lossy(&first.received).contains("\x1b[6n"));

    second.resize(70, 20);
    second.run("clear; stty size; echo \"in $PAN_TERMINAL\"", &format!("20 70\nin {terminal}"));
    first.resize(80, 24);
    first.run("sh -c 'echo job $((1 + 1)); exec sleep 600'", "job 2");
    first.type_text("\x1a");
    first.wait_for("Stopped");
    first.run("kill %1; sh -c 'echo job $((1 + 2)); exec sleep 600'", "job 3");
    first.type_text("\x03");
    first.wait_for("^C");
    first.run("echo \"status $?\"", "status 130");

    first.run(r"printf '\033[?1049h\033[?1;1002h\033[3;4Hfull %s' screen; read", "full screen");
    let picture = |viewer: &Viewer| viewer.parser.screen().state_formatted();
    let mut third = Viewer::new(&machine, terminal);
    third.wait_for("full screen");
    assert!(third.parser.screen().alternate_screen());
    assert_eq!(picture(&third), picture(&first));

    third.send_text("no size");
    assert_eq!(third.wait_for_close(), 1007);
    close(&machine, terminal);
    assert_eq!([first.wait_for_close(), second.wait_for_close()], [1000; 2]);
    assert_eq!(knock(&machine, terminal, &[]).err(), Some(404));
    eventually("both changes are announced", || {
        let lists = events.timed("terminals").into_iter().map(|(_, list)| list);
        lists.eq([listed.clone(), json!([])])
    });
}

#[test]
fn a_flood_and_a_stalled_viewer_harm_nothing() {
    let machine = Machine::new("laptop");
    machine.up();
    let terminal = shell(&machine, json!({}));
    let (mut stalled, mut viewer) =
        (Viewer::new(&machine, terminal), Viewer::new(&machine, terminal));
    stalled.run("echo sum $((1 + 1))", "sum 2");

    // Titles fill the sockets' buffers fast, and cost little to draw.
    let title = "t".repeat(900);
    let flood =
        format!(r#"yes "$(printf '\033]2;{title}\007')" | head -n 16000; echo sum $((1 + 2))"#);
    viewer.run(&flood, "sum 3");
    stalled.wait_for("sum 3");
    assert!(stalled.received.len() < 16_000 * title.len(), "it skipped to a redraw");

    let paste = "0123456789".repeat(30_000);
    viewer.run(
        "stty -icanon -echo; echo sum $((1 + 3)); head -c 300000 > pasted; stty sane; yes",
        "sum 4",
    );
    viewer.type_text(&paste);
    viewer.wait_for("y\ny\ny\n");
    assert!(fs::read_to_string(machine.home().path().join("pasted")).unwrap() == paste);
    let other = shell(&machine, json!({ "command": "echo sum $((1 + 4))" }));
    Viewer::new(&machine, other).wait_for("sum 5");
    close(&machine, terminal);
}

#[test]
fn d1_d2_a_terminal_is_behind_the_door() {
    let machine = Machine::new("laptop");
    machine.up();
    let terminal = shell(&machine, json!({}));
    for (header, status) in [
        (("sec-websocket-protocol", "pan"), 401),
        (("sec-websocket-protocol", "pan, token.wrong"), 401),
        (("origin", "http://example.com"), 403),
        (("host", "example.com"), 403),
    ] {
        assert_eq!(knock(&machine, terminal, &[header]).err(), Some(status), "{header:?}");
    }
    assert!(knock(&machine, terminal, &[]).is_ok());
}

#[test]
fn a_request_past_the_limit_is_refused_in_words() {
    let machine = Machine::new("laptop");
    machine.up();
    let padded = |bytes| json!({ "type": "terminals", "padding": "x".repeat(bytes) });
    assert_eq!(machine.api(padded(2 << 20)), json!([]));
    let refusal = machine.try_api(padded(64 << 20)).unwrap_err();
    assert_eq!(refusal["message"], "The request is larger than 64 MiB.");
}
