//! Pull requests and issues: badges, the dialogs, a link in a transcript, and the setting.

use pan_tests::browser::{Browser, role, with};
use pan_tests::{Forge, Harness, Machine, eventually};
use serde_json::json;

use super::address_of;
use crate::support::Written;

#[test]
fn pull_requests_and_issues_are_linked_shown_and_followed_back() {
    let (forge, machine) = (Forge::github(), Machine::new("laptop"));
    forge.sign_in(&machine);
    let shop = forge.clone_to(&machine, "shop");
    let [cart, tax] =
        ["<b>Keep the cart</b>", "Round the tax"].map(|title| forge.open(title, title));
    forge.change(cart, |pull| (pull.needs_review, pull.checks_fail) = (true, true));
    ["Slow search", "Cart loses items"].into_iter().for_each(|title| _ = forge.open_issue(title));
    machine.up();
    let written = Written::new(&machine, &shop, "Mend the cart");
    written.add_turn(&format!("see {}/files", forge.url(tax)));
    let other = machine.conversation(&Written::new(&machine, &shop, "Review it").id).id;
    machine.pan(&["conv", "link-pr", &other, "1", "--source", "agent"]);

    let browser = Browser::start();
    let tab = browser.open(&address_of(&machine, &written.id));
    let choose = |item: &str| {
        tab.menu("header .crumb");
        tab.click(&with("[role=menuitem]", item));
    };
    choose("Link pull request…");
    tab.enter(&role("textbox", "Pull request"), "acme/other#1");
    tab.press("Enter");
    tab.sees(&with("[role=alert]", "none of this project's repositories"));
    tab.enter(&role("textbox", "Pull request"), "#1");
    tab.press("Enter");
    tab.sees(&format!("header a.pull[data-tone=review][href='{}'] .failing", forge.url(cart)));
    tab.sees("header .pull[title^='acme/shop#1'][title$='<b>Keep the cart</b>']");
    tab.sees(&with("a.row[aria-current=page] .pull", "#1"));

    let in_transcript = ".markdown a[href$='/files']";
    tab.menu(in_transcript);
    tab.click(&role("menuitem", "Link to conversation"));
    tab.sees(&with(&with("header .pull[data-tone=open]", "#2"), "+1"));
    tab.menu(in_transcript);
    tab.click(&role("menuitem", "Unlink from conversation"));
    tab.sees(&with("header .pull", "#1"));

    choose("Pull requests…");
    tab.sees(&with(&with(".pull-entry", "Round the tax"), "Unlinked"));
    tab.push("Relink #2");
    tab.sees(&with(&with(".pull-entry", "Round the tax"), "shown"));
    forge.change(tax, |pull| pull.state = "MERGED");
    tab.push("Refresh");
    tab.sees(".pull-entry .pull[data-tone=merged]");
    tab.audit();
    tab.push("Conversations of #1");
    tab.sees(&with(&with("[role=option]", "Mend the cart"), "Linked by hand"));
    tab.click(&with(&with("[role=option]", "Review it"), "Linked by an agent"));
    tab.sees(&with("h1", "Review it"));

    choose("Link an issue…");
    tab.enter(&role("combobox", "Issue"), "loses");
    tab.sees(&with("[role=option]", "Cart loses items"));
    tab.audit();
    tab.press("ArrowDown");
    tab.press("Enter");
    tab.sees(&with("output", "Cart loses items"));
    tab.press("Enter");
    tab.sees(&with("header a[href$='issues/102']", "#102"));
    choose("Conversations of this issue…");
    tab.sees(&with("[role=option]", "Review it"));
    assert_eq!(tab.count("[role=option]"), 1);
    tab.press("Enter");

    // However it is spelled, an issue is listed once, with its conversations' pull requests.
    let mending = machine.conversation(&written.id).id;
    let filing = json!({ "what": "issue", "to": "acme/shop#102" });
    tab.click(&role("link", "Issues"));
    tab.sees(&with(".issue h3", "Cart loses items"));
    let with_issue = machine.api(json!({ "type": "list", "filter": { "has_issue": true } }));
    assert_eq!(with_issue["total"], 1);
    machine.api(json!({ "type": "file", "id": mending, "filing": filing }));
    tab.sees(&with(".issue h3 a.pull[data-tone=merged]", "#2"));
    assert_eq!([".issue", ".issue .row", ".issue h3 .pull"].map(|it| tab.count(it)), [1, 2, 2]);
    tab.audit();
    tab.click(&with(".issue .row", "Review it"));
    tab.sees(&with("h1", "Review it"));

    tab.press("Control+k");
    tab.write("with options");
    tab.press("Enter");
    tab.enter(&role("combobox", "Linked issue"), "#101");
    tab.click(&with("[role=option]", "Slow search"));
    tab.holds(&role("combobox", "Linked issue"), "https://github.localhost/acme/shop/issues/101");
    tab.push("Cancel");

    forge.set_down(true);
    choose("Pull requests…");
    tab.push("Refresh");
    tab.sees(&with("[role=alert]", "Out of order"));
    tab.push("Done");
    tab.sees(&with("header .pull[data-tone=unknown]", "state unknown"));
    choose("Unlink #1");
    tab.gone("header .pull");

    tab.click(&with("a", "Inbox"));
    tab.sees(&with(&with(".inbox-row", "Mend the cart"), "+1"));
    tab.audit();
    machine.begin(Harness::ClaudeCode, &shop, &["--worktree"]).pan("link-pr", &["2"]);
    tab.click(&role("link", "Projects"));
    tab.sees(&with(".checkout a.pull", "#2"));
    tab.press("Control+,");
    tab.click(&role("switch", "Archive on merge"));
    eventually("the setting is on", || {
        machine.api(json!({ "type": "preferences" }))["auto_archive_on_merge"] == true
    });
}
