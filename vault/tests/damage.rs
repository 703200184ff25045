//! One flipped bit anywhere in a vault's files. `PAN_FLIPS` is how many are tried, each on a new copy.

use std::collections::BTreeSet;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use pan_vault::{Commit, Entry, Identity, Inserted, Note, Role, Scope, Vault};
use rand::rngs::StdRng;
use rand::{Rng, RngExt, SeedableRng};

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
