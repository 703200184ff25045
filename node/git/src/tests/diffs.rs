//! Diffs agree with git's, and reading one changes and runs nothing.

use super::world::*;
use crate::*;

const NUMBERS: &str =
    "seq 100 > long.txt; seq 200 260 > moved.txt; seq 300 340 > same.txt; printf 'a\\0b' > image
    printf 'no end' > tail.txt; git add -A; git commit -qm numbers";

fn between(differ: &Differ, old: &Side, new: &Side) -> Vec<FileDiff> {
    differ.describe(differ.differences(old, new).unwrap(), usize::MAX).0
}

/// As `git diff --numstat` prints it, for paths without folders.
fn numstat(files: &[FileDiff]) -> String {
    let line = |file: &FileDiff| {
        let from = file.from.as_ref().map_or(String::new(), |from| format!("{from} => "));
        match file.body {
            Body::Text { added, removed } => format!("{added}\t{removed}\t{from}{}\n", file.path),
            _ => format!("-\t-\t{from}{}\n", file.path),
        }
    };
    files.iter().map(line).collect()
}

#[test]
fn files_and_lines_are_those_that_git_finds() {
    isolated(|world| {
        let a = world.init("a", &format!("{FIRST_COMMIT}; {NUMBERS}"));
        let before = a.save("");
        let after = a.save(
            "sed -i 's/^10$/ten/; /^14$/d; s/^90$/ninety/' long.txt; git commit -qam words
            mv moved.txt renamed.txt; echo more >> renamed.txt; git mv same.txt twin.txt; rm b.txt
            printf 'c\\0d' > image; echo ' yet' >> tail.txt; chmod +x a.txt; ln -s a.txt link; echo x > x.log",
        );
        a.receive();
        let differ = Differ::new(&a.store, &a.root).unwrap();
        let files = between(&differ, &Side::of(&before), &Side::of(&after));
        assert_eq!(numstat(&files), a.sh("git add -A; git diff --cached --numstat HEAD~"));

        let long = files.iter().find(|file| file.path == "long.txt").unwrap();
        let hunks = differ.hunks(&long.path, long.old, long.new, 3).unwrap();
        let starts: Vec<_> = hunks.iter().map(|hunk| (hunk.old, hunk.new)).collect();
        let lines = hunks.iter().flat_map(|hunk| &hunk.lines);
        assert_eq!(starts, [(6, 6), (86, 85)]);
        assert_eq!(
            lines.map(|line| format!("{}{}", line.sign, line.text)).collect::<String>(),
            a.sh("git diff HEAD~ HEAD | tail -n +5 | grep -v '^@@'")
        );
        assert_eq!(
            differ.hunks(&long.path, long.old, long.new, u32::MAX).unwrap()[0].lines.len(),
            102
        );

        let all = differ.differences(&Side::of(&before), &Side::of(&after)).unwrap();
        let (first, total) = differ.describe(all, 2);
        assert_eq!((&first[..], total), (&files[..2], files.len()));
    });
}

#[test]
fn reading_writes_nothing_and_runs_no_program_of_the_repository() {
    isolated(|world| {
        let a = world.init(
            "a",
            "printf '*.txt text eol=crlf\\n*.md filter=spy diff=spy\\n' > .gitattributes
            printf 'one\\r\\ntwo\\r\\n' > dos.txt; echo a > a.md; touch big; git add -A 2>/dev/null; git commit -qm first
            for key in filter.spy.clean filter.spy.smudge diff.spy.textconv diff.external core.fsmonitor; do
                git config $key \"touch $PWD/../ran\"; done
            printf 'one\\r\\n2\\r\\n' > dos.txt; echo b >> a.md; head -c 5000000 /dev/zero | tr '\\0' x > big",
        );
        let untouched = contents(&a.root);
        let differ = Differ::new(&a.store, &a.root).unwrap();
        let now = differ.present().unwrap();
        let files = between(&differ, &Side::at(now.head.commit), &Side::of(&now));
        assert_eq!(numstat(&files), "1\t0\ta.md\n-\t-\tbig\n1\t1\tdos.txt\n");
        assert_eq!(files[1].body, Body::TooLarge);
        differ.suggestions().unwrap();
        differ.outgoing().unwrap();
        for typed in ["--output=../ran", "-h", "HEAD:a.md", "nowhere"] {
            assert!(differ.resolve(typed).is_err(), "{typed}");
        }
        assert_eq!(contents(&a.root), untouched);
        assert!(!a.home.join("ran").exists());
    });
}

#[test]
fn a_machine_without_the_base_reads_what_the_snapshots_carry() {
    isolated(|world| {
        let (a, b) = (world.first(FIRST_COMMIT), world.machine("b"));
        let before = a.save("echo 1 > new");
        let after = a.save("echo 2 >> new; echo 2 >> a.txt");
        let later = a.save("git commit -qam later");
        b.receive();
        let differ = Differ::without_checkout(&b.store, after.head.commit).unwrap();
        let files = between(&differ, &Side::of(&before), &Side::of(&after));
        let bodies: Vec<_> = files.iter().map(|file| file.body).collect();
        assert_eq!(bodies, [Body::Missing, Body::Text { added: 1, removed: 0 }]);
        let absent = files[0].old;
        assert!(differ.hunks("renamed", absent, absent, 3).is_ok_and(|hunks| hunks.is_empty()));
        let across = differ.differences(&Side::of(&after), &Side::of(&later));
        assert!(matches!(across, Err(Error::MissingObject(_))));
    });
}

#[test]
fn a_branch_is_compared_with_where_it_left_the_default_one_and_never_pushed_over_it() {
    isolated(|world| {
        let a = world.first(FIRST_COMMIT);
        let left = |script: &str| {
            a.sh(script);
            let differ = Differ::new(&a.store, &a.root).unwrap();
            let (name, commit) = differ.fork_point(&differ.present().unwrap()).unwrap();
            let named = differ.suggestions().unwrap();
            let is_it = |named: &&Named| {
                named.kind == RefKind::Commit && commit.to_string().starts_with(&named.name)
            };
            format!("{name} {}", named.iter().find(is_it).unwrap().subject)
        };
        assert_eq!(left("git commit -qm local --allow-empty"), "origin/main first");
        assert_eq!(left("git switch -qc topic; git commit -qm own --allow-empty"), "main local");

        a.sh("git branch -qu origin/main");
        let found = Differ::new(&a.store, &a.root).unwrap().outgoing().unwrap();
        assert_eq!(
            (found.target, found.is_tracking),
            (Some(("origin".into(), "topic".into())), false)
        );
        assert_eq!(found.unpushed, ["own", "local"]);
        assert_eq!(left("git remote remove origin"), "main local");
    });
}

#[test]
fn a_branch_that_merged_the_default_one_is_compared_with_the_last_merge_on_any_machine() {
    isolated(|world| {
        let (a, b) = world.pair();
        a.sh("git switch -qc topic; git commit -qm own --allow-empty");
        // Commits sort by their ids, so one round could be right by chance.
        for round in 0..6 {
            let merged = a.save(&format!(
                "git switch -q main; echo {round} > theirs; git add -A; git commit -qm theirs
                git push -q; git switch -q topic; git merge -q --no-edit main"
            ));
            b.sh("git fetch -q");
            b.receive();
            let differ = Differ::new(&b.store, &b.root).unwrap();
            let last = differ.resolve("origin/main").ok();
            assert_eq!(differ.last_base(&merged), last);
            assert_eq!(differ.fork_point(&merged).map(|(_, commit)| commit), last);
        }
    });
}
