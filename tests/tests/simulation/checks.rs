//! The promises: of each message, of each sync, of every quiet moment, and of the end.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;

use pan_model::ConversationId;
use pan_sync::replica::Message;
use pan_vault::{Entry, EntryId, Kind, MachineId, Role, Scope, Summary};
use rand::seq::IndexedRandom;

use crate::ledger::{Edited, Write};
use crate::machine::Machine;
use crate::network::World;
use crate::work::{CODE, CONTESTED, CONVERSATIONS, FORGOTTEN};

impl World {
    pub fn survivors(&self) -> Vec<usize> {
        (0..self.machines.len()).filter(|&machine| !self.ledger.is_removed(machine)).collect()
    }

    /// The machines that connections lead to, through those that `allowed` picks.
    pub fn reachable(&self, from: usize, allowed: impl Fn(usize) -> bool) -> BTreeSet<usize> {
        let (mut found, links) = (BTreeSet::from([from]), self.links());
        while let Some(&(_, next)) =
            links.iter().find(|(a, b)| found.contains(a) && !found.contains(b) && allowed(*b))
        {
            found.insert(next);
        }
        found
    }

    /// Nothing goes to a removed machine or from a withheld scope, and only what is on disk is acknowledged.
    pub fn check_message(&mut self, at: usize, side: usize, message: &Message) {
        let [sender, receiver] =
            self.connections[at].ends.get_disjoint_mut([side, 1 - side]).unwrap();
        let (machine, vault) = (sender.machine, self.machines[sender.machine].vault());
        assert!(
            vault.roster().is_active(receiver.node.machine),
            "m{machine} told a removed machine"
        );
        let may_leave = |author, scope| {
            let is_withheld = author == machine && self.ledger.withheld.contains(&(author, scope));
            assert!(!is_withheld, "m{machine} let something of {scope:?} leave");
        };
        let mut name = |ticket, id| {
            let entry = vault.summary(id).unwrap().expect("what is sent is here");
            if entry.machine == vault.machine() {
                may_leave(machine, entry.scope);
            }
            sender.tickets.insert(ticket, id);
        };
        match message {
            Message::Offers { offers, .. } => {
                offers.iter().for_each(|(ticket, it)| name(*ticket, it.id))
            }
            Message::Entry(ticket, bytes) => name(*ticket, Entry::verify(&bytes[..]).unwrap().id),
            Message::Object(bytes) => {
                if let Some(&(author, scope)) =
                    self.ledger.objects.get(&pan_vault::ObjectId::of(bytes))
                {
                    may_leave(author, scope);
                }
            }
            Message::Have(tickets) => {
                for id in tickets.iter().map(|ticket| receiver.tickets[ticket]) {
                    let entry = vault.summary(id).unwrap();
                    let may_be_dropped = self.ledger.repacked.contains(&id)
                        || !self.ledger.erased.is_empty()
                            && entry.is_none_or(|entry| entry.scope == FORGOTTEN);
                    let on_disk = entry.is_some_and(|entry| entry.seq <= vault.flushed());
                    assert!(on_disk || may_be_dropped, "m{machine} acknowledged too early");
                }
            }
            _ => {}
        }
    }

    /// What a machine wrote and takes to be safe elsewhere has been on another's disk.
    pub fn check_shared(&mut self, author: usize) {
        self.machines.iter_mut().filter(|it| it.process.is_some()).for_each(Machine::note_flushed);
        let vault = self.machines[author].vault();
        let unshared = vault.unshared_seqs().unwrap();
        for Write { entry, .. } in self.ledger.writes.iter().filter(|it| it.author == author) {
            let is_original =
                vault.summary(entry.id).unwrap().is_some_and(|it| it.seq == entry.seq);
            if is_original && !unshared.contains(&entry.seq) && !self.may_be_dropped(entry) {
                let mut others = self.machines.iter().filter(|it| it.id != entry.machine);
                assert!(
                    others.any(|it| it.ever_flushed.contains(&entry.id)),
                    "only m{author} has {entry:?}"
                );
            }
        }
    }

