//! Keeping every member connected: a task for each, which dials with backoff while it is absent.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use pan_vault::MachineId;
use quinn::Connection;
use tokio::sync::Notify;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use crate::shared::{Shared, Topic};
use crate::wire::Reason;
use crate::{addresses, handshake};

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LAST_PAUSE: Duration = Duration::from_secs(30);
/// A connection that ends sooner than this does not reset the backoff.
const STEADY: Duration = Duration::from_secs(5);

/// Starts dialling new members, and stops dialling those that are out.
pub fn follow_roster(shared: &Arc<Shared>) {
    let mut diallers = shared.diallers.lock();
    let roster = shared.vault.roster();
    for (machine, wake) in diallers.extract_if(.., |&machine, _| !roster.is_active(machine)) {
        wake.notify_one();
        for topic in [Topic::Connection, Topic::Entries, Topic::Clone] {
            shared.warn(topic(machine), None);
        }
    }
    for member in roster.peers() {
        diallers.entry(member.id).or_insert_with(|| {
            let wake = Arc::new(Notify::new());
            shared.spawn(keep_connected(shared.clone(), member.id, wake.clone()));
            wake
        });
    }
    shared.discovery.review();
}

/// Notes where a machine has just been seen, and tries there at once if it is absent.
pub fn hint(shared: &Shared, machine: MachineId, seen: impl IntoIterator<Item = SocketAddr>) {
    seen.into_iter().for_each(|address| shared.book.lock().hint(machine, address));
    if shared.link(machine).is_none()
        && let Some(wake) = shared.diallers.lock().get(&machine)
    {
        wake.notify_one();
    }
}

/// Dials a machine now unless it is connected, and waits at most `limit` for it to be.
pub async fn briefly(shared: &Arc<Shared>, machine: MachineId, limit: Duration) {
    let places = shared.book.lock().places(machine);
    if shared.link(machine).is_some() || places.is_empty() {
        return;
    }
    shared.spawn(once(shared.clone(), machine));
    let connected = async {
        let mut state = shared.state.subscribe();
        while shared.link(machine).is_none() && state.changed().await.is_ok() {}
    };
    let _ = timeout(limit, connected).await;
}

/// Dials a machine at every place that is known for it.
pub async fn once(shared: Arc<Shared>, machine: MachineId) {
    let places = shared.book.lock().places(machine);
    if let Some(connection) = reach(&shared, machine, places).await
        && let Some(reason) = enter(&shared, machine, &connection).await
    {
        shared.warn_of_refusal(machine, reason);
    }
}

async fn keep_connected(shared: Arc<Shared>, machine: MachineId, wake: Arc<Notify>) {
    let (mut pause, mut refused) = (FIRST_PAUSE, false);
    while shared.diallers.lock().get(&machine).is_some_and(|it| Arc::ptr_eq(it, &wake)) {
        if shared.state.borrow().online.contains_key(&machine) {
            let since = Instant::now();
            shared.until_online(machine, false).await;
            refused = false;
            if since.elapsed() >= STEADY {
                pause = FIRST_PAUSE;
                shared.discovery.look_again();
                continue;
            }
        } else {
            let places = shared.book.lock().places(machine);
            let moved = async {
                while shared.book.lock().places(machine) == places {
                    wake.notified().await;
                    pause = FIRST_PAUSE;
                }
            };
            let reached = tokio::select! {
                reached = reach(&shared, machine, places.clone()) => reached,
                () = moved => continue,
                () = shared.until_online(machine, true) => continue,
            };
            if let Some(connection) = reached
                && let Some(reason) = enter(&shared, machine, &connection).await
                // News of an admission may be a moment behind the machine that was admitted.
                && (reason != Reason::NotMember || std::mem::replace(&mut refused, true))
            {
                shared.warn_of_refusal(machine, reason);
            }
        }
        tokio::select! {
            () = sleep(pause) => pause = LAST_PAUSE.min(pause * 2),
            () = wake.notified() => {}
            () = shared.until_online(machine, true) => {}
        }
    }
}

/// Each place is looked up and tried on its own, so that a slow name holds up no address.
async fn reach(
    shared: &Arc<Shared>,
    machine: MachineId,
    places: Vec<String>,
) -> Option<Connection> {
    let mut attempts = JoinSet::new();
    for place in places {
        let shared = shared.clone();
        attempts.spawn(async move {
            let addresses = addresses::resolve(&place).await.ok()?;
            shared.transport.reach(addresses, |found| found == machine).await
        });
    }
    while let Some(attempt) = attempts.join_next().await {
        if let Ok(Some((connection, _))) = attempt {
            return Some(connection);
        }
    }
    None
}

/// Greets a machine unless it has connected meanwhile, and returns its refusal.
async fn enter(
    shared: &Arc<Shared>,
    machine: MachineId,
    connection: &Connection,
) -> Option<Reason> {
    if shared.link(machine).is_some() || handshake::greet(shared, connection, machine).await {
        return None;
    }
    Reason::given(connection)
}
