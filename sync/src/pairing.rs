//! Two machines admitting each other on the strength of a short code.
//!
//! SPAKE2 gives each attempt one guess and leaves nothing to test offline. Both confirmations cover
//! the two keys and the TLS session, so a machine in the middle cannot pass them on. A code is for
//! a keeper or for an ordinary machine, and admits no other kind.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use pan_vault::{MachineId, Role, Vault};
use quinn::Connection;
use serde::{Deserialize, Serialize};
use serde_bytes::{ByteArray, ByteBuf};
use spake2::{Ed25519Group, Identity, Password, Spake2};
use tokio::time::timeout;

use crate::handshake::{self, Greeting, TIME_LIMIT, Talk};
use crate::invitation::Code;
use crate::shared::Shared;
use crate::wire::{Broken, Reason};
use crate::{Error, Route, addresses, dial, mdns, relay, transport};

/// How long to listen for the inviter's announcement.
const SEARCH: Duration = Duration::from_secs(6);
const MAX_NAME: usize = 200;

/// Where a joiner calls.
#[derive(Clone, Copy)]
pub enum Door<'a> {
    /// Wherever mDNS says.
    Search,
    Peer(&'a str),
    /// At the far end of the tunnel with this id.
    Ssh(u32),
}

/// The machines that a joiner has admitted.
pub struct Paired {
    pub inviter: MachineId,
    /// The member that was called, if it passed the call on.
    pub relay: Option<MachineId>,
}

/// The answer to a joiner's greeting.
#[derive(Serialize, Deserialize)]
enum Opening {
    Challenge(Challenge),
    /// The stream is now a tunnel to the inviter.
    Onward,
}

#[derive(Serialize, Deserialize)]
struct Challenge {
    spake: ByteBuf,
    proof: ByteArray<32>,
    attempts_left: u8,
    inviter: Role,
    joiner: Role,
}

#[derive(Serialize, Deserialize)]
struct Response {
    proof: ByteArray<32>,
    name: String,
    role: Role,
}

#[derive(Serialize, Deserialize)]
struct Welcome {
    name: String,
    /// The member that relayed the pairing, which the joiner needs before it has the member list.
    relay: Option<(MachineId, String, Role)>,
}

enum Outcome {
    Admitted(Role, Welcome),
    Onward(Talk),
}

/// What each side must show. Comparing a [`blake3::Hash`] takes constant time.
struct Proofs {
    inviter: blake3::Hash,
    joiner: blake3::Hash,
}

/// The joiner's side, which with `keeper` goes on only if one of the two is a keeper. On success
/// both machines have the other's admission on disk.
pub async fn join(
    shared: &Arc<Shared>,
    code: &str,
    door: Door<'_>,
    keeper: bool,
) -> Result<Paired, Error> {
    let code = Code::parse(code).ok_or(Error::MalformedCode)?;
    if shared.invitations.lock().issued(code) {
        return Err(Error::JoiningSelf);
    }
    let tunnels = &shared.transport.tunnels;
    let (first, called) = match door {
        Door::Search => search(shared, code).await?,
        Door::Peer(peer) => call(shared, peer).await?,
        Door::Ssh(id) => tunnels.connect(id, Route::Ssh).await.ok_or(Error::Interrupted)?,
    };
    let (mut connection, mut inviter) = (first.clone(), called);
    let mut outcome = attempt(shared, &connection, inviter, code, keeper).await?;
    if let Outcome::Onward(talk) = outcome {
        let ((send, receive), route) = (talk.into_streams(), Route::Relay(called));
        let tunnel = tunnels.open(route, receive, send);
        (connection, inviter) = tunnel.connect(shared, route).await.ok_or(Error::Interrupted)?;
        outcome = attempt(shared, &connection, inviter, code, keeper).await?;
    }
    let Outcome::Admitted(role, Welcome { name, relay }) = outcome else {
        return Err(Error::Interrupted);
    };
    if let Some(Route::Direct(address)) = tunnels.route(&first) {
        shared.book.lock().remember(called, &address.to_string());
    }
    if let Door::Peer(host) = door
        && addresses::literal(host).is_none()
    {
        shared.book.lock().remember(called, host);
    }
    admit(shared, inviter, name, role).await?;
    let relay = relay.filter(|&(id, ..)| id == called && id != inviter && role == Role::Full);
    if let Some((id, name, role)) = relay.clone() {
        admit(shared, id, name, role).await?;
    }
    Reason::Done.close(&connection);
    Ok(Paired { inviter, relay: relay.map(|(id, ..)| id) })
}