    /// A sync that returns as settled has brought all that there was when it began.
    pub fn check_call(&mut self, token: u64, settled: bool) {
        let call = self.ledger.calls.remove(&token).expect("a call returns once");
        for (machine, entry) in call.due.iter().filter(|_| settled) {
            let Some(process) = &self.machines[*machine].process else { continue };
            let is_here = process.vault.summary(entry.id).unwrap().is_some();
            let was_withheld =
                self.ledger.ever_withheld.contains(&(self.number(entry), entry.scope));
            // The other end may have answered, and then lost its power.
            let is_caller = *machine == call.caller;
            let is_linked = self.links().contains(&(call.caller, *machine));
            assert!(
                is_here || was_withheld || self.may_be_dropped(entry) || !(is_caller || is_linked),
                "a sync of m{} returned while m{machine} lacks {entry:?}",
                call.caller
            );
        }
    }

    /// When nothing is left to happen, connected machines have each other's entries and presence.
    pub fn check_calm(&self) {
        for (from, to) in self.links() {
            for entry in self.machines[from].vault().offered().unwrap() {
                let is_here = self.machines[to].vault().summary(entry.id).unwrap().is_some();
                let is_withheld =
                    self.ledger.withheld.contains(&(self.number(&entry), entry.scope));
                assert!(
                    is_here || is_withheld || self.may_be_dropped(&entry),
                    "m{to} is connected to m{from} and lacks {entry:?}"
                );
            }
        }
        for (number, machine) in self.machines.iter().enumerate() {
            let Some(process) = &machine.process else { continue };
            assert!(process.replica.is_idle() && !process.receiving, "m{number} is still busy");
            let reached = self.reachable(number, |_| true).into_iter().filter(|&it| it != number);
            let presence: BTreeMap<_, _> = reached
                .map(|other| &self.machines[other])
                .filter(|other| process.vault.roster().is_active(other.id))
                .filter_map(|other| Some((other.id, other.up().own_presence.clone()?)))
                .collect();
            assert_eq!(process.presence, presence, "the presence that m{number} shows");
        }
    }

    /// After healing, all agree, and nothing that a survivor had on disk is lost.
    pub fn check_end(&mut self, sides: &[(MachineId, String); 2]) {
        for (machine, scope) in self.ledger.withheld.clone() {
            self.withhold(machine, scope, false);
        }
        self.calm();
        let survivors = self.survivors();
        for &machine in &survivors {
            self.erase(machine);
        }
        self.calm();
        self.check_calm();
        for &machine in &survivors {
            self.machines[machine].flush();
            self.machines[machine].tidy();
        }

        let checked = *survivors.choose(&mut self.rng).unwrap();
        let first = &self.machines[0];
        let (shown_first, theirs) = (shown(first), in_effect(first));
        for &number in &survivors {
            let machine = &self.machines[number];
            if number == checked {
                let report = machine.vault().check().unwrap();
                assert!(report.damaged.is_empty() && !report.needs_rebuild, "{report:?}");
            }
            for (other, Machine { id, .. }) in self.machines.iter().enumerate() {
                let is_active = machine.vault().roster().is_active(*id);
                assert_eq!(is_active, !self.ledger.is_removed(other), "m{other} on m{number}");
            }
            let forgotten = |it: &Machine| it.vault().is_forgotten(FORGOTTEN).unwrap();
            assert_eq!(forgotten(machine), forgotten(first), "the forget on m{number}");
            let ours = in_effect(machine);
            let apart: Vec<_> = ours.symmetric_difference(&theirs).collect();
            assert!(apart.is_empty(), "m{number} and m0 differ in {apart:?}");
            if machine.role == Role::Full {
                let due = self.check_nothing_lost(number);
                self.check_edits(number, &due);
                assert_eq!(shown(machine), shown_first, "the conversations on m{number}");
            } else {
                assert!(ours.iter().all(|&id| machine.vault().open_body(id).is_err()));
            }
        }

        self.check_removed_reads_nothing();

        let mut contested = conversations(first, CONTESTED);
        contested.sort_by_key(|(row, _)| row.owner.machine != sides[0].0);
        let forks = contested.iter().filter(|(row, _)| row.parent.is_some()).count();
        let found: Vec<_> =
            contested.into_iter().map(|(row, it)| (row.owner.machine, it)).collect();
        assert_eq!((&found[..], forks), (&sides[..], 1), "the double continue");
    }

    /// Even with a copy of it, a removed machine cannot open what was written in that knowledge.
    fn check_removed_reads_nothing(&self) {
        for write in &self.ledger.writes {
            let Ok(entry) = self.machines[0].vault().entry(write.entry.id) else { continue };
            for &thief in &write.shut_out {
                let vault = self.machines[thief].vault();
                vault.insert(&entry).unwrap();
                assert!(vault.open_body(entry.id).is_err(), "m{thief} reads {:?}", write.entry);
            }
        }
    }

