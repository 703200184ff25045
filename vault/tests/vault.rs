//! Vaults on disk, with entries carried between them by hand.

use std::io::Read;
use std::ops::Deref;
use std::path::PathBuf;

use pan_vault::{
    Commit, EntryId, Error, Identity, Inserted, Note, Role, Scope, Standing, Summary, Vault,
};
use rand::{Rng, SeedableRng};

const SCOPE: Scope = Scope([9; 16]);

struct Machine {
    vault: Vault,
    folder: tempfile::TempDir,
}

impl Deref for Machine {
    type Target = Vault;

    fn deref(&self) -> &Vault {
        &self.vault
    }
}

impl Machine {
    fn new(name: &str) -> Self {
        Self::with_role(name, Role::Full)
    }

    fn with_role(name: &str, role: Role) -> Self {
        let machine = Self::open(tempfile::tempdir().unwrap());
        machine.introduce(name, role).unwrap();
        machine
    }

    fn open(folder: tempfile::TempDir) -> Self {
        let identity = Identity::load_or_create(&folder.path().join("key")).unwrap();
        Self { vault: Vault::open(folder.path(), identity, rand::random()).unwrap(), folder }
    }

    fn restart(self) -> Self {
        drop(self.vault);
        Self::open(self.folder)
    }

    fn save(&self, content: &[u8]) -> Summary {
        self.save_as(content, Commit::default())
    }

    fn save_as(&self, content: &[u8], commit: Commit) -> Summary {
        let mut draft = self.draft(SCOPE);
        draft.append(content).unwrap();
        draft.commit(commit).unwrap()
    }

    fn read(&self, id: EntryId) -> Result<Vec<u8>, Error> {
        let mut content = Vec::new();
        self.open_body(id)?.into_reader(self).read_to_end(&mut content).unwrap();
        Ok(content)
    }

    fn take_from(&self, other: &Self) {
        for summary in other.offered().unwrap().iter().rev() {
            let entry = other.entry(summary.id).unwrap();
            if let Inserted::Missing(objects) = self.insert(&entry).unwrap() {
                for object in objects {
                    self.put_object(&other.object(object).unwrap()).unwrap();
                }
                assert!(matches!(self.insert(&entry).unwrap(), Inserted::New(_)));
            }
        }
    }

    fn pair(&self, other: &Self, role: Role) {
        self.admit(other.machine(), "other", role).unwrap();
        other.admit(self.machine(), "one", Role::Full).unwrap();
        meet(&[self, other]);
    }

    fn is_live(&self, entry: Summary) -> bool {
        self.summary(entry.id).unwrap().unwrap().live
    }

    fn standing(&self, other: &Self) -> Option<Standing> {
        self.roster().get(other.machine()).map(|member| member.standing)
    }

    fn object_files(&self) -> Vec<PathBuf> {
        let shards = std::fs::read_dir(self.folder.path().join("objects")).unwrap();
        shards
            .flat_map(|shard| std::fs::read_dir(shard.unwrap().path()).unwrap())
            .map(|f| f.unwrap().path())
            .collect()
    }

    fn tidy(&self) {
        for (new, old) in self.superseding().unwrap() {
            self.supersede(new.id, &old).unwrap();
        }
    }
}

fn meet(machines: &[&Machine]) {
    for _ in 0..3 {
        for a in machines {
            machines.iter().for_each(|b| a.take_from(b));
        }
    }
}

fn noise(seed: u64, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    rand::rngs::StdRng::seed_from_u64(seed).fill_bytes(&mut bytes);
    bytes
}

#[test]
fn any_range_of_large_content_reads_back_after_a_restart() {
    let content = noise(1, 3_000_000);
    let a = Machine::new("a");
    let id = a.save(&content).id;
    let a = a.restart();
    assert_eq!(a.read(id).unwrap(), content);
    let mut reader = a.open_body(id).unwrap().into_reader(&a);
    for range in [2_999_990..3_000_000, 0..1, 200_000..1_700_000] {
        let mut part = Vec::new();
        reader.select(range.start as u64..range.end as u64);
        reader.read_to_end(&mut part).unwrap();
        assert_eq!(part, content[range]);
    }
}

