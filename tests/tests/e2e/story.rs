//! A conversation begun on one machine continues on another, with its code, and comes back.

use std::fs;

use pan_tests::{
    Generator, Harness, Machine, Relay, Remote, eventually, eventually_some, files_under,
    for_each_harness,
};
use serde_json::{Value, json};

use crate::support::{Written, do_some_work, mesh, restored, resume_noting, reunite, texts};

for_each_harness!(the_laptop_dies_and_the_desktop_goes_on);

fn the_laptop_dies_and_the_desktop_goes_on(harness: Harness) {
    let (laptop, desktop, remote) =
        (Machine::new("laptop"), Machine::new("desktop"), Remote::new("shop"));
    let (here, there) =
        (laptop.clone_of(&remote, "code/shop"), desktop.clone_of(&remote, "work/elsewhere"));
    let history = Generator::new(1).history(&laptop, 6, 300_000);
    Generator::new(2).history(&desktop, 3, 100_000);

    laptop.up();
    eventually("the history is listed", || laptop.list().len() == 6);
    let newest_first: Vec<_> =
        history.iter().rev().map(|transcript| &transcript.session_id).collect();
    assert_eq!(laptop.list().iter().map(|row| &row.session_id).collect::<Vec<_>>(), newest_first);
    desktop.up();
    laptop.pair(&desktop);
    eventually("each has the other's history", || {
        laptop.list().len() == 9 && desktop.list().len() == 9
    });

    do_some_work(&here);
    let session = laptop.agent(harness).prompt(here.path(), "first words").session_id;
    let row = desktop.conversation(&session);
    assert_eq!((&*row.machine, row.local, row.harness), ("laptop", false, harness.to_string()));
    let mut following = desktop.follow(&row.id);
    following.wait_for("first words");
    laptop.agent(harness).prompt_again(here.path(), &session, "RUN: echo made > by-agent.txt");
    following.wait_for("by-agent.txt");
    let plan = || desktop.try_api(json!({"type": "plan_continue", "id": row.id, "options": {}}));
    eventually("the turn has ended", || {
        texts(&desktop, &row.id, "assistant").last().is_some_and(|text| text == "done")
            && plan().is_ok_and(|plan| plan["question"].is_null())
    });
    laptop.kill();

    let resumed = desktop.resume(&row.id, &[]);
    assert_eq!((&*resumed.cwd, &*resumed.code, &resumed.id), (there.path(), "in-place", &row.id));
    assert_eq!(there.state(), here.state());
    assert_eq!(there.read("by-agent.txt"), "made\n");
    desktop.agent(harness).prompt_resumed(&resumed, "second words");
    let request = desktop.model().request_for("second words");
    for expected in
        ["echo: first words", "echo made > by-agent.txt", there.path().to_str().unwrap()]
    {
        assert!(request.contains(expected), "the model was not given {expected}");
    }

    there.write("src/lib.rs", "pub fn edited_by_hand() {}\n");
    reunite(&laptop, &desktop);
    assert_eq!(laptop.conversation(&row.id).machine, "desktop");
    let back = laptop.resume(&row.id, &[]);
    assert_eq!((&*back.cwd, &*back.code), (here.path(), "in-place"));
    assert_eq!(here.state(), there.state());
    laptop.agent(harness).prompt_resumed(&back, "third words");
    let request = laptop.model().request_for("third words");
    let prompts = ["first words", "RUN: echo made > by-agent.txt", "second words", "third words"];
    assert_eq!(request.prompts_among(&prompts), prompts);

    laptop.sync();
    desktop.sync();
    assert_eq!(texts(&desktop, &row.id, "user"), prompts);
    let row = desktop.conversation(&row.id);
    assert_eq!((&*row.machine, row.prompts, desktop.list().len()), ("laptop", 4, 10));
}

for_each_harness!(a_terminal_left_open_goes_stale_and_loses_nothing);

fn a_terminal_left_open_goes_stale_and_loses_nothing(harness: Harness) {
    let [first, second, third] = mesh(["first", "second", "third"]);
    let agent = first.agent(harness);
    let terminal = agent.open(first.folder("notes"));
    terminal.submit("typed on first");
    terminal.wait_for("echo: typed on first");
    let row = eventually_some("the turn has ended", || {
        second.list().pop().filter(|row| row.state == "unseen" && row.prompts == 1)
    });

    for (machine, prompt) in [(&second, "typed on second"), (&third, "typed on third")] {
        eventually("the machine has the last turn", || machine.list().len() == 1);
        machine.agent(harness).prompt_resumed(&machine.resume(&row.id, &[]), prompt);
        machine.sync();
    }
    let (back, notes) = resume_noting(&first, &row.id, &[]);
    assert!(back.session_id != row.session_id && notes.contains("stale"), "{notes}");
    agent.prompt_resumed(&back, "typed back at the start");
    agent.quit(terminal);
    let prompts =
        ["typed on first", "typed on second", "typed on third", "typed back at the start"];
    assert_eq!(first.model().request_for(prompts[3]).prompts_among(&prompts), prompts);

    first.sync();
    for machine in [&first, &second, &third] {
        machine.sync();
        assert_eq!(machine.list().len(), 1);
        assert_eq!(texts(machine, &row.id, "user"), prompts);
    }
}

