//! What Continue here does about the code, row by row.

use std::fs;

use pan_tests::{Checkout, Harness, Key, Machine, Remote, eventually, write};
use serde_json::json;

use crate::support::{
    Written, do_some_work, entries, mesh, restored, resume_noting, reunite, texts,
};

/// A conversation on the laptop, in a checkout with work of every kind.
struct Scene {
    laptop: Machine,
    desktop: Machine,
    remote: Remote,
    here: Checkout,
    written: Written,
}

impl Scene {
    fn new() -> Self {
        let ([laptop, desktop], remote) = (mesh(["laptop", "desktop"]), Remote::new("shop"));
        let here = laptop.clone_of(&remote, "code/shop");
        do_some_work(&here);
        let written = Written::new(&laptop, here.path().join("src"), "start");
        let scene = Self { laptop, desktop, remote, here, written };
        scene.sync();
        scene
    }

    fn sync(&self) {
        self.laptop.sync();
        self.desktop.sync();
    }

    fn there(&self) -> Checkout {
        self.desktop.clone_of(&self.remote, "work/store")
    }

    fn refusal(&self, flags: &[&str]) -> String {
        self.desktop
            .pan_fails(1, &[&["vault", "resume", &self.written.id, "--no-launch"], flags].concat())
    }
}

#[test]
fn a_clean_checkout_takes_the_code_in_place_and_then_is_left() {
    let scene = Scene::new();
    let there = scene.there();
    for outcome in ["in-place", "unchanged"] {
        let resumed = scene.desktop.resume(&scene.written.id, &[]);
        assert_eq!((&*resumed.code, resumed.cwd), (outcome, there.path().join("src")));
        assert_eq!(there.state(), scene.here.state());
    }
}

#[test]
fn other_uncommitted_work_is_untouched_and_the_code_gets_a_worktree() {
    let scene = Scene::new();
    let there = scene.there();
    there.write("README.md", "the desktop's own work\n");
    let before = there.state();
    let resumed = scene.desktop.resume(&scene.written.id, &[]);
    assert_eq!((&*resumed.code, there.state()), ("worktree", before));
    assert!(resumed.cwd.starts_with(scene.desktop.pan_home().join("worktrees")));
    let worktree = scene.desktop.checkout(resumed.cwd.parent().unwrap());
    assert_eq!(worktree.state(), scene.here.state());

    worktree.write("more.txt", "from the worktree\n");
    assert_eq!(scene.laptop.resume(&scene.written.id, &[]).code, "in-place");
    assert_eq!(scene.here.state(), worktree.state());
    scene.here.write("more.txt", "and back again\n");
    let again = scene.desktop.resume(&scene.written.id, &[]);
    assert_eq!(
        (&*again.code, again.cwd, worktree.state()),
        ("in-place", resumed.cwd, scene.here.state())
    );
}

#[test]
fn work_that_never_reached_the_other_machine_is_not_replaced_on_the_trip_back() {
    let scene = Scene::new();
    scene.here.git(&["reset", "--soft", "origin/main"]);
    let (there, before) = (scene.there(), scene.here.state());
    there.git(&["switch", "--create", "feature"]);
    there.write("unrelated.txt", "the desktop's own\n");
    assert!(scene.refusal(&["--no-code"]).contains("other uncommitted changes"));
    scene.desktop.resume(&scene.written.id, &["--no-code", "--on-drift", "continue"]);
    assert_eq!(scene.laptop.resume(&scene.written.id, &[]).code, "worktree");
    assert_eq!(scene.here.state(), before);

    // Nor is an edit that was saved only after the other machine had gone on without it.
    let scene = Scene::new();
    let there = scene.there();
    scene.laptop.down();
    scene.desktop.resume(&scene.written.id, &[]);
    there.write("desktop.txt", "the desktop's\n");
    scene.desktop.down();
    scene.here.write("late.txt", "the laptop's\n");
    scene.laptop.up();
    scene.laptop.sync();
    reunite(&scene.desktop, &scene.laptop);
    assert_eq!(scene.laptop.resume(&scene.written.id, &[]).code, "worktree");
    assert_eq!(scene.here.read("late.txt"), "the laptop's\n");
}

#[test]
fn a_hand_edit_travels_unasked() {
    let scene = Scene::new();
    let there = scene.there();
    let before = entries(&scene.desktop);
    scene.here.write("by-hand.txt", "after the last turn\n");
    eventually("the snapshot and its checkpoint have arrived", || {
        entries(&scene.desktop) >= before + 2
    });
    scene.laptop.kill();
    scene.desktop.resume(&scene.written.id, &[]);
    assert_eq!(there.state(), scene.here.state());
}

