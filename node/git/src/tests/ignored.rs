//! Ignored files: configuration is named, and what the carry list names travels and harms nothing.

use std::sync::mpsc;
use std::time::Duration;

use super::cut_short;
use super::world::*;
use crate::*;

const RULES: &str = r"printf '.env*\n*.local.*\nnode_modules\nkeys/\n*.pem\n' >> .gitignore
    git commit -qam rules; git push -q";

fn pair(world: &World) -> (Machine<'_>, Machine<'_>) {
    let a = world.first(FIRST_COMMIT);
    a.sh(RULES);
    (a, world.cloned("b", ""))
}

fn list(patterns: &str) -> Vec<String> {
    patterns.split_whitespace().map(str::to_owned).collect()
}

fn carrying(machine: &Machine, patterns: &str) -> Snapshotter {
    let mut snapshotter = machine.snapshotter();
    snapshotter.carry(&list(patterns));
    snapshotter
}

fn worktree(carry: &str) -> Options {
    Options { force_worktree: true, carry: list(carry), ..Options::default() }
}

#[test]
fn configuration_is_named_where_it_will_be_missing() {
    isolated(|world| {
        let (a, b) = pair(world);
        let before = a.take();
        let snapshot = a.save(
            "mkdir -p .claude node_modules/x; touch .env src/deep/.env.test .claude/settings.local.json
            touch node_modules/x/.env x.log .env.bak",
        );
        let all = [".env", ".claude/settings.local.json", "src/deep/.env.test"];
        assert_eq!(snapshot.config, all);
        assert_eq!((snapshot.id(), snapshot.carried()), (before.id(), Vec::new()));
        assert_eq!(missing_config(&snapshot), all);

        b.sh("touch .env");
        assert_eq!(b.plan(&snapshot).missing_config(), all[1..]);
        assert_eq!(b.plan_with(&snapshot, &worktree("")).unwrap().missing_config(), all);
        assert_eq!(b.plan_with(&snapshot, &worktree(".env")).unwrap().missing_config(), all[1..]);
        let carried = a.save_with(&mut carrying(&a, ".env.*"), "");
        assert_eq!(b.plan(&carried).missing_config(), all[1..2]);

        let many = a.save("for n in $(seq 60); do touch src/.env.$n; done");
        assert_eq!((many.config.len(), &*many.config[0]), (50, ".env"));
    });
}

