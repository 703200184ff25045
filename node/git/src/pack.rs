//! Packs: the objects that one snapshot adds to its bases and to earlier snapshots.
//!
//! A pack with nothing in it has no bytes. Any other is:
//!
//! | Bytes | Meaning |
//! |---|---|
//! | 4 | `pan` and the version, 1 |
//! | 8 | How many LFS files follow, big-endian |
//! | 32 + 8 + size, for each | The file's SHA-256, its size and its content |
//! | The rest | A git pack that needs no outside object to be read |

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

use gix::ObjectId;
use gix::bstr::{BString, ByteSlice};
use gix::hash::Kind;

use crate::changes::{self, Change, Entry};
use crate::error::At;
use crate::lfs::{self, Pointer};
use crate::limits::MAX_ALLOCATION;
use crate::objects::{Difference, Objects};
use crate::{Error, Oid, Result, Snapshot, Store, checkout, history};

const MAGIC: [u8; 4] = *b"pan\x01";

/// Smaller packs become loose objects, as in git, so that the store does not fill with packs.
const KEEP_PACKED_FROM: u32 = 100;

/// Objects to send, each with a path that helps git to find similar ones.
#[derive(Default)]
pub struct Wanted(HashMap<Oid, BString>);

impl Wanted {
    /// Adds commits, and what each holds that its first parent does not.
    pub fn add_commits(&mut self, objects: &Objects, commits: &[Oid]) -> Result<()> {
        for &id in commits {
            let commit = objects.commit(id)?;
            let parent = objects.tree_of(commit.parents.first().copied())?;
            // A merge repeats what its other parents hold, which may be much of the default branch.
            let mut added = additions(objects, parent, commit.tree)?;
            for &other in commit.parents.iter().skip(1) {
                let also = additions(objects, objects.tree_of(Some(other))?, commit.tree)?;
                added.retain(|id, _| also.contains_key(id));
            }
            self.0.extend(added);
            self.0.insert(id, BString::default());
        }
        Ok(())
    }

    pub fn add(&mut self, id: Oid, path: &[u8]) {
        self.0.insert(id, path.into());
    }

    pub fn retain(&mut self, mut keep: impl FnMut(Oid) -> bool) {
        self.0.retain(|id, _| keep(*id));
    }

