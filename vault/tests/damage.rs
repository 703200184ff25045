//! One flipped bit anywhere in a vault's files, and the rare kinds of damage that long runs found.
//!
//! `PAN_FLIPS` is how many flips are tried, each on a new copy.

use std::collections::BTreeSet;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use pan_vault::{Commit, Entry, Identity, Inserted, Note, Role, Scope, Vault};
use rand::rngs::StdRng;
use rand::{Rng, RngExt, SeedableRng};
use rusqlite::Connection;

const PRIVATE: Scope = Scope([9; 16]);
const NOTE: [u8; 16] = [8; 16];

fn open(folder: &Path) -> Vault {
    let identity = Identity::load_or_create(&folder.join("key")).unwrap();
    Vault::open(&folder.join("vault"), identity, rand::random()).unwrap()
}

/// Gives `to` what `from` offers, and good copies of the damaged entries that `from` has.
fn send(from: &Vault, to: &Vault) {
    for entry in from.offered().unwrap().iter().filter_map(|it| from.entry(it.id).ok()) {
        let Ok(entry) = Entry::verify(entry.bytes().clone()) else { continue };
        for bytes in entry.objects.iter().filter_map(|&it| from.object(it).ok()) {
            to.put_object(&bytes).unwrap();
        }
        assert!(entry.scope != PRIVATE, "what was withheld has left");
        if matches!(to.insert(&entry).unwrap(), Inserted::Known(_)) && !is_whole(to, &entry) {
            to.mend(&entry).unwrap();
        }
    }
}

fn is_whole(vault: &Vault, entry: &Entry) -> bool {
    vault.entry(entry.id).is_ok_and(|it| it.bytes() == entry.bytes())
}

fn contents(vault: &Vault) -> BTreeSet<Vec<u8>> {
    let read = |entry: pan_vault::Summary| {
        let mut content = Vec::new();
        vault.open_body(entry.id).unwrap().into_reader(vault).read_to_end(&mut content).unwrap();
        content
    };
    vault.live_data().unwrap().into_iter().filter(|it| it.scope != PRIVATE).map(read).collect()
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let found = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path());
    found.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

#[test]
fn a_flipped_bit_is_found_and_repaired_and_lets_nothing_withheld_leave() {
    let scratch = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap();
    let [ours, theirs, copy] = ["ours", "theirs", "copy"].map(|name| scratch.path().join(name));
    let [vault, peer] = [&ours, &theirs].map(|folder| {
        fs::create_dir(folder).unwrap();
        let vault = open(folder);
        vault.introduce("machine", Role::Full).unwrap();
        vault
    });
    vault.admit(peer.machine(), "", Role::Full).unwrap();
    peer.admit(vault.machine(), "", Role::Full).unwrap();
    vault.withhold(PRIVATE, true).unwrap();
    let note = Note { key: NOTE, scope: PRIVATE, tag: None, value: b"a note".into() };
    let mut rng = StdRng::seed_from_u64(1);
    for (number, size) in [10, 20, 30, 5000, 100_000].into_iter().enumerate() {
        for (writer, scope) in
            [(&vault, Scope([1; 16])), (&peer, Scope([2; 16])), (&vault, PRIVATE)]
        {
            let (mut content, mut draft) =
                (vec![0; if scope == PRIVATE { number } else { size }], writer.draft(scope));
            rng.fill_bytes(&mut content);
            draft.append(&content).unwrap();
            draft
                .commit(Commit { notes: std::slice::from_ref(&note), ..Commit::default() })
                .unwrap();
        }
        send(&vault, &peer);
        send(&peer, &vault);
    }
    let expected = contents(&vault);
    vault.close().unwrap();
    drop(vault);

    let database = ours.join("vault/entries.db");
    let bytes = fs::read(&database).unwrap();
    // Most of a small database is empty, or the random bytes of entries.
    let is_used = |&at: &usize| {
        at < 100
            || bytes[at] != 0
                && bytes[at.saturating_sub(40)..at].iter().filter(|it| **it < 16).count() > 5
    };
    let used = Vec::from_iter((0..bytes.len()).filter(is_used));
    let (all, mut rebuilds) = (files(&ours.join("vault")), 0);
    let flips = std::env::var("PAN_FLIPS").map_or(60, |count| count.parse().unwrap());
    for flip in 0..flips {
        let victim = if flip % 10 == 0 { &all[rng.random_range(0..all.len())] } else { &database };
        let _ = fs::remove_dir_all(&copy);
        for file in files(&ours) {
            let (mut bytes, to) =
                (fs::read(&file).unwrap(), copy.join(file.strip_prefix(&ours).unwrap()));
            if file == *victim && !bytes.is_empty() {
                let at = match flip % 10 {
                    0 | 1 => rng.random_range(0..bytes.len()),
                    2 => rng.random_range(0..100),
                    _ => used[rng.random_range(0..used.len())],
                };
                bytes[at] ^= 1 << rng.random_range(0..8);
                println!("flip {flip}: byte {at} of {}", file.display());
            }
            fs::create_dir_all(to.parent().unwrap()).unwrap();
            fs::write(to, bytes).unwrap();
        }

        let mut vault = open(&copy);
        assert!(
            vault.roster().is_active(peer.machine()),
            "it has lost the peer that could repair it"
        );
        let offered = vault.offered().unwrap_or_default();
        assert!(
            offered.iter().filter_map(|it| vault.entry(it.id).ok()).all(|it| it.scope != PRIVATE)
        );
        if vault.check().unwrap().needs_rebuild {
            drop(vault);
            vault = open(&copy);
        }
        rebuilds += u32::from(vault.rebuilt().is_some());
        send(&peer, &vault);
        let report = vault.check().unwrap();
        // No peer has what was withheld, so damage to that is only named.
        assert!(!report.needs_rebuild && report.damaged.iter().all(|(it, _)| it.scope == PRIVATE));
        assert!(
            vault.in_scope(PRIVATE).unwrap().len() >= 4
                || vault.rebuilt().is_some_and(|it| it.unread.is_some())
        );
        assert!(contents(&vault) == expected && vault.is_withheld(PRIVATE).unwrap());
        assert!(vault.note(NOTE).unwrap().is_none_or(|found| found == note));
    }
    println!("{flips} flips, {rebuilds} rebuilds");
    assert!(rebuilds > 0);
}