#[test]
fn patterns_enter_only_the_ignored_folders_that_they_name() {
    isolated(|world| {
        let (a, _) = pair(world);
        a.sh("mkdir -p keys/old node_modules/x src/keys; git init -q keys/repo
            touch .env src/.env keys/a keys/old/b keys/repo/c src/keys/a node_modules/x/.env new
            echo '!old/' >> .gitignore");
        let id = a.take().id();
        for (patterns, expected) in [
            (".env", ".env src/.env"),
            ("**/.env", ".env src/.env"),
            ("/.env new a.txt", ".env"),
            (".env !src/.env", ".env"),
            ("keys/", "keys/a keys/old/b src/keys/a"),
            ("/keys !old/", "keys/a"),
            ("**/keys/a", "keys/a src/keys/a"),
            ("keys/**/b node_modules/*/.env", "keys/old/b node_modules/x/.env"),
        ] {
            let snapshot = carrying(&a, patterns).take().unwrap();
            assert_eq!((snapshot.carried(), snapshot.id()), (list(expected), id), "{patterns}");
        }
    });
}

#[test]
fn an_untracked_file_that_only_its_owner_may_read_arrives_so() {
    isolated(|world| {
        let (a, b) = pair(world);
        b.restore(&a.save_with(
            &mut carrying(&a, ""),
            "echo key > id; chmod 600 id; echo x > open; chmod 644 open",
        ));
        assert_eq!(b.sh("find id open -perm 600").trim(), "id");
    });
}

#[test]
fn carried_files_arrive_with_their_modes_and_replace_nothing() {
    isolated(|world| {
        let (a, b) = pair(world);
        let mut snapshotter = carrying(&a, ".env* keys/");
        let first = a.save_with(
            &mut snapshotter,
            "echo secret > .env; chmod 600 .env; mkdir keys; echo run > keys/run; chmod 750 keys/run
            ln -s .env .env.link; echo theirs > .env.mine; echo same > .env.same",
        );
        assert!(!first.is_dirty());
        b.sh("echo mine > .env.mine; echo same > .env.same");
        let applied = b.restore(&first);
        assert_eq!(applied.outcome, Outcome::Unchanged);
        assert_eq!(applied.carried.written, [".env", ".env.link", "keys/run"]);
        assert_eq!(applied.carried.different, [".env.mine"]);
        assert_eq!(
            b.sh("cat .env .env.mine; readlink .env.link; ls -l .env keys/run | cut -c-10"),
            "secret\nmine\n.env\n-rw-------\n-rwxr-x---\n"
        );

        let second = a.save_with(&mut snapshotter, "echo new > .env; echo more > keys/more");
        assert_eq!(second.id(), first.id());
        assert_eq!(b.restore(&second).carried.written, ["keys/more"]);
        let third = a.save_with(&mut snapshotter, "echo 1 >> a.txt; git add -A; echo 3 > keys/3");
        b.follow(&a, &third, Outcome::InPlace);
        assert_eq!(b.sh("cat .env keys/3"), "secret\n3\n");
        for machine in [a, b] {
            machine.sh("! git cat-file -e $(git hash-object keys/3)");
        }
    });
}

#[test]
fn a_carried_file_is_not_written_through_a_link_or_where_git_would_commit_it() {
    isolated(|world| {
        let (a, b) = pair(world);
        let snapshot = a.save_with(
            &mut carrying(&a, "node_modules/ .env token"),
            "mkdir .git/info; echo token > .git/info/exclude; mkdir node_modules; touch node_modules/x .env token",
        );
        b.sh("mkdir ../outside; ln -s ../outside node_modules; ln -s ../outside/env .env");
        let Carried { written, different, not_ignored } = b.restore(&snapshot).carried;
        assert_eq!(
            [written, different, not_ignored],
            ["", ".env node_modules/x", "token"].map(list)
        );
        assert_eq!(b.sh("ls -A ../outside; git status --porcelain"), "");

        for path in ["../outside/x", ".git/hooks/pre-commit"] {
            let mut malformed = snapshot.clone();
            malformed.carried[0].path = path.into();
            let refused = b.plan_with(&malformed, &Options::default());
            assert!(matches!(refused, Err(Error::UnsafePath(_))));
        }
    });
}

#[test]
fn a_worktree_takes_local_files_first_and_a_clone_takes_the_snapshots() {
    isolated(|world| {
        let (a, b) = pair(world);
        let snapshot = a.save_with(&mut carrying(&a, ".env*"), "echo a > .env; echo a > .env.a");
        b.sh("echo b > .env; echo b > b.pem; echo b > x.log");
        let plan = || b.plan_with(&snapshot, &worktree("*.pem")).unwrap();
        let applied = b.apply(plan()).unwrap();
        assert_eq!(applied.carried.written, [".env", ".env.a", "b.pem"]);
        let check = "cat .env .env.a b.pem; test ! -e x.log; git status --porcelain";
        assert_eq!(sh(&applied.root, check), "b\na\nb\n");
        b.sh("test ! -e .env.a");

        let foreign = Options { is_foreign: true, ..worktree("*.pem") };
        let applied = b.apply(b.plan_with(&snapshot, &foreign).unwrap()).unwrap();
        assert_eq!(sh(&applied.root, "cat .env; test ! -e b.pem"), "a\n");

        assert!(cut_short(2, || b.apply(plan())));
        assert_eq!(sh(&recover(&b.journal()).unwrap()[0].root, check), "b\na\nb\n");

        let c = world.machine("c");
        c.receive();
        let cloned = clone(&c.store, Some(&world.url()), Some(&snapshot), &c.root, &c.journal());
        assert_eq!(cloned.unwrap().carried.written, [".env", ".env.a"]);
    });
}

#[test]
fn what_passes_the_limits_is_named() {
    isolated(|world| {
        let (a, _) = pair(world);
        let mut snapshotter = carrying(&a, "keys/");
        a.sh("mkdir keys; echo small > keys/small; head -c 10000000 /dev/zero > keys/large");
        let snapshot = snapshotter.take().unwrap();
        assert_eq!(snapshot.carried(), ["keys/small"]);
        assert_eq!(
            snapshot.left_behind[0].to_string(),
            "\"keys/large\" stays behind: the carry list takes at most 200 files and 10 MB."
        );
        a.sh("for n in $(seq 205); do touch keys/$n; done");
        let snapshot = snapshotter.take().unwrap();
        assert_eq!((snapshot.carried().len(), snapshot.counts.left_behind), (200, 7));
    });
}

#[test]
fn edits_are_watched_and_the_list_can_change() {
    isolated(|world| {
        let (a, b) = pair(world);
        let (sender, changes) = mpsc::channel();
        let mut snapshotter = a.snapshotter();
        snapshotter.watch(move || _ = sender.send(())).unwrap();
        a.save_with(&mut snapshotter, "mkdir keys; echo 0 > .env; echo 0 > keys/a");
        let patterns = ".env keys/";
        snapshotter.carry(&list(patterns));
        let mut last = a.save_with(&mut snapshotter, "");
        for script in [
            "echo 1 >> .env",
            "echo 1 >> keys/a",
            "mkdir keys/in; touch keys/in/b",
            "echo 1 >> keys/in/b",
            "chmod 700 keys/a",
            "touch src/.env.test",
            "rm src/.env.test",
            "rm -r keys/in",
        ] {
            changes.try_iter().count();
            a.sh(script);
            changes.recv_timeout(Duration::from_secs(60)).expect(script);
            let snapshot = a.save_with(&mut snapshotter, "");
            assert_ne!(snapshot, last, "{script}");
            assert_eq!(snapshot, carrying(&a, patterns).take().unwrap(), "{script}");
            last = snapshot;
        }
        b.restore(&last);
        assert_eq!(b.sh("cat .env keys/a"), "0\n1\n0\n1\n");
        snapshotter.carry(&[]);
        assert_eq!(snapshotter.take().unwrap(), a.take());
    });
}
