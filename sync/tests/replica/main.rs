//! What the state machine sends, to whom and in which order.

mod keepers;
mod kit;

use kit::{Net, noise};
use pan_sync::replica::{Action, Event, Extent, Fault, Lane, Message};
use pan_vault::{Commit, Scope, Summary};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

const TRIANGLE: &[(usize, usize)] = &[(0, 1), (0, 2), (1, 2)];

fn repack(net: &Net, old: &[Summary]) -> Summary {
    let (vault, ids) = (&net.machines[0].vault, old.iter().map(|it| it.id).collect::<Vec<_>>());
    let commit = Commit { supersedes: &ids, repack: true, ..Commit::default() };
    let new = vault.draft(old[0].scope).commit(commit).unwrap();
    vault.flush().unwrap();
    new
}

#[test]
fn the_roster_goes_first_then_a_preferred_scope_then_the_newest() {
    let mut net = Net::new(2);
    let written = [(1, 20), (2, 10), (3, 40), (4, 30)].map(|(it, at)| net.write(0, it, at, b"").id);
    net.tell(1, Event::Prefer(Scope([2; 16])));
    net.connect(0, 1);
    net.run();
    let sent = net.sent_to(1);
    assert!(sent.len() > 4);
    assert_eq!(sent[sent.len() - 4..], [written[1], written[2], written[3], written[0]]);
}

#[test]
fn new_work_never_gets_ahead_of_its_key() {
    // The writer has the key from the start of a connection, or from a machine that is slow to pass it on.
    for (writer, slow) in [(0, None), (1, Some((0, 2)))] {
        let mut net = Net::linked(3, &[(0, 1), (0, 2), (1, 2)]);
        match slow {
            None => (0..2).for_each(|other| net.disconnect(other, 2)),
            Some(link) => net.stall(link),
        }
        net.machines[0].vault.rotate().unwrap();
        net.run();
        if slow.is_none() {
            net.connect(0, 2);
        }
        let entry = net.write(writer, 1, 0, b"work");
        net.run_until(|net| net.has(2, &entry));
        assert!(net.machines[2].vault.open_body(entry.id).is_ok(), "from m{writer}");
    }
}

#[test]
fn a_long_history_holds_up_neither_an_append_nor_an_opened_conversation() {
    let mut net = Net::new(2);
    let oldest = net.write(0, 1, 0, b"");
    let history: Vec<_> = (1..2500).map(|at| net.write(0, 2, at, b"")).collect();
    net.connect(0, 1);
    net.run_until(|net| net.has(1, &history[2490]));

    let append = net.write(0, 3, 9000, b"new");
    assert!(net.pass(0, 1, Lane::Live) && net.has(1, &append));
    net.tell(1, Event::Prefer(oldest.scope));
    net.run_until(|net| net.has(1, &oldest));
    assert!(!net.has(1, &history[2480]));

    net.run();
    assert!(history.iter().all(|entry| net.has(1, entry)));
    let progress = net.machines[1].actions.iter().filter_map(|action| match action {
        Action::Progress(progress) => Some(*progress),
        _ => None,
    });
    let progress: Vec<_> = progress.collect();
    assert!(progress.contains(&Some((1250, 2500))) && progress.ends_with(&[None]), "{progress:?}");
    assert!(net.machines.iter().all(|machine| machine.replica.is_idle()));
}

#[test]
fn each_machine_is_sent_an_append_once_whoever_reaches_it() {
    let diamond = [(0, 1), (0, 2), (1, 3), (2, 3), (3, 4)];
    let all: Vec<_> = (0..5).flat_map(|a| (0..a).map(move |b| (a, b))).collect();
    for links in [&diamond[..], &all] {
        let mut net = Net::linked(5, links);
        let append = net.write(0, 1, 0, b"line");
        net.run();
        assert!((1..5).all(|machine| net.sent_to(machine) == [append.id]));
        if links == all {
            // Word of who holds what follows at the next lull, which is at once here.
            net.log.retain(|(.., message)| !matches!(message, Message::Holds(_)));
            assert_eq!(net.log.len(), 2 * 4, "an entry and an acknowledgement for each peer");
        }
    }
}

#[test]
fn an_append_reaches_everyone_though_its_writer_dies_midway() {
    let mut net = Net::linked(3, TRIANGLE);
    let append = net.write(0, 1, 0, b"line");
    assert!(net.pass(0, 1, Lane::Live));
    net.disconnect(0, 1);
    net.disconnect(0, 2);
    net.run();
    assert!(net.has(2, &append));
}

