//! The Continue dialog, and a successor's progress, document and held kickoff.

use pan_tests::browser::{Browser, role, with};
use pan_tests::{Harness, Machine};

use super::{MESSAGE, address_of, send};
use crate::handoff::document;

#[test]
fn a_conversation_is_handed_off_summarised_and_copied() {
    let machine = Machine::new("laptop");
    let model = machine.model();
    machine.up();
    let source = machine.begin(Harness::Pi, machine.folder("garden"), &["plant zucchini"]);
    source.finish();
    let (browser, address) = (Browser::start(), address_of(&machine, &source.id));
    let tab = browser.open(&address);

    send(&tab, "/handoff mind the slugs");
    tab.sees("[role=radio][aria-label='Agent handoff'][aria-checked=true]");
    tab.holds(&role("textbox", "Focus"), "mind the slugs");
    tab.click(&with("summary", "Advanced"));
    tab.choose(&role("combobox", "Author"), "This conversation's agent");
    tab.click(&role("switch", "Hold"));
    tab.push("Help");
    tab.sees(&with(".continue-help", "no request to the new agent"));
    tab.audit();
    tab.fill(&role("combobox", "Folder"), "/missing");
    tab.push("Continue");
    tab.sees(&with("[role=alert]", "There is no folder"));
    tab.fill(&role("combobox", "Folder"), "");
    source.hold("busy");
    model.answer("Write a handoff document", &document("<b>marrows</b>"));
    tab.push("Continue");
    tab.sees(&with("h1", "Handoff: mind the slugs"));
    tab.sees(&with(".empty", "Waiting for the source to end its turn"));
    model.release("busy");
    tab.sees(&with(".seed-text", "<b>marrows</b>"));
    tab.audit();
    assert!(model.requests_with("<handed-over>").is_empty());
    tab.push("Start");
    tab.gone(".kickoff");
    assert!(model.request_for("Take over").contains("marrows"));

    let reopen = || {
        tab.visit(address.split('#').next().unwrap());
        tab.sees(&with("h1", "plant zucchini"));
        tab.menu("header .crumb");
        tab.click(&with("[role=menuitem]", "Continue in a new conversation"));
    };
    reopen();
    tab.click(&role("switch", "Fast summary"));
    tab.click(&with("summary", "Advanced"));
    tab.click(&role("switch", "Hold"));
    tab.push("Continue");
    tab.sees(&with(&with(".seed", "Fast summary"), "plant zucchini"));
    tab.sees(".kickoff");
    assert!(model.authored().is_empty());

    reopen();
    tab.click(&role("radio", "Exact copy"));
    tab.push("Continue");
    tab.sees(&with("h1", "Copy: plant zucchini"));
    tab.holds(MESSAGE, "");
    tab.audit();
}
