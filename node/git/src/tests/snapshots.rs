//! What a snapshot holds, what it leaves behind, and that taking one changes nothing.

use std::fs::{self, File};

use super::world::*;
use crate::*;

fn left_behind(snapshot: &Snapshot) -> Vec<(&str, Omission)> {
    snapshot.left_behind.iter().map(|left| (left.path.as_str(), left.why.clone())).collect()
}

#[test]
fn watching_taking_packing_and_planning_write_nothing_and_run_nothing() {
    isolated(|world| {
        let (a, _) = world.pair();
        let clean = a.save("");
        a.sh(r#"echo s >> a.txt; git commit -qam s; echo t >> a.txt; git add a.txt; echo u >> a.txt; echo n > n; touch b.txt
            echo '* filter=spy diff=spy' > .gitattributes; mkdir -p .git/hooks
            printf '#!/bin/sh\ntouch "%s/ran"\n' "$PWD" > .git/spy; chmod +x .git/spy
            for key in filter.spy.clean filter.spy.smudge filter.spy.process diff.spy.textconv core.fsmonitor; do
                git config $key "$PWD/.git/spy"; done
            for hook in post-index-change reference-transaction; do cp .git/spy .git/hooks/$hook; done"#);
        let before = contents(&a.root);
        let mut snapshotter = a.snapshotter();
        snapshotter.watch(|| {}).unwrap();
        let snapshot = snapshotter.take().unwrap();
        assert_eq!(a.save(""), snapshot);
        assert!(matches!(a.plan(&clean).action, Action::Worktree { .. }));
        drift(&a.checkout(), &Position::from(&clean)).unwrap();
        assert_eq!(contents(&a.root), before);
        assert_eq!(
            snapshot.counts,
            Counts { unpushed: 1, staged: 1, unstaged: 1, untracked: 2, left_behind: 0 }
        );
    });
}

#[test]
fn every_source_of_ignore_rules_applies() {
    isolated(|world| {
        let (a, _) = world.pair();
        let mut snapshotter = a.snapshotter();
        snapshotter.watch(|| {}).unwrap();
        a.sh("mkdir -p build .git/info ~/.config/git; touch x.log build/out excluded global; mkfifo pipe");
        assert_eq!(snapshotter.take().unwrap().counts.untracked, 2);
        a.sh("echo global > ~/.config/git/ignore");
        assert_eq!(snapshotter.take().unwrap().counts.untracked, 1);
        a.sh("echo excluded > .git/info/exclude");
        assert!(!snapshotter.take().unwrap().is_dirty());
    });
}

#[cfg(target_os = "linux")]
#[test]
fn g4_only_changed_files_are_read() {
    let bytes_read = || {
        let counters = fs::read_to_string("/proc/self/io").unwrap();
        counters.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap()
    };
    isolated(|world| {
        let a = world.init("a", "for n in $(seq 20); do yes $n | head -c 200000 > f$n; done; sleep 0.05; git add -A; git commit -qm f");
        a.sh("yes | head -c 200000 > untracked; sleep 0.05");
        let mut snapshotter = a.snapshotter();
        for _ in 0..2 {
            let before = bytes_read();
            snapshotter.take().unwrap();
            assert!(bytes_read() - before < 390_000);
            a.sh("echo edit >> f1");
        }
    });
}

#[test]
fn g5_an_edit_that_keeps_size_and_time_is_seen() {
    isolated(|world| {
        let (a, _) = world.pair();
        a.sh("git config core.trustctime false; echo 0 > loose; touch -t 202001010000 b.txt loose; sleep 0.05; git status");
        let (mut polled, mut watched) = (a.snapshotter(), a.snapshotter());
        watched.watch(|| {}).unwrap();
        let mut last = polled.take().unwrap();
        for round in 1..40 {
            let path = a.root.join(["b.txt", "loose"][round / 2 % 2]);
            let time = fs::metadata(&path).unwrap().modified().unwrap();
            fs::write(&path, [b'0' + round as u8, b'\n']).unwrap();
            File::options().write(true).open(&path).unwrap().set_modified(time).unwrap();
            let next = polled.take().unwrap();
            assert_ne!(next.id(), last.id());
            assert_eq!(watched.take().unwrap(), next);
            last = next;
        }
    });
}

#[test]
fn g7_commits_never_meet_a_lock() {
    isolated(|world| {
        let (a, _) = world.pair();
        let mut snapshotter = a.snapshotter();
        snapshotter.watch(|| {}).unwrap();
        let root = &a.root;
        std::thread::scope(|scope| {
            let commits = scope.spawn(|| {
                sh(root, "for n in $(seq 40); do echo $n >> a.txt; git commit -qam $n; done")
            });
            while !commits.is_finished() {
                snapshotter.take().unwrap();
            }
        });
        let last = snapshotter.take().unwrap();
        assert_eq!((last.counts.unpushed, last.is_dirty()), (40, false));
    });
}

#[test]
fn g8_huge_files_are_named_and_leftovers_reclaimed() {
    isolated(|world| {
        let (a, b) = world.pair();
        File::create(a.root.join("huge")).unwrap().set_len(30_000_000_000).unwrap();
        File::create(a.root.join("b.txt")).unwrap().set_len(100_000_001).unwrap();
        let snapshot = a.save("echo small > small");
        assert_eq!(
            left_behind(&snapshot),
            [("b.txt", Omission::TooLarge), ("huge", Omission::TooLarge)]
        );
        assert_eq!(
            snapshot.left_behind[1].to_string(),
            r#""huge" stays behind: it is over 100 MB."#
        );
        b.restore(&snapshot);
        assert_eq!(b.sh("git status --short"), "?? small\n");

        let (dir, other) = (a.home.join("store"), a.store.clone());
        let leftovers = "find . -name '*tmp*' | wc -l | tr -d ' '";
        sh(&dir, "touch sha1/objects/.tmpAb12 sha1/objects/pack/tmp_pack_Ab12");
        drop(a);
        Store::open(&dir).unwrap();
        assert_eq!(sh(&dir, leftovers), "2\n", "the store is in use");
        drop(other);
        Store::open(&dir).unwrap();
        assert_eq!(sh(&dir, leftovers), "0\n");
    });
}

#[test]
fn submodule_changes_and_nested_repositories_are_named() {
    isolated(|world| {
        let library = world.init("library", FIRST_COMMIT);
        let a = world
            .first(&format!("git submodule -q add {} lib; {FIRST_COMMIT}", library.root.display()));
        let b = world.cloned("b", "");
        let mut snapshotter = a.snapshotter();
        snapshotter.watch(|| {}).unwrap();
        assert_eq!(snapshotter.take().unwrap(), b.take());
        for change in ["echo x >> lib/src/lib.rs", "git -C lib commit -qam x", "git add lib"] {
            a.sh(change);
            assert_eq!(left_behind(&snapshotter.take().unwrap()), [("lib", Omission::Submodule)]);
        }
        let snapshot = a.save("git init -q vendor/tool; echo x > vendor/tool/x");
        assert_eq!(snapshotter.take().unwrap(), snapshot);
        assert_eq!(left_behind(&snapshot)[1], ("vendor/tool", Omission::NestedRepository));
        b.restore(&snapshot);
        assert_eq!(b.sh("git status --short"), "M  lib\n");

        let forced = Options { force_worktree: true, ..Options::default() };
        b.at(&b.apply(b.plan_with(&snapshot, &forced).unwrap()).unwrap().root).assert_matches(&b);
    });
}

#[test]
fn a_merge_under_way_is_named_and_its_files_travel() {
    isolated(|world| {
        let (a, b) = world.pair();
        let snapshot = a.save(
            "git switch -qc other; echo theirs > b.txt; echo n > n; git add -A; git commit -qm t; git switch -q main
            echo ours > b.txt; git commit -qam o; git merge other || true",
        );
        assert_eq!(
            left_behind(&snapshot),
            [("", Omission::Operation("merge".into())), ("b.txt", Omission::Conflict)]
        );
        b.restore(&snapshot);
        assert_eq!(b.sh("git status --short"), " M b.txt\nA  n\n");
        assert_eq!(b.sh("cat b.txt"), a.sh("cat b.txt"));
    });
}

#[test]
fn edits_that_git_overlooks_and_unsafe_names_are_named() {
    isolated(|world| {
        let (a, _) = world.pair();
        a.sh("git update-index --assume-unchanged a.txt; git update-index --skip-worktree b.txt; echo x | tee a.txt b.txt git~1");
        let snapshot = a.take();
        assert!(!snapshot.is_dirty());
        assert_eq!(
            left_behind(&snapshot),
            [
                ("a.txt", Omission::Hidden),
                ("b.txt", Omission::Hidden),
                ("git~1", Omission::UnsafeName)
            ]
        );
    });
}

#[test]
fn g8_old_versions_of_a_file_do_not_pile_up() {
    isolated(|world| {
        let (a, _) = world.pair();
        let stored = || {
            contents(&a.home.join("store")).values().filter(|file| file.0.len() > 50_000).count()
        };
        let mut snapshotter = a.snapshotter();
        let mut taken = Vec::new();
        for _ in 0..10 {
            a.sh("head -c 50000 /dev/urandom > data");
            taken.push(snapshotter.take().unwrap());
        }
        assert_eq!(stored(), 4);
        snapshotter.pack(&taken[6], &[], &mut Vec::new()).unwrap();
        assert!(snapshotter.pack(&taken[5], &[], &mut Vec::new()).is_err());
        drop(snapshotter);
        assert_eq!(stored(), 0);
    });
}

#[test]
fn the_id_of_a_state_never_changes() {
    isolated(|world| {
        let a = world.init("a", "echo 1 > staged; git add staged; echo 2 >> staged; ln -s staged link; : > x; git add -N x; rm x");
        assert_eq!(
            a.take().id().to_string(),
            "095e0dab0e0b7cce3c6bc6d75fcdc0bcb6e0552520bed1e4ce1e946167713b28"
        );
    });
}

#[test]
fn g8_the_largest_untracked_files_stay_when_all_are_too_much() {
    isolated(|world| {
        let (a, _) = world.pair();
        let mut snapshotter = a.snapshotter();
        snapshotter.watch(|| {}).unwrap();
        a.sh("head -c 600001 /dev/zero > a; head -c 600000 /dev/zero > b; echo source > c");
        assert_eq!(left_behind(&snapshotter.take().unwrap()), [("a", Omission::TooMuch)]);
        a.sh("rm b");
        let snapshot = snapshotter.take().unwrap();
        assert_eq!((snapshot.counts.untracked, snapshot.counts.left_behind), (2, 0));
    });
}