/// Damages the database of a vault with one peer and twelve entries, and says how many outlast a check.
fn entries_left_by(damage: impl FnOnce(&Path)) -> usize {
    let scratch = tempfile::tempdir().unwrap();
    let (vault, peer) = (open(scratch.path()), Identity::from_seed([1; 32]).machine());
    vault.introduce("machine", Role::Full).unwrap();
    vault.admit(peer, "", Role::Full).unwrap();
    for number in 0..12 {
        let mut draft = vault.draft(Scope([1; 16]));
        draft.append(&[number]).unwrap();
        draft.commit(Commit::default()).unwrap();
    }
    vault.close().unwrap();
    drop(vault);
    damage(&scratch.path().join("vault/entries.db"));

    let vault = open(scratch.path());
    assert!(vault.roster().is_active(peer), "it has lost the peer that could repair it");
    assert!(vault.rebuilt().is_some() || vault.check().unwrap().needs_rebuild, "it went unseen");
    drop(vault);
    drop(open(scratch.path()));
    let vault = open(scratch.path());
    assert!(vault.rebuilt().is_none() && !vault.check().unwrap().needs_rebuild, "it lasts");
    assert!(vault.roster().is_active(peer));
    contents(&vault).len()
}

fn run(database: &Path, sql: &str) {
    Connection::open(database).unwrap().execute_batch(sql).unwrap();
}

#[test]
fn entries_that_are_wrongly_listed_among_the_members_or_not_are_put_back() {
    let (roster, data) = (Scope::ROSTER, Scope([1; 16]));
    for (from, to) in [(roster, data), (data, roster)] {
        let sql = format!("UPDATE entries SET scope = x'{to}' WHERE scope = x'{from}'");
        assert_eq!(entries_left_by(|database| run(database, &sql)), 12);
    }
}

#[test]
fn a_value_of_the_wrong_type_is_found() {
    let left = entries_left_by(|database| {
        let schema = |from, to| {
            let sql = format!("UPDATE sqlite_schema SET sql = replace(sql, '{from}', '{to}')");
            run(database, &format!("PRAGMA writable_schema = ON; {sql}"));
        };
        schema(") STRICT", ") /**/");
        run(database, "UPDATE entries SET size = x'01' WHERE seq = (SELECT max(seq) FROM entries)");
        schema(") /**/", ") STRICT");
    });
    assert_eq!(left, 12);
}

#[test]
fn a_page_that_leads_back_to_rows_already_read_does_not_hold_up_a_rebuild() {
    let left = entries_left_by(|database| {
        let sql = "SELECT (rootpage - 1) * page_size FROM sqlite_schema, pragma_page_size WHERE name = 'bytes'";
        let root = Connection::open(database).unwrap().query_row(sql, [], |row| row.get(0));
        let (root, mut bytes): (usize, _) = (root.unwrap(), fs::read(database).unwrap());
        let page = &mut bytes[root..];
        assert_eq!(page[0], 5, "it is an interior page");
        // Every search now starts from the first leaf, and the last leaf is nowhere.
        for cell in 0..usize::from(page[4]) {
            let at = u16::from_be_bytes([page[12 + 2 * cell], page[13 + 2 * cell]]);
            page[usize::from(at) + 4] = 127;
        }
        page[8] = 0x40;
        fs::write(database, bytes).unwrap();
    });
    assert!((10..12).contains(&left), "{left}");
}
