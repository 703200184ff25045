//! Putting a snapshot into a checkout without destroying any work.
//!
//! A restore is a list of steps, one for each path that differs. It is written to a journal, every
//! new file is prepared on the side, and only then do the index, the files and the branch change.

mod apply;
mod branch;
mod clone;
mod collisions;
mod files;
mod ignored;
mod import;
mod journal;
mod look;
mod plan;
mod revert;
mod staging;
mod steps;

pub use apply::{Applied, Outcome, apply};
pub use branch::BranchMove;
pub(crate) use branch::{numbered, own_branches};
pub use clone::clone;
pub(crate) use files::make_room;
pub(crate) use ignored::copy_carried;
pub use ignored::{Carried, missing_config};
pub use import::fetch_base;
pub use journal::{Recovered, recover};
pub use plan::{Action, Obstacle, Options, Plan, plan, plan_among};
pub use revert::Revert;

/// Marks a moment at which a restore may be cut short, so that tests can do it at each.
fn may_stop_here() {
    #[cfg(test)]
    crate::tests::maybe_stop();
}
