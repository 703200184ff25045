//! What can go wrong in starting, pairing and asking.

use std::io;
use std::net::SocketAddr;

/// Why a request to the mesh failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot listen on {address}")]
    Bind { address: SocketAddr, source: io::Error },
    #[error(transparent)]
    Vault(#[from] pan_vault::Error),
    #[error("that is not an invitation code: one looks like {}", crate::invitation::EXAMPLE)]
    MalformedCode,
    #[error("the code is wrong ({})", attempts(*attempts_left))]
    WrongCode { attempts_left: u8 },
    #[error("the code was already used")]
    UsedCode,
    #[error("the code has expired")]
    ExpiredCode,
    #[error("the code was cancelled after three wrong attempts")]
    CancelledCode,
    #[error("that machine has no open invitation")]
    NoInvitation,
    #[error("no machine on this network has an invitation with that code")]
    NobodyFound,
    #[error("a machine cannot join itself or a copy of itself")]
    JoiningSelf,
    #[error("one of the two machines was removed from the other's vault")]
    Removed,
    #[error("that code is for an ordinary machine, and this one is a keeper")]
    CodeIsNotForKeeper,
    #[error("that code is for a keeper, and this machine is not one")]
    CodeIsForKeeper,
    #[error("the other machine is not a keeper")]
    NotKeeper,
    #[error("a keeper that is in a vault cannot admit a machine, or join another vault")]
    KeeperIsTaken,
    #[error(
        "one of the two machines was admitted as a keeper and no longer is one, or the reverse"
    )]
    OtherRole,
    #[error("{0:?} is not a host for ssh")]
    BadSshHost(String),
    #[error("cannot find the address of {peer:?}")]
    UnknownHost { peer: String, source: io::Error },
    #[error("no pan answers at {peer}")]
    Unreachable { peer: String },
    #[error("the other machine runs a version of pan that this one cannot talk to")]
    Incompatible,
    #[error("the connection broke while pairing")]
    Interrupted,
    #[error("machine {name:?} is not reachable")]
    Offline { name: String },
    #[error("a request is over the limit of {} bytes", crate::MAX_REQUEST)]
    RequestTooLarge,
}

fn attempts(left: u8) -> String {
    match left {
        0 => "no attempts left".into(),
        1 => "1 attempt left".into(),
        _ => format!("{left} attempts left"),
    }
}