    pub fn ids(&self) -> impl Iterator<Item = Oid> {
        self.0.keys().copied()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Writes a git pack. Git runs in the store, where it has no remote to fetch from, and
    /// only reads the checkout's objects.
    pub fn write_git_pack(
        &self,
        store: &Store,
        objects: &Objects,
        out: &mut dyn Write,
    ) -> Result<()> {
        let mut list = Vec::new();
        for (id, path) in &self.0 {
            list.extend(format!("{id} ").bytes());
            list.extend(path.iter().filter(|byte| byte.is_ascii_graphic()).take(1000));
            list.push(b'\n');
        }
        let quoted = |folder: PathBuf| {
            let escaped = folder.as_os_str().as_bytes().replace("\\", "\\\\").replace("\"", "\\\"");
            [b"\"", &*escaped, b"\""].concat()
        };
        let borrowed = Vec::from_iter(objects.other_folders().map(quoted)).join(&b':');
        store
            .git(objects.repo.object_hash(), "pack-objects")?
            .args(["--stdout", "--quiet", "--delta-base-offset", "--window-memory=64m"])
            .env("GIT_ALTERNATE_OBJECT_DIRECTORIES", OsString::from_vec(borrowed))
            .stream(&mut list.as_slice(), out)
    }
}

pub fn write(
    store: &Store,
    objects: &Objects,
    snapshot: &Snapshot,
    earlier: &[Snapshot],
    out: &mut dyn Write,
) -> Result<()> {
    let wanted = select(objects, snapshot, earlier)?;
    if wanted.is_empty() {
        return Ok(());
    }
    let folder = lfs::folder(&objects.repo);
    let pointers = lfs::held(objects, wanted.ids(), &folder);
    out.write_all(&[&MAGIC[..], &(pointers.len() as u64).to_be_bytes()].concat())
        .map_err(Error::Stream)?;
    for pointer in pointers {
        let path = pointer.path(&folder);
        let header = [pointer.sha256.as_bytes(), &pointer.size.to_be_bytes()].concat();
        io::copy(&mut header.chain(File::open(&path).at(&path)?), out).map_err(Error::Stream)?;
    }
    wanted.write_git_pack(store, objects, out)
}

pub fn read(store: &Store, kind: Kind, pack: &mut dyn Read) -> Result<()> {
    let mut magic = Vec::new();
    pack.take(MAGIC.len() as u64).read_to_end(&mut magic).map_err(Error::Stream)?;
    if magic.is_empty() {
        return Ok(());
    }
    if magic != MAGIC {
        return Err(Error::Malformed(
            "a code pack, which is damaged or from a newer version of pan",
        ));
    }
    let folder = store.git_dir(kind)?.join("lfs");
    for _ in 0..u64::from_be_bytes(next(pack)?) {
        let pointer = Pointer {
            sha256: ObjectId::Sha256(next(pack)?),
            size: u64::from_be_bytes(next(pack)?),
        };
        pointer.save(&folder, &mut pack.take(pointer.size))?;
    }
    let (signature, count) = (next::<8>(pack)?, next(pack)?);
    let git = if u32::from_be_bytes(count) < KEEP_PACKED_FROM {
        store.git(kind, "unpack-objects")?.arg("-q")
    } else {
        store.git(kind, "index-pack")?.arg("--stdin")
    };
    git.env("GIT_ALLOC_LIMIT", MAX_ALLOCATION.to_string())
        .stream(&mut signature.chain(&count[..]).chain(pack), &mut io::sink())
}

fn next<const N: usize>(pack: &mut dyn Read) -> Result<[u8; N]> {
    let mut bytes = [0; N];
    pack.read_exact(&mut bytes).map(|()| bytes).map_err(Error::Stream)
}

fn select(objects: &Objects, snapshot: &Snapshot, earlier: &[Snapshot]) -> Result<Wanted> {
    let repo = &objects.repo;
    let mut wanted = Wanted::default();
    let hidden = snapshot.bases.iter().copied().chain(sent_commits(objects, snapshot, earlier));
    wanted.add_commits(objects, &history::span(repo, snapshot.head.commit, hidden)?.commits)?;

    let mut sent = HashSet::new();
    for tree in earlier.iter().filter_map(|earlier| earlier.changes) {
        // What cannot be read here is simply sent again.
        for part in changes::parts(objects, Some(tree)).unwrap_or_default() {
            if sent.insert(part) {
                sent.extend(
                    carried(&changes::read_part(objects, part).unwrap_or_default())
                        .map(|(id, _)| id),
                );
            }
        }
        sent.insert(tree);
    }
    for part in
        changes::parts(objects, snapshot.changes)?.into_iter().filter(|part| !sent.contains(part))
    {
        wanted.add(part, b"");
        carried(&changes::read_part(objects, part)?).for_each(|(id, path)| wanted.add(id, path));
    }
    wanted.0.extend(snapshot.changes.map(|tree| (tree, BString::default())));

    sent.extend(earlier.iter().flat_map(Snapshot::carried_blobs));
    snapshot.carried.iter().for_each(|file| wanted.add(file.blob, &file.path));

    // What a partial clone never fetched is on its remote.
    let partial = checkout::is_partial(repo);
    wanted.retain(|id| !sent.contains(&id) && (!partial || objects.size(id).is_some()));
    Ok(wanted)
}

/// The earlier commits whose history a machine has once it has this snapshot's bases. A snapshot
/// that leant on a commit since dropped from the remote gives none.
fn sent_commits(objects: &Objects, snapshot: &Snapshot, earlier: &[Snapshot]) -> Vec<Oid> {
    let repo = &objects.repo;
    let here = |id: Oid| checkout::has_object(repo, id);
    let mut verdicts = HashMap::new();
    let mut assumed = |base: &Oid| {
        let reached = || {
            here(*base)
                && history::reaches(repo, snapshot.bases.iter().copied(), *base).unwrap_or(false)
        };
        *verdicts.entry(*base).or_insert_with(reached)
    };
    let usable = earlier.iter().filter(|earlier| earlier.bases.iter().all(&mut assumed));
    let heads: HashSet<_> = usable.filter_map(|earlier| earlier.head.commit).collect();
    heads.into_iter().filter(|&head| here(head)).collect()
}

/// The blobs that travel with one part of a list of changes: all but those its commit holds.
fn carried(part: &[Change]) -> impl Iterator<Item = (Oid, &BString)> {
    let committed: HashSet<_> = part.iter().filter_map(|change| change.committed?.blob()).collect();
    let blobs = part.iter().flat_map(|change| change.blobs().map(move |id| (id, &change.path)));
    blobs.filter(move |(id, _)| !committed.contains(id))
}

/// The trees and blobs that `new` has where it differs from `old`, less those that only moved.
fn additions(objects: &Objects, old: Option<Oid>, new: Oid) -> Result<HashMap<Oid, BString>> {
    let (mut added, mut removed) = (HashMap::new(), HashSet::new());
    objects.diff(b"", old, Some(new), &mut |path, difference| {
        let (old, new) = match difference {
            Difference::File(old, new) => (old.and_then(Entry::blob), new.and_then(Entry::blob)),
            Difference::Folder(old, new) => (old, new),
        };
        removed.extend(old);
        added.extend(new.map(|id| (id, path)));
    })?;
    added.retain(|id, _| !removed.contains(id));
    Ok(added)
}
