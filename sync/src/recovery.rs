//! A new machine coming in through any member, on the word of the recovery phrase.
//!
//! The phrase never travels: it signs an admission, which is of use only to the key that it names.
//! The member needs no key and is not believed, since trust starts at the phrase.

use std::sync::Arc;

use pan_vault::{Entry, MachineId, Phrase};
use quinn::Connection;
use serde_bytes::ByteBuf;
use tokio::time::timeout;

use crate::handshake::{Greeting, TIME_LIMIT, Talk};
use crate::shared::Shared;
use crate::wire::{self, Broken, MAX_FRAME, Reason};
use crate::{Error, pairing};

/// The new machine's side. It gives the member that answered at `peer`.
pub async fn recover(shared: &Arc<Shared>, phrase: Phrase, peer: &str) -> Result<MachineId, Error> {
    let admission = ByteBuf::from(shared.vault.admission(&phrase)?.bytes().to_vec());
    let (connection, member) = pairing::call(shared, peer).await?;
    let ask = async {
        let talk = Talk::open(&connection, &Greeting::Recover { admission }).await?;
        wire::read::<Vec<ByteBuf>>(&mut talk.into_streams().1, MAX_FRAME).await
    };
    let Ok(Ok(offered)) = timeout(TIME_LIMIT, ask).await else {
        return Err(match Reason::given(&connection) {
            Some(Reason::UnknownPhrase) => pan_vault::Error::UnknownPhrase.into(),
            Some(Reason::RemovedPhrase) => pan_vault::Error::RemovedPhrase.into(),
            reason => pairing::refusal(reason),
        });
    };
    Reason::Done.close(&connection);
    let recovered = shared.with_vault(move |vault| {
        let verified = offered.into_iter().filter_map(|bytes| Entry::verify(bytes.into_vec()).ok());
        vault.recover(&phrase, verified.collect())
    });
    recovered.await.ok_or(Error::Interrupted)??;
    shared.book.lock().remember(member, peer);
    Ok(member)
}

/// The member's side, from the greeting on.
pub async fn answer(
    shared: &Shared,
    connection: &Connection,
    caller: MachineId,
    mut talk: Talk,
    admission: ByteBuf,
) -> Result<(), Reason> {
    let admission = Entry::verify(admission.into_vec()).or(Err(Broken))?;
    let admitted = shared.with_vault(move |vault| {
        vault.accept_admission(&admission, caller)?;
        vault.roster_entries()
    });
    let entries = admitted.await.ok_or(Reason::Failed)?.map_err(|error| match error {
        pan_vault::Error::UnknownPhrase => Reason::UnknownPhrase,
        pan_vault::Error::RemovedPhrase => Reason::RemovedPhrase,
        _ => Reason::Failed,
    })?;
    let entries = entries.iter().map(|entry| serde_bytes::Bytes::new(entry.bytes()));
    talk.say(&entries.collect::<Vec<_>>()).await?;
    connection.closed().await;
    Ok(())
}
