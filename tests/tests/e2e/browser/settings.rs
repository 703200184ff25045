//! Settings, and that they reach the other machines.

use pan_tests::browser::{Browser, role, with};
use pan_tests::{Harness, eventually};
use serde_json::{Value, json};

use super::conversation;
use crate::support::mesh;

#[test]
fn settings_take_effect_and_reach_another_machine() {
    let [laptop, desktop] = mesh(["laptop", "desktop"]);
    conversation(&laptop, 1, "shop", []);
    laptop.agent(Harness::Codex).uninstall();
    laptop.sync();
    let save = |section: &str| format!("{} >> button:text-is('Save')", role("region", section));

    let browser = Browser::start();
    let tab = browser.open(&laptop.status().url.replace("/#", "/settings#"));
    tab.click(&role("radio", "Dark"));
    tab.sees("html[data-theme=dark]");
    tab.click(&role("radio", "Steers"));
    tab.audit();

    // Keys that another command has are taken from it, and those that edit are refused.
    tab.click(&role("link", "Shortcuts"));
    tab.push("Go to Machines: None");
    tab.press("Control+c");
    tab.sees(&with("output", "needs those keys"));
    tab.press("i");
    tab.sees(&role("button", "Go to the Inbox: None"));
    tab.sees(&role("button", "Go to Machines: I"));
    tab.audit();
    tab.press("i");
    tab.sees(&role("heading", "Your machines"));
    tab.press("Control+,");

    // An edit that is not saved yet outlasts a reload.
    tab.click(&role("link", "Rules"));
    tab.enter(&role("textbox", "Rules for every project"), "Be brief");
    tab.reload();
    tab.click(&save("Rules for every project"));
    tab.enter(&role("textbox", "Rules for this project"), "No nuts");
    tab.click(&save("Rules for one project"));
    tab.gone(&with("output", "Not saved yet"));
    tab.audit();

    tab.click(&role("link", "Notes and tasks"));
    for (kind, section, name) in [("note", "Notes", "recipe"), ("task", "Tasks", "taste")] {
        tab.push(&format!("New {kind}"));
        tab.enter(&role("textbox", &format!("Text of the new {kind}")), "Almonds");
        tab.click(&save(section));
        tab.sees(&with("[role=alert]", "a name"));
        tab.enter(&role("textbox", &format!("Name of the new {kind}")), name);
        tab.click(&save(section));
        tab.sees(&with("button", name));
    }
    tab.click(&with("button", "recipe"));
    tab.audit();
    tab.push("Delete");
    tab.gone(&with("main button", "recipe"));
    tab.push("Undo");
    tab.sees(&with("main button", "recipe"));

    let shop = laptop.api(json!({ "type": "projects" }))[0]["key"].take();
    let expected = json!({
        "rules": "Be brief",
        "project_rules": { shop.as_str().unwrap(): "No nuts" },
        "notes": { "recipe": "Almonds" },
        "tasks": { "taste": "Almonds" },
        "shortcuts": { "go.inbox": "", "go.machines": "I" },
        "enter_steers": true,
        "auto_archive_on_merge": false,
    });
    eventually("the desktop has them", || {
        desktop.api(json!({ "type": "preferences" })) == expected
    });

    let hooked = || laptop.agent(Harness::ClaudeCode).settings().concat().contains("SessionStart");
    tab.click(&role("link", "Agents"));
    tab.sees(&with(&with("main li", "Codex"), "Not installed"));
    tab.sees(&with(&with("main li", "Claude Code"), "Installed"));
    let push = |section, name| {
        tab.click(&format!("{} >> {}", role("region", section), role("button", name)))
    };
    push("Hooks", "Install");
    eventually("the hooks are installed", hooked);
    push("Hooks", "Uninstall");
    eventually("the hooks are gone", || !hooked());
    push("Skill", "Install");
    tab.sees(&with("output", "skills/pan/SKILL.md"));

    laptop.model().author(|_| "A shop is **opened**. <b>Soon</b>".into());
    tab.choose(&role("combobox", "Author"), "Claude Code");
    tab.sees(&role("combobox", "Model"));
    tab.click(&role("switch", "Written summaries"));
    eventually("the summary is on the desktop", || {
        let preview = desktop.pan_json::<Value>(&["conv", "list"])[0]["preview"].take();
        preview.as_str().is_some_and(|it| it.starts_with("A shop"))
    });
    tab.resize(390, 800);
    tab.audit();

    tab.visit(&laptop.status().url);
    tab.click(&with("main .preview", "A shop is opened. <b>Soon</b>"));
    tab.push("Summary");
    tab.sees(&with(".summary", "Written by Claude Code"));
    tab.sees(&role("heading", "Files changed"));
    laptop.model().author(|_| "It has closed again.".into());
    tab.push("Write again");
    tab.sees(&with(".summary", "It has closed again."));
    tab.audit();
}
