//! Terminals across machines. Another machine's are listed here under ids of this node's, and a view
//! of one lasts only while its machine allows it.

use std::collections::BTreeMap;
use std::sync::Arc;

use pan_model::api::{Event, Failure, Terminal};
use pan_supervise::Pty;
use pan_sync::Stream;
use pan_vault::MachineId;
use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};

use super::{Call, Control};
use crate::error::Result;
use crate::node::Node;
use crate::socket::{encode_input, read_input};
use crate::upkeep::Chore;

/// The bits of an id above these say whose terminal it is, and are zero for this machine's.
const OWN_BITS: u32 = 24;
/// Room for the largest paste, and for a redraw with its scrollback.
const MAX_FRAME: usize = 64 << 20;

#[derive(Default)]
pub struct Shared {
    /// Events are sent while it is held, so that the last list heard is the true one.
    lists: Mutex<Lists>,
    /// In the order in which they were first heard of.
    machines: Mutex<Vec<MachineId>>,
    /// Who views which terminal here. Dropping the sender ends the view.
    viewers: Mutex<Vec<(MachineId, u32, oneshot::Sender<()>)>>,
    /// The terminals here that another machine opened.
    openers: Mutex<BTreeMap<u32, MachineId>>,
}

#[derive(Default)]
struct Lists {
    own: Vec<Terminal>,
    borrowed: Vec<Terminal>,
}

impl Lists {
    fn all(&self) -> Vec<Terminal> {
        [&self.own[..], &self.borrowed].concat()
    }
}

impl Node {
    /// This machine's terminals, and then those of the machines that it controls.
    pub fn all_terminals(&self) -> Vec<Terminal> {
        self.remote.terminals.lists.lock().all()
    }

    /// Takes in the list of this machine's terminals.
    pub fn list_own_terminals(&self, own: Vec<Terminal>) {
        self.change_lists(|lists| lists.own = own);
        self.schedule(Chore::Tell);
    }

    /// Takes in what the other machines have told.
    pub fn list_borrowed_terminals<'a>(
        &self,
        told: impl Iterator<Item = (MachineId, &'a Control)>,
    ) {
        let borrowed =
            told.filter(|&(machine, _)| self.controls(machine)).flat_map(|(machine, it)| {
                it.terminals
                    .iter()
                    .map(move |terminal| self.borrow_terminal(machine, terminal.clone()))
            });
        let borrowed = borrowed.collect();
        self.change_lists(|lists| lists.borrowed = borrowed);
    }

    /// Adds a viewer to a terminal of any machine. Its output ends when the terminal or the connection does.
    pub fn view_terminal(self: Arc<Self>, id: u32) -> std::result::Result<pan_web::View, Failure> {
        let is_listed = self.all_terminals().iter().any(|terminal| terminal.id == id);
        let Some((machine, terminal)) = self.borrowed_terminal(id).filter(|_| is_listed) else {
            return Ok(self.terminal(id)?.view());
        };
        let ((input, mut inputs), (outputs, output)) = (mpsc::channel(1), mpsc::channel(1));
        tokio::spawn(async move {
            let stream = self.call(machine, &Call::View(terminal)).await;
            let Ok(Stream { mut outgoing, mut incoming }) = stream else { return };
            let send = async {
                while let Some(next) = inputs.recv().await {
                    // Once the terminal has ended, its last output is still to come.
                    outgoing.send(&encode_input(&next)).await;
                }
            };
            let receive = async {
                while let Some(bytes) = incoming.receive(MAX_FRAME).await
                    && outputs.send(bytes).await.is_ok()
                {}
            };
            tokio::select! {
                () = send => {}
                () = receive => {}
            }
        });
        Ok((input, output))
    }