    /// An edit shows unless one that it had seen is lost, and overrules those whatever the clocks say.
    fn check_edits(&self, number: usize, due: &BTreeSet<usize>) {
        for scope in CONVERSATIONS {
            let facts = self.machines[number].view(|view| view.facts(scope));
            let labels = BTreeSet::from_iter(facts.bookmarks().into_iter().map(|mark| mark.label));
            let title = facts.decisions(ConversationId::root(scope.0)).title;
            for Edited { write, label, seen } in &self.ledger.edits {
                if labels.contains(label) {
                    let title = title.as_ref().expect("each edit gives a title");
                    assert!(!seen.contains(title), "on m{number}, {title} outlived {label}");
                } else {
                    let is_due = due.contains(write) && seen.is_subset(&labels);
                    let is_of_scope = self.ledger.writes[*write].entry.scope == scope;
                    assert!(!(is_due && is_of_scope), "m{number} does not show {label}");
                }
            }
        }
    }

    /// Returns the numbers of the writes that it held the machine to.
    fn check_nothing_lost(&self, number: usize) -> BTreeSet<usize> {
        let vault = self.machines[number].vault();
        let live = vault.live_data().unwrap();
        let readable: BTreeMap<_, _> = (live.iter())
            .filter_map(|entry| {
                let mut content = Vec::new();
                let body = vault.open_body(entry.id).ok()?;
                body.into_reader(vault).read_to_end(&mut content).unwrap();
                Some((entry.id, content))
            })
            .collect();
        let packs = live.iter().filter(|entry| entry.wide).filter_map(|it| readable.get(&it.id));
        let packed: String = packs.map(|pack| String::from_utf8_lossy(pack)).collect();

        let (survivors, mut due) = (self.survivors(), BTreeSet::new());
        for (count, Write { entry, author, content, .. }) in self.ledger.writes.iter().enumerate() {
            let is_here = readable.get(&entry.id) == Some(content)
                || entry.scope != CODE
                    && self.ledger.repacked.contains(&entry.id)
                    && packed.contains(&*String::from_utf8_lossy(content));
            let last_removal = self.ledger.removals_of(*author).map(|it| it.after).max();
            if last_removal.is_some_and(|after| count >= after) {
                assert!(!readable.contains_key(&entry.id), "write {count} outlived the removal");
            }
            let is_accepted = last_removal.is_none()
                || self.ledger.removals_of(*author).any(|it| it.accepted.contains(&entry.id));
            let was_safe =
                survivors.iter().any(|&it| self.machines[it].flushed.contains(&entry.id));
            if was_safe && is_accepted && !self.ledger.erased.contains(&entry.scope) {
                assert!(is_here, "m{number} cannot read write {count}, by m{author}");
                due.insert(count);
            }
        }
        due
    }

    fn may_be_dropped(&self, entry: &Summary) -> bool {
        self.ledger.repacked.contains(&entry.id)
            || entry.kind == Kind::DATA && self.ledger.erased.contains(&entry.scope)
    }

    fn number(&self, entry: &Summary) -> usize {
        self.machines.iter().position(|machine| machine.id == entry.machine).unwrap()
    }
}

/// The live data that nothing here supersedes.
fn in_effect(machine: &Machine) -> BTreeSet<EntryId> {
    let mut live: BTreeSet<_> =
        machine.vault().live_data().unwrap().iter().map(|it| it.id).collect();
    for old in machine.vault().superseding().unwrap().iter().flat_map(|(_, old)| old) {
        live.remove(&old.id);
    }
    live
}

fn conversations(machine: &Machine, scope: Scope) -> Vec<(pan_index::Row, String)> {
    machine.view(|view| {
        let with_bytes = |row| {
            let bytes = std::io::read_to_string(view.read_history(&view.history(&row)?))?;
            Ok((row, bytes))
        };
        view.in_scope(scope)?.into_iter().map(with_bytes).collect()
    })
}

/// Each conversation with its parent, owner and bytes.
fn shown(machine: &Machine) -> BTreeSet<String> {
    let scopes = CONVERSATIONS.into_iter().chain([CONTESTED]);
    let all = scopes.flat_map(|scope| conversations(machine, scope));
    all.map(|(row, bytes)| {
        let owner = (row.owner.machine, row.owner.record.key);
        format!("{:?}", (row.id, row.parent, owner, row.title, blake3::hash(bytes.as_bytes())))
    })
    .collect()
}
