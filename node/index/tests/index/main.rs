//! Conversations as the index finds them in real vaults.

mod additions;
mod branches;
mod kit;

use kit::{CLOSED, SCOPE, machines, meet, prompt, reply, turn};
use pan_index::Index;
use pan_model::api::Window;
use pan_model::{Harness, Record};
use pan_vault::Commit;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

#[test]
fn s1_a_longer_copy_is_the_same_history() {
    let all = machines::<2>();
    let short = turn("one") + &turn("two");
    let long = short.clone() + &turn("three");
    all[0].begin(1).save(&short);
    all[1].begin(2).save(&turn("one")).save(&long[turn("one").len()..]);
    meet(&all);
    for machine in &all {
        let [row] = &machine.rows()[..] else { panic!("{:?}", machine.rows()) };
        assert_eq!(
            (machine.bytes(row), row.prompts, machine.owner(row)),
            (long.clone(), 3, "m1".into())
        );
    }
}

#[test]
fn a_claim_moves_the_owner_and_closing_the_old_terminal_is_no_fork() {
    let all = machines::<2>();
    let mut first = all[0].begin(1);
    first.save(&turn("one"));
    meet(&all);
    let mut second = all[1].claim(2);
    first.save(CLOSED);
    meet(&all);
    assert_eq!(all[0].owner(&all[0].root()), "m1");
    second.save(&turn("two"));
    meet(&all);
    for machine in &all {
        assert_eq!(machine.rows().len(), 1);
        assert_eq!(machine.bytes(&machine.root()), turn("one") + &turn("two"));
    }
}

#[test]
fn continuing_on_two_machines_keeps_both_sides() {
    let all = machines::<2>();
    let mut first = all[0].begin(1);
    first.save(&turn("one"));
    meet(&all);
    all[1].claim(2).save(&turn("claimed"));
    first.save(&turn("stale"));
    meet(&all);
    assert_eq!(all[0].everything(), all[1].everything());
    let machine = &all[0];
    let (root, fork) =
        (machine.root(), machine.rows().into_iter().find(|row| row.parent.is_some()).unwrap());
    assert_eq!(
        (machine.bytes(&root), machine.owner(&root)),
        (turn("one") + &turn("claimed"), "m1".into())
    );
    assert_eq!(
        (machine.bytes(&fork), machine.owner(&fork)),
        (turn("one") + &turn("stale"), "m0".into())
    );
    assert_eq!((fork.parent, &*fork.title), (Some(root.id), "stale"));
    let found = |words| machine.search(words, 1)[0].row.id;
    assert_eq!([found("one"), found("claimed"), found("stale")], [root.id, root.id, fork.id]);
}

#[test]
fn a_rewrite_replaces_the_timeline_and_earlier_versions_stay() {
    let [machine] = machines();
    machine
        .begin(1)
        .save(&(turn("one") + CLOSED + &turn("two")))
        .rewrite(&turn("two"))
        .save(&turn("three"));
    let row = machine.root();
    assert_eq!(machine.texts(&row, Window::Last, 9), ["two", "re two", "three", "re three"]);
    let bytes = machine.view(|view| {
        let read = |turn: pan_index::TurnEnd| {
            Ok(std::io::read_to_string(
                view.read_history(&view.history_at(SCOPE, turn.version)?.unwrap()),
            )?)
        };
        view.versions(&view.history(&row)?)?
            .into_iter()
            .map(read)
            .collect::<pan_index::Result<Vec<_>>>()
    });
    let first = turn("one") + CLOSED;
    assert_eq!(
        bytes,
        [first.clone(), first + &turn("two"), turn("two"), turn("two") + &turn("three")]
    );
}

#[test]
fn windows_page_through_a_timeline() {
    let [machine] = machines();
    machine.begin(1).save(&(0..9).map(|number| reply(&number.to_string())).collect::<String>());
    let row = machine.root();
    let slice = |window, limit| {
        machine
            .view(|view| {
                view.slice(Harness::ClaudeCode, &view.history(&row)?, window, limit, |_| {})
            })
            .unwrap()
    };
    let fourth = slice(Window::First, 9).items[4].id;
    assert_eq!(machine.texts(&row, Window::Before(fourth), 2), ["2", "3"]);
    assert_eq!(machine.texts(&row, Window::After(fourth), 2), ["5", "6"]);
    assert_eq!(machine.texts(&row, Window::Around(fourth), 3), ["3", "4", "5"]);
    let ends = |window, limit| (slice(window, limit).earlier, slice(window, limit).later);
    assert_eq!(
        [ends(Window::Last, 9), ends(Window::Last, 8), ends(Window::First, 8)],
        [(false, false), (true, false), (false, true)]
    );
}

