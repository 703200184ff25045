//! The signed record that everything durable rides on.

use std::sync::Arc;

use ed25519_dalek::{SIGNATURE_LENGTH, Signature, Signer, VerifyingKey};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_bytes::ByteBuf;

use crate::cover::Cover;
use crate::ids::EpochId;
use crate::{EntryId, Error, Identity, MachineId, ObjectId, Result, Scope};

/// The largest entry, in bytes.
pub const MAX_ENTRY: usize = 32 << 20;

const FORMAT: u8 = 1;

/// What an entry's body is. A kind that this version does not know is kept and forwarded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Kind(pub u16);

impl Kind {
    /// Sealed records and content.
    pub const DATA: Self = Self(0);
    /// A machine's name and the key to wrap epochs for.
    pub const PROFILE: Self = Self(1);
    /// One member vouching for a machine.
    pub const ADMIT: Self = Self(2);
    /// One member putting a machine out.
    pub const REMOVE: Self = Self(3);
    /// Epoch keys, wrapped for one member.
    pub const GRANT: Self = Self(4);
    /// The wish that a scope be gone.
    pub const FORGET: Self = Self(5);
    /// A holder's word that it has erased a forgotten scope.
    pub const ERASED: Self = Self(16);
    /// A member going its own way.
    pub const LEAVE: Self = Self(17);
    /// Epochs that nothing more is sealed to.
    pub const RETIRE: Self = Self(20);
    /// One member naming another.
    pub const RENAME: Self = Self(21);
}

/// An entry whose signature has been checked.
#[derive(Clone, Debug)]
pub struct Entry {
    pub id: EntryId,
    pub kind: Kind,
    pub machine: MachineId,
    pub scope: Scope,
    /// When its work was done, in milliseconds since 1970; for ordering transfers only.
    pub at: i64,
    pub objects: Vec<ObjectId>,
    pub(crate) cover: Cover,
    pub(crate) epoch: Option<EpochId>,
    pub(crate) body: Vec<u8>,
    bytes: Arc<[u8]>,
}

/// An entry before it is signed.
pub(crate) struct Unsigned {
    pub kind: Kind,
    pub scope: Scope,
    pub at: i64,
    pub objects: Vec<ObjectId>,
    pub cover: Cover,
    pub epoch: Option<EpochId>,
    pub body: Vec<u8>,
}

type Fields = (u16, MachineId, Scope, i64, Cover, Vec<ObjectId>, Option<EpochId>, ByteBuf);

impl Entry {
    /// Reads bytes from anywhere, and checks their signature.
    pub fn verify(bytes: impl Into<Arc<[u8]>>) -> Result<Self> {
        let entry = Self::decode(bytes.into())?;
        let signature = Signature::from_slice(&entry.bytes[entry.bytes.len() - SIGNATURE_LENGTH..]);
        VerifyingKey::from_bytes(&entry.machine.0)
            .and_then(|key| key.verify_strict(&entry.id.0, &signature?))
            .map_err(|_| Error::BadEntry("its signature is wrong"))?;
        Ok(entry)
    }

    /// The entry as it is stored and sent.
    pub fn bytes(&self) -> &Arc<[u8]> {
        &self.bytes
    }

    /// Reads bytes without checking the signature, for a caller that compares the id.
    pub(crate) fn decode(bytes: Arc<[u8]>) -> Result<Self> {
        if bytes.len() > MAX_ENTRY {
            return Err(Error::BadEntry("it is over the size limit"));
        }
        let signed = &bytes[..bytes.len().saturating_sub(SIGNATURE_LENGTH)];
        let mut rest = match signed.split_first() {
            Some((&FORMAT, rest)) => rest,
            Some((&found, _)) if found > FORMAT => {
                return Err(Error::Newer { what: "entry", found: found.into() });
            }
            _ => return Err(Error::BadEntry("it is cut short")),
        };
        let (kind, machine, scope, at, cover, objects, epoch, body): Fields =
            ciborium::from_reader(&mut rest)
                .map_err(|_| Error::BadEntry("its header is malformed"))?;
        if cover.is_empty() || !rest.is_empty() {
            return Err(Error::BadEntry("its header is malformed"));
        }
        let (id, kind, body) = (id_of(signed), Kind(kind), body.into_vec());
        Ok(Self { id, kind, machine, scope, at, objects, cover, epoch, body, bytes })
    }

    /// The body of a clear entry; `None` if it is not a `T`.
    pub(crate) fn clear<T: DeserializeOwned>(&self) -> Option<T> {
        from_cbor(&self.body)
    }
}

impl Unsigned {
    pub fn sign(self, identity: &Identity) -> Result<Entry> {
        let Self { kind, scope, at, objects, cover, epoch, body } = self;
        let fields: Fields =
            (kind.0, identity.machine(), scope, at, cover, objects, epoch, body.into());
        let mut bytes = [&[FORMAT][..], &to_cbor(&fields)].concat();
        bytes.extend(identity.signing.sign(&id_of(&bytes).0).to_bytes());
        Entry::decode(bytes.into())
    }
}

fn id_of(signed: &[u8]) -> EntryId {
    EntryId(blake3::derive_key("pan entry id", signed))
}

pub(crate) fn to_cbor(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    ciborium::into_writer(value, &mut bytes)
        .expect("plain data encodes, and a Vec takes any write");
    bytes
}

pub(crate) fn from_cbor<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    ciborium::from_reader(bytes).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> Entry {
        let (scope, cover, body) = (Scope([1; 16]), Cover::one(5, 1), b"body".to_vec());
        let unsigned =
            Unsigned { kind: Kind(900), scope, at: 7, objects: vec![], cover, epoch: None, body };
        unsigned.sign(&Identity::from_seed([2; 32])).unwrap()
    }

    #[test]
    fn an_entry_of_an_unknown_kind_verifies_alone() {
        let entry = Entry::verify(sample().bytes.clone()).unwrap();
        assert_eq!((entry.id, entry.kind, entry.body), (sample().id, Kind(900), b"body".to_vec()));
    }

    #[test]
    fn any_altered_byte_or_cut_is_refused() {
        let bytes = sample().bytes.to_vec();
        for at in 0..bytes.len() {
            let mut altered = bytes.clone();
            altered[at] ^= 4;
            assert!(Entry::verify(altered).is_err(), "byte {at}");
            assert!(Entry::verify(&bytes[..at]).is_err(), "cut at {at}");
        }
    }
}
