//! Vaults that meet only in a folder: what arrives late or damaged, hostile writers, and several writers at once.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use pan_sync::store::{Error, Location, Store};
use pan_vault::{Commit, EntryId, Identity, Phrase, Role, Scope, Summary, Vault};
use rand::rngs::StdRng;
use rand::{Rng, RngExt, SeedableRng};
use tempfile::TempDir;
use tokio::runtime::Runtime;

const SCOPE: Scope = Scope([9; 16]);
const OTHER: Scope = Scope([8; 16]);

struct Machine {
    vault: Arc<Vault>,
    store: Store,
    _home: TempDir,
}

impl Machine {
    fn new(folder: &Path) -> Self {
        static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());
        let (home, identity) = (tempfile::tempdir().unwrap(), Identity::from_seed(rand::random()));
        let vault = Arc::new(Vault::open(home.path(), identity, rand::random()).unwrap());
        vault.introduce("machine", Role::Full).unwrap();
        let location = Location::Folder(folder.into());
        let store = Store::open(vault.clone(), location, None, RUNTIME.handle().clone()).unwrap();
        Self { vault, store, _home: home }
    }

    fn first(folder: &Path) -> (Self, Phrase) {
        let (mut machine, phrase) = (Self::new(folder), Phrase::generate());
        machine.store.set_up().unwrap();
        machine.vault.admit_phrase(&phrase).unwrap();
        machine.sync();
        (machine, phrase)
    }

    fn recovered(folder: &Path, phrase: &Phrase) -> Self {
        let mut machine = Self::new(folder);
        machine.store.recover(phrase).unwrap();
        machine.sync();
        machine
    }

    fn sync(&mut self) {
        self.store.survey(|| ()).unwrap();
        self.store.read().unwrap();
        while !self.store.write().unwrap() {}
        self.store.tidy(true).unwrap();
    }

    fn save(&self, scope: Scope, content: &[u8], replacing: &[Summary]) -> Summary {
        let mut draft = self.vault.draft(scope);
        draft.append(content).unwrap();
        let supersedes: Vec<_> = replacing.iter().map(|old| old.id).collect();
        let new = draft.commit(Commit { supersedes: &supersedes, ..Commit::default() }).unwrap();
        self.vault.flush().unwrap();
        self.vault.supersede(new.id, replacing).unwrap();
        new
    }

    fn read(&self, id: EntryId) -> Option<Vec<u8>> {
        let mut content = Vec::new();
        self.vault.open_body(id).ok()?.into_reader(&self.vault).read_to_end(&mut content).unwrap();
        Some(content)
    }
}

fn noise(len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    StdRng::seed_from_u64(len as u64).fill_bytes(&mut bytes);
    bytes
}

fn files(folder: &Path) -> BTreeSet<PathBuf> {
    fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()).collect()
}

fn size(folder: &Path) -> u64 {
    files(folder).iter().map(|file| file.metadata().unwrap().len()).sum()
}

/// Syncs, and gives the files that this made, oldest first.
fn upload(machine: &mut Machine, folder: &Path) -> Vec<PathBuf> {
    let before = files(folder);
    machine.sync();
    files(folder).difference(&before).cloned().collect()
}

#[test]
fn files_that_come_late_partly_or_under_another_name_are_waited_for() {
    let folder = tempfile::tempdir().unwrap();
    let (mut a, phrase) = Machine::first(folder.path());
    let mut b = Machine::recovered(folder.path(), &phrase);
    a.sync();
    let content = noise(10 << 20);
    let large = a.save(SCOPE, &content, &[]);
    let [first, last] = &upload(&mut a, folder.path())[..] else { panic!("not two packs") };
    assert!(upload(&mut a, folder.path()).is_empty());

    let whole = fs::read(first).unwrap();
    let unfilled = [&whole[..whole.len() / 2], &vec![0; whole.len() - whole.len() / 2]].concat();
    for arrived in [&[][..], &whole[..20], &whole[..whole.len() - 1], &unfilled] {
        fs::write(first, arrived).unwrap();
        b.sync();
        assert_eq!((b.read(large.id), b.store.contents().waiting), (None, 1));
        assert!(first.exists() && last.exists());
    }
    fs::write(first.with_extension("sync-conflict-20270102.pack"), whole).unwrap();
    b.sync();
    assert!(b.read(large.id) == Some(content) && b.store.contents().waiting == 0);
    assert!(!first.exists(), "the damaged copy is dropped once it is not needed");
}