#[test]
fn search_finds_identifiers_paths_cjk_and_unfinished_words() {
    let [machine] = machines();
    let texts = [
        "call getUserById here",
        "see src/net/retry_policy.rs",
        "東京都に行きます",
        "a user got by an id",
    ];
    machine.begin(1).save(&texts.map(prompt).concat());
    for (words, expected) in [
        ("getUserById", 0),
        ("getuserbyid", 0),
        ("user_by_id", 0),
        ("net/retry_policy.rs", 1),
        ("SEE poli", 1),
        ("京都", 2),
        ("す", 2),
    ] {
        let found: Vec<_> = machine.search(words, 9).into_iter().map(|hit| hit.snippet).collect();
        assert_eq!(found, [texts[expected]], "{words}");
    }
    assert!(machine.search("都東 \"", 9).is_empty());
}

#[test]
fn z4_a_huge_line_is_kept_and_shown_as_a_stub() {
    let [machine] = machines();
    let text = prompt("before") + &"x".repeat(26_000_000) + "\n" + &prompt("after");
    machine.begin(1).save(&text);
    let texts = machine.texts(&machine.root(), Window::First, 9);
    assert_eq!(
        texts,
        ["before", "A record of 26 MB is too large to show. It is saved whole.", "after"]
    );
    assert!(machine.bytes(&machine.root()) == text);
}

#[test]
fn a_repack_changes_nothing_but_the_entries() {
    let all = machines::<2>();
    let mut writer = all[0].begin(1);
    (0..20).for_each(|number| _ = writer.save(&turn(&number.to_string())));
    meet(&all);
    let before = all[1].everything();
    all[0].index.repack(SCOPE).unwrap();
    (0..2).for_each(|_| meet(&all));
    for machine in &all {
        assert_eq!(machine.vault.in_scope(SCOPE).unwrap().len(), 1);
        assert_eq!(machine.everything(), before);
    }
}

#[test]
fn a_repack_that_lacks_bytes_drops_nothing_that_held_them() {
    let [machine] = machines();
    machine.begin(1).save(&turn("one")).save(&turn("two"));
    let old: Vec<_> = machine.vault.in_scope(SCOPE).unwrap().iter().map(|entry| entry.id).collect();
    let commit = Commit {
        records: Record::encode(&[]),
        supersedes: &old,
        repack: true,
        ..Commit::default()
    };
    machine.vault.draft(SCOPE).commit(commit).unwrap();
    machine.catch_up();
    assert_eq!(machine.vault.in_scope(SCOPE).unwrap().len(), 4);
    assert_eq!(machine.bytes(&machine.root()), turn("one") + &turn("two"));
}

#[test]
fn a_damaged_index_is_rebuilt() {
    let [mut machine] = machines();
    machine.begin(1).save(&turn("one"));
    let before = machine.everything();
    let path = machine.folder.path().join("other");
    std::fs::write(&path, [1; 9000]).unwrap();
    machine.index = Index::open(&path, machine.vault.clone()).unwrap();
    machine.catch_up();
    assert_eq!(machine.everything(), before);
}

#[test]
fn what_is_shown_does_not_depend_on_the_order_of_arrival() {
    for seed in 0..12 {
        let rng = &mut StdRng::seed_from_u64(seed);
        let all = machines::<3>();
        let (authors, reader) = (&all[..2], &all[2]);
        let mut writers = vec![authors[0].begin(0)];
        writers[0].save(&turn("start"));
        meet(authors);
        for step in 1..40 {
            let machine = &authors[rng.random_range(0..2)];
            let writer = rng.random_range(0..writers.len());
            // Few distinct lines, so that sides often run together for a while.
            let lines = [turn("a"), turn("b"), reply("c"), CLOSED.into(), turn("start")];
            let lines: String =
                (0..rng.random_range(1..4)).map(|_| &*lines[rng.random_range(0..5)]).collect();
            match rng.random_range(0..14) {
                0 => writers.push(machine.claim(step)),
                1 => writers.push(machine.begin(step)),
                2 => _ = writers[writer].rewrite(&lines),
                3 => _ = machine.index.repack(SCOPE).unwrap(),
                4 => meet(authors),
                _ => _ = writers[writer].save(&lines),
            }
        }
        meet(authors);
        let mut entries = authors[0].vault.offered().unwrap();
        entries.shuffle(rng);
        for entry in entries {
            reader.receive(&authors[0], &entry);
            reader.catch_up();
        }
        assert_eq!(authors[0].everything(), authors[1].everything(), "seed {seed}");
        assert_eq!(authors[0].everything(), reader.everything(), "seed {seed}");
        for writer in writers {
            assert!(
                reader.view(|view| view.history_at(SCOPE, writer.at.mark())).is_some(),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn a_forget_hides_a_conversation_until_a_power_cut_takes_the_forget() {
    let [machine] = machines();
    machine.begin(1).save(&turn("one"));
    let shown = || {
        machine.index.apply(&machine.index.outstanding().unwrap().0, Vec::new()).unwrap();
        machine.view(|view| view.in_scope(SCOPE)).len()
    };
    machine.vault.flush().unwrap();
    machine.vault.forget(SCOPE).unwrap();
    assert_eq!(shown(), 0);
    machine.vault.lose_unflushed().unwrap();
    assert_eq!(shown(), 1);
}
