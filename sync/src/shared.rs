//! What the tasks of one mesh share, and how its state is published.

use std::collections::BTreeMap;
use std::sync::Arc;

use pan_vault::{MachineId, Role, Vault};
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::{Notify, Semaphore, watch};

use crate::addresses::AddressBook;
use crate::invitation::Invitations;
use crate::link::Link;
use crate::mdns::Discovery;
use crate::pump::Queue;
use crate::relay::Relays;
use crate::replica::Node;
use crate::ssh::Ssh;
use crate::transport::Transport;
use crate::wire::Reason;
use crate::{Answer, State};

pub struct Shared {
    pub vault: Arc<Vault>,
    pub answer: Answer,
    pub accept: std::sync::OnceLock<crate::Accept>,
    pub transport: Transport,
    pub runtime: Handle,
    pub queue: Arc<Queue>,
    pub discovery: Discovery,
    pub book: Mutex<AddressBook>,
    pub invitations: Mutex<Invitations>,
    pub links: Mutex<BTreeMap<Node, Link>>,
    /// Wakes the task that keeps a member connected.
    pub diallers: Mutex<BTreeMap<MachineId, Arc<Notify>>>,
    /// When a caller last gave up waiting for each member.
    pub given_up: Mutex<BTreeMap<MachineId, std::time::Instant>>,
    /// Has every dialler start again, with no backoff.
    pub afresh: watch::Sender<()>,
    pub relays: Mutex<Relays>,
    /// A permit for each stranger that may be relayed.
    pub strangers: Semaphore,
    pub ssh: Ssh,
    pub warnings: Mutex<BTreeMap<Topic, String>>,
    pub state: watch::Sender<State>,
    pub closed: watch::Sender<bool>,
}

/// What a warning is about. There is at most one for each.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    Vault,
    Discovery,
    /// Why there is no connection to a machine.
    Connection(MachineId),
    Entries(MachineId),
    Clone(MachineId),
}

impl Shared {
    /// Runs a task until it ends or the mesh closes.
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        let mut closed = self.closed.subscribe();
        self.runtime.spawn(async move {
            tokio::select! {
                () = task => {}
                _ = closed.wait_for(|&closed| closed) => {}
            }
        });
    }

    /// Runs vault work that may wait for the disk. `None` means that the runtime is stopping.
    pub async fn with_vault<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Vault) -> T + Send + 'static,
    ) -> Option<T> {
        let vault = self.vault.clone();
        self.runtime.spawn_blocking(move || work(&vault)).await.ok()
    }

    /// Changes the state, and wakes its watchers only if that made a difference.
    pub fn publish<T: PartialEq>(&self, field: impl FnOnce(&mut State) -> &mut T, value: T) {
        self.state.send_if_modified(|state| {
            let field = field(state);
            std::mem::replace(field, value) != *field
        });
    }

    /// Sets or clears a warning.
    pub fn warn(&self, topic: Topic, warning: Option<String>) {
        let mut warnings = self.warnings.lock();
        match warning {
            Some(warning) => warnings.insert(topic, warning),
            None => warnings.remove(&topic),
        };
        self.publish(|state| &mut state.warnings, warnings.values().cloned().collect());
    }

    /// Warns that two running nodes have one machine's key.
    pub fn warn_of_clone(&self, machine: MachineId) {
        let who = match machine == self.vault.machine() {
            true => "This machine".into(),
            false => format!("Machine {:?}", self.name(machine)),
        };
        let warning = format!(
            "{who} has a clone: two nodes run with copies of its key. The work of both is kept, \
             but they count as one machine until `pan vault new-identity NAME` is run on one."
        );
        self.warn(Topic::Clone(machine), Some(warning));
    }

    /// Warns of the reason for which a member closed a connection, if the user can act on it.
    pub fn warn_of_refusal(&self, machine: MachineId, reason: Reason) {
        let what = match reason {
            Reason::NotMember => "refuses this machine: it is not a member there. Pair them again",
            Reason::Left => {
                "has left the vault. Pair it again, or take it off the list with `pan vault remove`"
            }
            Reason::Removed => "says that this machine was removed from the vault",
            Reason::Newer => "runs a newer pan. Update pan here to sync with it",
            Reason::Older => "needs a newer pan to sync with this machine",
            Reason::Failed => "cannot use its vault. Check its disk",
            Reason::SameMachine => return self.warn_of_clone(machine),
            _ => return,
        };
        let warning = format!("Machine {:?} {what}.", self.name(machine));
        self.warn(Topic::Connection(machine), Some(warning));
    }

    pub fn name(&self, machine: MachineId) -> String {
        self.vault.roster().name(machine)
    }

    pub fn role(&self, machine: MachineId) -> Option<Role> {
        self.vault.roster().get(machine).map(|member| member.role)
    }

    /// Returns once there is an open connection to a machine.
    pub async fn until_linked(&self, machine: MachineId) {
        let mut state = self.state.subscribe();
        while self.link(machine).is_none() && state.changed().await.is_ok() {}
    }

    /// The newest connection to a machine.
    pub fn link(&self, machine: MachineId) -> Option<Link> {
        let links = self.links.lock();
        let open = links.values().filter(|link| link.node.machine == machine && link.is_open());
        open.max_by_key(|link| link.id).cloned()
    }

    /// Returns once a machine is, or is not, connected.
    pub async fn until_online(&self, machine: MachineId, online: bool) {
        let is_so = |state: &State| state.online.contains_key(&machine) == online;
        let _ = self.state.subscribe().wait_for(is_so).await;
    }

    /// Ends every task and connection.
    pub fn shut(&self) {
        self.closed.send_replace(true);
        self.queue.stop();
        for endpoint in [&self.transport.endpoint, &self.transport.tunnels.endpoint] {
            endpoint.close((Reason::Done as u32).into(), b"");
        }
        self.links.lock().clear();
        self.state.send_if_modified(|state| std::mem::take(state) != *state);
    }
}
