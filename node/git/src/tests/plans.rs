//! Where a snapshot goes, and that whatever was there survives.

use super::world::*;
use crate::*;

/// Checks that after `script` on the target, a snapshot goes to a new worktree and nowhere else.
fn goes_to_a_worktree(script: &str, obstacle: Obstacle, branch: &str) {
    isolated(|world| {
        let (a, b) = world.pair();
        let snapshot =
            a.save("echo theirs >> a.txt; mkdir build; echo new > build/new; git add -f build");
        b.sh(script);
        let own_files = || {
            contents(&b.root).into_iter().filter(|(path, _)| !path.starts_with(b.root.join(".git")))
        };
        let before = (verdict(&b.root), Vec::from_iter(own_files()));
        assert_eq!(
            b.plan(&snapshot).action,
            Action::Worktree { reason: obstacle, branch: Some(branch.into()) }
        );
        let worktree = b.follow(&a, &snapshot, Outcome::Worktree);
        assert!(worktree.root.starts_with(b.home.join("worktrees")));
        assert_eq!(worktree.sh("git branch --show-current").trim(), branch);
        assert_eq!((verdict(&b.root), Vec::from_iter(own_files())), before);
    });
}

#[test]
fn other_uncommitted_work_is_left_alone() {
    goes_to_a_worktree("echo mine > mine", Obstacle::UncommittedWork, "pan/main");
}

#[test]
fn a_worktree_gets_the_real_branch_when_that_is_free() {
    goes_to_a_worktree(
        "git switch -qc other; echo mine >> b.txt",
        Obstacle::UncommittedWork,
        "main",
    );
}

#[test]
fn an_ignored_file_in_the_way_is_left_alone() {
    goes_to_a_worktree(
        "mkdir build; echo mine > build/new",
        Obstacle::InTheWay("build/new".into()),
        "pan/main",
    );
}

#[test]
fn an_ignored_link_is_not_followed() {
    goes_to_a_worktree(
        "mkdir .git/info; echo build > .git/info/exclude; ln -s docs build",
        Obstacle::InTheWay("build".into()),
        "pan/main",
    );
}

#[test]
fn an_edit_that_git_overlooks_is_left_alone() {
    let script = "git update-index --assume-unchanged a.txt; echo mine > a.txt";
    goes_to_a_worktree(script, Obstacle::InTheWay("a.txt".into()), "pan/main");
}

#[test]
fn a_rebase_under_way_is_left_alone() {
    goes_to_a_worktree(
        "git commit -q --allow-empty -m x; git rebase -q --exec false HEAD~ || true",
        Obstacle::Operation("rebase"),
        "pan/main",
    );
}

#[test]
fn commits_on_no_branch_are_left_alone() {
    goes_to_a_worktree(
        "git switch -q --detach; git commit -q --allow-empty -m mine",
        Obstacle::DetachedCommits,
        "main",
    );
}

#[test]
fn a_branch_checked_out_elsewhere_is_left_alone() {
    let script = "git switch -qc pan/main/x; git worktree add -q ../linked main";
    goes_to_a_worktree(script, Obstacle::BranchTaken("main".into()), "pan/main-2");
}

#[test]
fn g3_a_commit_stays_on_its_branch() {
    goes_to_a_worktree(
        "git commit -q --allow-empty -m mine",
        Obstacle::Ahead("main".into()),
        "pan/main",
    );
}

#[test]
fn a_running_turn_is_left_alone() {
    isolated(|world| {
        let (a, b) = world.pair();
        let busy = Options { busy: vec![b.root.clone()], ..Options::default() };
        let plan = b.plan_with(&a.save("echo x > x"), &busy).unwrap();
        assert_eq!(
            plan.action.to_string(),
            r#"Makes a new worktree on "pan/main". An agent is working in the checkout."#
        );
    });
}