#[test]
fn z5_repeated_content_is_stored_once() {
    let a = Machine::new("a");
    let image = noise(2, 3_000_000);
    for round in 0..5 {
        a.save(&[&noise(round, 1000 * round as usize), &image[..]].concat());
    }
    let stored: u64 = a.object_files().iter().map(|file| file.metadata().unwrap().len()).sum();
    assert!(stored < 6_000_000, "{stored} bytes");
}

#[test]
fn joining_unites_histories_keys_and_members() {
    let [a, b, c] = ["a", "b", "c"].map(Machine::new);
    let saves = [a.save(b"of a"), b.save(b"of b"), c.save(b"of c")];
    a.pair(&b, Role::Full);
    b.pair(&c, Role::Full);
    meet(&[&a, &b, &c]);
    for machine in [&a, &b, &c] {
        assert_eq!(saves.map(|save| machine.read(save.id).unwrap()), [b"of a", b"of b", b"of c"]);
        assert_eq!(machine.roster().peers().count(), 2);
    }
    assert_eq!(a.roster().name(c.machine()), "c");
}

#[test]
fn a_keeper_holds_everything_reads_nothing_and_is_not_believed() {
    let (a, keeper, stranger) =
        (Machine::new("a"), Machine::with_role("box", Role::Keeper), Machine::new("x"));
    a.pair(&keeper, Role::Keeper);
    let save = a.save(&noise(3, 500_000));
    keeper.take_from(&a);
    assert!(keeper.is_live(save));
    assert!(matches!(keeper.read(save.id), Err(Error::NoKey)));

    keeper.introduce("box", Role::Full).unwrap();
    keeper.admit(stranger.machine(), "x", Role::Full).unwrap();
    let forged = keeper.save(b"forged");
    meet(&[&a, &keeper]);
    assert!(!a.is_live(forged));
    assert_eq!(a.standing(&stranger), None);
    assert!(matches!(keeper.read(save.id), Err(Error::NoKey)));
}

#[test]
fn a_removed_machine_keeps_its_past_and_loses_its_future() {
    let [a, b, stolen, accomplice] = ["a", "b", "s", "x"].map(Machine::new);
    a.pair(&b, Role::Full);
    a.pair(&stolen, Role::Full);
    let before = stolen.save(b"before");
    meet(&[&a, &b, &stolen]);

    a.remove(stolen.machine()).unwrap();
    let secret = a.save(b"secret");
    let after = stolen.save(b"after");
    stolen.pair(&accomplice, Role::Full);
    accomplice.remove(stolen.machine()).unwrap();
    b.take_from(&accomplice);
    assert!(b.is_live(after));
    meet(&[&a, &b]);
    for machine in [&a, &b] {
        assert!(machine.is_live(before) && !machine.is_live(after));
        assert_eq!(
            (machine.standing(&stolen), machine.standing(&accomplice)),
            (Some(Standing::Removed), None)
        );
    }
    assert_eq!(b.read(secret.id).unwrap(), b"secret");
    let later = b.save(b"later");
    stolen.take_from(&b);
    assert!(matches!(stolen.read(secret.id), Err(Error::NoKey)));
    assert!(matches!(stolen.read(later.id), Err(Error::NoKey)));
}

