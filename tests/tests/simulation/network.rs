//! The stand-in for the driver: connections whose lanes, timers and flushes advance in any order.

use std::collections::{BTreeMap, VecDeque};
use std::net::{Ipv4Addr, SocketAddr};

use pan_sync::replica::{Action, Event, Fault, Lane, Message, Node, Ticket};
use pan_vault::EntryId;
use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

use crate::ledger::Ledger;
use crate::machine::Machine;

/// Messages that a lane holds in flight.
const ROOM: usize = 3;
const STEP_LIMIT: usize = 200_000;

pub struct World {
    pub rng: StdRng,
    pub machines: Vec<Machine>,
    pub connections: Vec<Connection>,
    pub ledger: Ledger,
    pub trace: Vec<String>,
    pub verbose: bool,
}

pub struct Connection {
    pub ends: [End; 2],
    /// Nothing more gets onto the wire, and each end finds out in its own time.
    pub broken: bool,
}

pub struct End {
    pub machine: usize,
    pub node: Node,
    pub stage: Stage,
    /// The entries that this end has offered or sent.
    pub tickets: BTreeMap<Ticket, EntryId>,
    /// Messages on their way from this end, and how fast each lane is.
    lanes: [(VecDeque<Message>, u32); 3],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Opening,
    Open,
    Gone,
}

#[derive(Clone, Copy)]
enum Step {
    Open(usize, usize),
    Deliver(usize, usize, Lane),
    Notice(usize, usize),
    Timer(usize),
    Flush(usize),
}

impl World {
    pub fn log(&mut self, line: String) {
        if self.verbose {
            println!("{line}");
        }
        self.trace.push(line);
    }

    /// Connects two machines if both are up, are not connected, and take each other for members.
    pub fn connect(&mut self, a: usize, b: usize) {
        let admits = |one: usize, other: usize| {
            let process = self.machines[one].process.as_ref();
            process.is_some_and(|it| it.vault.roster().is_active(self.machines[other].id))
        };
        if a == b || !admits(a, b) || !admits(b, a) || self.links().contains(&(a, b)) {
            return;
        }
        self.log(format!("connect m{a} m{b}"));
        let ends = [a, b].map(|machine| End {
            machine,
            node: self.machines[machine].up().node,
            stage: Stage::Opening,
            tickets: BTreeMap::new(),
            lanes: Lane::ALL.map(|_| (VecDeque::new(), [1, 8, 40][self.rng.random_range(0..3)])),
        });
        self.connections.push(Connection { ends, broken: false });
    }

    /// The working connections, each in both directions.
    pub fn links(&self) -> Vec<(usize, usize)> {
        let working = self.connections.iter().filter(|connection| !connection.broken);
        let pairs = working.map(|Connection { ends: [a, b], .. }| (a.machine, b.machine));
        pairs.flat_map(|(a, b)| [(a, b), (b, a)]).collect()
    }

    /// Breaks the connections between the pairs that `cut` picks. Some of what is in flight is lost.
    pub fn cut(&mut self, mut cut: impl FnMut(usize, usize) -> bool) {
        for connection in &mut self.connections {
            if !connection.broken && cut(connection.ends[0].machine, connection.ends[1].machine) {
                connection.break_off(&mut self.rng);
            }
        }
    }

    pub fn crash(&mut self, machine: usize, power_cut: bool) {
        self.log(format!("crash m{machine}, power cut {power_cut}"));
        self.cut(|a, b| a == machine || b == machine);
        for end in self.connections.iter_mut().flat_map(|connection| &mut connection.ends) {
            if end.machine == machine {
                end.stage = Stage::Gone;
            }
        }
        self.machines[machine].crash(power_cut);
    }

    /// Gives a replica an event, after whatever its vault has told meanwhile.
    pub fn handle(&mut self, machine: usize, event: Event) {
        self.follow_vault(machine);
        self.machines[machine].up_mut().replica.handle(event);
        self.act(machine);
        self.pump(machine);
    }

    /// Lets a replica catch up with its vault, and fills its lanes.
    pub fn pump(&mut self, machine: usize) {
        self.follow_vault(machine);
        let mut sent = true;
        while std::mem::take(&mut sent) {
            for at in 0..self.connections.len() {
                for side in 0..2 {
                    for lane in [Lane::Live, Lane::Compare, Lane::Bulk, Lane::Live] {
                        sent |= self.connections[at].ends[side].machine == machine
                            && self.send(at, side, lane);
                    }
                }
            }
        }
    }

