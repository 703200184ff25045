//! Snapshots of checkouts, and putting them back.
//!
//! On the machine that does the work, [`Checkout::discover`] finds the repository, and a
//! [`Snapshotter`] watches it, takes each [`Snapshot`] and writes its pack. On the machine that
//! continues, [`Store::unpack`] takes the packs in, [`plan`] says what would happen and [`apply`]
//! does it. [`recover`] finishes a restore that was cut short.
//!
//! Only [`apply`], [`Revert::apply`], [`recover`], [`clone`], [`fetch_base`], [`cut_worktree`],
//! [`Checkout::make_folder`], [`switch_back`] and [`remove_worktree`] write to a checkout or its
//! `.git`. The rest take no lock there and run no filter program, hook or fetch. Every call blocks.

mod carry;
mod changes;
mod checkout;
mod diff;
mod drift;
mod error;
mod files;
mod forge;
#[doc(hidden)]
pub mod fuzzing;
mod history;
mod lfs;
mod limits;
mod objects;
mod pack;
mod paths;
mod program;
mod remote;
mod restore;
mod scan;
mod scratch;
mod search;
mod snapshot;
mod snapshotter;
mod stamp;
mod store;
#[cfg(test)]
mod tests;
mod watch;
mod worktree;

pub use carry::{MAX_CARRIED_BYTES, MAX_CARRIED_FILES};
pub use changes::Mode;
pub use checkout::{Checkout, Head};
pub use diff::{
    Blob, Body, Differ, Differences, FileDiff, Hunk, Line, MAX_TEXT, Named, Outgoing, RefKind, Side,
};
pub use drift::{Position, drift};
pub use error::{Error, Result};
pub use files::unignored_files;
pub use forge::{Forge, ForgeError, Proposal};
pub use objects::Oid;
pub use program::{INHERITED, OLDEST, version};
pub use remote::{Remote, normalise_remote};
pub use restore::{
    Action, Applied, BranchMove, Carried, Obstacle, Options, Outcome, Plan, Recovered, Revert,
    apply, clone, fetch_base, missing_config, plan, plan_among, recover,
};
pub use search::{find_checkouts, repositories_in};
pub use snapshot::{Counts, LeftBehind, Omission, Snapshot, SnapshotId, Upstream};
pub use snapshotter::Snapshotter;
pub use store::Store;
pub use worktree::{
    Contents, Drift, Start, contents_of, cut_worktree, free_folder, remove_worktree, switch_back,
};
