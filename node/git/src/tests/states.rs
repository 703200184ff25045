//! Every kind of state arrives as it was, in place and in a new worktree.

use super::world::*;
use crate::*;

/// Runs `script` on one of two machines, and restores the result on the other in both ways.
fn travels(script: &str) {
    isolated(|world| {
        let (a, b) = world.pair();
        let snapshot = a.save(script);
        let forced = Options { force_worktree: true, ..Options::default() };
        let c = world.cloned("c", "");
        c.at(&c.apply(c.plan_with(&snapshot, &forced).unwrap()).unwrap().root).assert_matches(&a);
        b.follow(&a, &snapshot, Outcome::InPlace);
        assert_eq!(b.take().id(), snapshot.id());
        assert_eq!(b.plan(&snapshot).action, Action::Unchanged);
    });
}

#[test]
fn commits_and_partly_staged_files_travel() {
    travels(
        "git switch -qc topic/one; echo c > c.txt; git add c.txt; git commit -qm c
        echo staged >> a.txt; git add a.txt; echo unstaged >> a.txt; echo new > src/new.rs
        echo other > b.txt; git add b.txt; echo b > b.txt",
    );
}

#[test]
fn deletions_and_renames_travel() {
    travels(
        "git mv src lib; rm a.txt; git rm -q --cached b.txt; git rm -qr docs; echo x > x; git add x; rm x",
    );
}

#[test]
fn modes_links_and_binaries_travel() {
    travels(
        r"chmod +x a.txt; git update-index --chmod=+x b.txt; ln -s a.txt staged; git add staged; ln -s /nowhere loose
        rm src/lib.rs; ln -s deep src/lib.rs; printf '\000\001\377\r\n' > data.bin; : > empty; echo x > run; chmod +x run",
    );
}

#[test]
fn files_and_folders_trade_places() {
    travels(
        "rm -r src a.txt docs; echo file > src; mkdir a.txt; echo in > a.txt/in; ln -s a.txt docs; git add src",
    );
}

#[test]
fn odd_names_travel() {
    travels(
        r#"for name in '-rf' 'a b' 'new
line' '*' ':(top)x' 'é"\' "$(printf 'tab\t')"; do echo 1 > "./$name"; mkdir "d$name"; echo 2 > "d$name/f"; done
        git add -- ./d?* ; echo 3 > ':(glob)*'; git --literal-pathspecs add -N ':(glob)*'
        [ "$(uname)" = Darwin ] || echo 4 > "$(printf 'not\377utf8')""#,
    );
}

#[test]
fn intent_to_add_travels() {
    travels(
        "echo 1 > one; : > empty; echo 2 > gone; echo 3 > x.log; chmod +x one; git add -fN one empty gone x.log; rm gone",
    );
}

#[test]
fn a_detached_head_travels() {
    travels("git switch -q --detach; echo c > c; git add c; git commit -qm c; echo d >> c");
}

#[test]
fn an_unborn_branch_travels() {
    travels("git checkout -q --orphan fresh; git rm -q --cached b.txt; echo more >> a.txt");
}

#[test]
fn a_merge_of_the_default_branch_travels() {
    travels(
        "git switch -qc topic; echo t > src/t; git add -A; git commit -qm t; git switch -q main; echo m > src/m; git add -A
        git commit -qm m; git switch -q topic; git merge -q --no-edit main",
    );
}

#[test]
fn split_and_version_4_indexes_are_read() {
    travels(
        "git update-index --split-index --index-version 4; echo s >> a.txt; git add a.txt; git rm -q b.txt",
    );
}

#[test]
fn a_linked_worktree_and_a_subfolder_travel() {
    isolated(|world| {
        let (a, b) = world.pair();
        a.sh("git worktree add -q ../linked -b side");
        let snapshot = a
            .at(&a.home.join("linked/src/deep"))
            .save("echo y > y.rs; echo top >> ../../a.txt; git add y.rs");
        b.follow(&a.at(&a.home.join("linked")), &snapshot, Outcome::InPlace);
        assert_eq!(b.sh("git branch --show-current"), "side\n");
    });
}

#[test]
fn a_pushed_branch_travels_after_the_remote_deleted_it() {
    isolated(|world| {
        let (a, b) = world.pair();
        let snapshot = a.save(
            "git switch -qc topic; git commit -q --allow-empty -m one; git push -qu origin topic; git commit -q --allow-empty -m two",
        );
        assert_eq!(snapshot.counts.unpushed, 1);
        sh(&world.dir, "rm -rf origin.git");
        b.follow(&a, &snapshot, Outcome::InPlace);
        let status = "git status --porcelain=v2 --branch";
        assert_eq!(b.sh(status), a.sh(status));
    });
}

