//! The native CLI, the runtime log and the drawer of shells.

use pan_tests::browser::{Browser, Tab, role, with};
use pan_tests::{Harness, Machine, eventually};
use serde_json::json;

use super::{MESSAGE, address_of};

#[test]
fn the_native_cli_opens_only_when_asked_and_shares_the_conversation() {
    let laptop = Machine::new("laptop");
    let folder = laptop.folder("shop");
    laptop.agent(Harness::Pi).trust(&folder);
    laptop.up();
    let talk = laptop.begin(Harness::Pi, &folder, &[]);
    talk.turn("almond");
    let has_cli = || {
        let all = laptop.api(json!({"type": "terminals"}));
        all.as_array().unwrap().iter().any(|terminal| terminal["kind"] == "agent")
    };

    let browser = Browser::start();
    let tab = browser.open(&address_of(&laptop, &talk.id));
    tab.sees(&with("article", "echo: almond"));
    assert!(!has_cli());
    tab.click(&role("radio", "Terminal"));
    shows(&tab, "echo: almond");
    tab.write("butter");
    shows(&tab, "butter");
    tab.press("Enter");
    shows(&tab, "echo: butter");
    tab.audit();

    tab.press("Control+.");
    tab.sees(&with("article", "echo: butter"));
    assert!(has_cli());
    tab.press("Control+.");
    shows(&tab, "echo: butter");
    tab.push("Close native CLI");
    tab.sees(&role("button", "Open native CLI"));
    tab.click(&role("link", "Inbox"));
    tab.click(&format!("nav a[href='/conversations/{}']", talk.id));
    tab.sees(&role("button", "Open native CLI"));
    assert!(!has_cli());

    tab.click(&role("radio", "Runtime log"));
    shows(&tab, "Starting");
    tab.audit();
}

#[test]
fn the_drawer_keeps_its_shells_through_a_reload_and_a_lost_connection() {
    let laptop = Machine::new("laptop");
    let url = laptop.up().url;
    let folder = laptop.folder("shop");
    let talk = laptop.begin(Harness::Pi, &folder, &[]);
    let browser = Browser::start();
    let tab = browser.tab();
    tab.tunnel(&url);
    tab.fill(MESSAGE, r"printf '\033[38;2;255;200;0mgold%s\033[0m\n' $((6*7))");
    tab.press("Control+Enter");
    tab.sees(&with(".xterm-rows span[style*='255, 200, 0']", "gold42"));
    tab.reload();
    shows(&tab, "gold42");

    tab.menu(&format!("nav a[href='/conversations/{}']", talk.id));
    tab.click(&with("[role=menuitem]", "Open a shell"));
    tab.sees(&with(".shells [aria-current=true]", "shop"));
    tab.sees(".emulator textarea:focus");
    tab.write(
        "while sleep 0.1; do stty size > size; [ -e go ] && break; done; echo late$((6*7))\n",
    );
    let columns = || {
        let size = std::fs::read_to_string(folder.join("size")).ok()?;
        size.split_whitespace().nth(1)?.parse::<u32>().ok()
    };
    eventually("the shell is as wide as the drawer", || columns().is_some_and(|count| count > 100));
    tab.resize(400, 800);
    eventually("the shell has narrowed", || columns().is_some_and(|count| count < 60));
    tab.audit();

    tab.connect(false);
    tab.sees(&with(".screen", "Reconnecting"));
    pan_tests::write(folder.join("go"), "");
    tab.connect(true);
    shows(&tab, "late42");
    tab.press("Control+`");
    tab.push("2 shells");
    tab.push("End the shell in shop");
    shows(&tab, "gold42");
    tab.click(".emulator");
    tab.write("exit\n");
    tab.gone(".shells");
}

#[track_caller]
pub fn shows(tab: &Tab<'_>, text: &str) {
    tab.sees(&with(".xterm-rows", text));
}
