//! The small value that describes one state of a checkout.

use std::fmt;

use gix::hash::Kind;
use serde::{Deserialize, Serialize};

use crate::carry::{CarriedFile, MAX_CARRIED_BYTES, MAX_CARRIED_FILES};
use crate::limits::MAX_PRIVATE_FILES;
use crate::{Error, Head, Oid, Result, paths};

/// The version of the snapshot and of the list of changes that it names.
pub(crate) const VERSION: u32 = 1;

/// A checkout's branch, commits, index and changed files. The bytes travel in its pack.
///
/// `==` also compares the bases, upstream, ignored files and what was left behind;
/// [`Snapshot::id`] does not.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    pub(crate) version: u32,
    /// The branch and commit.
    pub head: Head,
    /// What the branch tracks.
    pub upstream: Option<Upstream>,
    /// The tree that lists how the index and files differ from the commit; `None` when clean.
    pub changes: Option<Oid>,
    /// The commits that the remote is trusted to have. With none, the packs hold all history.
    pub bases: Vec<Oid>,
    /// Figures for a summary.
    pub counts: Counts,
    /// The first hundred things that do not travel; [`Counts::left_behind`] counts them all.
    pub left_behind: Vec<LeftBehind>,
    /// Up to fifty ignored files that look like configuration, the shallowest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub config: Vec<String>,
    /// Up to a thousand untracked files that only their owner may read, which git's modes cannot say.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) private: Vec<gix::bstr::BString>,
    /// The carry list with which it was taken.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub carry: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) carried: Vec<CarriedFile>,
}

/// A hash of the branch, commit, index and files, equal for equal states on any machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SnapshotId([u8; 32]);

/// The remote branch that a branch tracks.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Upstream {
    /// The remote's name.
    pub remote: String,
    /// The branch's short name there.
    pub branch: String,
    /// Where it was when last fetched.
    pub commit: Option<Oid>,
}

/// How much a snapshot holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    /// Commits on neither the upstream nor the remote's default branch.
    pub unpushed: usize,
    /// Paths at which the index differs from the commit. A rename is two.
    pub staged: usize,
    /// Tracked files that differ from the index.
    pub unstaged: usize,
    /// Files that are neither tracked nor ignored.
    pub untracked: usize,
    /// Things that do not travel.
    pub left_behind: usize,
}

/// Something that a snapshot does not carry. It displays as a sentence.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LeftBehind {
    /// Relative to the checkout; empty for [`Omission::Operation`].
    pub path: String,
    /// Why it stays.
    pub why: Omission,
}

/// Why something does not travel.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Omission {
    /// An unfinished merge, rebase or the like. The files travel as they are.
    Operation(String),
    /// The sides of a conflict. The file travels with its markers.
    Conflict,
    /// Commits or edits inside a submodule.
    Submodule,
    /// An untracked repository inside the checkout.
    NestedRepository,
    /// A changed or untracked file over 100 MB.
    TooLarge,
    /// One of the largest untracked files, when together they pass 1 GB.
    TooMuch,
    /// An edit to a file marked `assume-unchanged` or `skip-worktree`.
    Hidden,
    /// A file or folder that could not be read.
    Unreadable,
    /// A name that some disks take for `.git`, or a path that is too long or too deep.
    UnsafeName,
    /// One of the largest files on the carry list, when together they pass its limits.
    CarryLimit,
}

impl Snapshot {
    /// The content id.
    pub fn id(&self) -> SnapshotId {
        let mut bytes = Vec::new();
        ciborium::into_writer(&(&self.head, self.changes), &mut bytes)
            .expect("writing to memory succeeds");
        SnapshotId(blake3::derive_key("pan snapshot id 1", &bytes))
    }

    /// Whether anything is staged, changed or untracked.
    pub fn is_dirty(&self) -> bool {
        self.changes.is_some()
    }

    /// How many files it leaves behind without naming them, which comparisons then take for absent or unedited.
    pub fn unnamed(&self) -> usize {
        self.counts.left_behind.saturating_sub(self.left_behind.len())
    }

