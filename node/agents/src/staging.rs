//! The part of a restore that is the same for every agent: choosing an id, and replacing only what
//! is safe to replace.
//!
//! A local file is replaced or removed only if the file that takes its place begins with all its
//! bytes, and it has not changed since that was checked.

use std::collections::BTreeSet;
use std::fs::{self, File, OpenOptions};
use std::io::{self, BufRead, BufWriter, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use pan_model::{Harness, TRANSCRIPT};

use crate::files::{self, present};
use crate::{Error, Placed, Restore, Staged, process};

/// Why an id cannot be used.
pub enum Refusal {
    /// A live process has the session open.
    Open,
    /// A live process may have, and the agent does not say.
    MayBeOpen,
    /// The local copy holds something that the source lacks.
    Differs,
    /// The local copy spans files, which cannot be extended as one.
    Reverted,
    /// The agent keeps the local copy where it will not resume it.
    Archived,
}

/// Tries `attempt` with each id that may be reused and then with `new_id`, until it is not refused.
pub fn choose(
    harness: Harness,
    restore: &Restore<'_>,
    new_id: uuid::Uuid,
    mut attempt: impl FnMut(&str) -> Result<Result<Plan, Refusal>, Error>,
) -> Result<Box<dyn Staged>, Error> {
    let names = restore.source.names();
    let bad_name = names.iter().find(|name| *name != TRANSCRIPT && !pan_model::is_below(name));
    if let Some(name) = restore.session_ids.iter().find(|id| !files::is_session_id(id)).or(bad_name)
    {
        return Err(Error::BadName { name: name.clone() });
    }
    let new_id = new_id.to_string();
    let known =
        restore.session_ids.iter().filter(|id| !restore.new_id && files::uuid(id).is_some());
    let (mut stale, mut passed_over) = (Vec::new(), None);
    for id in known.chain([&new_id]) {
        match attempt(id)?.and_then(Plan::unless_open) {
            Ok(mut plan) => {
                plan.notes.extend(stale);
                plan.notes.extend(passed_over.filter(|_| *id == new_id));
                return Ok(Box::new(plan));
            }
            Err(Refusal::Open) => stale.push(format!(
                "{harness} still has session {id} open here. That terminal is stale: the conversation goes on under another id."
            )),
            Err(Refusal::MayBeOpen) => passed_over = Some(format!(
                "{harness} may still have session {id} open here, so the conversation goes on under a new id. Any terminal that shows the old one is stale."
            )),
            Err(Refusal::Differs) => passed_over = Some(format!(
                "This machine's copy of session {id} differs and is left as it is, so the conversation goes on under a new id."
            )),
            Err(Refusal::Reverted) => passed_over = Some(format!(
                "Session {id} was reverted here and is left as it is, so the conversation goes on under a new id."
            )),
            Err(Refusal::Archived) => passed_over = Some(format!(
                "Session {id} stays archived in {harness}, so the conversation goes on under a new id."
            )),
        }
    }
    Err(Error::BadName { name: new_id })
}

/// Stages the transcript of a session that is new everywhere.
pub fn fresh(
    id: &str,
    path: PathBuf,
    text: &str,
    staging: &Path,
) -> Result<Box<dyn Staged>, Error> {
    let (mut plan, mut draft) = (Plan::new(id), Draft::create(staging, 0)?);
    draft.write(text.as_bytes())?;
    plan.place(TRANSCRIPT, &draft.finish()?, path, Vec::new());
    Ok(Box::new(plan))
}

/// Whether a file is as a restore left it. That dates it and then renames it, while a write sets both its times at once.
pub fn is_as_installed(file: &fs::Metadata) -> bool {
    file.mode() & 0o777 == 0o600
        && (file.mtime(), file.mtime_nsec()) != (file.ctime(), file.ctime_nsec())
}

/// A file being written in the staging folder.
pub struct Draft {
    path: PathBuf,
    file: BufWriter<File>,
    has_nuls: bool,
}

/// A whole file in the staging folder.
pub struct Written {
    path: PathBuf,
    has_nuls: bool,
}

impl Draft {
    /// Starts the `index`th staged file, anew if it had been written.
    pub fn create(staging: &Path, index: usize) -> Result<Self, Error> {
        let path = staging.join(index.to_string());
        let mut options = OpenOptions::new();
        let file = options.write(true).create(true).truncate(true).mode(0o600).open(&path);
        let file = BufWriter::with_capacity(256 << 10, file.map_err(Error::writing(&path))?);
        Ok(Self { path, file, has_nuls: false })
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.has_nuls |= memchr::memchr(0, bytes).is_some();
        self.file.write_all(bytes).map_err(Error::writing(&self.path))
    }

    /// Writes all of one of the source's files.
    pub fn copy(&mut self, mut source: impl BufRead) -> Result<(), Error> {
        loop {
            let bytes = source.fill_buf().map_err(Error::Source)?;
            if bytes.is_empty() {
                return Ok(());
            }
            self.write(bytes)?;
            let count = bytes.len();
            source.consume(count);
        }
    }

    pub fn finish(mut self) -> Result<Written, Error> {
        self.file.flush().map_err(Error::writing(&self.path))?;
        Ok(Written { path: self.path, has_nuls: self.has_nuls })
    }
}

impl Written {
    /// Those of these local files that exist, if this one begins with all the bytes of each.
    pub fn covers(
        &self,
        paths: impl IntoIterator<Item = PathBuf>,
    ) -> Result<Option<Vec<Covered>>, Error> {
        let mut covered = Vec::new();
        for path in paths {
            let Some(stamp) = Stamp::of(&path)? else { continue };
            if !is_prefix(&path, &self.path).map_err(Error::reading(&path))? {
                return Ok(None);
            }
            covered.push(Covered { path, stamp });
        }
        Ok(Some(covered))
    }
}

/// A local file that holds nothing which a staged one lacks.
pub struct Covered {
    path: PathBuf,
    stamp: Stamp,
}

impl Covered {
    /// A local file that may go because it is saved elsewhere, as long as it stays as it is.
    pub fn saved(path: PathBuf) -> Result<Option<Self>, Error> {
        Ok(Stamp::of(&path)?.map(|stamp| Self { path, stamp }))
    }
}

/// Keeps the agent out of a session from staging until it is installed, or at least notices it
/// coming in.
pub trait Guard {
    fn holds(&self) -> bool {
        true
    }
}

/// A staged session.
pub struct Plan {
    session_id: String,
    files: Vec<Placed>,
    covered: Vec<Covered>,
    notes: Vec<String>,
    guards: Vec<Box<dyn Guard>>,
}

impl Plan {
    pub fn new(session_id: &str) -> Self {
        let (files, covered, notes, guards) = Default::default();
        Self { session_id: session_id.to_owned(), files, covered, notes, guards }
    }

    /// Adds a file, and the local ones that it replaces. Files are installed in the reverse order,
    /// the first last.
    pub fn place(&mut self, name: &str, written: &Written, path: PathBuf, covered: Vec<Covered>) {
        if written.has_nuls && name == TRANSCRIPT {
            self.note("The transcript holds NUL bytes, as after a power cut. The agent may stop reading there.".into());
        }
        self.files.push(Placed {
            memory: None,
            name: name.to_owned(),
            path,
            staged: written.path.clone(),
        });
        self.covered.extend(covered);
    }

    pub fn note(&mut self, note: String) {
        self.notes.push(note);
    }

    pub fn guard(&mut self, guard: impl Guard + 'static) {
        self.guards.push(Box::new(guard));
    }

    /// Older versions of an agent neither lock nor register a session, but do keep its file open.
    fn unless_open(self) -> Result<Self, Refusal> {
        let open = process::any_open_for_writing(self.covered.iter().map(|file| &file.path));
        if open { Err(Refusal::Open) } else { Ok(self) }
    }
}

impl Staged for Plan {
    fn session_id(&self) -> &str {
        &self.session_id
    }

    fn files(&self) -> &[Placed] {
        &self.files
    }

    fn notes(&self) -> &[String] {
        &self.notes
    }

    fn install(self: Box<Self>) -> Result<(), Error> {
        // Copying and flushing come first, so that only renames follow the last look at the local
        // files.
        let durable = !self.covered.is_empty();
        let ready: Vec<_> =
            self.files.iter().map(|file| bring(file, durable)).collect::<Result<_, _>>()?;
        let mut replaced = BTreeSet::new();
        for Covered { path, stamp } in &self.covered {
            match Stamp::of(path)? {
                Some(now) if now != *stamp => return Err(Error::Changed { path: path.clone() }),
                Some(_) => _ = replaced.insert(path),
                None => {}
            }
        }
        if let Some(file) =
            self.files.first().filter(|_| !self.guards.iter().all(|guard| guard.holds()))
        {
            return Err(Error::Changed { path: file.path.clone() });
        }
        for (Placed { path, .. }, ready) in self.files.iter().zip(ready).rev() {
            let moved = if replaced.remove(path) {
                ready.persist(path)
            } else {
                ready.persist_noclobber(path)
            };
            moved.map_err(|failure| match failure.error.kind() {
                io::ErrorKind::AlreadyExists => Error::Changed { path: path.clone() },
                _ => Error::writing(path)(failure.error),
            })?;
        }
        if !replaced.is_empty() {
            for folder in self.files.iter().filter_map(|file| file.path.parent()) {
                File::open(folder)
                    .and_then(|folder| folder.sync_all())
                    .map_err(Error::writing(folder))?;
            }
        }
        for path in replaced {
            present(fs::remove_file(path)).map_err(Error::writing(path))?;
        }
        Ok(())
    }
}

/// What changes when a file does.
#[derive(PartialEq)]
struct Stamp {
    inode: u64,
    len: u64,
    modified: Option<SystemTime>,
}

impl Stamp {
    fn of(path: &Path) -> Result<Option<Self>, Error> {
        let file = present(fs::metadata(path)).map_err(Error::reading(path))?;
        Ok(file.map(|file| Self {
            inode: file.ino(),
            len: file.len(),
            modified: file.modified().ok(),
        }))
    }
}

/// Moves a staged file beside its place, under a name that is never captured.
fn bring(file: &Placed, durable: bool) -> Result<tempfile::TempPath, Error> {
    let folder = file.path.parent().unwrap_or(&file.path);
    files::create_folder(folder)?;
    let bring = || {
        let path = tempfile::Builder::new()
            .prefix(".pan-")
            .suffix(".tmp")
            .tempfile_in(folder)?
            .into_temp_path();
        if fs::rename(&file.staged, &path).is_err() {
            fs::copy(&file.staged, &path)?;
        }
        let file = File::options().write(true).open(&path)?;
        file.set_modified(SystemTime::now())?;
        if durable {
            file.sync_all()?;
        }
        Ok(path)
    };
    bring().map_err(Error::writing(&file.path))
}

/// A compressed file that cannot be read to its end is no prefix, and so is left alone.
fn is_prefix(local: &Path, staged: &Path) -> io::Result<bool> {
    let compressed = files::is_compressed(local);
    let (mut local, mut staged) = (files::reader(local)?, files::reader(staged)?);
    loop {
        let ours = match local.fill_buf() {
            Ok([]) => return Ok(true),
            Ok(ours) => ours,
            Err(_) if compressed => return Ok(false),
            Err(error) => return Err(error),
        };
        let theirs = staged.fill_buf()?;
        let count = ours.len().min(theirs.len());
        if count == 0 || ours[..count] != theirs[..count] {
            return Ok(false);
        }
        local.consume(count);
        staged.consume(count);
    }
}
