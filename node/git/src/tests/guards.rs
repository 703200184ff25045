//! A snapshot is data: it cannot write outside the checkout, pass options, start anything, or
//! stand for more than memory and the disk hold.

use gix::objs::Kind;

use super::world::*;
use crate::carry::CarriedFile;
use crate::changes::{self, Change, Entry, Mode, State, Work};
use crate::limits::{MAX_DEPTH, MAX_LISTING, MAX_PATH, MAX_PRIVATE_FILES, MAX_WRITTEN};
use crate::objects::Objects;
use crate::*;

/// A snapshot of `machine` with these untracked files added, whatever their paths.
fn forged(machine: &Machine, files: &[(&str, Mode)]) -> Snapshot {
    let objects = Objects::open(&machine.root, Some(&machine.store)).unwrap();
    let id = objects.write(Kind::Blob, b"..").unwrap();
    let change = |&(path, mode): &(&str, Mode)| Change {
        path: path.into(),
        committed: None,
        state: State { index: None, work: Work::Raw(Entry { mode, id }) },
    };
    Snapshot {
        changes: changes::write(&objects, &Vec::from_iter(files.iter().map(change))).unwrap(),
        ..machine.take()
    }
}

/// Stores a tree whose entries are each a mode in octal, a name and an object.
fn tree(objects: &Objects, entries: &[(&str, &str, Oid)]) -> Oid {
    let mut bytes = Vec::new();
    for (mode, name, id) in entries {
        bytes.extend(format!("{mode} {name}\0").bytes());
        bytes.extend(id.0.as_bytes());
    }
    objects.write(Kind::Tree, &bytes).unwrap()
}

/// A clean snapshot, one commit after `base`, with this tree.
fn committed(objects: &Objects, base: &Snapshot, tree: Oid) -> Snapshot {
    let parent = base.head.commit.unwrap();
    let text = format!(
        "tree {tree}\nparent {parent}\nauthor pan <> 0 +0000\ncommitter pan <> 0 +0000\n\nForged\n"
    );
    let commit = Some(objects.write(Kind::Commit, text.as_bytes()).unwrap());
    Snapshot { head: Head { commit, ..base.head.clone() }, ..base.clone() }
}

/// Why `snapshot` can go neither into the checkout nor into a new worktree.
fn refusals(machine: &Machine, snapshot: &Snapshot) -> [Error; 2] {
    [false, true].map(|force_worktree| {
        machine.plan_with(snapshot, &Options { force_worktree, ..Options::default() }).unwrap_err()
    })
}

#[test]
fn paths_that_leave_the_work_tree_are_refused() {
    isolated(|world| {
        let a = world.first(&format!("ln -s .. up; {FIRST_COMMIT}"));
        let before = contents(&a.root);
        let absolute = world.dir.join("escaped");
        let paths = [
            "../x",
            "src/../../x",
            ".git/config",
            "src/.GIT/x",
            "git~1/x",
            "GIT~1/x",
            ".git",
            ".git. /x",
            ".git::$INDEX_ALLOCATION/x",
            ".git\\config",
            "src\\.Git/x",
            ".g\u{200c}it/x",
            "\u{feff}.GIT/x",
            "a//b",
            "./x",
            "",
            "x\0y",
            "up/x",
        ];
        let mut snapshots = Vec::from_iter(
            paths
                .iter()
                .chain([&absolute.to_str().unwrap()])
                .map(|path| forged(&a, &[(path, Mode::File)])),
        );
        for path in ["a/".repeat(MAX_DEPTH) + "x", "x".repeat(MAX_PATH + 1)] {
            snapshots.push(forged(&a, &[(path.as_str(), Mode::File)]));
        }
        snapshots.push(forged(&a, &[("link", Mode::Link), ("link/x", Mode::File)]));
        for snapshot in snapshots {
            for refused in refusals(&a, &snapshot) {
                assert!(matches!(refused, Error::UnsafePath(_)), "{refused:?}");
            }
        }
        assert_eq!(contents(&a.root), before);
    });
}