#[test]
fn a_missing_project_is_cloned_only_when_asked() {
    let scene = Scene::new();
    assert!(scene.refusal(&[]).contains("--clone"));
    let clone = scene.desktop.home().path().join("code/shop");
    assert!(!clone.exists());
    let mut terminal = scene.desktop.terminal(
        scene.desktop.home().path(),
        &["pan", "vault", "resume", &scene.written.id, "--no-launch"],
    );
    terminal.wait_for("Clone it from");
    terminal.press(Key::Enter);
    assert_eq!(terminal.wait_for_exit(), 0, "{}", terminal.screen());
    assert_eq!(scene.desktop.checkout(clone).state(), scene.here.state());
}

#[test]
fn a_repository_made_during_the_conversation_comes_whole_from_the_vault() {
    let [laptop, desktop] = mesh(["laptop", "desktop"]);
    let here = laptop.checkout(laptop.folder("fresh"));
    let written = Written::new(&laptop, here.path(), "start a project");
    laptop.sync();
    here.git(&["init"]);
    here.write("first.txt", "1\n");
    here.commit("Begin");
    here.write("second.txt", "2\n");
    written.add_turn("go on");
    laptop.sync();
    laptop.kill();
    desktop.sync();
    let resumed = desktop.resume(&written.id, &["--clone"]);
    assert_eq!(desktop.checkout(resumed.cwd).state(), here.state());
}

#[test]
fn a_base_that_cannot_be_fetched_is_named_and_the_conversation_goes_on_without_code() {
    let ([laptop, desktop], remote) = (mesh(["laptop", "desktop"]), Remote::new("shop"));
    let (here, there) = (laptop.clone_of(&remote, "shop"), desktop.clone_of(&remote, "shop"));
    here.write("pushed.txt", "pushed\n");
    here.commit("Push something");
    here.git(&["push"]);
    let id = Written::new(&laptop, here.path(), "start").id;
    laptop.sync();
    laptop.kill();
    drop(remote);
    desktop.sync();
    let before = there.state();
    let refusal = desktop.pan_fails(1, &["vault", "resume", &id, "--no-launch"]);
    assert!(refusal.contains("could not fetch") && refusal.contains("--no-code"), "{refusal}");
    assert_eq!(desktop.conversation(&id).machine, "laptop");
    assert_eq!(desktop.resume(&id, &["--no-code", "--on-drift", "continue"]).code, "none");
    assert_eq!(there.state(), before);
}

#[test]
fn drift_is_listed_cancels_without_a_terminal_and_can_be_told_to_the_agent() {
    let scene = Scene::new();
    let there = scene.there();
    let before = there.state();
    for flags in [&["--no-code"][..], &["--no-code", "--on-drift", "cancel"]] {
        let refusal = scene.refusal(flags);
        assert!(refusal.contains("feature") && refusal.contains("--on-drift"), "{refusal}");
    }
    assert_eq!(scene.desktop.conversation(&scene.written.id).machine, "laptop");
    let resumed = scene.desktop.resume(&scene.written.id, &["--no-code", "--on-drift", "note"]);
    assert_eq!((&*resumed.code, there.state()), ("none", before));
    scene.desktop.agent(Harness::ClaudeCode).prompt_resumed(&resumed, "go on");
    assert!(
        scene.desktop.model().request_for("go on").contains("code differs from what you last saw")
    );
}

