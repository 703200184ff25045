//! Beginning a conversation: from Home, from its own page, and by the + with or without options.

use pan_tests::browser::{Browser, role, with};
use pan_tests::{Machine, eventually, write};
use serde_json::json;

use super::{MESSAGE, send};

#[test]
fn home_asks_an_agent_or_runs_a_command_and_creates_nothing_before() {
    let (laptop, browser) = (Machine::new("laptop"), Browser::start());
    let (projects, shop) = (laptop.folder("Projects"), laptop.folder("code/shop"));
    laptop.home().uninstall("opencode");
    let home = laptop.up().url;
    let tab = browser.open(&home);
    tab.sees(&role("heading", "Welcome to pan"));
    tab.sees(&with(&with("main li", "OpenCode"), "Not installed"));
    tab.sees(".composer textarea:focus");
    tab.sees(&role("button", "Mode: Ask · default"));
    tab.audit();

    tab.enter(MESSAGE, "touch ran");
    tab.press("Control+Enter");
    tab.sees(&with(".xterm-rows", "touch ran"));
    eventually("the command has run", || projects.join("ran").exists());
    tab.fill(MESSAGE, "Plan a picnic");
    tab.reload();
    tab.holds(MESSAGE, "Plan a picnic");
    assert!(laptop.list().is_empty());
    tab.push("Talk it through first");
    assert!(laptop.model().request_for("Plan a picnic").contains("until I tell you to go ahead"));
    tab.sees(&with("article", "echo: Plan a picnic"));
    tab.sees(&with("main", "Move to project"));
    assert_eq!(laptop.list()[0].cwd, projects);

    // A folder that is not there loses nothing.
    tab.visit(&home.replace("/#", "/conversations/new#"));
    let go_to = |folder: &str, option: &str| {
        tab.click("button[aria-label^='Folder:']");
        tab.enter(&role("combobox", "Project or folder"), folder);
        tab.click(&with("[role=option]", option));
    };
    go_to("~/nowhere", "nowhere");
    send(&tab, "Add marzipan");
    tab.sees(&with(".toast", "nowhere"));
    tab.holds(MESSAGE, "Add marzipan");
    go_to("~/code/sh", "shop");
    tab.push("Agent: Claude Code");
    tab.click(&with("[role=menuitemradio]", "Codex"));
    tab.sees(&role("button", "Agent: Codex"));
    tab.audit();
    tab.click(MESSAGE);
    tab.press("Enter");
    tab.sees(&with("article", "echo: Add marzipan"));
    let row = laptop.list().into_iter().find(|row| row.harness == "codex").unwrap();
    assert!(row.cwd == shop && tab.address().contains(&row.id));
    tab.sees(&role("button", "Mode: Ask · default"));

    tab.visit(&home);
    tab.sees(&with("main .recent a", "Add marzipan"));
    tab.sees(&role("button", "Folder: shop"));
    tab.sees(&role("button", "Agent: Codex"));
}

#[test]
fn the_options_reach_the_agent_and_the_project_remembers_them() {
    let (laptop, browser) = (Machine::new("laptop"), Browser::start());
    let shop = laptop.folder("shop");
    write(shop.join("CLAUDE.md"), "The shop sells marzipan.");
    let skill = "---\nname: wrapping\ndescription: Ties ribbons on boxes\n---\nUse silk.\n";
    write(shop.join(".claude/skills/wrapping/SKILL.md"), skill);
    let tab = browser.open(&laptop.up().url);

    tab.push("More ways to begin");
    tab.click(&with("[role=menuitem]", "with options"));
    tab.fill(&role("combobox", "Folder"), "~/shop");
    tab.click(&with("summary", "Skills"));
    tab.click(&format!("{} >> {}", role("radiogroup", "wrapping"), role("radio", "Off")));
    tab.choose(&role("combobox", "Effort"), "Low");
    tab.choose(&role("combobox", "Mode"), "Accept edits");
    tab.click(&role("switch", "No context"));
    tab.click(&role("switch", "Skip CLAUDE.md"));
    tab.fill(&role("combobox", "Linked issue"), "SHOP-12");
    tab.fill(&role("textbox", "First message"), "Open the shop");
    tab.audit();
    tab.push("Start");

    let request = laptop.model().request_for("Open the shop");
    assert_eq!(request.effort(), Some("low"));
    for left_out in ["sells marzipan", "Ties ribbons", "pan search"] {
        assert!(!request.contains(left_out), "the agent was told {left_out:?}");
    }
    tab.sees(&with("main header", "SHOP-12"));
    tab.sees(&role("button", "Effort: Low · set"));
    let first = laptop.supervised(&laptop.list()[0].id);
    assert_eq!(first.live()["setup"]["model"]["source"], json!("default"));
    assert_eq!(first.live()["setup"]["mode"]["source"], json!("set"));

    tab.push("New conversation");
    tab.sees(&role("button", "Effort: Low · project"));
    tab.sees(&role("button", "Mode: Accept edits · project"));
    tab.sees(".composer textarea:focus");
    assert!(laptop.list().iter().map(|row| &row.cwd).eq([&shop, &shop]));

    // The + takes what the chips beside it say, and the project remembers that too.
    tab.sees(&role("button", "Effort for new conversations: Low · project"));
    tab.click("nav [data-name=Model]");
    tab.click(&role("menuitem", "Pi"));
    tab.click(&format!("[role=menu][data-nested] {}", with("[role=menuitemradio]", "beta")));
    tab.sees(&role("button", "Model for new conversations: beta · set"));
    tab.click("nav [data-name=Effort]");
    tab.click(&role("menuitemradio", "High"));
    tab.push("New conversation");
    tab.sees(&role("button", "Agent: Pi"));
    tab.sees(&role("button", "Model: beta · set"));
    tab.sees(&role("button", "Effort: High · set"));
    tab.sees(&role("button", "Model for new conversations: beta · project"));
}
