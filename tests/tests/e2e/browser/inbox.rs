//! The Inbox, and what follows a conversation's state on every page.

use pan_tests::browser::{Browser, Tab, role, with};
use pan_tests::{Harness, Machine, Supervised, eventually, write};

#[test]
fn the_inbox_puts_what_needs_the_user_first_and_is_cleared_by_key() {
    let laptop = Machine::asking("laptop");
    let url = laptop.up().url;
    let browser = Browser::start();
    let tab = browser.open(&url.replace("/#", "/inbox#"));
    tab.sees(&role("heading", "Nothing is under way"));
    tab.click("nav a[href='/']");
    tab.gone(&role("heading", "Nothing is under way"));
    tab.press("Control+Shift+J");
    tab.sees(&role("heading", "Nothing is under way"));
    tab.listen();

    let (sweets, roses) = (named(&laptop, "shop", "Sweets"), named(&laptop, "garden", "Roses"));
    sweets.hold("sugar");
    tab.sees(&row("Sweets", "Working"));
    roses.card("RUN: touch thorn");
    tab.sees(&row("Roses", "Needs approval"));
    laptop.model().release("sugar");
    tab.sees(&row("Sweets", "Finished"));
    tab.sees(&format!("{} .context-ring", row("Sweets", "tokens")));
    assert!(tab.top(&with("main h2", "garden")) < tab.top(&with("main h2", "shop")));
    counts(&tab, "(2) Inbox · pan");
    let told = ["Roses: Needs approval · garden · laptop", "Sweets: Finished · shop · laptop"];
    assert_eq!(tab.notices(), told);
    tab.audit();

    // A sweep visits both. Behind another window, that is not yet looking.
    tab.attend(false);
    for title in ["Roses", "Sweets", "Roses", "Sweets"] {
        tab.press("Control+Shift+J");
        tab.sees(&role("heading", title));
    }
    tab.sees(&with("article", "holding sugar"));
    assert_eq!(sweets.row()["state"], "unseen");
    tab.attend(true);
    sweets.wait_until("state", "idle");
    counts(&tab, "(1) Sweets · pan");

    back_to_inbox(&tab);
    tab.sees(&selected("Sweets"));
    tab.press("k");
    tab.sees(&selected("Roses"));
    tab.press("j");
    tab.press("Enter");
    tab.sees(&role("heading", "Sweets"));
    back_to_inbox(&tab);

    // A snoozed conversation comes back when it asks, and says so until it is opened.
    tab.sees(&selected("Sweets"));
    tab.press("Alt+z");
    tab.click(&with("[role=option]", "Tomorrow"));
    tab.sees(&role("button", "Snoozed 1"));
    sweets.card("ASK: Which? | Nougat | Fudge");
    tab.sees(&with(&row("Sweets", "Needs input"), "Woke"));
    tab.click(&row("Sweets", "Woke"));
    sweets.wait_until("woke", false);
    tab.push("Actions");
    tab.click(&role("menuitem", "Close the agent"));
    sweets.wait_until("holder", None::<&str>);
    back_to_inbox(&tab);

    // The agent's program waits at a gate, so that the row stays at its start.
    let gate = laptop.home().temp().join("gate");
    let script = format!("until [ -e {gate:?} ]; do sleep 0.1; done; exec $real \"$@\"");
    laptop.agent(Harness::ClaudeCode).replace_with(&script);
    tab.menu(&with(".inbox-row", "Sweets"));
    tab.click(&role("menuitem", "Restart the agent"));
    sweets.wait_until("holder", "pan");
    sweets.send("And fudge");
    tab.sees(&row("Sweets", "Starting agent…"));
    write(gate, "");
    tab.sees(&row("Sweets", "Finished"));

    // A settled row stays in its fold, and still counts while its agent waits.
    tab.hover(&row("Roses", "Needs approval"));
    tab.click(&format!("{} >> {}", with(".inbox-row", "Roses"), role("button", "Settle")));
    tab.gone(&with(".inbox-row", "Roses"));
    tab.press("Control+Shift+J");
    tab.sees(&role("heading", "Roses"));
    back_to_inbox(&tab);
    tab.push("Settled 1");
    tab.menu(&row("Roses", "Needs approval"));
    tab.click(&role("menuitem", "Move back to the Inbox"));
    tab.gone(&with("main button", "Settled"));

    roses.pan("deny", &[]);
    roses.wait();
    roses.send("FAIL: 401");
    tab.sees(&row("Roses", "Not signed in"));

    // As a panel it stays beside the other pages, and has the keys while it has the focus.
    tab.click("nav a[href='/']");
    tab.sees(".composer textarea:focus");
    tab.press("Alt+i");
    tab.sees(".inbox-panel a[aria-current=true]:focus");
    tab.click(&row("Roses", "Not signed in"));
    tab.sees("[aria-label=Timeline]:focus");
    eventually("Esc returns to the panel", || {
        tab.press("Escape");
        tab.count(&selected("Roses")) == 1
    });
    tab.press("j");
    tab.sees(&selected("Sweets"));
    tab.sees(&role("heading", "Roses"));
    tab.press("Enter");
    tab.sees(&role("heading", "Sweets"));
    tab.reload();
    tab.sees(&format!(".inbox-panel {}", row("Roses", "Not signed in")));
    tab.audit();
    tab.push("Open as a page");
    tab.gone(".inbox-panel");
    tab.sees(&row("Roses", "Not signed in"));
    tab.resize(390, 800);
    tab.audit();
}

