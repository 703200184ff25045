//! Several agents on one project, and reviewing their work to the end, in the dashboard.

use pan_tests::browser::{Browser, role, with};
use pan_tests::{Forge, Harness};

use crate::reviewing::{hook, patient};
use crate::worktrees::folder_of;

/// Each waits for the others, so all three turns are under way at once.
fn task(name: &str, meeting: &std::path::Path) -> String {
    let meeting = meeting.display();
    format!(
        "RUN: echo 'fn {name}() {{}}' >> src/main.rs; touch {meeting}/{name}; \
         until [ $(ls {meeting} | wc -l) = 3 ]; do sleep 0.1; done"
    )
}

#[test]
fn three_agents_work_at_once_in_three_worktrees_and_a_turn_is_reviewed_and_reverted() {
    let (laptop, browser, forge) = (patient("laptop"), Browser::start(), Forge::github());
    forge.sign_in(&laptop);
    let shop = forge.clone_to(&laptop, "shop");
    shop.write("README.md", "staged\n");
    shop.git(&["add", "README.md"]);
    shop.write("src/main.rs", "fn mine() {}\n");
    shop.write("notes", "untracked\n");
    let (before, meeting, home) = (shop.state(), laptop.folder("meeting"), laptop.up().url);
    let agents = [(Harness::ClaudeCode, "roast"), (Harness::Codex, "grind"), (Harness::Pi, "brew")];
    let all = agents.map(|(harness, name)| {
        laptop.begin(harness, &shop, &["--worktree", "--mode", "full", &task(name, &meeting)])
    });
    let tab = browser.tab();
    for (conversation, (_, name)) in all.iter().zip(agents).rev() {
        tab.visit(&home.replace("/#", &format!("/conversations/{}#", conversation.id)));
        tab.sees(&with(".turn-files .row", "src/main.rs"));
        assert!(tab.text(".turn-files header").contains("+1 −0"));
        let code = laptop.checkout(folder_of(conversation)).read("src/main.rs");
        assert_eq!(code, format!("fn main() {{}}\nfn {name}() {{}}\n"));
    }
    let (work, worktree) = (&all[0], laptop.checkout(folder_of(&all[0])));
    let reviewed = worktree.state();

    super::send(
        &tab,
        "RUN: git mv README.md GUIDE.md; printf 'a\\0' > logo; echo '<b>x</b>' > src/main.rs",
    );
    let second = role("region", "Changes of turn 2");
    tab.sees(&format!("{second} >> {}", with(".row", "binary")));
    tab.audit();
    tab.click(&format!("{second} >> {}", with(".row", "src/main.rs")));
    tab.sees(&with(".diff-line[data-sign='+']", "<b>x</b>"));
    tab.sees(&with(".diff-line[data-sign='-'] .hljs-keyword", "fn"));
    tab.sees(&with(".file-diff header", "README.md → GUIDE.md"));
    tab.click(&role("radio", "Split"));
    tab.sees(".diff-lines[data-split=true]");
    tab.push("Comment on removed line 2");
    tab.write("Keep this, please");
    tab.audit();

    let spoilt = worktree.state();
    let revert = || {
        tab.push("Revert to before turn 2");
        tab.sees(&with(".names", "logo"));
        tab.push("Revert");
        tab.sees(&role("button", "Undo revert"));
        assert_eq!(worktree.state(), reviewed);
    };
    revert();
    tab.push("Undo revert");
    tab.gone(&role("button", "Undo revert"));
    assert_eq!(worktree.state(), spoilt);
    revert();
    tab.push("Send to the agent…");
    tab.push("Send");
    tab.sees(&with(".deed", "Reverted 4 files to before turn 2"));
    let request = laptop.model().request_for("Keep this, please");
    assert!(request.contains("src/main.rs:2 (a removed line)"));
    assert!(request.contains("reverted the files to how they were before turn 2"));
    work.finish();

    tab.push("Changes");
    tab.sees(&with(".review-notes", "Left out as reverted: turn 2"));
    tab.push("vs main");
    tab.sees(&with(".diff-line[data-sign='+']", "fn roast"));
    hook(&laptop, &shop, "commit-msg", "grep -q Roast $1 || { echo say what it does; exit 1; }");
    tab.push("Commit…");
    tab.fill(&role("textbox", "Message"), "Stuff");
    tab.push("Commit");
    tab.sees(&with(".modal [role=alert]", "say what it does"));
    tab.fill(&role("textbox", "Message"), "Roast the beans");
    tab.audit();
    tab.push("Commit");
    tab.gone(".modal");

    tab.push("Compare…");
    tab.enter(&role("combobox", "Head"), "Roast the");
    tab.click(&with("[role=option]", "pan/"));
    tab.push("Compare");
    tab.sees(&with(".diff-line[data-sign='+']", "fn roast"));
    tab.push("Open pull request…");
    tab.holds(&role("textbox", "Title"), "Roast the beans");
    tab.push("Open pull request");
    tab.gone(".modal");
    assert_eq!(work.row()["pulls"][0]["source"], "created");
    assert_eq!(worktree.git(&["rev-parse", "@{upstream}"]), worktree.git(&["rev-parse", "HEAD"]));
    tab.audit();
    assert_eq!(shop.state(), before);
}
