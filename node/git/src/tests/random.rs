//! Seeded random work on two machines that keep continuing from each other.
//!
//! `PAN_GIT_SEEDS=100..200` runs other seeds; a failure prints its seed and scripts.

use std::collections::BTreeSet;
use std::path::Path;

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::cut_short;
use super::world::*;
use crate::*;

/// Few names, so that they often meet, as files and as folders.
const PATHS: [&str; 12] = [
    "a.txt",
    "b.txt",
    "src",
    "src/lib.rs",
    "src/deep",
    "src/deep/x.rs",
    "docs",
    "n",
    "n/m",
    "x.log",
    "build/out",
    "o d",
];

/// `put` makes room for a path, and each step may fail.
const PRELUDE: &str = r#"set +e; exec 2>/dev/null
    put() { d=$1; while d=$(dirname "$d"); [ "$d" != . ]; do [ -d "$d" ] && [ ! -L "$d" ] || rm -f "$d"; done
        mkdir -p "$(dirname "$1")"; rm -rf "$1"; }"#;

fn random_work(rng: &mut StdRng, steps: usize) -> String {
    let mut script = String::new();
    for _ in 0..steps {
        let (path, other) = (PATHS.choose(rng).unwrap(), PATHS.choose(rng).unwrap());
        let (text, branch) =
            (rng.random::<u32>(), ["main", "one", "two", "one/x"].choose(rng).unwrap());
        script += &match rng.random_range(0..32) {
            0..7 => format!("put '{path}'; echo {text} > '{path}'"),
            7..9 => format!("[ ! -L '{path}' ] && [ -f '{path}' ] && echo {text} >> '{path}'"),
            9 => format!("put '{path}'; ln -s nowhere-{text} '{path}'"),
            10 => format!("chmod +x '{path}'"),
            11..13 => format!("rm -rf '{path}'"),
            13 => format!("mv '{path}' '{other}'"),
            14..17 => format!("git add -f '{path}'"),
            17 => "git add -A".to_owned(),
            18 => format!("git add -N '{path}'"),
            19 => format!("git rm -rq --cached '{path}'"),
            20..22 => format!("git commit -qm {text}"),
            22..24 => format!("git add -A; git commit -qm {text}"),
            24 => format!("git switch -q {branch} || git switch -qc {branch}"),
            25 => "git switch -q --detach".to_owned(),
            26 => format!("git checkout -q --orphan orphan-{text}"),
            27 => "git push -q origin HEAD:main".to_owned(),
            28 => "git fetch -q".to_owned(),
            29 => format!("echo '/{path}' >> .gitignore"),
            30 => "git reset -q --soft HEAD~".to_owned(),
            _ => "git status -s; git gc -q".to_owned(),
        };
        script.push('\n');
    }
    println!("{script}");
    format!("{PRELUDE}\n{script}true")
}

/// The git names of the bytes in a work tree, ignored files included, and in its index.
fn held(root: &Path) -> BTreeSet<String> {
    let script = r#"find . -name .git -prune -o -type f -print | git hash-object --no-filters --stdin-paths
        find . -name .git -prune -o -type l -print | while read -r link; do printf %s "$(readlink "$link")" | git hash-object --stdin; done
        git ls-files -s | cut -d' ' -f2 | grep -v ^e69de29 || true"#;
    sh(root, script).lines().map(str::to_owned).collect()
}

/// Everything that a branch, a remote branch or any work tree's `HEAD` reaches.
fn committed(root: &Path) -> BTreeSet<String> {
    sh(root, "git rev-list --objects --no-object-names --all").lines().map(str::to_owned).collect()
}

fn run(world: &World, seed: u64) {
    println!("seed {seed}");
    let rng = &mut StdRng::seed_from_u64(seed);
    let (mut source, mut target) = world.pair();
    for round in 0..4 {
        let mut watcher = source.snapshotter();
        watcher.watch(|| {}).unwrap();
        for _ in 0..2 {
            let snapshot = source.save(&random_work(rng, 5));
            assert_eq!(watcher.take().unwrap(), snapshot);
        }
        let snapshot = watcher.take().unwrap();
        if rng.random_bool(0.4) {
            println!("on the target:");
            let steps = rng.random_range(1..4);
            target.sh(&random_work(rng, steps));
        }
        let before =
            (held(&target.root), committed(&target.root), verdict(&target.root), target.take());
        let ignored = target.sh("git ls-files -oi --exclude-standard");
        fetch_base(&target.checkout(), &snapshot).unwrap();
        let plan = target.plan(&snapshot);
        println!("{}", plan.action);
        let mut root = None;
        if cut_short(rng.random_range(1..30), || {
            root = Some(target.apply(plan.clone()).unwrap().root)
        }) {
            let recovered = recover(&target.journal()).unwrap().remove(0);
            recovered.result.unwrap();
            root = Some(recovered.root);
        }
        let restored = target.at(&root.unwrap());

        let mut reachable = &held(&target.root) | &committed(&target.root);
        if let Action::Worktree { .. } = plan.action {
            assert_eq!(verdict(&target.root), before.2);
        } else if let Some(saved) =
            world.snapshots().iter().find(|saved| saved.same_content(&before.3))
        {
            // What was replaced must come back from the vault and the remote alone.
            let witness = world.machine(&format!("witness-{round}"));
            witness.receive();
            clone(
                &witness.store,
                Some(&world.url()),
                Some(saved),
                &witness.root,
                &witness.journal(),
            )
            .unwrap();
            assert_eq!(verdict(&witness.root), before.2);
            reachable.extend(held(&witness.root));
        }
        let lost: Vec<_> =
            before.0.union(&before.1).filter(|id| !reachable.contains(*id)).collect();
        assert!(lost.is_empty(), "{lost:?}");

        // Files that were ignored here stay, and show if the snapshot does not ignore them.
        let untracked = |machine: &Machine| {
            BTreeSet::from_iter(
                machine.sh("git ls-files -o --exclude-standard").lines().map(str::to_owned),
            )
        };
        for kept in &untracked(&restored) - &untracked(&source) {
            assert!(ignored.lines().any(|path| path == kept), "{kept}");
            std::fs::remove_file(restored.root.join(kept)).unwrap();
        }
        restored.assert_matches(&source);
        assert!(restored.take().same_content(&snapshot));
        (source, target) =
            if rng.random_bool(0.7) { (restored, source) } else { (source, restored) };
    }
}

fn run_seeds(half: u64) {
    isolated(|world| {
        let seeds = std::env::var("PAN_GIT_SEEDS").unwrap_or("0..12".to_owned());
        let (first, end) = seeds.split_once("..").unwrap();
        for seed in
            (first.parse().unwrap()..end.parse().unwrap()).filter(|seed: &u64| seed % 2 == half)
        {
            run(&world.fresh(), seed);
        }
    });
}

#[test]
fn even_seeds_arrive_exactly_and_lose_nothing() {
    run_seeds(0);
}

#[test]
fn odd_seeds_arrive_exactly_and_lose_nothing() {
    run_seeds(1);
}
