//! Exclusions: what is kept back never leaves the machine.

use pan_tests::{Key, Machine, Remote};
use serde_json::Value;

use crate::support::{Written, entries, mesh, titles};

#[test]
fn each_side_sees_its_projects_and_keeps_one_back_before_pairing() {
    let (laptop, desktop) = (Machine::new("laptop"), Machine::new("desktop"));
    for machine in [&laptop, &desktop] {
        Written::new(
            machine,
            machine.folder(&format!("open-{}", machine.name())),
            &format!("open on {}", machine.name()),
        );
        Written::new(
            machine,
            machine.folder(&format!("private-{}", machine.name())),
            &format!("private on {}", machine.name()),
        );
        machine.up();
    }
    let refusal = laptop.pan_fails(1, &["vault", "invite"]);
    assert!(refusal.contains("private-laptop") && refusal.contains("--yes"), "{refusal}");

    let keep_private_back = |machine: &Machine, words: &[&str]| {
        let mut terminal = machine.terminal(machine.home().path(), words);
        terminal.wait_for(&format!("open-{}", machine.name()));
        terminal.type_text("private ");
        terminal.wait_for("[ ] private");
        terminal.press(Key::Enter);
        terminal.wait_for("Let your other machines run agents");
        terminal.press(Key::Enter);
        assert_eq!(terminal.wait_for_exit(), 0, "{}", terminal.screen());
        terminal.screen()
    };
    let screen = keep_private_back(&laptop, &["pan", "vault", "invite"]);
    let line = screen.lines().find(|line| line.contains("--peer")).unwrap();
    keep_private_back(&desktop, &line.split_whitespace().collect::<Vec<_>>());
    laptop.sync();
    desktop.sync();
    assert_eq!(titles(&laptop), ["open on desktop", "open on laptop", "private on laptop"]);
    assert_eq!(titles(&desktop), ["open on desktop", "open on laptop", "private on desktop"]);
}

#[test]
fn an_exclusion_covers_later_conversations_worktrees_forks_titles_and_code() {
    let ([laptop, desktop], remote) = (mesh(["laptop", "desktop"]), Remote::new("secret"));
    let checkout = laptop.clone_of(&remote, "secret");
    let worktree = laptop.home().path().join("apart");
    checkout.git(&["worktree", "add", worktree.to_str().unwrap()]);
    let ways: [&[&str]; 2] = [&["secret"], &["--origin", &remote.url()]];
    Written::new(&laptop, laptop.folder("open"), "shared");
    laptop.sync();
    desktop.sync();
    let before = entries(&desktop);

    for (number, way) in ways.into_iter().enumerate() {
        laptop.pan(&[&["vault", "exclude"], way].concat());
        checkout.write("work.txt", format!("{number}"));
        let written = Written::new(&laptop, checkout.path().join("src"), "in the checkout");
        written.add_turn("second turn");
        Written::new(&laptop, &worktree, "in the worktree");
        laptop.sync();
        laptop.pan(&["conv", "rename", &written.id, "renamed"]);
        laptop.resume(
            &format!("{}@1", written.id),
            &[
                "--no-code",
                "--on-drift",
                "continue",
                "--cwd",
                laptop.folder("plain").to_str().unwrap(),
            ],
        );
        laptop.sync();
        desktop.sync();
        assert_eq!((entries(&desktop), laptop.list().len()), (before, 1 + 3 * (number + 1)));
    }
    assert_eq!(laptop.pan_json::<Value>(&["status"])["unsent"], 0);

    assert_eq!(laptop.pan_json::<Value>(&["vault", "include", "secret"])["kept_back"], 0);
    laptop.sync();
    desktop.sync();
    assert_eq!(titles(&desktop), titles(&laptop));
}

#[test]
fn excluding_a_shared_conversation_says_so_and_sends_no_more() {
    let [laptop, desktop] = mesh(["laptop", "desktop"]);
    let (written, other) = (
        Written::new(&laptop, laptop.folder("notes"), "sent"),
        Written::new(&laptop, laptop.folder("notes"), "other"),
    );
    laptop.sync();
    assert!(
        laptop
            .pan(&["vault", "exclude", "--session", &written.id])
            .contains("1 had already been sent")
    );
    written.add_turn("kept back");
    other.add_turn("goes on");
    laptop.sync();
    laptop.down();
    crate::support::reunite(&laptop, &desktop);
    assert_eq!([&written, &other].map(|written| desktop.conversation(&written.id).prompts), [1, 2]);
    assert!(
        laptop.pan_fails(1, &["vault", "exclude", "no-such-folder"]).contains("There is no folder")
    );
}

