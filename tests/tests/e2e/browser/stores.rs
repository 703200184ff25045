//! Adding a store, writing down the phrase, and recovering with it, on the Machines page.

use pan_tests::Machine;
use pan_tests::browser::{Browser, role, with};

use crate::support::Written;

#[test]
fn a_store_and_its_phrase_bring_a_new_machine_everything() {
    let (laptop, new, browser) = (Machine::new("laptop"), Machine::new("new"), Browser::start());
    Written::new(&laptop, laptop.folder("notes"), "worth keeping");
    let machines = |machine: &Machine| machine.up().url.replace("/#", "/machines#");
    let url = machines(&laptop);
    laptop.sync();
    let tab = browser.open(&url);
    tab.push("Add a store");
    tab.push("Next");
    tab.fill(&role("textbox", "Folder or bucket"), "~/missing/pan");
    tab.push("Add");
    tab.sees("text=There is no folder");
    tab.fill(&role("textbox", "Folder or bucket"), "~/Sync");
    tab.push("Add");
    tab.push("Show the words");
    tab.sees(&role("list", "Words"));
    let words: Vec<_> = (0..24).map(|at| tab.text(&format!(".phrase li >> nth={at}"))).collect();
    tab.press("Escape");
    tab.audit();
    tab.click(&role("checkbox", "I have written it down"));
    tab.push("Done");
    tab.sees(&with("li:has-text('Sync')", "In step"));
    laptop.down();

    let tab = browser.open(&machines(&new));
    new.sync();
    tab.reload();
    tab.push("Recover with a phrase");
    tab.fill(&role("textbox", "Store, keeper or machine"), laptop.folder("Sync").to_str().unwrap());
    tab.fill(&role("textbox", "Recovery phrase"), &format!("{}qq", words.join(" ")));
    tab.push("Recover");
    tab.sees("text=word 24");
    tab.fill(&role("textbox", "Recovery phrase"), &words.join("\n"));
    tab.push("Recover");
    tab.sees("text=worth keeping");
    tab.push("Actions for Sync");
    tab.click(&role("menuitem", "Stop using…"));
    tab.push("Stop using it");
    tab.gone(&role("button", "Actions for Sync"));
    tab.gone("[role=dialog]");
    tab.audit();
}
