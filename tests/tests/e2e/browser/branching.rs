//! Forking, rewinding, cloning and moving in the tree, in the dashboard.

use pan_tests::browser::{Browser, role, with};
use pan_tests::{Harness, Machine};

use super::{MESSAGE, address_of, send};

#[test]
fn a_conversation_is_forked_cloned_and_moved_in_its_tree() {
    let (laptop, browser) = (Machine::new("laptop"), Browser::start());
    laptop.up();
    let talk = laptop.begin(Harness::ClaudeCode, laptop.folder("notes"), &[]);
    for prompt in ["apples", "pears", "plums"] {
        talk.turn(prompt);
    }
    talk.pan("rename", &["Fruit"]);
    talk.pan("bookmark", &[talk.item("assistant", "plums")["id"].as_str().unwrap()]);
    let tab = browser.open(&address_of(&laptop, &talk.id));
    let act = |row: &str, action| {
        tab.hover(row);
        tab.click(&format!("{row} >> {}", role("button", action)));
    };
    let to_parent = |draft| {
        tab.sees("a.parent");
        tab.holds(MESSAGE, draft);
        tab.click("a.parent");
        tab.gone("a.parent");
        tab.sees(&with(".is-assistant", "echo: plums"));
    };

    act(&with(".is-user", "pears"), "Fork from here");
    tab.gone(&with(".is-assistant", "echo: pears"));
    to_parent("pears");
    tab.sees(&format!("{} >> {}", with(".landmark", "Forked to"), role("link", "Fork: Fruit")));

    act(&with(".is-assistant", "echo: plums"), "Rewind to before this turn");
    tab.audit();
    tab.push("Rewind");
    to_parent("plums");
    send(&tab, "/clone");
    to_parent("");
    tab.sees(&with(".landmark", "Copied to"));
    send(&tab, "/fork");
    tab.click(&with("[role=option]", "apples"));
    to_parent("apples");

    send(&tab, "/tree");
    tab.click(&with(".point", "echo: apples"));
    tab.press("ArrowDown");
    tab.press("Enter");
    tab.holds(MESSAGE, "pears");
    tab.gone(&with(".is-assistant", "echo: plums"));
    send(&tab, "figs");
    tab.sees(&with(".is-assistant", "echo: figs"));
    talk.finish();
    assert_eq!(laptop.model().request_for("figs").replies(), ["echo: apples"]);
    tab.push("Branches");
    tab.sees(&with(".point[data-active=false]", "echo: plums"));
    tab.audit();
    tab.press("Escape");

    // A bookmark leads to the branch that was left.
    tab.click("[title=Bookmarks]");
    tab.sees(".bookmark time");
    tab.click(&with(".bookmark .row", "plums"));
    tab.sees(&with(".is-assistant", "echo: pears"));
    tab.audit();
    tab.push("Return to it");
    tab.sees(MESSAGE);
    tab.sees(&with(".is-assistant", "echo: plums"));
    assert_eq!(crate::branching::prompts(&talk, false), ["figs"]);
    tab.audit();
    tab.resize(390, 800);
    tab.audit();
}
