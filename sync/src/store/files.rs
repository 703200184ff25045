//! A store's files, in a folder or a bucket, through calls that block.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;
use std::{fmt, io};

use bytes::Bytes;
use futures_util::StreamExt;
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::{ObjectStore, ObjectStoreExt};
use serde::{Deserialize, Serialize};
use tokio::runtime::Handle;

use super::{Bucket, Error, Result};

const LISTING: Duration = Duration::from_secs(20);

/// Where a store is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Location {
    Folder(PathBuf),
    Bucket(Bucket),
}

pub struct Files {
    location: Location,
    /// Made by a listing, since a folder may come and go.
    connected: Option<Box<dyn ObjectStore>>,
    runtime: Handle,
    /// The files of a folder that have failed to be read since it was listed.
    pub unreadable: BTreeSet<String>,
}

pub struct File {
    pub name: String,
    pub size: u64,
    /// In milliseconds since 1970.
    pub modified: i64,
}

impl Files {
    pub fn new(location: Location, runtime: Handle) -> Self {
        Self { location, connected: None, runtime, unreadable: BTreeSet::new() }
    }

    /// What is at the top, with each folder as an empty file.
    pub fn list(&mut self) -> Result<Vec<File>> {
        self.unreadable.clear();
        match &self.location {
            Location::Folder(folder) => {
                match std::fs::read_dir(folder) {
                    Err(error) if error.kind() == io::ErrorKind::NotFound => Err(Error::Absent),
                    read => Ok(read?),
                }?;
                let files = LocalFileSystem::new_with_prefix(folder)?.with_fsync(true);
                self.connected = Some(Box::new(files));
            }
            Location::Bucket(_) if self.connected.is_some() => {}
            Location::Bucket(bucket) => self.connected = Some(bucket.connect()?),
        }
        let listing = self.store()?.list_with_delimiter(None);
        let listed = self.runtime.block_on(async { tokio::time::timeout(LISTING, listing).await });
        let listed = listed.or(Err(Error::Silent))??;
        let files = listed.objects.into_iter().map(|file| File {
            name: file.location.into(),
            size: file.size,
            modified: file.last_modified.timestamp_millis(),
        });
        let folders = listed.common_prefixes.into_iter();
        Ok(files.chain(folders.map(|it| File { name: it.into(), size: 0, modified: 0 })).collect())
    }

    /// Some of a file; `None` if another machine has removed it since the listing, or it is unreadable.
    pub fn get(&mut self, name: &str, range: Range<u64>) -> Result<Option<Bytes>> {
        if range.is_empty() {
            return Ok(Some(Bytes::new()));
        }
        match self.runtime.block_on(self.store()?.get_range(&path(name)?, range)) {
            Err(object_store::Error::NotFound { .. }) => Ok(None),
            // One bad sector, or one file that is only in the cloud, must not keep back the rest.
            Err(_) if matches!(self.location, Location::Folder(_)) => {
                self.unreadable.insert(name.into());
                Ok(None)
            }
            got => Ok(Some(got?)),
        }
    }

    /// Makes a file, whole or not at all.
    pub fn put(&self, name: &str, bytes: Vec<u8>) -> Result<()> {
        self.runtime.block_on(self.store()?.put(&path(name)?, bytes.into()))?;
        Ok(())
    }

    /// Removes files, with one request to a bucket.
    pub fn delete(&self, names: &[String]) -> Result<()> {
        let paths = names.iter().map(|name| path(name)).collect::<Result<Vec<_>>>()?;
        let store = self.store()?;
        self.runtime.block_on(async {
            let mut deleting =
                store.delete_stream(Box::pin(futures_util::stream::iter(paths).map(Ok)));
            while let Some(deleted) = deleting.next().await {
                match deleted {
                    Ok(_) | Err(object_store::Error::NotFound { .. }) => {}
                    Err(error) => return Err(error.into()),
                }
            }
            Ok(())
        })
    }

    fn store(&self) -> Result<&dyn ObjectStore> {
        self.connected.as_deref().ok_or(Error::Absent)
    }
}

fn path(name: &str) -> Result<Path> {
    Ok(Path::parse(name).map_err(object_store::Error::from)?)
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder(folder) => folder.display().fmt(f),
            Self::Bucket(bucket) => bucket.fmt(f),
        }
    }
}
