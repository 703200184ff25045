//! A revert changes the files that differ and nothing else, and can be undone.

use super::cut_short;
use super::world::*;
use crate::*;

fn plan(machine: &Machine, target: &Snapshot, undoing: Option<&Snapshot>) -> Revert {
    machine.receive();
    Revert::plan(&machine.store, &machine.root, target, undoing).unwrap()
}

/// Reverts to `target`, and gives the state that was saved first.
fn revert(machine: &Machine, target: &Snapshot) -> Snapshot {
    let (plan, saved) = (plan(machine, target, None), machine.save(""));
    assert_eq!(plan.present.id(), saved.id());
    assert_eq!(plan.apply(&machine.journal()).unwrap(), [""; 0]);
    saved
}

#[test]
fn g1_what_a_revert_removes_is_saved_and_an_undo_spares_later_edits() {
    isolated(|world| {
        let a = world.first(FIRST_COMMIT);
        let before = a.save("echo 1 >> a.txt; echo 1 >> b.txt; echo 1 > notes");
        let original = verdict(&a.root);
        a.sh("mkdir out; echo data > out/data; rm -r docs notes; echo 2 >> a.txt; git add a.txt; echo log > x.log");
        let edited = verdict(&a.root);
        let saved = revert(&a, &before);
        assert_eq!((verdict(&a.root), a.sh("cat x.log")), (original, "log\n".into()));

        plan(&a, &saved, Some(&before)).apply(&a.journal()).unwrap();
        assert_eq!(verdict(&a.root), edited);

        revert(&a, &before);
        a.sh("echo mine > a.txt; echo mine > b.txt");
        let undo = plan(&a, &saved, Some(&before));
        assert_eq!(undo.spared, ["a.txt"]);
        undo.apply(&a.journal()).unwrap();
        assert_eq!(a.sh("cat a.txt b.txt out/data"), "mine\nmine\ndata\n");
    });
}

#[test]
fn g2_files_ignored_on_either_side_are_untouched() {
    isolated(|world| {
        let a = world.first(FIRST_COMMIT);
        let before = a.save("echo secret >> .gitignore; echo s > secret; echo 1 > cache");
        let saved = {
            a.sh("git checkout -q .gitignore; printf 'data/\\ncache\\n' >> .gitignore; mkdir data; echo d > data/d; echo 2 > cache");
            let (plan, saved) = (plan(&a, &before, None), a.save(""));
            assert_eq!(plan.apply(&a.journal()).unwrap(), ["cache"]);
            saved
        };
        assert_eq!(a.sh("cat data/d secret cache; tail -1 .gitignore"), "d\ns\n2\nsecret\n");
        plan(&a, &saved, Some(&before)).apply(&a.journal()).unwrap();
        assert_eq!(a.sh("cat data/d secret cache; tail -1 .gitignore"), "d\ns\n2\ncache\n");
    });
}

#[test]
fn g3_commits_and_unrelated_index_entries_stay() {
    isolated(|world| {
        let a = world.first(FIRST_COMMIT);
        let before = a.save("echo 1 >> b.txt");
        let log = a.sh("echo 2 >> a.txt; echo 2 > new; git add new; git commit -qm turn a.txt new; git add b.txt; git log");
        revert(&a, &before);
        assert_eq!(a.sh("git log"), log);
        assert_eq!(
            a.sh("git status --short; cat a.txt"),
            "M  a.txt\nM  b.txt\nD  new\none\ntwo\nthree\n"
        );

        a.sh("git commit -qm back; git switch -qc other HEAD~; echo 3 > a.txt; git commit -qam other; ! git merge -q main");
        let refused = Revert::plan(&a.store, &a.root, &before, None);
        assert!(matches!(refused, Err(Error::UnderWay("merge"))));
    });
}

#[test]
fn a_revert_cut_short_at_any_step_is_finished() {
    isolated(|world| {
        let a = world.first(FIRST_COMMIT);
        let before = a.save("echo 1 >> a.txt; echo 1 > notes");
        let original = verdict(&a.root);
        for steps in 0.. {
            a.sh(
                "echo 2 >> a.txt; git add a.txt; rm -r notes docs; echo file > docs; echo 2 > new",
            );
            let plan = plan(&a, &before, None);
            let was_cut = cut_short(steps, || plan.apply(&a.journal()).unwrap());
            assert_eq!(recover(&a.journal()).unwrap().len(), usize::from(was_cut));
            assert_eq!(verdict(&a.root), original, "after {steps} steps");
            if !was_cut {
                return assert!(steps > 6);
            }
        }
    });
}

#[test]
fn a_snapshot_tells_how_much_it_leaves_behind_unnamed() {
    isolated(|world| {
        let a = world.first(FIRST_COMMIT);
        for (more, unnamed) in [(100, 0), (3, 3)] {
            let script = format!("for n in $(seq {more}); do truncate -s 2G large-{more}-$n; done");
            assert_eq!(a.save(&script).unnamed(), unnamed);
        }
    });
}