#[test]
fn commits_whose_paths_leave_the_work_tree_are_refused() {
    isolated(|world| {
        let a = world.first(FIRST_COMMIT);
        let (base, before) = (a.take(), contents(&a.root));
        let objects = Objects::open(&a.root, Some(&a.store)).unwrap();
        let up = objects.write(Kind::Blob, b"..").unwrap();
        let folder = tree(&objects, &[("100644", "x", up)]);
        for entries in [
            vec![("40000", "..", folder)],
            vec![("40000", ".Git", folder)],
            vec![("100644", "../x", up)],
            vec![("120000", "link", up), ("40000", "link", folder)],
        ] {
            let snapshot = committed(&objects, &base, tree(&objects, &entries));
            for refused in refusals(&a, &snapshot) {
                assert!(matches!(refused, Error::UnsafePath(_)), "{refused:?}");
            }
            let reverted = Revert::plan(&a.store, &a.root, &snapshot, None);
            assert!(matches!(reverted, Err(Error::UnsafePath(_))), "{entries:?}");
        }
        assert_eq!(contents(&a.root), before);
    });
}

#[test]
fn a_carried_file_is_not_written_through_a_carried_link() {
    isolated(|world| {
        let a = world.init("a", FIRST_COMMIT);
        let objects = Objects::open(&a.root, Some(&a.store)).unwrap();
        let blob = objects.write(Kind::Blob, b"..").unwrap();
        let carried = vec![
            CarriedFile { path: "up.log".into(), permissions: None, blob },
            CarriedFile { path: "up.log/x.log".into(), permissions: Some(0o644), blob },
        ];
        assert_eq!(a.restore(&Snapshot { carried, ..a.take() }).carried.written, ["up.log"]);
        assert!(!a.home.join("x.log").exists());
    });
}

/// A tree of so many `levels`, in each of which every one of `names` stands for the next.
fn nested(objects: &Objects, names: &[String], levels: usize, content: &[u8]) -> Oid {
    let mut inner = ("100644", objects.write(Kind::Blob, content).unwrap());
    for _ in 0..levels {
        let entries = Vec::from_iter(names.iter().map(|name| (inner.0, name.as_str(), inner.1)));
        inner = ("40000", tree(objects, &entries));
    }
    inner.1
}

fn numbers(count: usize, width: usize) -> Vec<String> {
    (0..count).map(|number| format!("{number:0width$}")).collect()
}

#[test]
fn a_tree_that_expands_enormously_or_nests_deeply_is_refused() {
    isolated(|world| {
        let a = world.first(FIRST_COMMIT);
        let (base, differ) = (a.take(), Differ::new(&a.store, &a.root).unwrap());
        let objects = Objects::open(&a.root, Some(&a.store)).unwrap();
        let deep = vec!["a/".repeat(100) + "a"];
        for (names, levels) in [(numbers(100, 2), 6), (numbers(100, 200), 3), (deep, 3)] {
            let snapshot = committed(&objects, &base, nested(&objects, &names, levels, b""));
            let compared = differ.differences(&Side::of(&base), &Side::of(&snapshot)).unwrap_err();
            for refused in refusals(&a, &snapshot).into_iter().chain([compared]) {
                assert!(matches!(refused, Error::TooLarge(_)), "{refused:?}");
            }
        }
        let modest = committed(&objects, &base, nested(&objects, &numbers(40, 2), 2, b""));
        assert_eq!(differ.differences(&Side::default(), &Side::of(&modest)).unwrap().len(), 1600);
    });
}