#[test]
fn rotations_and_removals_made_apart_converge_on_keys_that_no_old_copy_opens() {
    let [a, b, c, d] = ["a", "b", "c", "d"].map(Machine::new);
    [&b, &c, &d].into_iter().for_each(|other| a.pair(other, Role::Full));
    a.save(b"starts an epoch");
    meet(&[&a, &b, &c, &d]);
    let epoch = |machine: &Machine| machine.seal_message(b"").unwrap()[..8].to_vec();
    let first = epoch(&a);

    a.rotate().unwrap();
    b.take_from(&a);
    assert!(epoch(&b) == epoch(&a) && epoch(&a) != first);
    a.remove(c.machine()).unwrap();
    b.remove(d.machine()).unwrap();
    b.rotate().unwrap();
    let apart = [a.save(b"a"), b.save(b"b")];
    meet(&[&a, &b]);
    let b = b.restart();
    let together = [a.save(b"a"), b.save(b"b")];
    meet(&[&a, &b]);
    for out in [&c, &d] {
        out.take_from(&a);
        assert_eq!(a.standing(out), Some(Standing::Removed));
        assert!(together.iter().all(|entry| matches!(out.read(entry.id), Err(Error::NoKey))));
    }
    assert!(apart.iter().chain(&together).all(|entry| a.read(entry.id).is_ok()));
}

#[test]
fn removing_one_side_settles_a_dispute_and_adopting_lets_no_machine_in() {
    let [a, b, stolen, accomplice] = ["a", "b", "s", "x"].map(Machine::new);
    a.pair(&b, Role::Full);
    a.pair(&stolen, Role::Full);
    a.save(b"starts an epoch");
    meet(&[&a, &b, &stolen]);
    a.remove(stolen.machine()).unwrap();
    let late = stolen.save(b"late");
    stolen.remove(a.machine()).unwrap();
    stolen.pair(&accomplice, Role::Full);
    b.take_from(&a);
    b.take_from(&stolen);
    assert_eq!([b.standing(&a), b.standing(&stolen)], [Some(Standing::Disputed); 2]);

    b.remove(stolen.machine()).unwrap();
    assert_eq!(b.set_aside(stolen.machine()).unwrap().len(), 1);
    b.adopt(stolen.machine()).unwrap();
    assert!(b.is_live(late));
    assert_eq!(
        [&a, &stolen, &accomplice].map(|it| b.standing(it)),
        [Some(Standing::Active), Some(Standing::Removed), None]
    );
}

#[test]
fn a_key_that_the_remover_never_saw_still_opens_old_work_and_seals_no_new() {
    let [a, b, stolen] = ["a", "b", "s"].map(Machine::new);
    a.pair(&b, Role::Full);
    a.pair(&stolen, Role::Full);
    meet(&[&a, &b, &stolen]);
    stolen.save(b"starts an epoch");
    b.take_from(&stolen);
    let old = b.save(b"sealed to that epoch");

    a.remove(stolen.machine()).unwrap();
    b.take_from(&a);
    let b = b.restart();
    assert!(b.read(old.id).is_ok());
    meet(&[&a, &b]);
    assert!(a.read(old.id).is_ok());
    for machine in [&a, &b] {
        let new = machine.save(b"new");
        stolen.take_from(machine);
        assert!(matches!(stolen.read(new.id), Err(Error::NoKey)));
    }
}

#[test]
fn keys_go_at_once_between_machines_that_paired_and_to_the_rest_on_request() {
    let [hub, a, b] = ["hub", "a", "b"].map(Machine::new);
    let saved = a.save(b"history");
    hub.pair(&a, Role::Full);
    meet(&[&hub, &a]);
    assert!(hub.read(saved.id).is_ok());

    hub.admit(b.machine(), "b", Role::Full).unwrap();
    b.admit(hub.machine(), "hub", Role::Full).unwrap();
    b.take_from(&hub);
    a.take_from(&hub);
    meet(&[&a, &b]);
    assert!(matches!(b.read(saved.id), Err(Error::NoKey)));
    a.share_keys().unwrap();
    b.take_from(&a);
    assert_eq!(b.read(saved.id).unwrap(), b"history");
}

#[test]
fn machines_that_removed_each_other_are_both_out_for_the_rest() {
    let [a, b, c] = ["a", "b", "c"].map(Machine::new);
    c.pair(&a, Role::Full);
    c.pair(&b, Role::Full);
    meet(&[&a, &b, &c]);
    a.remove(b.machine()).unwrap();
    b.remove(a.machine()).unwrap();
    c.take_from(&a);
    c.take_from(&b);
    assert_eq!([c.standing(&a), c.standing(&b)], [Some(Standing::Disputed); 2]);
    assert_eq!(c.roster().peers().count(), 0);
}

