//! A turn as it happens, on its own machine and on another.

use pan_tests::browser::{Browser, role, with};
use pan_tests::{Harness, Machine, write};

use super::{address_of, send};

#[test]
fn a_turn_streams_to_both_machines_and_each_message_is_there_once() {
    let (laptop, desktop) = (Machine::new("laptop"), Machine::new("desktop"));
    laptop.up();
    desktop.up();
    laptop.pair(&desktop);
    let folder = laptop.folder("shop");
    write(folder.join("recipe.txt"), "two cups of praline");
    let talk = laptop.begin(Harness::ClaudeCode, &folder, &[]);
    let browser = Browser::start();
    let tab = browser.open(&address_of(&laptop, &talk.id));
    tab.sees(&with(".empty", "What should Claude Code do?"));

    tab.tally("article.is-user", "THINK");
    send(&tab, "@recipe.txt THINK: about almonds");
    tab.sees(&with("article.is-reasoning", "about almonds"));
    talk.finish();
    tab.push("Enclosed by pan");
    tab.sees(&with(".bubble pre", "praline"));
    assert_eq!(tab.tallied(), [0, 1]);
    tab.click("button.usage:has(.context-ring)");
    tab.sees(&with(".usage-facts dd", "$"));
    tab.press("Escape");

    laptop.sync();
    let afar = browser.open(&address_of(&desktop, &talk.id));
    let both = [&tab, &afar];
    tab.reload();
    for tab in both {
        tab.sees(&with("article", "done thinking"));
        tab.tally("article.is-assistant", "holding");
    }
    talk.hold("nougat");
    both.iter().for_each(|tab| tab.sees(&with("article[aria-busy]", "holding nougat")));
    laptop.model().release("nougat");
    talk.finish();
    for tab in both {
        tab.sees(&with("article:not([aria-busy])", "released nougat"));
        assert_eq!(tab.tallied(), [0, 1]);
    }

    send(&tab, "RUN: until [ -e go ]; do sleep 0.1; done; echo toffee$((6*7))");
    both.iter().for_each(|tab| tab.sees(&with(".is-shelf .current", "Bash until")));
    tab.click(".is-shelf button");
    tab.click(".is-tool .fold button");
    write(folder.join("go"), "");
    tab.sees(&with(".is-tool pre", "toffee42"));
    both.iter().for_each(|tab| tab.gone(".is-shelf .current"));
    talk.finish();

    send(&tab, "!!echo fudge$((6*7)); exit 3");
    afar.sees(&with(&with("article.is-shell", "fudge42"), "exit 3"));
    afar.audit();
    afar.click(&role("radio", "Terminal"));
    afar.sees(&with(".panes [role=alert]", "laptop"));
    tab.audit();
}

#[test]
fn the_other_agents_drafts_give_way_to_their_items_too() {
    let laptop = Machine::new("laptop");
    laptop.up();
    let browser = Browser::start();
    let tab = browser.tab();
    for harness in [Harness::Codex, Harness::Pi, Harness::OpenCode] {
        let talk = laptop.begin(harness, laptop.folder("shop"), &["--mode", "full"]);
        tab.visit(&address_of(&laptop, &talk.id));
        tab.sees(".timeline .empty");
        tab.tally("article", "");
        talk.turn("THINK: about almonds");
        talk.turn("RUN: echo toffee");
        tab.sees(&with(".is-shelf", "1 step"));
        tab.sees("article p:text-is('done')");
        tab.gone("article[aria-busy]");
        let rows = tab.tallied();
        assert!(
            rows.is_sorted() && rows.ends_with(&[6]),
            "{harness} had these many rows: {rows:?}"
        );
        talk.pan("close", &[]);
    }
}