#[test]
fn an_old_conversation_gets_no_snapshot_and_drifts_by_its_transcript() {
    let ([laptop, desktop], remote) = (mesh(["laptop", "desktop"]), Remote::new("shop"));
    let (here, there) = (laptop.clone_of(&remote, "shop"), desktop.clone_of(&remote, "shop"));
    here.write("today.txt", "has nothing to do with it\n");
    there.git(&["switch", "--create", "other"]);
    let written = Written::empty(&laptop, here.path());
    written.add(written.turn("long ago").replace(r#""timestamp":"2"#, r#""timestamp":"1"#));
    laptop.sync();
    desktop.sync();
    let id = desktop.list().remove(0).id;
    let refusal = desktop.pan_fails(1, &["vault", "resume", &id, "--no-launch"]);
    assert!(refusal.contains("main") && refusal.contains("other"), "{refusal}");
    assert_eq!(desktop.resume(&id, &["--on-drift", "continue"]).code, "none");
    assert!(!there.path().join("today.txt").exists());
}

#[test]
fn an_earlier_version_continues_as_a_fork_with_that_versions_code() {
    let scene = Scene::new();
    let (there, then) = (scene.there(), scene.here.state());
    for turn in 2..=6 {
        scene.written.add_turn(&format!("turn {turn}"));
        scene.here.write(&format!("turn-{turn}.txt"), "later\n");
        scene.sync();
    }
    let id = scene.desktop.conversation(&scene.written.id).id;
    let versions: Vec<serde_json::Value> = scene.desktop.pan_json(&["vault", "versions", &id]);
    assert_eq!(versions.len(), 6);
    let fork =
        scene.desktop.resume(&format!("{id}@{}", versions[0]["version"].as_str().unwrap()), &[]);
    assert_eq!(there.state(), then);
    Written::resumed(&scene.desktop, &fork).add_turn("another way");
    scene.desktop.sync();
    scene.laptop.sync();
    assert_eq!(texts(&scene.laptop, &fork.id, "user"), ["start", "another way"]);
    assert_eq!(scene.laptop.conversation(&fork.id).parent, Some(id.clone()));
    let original = scene.laptop.conversation(&id);
    assert_eq!((original.prompts, original.local), (6, true));

    let latest = scene.desktop.resume(&id, &[]);
    let worktree = scene.desktop.checkout(latest.cwd.parent().unwrap());
    assert_eq!(
        (&*latest.code, there.state(), worktree.state().status),
        ("worktree", then, scene.here.state().status)
    );
}

#[test]
fn an_earlier_version_has_the_code_of_the_machine_that_took_that_turn() {
    let scene = Scene::new();
    let (_there, then) = (scene.there(), scene.here.state());
    let resumed = scene.desktop.resume(&scene.written.id, &["--no-code", "--on-drift", "continue"]);
    scene.desktop.sync();
    Written::resumed(&scene.desktop, &resumed).add_turn("without the code");
    scene.desktop.sync();
    let fork = scene.desktop.resume(&format!("{}@1", resumed.id), &["--worktree"]);
    assert_eq!(scene.desktop.checkout(fork.cwd.parent().unwrap()).state(), then);
}

#[test]
fn ignored_config_is_named_and_travels_only_when_carried() {
    let scene = Scene::new();
    let there = scene.there();
    scene.here.write(".gitignore", ".env*\n");
    scene.here.write(".env", "KEY=laptop\n");
    scene.here.write(".env.local", "LOCAL=laptop\n");
    let plan =
        scene.desktop.api(json!({"type": "plan_continue", "id": scene.written.id, "options": {}}));
    assert!(plan["notes"].to_string().contains("not have them here: .env, .env.local."), "{plan}");
    scene.desktop.resume(&scene.written.id, &[]);
    assert!(!there.path().join(".env").exists());

    there.write(".env.local", "LOCAL=desktop\n");
    scene.laptop.resume(&scene.written.id, &[]);
    let mut carry = scene.laptop.pan_command(&["vault", "carry", ".env*"]);
    pan_tests::Run::run(carry.current_dir(scene.here.path())).success();
    let (_, notes) = resume_noting(&scene.desktop, &scene.written.id, &[]);
    assert_eq!([there.read(".env"), there.read(".env.local")], ["KEY=laptop\n", "LOCAL=desktop\n"]);
    assert!(notes.contains("left as they are: .env.local"), "{notes}");
}

#[test]
fn what_stays_behind_is_named_before_the_user_confirms() {
    let scene = Scene::new();
    let there = scene.there();
    scene.laptop.checkout(scene.laptop.folder("code/shop/nested")).git(&["init"]);
    scene.here.write("Case.txt", "upper\n");
    scene.here.write("case.txt", "lower\n");
    let before = there.state();
    let mut terminal = scene
        .desktop
        .terminal(there.path(), &["pan", "vault", "resume", &scene.written.id, "--no-launch"]);
    terminal.wait_for("Continue without those?");
    let screen = terminal.screen();
    assert!(screen.contains("nested") && screen.contains("Case.txt, case.txt"), "{screen}");
    terminal.submit("n");
    assert_eq!((terminal.wait_for_exit(), there.state()), (1, before));
}

#[test]
fn a_folder_of_repositories_brings_each() {
    let [laptop, desktop] = mesh(["laptop", "desktop"]);
    let remotes = ["api", "site"].map(Remote::new);
    let here = [
        laptop.clone_of(&remotes[0], "suite/api"),
        laptop.clone_of(&remotes[1], "suite/apps/site"),
    ];
    here.iter().for_each(do_some_work);
    let id = Written::new(&laptop, laptop.folder("suite"), "start").id;
    laptop.sync();
    let api = desktop.clone_of(&remotes[0], "work/all/api");
    desktop.sync();

    let resumed = desktop.resume(&id, &["--clone"]);
    assert_eq!((&*resumed.code, &resumed.cwd), ("in-place", &desktop.folder("work/all")));
    assert_eq!(
        [api.state(), desktop.checkout(resumed.cwd.join("apps/site")).state()],
        here.each_ref().map(Checkout::state)
    );

    here[0].write("own.txt", "the laptop's own later work\n");
    api.write("desktop.txt", "the desktop's\n");
    let back = laptop.resume(&id, &[]);
    assert_eq!(back.code, "worktree");
    assert_eq!(fs::read_to_string(back.cwd.join("api/desktop.txt")).unwrap(), "the desktop's\n");
    assert!(
        back.cwd.join("apps/site/notes/untracked.txt").exists()
            && here[0].path().join("own.txt").exists()
    );
}

#[test]
fn a_folder_that_is_no_repository_continues_in_the_matching_folder_or_the_one_named() {
    let [laptop, desktop] = mesh(["laptop", "desktop"]);
    write(laptop.folder("papers/draft").join("text.md"), "stays");
    let id = Written::new(&laptop, laptop.folder("papers/draft"), "start").id;
    let outside = Written::new(&laptop, "/nowhere/on/this/machine", "outside").id;
    laptop.sync();
    desktop.sync();
    let resumed = desktop.resume(&id, &[]);
    assert_eq!((&*resumed.code, resumed.cwd), ("none", desktop.home().path().join("papers/draft")));
    assert!(desktop.pan_fails(1, &["vault", "resume", &outside, "--no-launch"]).contains("--cwd"));
    desktop.folder("named");
    assert_eq!(desktop.resume(&outside, &["--cwd", "named"]).cwd, desktop.folder("named"));
}

#[test]
fn a_repository_of_dotfiles_at_the_top_of_the_home_folder_is_never_snapshotted() {
    let [laptop, desktop] = mesh(["laptop", "desktop"]);
    laptop.checkout(laptop.home().path()).git(&["init"]);
    let id = Written::new(&laptop, laptop.folder("notes"), "start").id;
    laptop.sync();
    desktop.sync();
    let plan = desktop.api(json!({"type": "plan_continue", "id": id, "options": {}}));
    assert_eq!((&plan["snapshot"], &plan["code"]), (&json!(null), &json!("none")));
}

#[test]
fn a_hand_edit_travels_though_the_old_terminal_closed_meanwhile() {
    let scene = Scene::new();
    let there = scene.there();
    let resumed = scene.desktop.resume(&scene.written.id, &[]);
    scene.written.add("{\"type\":\"cost-state\"}\n");
    scene.sync();
    there.write("by-hand.txt", "on the desktop\n");
    scene.desktop.sync();
    Written::resumed(&scene.desktop, &resumed).add_turn("changes no file");
    scene.laptop.resume(&scene.written.id, &[]);
    assert_eq!(scene.here.state(), there.state());
}

#[test]
fn each_side_of_a_fork_keeps_its_own_code_and_side_files() {
    let scene = Scene::new();
    let there = scene.there();
    let document = |written: &Written| written.path.with_extension("").join("workflows/state.json");
    write(document(&scene.written), "shared");
    scene.sync();
    scene.laptop.down();
    let resumed = scene.desktop.resume(&scene.written.id, &[]);
    let on_desktop = Written::resumed(&scene.desktop, &resumed);
    for (machine, written, checkout) in
        [(&scene.desktop, &on_desktop, &there), (&scene.laptop, &scene.written, &scene.here)]
    {
        written.add_turn(machine.name());
        write(document(written), machine.name());
        checkout.write(&format!("{}.txt", machine.name()), "own");
        machine.sync();
        machine.down();
    }
    scene.laptop.up();
    reunite(&scene.desktop, &scene.laptop);

    let fork = scene.desktop.list().into_iter().find(|row| row.parent.is_some()).unwrap().id;
    assert_eq!(
        [&resumed.id, &fork].map(|id| restored(&scene.desktop, id).remove(1)),
        [&b"desktop"[..], b"laptop"]
    );
    let (main, fork) = (scene.laptop.resume(&resumed.id, &[]), scene.desktop.resume(&fork, &[]));
    assert_eq!([main.code, fork.code], ["worktree"; 2]);
    assert!(main.cwd.join("../desktop.txt").exists() && fork.cwd.join("../laptop.txt").exists());
    assert_eq!([scene.here.read("laptop.txt"), there.read("desktop.txt")], ["own"; 2]);
}