#[test]
fn superseded_entries_go_only_once_the_new_one_is_on_disk() {
    let a = Machine::new("a");
    let old = [a.save(&noise(4, 200_000)).id, a.save(b"two").id];
    let kept = a.save(b"three").id;
    a.flush().unwrap();
    let new = a.save_as(b"both", Commit { supersedes: &old, repack: true, ..Commit::default() }).id;
    a.tidy();
    assert_eq!(a.in_scope(SCOPE).unwrap().len(), 4);
    a.flush().unwrap();
    a.tidy();
    assert_eq!(
        a.in_scope(SCOPE).unwrap().iter().map(|entry| entry.id).collect::<Vec<_>>(),
        [kept, new]
    );
    assert_eq!(a.object_files(), [] as [PathBuf; 0]);
}

#[test]
fn unseen_work_cancels_a_forget_and_a_repack_does_not() {
    let [a, b] = ["a", "b"].map(Machine::new);
    a.pair(&b, Role::Full);
    let old = [b.save(b"one").id, b.save(b"two").id];
    meet(&[&a, &b]);
    a.forget(SCOPE).unwrap();
    let repack =
        b.save_as(b"onetwo", Commit { supersedes: &old, repack: true, ..Commit::default() });
    meet(&[&a, &b]);
    assert!(b.is_forgotten(SCOPE).unwrap() && a.erase(SCOPE).unwrap());
    a.take_from(&b);
    assert_eq!(a.live_data().unwrap(), []);

    b.save(b"three");
    meet(&[&a, &b]);
    assert!(!a.is_forgotten(SCOPE).unwrap() && !a.erase(SCOPE).unwrap());
    assert_eq!(a.read(repack.id).unwrap(), b"onetwo");
}

#[test]
fn a_clock_that_is_wrong_for_a_while_neither_hastens_nor_prevents_erasing() {
    const DAY: i64 = 86_400_000;
    let is_erased_after = |days: &[i64]| {
        let a = Machine::new("a");
        a.save(b"one");
        a.forget(SCOPE).unwrap();
        days.iter().for_each(|day| _ = a.sweep(day * DAY, false).unwrap());
        a.is_erased(SCOPE).unwrap()
    };
    assert!(!is_erased_after(&[20_000, 0, 20_029]) && is_erased_after(&[20_000, 0, 20_031]));
    assert!(!is_erased_after(&[90_000, 20_000, 20_029]));
    assert!(is_erased_after(&[90_000, 20_000, 20_031]));
}

#[test]
fn erasing_takes_the_objects_that_a_crash_left_and_spares_a_transfer_under_way() {
    let a = Machine::new("a");
    let [left, arriving] = [b"left", b"some"].map(|bytes| a.put_object(bytes).unwrap());
    let name = left.to_string();
    let file = std::fs::File::open(a.folder.path().join("objects").join(&name[..2]).join(&name));
    file.unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    a.save(b"one");
    a.forget(SCOPE).unwrap();
    a.sweep(0, true).unwrap();
    assert!(a.object(left).is_err() && a.object(arriving).is_ok());
}

#[test]
fn a_withheld_scope_offers_only_what_others_wrote() {
    let [a, b] = ["a", "b"].map(Machine::new);
    a.pair(&b, Role::Full);
    a.withhold(SCOPE, true).unwrap();
    let (own, foreign) = (a.save(b"own"), b.save(b"foreign"));
    meet(&[&a, &b]);
    assert_eq!(b.summary(own.id).unwrap(), None);
    assert!(a.offers(foreign.id).unwrap() && a.unshared().unwrap().is_empty());
    a.withhold(SCOPE, false).unwrap();
    assert_eq!(a.unshared().unwrap(), [SCOPE]);
    a.hold(pan_vault::Holder([9; 32]), [own.id]).unwrap();
    assert!(a.unshared().unwrap().is_empty() && a.was_sent(SCOPE).unwrap());
}

