//! Frames on a stream, and the reasons for which a connection is closed.

use quinn::{Connection, ConnectionError, RecvStream, SendStream};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The protocol's version, which is the first byte that a dialler sends.
pub const VERSION: u8 = 1;
/// The limit on a frame from a member.
pub const MAX_FRAME: usize = pan_vault::MAX_ENTRY + (64 << 10);
/// The limit on a frame from anyone else.
pub const MAX_GREETING: usize = 4 << 10;

/// A stream ended, or carried something that is not the expected frame.
#[derive(Debug)]
pub struct Broken;

macro_rules! reasons {
    ($($(#[$doc:meta])* $name:ident = $code:literal,)*) => {
        /// Why a connection is closed, as its QUIC error code.
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Reason {
            $($(#[$doc])* $name = $code,)*
        }

        impl Reason {
            const ALL: &[Self] = &[$(Self::$name),*];
        }
    };
}

reasons! {
    Done = 0,
    /// The two have another connection.
    Duplicate = 1,
    Silent = 2,
    Malformed = 3,
    /// The closer's vault failed.
    Failed = 4,
    NotMember = 5,
    Removed = 6,
    /// The closer's version is the newer.
    Newer = 7,
    Older = 8,
    /// Both ends have the same key.
    SameMachine = 9,
    NoInvitation = 10,
    UsedCode = 11,
    ExpiredCode = 12,
    CancelledCode = 13,
    /// One of the two has left the other.
    Left = 14,
    /// The closer is a keeper, and pairs with no stranger once it is in a vault.
    KeeperIsTaken = 20,
    /// The closer knows the other end as a keeper when it is none, or the reverse.
    OtherRole = 21,
    /// The closer has no such recovery phrase among its members.
    UnknownPhrase = 30,
    RemovedPhrase = 31,
}

impl Reason {
    pub fn close(self, connection: &Connection) {
        connection.close((self as u32).into(), format!("{self:?}").as_bytes());
    }

    /// Closing again would hide the reason that the other end gave.
    pub fn close_if_open(self, connection: &Connection) {
        if connection.close_reason().is_none() {
            self.close(connection);
        }
    }

    /// The reason that the other end gave, if it has closed the connection.
    pub fn given(connection: &Connection) -> Option<Self> {
        let ConnectionError::ApplicationClosed(close) = connection.close_reason()? else {
            return None;
        };
        Self::ALL.iter().copied().find(|&reason| close.error_code == (reason as u32).into())
    }
}

/// Appends a frame: four bytes of length, then CBOR.
pub fn encode(value: &impl Serialize, into: &mut Vec<u8>) {
    let start = into.len() + 4;
    into.resize(start, 0);
    ciborium::into_writer(value, &mut *into)
        .expect("plain data encodes, and a Vec takes any write");
    let length = u32::try_from(into.len() - start).unwrap_or(u32::MAX);
    into[start - 4..start].copy_from_slice(&length.to_be_bytes());
}

pub async fn write(stream: &mut SendStream, value: &impl Serialize) -> Result<(), Broken> {
    let mut frame = Vec::new();
    encode(value, &mut frame);
    stream.write_chunk(frame.into()).await.map_err(|_| Broken)
}

pub async fn read<T: DeserializeOwned>(stream: &mut RecvStream, limit: usize) -> Result<T, Broken> {
    let length = read_length(stream, limit).await?;
    read_body(stream, length).await
}

pub async fn read_length(stream: &mut RecvStream, limit: usize) -> Result<usize, Broken> {
    let length = u32::from_be_bytes(read_array(stream).await?) as usize;
    if length <= limit { Ok(length) } else { Err(Broken) }
}

pub async fn read_body<T: DeserializeOwned>(
    stream: &mut RecvStream,
    length: usize,
) -> Result<T, Broken> {
    let mut body = vec![0; length];
    stream.read_exact(&mut body).await.map_err(|_| Broken)?;
    ciborium::from_reader(&body[..]).map_err(|_| Broken)
}

pub async fn read_array<const N: usize>(stream: &mut RecvStream) -> Result<[u8; N], Broken> {
    let mut bytes = [0; N];
    stream.read_exact(&mut bytes).await.map_err(|_| Broken)?;
    Ok(bytes)
}
