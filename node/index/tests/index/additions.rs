//! Conversations that pan has begun, and what it adds to them.

use pan_model::api::Window;
use pan_model::{Attached, Checkpoint, Claim, Key, Position, Record, Snapshot};

use crate::kit::{SCOPE, machines, meet, turn};

#[test]
fn a_begun_conversation_is_empty_until_the_agents_own_session_takes_over() {
    let [machine] = machines();
    machine.session(1, Some(Claim { at: Position::ORIGIN, generation: 0, made_at: 5, left: None }));
    let row = machine.root();
    assert!(machine.texts(&row, Window::Last, 9).is_empty());
    assert!(machine.view(|view| view.versions(&view.history(&row)?)).is_empty());
    machine.begin(2).save(&turn("first"));
    assert_eq!((machine.root().id, machine.root().owner.record.key), (row.id, Key(2)));
}

#[test]
fn a_session_is_revised_only_by_its_own_machine() {
    let all = machines::<2>();
    all[0].begin(1).save(&turn("first"));
    meet(&all);
    for (writer, revision, expected) in [(1, 2, "/p"), (0, 1, "/elsewhere")] {
        let mut session = all[0].root().owner.record;
        (session.cwd, session.revision) = (Some("/elsewhere".into()), revision);
        all[writer].write(&[Record::Session(session.into())], "");
        meet(&all);
        assert_eq!(all[0].root().owner.record.cwd.as_deref(), Some(expected));
    }
}

#[test]
fn attachments_outlive_a_repack_and_one_with_a_false_name_or_bytes_is_left_out() {
    let all = machines::<2>();
    let mut writer = all[0].begin(1);
    for number in 0..8 {
        let bytes = format!("file {number}");
        writer.save(&turn(&bytes));
        all[0].write(&[Record::Attachment(Attached::new("a.txt", bytes.as_bytes()))], &bytes);
    }
    meet(&all);
    assert_eq!(all[0].index.repack(SCOPE).unwrap().len(), 1);
    meet(&all);
    assert_eq!(all[1].vault.in_scope(SCOPE).unwrap().len(), 1);

    let honest = Attached::new("b.txt", b"good");
    all[0].write(
        &[Record::Attachment(Attached { name: "../b.txt".into(), ..honest.clone() })],
        "good",
    );
    all[0].write(&[Record::Attachment(honest)], "evil");
    meet(&all);
    let attachments = all[1].view(|view| view.attachments(SCOPE));
    assert_eq!(attachments.len(), 8);
    for attachment in attachments {
        let bytes = all[1].view(|view| view.read_attachment(&attachment));
        assert_eq!(Attached::new("a.txt", &bytes).name, attachment.name);
    }
}

#[test]
fn a_sessions_snapshot_is_the_last_of_its_own_that_has_arrived() {
    let [machine] = machines();
    let name = |session, count, snapshot| {
        let (session, snapshot, position) = (Key(session), Key(snapshot), Position::ORIGIN);
        let checkpoint =
            Checkpoint { session, position, folder: String::new(), code: SCOPE.0, snapshot, count };
        machine.write(&[Record::Checkpoint(checkpoint)], "");
    };
    let take = |key| {
        let snapshot =
            Snapshot { key: Key(key), base: None, number: 0, state: vec![0], pack_len: 4, at: 0 };
        machine.write(&[Record::Snapshot(snapshot)], "pack");
    };
    let last =
        || machine.view(|view| view.session_snapshot(SCOPE, Key(1), "")).map(|it| it.record.key);
    name(1, 1, 30);
    name(1, 2, 20);
    name(2, 3, 10);
    take(10);
    assert_eq!(last(), None);
    take(30);
    assert_eq!(last(), Some(Key(30)));
    take(20);
    assert_eq!(last(), Some(Key(20)));
}
