//! Keeping every member connected: a task for each, which dials with backoff while it is absent,
//! and looks for a direct way while it is connected by another.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use pan_vault::MachineId;
use quinn::Connection;
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use crate::shared::{Shared, Topic};
use crate::ways::Ways;
use crate::wire::Reason;
use crate::{State, handshake, transport, tunnel};

const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// Past this, a pause is at most a sixteenth of the absence, so a short outage ends promptly.
const SHORT_PAUSE: Duration = Duration::from_secs(2);
const LAST_PAUSE: Duration = Duration::from_secs(30);
/// A connection that ends sooner than this does not reset the backoff.
const STEADY: Duration = Duration::from_secs(5);
/// A machine that is back at a known address is dialling already, and is given this long to arrive.
const RETURNING: Duration = Duration::from_millis(500);
/// The steps of one command follow each other within this time, and wait for an absent member only once.
const JUST_NOW: Duration = Duration::from_millis(100);
/// The seconds before each try at a direct way. After the last, only news leads to more.
const DIRECT_TRIES: [u64; 3] = [0, 4, 30];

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

/// Notes where a machine has just been seen, and tries there at once unless it is connected directly.
pub fn hint(shared: &Shared, machine: MachineId, seen: impl IntoIterator<Item = SocketAddr>) {
    let seen = seen.into_iter().filter(|&address| !tunnel::is_made_up(address));
    seen.for_each(|address| shared.book.lock().hint(machine, address));
    if !shared.link(machine).is_some_and(|link| link.route.is_direct())
        && let Some(wake) = shared.diallers.lock().get(&machine)
    {
        wake.notify_one();
    }
}

/// Notes that a member reaches a machine, at `address` unless that is of no use from here.
pub fn hear_of(
    shared: &Arc<Shared>,
    machine: MachineId,
    by: MachineId,
    address: Option<SocketAddr>,
) {
    shared.relays.lock().note(machine, by);
    let places = shared.book.lock().places(machine, |_| false);
    if address.is_some_and(|address| places.contains(&address.to_string())) {
        let mesh = shared.clone();
        shared.spawn(async move {
            sleep(RETURNING).await;
            hint(&mesh, machine, []);
        });
    } else {
        hint(shared, machine, address);
    }
}

/// Dials a machine now unless it is connected, and waits at most `limit` for it to be.
pub async fn briefly(shared: &Arc<Shared>, machine: MachineId, limit: Duration) {
    let ways = Ways::all(shared, machine);
    if shared.link(machine).is_some() || ways.is_empty() {
        return;
    }
    if shared.given_up.lock().get(&machine).is_some_and(|at| at.elapsed() < JUST_NOW) {
        shared.given_up.lock().insert(machine, Instant::now());
        return;
    }
    // A login takes a few more round trips, and starts later.
    let limit = if ways.ssh.is_some() { limit * 3 } else { limit };
    let mesh = shared.clone();
    shared.spawn(async move { _ = once(&mesh, machine, ways).await });
    if timeout(limit, shared.until_linked(machine)).await.is_err() {
        shared.given_up.lock().insert(machine, Instant::now());
    }
}

/// Dials a machine and greets it, or gives a phrase for each way that failed.
pub async fn once(shared: &Arc<Shared>, machine: MachineId, ways: Ways) -> Result<(), Vec<String>> {
    let connection = ways.reach(shared).await?;
    if let Some(reason) = enter(shared, machine, &connection).await {
        shared.warn_of_refusal(machine, reason);
    }
    Ok(())
}

/// Greets a machine unless it has connected as well meanwhile, and returns its refusal.
pub async fn enter(
    shared: &Arc<Shared>,
    machine: MachineId,
    connection: &Connection,
) -> Option<Reason> {
    let is_tunnelled = tunnel::is_made_up(transport::remote(connection));
    if shared.link(machine).is_some_and(|link| link.route.is_direct() || is_tunnelled) {
        Reason::Duplicate.close(connection);
        return None;
    }
    let is_in_use = handshake::greet(shared, connection, machine).await;
    Reason::given(connection).filter(|_| !is_in_use)
}

async fn keep_connected(shared: Arc<Shared>, machine: MachineId, wake: Arc<Notify>) {
    let (mut pause, mut refused, mut lost) = (FIRST_PAUSE, false, Instant::now());
    let mut afresh = shared.afresh.subscribe();
    while shared.diallers.lock().get(&machine).is_some_and(|it| Arc::ptr_eq(it, &wake)) {
        if afresh.borrow_and_update().has_changed() {
            (pause, lost) = (FIRST_PAUSE, Instant::now());
        }
        if shared.state.borrow().online.contains_key(&machine) {
            let since = Instant::now();
            tokio::select! {
                () = shared.until_online(machine, false) => {}
                () = seek_direct_way(&shared, machine, &wake) => {}
            }
            refused = false;
            if since.elapsed() >= STEADY {
                (pause, lost) = (FIRST_PAUSE, Instant::now());
                shared.discovery.look_again();
                continue;
            }
        } else {
            let ways = Ways::due(&shared, machine);
            let moved = async {
                while !Ways::due(&shared, machine).improve_on(&ways) {
                    wake.notified().await;
                    pause = FIRST_PAUSE;
                }
            };
            let reached = tokio::select! {
                reached = ways.reach(&shared) => reached,
                () = moved => continue,
                _ = afresh.changed() => {
                    afresh.mark_changed();
                    continue;
                }
                () = shared.until_online(machine, true) => continue,
            };
            if let Ok(connection) = reached
                && let Some(reason) = enter(&shared, machine, &connection).await
                // News of an admission may be a moment behind the machine that was admitted.
                && (!matches!(reason, Reason::NotMember | Reason::Left) || std::mem::replace(&mut refused, true))
            {
                shared.warn_of_refusal(machine, reason);
            }
        }
        tokio::select! {
            () = sleep(pause) => {
                pause = (lost.elapsed() / 16).clamp(SHORT_PAUSE, LAST_PAUSE).min(pause * 2);
            }
            () = wake.notified() => {}
            _ = afresh.changed() => afresh.mark_changed(),
            () = shared.until_online(machine, true) => {}
        }
    }
}

/// Both ends try at about the same time, which also opens the way through many NATs.
async fn seek_direct_way(shared: &Arc<Shared>, machine: MachineId, wake: &Notify) {
    let is_indirect = |state: &State| state.online.get(&machine).is_some_and(|it| !it.is_direct());
    let (mut state, mut afresh) = (shared.state.subscribe(), shared.afresh.subscribe());
    loop {
        let tries = async {
            for seconds in DIRECT_TRIES {
                sleep(Duration::from_secs(seconds)).await;
                let _ = state.wait_for(is_indirect).await;
                if let Ok(connection) = Ways::direct(shared, machine).reach(shared).await {
                    // The machine seems offline for a moment as one connection replaces the other.
                    let mesh = shared.clone();
                    shared.spawn(async move { _ = enter(&mesh, machine, &connection).await });
                }
            }
            std::future::pending().await
        };
        tokio::select! {
            () = tries => {}
            () = wake.notified() => {}
            _ = afresh.changed() => {}
        }
    }
}
