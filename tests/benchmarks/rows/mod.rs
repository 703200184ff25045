//! The jobs that are measured, one to a file.

mod commands;
mod continue_here;
mod diff;
mod extremes;
mod first_sync;
mod fork;
mod idle;
mod import;
mod interactions;
mod list_and_search;
mod live_append;
mod lossy;
mod mesh;
mod open;
mod page;
mod requests;
mod snapshot;
mod start;
mod streaming;
mod wire;

use crate::Bench;
use crate::table::Line;

/// A job.
pub struct Row {
    pub name: &'static str,
    pub has_peers: bool,
    pub run: fn(&Bench) -> Vec<Line>,
}

/// In running order: the rows that share a history come last, so its nodes disturb no other.
pub const ALL: &[Row] = &[
    Row { name: "live-append", has_peers: true, run: live_append::run },
    Row { name: "wire", has_peers: true, run: wire::run },
    Row { name: "mesh", has_peers: false, run: mesh::run },
    Row { name: "lossy", has_peers: false, run: lossy::run },
    Row { name: "continue-here", has_peers: false, run: continue_here::run },
    Row { name: "fork", has_peers: false, run: fork::run },
    Row { name: "snapshot", has_peers: true, run: snapshot::run },
    Row { name: "diff", has_peers: true, run: diff::run },
    Row { name: "streaming", has_peers: false, run: streaming::run },
    Row { name: "open", has_peers: false, run: open::run },
    Row { name: "extremes", has_peers: false, run: extremes::run },
    Row { name: "import", has_peers: true, run: import::run },
    Row { name: "first-sync", has_peers: true, run: first_sync::run },
    Row { name: "idle", has_peers: false, run: idle::run },
    Row { name: "list-and-search", has_peers: false, run: list_and_search::run },
    Row { name: "page", has_peers: false, run: page::run },
    Row { name: "interactions", has_peers: false, run: interactions::run },
    Row { name: "start", has_peers: false, run: start::run },
    Row { name: "requests", has_peers: false, run: requests::run },
    // It ends by parting the machines.
    Row { name: "commands", has_peers: false, run: commands::run },
];
