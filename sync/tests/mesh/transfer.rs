use std::fs;
use std::sync::atomic::Ordering::Relaxed;

use pan_vault::{Role, Scope};

use crate::kit::{Machine, Relay, SCOPE, eventually, noise};

#[tokio::test(flavor = "multi_thread")]
async fn sync_returns_with_everything_on_both_disks() {
    let (a, b) = (Machine::new("a"), Machine::new("b"));
    let large = noise(0, 9 << 20);
    let big = a.write(SCOPE, &large);
    (0..300).for_each(|n| _ = b.write(Scope([2; 16]), &noise(n, 100)));
    b.join(&a).await;
    a.mesh.sync().await;
    assert!(b.read(big.id) == large);
    assert_eq!(a.entries(), b.entries());
    for (machine, other) in [(&a, &b), (&b, &a)] {
        let received = machine.vault.offered().unwrap();
        let last = received.iter().filter(|it| it.machine == other.id()).map(|it| it.seq).max();
        assert!(last <= Some(machine.vault.flushed()));
        assert_eq!(machine.vault.unshared().unwrap(), []);
    }
    a.until("done receiving", |state| state.receiving.is_none()).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_append_costs_its_entry_and_a_few_packets_and_leaves_the_state_alone() {
    let (a, b) = (Machine::new("a"), Machine::new("b"));
    let relay = Relay::to(&a).await;
    b.join_at(&a, &relay.address).await;
    a.write(SCOPE, b"starts an epoch");
    a.mesh.sync().await;
    let state = b.mesh.state();

    let mut costs = Vec::new();
    for n in 0..7 {
        let before = relay.bytes_when_quiet().await;
        let entry = a.write(SCOPE, &noise(n, 700));
        eventually("acknowledged", || a.vault.unshared().unwrap().is_empty()).await;
        costs.push((relay.bytes_when_quiet().await - before - entry.size as usize, entry.size));
    }
    costs.sort_unstable();
    println!("bytes on the wire beyond the entry, and the entry's: {costs:?}");
    // A busy machine may send a packet again, so the least is the protocol's own cost.
    assert!(costs[0].1 > 2400 && costs[0].0 < 3200 - 2700, "{costs:?}");
    assert!(!state.has_changed().unwrap());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reconnect_with_nothing_new_is_cheap() {
    let (a, mut b) = (Machine::new("a"), Machine::new("b"));
    let relay = Relay::to(&a).await;
    b.join_at(&a, &relay.address).await;
    (0..1000).for_each(|n| _ = a.write(SCOPE, &noise(n, 10)));
    a.mesh.sync().await;
    a.vault.flush().unwrap();

    let before = relay.bytes_when_quiet().await;
    b.restart().await;
    b.until("connected", |state| !state.online.is_empty()).await;
    b.mesh.sync().await;
    let cost = relay.bytes.load(Relaxed) - before;
    println!("bytes for a reconnect, with handshakes and MTU probes: {cost}");
    assert!(cost < 32_000, "{cost} is as much as the ids of all the entries");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_keyless_member_carries_entries_between_machines_that_never_meet() {
    let (mut a, mut b) = Machine::pair().await;
    let keeper = Machine::open(tempfile::tempdir().unwrap(), "box", Role::Keeper);
    a.vault.admit(keeper.id(), "box", Role::Keeper).unwrap();
    keeper.join(&a).await;
    b.until("connected to both", |state| state.online.len() == 2).await;

    b.mesh.close().await;
    let content = noise(1, 400 << 10);
    let entry = a.write(SCOPE, &content);
    a.mesh.sync().await;
    a.mesh.close().await;
    b.restart().await;
    eventually("carried", || b.has(&entry)).await;
    assert!(b.read(entry.id) == content);
    assert!(matches!(keeper.vault.open_body(entry.id), Err(pan_vault::Error::NoKey)));
    assert!(keeper.mesh.ask(b.id(), b"run".to_vec()).await.is_err());

    a.restart().await;
    a.until("back", |state| state.online.contains_key(&keeper.id())).await;
    assert!(a.mesh.ask(keeper.id(), b"run".to_vec()).await.is_err());
}

#[tokio::test(flavor = "multi_thread")]
async fn catching_up_brings_what_was_written_in_a_preferred_scope() {
    let (a, b) = Machine::pair().await;
    b.mesh.prefer(SCOPE);
    for length in [10, 3 << 20] {
        let entry = a.write(SCOPE, &noise(2, length));
        b.mesh.catch_up(a.id()).await;
        assert!(b.has(&entry));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_damaged_object_is_fetched_again() {
    let (a, b) = Machine::pair().await;
    let entry = a.write(SCOPE, &noise(3, 600 << 10));
    a.mesh.sync().await;
    let name = b.vault.entry(entry.id).unwrap().objects[0].to_string();
    fs::write(b.folder.path().join("vault/objects").join(&name[..2]).join(&name), "rot").unwrap();
    assert_eq!(b.vault.check().unwrap().damaged.len(), 1);
    b.mesh.repair(vec![entry.id]).await;
    assert!(b.vault.check().unwrap().damaged.is_empty());
}