#[test]
fn damage_is_never_taken_and_whoever_has_a_good_copy_mends_it() {
    let folder = tempfile::tempdir().unwrap();
    let (mut a, phrase) = Machine::first(folder.path());
    let mut b = Machine::recovered(folder.path(), &phrase);
    a.sync();
    for (len, at) in [(300_000, 299_000), (300_001, 5), (100, 900)] {
        let saved = a.save(SCOPE, &noise(len), &[]);
        let pack = upload(&mut a, folder.path()).remove(0);
        // Its writer has yet to list it, so only the reader's doubt can tell it.
        let mut bytes = fs::read(&pack).unwrap();
        bytes[at] ^= 1;
        fs::write(&pack, bytes).unwrap();
        b.sync();
        assert!(b.read(saved.id).is_none() && b.vault.check().unwrap().damaged.is_empty());
        a.sync();
        b.sync();
        assert!(b.read(saved.id) == Some(noise(len)) && !pack.exists());
    }

    let packs = files(folder.path()).into_iter().filter(|it| it.extension().unwrap() == "pack");
    packs.for_each(|pack| fs::remove_file(pack).unwrap());
    b.sync();
    assert_eq!(Machine::recovered(folder.path(), &phrase).vault.in_scope(SCOPE).unwrap().len(), 3);
    fs::remove_dir_all(&folder).and_then(|()| fs::create_dir(&folder)).unwrap();
    assert!(matches!(a.store.survey(|| ()), Err(Error::Absent)));
}

#[test]
fn a_hostile_writer_gets_no_place_no_key_and_nothing_kept() {
    let folder = tempfile::tempdir().unwrap();
    let (mut a, phrase) = Machine::first(folder.path());
    let secret = a.save(SCOPE, b"secret", &[]);
    a.sync();
    let mut thief = Machine::new(folder.path());
    assert!(matches!(thief.store.set_up(), Err(Error::Foreign)));
    thief.vault.admit(phrase.member(), "phrase", Role::Phrase).unwrap();
    thief.vault.admit(a.vault.machine(), "a", Role::Full).unwrap();
    thief.sync();
    thief.save(SCOPE, b"planted", &[]);
    thief.vault.remove(a.vault.machine()).unwrap();
    thief.sync();

    let new = Machine::recovered(folder.path(), &phrase);
    new.save(OTHER, b"later", &[]);
    for mut machine in [new, a] {
        machine.sync();
        assert_eq!(machine.read(secret.id).unwrap(), b"secret");
        assert_eq!(machine.vault.roster().peers().count(), 1);
        assert!(
            machine.vault.offered().unwrap().iter().all(|it| it.machine != thief.vault.machine())
        );
    }
    thief.sync();
    assert_eq!(thief.read(secret.id), None);
    assert!(thief.vault.in_scope(OTHER).unwrap().iter().all(|it| thief.read(it.id).is_none()));
}

#[test]
fn what_is_excluded_or_written_after_a_removal_does_not_go() {
    let [folder, second] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let (mut a, phrase) = Machine::first(folder.path());
    let mut stolen = Machine::recovered(folder.path(), &phrase);
    let early = stolen.save(SCOPE, b"early", &[]);
    stolen.sync();
    a.sync();
    a.vault.remove(stolen.vault.machine()).unwrap();
    a.vault.withhold(OTHER, true).unwrap();
    let (after, private) = (a.save(SCOPE, b"after", &[]), a.save(OTHER, b"private", &[]));
    let late = stolen.save(SCOPE, b"late", &[]);
    stolen.sync();
    a.sync();
    stolen.sync();
    assert!(stolen.read(after.id).is_none() && !a.vault.summary(late.id).unwrap().unwrap().live);
    assert!(stolen.store.recover(&phrase).is_err());

    let location = Location::Folder(second.path().into());
    let runtime = Runtime::new().unwrap();
    a.store = Store::open(a.vault.clone(), location, None, runtime.handle().clone()).unwrap();
    a.store.set_up().unwrap();
    a.sync();
    let new = Machine::recovered(second.path(), &phrase);
    let has = |entry: Summary| new.vault.summary(entry.id).unwrap().is_some();
    assert_eq!([early, after, late, private].map(has), [true, true, false, false]);
    assert_eq!(new.read(after.id).unwrap(), b"after");
}

