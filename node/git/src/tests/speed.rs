//! Timings for a 50,000-file checkout, beside git's. They are printed, never asserted:
//!
//! `cargo nextest run --release -p pan-git --run-ignored only --no-capture`

use std::fs;
use std::time::{Duration, Instant};

use super::world::*;

fn timed<T>(job: impl FnOnce() -> T) -> (Duration, T) {
    let start = Instant::now();
    let result = job();
    (start.elapsed(), result)
}

#[test]
#[ignore = "a benchmark"]
fn fifty_thousand_files() {
    isolated(|world| {
        let a = world.first(FIRST_COMMIT);
        let file = |number: usize| {
            a.root.join(format!("d{}/e{}/f{number}.rs", number % 50, number % 1000))
        };
        for number in 0..50_000 {
            fs::create_dir_all(file(number).parent().unwrap()).unwrap();
            fs::write(file(number), format!("const N: u32 = {number};\n").repeat(20)).unwrap();
        }
        a.sh("git add -A; git commit -qm many; git push -q; git gc -q; sleep 1; git status; cp -p .git/index ../index");
        let b = world.cloned("b", "");
        b.sh("sleep 1; git status");

        let (mut polled, mut watched) = (a.snapshotter(), a.snapshotter());
        println!("start watching: {:?}", timed(|| watched.watch(|| {}).unwrap()).0);
        let mut times = [(); 4].map(|()| Vec::new());
        for round in 0..11 {
            fs::write(file(7), round.to_string()).unwrap();
            let (time, snapshot) = timed(|| watched.take().unwrap());
            times[0].push(time);
            times[1].push(timed(|| watched.pack(&snapshot, &[], &mut Vec::new()).unwrap()).0);
            times[2].push(timed(|| polled.take().unwrap()).0);
            times[3].push(
                timed(|| a.sh("export GIT_INDEX_FILE=../index; git add -A; git write-tree")).0,
            );
        }
        for (job, mut times) in
            ["take, watched", "pack", "take, not watched", "git add -A, write-tree"]
                .into_iter()
                .zip(times)
        {
            times.sort();
            println!("{job}: {:?}", times[times.len() / 2]);
        }

        (0..200).for_each(|number| fs::write(file(number * 249), "changed").unwrap());
        let snapshot = a.save("git add d1 d2; git commit -qm some; git add d3 d4");
        println!("200 changes, unpack: {:?}", timed(|| b.receive()).0);
        let (time, plan) = timed(|| b.plan(&snapshot));
        println!("200 changes, plan: {time:?}");
        println!("200 changes, apply: {:?}", timed(|| b.apply(plan).unwrap()).0);
        b.assert_matches(&a);
    });
}
