//! A conversation begun on one machine continues on the other, all through the dashboard.

use pan_tests::browser::{Browser, role, with};
use pan_tests::{Checkout, Generator, GitState, Harness, Machine, Remote};

use super::{address_of, conversation, send};
use crate::support::{Written, do_some_work, mesh};

#[test]
fn a_conversation_and_its_code_outlive_the_laptop() {
    let (laptop, desktop) = (Machine::new("laptop"), Machine::new("desktop"));
    let remote = Remote::new("shop");
    let (there, here) = (laptop.clone_of(&remote, "code/shop"), desktop.clone_of(&remote, "shop"));
    let browser = Browser::start();

    // The list fills while the page is open.
    let on_laptop = browser.open(&laptop.up().url);
    on_laptop.sees(&with("nav p", "No conversations yet"));
    Generator::new(1).history(&laptop, 12, 200_000);
    let diary = conversation(&laptop, 2, "diary", ["Dear diary".into()]);
    on_laptop.sees(&with("nav button", "diary"));
    on_laptop.sees("main .recent a >> nth=5");

    // Each side sees what it will share, and the laptop keeps a project back.
    conversation(&desktop, 3, "garden", []);
    let on_desktop = browser.open(&desktop.up().url);
    on_laptop.click(&with("nav a", "Machines"));
    on_laptop.push("Invite");
    on_laptop.click(&role("switch", "Share diary"));
    on_laptop.sees(&with("[role=dialog] .entry:has-text('diary')", "Kept back"));
    on_laptop.audit();
    on_laptop.push("Make a code");
    let code = on_laptop.text(&role("status", "Code"));
    on_laptop.sees(&with("code", &format!("pan vault join {code}")));

    on_desktop.click(&with("nav a", "Machines"));
    on_desktop.push("Join with a code");
    on_desktop.sees(&format!("role=dialog >> {}", role("switch", "Share garden")));
    on_desktop.push("Next");
    on_desktop.sees("label:has-text('Code') input:focus");
    on_desktop.enter(&role("textbox", "Address"), &laptop.status().listen.to_string());
    on_desktop.enter(&role("textbox", "Code"), "wrong");
    on_desktop.push("Join");
    on_desktop.sees("role=dialog >> role=alert");
    on_desktop.enter(&role("textbox", "Code"), &code);
    on_desktop.push("Join");
    for (tab, peer) in [(&on_desktop, "laptop"), (&on_laptop, "desktop")] {
        tab.sees(&role("heading", &format!("Paired with {peer}")));
        tab.push("Done");
        tab.sees(&with(&with("main li", peer), "Online"));
    }

    // Work in a terminal on the laptop lands on the desktop as it happens.
    let agent = laptop.agent(Harness::ClaudeCode);
    let session = agent.prompt(&there, "Add marzipan").session_id;
    on_desktop.click(&with(&with("nav a", "Add marzipan"), "from laptop"));
    on_desktop.sees(&with("article", "echo: Add marzipan"));
    on_desktop.sees(&with("footer", "Read-only copy from laptop"));
    let work = "git switch -c sweets && git commit --allow-empty -m Sweets && echo one > staged \
        && git add staged && echo two >> README.md && echo three > untracked";
    agent.prompt_again(&there, &session, &format!("RUN: {work}"));
    on_desktop.sees("article p:text-is('done')");
    on_desktop.click(&with("article button", "Internal work"));
    on_desktop.sees(&with("article.is-tool", "git switch -c sweets"));
    laptop.sync();
    assert_eq!(desktop.list().len(), 14);
    assert!(desktop.list().iter().all(|row| row.session_id != diary.session_id));

    let left = lose(&laptop, &there);
    on_laptop.sees(&with("output", "Reconnecting to laptop"));
    on_desktop.push("Continue here");
    on_desktop.sees(&with("dd", &here.path().to_string_lossy()));
    on_desktop
        .sees(&with("dd", "1 unpushed commit, 1 staged file, 1 unstaged file, 1 untracked file"));
    on_desktop.audit();
    on_desktop.push("Continue");
    on_desktop.sees(".composer textarea:focus");
    on_desktop.click(&with("summary", "your own terminal"));
    on_desktop.click(&format!(".arrival >> {}", role("button", "Copy command")));
    assert_eq!(here.state(), left);
    on_desktop.sees(&role("button", "Copied"));
    let command = on_desktop.clipboard();
    assert_eq!(command, on_desktop.text(".arrival .command code"));

    // The copied line starts the real agent, which knows what went before.
    let terminal = desktop.terminal(desktop.home().path(), &["sh", "-c", &command]);
    desktop.agent(Harness::ClaudeCode).wait_until_ready(&terminal);
    terminal.submit("And nougat");
    assert!(desktop.model().request_for("And nougat").contains("echo: Add marzipan"));
    on_desktop.sees(&with("article", "echo: And nougat"));

    // While that terminal has it open, the dashboard does not write to it.
    on_desktop.sees(&with(".dock", "Another process has this conversation open"));
    send(&on_desktop, "And fudge");
    on_desktop.sees(&with(".toast", "Another process"));
    terminal.submit("/exit");
    on_desktop.gone(&with(".dock", "Another process"));
    on_desktop.push("Send");
    assert!(desktop.model().request_for("And fudge").contains("echo: And nougat"));
}