#[test]
fn what_is_superseded_or_erased_is_dropped_and_not_put_back() {
    let folder = tempfile::tempdir().unwrap();
    let (mut a, phrase) = Machine::first(folder.path());
    let mut b = Machine::recovered(folder.path(), &phrase);
    let old = a.save(SCOPE, &noise(900_000), &[]);
    a.sync();
    let new = a.save(SCOPE, &noise(200_000), &[old]);
    a.save(OTHER, &noise(600_001), &[]);
    a.sync();
    assert!((800_000..900_000).contains(&size(folder.path())));

    b.sync();
    a.vault.forget(OTHER).unwrap();
    a.vault.erase(OTHER).unwrap();
    a.sync();
    b.sync();
    assert!(size(folder.path()) < 300_000 && b.vault.sizes().unwrap()[&OTHER] > 600_000);
    assert!(a.vault.partial_holders(OTHER).unwrap().is_empty());
    assert_eq!(Machine::recovered(folder.path(), &phrase).read(new.id), Some(noise(200_000)));

    // New work cancels the forget, and what was left out goes up again.
    b.save(OTHER, b"again", &[]);
    b.sync();
    assert!(size(folder.path()) > 800_000);
}

/// Each machine has its own copy of the folder, between which files and deletions travel in any order.
#[test]
fn writers_with_stale_views_lose_nothing() {
    for seed in 0..3 {
        let mut random = StdRng::seed_from_u64(seed);
        let folders = [(); 3].map(|()| tempfile::tempdir().unwrap());
        let (first, phrase) = Machine::first(folders[0].path());
        let mut machines = vec![first];
        let (mut made, mut deleted) = (BTreeMap::new(), BTreeSet::new());
        let mut seen = [(); 3].map(|()| BTreeSet::new());
        let mut travel = |at: usize, arrives: &mut dyn FnMut() -> bool| {
            let folder = folders[at].path();
            let mut there: BTreeSet<_> =
                files(folder).iter().map(|it| it.file_name().unwrap().to_owned()).collect();
            deleted.extend(seen[at].difference(&there).cloned());
            for name in &there {
                made.entry(name.clone()).or_insert_with(|| fs::read(folder.join(name)).unwrap());
            }
            for (name, bytes) in &made {
                if deleted.contains(name) == there.contains(name)
                    && (name == "pan-store.txt" || arrives())
                {
                    if there.remove(name) {
                        fs::remove_file(folder.join(name)).unwrap();
                    } else {
                        fs::write(folder.join(name), bytes).unwrap();
                        there.insert(name.clone());
                    }
                }
            }
            seen[at] = there;
        };
        travel(0, &mut || true);
        for (at, folder) in folders.iter().enumerate().skip(1) {
            travel(at, &mut || true);
            machines.push(Machine::recovered(folder.path(), &phrase));
        }

        let mut work: [Vec<(Summary, Vec<u8>)>; 3] = Default::default();
        for step in 0..70 {
            let at = random.random_range(0..3);
            let replaced = work[at].pop_if(|_| random.random_bool(0.3)).map(|(old, _)| old);
            let content = noise(if random.random_bool(0.1) { 150_000 } else { step + 1 });
            work[at].push((machines[at].save(SCOPE, &content, replaced.as_slice()), content));
            machines[at].sync();
            travel(at, &mut || random.random_bool(0.5));
        }
        // Every machine is lost now, so none can put anything back.
        drop(machines);
        [0, 1, 2, 0].into_iter().for_each(|at| travel(at, &mut || true));
        assert!(deleted.len() > 20, "seed {seed} joined nothing");
        let new = Machine::recovered(folders[0].path(), &phrase);
        for (entry, content) in work.iter().flatten() {
            assert!(new.read(entry.id).as_ref() == Some(content), "seed {seed} lost an entry");
        }
    }
}