#[test]
fn what_two_peers_offer_is_fetched_once_and_so_is_a_shared_object() {
    let mut net = Net::linked(3, TRIANGLE);
    net.disconnect(0, 2);
    net.disconnect(1, 2);
    let written = [2, 1].map(|at| net.write(0, 1, at, &noise(900 << 10)).id);
    net.run();
    net.log.clear();
    net.connect(0, 2);
    net.connect(1, 2);
    net.run();
    assert_eq!(net.sent_to(2), written);
    assert_eq!(net.objects_sent(), net.machines[0].vault.entry(written[0]).unwrap().objects.len());
}

#[test]
fn withholding_stops_an_entry_whose_objects_are_under_way() {
    let mut net = Net::linked(2, &[(0, 1)]);
    let entry = net.write(0, 1, 0, &noise(2 << 20));
    net.run_until(|net| net.objects_sent() == 1);
    net.machines[0].vault.withhold(entry.scope, true).unwrap();
    net.run();
    assert_eq!((net.objects_sent(), net.sent_to(1)), (1, vec![]));
    assert!(net.machines.iter().all(|machine| machine.replica.is_idle()));

    net.machines[0].vault.withhold(entry.scope, false).unwrap();
    net.run();
    assert!(net.has(1, &entry));
}

#[test]
fn entries_that_a_repack_stands_for_are_not_pulled_back() {
    let mut net = Net::linked(2, &[(0, 1)]);
    let old: Vec<_> = (0..20).map(|at| net.write(0, 1, at, b"line")).collect();
    net.run();
    net.disconnect(0, 1);
    let new = repack(&net, &old);
    net.machines[0].vault.supersede(new.id, &old).unwrap();
    net.log.clear();
    net.connect(0, 1);
    net.run();
    assert_eq!((net.sent_to(0), net.sent_to(1)), (vec![], vec![new.id]));

    // A peer that still keeps them once it has the repack may have found the repack wanting.
    net.connect(0, 1);
    net.run();
    assert!(old.iter().all(|entry| net.has(0, entry)));
}

#[test]
fn an_erased_scope_stays_away_until_unseen_work_cancels_the_forget() {
    let mut net = Net::linked(2, &[(0, 1)]);
    let old = net.write(0, 1, 0, b"line");
    net.run();
    net.machines[1].vault.forget(old.scope).unwrap();
    assert!(net.machines[1].vault.erase(old.scope).unwrap());
    net.log.clear();
    net.connect(0, 1);
    net.run();
    assert_eq!(net.sent_to(1), []);

    let new = net.write(0, 1, 0, b"more");
    net.run();
    assert!(net.has(1, &old) && net.has(1, &new));
}

#[test]
fn a_sync_waits_for_the_repack_of_entries_that_vanish_under_it() {
    let mut net = Net::linked(2, &[(0, 1)]);
    let old = [1, 2].map(|at| net.write(0, 1, at, &noise(200 << 10)));
    let peer = net.machines[0].node;
    net.tell(1, Event::Sync { peer, token: 7, extent: Extent::All });
    assert!(net.pass(1, 0, Lane::Live));
    let new = repack(&net, &old);
    net.machines[0].vault.supersede(new.id, &old).unwrap();
    let synced = |net: &Net| {
        let mut actions = net.machines[1].actions.iter();
        actions.any(|action| matches!(action, Action::Synced { token: 7, settled: true }))
    };
    net.run_until(synced);
    assert!(synced(&net) && net.has(1, &new));
}

#[test]
fn catching_up_with_nothing_missing_takes_one_round_trip() {
    let mut net = Net::linked(2, &[(0, 1)]);
    net.tell(1, Event::Prefer(net.write(0, 1, 0, b"line").scope));
    net.run();
    net.log.clear();
    let (peer, extent) = (net.machines[0].node, Extent::Preferred);
    net.tell(1, Event::Sync { peer, token: 7, extent });
    net.run();
    assert_eq!(net.log, [(1, 0, Message::Sync(7, extent)), (0, 1, Message::Synced(7))]);
}

