//! The records and content of entries, taken into the index and read back every way.

use std::io::{self, Read};

use pan_index::{Index, Selection};
use pan_model::api::Window;
use pan_model::{
    Attached, Catalog, Claim, ConversationId, Decision, Harness, Key, Position, Project, Record,
    Save, Session, Snapshot,
};
use pan_vault::{Commit, Scope};

use crate::scratch::Scratch;

/// The input is lists of records. Each is an entry, whose content is as much of `LINES` as its
/// saves name, so that changing a record need not break the hashes.
const LINES: [&str; 3] = [
    "{\"type\":\"user\",\"uuid\":\"a\",\"message\":{\"role\":\"user\",\"content\":\"hello\"}}\n",
    "{\"type\":\"assistant\",\"uuid\":\"b\",\"parentUuid\":\"a\",\"message\":{\"role\":\"assistant\",\"content\":[{\"type\":\"text\",\"text\":\"hi\"}]}}\n",
    "{\"type\":\"user\",\"uuid\":\"c\",\"parentUuid\":\"b\",\"message\":{\"role\":\"user\",\"content\":\"more\"}}\n",
];

pub fn run(mut bytes: &[u8]) -> bool {
    let read = || ciborium::from_reader::<Vec<Record>, _>(&mut bytes).ok();
    let entries = Vec::from_iter(std::iter::from_fn(read).take(6));
    !entries.is_empty()
        && Scratch::with(200, |Scratch { vault, index, uses, .. }| {
            let scope = Scope([*uses; 16]);
            for records in entries {
                let mut draft = vault.draft(scope);
                records.iter().try_for_each(|it| draft.append(&content(it))).expect("add content");
                let commit = Commit { records: Record::encode(&records), ..Commit::default() };
                let entry = draft.commit(commit).expect("write an entry");
                index.apply(&[entry], Vec::new()).expect("no entry holds up the index");
            }
            read_back(index, scope).is_ok()
        })
}

pub fn seeds() -> Vec<Vec<u8>> {
    let ends = LINES.iter().scan(Position::ORIGIN, |at, line| {
        *at = at.after(line.as_bytes());
        Some(*at)
    });
    let at = Vec::from_iter([Position::ORIGIN].into_iter().chain(ends));
    let session = |key, claim| {
        Record::Session(Box::new(Session {
            key: Key(key),
            revision: 0,
            harness: Harness::ClaudeCode,
            id: "native".into(),
            path: "projects/p/native.jsonl".into(),
            cwd: Some("/p".into()),
            home: "/".into(),
            project: Project::none(),
            checkouts: Vec::new(),
            claim,
            restored: Vec::new(),
            parent: Some(ConversationId::root([1; 16])),
        }))
    };
    let save = |key, file: &str, from: usize, to: usize, replaces| {
        Record::Save(Save {
            session: Key(key),
            file: file.into(),
            from: at[from],
            to: at[to],
            replaces,
            at: 1,
        })
    };
    let claim = |left| Some(Claim { at: at[1], generation: 1, made_at: 1, left });
    let title = vec![Decision::Title(Some("title".into())).edit(ConversationId::root([1; 16]))];
    let change = Catalog::load([]).and_then(|mut it| it.edit(1, title)).ok().flatten();
    let snapshot = |key, base| {
        Record::Snapshot(Snapshot {
            key: Key(key),
            number: 1,
            base,
            state: vec![0],
            pack_len: 4,
            at: 1,
        })
    };
    let first = vec![session(1, None), save(1, "", 0, 2, None)];
    let laters = [
        vec![save(1, "", 2, 3, None), save(1, "side", 0, 1, None)],
        vec![session(2, claim(None)), save(2, "", 1, 3, None)],
        vec![session(2, claim(Some(at[2])))],
        vec![save(1, "", 0, 1, Some(at[2]))],
        vec![
            Record::Title { text: "title".into(), count: 1 },
            Record::Attachment(Attached::new("a.txt", b"text")),
        ],
        vec![Record::Catalog(change.expect("a title is a change"))],
        vec![snapshot(1, None), snapshot(2, Some(Key(1)))],
    ];
    Vec::from_iter(
        laters.iter().map(|later| [Record::encode(&first), Record::encode(later)].concat()),
    )
}

fn content(record: &Record) -> Vec<u8> {
    let skipped = if let Record::Save(save) = record { save.from.len as usize } else { 0 };
    LINES.concat().bytes().skip(skipped).take(record.content_len() as usize).collect()
}

fn read_back(index: &Index, scope: Scope) -> pan_index::Result<()> {
    index.read(|view| {
        for row in view.in_scope(scope)? {
            let history = view.history(&row)?;
            io::copy(&mut view.read_history(&history).take(1 << 20), &mut io::sink())?;
            view.slice(row.owner.record.harness, &history, Window::Last, 10, |_| ())?;
            view.versions(&history)?;
            view.digest(&history, None)?;
            view.turns(&row)?;
            view.points(&row)?;
            view.asides(&row)?;
            view.code(scope, &history, row.owner.record.key, "")?;
            for name in view.side_files(scope)? {
                view.side_history(scope, &name, row.owner.record.key)?;
            }
        }
        if let Some(last) = view.last_snapshot(scope)? {
            view.snapshot_chain(scope, last.record.key)?;
        }
        view.attachments(scope)?.iter().try_for_each(|it| view.read_attachment(it).map(drop))?;
        view.search("hello", &Selection::default(), i64::MIN..=i64::MAX, 1).map(drop)
    })
}