#[test]
fn a_round_is_called_for_when_a_strangers_entry_in_a_withheld_scope_comes_to_be_offered() {
    for is_acknowledged in [false, true] {
        let [a, b, stranger] = ["a", "b", "stranger"].map(Machine::new);
        a.pair(&b, Role::Full);
        a.withhold(SCOPE, true).unwrap();
        let entry = stranger.entry(stranger.save(b"foreign").id).unwrap();
        [&a, &b].iter().for_each(|it| _ = it.insert(&entry).unwrap());
        assert!(!a.offers(entry.id).unwrap());

        let (tell, changes) = std::sync::mpsc::channel();
        a.listen(move |change| _ = tell.send(matches!(change, pan_vault::Change::Reconcile)));
        b.flush().unwrap();
        match b.word(0, |_| true).unwrap().unwrap() {
            _ if is_acknowledged => a.hold(b.machine(), [entry.id]).unwrap(),
            word => a.hear((b.machine(), b.feed()), word, |_| true).unwrap(),
        }
        assert!(a.offers(entry.id).unwrap() && changes.try_iter().any(|is_round| is_round));
    }
}

#[test]
fn an_unflushed_entry_with_a_torn_object_is_dropped_with_its_notes() {
    let a = Machine::new("a");
    let notes = [Note { key: [1; 16], scope: SCOPE, tag: Some([2; 16]), value: vec![1] }];
    let whole = a.save(b"whole");
    let torn = a.save_as(&noise(5, 100_000), Commit { notes: &notes, ..Commit::default() });
    std::fs::write(&a.object_files()[0], b"").unwrap();
    let a = a.restart();
    assert_eq!((a.summary(torn.id).unwrap(), a.note([1; 16]).unwrap()), (None, None));
    assert_eq!(a.read(whole.id).unwrap(), b"whole");
}

#[test]
fn a_check_names_a_flipped_bit_and_a_good_copy_mends_it() {
    let a = Machine::new("a");
    let save = a.save(&noise(6, 100_000));
    a.flush().unwrap();
    let file = &a.object_files()[0];
    let good = std::fs::read(file).unwrap();
    std::fs::write(file, [&good[..50], &[good[50] ^ 1], &good[51..]].concat()).unwrap();
    let report = a.check().unwrap();
    assert!(matches!(report.damaged[..], [(entry, Error::DamagedObject(_))] if entry == save));
    a.put_object(&good).unwrap();
    assert!(a.check().unwrap().damaged.is_empty());
}

#[test]
fn machines_that_leave_while_apart_are_both_gone_and_the_rest_stay_together() {
    let [a, b, c, d] = ["a", "b", "c", "d"].map(Machine::new);
    [&b, &c, &d].into_iter().for_each(|other| a.pair(other, Role::Full));
    meet(&[&a, &b, &c, &d]);
    let saved = a.save(b"stays in effect");
    [&a, &b].into_iter().for_each(|leaver| leaver.leave(|| ()).unwrap());
    meet(&[&a, &b, &c, &d]);
    let peers = |machine: &Machine| machine.roster().peers().count();
    assert_eq!([&a, &b, &c, &d].map(peers), [0, 0, 1, 1]);
    assert!(c.is_live(saved) && c.standing(&a) == Some(Standing::Left));

    // Its own word does not bring it back, and it gets no key meanwhile.
    a.admit(c.machine(), "c", Role::Full).unwrap();
    let later = c.save(b"later");
    meet(&[&a, &c]);
    assert!(peers(&c) == 1 && a.read(later.id).is_err());
    c.pair(&a, Role::Full);
    meet(&[&a, &b, &c, &d]);
    assert_eq!([&a, &b, &c, &d].map(peers), [2, 0, 2, 2]);
    assert_eq!(a.read(later.id).unwrap(), b"later");
}
