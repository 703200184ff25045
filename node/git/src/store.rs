//! A project's object store in pan's home.
//!
//! It is a cache of the vault, and may be deleted whenever it is not open and no restore is
//! unfinished. It holds a bare repository for each hash function in use. Those never link to the
//! user's repository, and lack the history that the remote has.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gix::hash::Kind;

use crate::error::{At, if_present};
use crate::limits::MAX_ALLOCATION;
use crate::program::Git;
use crate::{Result, Snapshot, pack};

/// Where snapshots' objects wait to be packed or restored. Clones share one store.
#[derive(Clone, Debug)]
pub struct Store {
    dir: PathBuf,
    _in_use: Arc<File>,
}

impl Store {
    /// Opens or creates the store at `dir`, and reclaims what a killed process left half written.
    pub fn open(dir: &Path) -> Result<Self> {
        fs::create_dir_all(dir).at(dir)?;
        let dir = dir.canonicalize().at(dir)?;
        let lock = File::open(&dir).at(&dir)?;
        if lock.try_lock().is_ok() {
            remove_temporary_files(&dir);
        }
        lock.lock_shared().at(&dir)?;
        Ok(Self { dir, _in_use: Arc::new(lock) })
    }

    /// Whether this snapshot's pack has been unpacked here. Taking a snapshot does not unpack it.
    pub fn has(&self, snapshot: &Snapshot) -> bool {
        self.reference("unpacked", snapshot).exists()
    }

    /// Takes in the pack of `snapshot`. The packs of the snapshots it was made against come first.
    pub fn unpack(&self, snapshot: &Snapshot, pack: &mut dyn Read) -> Result<()> {
        pack::read(self, snapshot.hash_kind(), pack)?;
        self.mark("unpacked", snapshot)
    }

    /// Drops everything that was unpacked, to free the disk or to heal damage; then unpack again.
    ///
    /// Snapshotters may go on, but no restore may be running or unfinished.
    pub fn clear(&self) -> Result<()> {
        let bin = tempfile::tempdir_in(&self.dir).at(&self.dir)?;
        for name in Kind::all().iter().copied().map(format_name) {
            if_present(fs::rename(self.dir.join(name), bin.path().join(name))).at(&self.dir)?;
        }
        bin.close().at(&self.dir)
    }

    /// Names `snapshot` under `refs/pan/GROUP/`.
    pub(crate) fn mark(&self, group: &str, snapshot: &Snapshot) -> Result<()> {
        let kind = snapshot.hash_kind();
        let target = snapshot.changes.map_or(kind.empty_tree(), |changes| changes.0);
        self.git_dir(kind)?;
        let path = self.reference(group, snapshot);
        fs::write(&path, format!("{target}\n")).at(&path)
    }

    pub(crate) fn dir(&self) -> &Path {
        &self.dir
    }

    pub(crate) fn repo(&self, kind: Kind) -> Result<gix::Repository> {
        // A small object can be a delta on a huge one.
        let options = gix::open::Options::isolated()
            .open_path_as_is(true)
            .config_overrides([format!("gitoxide.objects.allocLimit={MAX_ALLOCATION}")]);
        let mut repo = gix::open_opts(self.git_dir(kind)?, options)?;
        // Most lookups here miss, and a handle lives for one operation.
        repo.objects.refresh_never();
        Ok(repo)
    }

    pub(crate) fn git(&self, kind: Kind, name: &'static str) -> Result<Git> {
        let git_dir = self.git_dir(kind)?;
        Ok(Git::new(&git_dir, name).env("GIT_DIR", &git_dir))
    }

    /// The bare repository for one hash function, made on first use.
    pub(crate) fn git_dir(&self, kind: Kind) -> Result<PathBuf> {
        let git_dir = self.dir.join(format_name(kind));
        if !git_dir.exists() {
            let draft = tempfile::tempdir_in(&self.dir).at(&self.dir)?;
            lay_out(draft.path(), kind).at(draft.path())?;
            let moved = fs::rename(draft.path(), &git_dir);
            // Another thread may have been first.
            if !git_dir.exists() {
                moved.at(&git_dir)?;
            }
        }
        Ok(git_dir)
    }

    /// Equal states have different packs when their bases or carried files differ.
    fn reference(&self, group: &str, snapshot: &Snapshot) -> PathBuf {
        let mut name = blake3::Hasher::new();
        name.update(snapshot.id().as_bytes());
        for id in snapshot.bases.iter().copied().chain(snapshot.carried_blobs()) {
            name.update(id.0.as_bytes());
        }
        let refs = self.dir.join(format_name(snapshot.hash_kind())).join("refs/pan");
        refs.join(group).join(name.finalize().to_hex().as_str())
    }
}

/// A hash function as `--object-format` spells it.
pub(crate) fn format_name(kind: Kind) -> &'static str {
    if kind == Kind::Sha1 { "sha1" } else { "sha256" }
}

fn lay_out(git_dir: &Path, kind: Kind) -> std::io::Result<()> {
    for folder in ["objects/pack", "refs/pan/unpacked", "refs/pan/saved"] {
        fs::create_dir_all(git_dir.join(folder))?;
    }
    let format = format_name(kind);
    let config = format!(
        "[core]\nrepositoryformatversion = 1\nbare = true\nbigFileThreshold = 512m\n[extensions]\nobjectformat = {format}\n"
    );
    for (name, text) in [("config", config.as_str()), ("HEAD", "ref: refs/heads/unused\n")] {
        fs::write(git_dir.join(name), text)?;
        File::open(git_dir.join(name))?.sync_all()?;
    }
    Ok(())
}

/// Removes the temporary files of git (`tmp_`) and of this process (`.tmp`).
fn remove_temporary_files(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let name = name.as_encoded_bytes();
        if name.starts_with(b".tmp") || name.starts_with(b"tmp_") {
            let path = entry.path();
            if let Err(error) = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)) {
                tracing::warn!(?path, %error, "cannot remove a temporary file");
            }
        } else if name != b"refs" && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            remove_temporary_files(&entry.path());
        }
    }
}
