//! Objects on disk: immutable files named by their hash, checked on every read.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use crate::{Error, ObjectId, Result};

/// The largest object, in bytes.
pub const MAX_OBJECT: usize = 4 << 20;

pub(crate) struct Objects {
    folder: PathBuf,
    scratch: PathBuf,
    /// Written by this run and not yet claimed by an entry, so no power cut has torn them.
    fresh: Mutex<BTreeSet<ObjectId>>,
}

impl Objects {
    pub fn open(vault: &Path) -> Result<Self> {
        let (folder, scratch) = (vault.join("objects"), vault.join("tmp"));
        // What is there was cut short by a crash.
        let _ = fs::remove_dir_all(&scratch);
        for path in [&folder, &scratch] {
            fs::create_dir_all(path).map_err(Error::at(path))?;
        }
        Ok(Self { folder, scratch, fresh: Mutex::default() })
    }

    pub fn put(&self, bytes: &[u8]) -> Result<ObjectId> {
        if bytes.len() > MAX_OBJECT {
            return Err(Error::ObjectTooLarge);
        }
        let id = ObjectId::of(bytes);
        // A good copy may be on disk already, and replacing it would make it undurable again.
        if self.get(id).is_ok() {
            return Ok(id);
        }
        let path = self.path(id);
        let write = || {
            fs::create_dir_all(self.shard(id))?;
            let mut file = tempfile::NamedTempFile::new_in(&self.scratch)?;
            file.write_all(bytes)?;
            io::Result::Ok(file.persist(&path)?)
        };
        write().map_err(Error::at(&path))?;
        self.fresh.lock().insert(id);
        Ok(id)
    }

    /// Whether an object that no entry vouches for is whole. One just written is not read again.
    pub fn claim(&self, id: ObjectId) -> bool {
        let fresh = self.fresh.lock().remove(&id);
        fresh || self.get(id).is_ok()
    }

    pub fn get(&self, id: ObjectId) -> Result<Vec<u8>> {
        let path = self.path(id);
        match fs::read(&path) {
            Ok(bytes) if ObjectId::of(&bytes) == id => Ok(bytes),
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(Error::at(&path)(error)),
            _ => Err(Error::DamagedObject(id)),
        }
    }

    pub fn len(&self, id: ObjectId) -> Option<u64> {
        fs::metadata(self.path(id)).ok().map(|metadata| metadata.len())
    }

    /// A file that cannot be removed is only wasted space, which the next check reclaims.
    pub fn remove(&self, id: ObjectId) {
        let _ = fs::remove_file(self.path(id));
    }

    /// Every object file, with its name if it has a proper one.
    pub fn list(&self) -> Result<Vec<(ObjectId, fs::DirEntry)>> {
        let list = || {
            let mut found = Vec::new();
            for shard in fs::read_dir(&self.folder)? {
                for file in fs::read_dir(shard?.path()).into_iter().flatten() {
                    let file = file?;
                    found.extend(name_of(&file).map(|id| (ObjectId(id), file)));
                }
            }
            Ok(found)
        };
        list().map_err(Error::at(&self.folder))
    }

    /// Makes these objects survive a power cut.
    pub fn flush(&self, ids: &[ObjectId]) -> Result<()> {
        if ids.is_empty() {
            return Ok(());
        }
        #[cfg(target_os = "linux")]
        if ids.len() > 32 {
            let flush = || io::Result::Ok(rustix::fs::syncfs(File::open(&self.folder)?)?);
            return flush().map_err(Error::at(&self.folder));
        }
        let shards: BTreeSet<_> = ids.iter().map(|&id| self.shard(id)).collect();
        ids.iter()
            .map(|&id| self.path(id))
            .chain(shards)
            .chain([self.folder.clone()])
            .try_for_each(|path| sync(&path))
    }

    fn shard(&self, id: ObjectId) -> PathBuf {
        self.folder.join(format!("{:02x}", id.0[0]))
    }

    fn path(&self, id: ObjectId) -> PathBuf {
        self.shard(id).join(id.to_string())
    }
}

/// The id that a file is named by.
pub(crate) fn name_of<const N: usize>(file: &fs::DirEntry) -> Option<[u8; N]> {
    data_encoding::HEXLOWER.decode(file.file_name().as_encoded_bytes()).ok()?.try_into().ok()
}

/// Flushes a file or folder; one that has gone needs none.
pub(crate) fn sync(path: &Path) -> Result<()> {
    match File::open(path).and_then(|file| file.sync_all()) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(Error::at(path)(error)),
        _ => Ok(()),
    }
}
