//! What follows TLS: the version, the caller's purpose, and the check that it is a member.
//!
//! Anyone else gets no further than a pairing, and is told why.

use std::sync::Arc;
use std::time::Duration;

use pan_vault::{MachineId, Standing};
use quinn::{Connection, Endpoint, RecvStream, SendStream};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use tokio::sync::Semaphore;
use tokio::time::timeout;

use crate::replica::Node;
use crate::shared::Shared;
use crate::wire::{self, Broken, MAX_GREETING, Reason, VERSION};
use crate::{link, pairing, tls};

pub const TIME_LIMIT: Duration = Duration::from_secs(10);
const AT_ONCE: usize = 64;

/// The dialler's first frame.
#[derive(Serialize, Deserialize)]
pub enum Greeting {
    Member { feed: u64 },
    Pair { tag: String, spake: ByteBuf },
    Recover { admission: ByteBuf },
}

/// The first stream of a connection.
pub struct Talk(SendStream, RecvStream);

/// Takes incoming connections for as long as the mesh runs.
pub async fn listen(shared: Arc<Shared>, endpoint: Endpoint) {
    let places = Arc::new(Semaphore::new(AT_ONCE));
    while let Some(incoming) = endpoint.accept().await {
        // When busy, spend no place on an address that may be forged.
        if places.available_permits() < AT_ONCE / 2 && incoming.may_retry() {
            let _ = incoming.retry();
            continue;
        }
        let Ok(place) = places.clone().try_acquire_owned() else {
            incoming.refuse();
            continue;
        };
        let mesh = shared.clone();
        shared.spawn(async move {
            if let Ok(Ok(connection)) = timeout(TIME_LIMIT, incoming).await {
                conclude(&connection, receive(&mesh, &connection)).await;
            }
            drop(place);
        });
    }
}

/// Greets a member that this machine has dialled, and says whether the connection is now in use.
pub async fn greet(shared: &Arc<Shared>, connection: &Connection, machine: MachineId) -> bool {
    conclude(connection, async {
        let greeting = Greeting::Member { feed: shared.vault.feed() };
        let mut talk = Talk::open(connection, &greeting).await?;
        let feed = talk.hear().await?;
        check(shared, machine)?;
        agree(shared, connection, Node { machine, feed }, talk).await
    })
    .await
}

impl Talk {
    pub async fn open(connection: &Connection, greeting: &Greeting) -> Result<Self, Broken> {
        let (mut send, receive) = connection.open_bi().await.map_err(|_| Broken)?;
        send.write_all(&[VERSION]).await.map_err(|_| Broken)?;
        wire::write(&mut send, greeting).await?;
        Ok(Self(send, receive))
    }

    pub fn into_streams(self) -> (SendStream, RecvStream) {
        (self.0, self.1)
    }

    pub async fn say(&mut self, value: &impl Serialize) -> Result<(), Broken> {
        wire::write(&mut self.0, value).await
    }

    pub async fn hear<T: serde::de::DeserializeOwned>(&mut self) -> Result<T, Broken> {
        wire::read(&mut self.1, MAX_GREETING).await
    }
}

impl From<Broken> for Reason {
    fn from(Broken: Broken) -> Self {
        Self::Malformed
    }
}

/// Gives a handshake its time, and closes the connection if it fails.
async fn conclude(
    connection: &Connection,
    steps: impl Future<Output = Result<(), Reason>>,
) -> bool {
    let result = timeout(TIME_LIMIT, steps).await.unwrap_or(Err(Reason::Silent));
    if let Err(reason) = result {
        reason.close_if_open(connection);
    }
    result.is_ok()
}

async fn receive(shared: &Arc<Shared>, connection: &Connection) -> Result<(), Reason> {
    let machine = tls::peer(connection).ok_or(Broken)?;
    let (send, mut receive) = connection.accept_bi().await.map_err(|_| Broken)?;
    let [version] = wire::read_array(&mut receive).await?;
    if version != VERSION {
        let (ours, theirs) = match version < VERSION {
            true => (Reason::Newer, Reason::Older),
            false => (Reason::Older, Reason::Newer),
        };
        if shared.vault.roster().is_active(machine) {
            shared.warn_of_refusal(machine, theirs);
        }
        return Err(ours);
    }
    let mut talk = Talk(send, receive);
    match talk.hear().await? {
        Greeting::Member { feed } => {
            if machine == shared.vault.machine() && feed != shared.vault.feed() {
                shared.warn_of_clone(machine);
            }
            check(shared, machine)?;
            talk.say(&shared.vault.feed()).await?;
            agree(shared, connection, Node { machine, feed }, talk).await
        }
        Greeting::Recover { admission } => match check(shared, machine) {
            Ok(()) | Err(Reason::NotMember | Reason::Left) => {
                crate::recovery::answer(shared, connection, machine, talk, admission).await
            }
            refusal => refusal,
        },
        Greeting::Pair { tag, spake } => match check(shared, machine) {
            Ok(()) | Err(Reason::NotMember | Reason::Left) => {
                pairing::invite(shared, connection, machine, talk, &tag, &spake).await
            }
            refusal => refusal,
        },
    }
}

/// Whether a machine is another member, and if not, what to tell it.
pub fn check(shared: &Shared, machine: MachineId) -> Result<(), Reason> {
    match shared.vault.roster().get(machine).map(|member| member.standing) {
        _ if machine == shared.vault.machine() => Err(Reason::SameMachine),
        Some(Standing::Active) => Ok(()),
        Some(Standing::Removed | Standing::Disputed) => Err(Reason::Removed),
        Some(Standing::Left) => Err(Reason::Left),
        None => Err(Reason::NotMember),
    }
}