    /// The ignored files that travel with it.
    pub fn carried(&self) -> Vec<String> {
        self.carried.iter().map(|file| file.path.to_string()).collect()
    }

    pub(crate) fn carried_blobs(&self) -> impl Iterator<Item = Oid> {
        self.carried.iter().map(|file| file.blob)
    }

    /// Whether the commit, index and files are equal, whatever the branch is called.
    pub(crate) fn same_content(&self, other: &Self) -> bool {
        (self.head.commit, self.changes) == (other.head.commit, other.changes)
    }

    pub(crate) fn hash_kind(&self) -> Kind {
        self.objects().next().map_or(Kind::Sha1, |id| id.0.kind())
    }

    /// Refuses a snapshot that cannot be put into `repo` safely.
    pub(crate) fn check(&self, repo: &gix::Repository) -> Result<()> {
        self.check_for(repo.object_hash())
    }

    /// The same, for any repository with this hash function.
    pub(crate) fn check_for(&self, kind: Kind) -> Result<()> {
        if self.version != VERSION {
            return Err(Error::Malformed("a snapshot from a newer version of pan"));
        }
        if self.head == Head::default() {
            return Err(Error::Malformed("a snapshot with neither branch nor commit"));
        }
        let tracked = self.upstream.as_ref().and_then(|upstream| upstream.commit);
        if self.objects().chain(tracked).any(|id| id.0.kind() != kind) {
            return Err(Error::ObjectFormat);
        }
        if self.carried.len() > MAX_CARRIED_FILES || self.private.len() > MAX_PRIVATE_FILES {
            return Err(Error::TooLarge("too many carried or private files"));
        }
        if let Some(file) = self.carried.iter().find(|file| !paths::is_safe(&file.path)) {
            return Err(Error::UnsafePath(file.path.to_string()));
        }
        let upstream =
            self.upstream.iter().flat_map(|upstream| [&upstream.remote, &upstream.branch]);
        let invalid =
            |name: &&String| gix::refs::FullName::try_from(format!("refs/heads/{name}")).is_err();
        self.head
            .branch
            .iter()
            .chain(upstream)
            .find(invalid)
            .map_or(Ok(()), |name| Err(Error::UnsafeName(name.clone())))
    }

    fn objects(&self) -> impl Iterator<Item = Oid> {
        let named = self.head.commit.into_iter().chain(self.changes);
        named.chain(self.bases.iter().copied()).chain(self.carried_blobs())
    }
}

impl SnapshotId {
    /// The hash itself.
    pub fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }
}

impl fmt::Display for SnapshotId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&blake3::Hash::from_bytes(self.0).to_hex())
    }
}

impl fmt::Display for LeftBehind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = &self.path;
        match &self.why {
            Omission::Operation(name) => {
                write!(
                    f,
                    "An unfinished {} stays behind, with any commits it has yet to apply. The files come as they are now.",
                    name.escape_debug()
                )
            }
            Omission::Conflict => {
                write!(f, "The conflict in {path:?} stays behind; the file comes as it is.")
            }
            Omission::Submodule => write!(f, "Changes inside the submodule {path:?} stay behind."),
            Omission::NestedRepository => {
                write!(f, "{path:?} stays behind: it is a repository of its own.")
            }
            Omission::TooLarge => write!(f, "{path:?} stays behind: it is over 100 MB."),
            Omission::TooMuch => {
                write!(f, "{path:?} stays behind: the untracked files are over 1 GB in all.")
            }
            Omission::Hidden => {
                write!(f, "The edit to {path:?} stays behind: git was told to overlook it.")
            }
            Omission::Unreadable => write!(f, "{path:?} stays behind: it could not be read."),
            Omission::CarryLimit => write!(
                f,
                "{path:?} stays behind: the carry list takes at most {MAX_CARRIED_FILES} files and {} MB.",
                MAX_CARRIED_BYTES / 1_000_000
            ),
            Omission::UnsafeName => {
                write!(
                    f,
                    "{path:?} stays behind: git does not allow that name, or it lies too deep."
                )
            }
        }
    }
}
