//! Approvals, questions and plans, answered in the dashboard.

use pan_tests::browser::{Browser, Tab, role, with};
use pan_tests::{Harness, Machine};

use super::{MESSAGE, address_of, send};

/// A card whose keys work.
const ARMED: &str = ".ask[data-armed=true]";

#[test]
fn a5_an_approval_outlasts_a_reload_and_takes_only_a_deliberate_answer() {
    let (laptop, desktop) = (Machine::asking("laptop"), Machine::new("desktop"));
    laptop.up();
    desktop.up();
    laptop.pair(&desktop);
    let folder = laptop.folder("shop");
    let conversation = laptop.begin(Harness::ClaudeCode, &folder, &[]);
    let browser = Browser::start();
    let tab = browser.open(&address_of(&laptop, &conversation.id));
    let ask = |command: &str| {
        conversation.finish();
        tab.gone(".ask");
        send(&tab, &format!("RUN: {command}"));
        tab.sees(&with(ARMED, command));
    };
    let made = |file: &str| {
        tab.gone(".ask");
        conversation.finish();
        folder.join(file).exists()
    };

    // Neither a key that comes with the card, nor one typed in the composer, answers it.
    tab.ambush(".ask", "s");
    ask("touch almond");
    tab.enter(MESSAGE, "sd");
    tab.fill(MESSAGE, "");
    tab.press("Enter");
    tab.reload();
    tab.sees(&with(ARMED, "touch almond"));
    tab.audit();

    let afar = browser.open(&address_of(&desktop, &conversation.id));
    afar.sees(&with(&with(".ask", "touch almond"), "Answer it on laptop"));
    assert_eq!(afar.count(".ask button"), 0);
    afar.audit();
    let second = browser.open(&address_of(&laptop, &conversation.id));
    second.sees(ARMED);
    second.press("Enter");
    assert!(made("almond"));
    afar.gone(".ask");

    ask("touch butter");
    press(&tab, "d");
    assert!(!made("butter"));

    ask("rm -rf almond");
    press(&tab, "Enter");
    tab.audit();
    tab.press("s");
    assert_eq!(conversation.row()["state"], "blocked");
    tab.push("Allow");
    assert!(!made("almond"));

    ask("touch cocoa");
    send(&tab, "and then dates");
    tab.sees(&with(".queue", "dates"));
    tab.hold("Escape", ".ask");
    tab.holds(MESSAGE, "and then dates");
    assert!(!made("cocoa"));

    ask("touch eggs");
    press(&tab, "s");
    assert!(made("eggs"));
    conversation.turn("Again, RUN: touch eggs");
}

#[test]
fn questions_are_answered_in_steps_and_a_plan_is_refined_and_implemented() {
    let (laptop, browser) = (Machine::asking("laptop"), Browser::start());
    laptop.up();
    let model = laptop.model();
    let conversation = laptop.begin(Harness::Pi, laptop.folder("shop"), &[]);
    let tab = browser.open(&address_of(&laptop, &conversation.id));

    send(&tab, "ASK: Which nut? | Almond | Pecan; Which box? | Tin | Card");
    tab.sees(&with(ARMED, "1 of 2"));
    press(&tab, "1");
    tab.push("Back");
    tab.sees(&with("[aria-pressed=true]", "Almond"));
    tab.audit();
    tab.press("2");
    tab.sees(&with(ARMED, "Which box?"));
    tab.enter(&role("textbox", "Or answer in your own words"), "1 wicker basket");
    tab.press("Enter");
    let result = conversation.item("result", "1 wicker basket");
    assert!(result["text"].as_str().unwrap().contains("Pecan"), "{result}");
    conversation.finish();
    tab.sees(".composer textarea:focus");
    tab.sees(&with("[data-shelved=true] .fold:has(.pin)", "Which nut?"));

    send(&tab, "ASK: What shall the label say?");
    tab.sees(&role("button", "Answer"));
    send(&tab, "Best before spring");
    conversation.item("result", "Best before spring");

    let planning = laptop.begin(Harness::ClaudeCode, laptop.folder("shop"), &["--mode", "plan"]);
    tab.visit(&address_of(&laptop, &planning.id));
    send(&tab, "PLAN: Roast the **nuts**");
    tab.sees(&format!("{ARMED} strong:text-is('nuts')"));
    tab.audit();
    press(&tab, "r");
    tab.enter(&role("textbox", "What should change?"), "Toast them instead");
    tab.press("Enter");
    tab.gone(".ask");
    planning.finish();
    assert!(model.last_request().contains("Toast them instead"));
    send(&tab, "PLAN: Toast the nuts");
    tab.push("Implement");
    tab.sees("button[aria-label^='Mode: Accept edits']");
}

/// Goes from the composer to the card, and presses a key there.
fn press(tab: &Tab<'_>, key: &str) {
    tab.click(MESSAGE);
    tab.press("Shift+Tab");
    tab.press(key);
}
