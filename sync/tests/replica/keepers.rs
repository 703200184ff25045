//! A keeper that withholds, replays or forges.

use pan_sync::replica::{Event, Lane, Message, Timer};
use pan_vault::{Commit, EntryId, MAX_STRANGE_ENTRIES, Role, Scope, Vault};

use crate::kit::{Machine, Net};

const KEEPER: usize = 2;

/// Has the keeper push an entry of any vault at a machine.
fn push(net: &mut Net, to: usize, ticket: u64, bytes: Vec<u8>) {
    net.tell(to, Event::Received(net.machines[KEEPER].node, Message::Entry(ticket, bytes.into())));
}

fn bytes_of(vault: &Vault, id: EntryId) -> Vec<u8> {
    vault.entry(id).unwrap().bytes().to_vec()
}

#[test]
fn what_a_keeper_offers_and_withholds_comes_from_another() {
    let mut net = Net::with_keeper();
    net.disconnect(0, 1);
    net.disconnect(1, KEEPER);
    let entry = net.write(0, 1, 0, b"line");
    net.run();
    net.connect(1, KEEPER);
    net.run_until(|net| matches!(net.log.last(), Some((KEEPER, 1, Message::Offers { .. }))));
    net.tell(KEEPER, Event::Disconnected(net.machines[1].node));

    net.connect(0, 1);
    net.run();
    assert!(!net.has(1, &entry), "it was asked of the keeper");
    (0..2).for_each(|_| net.tell(1, Event::Elapsed(Timer::Stall)));
    net.run();
    assert!(net.has(1, &entry));
}

#[test]
fn what_a_keeper_gives_to_only_one_machine_reaches_the_others() {
    let mut net = Net::with_keeper();
    let absent = Machine::new(9, 9, Role::Full);
    net.machines[0].vault.admit(absent.node.machine, "absent", Role::Full).unwrap();
    net.run();
    let entry = absent.vault.draft(Scope([1; 16])).commit(Commit::default()).unwrap();
    push(&mut net, 0, 999, bytes_of(&absent.vault, entry.id));
    while net.pass(0, 1, Lane::Live) | net.pass(1, 0, Lane::Live) {}
    assert!(net.has(1, &entry));
}

#[test]
fn a_replay_changes_nothing_and_brings_back_nothing_erased() {
    let mut net = Net::with_keeper();
    let (kept, erased) = (net.write(0, 1, 0, b"kept"), net.write(0, 2, 0, b"erased"));
    net.run();
    net.machines[0].vault.forget(erased.scope).unwrap();
    net.run();
    assert!(net.machines[1].vault.erase(erased.scope).unwrap());
    let before = net.machines[1].vault.offered().unwrap();
    for (ticket, entry) in (900..).zip(net.machines[KEEPER].vault.offered().unwrap()) {
        let bytes = bytes_of(&net.machines[KEEPER].vault, entry.id);
        push(&mut net, 1, ticket, bytes);
    }
    assert_eq!(net.machines[1].vault.offered().unwrap(), before);
    assert!(net.has(1, &kept) && !net.has(1, &erased));
}

#[test]
fn made_up_entries_have_no_effect_and_little_room_until_their_author_is_admitted() {
    let (mut net, stranger) = (Net::with_keeper(), Machine::new(9, 9, Role::Full));
    net.disconnect(0, 1);
    let before = net.machines[0].vault.offered().unwrap().len() as u64;
    for number in 0..MAX_STRANGE_ENTRIES + 10 {
        let scope = Scope(u128::from(number + 1).to_be_bytes());
        stranger.vault.forget(scope).unwrap();
        let entry = stranger.vault.in_scope(scope).unwrap()[0];
        push(&mut net, 0, 900 + number, bytes_of(&stranger.vault, entry.id));
    }
    let vault = net.machines[0].vault.clone();
    let all = vault.offered().unwrap();
    assert!(all.len() as u64 <= before + MAX_STRANGE_ENTRIES);
    assert!(all.iter().all(|entry| entry.machine != stranger.node.machine || !entry.live));

    vault.admit(stranger.node.machine, "", Role::Full).unwrap();
    let last = stranger.vault.offered_since(MAX_STRANGE_ENTRIES as i64 + 5).unwrap()[0];
    push(&mut net, 0, 9000, bytes_of(&stranger.vault, last.id));
    assert!(net.has(0, &last));
}
