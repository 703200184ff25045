//! Stores and the recovery phrase, as clients see them.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// A store that this machine uses.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct StoreStatus {
    pub name: String,
    /// Its folder or URL.
    pub location: String,
    #[ts(type = "number")]
    pub bytes: u64,
    /// Something is still to be sent or read.
    pub busy: bool,
    /// When it last had all that this machine has, in this run.
    #[ts(type = "string | null")]
    pub synced_at: Option<Timestamp>,
    /// How many of its entries cannot be read yet, as their files are late or damaged.
    pub waiting: u32,
    /// Its files that are damaged or have barely begun to arrive.
    pub illegible: Vec<String>,
    /// Why the last attempt failed, in a sentence.
    pub error: Option<String>,
}

/// How to reach a store.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
pub struct StoreAccess {
    /// A folder that starts with `/` or `~/`, `s3://BUCKET/PREFIX`, or `http(s)://HOST/BUCKET/PREFIX`.
    pub location: String,
    /// The server of an `s3://` URL, unless that is Amazon's.
    pub endpoint: Option<String>,
    pub region: Option<String>,
    pub key_id: Option<String>,
    pub secret: Option<Secret>,
    pub token: Option<Secret>,
}

/// Text that is kept out of logs.
#[derive(Clone, Serialize, Deserialize, TS)]
pub struct Secret(pub String);

impl StoreAccess {
    /// Whether the location is a bucket's.
    pub fn is_bucket(&self) -> bool {
        self.location.contains("://")
    }
}

impl StoreStatus {
    /// Its state in a few words.
    pub fn state(&self) -> &'static str {
        match self {
            Self { error: Some(_), .. } => "not reachable",
            Self { busy: true, .. } => "syncing",
            _ if self.waiting > 0 || !self.illegible.is_empty() => {
                "waiting for late or damaged files"
            }
            _ => "in step",
        }
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret")
    }
}