/// The inviter's side, from the joiner's greeting on.
pub async fn invite(
    shared: &Arc<Shared>,
    connection: &Connection,
    joiner: MachineId,
    mut talk: Talk,
    tag: &str,
    theirs: &[u8],
) -> Result<(), Reason> {
    let (me, now) = (shared.vault.machine(), SystemTime::now());
    let route = shared.transport.tunnels.route(connection).ok_or(Reason::Silent)?;
    if !shared.invitations.lock().tags(now).iter().any(|own| own == tag)
        && let Ok(_place) = shared.strangers.try_acquire()
        && let Some(inviter) = relay::to_inviter(shared, tag).await
    {
        talk.say(&Opening::Onward).await?;
        relay::introduce(talk.into_streams(), inviter).await;
        // The inviter's last words may still be on their way.
        connection.closed().await;
        return Ok(());
    }
    let (code, invited, attempts_left) = shared.invitations.lock().attempt(tag, now)?;
    let (spake, ours) =
        Spake2::start_b(&password(code), &Identity::new(&joiner.0), &Identity::new(&me.0));
    let proofs = Proofs::of(spake, theirs, connection)?;
    let proof = (*proofs.inviter.as_bytes()).into();
    let inviter = shared.vault.role();
    let challenge =
        Challenge { spake: ours.into(), proof, attempts_left, inviter, joiner: invited };
    talk.say(&Opening::Challenge(challenge)).await?;

    let Response { proof, name, role } = talk.hear().await?;
    if proofs.joiner != *proof || role != invited {
        return Err(Reason::Malformed);
    }
    may_admit(shared, joiner, role)?;
    shared.invitations.lock().redeem(code)?;
    admit(shared, joiner, name, role).await.map_err(|_| Reason::Failed)?;
    let relay = match route {
        Route::Relay(id) => shared.role(id).map(|role| (id, short_name(shared, id), role)),
        _ => None,
    };
    talk.say(&Welcome { name: short_name(shared, me), relay }).await?;
    // The joiner closes once it has admitted this machine too.
    connection.closed().await;
    dial::hint(shared, joiner, [transport::remote(connection)]);
    Ok(())
}

pub async fn call(shared: &Shared, peer: &str) -> Result<(Connection, MachineId), Error> {
    let addresses = addresses::resolve(peer)
        .await
        .map_err(|source| Error::UnknownHost { peer: peer.into(), source })?;
    match shared.transport.reach(addresses, |_| true).await {
        Some((_, machine)) if machine == shared.vault.machine() => Err(Error::JoiningSelf),
        reached => reached.ok_or_else(|| Error::Unreachable { peer: peer.into() }),
    }
}

/// Calls only a machine that announces the code's tag, so no other inviter loses an attempt.
async fn search(shared: &Shared, code: Code) -> Result<(Connection, MachineId), Error> {
    let mut sightings = shared.discovery.search().ok_or(Error::NobodyFound)?;
    let tag = Some(code.tag());
    let mut seen: Option<mdns::Sighting> = None;
    let found = async {
        loop {
            seen = sightings.borrow_and_update().values().find(|it| it.tag == tag).cloned();
            let reached = async {
                let inviter = seen.as_ref()?;
                shared.transport.reach(inviter.addresses.clone(), |it| inviter.is(it)).await
            };
            tokio::select! {
                Some(reached) = reached => return Some(reached),
                changed = sightings.changed() => changed.ok()?,
            }
        }
    };
    let found = timeout(SEARCH, found).await.ok().flatten();
    shared.discovery.end_search(sightings);
    match (found, seen.as_ref().and_then(|seen| seen.addresses.first())) {
        (Some((_, machine)), _) if machine == shared.vault.machine() => Err(Error::JoiningSelf),
        (Some(found), _) => Ok(found),
        (None, Some(address)) => Err(Error::Unreachable { peer: address.to_string() }),
        (None, None) => Err(Error::NobodyFound),
    }
}

async fn attempt(
    shared: &Shared,
    connection: &Connection,
    machine: MachineId,
    code: Code,
    keeper: bool,
) -> Result<Outcome, Error> {
    if let Err(reason @ (Reason::Removed | Reason::SameMachine)) = handshake::check(shared, machine)
    {
        return Err(refusal(Some(reason)));
    }
    let proved = timeout(TIME_LIMIT, prove(shared, connection, machine, code, keeper)).await;
    match proved.unwrap_or(Err(Error::Interrupted)) {
        Err(Error::Interrupted) => Err(refusal(Reason::given(connection))),
        other => other,
    }
}

