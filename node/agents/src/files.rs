//! Reading an agent's folder, and the names that are safe to use in it.

use std::fs::{self, DirBuilder, DirEntry, File};
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use crate::Error;

/// The largest file that is read whole.
const SMALL_BYTES: u64 = 64 << 20;

/// A file's bytes from `offset`, uncompressed if its name ends in `.jsonl.zst`.
pub fn open(path: &Path, offset: u64) -> io::Result<Box<dyn Read + Send>> {
    let mut file = File::open(path)?;
    if !is_compressed(path) {
        file.seek(SeekFrom::Start(offset))?;
        return Ok(Box::new(file));
    }
    let mut bytes = zstd::Decoder::new(file)?;
    io::copy(&mut bytes.by_ref().take(offset), &mut io::sink())?;
    Ok(Box::new(bytes))
}

/// The whole of a file as [`open`] gives it, buffered.
pub fn reader(path: &Path) -> io::Result<BufReader<Box<dyn Read + Send>>> {
    Ok(BufReader::with_capacity(32 << 10, open(path, 0)?))
}

/// The text of a file of settings or the like. In a project it may be a link to anything, so only a
/// regular file of a sane size is read.
pub fn small_text(path: &Path) -> Option<String> {
    fs::metadata(path).ok().filter(|file| file.is_file() && file.len() <= SMALL_BYTES)?;
    io::read_to_string(File::open(path).ok()?.take(SMALL_BYTES)).ok()
}

pub fn is_compressed(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().ends_with(b".jsonl.zst")
}

/// `None` in place of the error for a path that does not exist.
pub fn present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    use io::ErrorKind::{NotADirectory, NotFound};
    match result {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(None),
        result => result.map(Some),
    }
}

/// What a folder holds; nothing if it does not exist.
pub fn list(folder: &Path) -> io::Result<Vec<DirEntry>> {
    present(fs::read_dir(folder))?.into_iter().flatten().collect()
}

/// Makes a folder and those above it, for the user alone.
pub fn create_folder(folder: &Path) -> Result<(), Error> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(Error::writing(folder))
}

/// Whether a session id can be part of a file's name, and cannot be taken for a flag.
pub fn is_plain_id(id: &str) -> bool {
    id.starts_with(|c: char| c.is_ascii_alphanumeric())
        && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}

/// Like [`is_plain_id`], with the dots that Pi allows in an id that the person chose.
pub fn is_session_id(id: &str) -> bool {
    is_plain_id(&id.replace('.', "-"))
}

/// The id, if it is a UUID in its usual spelling.
pub fn uuid(id: &str) -> Option<uuid::Uuid> {
    uuid::Uuid::try_parse(id).ok().filter(|_| id.len() == uuid::fmt::Hyphenated::LENGTH)
}

/// The checkout that a folder is a linked worktree of.
pub fn main_checkout(worktree: &Path) -> Option<PathBuf> {
    let link = small_text(&worktree.join(".git"))?;
    let folder = worktree.join(link.strip_prefix("gitdir:")?.trim()).canonicalize().ok()?;
    let worktrees = folder.parent().filter(|parent| parent.ends_with(".git/worktrees"))?;
    Some(worktrees.parent()?.parent()?.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neither_a_device_nor_a_huge_file_is_read_whole() {
        let file = tempfile::NamedTempFile::new().unwrap();
        assert_eq!(small_text(file.path()).as_deref(), Some(""));
        file.as_file().set_len(SMALL_BYTES + 1).unwrap();
        assert!(small_text(file.path()).is_none());
        assert!(small_text(Path::new("/dev/null")).is_none());
    }
}
