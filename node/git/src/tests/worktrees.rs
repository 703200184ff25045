//! Cutting worktrees, following their branches, and looking through them.

use super::world::*;
use crate::*;

fn cut(machine: &Machine<'_>, start: &Start, name: &str, carry: &[String]) -> Result<Checkout> {
    let folder = machine.home.join("worktrees").join(name);
    cut_worktree(&machine.checkout(), start, &folder, "task", (&machine.store, carry))
}

fn at_head(machine: &Machine<'_>) -> Start {
    Start::Commit(machine.checkout().resolve("HEAD").unwrap())
}

#[test]
fn a_worktree_is_cut_from_any_start_and_the_checkout_stays_as_it_is() {
    isolated(|world| {
        let (a, b) = world.pair();
        a.sh("echo newer > newer; git add -A; git commit -qm newer; git push -q
            git checkout -qb theirs; mkdir hooks; printf '#!/bin/sh\ntouch ~/ran' > hooks/post-checkout
            chmod +x hooks/*; git add -A; git commit -qm theirs
            git push -q origin HEAD:refs/pull/7/head HEAD~2:refs/merge-requests/8/head");
        b.sh("git config core.hooksPath hooks; echo staged >> a.txt; git add a.txt; echo x > new
            echo secret > keys.log; echo other > other.log; git branch pan/task/deep");
        let look = || (verdict(&b.root), b.sh("git branch --show-current; cksum .git/index"));
        let before = look();

        for (name, start, branch, subject) in [
            ("head", at_head(&b), "pan/task-2", "first"),
            ("fetched", Start::Fetched("main".into()), "pan/task-3", "newer"),
            ("github", Start::PullRequest(7), "pan/task-4", "theirs"),
            ("gitlab", Start::PullRequest(8), "pan/task-5", "first"),
        ] {
            let made = cut(&b, &start, name, &["keys.log".into()]).unwrap();
            assert_eq!(
                sh(
                    &made.root,
                    "git branch --show-current; git log -1 --format=%s; git status -s; ls *.log"
                ),
                format!("{branch}\n{subject}\nkeys.log\n")
            );
            assert_eq!(cut(&b, &start, name, &[]).unwrap(), made, "a second call changes nothing");
        }
        for start in [Start::PullRequest(9), Start::Fetched("no:refs/heads/main".into())] {
            assert!(cut(&b, &start, "none", &[]).is_err());
            assert!(!b.home.join("worktrees/none").exists());
        }
        assert_eq!(look(), before);
        b.sh("test ! -e ~/ran");

        // As a git that was killed leaves it.
        b.sh("git worktree add -q --lock --detach ../worktrees/.unfinished/again; rm ../worktrees/.unfinished/again/a.txt");
        assert_eq!(sh(&cut(&b, &at_head(&b), "again", &[]).unwrap().root, "git status -s"), "");
    });
}

#[test]
fn a_checkout_or_a_reset_is_a_move_and_ordinary_work_is_not() {
    isolated(|world| {
        let a = world.init("a", FIRST_COMMIT);
        let made = cut(&a, &at_head(&a), "one", &[]).unwrap();
        let mut home = made.head().unwrap();
        for work in [
            "echo 1 > one; git add -A; git commit -qm one",
            "git commit -q --amend -m better",
            "echo 2 >> one; git reset -q --hard",
            "git branch -m renamed",
        ] {
            sh(&made.root, work);
            let Drift::Settled(now) = made.drift_from(&home).unwrap() else { panic!("{work}") };
            home = now;
        }
        for moving in
            ["git checkout -qb other", "git checkout -q HEAD~", "git reset -q --hard HEAD~"]
        {
            sh(&made.root, moving);
            assert!(matches!(made.drift_from(&home).unwrap(), Drift::Moved(_)), "{moving}");
            switch_back(&made, &home).unwrap();
            assert_eq!(made.head().unwrap(), home);
        }
        for costly in [
            "git checkout -q other; echo 3 > one; git commit -qam three; echo mine > one",
            "git checkout -q --detach; git commit -qam stranded",
        ] {
            let before = (sh(&made.root, costly), verdict(&made.root)).1;
            assert!(switch_back(&made, &home).is_err(), "{costly}");
            assert_eq!(verdict(&made.root), before);
        }
    });
}

#[test]
fn g6_ignored_files_count_unless_tools_make_them_again() {
    isolated(|world| {
        let a = world.init("a", FIRST_COMMIT);
        let made = cut(&a, &at_head(&a), "one", &[]).unwrap();
        a.sh("mkdir -p .git/info; printf '.env\ndata/\nnode_modules\n' > .git/info/exclude");
        sh(
            &made.root,
            "mkdir build data src/node_modules; touch .env a.log build/a data/a src/node_modules/a",
        );
        let ignored = vec![".env".into(), "data/".into()];
        assert_eq!(contents_of(&made).unwrap(), Contents { work: None, ignored });

        sh(
            &made.root,
            "touch .env.example; git add .env.example; git commit -qm example; mkdir build/api
            touch build/.env build/api/.env.local data/.env src/node_modules/.env",
        );
        let ignored = [".env", "data/", "build/.env", "build/api/.env.local"].map(String::from);
        assert_eq!(contents_of(&made).unwrap(), Contents { work: None, ignored: ignored.into() });
    });
}

#[test]
fn g7_looking_at_a_worktree_leaves_its_index_alone() {
    isolated(|world| {
        let a = world.init("a", FIRST_COMMIT);
        let made = cut(&a, &at_head(&a), "one", &[]).unwrap();
        let home = made.head().unwrap();
        std::thread::scope(|scope| {
            let commits =
                "for n in $(seq 30); do touch b.txt; echo $n > a.txt; git commit -qam $n; done";
            let committing = scope.spawn(|| sh(&made.root, commits));
            while !committing.is_finished() {
                contents_of(&made).unwrap();
                assert!(matches!(made.drift_from(&home).unwrap(), Drift::Settled(_)));
            }
        });
    });
}

#[test]
fn a_conversations_folder_is_never_made_outside_its_worktree() {
    isolated(|world| {
        let a = world.init("a", FIRST_COMMIT);
        a.sh("ln -s \"$PWD/src\" web; git add web; git commit -qm link");
        let made = cut(&a, &at_head(&a), "one", &[]).unwrap();
        for (folder, is_inside) in [
            ("", true),
            ("new/app", true),
            ("web", false),
            ("web/app", false),
            ("../out", false),
            ("src//./new/", true),
        ] {
            assert_eq!(made.make_folder(&made.root.join(folder)).is_ok(), is_inside, "{folder}");
        }
        assert!(made.root.join("new/app").is_dir() && !a.root.join("src/app").exists());
    });
}
