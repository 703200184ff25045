//! Requests between members, each on a stream of its own: the node's, and those for repair.

use std::sync::Arc;
use std::time::Duration;

use pan_vault::{Entry, EntryId, ObjectId, Role, Vault};
use quinn::{RecvStream, SendStream};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::MAX_REQUEST;
use crate::link::Link;
use crate::relay::{self, Streams};
use crate::shared::Shared;
use crate::stream::Stream;
use crate::wire::{self, Broken, MAX_FRAME};

#[derive(Serialize, Deserialize)]
enum Request {
    Ask(ByteBuf),
    /// The rest of the stream is the two nodes' own.
    Open,
    Entry(EntryId),
    /// An object, and an entry that needs it.
    Object(ObjectId, EntryId),
    Ping,
    /// Another running node has the receiver's key.
    Cloned,
    Tunnel(relay::Ask),
}

/// `None` is a refusal.
type Reply = Option<ByteBuf>;

/// Answers a peer's requests until the connection ends.
pub async fn serve(shared: Arc<Shared>, link: Link) -> Result<(), Broken> {
    loop {
        let streams = link.connection.accept_bi().await.map_err(|_| Broken)?;
        // Work that has begun is finished even if the connection ends.
        let answered = answer(shared.clone(), link.clone(), streams);
        shared.spawn(async { _ = answered.await });
    }
}

pub async fn ask(link: &Link, request: Vec<u8>) -> Option<Vec<u8>> {
    call(link, &Request::Ask(request.into())).await
}

/// A stream on which a tunnel has been asked for.
pub async fn for_tunnel(link: &Link, ask: relay::Ask) -> Result<Streams, Broken> {
    let (mut send, receive) = link.connection.open_bi().await.map_err(|_| Broken)?;
    wire::write(&mut send, &Request::Tunnel(ask)).await?;
    Ok((send, receive))
}

pub async fn open(link: &Link) -> Option<(Vec<u8>, Stream)> {
    let (mut send, receive) = link.connection.open_bi().await.ok()?;
    wire::write(&mut send, &Request::Open).await.ok()?;
    let mut stream = Stream::new((send, receive));
    Some((stream.incoming.receive(wire::MAX_GREETING).await?, stream))
}

pub async fn ping(link: &Link) -> Option<()> {
    call(link, &Request::Ping).await.map(drop)
}

pub async fn tell_of_clone(link: &Link) {
    call(link, &Request::Cloned).await;
}

/// Replaces what is damaged of an entry with a peer's copies; `None` if it has no good ones.
pub async fn repair(shared: &Shared, link: &Link, id: EntryId, patience: Duration) -> Option<()> {
    let fetch = async |request| link.while_alive(patience, call(link, &request)).await;
    let entry = Entry::verify(fetch(Request::Entry(id)).await?).ok().filter(|it| it.id == id)?;
    let mut whole = true;
    for &object in &entry.objects {
        if shared.with_vault(move |vault| vault.object(object).is_ok()).await? {
            continue;
        }
        // Another peer may have a good copy of just this one.
        let bytes = fetch(Request::Object(object, id)).await;
        match bytes.filter(|bytes| ObjectId::of(bytes) == object) {
            Some(bytes) => drop(shared.with_vault(move |it| it.put_object(&bytes)).await?.ok()?),
            None => whole = false,
        }
    }
    shared.with_vault(move |vault| vault.mend(&entry)).await?.ok()?;
    whole.then_some(())
}

async fn call(link: &Link, request: &Request) -> Option<Vec<u8>> {
    let (mut send, mut receive) = link.connection.open_bi().await.ok()?;
    wire::write(&mut send, request).await.ok()?;
    drop(send);
    wire::read::<Reply>(&mut receive, MAX_FRAME).await.ok()?.map(ByteBuf::into_vec)
}

async fn answer(
    shared: Arc<Shared>,
    link: Link,
    (mut send, mut receive): (SendStream, RecvStream),
) -> Result<(), Broken> {
    let request = wire::read(&mut receive, MAX_REQUEST + 64).await?;
    let (machine, roster) = (link.node.machine, shared.vault.roster());
    let is_full = roster.get(machine).is_some_and(|member| member.role == Role::Full);
    let reply = match request {
        Request::Open => {
            if let Some(accept) =
                shared.accept.get().filter(|_| is_full && roster.is_active(machine))
            {
                accept(machine, Stream::new((send, receive)));
            }
            return Ok(());
        }
        _ if !roster.is_active(machine) => None,
        Request::Ask(_) if !is_full => None,
        Request::Ask(request) => Some((shared.answer)(machine, request.into_vec()).await)
            .filter(|answer| answer.len() <= MAX_REQUEST),
        Request::Entry(id) => {
            let read = move |vault: &Vault| Some(offered(vault, id)?.bytes().to_vec());
            shared.with_vault(read).await.flatten()
        }
        Request::Object(object, id) => {
            let read = move |vault: &Vault| {
                offered(vault, id).filter(|entry| entry.objects.contains(&object))?;
                vault.object(object).ok()
            };
            shared.with_vault(read).await.flatten()
        }
        Request::Tunnel(ask) => return relay::answer(&shared, &link, ask, (send, receive)).await,
        Request::Ping => Some(Vec::new()),
        Request::Cloned => {
            shared.warn_of_clone(shared.vault.machine());
            Some(Vec::new())
        }
    };
    wire::write(&mut send, &reply.map(ByteBuf::from)).await
}

fn offered(vault: &Vault, id: EntryId) -> Option<Entry> {
    vault.entry(id).ok().filter(|_| vault.offers(id).unwrap_or(false))
}
