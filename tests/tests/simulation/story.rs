//! What one seed does: pairing, a storm, a double continue, another storm, and healing.

use pan_vault::Role;
use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};

use crate::ledger::Ledger;
use crate::machine::Machine;
use crate::network::World;
use crate::work::{CODE, CONTESTED, CONVERSATIONS, FORGOTTEN};

/// How many machines a seed has, and how many faults and pieces of work each storm. A story of
/// the middle size takes ten times as long as a small one, and a large one a hundred times.
fn size(seed: u64, rng: &mut StdRng) -> (usize, usize) {
    match seed % 1000 {
        199 => (rng.random_range(9..=20), 70),
        rest if rest % 50 == 38 => (rng.random_range(3..=8), 70),
        _ => (rng.random_range(2..=3), rng.random_range(3..=12)),
    }
}

/// Runs a seed to its end, and returns its steps. Panics if a promise is broken.
pub fn run(seed: u64, verbose: bool) -> Vec<String> {
    let mut rng = StdRng::seed_from_u64(seed);
    let (count, storm) = size(seed, &mut rng);
    let machines = (0..count).map(|number| {
        // The first two always have keys and are never removed.
        let is_keeper = number >= 2 && rng.random_bool(0.3);
        Machine::new(number, if is_keeper { Role::Keeper } else { Role::Full }, &mut rng)
    });
    let machines = machines.collect();
    let (connections, ledger, trace) = (Vec::new(), Ledger::default(), Vec::new());
    let mut world = World { rng, machines, connections, ledger, trace, verbose };

    world.pair();
    let opening = world.turn(0, CONTESTED);
    world.machines[0].flush();
    world.storm(storm, false);
    world.heal();
    for machine in 0..count {
        if world.rng.random_bool(0.4) {
            world.machines[machine].back_up();
        }
    }

    let sides = [0, 1].map(|machine| {
        world.cut(|a, b| a == machine || b == machine);
        world.claim(machine, CONTESTED);
        let lines = world.turn(machine, CONTESTED) + &world.turn(machine, CONTESTED);
        world.machines[machine].flush();
        (world.machines[machine].id, opening.clone() + &lines)
    });
    world.storm(storm, true);
    world.heal();
    world.check_end(&sides);
    world.trace
}

impl World {
    /// Each machine has a little history, and joins through one of the first two.
    fn pair(&mut self) {
        for joiner in 1..self.machines.len() {
            if self.machines[joiner].role == Role::Full && self.rng.random_bool(0.5) {
                self.turn(joiner, CONVERSATIONS[0]);
            }
            let inviter = self.rng.random_range(0..joiner.min(2));
            for (one, other) in [(inviter, joiner), (joiner, inviter)] {
                let Machine { id, role, .. } = self.machines[other];
                self.machines[one].vault().admit(id, "", role).unwrap();
                self.machines[one].flush();
                self.pump(one);
            }
            self.connect(inviter, joiner);
        }
    }

    /// Backups and removals wait for the second storm, when all have heard of each other.
    fn storm(&mut self, length: usize, is_second: bool) {
        let count = self.machines.len();
        let pace = [3, 12, 40][self.rng.random_range(0..3)];
        // Left to chance alone, a short storm would seldom have a relay or a removal.
        if self.rng.random() {
            self.connect_all();
        }
        let removal_at = self.rng.random_range(0..2 * length);
        for at in 0..length {
            if is_second && at == removal_at {
                self.remove_and_write();
            }
            let [machine, other] = [(); 2].map(|()| self.rng.random_range(0..count));
            if self.machines[machine].process.is_none() {
                self.log(format!("start m{machine}"));
                self.machines[machine].start(&mut self.rng);
            }
            match self.rng.random_range(0..100) {
                0..4 => {
                    let power_cut = self.rng.random_bool(0.75);
                    self.crash(machine, power_cut);
                }
                4..9 => self.cut_between(machine, other),
                9..11 => {
                    let side = self.rng.random_range(0..1_u32 << count);
                    self.log(format!("partition {side:b}"));
                    self.cut(|a, b| side >> a & 1 != side >> b & 1);
                }
                11..25 => self.connect(machine, other),
                25..29 => (0..count).for_each(|other| self.connect(machine, other)),
                29..33 => {
                    self.calm();
                    self.check_calm();
                }
                33..38 => self.machines[machine].flush(),
                38..43 => self.machines[machine].tidy(),
                43..46 => self.erase(machine),
                46..49 => self.set_presence(machine),
                49..55 if self.links().contains(&(machine, other)) => {
                    let scope = CONVERSATIONS.get(self.rng.random_range(0..6)).copied();
                    self.sync(machine, other, scope);
                }
                62..64 => self.set_clock(machine),
                64..66 if is_second => self.machines[machine].back_up(),
                66..72 if is_second => {
                    let saved = (0..count).map(|it| (machine + it) % count).find(|&it| {
                        self.machines[it].backup.is_some() && self.machines[it].process.is_some()
                    });
                    saved.into_iter().for_each(|it| self.restore_backup(it));
                }
                55..58 | 72..74 if is_second && self.may_remove(machine, other) => {
                    self.remove(machine, other);
                }
                58..62 if self.machines[machine].role == Role::Full => {
                    self.turn(machine, CONVERSATIONS[0]);
                    (0..self.rng.random_range(0..6)).all(|_| self.step());
                    self.cut(|a, b| a == machine || b == machine);
                    self.connect(machine, other);
                }
                74..79 if self.machines[machine].role == Role::Full => self.lose_midway(machine),
                _ if self.machines[machine].role == Role::Full => self.work(machine),
                _ => {}
            }
            (0..self.rng.random_range(0..pace * count)).all(|_| self.step());
        }
    }

