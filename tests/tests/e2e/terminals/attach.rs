//! `pan conv attach`.

use std::fs::{self, File};
use std::os::unix::fs::OpenOptionsExt;

use pan_tests::{Key, Machine, Terminal, eventually, signal};
use rustix::fs::OFlags;
use rustix::process::Signal;
use rustix::termios::{LocalModes, Winsize, tcgetattr, tcsetwinsize};
use serde_json::{Value, json};

use crate::support::Written;

#[test]
fn attaching_lends_the_terminal_and_gives_it_back() {
    let machine = Machine::new("laptop");
    let (home, folder) = (machine.home().path(), machine.folder("notes"));
    let session = Written::new(&machine, &folder, "hello");
    machine.up();
    let id = machine.conversation(&session.id).id;
    let refusal = machine.pan_fails(1, &["conv", "attach", &id, "--shell"]);
    assert!(refusal.contains("needs a terminal"), "{refusal}");
    assert_eq!(machine.api(json!({ "type": "terminals" })), json!([]));

    // Unlike bash, this does not repair the terminal's settings after a command.
    let outer = "tty > tty; echo ready; while read -r flag; do \
                 sh -c 'echo $$ > pid; exec pan conv attach \"$@\"' - \"$0\" $flag; echo \"status $?\"; done";
    let terminal = machine.terminal(&home, &["sh", "-c", outer, &id]);
    terminal.wait_for("ready");
    let read = |name| fs::read_to_string(home.join(name)).unwrap().trim().to_owned();
    let mut device = File::options();
    let device =
        device.read(true).custom_flags(OFlags::NOCTTY.bits() as i32).open(read("tty")).unwrap();
    let is_raw = || !tcgetattr(&device).unwrap().local_modes.contains(LocalModes::ICANON);
    let attach = |flag: &str| {
        terminal.type_text(&format!("{flag}\r"));
        eventually("the terminal is lent", is_raw);
    };
    let given_back = |terminal: &Terminal, words: &str| {
        terminal.wait_for(words);
        // Until the command has ended, it would take the next line.
        eventually("it has ended", || {
            terminal.screen().rsplit(words).next().is_some_and(|rest| rest.contains("status"))
        });
        assert!(!is_raw());
    };

    attach("--shell");
    terminal.type_text("stty size; pan conv whoami; pwd; pan conv attach self --shell\r");
    for text in ["50 160", "hello", &folder.to_string_lossy(), "runs in that shell already"] {
        terminal.wait_for(text);
    }
    tcsetwinsize(&device, Winsize { ws_row: 40, ws_col: 120, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
    terminal.type_text("until [ \"$(stty size)\" = '40 120' ]; do sleep .1; done; printf '\\033[?1049hfull %s' screen\r");
    terminal.wait_for("full screen");
    terminal.press(Key::Ctrl(']'));
    given_back(&terminal, "Detached.");
    assert!(terminal.screen().contains("50 160") && !terminal.screen().contains("full screen"));

    attach("--shell");
    terminal.wait_for("full screen");
    signal(read("pid").parse().unwrap(), Signal::TERM);
    given_back(&terminal, "Detached.");

    attach("--shell");
    terminal.wait_for("full screen");
    for closed in [true, false] {
        let reply: Value = machine.pan_json(&["conv", "attach", &id, "--shell", "--close"]);
        assert_eq!(reply, json!({ "closed": closed }));
    }
    given_back(&terminal, "The shell has ended.");

    attach("--log");
    terminal.press(Key::Ctrl('c'));
    given_back(&terminal, "--log` goes back.");

    attach("--shell");
    machine.kill();
    given_back(&terminal, "The node stopped.");
    terminal.wait_for("status 1");
}