#[test]
fn the_trip_back_is_in_place_and_keeps_what_is_now_ignored() {
    isolated(|world| {
        let (a, b) = world.pair();
        let out = a.save(
            "echo 1 >> a.txt; git add a.txt; echo 2 > scratch; echo key > .env; git init -q nested",
        );
        b.restore(&out);
        let back =
            b.save("rm scratch; echo .env >> .gitignore; git commit -qam done; echo 3 >> b.txt");
        let plan = a.plan(&back);
        let commit = back.head.commit.unwrap().short();
        assert_eq!(
            plan.action.to_string(),
            format!(r#"Updates the checkout in place. Fast-forwards "main" to {commit}."#)
        );
        assert_eq!(a.apply(plan).unwrap().replaced, Some(out));
        assert_eq!(a.sh("cat .env; rm -r nested"), "key\n");
        a.assert_matches(&b);
    });
}

/// Plans once the checkout has been still for long enough that the plan can be relied on.
fn recent_plan(machine: &Machine, snapshot: &Snapshot) -> Plan {
    machine.sh("sleep 0.05");
    let plan = machine.plan(snapshot).lasting();
    assert!(matches!(plan.action, Action::InPlace(_)));
    plan
}

#[test]
fn work_begun_after_the_plan_turns_it_into_a_worktree() {
    isolated(|world| {
        let a = world.first(FIRST_COMMIT);
        let snapshot = a.save("echo theirs >> src/lib.rs; echo theirs > src/new");
        for (number, work) in [
            "echo mine > src/lib.rs",
            "echo mine > src/new",
            "rm src/lib.rs",
            "mv src ../moved; mv ../other src",
            "git rm -q --cached b.txt",
            "git update-ref HEAD $(git commit-tree -p HEAD -m mine HEAD^{tree})",
        ]
        .into_iter()
        .enumerate()
        {
            let b = world.cloned(&format!("b{number}"), "");
            b.sh("cp -a src ../other; echo mine > ../other/lib.rs");
            let plan = recent_plan(&b, &snapshot);
            b.sh(work);
            let before = verdict(&b.root);
            assert_eq!(b.apply(plan).unwrap().outcome, Outcome::Worktree, "{work}");
            assert_eq!(verdict(&b.root), before, "{work}");
        }
    });
}

#[test]
fn an_edit_elsewhere_just_after_the_plan_is_kept() {
    isolated(|world| {
        let (a, b) = world.pair();
        let plan = recent_plan(&b, &a.save("echo theirs > a.txt"));
        b.sh("echo mine > docs/guide.md");
        let restored = b.at(&b.apply(plan).unwrap().root);
        assert_eq!(restored.sh("cat a.txt") + &b.sh("cat docs/guide.md"), "theirs\nmine\n");
    });
}

#[test]
fn g1_a_file_written_after_the_snapshot_survives() {
    isolated(|world| {
        let (a, _) = world.pair();
        let checkpoint = a.save("echo 1 >> a.txt");
        a.sh("mkdir out; echo result > out/data");
        assert_eq!(a.restore(&checkpoint).outcome, Outcome::Worktree);
        assert_eq!(a.sh("cat out/data"), "result\n");

        let later = a.save("");
        assert_eq!(a.restore(&checkpoint).replaced.as_ref(), Some(&later));
        a.sh("test ! -e out");
        a.restore(&later);
        assert_eq!(a.sh("cat out/data"), "result\n");
    });
}

#[test]
fn g2_files_ignored_by_an_uncommitted_rule_are_untouched() {
    isolated(|world| {
        let (a, _) = world.pair();
        let checkpoint = a.save("");
        a.save("echo data/ >> .gitignore; mkdir data; echo rows > data/set");
        let before = contents(&a.root.join("data"));
        assert_eq!(a.restore(&checkpoint).outcome, Outcome::InPlace);
        assert_eq!(contents(&a.root.join("data")), before);
    });
}

#[test]
fn g6_a_worktree_with_work_is_not_removed() {
    isolated(|world| {
        let (a, _) = world.pair();
        assert!(matches!(remove_worktree(&a.checkout()), Err(Error::HoldsWork { .. })));
        a.sh("git worktree add -q --detach ../linked");
        let linked = a.at(&a.home.join("linked"));
        for work in [
            "echo x >> a.txt",
            "git checkout -q .; echo x > new",
            "git add new; git commit -qm new",
        ] {
            linked.sh(work);
            assert!(
                matches!(remove_worktree(&linked.checkout()), Err(Error::HoldsWork { .. })),
                "{work}"
            );
        }
        linked.sh("git branch kept");
        remove_worktree(&linked.checkout()).unwrap();
        assert!(!linked.root.exists());
    });
}

#[test]
fn the_checkout_that_holds_the_work_is_chosen() {
    isolated(|world| {
        let (a, b) = world.pair();
        let c = world.cloned("c", "");
        let choose = |snapshot: &Snapshot, candidates: &[&Machine]| {
            b.receive();
            let candidates: Vec<_> = candidates.iter().map(|machine| machine.checkout()).collect();
            plan_among(&b.store, &candidates, snapshot, &world.snapshots(), &Options::default())
                .unwrap()
                .unwrap()
        };
        b.sh("echo mine > mine; git worktree add -q ../unrelated");
        let first = a.save("echo 1 >> a.txt");
        assert_eq!(choose(&first, &[&b, &c]).checkout.root, c.root);
        let worktree = b.apply(choose(&first, &[&b])).unwrap().root;
        let again = choose(&first, &[&c, &b]);
        assert_eq!((&again.checkout.root, again.action), (&worktree, Action::Unchanged));

        let second = a.save("git commit -qam one; echo 2 >> a.txt");
        let applied = b.apply(choose(&second, &[&c, &b])).unwrap();
        assert_eq!((&applied.root, applied.outcome), (&worktree, Outcome::InPlace));
        b.at(&worktree).assert_matches(&a);
    });
}

#[test]
fn a_worktree_deleted_by_hand_is_no_obstacle() {
    isolated(|world| {
        let (a, b) = world.pair();
        let snapshot = a.save("git switch -q --detach; echo 1 >> a.txt");
        b.sh("echo mine > mine");
        std::fs::remove_dir_all(b.restore(&snapshot).root).unwrap();
        b.follow(&a, &snapshot, Outcome::Worktree);
    });
}

#[cfg(target_os = "linux")]
#[test]
fn names_that_differ_only_by_case_are_listed() {
    isolated(|world| {
        let (a, b) = world.pair();
        let snapshot = a.save("mkdir Src; touch A.txt Src/other é É");
        assert_eq!(
            b.plan(&snapshot).case_collisions,
            [["A.txt", "a.txt"], ["Src", "src"], ["É", "é"]]
        );
    });
}

#[cfg(target_os = "linux")]
#[test]
fn a_worktree_may_be_on_another_disk() {
    isolated(|world| {
        let (a, b) = world.pair();
        let snapshot = a.save("echo x > run; chmod +x run; ln -s run link");
        let plan = b
            .plan_with(&snapshot, &Options { force_worktree: true, ..Options::default() })
            .unwrap();
        let other_disk = tempfile::tempdir_in("/dev/shm").unwrap();
        b.at(&apply(plan, other_disk.path(), &b.journal()).unwrap().root).assert_matches(&a);
    });
}

#[test]
fn a_worktree_goes_into_the_chosen_folder_if_that_is_vacant() {
    isolated(|world| {
        let (a, b) = world.pair();
        let snapshot = a.save("echo 1 >> a.txt");
        let folder = b.home.join("side by side/app");
        let options = Options { worktree_at: Some(folder.clone()), ..Options::default() };
        let restore = || b.apply(b.plan_with(&snapshot, &options).unwrap());
        b.sh("echo mine >> b.txt");
        assert_eq!(restore().unwrap().root, folder);
        assert!(matches!(restore(), Err(Error::Occupied(_))));
        b.at(&folder).assert_matches(&a);
        b.sh("git checkout -q .");
        assert_eq!(restore().unwrap().root, b.root);
    });
}