#[test]
fn a_missing_base_is_fetched_or_named() {
    isolated(|world| {
        let (a, b) = world.pair();
        let snapshot = a.save("echo c > c; git add c; git commit -qm c; git push -q; echo d >> c");
        let base = snapshot.head.commit.unwrap();
        assert_eq!(b.plan(&snapshot).action, Action::NeedsBase(base));

        sh(&world.dir, "mv origin.git away");
        let before = contents(&b.root);
        let error = b.apply(b.plan(&snapshot)).unwrap_err();
        assert!(
            matches!(error, Error::MissingBase { commit, source: Some(_) } if commit == base),
            "{error:?}"
        );
        assert_eq!(contents(&b.root), before);

        sh(&world.dir, "mv away origin.git");
        b.follow(&a, &snapshot, Outcome::InPlace);
    });
}

const THREE_MORE: &str =
    "for n in 1 2 3; do echo $n >> b.txt; git commit -qam $n; done; git push -q";

#[test]
fn shallow_clones_send_and_receive() {
    isolated(|world| {
        let a = world.first(FIRST_COMMIT);
        a.sh(THREE_MORE);
        let (b, c) = (world.cloned("b", "--depth 1"), world.cloned("c", "--depth 1"));
        assert_eq!(b.checkout().root_commit().unwrap(), None);
        let snapshot = b.save("echo own >> a.txt; git commit -qam own; echo dirty >> a.txt");
        c.follow(&b, &snapshot, Outcome::InPlace);
        assert!(a.at(&a.restore(&snapshot).root).take().same_content(&snapshot));

        // This base is older than anything the shallow clone has.
        let old = a.save("git reset -q --hard; git switch -qc old HEAD~3; echo old >> a.txt; git commit -qam old");
        assert!(matches!(c.plan(&old).action, Action::NeedsBase(_)));
        c.follow(&a, &old, Outcome::InPlace);
    });
}

#[test]
fn a_shallow_clone_of_another_branch_leans_on_its_oldest_commit() {
    isolated(|world| {
        let (a, b) = world.pair();
        a.sh(&format!("git switch -qc topic; git push -qu origin topic; {THREE_MORE}"));
        let c = world.cloned("c", "--depth 2 --branch topic");
        let snapshot = c.save("echo own >> a.txt; git commit -qam own");
        assert_eq!(snapshot.bases[0].to_string(), a.sh("git rev-parse HEAD~").trim());
        b.restore(&snapshot);
        assert_eq!(b.take().id(), snapshot.id());
        b.sh("git fsck");
    });
}

#[test]
fn partial_clones_send_and_receive() {
    isolated(|world| {
        let (a, b) = world.pair();
        a.sh(&format!("git switch -qc topic; git push -qu origin topic; {THREE_MORE}"));
        let (c, d) = (
            world.cloned("c", "--filter=blob:none --branch topic"),
            world.cloned("d", "--filter=blob:none"),
        );
        c.sh("echo own >> a.txt; git commit -qam own; echo dirty >> b.txt");
        let before = contents(&c.root);
        let snapshot = c.save("");
        assert_eq!(contents(&c.root), before);
        b.follow(&c, &snapshot, Outcome::InPlace);
        d.follow(&c, &snapshot, Outcome::InPlace);
    });
}

#[test]
fn g9_sparse_checkouts_send_and_receive() {
    isolated(|world| {
        for flag in ["--sparse-index", "--no-sparse-index"] {
            let world = world.fresh();
            let (a, b) = world.pair();
            b.sh(&format!("git sparse-checkout set {flag} docs"));
            assert!(!b.take().is_dirty());
            a.follow(&b, &b.save("echo more >> docs/guide.md"), Outcome::InPlace);

            let snapshot = a.save(
                "echo n > src/n.rs; echo c >> src/lib.rs; git add -A; git commit -qm src; echo staged >> src/n.rs; git add -A
                echo dirty >> src/deep/x.rs; echo again >> docs/guide.md",
            );
            b.follow(&a, &snapshot, Outcome::InPlace);
            assert_eq!(b.sh("find src -type f"), "src/deep/x.rs\n");

            let forced = Options { force_worktree: true, ..Options::default() };
            let worktree = b.at(&b.apply(b.plan_with(&snapshot, &forced).unwrap()).unwrap().root);
            worktree.assert_matches(&a);
            assert_eq!(worktree.sh("find src -type f"), "src/deep/x.rs\n");
        }
    });
}