#[test]
fn a_list_that_repeats_itself_or_is_too_large_is_refused() {
    isolated(|world| {
        let a = world.init("a", FIRST_COMMIT);
        let objects = Objects::open(&a.root, Some(&a.store)).unwrap();
        let one = forged(&a, &[("x", Mode::File)]);
        let listing = |parts: &[(&str, &str, Oid)]| {
            refusals(&a, &Snapshot { changes: Some(tree(&objects, parts)), ..one.clone() })
        };
        let part = changes::parts(&objects, one.changes).unwrap()[0];
        let repeated = listing(&[("100644", "0", part), ("100644", "1", part)]);
        assert!(matches!(repeated, [Error::Malformed(_), Error::Malformed(_)]), "{repeated:?}");

        let size = MAX_LISTING + 1;
        let huge = a.sh(&format!("head -c {size} /dev/zero | git hash-object -w --stdin"));
        let huge = Oid::try_from(huge.trim().to_owned()).unwrap();
        let file = CarriedFile { path: "x.log".into(), permissions: None, blob: part };
        let carried = Snapshot { carried: vec![file; MAX_CARRIED_FILES + 1], ..one.clone() };
        let private = Snapshot { private: vec!["x".into(); MAX_PRIVATE_FILES + 1], ..one.clone() };
        for refused in
            [listing(&[("100644", "0", huge)]), refusals(&a, &carried), refusals(&a, &private)]
        {
            assert!(matches!(refused, [Error::TooLarge(_), Error::TooLarge(_)]), "{refused:?}");
        }
    });
}

#[test]
fn a_pack_that_asks_for_gigabytes_is_refused() {
    isolated(|world| {
        let a = world.init("a", FIRST_COMMIT);
        let snapshot = a.take();
        // The first object is a tree of 1 GiB. The count decides which of git's commands reads it.
        for count in [1, 100, i32::MAX as u32] {
            let mut pack = b"pan\x01\0\0\0\0\0\0\0\0PACK\0\0\0\x02".to_vec();
            pack.extend(count.to_be_bytes());
            pack.extend([0xa0, 0x80, 0x80, 0x80, 0x20]);
            pack.extend([0; 64]);
            let refused = a.store.unpack(&snapshot, &mut pack.as_slice()).unwrap_err();
            assert!(refused.to_string().contains("over limit"), "{refused}");
        }
    });
}

#[test]
fn one_file_under_many_names_does_not_fill_the_disk() {
    isolated(|world| {
        let a = world.first(FIRST_COMMIT);
        let objects = Objects::open(&a.root, Some(&a.store)).unwrap();
        let content = vec![0; MAX_WRITTEN as usize / 200];
        let files = nested(&objects, &numbers(15, 2), 2, &content);
        let refused = a.apply(a.plan(&committed(&objects, &a.take(), files)));
        assert!(matches!(refused, Err(Error::TooLarge(_))), "{refused:?}");
        assert_eq!(a.sh("git status --porcelain; git log --format=%s"), "first\n");
    });
}

#[test]
fn commits_of_another_hash_function_are_only_unknown() {
    isolated(|world| {
        let a = world.init("a", FIRST_COMMIT);
        let (own, other) = (a.take(), Oid::try_from("a".repeat(64)).unwrap());
        let head = Head { commit: Some(other), ..own.head.clone() };
        let snapshot = Snapshot { head, bases: vec![other], ..own.clone() };
        let differ = Differ::new(&a.store, &a.root).unwrap();
        assert_eq!(differ.last_base(&snapshot), Some(other));
        assert_eq!(differ.fork_point(&snapshot), None);
        assert_eq!(differ.merge_base(other, own.head.commit.unwrap()), None);
        assert!(matches!(refusals(&a, &snapshot), [Error::ObjectFormat, Error::ObjectFormat]));
    });
}

