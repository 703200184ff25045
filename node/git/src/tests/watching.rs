//! The watcher reports what matters, and its failure costs only speed.

use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use super::world::*;
use crate::*;

fn watched(machine: &Machine) -> (Snapshotter, Receiver<()>) {
    let (sender, changes) = mpsc::channel();
    let mut snapshotter = machine.snapshotter();
    snapshotter.watch(move || _ = sender.send(())).unwrap();
    (snapshotter, changes)
}

#[test]
fn files_folders_the_index_and_refs_are_reported() {
    isolated(|world| {
        let (a, _) = world.pair();
        a.sh("git worktree add -q ../linked");
        for machine in [a.at(&a.home.join("linked")), a] {
            let (mut snapshotter, changes) = watched(&machine);
            for script in [
                "echo 1 >> src/deep/x.rs",
                "mkdir -p new/inner",
                "echo 1 > new/inner/file",
                "mv new moved; mkdir -p new/inner",
                "echo 2 > moved/inner/file",
                "echo 3 > new/inner/file",
                "git add -A",
                "git commit -qm $PWD",
                "git push -q origin HEAD:main -f",
                "git symbolic-ref HEAD refs/heads/unborn-$(basename $PWD)",
            ] {
                changes.try_iter().count();
                machine.sh(script);
                changes.recv_timeout(Duration::from_secs(60)).expect(script);
                assert_eq!(snapshotter.take().unwrap(), machine.take(), "{script}");
            }
        }
    });
}

#[cfg(target_os = "linux")]
#[test]
fn reading_and_ignored_output_wake_nobody() {
    isolated(|world| {
        let (a, _) = world.pair();
        let (mut snapshotter, changes) = watched(&a);
        a.sh("mkdir build; echo 1 > x.log");
        snapshotter.take().unwrap();
        changes.try_iter().count();
        a.sh("echo 2 >> x.log; echo 2 > build/out; cat a.txt; git log");
        snapshotter.take().unwrap();
        assert_eq!(changes.try_iter().count(), 0);

        a.sh("echo '!x.log' >> .gitignore");
        snapshotter.take().unwrap();
        a.sh("echo 3 >> x.log");
        assert_eq!(snapshotter.take().unwrap(), a.take());
    });
}

/// The limit is lowered in a user namespace of the test's own, where it binds nobody else.
#[cfg(target_os = "linux")]
#[test]
fn z7_the_watch_limit_is_reported_and_snapshots_go_on() {
    let limited = "echo 30 > /proc/sys/user/max_inotify_watches && exec \"$@\"";
    isolated_under(&["unshare", "--user", "--map-root-user", "sh", "-c", limited, "sh"], |world| {
        let (a, _) = world.pair();
        let (mut snapshotter, _changes) = watched(&a);
        assert!(snapshotter.is_watching());
        a.sh("for n in $(seq 40); do mkdir d$n; echo $n > d$n/f; done");
        assert_eq!(snapshotter.take().unwrap().counts.untracked, 40);
        assert!(!snapshotter.is_watching());
        assert!(matches!(snapshotter.watch(|| {}), Err(Error::Watch(_))));
        a.sh("rm d*/f");
        assert!(!snapshotter.take().unwrap().is_dirty());
    });
}
