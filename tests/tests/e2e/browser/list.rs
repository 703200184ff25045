//! The lists, and finding a conversation.

use pan_tests::{Generator, Harness, Machine, eventually};

use super::driver::{Browser, role, with};

#[test]
fn a_long_list_is_fetched_as_it_is_scrolled_and_walked_by_key() {
    let laptop = Machine::new("laptop");
    let (mut generator, shop) = (Generator::new(1), laptop.folder("shop"));
    for _ in 0..450 {
        generator.conversation(&laptop, Harness::Codex, &shop, 1);
    }
    let url = laptop.up().url;
    laptop.sync();
    let rows = laptop.list();
    let link = |area: &str, index: usize| format!("{area} a[href$='{}']", rows[index].id);

    let browser = Browser::start();
    let tab = browser.open(&url);
    tab.sees(&link("main", 0));
    tab.audit();
    eventually("the oldest conversation is drawn", || {
        tab.wheel(".recent", 20_000);
        tab.count(&link("main", 449)) == 1
    });
    assert!(tab.count("main a") < 60, "only the rows in view are drawn");

    tab.sees(&link("nav", 4));
    assert_eq!(tab.count(&link("nav", 5)), 0);
    tab.push("Show 50 more");
    tab.sees(&link("nav", 5));
    for (key, index) in [("j", 0), ("j", 1), ("k", 0)] {
        tab.press(key);
        tab.sees(&format!("{}[aria-current=page]", link("nav", index)));
    }

    tab.push("Theme: system");
    tab.push("Theme: light");
    tab.reload();
    tab.sees("html[data-theme=dark] article");
    tab.audit();

    tab.resize(390, 800);
    tab.click(&role("link", "All conversations"));
    tab.click(&with("nav a", "Machines"));
    tab.sees(&role("switch", "Share shop"));
}
