//! Packs hold what is new and no more.

use super::world::*;
use crate::*;

/// How many git objects the newest pack holds.
fn objects_in_last(world: &World) -> u32 {
    let vault = world.vault.borrow();
    vault
        .last()
        .unwrap()
        .1
        .get(20..24)
        .map_or(0, |count| u32::from_be_bytes(count.try_into().unwrap()))
}

#[test]
fn each_pack_holds_only_what_is_new() {
    isolated(|world| {
        let (a, b) = world.pair();
        // A list of changes is two objects.
        for (script, expected) in [
            ("", 0),
            ("echo 1 >> src/deep/x.rs", 3),
            ("", 0),
            ("git add -A", 2),
            ("git commit -qm one", 4),
            ("git mv src lib", 2),
            ("git commit -qm moved", 2),
            ("git push -q", 0),
        ] {
            a.save(script);
            assert_eq!(objects_in_last(world), expected, "{script}");
        }
        b.follow(&a, &a.save(""), Outcome::InPlace);
    });
}

#[test]
fn one_more_change_among_thousands_costs_one_part_of_the_list() {
    isolated(|world| {
        let (a, b) = world.pair();
        a.save("mkdir many; for n in $(seq 2000); do echo same > many/$n; done");
        let snapshot = a.save("echo edit > many/1000");
        assert_eq!(objects_in_last(world), 3);
        b.restore(&snapshot);
        assert_eq!(b.take().id(), snapshot.id());
    });
}

#[test]
fn an_earlier_base_that_the_remote_dropped_is_not_relied_on() {
    isolated(|world| {
        let (a, b) = world.pair();
        a.save("echo 1 > one; git add -A; git commit -qm one; git push -q");
        let snapshot =
            a.save("git push -qf origin HEAD~:main; echo 2 > two; git add -A; git commit -qm two");
        sh(&world.dir, "rm -rf origin.git");
        b.follow(&a, &snapshot, Outcome::InPlace);
    });
}

#[test]
fn a_damaged_or_missing_pack_is_an_error_that_changes_nothing() {
    isolated(|world| {
        let (a, b) = world.pair();
        let first = a.save("echo 1 > one");
        let second = a.save("echo 2 > two");
        let pack = world.vault.borrow()[1].1.clone();
        let mut altered = pack.clone();
        altered[40] ^= 1;
        for damaged in
            [&pack[..2], &pack[..14], &pack[..pack.len() - 1], &altered, b"something else"]
        {
            assert!(b.store.unpack(&second, &mut &*damaged).is_err());
            assert!(!b.store.has(&second));
        }
        b.store.unpack(&second, &mut pack.as_slice()).unwrap();
        assert!(b.store.has(&second) && !b.store.has(&first));
        let plan = plan(&b.store, &b.checkout(), &second, &[], &Options::default()).unwrap();
        assert!(matches!(b.apply(plan), Err(Error::MissingObject(_))));
        assert!(!b.take().is_dirty());
        assert!(recover(&b.journal()).unwrap().is_empty());
    });
}

#[test]
fn a_cleared_store_is_filled_again() {
    isolated(|world| {
        let (a, b) = world.pair();
        let snapshot = a.save("echo 1 > one");
        b.receive();
        b.store.clear().unwrap();
        assert!(!b.store.has(&snapshot));
        b.follow(&a, &snapshot, Outcome::InPlace);
    });
}
