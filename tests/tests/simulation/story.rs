//! What one seed does: pairing, a storm, a double continue, another storm, and healing.

use pan_vault::Role;
use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};

use crate::ledger::Ledger;
use crate::machine::Machine;
use crate::network::World;
use crate::work::{CODE, CONTESTED, CONVERSATIONS};

const STORM: usize = 70;

/// Runs a seed to its end, and returns its steps. Panics if a promise is broken.
pub fn run(seed: u64, verbose: bool) -> Vec<String> {
    let mut rng = StdRng::seed_from_u64(seed);
    let count = 2 + (seed % 5) as usize;
    // The first two always have keys and are never removed.
    let keeper = (count > 2 && rng.random_bool(0.6)).then(|| rng.random_range(2..count));
    let role = |number| if Some(number) == keeper { Role::Keeper } else { Role::Full };
    let machines = (0..count).map(|number| Machine::new(number, role(number), &mut rng)).collect();
    let (connections, ledger, trace) = (Vec::new(), Ledger::default(), Vec::new());
    let mut world = World { rng, machines, connections, ledger, trace, verbose };

    world.pair();
    let opening = world.turn(0, CONTESTED);
    world.machines[0].flush();
    world.storm(false);
    world.heal();

    let sides = [0, 1].map(|machine| {
        world.cut(|a, b| a == machine || b == machine);
        world.claim(machine, CONTESTED);
        let lines = world.turn(machine, CONTESTED) + &world.turn(machine, CONTESTED);
        world.machines[machine].flush();
        (world.machines[machine].id, opening.clone() + &lines)
    });
    world.storm(true);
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

    fn storm(&mut self, with_removal: bool) {
        let count = self.machines.len();
        let pace = [3, 12, 40][self.rng.random_range(0..3)];
        for _ in 0..STORM {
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
                4..9 => self.cut(|a, b| [a, b] == [machine, other] || [b, a] == [machine, other]),
                9..11 => {
                    let side: u8 = self.rng.random();
                    self.log(format!("partition {side:08b}"));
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
                55..58 if with_removal && self.may_remove(machine, other) => {
                    self.remove(machine, other);
                }
                58..62 if self.machines[machine].role == Role::Full => {
                    self.turn(machine, CONVERSATIONS[0]);
                    (0..self.rng.random_range(0..6)).all(|_| self.step());
                    self.cut(|a, b| a == machine || b == machine);
                    self.connect(machine, other);
                }
                _ if self.machines[machine].role == Role::Full => self.work(machine),
                _ => {}
            }
            (0..self.rng.random_range(0..pace * count)).all(|_| self.step());
        }
    }

    fn may_remove(&self, remover: usize, machine: usize) -> bool {
        let roster = self.machines[remover].vault().roster();
        (self.ledger.removal.is_none() && machine >= 2 && machine != remover)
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
                if !self.reachable(a, |it| members.contains(&it)).contains(&b) {
                    self.connect(a, b);
                }
            }
            self.calm();
        }
        self.check_calm();
    }
}
