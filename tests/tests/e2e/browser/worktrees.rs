//! Adding a project, running in its worktrees, and cleaning them up, in the dashboard.

use pan_tests::browser::{Browser, role, with};
use pan_tests::{Forge, Machine};

use super::send;
use crate::worktrees::{folder_of, manifest};

const ARMED: &str = ".ask[data-armed=true]";

#[test]
fn a_plan_is_implemented_in_a_worktree_that_is_set_up_followed_and_cleaned() {
    let (laptop, browser, forge) = (Machine::new("laptop"), Browser::start(), Forge::github());
    forge.sign_in(&laptop);
    let shop = forge.clone_to(&laptop, "shop");
    shop.git(&["push", "origin", "HEAD:refs/heads/theirs"]);
    let number = forge.open("theirs", "Sell nougat");
    shop.write(".git/info/exclude", ".env\n");
    shop.write("pan.json", manifest("echo KEY=1 > .env; echo all set"));
    let before = shop.state();
    let home = laptop.up().url;
    let tab = browser.open(&home);
    let open = || laptop.supervised(tab.address().rsplit('/').next().unwrap());

    tab.click("button[aria-label^='Folder:']");
    tab.click(&with("[role=option]", "Add or clone"));
    tab.enter(&role("combobox", "Folder"), shop.path().to_str().unwrap());
    tab.push("Add");
    tab.push("Runs in: Local");
    tab.click(&with("[role=menuitemradio]", "New worktree"));
    tab.push("Fetch first");
    tab.push("Cut from main");
    tab.click(&with("[role=option]", "origin/theirs"));
    tab.click("button[aria-label^='Mode:']");
    tab.click(&with("[role=menuitemradio]", "Plan"));
    tab.audit();
    send(&tab, "PLAN: Roast the nuts");

    tab.sees(&with(ARMED, "echo KEY=1 > .env"));
    tab.sees(&with(".deed", "from origin/theirs, just fetched"));
    tab.sees(&role("button", "Branch: pan/plan-roast-the-nuts"));
    tab.audit();
    tab.push("Run it");
    tab.sees(&with(ARMED, "Proposed plan"));
    let planner = open();
    tab.push("Implement in new worktree");
    tab.sees(&with("article", "echo: Implement this plan"));
    let worker = open();
    let worktree = laptop.checkout(folder_of(&worker));
    assert!(worktree.path() != folder_of(&planner) && worktree.read(".env") == "KEY=1\n");
    planner.wait_for_live("the plan is dismissed", |live| live["cards"][0].is_null());

    let branch = worktree.git(&["branch", "--show-current"]);
    tab.sees(&with("nav a[aria-current=page] .row-branch", branch.trim()));
    worktree.git(&["checkout", "-b", "stray"]);
    tab.sees(&with("[role=alert]", &format!("from {} to stray", branch.trim())));
    tab.push("Switch back");
    tab.gone(".moved");
    assert_eq!(worktree.git(&["branch", "--show-current"]), branch);
    tab.push("Activity");
    tab.click(&with(".activity summary", "Ran the setup script"));
    tab.sees(&with(".activity .block", "all set"));
    tab.audit();
    tab.press("Escape");

    tab.click(&role("link", "Projects"));
    tab.sees(&with(&with("main li", branch.trim()), "a conversation owns it"));
    worker.pan("archive", &[]);
    tab.sees(&with("main li", "Unused, with ignored files"));
    tab.push("Clean up…");
    tab.sees(&with("button:disabled", "Remove 0 worktrees"));
    tab.click(&with("label", "what git ignores: .env"));
    tab.audit();
    tab.push("Remove 1 worktree");
    tab.gone(&with("main li", branch.trim()));
    assert!(!worktree.path().exists());

    tab.visit(&home);
    tab.push("Runs in: New worktree");
    tab.click(&with("[role=menuitem]", "Pull request"));
    tab.click(&with("[role=option]", "Sell nougat"));
    send(&tab, "Review it");
    tab.sees(&with(ARMED, "a pull request's code"));
    tab.sees(&role("button", &format!("Branch: pan/pr-{number}")));
    tab.push("Changes");
    tab.sees(&with(".review-views [aria-pressed=true]", "vs main"));
    assert_eq!(open().row()["pulls"][0]["number"], number);
    assert_eq!(shop.state(), before);
}
