//! A node that is killed at any step of a restore leaves nothing half done once it has restarted.
//!
//! The steps are its runs of git: a script in git's place kills the node before or after the nth.

use std::fs;
use std::path::PathBuf;

use pan_tests::{
    Checkout, Generator, GitState, Harness, Machine, Remote, Run, eventually, is_alive, system,
    write,
};

use crate::support::wait_for_restores;

/// Counts the node's runs of git down, twice each, and kills the node at zero. The file `fuse`
/// holds the node's process id and the count. `pack-objects` is left out: snapshots run it too, at
/// any time, and it writes only to its output.
const GIT: &str = r#"
fuse=$TMPDIR/fuse
tick() {
    [ -e "$fuse" ] && read -r node left < "$fuse" && [ "$node" = "$PPID" ] || return 0
    [ "$left" = 0 ] || { echo "$node $((left - 1))" > "$fuse"; return 0; }
    rm "$fuse"
    kill -KILL "$node"
    exit 1
}
case " $* " in *" pack-objects "*) exec real-git "$@" ;; esac
tick
real-git "$@" || exit
tick
"#;

#[test]
fn a_restore_in_place_is_finished_or_undone_after_a_kill() {
    kill_at_each_step("in-place", |_| {});
}

#[test]
fn a_new_worktree_is_finished_or_undone_after_a_kill() {
    kill_at_each_step("worktree", |checkout| {
        checkout.write("README.md", "Mine, staged.\n");
        checkout.git(&["add", "README.md"]);
        checkout.write("notes.txt", "Mine, untracked.\n");
    });
}

fn kill_at_each_step(outcome: &str, own_work: impl Fn(&Checkout)) {
    let (desktop, remote) = (Machine::new("desktop"), Remote::new("shop"));
    let target = desktop.clone_of(&remote, "src/shop");
    target.write("target/build.log", "Mine, ignored.\n");
    own_work(&target);
    let before = target.state();
    let (session, source) = receive_work(&desktop, &remote);
    let rewind = remember(&desktop);
    let fuse = put_script_in_place_of_git(&desktop);

    let cwd = ["--cwd", target.path().to_str().unwrap()];
    let (mut finished, mut undone) = (0, 0);
    for step in 0.. {
        rewind();
        let node = desktop.up().pid;
        write(&fuse, format!("{node} {step}\n"));
        let attempt =
            desktop.try_pan(&[&["vault", "resume", &session, "--no-launch"][..], &cwd].concat());
        if fs::remove_file(&fuse).is_ok() {
            attempt.success();
            break;
        }
        assert_ne!(attempt.code, Some(0), "step {step}: {attempt}");
        eventually("the node is dead", || !is_alive(node));

        desktop.up();
        wait_for_restores(&desktop);
        let states =
            Vec::from_iter(work_trees(&target).iter().map(|root| desktop.checkout(root).state()));
        let done = if outcome == "worktree" { vec![&before, &source] } else { vec![&source] };
        if states.iter().eq(done) {
            finished += 1;
        } else {
            assert_eq!(states, std::slice::from_ref(&before), "step {step}");
            undone += 1;
        }

        let resumed = desktop.resume(&session, &cwd);
        assert!([outcome, "unchanged"].contains(&&*resumed.code), "step {step}: {resumed:?}");
        let restored = desktop.checkout(&resumed.cwd).state();
        // The branch of an earlier worktree is taken, so a second gets another name.
        assert_eq!(GitState { branch: source.branch.clone(), ..restored }, source, "step {step}");
        if outcome == "worktree" {
            assert_eq!(target.state(), before, "step {step}");
        }
        assert_eq!(target.read("target/build.log"), "Mine, ignored.\n");
        target.git(&["fsck", "--no-dangling"]);
        desktop.kill();
    }
    assert!(finished >= 10 && undone >= 2, "{finished} were finished and {undone} undone");
}

/// Gives `desktop` another machine's conversation, whose code needs every kind of step, and stops
/// both nodes. Returns the session's id and the state of its checkout.
fn receive_work(desktop: &Machine, remote: &Remote) -> (String, GitState) {
    let laptop = Machine::new("laptop");
    let source = laptop.clone_of(remote, "code/shop");
    source.git(&["switch", "--create", "topic", "--track", "origin/main"]);
    source.write("src/cart.rs", "// Committed.\n");
    source.commit("Add a cart");
    source.write("src/main.rs", "// Staged.\n");
    source.git(&["add", "src/main.rs"]);
    source.write("src/main.rs", "// Staged.\n// Not staged.\n");
    source.write("docs/untracked.md", "Untracked.\n");
    source.write("intended.md", "Intended.\n");
    source.git(&["add", "--intent-to-add", "intended.md"]);
    source.git(&["rm", "README.md"]);

    let mut transcript =
        Generator::new(1).conversation(&laptop, Harness::ClaudeCode, &source, 5_000);
    transcript.add_prompt("Go on.");
    laptop.up();
    desktop.up();
    laptop.pair(desktop);
    laptop.sync();
    desktop.sync();
    laptop.kill();
    desktop.kill();
    (transcript.session_id, source.state())
}

/// Copies a stopped machine's home, and returns what puts the copy back.
fn remember(machine: &Machine) -> impl Fn() {
    let run = |script: &str| {
        machine.command(&["sh", "-ec", script]).current_dir(machine.home().root()).run().success();
    };
    run("cp -a home earlier");
    move || run("rm -rf home; cp -a earlier home")
}

/// Returns the path of the script's fuse.
fn put_script_in_place_of_git(machine: &Machine) -> PathBuf {
    let home = machine.home();
    home.install("real-git", &system("git"));
    home.install_script("git", GIT);
    home.temp().join("fuse")
}

/// The roots of a repository's work trees, the main one first.
fn work_trees(checkout: &Checkout) -> Vec<PathBuf> {
    let list = checkout.git(&["worktree", "list", "--porcelain"]);
    let roots = list.lines().filter_map(|line| line.strip_prefix("worktree "));
    roots.map(PathBuf::from).collect()
}
