//! The ways to a member, and trying them: its addresses, then relays, then `ssh`.
//!
//! Each gets a head start on the next, unless it fails sooner, and the first to connect is used.

use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use pan_vault::MachineId;
use quinn::Connection;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use crate::link::Link;
use crate::shared::Shared;
use crate::{addresses, handshake, relay, ssh};

const BEFORE_RELAY: Duration = Duration::from_millis(400);
const BEFORE_SSH: Duration = Duration::from_millis(700);

/// How a member is connected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    Direct(SocketAddr),
    /// Through this other member.
    Relay(MachineId),
    Ssh,
}

/// What is known of how to reach one machine.
pub struct Ways {
    machine: MachineId,
    /// Addresses and host names.
    places: Vec<String>,
    relays: Vec<Link>,
    pub ssh: Option<String>,
}

/// It fails with a phrase that says why.
type Attempt = Pin<Box<dyn Future<Output = Result<Connection, String>> + Send>>;

impl Route {
    /// Whether packets go straight to the member.
    pub fn is_direct(self) -> bool {
        matches!(self, Self::Direct(_))
    }
}

impl Ways {
    pub fn all(shared: &Shared, machine: MachineId) -> Self {
        let ssh = shared.book.lock().ssh_host(machine);
        Self { relays: relay::towards(shared, machine), ssh, ..Self::direct(shared, machine) }
    }

    pub fn direct(shared: &Shared, machine: MachineId) -> Self {
        let online = shared.state.borrow().online.clone();
        let places = shared.book.lock().places(machine, |other| online.contains_key(&other));
        Self { machine, places, relays: Vec::new(), ssh: None }
    }

    /// All but an `ssh` that has failed too recently.
    pub fn due(shared: &Shared, machine: MachineId) -> Self {
        let mut ways = Self::all(shared, machine);
        ways.ssh.take_if(|_| !shared.ssh.is_due(machine));
        ways
    }

    pub fn is_empty(&self) -> bool {
        self.places.is_empty() && self.relays.is_empty() && self.ssh.is_none()
    }

    /// Whether these hold something new, for which it is worth giving up an attempt at `tried`.
    pub fn improve_on(&self, tried: &Self) -> bool {
        self.places.iter().any(|place| !tried.places.contains(place))
            || !self.relays.is_empty() && !tried.relays.iter().any(Link::is_open)
    }

    /// A connection to the machine, or a phrase for each way that failed.
    pub async fn reach(&self, shared: &Arc<Shared>) -> Result<Connection, Vec<String>> {
        let mut waiting = self.attempts(shared).into_iter().peekable();
        let (mut running, mut failures) = (JoinSet::new(), Vec::new());
        loop {
            let head_start = waiting.peek().map(|&(head_start, _)| head_start);
            let pause = head_start.filter(|it| !it.is_zero() && !running.is_empty());
            let paused = async {
                if let Some(pause) = pause {
                    sleep(pause).await;
                }
            };
            let is_next = tokio::select! {
                Some(done) = running.join_next() => match done {
                    Ok(Ok(connection)) => return Ok(connection),
                    failed => {
                        failures.extend(failed.ok().and_then(Result::err));
                        false
                    }
                },
                () = paused, if head_start.is_some() => true,
                else => break,
            };
            if let Some((_, attempt)) = waiting.next_if(|_| is_next) {
                running.spawn(attempt);
            }
        }
        if failures.is_empty() {
            failures.push("no address is known for it, and no connected member reaches it".into());
        }
        failures.sort();
        Err(failures)
    }

    /// Each place is looked up and tried on its own, so that a slow name holds up no address.
    fn attempts(&self, shared: &Arc<Shared>) -> Vec<(Duration, Attempt)> {
        let machine = self.machine;
        let mut attempts: Vec<(_, Attempt)> = Vec::new();
        for place in self.places.clone() {
            attempts.push((Duration::ZERO, Box::pin(at_place(shared.clone(), place, machine))));
        }
        for link in self.relays.clone() {
            let shared = shared.clone();
            let relayed = async move {
                let connecting = relay::connect(&shared, &link, machine);
                let connected = timeout(handshake::TIME_LIMIT, connecting).await.ok().flatten();
                connected.ok_or_else(|| {
                    format!("{:?} cannot relay to it", shared.name(link.node.machine))
                })
            };
            attempts.push((BEFORE_RELAY, Box::pin(relayed)));
        }
        if let Some(host) = self.ssh.clone() {
            let shared = shared.clone();
            let connecting = async move { ssh::connect(&shared, &host, machine).await };
            attempts.push((BEFORE_SSH, Box::pin(connecting)));
        }
        attempts
    }
}

async fn at_place(
    shared: Arc<Shared>,
    place: String,
    machine: MachineId,
) -> Result<Connection, String> {
    let found = addresses::resolve(&place).await;
    let found = found.map_err(|error| format!("the address of {place} is not found: {error}"))?;
    let mut answered = None;
    let reached = shared.transport.reach(found, |it| *answered.insert(it) == machine).await;
    if let Some(answered) = answered {
        shared.book.lock().answered(&place, answered);
    }
    match (reached, answered) {
        (Some((connection, _)), _) => Ok(connection),
        (None, Some(_)) => Err(format!("another machine answers at {place}")),
        (None, None) => Err(format!("no pan answers at {place} over UDP")),
    }
}