#[test]
fn d6_the_inbox_misses_nothing_when_the_connection_drops_or_the_node_restarts() {
    let laptop = Machine::new("laptop");
    let url = laptop.up().url;
    let (sweets, roses) = (named(&laptop, "shop", "Sweets"), named(&laptop, "garden", "Roses"));
    let reconnecting = with("output", "Reconnecting to laptop");
    roses.turn("Prune them");
    sweets.hold("sugar");
    sweets.wait_until("state", "running");
    let listed = |scope: &str| {
        let rows: Vec<serde_json::Value> = laptop.pan_json(&["conv", "list", scope]);
        rows.len()
    };
    assert_eq!([listed("--live"), listed("--running")], [2, 1]);

    let browser = Browser::start();
    let tab = browser.tab();
    tab.tunnel(&url.replace("/#", "/inbox#"));
    tab.sees(&row("Sweets", "Working"));
    tab.sees(&row("Roses", "Finished"));
    tab.connect(false);
    tab.sees(&reconnecting);
    tab.audit();
    laptop.model().release("sugar");
    sweets.finish();
    roses.pan("close", &[]);
    laptop.pan(&["vault", "forget", &roses.id]);
    tab.connect(true);
    tab.sees(&row("Sweets", "Finished"));
    tab.gone(&with("a", "Roses"));
    tab.gone(&reconnecting);

    sweets.hold("honey");
    tab.sees(&row("Sweets", "Working"));
    laptop.kill();
    tab.sees(&reconnecting);
    let port = url.split([':', '/']).nth(4).unwrap();
    laptop.pan(&["up", "--no-open", "--port", port]);
    tab.sees(&row("Sweets", "Interrupted"));
    tab.gone(&reconnecting);
}

fn named<'a>(machine: &'a Machine, folder: &str, title: &str) -> Supervised<'a> {
    let conversation = machine.begin(Harness::ClaudeCode, machine.folder(folder), &[]);
    conversation.pan("rename", &[title]);
    conversation
}

fn row(title: &str, state: &str) -> String {
    with(&with(".inbox-row > a", title), state)
}

fn selected(title: &str) -> String {
    with(".inbox-row > a[aria-current=true]:focus", title)
}

#[track_caller]
fn counts(tab: &Tab<'_>, title: &str) {
    eventually("the browser's tab has the count", || tab.title() == title);
}

/// On a loaded machine a tap can last long enough to be a hold, so it is repeated.
#[track_caller]
fn back_to_inbox(tab: &Tab<'_>) {
    eventually("Esc returns to the Inbox", || {
        tab.press("Escape");
        tab.address().ends_with("/inbox")
    });
}
