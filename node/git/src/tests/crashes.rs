//! A restore cut short at any step is finished by the next start, or had not begun.

use super::cut_short;
use super::world::*;
use crate::*;

const OUT: &str = "echo 1 >> a.txt; echo 1 > scratch; echo 1 > staged; git add staged";
const BACK: &str = "git switch -qc topic; git commit -qam one; rm -r scratch docs; echo file > docs; echo 2 >> a.txt
    echo 2 >> b.txt; git add b.txt; echo 2 > intended; git add -N intended";

/// Calls `check` with the target and the source after a trip back that was cut short at each step.
fn at_each_step(force_worktree: bool, check: impl Fn(&Machine, &Machine)) {
    isolated(|world| {
        let (a, b) = world.pair();
        b.restore(&a.save(OUT));
        let snapshot = b.save(BACK);
        sh(&a.home, "cp -a app pristine");
        for steps in 0.. {
            sh(&a.home, "rm -rf app worktrees; cp -a pristine app");
            let plan =
                a.plan_with(&snapshot, &Options { force_worktree, ..Options::default() }).unwrap();
            if !cut_short(steps, || a.apply(plan).unwrap()) {
                assert!(steps > 10);
                break;
            }
            // A kill, unlike this interruption, also leaves the scratch folder.
            a.sh("mkdir -p .git/pan-restore/files; echo half > .git/pan-restore/files/a.txt");
            check(&a, &b);
            assert!(recover(&a.journal()).unwrap().is_empty());
        }
    });
}

#[test]
fn a_restore_in_place_is_finished() {
    at_each_step(false, |a, b| {
        let [recovered] = &recover(&a.journal()).unwrap()[..] else {
            panic!("one restore was cut short")
        };
        assert!(recovered.result.as_ref().unwrap().is_empty());
        a.assert_matches(b);
        assert_eq!(a.take().id(), b.take().id());
    });
}

#[test]
fn a_new_worktree_is_finished_or_never_appears() {
    at_each_step(true, |a, b| {
        let recovered = recover(&a.journal()).unwrap();
        assert_eq!(a.checkout().worktrees().unwrap().len(), 1 + recovered.len());
        for recovered in recovered {
            assert!(recovered.result.unwrap().is_empty());
            a.at(&recovered.root).assert_matches(b);
        }
    });
}

#[test]
fn files_edited_or_staged_since_are_spared() {
    at_each_step(false, |a, _| {
        a.sh("for f in a.txt b.txt scratch intended; do echo mine > $f; done; git add b.txt");
        let spared = recover(&a.journal()).unwrap().remove(0).result.unwrap();
        assert_eq!(spared, ["a.txt", "b.txt", "intended", "scratch"]);
        assert_eq!(
            a.sh("cat a.txt b.txt scratch intended docs; git show :b.txt"),
            "mine\nmine\nmine\nmine\nfile\nmine\n"
        );
    });
}

#[test]
fn a_commit_made_since_ends_the_restore() {
    at_each_step(false, |a, _| {
        a.sh("git commit -q --allow-empty -m mine");
        let before = verdict(&a.root);
        assert!(matches!(recover(&a.journal()).unwrap()[0].result, Err(Error::MovedOn(_))));
        assert_eq!(verdict(&a.root), before);
    });
}
