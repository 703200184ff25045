//! Joining two machines that cannot reach each other, by copying a tunnel between their streams.
//!
//! Members may relay freely. A stranger gets through only to the member whose invitation it names,
//! for as long and as much as a pairing takes.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use pan_vault::{MachineId, Role};
use quinn::{Connection, RecvStream, SendStream};
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncReadExt, copy};
use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::link::Link;
use crate::shared::Shared;
use crate::wire::{self, Broken, MAX_GREETING};
use crate::{Route, request};

/// How many strangers are relayed at once.
pub const STRANGERS: usize = 8;
/// How many bytes a stranger may send, and receive.
const ALLOWANCE: u64 = 64 << 10;
/// How long members have to say that an invitation is theirs.
const ASKING: Duration = Duration::from_secs(3);
const MAX_KNOWN: usize = 4096;

pub type Streams = (SendStream, RecvStream);

/// What a stream is for. After the answer `true` it is a tunnel.
#[derive(Serialize, Deserialize)]
pub enum Ask {
    /// Pass it on to this member.
    To(MachineId),
    /// It comes from another member.
    From,
    /// It comes from a stranger, if an invitation here has this tag.
    Joiner(String),
}

/// When each member last said that it reaches another, by the latter and then the former.
#[derive(Default)]
pub struct Relays(BTreeMap<(MachineId, MachineId), Instant>);

impl Relays {
    pub fn note(&mut self, machine: MachineId, relay: MachineId) {
        if self.0.len() >= MAX_KNOWN {
            self.0.pop_first();
        }
        self.0.insert((machine, relay), Instant::now());
    }
}

/// The connections to members that may reach a machine: the direct first, and of those the keepers.
pub fn towards(shared: &Shared, machine: MachineId) -> Vec<Link> {
    let all = (machine, MachineId([0; 32]))..=(machine, MachineId([u8::MAX; 32]));
    let relays: Vec<_> = shared.relays.lock().0.range(all).map(|(&(_, relay), _)| relay).collect();
    let mut links: Vec<_> = relays.into_iter().filter_map(|relay| shared.link(relay)).collect();
    links.retain(|link| link.node.machine != machine);
    links.sort_by_key(|link| (!link.route.is_direct(), shared.role(link.node.machine)));
    links
}

/// Connects to a machine through the member at the other end of `link`.
pub async fn connect(shared: &Shared, link: &Link, machine: MachineId) -> Option<Connection> {
    let (asked, relay) = (Instant::now(), link.node.machine);
    let Some((send, receive)) = open(link, Ask::To(machine)).await.ok()? else {
        let known = &mut shared.relays.lock().0;
        // News that it reaches the machine after all may have overtaken its refusal.
        if known.get(&(machine, relay)).is_some_and(|&said| said < asked) {
            known.remove(&(machine, relay));
        }
        return None;
    };
    let route = Route::Relay(relay);
    let tunnel = shared.transport.tunnels.open(route, receive, send);
    let (connection, found) = tunnel.connect(shared, route).await?;
    (found == machine).then_some(connection)
}

/// Answers a member, and returns when the tunnel has ended.
pub async fn answer(
    shared: &Shared,
    link: &Link,
    ask: Ask,
    (mut send, receive): Streams,
) -> Result<(), Broken> {
    match ask {
        Ask::To(machine) => {
            // Only the asker builds on relayed connections, so a stream cannot go round in a circle.
            let onward = shared.link(machine).filter(|it| !matches!(it.route, Route::Relay(_)));
            let far = match onward {
                Some(onward) => open(&onward, Ask::From).await.unwrap_or(None),
                None => None,
            };
            wire::write(&mut send, &far.is_some()).await?;
            splice((send, receive), far.ok_or(Broken)?, u64::MAX).await;
        }
        Ask::Joiner(tag) if !shared.invitations.lock().tags(SystemTime::now()).contains(&tag) => {
            wire::write(&mut send, &false).await?;
        }
        Ask::From | Ask::Joiner(_) => {
            wire::write(&mut send, &true).await?;
            let route = Route::Relay(link.node.machine);
            shared.transport.tunnels.open(route, receive, send).ended().await;
        }
    }
    Ok(())
}

/// A stream to the full member whose invitation has this tag.
pub async fn to_inviter(shared: &Arc<Shared>, tag: &str) -> Option<Streams> {
    let links: Vec<_> = shared.links.lock().values().cloned().collect();
    let mut asked = JoinSet::new();
    for link in links.into_iter().filter(|it| shared.role(it.node.machine) == Some(Role::Full)) {
        let ask = Ask::Joiner(tag.into());
        asked.spawn(async move { timeout(ASKING, open(&link, ask)).await.ok()?.ok()? });
    }
    while let Some(answer) = asked.join_next().await {
        if let Ok(Some(streams)) = answer {
            return Some(streams);
        }
    }
    None
}

/// Copies between a stranger and an inviter, until either stops or has sent its allowance.
pub async fn introduce(stranger: Streams, inviter: Streams) {
    splice(stranger, inviter, ALLOWANCE).await;
}

/// `None` is a refusal.
async fn open(link: &Link, ask: Ask) -> Result<Option<Streams>, Broken> {
    let (send, mut receive) = request::for_tunnel(link, ask).await?;
    let is_open: bool = wire::read(&mut receive, MAX_GREETING).await?;
    Ok(is_open.then_some((send, receive)))
}

async fn splice(mut near: Streams, mut far: Streams, limit: u64) {
    let (mut from_near, mut from_far) = (near.1.take(limit), far.1.take(limit));
    tokio::select! {
        _ = copy(&mut from_near, &mut far.0) => {}
        _ = copy(&mut from_far, &mut near.0) => {}
    }
}