#[test]
fn an_excluded_project_stays_excluded_when_its_remote_changes() {
    let ([laptop, desktop], remote) = (mesh(["laptop", "desktop"]), Remote::new("secret"));
    let checkout = laptop.clone_of(&remote, "secret");
    laptop.pan(&["vault", "exclude", "--origin", &remote.url()]);
    let written = Written::new(&laptop, checkout.path(), "before");
    laptop.sync();
    checkout.git(&["remote", "set-url", "origin", "https://forge.example/renamed/secret.git"]);
    written.add_turn("after");
    laptop.sync();
    Written::new(&laptop, checkout.path(), "a new one");
    laptop.pan(&["vault", "exclude", laptop.folder("unrelated").to_str().unwrap()]);
    laptop.sync();
    desktop.sync();
    assert_eq!(titles(&desktop), [""; 0]);
}

#[test]
fn an_excluded_folder_is_not_sent_from_a_worktree_of_its_repository() {
    let ([laptop, desktop], remote) = (mesh(["laptop", "desktop"]), Remote::new("mono"));
    let worktree = laptop.home().path().join("apart");
    laptop.clone_of(&remote, "mono").git(&["worktree", "add", worktree.to_str().unwrap()]);
    laptop.pan(&["vault", "exclude", "mono/src"]);
    laptop.checkout(&worktree).write("src/private.txt", "private\n");
    Written::new(&laptop, worktree.join("src"), "inside it");
    let beside = Written::new(&laptop, &worktree, "beside it").id;
    laptop.sync();
    desktop.sync();
    assert_eq!(titles(&desktop), ["beside it"]);
    assert!(!desktop.resume(&beside, &["--clone"]).cwd.join("src/private.txt").exists());
}

#[test]
fn a_conversation_stays_back_when_its_excluded_repository_goes_away() {
    let ([laptop, desktop], remote) = (mesh(["laptop", "desktop"]), Remote::new("secret"));
    let (checkout, worktree) =
        (laptop.clone_of(&remote, "secret"), laptop.home().path().join("apart"));
    checkout.git(&["worktree", "add", worktree.to_str().unwrap()]);
    laptop.pan(&["vault", "exclude", "secret"]);
    let written = Written::new(&laptop, &worktree, "kept back");
    laptop.sync();
    std::fs::remove_dir_all(checkout.path()).unwrap();
    written.add_turn("still kept back");
    laptop.sync();
    laptop.folder("other");
    ["exclude", "include"].iter().for_each(|verb| _ = laptop.pan(&["vault", verb, "other"]));
    laptop.sync();
    desktop.sync();
    assert_eq!(titles(&desktop), [""; 0]);

    laptop.pan(&["vault", "include", "--session", &written.id]);
    assert_eq!(desktop.conversation(&written.id).title, "kept back");
}

#[test]
fn excluding_another_machines_conversation_keeps_back_what_this_one_adds() {
    let [laptop, desktop] = mesh(["laptop", "desktop"]);
    let written = Written::new(&laptop, laptop.folder("notes"), "one");
    written.add_turn("two");
    laptop.sync();
    desktop.sync();
    desktop.pan(&["vault", "exclude", "--session", &written.id]);
    desktop.pan(&["conv", "rename", &written.id, "renamed"]);
    desktop.resume(&format!("{}@1", written.id), &[]);
    desktop.sync();
    laptop.sync();
    assert_eq!(titles(&laptop), ["one"]);
}

#[test]
fn a_conversation_whose_folder_is_gone_is_still_of_its_excluded_repository() {
    let ([laptop, desktop], remote) = (mesh(["laptop", "desktop"]), Remote::new("secret"));
    let checkout = laptop.clone_of(&remote, "secret");
    laptop.pan(&["vault", "exclude", "--origin", &remote.url()]);
    Written::new(&laptop, checkout.path().join(".claude/worktrees/gone"), "kept back");
    laptop.sync();
    desktop.sync();
    assert_eq!((titles(&laptop).len(), titles(&desktop).len()), (1, 0));
}

#[test]
fn code_saved_only_for_an_excluded_conversation_stays_though_the_checkout_was_shared() {
    let ([laptop, desktop], remote) = (mesh(["laptop", "desktop"]), Remote::new("shop"));
    let checkout = laptop.clone_of(&remote, "shop");
    let shared = Written::new(&laptop, checkout.path(), "shared");
    laptop.sync();
    desktop.sync();
    desktop.resume(&shared.id, &["--clone"]);
    desktop.sync();
    let private = Written::new(&laptop, checkout.path(), "private");
    laptop.sync();
    laptop.pan(&["vault", "exclude", "--session", &private.id]);
    desktop.sync();
    let before = entries(&desktop);
    checkout.write("private.txt", "private\n");
    laptop.sync();
    desktop.sync();
    assert_eq!(entries(&desktop), before);
}