for_each_harness!(generated: resume_starts_the_agent_in_the_terminal);

fn resume_starts_the_agent_in_the_terminal(harness: Harness) {
    let [laptop, desktop] = mesh(["laptop", "desktop"]);
    laptop.agent(harness).prompt(laptop.folder("notes"), "find me in the picker");
    Written::new(&laptop, laptop.folder("other"), "a later conversation");
    laptop.sync();
    desktop.sync();

    let agent = desktop.agent(harness);
    agent.trust(&desktop.folder("notes"));
    let terminal = desktop.terminal(desktop.home().path(), &["pan", "vault", "resume"]);
    terminal.wait_for("a later conversation");
    terminal.submit("picker");
    agent.wait_until_ready(&terminal);
    terminal.wait_for("echo: find me in the picker");
    terminal.submit("and go on");
    terminal.wait_for("echo: and go on");
    assert!(desktop.model().request_for("and go on").contains("echo: find me in the picker"));
    agent.quit(terminal);
}

#[test]
fn neither_the_wire_nor_the_vault_holds_text_and_watching_changes_nothing() {
    let (laptop, desktop, remote) =
        (Machine::new("laptop"), Machine::new("desktop"), Remote::new("confidential-project"));
    let checkout = laptop.clone_of(&remote, "confidential-folder");
    checkout.write("confidential-file", "confidential code");
    let written = Written::new(&laptop, checkout.path(), "confidential prompt");
    let outside = || -> Vec<_> {
        let files = files_under(laptop.home().path())
            .into_iter()
            .filter(|file| !file.starts_with(laptop.pan_home()));
        files
            .map(|file| {
                (
                    fs::read(&file).ok(),
                    fs::symlink_metadata(&file).unwrap().modified().unwrap(),
                    file,
                )
            })
            .collect()
    };
    let before = outside();
    let relay = Relay::to(laptop.up().listen);
    desktop.up();
    laptop.pair_through(&desktop, relay.address());
    laptop.sync();
    laptop.pan(&["conv", "rename", &written.id, "confidential title"]);
    laptop.sync();
    desktop.sync();

    assert_eq!(restored(&desktop, "confidential title"), [written.bytes()]);
    assert!(before == outside(), "the node wrote outside its home");
    let holds_text = |bytes: &[u8]| {
        [&b"confidential"[..], written.id.as_bytes()]
            .iter()
            .any(|text| bytes.windows(text.len()).any(|part| part == *text))
    };
    assert!(relay.bytes() > 10_000 && !holds_text(&relay.recorded()));
    for machine in [&laptop, &desktop] {
        let mut files = files_under(machine.pan_home());
        files.retain(|file| {
            file.is_file()
                && !file.to_string_lossy().contains("index.db")
                && !file.starts_with(machine.pan_home().join("code"))
        });
        assert!(files.len() > 3);
        assert_eq!(files.into_iter().find(|file| holds_text(&fs::read(file).unwrap())), None);
    }
}

#[test]
fn two_machines_that_continue_while_apart_keep_both_sides() {
    let [laptop, desktop, third] = mesh(["laptop", "desktop", "third"]);
    let written = Written::new(&laptop, laptop.folder("notes"), "shared start");
    laptop.sync();
    let id = desktop.conversation(&written.id).id;
    third.down();
    laptop.down();
    Written::resumed(&desktop, &desktop.resume(&id, &[])).add_turn("on the desktop");
    desktop.sync();
    desktop.pan(&["conv", "bookmark", &id, &desktop.show(&id)[2].id, "desktop's"]);
    desktop.down();
    written.add_turn("on the laptop");
    laptop.up();
    laptop.sync();
    let laptops_item = laptop.show(&id)[2].id.clone();
    laptop.pan(&["conv", "bookmark", &id, &laptops_item, "laptop's"]);
    let mut following = laptop.follow(&id);
    following.wait_for("re on the laptop");

    reunite(&desktop, &laptop);
    reunite(&third, &desktop);
    let fork = laptop.list().into_iter().find(|row| row.parent.as_ref() == Some(&id)).unwrap().id;
    for machine in [&laptop, &desktop, &third] {
        assert_eq!(machine.list().len(), 2);
        for (id, side, owner) in
            [(&id, "on the desktop", "desktop"), (&fork, "on the laptop", "laptop")]
        {
            assert_eq!(texts(machine, id, "user"), ["shared start", side]);
            assert_eq!(machine.conversation(id).machine, owner);
            let bookmarks: Vec<Value> = machine.pan_json(&["conv", "bookmarks", id]);
            assert_eq!(
                bookmarks.iter().map(|mark| &mark["label"]).collect::<Vec<_>>(),
                [&format!("{owner}'s")]
            );
        }
    }
    written.add_turn("the laptop goes on");
    following.wait_for("re the laptop goes on");
    assert_eq!(laptop.conversation(&written.id).id, fork);
}

