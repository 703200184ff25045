use std::fs;
use std::sync::atomic::Ordering::Relaxed;

use pan_sync::{Error, Route};
use pan_vault::Role;

use crate::kit::{Machine, Relay, SCOPE, eventually, start};

#[tokio::test(flavor = "multi_thread")]
async fn a_port_in_use_is_named() {
    let machine = Machine::new("a");
    let taken = machine.mesh.listen();
    let second = start(&machine.vault, machine.folder.path(), taken);
    assert!(matches!(second, Err(Error::Bind { address, .. }) if address == taken));
}

#[tokio::test(flavor = "multi_thread")]
async fn members_learn_addresses_from_each_other_and_remember_them() {
    let (a, mut b) = Machine::pair().await;
    let c = Machine::new("c");
    c.join(&a).await;
    b.until("connected to both", |state| state.online.len() == 2).await;
    assert_eq!(b.mesh.ask(c.id(), vec![1, 2, 3]).await.unwrap(), [3, 2, 1]);

    a.mesh.set_presence(b"working".to_vec());
    b.until("present", |state| state.presence.get(&a.id()).is_some_and(|it| it == b"working"))
        .await;
    a.mesh.close().await;
    b.until("gone", |state| state.presence.is_empty() && !state.online.contains_key(&a.id())).await;
    assert!(
        matches!(b.mesh.ask(a.id(), vec![]).await, Err(Error::Offline { name }) if name == "a")
    );

    b.restart().await;
    let entry = b.write(SCOPE, b"back");
    eventually("received", || c.has(&entry)).await;
    let route = Route::Direct(b.mesh.listen());
    c.until("direct", |state| state.online.get(&b.id()) == Some(&route)).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_stranger_gets_nothing_and_is_told_so() {
    let (a, mut stranger) = (Machine::new("a"), Machine::new("stranger"));
    let (secret, junk) = (a.write(SCOPE, b"secret"), stranger.write(SCOPE, b"junk"));
    stranger.vault.admit(a.id(), "a", Role::Full).unwrap();
    let addresses = format!("pan addresses 1\n{} {}\n", a.id(), a.address());
    fs::write(stranger.folder.path().join("addresses"), addresses).unwrap();
    stranger.restart().await;

    stranger.until_warned("it is not a member there").await;
    assert!(!stranger.has(&secret) && !a.has(&junk));
    assert_eq!(*a.mesh.state().borrow(), Default::default());

    stranger.join(&a).await;
    stranger.until("welcome", |state| state.warnings.is_empty()).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn s5_a_silent_peer_shows_offline_and_catches_up_when_it_is_back() {
    let (a, b) = (Machine::new("a"), Machine::new("b"));
    let relay = Relay::to(&a).await;
    b.join_at(&a, &relay.address).await;

    relay.cut.store(true, Relaxed);
    let (from_a, from_b) = (a.write(SCOPE, b"a"), b.write(SCOPE, b"b"));
    let (asked, (), ()) =
        tokio::join!(b.mesh.ask(a.id(), vec![1]), b.mesh.catch_up(a.id()), b.mesh.sync());
    assert!(matches!(asked, Err(Error::Offline { .. })));
    // Nobody asked anything on this side, so it is left to the keep-alives.
    a.until("offline", |state| state.online.is_empty()).await;

    relay.cut.store(false, Relaxed);
    eventually("caught up", || a.has(&from_b) && b.has(&from_a)).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_machine_that_died_unheard_and_restarts_is_not_taken_for_a_clone() {
    let (a, b) = (Machine::new("a"), Machine::new("b"));
    let relay = Relay::to(&a).await;
    b.join_at(&a, &relay.address).await;
    relay.cut.store(true, Relaxed);
    b.mesh.close().await;

    let Machine { folder, .. } = b;
    let addresses = format!("pan addresses 1\n{} {}\n", a.id(), a.address());
    fs::write(folder.path().join("addresses"), addresses).unwrap();
    let b = Machine::open(folder, "b", Role::Full);
    a.until("moved", |state| state.online.get(&b.id()) == Some(&Route::Direct(b.mesh.listen())))
        .await;
    assert_eq!(a.mesh.ask(b.id(), vec![1, 2]).await.unwrap(), [2, 1]);
    a.mesh.sync().await;
    assert_eq!(a.mesh.state().borrow().warnings, [""; 0]);
}

#[tokio::test(flavor = "multi_thread")]
async fn s4_a_clone_evicts_nobody_loses_nothing_and_is_pointed_out() {
    let (a, b) = Machine::pair().await;
    let copy = tempfile::tempdir().unwrap();
    let home = b.folder.path().join(".");
    let copied = std::process::Command::new("cp").arg("-R").arg(home).arg(copy.path()).status();
    assert!(copied.unwrap().success());
    let clone = Machine::open(copy, "b", Role::Full);

    a.until_warned("Machine \"b\" has a clone").await;
    b.until_warned("This machine has a clone").await;
    clone.until_warned("This machine has a clone").await;
    let states = [b.mesh.state(), clone.mesh.state()];
    let written = [&a, &b, &clone].map(|machine| machine.write(SCOPE, b"work"));
    for machine in [&a, &b, &clone] {
        eventually("all have all", || written.iter().all(|entry| machine.has(entry))).await;
    }
    assert!(states.iter().all(|state| !state.has_changed().unwrap()));
}