#[test]
fn an_altered_entry_is_refused_and_the_connection_goes_on() {
    let mut net = Net::linked(2, &[(0, 1)]);
    let entry = net.write(0, 1, 0, b"line");
    let mut bytes = net.machines[0].vault.entry(entry.id).unwrap().bytes().to_vec();
    bytes[200] ^= 1;
    net.tell(1, Event::Received(net.machines[0].node, Message::Entry(999, bytes.into())));
    assert!(matches!(net.machines[1].actions.last(), Some(Action::Refused(..))));
    net.run();
    assert!(net.has(1, &entry));
}

#[test]
fn a_failed_flush_acknowledges_nothing() {
    let mut net = Net::linked(2, &[(0, 1)]);
    let entry = net.write(0, 1, 0, b"line");
    let bytes = net.machines[0].vault.entry(entry.id).unwrap().bytes().to_vec();
    let from = net.machines[0].node;
    let replica = &mut net.machines[1].replica;
    replica.handle(Event::Received(from, Message::Entry(1, bytes.into())));
    replica.handle(Event::Received(from, Message::Sync(1, Extent::All)));
    assert!(std::iter::from_fn(|| replica.next_action()).any(|it| matches!(it, Action::Flush)));
    replica.handle(Event::Flushed(Err(pan_vault::Error::NoKey)));
    assert!(matches!(replica.next_action(), Some(Action::Close(_, Fault::Vault(_)))));
    assert_eq!(replica.next_message(from, Lane::Live), None);
}

#[test]
fn damaged_repeated_and_misplaced_messages_never_cause_a_panic() {
    let mut net = Net::new(2);
    (0..40).for_each(|at| _ = net.write(at as usize % 2, 1, at, b"line"));
    net.tell(0, Event::Presence(b"here".into()));
    net.connect(0, 1);
    net.run();
    let (samples, mut rng) = (std::mem::take(&mut net.log), StdRng::seed_from_u64(1));
    let mut delivered = 0;
    for _ in 0..3000 {
        let (from, to, message) = &samples[rng.random_range(0..samples.len())];
        let mut bytes = Vec::new();
        ciborium::into_writer(message, &mut bytes).unwrap();
        let at = rng.random_range(0..bytes.len().min(60));
        bytes[at] ^= rng.random::<u8>() & rng.random::<u8>() & rng.random::<u8>();
        let Ok(message) = ciborium::from_reader(&bytes[..]) else { continue };
        net.tell(*to, Event::Received(net.machines[*from].node, message));
        delivered += 1;
        if net.machines[*to].actions.drain(..).any(|it| matches!(it, Action::Close(..))) {
            net.disconnect(0, 1);
            net.connect(0, 1);
        }
        net.pass(*to, *from, Lane::ALL[rng.random_range(0..3)]);
    }
    assert!(delivered > 1000);
    net.disconnect(0, 1);
    let entry = net.write(0, 1, 0, b"afterwards");
    net.connect(0, 1);
    net.run();
    assert!(net.has(1, &entry));
}

#[test]
fn who_holds_a_scope_is_relayed_outlasts_a_repack_and_is_taken_back_after_a_loss() {
    let mut net = Net::linked(3, &[(0, 1), (1, 2)]);
    let parts = [b"one", b"two"].map(|content| net.write(0, 1, 0, content));
    let scope = parts[0].scope;
    net.run();
    assert_eq!((net.holders(0, scope), net.holders(2, scope)), (vec![1, 2], vec![1]));
    net.machines[0].vault.flush().unwrap();
    net.run();
    assert_eq!(net.holders(2, scope), [0, 1]);

    net.disconnect(0, 1);
    net.log.clear();
    net.connect(0, 1);
    net.run();
    assert!(net.log.iter().all(|(.., message)| !matches!(message, Message::Holds(_))));

    net.disconnect(0, 1);
    let vault = net.machines[0].vault.clone();
    let supersedes = &parts.map(|part| part.id);
    vault.draft(scope).commit(Commit { supersedes, repack: true, ..Commit::default() }).unwrap();
    assert!(net.holders(0, scope) == [1, 2] && vault.unshared().unwrap().is_empty());

    net.disconnect(1, 2);
    net.wipe(2);
    net.connect(1, 2);
    net.run_until(|net| net.holders(1, scope) == [0]);
    net.disconnect(1, 2);
    net.connect(0, 1);
    net.run();
    assert_eq!(net.holders(0, scope), [1]);
    net.connect(1, 2);
    net.run();
    assert_eq!(net.holders(0, scope), [1, 2]);
}