#[test]
fn continue_here_asks_before_it_clones_and_names_a_bad_folder() {
    let (laptop, desktop) = (Machine::new("laptop"), Machine::new("desktop"));
    let remote = Remote::new("shop");
    let there = laptop.clone_of(&remote, "code/shop");
    laptop.up();
    desktop.up();
    laptop.pair(&desktop);
    let session = laptop.agent(Harness::Codex).prompt(&there, "RUN: echo new > note").session_id;
    laptop.sync();
    let left = lose(&laptop, &there);

    let browser = Browser::start();
    let tab = browser.open(&address_of(&desktop, &session));
    tab.push("Continue here");
    tab.sees(&role("button", "Clone it"));
    tab.sees("button:text-is('Continue'):disabled");

    let folder = role("textbox", "Another folder");
    tab.enter(&folder, &desktop.home().path().join("nowhere").to_string_lossy());
    tab.press("Enter");
    tab.sees(&with("[role=alert]", "nowhere"));
    tab.enter(&folder, "");
    tab.press("Enter");

    tab.push("Clone it");
    tab.push("Continue");
    tab.sees(&with(".arrival", "Continued here"));
    assert_eq!(desktop.checkout(desktop.conversation(&session).cwd).state(), left);
    send(&tab, "Go on");
    assert!(desktop.model().request_for("Go on").contains("echo new > note"));
    tab.sees(&with("article", "echo: Go on"));
}

#[test]
fn the_dialog_explains_a_worktree_and_drift_and_can_pick_another_agent() {
    let ([laptop, desktop], remote) = (mesh(["laptop", "desktop"]), Remote::new("shop"));
    let (there, here) = (laptop.clone_of(&remote, "code/shop"), desktop.clone_of(&remote, "shop"));
    do_some_work(&there);
    laptop.checkout(laptop.folder("code/shop/nested")).git(&["init"]);
    here.write("README.md", "the desktop's own work\n");
    let (session, before) = (Written::new(&laptop, &there, "Add marzipan").id, here.state());

    let browser = Browser::start();
    let tab = browser.open(&address_of(&desktop, &session));
    tab.push("Continue here");
    tab.sees(&with("dd", ".pan/worktrees/shop-feature"));
    tab.sees(&with("[role=dialog] p", "uncommitted work"));
    tab.sees(&with("[role=dialog] li", "nested"));

    tab.click(&role("checkbox", "Leave the code behind"));
    tab.sees(&with("[role=dialog] li", "feature"));
    tab.sees("button:text-is('Continue'):disabled");
    tab.push("Tell the agent");
    tab.choose(&role("combobox", "Agent"), "Codex");
    tab.sees(&with("[role=dialog]", "a new conversation under this one"));
    tab.audit();
    tab.push("Continue");
    tab.sees(&role("button", "Agent: Codex"));
    let child = desktop.list().into_iter().find(|row| row.parent.is_some()).unwrap();
    assert_eq!((&*child.harness, here.state()), ("codex", before));
    assert!(tab.address().contains(&child.id));
    send(&tab, "Go on");
    assert!(desktop.model().request_for("Go on").contains("whose code differs"));
}

#[test]
fn continue_here_asks_about_a_running_turn_a_folder_and_a_missing_base() {
    let ([laptop, desktop], remote) = (mesh(["laptop", "desktop"]), Remote::new("shop"));
    let (there, here) = (laptop.clone_of(&remote, "shop"), desktop.clone_of(&remote, "shop"));
    there.write("pushed.txt", "pushed\n");
    there.commit("Push something");
    there.git(&["push"]);
    let ahead = Written::new(&laptop, &there, "Add marzipan").id;
    let outside_home = laptop.folder("../tmp/notes");
    let running = laptop.begin(Harness::Pi, &outside_home, &[]);
    running.hold("tea");

    let browser = Browser::start();
    let tab = browser.open(&address_of(&desktop, &running.id));
    tab.sees(&with("footer code", &format!("pan vault resume {}", running.id)));
    tab.sees(&with("footer", "Working"));
    tab.push("Continue here");
    tab.sees(&role("button", "Use a fork"));
    // Both machines share this disk, where the folder itself would be a match.
    std::fs::rename(&outside_home, outside_home.with_file_name("moved")).unwrap();
    laptop.model().release("tea");
    tab.sees(&with("[role=dialog] p", "has no match on this machine"));
    let folder = desktop.folder("elsewhere");
    tab.enter(&role("textbox", "Another folder"), "~/elsewhere");
    tab.press("Enter");
    tab.push("Continue");
    tab.sees(".composer textarea:focus");
    send(&tab, "Go on");
    assert!(desktop.model().request_for("Go on").contains("released tea"));
    assert_eq!(desktop.conversation(&running.id).cwd, folder);

    laptop.sync();
    laptop.kill();
    drop(remote);
    let before = here.state();
    tab.visit(&address_of(&desktop, &ahead));
    tab.push("Continue here");
    tab.sees(&with("[role=dialog] p", "could not fetch"));
    tab.push("Go on without code");
    tab.push("Do not tell it");
    tab.push("Continue");
    tab.sees(&with(".arrival", "No code was restored"));
    assert_eq!(here.state(), before);
    tab.audit();
}

/// Kills a machine, and gives the state in which it left its checkout.
fn lose(machine: &Machine, checkout: &Checkout) -> GitState {
    machine.kill();
    checkout.state()
}