    /// Takes one step, and says whether there was any to take.
    pub fn step(&mut self) -> bool {
        self.connections.retain(|it| it.ends.iter().any(|end| end.stage != Stage::Gone));
        let steps = self.steps();
        let Ok(&(step, _)) = steps.choose_weighted(&mut self.rng, |&(_, weight)| weight) else {
            return false;
        };
        match step {
            Step::Open(at, side) => self.open(at, side),
            Step::Deliver(at, side, lane) => self.deliver(at, side, lane),
            Step::Notice(at, side) => {
                let ends = &mut self.connections[at].ends;
                let was_open = std::mem::replace(&mut ends[side].stage, Stage::Gone) == Stage::Open;
                let (machine, other, node) =
                    (ends[side].machine, ends[1 - side].machine, ends[1 - side].node);
                if was_open {
                    self.log(format!("m{machine} notices that it has lost m{other}"));
                    self.handle(machine, Event::Disconnected(node));
                }
            }
            Step::Timer(machine) => {
                let timers = &mut self.machines[machine].up_mut().timers;
                let timer = timers.remove(self.rng.random_range(0..timers.len()));
                self.handle(machine, Event::Elapsed(timer));
            }
            Step::Flush(machine) => {
                self.log(format!("m{machine} flushes what it received"));
                self.machines[machine].up_mut().flush_due = false;
                self.machines[machine].flush();
                self.handle(machine, Event::Flushed(Ok(())));
            }
        }
        true
    }

    /// Steps until nothing is left to happen.
    pub fn calm(&mut self) {
        assert!((0..STEP_LIMIT).any(|_| !self.step()), "the machines never fall quiet");
    }

    fn steps(&self) -> Vec<(Step, u32)> {
        let mut steps = Vec::new();
        for (at, Connection { ends, broken }) in self.connections.iter().enumerate() {
            for (side, end) in ends.iter().enumerate() {
                match (end.stage, broken) {
                    (Stage::Opening, false) => steps.push((Step::Open(at, side), 20)),
                    (Stage::Opening | Stage::Open, true) => steps.push((Step::Notice(at, side), 2)),
                    _ => {}
                }
                for (lane, (messages, speed)) in Lane::ALL.into_iter().zip(&end.lanes) {
                    if !messages.is_empty() && ends[1 - side].stage == Stage::Open {
                        steps.push((Step::Deliver(at, side, lane), *speed));
                    }
                }
            }
        }
        for (machine, process) in self.machines.iter().map(|it| &it.process).enumerate() {
            let Some(process) = process else { continue };
            steps.extend((!process.timers.is_empty()).then_some((Step::Timer(machine), 3)));
            steps.extend(process.flush_due.then_some((Step::Flush(machine), process.disk_speed)));
        }
        steps
    }

    fn open(&mut self, at: usize, side: usize) {
        let ends = &self.connections[at].ends;
        let (machine, peer) = (ends[side].machine, ends[1 - side].node);
        self.end(machine, peer);
        self.connections[at].ends[side].stage = Stage::Open;
        self.handle(machine, Event::Connected(peer, SocketAddr::from((Ipv4Addr::LOCALHOST, 1))));
    }

    /// Ends a machine's open connection to a node, of which its replica needs no telling.
    fn end(&mut self, machine: usize, peer: Node) {
        for connection in &mut self.connections {
            for side in 0..2 {
                let (end, other) = (&connection.ends[side], &connection.ends[1 - side]);
                if (end.machine, other.node) == (machine, peer) && end.stage == Stage::Open {
                    connection.ends[side].stage = Stage::Gone;
                    connection.break_off(&mut self.rng);
                }
            }
        }
    }

    fn deliver(&mut self, at: usize, side: usize, lane: Lane) {
        let [from, to] = [side, 1 - side].map(|side| self.connections[at].ends[side].machine);
        let node = self.connections[at].ends[side].node;
        let message = self.connections[at].ends[side].lanes[lane as usize].0.pop_front().unwrap();
        self.log(format!("m{from} to m{to}: {}", describe(&message)));
        let ends_round = matches!(message, Message::Ranges(_));
        self.handle(to, Event::Received(node, message));
        if ends_round {
            self.check_shared(to);
        }
        if self.machines[from].process.is_some() {
            self.pump(from);
        }
    }