async fn prove(
    shared: &Shared,
    connection: &Connection,
    inviter: MachineId,
    code: Code,
    keeper: bool,
) -> Result<Outcome, Error> {
    let me = shared.vault.machine();
    let (spake, ours) =
        Spake2::start_a(&password(code), &Identity::new(&me.0), &Identity::new(&inviter.0));
    let greeting = Greeting::Pair { tag: code.tag(), spake: ours.into() };
    let mut talk = Talk::open(connection, &greeting).await?;
    let Opening::Challenge(challenge) = talk.hear().await? else {
        return Ok(Outcome::Onward(talk));
    };
    let proofs = Proofs::of(spake, &challenge.spake, connection)?;
    if proofs.inviter != *challenge.proof {
        return Err(Error::WrongCode { attempts_left: challenge.attempts_left });
    }
    let role = shared.vault.role();
    match (role, challenge.joiner, challenge.inviter) {
        (Role::Keeper, Role::Keeper, Role::Full) | (Role::Full, Role::Full, Role::Keeper) => {}
        (Role::Full, Role::Full, Role::Full) if !keeper => {}
        (Role::Full, Role::Full, _) => return Err(Error::NotKeeper),
        (Role::Full, ..) => return Err(Error::CodeIsForKeeper),
        _ => return Err(Error::CodeIsNotForKeeper),
    }
    may_admit(shared, inviter, challenge.inviter).map_err(|reason| refusal(Some(reason)))?;
    let proof = (*proofs.joiner.as_bytes()).into();
    talk.say(&Response { proof, name: short_name(shared, me), role }).await?;
    Ok(Outcome::Admitted(challenge.inviter, talk.hear().await?))
}

/// Pairing changes no member's role, and a keeper takes its word from one vault.
fn may_admit(shared: &Shared, machine: MachineId, role: Role) -> Result<(), Reason> {
    let is_taken =
        shared.vault.role() == Role::Keeper && shared.vault.roster().peers().next().is_some();
    match shared.role(machine) {
        Some(known) if known != role => Err(Reason::OtherRole),
        None if is_taken => Err(Reason::KeeperIsTaken),
        _ => Ok(()),
    }
}

async fn admit(shared: &Shared, machine: MachineId, name: String, role: Role) -> Result<(), Error> {
    let admit = move |vault: &Vault| {
        if !vault.roster().is_active(machine) {
            vault.admit(machine, &name, role)?;
        }
        vault.flush()
    };
    Ok(shared.with_vault(admit).await.ok_or(Error::Interrupted)??)
}

pub fn refusal(reason: Option<Reason>) -> Error {
    match reason {
        Some(Reason::KeeperIsTaken) => Error::KeeperIsTaken,
        Some(Reason::OtherRole) => Error::OtherRole,
        Some(Reason::NoInvitation) => Error::NoInvitation,
        Some(Reason::UsedCode) => Error::UsedCode,
        Some(Reason::ExpiredCode) => Error::ExpiredCode,
        Some(Reason::CancelledCode) => Error::CancelledCode,
        Some(Reason::Removed) => Error::Removed,
        Some(Reason::SameMachine) => Error::JoiningSelf,
        Some(Reason::Newer | Reason::Older) => Error::Incompatible,
        _ => Error::Interrupted,
    }
}

fn password(code: Code) -> Password {
    Password::new(code.to_string())
}

/// Cut to fit a frame; the machine's profile follows with the whole of it.
fn short_name(shared: &Shared, machine: MachineId) -> String {
    shared.name(machine).chars().take(MAX_NAME).collect()
}

impl Proofs {
    fn of(
        spake: Spake2<Ed25519Group>,
        theirs: &[u8],
        session: &Connection,
    ) -> Result<Self, Broken> {
        let key = spake.finish(theirs).map_err(|_| Broken)?;
        let mut binding = [0; 32];
        session
            .export_keying_material(&mut binding, b"EXPORTER-pan-pairing", b"")
            .or(Err(Broken))?;
        let proof = |context| blake3::keyed_hash(&blake3::derive_key(context, &key), &binding);
        Ok(Self { inviter: proof("pan pairing inviter"), joiner: proof("pan pairing joiner") })
    }
}

impl From<Broken> for Error {
    fn from(Broken: Broken) -> Self {
        Self::Interrupted
    }
}
