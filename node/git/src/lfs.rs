//! Git LFS, read and written without running it.
//!
//! A commit that was never pushed points at content which only its own machine has, so that
//! content travels with the pointer.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use gix::ObjectId;
use gix::hash::Kind;

use crate::error::At;
use crate::objects::Objects;
use crate::{Error, Oid, Result, paths};

const MAX_POINTER_SIZE: u64 = 1024;

/// What a pointer file says of the content that it stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Pointer {
    pub sha256: ObjectId,
    pub size: u64,
}

impl Pointer {
    /// Reads `blob`, if it is a pointer.
    pub fn read(objects: &Objects, blob: Oid) -> Option<Self> {
        objects.size(blob).filter(|&size| size < MAX_POINTER_SIZE)?;
        Self::parse(&objects.read(blob).ok()?)
    }

    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let text = str::from_utf8(bytes).ok()?;
        let fields = text.strip_prefix("version https://git-lfs.github.com/spec/v1\n")?;
        let field = |name| fields.lines().find_map(|line| line.strip_prefix(name));
        let sha256 = ObjectId::from_hex(field("oid sha256:")?.as_bytes()).ok()?;
        Some(Self { sha256, size: field("size ")?.parse().ok()? })
            .filter(|_| sha256.kind() == Kind::Sha256)
    }

    pub fn describes(&self, content: &mut dyn Read) -> io::Result<bool> {
        self.copy(content, io::sink())
    }

    /// Where the content is kept under an LFS folder.
    pub fn path(&self, folder: &Path) -> PathBuf {
        let hex = self.sha256.to_string();
        folder.join("objects").join(&hex[..2]).join(&hex[2..4]).join(&hex)
    }

    pub fn is_in(&self, folder: &Path) -> bool {
        fs::metadata(self.path(folder)).is_ok_and(|file| file.len() == self.size)
    }

    /// Checks `content` and keeps it under an LFS folder.
    pub fn save(&self, folder: &Path, content: &mut dyn Read) -> Result<()> {
        let path = self.path(folder);
        let parent = path.parent().expect("the path has several names");
        fs::create_dir_all(parent).at(parent)?;
        let mut draft = tempfile::NamedTempFile::new_in(parent).at(parent)?;
        if !self.copy(content, &mut draft).map_err(Error::Stream)? {
            return Err(Error::Malformed("an LFS file, which does not match its pointer"));
        }
        draft.persist(&path).map(drop).map_err(io::Error::from).at(&path)
    }

    fn copy(&self, content: &mut dyn Read, out: impl io::Write) -> io::Result<bool> {
        let mut out = gix::hash::io::Write::new(out, Kind::Sha256);
        let size = io::copy(content, &mut out)?;
        Ok(size == self.size && out.hash.try_finalize().is_ok_and(|hash| hash == self.sha256))
    }
}

/// A repository's LFS folder.
pub fn folder(repo: &gix::Repository) -> PathBuf {
    let configured = repo.config_snapshot().string("lfs.storage");
    paths::on_disk(repo.common_dir(), configured.as_ref().map_or(b"lfs", |path| path.as_slice()))
}

/// The pointers among `ids` whose content is under an LFS folder.
pub fn held(objects: &Objects, ids: impl Iterator<Item = Oid>, folder: &Path) -> Vec<Pointer> {
    if !folder.exists() {
        return Vec::new();
    }
    ids.filter_map(|id| Pointer::read(objects, id))
        .filter(|pointer| pointer.is_in(folder))
        .collect()
}