/// The machine with the lower id chooses between two connections, and the other follows it.
async fn agree(
    shared: &Arc<Shared>,
    connection: &Connection,
    node: Node,
    mut talk: Talk,
) -> Result<(), Reason> {
    if shared.vault.machine() < node.machine {
        let serial = link::adopt(shared, connection, node, None)?;
        Ok(talk.say(&serial).await?)
    } else {
        link::adopt(shared, connection, node, Some(talk.hear().await?)).map(drop)
    }
}

#[cfg(test)]
mod tests {
    use std::net::{Ipv4Addr, SocketAddr};

    use pan_vault::{Identity, Role, Vault};
    use tempfile::TempDir;

    use super::*;
    use crate::transport::Transport;
    use crate::{Config, Error, Mesh};

    const ANY_PORT: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 0);

    fn node(seed: u8) -> (Mesh, Arc<Vault>, TempDir) {
        let folder = tempfile::tempdir().unwrap();
        let vault =
            Arc::new(Vault::open(folder.path(), Identity::from_seed([seed; 32]), 1).unwrap());
        let config =
            Config { listen: ANY_PORT, mdns: false, addresses: folder.path().join("known") };
        let mesh = Mesh::start(vault.clone(), config, Arc::new(|_, it| Box::pin(async { it })));
        (mesh.unwrap(), vault, folder)
    }

    fn bare() -> (Transport, MachineId) {
        let identity = Identity::from_seed([9; 32]);
        (Transport::bind(ANY_PORT, &identity).unwrap(), identity.machine())
    }

    async fn reason_for(from: &Transport, to: &Mesh, opening: &[u8]) -> Option<Reason> {
        let (connection, _) = from.reach([to.listen()], |_| true).await.unwrap();
        let (mut send, _receive) = connection.open_bi().await.unwrap();
        send.write_all(opening).await.unwrap();
        connection.closed().await;
        Reason::given(&connection)
    }

    #[tokio::test]
    async fn another_version_is_told_which_side_is_behind() {
        let ((mesh, vault, _folder), (other, id)) = (node(1), bare());
        vault.admit(id, "desk", Role::Full).unwrap();
        assert_eq!(reason_for(&other, &mesh, &[VERSION + 1]).await, Some(Reason::Older));
        assert!(mesh.state().borrow().warnings[0].contains("\"desk\" runs a newer pan"));
        assert_eq!(reason_for(&other, &mesh, &[VERSION - 1]).await, Some(Reason::Newer));
        assert!(mesh.state().borrow().warnings[0].contains("\"desk\" needs a newer pan"));
    }

    #[tokio::test]
    async fn a_greeting_that_is_too_long_or_malformed_ends_the_connection() {
        let ((mesh, _, _folder), (other, _)) = (node(1), bare());
        for opening in [&[VERSION, 0, 1, 0, 0][..], &[VERSION, 0, 0, 0, 2, 0xff, 0xff]] {
            assert_eq!(reason_for(&other, &mesh, opening).await, Some(Reason::Malformed));
        }
    }

    #[tokio::test]
    async fn a_members_frame_that_is_too_long_or_too_deep_ends_the_connection() {
        let too_long = u32::try_from(wire::MAX_FRAME + 1).unwrap().to_be_bytes().to_vec();
        let deep = [&b"\xa1\x65Links\xa1\x61x"[..], &[0x81; 1 << 16]].concat();
        let endless = b"\xa1\x64Have\x9b\x7f\xff\xff\xff\xff\xff\xff\xff".to_vec();
        let framed = |body: Vec<u8>| [(body.len() as u32).to_be_bytes().to_vec(), body].concat();
        for frame in [too_long, framed(deep), framed(endless)] {
            let ((mesh, vault, _folder), (member, id)) = (node(1), bare());
            vault.admit(id, "desk", Role::Full).unwrap();
            let (connection, _) = member.reach([mesh.listen()], |_| true).await.unwrap();
            let mut talk = Talk::open(&connection, &Greeting::Member { feed: 1 }).await.unwrap();
            talk.hear::<u64>().await.unwrap();
            if id < vault.machine() {
                talk.say(&1).await.unwrap();
            }
            let mut lane = connection.open_uni().await.unwrap();
            lane.write_all(&[&[0][..], &frame].concat()).await.unwrap();
            connection.closed().await;
            assert_eq!(Reason::given(&connection), Some(Reason::Malformed));
        }
    }

    #[tokio::test]
    async fn a_pairing_that_passes_through_another_tls_session_admits_nobody() {
        let ((inviter, ours, _a), (joiner, theirs, _b), (middle, _)) = (node(1), node(2), bare());
        let (code, address) = (inviter.invite().code, middle.listen.to_string());
        let pass_on = async {
            let near = middle.endpoint.accept().await.unwrap().await.unwrap();
            let (far, _) = middle.reach([inviter.listen()], |_| true).await.unwrap();
            let (mut near, mut far) =
                (near.accept_bi().await.unwrap(), far.open_bi().await.unwrap());
            let _ = tokio::join!(
                tokio::io::copy(&mut near.1, &mut far.0),
                tokio::io::copy(&mut far.1, &mut near.0)
            );
            std::future::pending().await
        };
        let joined = tokio::select! {
            joined = joiner.join(&code, Some(&address)) => joined,
            never = pass_on => never,
        };
        assert!(matches!(joined, Err(Error::WrongCode { .. })), "{joined:?}");
        assert_eq!([ours, theirs].map(|vault| vault.roster().peers().count()), [0, 0]);
    }
}