    /// Ends the views that are no longer allowed, and the terminals of machines that no longer are.
    pub fn review_viewers(&self) {
        let Shared { viewers, openers, .. } = &self.remote.terminals;
        viewers.lock().retain(|(machine, terminal, end)| {
            !end.is_closed() && self.allows(*machine) && self.shared_terminal(*terminal).is_ok()
        });
        openers.lock().retain(|&terminal, &mut machine| match self.terminals.get(terminal) {
            Some(pty) if !self.allows(machine) => {
                self.runtime.spawn(async move { pty.close().await });
                false
            }
            open => open.is_some(),
        });
    }

    /// Carries a terminal here to another machine.
    pub(super) async fn lend_view(
        self: Arc<Self>,
        machine: MachineId,
        terminal: u32,
        Stream { mut outgoing, mut incoming }: Stream,
    ) -> Option<()> {
        let (end, ended) = oneshot::channel();
        let register = move || {
            self.remote.terminals.viewers.lock().push((machine, terminal, end));
            self.review_viewers();
            self.terminals.get(terminal)
        };
        let (input, mut output) = tokio::task::spawn_blocking(register).await.ok()??.view();
        let receive = async {
            while let Some(frame) = incoming.receive(MAX_FRAME).await {
                let mut rest = &frame[..];
                while let Ok(next) = read_input(&mut rest).await {
                    let _ = input.send(next).await;
                }
            }
        };
        let send = async {
            while let Some(bytes) = output.recv().await
                && outgoing.send(&bytes).await.is_some()
            {}
        };
        tokio::select! {
            biased;
            _ = ended => {}
            () = receive => {}
            () = send => {}
        }
        Some(())
    }

    pub(super) fn note_opener(&self, machine: MachineId, terminal: u32) {
        self.remote.terminals.openers.lock().insert(terminal, machine);
        // It may have been denied while the terminal was opening.
        self.review_viewers();
    }

    /// Those of this machine's terminals that others may know of.
    pub(super) fn shared_terminals(&self) -> Vec<Terminal> {
        let mut own = self.remote.terminals.lists.lock().own.clone();
        own.retain(|terminal| self.is_shared(terminal).unwrap_or(false));
        own
    }

    pub(super) fn shared_terminal(&self, id: u32) -> Result<Pty> {
        let pty = self.terminal(id)?;
        let is_shared = self.is_shared(&pty.describe())?;
        Ok(is_shared.then_some(pty).ok_or_else(|| self.stays_here("terminal"))?)
    }

    /// Another machine's terminal, under its id here.
    pub(super) fn borrow_terminal(&self, machine: MachineId, terminal: Terminal) -> Terminal {
        let mut machines = self.remote.terminals.machines.lock();
        if !machines.contains(&machine) {
            machines.push(machine);
        }
        let place = machines.iter().take_while(|&&known| known != machine).count() as u32;
        let id = ((place + 1) << OWN_BITS) | (terminal.id % (1 << OWN_BITS));
        Terminal { id, machine: Some(self.vault.roster().name(machine)), ..terminal }
    }

    /// The machine that has a terminal and its id there, unless that is this machine.
    pub(super) fn borrowed_terminal(&self, id: u32) -> Option<(MachineId, u32)> {
        let place = (id >> OWN_BITS).checked_sub(1)? as usize;
        Some((*self.remote.terminals.machines.lock().get(place)?, id % (1 << OWN_BITS)))
    }

    fn is_shared(&self, terminal: &Terminal) -> Result<bool> {
        let Some(id) = terminal.conversation else {
            return Ok(!self.keeps_folder(terminal.cwd.as_ref())?);
        };
        let row = self.index.read(|view| view.conversation(id))?;
        Ok(!row.map_or(Ok(true), |row| self.vault.is_withheld(row.scope))?)
    }

    fn change_lists(&self, change: impl FnOnce(&mut Lists)) {
        let mut lists = self.remote.terminals.lists.lock();
        let before = lists.all();
        change(&mut lists);
        let _ = self
            .announce(|| Ok(Some(lists.all()).filter(|all| *all != before).map(Event::Terminals)));
    }
}