#[test]
fn names_are_never_options() {
    isolated(|world| {
        let (a, b) = world.pair();
        let snapshot = a.save("git update-ref refs/heads/--help HEAD; git symbolic-ref HEAD refs/heads/--help; echo x > x");
        b.follow(&a, &snapshot, Outcome::InPlace);
        assert_eq!(b.sh("git symbolic-ref HEAD"), "refs/heads/--help\n");

        let head = Head { branch: Some("../../config".into()), ..snapshot.head.clone() };
        assert!(matches!(
            b.plan_with(&Snapshot { head, ..snapshot }, &Options::default()),
            Err(Error::UnsafeName(_))
        ));
        let c = world.machine("c");
        let cloned = |url| clone(&c.store, Some(url), None, &c.root, &c.journal());
        assert!(matches!(cloned("--upload-pack=touch ran"), Err(Error::UnsafeName(_))));
        c.at(&c.home).sh("git config --global protocol.ext.allow always");
        for url in ["ext::touch ran", "fd::0"] {
            assert!(cloned(url).unwrap_err().to_string().contains("not allowed"), "{url}");
        }
        let refused = cloned("ssh://-oProxyCommand=false/x").unwrap_err();
        assert!(refused.to_string().contains("strange hostname"), "{refused}");
    });
}

#[test]
fn a_remote_a_start_or_a_revision_is_never_an_option() {
    isolated(|world| {
        let (a, b) = world.pair();
        let snapshot = a.save(
            "git commit -q --allow-empty -m base; git push -q origin main main:refs/heads/--all",
        );
        b.sh(&format!(
            "git remote remove origin; git config remote.--upload-pack=false.url {}
            git update-ref refs/heads/--detach HEAD",
            world.url()
        ));
        let source = b.checkout();
        fetch_base(&source, &snapshot).unwrap();
        assert!(matches!(source.resolve("--all"), Err(Error::UnknownRevision(_))));
        for (start, folder, branch) in [
            (Start::Branch("--detach".into()), "one", "--detach"),
            (Start::Fetched("--all".into()), "two", "pan/task"),
        ] {
            let made = cut_worktree(&source, &start, &b.home.join(folder), "task", (&b.store, &[]));
            assert_eq!(made.unwrap().head().unwrap().branch.as_deref(), Some(branch));
        }
    });
}

#[test]
fn a_restore_runs_no_hook() {
    isolated(|world| {
        let (a, b) = world.pair();
        let snapshot = a.save("git commit -q --allow-empty -m base; git push -q; git switch -qc topic; echo x >> a.txt; git commit -qam x");
        b.sh(r#"mkdir .git/hooks; printf '#!/bin/sh\ntouch ~/ran\n' > .git/spy; chmod +x .git/spy; git config core.fsmonitor "$PWD/.git/spy"
            for hook in post-checkout post-merge post-index-change reference-transaction; do cp .git/spy .git/hooks/$hook; done"#);
        assert_eq!(b.restore(&snapshot).outcome, Outcome::InPlace);
        b.apply(
            b.plan_with(&snapshot, &Options { force_worktree: true, ..Options::default() })
                .unwrap(),
        )
        .unwrap();
        b.sh("test ! -e ~/ran; git switch -q main; test -e ~/ran");
    });
}

#[test]
fn a_failing_filter_or_a_locked_index_leaves_no_trace() {
    isolated(|world| {
        let (a, b) = world.pair();
        let snapshot = a.save("echo '*.enc filter=broken' > .gitattributes; echo x > x.enc; git add -A; git commit -qm x");
        let before = verdict(&b.root);
        b.sh("git config filter.broken.smudge false; git config filter.broken.required true");
        for force_worktree in [false, true] {
            let plan =
                b.plan_with(&snapshot, &Options { force_worktree, ..Options::default() }).unwrap();
            assert!(b.apply(plan).unwrap_err().to_string().contains("smudge filter broken failed"));
        }
        b.sh("git config --remove-section filter.broken; touch .git/index.lock");
        assert!(b.apply(b.plan(&snapshot)).unwrap_err().to_string().contains("index.lock"));
        assert_eq!((verdict(&b.root), b.checkout().worktrees().unwrap().len()), (before, 1));
        assert!(recover(&b.journal()).unwrap().is_empty());
    });
}