    fn connect_all(&mut self) {
        let count = self.machines.len();
        (0..count * count).for_each(|pair| self.connect(pair / count, pair % count));
    }

    /// A writer loses one connection while the others count on it to pass its entry on.
    fn lose_midway(&mut self, writer: usize) {
        let peers = Vec::from_iter(self.links().into_iter().filter(|link| link.0 == writer));
        let Some(&(_, peer)) = peers.choose(&mut self.rng) else { return };
        self.calm();
        self.turn(writer, CONVERSATIONS[0]);
        self.cut_between(writer, peer);
        self.calm();
        self.check_calm();
    }

    fn cut_between(&mut self, one: usize, other: usize) {
        self.cut(|a, b| [a, b] == [one, other] || [b, a] == [one, other]);
    }

    fn remove_and_write(&mut self) {
        let remover = self.rng.random_range(0..2);
        let machine = self.rng.random_range(0..self.machines.len()).max(2);
        let is_up = self.machines[remover].process.is_some();
        if is_up && machine < self.machines.len() && self.may_remove(remover, machine) {
            self.remove(remover, machine);
            self.turn(remover, CONVERSATIONS[0]);
        }
    }

    /// Several machines may be removed at once, and one by several. A remover stays in.
    fn may_remove(&self, remover: usize, machine: usize) -> bool {
        let roster = self.machines[remover].vault().roster();
        (machine >= 2 && machine != remover && !self.ledger.is_removed(remover))
            && self.ledger.removals.iter().all(|removal| removal.remover != machine)
            && self.machines[remover].role == Role::Full
            && roster.is_active(self.machines[machine].id)
    }

    fn work(&mut self, machine: usize) {
        let scope = *CONVERSATIONS.choose(&mut self.rng).unwrap();
        match self.rng.random_range(0..20) {
            0..2 => self.claim(machine, scope),
            2..5 => {
                self.snapshot(machine);
                if self.rng.random_bool(0.3) {
                    (0..self.rng.random_range(0..10)).all(|_| self.step());
                    self.withhold(machine, CODE, true);
                }
            }
            5..7 => {
                let scope = if self.rng.random() { CONVERSATIONS[1] } else { CODE };
                self.withhold(machine, scope, !self.ledger.withheld.contains(&(machine, scope)));
            }
            7 => self.forget(machine),
            10..14 => self.edit(machine, if scope == FORGOTTEN { CONVERSATIONS[0] } else { scope }),
            8..10 => {
                (0..7).for_each(|_| _ = self.turn(machine, scope));
                (0..self.rng.random_range(0..30)).all(|_| self.step());
                self.repack(machine, scope);
                if self.rng.random() {
                    self.machines[machine].flush();
                    self.machines[machine].tidy();
                }
            }
            _ => (0..self.rng.random_range(1..3)).for_each(|_| _ = self.turn(machine, scope)),
        }
    }

    /// Ends the faults. Working connections are left as they are, and only enough are added to
    /// join everyone, so that no fresh comparison makes up for an entry that was not passed on.
    fn heal(&mut self) {
        self.log("heal".into());
        for machine in 0..self.machines.len() {
            if self.machines[machine].process.is_none() {
                self.machines[machine].start(&mut self.rng);
            }
        }
        let members = self.survivors();
        let mut pairs: Vec<_> =
            members.iter().flat_map(|&a| members.iter().map(move |&b| (a, b))).collect();
        pairs.shuffle(&mut self.rng);
        // A machine connects only to members that it has heard of, which can take a few turns.
        for _ in 0..members.len() {
            for &(a, b) in &pairs {
                if a != b && !self.reachable(a, |it| members.contains(&it)).contains(&b) {
                    self.connect(a, b);
                }
            }
            self.calm();
            if self.reachable(0, |it| members.contains(&it)).len() == members.len() {
                break;
            }
        }
        self.check_calm();
    }
}