#[test]
fn line_endings_are_converted_for_clean_files_and_kept_for_changed_ones() {
    isolated(|world| {
        let a =
            world.first(&format!("echo '*.txt text eol=crlf' > .gitattributes; {FIRST_COMMIT}"));
        a.sh("rm *.txt; git checkout -q .; touch b.txt");
        assert!(!a.take().is_dirty());
        let b = world.cloned("b", "");
        let snapshot = a.save(
            r"printf 'mixed\r\nends\n' >> a.txt; printf 'c\r\n' > c.txt; echo '*.bat text eol=crlf' >> .gitattributes
            printf 'd\r\n' > d.bat; git add c.txt d.bat .gitattributes",
        );
        b.follow(&a, &snapshot, Outcome::InPlace);
        assert_eq!(b.sh("cat *.txt *.bat"), a.sh("cat *.txt *.bat"));

        // The rules apply also when they are not among the files that change.
        b.follow(&a, &a.save(r"printf 'e\r\n' > src/e.bat; git add src"), Outcome::InPlace);
        assert_eq!(b.sh("cat src/e.bat"), "e\r\n");
    });
}

#[test]
fn lfs_files_travel_even_if_never_pushed() {
    isolated(|world| {
        sh(&world.dir, "git lfs install --skip-repo");
        let a = world.first("git lfs install --local; git lfs track '*.bin'; echo 0 > pushed.bin; echo 1 > edited.bin; git add -A; git commit -qm lfs");
        let b = world.cloned("b", "");
        a.sh("echo 2 > committed.bin; git add -A; git commit -qm two; echo 3 > staged.bin; git add -A
            echo 4 >> edited.bin; echo 5 > loose.bin; touch pushed.bin");
        let before = contents(&a.root);
        let snapshot = a.save("");
        assert_eq!(contents(&a.root), before);
        assert_eq!(
            snapshot.counts,
            Counts { unpushed: 1, staged: 1, unstaged: 1, untracked: 1, left_behind: 0 }
        );
        b.follow(&a, &snapshot, Outcome::InPlace);
        assert_eq!(b.sh("cat *.bin"), a.sh("cat *.bin"));

        let c = world.machine("c");
        c.receive();
        clone(&c.store, Some(&world.url()), Some(&snapshot), &c.root, &c.journal()).unwrap();
        assert_eq!(c.sh("ls; cat *.bin"), a.sh("ls; cat *.bin"));
        c.sh("test -x .git/hooks/pre-push");
    });
}

#[test]
fn a_repository_with_no_remote_comes_whole() {
    isolated(|world| {
        for format in ["sha1", "sha256"] {
            let world = world.fresh();
            let a = world.init("a", &format!("rm -rf .git; git init -q --object-format={format}"));
            let unborn = a.save("echo early > early; echo staged > staged; git add staged");
            let b = world.machine("b");
            b.receive();
            clone(&b.store, None, Some(&unborn), &b.root, &b.journal()).unwrap();
            b.assert_matches(&a);

            a.save(&format!("for n in $(seq 120); do echo $n > f$n; done; {FIRST_COMMIT}"));
            let snapshot = a.save("echo more >> a.txt; git commit -qam more; echo dirty >> b.txt");
            b.follow(&a, &snapshot, Outcome::InPlace);
            let c = world.machine("c");
            c.receive();
            clone(&c.store, None, Some(&snapshot), &c.root, &c.journal()).unwrap();
            c.assert_matches(&a);
            assert_eq!(c.checkout().root_commit().unwrap(), a.checkout().root_commit().unwrap());
        }
    });
}

#[test]
fn a_clone_takes_the_snapshot_even_if_the_remote_moved_on() {
    isolated(|world| {
        let (a, b) = world.pair();
        let snapshot = a.save("echo dirty >> a.txt");
        b.sh(THREE_MORE);
        let (c, d) = (world.machine("c"), world.machine("d"));
        c.receive();
        clone(&c.store, Some(&world.url()), Some(&snapshot), &c.root, &c.journal()).unwrap();
        c.assert_matches(&a);
        clone(&d.store, Some(&world.url()), None, &d.root, &d.journal()).unwrap();
        d.assert_matches(&b);
        assert!(matches!(
            clone(&d.store, Some(&world.url()), None, &d.root, &d.journal()),
            Err(Error::Occupied(_))
        ));
    });
}
