//! Two machines admitting each other on the strength of a short code.
//!
//! SPAKE2 gives each attempt one guess and leaves nothing to test offline. Both confirmations cover
//! the two keys and the TLS session, so a machine in the middle cannot pass them on.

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
use crate::{Error, addresses, dial, mdns, transport};

/// How long to listen for the inviter's announcement.
const SEARCH: Duration = Duration::from_secs(6);
const MAX_NAME: usize = 200;

#[derive(Serialize, Deserialize)]
struct Challenge {
    spake: ByteBuf,
    proof: ByteArray<32>,
    attempts_left: u8,
}

#[derive(Serialize, Deserialize)]
struct Response {
    proof: ByteArray<32>,
    name: String,
}

/// What each side must show. Comparing a [`blake3::Hash`] takes constant time.
struct Proofs {
    inviter: blake3::Hash,
    joiner: blake3::Hash,
}

/// The joiner's side. On success both machines have the other's admission on disk.
pub async fn join(
    shared: &Arc<Shared>,
    code: &str,
    peer: Option<&str>,
) -> Result<MachineId, Error> {
    let code = Code::parse(code).ok_or(Error::MalformedCode)?;
    if shared.invitations.lock().issued(code) {
        return Err(Error::JoiningSelf);
    }
    let peer = peer.map(str::trim);
    let (connection, inviter) = match peer {
        Some(peer) => call(shared, peer).await?,
        None => search(shared, code).await?,
    };
    if handshake::check(shared, inviter) == Err(Reason::Removed) {
        return Err(Error::Removed);
    }
    let proved = timeout(TIME_LIMIT, prove(shared, &connection, inviter, code)).await;
    let name = match proved.unwrap_or(Err(Error::Interrupted)) {
        Err(Error::Interrupted) => Err(refusal(&connection)),
        other => other,
    }?;
    shared.book.lock().remember(inviter, &transport::remote(&connection).to_string());
    if let Some(host) = peer.filter(|peer| addresses::literal(peer).is_none()) {
        shared.book.lock().remember(inviter, host);
    }
    admit(shared, inviter, name).await?;
    Reason::Done.close(&connection);
    Ok(inviter)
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
    let me = shared.vault.machine();
    let (code, attempts_left) = shared.invitations.lock().attempt(tag, SystemTime::now())?;
    let (spake, ours) =
        Spake2::start_b(&password(code), &Identity::new(&joiner.0), &Identity::new(&me.0));
    let proofs = Proofs::of(spake, theirs, connection)?;
    let proof = (*proofs.inviter.as_bytes()).into();
    talk.say(&Challenge { spake: ours.into(), proof, attempts_left }).await?;

    let Response { proof, name } = talk.hear().await?;
    if proofs.joiner != *proof {
        return Err(Reason::Malformed);
    }
    shared.invitations.lock().redeem(code)?;
    admit(shared, joiner, name).await.map_err(|_| Reason::Failed)?;
    talk.say(&own_name(shared)).await?;
    // The joiner closes once it has admitted this machine too.
    connection.closed().await;
    dial::hint(shared, joiner, [transport::remote(connection)]);
    Ok(())
}

async fn call(shared: &Shared, peer: &str) -> Result<(Connection, MachineId), Error> {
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

/// Returns the inviter's name once it has admitted this machine.
async fn prove(
    shared: &Shared,
    connection: &Connection,
    inviter: MachineId,
    code: Code,
) -> Result<String, Error> {
    let me = shared.vault.machine();
    let (spake, ours) =
        Spake2::start_a(&password(code), &Identity::new(&me.0), &Identity::new(&inviter.0));
    let greeting = Greeting::Pair { tag: code.tag(), spake: ours.into() };
    let mut talk = Talk::open(connection, &greeting).await?;
    let Challenge { spake: theirs, proof, attempts_left } = talk.hear().await?;
    let proofs = Proofs::of(spake, &theirs, connection)?;
    if proofs.inviter != *proof {
        return Err(Error::WrongCode { attempts_left });
    }
    let proof = (*proofs.joiner.as_bytes()).into();
    talk.say(&Response { proof, name: own_name(shared) }).await?;
    Ok(talk.hear().await?)
}

async fn admit(shared: &Shared, machine: MachineId, name: String) -> Result<(), Error> {
    let admit = move |vault: &Vault| {
        if !vault.roster().is_active(machine) {
            vault.admit(machine, &name, Role::Full)?;
        }
        vault.flush()
    };
    Ok(shared.with_vault(admit).await.ok_or(Error::Interrupted)??)
}

fn refusal(connection: &Connection) -> Error {
    match Reason::given(connection) {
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
fn own_name(shared: &Shared) -> String {
    shared.name(shared.vault.machine()).chars().take(MAX_NAME).collect()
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
