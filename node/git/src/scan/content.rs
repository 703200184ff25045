//! Deciding, as git would, whether a file still holds what the index does.
//!
//! Line endings and LFS pointers are worked out in process. A file under any other filter is
//! taken as changed once its status is, and travels as raw bytes.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::os::unix::ffi::OsStringExt;
use std::path::Path;

use gix::bstr::BStr;
use gix::filter::plumbing::pipeline::{CrlfRoundTripCheck, convert::ToGitOutcome};
use gix::objs::Kind;
use gix::worktree::stack::state::attributes::Source;

use super::Index;
use crate::error::if_present;
use crate::lfs::Pointer;
use crate::limits::MAX_FILE_SIZE;
use crate::objects::Objects;
use crate::{Oid, Result, paths};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    AsIndexed,
    /// Different, and now in the store.
    Kept(Oid),
    /// Different, and not kept because of its size.
    TooLarge,
    /// Different, and not asked to be kept.
    Different,
    Gone,
    Unreadable,
}

/// What the index holds for a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Expected {
    pub blob: Oid,
    /// The low bits of the file's size when git last saw it, or 0 if git does not know.
    pub size: u32,
}

pub struct Reader<'a> {
    root: &'a Path,
    objects: &'a Objects,
    index: &'a Index,
    conversions: Option<(gix::filter::plumbing::Pipeline, gix::worktree::Stack)>,
}

impl<'a> Reader<'a> {
    pub fn new(root: &'a Path, objects: &'a Objects, index: &'a Index) -> Self {
        Self { root, objects, index, conversions: None }
    }

    /// Reads a file or link. Unless it is as `expected`, its bytes go to the store if `keep` is set.
    pub fn read(
        &mut self,
        path: &BStr,
        file: &Metadata,
        expected: Option<Expected>,
        keep: bool,
    ) -> Result<Content> {
        let location = paths::on_disk(self.root, path);
        // Git calls a file of another size modified, even if filters would make it equal.
        let candidate = expected
            .filter(|expected| [0, file.len() as u32].contains(&expected.size))
            .map(|e| e.blob);
        if is_too_large(file) {
            let same = candidate.is_some_and(|blob| {
                self.large_file_matches(&location, file.len(), blob).unwrap_or(false)
            });
            return Ok(if same { Content::AsIndexed } else { Content::TooLarge });
        }
        let bytes = match if_present(read_bytes(&location, file)) {
            Ok(Some(bytes)) if bytes.len() as u64 > MAX_FILE_SIZE => return Ok(Content::TooLarge),
            Ok(Some(bytes)) => bytes,
            Ok(None) => return Ok(Content::Gone),
            Err(_) => return Ok(Content::Unreadable),
        };
        let id = self.objects.name(Kind::Blob, &bytes)?;
        if let Some(blob) = candidate
            && (id == blob || (file.is_file() && self.matches_once_filtered(path, &bytes, blob)?))
        {
            return Ok(Content::AsIndexed);
        }
        if !keep {
            return Ok(Content::Different);
        }
        self.objects.keep_file(&bytes, id)?;
        Ok(Content::Kept(id))
    }

    fn large_file_matches(&self, location: &Path, size: u64, blob: Oid) -> io::Result<bool> {
        if let Some(pointer) = Pointer::read(self.objects, blob) {
            return Ok(pointer.size == size && pointer.describes(&mut File::open(location)?)?);
        }
        if self.objects.size(blob) != Some(size) {
            return Ok(false);
        }
        let mut hasher = gix::hash::io::Write::new(io::sink(), blob.0.kind());
        hasher.hash.update(&gix::objs::encode::loose_header(Kind::Blob, size));
        io::copy(&mut File::open(location)?, &mut hasher)?;
        Ok(hasher.hash.try_finalize().is_ok_and(|id| id == blob.0))
    }

    fn matches_once_filtered(&mut self, path: &BStr, mut bytes: &[u8], blob: Oid) -> Result<bool> {
        if let Some(pointer) = Pointer::read(self.objects, blob) {
            return Ok(pointer.describes(&mut bytes).unwrap_or(false));
        }
        let converted = self.converted(path, bytes, blob)?;
        Ok(converted.map(|bytes| self.objects.name(Kind::Blob, &bytes)).transpose()? == Some(blob))
    }

    /// The bytes that git would store over `blob`, if its built-in conversions change them.
    pub fn converted(&mut self, path: &BStr, bytes: &[u8], blob: Oid) -> Result<Option<Vec<u8>>> {
        let (objects, repo) = (self.objects, &self.objects.repo);
        let (pipeline, attributes) = match &mut self.conversions {
            Some(conversions) => conversions,
            none => {
                let mut options = gix::filter::Pipeline::options(repo)?;
                options.drivers.clear();
                options.crlf_roundtrip_check = CrlfRoundTripCheck::Skip;
                let pipeline = gix::filter::plumbing::Pipeline::new(
                    Default::default(),
                    repo.object_hash(),
                    options,
                );
                none.insert((
                    pipeline,
                    repo.attributes_only(&self.index.file, Source::WorktreeThenIdMapping)?.detach(),
                ))
            }
        };
        let Ok(rules) = attributes.at_entry(path, None, &repo.objects) else { return Ok(None) };
        let converted = pipeline.convert_to_git(
            bytes,
            paths::native(path),
            &mut |_, found| _ = rules.matching_attributes(found),
            &mut |buffer| Ok(objects.read(blob).ok().map(|indexed| *buffer = indexed)),
        );
        match converted {
            Ok(ToGitOutcome::Buffer(converted)) => Ok(Some(converted.to_vec())),
            _ => Ok(None),
        }
    }
}

pub fn is_too_large(file: &Metadata) -> bool {
    file.len() > MAX_FILE_SIZE
}

/// Keeps the bytes of the file or link at `path`; `None` if there is none, or it cannot be read.
pub fn keep_raw(root: &Path, objects: &Objects, path: &[u8]) -> Result<Option<(Oid, Metadata)>> {
    let found = paths::probe(root, path).ok().flatten();
    let Some(file) = found.filter(|found| found.is_file() || found.is_symlink()) else {
        return Ok(None);
    };
    let Ok(bytes) = read_bytes(&paths::on_disk(root, path), &file) else { return Ok(None) };
    let id = objects.name(Kind::Blob, &bytes)?;
    objects.keep_file(&bytes, id).map(|()| Some((id, file)))
}

pub fn read_bytes(location: &Path, file: &Metadata) -> io::Result<Vec<u8>> {
    if file.is_symlink() {
        return Ok(fs::read_link(location)?.into_os_string().into_vec());
    }
    let mut bytes = Vec::with_capacity(file.len().min(MAX_FILE_SIZE) as usize);
    File::open(location)?.take(MAX_FILE_SIZE + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