    fn send(&mut self, at: usize, side: usize, lane: Lane) -> bool {
        let Connection { ends, broken } = &self.connections[at];
        let (end, to) = (&ends[side], ends[1 - side].node);
        // A round may wait on one message, so its lane is never held back.
        let is_full = lane != Lane::Compare && end.lanes[lane as usize].0.len() >= ROOM;
        if end.stage != Stage::Open || is_full {
            return false;
        }
        let (machine, broken) = (end.machine, *broken);
        let message = self.machines[machine].up_mut().replica.next_message(to, lane);
        if let Some(message) = &message {
            self.check_message(at, side, message);
        }
        self.act(machine);
        match message {
            None => return false,
            Some(message @ Message::Narrow(_)) => self.narrow(at, side, message),
            Some(_) if broken => {}
            Some(message) => {
                self.connections[at].ends[side].lanes[lane as usize].0.push_back(message)
            }
        }
        true
    }

    /// How often a round is narrowed depends on ids, so that happens at once and draws no number.
    fn narrow(&mut self, at: usize, side: usize, message: Message) {
        let [ours, theirs] = [side, 1 - side].map(|side| &self.connections[at].ends[side]);
        let (from, to) = ((ours.machine, ours.node), (theirs.machine, theirs.node));
        if theirs.stage != Stage::Open {
            return;
        }
        let replica = &mut self.machines[to.0].up_mut().replica;
        replica.handle(Event::Received(from.1, message));
        let answer = replica.next_message(from.1, Lane::Compare).expect("an answer");
        self.machines[from.0].up_mut().replica.handle(Event::Received(to.1, answer));
    }

    fn follow_vault(&mut self, machine: usize) {
        let process = self.machines[machine].up_mut();
        while let Ok(change) = process.changes.try_recv() {
            process.replica.handle(Event::Changed(change));
        }
        self.act(machine);
    }

    fn act(&mut self, machine: usize) {
        while let Some(action) = self.machines[machine].up_mut().replica.next_action() {
            let process = self.machines[machine].up_mut();
            match action {
                Action::Close(node, Fault::Removed) => self.end(machine, node),
                Action::Close(_, fault) => panic!("m{machine} gave up on a peer: {fault:?}"),
                Action::Refused(_, error) => panic!("m{machine} refused an entry: {error}"),
                Action::Flush => process.flush_due = true,
                Action::Wait(timer) => process.timers.push(timer),
                Action::Synced { token, settled } => self.check_call(token, settled),
                Action::Presence(presence) => process.presence = presence,
                Action::Progress(progress) => process.receiving = progress.is_some(),
                Action::Address { .. } => {}
            }
        }
    }
}

impl Connection {
    fn break_off(&mut self, rng: &mut StdRng) {
        self.broken = true;
        for end in &mut self.ends {
            for (lane, (messages, _)) in Lane::ALL.into_iter().zip(&mut end.lanes) {
                // A round is narrowed out of turn, which needs both ends to have seen it all.
                let kept = if lane == Lane::Compare { 0 } else { rng.random_range(0..=ROOM) };
                messages.truncate(kept);
            }
        }
    }
}

/// A message without anything that sealing makes random.
fn describe(message: &Message) -> String {
    match message {
        Message::Compare(_) => "Compare".into(),
        Message::Narrow(_) => "Narrow".into(),
        Message::Ranges(_) => "Ranges".into(),
        Message::Object(_) => "Object".into(),
        Message::Entry(ticket, _) => format!("Entry {ticket}"),
        Message::Offers { offers, live, left } => {
            let tickets: Vec<_> = offers.iter().map(|(ticket, _)| ticket).collect();
            format!("Offers {tickets:?}, live {live}, {left} left")
        }
        Message::Want(wants) => {
            let wants: Vec<_> = wants.iter().map(|(ticket, it)| (ticket, it.len())).collect();
            format!("Want {wants:?}")
        }
        Message::Links { down, up } => format!("Links, {} down, {} up", down.len(), up.len()),
        Message::Presence(owner, news) => {
            format!("Presence {:?} {}", owner.machine, news.is_some())
        }
        other => format!("{other:?}"),
    }
}
