//! Fixed-size names, told apart by type.

use std::fmt;

use rusqlite::types::{Assign, FromSql, FromSqlResult, ToSql, ValueRef};
use serde::{Deserialize, Serialize};

macro_rules! id {
    ($(#[$doc:meta])* $name:ident, $len:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(#[serde(with = "serde_bytes")] pub [u8; $len]);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                data_encoding::HEXLOWER.encode_write(&self.0, f)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                data_encoding::HEXLOWER.encode_write(&self.0[..4], f)
            }
        }

        impl ToSql for $name {
            fn to_sql(&self, to: Assign) -> rusqlite::Result<()> {
                self.0.to_sql(to)
            }
        }

        impl FromSql for $name {
            fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
                FromSql::column_result(value).map(Self)
            }
        }
    };
}

id!(
    /// A machine's Ed25519 public key.
    MachineId, 32
);
id!(
    /// The hash of what an entry's signature covers.
    EntryId, 32
);
id!(
    /// The hash of an object's ciphertext.
    ObjectId, 32
);
id!(
    /// Groups the entries of one conversation or one checkout, and says nothing else about it.
    Scope, 16
);
id!(
    /// Names an epoch by a hash of its key.
    EpochId, 8
);

id!(
    /// A machine or a store, as a place that has entries.
    Holder, 32
);

impl From<MachineId> for Holder {
    fn from(machine: MachineId) -> Self {
        Self(machine.0)
    }
}

impl Scope {
    /// The scope of the member list and the keys.
    pub const ROSTER: Self = Self([0; 16]);
}

impl ObjectId {
    /// The name of these sealed bytes.
    pub fn of(bytes: &[u8]) -> Self {
        Self(blake3::hash(bytes).into())
    }
}
