//! Replicas that exchange messages in memory, in a fixed order.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, mpsc};

use pan_sync::replica::{Action, Event, Lane, Message, Node, Replica, Timer};
use pan_vault::{Change, Commit, Entry, EntryId, Identity, Role, Scope, Summary, Vault};
use tempfile::TempDir;

pub struct Net {
    pub machines: Vec<Machine>,
    links: Vec<(usize, usize)>,
    /// Every message delivered, with its sender and receiver.
    pub log: Vec<(usize, usize, Message)>,
}

pub struct Machine {
    pub node: Node,
    pub vault: Arc<Vault>,
    pub replica: Replica,
    /// The actions that the kit does not carry out itself.
    pub actions: Vec<Action>,
    changes: mpsc::Receiver<Change>,
    _folder: TempDir,
}

impl Net {
    /// Machines that have admitted each other and never met.
    pub fn new(count: u8) -> Self {
        Self::with_roles(&vec![Role::Full; count.into()])
    }

    fn with_roles(roles: &[Role]) -> Self {
        let machines: Vec<_> = (0..)
            .zip(roles)
            .map(|(number, &role)| Machine::new(number, number.into(), role))
            .collect();
        for (one, other) in machines.iter().flat_map(|a| machines.iter().map(move |b| (a, b))) {
            if one.node != other.node {
                one.vault.admit(other.node.machine, "", other.vault.role()).unwrap();
            }
        }
        Self { machines, links: Vec::new(), log: Vec::new() }
    }

    /// Three machines that have shared their members and keys, of which the last is a keeper.
    pub fn with_keeper() -> Self {
        let mut net = Self::with_roles(&[Role::Full, Role::Full, Role::Keeper]);
        [(0, 1), (0, 2), (1, 2)].into_iter().for_each(|(a, b)| net.connect(a, b));
        net.run();
        net
    }

    /// Machines that have shared their members and keys over these connections.
    pub fn linked(count: u8, links: &[(usize, usize)]) -> Self {
        let mut net = Self::new(count);
        links.iter().for_each(|&(a, b)| net.connect(a, b));
        net.run();
        net.log.clear();
        net
    }

    /// Gives a disconnected machine an empty vault, as the oldest of backups would.
    pub fn wipe(&mut self, machine: usize) {
        let wiped = Machine::new(machine as u8, 1000, Role::Full);
        for other in self.machines.iter().filter(|it| it.node.machine != wiped.node.machine) {
            wiped.vault.admit(other.node.machine, "", Role::Full).unwrap();
        }
        self.machines[machine] = wiped;
    }

    /// The others that a machine knows to have all of a scope.
    pub fn holders(&self, machine: usize, scope: Scope) -> Vec<usize> {
        let holders = self.machines[machine].vault.holders(scope, None).unwrap();
        let has = |other: &usize| holders.contains(&self.machines[*other].node.machine.into());
        (0..self.machines.len()).filter(has).collect()
    }

    pub fn connect(&mut self, a: usize, b: usize) {
        for (one, other) in [(a, b), (b, a)] {
            let address = SocketAddr::from((Ipv4Addr::LOCALHOST, 1));
            self.tell(one, Event::Connected(self.machines[other].node, address));
            self.links.push((one, other));
        }
    }

    pub fn disconnect(&mut self, a: usize, b: usize) {
        for (one, other) in [(a, b), (b, a)] {
            self.tell(one, Event::Disconnected(self.machines[other].node));
            self.links.retain(|&link| link != (one, other));
        }
    }

    /// Delivers nothing more from one machine to another, and tells neither.
    pub fn stall(&mut self, link: (usize, usize)) {
        self.links.retain(|&other| other != link);
    }

    pub fn tell(&mut self, machine: usize, event: Event) {
        self.machines[machine].keep_up();
        self.machines[machine].replica.handle(event);
        self.machines[machine].keep_up();
    }

    /// Delivers one message, if the lane has one.
    pub fn pass(&mut self, from: usize, to: usize, lane: Lane) -> bool {
        self.machines[from].keep_up();
        let node = self.machines[to].node;
        let Some(message) = self.machines[from].replica.next_message(node, lane) else {
            return false;
        };
        self.log.push((from, to, message.clone()));
        self.tell(to, Event::Received(self.machines[from].node, message));
        true
    }

    pub fn run(&mut self) {
        self.run_until(|_| false);
    }

    /// Gives each lane a turn, over and over, until `done` or nothing is left to say.
    pub fn run_until(&mut self, done: impl Fn(&Self) -> bool) {
        for _ in 0..100_000 {
            let mut moved = false;
            for (from, to) in self.links.clone() {
                for lane in [Lane::Live, Lane::Compare, Lane::Bulk, Lane::Live] {
                    moved |= self.pass(from, to, lane);
                    if done(self) {
                        return;
                    }
                }
            }
            if !moved {
                return;
            }
        }
        panic!("the machines never fall quiet");
    }

    pub fn write(&self, machine: usize, scope: u8, at: i64, content: &[u8]) -> Summary {
        let mut draft = self.machines[machine].vault.draft(Scope([scope; 16]));
        draft.append(content).unwrap();
        draft.commit(Commit { at, ..Commit::default() }).unwrap()
    }

    pub fn has(&self, machine: usize, entry: &Summary) -> bool {
        self.machines[machine].vault.summary(entry.id).unwrap().is_some()
    }

    /// The entries that were sent to a machine, in order.
    pub fn sent_to(&self, machine: usize) -> Vec<EntryId> {
        let id = |(_, to, message): &(_, usize, Message)| match message {
            Message::Entry(_, bytes) if *to == machine => Some(Entry::verify(&bytes[..]).ok()?.id),
            _ => None,
        };
        self.log.iter().filter_map(id).collect()
    }

    pub fn objects_sent(&self) -> usize {
        self.log.iter().filter(|(.., message)| matches!(message, Message::Object(_))).count()
    }
}

impl Machine {
    pub fn new(number: u8, feed: u64, role: Role) -> Self {
        let folder = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap();
        let identity = Identity::from_seed([number; 32]);
        let vault = Arc::new(Vault::open(folder.path(), identity, feed).unwrap());
        vault.introduce(&format!("m{number}"), role).unwrap();
        if role == Role::Full {
            vault.seal_message(b"starts an epoch").unwrap();
        }
        let (tell, changes) = mpsc::channel();
        vault.listen(move |change| _ = tell.send(change.clone()));
        Self {
            node: Node { machine: vault.machine(), feed: vault.feed() },
            replica: Replica::new(vault.clone()),
            vault,
            actions: Vec::new(),
            changes,
            _folder: folder,
        }
    }

    /// Passes on the vault's changes, and ends every flush, and every wait but that for a stall, at once.
    fn keep_up(&mut self) {
        loop {
            let event = match self.changes.try_recv() {
                Ok(change) => Event::Changed(change),
                Err(_) => match self.replica.next_action() {
                    Some(Action::Flush) => Event::Flushed(self.vault.flush()),
                    Some(Action::Wait(timer)) if timer != Timer::Stall => Event::Elapsed(timer),
                    Some(action) => {
                        self.actions.push(action);
                        continue;
                    }
                    None => return,
                },
            };
            self.replica.handle(event);
        }
    }
}

/// Bytes that do not compress.
pub fn noise(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    blake3::Hasher::new().finalize_xof().fill(&mut bytes);
    bytes
}