#[test]
fn a_claim_made_since_the_plan_changes_nothing() {
    let [laptop, desktop, third] = mesh(["laptop", "desktop", "third"]);
    let id = Written::new(&laptop, laptop.folder("notes"), "start").id;
    laptop.sync();
    third.sync();
    let plan = third.api(json!({"type": "plan_continue", "id": id, "options": {}}));
    desktop.conversation(&id);
    desktop.resume(&id, &[]);
    desktop.sync();
    let refusal = third
        .try_api(json!({"type": "continue", "id": plan["target"], "options": {}}))
        .unwrap_err();
    assert_eq!(refusal["message"], "Already continued on desktop. Nothing was changed.");
    assert!(!third.home().path().join("notes").exists());
    assert_eq!(third.conversation(&id).machine, "desktop");
}

#[test]
fn a_running_turn_is_waited_for_or_forked() {
    let [laptop, desktop] = mesh(["laptop", "desktop"]);
    let terminal = laptop.agent(Harness::ClaudeCode).open(laptop.folder("notes"));
    terminal.submit("RUN: until test -e go; do sleep 0.1; done");
    let row = eventually_some("the turn is running", || {
        desktop.list().pop().filter(|row| row.state == "running")
    });
    assert!(
        desktop
            .pan_fails(1, &["vault", "resume", &row.id, "--no-launch"])
            .contains("A turn is running on laptop")
    );
    let fork = desktop.resume(&row.id, &["--fork"]);
    assert_eq!(desktop.conversation(&fork.id).parent.as_ref(), Some(&row.id));
    assert_eq!(desktop.conversation(&row.id).machine, "laptop");

    let mut waiting = desktop
        .terminal(desktop.home().path(), &["pan", "vault", "resume", &row.id, "--no-launch"]);
    waiting.wait_for("Wait for it to end");
    waiting.press(pan_tests::Key::Enter);
    pan_tests::write(laptop.folder("notes").join("go"), "");
    assert_eq!(waiting.wait_for_exit(), 0, "{}", waiting.screen());
    assert_eq!(
        (&*desktop.conversation(&row.id).machine, texts(&desktop, &row.id, "assistant")),
        ("desktop", vec!["done".into()])
    );
}

#[test]
fn renames_and_bookmarks_made_apart_merge() {
    let [laptop, desktop] = mesh(["laptop", "desktop"]);
    let (one, other) = (
        Written::new(&laptop, laptop.folder("a"), "one").id,
        Written::new(&laptop, laptop.folder("a"), "other").id,
    );
    laptop.sync();
    desktop.sync();
    let items = desktop.show(&one);
    laptop.down();
    desktop.pan(&["conv", "rename", &one, "by the desktop"]);
    desktop.pan(&["conv", "rename", &other, "only the desktop named this"]);
    desktop.pan(&["conv", "bookmark", &one, &items[1].id, "second"]);
    desktop.down();
    laptop.up();
    laptop.pan(&["conv", "rename", &one, "by the laptop"]);
    laptop.pan(&["conv", "bookmark", &one, &items[0].id]);

    reunite(&desktop, &laptop);
    assert_eq!(laptop.conversation(&one).title, desktop.conversation(&one).title);
    for machine in [&laptop, &desktop] {
        assert_eq!(machine.conversation(&other).title, "only the desktop named this");
        let listed: Vec<Value> = machine.pan_json(&["conv", "bookmarks", &one]);
        let marks = listed.iter().map(|mark| json!([mark["item"], mark["label"], mark["gone"]]));
        let expected = [json!([items[0].id, "one", false]), json!([items[1].id, "second", false])];
        assert_eq!(marks.collect::<Vec<_>>(), expected);
    }
    desktop.pan(&["conv", "rename", &one, "--undo"]);
    desktop.pan(&["conv", "bookmark", &one, &items[0].id, "--remove"]);
    desktop.sync();
    laptop.sync();
    assert_eq!(
        (
            &*laptop.conversation(&one).title,
            laptop.pan_json::<Vec<Value>>(&["conv", "bookmarks", &one]).len()
        ),
        ("one", 1)
    );
}
